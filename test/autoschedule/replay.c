/* A clone of the definitions with a Schedule replayed is the pipeline that had the directives applied one by one. */
#include "chosen.h"
#include "lang/schedule.h"

#include <stdlib.h>

static const char algorithm[] = "input src(x, y): i32; param n: i32 = 4; rdom r(0, 8, 0, 6);"
                                "f(x, y) = src(x, y) * 2; s(x) = 0; s(x) += f(x + r.x, r.y);";

static void expect_same_clone(const char *rest)
{
    wf_context *context = wf_context_new(), *clone = wf_context_new();
    ASSERT_OK(wf_parsef(context, "%s%s", algorithm, rest));
    clone_context(clone, context, context->outputs, context->schedule);
    char *original = wf_show_array(context, "host", WF_LISTING_LOOPS, NULL, 0);
    cr_assert_not_null(original, "%s", wf_last_error());
    wf_context_free(context);
    char *copy = wf_show_array(clone, "host", WF_LISTING_LOOPS, NULL, 0);
    cr_assert_not_null(copy, "%s", wf_last_error());
    cr_expect_str_eq(copy, original);
    free(original);
    free(copy);
    wf_context_free(clone);
}

Test(replay, directives_that_make_funcs_and_stages)
{
    expect_same_clone(
        "func p = s.update(0).split(r.y, ro, ri, 2).rfactor(ro, u); p.compute_root().update(0).unroll(ri);"
        "output s;");
    expect_same_clone("f.compute_root().specialize(n > 2).unroll(x, 2); g(x) = s(x) + f(x, 0); output g;"
                      "func c = f.clone_in(g); c.specialize(n > 2).specialize(n > 8).parallel(y);");
    expect_same_clone("src.in(f).compute_at(s.update(0), r.y); src.dim(0).set_min(0); func w = s.in(); output w;");
}

Test(replay, definitions_that_follow_directives)
{
    expect_same_clone("func p = s.update(0).rfactor(r.y, u); s.split(x, k, xi, n); s(x) = s(x) * 3; g(k) = s(k);"
                      "s.compute_root().update(1).unroll(x, 2); g.parallel(k); output g;");
    expect_same_clone("func w = f.in(); g(x, y) = w(x, y) + w.width(); output w, g;");
}

Test(replay, a_schedule_that_is_built_applies_like_its_text)
{
    wf_context *context = wf_context_new();
    ASSERT_OK(wf_parse(context, algorithm));
    Value f = wf_find(context, "f"), x = wf_find(context, "x");
    Schedule schedule = {0};
    schedule_add(arena_of(context), &schedule, NOWHERE, "compute_root", &f, 1);
    schedule_add(arena_of(context), &schedule, NOWHERE, "unroll", (Value[]){f, x, wf_expr_int(2)}, 3);
    cr_expect_eq(context->schedule.count, 0);
    schedule_apply(context, schedule);
    char *text = wf_to_text(context, WF_TEXT_SCHEDULE);
    cr_expect_str_eq(text, "f.compute_root().unroll(x, 2);\n");
    free(text);
    wf_context_free(context);
}
