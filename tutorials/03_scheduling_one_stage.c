/* Scheduling one stage: the order of its loops, vectors and threads. No schedule changes the result.
 * scheduling.md has a moving picture of each of these schedules. */
#include "check.h"

typedef void Schedule(wf_func *f, wf_var *x, wf_var *y);

/* A stage starts with one loop for each Var, the first innermost. Directives list loops innermost first, too. */
static void by_columns(wf_func *f, wf_var *x, wf_var *y)
{
    wf_reorder(f, y, x);
}

/* A split makes two loops of one. The factor need not divide the extent, nor be smaller than it. */
static void in_unrolled_pairs(wf_func *f, wf_var *x, wf_var *y)
{
    wf_context *wf = wf_context_of(f);
    wf_var *pair = wf_var_new(wf, "pair"), *half = wf_var_new(wf, "half");
    wf_split(f, y, pair, half, 2);
    wf_reorder(f, half, x);
    wf_unroll(f, half);
}

/* With a factor, these split by themselves. wf_lanes is as many as fill one of the target's vectors. */
static void vectors_on_all_cores(wf_func *f, wf_var *x, wf_var *y)
{
    wf_vectorize(f, x, wf_lanes(WF_I32));
    wf_parallel(f, y, 8);
}

/* A tile splits two loops and puts the inner halves inside. Fusing the outer halves gives one loop over tiles. */
static void tiles_on_all_cores(wf_func *f, wf_var *x, wf_var *y)
{
    wf_context *wf = wf_context_of(f);
    wf_var *xi = wf_var_new(wf, "xi"), *yi = wf_var_new(wf, "yi"), *tile = wf_var_new(wf, "tile");
    wf_tile(f, x, y, xi, yi, 32, 8);
    wf_fuse(f, x, y, tile);
    wf_vectorize(wf_parallel(f, tile), xi, 8); /* a directive gives its Func back, so they nest */
}

static void try_schedule(const char *name, Schedule *schedule)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *product = wf_func_new(wf, "product");
    wf_define(wf_at(product, x, y), wf_mul(x, y));
    schedule(product, x, y);

    /* The loop nest that the schedule describes. */
    char *loops = wf_show(wf, "host", WF_LISTING_LOOPS, product);
    CHECK(loops);
    printf("%s:\n%s\n", name, loops);
    free(loops);

    wf_pipeline *pipeline = wf_compile(wf, "host", product);
    CHECK(pipeline);
    for (int size = 3; size < 100; size *= 5) {
        wf_buffer *out = wf_buffer_new(WF_I32, size, size);
        CHECK(wf_run(pipeline, out) == WF_OK);
        for (int row = 0; row < size; row++)
            for (int column = 0; column < size; column++)
                CHECK(AT(int32_t, out, column, row) == column * row);
        wf_buffer_free(out);
    }
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
}

int main(void)
{
    try_schedule("by columns", by_columns);
    try_schedule("in unrolled pairs", in_unrolled_pairs);
    try_schedule("vectors on all cores", vectors_on_all_cores);
    try_schedule("tiles on all cores", tiles_on_all_cores);
    return 0;
}
