/* Sliding windows save work, and folds and hoisting save memory. */
#include "pipelines/rig.h"

#define SOURCE "f(x, y) = visit(0, x, y);"
#define THREE_ROWS SOURCE "g(x, y) = f(x, y - 1) + 2 * f(x, y) + 3 * f(x, y + 1); output g;"
#define SLIDES_DOWN "f.store_root().compute_at(g, y).store_in(heap);"

/* Rows so wide that padding and bookkeeping are less than one of them. */
enum { WIDE = 2048, ROW_BYTES = WIDE * sizeof(int32_t) };

static void expect_once_each(const char *text, int width, int height, int points)
{
    observe(text, width, height);
    cr_expect(visits.total == points && visits.repeats == 0, "%d visits, not %d, with %d repeats: %s", visits.total,
              points, visits.repeats, text);
}

static int rows_kept(const char *text)
{
    observe(text, WIDE, 24);
    return (int)(ledger.largest / ROW_BYTES);
}

Test(windows, slide_forwards)
{
    expect_once_each(THREE_ROWS SLIDES_DOWN, 13, 17, 13 * 19);
    expect_once_each(THREE_ROWS SLIDES_DOWN, 1, 1, 3);
    expect_once_each(THREE_ROWS SLIDES_DOWN "f.vectorize(x, 4); g.vectorize(x, 4);", 16, 9, 16 * 11);
}

Test(windows, slide_backwards)
{
    expect_once_each(SOURCE "g(x, y) = f(x, -y) + 2 * f(x, 2 - y); output g;" SLIDES_DOWN, 13, 17, 13 * 19);
}

Test(windows, slide_at_other_speeds)
{
    expect_once_each(SOURCE "g(x, y) = f(x, 2 * y) + 2 * f(x, 2 * y + 3); output g;" SLIDES_DOWN, 5, 10, 5 * 22);
    expect_once_each(SOURCE "g(x, y) = f(x, y / 2) + 2 * f(x, y / 2 + 1); output g;" SLIDES_DOWN, 5, 10, 5 * 6);
}

Test(windows, slide_in_two_dimensions)
{
    expect_once_each(SOURCE "g(x, y) = f(x - 1, y - 1) + 2 * f(x + 1, y + 1); output g;"
                            "f.store_root().compute_at(g, x);",
                     13, 17, 15 * 19);
}

Test(windows, slide_over_both_halves_of_a_split)
{
    expect_once_each(THREE_ROWS "g.split(y, yo, y, 4, guard_with_if);" SLIDES_DOWN, 13, 18, 13 * 20);
}

Test(windows, start_again_in_each_parallel_strip)
{
    observe(THREE_ROWS "g.split(y, strip, y, 8).parallel(strip); f.store_at(g, strip).compute_at(g, y);", 13, 32);
    cr_expect_eq(visits.total, 13 * 4 * 10);
}

Test(windows, slide_through_a_chain_with_tight_folds)
{
    expect_once_each(SOURCE "a(x, y) = f(x, y - 1) + 2 * f(x, y + 1) + visit(1, x, y);"
                            "b(x, y) = a(x, y - 1) + 2 * a(x, y + 1) + visit(2, x, y);"
                            "g(x, y) = b(x, y - 1) + 2 * b(x, y + 1); output g;"
                            "f.store_root().compute_at(g, y).fold_storage(y, 3);"
                            "a.store_root().compute_at(g, y).fold_storage(y, 3);"
                            "b.store_root().compute_at(g, y).fold_storage(y, 3);",
                     7, 20, 7 * (26 + 24 + 22));
}

Test(windows, slide_a_func_with_updates)
{
    expect_once_each(SOURCE "f(x, y) += visit(1, x, y); g(x, y) = f(x, y - 1) + 2 * f(x, y + 1); output g;" SLIDES_DOWN,
                     13, 17, 2 * 13 * 19);
}

Test(windows, slide_along_a_reduction)
{
    expect_once_each(SOURCE "rdom r(0, 9); g(x, y) += f(x, r) * f(x, r + 2) + y; output g;"
                            "g.update().reorder(x, y, r); f.store_root().compute_at(g.update(), r);",
                     13, 4, 13 * 11);
}

Test(folds, have_the_stated_size)
{
    cr_expect_eq(rows_kept(THREE_ROWS "f.compute_root().store_in(heap);"), 26);
    cr_expect_eq(rows_kept(THREE_ROWS SLIDES_DOWN "f.fold_storage(y, 3);"), 3);
    cr_expect_eq(rows_kept(THREE_ROWS SLIDES_DOWN "f.fold_storage(y, 7);"), 7);
}

Test(folds, are_small_when_automatic)
{
    cr_expect_leq(rows_kept(THREE_ROWS SLIDES_DOWN), 4);
    cr_expect_leq(rows_kept(SOURCE "g(x, y) = f(x, -y) + f(x, 4 - y); output g;" SLIDES_DOWN), 8);
}

Test(folds, too_small_for_a_known_window_do_not_compile)
{
    cr_expect_null(attempt(rig_context(), "host", THREE_ROWS SLIDES_DOWN "\nf.fold_storage(y, 2);"));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_SCHEDULE, "case.weft:2:", "schedule", " f ", "2", "3");
}

Test(folds, too_small_for_a_param_do_not_run)
{
    wf_pipeline *pipeline =
        build("param reach: i32;" SOURCE "g(x, y) = f(x, y) + f(x, y + reach); output g;" SLIDES_DOWN
              "\nf.fold_storage(y, 4);");
    wf_buffer *out = wf_buffer_new(WF_I32, 8, 20);
    ASSERT_OK(wf_run(pipeline, 3, out));
    cr_expect_eq(visits.total, 8 * 23);
    EXPECT_ERROR(wf_run(pipeline, 4, out), WF_ERROR_SCHEDULE, "case.weft:2:", "schedule", " f ", "4", "5");
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(hoisting, allocates_once_and_reuses_no_values)
{
    observe(THREE_ROWS "f.compute_at(g, y).store_in(heap).hoist_storage_root();", WIDE, 10);
    cr_expect_eq(ledger.calls, 1);
    cr_expect_eq(ledger.largest / ROW_BYTES, 3);
    cr_expect_eq(visits.total, WIDE * 30);
}

Test(hoisting, allocates_at_most_once_in_each_strip)
{
    observe(THREE_ROWS "g.split(y, strip, y, 8).parallel(strip);"
                       "f.compute_at(g, y).store_in(heap).hoist_storage(g, strip);",
            WIDE, 32);
    cr_expect(ledger.calls >= 1 && ledger.calls <= 4, "%d allocations", ledger.calls);
}
