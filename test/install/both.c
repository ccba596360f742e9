/* The macros, in a program that is both C and C++. */
#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

static int twice(int value)
{
    return 2 * value;
}

static wf_status fill_with_ones(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                                wf_buffer *const *outputs)
{
    (void)user, (void)scalars, (void)inputs;
    int32_t *values = (int32_t *)wf_buffer_data(outputs[0]);
    for (int i = 0; i < wf_buffer_extent(outputs[0], 0); i++)
        values[i * wf_buffer_stride(outputs[0], 0)] = 1;
    return WF_OK;
}

static bool can_use_fields(void)
{
    wf_queue *queue = wf_queue_new(NULL);
    wf_context *wf = wf_context_new();
    wf_var *i = wf_var_new(wf, "i");
    wf_field *field = wf_field_new_dense(queue, "squares", WF_I32, 8);
    wf_define(wf_at(wf_field_func(wf, field, i), i), wf_mul(i, i));
    bool is_declared = wf_inout_new(wf, "spare", WF_F32, i) != NULL;
    wf_launch(wf_kernel_new(queue, wf, "fill"));
    int32_t last = 7;
    const int32_t *square = (const int32_t *)wf_field_const_element(field, &last);
    bool is_right = is_declared && square && *square == 49;
    is_right &= wf_queue_get_counters(queue).launched_tasks > 0;
    wf_context_free(wf);
    wf_queue_free(queue);
    return is_right;
}

int main(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    wf_func *src = wf_input_new(wf, "src", WF_I32, x), *ones = wf_func_new(wf, "ones"), *out = wf_func_new(wf, "out");
    wf_param *gain = wf_param_new(wf, "gain", WF_F32);
    wf_extern callbacks = {fill_with_ones, NULL, NULL};
    wf_define(wf_at(ones, x), wf_call(wf_extern_new(wf, "fill_with_ones", &callbacks, WF_I32)));
    wf_expr even = wf_call(wf_function_new(wf, "twice", twice, WF_I32, WF_I32), x);
    wf_define(wf_at(out, x), wf_i32(wf_mul(wf_add(wf_at(src, x), wf_at(ones, x), even, 3u), gain, 0.5)));
    wf_compute_root(ones);
    wf_vectorize(wf_compute_root(out), x, wf_lanes(WF_I32), WF_GUARD_WITH_IF);
    wf_autoschedule(wf, "host", NULL, out);
    wf_pipeline *pipeline = wf_compile(wf, "host", out);
    wf_free(wf_to_text(wf, WF_TEXT_ALL));
    wf_context_free(wf);
    if (strcmp(wf_version(), WF_VERSION) != 0)
        return 1;

    int width = 20;
    wf_buffer *input = wf_buffer_new(WF_I32, width), *output = wf_buffer_new(WF_I32, width);
    wf_status status = wf_run(pipeline, input, 4.0f, output);
    if (status != WF_OK)
        fprintf(stderr, "%s\n", wf_last_error());
    return status != WF_OK || ((const int32_t *)wf_buffer_const_data(output))[19] != 84 || !can_use_fields();
}
