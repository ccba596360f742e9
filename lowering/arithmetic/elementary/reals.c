#include "lowering/arithmetic/elementary.h"

#include "lowering/arithmetic.h"

#include <math.h>

/* Beyond this many terms, a polynomial's high ones run as two chains to halve its latency. */
enum { SHORT_POLYNOMIAL = 8, LEADING_TERMS = 2 };

const Node *number(const Reals *r, double value)
{
    return node_float(r->ir, r->type, value);
}

const Node *with_number(const Reals *r, Op op, const Node *a, double constant)
{
    return make_binary(r->ir, op, a, number(r, constant));
}

const Node *mul_add(const Reals *r, const Node *a, const Node *b, const Node *c)
{
    return make_ternary(r->ir, OP_FMA, a, b, c);
}

/* So few leading digits that the product of two such is exact. */
static const Node *upper_half(const Reals *r, const Node *x)
{
    return from_bits(r, make_with(r->ir, OP_AND, bits_of(r, x), -((int64_t)2 << r->fraction_bits / 2)));
}

const Node *product_excess(const Reals *r, const Node *a, const Node *b, const Node *c)
{
    Ir *ir = r->ir;
    if (r->fused)
        return mul_add(r, a, b, make_unary(ir, OP_NEG, c));
    const Node *a_high = upper_half(r, a), *b_high = upper_half(r, b);
    const Node *most = make_sub(ir, make_mul(ir, a_high, b_high), c);
    return mul_add(r, make_sub(ir, a, a_high), b, mul_add(r, a_high, make_sub(ir, b, b_high), most));
}

/* Of every `step`th coefficient, from the `first`. */
static const Node *horner(const Reals *r, Numbers terms, int first, int step, const Node *x)
{
    const Node *term = number(r, terms.at[first]);
    return first + step < terms.count ? mul_add(r, horner(r, terms, first + step, step, x), x, term) : term;
}

const Node *polynomial(const Reals *r, const Numbers *table, const Node *x)
{
    Numbers terms = table[r->row];
    if (terms.count <= SHORT_POLYNOMIAL)
        return horner(r, terms, 0, 1, x);
    const Node *square = make_mul(r->ir, x, x);
    const Node *sum =
        mul_add(r, horner(r, terms, LEADING_TERMS + 1, 2, square), x, horner(r, terms, LEADING_TERMS, 2, square));
    for (int i = LEADING_TERMS - 1; i >= 0; i--)
        sum = mul_add(r, sum, x, number(r, terms.at[i]));
    return sum;
}

const Node *odd_polynomial(const Reals *r, const Numbers *table, const Node *x, const Node *square)
{
    return mul_add(r, make_mul(r->ir, x, square), polynomial(r, table, square), x);
}

const Node *subtract_multiple(const Reals *r, const Node *x, const Node *n, const Numbers *table)
{
    for (int i = 0; i < table[r->row].count; i++)
        x = mul_add(r, n, number(r, -table[r->row].at[i]), x);
    return x;
}

Rounded round_product(const Reals *r, const Node *x, double scale, int offset)
{
    /* Near this number, floats are one apart. */
    const Node *shifter = number(r, ldexp(1.5, r->fraction_bits) + offset);
    const Node *shifted = mul_add(r, x, number(r, scale), shifter);
    return (Rounded){make_sub(r->ir, shifted, shifter), bits_of(r, shifted)};
}

const Node *at_most(const Reals *r, const Node *x, double limit)
{
    return make_min(r->ir, number(r, limit), x);
}

const Node *real_within(const Reals *r, const Node *x, double limit)
{
    return make_max(r->ir, number(r, -limit), at_most(r, x, limit));
}

const Node *magnitude(const Reals *r, const Node *x)
{
    return make_unary(r->ir, OP_ABS, x);
}

const Node *bits_of(const Reals *r, const Node *x)
{
    return make_reinterpret(r->ir, with_kind(r->type, KIND_UINT), x);
}

const Node *from_bits(const Reals *r, const Node *bits)
{
    return make_reinterpret(r->ir, r->type, bits);
}

const Node *flip_sign(const Reals *r, const Node *x, const Node *bits)
{
    const Node *sign = make_and(r->ir, bits, bits_of(r, number(r, -0.0)));
    return from_bits(r, make_binary(r->ir, OP_XOR, bits_of(r, x), sign));
}

static const Node *elementary(const Reals *r, Op op, const Node *a, const Node *b)
{
    bool single = r->type.bits == 32;
    switch (op) {
    case OP_EXP: return real_exp(r, a);
    case OP_LOG: return real_log(r, a);
    case OP_POW: return real_pow(r, a, b);
    case OP_SIN:
    case OP_COS:
    case OP_TAN: return real_circular(r, op, a);
    case OP_ASIN: return real_asin(r, a);
    case OP_ACOS: return real_acos(r, a);
    case OP_ATAN: return real_atan(r, a);
    case OP_ATAN2: return real_atan2(r, a, b);
    case OP_SINH: return real_sinh(r, a);
    case OP_COSH: return real_cosh(r, a);
    case OP_TANH: return real_tanh(r, a);
    case OP_ERF: return real_erf(r, a);
    case OP_HYPOT: return real_hypot(r, a, b);
    case OP_FAST_EXP: return single ? real_fast_exp(r, a) : real_exp(r, a);
    case OP_FAST_LOG: return single ? real_fast_log(r, a) : real_log(r, a);
    default: return single ? real_fast_pow(r, a, b) : real_pow(r, a, b);
    }
}

const Node *expand_elementary(Ir *ir, const Processor *processor, Map *formulas, Op op, const Node *a, const Node *b)
{
    bool wide = a->type.bits == 64;
    Reals r = {.ir = ir,
               .type = with_bits(a->type, wide ? 64 : 32),
               .row = wide,
               .fraction_bits = wide ? 52 : 23,
               .bias = wide ? 1023 : 127,
               .fused = processor_has(processor, NATIVE_FMA),
               .formulas = formulas};
    return make_cast(ir, a->type, elementary(&r, op, make_cast(ir, r.type, a), make_cast(ir, r.type, b)));
}
