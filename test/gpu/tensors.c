/* Buffers that share their memory with DLPack tensors, in runs on the host and on a device. */
#include "gpu/device.h"

#include <weft/dlpack.h>

/* As much of DLPack's struct as these tests look at. */
typedef struct DLManagedTensorVersioned {
    uint32_t version[2];
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    int32_t *data;
} Tensor;

enum { LENGTH = 32, READ_ONLY = 1 };

TestSuite(tensors, .fini = close_device);

static wf_pipeline *compile_increment(const char *target)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input src(x): i32; f(x) = src(x) + 1; output f;");
    if (strcmp(target, test_target()) == 0)
        wf_parse(wf, "f.gpu_tile(x, t, 8);");
    wf_pipeline *pipeline = wf_compile_array(wf, target, NULL, 0);
    wf_context_free(wf);
    cr_assert_not_null(pipeline, "%s", wf_last_error());
    return pipeline;
}

/* Of zeros, which `memory` shows too. */
static wf_buffer *import(wf_buffer **memory, uint64_t flags)
{
    *memory = wf_buffer_new(WF_I32, LENGTH);
    Tensor *tensor = wf_buffer_to_dlpack(*memory);
    tensor->flags = flags;
    return wf_buffer_from_dlpack(tensor);
}

static void expect_read_only(wf_status status)
{
    cr_expect(status == WF_ERROR_ARGUMENT && strstr(wf_last_error(), "read-only"), "%s", wf_last_error());
}

Test(tensors, a_read_only_one_is_only_an_input)
{
    wf_buffer *memory, *fixed = import(&memory, READ_ONLY), *other = wf_buffer_new(WF_I32, LENGTH);
    const char *targets[] = {"interp", "host", test_target()};
    for (int i = 0; i < 3; i++) {
        wf_pipeline *increment = compile_increment(targets[i]);
        ASSERT_OK(wf_run(increment, fixed, other));
        expect_read_only(wf_run(increment, other, fixed));
        wf_pipeline_free(increment);
    }
    expect_read_only(wf_buffer_device_data(fixed, test_api(), &(wf_device_pointer){0}));
    wf_buffer_free(fixed);
    cr_expect(AT(int32_t, other, 5) == 1 && AT(int32_t, memory, 5) == 0);
    wf_buffer_free(other);
    wf_buffer_free(memory);
}

Test(tensors, no_kernel_or_field_writes_a_read_only_one)
{
    wf_buffer *memory, *fixed = import(&memory, READ_ONLY);
    const char *targets[] = {"host", test_target()};
    for (int i = 0; i < 2; i++) {
        wf_queue *queue = wf_queue_new(&(wf_queue_options){.target = targets[i]});
        wf_context *wf = wf_context_new();
        wf_var *x = wf_var_new(wf, "x");
        wf_func *cells = wf_inout_new(wf, "cells", WF_I32, x);
        wf_define(wf_at(cells, x), 7);
        expect_read_only(wf_launch(wf_kernel_new(queue, wf, "fill"), fixed));
        expect_read_only(wf_field_to_buffer(wf_field_new_dense(queue, "line", WF_I32, LENGTH), fixed));
        wf_context_free(wf);
        wf_queue_free(queue);
    }
    wf_buffer_free(fixed);
    cr_expect_eq(AT(int32_t, memory, 5), 0);
    wf_buffer_free(memory);
}

Test(tensors, an_exported_one_stays_in_step_with_runs)
{
    wf_pipeline *increment = compile_increment(test_target());
    wf_buffer *in = wf_buffer_new(WF_I32, LENGTH), *out = wf_buffer_new(WF_I32, LENGTH);
    Tensor *source = wf_buffer_to_dlpack(in), *result = wf_buffer_to_dlpack(out);
    for (int32_t round = 1; round <= 3; round++) {
        if (round == 2)
            ASSERT_OK(wf_buffer_to_device(in, test_api()) || wf_buffer_to_device(out, test_api()));
        source->data[5] = round;
        ASSERT_OK(wf_run(increment, in, out));
        cr_expect_eq(result->data[5], round + 1);
    }
    source->deleter(source);
    result->deleter(result);
    ASSERT_OK(wf_run(increment, in, out));
    wf_device_clear_counters();
    ASSERT_OK(wf_run(increment, in, out));
    EXPECT_COPIES(0, 0, 0, 0);
    wf_buffer_free(in);
    wf_buffer_free(out);
    wf_pipeline_free(increment);
}

Test(tensors, an_imported_one_gets_its_results_when_it_is_given_back)
{
    wf_pipeline *increment = compile_increment(test_target());
    wf_buffer *memory, *out = import(&memory, 0), *in = wf_buffer_new(WF_I32, LENGTH);
    ASSERT_OK(wf_buffer_to_device(out, test_api()) || wf_run(increment, in, out));
    wf_buffer_free(out);
    cr_expect_eq(AT(int32_t, memory, 5), 1);
    wf_buffer_free(in);
    wf_buffer_free(memory);
    wf_pipeline_free(increment);
}
