/* Watching what a pipeline loads, stores and allocates. This needs only libweft-runtime.
 *
 * The target feature `trace`, as in "host-trace", reports every event. The directives wf_trace_loads, wf_trace_stores
 * and wf_trace_realizations report some of one Func's. */
#ifndef WEFT_TRACE_H
#define WEFT_TRACE_H

#include <weft/extern.h>

typedef enum wf_trace_kind {
    WF_TRACE_LOAD,
    WF_TRACE_STORE,
    WF_TRACE_REALIZE, /* the region has storage from now on */
    WF_TRACE_PRODUCE, /* the region is about to be computed */
    WF_TRACE_JOIN,    /* the tasks of one of the Func's parallel loops have all ended; it has no region */
    WF_TRACE_RELEASE  /* the region's values are gone, unless they are the caller's */
} wf_trace_kind;

typedef struct wf_trace_event {
    wf_trace_kind kind;
    const char *func;
    int rank;
    wf_region region;          /* of a load or a store, one point */
    int32_t fold[WF_MAX_RANK]; /* of a realization: the positions that a folded dimension keeps, or 0 */

    /* Of a load or a store. The element is of the Func's tuple, and -1 if it has none. */
    int element;
    wf_type type;
    wf_scalar value;

    int lane;     /* the iteration of the innermost vectorized loop around it, or 0 */
    int64_t task; /* the iteration of the outermost parallel loop around it, or -1 */
} wf_trace_event;

/* The event lasts only for the call. Several threads may call it at once. */
typedef void wf_trace_hook(void *user, const wf_trace_event *event);

/* Redirects the events of all pipelines; change it only while none is running. Null restores the default, which writes
 * a line for each event where `print` does. */
WF_API void wf_set_trace(wf_trace_hook *hook, void *user);

#endif
