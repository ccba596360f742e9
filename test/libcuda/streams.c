/* Streams. Work runs as late as the API allows, so that a missing wait gives a wrong result. */
#include "libcuda/driver.h"

#include <stdlib.h>

enum { LONGEST_QUEUE = 1024 };

typedef struct Stream {
    Handle handle;
    Command *first, *last;
    int length;
    bool is_blocking; /* it and the default stream each wait for the other's earlier work */
} Stream;

static Stream default_stream;

static void run_first(Stream *stream);

static void run_before(Stream *stream, const Command *later)
{
    while (stream->first && stream->first->number < later->number)
        run_first(stream);
}

static void run_first(Stream *stream)
{
    Command *work = stream->first;
    if (stream->is_blocking)
        run_before(&default_stream, work);
    for (Handle *other = handles_of(HANDLE_STREAM); other && stream == &default_stream; other = other->next)
        if (((Stream *)other)->is_blocking && other->context == work->context)
            run_before((Stream *)other, work);
    stream->first = work->next;
    stream->length--;
    if (!work->context->failure)
        work->context->failure = work->run(work);
    free(work);
}

static void advance(Stream *stream, int left)
{
    while (stream->length > left)
        run_first(stream);
}

/* Null if it is no good. */
static Stream *stream_from(void *handle)
{
    return !handle ? &default_stream : handle_check(handle, HANDLE_STREAM, current_context()) ? NULL : handle;
}

int enqueue(void *handle, Command *work)
{
    Stream *stream = stream_from(handle);
    if (!stream) {
        free(work);
        return CU_INVALID_HANDLE;
    }
    static uint64_t enqueued;
    work->context = current_context();
    work->number = enqueued++;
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

static int create(void **handle, unsigned flags)
{
    Stream *stream = *handle = handle_new(HANDLE_STREAM, sizeof *stream);
    stream->is_blocking = !(flags & CU_STREAM_NON_BLOCKING);
    return CU_SUCCESS;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    CALL(NEEDS_CONTEXT, create(stream, flags));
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
