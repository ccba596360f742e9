#include "reference/reference.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { WIDTH = 8 };

/* The definitions of `f` follow, and `v` is a value to fold. The schedule is on line 3. */
static Program *factored(const char *definitions, const char *directives, int n)
{
    char text[1024];
    snprintf(text, sizeof text,
             "param n: i32 = %d; var x; rdom r(-2, 7, 1, n); let v = (r.x * 37 + r.y * r.y * 11 + x) %% 13 - 4;\n"
             "%s; output out;\nf.update().%s;",
             n, definitions, directives);
    return program_of(text);
}

/* The evaluator ignores stages, so this gives it their definitions in place of the algorithm's. */
static void expect_same_result(const char *definitions, const char *directives)
{
    static const int sizes[] = {5, 1, 0, -2};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Program *program = factored(definitions, directives, sizes[i]);
        int64_t expected[WIDTH] = {0};
        cr_assert(program, "%s with %s: %s", definitions, directives, wf_last_error());
        cr_assert_eq(run_reference(program, NULL, expected, WIDTH), WF_OK);
        int partials = 0;
        EACH(func, program->funcs) {
            partials += (*func)->making == MADE_BY_RFACTOR;
            for (int index = 0; index < (*func)->stages.count; index++)
                (*func)->definitions.at[index] = (*func)->stages.at[index]->definition;
        }
        cr_expect_gt(partials, 0);
        expect_program_values(program, directives, expected, WIDTH);
    }
}

#define PLAIN "; out(x) = i64(f(x))"
#define PAIR "; out(x) = i64(f(x)[0]) * 1000 + i64(f(x)[1])"

Test(rfactor, commutative_updates_divide_in_any_way)
{
    static const char *const updates[] = {
        "f(x) = x; f(x) += v" PLAIN,
        "f(x) = x; f(x) = 3 + (f(x) - v)" PLAIN,
        "f(x) = 3; f(x) *= v | 1" PLAIN,
        "f(x) = i8(5); f(x) = min(i8(v + 9), f(x))" PLAIN,
        "f(x) = -9.0; f(x) = max(f(x), v - 9.5)" PLAIN,
        "f(x) = u16(0xfff7); f(x) = f(x) & u16(~(1 << (v + 4)))" PLAIN,
        "f(x) = 9; f(x) = f(x) ^ v" PLAIN,
        "f(x) = true; f(x) = f(x) && v + r.y < 13" PLAIN,
        "f(x) = u8(x * 20); f(x) = saturating_add(f(x), u8(v + 4))" PLAIN,
        "f(x) = u8(x * 20); f(x) = u8_sat(u16(f(x)) + u8(v + 4))" PLAIN,
        "f(x) = x; f((r.x * r.y) % 8) += r.x" PLAIN,
        "f(x) = x; f(r.x) += r.y" PLAIN,
        "r.where(r.x <= x && r.y > r.x); r.where(v != 2); f(x) = x; f(x) += v" PLAIN,
        "f(x) = {0, x}; f(x) = {f(x)[0] + v, max(f(x)[1], v)}" PAIR,
    };
    static const char *const divisions[] = {
        "rfactor(r.x, u)",
        "rfactor(r.y, u, r.x, w)",
        "split(r.y, a, b, 2).rfactor(a, u)",
        "split(r.x, a, b, 4).split(b, c, d, 3).reorder(a, d).rfactor(c, u)",
        "split(r.x, a, b, n + 3).rfactor(b, u)",
        "tile(r.x, r.y, a, b, c, d, 4, 4).rfactor(c, u, d, w)",
        "fuse(r.x, r.y, a).split(a, b, c, 4).unroll(b, 2).rfactor(c, u)",
        "rfactor(r.y, u).update().rfactor(r.x, w)",
    };
    for (int i = 0; i < COUNT_OF(updates); i++)
        for (int j = 0; j < COUNT_OF(divisions); j++)
            expect_same_result(updates[i], divisions[j]);
}

static const char *const searches[] = {
    "f(x) = {99, -1}; f(x) = select(v < f(x)[0], {v, r.x + 10 * r.y}, f(x))" PAIR,
    "f(x) = {-1, 8}; f(x) = {select(f(x)[1] >= v, f(x)[0], r.x + 10 * r.y), max(v, f(x)[1])}" PAIR,
};

Test(rfactor, the_first_of_equals_still_wins)
{
    for (int i = 0; i < COUNT_OF(searches); i++) {
        expect_same_result(searches[i], "rfactor(r.y, u)");
        expect_same_result(searches[i], "split(r.x, a, b, 3).rfactor(a, u, r.y, w)");
        expect_same_result(searches[i], "fuse(r.x, r.y, a).split(a, b, c, 4).rfactor(b, u)");
        cr_assert_null(factored(searches[i], "rfactor(r.x, u)", 5));
        expect_error(WF_ERROR_SCHEDULE, "test.weft:3:", "schedule", "r.x of f", "outermost");
    }
}

Test(rfactor, refusals)
{
    static const char *const cases[][3] = {
        {"f(x) = 1; f(x) = f(x) * 2 + v" PLAIN, "rfactor(r.y, u)", "associative"},
        {"f(x) = 1; f(x) = v" PLAIN, "rfactor(r.y, u)", "associative"},
        {"f(x) = {9, 0}; f(x) = select(v <= f(x)[0], {v, r.x}, f(x))" PAIR, "rfactor(r.y, u)", "associative"},
        {"f(x) = {9, 0}; f(x) = {f(x)[0] + v, f(x)[1] + f(x)[0]}" PAIR, "rfactor(r.y, u)", "associative"},
        {"f(x) += v" PLAIN, "rfactor(r.y, x)", "in use"},
        {"f(x) += v" PLAIN, "rfactor(r.y, u, r.x, u)", "in use"},
        {"f(x) += v" PLAIN, "fuse(r.y, x, a).rfactor(r.x, u)", "fused"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(factored(cases[i][0], cases[i][1], 5), "%s with %s", cases[i][0], cases[i][1]);
        expect_error(WF_ERROR_SCHEDULE, "test.weft:3:", "schedule", cases[i][2]);
    }
}

Test(rfactor, too_many_points_for_one_loop_are_refused)
{
    cr_assert_null(program_of("rdom r(0, 65536, 0, 65536); f(x) += r.x; output f;"
                              "f.update().fuse(r.x, r.y, a).split(a, b, c, 4).rfactor(c, u);"));
    expect_error(WF_ERROR_SCHEDULE, "the loop a of f", "4294967296 points");
    cr_assert_null(
        program_of("rdom r(0, 2147483647); f(x) += r; output f; f.update().split(r, b, c, 5).rfactor(c, u);"));
    expect_error(WF_ERROR_SCHEDULE, "2147483650 points");
}
