/* What a long-lived context keeps, and what becomes of expressions that have none. */
#include "lang/notes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

static void ask_everything(wf_context *wf, wf_func *f, wf_expr call)
{
    free(wf_to_text(wf, WF_TEXT_ALL));
    free(wf_show(wf, "host", WF_LISTING_LOOPS, f));
    free(wf_show_html(wf, "host", NULL, f));
    wf_pipeline_free(wf_compile(wf, "interp", f));
    bool is_answered = wf_type_of(call) == WF_I32 && wf_update(f, 0);
    cr_assert(is_answered);
    cr_assert(wf_context_has_name(wf, "g") && !wf_context_has_name(wf, "h") && wf_func_find(wf, "f") == f);
}

Test(growth, queries_leave_a_context_as_it_is)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "g(x) = x * 3; f(x) = g(x - 1); f(x) += g(x + 1); g.compute_root();");
    wf_func *f = wf_func_find(wf, "f");
    wf_expr call = wf_at(f, 0);
    ask_everything(wf, f, call);
    const char *next = arena_of(wf)->next;
    ask_everything(wf, f, call);
    cr_expect_eq(arena_of(wf)->next, next);
    wf_context_free(wf);
}

/* NaN if it is refused. */
static double value_of_constant(wf_expr constant)
{
    wf_context *wf = wf_context_new();
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, wf_var_new(wf, "x")), wf_f64(constant));
    wf_pipeline *pipeline = wf_compile(wf, "interp", f);
    double value = __builtin_nan("");
    wf_buffer *out = wf_buffer_wrap(&value, WF_F64, 1, &(wf_dimension){0, 1, 1});
    if (pipeline)
        wf_run(pipeline, out);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return value;
}

Test(growth, numbers_alone_become_a_constant_of_their_type)
{
    const struct {
        wf_expr expr;
        wf_type type;
        double value;
    } cases[] = {
        {wf_sqrt(2.0), WF_F32, 1.41421356F},
        {wf_sqrt(wf_f64(2)), WF_F64, 1.4142135623730951},
        {wf_mul(wf_f16(0.1), 3), WF_F16, 0.2998046875},
        {wf_u8_sat(wf_mul(wf_exp(6), 2)), WF_U8, 255},
        {wf_select(wf_lt(wf_cos(3), 0), wf_i8(-7), 4), WF_I8, -7},
        {wf_max(wf_u64(UINT64_MAX), 1), WF_U64, 18446744073709551615.0},
        {wf_mul(wf_i16(-300), 7), WF_I16, -2100},
        {wf_not(wf_is_nan(1.0)), WF_BOOL, 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_expect(is_number(cases[i].expr) && wf_type_of(cases[i].expr) == cases[i].type, "case %d", i);
        cr_expect_eq(value_of_constant(cases[i].expr), cases[i].value, "case %d", i);
    }
}

Test(growth, a_constant_that_wraps_is_still_refused_by_a_saturating_cast)
{
    wf_expr sum = wf_add(wf_u8(200), 100);
    cr_expect_eq(value_of_constant(sum), 44);
    value_of_constant(wf_u8_sat(sum));
    cr_expect(strstr(wf_last_error(), "can wrap"), "%s", wf_last_error());
}

static wf_expr lanes_times(int factor)
{
    return wf_mul(wf_lanes(WF_F32), factor);
}

static void use_many(int first, int count)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    for (int i = first; i < first + count; i++)
        wf_add(x, lanes_times(i));
    cr_assert_eq(wf_context_status(wf), WF_OK);
    wf_context_free(wf);
}

Test(growth, only_a_late_and_idle_expression_of_lanes_is_dropped)
{
    wf_expr early = lanes_times(-1);
    cr_assert_eq(value_of_constant(early), -1);
    use_many(0, LASTING_NOTES);
    wf_expr idle = lanes_times(-2), busy = lanes_times(-3), unused = wf_add(lanes_times(-4), 1);
    cr_assert_eq(value_of_constant(idle), -2);
    for (int i = 1; i <= 4; i++) {
        cr_assert_eq(value_of_constant(busy), -3);
        use_many(i * MOST_USED_NOTES, MOST_USED_NOTES / 2);
    }
    cr_expect_eq(value_of_constant(early), -1);
    cr_expect_eq(value_of_constant(unused), -3);
    cr_expect(value_of_constant(idle) != -2 && strstr(wf_last_error(), "make it again"), "%s", wf_last_error());
}

Test(growth, a_misspelt_name_is_named_where_it_meets_a_context)
{
    const struct {
        wf_expr expr;
        const char *words;
    } cases[] = {
        {wf_add(WF_APPLY("sqroot", 2.0), 1), "wf_apply knows no 'sqroot'; did you mean 'sqrt'?"},
        {wf_apply(WF_HERE, "pi", NULL, 0), "wf_apply knows no 'pi'"},
        {wf_expr_word("roundup"), "wf_expr_word knows no 'roundup'; did you mean 'round_up'?"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        value_of_constant(cases[i].expr);
        cr_expect(strstr(wf_last_error(), "growth.c:") && strstr(wf_last_error(), cases[i].words), "%s",
                  wf_last_error());
    }
}
