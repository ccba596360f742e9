/* What only the stand-in for libcuda can show: driver failures, two devices, and a user's own context. */
#include "libcuda/standin.h"
#include "apps/frame_sums.h"
#include "gpu/device.h"

static void expect_nothing_left(void)
{
    wf_device_close(WF_CUDA);
    cr_expect_eq(standin_counts().live, 0);
    cr_expect_eq(standin_counts().mistakes, 0);
}

TestSuite(standin, .fini = expect_nothing_left);

static wf_pipeline *frame_sums(bool to_device)
{
    wf_pipeline *pipeline = compile_frame_sums((FrameSums){to_device, true, 1}, "cuda-sm_75");
    cr_assert_not_null(pipeline, "%s", wf_last_error());
    return pipeline;
}

Test(standin, any_call_may_fail)
{
    for (int to_device = 0; to_device < 2; to_device++) {
        wf_pipeline *pipeline = frame_sums(to_device);
        long calls = 0;
        for (long failing = 0; failing <= calls; failing++) {
            wf_buffer *total = wf_buffer_new(WF_I32, 16, 16);
            long before = standin_counts().calls;
            standin_fail_call(failing);
            bool worked = wf_run(pipeline, total) == WF_OK && wf_buffer_to_host(total) == WF_OK;
            standin_fail_call(0);
            calls = failing ? calls : standin_counts().calls - before;
            cr_assert(worked ? frame_sums_are_right(total) : failing && strstr(wf_last_error(), "CUDA"), "call %ld: %s",
                      failing, wf_last_error());
            wf_buffer_free(total);
            expect_nothing_left();
        }
        wf_pipeline_free(pipeline);
    }
}

Test(standin, frames_are_copied_through_pinned_memory)
{
    for (int to_device = 0; to_device < 2; to_device++) {
        wf_pipeline *pipeline = frame_sums(to_device);
        wf_buffer *total = wf_buffer_new(WF_I32, 16, 16);
        ASSERT_OK(wf_run(pipeline, total));
        wf_pipeline_free(pipeline);
        wf_buffer_free(total);
    }
    cr_expect_eq(standin_counts().uploads + standin_counts().downloads, 2 * FRAME_COUNT);
    cr_expect_eq(standin_counts().pageable_copies, 0);
}

#define DOUBLE "input src(x): i32; twice(x) = src(x) * 2; twice.gpu_tile(x, t, 4); output twice;"

Test(standin, a_pipeline_and_its_buffers_move_to_another_device)
{
    wf_pipeline *pipeline = build_in(wf_context_new(), "cuda-sm_75", DOUBLE);
    wf_buffer *buffer = wf_buffer_new(WF_I32, 8);
    AT(int32_t, buffer, 7) = 3;
    for (int index = 0; index < 2; index++) {
        ASSERT_OK(wf_device_choose(WF_CUDA, index));
        ASSERT_OK(wf_run(pipeline, buffer, buffer));
    }
    cr_expect_eq(AT(int32_t, buffer, 7), 12);
    wf_buffer_free(buffer);
    wf_pipeline_free(pipeline);
}

Test(standin, a_run_keeps_its_place_in_the_users_stream)
{
    wf_device_handles own;
    wf_device_pointer data = {0};
    int32_t values[4] = {1, 2, 3, 4};
    cr_assert_not(cuInit(0) || cuCtxCreate_v2(&own.context, 0, 1) ||
                  cuStreamCreate(&own.stream, CU_STREAM_NON_BLOCKING) || cuMemAlloc_v2(&data.address, sizeof values));
    ASSERT_OK(wf_device_adopt(WF_CUDA, own));
    wf_pipeline *pipeline = build_in(wf_context_new(), "cuda", DOUBLE);
    wf_buffer *buffer = wf_buffer_wrap_device(WF_CUDA, data, WF_I32, 1, &(wf_dimension){0, 4, 1});
    cr_assert_not(cuMemcpyHtoDAsync_v2(data.address, values, sizeof values, own.stream));
    ASSERT_OK(wf_run(pipeline, buffer, buffer));
    cr_assert_not(cuMemcpyDtoHAsync_v2(values, data.address, sizeof values, own.stream) ||
                  cuStreamSynchronize(own.stream));
    cr_expect_arr_eq(values, ((int32_t[]){2, 4, 6, 8}), sizeof values);
    EXPECT_COPIES(0, 0, 0, 0);

    wf_device_close(WF_CUDA);
    EXPECT_ERROR(wf_run(pipeline, buffer, buffer), WF_ERROR_ARGUMENT, "another device");
    wf_buffer_free(buffer);
    wf_pipeline_free(pipeline);
    cr_expect_not(cuMemFree_v2(data.address) || cuStreamDestroy_v2(own.stream) || cuCtxDestroy_v2(own.context));
}

/* In the second schedule, other threads than the caller's launch some of the kernels. */
Test(standin, a_run_keeps_its_order_with_the_default_stream)
{
    static const char *const texts[] = {DOUBLE,
                                        "input src(x): i32; ahead(x) = src(x) * 2; twice(x) = ahead(x); output twice;"
                                        "ahead.compute_root().async().gpu_tile(x, t, 4); twice.gpu_tile(x, t, 4);"};
    wf_device_handles handles;
    wf_device_pointer from = {0}, to = {0};
    int32_t values[4];
    ASSERT_OK(wf_device_get_handles(WF_CUDA, &handles));
    cr_assert_not(cuCtxPushCurrent_v2(handles.context) || cuMemAlloc_v2(&from.address, sizeof values) ||
                  cuMemAlloc_v2(&to.address, sizeof values));
    wf_buffer *src = wf_buffer_wrap_device(WF_CUDA, from, WF_I32, 1, &(wf_dimension){0, 4, 1});
    wf_buffer *twice = wf_buffer_wrap_device(WF_CUDA, to, WF_I32, 1, &(wf_dimension){0, 4, 1});
    for (int i = 0; i < 2; i++) {
        wf_pipeline *pipeline = build_in(wf_context_new(), "cuda", texts[i]);
        cr_assert_not(cuMemcpyHtoD_v2(from.address, (int32_t[]){1, 2, 3, 4 + i}, sizeof values));
        ASSERT_OK(wf_run(pipeline, src, twice));
        cr_assert_not(cuMemcpyDtoH_v2(values, to.address, sizeof values));
        cr_expect_arr_eq(values, ((int32_t[]){2, 4, 6, 8 + 2 * i}), sizeof values);
        wf_pipeline_free(pipeline);
    }
    cr_assert_not(cuMemcpyHtoD_v2(from.address, (int32_t[]){9, 9, 9, 9}, sizeof values));
    cr_expect_eq(*(const int32_t *)wf_buffer_const_data(src), 9);
    wf_buffer_free(src);
    wf_buffer_free(twice);
    cr_expect_not(cuMemFree_v2(from.address) || cuMemFree_v2(to.address) || cuCtxPopCurrent_v2(NULL));
}
