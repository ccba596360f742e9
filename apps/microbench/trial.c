/* Setting up, timing and checking one case. */
#include "../stopwatch.h"
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 10, SMALL_BYTES = 4 << 20 };

const char *tag(const Case *chosen, const char *axis)
{
    for (int a = 0; a < MOST_AXES && chosen->tags[a]; a++)
        if (strcmp(chosen->plan->axes[a].name, axis) == 0)
            return chosen->tags[a];
    return "";
}

bool has_tag(const Case *chosen, const char *axis, const char *value)
{
    return strcmp(tag(chosen, axis), value) == 0;
}

int64_t footprint(const Case *chosen)
{
    char *unit;
    int64_t count = strtol(tag(chosen, "size"), &unit, 10);
    return count << (*unit == 'M' ? 20 : 10);
}

static void store(wf_type type, void *elements, size_t at, double value)
{
    switch (type) {
    case WF_I32: ((int32_t *)elements)[at] = (int32_t)value; break;
    case WF_I64: ((int64_t *)elements)[at] = (int64_t)value; break;
    case WF_F32: ((float *)elements)[at] = (float)value; break;
    default: ((double *)elements)[at] = value;
    }
}

static double load(wf_type type, const void *elements, size_t at)
{
    switch (type) {
    case WF_I32: return ((const int32_t *)elements)[at];
    case WF_I64: return (double)((const int64_t *)elements)[at];
    case WF_F32: return ((const float *)elements)[at];
    default: return ((const double *)elements)[at];
    }
}

static Array *next_array(Trial *trial, int rank, wf_region region)
{
    for (int a = rank; a < 2; a++)
        region.extent[a] = 1;
    trial->arrays[trial->array_count] = (Array){.region = region, .rank = rank};
    return &trial->arrays[trial->array_count++];
}

static wf_buffer *filled_buffer(Trial *trial, const Array *array, Formula *values)
{
    wf_buffer *buffer = wf_buffer_new_region(trial->type, array->rank, &array->region);
    void *elements = wf_buffer_data(buffer);
    size_t at = 0;
    for (int j = 0; values && elements && j < array->region.extent[1]; j++)
        for (int i = 0; i < array->region.extent[0]; i++)
            store(trial->type, elements, at++, values(trial, i, j));
    trial->has_failed |= !elements;
    return buffer;
}

static wf_var *const *axes_of(const Trial *trial, wf_var **vars)
{
    vars[0] = wf_var_new(trial->wf, "i");
    vars[1] = wf_var_new(trial->wf, "j");
    return vars;
}

void add_field(Trial *trial, const char *name, wf_layout *layout, Formula *values)
{
    Array *array = next_array(trial, wf_layout_rank(layout), wf_layout_region(layout));
    array->field = wf_field_new(layout, name, trial->type);
    wf_buffer *buffer = values ? filled_buffer(trial, array, values) : NULL;
    trial->has_failed |= buffer && wf_field_from_buffer(array->field, buffer) != WF_OK;
    wf_buffer_free(buffer);
    wf_field_func_array(WF_HERE, trial->wf, array->field, axes_of(trial, (wf_var *[2]){0}), array->rank);
}

void add_array(Trial *trial, const char *name, int32_t width, int32_t height, Formula *values)
{
    if (!has_tag(trial->chosen, "container", "buffer")) {
        add_field(
            trial, name,
            wf_layout_new(trial->queue, width ? &(wf_layout_options){.levels = {{WF_DENSE, {width, height}}}} : NULL),
            values);
        return;
    }
    Array *array = next_array(trial, (width > 0) + (height > 0), (wf_region){.extent = {width, height}});
    array->buffer = filled_buffer(trial, array, values);
    wf_inout_new_array(WF_HERE, trial->wf, name, trial->type, axes_of(trial, (wf_var *[2]){0}), array->rank);
}

static void launch(Trial *trial, wf_kernel *kernel)
{
    wf_argument buffers[MOST_ARRAYS];
    int count = 0;
    for (int i = 0; i < trial->array_count; i++)
        if (trial->arrays[i].buffer)
            buffers[count++] = wf_argument_buffer(trial->arrays[i].buffer);
    trial->has_failed = trial->has_failed || wf_launch_array(kernel, buffers, count) != WF_OK;
    trial->launches++;
}

static void wait_for(Trial *trial)
{
    trial->has_failed = trial->has_failed || wf_queue_sync(trial->queue) != WF_OK;
}

/* The first launch compiles, activates and touches the pages, and is not timed. */
static void measure(Trial *trial, wf_kernel *kernel)
{
    Case *chosen = trial->chosen;
    launch(trial, kernel);
    wait_for(trial);
    wf_queue_set_profiling(trial->queue, true);
    for (int i = 0; i < chosen->repeats; i++) {
        wf_queue_clear_counters(trial->queue);
        launch(trial, kernel);
        wait_for(trial);
        double ms = wf_queue_get_counters(trial->queue).kernel_seconds * 1e3;
        chosen->kernel_ms += ms / chosen->repeats;
        chosen->kernel_min_ms = i && chosen->kernel_min_ms < ms ? chosen->kernel_min_ms : ms;
    }
    wf_queue_set_profiling(trial->queue, false);
    double start = now_ms();
    for (int i = 0; i < chosen->repeats; i++)
        launch(trial, kernel);
    wait_for(trial);
    chosen->end_to_end_ms = (now_ms() - start) / chosen->repeats;
}

static bool has_right_elements(const Trial *trial, const Array *array, const void *elements)
{
    const Plan *plan = trial->chosen->plan;
    size_t at = 0;
    for (int j = 0; j < array->region.extent[1]; j++)
        for (int i = 0; i < array->region.extent[0]; i++) {
            double found = load(trial->type, elements, at++), wanted = plan->result(trial, i, j);
            if (!(fabs(found - wanted) <= (trial->type < WF_F32 ? 0 : plan->tolerance * fabs(wanted)))) {
                fprintf(stderr, "\nmicrobench: %s gives %.9g at %d, %d, and not %.9g\n", trial->chosen->name, found, i,
                        j, wanted);
                return false;
            }
        }
    return true;
}

static bool is_right(Trial *trial)
{
    Array *array = &trial->arrays[trial->array_count - 1];
    if (!trial->has_failed && array->field) {
        array->buffer = filled_buffer(trial, array, NULL);
        trial->has_failed |= wf_field_to_buffer(array->field, array->buffer) != WF_OK;
    }
    const void *elements = trial->has_failed ? NULL : wf_buffer_const_data(array->buffer);
    if (!elements)
        fprintf(stderr, "\nmicrobench: %s: %s\n", trial->chosen->name, wf_last_error());
    return elements && has_right_elements(trial, array, elements);
}

bool run_case(Case *chosen, const char *target)
{
    Trial trial = {chosen, WF_I32, .is_on_gpu = strstr(target, "cuda") || strstr(target, "opencl"),
                   .wf = wf_context_new()};
    while (!has_tag(chosen, "type", wf_type_name(trial.type)))
        trial.type++;
    /* With these, repeated fills would collapse into one. */
    trial.queue = wf_queue_new(&(wf_queue_options){target, .without = WF_FUSE_TASKS | WF_REMOVE_DEAD_STORES});
    chosen->bytes = footprint(chosen);
    chosen->repeats = REPEATS * (trial.is_on_gpu ? 10 : 1) * (chosen->bytes && chosen->bytes <= SMALL_BYTES ? 10 : 1);
    chosen->plan->define(&trial);
    wf_kernel *kernel = trial.has_failed ? NULL : wf_kernel_new(trial.queue, trial.wf, chosen->plan->name);
    measure(&trial, kernel);
    bool passes = is_right(&trial);
    wf_context_free(trial.wf);
    wf_queue_free(trial.queue);
    for (int i = 0; i < trial.array_count; i++)
        wf_buffer_free(trial.arrays[i].buffer);
    return passes;
}
