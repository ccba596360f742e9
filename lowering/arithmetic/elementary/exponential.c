/* exp, log, and the functions that are built on them. */
#include "lowering/arithmetic/elementary/coefficients.h"

#include <math.h>

/* Past it exp is 0 or infinite, and short of it two normal floats can still multiply to 2^n. */
static double exp_limit(const Reals *r)
{
    return (2 * r->bias - 8) * M_LN2;
}

/* 2^(n - bias), where n is in the counter's low bits. */
static const Node *power_of_two(const Reals *r, const Node *counter)
{
    return from_bits(r, make_with(r->ir, OP_SHL, counter, r->fraction_bits));
}

/* exp(x + tail) * 2^scale, for x within the limit. The tail is tiny, or null. */
static const Node *scaled_exp(const Reals *r, const Node *x, const Node *tail, int scale)
{
    Ir *ir = r->ir;
    Rounded n = round_product(r, x, M_LOG2E, 2 * r->bias + scale);
    const Node *rest = subtract_multiple(r, x, n.real, ln2_parts);
    rest = tail ? make_add(ir, rest, tail) : rest;
    const Node *slope = mul_add(r, polynomial(r, exp_terms, rest), rest, number(r, 1));
    const Node *near_one = mul_add(r, slope, rest, number(r, 1));
    /* With 2^n as two factors, the result overflows and underflows just where it should. */
    const Node *half = make_with(ir, OP_SHR, n.counter, 1);
    return make_mul(ir, make_mul(ir, near_one, power_of_two(r, half)), power_of_two(r, make_sub(ir, n.counter, half)));
}

const Node *real_exp(const Reals *r, const Node *x)
{
    return scaled_exp(r, real_within(r, x, exp_limit(r)), NULL, 0);
}

/* The ends of the exponent's field stand for 0 and infinity. */
const Node *real_fast_exp(const Reals *r, const Node *x)
{
    x = make_max(r->ir, number(r, -r->bias * M_LN2), at_most(r, x, (r->bias + 1) * M_LN2));
    Rounded n = round_product(r, x, M_LOG2E, r->bias);
    const Node *rest = mul_add(r, x, number(r, M_LOG2E), make_unary(r->ir, OP_NEG, n.real));
    return make_mul(r->ir, mul_add(r, polynomial(r, fast_exp_terms, rest), rest, number(r, 1)),
                    power_of_two(r, n.counter));
}

/* A number as (1 + excess) * 2^exponent, where the first factor is between sqrt(1/2) and sqrt(2). */
typedef struct Factored {
    const Node *excess, *exponent;
} Factored;

/* x is positive and normal. `start` is 2^fraction_bits, plus the biased exponent that is to count as 0. */
static Factored factor_normal(const Reals *r, const Node *x, const Node *start)
{
    Ir *ir = r->ir;
    const Node *least = bits_of(r, number(r, M_SQRT1_2));
    const Node *bits = make_add(ir, bits_of(r, x), make_sub(ir, bits_of(r, number(r, 1)), least));
    const Node *fraction = make_with(ir, OP_AND, bits, ((int64_t)1 << r->fraction_bits) - 1);
    /* Few processors convert vectors of 64-bit integers, so the exponent is planted in a float's low bits. */
    const Node *planted =
        make_or(ir, make_with(ir, OP_SHR, bits, r->fraction_bits), bits_of(r, number(r, ldexp(1, r->fraction_bits))));
    return (Factored){with_number(r, OP_SUB, from_bits(r, make_add(ir, fraction, least)), 1),
                      make_sub(ir, from_bits(r, planted), start)};
}

static Factored factor(const Reals *r, const Node *x)
{
    double lift = ldexp(1, r->fraction_bits), start = lift + r->bias;
    const Node *subnormal = with_number(r, OP_LT, x, ldexp(1, 1 - r->bias));
    return factor_normal(r, make_select(r->ir, subnormal, with_number(r, OP_MUL, x, lift), x),
                         make_select(r->ir, subnormal, number(r, start + r->fraction_bits), number(r, start)));
}

/* The logarithm of any x that is not negative, given one that holds where x is positive and finite. */
static const Node *with_log_limits(const Reals *r, const Node *x, const Node *usual)
{
    const Node *result = make_select(r->ir, with_number(r, OP_LT, x, INFINITY), usual, x);
    return make_select(r->ir, with_number(r, OP_EQ, x, 0), number(r, -INFINITY), result);
}

/* With s = f / (2 + f), log(1 + f) = 2 atanh(s), and 2s = f - f * s. */
const Node *real_log(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    Factored parts = factor(r, x);
    const Node *f = parts.excess, *s = make_div(ir, f, with_number(r, OP_ADD, f, 2)), *square = make_mul(ir, s, s);
    const Node *correction =
        mul_add(r, make_add(ir, square, square), polynomial(r, log_terms, square), make_unary(ir, OP_NEG, f));
    const Node *usual = mul_add(r, parts.exponent, number(r, M_LN2), mul_add(r, s, correction, f));
    return make_select(ir, with_number(r, OP_LT, x, 0), number(r, NAN), with_log_limits(r, x, usual));
}

const Node *real_fast_log(const Reals *r, const Node *x)
{
    Factored parts = factor_normal(r, x, number(r, ldexp(1, r->fraction_bits) + r->bias));
    return mul_add(r, polynomial(r, fast_log_terms, parts.excess), parts.excess,
                   with_number(r, OP_MUL, parts.exponent, M_LN2));
}

/* Finite, so that its product with 0 is 0, yet as good as infinite to exp. It is also even. */
static const double VAST = 0x1p100;

const Node *real_fast_pow(const Reals *r, const Node *x, const Node *y)
{
    const Node *log = make_select(r->ir, with_number(r, OP_EQ, x, 0), number(r, -VAST), real_fast_log(r, x));
    return real_fast_exp(r, make_mul(r->ir, log, y));
}

/* A number with more digits than a float has. */
typedef struct Extended {
    const Node *head, *tail;
} Extended;

/* Exact if `larger` is 0 or the larger in size. */
static Extended extended_sum(Ir *ir, const Node *larger, const Node *smaller)
{
    const Node *head = make_add(ir, larger, smaller);
    return (Extended){head, make_add(ir, make_sub(ir, larger, head), smaller)};
}

static Extended extended_log(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    Factored parts = factor(r, x);
    const Node *f = parts.excess, *inverse = make_div(ir, number(r, 1), with_number(r, OP_ADD, f, 2));
    const Node *s = make_mul(ir, f, inverse), *twice = make_add(ir, s, s), *square = make_mul(ir, s, s);
    const Node *s_surplus = make_mul(ir, product_excess(r, s, f, make_sub(ir, f, twice)), inverse);
    /* atanh(s) - s, less the surplus times atanh's slope */
    const Node *rest = mul_add(r, make_mul(ir, s, square), polynomial(r, pow_terms, square),
                               make_unary(ir, OP_NEG, mul_add(r, s_surplus, square, s_surplus)));
    const double *ln2 = ln2_parts[r->row].at;
    Extended most = extended_sum(ir, with_number(r, OP_MUL, parts.exponent, ln2[0]), twice);
    const Node *small = mul_add(r, parts.exponent, number(r, ln2[1]), most.tail);
    return extended_sum(ir, most.head, mul_add(r, rest, number(r, 2), small));
}

static const Node *has_fraction(const Reals *r, const Node *x)
{
    return make_binary(r->ir, OP_NE, make_unary(r->ir, OP_TRUNC, x), x);
}

/* x^y from |x|^y */
static const Node *with_sign_of_power(const Reals *r, const Node *size, const Node *x, const Node *y)
{
    Ir *ir = r->ir;
    const Node *fractional = has_fraction(r, y);
    const Node *odd = make_and(ir, make_not(ir, fractional), has_fraction(r, with_number(r, OP_MUL, y, 0.5)));
    const Node *negative = make_and(ir, with_number(r, OP_LT, x, 0), with_number(r, OP_NE, x, -INFINITY));
    const Node *result = flip_sign(r, size, bits_of(r, make_select(ir, odd, x, number(r, 0))));
    return make_select(ir, make_and(ir, negative, fractional), number(r, NAN), result);
}

/* exp magnifies the error of y * log|x| by that product's size, which is why the logarithm needs more digits. */
const Node *real_pow(const Reals *r, const Node *x, const Node *y)
{
    Ir *ir = r->ir;
    y = real_within(r, y, VAST);
    Extended log = extended_log(r, magnitude(r, x));
    const Node *product = make_mul(ir, y, with_log_limits(r, magnitude(r, x), log.head));
    const Node *tail = mul_add(r, y, log.tail, product_excess(r, y, log.head, product));
    const Node *limited = real_within(r, product, exp_limit(r));
    const Node *size = scaled_exp(r, limited, make_select(ir, make_eq(ir, limited, product), tail, number(r, 0)), 0);
    const Node *is_one = make_or(ir, with_number(r, OP_EQ, x, 1), with_number(r, OP_EQ, y, 0));
    return make_select(ir, is_one, number(r, 1), with_sign_of_power(r, size, x, y));
}

/* (exp(a) + sign * exp(-a)) / 2, for a not negative. */
static const Node *mean_of_exps(const Reals *r, const Node *a, int sign)
{
    const Node *half = scaled_exp(r, at_most(r, a, exp_limit(r)), NULL, -1);
    return make_add(r->ir, half, make_div(r->ir, number(r, sign * 0.25), half));
}

const Node *real_sinh(const Reals *r, const Node *x)
{
    const Node *a = magnitude(r, x), *small = odd_polynomial(r, sinh_terms, x, make_mul(r->ir, x, x));
    return make_select(r->ir, with_number(r, OP_LT, a, 1), small, flip_sign(r, mean_of_exps(r, a, -1), bits_of(r, x)));
}

const Node *real_cosh(const Reals *r, const Node *x)
{
    return mean_of_exps(r, magnitude(r, x), 1);
}

/* With e = exp(2|x|) - 1, tanh|x| = e / (e + 2). */
const Node *real_tanh(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    const Node *twice = at_most(r, with_number(r, OP_MUL, magnitude(r, x), 2), r->fraction_bits);
    Rounded n = round_product(r, twice, M_LOG2E, r->bias);
    const Node *rest = subtract_multiple(r, twice, n.real, ln2_parts), *scale = power_of_two(r, n.counter);
    const Node *small = mul_add(r, make_mul(ir, rest, rest), polynomial(r, exp_terms, rest), rest);
    const Node *e = mul_add(r, small, scale, with_number(r, OP_SUB, scale, 1));
    return flip_sign(r, make_div(ir, e, with_number(r, OP_ADD, e, 2)), bits_of(r, x));
}

const Node *real_erf(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    const Node *a = at_most(r, magnitude(r, x), r->row ? 6 : 4); /* from there on it rounds to 1 */
    const Node *small = mul_add(r, a, polynomial(r, erf_terms, make_mul(ir, a, a)), a);
    const Node *shortfall = scaled_exp(r, polynomial(r, erfc_terms, with_number(r, OP_SUB, a, 1)), NULL, 0);
    const Node *size = make_select(ir, with_number(r, OP_LT, a, 1), small, make_sub(ir, number(r, 1), shortfall));
    return flip_sign(r, size, bits_of(r, x));
}
