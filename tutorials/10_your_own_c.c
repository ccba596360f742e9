/* Your own C code in a pipeline: scalar functions, and extern stages that fill a whole buffer. */
#include "check.h"

#include <math.h>

enum { MAX_WIDTH = 256 };

static int ascending(const void *a, const void *b)
{
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* What sorting needs of its input: the same rows, but all of each. The stage's one scalar argument is the width. */
static wf_status whole_rows(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed)
{
    (void)user, (void)wanted;
    needed[0].min[0] = 0;
    needed[0].extent[0] = scalars[0].i32;
    return WF_OK;
}

/* Fills whatever part is asked for. Any result but WF_OK ends the run. */
static wf_status sort_rows(void *user, const wf_scalar *scalars, const wf_buffer *const *in, wf_buffer *const *out)
{
    (void)user;
    int width = scalars[0].i32, left = wf_buffer_min(out[0], 0), top = wf_buffer_min(out[0], 1);
    if (width > MAX_WIDTH || left < 0 || left + wf_buffer_extent(out[0], 0) > width)
        return WF_ERROR_ARGUMENT;
    for (int y = top; y < top + wf_buffer_extent(out[0], 1); y++) {
        /* The buffers may have any strides, and wf_buffer_copy goes by coordinates. */
        float values[MAX_WIDTH];
        wf_buffer *row = wf_buffer_wrap(values, WF_F32, 2, (wf_dimension[]){{0, width, 1}, {y, 1, width}});
        wf_status status = row ? wf_buffer_copy(row, in[0]) : WF_ERROR_MEMORY;
        wf_buffer_free(row);
        if (status != WF_OK)
            return status;
        qsort(values, (size_t)width, sizeof *values, ascending);
        for (int x = left; x < left + wf_buffer_extent(out[0], 0); x++)
            AT(float, out[0], x, y) = values[x];
    }
    return WF_OK;
}

int main(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *src = wf_input_new(wf, "src", WF_F32, x, y);

    /* A scalar function is declared with its result's type and then its arguments'. Any thread may call it. */
    wf_function *cube_root = wf_function_new(wf, "cube_root", cbrtf, WF_F32, WF_F32);
    wf_func *roots = wf_func_new(wf, "roots");
    wf_define(wf_at(roots, x, y), wf_call(cube_root, wf_at(src, x, y)));

    /* An extern stage takes whole Funcs and scalars, and its call is all of a definition. */
    const wf_extern callbacks = {.fill = sort_rows, .bounds = whole_rows};
    wf_func *sorted = wf_func_new(wf, "sorted"), *median = wf_func_new(wf, "median");
    wf_define(wf_at(sorted, x, y), wf_call(wf_extern_new(wf, "sort_rows", &callbacks, WF_F32), roots, wf_width(src)));
    wf_define(wf_at(median, y), wf_at(sorted, wf_div(wf_width(src), 2), y));

    /* It is placed like any other Func: here, a row at a time on all cores. */
    wf_parallel(median, y);
    wf_compute_at(sorted, median, y);
    wf_compute_at(roots, median, y);
    wf_pipeline *pipeline = wf_compile(wf, "host", median);
    CHECK(pipeline);
    wf_context_free(wf);

    float cubes[2][5] = {{125, 1, 64, 8, 27}, {1000, 0, 343, 512, -1}};
    wf_buffer *in = wf_buffer_wrap(cubes, WF_F32, 2, (wf_dimension[]){{0, 5, 1}, {0, 2, 5}});
    wf_buffer *out = wf_buffer_new(WF_F32, 2);
    CHECK(wf_run(pipeline, in, out) == WF_OK);
    CHECK(fabsf(AT(float, out, 0) - 3) < 1e-5f && fabsf(AT(float, out, 1) - 7) < 1e-5f);

    wf_buffer_free(out);
    wf_buffer_free(in);
    wf_pipeline_free(pipeline);
    return 0;
}
