#include "fields/rig.h"

#include <stdlib.h>

wf_queue *queue;

bool is_on_gpu(void)
{
    return getenv("WEFT_TEST_TARGET");
}

void start_queue(unsigned without)
{
    start_seeded_queue(without, 0);
}

void start_seeded_queue(unsigned without, uint64_t seed)
{
    char target[64];
    snprintf(target, sizeof target, "%s-verify", is_on_gpu() ? getenv("WEFT_TEST_TARGET") : "host");
    wf_queue_free(queue);
    queue = wf_queue_new(&(wf_queue_options){target, without, seed});
    wf_queue_set_profiling(queue, true);
    cr_assert_not_null(queue, "%s", wf_last_error());
}

void set_up(void)
{
    start_queue(0);
}

void tear_down(void)
{
    wf_queue_free(queue);
    wf_device_close(WF_CUDA);
    wf_device_close(WF_OPENCL);
}

wf_context *context_of(wf_field *const *fields)
{
    wf_context *wf = wf_context_new();
    wf_var *vars[] = {wf_var_new(wf, "i"), wf_var_new(wf, "j"), wf_var_new(wf, "k")};
    for (wf_field *const *field = fields; *field; field++) {
        wf_func *func = wf_field_func_array(WF_HERE, wf, *field, vars, wf_layout_rank(wf_field_layout(*field)));
        if (field == fields && wf_func_rank(func))
            wf_active(func, "cell");
    }
    return wf;
}

wf_kernel *try_kernel(wf_context *wf, const char *text)
{
    wf_parse_named(wf, "test.weft", text, strlen(text));
    wf_kernel *kernel = wf_kernel_new(queue, wf, "tested");
    wf_context_free(wf);
    return kernel;
}

wf_kernel *made(wf_kernel *kernel)
{
    cr_assert_not_null(kernel, "%s", wf_last_error());
    return kernel;
}

static void *found(const void *element)
{
    cr_assert_not_null(element, "%s", wf_last_error());
    return (void *)element;
}

int32_t int_at(const wf_field *field, const int32_t *coordinates)
{
    return *(int32_t *)found(wf_field_const_element(field, coordinates));
}

float float_at(const wf_field *field, const int32_t *coordinates)
{
    return *(float *)found(wf_field_const_element(field, coordinates));
}

void set_int(wf_field *field, const int32_t *coordinates, int32_t value)
{
    *(int32_t *)found(wf_field_element(field, coordinates)) = value;
}

void set_float(wf_field *field, const int32_t *coordinates, float value)
{
    *(float *)found(wf_field_element(field, coordinates)) = value;
}

wf_layout_usage usage_of(const wf_field *field)
{
    wf_layout_usage usage;
    OK(wf_layout_get_usage(wf_field_layout(field), &usage));
    return usage;
}

wf_queue_counters take_counters(void)
{
    OK(wf_queue_sync(queue));
    wf_queue_counters counters = wf_queue_get_counters(queue);
    wf_queue_clear_counters(queue);
    return counters;
}
