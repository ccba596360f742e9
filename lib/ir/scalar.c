#include "ir/scalar.h"

#include <math.h>
#include <string.h>

/* Wide enough for any integer's exact value, and for all exact results but the product of two u64. */
__extension__ typedef __int128 Exact;
__extension__ typedef unsigned __int128 Bits;

Scalar scalar_load(Type type, const void *address)
{
    uint64_t bits = 0;
    memcpy(&bits, address, (size_t)type_bytes(type));
    return type.kind == KIND_BOOL ? bits != 0 : wrap_to_type(type, bits);
}

void scalar_store(Type type, void *address, Scalar value)
{
    memcpy(address, &value, (size_t)type_bytes(type));
}

static Exact exact(Type type, Scalar value)
{
    return is_signed(type) ? (Exact)value : (Exact)(uint64_t)value;
}

static Exact largest(Type type)
{
    return ((Exact)1 << (type.bits - is_signed(type))) - 1;
}

static Scalar saturate(Type type, Exact value)
{
    Exact high = largest(type), low = is_signed(type) ? -high - 1 : 0;
    return (Scalar)(value < low ? low : value > high ? high : value);
}

static double real(Type type, Scalar value)
{
    return float_from_bits(type, (uint64_t)value);
}

static Scalar rounded(Type type, double value)
{
    return (Scalar)float_to_bits(type, value);
}

static Scalar truncate_real(Type type, double value)
{
    return isnan(value) ? 0 : saturate(type, (Exact)fmin(fmax(value, -0x1p65), 0x1p65));
}

static Scalar convert(Type to, Type from, Scalar value)
{
    if (same_type(to, from))
        return value;
    if (to.kind == KIND_BOOL)
        return is_float(from) ? real(from, value) != 0 : value != 0;
    if (is_float(from))
        return is_float(to) ? rounded(to, real(from, value)) : truncate_real(to, real(from, value));
    if (!is_float(to))
        return wrap_to_type(to, (uint64_t)value);
    /* Passing through double would round twice. */
    if (to.bits == 32)
        return rounded(to, is_signed(from) ? (float)value : (float)(uint64_t)value);
    return rounded(to, is_signed(from) ? (double)value : (double)(uint64_t)value);
}

static bool less(Type type, Scalar a, Scalar b)
{
    return is_float(type) ? real(type, a) < real(type, b) : exact(type, a) < exact(type, b);
}

static bool equal(Type type, Scalar a, Scalar b)
{
    return is_float(type) ? real(type, a) == real(type, b) : a == b;
}

static Exact remainder_of(Exact a, Exact b)
{
    Exact rest = b ? a % b : 0;
    return rest >= 0 ? rest : b < 0 ? rest - b : rest + b;
}

/* A double has enough digits that rounding its result again gives the narrower type's own. */
static Scalar float_arithmetic(Op op, Type type, Scalar left, Scalar right)
{
    double a = real(type, left), b = real(type, right);
    switch (op) {
    case OP_ADD: return rounded(type, a + b);
    case OP_SUB: return rounded(type, a - b);
    case OP_MUL: return rounded(type, a * b);
    case OP_DIV: return rounded(type, a / b);
    default: return rounded(type, a - round_to_type(type, b * floor(round_to_type(type, a / b))));
    }
}

/* One of + - * / % in any type. */
static Scalar arithmetic(Op op, Type type, Scalar left, Scalar right)
{
    if (is_float(type))
        return float_arithmetic(op, type, left, right);
    Exact a = exact(type, left), b = exact(type, right);
    switch (op) {
    case OP_ADD: return wrap_to_type(type, (uint64_t)(a + b));
    case OP_SUB: return wrap_to_type(type, (uint64_t)(a - b));
    case OP_MUL: return wrap_to_type(type, (uint64_t)a * (uint64_t)b);
    case OP_DIV: return b ? wrap_to_type(type, (uint64_t)((a - remainder_of(a, b)) / b)) : 0;
    default: return (Scalar)remainder_of(a, b);
    }
}

static Scalar widening(Op op, const Node *node, const Scalar *operands)
{
    return arithmetic(op, node->type, convert(node->type, node->kids[0]->type, operands[0]),
                      convert(node->type, node->kids[1]->type, operands[1]));
}

static Scalar power(Type type, Scalar base, int64_t exponent)
{
    if (exponent < 2)
        return exponent ? base : convert(type, TYPE_BOOL, 1);
    Scalar root = power(type, base, exponent / 2), square = arithmetic(OP_MUL, type, root, root);
    return exponent % 2 ? arithmetic(OP_MUL, type, square, base) : square;
}

/* The weight on the scale from 0 to `whole`, which is the largest value of an unsigned type. */
static Bits scale_weight(Type type, Scalar weight, Exact whole)
{
    if (is_float(type)) {
        double scaled = real(type, weight) * (double)whole;
        if (whole <= UINT16_MAX && type.bits < 64)
            scaled = (float)scaled;
        Exact truncated = (uint64_t)truncate_real(TYPE_UINT(64), scaled);
        return (Bits)(truncated < whole ? truncated : whole);
    }
    Exact own = largest(type), value = exact(type, weight);
    return (Bits)(own > whole ? value / (own / whole) : value * (whole / own));
}

static Scalar lerp(Type type, Scalar a, Scalar b, Type weight_type, Scalar weight)
{
    if (is_float(type) || type.kind == KIND_BOOL) {
        double share = is_float(weight_type) ? real(weight_type, weight)
                                             : (double)exact(weight_type, weight) / (double)largest(weight_type);
        if (!is_float(type))
            return share > 0.5 ? b : a;
        Scalar w = rounded(type, share), rest = arithmetic(OP_SUB, type, rounded(type, 1), w);
        return arithmetic(OP_ADD, type, arithmetic(OP_MUL, type, a, rest), arithmetic(OP_MUL, type, b, w));
    }
    Exact bias = is_signed(type) ? largest(type) + 1 : 0;
    Bits whole = (Bits)(largest(type) + bias), w = scale_weight(weight_type, weight, (Exact)whole);
    Bits sum = (Bits)(exact(type, a) + bias) * (whole - w) + (Bits)(exact(type, b) + bias) * w;
    return (Scalar)((Exact)((sum + whole / 2) / whole) - bias);
}

static Exact shift_right(Exact value, Exact count, bool to_nearest)
{
    if (count <= 0)
        return count <= -64 ? 0 : (Exact)((Bits)value << (int)-count);
    Exact doubled = value >> (count > 127 ? 127 : (int)count - 1);
    return (doubled >> 1) + (to_nearest & (int)(doubled & 1));
}

static Scalar multiply_and_shift(Type type, Exact a, Exact b, Exact count, bool to_nearest)
{
    if (is_signed(type))
        return saturate(type, shift_right(a * b, count, to_nearest));
    Bits result = (Bits)a * (Bits)b;
    if (count > 0) {
        Bits doubled = count > 128 ? 0 : result >> ((int)count - 1);
        result = (doubled >> 1) + (to_nearest ? doubled & 1 : 0);
    }
    return (Scalar)(result > (Bits)largest(type) ? (Bits)largest(type) : result);
}

static _Noreturn void refuse_op(Arena *arena, const Node *node)
{
    arena_fail(arena, NOWHERE, WF_ERROR_INTERNAL, "a definition holds `%s` of %s, which has no meaning",
               op_info[node->op].spelling, type_name(node->type));
}

/* The result may yet have to wrap. */
static Exact integer_op(Arena *arena, const Node *node, const Scalar *operands)
{
    Type type = node->kids[0]->type;
    Exact values[MAX_OPERANDS] = {0};
    for (int i = 0; i < node->count; i++)
        values[i] = exact(node->kids[i]->type, operands[i]);
    Exact a = values[0], b = values[1];
    uint64_t bits = (uint64_t)wrap_to_type(TYPE_UINT(type.bits), (uint64_t)a);
    switch (node->op) {
    case OP_NEG: return -a;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_NOT: return ~a;
    case OP_SHIFT_LEFT: return shift_right(a, -b, false);
    case OP_SHIFT_RIGHT: return shift_right(a, b, false);
    case OP_SHL: return shift_right(a, -(b & (type.bits - 1)), false);
    case OP_SHR: return shift_right(a, b & (type.bits - 1), false);
    case OP_SATURATE: return saturate(node->type, a);
    case OP_ABS: return a < 0 ? -a : a;
    case OP_ABSD: return a < b ? b - a : a - b;
    case OP_QUOTIENT:
    case OP_DIV_ROUND_TO_ZERO: return b ? a / b : 0;
    case OP_MOD_ROUND_TO_ZERO: return b ? a % b : 0;
    case OP_POPCOUNT: return __builtin_popcountll(bits);
    case OP_LEADING_ZEROS: return bits ? __builtin_clzll(bits) - (64 - type.bits) : type.bits;
    case OP_TRAILING_ZEROS: return bits ? __builtin_ctzll(bits) : type.bits;
    case OP_SATURATING_ADD: return saturate(type, a + b);
    case OP_SATURATING_SUB: return saturate(type, a - b);
    case OP_HALVING_ADD: return (a + b) >> 1;
    case OP_ROUNDING_HALVING_ADD: return (a + b + 1) >> 1;
    case OP_ROUNDING_SHIFT_RIGHT: return shift_right(a, b, true);
    case OP_MUL_SHIFT_RIGHT: return multiply_and_shift(type, a, b, values[2], false);
    case OP_ROUNDING_MUL_SHIFT_RIGHT: return multiply_and_shift(type, a, b, values[2], true);
    default: refuse_op(arena, node);
    }
}

/* By way of f64, an f32 would be rounded twice. */
static double multiply_add(Type type, double a, double b, double c)
{
    return type.bits == 64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
}

/* The result has yet to be rounded. */
static double float_op(Arena *arena, const Node *node, const Scalar *operands)
{
    static double (*const functions[OP_COUNT])(double) = {
        [OP_ABS] = fabs,  [OP_FLOOR] = floor, [OP_CEIL] = ceil, [OP_ROUND] = nearbyint, [OP_TRUNC] = trunc,
        [OP_SQRT] = sqrt, [OP_EXP] = exp,     [OP_LOG] = log,   [OP_FAST_EXP] = exp,    [OP_FAST_LOG] = log,
        [OP_SIN] = sin,   [OP_COS] = cos,     [OP_TAN] = tan,   [OP_ASIN] = asin,       [OP_ACOS] = acos,
        [OP_ATAN] = atan, [OP_SINH] = sinh,   [OP_COSH] = cosh, [OP_TANH] = tanh,       [OP_ERF] = erf};
    double a = real(node->type, operands[0]), b = real(node->type, operands[1]);
    if (functions[node->op])
        return functions[node->op](a);
    switch (node->op) {
    case OP_NEG: return -a;
    case OP_ABSD: return fabs(a - b);
    case OP_FMA: return multiply_add(node->type, a, b, real(node->type, operands[2]));
    case OP_POW:
    case OP_FAST_POW: return pow(a, b);
    case OP_ATAN2: return atan2(a, b);
    case OP_HYPOT: return hypot(a, b);
    case OP_FAST_INVERSE_SQRT: return 1 / sqrt(a);
    default: refuse_op(arena, node);
    }
}

Scalar evaluate_op(Arena *arena, const Node *node, const Scalar operands[MAX_OPERANDS])
{
    if (node->count == 0)
        refuse_op(arena, node);
    Type type = node->kids[0]->type;
    Scalar a = operands[0], b = operands[1], c = operands[2];
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_MOD: return arithmetic(node->op, type, a, b);
    case OP_WIDENING_ADD: return widening(OP_ADD, node, operands);
    case OP_WIDENING_SUB: return widening(OP_SUB, node, operands);
    case OP_WIDENING_MUL: return widening(OP_MUL, node, operands);
    case OP_POWI: return power(type, a, node->value);
    case OP_MIN: return less(type, a, b) ? a : b;
    case OP_MAX: return less(type, b, a) ? a : b;
    case OP_CLAMP: a = less(type, a, c) ? a : c; return less(type, b, a) ? a : b;
    case OP_EQ: return equal(type, a, b);
    case OP_NE: return !equal(type, a, b);
    case OP_LT: return less(type, a, b);
    case OP_GT: return less(type, b, a);
    case OP_LE: return less(type, a, b) || equal(type, a, b);
    case OP_GE: return less(type, b, a) || equal(type, a, b);
    case OP_LERP: return lerp(type, a, b, node->kids[2]->type, c);
    case OP_CAST: return convert(node->type, type, a);
    case OP_REINTERPRET: return wrap_to_type(node->type, (uint64_t)a);
    case OP_LIKELY: return a;
    case OP_IS_NAN: return is_float(type) && isnan(real(type, a));
    case OP_IS_INF: return is_float(type) && isinf(real(type, a));
    default: break;
    }
    if (!is_float(type))
        return wrap_to_type(node->type, (uint64_t)integer_op(arena, node, operands));
    if (node->op == OP_SATURATE)
        return truncate_real(node->type, real(type, a));
    return rounded(type, float_op(arena, node, operands));
}
