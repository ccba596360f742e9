/* A schedule that is refused names the Func, the loop or dimension, and the line of C that asked for it. */
#include "pipelines/rig.h"

#include <stdio.h>

static wf_context *wf;
static wf_func *f, *g, *scan, *out;
static wf_var *x, *y, *inner;
static wf_rdom *r;

static void define(void)
{
    wf = wf_context_new();
    wf_parse(wf, "var inner; rdom row(1, 9); first(x, y) = x * y; second(x, y) = first(x, y - 1) + first(x, y + 1);"
                 "scan(x, y) = second(x, y); scan(x, row) = scan(x, row - 1) * 3 + scan(x, row);"
                 "last(x, y) = scan(x, y) + second(x, y); second.compute_root(); scan.compute_root();");
    f = wf_func_find(wf, "first"), g = wf_func_find(wf, "second");
    scan = wf_func_find(wf, "scan"), out = wf_func_find(wf, "last");
    x = wf_var_find(wf, "x"), y = wf_var_find(wf, "y"), inner = wf_var_find(wf, "inner");
    r = wf_rdom_find(wf, "row");
}

/* Compiles, runs on 10 x 10 if it can, and frees everything. */
static wf_status outcome(void)
{
    wf_pipeline *pipeline = wf_compile(wf, "host", out);
    wf_buffer *buffer = wf_buffer_new(WF_I32, 10, 10);
    wf_status status = pipeline ? wf_run(pipeline, buffer) : wf_last_status();
    wf_buffer_free(buffer);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return status;
}

static void expect_refusal(int line, const char *func, const char *loop)
{
    char place[sizeof __FILE__ + 16];
    snprintf(place, sizeof place, "%s:%d: ", __FILE__, line);
    wf_status status = outcome();
    const char *lacks = lacking((const char *[]){place, "schedule", func, loop, NULL});
    cr_expect(status == WF_ERROR_SCHEDULE || status == WF_ERROR_BOUNDS, "line %d gives status %d", line, status);
    cr_expect_null(lacks, "no '%s' in: %s", lacks, wf_last_error());
}

#define REFUSED(directives, func, loop) (define(), (void)(directives), expect_refusal(__LINE__, func, loop))

Test(refusals, need_a_schedule_that_is_at_fault)
{
    define();
    ASSERT_OK(outcome());
}

Test(refusals, of_loops)
{
    REFUSED(wf_parallel(g, inner), "second", "inner");
    REFUSED(wf_split(g, x, x, inner, 0), "second", "'x'");
    REFUSED(wf_split(g, x, y, inner, 4), "second", "'y'");
    REFUSED(wf_reorder(g, x, x), "second", "'x'");
    REFUSED(wf_vectorize(g, x), "second", " x");
    REFUSED(wf_unroll(out, y), "last", " y");
    REFUSED(wf_gpu_blocks(out, y), "last", " y");
}

Test(refusals, of_updates)
{
    REFUSED(wf_parallel(wf_update(scan), r), "scan", "row");
    REFUSED(wf_vectorize(wf_update(scan), r, 4), "scan", "row");
    REFUSED(wf_parallel(wf_atomic(wf_update(scan)), r), "scan", "row");
    REFUSED(wf_rfactor(wf_update(scan), r, inner), "scan", "");
    REFUSED(wf_unroll(wf_update(scan), r, 2, WF_ROUND_UP), "scan", "row");
    REFUSED(wf_unroll(wf_update(scan), x, 2, WF_SHIFT_INWARDS), "scan", "'x'");
}

Test(refusals, of_places)
{
    REFUSED(wf_compute_at(f, g, inner), "first", "inner");
    REFUSED(wf_compute_at(f, out, y), "first", " y");
    REFUSED(wf_compute_at(g, out, y), "second", " y");
    REFUSED(wf_store_at(wf_compute_at(f, g, y), g, x), "first", " x");
    REFUSED(wf_hoist_storage(wf_compute_at(f, g, y), g, x), "first", " x");
    REFUSED(wf_store_root(wf_compute_at(f, wf_parallel(g, y), y)), "first", " y");
    REFUSED(wf_compute_with(g, wf_compute_root(f), y), "second", "first");
    REFUSED(wf_ring_buffer(wf_compute_root(f), 2), "first", "ring");
}

Test(refusals, of_sizes)
{
    REFUSED(wf_bound(g, x, 0, 9), "second", " x");
    REFUSED(wf_bound_extent(g, x, 9), "second", " x");
    REFUSED(wf_bound_storage(g, x, 9), "second", " x");
    REFUSED(wf_fold_storage(g, y, 4), "second", " y");
    REFUSED(wf_align_bounds(out, x, 4), "last", "(x)");
    REFUSED(wf_vectorize(out, x, 4, WF_ROUND_UP), "last", " x");
}

Test(rfactor, a_run_with_too_many_points_for_one_loop_is_refused)
{
    wf_pipeline *pipeline = build("param n: i32; rdom r(0, n, 0, n); f(x) += 1 + r.x * 0; output f;\n"
                                  "f.update().fuse(r.x, r.y, a).split(a, b, c, 4).rfactor(c, u).compute_root();");
    wf_buffer *total = wf_buffer_new(WF_I32, 1);
    EXPECT_ERROR(wf_run(pipeline, 65536, total), WF_ERROR_LIMIT, "case.weft:2:", "rfactor of f", "4294967296 points");
    ASSERT_OK(wf_run(pipeline, 7, total));
    cr_expect_eq(AT(int32_t, total, 0), 49);
    wf_buffer_free(total);
    wf_pipeline_free(pipeline);
}
