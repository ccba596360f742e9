/* Expressions. docs/language.md has the rules for types and arithmetic.
 *
 * Each macro gives a wf_expr. Its operands are wf_exprs, Vars, Params, RDoms of one dimension and C numbers. A C number
 * is a literal: it takes the type of the operand beside it. Where a comment lists operands, those in square brackets
 * are optional, and those with dots repeat. A random number needs a context, unless its seed has one. */
#ifndef WEFT_EXPR_H
#define WEFT_EXPR_H

#include <weft/operand.h>

/* Written by scripts/write_builtins.py: operators conversions functions reductions tuples */

/* (a, b, [more...]): the sum or the product. */
#define wf_add(...) WF_APPLY("add", __VA_ARGS__)
#define wf_mul(...) WF_APPLY("mul", __VA_ARGS__)

/* The difference, or the negation. */
#define wf_sub(a, b) WF_APPLY("sub", a, b)
#define wf_neg(a) WF_APPLY("neg", a)

/* Euclidean on integers, and 0 for a zero divisor. */
#define wf_div(a, b) WF_APPLY("div", a, b)
#define wf_mod(a, b) WF_APPLY("mod", a, b)

/* A comparison, as a `bool`. */
#define wf_lt(a, b) WF_APPLY("lt", a, b)
#define wf_le(a, b) WF_APPLY("le", a, b)
#define wf_gt(a, b) WF_APPLY("gt", a, b)
#define wf_ge(a, b) WF_APPLY("ge", a, b)
#define wf_eq(a, b) WF_APPLY("eq", a, b)
#define wf_ne(a, b) WF_APPLY("ne", a, b)

/* (a, b, [more...]): logic on `bool`, which may evaluate every operand. */
#define wf_and(...) WF_APPLY("and", __VA_ARGS__)
#define wf_or(...) WF_APPLY("or", __VA_ARGS__)

/* The opposite `bool`. */
#define wf_not(a) WF_APPLY("not", a)

/* (a, b, [more...]): logic on each bit. */
#define wf_bit_and(...) WF_APPLY("bit_and", __VA_ARGS__)
#define wf_bit_xor(...) WF_APPLY("bit_xor", __VA_ARGS__)
#define wf_bit_or(...) WF_APPLY("bit_or", __VA_ARGS__)

/* Each bit's opposite. */
#define wf_bit_not(a) WF_APPLY("bit_not", a)

/* Keeps the type of `a`; a negative count shifts the other way. */
#define wf_shift_left(a, count) WF_APPLY("shift_left", a, count)
#define wf_shift_right(a, count) WF_APPLY("shift_right", a, count)

/* Converts to that type, wrapping an integer and truncating a float. Of a literal, it makes a constant. */
#define wf_u8(a) WF_APPLY("u8", a)
#define wf_u16(a) WF_APPLY("u16", a)
#define wf_u32(a) WF_APPLY("u32", a)
#define wf_u64(a) WF_APPLY("u64", a)
#define wf_i8(a) WF_APPLY("i8", a)
#define wf_i16(a) WF_APPLY("i16", a)
#define wf_i32(a) WF_APPLY("i32", a)
#define wf_i64(a) WF_APPLY("i64", a)
#define wf_f16(a) WF_APPLY("f16", a)
#define wf_f32(a) WF_APPLY("f32", a)
#define wf_f64(a) WF_APPLY("f64", a)
#define wf_cast(type, a) WF_APPLY("cast", wf_expr_type(type), a)

/* `a != 0`. */
#define wf_bool(a) WF_APPLY("bool", a)

/* Saturates, to an integer type. It refuses arithmetic that can wrap in that type or a narrower one first: write
 * `u8_sat(u16(a) + b)`, not `u8_sat(a + b)`. */
#define wf_u8_sat(a) WF_APPLY("u8_sat", a)
#define wf_u16_sat(a) WF_APPLY("u16_sat", a)
#define wf_u32_sat(a) WF_APPLY("u32_sat", a)
#define wf_u64_sat(a) WF_APPLY("u64_sat", a)
#define wf_i8_sat(a) WF_APPLY("i8_sat", a)
#define wf_i16_sat(a) WF_APPLY("i16_sat", a)
#define wf_i32_sat(a) WF_APPLY("i32_sat", a)
#define wf_i64_sat(a) WF_APPLY("i64_sat", a)
#define wf_saturating_cast(type, a) WF_APPLY("saturating_cast", wf_expr_type(type), a)

/* Keeps the bits, as another type of the same width. */
#define wf_reinterpret(type, a) WF_APPLY("reinterpret", wf_expr_type(type), a)

/* (a, b, [more...]): the least or the greatest operand. */
#define wf_min(...) WF_APPLY("min", __VA_ARGS__)
#define wf_max(...) WF_APPLY("max", __VA_ARGS__)

/* `max(min(a, high), low)`. */
#define wf_clamp(a, low, high) WF_APPLY("clamp", a, low, high)

/* The size of `a` or of `a - b`; for integers, in the unsigned type of the same width. */
#define wf_abs(a) WF_APPLY("abs", a)
#define wf_absd(a, b) WF_APPLY("absd", a, b)

/* From `a` to `b`, as a float weight goes from 0 to 1 or an unsigned one over its range. Integers have at most 32
 * bits. */
#define wf_lerp(a, b, weight) WF_APPLY("lerp", a, b, weight)

/* (condition, value, [more...], otherwise): the value that follows the first true condition. */
#define wf_select(...) WF_APPLY("select", __VA_ARGS__)

/* (i, value...): the value at that index, or the last. */
#define wf_mux(...) WF_APPLY("mux", __VA_ARGS__)

/* A whole float; `round` takes ties to even. */
#define wf_floor(a) WF_APPLY("floor", a)
#define wf_ceil(a) WF_APPLY("ceil", a)
#define wf_round(a) WF_APPLY("round", a)
#define wf_trunc(a) WF_APPLY("trunc", a)

/* An elementary function, in `f64` for `f64` and otherwise in `f32`. */
#define wf_sqrt(a) WF_APPLY("sqrt", a)
#define wf_exp(a) WF_APPLY("exp", a)
#define wf_log(a) WF_APPLY("log", a)
#define wf_sin(a) WF_APPLY("sin", a)
#define wf_cos(a) WF_APPLY("cos", a)
#define wf_tan(a) WF_APPLY("tan", a)
#define wf_asin(a) WF_APPLY("asin", a)
#define wf_acos(a) WF_APPLY("acos", a)
#define wf_atan(a) WF_APPLY("atan", a)
#define wf_sinh(a) WF_APPLY("sinh", a)
#define wf_cosh(a) WF_APPLY("cosh", a)
#define wf_tanh(a) WF_APPLY("tanh", a)
#define wf_erf(a) WF_APPLY("erf", a)
#define wf_atan2(a, b) WF_APPLY("atan2", a, b)
#define wf_hypot(a, b) WF_APPLY("hypot", a, b)

/* An elementary function, but to an integer literal of 0 or more it multiplies in the base's own type. */
#define wf_pow(a, b) WF_APPLY("pow", a, b)

/* Quicker and less exact than the plain function. */
#define wf_fast_exp(a) WF_APPLY("fast_exp", a)
#define wf_fast_log(a) WF_APPLY("fast_log", a)
#define wf_fast_inverse_sqrt(a) WF_APPLY("fast_inverse_sqrt", a)
#define wf_fast_pow(a, b) WF_APPLY("fast_pow", a, b)

/* The truth about a float, whatever else is optimized. */
#define wf_is_nan(a) WF_APPLY("is_nan", a)
#define wf_is_inf(a) WF_APPLY("is_inf", a)

/* A count of bits, in the operand's type. */
#define wf_popcount(a) WF_APPLY("popcount", a)
#define wf_count_leading_zeros(a) WF_APPLY("count_leading_zeros", a)
#define wf_count_trailing_zeros(a) WF_APPLY("count_trailing_zeros", a)

/* The result in twice the width; a difference is signed. */
#define wf_widening_add(a, b) WF_APPLY("widening_add", a, b)
#define wf_widening_sub(a, b) WF_APPLY("widening_sub", a, b)
#define wf_widening_mul(a, b) WF_APPLY("widening_mul", a, b)

/* The result, held to the type's range. */
#define wf_saturating_add(a, b) WF_APPLY("saturating_add", a, b)
#define wf_saturating_sub(a, b) WF_APPLY("saturating_sub", a, b)

/* `(a + b) / 2`, without overflow. */
#define wf_halving_add(a, b) WF_APPLY("halving_add", a, b)

/* `(a + b + 1) / 2`, without overflow. */
#define wf_rounding_halving_add(a, b) WF_APPLY("rounding_halving_add", a, b)

/* `a >> count` to the nearest, with ties upwards. */
#define wf_rounding_shift_right(a, count) WF_APPLY("rounding_shift_right", a, count)

/* The full product shifted by an unsigned count, saturated. */
#define wf_mul_shift_right(a, b, count) WF_APPLY("mul_shift_right", a, b, count)
#define wf_rounding_mul_shift_right(a, b, count) WF_APPLY("rounding_mul_shift_right", a, b, count)

/* C's `/` or `%` on integers. */
#define wf_div_round_to_zero(a, b) WF_APPLY("div_round_to_zero", a, b)
#define wf_mod_round_to_zero(a, b) WF_APPLY("mod_round_to_zero", a, b)

/* `a`, marked as the usual side of a `select`, `min` or `max`, which a loop's steady state takes. */
#define wf_likely(a) WF_APPLY("likely", a)

/* As a definition's value, leaves the Func unwritten. */
#define wf_undef(type) WF_APPLY("undef", wf_expr_type(type))

/* As the whole of a field's (docs/fields.md) new value, deactivates the cell of the last sparse level around the one
 * that is written. */
#define wf_inactive(type) WF_APPLY("inactive", wf_expr_type(type))

/* How many of that type fill one of the target's vectors, as an `i32`. It is 1 on `interp`, and on a GPU target, even
 * in the host's stages. */
#define wf_lanes(type) WF_APPLY("lanes", wf_expr_type(type))

/* (a, [more...]): `a`, and prints all of its operands, which may be strings. */
#define wf_print(...) WF_APPLY("print", __VA_ARGS__)

/* (condition, a, [more...]): `a`; unless the condition holds, the further operands, which may be strings, become the
 * run's error. */
#define wf_require(...) WF_APPLY("require", __VA_ARGS__)

/* ([context], [seed]): a random `i32` of 0 or more. */
#define wf_random_int(...) WF_APPLY("random_int", __VA_ARGS__)

/* ([context], [seed]): a random `u32`. */
#define wf_random_uint(...) WF_APPLY("random_uint", __VA_ARGS__)

/* ([context], [seed]): a random `f32` from 0 up to 1. */
#define wf_random_float(...) WF_APPLY("random_float", __VA_ARGS__)

/* ([rdom], a): reduces `a` over the RDom that it uses, or over the one named. */
#define wf_sum(...) WF_APPLY("sum", __VA_ARGS__)
#define wf_product(...) WF_APPLY("product", __VA_ARGS__)
#define wf_minimum(...) WF_APPLY("minimum", __VA_ARGS__)
#define wf_maximum(...) WF_APPLY("maximum", __VA_ARGS__)

/* ([rdom], a): a tuple of the domain's coordinates at the extreme, and then the value; the first of equals wins. */
#define wf_argmin(...) WF_APPLY("argmin", __VA_ARGS__)
#define wf_argmax(...) WF_APPLY("argmax", __VA_ARGS__)

/* (element...): several values as one. */
#define wf_tuple(...) WF_APPLY("tuple", __VA_ARGS__)

/* One element of a tuple, or one dimension of an RDom. */
#define wf_element(tuple, index) WF_APPLY("element", tuple, index)

/* End of what the script writes. */

/* The expression's type, or 0 for a tuple and after an error. */
#define wf_type_of(a) wf_type_of_at(WF_HERE, WF_LIFT(a))
WF_API wf_type wf_type_of_at(wf_site site, wf_expr expr);

#endif
