#include "lang/builtins.h"

#include "ir/node.h"
#include "ir/scalar.h"
#include "lang/builtins/handlers.h"
#include "lang/notes.h"
#include "runtime/error.h"
#include "support/stack.h"

#include <math.h>

enum { MAX_DEFERRED_HEIGHT = 1000, TALLEST_FOLDED = 64 };

static bool fold_literals(const Builtin *builtin, const Value *operands, int count, Value *result)
{
    Arity arity = builtin_arity(builtin);
    if (count < arity.least || count > arity.most || !count || !is_literal(operands[count - 1]))
        return false;
    if (builtin->handler == handle_cast && (builtin->detail || operands[0].kind_ == VALUE_TYPE)) {
        *result = operands[count - 1];
        result->detail_ = builtin->detail ? builtin->detail : operands[0].detail_;
        return true;
    }
    *result = operands[0];
    bool folds = builtin->usage == USAGE_OPERATOR && builtin->handler != handle_logic;
    for (int i = count > 1; folds && i < count; i++)
        folds = is_literal(*result) && is_literal(operands[i]) &&
                literal_fold((Op)builtin->detail, *result, operands[i], result);
    return folds;
}

/* False if it is no plain arithmetic on constants. What wraps stays an expression, for a saturating cast to refuse. */
static bool evaluate_constant(Arena *arena, const Node *node, Scalar *value)
{
    Scalar operands[MAX_OPERANDS] = {0};
    if (is_const(node)) {
        *value = is_float(node->type) ? (Scalar)float_to_bits(node->type, node->real) : node->value;
        return true;
    }
    if (!node->count || node->count > MAX_OPERANDS || node->op == OP_MUX || (node->flags & ~HAS_FLOAT) ||
        arithmetic_wraps(node))
        return false;
    for (int i = 0; i < node->count; i++)
        if (!evaluate_constant(arena, node->kids[i], &operands[i]))
            return false;
    *value = node->op == OP_SELECT ? operands[operands[0] ? 1 : 2] : evaluate_op(arena, node, operands);
    return true;
}

static Value constant_of(Arena *arena, const Node *node)
{
    Scalar value = 0;
    if (!node || node->height > TALLEST_FOLDED || !evaluate_constant(arena, node, &value))
        return (Value){0};
    Value constant = is_float(node->type)    ? wf_expr_float(float_from_bits(node->type, (uint64_t)value))
                     : is_signed(node->type) ? wf_expr_int(value)
                                             : wf_expr_uint((uint64_t)value);
    constant.detail_ = (int32_t)type_to_public(node->type);
    /* A literal keeps no NaN's bits. */
    return is_float(node->type) && isnan(constant.as_.real_) ? (Value){0} : constant;
}

typedef struct Evaluation {
    wf_context *context;
    Note note;
    Value result;
} Evaluation;

static void make_call(void *state)
{
    Evaluation *evaluation = state;
    Note note = evaluation->note;
    evaluation->result = builtin_apply(evaluation->context, note.site, note.builtin, note.operands, note.count);
}

static void make_constant(void *state)
{
    Evaluation *evaluation = state;
    make_call(evaluation);
    if (!is_number(evaluation->result))
        evaluation->result = constant_of(arena_of(evaluation->context), value_as(evaluation->result, VALUE_NODE));
}

/* A constant lasts for ever and takes no memory. A call that fails is left to fail where it is used. */
static bool fold_constants(Evaluation *evaluation)
{
    const Note *note = &evaluation->note;
    for (int i = 0; i < note->count; i++)
        if (!is_number(note->operands[i]) && note->operands[i].kind_ != VALUE_TYPE)
            return false;
    const Error *error = context_attempt(evaluation->context, WALK_NOTHING, make_constant, evaluation);
    if (error && error->status == WF_ERROR_MEMORY)
        arena_raise(arena_of(evaluation->context), error);
    return !error && evaluation->result.kind_ != VALUE_NONE;
}

static void flatten(Arena *arena, Values *flat, const Value *operands, int count, int depth)
{
    if (depth > MAX_SPREAD_DEPTH)
        arena_fail(arena, NOWHERE, WF_ERROR_LIMIT, "too deep");
    for (const Value *value = operands; value < operands + count; value++) {
        if (value->kind_ == VALUE_NONE)
            arena_fail(arena, NOWHERE, value->detail_ ? (wf_status)value->detail_ : WF_ERROR_ARGUMENT, "null");
        if (value->kind_ == VALUE_SPREAD)
            flatten(arena, flat, value->as_.pointer_, value->detail_, depth + 1);
        else
            PUSH(arena, *flat, *value);
    }
}

static void fold_or_keep(void *state)
{
    Evaluation *evaluation = state;
    Note *note = &evaluation->note;
    Values flat = {0};
    flatten(arena_of(evaluation->context), &flat, note->operands, note->count, 0);
    note->operands = flat.at;
    note->count = flat.count;
    if (fold_constants(evaluation))
        return;
    int height = 1;
    EACH(operand, flat)
        if (operand->kind_ == VALUE_DEFERRED && operand->detail_ >= height)
            height = operand->detail_ + 1;
    evaluation->result = height > MAX_DEFERRED_HEIGHT ? (Value){.detail_ = WF_ERROR_LIMIT} : note_keep(*note, height);
}

Value value_defer(Vocabulary vocabulary, wf_site site, const Builtin *builtin, const Value *operands, int count)
{
    Value result = {0};
    if (fold_literals(builtin, operands, count, &result))
        return result;
    wf_context scratch = {.vocabulary = vocabulary};
    Evaluation evaluation = {&scratch, .note = {builtin, site, operands, count}};
    const Error *error = context_attempt(&scratch, WALK_NOTHING, fold_or_keep, &evaluation);
    arena_free(arena_of(&scratch));
    return error ? (Value){.detail_ = (int32_t)error->status} : evaluation.result;
}

Value defer_mistake(wf_site site, const char *function, const char *name)
{
    wf_rt_set_error(WF_ERROR_ARGUMENT, "%s knows no '%s'", function, name);
    const Value strings[] = {wf_expr_string(function), wf_expr_string(name)};
    return note_keep((Note){NULL, site, strings, COUNT_OF(strings)}, 1);
}

Value deferred_evaluate(wf_context *context, wf_site site, Value deferred)
{
    Arena *arena = arena_of(context);
    const void *key = deferred.as_.pointer_;
    const Value *known = key ? map_get(&context->evaluated, key) : NULL;
    Evaluation evaluation = {.context = context};
    const Note *note = &evaluation.note;
    if (!known && !note_find(arena, deferred, &evaluation.note))
        arena_fail(arena, site, WF_ERROR_LIMIT,
                   "an operand that belongs to no context, such as one made from wf_lanes, was kept while more than %d "
                   "others were used; make it again",
                   MOST_USED_NOTES);
    note_mark_used(deferred);
    if (known)
        return *known;
    if (!note->builtin)
        refuse_name(context, note->site.file ? note->site : site, note->operands[0].as_.pointer_,
                    note->operands[1].as_.pointer_);
    stack_call(arena, WALK_EXPRESSIONS, make_call, &evaluation);
    map_put(arena, &context->evaluated, key, arena_copy(arena, &evaluation.result, 1, sizeof(Value)));
    return evaluation.result;
}
