/* Running a pipeline: choosing a variant for the arguments, and calling it. */
#include "runtime/run.h"
#include "driver/pipeline.h"
#include "lang/evaluate.h"
#include "runtime/buffer.h"

#include <stdlib.h>
#include <string.h>

typedef enum Purpose { TO_RUN, TO_PREPARE, TO_QUERY } Purpose;

/* One call's working memory, in one block. */
typedef struct Call {
    wf_pipeline *pipeline;
    wf_rt_slot *values; /* one for each argument */
    wf_rt_slot *slots;  /* as lowering.h lays them out, and one more */
    int64_t *answer;    /* of a query */
    Variant variant;
} Call;

enum { SMALL_CALL = 4096 };

static size_t call_size(const wf_pipeline *pipeline)
{
    return (size_t)(pipeline->slot_count + 1) * (3 * sizeof(wf_rt_slot) + sizeof(KnownSlot) + sizeof(Overlap));
}

static Call call_in(wf_pipeline *pipeline, wf_rt_slot *memory)
{
    ptrdiff_t room = pipeline->slot_count + 1;
    Call call = {pipeline, memory, memory + room, &memory[2 * room].i, {.known.at = (KnownSlot *)(memory + 3 * room)}};
    call.variant.overlaps.at = (Overlap *)(call.variant.known.at + room);
    return call;
}

static void fill_slots(Call *call)
{
    const wf_pipeline *pipeline = call->pipeline;
    for (int i = 0; i < pipeline->count; i++) {
        wf_rt_slot *slot = &call->slots[pipeline->sources[i].first_slot];
        const wf_buffer *buffer = pipeline->sources[i].func ? call->values[i].pointer : NULL;
        *slot++ = buffer ? (wf_rt_slot){.pointer = buffer->host} : call->values[i];
        for (int d = 0; d < pipeline->parameters[i].rank; d++, slot += SLOTS_PER_DIMENSION) {
            wf_dimension dim = buffer ? buffer->dim[d] : (wf_dimension){0};
            slot[SLOT_MIN].i = dim.min;
            slot[SLOT_EXTENT].i = dim.extent;
            slot[SLOT_STRIDE].i = dim.stride;
        }
    }
}

static bool computes_nothing(const Call *call)
{
    for (int i = call->pipeline->program->parameters.count; i < call->pipeline->count; i++)
        if (!wf_rt_buffer_is_empty(call->values[i].pointer))
            return false;
    return true;
}

static wf_status enter(Call *call, Mode mode, Purpose purpose, bool *suited)
{
    call->variant.mode = mode;
    const Compiled *compiled = pipeline_variant(call->pipeline, &call->variant);
    if (!compiled)
        return wf_last_status();
    wf_rt_run run;
    wf_rt_run_begin(&run, call->pipeline);
    int32_t status = compiled->code.entry(&run, call->slots, purpose == TO_PREPARE);
    *suited = status != WF_RT_UNSUITED;
    return wf_rt_run_end(&run, status);
}

static wf_status run(Call *call, Purpose purpose)
{
    wf_pipeline *pipeline = call->pipeline;
    wf_status status = note_overlaps(pipeline, call->values, &call->variant);
    if (status != WF_OK || computes_nothing(call))
        return status;
    if (pipeline->target.arch == ARCH_INTERP)
        return purpose == TO_RUN ? evaluate_program(pipeline->program, call->values) : WF_OK;
    for (int i = 0; i < pipeline->count; i++)
        note_layout(&call->variant, &pipeline->sources[i], call->values[i].pointer);
    /* In place, no element may be computed twice, as it is where a tail shifts inwards. */
    bool suited = false;
    if (!call->variant.overlaps.count)
        status = enter(call, MODE_FAST, purpose, &suited);
    return suited || status != WF_OK ? status : enter(call, MODE_GENERAL, purpose, &suited);
}

static wf_status read_answer(const Call *call, int argument, wf_region *region)
{
    const wf_parameter *parameter = &call->pipeline->parameters[argument];
    const int64_t *answer = &call->answer[call->pipeline->sources[argument].first_slot + 1];
    *region = (wf_region){0};
    for (int d = 0; d < parameter->rank; d++, answer += SLOTS_PER_DIMENSION) {
        int64_t min = answer[SLOT_MIN], extent = answer[SLOT_EXTENT];
        if (min < INT32_MIN || min > INT32_MAX || extent < 0 || extent > INT32_MAX || min + extent - 1 > INT32_MAX)
            return wf_rt_set_error(WF_ERROR_BOUNDS,
                                   "%s is needed from %lld for %lld in dimension %d, which does not fit 32 bits",
                                   parameter->name, (long long)min, (long long)extent, d);
        region->min[d] = (int32_t)min;
        region->extent[d] = (int32_t)extent;
    }
    return WF_OK;
}

static wf_status query(Call *call, wf_region *regions)
{
    const wf_pipeline *pipeline = call->pipeline;
    if (!regions)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the bounds query was given no regions to fill");
    if (pipeline->target.arch == ARCH_INTERP)
        return wf_rt_set_error(WF_ERROR_TARGET, "the target interp infers no bounds; compile for host to query them");
    memset(call->answer, 0, (size_t)pipeline->slot_count * sizeof *call->answer);
    call->slots[pipeline->slot_count].pointer = call->answer;
    bool suited = false;
    wf_status status = computes_nothing(call) ? WF_OK : enter(call, MODE_QUERY, TO_QUERY, &suited);
    for (int i = 0; status == WF_OK && i < pipeline->count; i++)
        status = read_answer(call, i, &regions[i]);
    return status;
}

static wf_status dispatch(wf_pipeline *pipeline, const wf_argument *arguments, int count, Purpose purpose,
                          wf_region *regions)
{
    if (!pipeline)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the pipeline is null");
    wf_rt_slot small[SMALL_CALL / sizeof(wf_rt_slot)];
    wf_rt_slot *memory = call_size(pipeline) <= sizeof small ? small : malloc(call_size(pipeline));
    if (!memory)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a run's arguments");
    Call call = call_in(pipeline, memory);
    wf_status status = read_arguments(pipeline, arguments, count, purpose == TO_QUERY, call.values);
    if (status == WF_OK) {
        fill_slots(&call);
        status = purpose == TO_QUERY ? query(&call, regions) : run(&call, purpose);
    }
    if (memory != small)
        free(memory);
    return status;
}

wf_status wf_run_array(wf_pipeline *pipeline, const wf_argument *arguments, int count)
{
    return dispatch(pipeline, arguments, count, TO_RUN, NULL);
}

wf_status wf_prepare_array(wf_pipeline *pipeline, const wf_argument *arguments, int count)
{
    return dispatch(pipeline, arguments, count, TO_PREPARE, NULL);
}

wf_status wf_query_bounds_array(wf_pipeline *pipeline, wf_region *regions, const wf_argument *arguments, int count)
{
    return dispatch(pipeline, arguments, count, TO_QUERY, regions);
}
