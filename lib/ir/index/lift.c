/* From i32 arithmetic, which wraps, to indices, which are exact and canonical. */
#include "ir/index.h"
#include "ir/simplify.h"

static const Node *clamp_to_i32(Ir *ir, const Node *index)
{
    return make_clamp(ir, index, make_index(ir, INT32_MIN), make_index(ir, INT32_MAX));
}

/* Overflow may give any value, so operands are clamped where even an index could overflow. */
static const Node *lift_binary(Ir *ir, Op op, const Node *a, const Node *b)
{
    Range reach = op == OP_MUL ? range_mul(a->range, b->range) : range_add(a->range, b->range);
    bool safe = reach.min > INT64_MIN / 8 && reach.max < INT64_MAX / 8;
    if (!safe && (op == OP_MUL || op == OP_ADD || op == OP_SUB))
        return make_binary(ir, op, clamp_to_i32(ir, a), clamp_to_i32(ir, b));
    return make_binary(ir, op, a, b);
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

const Node *lift_condition(Lifting *lifting, const Node *condition)
{
    Ir *ir = lifting->ir;
    const Node *const *kids = condition->kids;
    const Node *result = map_get(&lifting->lifted, condition);
    if (result)
        return result;
    if (condition->op == OP_AND || condition->op == OP_OR)
        result = make_binary(ir, condition->op, lift_condition(lifting, kids[0]), lift_condition(lifting, kids[1]));
    else if (condition->op == OP_NOT || condition->op == OP_LIKELY)
        result = make_unary(ir, condition->op, lift_condition(lifting, kids[0]));
    else if (op_is(condition->op, COMPARISON) && same_type(kids[0]->type, TYPE_INT(32)) &&
             !(condition->flags & HAS_READ))
        result = make_binary(ir, condition->op, lift_index(lifting, kids[0]), lift_index(lifting, kids[1]));
    else
        result = condition;
    map_put(&lifting->ir->arena, &lifting->lifted, condition, result);
    return result;
}

static const Node *lift_by_constant(Lifting *lifting, Op op, const Node *a, int64_t b)
{
    Ir *ir = lifting->ir;
    if ((op == OP_SHL || op == OP_SHR) && b >= 0 && b < 31)
        return lift_binary(ir, op == OP_SHL ? OP_MUL : OP_DIV, lift_index(lifting, a), make_index(ir, (int64_t)1 << b));
    if (op == OP_AND && is_power_of_two(b + 1))
        return make_with(ir, OP_MOD, lift_index(lifting, a), b + 1);
    if (op == OP_AND && is_power_of_two(-b))
        return make_with(ir, OP_MUL, make_with(ir, OP_DIV, lift_index(lifting, a), -b), -b);
    return NULL;
}

static const Node *lift_operation(Lifting *lifting, const Node *value)
{
    Ir *ir = lifting->ir;
    const Node *const *kids = value->kids;
    switch (value->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_MOD:
    case OP_MIN:
    case OP_MAX: return lift_binary(ir, value->op, lift_index(lifting, kids[0]), lift_index(lifting, kids[1]));
    case OP_NEG: return make_with(ir, OP_MUL, lift_index(lifting, kids[0]), -1);
    case OP_SHL:
    case OP_SHR:
    case OP_AND: return is_const(kids[1]) ? lift_by_constant(lifting, value->op, kids[0], kids[1]->value) : NULL;
    case OP_SELECT:
        return make_select(ir, lift_condition(lifting, kids[0]), lift_index(lifting, kids[1]),
                           lift_index(lifting, kids[2]));
    case OP_CAST:
        if (kids[0]->op == OP_ABS && same_type(kids[0]->kids[0]->type, TYPE_INT(32))) {
            const Node *inner = lift_index(lifting, kids[0]->kids[0]);
            return make_max(ir, inner, make_with(ir, OP_MUL, inner, -1));
        }
        return kids[0]->type.kind == KIND_INDEX ? kids[0] : NULL;
    default: return NULL;
    }
}

const Node *lift_index(Lifting *lifting, const Node *value)
{
    if (!same_type(value->type, TYPE_INT(32)))
        return make_cast(lifting->ir, TYPE_INDEX, value);
    const Node *index = map_get(&lifting->lifted, value);
    if (!index) {
        index = lift_operation(lifting, value);
        index = index ? index : make_cast(lifting->ir, TYPE_INDEX, value);
        map_put(&lifting->ir->arena, &lifting->lifted, value, index);
    }
    return index;
}
