/* The circular functions, their inverses and hypot. */
#include "lowering/arithmetic/elementary/coefficients.h"

#include <math.h>

/* Up to these sizes, an angle less a multiple of pi / 2 keeps enough digits: without FMA and with, for f32 and f64. */
static const double largest_small_angle[2][2] = {{1e4, 1e7}, {1e5, 1e12}};

static Angle reduce_small_angle(const Reals *r, const Node *x)
{
    Rounded n = round_product(r, x, M_2_PI, 0);
    return (Angle){n.counter, subtract_multiple(r, x, n.real, r->fused ? fused_half_pi_parts : half_pi_parts)};
}

/* That bit of the count, moved to the top. */
static const Node *count_bit(const Reals *r, const Node *quarters, int bit)
{
    return make_with(r->ir, OP_SHL, quarters, r->type.bits - 1 - bit);
}

static const Node *has_top_bit(Ir *ir, const Node *bits)
{
    return make_with(ir, OP_LT, make_cast(ir, with_kind(bits->type, KIND_INT), bits), 0);
}

static const Node *circular(const Reals *r, Op op, Angle angle)
{
    Ir *ir = r->ir;
    const Node *square = make_mul(ir, angle.rest, angle.rest), *one = number(r, 1);
    /* Unlike odd_polynomial, this product keeps the sign of a zero. */
    const Node *sine = make_mul(ir, angle.rest, mul_add(r, polynomial(r, sin_terms, square), square, one));
    const Node *cosine = mul_add(r, polynomial(r, cos_terms, square), square, one);
    const Node *quarters = make_with(ir, OP_ADD, angle.quarters, op == OP_COS);
    const Node *odd = has_top_bit(ir, count_bit(r, quarters, 0));
    if (op == OP_TAN)
        return make_div(ir, make_select(ir, odd, make_unary(ir, OP_NEG, cosine), sine),
                        make_select(ir, odd, sine, cosine));
    return flip_sign(r, make_select(ir, odd, cosine, sine), count_bit(r, quarters, 1));
}

static const Formula *for_large_angles(const Reals *r, Op op)
{
    Arena *arena = &r->ir->arena;
    const char *name = node_string(r->ir, arena_format(arena, "%s.%s", op_info[op].spelling, type_name(r->type)))->info;
    Formula *formula = map_get(r->formulas, name);
    if (!formula) {
        Reals scalars = *r;
        scalars.type = with_lanes(r->type, 1);
        const Node *x = node_symbol(r->ir, scalars.type, (Symbol){.name = "angle"});
        formula = NEW(arena, Formula);
        *formula = (Formula){name, x, circular(&scalars, op, reduce_large_angle(&scalars, x))};
        map_put(arena, r->formulas, name, formula);
    }
    return formula;
}

const Node *real_circular(const Reals *r, Op op, const Node *x)
{
    const Node *is_large = make_lt(r->ir, number(r, largest_small_angle[r->fused][r->row]), magnitude(r, x));
    return node_make(r->ir, OP_SLOW_PATH, r->type, 0, for_large_angles(r, op),
                     KIDS(is_large, x, circular(r, op, reduce_small_angle(r, x))));
}

/* asin|x| where x is shallow, and otherwise acos|x| / 2, which is asin(sqrt((1 - |x|) / 2)). */
typedef struct Arc {
    const Node *shallow, *angle;
} Arc;

static Arc arc_of(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    const Node *a = magnitude(r, x), *shallow = with_number(r, OP_LE, a, 0.5);
    const Node *square = make_select(ir, shallow, make_mul(ir, a, a), mul_add(r, a, number(r, -0.5), number(r, 0.5)));
    const Node *sine = make_select(ir, shallow, a, make_unary(ir, OP_SQRT, square));
    return (Arc){shallow, odd_polynomial(r, asin_terms, sine, square)};
}

const Node *real_asin(const Reals *r, const Node *x)
{
    Arc arc = arc_of(r, x);
    const Node *steep = mul_add(r, arc.angle, number(r, -2), number(r, M_PI_2));
    return flip_sign(r, make_select(r->ir, arc.shallow, arc.angle, steep), bits_of(r, x));
}

const Node *real_acos(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    Arc arc = arc_of(r, x);
    const Node *angle = flip_sign(r, arc.angle, bits_of(r, x));
    const Node *end = make_select(ir, with_number(r, OP_LT, x, 0), number(r, M_PI), number(r, 0));
    return make_select(ir, arc.shallow, make_sub(ir, number(r, M_PI_2), angle), mul_add(r, angle, number(r, 2), end));
}

/* From a slope between 0 and 1, which is the inverse of the true one where that is steep. */
static const Node *first_quadrant(const Reals *r, const Node *slope, const Node *steep)
{
    const Node *angle = odd_polynomial(r, atan_terms, slope, make_mul(r->ir, slope, slope));
    return make_select(r->ir, steep, make_sub(r->ir, number(r, M_PI_2), angle), angle);
}

const Node *real_atan(const Reals *r, const Node *x)
{
    Ir *ir = r->ir;
    const Node *a = magnitude(r, x), *one = number(r, 1);
    const Node *slope = make_min(ir, make_div(ir, one, a), a);
    return flip_sign(r, first_quadrant(r, slope, make_lt(ir, one, a)), bits_of(r, x));
}

const Node *real_atan2(const Reals *r, const Node *y, const Node *x)
{
    Ir *ir = r->ir;
    const Node *rise = magnitude(r, y), *run = magnitude(r, x);
    /* In this order, one of the two passes on a NaN in either operand. */
    const Node *slope = make_div(ir, make_min(ir, run, rise), make_max(ir, rise, run));
    const Node *tie = make_select(ir, with_number(r, OP_EQ, run, 0), number(r, 0), number(r, 1));
    const Node *angle = first_quadrant(r, make_select(ir, make_eq(ir, rise, run), tie, slope), make_lt(ir, run, rise));
    angle = make_select(ir, has_top_bit(ir, bits_of(r, x)), make_sub(ir, number(r, M_PI), angle), angle);
    return flip_sign(r, angle, bits_of(r, y));
}

/* Scaled by a power of two near the longer side, so that no square overflows or underflows. */
const Node *real_hypot(const Reals *r, const Node *x, const Node *y)
{
    Ir *ir = r->ir;
    const Node *a = magnitude(r, x), *b = magnitude(r, y), *infinity = number(r, INFINITY);
    const Node *longer =
        make_clamp(ir, make_max(ir, a, b), number(r, ldexp(1, 1 - r->bias)), number(r, ldexp(1, r->bias - 1)));
    const Node *unit = make_and(ir, bits_of(r, longer), bits_of(r, infinity));
    const Node *inverse = from_bits(r, make_sub(ir, make_with(ir, OP_MUL, bits_of(r, number(r, 1)), 2), unit));
    const Node *u = make_mul(ir, a, inverse), *v = make_mul(ir, b, inverse);
    const Node *length =
        make_mul(ir, make_unary(ir, OP_SQRT, mul_add(r, u, u, make_mul(ir, v, v))), from_bits(r, unit));
    return make_select(ir, make_or(ir, make_eq(ir, a, infinity), make_eq(ir, b, infinity)), infinity, length);
}
