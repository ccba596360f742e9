#include "ir/simplify.h"

#include <math.h>

/* Holds the value of any integer type, and any sum of two. */
__extension__ typedef __int128 Wide;
__extension__ typedef unsigned __int128 UnsignedWide;

static Wide exact(const Node *constant)
{
    return is_signed(constant->type) ? (Wide)constant->value : (Wide)(uint64_t)constant->value;
}

static Wide highest(Type type)
{
    return ((Wide)1 << (type.bits - is_signed(type))) - 1;
}

static Wide lowest(Type type)
{
    return is_signed(type) ? -highest(type) - 1 : 0;
}

static const Node *wrapped(Ir *ir, Type type, Wide value)
{
    return node_int(ir, type, (int64_t)value);
}

static const Node *saturated(Ir *ir, Type type, Wide value)
{
    return wrapped(ir, type, value < lowest(type) ? lowest(type) : value > highest(type) ? highest(type) : value);
}

static Wide remainder_of(Wide a, Wide b)
{
    Wide rest = a % b;
    return rest >= 0 ? rest : b > 0 ? rest + b : rest - b;
}

static const Node *fold_product_shift(Ir *ir, Op op, Type type, const Node *const *kids)
{
    Wide a = exact(kids[0]), b = exact(kids[1]), count = exact(kids[2]);
    if (count < 0 || count >= (Wide)2 * type.bits)
        return NULL;
    UnsignedWide product = (UnsignedWide)a * (UnsignedWide)b;
    int rounding = op == OP_ROUNDING_MUL_SHIFT_RIGHT && count > 0 && (product >> (count - 1) & 1);
    if (is_signed(type))
        return saturated(ir, type, ((Wide)product >> count) + rounding);
    product >>= count;
    return saturated(ir, type, product > UINT64_MAX ? highest(type) : (Wide)product + rounding);
}

static const Node *fold_rounding_shift(Ir *ir, Type type, Wide a, Wide count)
{
    if (count <= -type.bits || count >= type.bits)
        return NULL;
    return wrapped(ir, type, count > 0 ? ((a >> (count - 1)) + 1) >> 1 : (Wide)((UnsignedWide)a << -count));
}

static const Node *fold_integers(Ir *ir, Op op, Type type, const Node *const *kids, int count)
{
    Wide a = exact(kids[0]), b = count > 1 ? exact(kids[1]) : 0;
    int width = kids[0]->type.bits;
    uint64_t bits = (uint64_t)a & (UINT64_MAX >> (64 - width));
    switch (op) {
    case OP_ADD: return wrapped(ir, type, a + b);
    case OP_SUB: return wrapped(ir, type, a - b);
    case OP_MUL: return wrapped(ir, type, (Wide)((UnsignedWide)a * (UnsignedWide)b));
    case OP_DIV: return wrapped(ir, type, b ? (a - remainder_of(a, b)) / b : 0);
    case OP_MOD: return wrapped(ir, type, b ? remainder_of(a, b) : 0);
    case OP_QUOTIENT:
    case OP_DIV_ROUND_TO_ZERO: return wrapped(ir, type, b ? a / b : 0);
    case OP_MOD_ROUND_TO_ZERO: return wrapped(ir, type, b ? a % b : 0);
    case OP_NEG: return wrapped(ir, type, -a);
    case OP_AND: return wrapped(ir, type, a & b);
    case OP_OR: return wrapped(ir, type, a | b);
    case OP_XOR: return wrapped(ir, type, a ^ b);
    case OP_NOT: return wrapped(ir, type, ~a);
    case OP_SHL: return wrapped(ir, type, bits << (b & (width - 1)));
    case OP_SHR: return wrapped(ir, type, a >> (b & (width - 1)));
    case OP_ABS: return wrapped(ir, type, a < 0 ? -a : a);
    case OP_ABSD: return wrapped(ir, type, a < b ? b - a : a - b);
    case OP_POPCOUNT: return node_int(ir, type, __builtin_popcountll(bits));
    case OP_LEADING_ZEROS: return node_int(ir, type, bits ? __builtin_clzll(bits) - (64 - width) : width);
    case OP_TRAILING_ZEROS: return node_int(ir, type, bits ? __builtin_ctzll(bits) : width);
    case OP_SATURATING_ADD: return saturated(ir, type, a + b);
    case OP_SATURATING_SUB: return saturated(ir, type, a - b);
    case OP_HALVING_ADD: return wrapped(ir, type, (a + b) >> 1);
    case OP_ROUNDING_HALVING_ADD: return wrapped(ir, type, (a + b + 1) >> 1);
    case OP_ROUNDING_SHIFT_RIGHT: return fold_rounding_shift(ir, type, a, b);
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT: return fold_product_shift(ir, op, type, kids);
    default: return NULL;
    }
}

/* A double has over twice the digits of the narrower floats, so rounding its result again changes nothing. */
static const Node *fold_floats(Ir *ir, Op op, Type type, const Node *const *kids, int count)
{
    double a = kids[0]->real, b = count > 1 ? kids[1]->real : 0;
    switch (op) {
    case OP_ADD: return node_float(ir, type, a + b);
    case OP_SUB: return node_float(ir, type, a - b);
    case OP_MUL: return node_float(ir, type, a * b);
    case OP_DIV: return node_float(ir, type, a / b);
    case OP_MOD: return node_float(ir, type, a - round_to_type(type, b * floor(round_to_type(type, a / b))));
    case OP_NEG: return node_float(ir, type, -a);
    case OP_ABS: return node_float(ir, type, fabs(a));
    case OP_ABSD: return node_float(ir, type, fabs(a - b));
    case OP_FLOOR: return node_float(ir, type, floor(a));
    case OP_CEIL: return node_float(ir, type, ceil(a));
    case OP_ROUND: return node_float(ir, type, rint(a));
    case OP_TRUNC: return node_float(ir, type, trunc(a));
    case OP_SQRT: return node_float(ir, type, sqrt(a));
    default: return NULL;
    }
}

/* Rounds towards zero, and stops a little past the widest integers. */
static Wide whole_part(double real)
{
    return isnan(real) ? 0 : (Wide)fmax(-0x1p65, fmin(real, 0x1p65));
}

static const Node *fold_cast(Ir *ir, Type type, const Node *a)
{
    if (type.kind == KIND_BOOL)
        return node_int(ir, type, is_float(a->type) ? a->real != 0 : a->value != 0);
    if (!is_float(a->type)) {
        if (!is_float(type))
            return wrapped(ir, type, exact(a));
        return node_float(ir, type, type.bits == 32 ? (double)(float)exact(a) : (double)exact(a));
    }
    if (is_float(type))
        return node_float(ir, type, a->real);
    Wide whole = whole_part(a->real);
    return isnan(a->real) || whole < lowest(type) || whole > highest(type) ? NULL : wrapped(ir, type, whole);
}

static const Node *fold_reinterpret(Ir *ir, Type type, const Node *a)
{
    if (type.bits != a->type.bits)
        return NULL;
    uint64_t bits = is_float(a->type) ? float_to_bits(a->type, a->real) : (uint64_t)a->value;
    if (!is_float(type))
        return node_int(ir, type, (int64_t)bits);
    /* A constant cannot hold every NaN of a narrow type. */
    const Node *result = node_float(ir, type, float_from_bits(type, bits));
    return (float_to_bits(type, result->real) ^ bits) << (64 - type.bits) ? NULL : result;
}

static bool is_less(const Node *a, const Node *b)
{
    return is_float(a->type) ? a->real < b->real : exact(a) < exact(b);
}

static bool is_equal(const Node *a, const Node *b)
{
    return is_float(a->type) ? a->real == b->real : a->value == b->value;
}

const Node *fold_operation(Ir *ir, Op op, Type type, int64_t value, const Node *const *kids, int count)
{
    (void)value;
    for (int i = 0; i < count; i++)
        if (!is_const(kids[i]) || kids[i]->type.kind == KIND_POINTER)
            return NULL;
    if (count == 0)
        return NULL;
    const Node *a = kids[0], *b = kids[count - 1];
    switch (op) {
    case OP_LIKELY: return a;
    case OP_MIN: return is_less(a, b) ? a : b;
    case OP_MAX: return is_less(b, a) ? a : b;
    case OP_EQ: return node_int(ir, type, is_equal(a, b));
    case OP_NE: return node_int(ir, type, !is_equal(a, b));
    case OP_LT: return node_int(ir, type, is_less(a, b));
    case OP_LE: return node_int(ir, type, is_less(a, b) || is_equal(a, b));
    case OP_SELECT: return kids[a->value ? 1 : 2];
    case OP_CAST: return fold_cast(ir, type, a);
    case OP_SATURATE: return saturated(ir, type, is_float(a->type) ? whole_part(a->real) : exact(a));
    case OP_REINTERPRET: return fold_reinterpret(ir, type, a);
    default: return (is_float(a->type) ? fold_floats : fold_integers)(ir, op, type, kids, count);
    }
}
