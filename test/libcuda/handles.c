/* The things that are live, so that the use of any other is caught. */
#include "libcuda/driver.h"

#include <stdlib.h>

static const char *const names[] = {"device allocation", "pinned allocation", "stream", "module"};
static Handle *lists[COUNT_OF(names)];

void *handle_new(HandleKind kind, size_t bytes)
{
    Handle *handle = take_memory(bytes);
    *handle = (Handle){lists[kind], kind, current_context()};
    counts.live++;
    return lists[kind] = handle;
}

Handle *handles_of(HandleKind kind)
{
    return lists[kind];
}

int handle_check(const void *handle, HandleKind kind, const Context *context)
{
    const Handle *live = lists[kind];
    while (live && live != handle)
        live = live->next;
    if (!live)
        return mistake(CU_INVALID_HANDLE, "that is no live %s", names[kind]);
    if (context && live->context != context)
        return mistake(CU_INVALID_HANDLE, "the %s is of another context", names[kind]);
    return CU_SUCCESS;
}

void handle_free(Handle *handle)
{
    Handle **link = &lists[handle->kind];
    while (*link != handle)
        link = &(*link)->next;
    *link = handle->next;
    counts.live--;
    free(handle);
}

int report_leaks(const Context *context)
{
    int status = CU_SUCCESS;
    for (int kind = 0; kind < COUNT_OF(lists); kind++)
        for (const Handle *handle = lists[kind]; handle; handle = handle->next)
            if (handle->context == context)
                status = mistake(CU_INVALID_CONTEXT, "a context ends with a leaked %s", names[kind]);
    return status;
}
