/* The operations that are only shorthand for others. */
#include "ir/index.h"
#include "ir/simplify.h"

#include <math.h>

static const Node *shift(Ir *ir, bool left, const Node *a, const Node *count)
{
    const Node *amount = make_cast(ir, a->type, count);
    const Node *forwards = make_binary(ir, left ? OP_SHL : OP_SHR, a, amount);
    if (count->range.min >= 0)
        return forwards;
    const Node *backwards = make_binary(ir, left ? OP_SHR : OP_SHL, a, make_sub(ir, node_int(ir, a->type, 0), amount));
    return make_select(ir, make_with(ir, OP_LT, count, 0), backwards, forwards);
}

static const Node *mux(Ir *ir, const Node *index, const Node *const *values, int count)
{
    const Node *result = values[count - 1];
    for (int64_t i = min64(count - 2, index->range.max); i >= max64(0, index->range.min); i--)
        result = make_select(ir, make_with(ir, OP_EQ, index, i), values[i], result);
    return result;
}

static const Node *whole_power(Ir *ir, const Node *a, int64_t power)
{
    if (power <= 1)
        return power ? a : node_int(ir, a->type, 1);
    const Node *root = whole_power(ir, a, power / 2), *square = make_mul(ir, root, root);
    return power % 2 ? make_mul(ir, square, a) : square;
}

static uint64_t all_ones(int bits)
{
    return UINT64_MAX >> (64 - bits);
}

/* A weight from 0 to 1. Only f32 and f64 hold the largest integers. */
static const Node *real_weight(Ir *ir, Type type, const Node *weight)
{
    if (is_float(weight->type))
        return make_cast(ir, type, weight);
    Type wide = with_bits(type, weight->type.bits > 16 || type.bits == 64 ? 64 : 32);
    const Node *whole = node_float(ir, wide, (double)all_ones(weight->type.bits));
    return make_cast(ir, type, make_div(ir, make_cast(ir, wide, weight), whole));
}

/* A weight from 0 to the unsigned type's largest value. */
static const Node *whole_weight(Ir *ir, Type type, const Node *weight)
{
    uint64_t wanted = all_ones(type.bits), given = all_ones(weight->type.bits);
    if (is_float(weight->type)) {
        Type real = with_bits(weight->type, type.bits > 16 || weight->type.bits == 64 ? 64 : 32);
        return make_saturate(ir, type, make_mul(ir, make_cast(ir, real, weight), node_float(ir, real, (double)wanted)));
    }
    if (given > wanted)
        return make_cast(ir, type, make_with(ir, OP_DIV, weight, (int64_t)(given / wanted)));
    return make_with(ir, OP_MUL, make_cast(ir, type, weight), (int64_t)(wanted / given));
}

/* With n bits, (a * ~w + b * w) / (2^n - 1) rounds to (t + (t >> n)) >> n, where t is that sum plus 2^(n - 1). */
static const Node *unsigned_lerp(Ir *ir, const Node *a, const Node *b, const Node *weight)
{
    int bits = a->type.bits;
    Type wide = with_bits(a->type, 2 * bits);
    const Node *of_a = make_mul(ir, make_cast(ir, wide, a), make_cast(ir, wide, make_not(ir, weight)));
    const Node *of_b = make_mul(ir, make_cast(ir, wide, b), make_cast(ir, wide, weight));
    const Node *t = make_with(ir, OP_ADD, make_add(ir, of_a, of_b), (int64_t)1 << (bits - 1));
    if (bits > 8)
        return make_cast(ir, a->type, make_with(ir, OP_SHR, make_add(ir, t, make_with(ir, OP_SHR, t, bits)), bits));
    /* The result fits, and to saturate a signed vector is the cheapest way to narrow it. */
    const Node *high = make_mul_high(ir, t, node_int(ir, wide, 257));
    return make_saturate(ir, a->type, make_cast(ir, with_kind(wide, KIND_INT), high));
}

static const Node *lerp(Ir *ir, Type type, const Node *a, const Node *b, const Node *weight)
{
    if (is_float(type)) {
        weight = real_weight(ir, type, weight);
        return make_add(ir, make_mul(ir, a, make_sub(ir, node_int(ir, type, 1), weight)), make_mul(ir, b, weight));
    }
    if (type.kind == KIND_BOOL) {
        const Node *half = is_float(weight->type)
                               ? node_float(ir, weight->type, 0.5)
                               : node_int(ir, weight->type, (int64_t)(all_ones(weight->type.bits) / 2));
        return make_select(ir, make_lt(ir, half, weight), b, a);
    }
    Type plain = with_kind(type, KIND_UINT);
    int64_t bias = is_signed(type) ? type_range(type).min : 0;
    a = make_with(ir, OP_ADD, make_cast(ir, plain, a), bias);
    b = make_with(ir, OP_ADD, make_cast(ir, plain, b), bias);
    return make_cast(ir, type, make_with(ir, OP_ADD, unsigned_lerp(ir, a, b, whole_weight(ir, plain, weight)), bias));
}

static const Node *widening(Ir *ir, Op op, Type type, const Node *const *kids)
{
    return make_binary(ir, op, make_cast(ir, type, kids[0]), make_cast(ir, type, kids[1]));
}

const Node *spell_out(Ir *ir, Op op, Type type, int64_t value, const Node *const *kids, int count)
{
    const Node *a = kids[0];
    switch (op) {
    case OP_GT: return make_lt(ir, kids[1], a);
    case OP_GE: return make_le(ir, kids[1], a);
    case OP_NEG: return is_float(type) ? make_unary(ir, op, a) : make_sub(ir, node_int(ir, type, 0), a);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return shift(ir, op == OP_SHIFT_LEFT, a, kids[1]);
    case OP_MUX: return mux(ir, a, kids + 1, count - 1);
    case OP_CLAMP: return make_clamp(ir, a, kids[1], kids[2]);
    case OP_LERP: return lerp(ir, type, a, kids[1], kids[2]);
    case OP_WIDENING_ADD: return widening(ir, OP_ADD, type, kids);
    case OP_WIDENING_SUB: return widening(ir, OP_SUB, type, kids);
    case OP_WIDENING_MUL: return widening(ir, OP_MUL, type, kids);
    case OP_IS_NAN: return make_binary(ir, OP_NE, a, a);
    case OP_IS_INF:
        return is_float(a->type) ? make_eq(ir, make_unary(ir, OP_ABS, a), node_float(ir, a->type, INFINITY))
                                 : node_int(ir, type, false);
    case OP_POWI: return whole_power(ir, a, value);
    default: return make_op(ir, op, type, value, NULL, kids, count);
    }
}
