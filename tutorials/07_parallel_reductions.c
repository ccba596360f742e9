/* Parallel reductions: rfactor and atomic. */
#include "check.h"

enum { SIDE = 300, BINS = 4 };

typedef void Schedule(wf_func *count, wf_rdom *r);

/* Two rows may add to the same bin, so running them at once is a race. */
static void with_a_race(wf_func *count, wf_rdom *r)
{
    wf_parallel(wf_update(count), wf_y(r));
}

/* atomic makes each addition indivisible. It needs no more memory, but threads that want the same bin take turns. */
static void with_atomics(wf_func *count, wf_rdom *r)
{
    wf_parallel(wf_atomic(wf_update(count)), wf_y(r));
}

/* rfactor gives each strip of rows a histogram of its own, in a new Func, and makes the update add those up. Weft
 * proves that the operator allows this, as sums, products, min, max, bitwise operators and argmax do. */
static void with_partial_results(wf_func *count, wf_rdom *r)
{
    wf_context *wf = wf_context_of(count);
    wf_var *rows = wf_var_new(wf, "rows"), *row = wf_var_new(wf, "row"), *strip = wf_var_new(wf, "strip");
    wf_split(wf_update(count), wf_y(r), rows, row, 32);
    wf_func *partial = wf_compute_root(wf_rfactor(wf_update(count), rows, strip));
    wf_parallel(wf_update(partial), strip);
}

static wf_status try_schedule(Schedule *schedule)
{
    wf_context *wf = wf_context_new();
    wf_rdom *r = wf_rdom_new(wf, "r", 0, SIDE, 0, SIDE);
    wf_func *count = wf_func_new(wf, "count");
    wf_define(wf_at(count, wf_var_new(wf, "i")), 0);
    wf_define_add(wf_at(count, wf_mod(wf_add(wf_x(r), wf_y(r)), BINS)), 1);
    schedule(count, r);

    wf_pipeline *pipeline = wf_compile(wf, "host", count);
    wf_buffer *out = wf_buffer_new(WF_I32, BINS);
    wf_status status = pipeline ? wf_run(pipeline, out) : wf_last_status();
    for (int bin = 0; status == WF_OK && bin < BINS; bin++)
        CHECK(AT(int32_t, out, bin) == SIDE * SIDE / BINS);

    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return status;
}

int main(void)
{
    CHECK(try_schedule(with_a_race) == WF_ERROR_SCHEDULE);
    puts(wf_last_error());
    CHECK(try_schedule(with_atomics) == WF_OK);
    CHECK(try_schedule(with_partial_results) == WF_OK);
    return 0;
}
