/* The bounds of docs/arithmetic.md, measured on machine code against libm's long double, with FMA and without. */
#include "arithmetic/probe.h"
#include "ir/scalar.h"
#include "targets/lab.h"

#include <float.h>
#include <math.h>

enum { SAMPLES = 1 << 16, LANES = 8 };

typedef long double Exact;

typedef struct Pair {
    double x, y;
} Pair;

typedef struct Case {
    Op op;
    Exact (*of_one)(Exact);
    Exact (*of_two)(Exact, Exact);
    Pair (*draw)(Type type);
    double ulps[2];     /* for f32 and f64 */
    bool ordinary_only; /* promises nothing for special arguments */
} Case;

static double uniform(double low, double high)
{
    return low + (high - low) * ldexp((double)(probe_random() >> 11), -53);
}

static double either_sign(double size)
{
    return probe_random() % 2 ? size : -size;
}

static double any_number(Type type)
{
    switch (probe_random() % 5) {
    case 0: return float_from_bits(type, probe_random());
    case 1: return either_sign(1 + either_sign(exp2(uniform(-30, 0))));
    case 2: return either_sign(exp2(uniform(-12, 10)));
    case 3: return uniform(-1, 1) * (type.bits == 32 ? 110 : 750);
    default: return uniform(-3, 3);
    }
}

static Pair any_pair(Type type)
{
    double x = any_number(type);
    return (Pair){x, probe_random() % 2 ? any_number(type) : x * uniform(-2, 2)};
}

/* Half are of any size, and the rest on both sides of where the slow path starts. Many are next to a zero or a pole. */
static Pair angle(Type type)
{
    /* Of all floats, these are the nearest to a multiple of pi / 2. */
    if (probe_random() % 1000 == 0)
        return (Pair){either_sign(type.bits == 32 ? 0x1.f37c8ap+95 : ldexp(6381956970095103, 797)), 0};
    if (probe_random() % 2)
        return (Pair){float_from_bits(type, probe_random()), 0};
    double size = (type.bits == 32 ? 1e7 : 1e15) * exp2(uniform(-50, 0) * uniform(0, 1));
    return (Pair){either_sign(probe_random() % 2 ? size : floor(size / M_PI_2) * M_PI_2), 0};
}

static Pair power_up_to(Type type, double log_of_result)
{
    double x = round_to_type(type, any_number(type)), y = uniform(-1, 1) * log_of_result / log(fabs(x));
    return (Pair){x, probe_random() % 2 ? trunc(y) : y};
}

static Pair any_power(Type type)
{
    return power_up_to(type, type.bits == 32 ? 110 : 750);
}

static Pair modest_power(Type type)
{
    return power_up_to(type, 20);
}

static Pair finite_exponent(Type type)
{
    (void)type;
    return (Pair){uniform(-87, 88), 0};
}

static Pair positive_normal(Type type)
{
    return (Pair){fmin(fmax(fabs(any_number(type)), FLT_MIN), FLT_MAX), 0};
}

static Pair gamma_curve(Type type)
{
    (void)type;
    return (Pair){probe_random() % 100 ? exp2(uniform(-16, 16)) : 0, uniform(-4, 4)};
}

static const Case cases[] = {
    {OP_EXP, expl, NULL, any_pair, {1.5, 1.5}, false},
    {OP_LOG, logl, NULL, any_pair, {2, 2}, false},
    {OP_POW, NULL, powl, modest_power, {2, 2}, false},
    {OP_POW, NULL, powl, any_power, {4, 25}, false},
    {OP_SIN, sinl, NULL, angle, {3, 3}, false},
    {OP_COS, cosl, NULL, angle, {3, 3}, false},
    {OP_TAN, tanl, NULL, angle, {5, 5}, false},
    {OP_ASIN, asinl, NULL, any_pair, {3, 3}, false},
    {OP_ACOS, acosl, NULL, any_pair, {2, 2}, false},
    {OP_ATAN, atanl, NULL, any_pair, {3, 3}, false},
    {OP_ATAN2, NULL, atan2l, any_pair, {3, 3}, false},
    {OP_SINH, sinhl, NULL, any_pair, {2, 2}, false},
    {OP_COSH, coshl, NULL, any_pair, {2, 2}, false},
    {OP_TANH, tanhl, NULL, any_pair, {3, 3}, false},
    {OP_ERF, erfl, NULL, any_pair, {2, 2}, false},
    {OP_HYPOT, NULL, hypotl, any_pair, {1.5, 1.5}, false},
    {OP_FAST_EXP, expl, NULL, finite_exponent, {130, 1.5}, true},
    {OP_FAST_LOG, logl, NULL, positive_normal, {130, 2}, true},
    {OP_FAST_POW, NULL, powl, gamma_curve, {300, 2}, true},
};

/* What machine code of that many lanes makes of the pairs. */
static double *computed(Op op, Type type, int lanes, const Pair *pairs)
{
    Arena *arena = &lab.ir.arena;
    size_t bytes = (size_t)type_bytes(type);
    const Node *counter = lab_counter(0, lab_int(0), lab_int(SAMPLES / lanes - 1));
    const Node *index = lab_ramp(lab_with(OP_MUL, counter, lanes), 1, lanes), *pointers[3];
    char *arrays[3];
    wf_rt_slot slots[3];
    for (int i = 0; i < 3; i++) {
        pointers[i] = lab_pointer((Buffer){.name = "array", .element = type});
        slots[i].pointer = arrays[i] = arena_alloc(arena, SAMPLES, bytes);
    }
    for (size_t i = 0; i < SAMPLES; i++) {
        scalar_store(type, arrays[0] + i * bytes, (Scalar)float_to_bits(type, pairs[i].x));
        scalar_store(type, arrays[1] + i * bytes, (Scalar)float_to_bits(type, pairs[i].y));
    }
    Type vector = with_lanes(type, lanes);
    const Node *value = lab_op(op, NODE(LOAD, vector, pointers[0], index), NODE(LOAD, vector, pointers[1], index));
    const Node *store = lower_arithmetic(&lab.ir, STATEMENT(STORE, pointers[2], index, value), &lab.target);
    const Node *body = STATEMENT(BLOCK, lab_slot(pointers[0], 0), lab_slot(pointers[1], 1), lab_slot(pointers[2], 2),
                                 lab_for(counter, store));
    cr_assert_eq(lab_run(body, NULL, slots), 0);
    double *results = NEW_ARRAY(arena, double, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        results[i] = float_from_bits(type, (uint64_t)scalar_load(type, arrays[2] + i * bytes));
    return results;
}

/* A NaN, an infinity, a zero's sign and a result of exactly 1 must be just so. */
static double ulps_off(Type type, double found, Exact right)
{
    double nearest = round_to_type(type, (double)right);
    if (isnan(right) || isnan(found))
        return isnan(right) && isnan(found) ? 0 : INFINITY;
    if (!signbit(found) != !signbit(nearest) ||
        ((right == 0 || fabsl(right) == 1 || isinf(nearest)) && found != nearest))
        return INFINITY;
    int least = type.bits == 32 ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1,
        digits = type.bits == 32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return isinf(nearest) || right == 0
               ? 0
               : (double)ldexpl(fabsl(found - right), digits - 1 - (int)max64(ilogbl(right), least));
}

static Pair *arguments(const Case *test, Type type)
{
    const double least = float_from_bits(type, 1), most = type.bits == 32 ? FLT_MAX : DBL_MAX;
    const double special[] = {0, least, 0.5, 1, 2, 3, 2.5, most, INFINITY, NAN};
    int count = COUNT_OF(special) * 2;
    Pair *pairs = NEW_ARRAY(&lab.ir.arena, Pair, SAMPLES);
    for (int i = 0; i < SAMPLES; i++) {
        Pair pair = test->draw(type);
        if (i < count * count && !test->ordinary_only)
            pair = (Pair){special[i % count / 2] * (i % 2 ? -1 : 1), special[i / count / 2] * (i / count % 2 ? -1 : 1)};
        pairs[i] = (Pair){round_to_type(type, pair.x), round_to_type(type, pair.y)};
    }
    return pairs;
}

static void measure(const Case *test, Type type)
{
    const Pair *pairs = arguments(test, type);
    const double *vector = computed(test->op, type, LANES, pairs), *scalar = computed(test->op, type, 1, pairs);
    double worst = 0;
    int at = 0, differences = 0;
    for (int i = 0; i < SAMPLES; i++) {
        Exact right = test->of_one ? test->of_one(pairs[i].x) : test->of_two(pairs[i].x, pairs[i].y);
        double error = ulps_off(type, vector[i], right);
        at = error > worst ? i : at;
        worst = fmax(worst, error);
        differences += vector[i] != scalar[i] && !(isnan(vector[i]) && isnan(scalar[i]));
    }
    const char *name = arena_format(&lab.ir.arena, "%s on %s %s FMA", op_info[test->op].spelling, type_name(type),
                                    processor_has(lab.target.cpu, NATIVE_FMA) ? "with" : "without");
    cr_log_info("%s: %.2f ULP", name, worst);
    cr_expect_leq(worst, test->ulps[type.bits == 64], "%s is %.2f ULP off: %a at %a, %a", name, worst, vector[at],
                  pairs[at].x, pairs[at].y);
    cr_expect_eq(differences, 0, "%s differs between scalars and vectors", name);
}

static void measure_all(const char *target)
{
    for (int i = 0; i < COUNT_OF(cases); i++) {
        lab_begin(target);
        for (int bits = 32; bits <= 64 && target_runs_here(&lab.target); bits *= 2)
            measure(&cases[i], TYPE_FLOAT(bits));
        lab_end();
    }
}

Test(elementary, within_their_bounds_on_the_host)
{
    measure_all("host");
}

Test(elementary, within_their_bounds_without_fma)
{
    measure_all("x86_64-linux-sse41");
}

/* Bounds inference counts on it. */
Test(elementary, bounded_functions_never_pass_one, .fini = lab_end)
{
    static const Op bounded[] = {OP_SIN, OP_COS, OP_TANH, OP_ERF};
    lab_begin("host");
    for (int bits = 16; bits <= 64; bits *= 2) {
        const Pair *pairs = arguments(&(Case){.draw = any_pair}, TYPE_FLOAT(bits));
        for (int which = 0; which < COUNT_OF(bounded); which++) {
            const double *results = computed(bounded[which], TYPE_FLOAT(bits), LANES, pairs);
            int outside = 0;
            for (int i = 0; i < SAMPLES; i++)
                outside += isfinite(pairs[i].x) && !(fabs(results[i]) <= 1);
            cr_expect_eq(outside, 0, "%s on f%d", op_info[bounded[which]].spelling, bits);
        }
    }
}
