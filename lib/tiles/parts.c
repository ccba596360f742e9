/* What one box of the outputs needs, and computing it. */
#include "tiles/parts.h"

#include "driver/pipeline.h"
#include "runtime/error.h"

#include <stdlib.h>
#include <string.h>
#include <weft/device.h>

/* An output that updates or reads itself may ask for more each time that it gets more. */
enum { MOST_WIDENINGS = 8 };

/* A buffer that has no elements, at an address that no other has. Checks and queries look no further. */
static void set_shape(Parts *parts, int argument, const wf_region *region)
{
    const wf_parameter *about = parts->wholes[argument].about;
    wf_buffer *shape = &parts->shapes[argument];
    *shape = (wf_buffer){.host = (void *)(((uintptr_t)argument + 1) << 50), .type = about->type, .rank = about->rank};
    int64_t stride = 1;
    for (int i = 0; i < about->rank; i++) {
        int d = npy_dimension(&parts->wholes[argument].header, i);
        shape->dim[d] = (wf_dimension){region->min[d], region->extent[d], stride};
        stride *= region->extent[d];
    }
    parts->arguments[argument] = wf_argument_buffer(shape);
}

/* The inputs' regions are in `needs` meanwhile. */
static wf_status describe_output(Parts *parts, int index, const wf_file_argument *argument)
{
    static const double LARGEST_FILE = 0x1p49;
    Whole *output = &parts->wholes[index];
    const wf_parameter *about = output->about;
    if (!output->path)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "output %s needs the path of a file", about->name);
    output->header = (NpyHeader){about->type, about->rank, .is_packed = argument->is_packed};
    wf_region *region = &output->header.region;
    if (argument->region)
        *region = *argument->region;
    else if (wf_pipeline_default_region(parts->pipeline, index, parts->needs, region) != WF_OK)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "output %s needs a region: %s", about->name, wf_last_error());
    for (int d = 0; d < about->rank; d++)
        if (region->extent[d] < 0 || (int64_t)region->min[d] + region->extent[d] - 1 > INT32_MAX)
            return wf_rt_set_error(WF_ERROR_ARGUMENT, "output %s has min %d and extent %d, which i32 cannot count",
                                   about->name, region->min[d], region->extent[d]);
    if (bytes_over(output, region) > LARGEST_FILE)
        return wf_rt_set_error(WF_ERROR_LIMIT, "output %s is past the limit of 2^49 bytes", about->name);
    return WF_OK;
}

static wf_status describe_whole(Parts *parts, int index, const wf_file_argument *argument)
{
    Whole *whole = &parts->wholes[index];
    *whole = (Whole){.about = wf_pipeline_parameter(parts->pipeline, index), .path = argument->path};
    parts->arguments[index] = argument->value;
    if (argument->is_packed && (!whole->path || whole->about->rank != 3))
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s is not a file of three dimensions, so it cannot be packed",
                               whole->about->name);
    if (whole->about->kind == WF_PARAMETER_OUTPUT)
        return describe_output(parts, index, argument);
    if (whole->about->kind == WF_PARAMETER_SCALAR && whole->path)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "param %s takes a number, but was given a file", whole->about->name);
    if (argument->value.kind == WF_ARGUMENT_BUFFER)
        whole->header.region = wf_rt_region_of(argument->value.as.buffer);
    wf_status status = whole->path ? open_input(whole, argument->is_packed) : WF_OK;
    parts->needs[index] = whole->header.region;
    return status;
}

static void span_outputs(Parts *parts)
{
    Tiling *grid = &parts->grid;
    for (const Whole *output = parts->wholes + parts->first_output; output < parts->wholes + parts->count; output++) {
        for (int d = 0; d < output->about->rank; d++) {
            const wf_region *own = &output->header.region;
            wf_region so_far = {{grid->whole.min[d]}, {grid->whole.extent[d]}},
                      more = {{own->min[d]}, {own->extent[d]}};
            wf_region both = wf_rt_region_hull(&so_far, &more, 1);
            grid->whole.min[d] = both.min[0];
            grid->whole.extent[d] = grid->step[d] = both.extent[0];
        }
        grid->rank = output->about->rank > grid->rank ? output->about->rank : grid->rank;
    }
}

/* A promised extent keeps its dimension whole, and a promised stride those inside it. */
static uint32_t promised_dims(const wf_func *func, const NpyHeader *header)
{
    uint32_t dims = 0, inside = 0;
    for (int i = 0; i < func->vars.count; i++) {
        int d = npy_dimension(header, i);
        const DimSchedule *dim = &func->schedule.dims[d];
        dims |= (dim->promised_extent.value ? 1U << d : 0) | (dim->promised_stride.value ? inside : 0);
        inside |= 1U << d;
    }
    return dims;
}

/* A part that passed for the whole would move a boundary condition's edges, and change what width() gives. */
static wf_status keep_whole_shapes(Parts *parts)
{
    const wf_pipeline *whole = parts->pipeline;
    for (int i = 0; whole->runtime.builds && i < parts->count; i++)
        if (parts->wholes[i].path && whole->runtime.parameters[i].is_measured)
            return wf_rt_set_error(WF_ERROR_ARGUMENT,
                                   "the pipeline asks for the size of %s, so it can run in parts only if it is "
                                   "compiled in this process",
                                   parts->wholes[i].about->name);
    if (whole->runtime.builds)
        return WF_OK;
    for (int i = 0; i < parts->count; i++)
        parts->wholes[i].uncut_dims =
            parts->wholes[i].path ? promised_dims(whole->funcs.at[i], &parts->wholes[i].header) : 0;
    parts->pipeline = parts->own_pipeline = pipeline_for_parts(whole, parts->arguments);
    return parts->pipeline ? WF_OK : wf_last_status();
}

wf_status wf_rt_parts_open(Parts *parts, wf_pipeline *pipeline, const wf_file_argument *arguments, int count)
{
    *parts = (Parts){.pipeline = pipeline};
    if (!pipeline)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the pipeline is null");
    if (!arguments || count != pipeline->runtime.count)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the pipeline takes %d arguments, but was given %d",
                               pipeline->runtime.count, arguments ? count : 0);
    parts->wholes = calloc((size_t)count, sizeof *parts->wholes);
    parts->needs = calloc(2 * (size_t)count, sizeof *parts->needs);
    parts->buffers = calloc((size_t)count, sizeof *parts->buffers);
    parts->shapes = calloc((size_t)count, sizeof *parts->shapes);
    parts->arguments = calloc((size_t)count, sizeof *parts->arguments);
    if (!parts->wholes || !parts->needs || !parts->buffers || !parts->shapes || !parts->arguments)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a run's arguments");
    parts->count = count;
    parts->first_output = pipeline->runtime.first_output;
    for (int i = 0; i < count; i++) {
        if (describe_whole(parts, i, &arguments[i]) != WF_OK)
            return wf_last_status();
        if (parts->wholes[i].path)
            set_shape(parts, i, &parts->wholes[i].header.region);
    }
    span_outputs(parts);
    wf_status status = wf_prepare_array(pipeline, parts->arguments, count);
    return status == WF_OK ? keep_whole_shapes(parts) : status;
}

void wf_rt_parts_close(Parts *parts)
{
    free_buffers(parts);
    for (Whole *whole = parts->wholes; whole && whole < parts->wholes + parts->count; whole++) {
        if (whole->input)
            fclose(whole->input);
        draft_free(&whole->output);
    }
    wf_pipeline_free(parts->own_pipeline);
    free(parts->wholes);
    free(parts->needs);
    free(parts->buffers);
    free(parts->shapes);
    free(parts->arguments);
}

/* Returns whether that changed what the argument needs. */
static bool set_need(Parts *parts, int argument, wf_region need)
{
    const Whole *whole = &parts->wholes[argument];
    need = wf_rt_region_meet(&need, &whole->header.region, whole->about->rank);
    for (int d = 0; d < whole->about->rank; d++) {
        if (whole->uncut_dims >> d & 1) {
            need.min[d] = whole->header.region.min[d];
            need.extent[d] = whole->header.region.extent[d];
        }
    }
    bool changed = memcmp(&need, &parts->needs[argument], sizeof need) != 0;
    parts->needs[argument] = need;
    set_shape(parts, argument, &need);
    return changed;
}

wf_status wf_rt_parts_measure(Parts *parts, const wf_region *box)
{
    wf_region *answers = parts->needs + parts->count;
    for (int i = parts->first_output; i < parts->count; i++)
        set_need(parts, i, *box);
    for (int round = 0, grew = true; grew; round++) {
        if (wf_rt_query_memory(parts->pipeline, answers, parts->arguments, parts->count, &parts->working_bytes))
            return wf_last_status();
        grew = false;
        for (int i = parts->first_output; i < parts->count; i++) {
            const Whole *output = &parts->wholes[i];
            wf_region wider = wf_rt_region_hull(&parts->needs[i], &answers[i], output->about->rank);
            grew |= set_need(parts, i, round < MOST_WIDENINGS ? wider : output->header.region);
        }
    }
    for (int i = 0; i < parts->first_output; i++)
        if (parts->wholes[i].path)
            set_need(parts, i, answers[i]);
    return wf_prepare_array(parts->pipeline, parts->arguments, parts->count);
}

wf_status wf_rt_parts_compute(Parts *parts)
{
    for (int i = 0; i < parts->count; i++) {
        if (i >= parts->first_output &&
            !(parts->buffers[i] = new_npy_buffer(&parts->wholes[i].header, &parts->needs[i])))
            return wf_last_status();
        if (parts->buffers[i])
            parts->arguments[i] = wf_argument_buffer(parts->buffers[i]);
    }
    wf_status status = wf_run_array(parts->pipeline, parts->arguments, parts->count);
    for (int i = parts->first_output; status == WF_OK && i < parts->count; i++)
        status = wf_buffer_to_host(parts->buffers[i]);
    return status;
}

void free_buffers(Parts *parts)
{
    for (int i = 0; i < parts->count; i++) {
        if (parts->buffers[i])
            parts->arguments[i] = wf_argument_buffer(&parts->shapes[i]);
        wf_buffer_free(parts->buffers[i]);
        parts->buffers[i] = NULL;
    }
}
