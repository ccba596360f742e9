/* Streams. Work runs as late as the API allows, so that a missing wait gives a wrong result. */
#include "libcuda/driver.h"

#include <stdlib.h>

enum { LONGEST_QUEUE = 1024 };

typedef struct Stream {
    Handle handle;
    Work *first, *last;
    int length;
} Stream;

static Stream default_stream;

static void advance(Stream *stream, int left)
{
    while (stream->length > left) {
        Work *work = stream->first;
        stream->first = work->next;
        stream->length--;
        if (!work->context->failure)
            work->context->failure = work->run(work);
        free(work);
    }
}

/* Null if it is no good. */
static Stream *stream_from(void *handle)
{
    return !handle ? &default_stream : handle_check(handle, HANDLE_STREAM, current_context()) ? NULL : handle;
}

int enqueue(void *handle, Work *work)
{
    Stream *stream = stream_from(handle);
    if (!stream) {
        free(work);
        return CU_INVALID_HANDLE;
    }
    work->context = current_context();
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->length++;
    advance(stream, LONGEST_QUEUE);
    return CU_SUCCESS;
}

int finish_stream(void *handle)
{
    Stream *stream = stream_from(handle);
    if (!stream)
        return CU_INVALID_HANDLE;
    advance(stream, 0);
    return current_context()->failure;
}

void finish_all_streams(void)
{
    for (Handle *stream = handles_of(HANDLE_STREAM); stream; stream = stream->next)
        advance((Stream *)stream, 0);
    advance(&default_stream, 0);
}

int cuStreamCreate(void **stream, unsigned flags)
{
    (void)flags;
    CALL(NEEDS_CONTEXT, (*stream = handle_new(HANDLE_STREAM, sizeof(Stream)), CU_SUCCESS));
}

static int destroy(void *handle)
{
    if (handle_check(handle, HANDLE_STREAM, NULL))
        return CU_INVALID_HANDLE;
    advance(handle, 0);
    handle_free(handle);
    return CU_SUCCESS;
}

int cuStreamDestroy_v2(void *stream)
{
    GIVE_BACK(destroy(stream));
}

int cuStreamSynchronize(void *stream)
{
    CALL(NEEDS_CONTEXT, finish_stream(stream));
}
