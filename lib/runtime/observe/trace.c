/* Events from traced code, for the user's hook or as lines of text. */
#include "runtime/abi.h"

#include <inttypes.h>
#include <stdio.h>
#include <weft/trace.h>

/* Room for the longest name, and 16 dimensions of the longest numbers. */
enum { LONGEST_LINE = 1536 };

static wf_trace_hook *trace_hook;
static void *trace_user;

void wf_set_trace(wf_trace_hook *hook, void *user)
{
    trace_hook = hook;
    trace_user = user;
}

static int32_t print_event(wf_rt_run *run, const wf_trace_event *event)
{
    static const char *const verbs[] = {"load", "store", "realize", "produce", "join", "release"};
    bool is_access = event->kind <= WF_TRACE_STORE;
    char format[LONGEST_LINE], *end = format;
    end += sprintf(end, "%s %.256s(", verbs[event->kind], event->func);
    for (int d = 0; d < event->rank; d++) {
        end += sprintf(end, "%s%" PRId32, d ? ", " : "", event->region.min[d]);
        if (!is_access)
            end += sprintf(end, "..%" PRId64, (int64_t)event->region.min[d] + event->region.extent[d] - 1);
        if (event->fold[d])
            end += sprintf(end, " fold %" PRId32, event->fold[d]);
    }
    end += sprintf(end, ")");
    if (event->element >= 0)
        end += sprintf(end, "[%d]", event->element);
    if (is_access)
        end += sprintf(end, " = %%%c", 'a' + event->type);
    if (event->lane)
        end += sprintf(end, " lane %d", event->lane);
    if (event->task >= 0)
        sprintf(end, " task %" PRId64, event->task);
    return wf_rt_print(run, format, &(wf_rt_slot){.i = event->value.i64});
}

/* Only a slot's low bytes mean anything. */
static wf_scalar value_of(wf_type type, wf_rt_slot slot)
{
    size_t bits = type == WF_BOOL ? 1 : 8 * wf_type_size(type);
    return (wf_scalar){.u64 = bits ? (uint64_t)slot.i & UINT64_MAX >> (64 - bits) : 0};
}

int32_t wf_rt_trace(wf_rt_run *run, int64_t kind, const char *func, const wf_rt_slot *fields)
{
    wf_trace_event event = {.kind = (wf_trace_kind)kind,
                            .func = func,
                            .rank = (int)fields[WF_RT_TRACE_RANK].i,
                            .element = (int)fields[WF_RT_TRACE_ELEMENT].i,
                            .type = (wf_type)fields[WF_RT_TRACE_TYPE].i,
                            .lane = (int)fields[WF_RT_TRACE_LANE].i,
                            .task = fields[WF_RT_TRACE_TASK].i};
    event.value = value_of(event.type, fields[WF_RT_TRACE_VALUE]);
    fields += WF_RT_TRACE_DIMENSIONS;
    for (int d = 0; d < event.rank; d++) {
        event.region.min[d] = (int32_t)fields++->i;
        event.region.extent[d] = (int32_t)fields++->i;
        event.fold[d] = (int32_t)fields++->i;
    }
    if (!trace_hook)
        return print_event(run, &event);
    trace_hook(trace_user, &event);
    return WF_OK;
}
