#include "gradient/algebra.h"

#include "gradient/formula.h"
#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify.h"
#include "lowering/arithmetic/arithmetic.h"

/* A bound with a larger constant in it is a type's limit in disguise. */
enum { LARGEST_CONSTANT = 1 << 30, MOST_CALLS_ENTERED = 32 };

Algebra *algebra_new(wf_context *context)
{
    Algebra *algebra = NEW(arena_of(context), Algebra);
    *algebra = (Algebra){.context = context, .ir = &context->ir, .arena = arena_of(context)};
    return algebra;
}

static bool is_i32(Type type)
{
    return same_type(type, TYPE_INT(32));
}

static const Node *new_symbol(Algebra *algebra, const Node *leaf, Range range)
{
    Symbol symbol = {.name = "leaf", .kind = leaf->op == OP_VAR ? SYMBOL_COORDINATE : SYMBOL_FIXED, .range = range};
    if (is_i32(leaf->type) && !range.min && !range.max)
        symbol.range = type_range(leaf->type);
    const Node *node = node_symbol(algebra->ir, is_i32(leaf->type) ? TYPE_INDEX : leaf->type, symbol);
    map_put(algebra->arena, &algebra->lifted, leaf, node);
    map_put(algebra->arena, &algebra->restored, node, leaf);
    return node;
}

wf_var *algebra_var(Algebra *algebra, Range range)
{
    wf_var *var = var_unnamed(algebra->context);
    new_symbol(algebra, var->node, range);
    return var;
}

/* Null unless the operation on i32 operands is one that indices have. */
static const Node *on_indices(Ir *ir, const Node *node, const Node *const *kids)
{
    const Node *a = kids[0], *b = kids[node->count > 1];
    switch (node->op) {
    case OP_MUL:
        return range_is_finite(range_mul(a->range, b->range)) || is_const(a) || is_const(b) ? make_mul(ir, a, b) : NULL;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        if (!is_const(b) || b->value < 0 || b->value > 30)
            return NULL;
        return make_with(ir, node->op == OP_SHIFT_LEFT ? OP_MUL : OP_DIV, a, (int64_t)1 << b->value);
    case OP_ABS: return make_cast(ir, node->type, make_max(ir, a, make_with(ir, OP_MUL, a, -1)));
    case OP_ADD:
    case OP_SUB:
    case OP_DIV:
    case OP_MOD:
    case OP_MIN:
    case OP_MAX:
    case OP_CLAMP:
    case OP_SELECT:
    case OP_MUX:
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE:
    case OP_GT:
    case OP_GE: return spell_out(ir, node->op, is_i32(node->type) ? TYPE_INDEX : node->type, 0, kids, node->count);
    default: return NULL;
    }
}

static const Node *lift_operation(Algebra *algebra, const Node *node)
{
    Ir *ir = algebra->ir;
    const Node **kids = NEW_ARRAY(algebra->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = algebra_lift(algebra, node->kids[i]);
    if (node->op == OP_CALL || node->op == OP_C_CALL)
        return node_with_kids(ir, node, kids);
    if (node->op == OP_CAST && is_i32(node->type) && kids[0]->op == OP_CAST && node->kids[0]->op == OP_ABS &&
        kids[0]->kids[0]->type.kind == KIND_INDEX)
        return kids[0]->kids[0];
    if (node->op == OP_CAST)
        return make_cast(ir, node->type, kids[0]);
    const Node *exact =
        is_i32(node->kids[node->op == OP_SELECT || node->op == OP_MUX]->type) ? on_indices(ir, node, kids) : NULL;
    if (exact)
        return exact;
    for (int i = 0; i < node->count; i++)
        kids[i] = make_cast(ir, node->kids[i]->type, kids[i]);
    return spell_out(ir, node->op, node->type, node->value, kids, node->count);
}

static const Node *lift_node(Algebra *algebra, const Node *node)
{
    switch (node->op) {
    case OP_VAR:
    case OP_PARAM:
    case OP_DIM_MIN:
    case OP_DIM_STRIDE:
    case OP_LANES: return new_symbol(algebra, node, (Range){0});
    case OP_DIM_EXTENT: return new_symbol(algebra, node, (Range){0, INT32_MAX});
    case OP_LIKELY:
    case OP_PRINT: return algebra_lift(algebra, node->kids[0]);
    case OP_REQUIRE: return algebra_lift(algebra, node->kids[1]);
    default: return node->count ? lift_operation(algebra, node) : node;
    }
}

const Node *algebra_lift(Algebra *algebra, const Node *written)
{
    const Node *lifted = map_get(&algebra->lifted, written);
    if (!lifted) {
        lifted = lift_node(algebra, written);
        lifted = is_i32(written->type) ? make_cast(algebra->ir, TYPE_INDEX, lifted) : lifted;
        map_put(algebra->arena, &algebra->lifted, written, lifted);
    }
    return lifted;
}

static const Node *restore_constant(Ir *ir, int64_t value)
{
    return value > -LARGEST_CONSTANT && value < LARGEST_CONSTANT ? node_int(ir, TYPE_INT(32), value) : NULL;
}

/* Positive terms come first, so that it reads as a person would write it. */
static const Node *restore_sum(Algebra *algebra, const Node *index)
{
    Ir *ir = algebra->ir;
    Linear terms;
    linear_read(&terms, index);
    const Node *sum = NULL, *constant = restore_constant(ir, terms.constant);
    for (int sign = 1; sign >= -1 && constant; sign -= 2) {
        EACH_TERM(term, &terms) {
            if (term->factor * sign < 0)
                continue;
            const Node *atom = algebra_restore(algebra, term->atom), *size = restore_constant(ir, term->factor * sign);
            if (!atom || !size)
                return NULL;
            atom = size->value == 1 ? atom : op2(ir, OP_MUL, atom, size);
            sum = sign > 0 ? plus(ir, sum, atom) : op2(ir, OP_SUB, sum, atom);
        }
        if (!sum) {
            sum = constant;
            terms.constant = 0;
        }
    }
    if (!sum || !terms.constant)
        return sum;
    return op_with(ir, terms.constant > 0 ? OP_ADD : OP_SUB, sum, (double)max64(terms.constant, -terms.constant));
}

static bool is_in_the_language(Op op)
{
    return op_is(op, LANEWISE) && op != OP_SHL && op != OP_SHR && op != OP_QUOTIENT && op != OP_FMA;
}

static const Node *restore_node(Algebra *algebra, const Node *node)
{
    Ir *ir = algebra->ir;
    bool is_index = node->type.kind == KIND_INDEX;
    if (is_const(node))
        return is_index ? restore_constant(ir, node->value) : node;
    if (node->op == OP_SUM)
        return restore_sum(algebra, node);
    if (!is_in_the_language(node->op) || (node->op == OP_CAST && is_index && !range_fits(node->range, TYPE_INT(32))))
        return NULL;
    const Node *kids[3] = {0};
    for (int i = 0; i < node->count; i++) {
        kids[i] = algebra_restore(algebra, node->kids[i]);
        if (!kids[i])
            return NULL;
    }
    Type type = is_index ? TYPE_INT(32) : node->type;
    if (node->op == OP_CAST)
        return node_convert(ir, kids[0], type);
    return node_make(ir, node->op, type, node->value, NULL, kids, node->count);
}

const Node *algebra_restore(Algebra *algebra, const Node *lifted)
{
    const Node *written = map_get(&algebra->restored, lifted);
    if (!written && (written = restore_node(algebra, lifted)))
        map_put(algebra->arena, &algebra->restored, lifted, written);
    return written;
}

const Node *algebra_lift_fixed(Algebra *algebra, const Node *written)
{
    const Node *lifted = algebra_lift(algebra, written);
    return algebra_restore(algebra, lifted) ? lifted : new_symbol(algebra, written, (Range){0});
}

const Node *algebra_tidy(Algebra *algebra, const Node *written)
{
    const Node *tidy = algebra_restore(algebra, algebra_lift(algebra, written));
    return tidy ? tidy : written;
}

static Interval value_bounds(Scope *scope, const Node *call)
{
    Algebra *algebra = scope->owner;
    const wf_func *func = func_of(call);
    if (func->definitions.count != 1 || algebra->calls_entered == MOST_CALLS_ENTERED)
        return (Interval){0};
    Scope inner = algebra_scope(algebra);
    Nodes ends = {0};
    for (int d = 0; d < call->count; d++) {
        Interval coordinate = interval_of(scope, call->kids[d]);
        scope_bind(&inner, algebra_lift(algebra, func->vars.at[d]->node), coordinate);
        PUSH(algebra->arena, ends, coordinate.min);
        PUSH(algebra->arena, ends, coordinate.max);
    }
    const Node *key = node_make(algebra->ir, OP_CALL, call->type, call->value, func, ends.at, ends.count);
    Interval *known = map_get(&algebra->value_bounds, key);
    if (!known) {
        known = NEW(algebra->arena, Interval);
        algebra->calls_entered++;
        *known = interval_of(&inner, algebra_lift(algebra, func->definitions.at[0].values.at[call->value]));
        algebra->calls_entered--;
        map_put(algebra->arena, &algebra->value_bounds, key, known);
    }
    return *known;
}

Scope algebra_scope(Algebra *algebra)
{
    return (Scope){.ir = algebra->ir, .call = value_bounds, .owner = algebra};
}
