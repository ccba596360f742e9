/* Shifts that round, and products that are shifted down. */
#include "targets/llvm/emit.h"

/* By a constant of any size, as if the value had endless digits. */
static Value shift_right(Emitter *e, Value a, int64_t count, bool round)
{
    if (round && count > 0) {
        Value doubled = shift_right(e, a, count - 1, false);
        return ll_with(e, OP_ROUNDING_HALVING_ADD, doubled, 0);
    }
    if (count >= a.type.bits && !is_signed(a.type))
        return ll_int(e, a.type, 0);
    return ll_with(e, OP_SHR, a, min64(count, a.type.bits - 1));
}

/* The same by an unsigned count that is known only at run time. */
static Value shift_right_by(Emitter *e, Value a, Value count, bool round)
{
    if (round) {
        Value doubled = shift_right_by(e, a, ll_with(e, OP_SUB, count, 1), false);
        Value rounded = ll_with(e, OP_ROUNDING_HALVING_ADD, doubled, 0);
        return ll_select(e, ll_with(e, OP_EQ, count, 0), a, rounded);
    }
    Value shifted = ll_binary(e, OP_SHR, a, ll_cast(e, ll_with(e, OP_MIN, count, a.type.bits - 1), a.type));
    if (is_signed(a.type))
        return shifted;
    return ll_select(e, ll_with(e, OP_LE, count, a.type.bits - 1), shifted, ll_int(e, a.type, 0));
}

static Value emit_count(Emitter *e, const Node *node)
{
    return ll_broadcast(e, emit_value(e, node->kids[node->count - 1]), node->type.lanes);
}

static Value as_unsigned(Value a)
{
    return (Value){a.ref, with_kind(a.type, KIND_UINT)};
}

Value emit_rounding_shift(Emitter *e, const Node *node)
{
    const Node *by = node->kids[1];
    Value a = emit_value(e, node->kids[0]);
    if (is_const(by) && by->value > 0 && by->value < a.type.bits - 1) {
        int64_t half = (int64_t)1 << (by->value - 1);
        if (range_fits(range_add(node->kids[0]->range, (Range){half, half}), a.type))
            return ll_with(e, OP_SHR, ll_with(e, OP_ADD, a, half), by->value);
    }
    if (is_const(by) && by->value >= 0)
        return shift_right(e, a, by->value, true);
    Value count = emit_count(e, node), right = shift_right_by(e, a, as_unsigned(count), true);
    if (by->range.min >= 0)
        return right;
    Value reversed = ll_with(e, OP_AND, ll_cast(e, ll_unary(e, OP_NEG, count), a.type), a.type.bits - 1);
    Value left = ll_binary(e, OP_SHL, a, reversed);
    return ll_select(e, ll_with(e, OP_LT, count, 0), left, right);
}

static Value widening_product(Emitter *e, Value a, Value b)
{
    Type wide = with_bits(a.type, a.type.bits * 2);
    Value first = ll_cast(e, a, wide);
    return ll_binary(e, OP_MUL, first, ll_cast(e, b, wide));
}

static Value multiply_high(Emitter *e, Value a, Value b)
{
    Value special = e->isa->multiply_high && a.type.lanes > 1 ? e->isa->multiply_high(e, a, b) : NO_VALUE;
    return special.ref ? special : ll_cast(e, ll_with(e, OP_SHR, widening_product(e, a, b), a.type.bits), a.type);
}

/* Bounds on the result before it saturates. */
static Range shifted_range(const Node *node)
{
    Range product = range_mul(node->kids[0]->range, node->kids[1]->range);
    const Node *by = node->kids[2];
    if (!range_is_finite(product) || !is_const(by) || by->value < 1 || by->value > 62)
        return product.min > 0 || product.max < 0 ? UNBOUNDED : product;
    int64_t divisor = (int64_t)1 << by->value;
    return (Range){euclid_div(product.min, divisor),
                   euclid_div(product.max, divisor) + (node->op == OP_ROUNDING_MUL_SHIFT_RIGHT)};
}

Value emit_multiply_shift(Emitter *e, const Node *node)
{
    const Node *by = node->kids[2];
    bool round = node->op == OP_ROUNDING_MUL_SHIFT_RIGHT, known = is_const(by) && by->value >= 0;
    Value a = emit_value(e, node->kids[0]), b = emit_value(e, node->kids[1]);
    if (known && by->value >= a.type.bits + round)
        return shift_right(e, multiply_high(e, a, b), by->value - a.type.bits, round);
    Value product = widening_product(e, a, b);
    Value shifted = known ? shift_right(e, product, by->value, round)
                          : shift_right_by(e, product, as_unsigned(emit_count(e, node)), round);
    return ll_saturate(e, shifted, shifted_range(node), a.type);
}
