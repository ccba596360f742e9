/* Runs, preparations and bounds queries, from the checks to the entry. */
#include "runtime/call.h"

#include "runtime/buffer.h"
#include "runtime/run.h"

#include <stdlib.h>
#include <string.h>
#include <weft/runtime.h>

typedef enum Purpose { TO_RUN, TO_PREPARE, TO_QUERY } Purpose;

/* The arguments are either in an array or values already. */
typedef struct Order {
    Purpose purpose;
    wf_region *regions;
    const wf_argument *arguments;
    int count;
    const wf_rt_slot *values;
    double *bytes; /* that a query's run would allocate; or null */
} Order;

/* The slots' worth of working memory that a call takes from the stack. */
enum { SMALL_CALL = 512 };

static bool computes_nothing(const wf_rt_request *request)
{
    for (int i = request->pipeline->first_output; i < request->pipeline->count; i++)
        if (!wf_rt_buffer_is_empty(request->values[i].pointer))
            return false;
    /* One with no outputs works by writing its inputs. */
    return request->pipeline->first_output < request->pipeline->count;
}

static wf_status enter(const wf_rt_request *request, Mode mode, Purpose purpose, bool *suited)
{
    wf_rt_function *entry;
    wf_status chosen = wf_rt_choose(request, mode, &entry);
    if (!entry)
        return chosen;
    wf_rt_run run;
    wf_rt_run_begin(&run, request->pipeline);
    int32_t status = entry(&run, request->slots, purpose == TO_PREPARE);
    *suited = status != WF_RT_UNSUITED;
    return wf_rt_run_end(&run, *suited ? status : WF_OK);
}

/* Inputs come first, so one that is an output too is fetched. */
static wf_status bring_to_host(const wf_rt_request *request)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    for (int i = 0; i < pipeline->count; i++) {
        const wf_buffer *buffer = request->values[i].pointer;
        int access =
            (pipeline->parameters[i].is_overwritten ? 0 : WF_RT_READ) | (i < pipeline->first_output ? 0 : WF_RT_WRITE);
        if (pipeline->parameters[i].about.kind != WF_PARAMETER_SCALAR && wf_rt_has_mirror(buffer) &&
            wf_rt_buffer_to_host(buffer, access) != WF_OK)
            return wf_last_status();
    }
    return WF_OK;
}

static wf_status run(wf_rt_request *request, Purpose purpose)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    wf_status status = wf_rt_find_overlaps(request);
    if (status != WF_OK || computes_nothing(request))
        return status;
    for (int i = 0; purpose == TO_RUN && i < pipeline->count; i++)
        if (pipeline->parameters[i].about.kind != WF_PARAMETER_SCALAR && wf_rt_settle(request->values[i].pointer))
            return wf_last_status();
    if (purpose == TO_RUN && !pipeline->uses_device && bring_to_host(request) != WF_OK)
        return wf_last_status();
    if (pipeline->interpret)
        return purpose == TO_RUN ? pipeline->interpret(request) : WF_OK;
    /* In place, no element may be computed twice, as it is where a tail shifts inwards. */
    bool suited = false;
    if (!request->overlap_count)
        status = enter(request, MODE_FAST, purpose, &suited);
    return suited || status != WF_OK ? status : enter(request, MODE_GENERAL, purpose, &suited);
}

static void pass_metadata(const wf_rt_request *request)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    for (int output = pipeline->first_output; output < pipeline->count; output++) {
        const wf_buffer *result = request->values[output].pointer, *source = NULL;
        for (int i = 0; i < pipeline->first_output; i++)
            if (pipeline->parameters[i].about.kind == WF_PARAMETER_INPUT &&
                wf_rt_has_metadata(request->values[i].pointer))
                source = wf_rt_likelier_source(result, source, request->values[i].pointer);
        if (source || wf_rt_has_metadata(result))
            wf_rt_pass_metadata(result, source);
    }
}

static wf_status read_answer(const wf_rt_parameter *parameter, const wf_rt_slot *answer, wf_region *region)
{
    answer += parameter->first_slot + 1;
    *region = (wf_region){0};
    for (int d = 0; d < parameter->about.rank; d++, answer += SLOTS_PER_DIMENSION) {
        int64_t min = answer[SLOT_MIN].i, extent = answer[SLOT_EXTENT].i;
        if (min < INT32_MIN || min > INT32_MAX || extent < 0 || extent > INT32_MAX || min + extent - 1 > INT32_MAX)
            return wf_rt_set_error(WF_ERROR_BOUNDS,
                                   "%s is needed from %lld for %lld in dimension %d, which does not fit 32 bits",
                                   parameter->about.name, (long long)min, (long long)extent, d);
        region->min[d] = (int32_t)min;
        region->extent[d] = (int32_t)extent;
    }
    return WF_OK;
}

static wf_status query(const wf_rt_request *request, wf_rt_slot *answer, const Order *order)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    wf_region *regions = order->regions;
    double bytes[ANSWERS_AFTER_SLOTS];
    if (!regions)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the bounds query was given no regions to fill");
    if (pipeline->interpret)
        return wf_rt_set_error(WF_ERROR_TARGET, "the target interp infers no bounds; compile for host to query them");
    request->slots[pipeline->slot_count].pointer =
        memset(answer, 0, (size_t)pipeline->slot_count * sizeof *answer + sizeof bytes);
    bool suited = false;
    wf_status status = computes_nothing(request) ? WF_OK : enter(request, MODE_QUERY, TO_QUERY, &suited);
    for (int i = 0; status == WF_OK && i < pipeline->count; i++)
        status = read_answer(&pipeline->parameters[i], answer, &regions[i]);
    memcpy(bytes, answer + pipeline->slot_count, sizeof bytes);
    if (order->bytes)
        *order->bytes = bytes[ANSWER_SHARED_BYTES] + bytes[ANSWER_THREAD_BYTES] * wf_thread_count();
    return status;
}

static wf_status serve(const wf_rt_pipeline *pipeline, const Order *order)
{
    if (!pipeline)
        return wf_rt_refuse_null("the pipeline is null");
    if (pipeline->abi_version != WF_RT_ABI_VERSION)
        return wf_rt_set_error(WF_ERROR_TARGET, "the pipeline was compiled for another version of Weft's runtime");
    size_t room = (size_t)pipeline->slot_count + ANSWERS_AFTER_SLOTS, count = (size_t)pipeline->count;
    size_t bytes = (2 * room + count) * sizeof(wf_rt_slot) + count * sizeof(Overlap);
    wf_rt_slot small[SMALL_CALL], *slots = bytes <= sizeof small ? small : malloc(bytes);
    if (!slots)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a run's arguments");
    wf_rt_slot *answer = slots + room, *values = answer + room;
    wf_rt_request request = {pipeline, order->values ? order->values : values, slots, (Overlap *)(values + count), 0};
    wf_status status = order->values ? WF_OK : wf_rt_read_arguments(pipeline, order->arguments, order->count, values);
    if (status == WF_OK)
        status = wf_rt_fill_slots(&request, order->purpose == TO_QUERY);
    if (status == WF_OK)
        status = order->purpose == TO_QUERY ? query(&request, answer, order) : run(&request, order->purpose);
    if (status == WF_OK && order->purpose == TO_RUN)
        pass_metadata(&request);
    if (slots != small)
        free(slots);
    return status;
}

static const wf_rt_pipeline *start_of(const wf_pipeline *pipeline)
{
    return (const wf_rt_pipeline *)pipeline;
}

wf_status wf_rt_run_values(const wf_rt_pipeline *pipeline, const wf_rt_slot *values)
{
    return serve(pipeline, &(Order){TO_RUN, .values = values});
}

wf_status wf_rt_query_values(const wf_rt_pipeline *pipeline, const wf_rt_slot *values)
{
    return serve(pipeline, &(Order){TO_QUERY, values[0].pointer, .values = values + 1});
}

wf_status wf_run_array(wf_pipeline *pipeline, const wf_argument *arguments, int count)
{
    return serve(start_of(pipeline), &(Order){TO_RUN, NULL, arguments, count, NULL, NULL});
}

wf_status wf_prepare_array(wf_pipeline *pipeline, const wf_argument *arguments, int count)
{
    return serve(start_of(pipeline), &(Order){TO_PREPARE, NULL, arguments, count, NULL, NULL});
}

wf_status wf_query_bounds_array(wf_pipeline *pipeline, wf_region *regions, const wf_argument *arguments, int count)
{
    return serve(start_of(pipeline), &(Order){TO_QUERY, regions, arguments, count, NULL, NULL});
}

wf_status wf_rt_query_memory(wf_pipeline *pipeline, wf_region *regions, const wf_argument *arguments, int count,
                             double *bytes)
{
    return serve(start_of(pipeline), &(Order){TO_QUERY, regions, arguments, count, NULL, bytes});
}
