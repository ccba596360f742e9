/* Each kind of definition, against finite differences. The inputs are no larger than the loss needs, so a compiled
 * gradient that reads beyond what the loss does is refused. */
#include "differences.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

/* Unequal weights, so that an adjoint in the wrong place changes the result. */
#define LOSS_OF_F "loss() = sum(f(all.x, all.y) * sin(f64(all.x + 7 * all.y + 1)));"
#define LOSS_OF_G "loss() = sum(g(along) * sin(f64(along + 1)));"

typedef struct Case {
    const char *by, *text;
} Case;

static void expect_right(const char *target, const char *by, const char *text)
{
    Verdict verdict = judge((Trial){text, by, target, 1});
    cr_expect_str_empty(verdict.failure, "%s\n%s", verdict.failure, text);
    cr_expect(verdict.failure[0] || (verdict.nonzero == verdict.slopes && !verdict.corners),
              "a slope is 0 or missing in\n%s", text);
}

#define EXPECT_RIGHT(...)                                                        \
    do {                                                                         \
        static const Case cases[] = {__VA_ARGS__};                               \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)                \
            expect_right("host-verify-unoptimized", cases[i].by, cases[i].text); \
    } while (0)

Test(slopes, of_every_function)
{
    static const char *const formulas[] = {
        "u + v",
        "u - v",
        "u * v",
        "u / v",
        "-u * v",
        "u * 3 % v",
        "min(u, v)",
        "max(u, v)",
        "clamp(u, v - 0.3, v * 1.2)",
        "abs(u - v)",
        "absd(u, v)",
        "lerp(u, v, u * v)",
        "lerp(u, v, u8(x * 40))",
        "select(u < v, u * u, v)",
        "mux(x - 1, u, v, u * v)",
        "likely(u) * v",
        "require(u > 0, u, \"negative\") * v",
        "sqrt(u * v)",
        "exp(u * v)",
        "log(u * v)",
        "pow(u, v)",
        "pow(u, 3) * pow(v, 1) * pow(u, 0)",
        "pow(u * v, -2)",
        "sin(u * v)",
        "cos(u * v)",
        "tan(u * v / 2)",
        "asin(u * v / 2)",
        "acos(u * v / 2)",
        "atan(u * v)",
        "atan2(u, v)",
        "sinh(u * v)",
        "cosh(u * v)",
        "tanh(u * v)",
        "erf(u * v)",
        "hypot(u, v)",
        "fast_exp(u * v)",
        "fast_log(u * v)",
        "fast_pow(u, v)",
        "fast_inverse_sqrt(u * v)",
        "u * floor(v * 3) + v * ceil(u) + round(u) + trunc(v)",
        "u * i32(v * 4) + v",
        "u * v * random_float()",
    };
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++) {
        char text[512];
        snprintf(text, sizeof text, "let u = a(x, y); let v = b(x); f(x, y) = %s;" LOSS_OF_F, formulas[i]);
        expect_right("interp", "ab", text);
    }
}

Test(slopes, of_stencils)
{
    EXPECT_RIGHT(
        {"ap", "f(x, y) = a(x - 1, y) * a(x + 1, y) + p * a(x, y - 1) / a(x, y + 1);"
               "rdom r(1, a.width() - 2, 1, a.height() - 2); loss() = sum(pow(f(r.x, r.y), 2));"},
        {"ab", "rdom k(0, 3); f(x, y) = sum(a(x + k, y) * b(k)); rdom r(0, 4, 0, 5); loss() = sum(sin(f(r.x, r.y)));"},
        {"a", "rdom r(0, 5, 0, 5); loss() = sum(a(r.y, r.x) * a(r.x, r.x) * a(5 - r.x, 2));"},
        {"ab", "rdom r(0, 3, 0, 4); loss() = sum(b(r.x + r.y) * a(r.x + r.y, r.y));"});
}

Test(slopes, of_resampling)
{
    EXPECT_RIGHT(
        {"b", "rdom k(0, 3); g(x) = sum(pow(b(2 * x + k), 2) * (k + 1)); rdom r(0, 3); loss() = sum(sin(g(r)));"},
        {"a", "f(x, y) = a(x / 2, y / 3) * a(x / 2 + x % 2, (y + 1) / 2);" LOSS_OF_F},
        {"b", "rdom r(0, 2, 0, 3); loss() = sum(exp(b(r.x + 2 * r.y)) * b(6 - 3 * r.y) * b(r.y * 3 / 2));"},
        {"b",
         "h(x) = exp(b(x)); let at = x * 0.83; g(x) = lerp(h(i32(at)), h(i32(at) + 1), at - floor(at));" LOSS_OF_G});
}

Test(slopes, of_boundary_conditions)
{
    static const char *const conditions[] = {"repeat_edge(a)", "repeat_image(a)", "mirror_image(a)",
                                             "mirror_interior(a)", "constant_exterior(a, p)"};
    for (int i = 0; i < 5; i++) {
        char text[512];
        snprintf(text, sizeof text, "func e = %s; f(x, y) = e(x - 8, y + 1) * e(x + 2, y - 3) * p;" LOSS_OF_F,
                 conditions[i]);
        expect_right("host-verify-unoptimized", "ap", text);
    }
    EXPECT_RIGHT(
        {"b", "rdom k(-2, 5); g(x) = sum(b(clamp(x + k, 0, 6)) * b(min(x + 1, 6)) * b(max(0, x - 2)));" LOSS_OF_G});
}

Test(slopes, of_reductions)
{
    EXPECT_RIGHT(
        {"ap", "loss() = product(a(all.x, all.y) + p / 4);"},
        {"ab",
         "rdom k(0, 3); f(x, y) = maximum(a(x + k, y) * b(k)); rdom r(0, 4, 0, 5); loss() = sum(sin(f(r.x, r.y)));"},
        {"a", "let best = argmin(a(all.x, all.y)); loss() = best[2] * (best[0] + 1);"},
        {"b", "rdom k(0, 3); k.where(x + k < b.width()); g(x) = sum(sin(b(x + k))) * minimum(b(x + k));" LOSS_OF_G},
        {"a", "all.where(a(all.x, all.y) > 0.6 && all.x <= all.y); loss() = sum(pow(a(all.x, all.y), 2));"},
        {"b", "rdom k(0, 3); k.where(x + k < b.width()); k.where(b(x + k) > 0.4); g(x) = product(b(x + k));" LOSS_OF_G},
        {"bp", "loss() = p; along.where(loss() * b(along) < 2); loss() = loss() * b(along) + p;"},
        {"bp", "loss() = p; loss() = loss() * p + b(along);"},
        {"b", "s() = {f64(0), f64(0)}; let top = max(s()[0], b(along));"
              "s() = {top, s()[1] * exp(s()[0] - top) + exp(b(along) - top)}; loss() = s()[0] + log(s()[1]);"},
        {"ab", "g(x) = b(x); g(all.x) *= a(all.x, all.y);" LOSS_OF_G});
}

Test(slopes, of_scans)
{
    EXPECT_RIGHT(
        {"ap", "rdom r(1, a.width() - 1); f(x, y) = a(x, y); f(r, y) = lerp(f(r - 1, y), f(r, y), p);"
               "f(a.width() - 1 - r, y) = sin(f(a.width() - r, y)) * f(a.width() - 1 - r, y);" LOSS_OF_F},
        {"a", "f(x, y) = f64(0); f(all.x, all.y) = a(all.x, all.y) + tanh(f(all.x - 1, all.y) + f(all.x, all.y - 1)) -"
              "f(all.x - 1, all.y - 1) * f(all.x + 1, all.y - 1) / 9;" LOSS_OF_F},
        {"b", "rdom r(1, 5); r.where(b(r) < 1); g(x) = b(x); g(r) = g(r - 1) * g(r + 1) + g(0);" LOSS_OF_G},
        {"bp", "rdom r(1, 6); t(x) = {b(x), p, x}; t(r) = {t(r - 1)[1] * b(r), t(r - 1)[0] + t(r)[1], t(r - 1)[2] + 1};"
               "g(x) = t(x)[0] * t(x)[1] * t(x)[2];" LOSS_OF_G},
        {"b", "rdom r(1, 6); g(x) = undef(f64); g(0) = b(0); g(r) = g(r - 1) * b(r);" LOSS_OF_G});
}

Test(slopes, of_scatters_and_lookups)
{
    EXPECT_RIGHT({"ab", "let at = clamp(a(all.x, all.y) * 4, 0, 5); g(x) = b(x); g(i32(at)) += 1 - (at - floor(at));"
                        "g(i32(at) + 1) += at - floor(at); g(x) = g(x) * g(x);" LOSS_OF_G},
                 {"ab", "g(x) = b(x); g(clamp(i32(a(all.x, all.y) * 4), 0, 6)) = pow(a(all.x, all.y), 2);" LOSS_OF_G},
                 {"ab", "let bin = (all.x * all.y) % 7; g(x) = b(x); g(bin) = max(g(bin), a(all.x, all.y));" LOSS_OF_G},
                 {"ab", "curve(x) = sin(b(x)); bin(x, y) = clamp(i32(a(x, y) * 5), 0, 6); f(x, y) = curve(bin(x, y)) * "
                        "a(x, y);" LOSS_OF_F},
                 {"ap", "table(x) = exp(p * x / 255); f(x, y) = table(u8(a(x, y) * 200)) * a(i32(u8(a(x, y) * 9)) % 6, "
                        "y);" LOSS_OF_F});
}

Test(slopes, of_several_updates)
{
    EXPECT_RIGHT({"abp", "f(x, y) = a(x, y); f(x, y) *= f(x, y); f(x, 0) = f(x, 1) * b(x); f(2, y) += f(3, y) * p;"
                         "f(x, y) = sin(f(x, y)); f(1, 1) = p;" LOSS_OF_F},
                 {"b",
                  "t(x) = {b(x), b(x) * b(x)}; t(x) = {t(x)[1], t(x)[0] * t(x)[1]}; t(x) = {undef(f64), sin(t(x)[1])};"
                  "g(x) = t(x)[0] / t(x)[1];" LOSS_OF_G},
                 {"b", "h(x) = b(x) * b(x); func w = h.in(); func e = repeat_edge(b.in()); g(x) = w(x) * h(x) * e(x + "
                       "1);" LOSS_OF_G});
}

Test(slopes, are_not_nan_where_the_loss_does_not_look)
{
    EXPECT_RIGHT({"b", "g(x) = select(b(x) > 0.7, sqrt(b(x) - 0.7), b(x));" LOSS_OF_G},
                 {"bp", "h(x) = sqrt(b(x) - 0.7); k(x) = h(x) * p; g(x) = select(b(x) > 0.7, k(x), b(x));" LOSS_OF_G},
                 {"b", "h(x) = log(b(x) - x % 2 * 9); rdom r(0, 4); loss() = sum(sin(h(2 * r)));"},
                 {"b", "g(x) = hypot(b(x) * 0, 0) + pow(b(x) * 0, b(x) + 2) + b(x);" LOSS_OF_G});
}

Test(slopes, of_gradients)
{
    EXPECT_RIGHT(
        {"abp", "func e = repeat_edge(a); rdom k(-1, 3); h(x, y) = sum(e(x + k, y) * b(k + 1));"
                "first() = sum(sin(h(all.x, all.y) * p)); func f = gradient(first, a);" LOSS_OF_F},
        {"bp", "rdom r(1, 6); h(x) = b(x); h(r) = sin(h(r - 1)) * h(r) * p; first() = product(h(along) + 1);"
               "func g = gradient(first, b);" LOSS_OF_G},
        {"b",
         "h(x) = b(x) * b(x); first() = sum(select(along > 2, pow(h(along), 2), 0));"
         "func d1 = gradient(first, b); second() = sum(pow(d1(along), 2)); func g = gradient(second, b);" LOSS_OF_G});
}

Test(slopes, of_third_order_through_a_scan)
{
    expect_right(
        "interp", "bp",
        "rdom r(2, b.width() - 2); h(x) = b(x); h(r) += sin(h(r - 1) * h(r - 2)) * p; first() = sum(sin(h(along)));"
        "second() = sum(sin(gradient(first, b)(along))); func g = gradient(second, b);" LOSS_OF_G);
}

Test(slopes, with_a_given_adjoint)
{
    EXPECT_RIGHT({"ab", "h(x, y) = a(x, y) * a(x + 1, y); seed(x, y) = b(x + y - 1); func f = gradient(h, a, seed, 1, "
                        "3, 0, 5);" LOSS_OF_F});
}
