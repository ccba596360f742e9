#include "fields/errors.h"

#include "lang/context.h"

#include <stdlib.h>

wf_status refuse_null(void)
{
    return wf_last_status() != WF_OK
               ? wf_last_status()
               : wf_rt_set_error(WF_ERROR_ARGUMENT, "a queue, a layout, a field, a kernel or a buffer is null");
}

void *new_part(const void *owner, size_t size, const char *what)
{
    void *part = owner ? calloc(1, size) : NULL;
    if (!owner)
        refuse_null();
    else if (!part)
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for %s", what);
    return part;
}

void check(Arena *arena, wf_status status)
{
    if (status != WF_OK)
        fail(arena, NOWHERE, status, "%s", wf_last_error());
}

static void try_within(wf_context *context, void (*work)(void *state), void *state)
{
    GUARDED(context) {
        work(state);
        leave(context, NULL);
    }
}

void within_context(Arena *arena, wf_context *context, void (*work)(void *state), void *state)
{
    try_within(context, work, state);
    check(arena, wf_context_status(context));
}
