/* Tuples and several outputs. */
#include "check.h"

int main(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *src = wf_input_new(wf, "src", WF_U8, x, y);
    wf_rdom *r = wf_rdom_new(wf, "r", 0, wf_width(src));
    wf_expr sample = wf_at(src, r, y);

    /* A Func's value may be a tuple, of any types. An update reads all of the old elements before it writes any. */
    wf_func *range = wf_func_new(wf, "range");
    wf_define(wf_at(range, y), wf_tuple(wf_u8(255), wf_u8(0)));
    wf_expr low = wf_element(wf_at(range, y), 0), high = wf_element(wf_at(range, y), 1);
    wf_define(wf_at(range, y), wf_tuple(wf_min(low, sample), wf_max(high, sample)));

    /* wf_argmax gives a tuple too: the place, and then the value. */
    wf_func *peak = wf_func_new(wf, "peak");
    wf_define(wf_at(peak, y), wf_element(wf_argmax(sample), 0));

    /* One pipeline can have several outputs. */
    wf_pipeline *pipeline = wf_compile(wf, "host", range, peak);
    CHECK(pipeline);
    wf_context_free(wf);

    uint8_t rows[2][4] = {{5, 9, 2, 9}, {7, 3, 4, 8}};
    wf_buffer *in = wf_buffer_wrap(rows, WF_U8, 2, (wf_dimension[]){{0, 4, 1}, {0, 2, 4}});

    /* Each output, and each element of a tuple, has a buffer of its own. */
    wf_buffer *lows = wf_buffer_new(WF_U8, 2), *highs = wf_buffer_new(WF_U8, 2), *peaks = wf_buffer_new(WF_I32, 2);
    CHECK(wf_run(pipeline, in, lows, highs, peaks) == WF_OK);
    CHECK(AT(uint8_t, lows, 0) == 2 && AT(uint8_t, highs, 0) == 9);
    CHECK(AT(uint8_t, lows, 1) == 3 && AT(uint8_t, highs, 1) == 8);
    CHECK(AT(int32_t, peaks, 0) == 1 && AT(int32_t, peaks, 1) == 3); /* the first of equals wins */

    wf_buffer_free(peaks);
    wf_buffer_free(highs);
    wf_buffer_free(lows);
    wf_buffer_free(in);
    wf_pipeline_free(pipeline);
    return 0;
}
