/* The operations that a processor or a language may lack, in terms of simpler ones. */
#include "ir/simplify.h"
#include "targets/backend.h"

#include <math.h>

enum {
    F16_SIGN = 0x8000,
    F16_INFINITY = 0x7C00,
    F16_NAN = 0x7E00,
    F32_INFINITY = 0x7F800000,
    F32_HALF = 0x3F000000,
    F32_FRACTION_BITS = 23,
    DROPPED_BITS = 13, /* of the fraction, from f32 to f16 */
    BIAS_DIFFERENCE = 112
};

static const Node *as_unsigned(Ir *ir, const Node *a)
{
    return make_cast(ir, with_kind(a->type, KIND_UINT), a);
}

/* As the bits of an integer of that type. */
static int64_t largest_of(Type type)
{
    return (int64_t)(UINT64_MAX >> (64 - type.bits + is_signed(type)));
}

/* The end of the type's range on the side where `sign` is. */
static const Node *extreme(Ir *ir, const Node *sign)
{
    if (!is_signed(sign->type))
        return node_int(ir, sign->type, -1);
    return make_with(ir, OP_XOR, make_with(ir, OP_SHR, sign, sign->type.bits - 1), largest_of(sign->type));
}

static const Node *saturate_real(Ir *ir, const Node *a, Type to)
{
    double limit = ldexp(1, to.bits - is_signed(to));
    if (is_signed(to))
        a = make_select(ir, make_eq(ir, a, a), a, node_float(ir, a->type, 0));
    const Node *raised = make_max(ir, a, node_float(ir, a->type, is_signed(to) ? -limit : 0));
    if (to.bits < 32)
        return make_cast(ir, to, make_with(ir, OP_MIN, raised, largest_of(to)));
    return make_select(ir, make_lt(ir, raised, node_float(ir, a->type, limit)), make_cast(ir, to, raised),
                       node_int(ir, to, largest_of(to)));
}

static const Node *saturate(Ir *ir, const Node *a, Type to)
{
    Type from = a->type;
    if (is_float(from))
        return saturate_real(ir, a, to);
    if (is_signed(from) && (!is_signed(to) || to.bits < from.bits))
        a = make_with(ir, OP_MAX, a, is_signed(to) ? ~largest_of(to) : 0);
    if (to.bits - is_signed(to) < from.bits - is_signed(from))
        a = make_with(ir, OP_MIN, a, largest_of(to));
    return node_make(ir, OP_CAST, to, 0, NULL, &a, 1);
}

static const Node *saturating_sum(Ir *ir, Op op, const Node *a, const Node *b)
{
    if (!is_signed(a->type))
        return make_binary(ir, op, a, make_min(ir, b, op == OP_ADD ? make_not(ir, a) : a));
    const Node *wrapped = make_binary(ir, op, a, b), *flipped = make_binary(ir, OP_XOR, wrapped, a);
    const Node *overflow = make_and(ir, flipped, make_binary(ir, OP_XOR, op == OP_ADD ? wrapped : a, b));
    return make_select(ir, make_with(ir, OP_LT, overflow, 0), extreme(ir, a), wrapped);
}

static const Node *average(Ir *ir, const Node *a, const Node *b, bool rounds_up)
{
    const Node *half_difference = make_with(ir, OP_SHR, make_binary(ir, OP_XOR, a, b), 1);
    return rounds_up ? make_sub(ir, make_or(ir, a, b), half_difference)
                     : make_add(ir, make_and(ir, a, b), half_difference);
}

/* By an unsigned count of any size, as if the value had endless digits. */
static const Node *shift_down(Ir *ir, const Node *a, const Node *count, bool rounds)
{
    if (rounds) {
        const Node *doubled = shift_down(ir, a, make_with(ir, OP_SUB, count, 1), false);
        return make_select(ir, make_with(ir, OP_EQ, count, 0), a, make_with(ir, OP_ROUNDING_HALVING_ADD, doubled, 0));
    }
    int most = a->type.bits - 1;
    const Node *shifted = make_binary(ir, OP_SHR, a, make_cast(ir, a->type, make_with(ir, OP_MIN, count, most)));
    return is_signed(a->type) ? shifted
                              : make_select(ir, make_with(ir, OP_LE, count, most), shifted, node_int(ir, a->type, 0));
}

static const Node *rounding_shift(Ir *ir, const Node *a, const Node *count)
{
    if (is_const(count) && count->value > 0 && count->value < a->type.bits - 1) {
        int64_t half = (int64_t)1 << (count->value - 1);
        if (range_fits(range_add(a->range, (Range){half, half}), a->type))
            return make_with(ir, OP_SHR, make_with(ir, OP_ADD, a, half), count->value);
    }
    const Node *right = shift_down(ir, a, as_unsigned(ir, count), true);
    const Node *reversed = make_cast(ir, a->type, make_sub(ir, node_int(ir, count->type, 0), count));
    return make_select(ir, make_with(ir, OP_LT, count, 0), make_binary(ir, OP_SHL, a, reversed), right);
}

static const Node *wide_product(Ir *ir, const Node *a, const Node *b)
{
    Type wide = with_bits(a->type, 2 * a->type.bits);
    return make_mul(ir, make_cast(ir, wide, a), make_cast(ir, wide, b));
}

/* The upper half of a product. With 64 bits, that comes from products of halves. */
static const Node *product_high(Ir *ir, const Node *a, const Node *b)
{
    if (a->type.bits < 64)
        return make_cast(ir, a->type, make_with(ir, OP_SHR, wide_product(ir, a, b), a->type.bits));
    const Node *a_low = make_with(ir, OP_AND, a, UINT32_MAX), *a_high = make_with(ir, OP_SHR, a, 32);
    const Node *b_low = make_with(ir, OP_AND, b, UINT32_MAX), *b_high = make_with(ir, OP_SHR, b, 32);
    const Node *carry = make_with(ir, OP_SHR, as_unsigned(ir, make_mul(ir, a_low, b_low)), 32);
    const Node *first = make_add(ir, make_mul(ir, a_high, b_low), make_cast(ir, a->type, carry));
    const Node *second = make_add(ir, make_mul(ir, a_low, b_high), make_with(ir, OP_AND, first, UINT32_MAX));
    const Node *carries = make_add(ir, make_with(ir, OP_SHR, first, 32), make_with(ir, OP_SHR, second, 32));
    return make_add(ir, make_mul(ir, a_high, b_high), carries);
}

/* The lower word of two after shift_down. */
static const Node *shift_pair(Ir *ir, const Node *high, const Node *low, const Node *count)
{
    const Node *by = make_cast(ir, low->type, count);
    const Node *moved = make_binary(ir, OP_SHL, make_with(ir, OP_SHL, as_unsigned(ir, high), 1), make_not(ir, by));
    return make_select(ir, make_with(ir, OP_LT, count, 64), make_or(ir, make_binary(ir, OP_SHR, low, by), moved),
                       as_unsigned(ir, shift_down(ir, high, make_with(ir, OP_SUB, count, 64), false)));
}

static const Node *long_product_shift(Ir *ir, const Node *a, const Node *b, const Node *count, bool rounds)
{
    const Node *high = make_mul_high(ir, a, b), *low = as_unsigned(ir, make_mul(ir, a, b));
    const Node *upper = shift_down(ir, high, count, false), *lower = shift_pair(ir, high, low, count);
    if (rounds) {
        const Node *doubled = shift_pair(ir, high, low, make_with(ir, OP_SUB, count, 1));
        const Node *bit = make_select(ir, make_with(ir, OP_EQ, count, 0), node_int(ir, low->type, 0),
                                      make_with(ir, OP_AND, doubled, 1));
        lower = make_add(ir, lower, bit);
        upper = make_add(ir, upper, make_cast(ir, a->type, make_lt(ir, lower, bit)));
    }
    const Node *result = make_cast(ir, a->type, lower);
    const Node *extension = is_signed(a->type) ? make_with(ir, OP_SHR, result, 63) : node_int(ir, a->type, 0);
    return make_select(ir, make_eq(ir, upper, extension), result, extreme(ir, upper));
}

static const Node *product_shift(Ir *ir, const Node *a, const Node *b, const Node *count, bool rounds)
{
    int bits = a->type.bits;
    if (count->range.min >= bits + rounds)
        return shift_down(ir, make_mul_high(ir, a, b), make_with(ir, OP_SUB, count, bits), rounds);
    if (bits == 64)
        return long_product_shift(ir, a, b, count, rounds);
    return make_saturate(ir, a->type, shift_down(ir, wide_product(ir, a, b), count, rounds));
}

/* From each of the runs, `count` lanes starting at `first`. */
static const Node *part_of_runs(Ir *ir, const Node *a, int runs, int first, int count)
{
    int lanes = runs * count, *picks = NEW_ARRAY(&ir->arena, int, lanes);
    for (int i = 0; i < lanes; i++)
        picks[i] = i / count * (a->type.lanes / runs) + first + i % count;
    return node_shuffle(ir, &a, 1, picks, lanes);
}

static const Node *reduce(Ir *ir, Op op, const Node *terms, int lanes)
{
    int run = terms->type.lanes / lanes, half = run / 2;
    if (run == 1)
        return terms;
    const Node *low = part_of_runs(ir, terms, lanes, 0, half), *high = part_of_runs(ir, terms, lanes, half, half);
    const Node *pairs = reduce(ir, op, make_binary(ir, op, low, high), lanes);
    return run % 2 ? make_binary(ir, op, pairs, part_of_runs(ir, terms, lanes, run - 1, 1)) : pairs;
}

static const Node *f16_to_f32(Ir *ir, const Node *a)
{
    const Node *bits = make_cast(ir, TYPE_INT(32), make_reinterpret(ir, TYPE_UINT(16), a));
    const Node *sign = make_with(ir, OP_SHL, make_with(ir, OP_AND, bits, F16_SIGN), 16);
    const Node *size = make_with(ir, OP_SHL, make_with(ir, OP_AND, bits, F16_SIGN - 1), DROPPED_BITS);
    const Node *unscaled = make_reinterpret(ir, TYPE_FLOAT(32), size);
    const Node *scaled = make_mul(ir, unscaled, node_float(ir, unscaled->type, ldexp(1, BIAS_DIFFERENCE)));
    size = make_select(ir, make_with(ir, OP_LT, size, F16_INFINITY << DROPPED_BITS),
                       make_reinterpret(ir, bits->type, scaled), make_with(ir, OP_OR, size, F32_INFINITY));
    return make_reinterpret(ir, TYPE_FLOAT(32), make_or(ir, size, sign));
}

static const Node *f32_to_f16(Ir *ir, const Node *a)
{
    const Node *bits = make_reinterpret(ir, TYPE_INT(32), a), *size = make_with(ir, OP_AND, bits, INT32_MAX);
    const Node *odd = make_with(ir, OP_AND, make_with(ir, OP_SHR, size, DROPPED_BITS), 1);
    const Node *rounded = make_with(ir, OP_ADD, make_add(ir, size, odd),
                                    (1 << (DROPPED_BITS - 1)) - 1 - (BIAS_DIFFERENCE << F32_FRACTION_BITS));
    const Node *result = make_with(ir, OP_MIN, make_with(ir, OP_SHR, rounded, DROPPED_BITS), F16_INFINITY);

    /* Adding a half leaves the last place of an f32 where that of a subnormal f16 is. */
    const Node *aligned = make_add(ir, make_reinterpret(ir, a->type, size), node_float(ir, a->type, 0.5));
    const Node *subnormal = make_with(ir, OP_SUB, make_reinterpret(ir, bits->type, aligned), F32_HALF);
    result = make_select(ir, make_with(ir, OP_LT, size, (BIAS_DIFFERENCE + 1) << F32_FRACTION_BITS), subnormal, result);
    result = make_select(ir, make_with(ir, OP_LE, size, F32_INFINITY), result, node_int(ir, bits->type, F16_NAN));
    const Node *sign = make_with(ir, OP_AND, make_with(ir, OP_SHR, bits, 16), F16_SIGN);
    return make_reinterpret(ir, TYPE_FLOAT(16), make_cast(ir, TYPE_UINT(16), make_or(ir, result, sign)));
}

/* Rounding to odd makes a second rounding, to f16, come out as a single one would. */
static const Node *f64_to_odd_f32(Ir *ir, const Node *a)
{
    const Node *nearest = make_cast(ir, TYPE_FLOAT(32), a);
    const Node *exact = make_unary(ir, OP_ABS, a), *got = make_unary(ir, OP_ABS, make_cast(ir, a->type, nearest));
    const Node *above = make_cast(ir, TYPE_INT(32), make_lt(ir, exact, got));
    const Node *inexact = make_cast(ir, TYPE_INT(32), make_binary(ir, OP_NE, exact, got));
    const Node *toward_zero = make_sub(ir, make_reinterpret(ir, TYPE_INT(32), nearest), above);
    return make_reinterpret(ir, TYPE_FLOAT(32), make_or(ir, toward_zero, inexact));
}

static bool is_f32(Type type)
{
    return is_float(type) && type.bits == 32;
}

/* An f32 has so many more digits that rounding its result to f16 is as good as computing in f16. */
static const Node *through_f32(Ir *ir, const Node *node, bool converts_f16)
{
    const Node *a = node->kids[0], *kids[3];
    if (node->op == OP_CAST && (is_f32(a->type) || is_f32(node->type)))
        return converts_f16 ? node : is_f16(a->type) ? f16_to_f32(ir, a) : f32_to_f16(ir, a);
    for (int i = 0; i < node->count; i++)
        kids[i] = is_float(a->type) && a->type.bits == 64 ? f64_to_odd_f32(ir, a)
                                                          : make_cast(ir, TYPE_FLOAT(32), node->kids[i]);
    if (node->op == OP_CAST || !is_f16(node->type))
        return node_with_kids(ir, node, kids);
    return make_cast(ir, node->type, make_op(ir, node->op, with_bits(node->type, 32), 0, NULL, kids, node->count));
}

static const Node *expand_arithmetic(Ir *ir, const Node *node)
{
    const Node *a = node->kids[0], *b = make_broadcast(ir, node->kids[node->count - 1], node->type.lanes);
    switch (node->op) {
    case OP_SATURATE: return saturate(ir, a, node->type);
    case OP_ABS: return is_float(a->type) || is_signed(a->type) ? node : a;
    case OP_ABSD:
        if (is_float(a->type))
            return make_unary(ir, OP_ABS, make_sub(ir, a, b));
        return as_unsigned(ir, make_sub(ir, make_max(ir, a, b), make_min(ir, a, b)));
    case OP_TRAILING_ZEROS:
        return make_unary(ir, OP_POPCOUNT, make_and(ir, make_not(ir, a), make_with(ir, OP_SUB, a, 1)));
    case OP_SATURATING_ADD: return saturating_sum(ir, OP_ADD, a, b);
    case OP_SATURATING_SUB: return saturating_sum(ir, OP_SUB, a, b);
    case OP_HALVING_ADD: return average(ir, a, b, false);
    case OP_ROUNDING_HALVING_ADD: return average(ir, a, b, true);
    case OP_ROUNDING_SHIFT_RIGHT: return rounding_shift(ir, a, b);
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT:
        if (is_mul_high(node))
            return product_high(ir, a, node->kids[1]);
        return product_shift(ir, a, node->kids[1], as_unsigned(ir, b), node->op == OP_ROUNDING_MUL_SHIFT_RIGHT);
    case OP_FAST_INVERSE_SQRT: return make_div(ir, node_float(ir, a->type, 1), make_unary(ir, OP_SQRT, a));
    default: return node;
    }
}

const Node *expand_node(Ir *ir, const Node *node, bool converts_f16)
{
    if (node->op == OP_REDUCE)
        return reduce(ir, (Op)node->value, node->kids[0], node->type.lanes);
    if (!op_is(node->op, LANEWISE) || node->op == OP_SELECT)
        return node;
    const Node *a = node->kids[0];
    if ((node->op == OP_CAST || node->op == OP_REINTERPRET) && same_type(a->type, node->type))
        return a;
    bool has_f16 = node->op != OP_REINTERPRET && (is_f16(a->type) || is_f16(node->type));
    return has_f16 ? through_f32(ir, node, converts_f16) : expand_arithmetic(ir, node);
}
