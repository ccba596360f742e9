/* Kernels with more arguments than a device takes as their own. */
#include "gpu/device.h"

TestSuite(arguments, .fini = close_device);

enum { WIDTH = 8, MOST = 1200 };

/* Adds up Params of every size and inputs, the nth of which is n % 100 and n + x. */
static wf_status check_sum(int params, int inputs)
{
    static const char *const types[] = {"f64", "u8", "f32", "i16", "i64", "f16"};
    static wf_argument arguments[MOST];
    wf_context *wf = wf_context_new();
    int64_t total = 0;
    for (int i = 0; i < params + inputs; i++) {
        if (i < params)
            wf_parsef(wf, "param p%d: %s = %d; t%d(x) = max(i64(p%d), i64(x) - 9);", i, types[i % 6], i % 100, i, i);
        else
            wf_parsef(wf, "input in%d(x): i32; t%d(x) = i64(in%d(x));", i, i, i);
        wf_parsef(wf, i ? "s%d(x) = t%d(x) + s%d(x);" : "s%d(x) = t%d(x) + %d + 1;", i, i, i - 1);
        total += i < params ? i % 100 : i;
    }
    wf_parsef(wf, "sum_of_all(x) = s%d(x);", params + inputs - 1);
    wf_pipeline *pipeline = build_in(wf, test_target(), "sum_of_all.gpu_tile(x, t, 4); output sum_of_all;");

    /* Each input starts at another offset into one buffer's memory. */
    wf_buffer *ramp = wf_buffer_new(WF_I32, MOST + WIDTH), *out = wf_buffer_new(WF_I64, WIDTH), *views[MOST] = {0};
    for (int i = 0; i < MOST + WIDTH; i++)
        AT(int32_t, ramp, i) = i;
    for (int i = 0; i < params + inputs; i++) {
        views[i] = i < params ? NULL : wf_buffer_translate(ramp, 0, -i);
        arguments[i] = views[i] ? wf_argument_buffer(views[i]) : wf_argument_default();
    }
    arguments[params + inputs] = wf_argument_buffer(out);
    wf_status status = wf_run_array(pipeline, arguments, params + inputs + 1);
    for (int x = 0; x < WIDTH && status == WF_OK; x++)
        cr_expect_eq(AT(int64_t, out, x), total + inputs * x, "%d Params and %d inputs", params, inputs);
    for (int i = 0; i < params + inputs; i++)
        wf_buffer_free(views[i]);
    wf_buffer_free(ramp);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return status;
}

Test(arguments, many_params)
{
    ASSERT_OK(check_sum(1100, 3));
}

Test(arguments, many_buffers)
{
    ASSERT_OK(check_sum(2, 100));
}

/* No buffer can hold an OpenCL memory object. */
Test(arguments, more_buffers_than_opencl_takes)
{
    if (test_api() == WF_CUDA)
        ASSERT_OK(check_sum(0, 600));
    else
        EXPECT_ERROR(check_sum(0, 600), WF_ERROR_LIMIT, "sum_of_all", "601 buffers in a kernel");
}
