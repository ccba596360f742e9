/* What a picture's file says beside its pixels. The runtime only passes it on, from what is read to what is written. */
#ifndef WEFT_RUNTIME_METADATA_H
#define WEFT_RUNTIME_METADATA_H

#include "runtime/buffer.h"

/* The start of one block from malloc, which never changes and which buffers share. */
typedef struct wf_rt_metadata {
    size_t references;
} wf_rt_metadata;

/* Takes the block. What the user has given is never replaced by what is passed on. */
WF_API void wf_rt_attach_metadata(const wf_buffer *buffer, wf_rt_metadata *metadata, bool is_given);

/* Null if there is none. A view may have the picture's x and y in each other's places. */
WF_API const wf_rt_metadata *wf_rt_find_metadata(const wf_buffer *buffer, bool *is_transposed);

static inline bool wf_rt_has_metadata(const wf_buffer *buffer)
{
    return buffer && buffer->storage && buffer->storage->metadata;
}

/* The better of two sources for a result's metadata, or of equals the first. Any of the sources may be null. */
const wf_buffer *wf_rt_likelier_source(const wf_buffer *result, const wf_buffer *first, const wf_buffer *second);

/* After the result has been written from the source, which may be null. */
WF_API void wf_rt_pass_metadata(const wf_buffer *result, const wf_buffer *source);

void wf_rt_drop_metadata(wf_rt_storage *storage);

#endif
