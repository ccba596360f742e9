/* Which work a run does, and in what order: skipped stages, memoize, compute_with and specialize. */
#include "pipelines/rig.h"

/* The visits of one run over a row of that width. */
static int work_of(wf_pipeline *pipeline, int width, int first, int second)
{
    wf_buffer *out = wf_buffer_new(WF_I32, width);
    forget_visits();
    ASSERT_OK(wf_run(pipeline, first, second, out));
    wf_buffer_free(out);
    return visits.total;
}

Test(skipping, leaves_out_what_only_an_untaken_select_needs)
{
    wf_pipeline *pipeline = build("param mode: i32; param more: bool;"
                                  "a(x) = visit(0, x, 0); b(x) = a(x) + visit(1, x, 0); c(x) = visit(2, x, 0);"
                                  "g(x) = select(mode == 1, b(x), mode == 2 && more, c(x), 7); output g;"
                                  "a.compute_root(); b.compute_root(); c.compute_at(g, x);");
    cr_expect_eq(work_of(pipeline, 10, 0, true), 0);
    cr_expect_eq(work_of(pipeline, 10, 1, true), 20);
    cr_expect_eq(visits.of_stage[2], 0);
    cr_expect_eq(work_of(pipeline, 10, 2, true), 10);
    cr_expect_eq(visits.of_stage[2], 10);
    cr_expect_eq(work_of(pipeline, 10, 2, false), 0);
    wf_pipeline_free(pipeline);
}

Test(skipping, keeps_what_another_use_needs)
{
    wf_pipeline *pipeline = build("param p: bool; param q: bool; a(x) = visit(0, x, 0); a.compute_root();"
                                  "g(x) = select(p, a(x), 0) + select(q, 1, a(x)); output g;");
    cr_expect_eq(work_of(pipeline, 10, false, true), 0);
    cr_expect_eq(work_of(pipeline, 10, true, true), 10);
    cr_expect_eq(work_of(pipeline, 10, false, false), 10);
    wf_pipeline_free(pipeline);
}

#define MEMOIZED                                                        \
    "param used: i32; param unused: i32; table(x) = visit(0, x, used);" \
    "g(x) = table(x) + unused; output g;"                               \
    "table.compute_root().memoize();"

Test(memoize, hits_and_misses_by_params_and_bounds)
{
    wf_pipeline *pipeline = build(MEMOIZED);
    cr_expect_gt(work_of(pipeline, 10, 1, 0), 0);
    cr_expect_eq(work_of(pipeline, 10, 1, 0), 0);
    cr_expect_eq(work_of(pipeline, 10, 1, 5), 0);
    cr_expect_gt(work_of(pipeline, 10, 2, 5), 0);
    cr_expect_eq(work_of(pipeline, 10, 1, 5), 0);
    cr_expect_gt(work_of(pipeline, 11, 1, 5), 0);
    wf_pipeline_free(pipeline);
}

Test(memoize, a_hit_skips_the_stages_before_it)
{
    wf_pipeline *pipeline =
        build("param p: i32; param q: i32; seed(x) = visit(0, x, p); table(x) = seed(x) + 1;"
              "g(x) = table(x) + q; output g; seed.compute_root(); table.compute_root().memoize();");
    cr_expect_eq(work_of(pipeline, 10, 1, 0), 10);
    cr_expect_eq(work_of(pipeline, 10, 1, 1), 0);
    cr_expect_eq(work_of(pipeline, 10, 2, 1), 10);
    wf_pipeline_free(pipeline);
}

Test(memoize, stays_within_its_limit)
{
    enum { LIMIT = 20000 };
    wf_memo_set_limit(LIMIT);
    wf_pipeline *pipeline = build(MEMOIZED);
    for (int used = 0; used < 50; used++) {
        cr_expect_gt(work_of(pipeline, 1000, used, 0), 0);
        cr_expect(wf_memo_size() >= 4000 && wf_memo_size() <= LIMIT);
    }
    cr_expect_eq(work_of(pipeline, 1000, 49, 0), 0);
    cr_expect_gt(work_of(pipeline, 1000, 0, 0), 0);
    wf_pipeline_free(pipeline);
    cr_expect_eq(wf_memo_size(), 0);
}

Test(memoize, never_serves_values_from_an_input_that_has_changed)
{
    wf_pipeline *pipeline = attempt(rig_context(), "host",
                                    "input src(x): i32; f(x) = src(x) + 1; g(x) = f(x); output g;"
                                    "f.compute_root().memoize();");
    cr_expect_null(pipeline);
    EXPECT_ERROR(wf_last_status(), WF_ERROR_SCHEDULE, "schedule", "src");
}

#define TWO_PRODUCERS                                                                            \
    "a(x, y) = visit(0, x, y); b(x, y) = visit(1, x, y); g(x, y) = a(x, y) - b(x, y); output g;" \
    "a.compute_root(); b.compute_root();"

Test(compute_with, interleaves_down_to_the_named_loop)
{
    observe(TWO_PRODUCERS, 3, 2);
    cr_expect_str_eq(visits.order, "000000111111");
    observe(TWO_PRODUCERS "b.compute_with(a, y);", 3, 2);
    cr_expect_str_eq(visits.order, "000111000111");
    observe(TWO_PRODUCERS "b.compute_with(a, x);", 3, 2);
    cr_expect_str_eq(visits.order, "010101010101");
}

Test(compute_with, fuses_an_update_with_the_stage_before)
{
    observe("g(x, y) = visit(0, x, y); g(x, y) += visit(1, x, y); output g; g.update().compute_with(g, y);", 3, 2);
    cr_expect_str_eq(visits.order, "000111000111");
}

Test(compute_with, lets_both_use_what_is_computed_at_the_shared_loop)
{
    observe("s(x, y) = visit(2, x, y); a(x, y) = s(x, y) + visit(0, x, y); b(x, y) = s(x, y) + visit(1, x, y);"
            "g(x, y) = a(x, y) + b(x, y); output g;"
            "a.compute_root(); b.compute_root().compute_with(a, y); s.compute_at(a, y);",
            2, 2);
    cr_expect_str_eq(visits.order, "2200221122002211");
}

Test(compute_with, computes_no_more_of_either_than_is_needed)
{
    observe("a(x, y) = visit(0, x, y); b(x, y) = visit(1, x, y); g(x, y) = a(x, y) + b(x + 2, y - 1) + b(x, y);"
            "output g; a.compute_root(); b.compute_root().compute_with(a, x);",
            5, 4);
    cr_expect(visits.of_stage[0] == 5 * 4 && visits.of_stage[1] == 7 * 5 && visits.repeats == 0);
}

Test(specialize, takes_the_first_branch_whose_condition_holds)
{
    /* The order of the visits shows which loop is innermost. */
    wf_pipeline *pipeline = build("param p: i32; g(x, y) = visit(x, 0, y); output g;"
                                  "g.specialize(p == 1).reorder(y, x);"
                                  "g.specialize(p > 0).split(x, xo, xi, 2).reorder(xi, y, xo);");
    static const char *const orders[] = {"01230123", "00112233", "01012323"};
    wf_buffer *out = wf_buffer_new(WF_I32, 4, 2);
    for (int p = 0; p < 3; p++) {
        forget_visits();
        ASSERT_OK(wf_run(pipeline, p, out));
        cr_expect_str_eq(visits.order, orders[p]);
    }
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}
