/* Reductions and updates: a histogram, its running sum, and a sum over a disc. */
#include "check.h"

/* Runs a Func of one dimension and type i32 on the picture. */
static wf_buffer *compute(wf_func *func, const wf_buffer *picture, int extent)
{
    wf_pipeline *pipeline = wf_compile(wf_context_of(func), "host", func);
    wf_buffer *out = wf_buffer_new(WF_I32, extent);
    CHECK(pipeline && wf_run(pipeline, picture, out) == WF_OK);
    wf_pipeline_free(pipeline);
    return out;
}

int main(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *i = wf_var_new(wf, "i");
    wf_func *src = wf_input_new(wf, "src", WF_U8, x, y);

    /* An RDom is a box to loop over, with a min and an extent for each dimension. */
    wf_rdom *pixel = wf_rdom_new(wf, "pixel", 0, wf_width(src), 0, wf_height(src));

    /* A Func's first definition is pure. Later ones are updates, which may write wherever they like. */
    wf_func *count = wf_func_new(wf, "count");
    wf_define(wf_at(count, i), 0);
    wf_define_add(wf_at(count, wf_at(src, wf_x(pixel), wf_y(pixel))), 1);

    /* An update runs through its RDom in order, so it can read what it has just written. */
    wf_rdom *bin = wf_rdom_new(wf, "bin", 1, 255);
    wf_func *up_to = wf_func_new(wf, "up_to");
    wf_define(wf_at(up_to, i), wf_at(count, i));
    wf_define_add(wf_at(up_to, bin), wf_at(up_to, wf_sub(bin, 1)));

    /* wf_where restricts a domain, and wf_sum is a reduction inside an expression. */
    wf_rdom *disc = wf_rdom_new(wf, "disc", -1, 3, -1, 3);
    wf_where(disc, wf_le(wf_add(wf_pow(wf_x(disc), 2), wf_pow(wf_y(disc), 2)), 1));
    wf_func *around = wf_func_new(wf, "around");
    wf_define(wf_at(around, x), wf_sum(wf_i32(wf_at(src, wf_add(x, 1, wf_x(disc)), wf_add(1, wf_y(disc))))));

    /* Each definition is a stage with a schedule of its own. A Func stands for its first. */
    wf_vectorize(wf_compute_root(count), i, 8);
    wf_unroll(wf_update(count), wf_x(pixel), 4);

    wf_buffer *picture = wf_buffer_new(WF_U8, 10, 6);
    for (int row = 0; row < 6; row++)
        for (int column = 0; column < 10; column++)
            AT(uint8_t, picture, column, row) = (uint8_t)column;

    wf_buffer *totals = compute(up_to, picture, 256), *sums = compute(around, picture, 8);
    CHECK(AT(int32_t, totals, 0) == 6 && AT(int32_t, totals, 4) == 30 && AT(int32_t, totals, 255) == 60);
    CHECK(AT(int32_t, sums, 3) == 5 * 4);

    /* Each step of the running sum needs the one before it, so a schedule that runs them at once is refused. */
    wf_parallel(wf_update(up_to), bin);
    CHECK(!wf_compile(wf, "host", up_to) && wf_last_status() == WF_ERROR_SCHEDULE);
    puts(wf_last_error());

    wf_buffer_free(sums);
    wf_buffer_free(totals);
    wf_buffer_free(picture);
    wf_context_free(wf);
    return 0;
}
