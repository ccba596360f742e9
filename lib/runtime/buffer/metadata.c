#include "runtime/buffer.h"

#include "runtime/threads.h"

#include <stdlib.h>

/* The caller holds WF_RT_STORAGE_MUTEX. */
static void replace(wf_rt_storage *storage, wf_rt_metadata *metadata, int64_t x_stride)
{
    wf_rt_metadata *old = storage->metadata;
    if (metadata)
        metadata->references++;
    storage->metadata = metadata;
    storage->x_stride = x_stride;
    if (old && --old->references == 0)
        free(old);
}

void wf_rt_attach_metadata(const wf_buffer *buffer, wf_rt_metadata *metadata, bool is_given)
{
    wf_rt_enter(WF_RT_STORAGE_MUTEX);
    replace(buffer->storage, metadata, wf_buffer_stride(buffer, 0));
    buffer->storage->is_metadata_given = is_given;
    wf_rt_leave(WF_RT_STORAGE_MUTEX);
}

void wf_rt_drop_metadata(wf_rt_storage *storage)
{
    if (!storage->metadata)
        return;
    wf_rt_enter(WF_RT_STORAGE_MUTEX);
    replace(storage, NULL, 0);
    wf_rt_leave(WF_RT_STORAGE_MUTEX);
}

const wf_rt_metadata *wf_rt_find_metadata(const wf_buffer *buffer, bool *is_transposed)
{
    *is_transposed = false;
    if (!wf_rt_has_metadata(buffer))
        return NULL;
    int64_t x_stride = buffer->storage->x_stride;
    *is_transposed = wf_buffer_stride(buffer, 0) != x_stride && wf_buffer_stride(buffer, 1) == x_stride;
    return buffer->storage->metadata;
}

static bool same_size(const wf_buffer *a, const wf_buffer *b)
{
    return wf_buffer_extent(a, 0) == wf_buffer_extent(b, 0) && wf_buffer_extent(a, 1) == wf_buffer_extent(b, 1);
}

/* A colour result takes after the photograph and not its mask, and then after the one of its own size. */
static int likeness(const wf_buffer *result, const wf_buffer *source)
{
    if (!wf_rt_has_metadata(source) || source->rank < 2)
        return 0;
    bool same_kind = (wf_buffer_extent(result, 2) > 2) == (wf_buffer_extent(source, 2) > 2);
    return 1 + 2 * same_kind + (result->storage && same_size(&result->storage->whole, &source->storage->whole));
}

const wf_buffer *wf_rt_likelier_source(const wf_buffer *result, const wf_buffer *first, const wf_buffer *second)
{
    return likeness(result, second) > likeness(result, first) ? second : first;
}

static double count_elements(const wf_buffer *buffer)
{
    double count = 1;
    for (int d = 0; d < buffer->rank; d++)
        count *= buffer->dim[d].extent;
    return count;
}

/* A part that comes from a picture of the same size is one band of many. Anything else is drawn onto what is there. */
static bool is_overpainted(const wf_buffer *result, const wf_buffer *source)
{
    const wf_buffer *whole = &result->storage->whole;
    return count_elements(result) == count_elements(whole) ||
           (wf_rt_has_metadata(source) && same_size(whole, &source->storage->whole));
}

void wf_rt_pass_metadata(const wf_buffer *result, const wf_buffer *source)
{
    wf_rt_storage *storage = result->storage;
    bool is_transposed;
    const wf_rt_metadata *metadata = wf_rt_find_metadata(source, &is_transposed);
    int64_t x_stride = wf_buffer_stride(result, is_transposed);
    if (!storage || (storage->metadata == metadata && (!metadata || storage->x_stride == x_stride)))
        return;
    wf_rt_enter(WF_RT_STORAGE_MUTEX);
    if (!storage->is_metadata_given && (!storage->metadata || is_overpainted(result, source)))
        replace(storage, metadata ? source->storage->metadata : NULL, x_stride);
    wf_rt_leave(WF_RT_STORAGE_MUTEX);
}
