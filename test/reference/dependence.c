#include "lang/analysis.h"

#include "lang/context.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <stdio.h>

typedef struct Case {
    const char *update, *directives;
} Case;

/* The directives are on line 3. */
static Program *scheduled(Case one)
{
    char text[1024];
    snprintf(text, sizeof text,
             "param n: i32 = 5; rdom r(1, 8, 1, n); rdom s(0, 8); g(x) = x * x %% 7; f(x, y) = 0; t(x) = {99, 0};\n"
             "%s;\n%c.update().%s;\nout(x) = i64(f(x, 1) + t(x)[1]); output out;",
             one.update, one.update[0] == 't' ? 't' : 'f', one.directives);
    return program_of(text);
}

#define HORNER "f(x, y) = f(x, y) * 3 + r.x - r.y"
#define ARGMIN "t(x) = select(g(r.x + r.y) < t(x)[0], {g(r.x + r.y), r.x}, t(x))"

Test(dependence, safe_loops_are_accepted)
{
    static const Case cases[] = {
        {HORNER, "reorder(x, r.x, y, r.y).vectorize(x, 4).parallel(y)"},
        {HORNER, "split(r.x, a, b, 3).unroll(b).fuse(a, r.y, c).split(c, d, e, 2).reorder(b, e, x, d)"},
        {HORNER, "fuse(r.y, x, a).split(a, b, c, 4)"},
        {HORNER, "allow_race_conditions().parallel(r.x)"},
        {"f(r.x, r.y) = f(r.x, r.y) * 3 + 1", "tile(r.x, r.y, a, b, c, d, 4, 4).vectorize(c).parallel(b).parallel(a)"},
        {"f(r.x, r.y) = f(r.x, r.y - 1) * 3", "reorder(r.y, r.x).parallel(r.x)"},
        {"f(r.x, r.y) = f(r.x - 1, r.y - 1) * f(r.x + 1, r.y - 1)", "vectorize(r.x, 4)"},
        {"f(r.x + 8 * r.y, y) = r.x", "reorder(r.y, r.x).parallel(r.x).parallel(r.y)"},
        {"f(r.x + r.y, y) = r.x", "vectorize(r.x, 4)"},
        {"f(n - s + y, y) = s", "parallel(s)"},
        {"f(2 * s, y) = f(2 * s + 3, y)", "parallel(s)"},
        {"f(s << 1, y) = f((s << 1) + 1, y)", "parallel(s)"},
        {"f((6 * s + 2) / 3, y) = s", "parallel(s)"},
        {"f(clamp(s, 0, 7) & 15, y) = s", "parallel(s)"},
        {"f(s, y) = f(s + 8, y) + f(-1, y)", "parallel(s)"},
        {"f(g(r.x), r.y) = r.x", "parallel(r.y)"},
        {"f(x, y) += g(r.x) * r.y", "reorder(r.y, r.x)"},
        {"f(x, y) = r.x - (r.y - f(x, y))", "atomic().parallel(r.y)"},
        {"f(g(s), y) = select(s > 2, f(g(s), y) + 1, f(g(s), y))", "atomic().vectorize(s, 4)"},
        {"f(x, y) = select(g(s) >= f(x, y), g(s), f(x, y))", "atomic().parallel(s)"},
        {"t(x) = {min(t(x)[0], s), t(x)[1] ^ s}", "atomic().parallel(s)"},
        {ARGMIN, "unroll(r.x, 2)"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Program *program = scheduled(cases[i]);
        cr_expect(program, "%s with %s: %s", cases[i].update, cases[i].directives, wf_last_error());
        program_free(program);
    }
}

Test(dependence, unsafe_loops_are_refused)
{
    static const Case cases[] = {
        {HORNER, "reorder(r.y, r.x)"},
        {HORNER, "split(r.x, a, b, 2).reorder(a, b)"},
        {HORNER, "tile(r.x, r.y, a, b, c, d, 2, 2)"},
        {HORNER, "fuse(r.y, r.x, a)"},
        {HORNER, "atomic().parallel(r.x)"},
        {"f(x, y) += r.x", "parallel(r.y)"},
        {"f(x, y) += r.x", "fuse(r.y, x, a).parallel(a)"},
        {"f(x, y) = s - f(x, y)", "atomic().parallel(s)"},
        {"f(x, y) = f(x, y) + f(x, y) + s", "atomic().parallel(s)"},
        {"f(x, y) = saturating_add(f(x, y), s - 4)", "atomic().parallel(s)"},
        {"f(s, y) += f(s - 1, y)", "atomic().vectorize(s, 4)"},
        {"f(s, y) = f(s + 7, y)", "parallel(s)"},
        {"f(s, y) = f(7 - s, y)", "parallel(s)"},
        {"f(s, y) = f(n, y) + 1", "parallel(s)"},
        {"f(s / 2, y) = s", "vectorize(s, 4)"},
        {"f(s >> 1, y) = s", "parallel(s)"},
        {"f(s & 3, y) = s", "parallel(s)"},
        {"f(u8(s * 64), y) = s", "parallel(s)"},
        {"f(s << 30, y) = s", "parallel(s)"},
        {"f(g(s), y) = s", "parallel(s)"},
        {"f(s + f(0, y) % 2, y) = 1", "parallel(s)"},
        {"s.where(f(0, y) == 0); f(s, y) = 1", "parallel(s)"},
        {"s.where(f(x, y) < 9); f(x, y) += s", "atomic().parallel(s)"},
        {"f(r.x + 7 * r.y, y) = r.x", "parallel(r.y)"},
        {"f(r.x, r.y) = f(r.x + 1, r.y - 1)", "reorder(r.y, r.x)"},
        {"f(r.x, r.y) = f(r.y, r.x)", "parallel(r.y)"},
        {"f(r.x, r.y) = f(r.x + 1, r.y - 1)", "specialize(n > 2).parallel(r.y)"},
        {ARGMIN, "reorder(r.y, r.x)"},
        {ARGMIN, "atomic().parallel(r.y)"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(scheduled(cases[i]), "%s with %s", cases[i].update, cases[i].directives);
        expect_error(WF_ERROR_SCHEDULE, "test.weft:3:", "schedule", ".update(0)", "the loop ");
    }
}

Test(dependence, a_refusal_says_what_would_work)
{
    cr_assert_null(scheduled((Case){"f(x, y) += r.x", "parallel(r.y)"}));
    expect_error(WF_ERROR_SCHEDULE, "r.y of f.update(0)", "atomic", "rfactor");
}

static void check_strict_float(void *state)
{
    const Program *program = state;
    stage_check_strict_float(&program->context->ir, program->outputs.at[0]->stages.at[1]);
}

static bool suits_strict_float(const char *directives)
{
    char text[256];
    snprintf(text, sizeof text, "rdom r(0, 4, 0, 4); f(x) += f32(r.x) / 3; f.update().%s; output f;", directives);
    Program *program = program_of(text);
    cr_assert(program, "%s", wf_last_error());
    bool suits = !context_attempt(program->context, WALK_NOTHING, check_strict_float, program);
    program_free(program);
    return suits;
}

Test(dependence, strict_float_forbids_regrouping)
{
    cr_expect(suits_strict_float("reorder(x, r.x, r.y).unroll(r.x).vectorize(x, 4)"));
    cr_expect_not(suits_strict_float("reorder(r.y, r.x)"));
    cr_expect_not(suits_strict_float("atomic().vectorize(r.x)"));
    cr_expect_not(suits_strict_float("rfactor(r.y, u)"));
}
