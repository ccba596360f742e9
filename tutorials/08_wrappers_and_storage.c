/* Wrappers, storage and specialize: a transposition by blocks, with a quicker way for one value of a Param. */
#include "check.h"

enum { WIDTH = 50, HEIGHT = 21 };

static wf_pipeline *compile_transpose(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *xi = wf_var_new(wf, "xi"), *yi = wf_var_new(wf, "yi");
    wf_func *src = wf_input_new(wf, "src", WF_I32, x, y);
    wf_param *divisor = wf_param_new(wf, "divisor", WF_I32);
    wf_func *turned = wf_func_new(wf, "turned");
    wf_define(wf_at(turned, x, y), wf_div(wf_at(src, y, x), divisor));

    wf_vectorize(wf_tile(turned, x, y, xi, yi, 8, 8), xi);

    /* wf_in puts a new Func between a producer and its consumers, which is something to schedule where there was
     * nothing. This one copies a block of the input for each tile, reading along the input's rows. wf_clone_in is its
     * cousin: it gives some consumers their own copy of a Func. */
    wf_func *block = wf_in(src, turned);
    wf_compute_at(block, turned, x);

    /* The order in memory is apart from the order of the loops. With y innermost, the tile loads whole vectors. */
    wf_reorder_storage(block, y, x);
    wf_store_in(block, WF_STACK);

    /* Allocate once for each row of tiles, and not for each tile. */
    wf_hoist_storage(block, turned, y);

    /* A specialization starts as a copy of the schedule so far, and serves the runs where its condition holds. In this
     * one the compiler knows the divisor, and the division vanishes. */
    wf_unroll(wf_specialize(turned, wf_eq(divisor, 1)), yi);

    wf_pipeline *pipeline = wf_compile(wf, "host", turned);
    wf_context_free(wf);
    return pipeline;
}

int main(void)
{
    wf_pipeline *transpose = compile_transpose();
    CHECK(transpose);
    wf_buffer *in = wf_buffer_new(WF_I32, HEIGHT, WIDTH), *out = wf_buffer_new(WF_I32, WIDTH, HEIGHT);
    int32_t *elements = wf_buffer_data(in);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        elements[i] = i;

    for (int divisor = 1; divisor <= 3; divisor++) {
        CHECK(wf_run(transpose, in, divisor, out) == WF_OK);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                CHECK(AT(int32_t, out, x, y) == AT(int32_t, in, y, x) / divisor);
    }

    wf_buffer_free(out);
    wf_buffer_free(in);
    wf_pipeline_free(transpose);
    return 0;
}
