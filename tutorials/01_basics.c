/* Basics: define a Func, compile it and run it. */
#include "check.h"

int main(void)
{
    /* A context owns everything that describes a pipeline, so none of that is freed piece by piece. */
    wf_context *wf = wf_context_new();

    /* Vars are coordinates, and a Param is a number that each run supplies. */
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_param *slope = wf_param_new(wf, "slope", WF_I32);

    /* A Func has a value at every coordinate. This says ramp(x, y) = x + slope * y, and computes nothing yet. */
    wf_func *ramp = wf_func_new(wf, "ramp");
    wf_define(wf_at(ramp, x, y), wf_add(x, wf_mul(slope, y)));

    /* A context keeps its first error, so this one check covers all of the calls above. */
    wf_pipeline *pipeline = wf_compile(wf, "host", ramp);
    CHECK(pipeline);

    /* The pipeline is machine code now, and needs the context no more. */
    wf_context_free(wf);

    /* A run takes the inputs and Params in the order of their declaration, and then the outputs. */
    wf_buffer *out = wf_buffer_new(WF_I32, 8, 4);
    CHECK(wf_run(pipeline, 100, out) == WF_OK);
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 8; column++)
            CHECK(AT(int32_t, out, column, row) == column + 100 * row);

    /* The output's bounds say what is computed. This view has the same memory, at x from -50 to -43. */
    wf_buffer *moved = wf_buffer_translate(out, 0, -50);
    CHECK(wf_run(pipeline, 1000, moved) == WF_OK);
    CHECK(AT(int32_t, moved, -50, 2) == 1950);

    wf_buffer_free(moved);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return 0;
}
