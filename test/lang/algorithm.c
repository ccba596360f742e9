/* What algorithms mean: types, literals, boundaries, reductions and random numbers. */
#include "lang/likeness.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

Test(algorithm, types_follow_the_rules)
{
    static const struct {
        const char *expression;
        wf_type type;
    } cases[] = {
        {"1", WF_I32},
        {"1.5", WF_F32},
        {"1 < 2", WF_BOOL},
        {"u8(x) + u8(x)", WF_U8},
        {"u8(x) + u16(x)", WF_U16},
        {"u32(x) + i8(x)", WF_I32},
        {"u64(x) + f16(x)", WF_F16},
        {"f16(x) + f64(x)", WF_F64},
        {"u8(x) + (300 - 45)", WF_U8},
        {"u8(x) * 0.5", WF_F32},
        {"f64(x) * 0.5", WF_F64},
        {"u8(x) + (x > 0)", WF_U8},
        {"u8(x) << 300", WF_U8},
        {"1 << u16(x)", WF_U16},
        {"abs(i8(x))", WF_U8},
        {"absd(i16(x), 1)", WF_U16},
        {"abs(f16(x))", WF_F16},
        {"pow(u8(x), 2)", WF_U8},
        {"pow(x, 2.0)", WF_F32},
        {"pow(x, -1)", WF_F32},
        {"pow(2, f64(x))", WF_F64},
        {"sqrt(f16(x))", WF_F32},
        {"floor(f16(x))", WF_F16},
        {"floor(x)", WF_F32},
        {"min(1, 2, u8(x))", WF_U8},
        {"select(x > 0, 1, x > 1, u8(x), 2)", WF_U8},
        {"mux(x, 1, 2.5)", WF_F32},
        {"clamp(x, 0, 0.5)", WF_F32},
        {"lerp(0, u8(x), 0.5)", WF_U8},
        {"widening_add(u8(x), 1)", WF_U16},
        {"widening_sub(u8(x), 1)", WF_I16},
        {"widening_mul(u8(x), i8(x))", WF_I16},
        {"widening_mul(f32(x), 2)", WF_F64},
        {"is_nan(f64(x))", WF_BOOL},
        {"rounding_shift_right(u8(x), 3)", WF_U8},
        {"lanes(u8) * 2", WF_I32},
        {"random_uint()", WF_U32},
    };
    wf_context *context = context_of_text("var x;");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(wf_parsef(context, "let e = %s;", cases[i].expression), WF_OK, "%s", wf_last_error());
        cr_expect_eq(wf_type_of(wf_find(context, "e")), cases[i].type, "%s", cases[i].expression);
    }
    wf_context_free(context);
}

Test(algorithm, literals_are_exact_until_they_get_a_type)
{
    expect_values(
        "f(x) = mux(x, i64(-7 / 2), -7 % 2, 7 / -2, -7 / -2, 7 / 0, 7 % 0, 1 << 40, -8 >> 1, 4 << -1, ~0, 0xff,"
        "           (1 << 63) - 1, 1 + 2 * 3 << 1 | 1, i64(2.9), i64(u8(300)), i64(1e1 + .5 + 1.f)); output f;",
        -4, 1, -3, 4, 0, 0, INT64_C(1) << 40, -4, 2, -1, 255, INT64_MAX, 15, 2, 44, 11);
    expect_values("let big = 250; f(x) = i64(u8(x + 5) + big); output f;", 255, 0, 1);
    expect_values("g(x) = u8(x); g(1) = 200; g(x) *= 2; f(x) = i64(g(x)); output f;", 0, 144, 4);
    expect_values("f(x) = i64(widening_mul(u8(200), i8(x - 1))); output f;", -200, 0, 200);
}

#define BOUNDED(condition) "g(x) = i64(x); func e = " condition "; f(x) = e(x - 3); output f;"

Test(algorithm, boundary_conditions)
{
    expect_values(BOUNDED("repeat_edge(g, 1, 3)"), 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3);
    expect_values(BOUNDED("repeat_image(g, 1, 3)"), 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1);
    expect_values(BOUNDED("mirror_image(g, 1, 3)"), 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1);
    expect_values(BOUNDED("mirror_interior(g, 1, 3)"), 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3);
    expect_values(BOUNDED("mirror_interior(g, 1, 1)"), 1, 1, 1, 1, 1, 1, 1);
    expect_values(BOUNDED("mirror_image(g, 0, 2000000000)"), 2, 1, 0, 0, 1);
    expect_values(BOUNDED("constant_exterior(g, -9, 1, 3)"), -9, -9, -9, -9, 1, 2, 3, -9);
    expect_values("g(x, y) = {x, y}; func e = constant_exterior(g, {7, 8}, 0, 1);"
                  "f(x) = i64(e(x, 50)[0] + e(x, 50)[1]); output f;",
                  50, 15);
}

Test(algorithm, updates_and_predicates)
{
    expect_values("rdom r(0, 4); f(x) += i64(r); r.where(r < x); f(x) += i64(100 * r); output f;", 6, 6, 106, 306);
    expect_values("rdom r(1, 3); f(r) *= i64(r + 1); output f;", 1, 2, 3, 4, 1);
    expect_values("g(x, y) = 0; g(x, x) = 1; f(x) = i64(g(x, 1)); output f;", 0, 1, 0);
    expect_values("rdom r(0, 3); g(x) += {r, 2}; f(x) = i64(g(x)[0] * 10 + g(x)[1]); output f;", 36);
}

Test(algorithm, inline_reductions)
{
    expect_values(
        "rdom r(1, 3); f(x) = i64(mux(x, sum(r), product(r + 1), minimum(-r), maximum(-r), sum(r, 5))); output f;", 6,
        24, -3, -1, 15);
    expect_values("rdom r(0, 9); rdom s(0, 4); r.where(r < s); f(x) = i64(sum(sum(r, s + x))); output f;", 14, 20);
    expect_values("rdom r(0, 3); rdom s(0, 2); f(x) += i64(sum(r, r * s + x)); output f;", 3, 9);
    expect_values("rdom r(0, 3); f(x) = i64(maximum(r == x)) + 2 * i64(minimum(r < x)); output f;", 1, 1, 1, 2);
}

Test(algorithm, the_first_of_equals_wins_even_at_the_limit_of_its_type)
{
    expect_values("rdom r(5, 3); f(x) = i64(argmax(u8(r * 0))[0]); output f;", 5);
    expect_values("var x; rdom r(5, 9); r.where(r > 6 + x); f(x) = i64(argmin(u8(r) | 255)[0]); output f;", 7, 8);
    expect_values(
        "rdom r(0, 3, 0, 3); let m = argmin(absd(r.x + r.y, 2)); f(x) = i64(mux(x, m[0], m[1], i32(m[2]))); output f;",
        2, 0, 0);
}

enum { SAMPLES = 1 << 14, BINS = 64 };

static int64_t *samples_of(const char *text)
{
    int64_t *samples = calloc(SAMPLES, sizeof *samples);
    Program *program = program_of(text);
    cr_assert_eq(run_reference(program, NULL, samples, SAMPLES), WF_OK, "%s", wf_last_error());
    program_free(program);
    return samples;
}

/* Each gives one of 64 values, from one number or from three bits each of two that should be independent. */
Test(algorithm, random_numbers_are_uniform_and_independent)
{
    static const char *const texts[] = {
        "f(x) = i64(random_uint() >> 26); output f;",
        "f(x) = i64(random_uint() & 63); output f;",
        "f(x) = i64(random_int() >> 25); output f;",
        "f(x) = i64(floor(random_float() * 64)); output f;",
        "f(x) = i64(random_int() % 8 * 8 + random_int() % 8); output f;",
        "g(x) = random_int() % 8; f(x) = i64(g(2 * x) * 8 + g(2 * x + 1)); output f;",
        "g(x) = random_int() % 64; f(x) = i64(g(x << 16)); output f;",
        "g(x, y) = random_int() % 8; f(x) = i64(g(x, 0) * 8 + g(x, 1)); output f;",
        "g(x, y) = random_int() % 8; f(x) = i64(g(x + 9, 7) * 8 + g(7, x + 9)); output f;",
        "g(x) = random_int(x) % 64; f(x) = i64(g(x)); output f;",
        "g(x) = random_int(i64(x) << 32) % 64; f(x) = i64(g(x)); output f;",
        "let n = random_int() % 8; g(x) = n; f(x) = i64(g(x) * 8 + n); output f;",
        "rdom r(0, 2); f(x) = i64(0); f(x) = f(x) * 8 + random_int() % 8 + r * 0; output f;",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) {
        int64_t *samples = samples_of(texts[i]);
        int counts[BINS] = {0};
        for (int x = 0; x < SAMPLES; x++) {
            cr_assert(samples[x] >= 0 && samples[x] < BINS, "%s", texts[i]);
            counts[samples[x]]++;
        }
        double expected = (double)SAMPLES / BINS, chi_squared = 0;
        for (int bin = 0; bin < BINS; bin++)
            chi_squared += pow(counts[bin] - expected, 2) / expected;
        cr_expect(chi_squared > 28 && chi_squared < 115, "%s: chi squared is %g", texts[i], chi_squared);
        free(samples);
    }
}

Test(algorithm, a_random_number_depends_on_its_seed_and_place_only)
{
    int64_t *plain = samples_of("f(x) = i64(random_uint(7)); output f;");
    int64_t *typed = samples_of("param s: i64 = 7; f(x) = i64(random_uint(s)); f.vectorize(x, 4); output f;");
    int64_t *other = samples_of("f(x) = i64(random_uint(8)); output f;");
    for (int x = 0; x < SAMPLES; x++)
        cr_assert(plain[x] == typed[x] && plain[x] != other[x]);
    free(plain);
    free(typed);
    free(other);
    expect_values("let n = random_int(); f(x) = i64(n - n); output f;", 0, 0);
}
