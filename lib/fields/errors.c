#include "fields/errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The start of the error behind this thread's latest nulls, which each error that follows from it contains. */
static _Thread_local char cause[256];
static _Thread_local unsigned lost_handles;

static bool follows_from_cause(void)
{
    return lost_handles && strstr(wf_last_error(), cause);
}

void *hand_over(Handle handle, void *made)
{
    if (made)
        return made;
    if (!follows_from_cause()) {
        snprintf(cause, sizeof cause, "%.*s", (int)sizeof cause - 1, wf_last_error());
        lost_handles = 0;
    }
    lost_handles |= 1U << handle;
    /* wf_field_layout passes a null on. */
    lost_handles |= handle == HANDLE_FIELD ? 1U << HANDLE_LAYOUT : 0;
    return NULL;
}

wf_status refuse_null(Handle handle)
{
    static const char *const names[] = {"queue", "layout", "field", "kernel"};
    if (!(lost_handles >> handle & 1) || !follows_from_cause())
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the %s is null", names[handle]);
    if (strstr(wf_last_error(), cause) != wf_last_error())
        return wf_last_status();
    return wf_rt_set_error(wf_last_status(), "the %s is null, from a call that failed: %s", names[handle],
                           wf_last_error());
}

void *new_part(size_t size, const char *what)
{
    void *part = calloc(1, size);
    if (!part)
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for %s", what);
    return part;
}

void check_runtime(Arena *arena, wf_status status)
{
    if (status != WF_OK)
        arena_fail(arena, NOWHERE, status, "%s", wf_last_error());
}
