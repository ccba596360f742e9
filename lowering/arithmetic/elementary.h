/* Shorthand for writing the elementary functions, and the functions themselves.
 *
 * Each is one formula, the same for f32 and f64 but for its constants. Only a large angle takes a branch. */
#ifndef WEFT_LOWERING_ARITHMETIC_ELEMENTARY_H
#define WEFT_LOWERING_ARITHMETIC_ELEMENTARY_H

#include "ir/simplify.h"

typedef struct Numbers {
    int count;
    const double *at;
} Numbers;

/* The float type being worked in. */
typedef struct Reals {
    Ir *ir;
    Type type;
    int row; /* in the tables of coefficients: 0 for f32 and 1 for f64 */
    int fraction_bits, bias;
    bool fused;    /* FMA rounds once */
    Map *formulas; /* the slow paths that have been written, by interned name */
} Reals;

const Node *number(const Reals *r, double value);

/* a OP constant */
const Node *with_number(const Reals *r, Op op, const Node *a, double constant);

/* a * b + c */
const Node *mul_add(const Reals *r, const Node *a, const Node *b, const Node *c);

/* a * b - c where the two nearly cancel, with the product's last digits kept on any target. */
const Node *product_excess(const Reals *r, const Node *a, const Node *b, const Node *c);

/* The row's coefficients run from the constant up. */
const Node *polynomial(const Reals *r, const Numbers *table, const Node *x);

/* x + x^3 P(x^2) */
const Node *odd_polynomial(const Reals *r, const Numbers *table, const Node *x, const Node *square);

/* x - n * (the sum of the row's parts) */
const Node *subtract_multiple(const Reals *r, const Node *x, const Node *n, const Numbers *table);

/* x * scale to the nearest whole number. The low bits of `counter`, an unsigned integer, are that plus `offset`. */
typedef struct Rounded {
    const Node *real, *counter;
} Rounded;
Rounded round_product(const Reals *r, const Node *x, double scale, int offset);

/* These let a NaN through. */
const Node *at_most(const Reals *r, const Node *x, double limit);
const Node *real_within(const Reals *r, const Node *x, double limit);

const Node *magnitude(const Reals *r, const Node *x);
const Node *bits_of(const Reals *r, const Node *x);
const Node *from_bits(const Reals *r, const Node *bits);

/* x, negated where the unsigned integer has its top bit set. */
const Node *flip_sign(const Reals *r, const Node *x, const Node *bits);

const Node *real_exp(const Reals *r, const Node *x);
const Node *real_log(const Reals *r, const Node *x);
const Node *real_pow(const Reals *r, const Node *x, const Node *y);
const Node *real_sinh(const Reals *r, const Node *x);
const Node *real_cosh(const Reals *r, const Node *x);
const Node *real_tanh(const Reals *r, const Node *x);
const Node *real_erf(const Reals *r, const Node *x);

/* For f32 only. */
const Node *real_fast_exp(const Reals *r, const Node *x);
const Node *real_fast_log(const Reals *r, const Node *x);
const Node *real_fast_pow(const Reals *r, const Node *x, const Node *y);

/* A count of right angles, of which the low two bits matter, and what is left: at most about pi / 4 in size. */
typedef struct Angle {
    const Node *quarters, *rest;
} Angle;

/* Exact for a scalar of any size from 1 up. */
Angle reduce_large_angle(const Reals *r, const Node *x);

/* SIN, COS or TAN. */
const Node *real_circular(const Reals *r, Op op, const Node *x);
const Node *real_asin(const Reals *r, const Node *x);
const Node *real_acos(const Reals *r, const Node *x);
const Node *real_atan(const Reals *r, const Node *x);
const Node *real_atan2(const Reals *r, const Node *y, const Node *x);
const Node *real_hypot(const Reals *r, const Node *x, const Node *y);

#endif
