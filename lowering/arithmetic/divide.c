/* Integer division. Every kind comes down to a quotient of magnitudes, which vectors get without dividing. */
#include "lowering/arithmetic.h"

/* An unsigned value and the most that it can be. */
typedef struct Magnitude {
    const Node *node;
    uint64_t most;
} Magnitude;

static uint64_t size_of(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static uint64_t largest_size(Operand a)
{
    if (!range_is_finite(a.range))
        return is_signed(a.node->type) ? (uint64_t)1 << 63 : UINT64_MAX;
    return size_of(a.range.min) > size_of(a.range.max) ? size_of(a.range.min) : size_of(a.range.max);
}

/* 2^shift / d rounded up, if a * that >> shift is a / d for all a up to `most`; or else 0. All three are under 2^32. */
static uint64_t exact_multiplier(uint64_t d, int shift, uint64_t most)
{
    uint64_t power = (uint64_t)1 << shift, multiplier = power / d + 1;
    return (multiplier * d - power) * most < power ? multiplier : 0;
}

/* d is no power of two, and the lanes have 16 or 32 bits. */
static const Node *by_multiplier(Ir *ir, Magnitude a, uint64_t d)
{
    Type type = a.node->type;
    int log = bit_length(d) - 1;
    /* A 32-bit lane has no instruction for a product's upper half, so a product that fits is cheaper. */
    for (int shift = log; type.bits == 32 && shift < 32; shift++) {
        uint64_t multiplier = exact_multiplier(d, shift, a.most);
        if (multiplier && multiplier * a.most <= UINT32_MAX)
            return make_with(ir, OP_SHR, make_with(ir, OP_MUL, a.node, (int64_t)multiplier), shift);
    }
    for (int shift = 0; shift <= log; shift++) {
        uint64_t multiplier = exact_multiplier(d, type.bits + shift, a.most);
        if (multiplier)
            return make_with(ir, OP_SHR, make_mul_high(ir, a.node, node_int(ir, type, (int64_t)multiplier)), shift);
    }
    /* Then the multiplier rounded down is exact for a + 1. That may saturate, since d does not divide the largest a. */
    const Node *next = make_with(ir, (int64_t)a.most < type_range(type).max ? OP_ADD : OP_SATURATING_ADD, a.node, 1);
    const Node *multiplier = node_int(ir, type, (int64_t)(((uint64_t)1 << (type.bits + log)) / d));
    return make_with(ir, OP_SHR, make_mul_high(ir, next, multiplier), log);
}

/* Granlund and Montgomery's method, with the multiplier's top bit left out. What depends on d alone is scalar. */
static const Node *by_reciprocal(Ir *ir, Magnitude a, Magnitude d)
{
    Type type = a.node->type, wide = with_bits(type, type.bits == 32 ? 64 : 32);
    const Node *divisor = make_cast(ir, wide, d.node);
    const Node *zeros = make_unary(ir, OP_LEADING_ZEROS, make_with(ir, OP_SUB, divisor, 1));
    const Node *log = make_sub(ir, node_int(ir, wide, wide.bits), zeros);
    const Node *gap = make_sub(ir, make_binary(ir, OP_SHL, node_int(ir, wide, 1), log), divisor);
    const Node *fraction = make_binary(ir, OP_QUOTIENT, make_with(ir, OP_SHL, gap, type.bits), divisor);
    const Node *high = make_mul_high(ir, a.node, make_cast(ir, type, make_with(ir, OP_ADD, fraction, 1)));
    log = make_cast(ir, type, log);
    uint64_t half = (uint64_t)1 << (type.bits - 1);
    if (a.most <= half && d.most <= half)
        return make_binary(ir, OP_SHR, make_add(ir, a.node, high), log);
    const Node *first = make_with(ir, OP_MIN, log, 1);
    const Node *mean = make_add(ir, high, make_binary(ir, OP_SHR, make_sub(ir, a.node, high), first));
    return make_binary(ir, OP_SHR, mean, make_sub(ir, log, first));
}

/* A float with more digits than `a` cannot round a quotient up to a whole number. Signed conversions are cheaper. */
static const Node *by_floats(Ir *ir, Magnitude a, Magnitude d)
{
    Type real = TYPE_FLOAT(a.most < 1 << 23 ? 32 : 64);
    Type whole = a.most <= INT32_MAX && d.most <= INT32_MAX ? TYPE_INT(32) : TYPE_UINT(32);
    const Node *ratio = make_div(ir, make_cast(ir, real, make_cast(ir, whole, a.node)),
                                 make_cast(ir, real, make_cast(ir, whole, d.node)));
    return make_cast(ir, a.node->type, make_cast(ir, whole, ratio));
}

static Magnitude resized(Ir *ir, Magnitude a, int bits)
{
    return (Magnitude){make_cast(ir, TYPE_UINT(bits), a.node), a.most};
}

/* d is never 0. A GPU works a lane at a time, and on OpenCL its floats may divide inexactly or have no f64. */
static const Node *quotient(Ir *ir, const Processor *processor, Magnitude a, Magnitude d)
{
    Type type = a.node->type;
    if (is_const(d.node) && __builtin_popcountll((uint64_t)d.node->value) == 1)
        return make_with(ir, OP_SHR, a.node, __builtin_ctzll((uint64_t)d.node->value));
    if (type.lanes > 1 && (type.bits == 8 || (type.bits == 64 && (a.most | d.most) <= UINT32_MAX))) {
        int bits = type.bits == 8 ? 16 : 32;
        return make_cast(ir, type, quotient(ir, processor, resized(ir, a, bits), resized(ir, d, bits)));
    }
    if (type.lanes == 1 || type.bits == 64 || (is_uniform(a.node) && is_uniform(d.node)))
        return make_binary(ir, OP_QUOTIENT, a.node, d.node);
    if (is_const(d.node))
        return by_multiplier(ir, a, (uint64_t)d.node->value);
    if (d.node->op == OP_BROADCAST)
        return by_reciprocal(ir, a, d);
    return processor_has(processor, NATIVE_VECTORS) ? by_floats(ir, a, d)
                                                    : make_binary(ir, OP_QUOTIENT, a.node, d.node);
}

/* -1 where it is negative, and 0 elsewhere. */
static const Node *sign_mask(Ir *ir, Operand a)
{
    Type type = a.node->type;
    return a.range.min >= 0 || a.range.max < 0 ? node_int(ir, type, -(a.range.max < 0))
                                               : make_with(ir, OP_SHR, a.node, type.bits - 1);
}

static const Node *complement_where(Ir *ir, const Node *mask, const Node *a)
{
    return is_value(mask, 0) ? a : make_binary(ir, OP_XOR, a, mask);
}

static const Node *negate_where(Ir *ir, const Node *mask, const Node *a)
{
    return is_value(mask, -1) ? make_sub(ir, node_int(ir, a->type, 0), a)
                              : make_sub(ir, complement_where(ir, mask, a), mask);
}

static Magnitude magnitude_of(Ir *ir, Operand a)
{
    const Node *size = a.range.min >= 0 ? a.node : make_unary(ir, OP_ABS, a.node);
    return (Magnitude){make_cast(ir, with_kind(size->type, KIND_UINT), size), largest_size(a)};
}

/* Rounded down. For a negative `a`, that is ~(~a / d). */
static const Node *floor_quotient(Ir *ir, const Processor *processor, Operand a, Magnitude d)
{
    Type type = a.node->type;
    if (exact_log2(d.node) >= 0)
        return make_with(ir, OP_SHR, a.node, exact_log2(d.node));
    const Node *mask = sign_mask(ir, a);
    uint64_t most = a.range.min >= 0 ? largest_size(a) : (uint64_t)max64(~a.range.min, a.range.max);
    Magnitude size = {make_cast(ir, d.node->type, complement_where(ir, mask, a.node)), most};
    return complement_where(ir, mask, make_cast(ir, type, quotient(ir, processor, size, d)));
}

/* As coordinates are, which come as 64-bit vectors. */
static bool is_better_in_i32(Operand a, Operand b)
{
    return a.node->type.lanes > 1 && a.node->type.bits == 64 && exact_log2(b.node) < 0 &&
           range_fits(a.range, TYPE_INT(32)) && range_fits(b.range, TYPE_INT(32)) &&
           (a.range.min > INT32_MIN || b.range.min >= 0);
}

const Node *expand_division(Ir *ir, const Processor *processor, Op op, Operand a, Operand b)
{
    Type type = a.node->type;
    if (is_better_in_i32(a, b)) {
        a.node = make_resized(ir, TYPE_INT(32), a.node);
        b.node = make_resized(ir, TYPE_INT(32), b.node);
        return make_cast(ir, type, expand_division(ir, processor, op, a, b));
    }
    bool to_zero = (op == OP_DIV_ROUND_TO_ZERO || op == OP_MOD_ROUND_TO_ZERO) && a.range.min < 0;
    bool wants_remainder = op == OP_MOD || op == OP_MOD_ROUND_TO_ZERO;
    bool may_be_zero = b.range.min <= 0 && b.range.max >= 0;
    const Node *zero = node_int(ir, type, 0);
    Magnitude d = magnitude_of(ir, b);
    d.node = may_be_zero ? make_with(ir, OP_MAX, d.node, 1) : d.node;
    if (wants_remainder && !to_zero && exact_log2(d.node) >= 0)
        return make_with(ir, OP_AND, a.node, d.node->value - 1);

    const Node *whole = to_zero ? negate_where(ir, sign_mask(ir, a),
                                               make_cast(ir, type, quotient(ir, processor, magnitude_of(ir, a), d)))
                                : floor_quotient(ir, processor, a, d);
    /* With 1 in place of a zero divisor, the remainder is 0 already. */
    if (wants_remainder)
        return make_sub(ir, a.node, make_mul(ir, whole, make_cast(ir, type, d.node)));
    whole = negate_where(ir, sign_mask(ir, b), whole);
    if (!may_be_zero)
        return whole;
    return make_and(ir, whole, make_select(ir, make_eq(ir, b.node, zero), zero, node_int(ir, type, -1)));
}
