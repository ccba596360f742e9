#include "runtime/call.h"

#include "runtime/buffer.h"
#include "runtime/run.h"

#include <inttypes.h>

typedef struct Call {
    wf_rt_run *run;
    const wf_rt_extern *stage;
    wf_scalar scalars[WF_RT_EXTERN_LIMIT];
    wf_region wanted, needed[WF_RT_EXTERN_LIMIT];
} Call;

/* Returns the slots that follow the scalars. */
static const wf_rt_slot *begin_call(Call *call, wf_rt_run *run, const wf_rt_extern *stage, const wf_rt_slot *slots)
{
    call->run = run;
    call->stage = stage;
    call->wanted = (wf_region){0};
    for (int i = 0; i < stage->scalar_count; i++)
        call->scalars[i].i64 = slots[i].i;
    return slots + stage->scalar_count;
}

static int32_t check_answer(const Call *call, int input)
{
    const wf_region *needed = &call->needed[input];
    for (int d = 0; d < call->stage->inputs[input].rank; d++)
        if (needed->extent[d] < 0 || (int64_t)needed->min[d] + needed->extent[d] - 1 > INT32_MAX)
            return wf_rt_run_fail(call->run, WF_ERROR_BOUNDS,
                                  "extern stage %s asks for min %d and extent %d in dimension %d of its input %d",
                                  call->stage->name, needed->min[d], needed->extent[d], d, input);
    return WF_OK;
}

static int32_t query(Call *call)
{
    const wf_rt_extern *stage = call->stage;
    for (int i = 0; i < stage->input_count; i++) {
        call->needed[i] = call->wanted;
        for (int d = stage->rank; d < WF_MAX_RANK; d++)
            call->needed[i].extent[d] = 1;
    }
    if (!stage->callbacks.bounds)
        return WF_OK;
    wf_status answer = stage->callbacks.bounds(stage->callbacks.user, call->scalars, &call->wanted, call->needed);
    if (answer != WF_OK)
        return wf_rt_run_fail(call->run, WF_ERROR_REQUIRE, "the bounds query of extern stage %s failed with %s (%d)",
                              stage->name, wf_status_name(answer), (int)answer);
    int32_t status = WF_OK;
    for (int i = 0; i < stage->input_count && status == WF_OK; i++)
        status = check_answer(call, i);
    return status;
}

int64_t wf_rt_extern_bound(wf_rt_run *run, const void *stage, const wf_rt_slot *slots, int64_t input, int64_t dimension,
                           int64_t side)
{
    Call call;
    const wf_rt_slot *ends = begin_call(&call, run, stage, slots);
    int64_t nothing = -side; /* from 0 to -1 */
    for (int d = 0; d < call.stage->rank; d++, ends += 2) {
        int64_t first = ends[0].i, last = ends[1].i;
        if (last < first)
            return nothing;
        if (first < INT32_MIN || last > INT32_MAX || last - first >= INT32_MAX) {
            wf_rt_run_fail(run, WF_ERROR_BOUNDS,
                           "extern stage %s is needed from %" PRId64 " to %" PRId64
                           " in dimension %d, which does not fit i32",
                           call.stage->name, first, last, d);
            return nothing;
        }
        call.wanted.min[d] = (int32_t)first;
        call.wanted.extent[d] = (int32_t)(last - first + 1);
    }
    if (wf_rt_status(run) != WF_OK || query(&call) != WF_OK)
        return nothing;
    const wf_region *needed = &call.needed[input];
    return needed->min[dimension] + side * ((int64_t)needed->extent[dimension] - 1);
}

/* Returns the slots that follow the buffer's. */
static const wf_rt_slot *describe(wf_buffer *buffer, wf_type type, int rank, const wf_rt_slot *slots)
{
    *buffer = (wf_buffer){.host = slots++->pointer, .type = type, .rank = rank};
    for (int d = 0; d < rank; d++, slots += 3)
        buffer->dim[d] = (wf_dimension){(int32_t)slots[0].i, (int32_t)slots[1].i, slots[2].i};
    return slots;
}

static int32_t check_input(const Call *call, int input, const wf_buffer *buffer)
{
    const wf_region *needed = &call->needed[input];
    int rank = call->stage->inputs[input].rank;
    if (wf_rt_region_is_empty(needed, rank))
        return WF_OK;
    for (int d = 0; d < rank; d++) {
        wf_dimension has = {wf_buffer_min(buffer, d), wf_buffer_extent(buffer, d), 0};
        int64_t first = needed->min[d], last = first + needed->extent[d] - 1;
        if (first < has.min || last > wf_rt_last(has))
            return wf_rt_run_fail(call->run, WF_ERROR_BOUNDS,
                                  "extern stage %s needs %" PRId64 " to %" PRId64
                                  " in dimension %d of its input %d, which has %d to %" PRId64,
                                  call->stage->name, first, last, d, input, has.min, wf_rt_last(has));
    }
    return WF_OK;
}

static int32_t fill(Call *call, const wf_buffer *const *inputs, wf_buffer *const *outputs)
{
    const wf_rt_extern *stage = call->stage;
    call->wanted = wf_rt_region_of(outputs[0]);
    int32_t status = wf_rt_status(call->run);
    if (status != WF_OK || wf_rt_region_is_empty(&call->wanted, stage->rank))
        return status;
    status = query(call);
    for (int i = 0; i < stage->input_count && status == WF_OK; i++)
        status = check_input(call, i, inputs[i]);
    if (status != WF_OK)
        return status;
    wf_status result = stage->callbacks.fill(stage->callbacks.user, call->scalars, inputs, outputs);
    if (result != WF_OK)
        return wf_rt_run_fail(call->run, WF_ERROR_REQUIRE, "extern stage %s failed with %s (%d)", stage->name,
                              wf_status_name(result), (int)result);
    return WF_OK;
}

int32_t wf_rt_extern_fill(wf_rt_run *run, const void *stage, const wf_rt_slot *slots)
{
    const wf_rt_extern *known = stage;
    Call call;
    wf_buffer buffers[2 * WF_RT_EXTERN_LIMIT], *next = buffers, *outputs[WF_RT_EXTERN_LIMIT] = {0};
    const wf_buffer *inputs[WF_RT_EXTERN_LIMIT] = {0};
    slots = begin_call(&call, run, known, slots);
    for (int i = 0; i < known->input_count; i++) {
        slots = describe(next, known->inputs[i].type, known->inputs[i].rank, slots);
        inputs[i] = next++;
    }
    for (int i = 0; i < known->output_count; i++) {
        slots = describe(next, known->output_types[i], known->rank, slots);
        outputs[i] = next++;
    }
    return fill(&call, inputs, outputs);
}
