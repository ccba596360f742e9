#include "lang/builtins.h"

#include "lang/builtins/handlers.h"
#include "lang/schedule.h"

#include <string.h>

enum { FEW_OPERANDS = 4 };

Arity builtin_arity(const Builtin *builtin)
{
    int listed = 1, optional = 0;
    bool repeats = false;
    for (const char *next = builtin->operands; *next; next++) {
        switch (*next) {
        case ',': listed++; break;
        case '[': optional++; break;
        case '.': repeats = true; break;
        default: break;
        }
    }
    return (Arity){listed - optional, repeats ? MANY : listed};
}

const Builtin *builtin_find(Vocabulary vocabulary, const char *name)
{
    EACH_BUILTIN(builtin, vocabulary)
        if (builtin->name[0] == name[0] && strcmp(builtin->name, name) == 0)
            return builtin;
    return NULL;
}

const Builtin *builtin_named(const char *name)
{
    return builtin_find((const Builtin *const[]){function_table, directive_table, NULL}, name);
}

void refuse_call(const Call *call, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *reason = arena_vformat(call->arena, format, values);
    va_end(values);
    const Builtin *builtin = call->builtin;
    if (builtin->usage == USAGE_DEFINITION || builtin->usage == USAGE_SYNTAX)
        arena_fail(call->arena, call->site, WF_ERROR_DEFINITION, "%s", reason);
    if (builtin->usage != USAGE_DIRECTIVE)
        arena_fail(call->arena, call->site, WF_ERROR_DEFINITION, "in '%s': %s",
                   builtin->symbol ? builtin->symbol : builtin->name, reason);
    const wf_func *func = call->count ? wf_expr_as_func(call->operands[0]) : NULL;
    const wf_stage *stage = call->count ? wf_expr_as_stage(call->operands[0]) : NULL;
    const char *subject = stage ? stage_name(call->arena, stage) : func ? func->name : "this";
    arena_fail(call->arena, call->site, WF_ERROR_SCHEDULE, "cannot schedule %s with %s: %s", subject, builtin->name,
               reason);
}

void refuse_operand(const Call *call, Value given, const char *wanted)
{
    const Undeclared *undeclared = value_as(given, VALUE_UNDECLARED);
    if (undeclared)
        name_unknown(call->context, undeclared->site, undeclared->name);
    refuse_call(call, "expected %s, not %s", wanted, value_describe(call->arena, given));
}

void refuse_name(wf_context *context, wf_site site, const char *function, const char *name)
{
    Arena *arena = arena_of(context);
    Spelling spelling = {.wrong = name};
    EACH_BUILTIN(builtin, context->vocabulary)
        spelling_consider(&spelling, builtin->name);
    for (int i = WORD_NONE + 1; i < WORD_COUNT; i++)
        spelling_consider(&spelling, word_names[i]);
    arena_fail(arena, site, WF_ERROR_ARGUMENT, "%s knows no '%s'%s", function, name,
               spelling.distance ? spelling_advice(arena, &spelling) : "");
}

static Value read_reference(const Reference *reference)
{
    wf_func *func = reference->func;
    Arena *arena = arena_of(func->context);
    if (!func->types.count)
        arena_fail(arena, reference->site, WF_ERROR_DEFINITION, "'%s' is used before it is defined", func->name);
    if (reference->coordinates.count != func->vars.count)
        arena_fail(arena, reference->site, WF_ERROR_DEFINITION, "'%s' takes %d coordinate%s, not %d", func->name,
                   func->vars.count, func->vars.count == 1 ? "" : "s", reference->coordinates.count);
    if (func->types.count == 1)
        return node_value(func->context, func_call(func, 0, reference->coordinates.at));
    Values elements = {0};
    for (int i = 0; i < func->types.count; i++)
        PUSH(arena, elements, node_value(func->context, func_call(func, i, reference->coordinates.at)));
    return tuple_value(func->context, elements);
}

static Value settle(const Call *call, Value value, bool keep_reference)
{
    if (value.context_ && value.context_ != call->context)
        arena_fail(call->arena, call->site, WF_ERROR_ARGUMENT, "an operand of wf_%s belongs to another context",
                   call->builtin->name);
    if (is_number(value) && value.detail_)
        return node_value(call->context, literal_convert(call->ir, value, type_from_public((wf_type)value.detail_)));
    switch (value.kind_) {
    case VALUE_NONE:
        arena_fail(call->arena, call->site, value.detail_ ? (wf_status)value.detail_ : WF_ERROR_ARGUMENT,
                   "an operand of wf_%s %s", call->builtin->name,
                   value.detail_ == WF_ERROR_MEMORY  ? "could not be made: out of memory"
                   : value.detail_ == WF_ERROR_LIMIT ? "nests numbers and wf_lanes alone deeper than the limit"
                                                     : "is null, or came from a call that failed");
    case VALUE_STRING: return wf_expr_string(node_string(call->ir, value.as_.pointer_)->info);
    case VALUE_DEFERRED: return settle(call, deferred_evaluate(call->context, call->site, value), false);
    case VALUE_REFERENCE: return keep_reference ? value : read_reference(value.as_.pointer_);
    default: return value;
    }
}

static void check_height(const Call *call, Value value)
{
    const Node *node = value_as(value, VALUE_NODE);
    if (node && node->height > MAX_EXPRESSION_HEIGHT)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT,
                   "an expression nests deeper than the limit of %d; divide it among several Funcs",
                   MAX_EXPRESSION_HEIGHT);
    for (int i = 0; value.kind_ == VALUE_TUPLE && i < value.detail_; i++)
        check_height(call, ((const Value *)value.as_.pointer_)[i]);
}

static void gather(const Call *call, Values *settled, const Value *operands, int count, int depth)
{
    if (depth > MAX_SPREAD_DEPTH)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT, "wf_spread nests deeper than the limit of %d",
                   MAX_SPREAD_DEPTH);
    for (int i = 0; i < count; i++) {
        bool is_defined = call->builtin->usage == USAGE_DEFINITION && !settled->count;
        if (operands[i].kind_ == VALUE_SPREAD) {
            gather(call, settled, operands[i].as_.pointer_, operands[i].detail_, depth + 1);
        } else {
            PUSH(call->arena, *settled, settle(call, operands[i], is_defined));
            check_height(call, LAST(*settled));
        }
    }
}

/* The operands go into `settled`, which may have room for them already. */
static Call call_into(Values settled, wf_context *context, wf_site site, const Builtin *builtin, const Value *operands,
                      int count)
{
    Call call = {context, &context->ir, arena_of(context), site_keep(context, site), builtin, NULL, 0};
    gather(&call, &settled, operands, count, 0);
    call.operands = settled.at;
    call.count = settled.count;
    return call;
}

Call call_new(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count)
{
    return call_into((Values){0}, context, site, builtin, operands, count);
}

static void check_count(const Call *call)
{
    const Builtin *builtin = call->builtin;
    /* Most calls are such, and reading their row would take a tenth of their time. */
    if (builtin->handler == handle_binary && call->count == 2)
        return;
    Arity arity = builtin_arity(builtin);
    if (call->count >= arity.least && call->count <= arity.most)
        return;
    int before_dot = call->count && (builtin->usage == USAGE_METHOD || builtin->usage == USAGE_DIRECTIVE);
    int limit = (call->count < arity.least ? arity.least : arity.most) - before_dot;
    const char *bound = arity.least == arity.most ? "" : call->count < arity.least ? "at least " : "at most ";
    refuse_call(call, "expected %s%d operand%s, not %d", bound, limit, limit == 1 ? "" : "s", call->count - before_dot);
}

/* These only ask about a context, so repeating them must not make it grow. */
static bool is_query(const Builtin *builtin)
{
    return (builtin->usage == USAGE_DIRECTIVE && strcmp(builtin->name, "update") == 0) ||
           (builtin->usage == USAGE_SYNTAX && strcmp(builtin->name, "type_of") == 0);
}

Value builtin_apply(wf_context *context, wf_site site, const Builtin *builtin, const Value *operands, int count)
{
    Value few[FEW_OPERANDS];
    bool asks = is_query(builtin);
    bool keeps_none = asks || builtin->handler == handle_binary; /* of its operands */
    Values room = keeps_none ? (Values){few, 0, FEW_OPERANDS} : (Values){0};
    Call call = call_into(room, context, site, builtin, operands, count);
    check_count(&call);
    Value result = builtin->handler(&call);
    return builtin->usage == USAGE_DIRECTIVE && !asks ? schedule_record(&call, result) : result;
}
