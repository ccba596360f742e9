/* What a buffer is made of. */
#ifndef WEFT_RUNTIME_BUFFER_H
#define WEFT_RUNTIME_BUFFER_H

#include <stdatomic.h>
#include <weft/buffer.h>

struct wf_buffer {
    void *host; /* the element at the mins */
    wf_type type;
    int rank;
    /* What all views of the same elements share, so the place for any state that they must agree on. It is null in a
     * buffer that the library describes on its own stack. */
    struct wf_rt_storage *storage;
    /* Each min + extent - 1 fits i32, and the elements span at most 2^56 bytes. */
    wf_dimension dim[WF_MAX_RANK];
};

/* Who may touch the elements without telling the buffer, and where. */
typedef enum wf_rt_owner { WF_RT_TRACKED, WF_RT_USER_ON_HOST, WF_RT_USER_ON_DEVICE } wf_rt_owner;

/* Work that is yet to read or write some buffers. Running it takes it off all of them. */
typedef struct wf_rt_pending {
    wf_status (*run)(struct wf_rt_pending *pending);
} wf_rt_pending;

typedef struct wf_rt_storage {
    atomic_size_t references;
    struct wf_rt_block *block;             /* null for the user's memory */
    _Atomic(struct wf_rt_mirror *) mirror; /* null until the elements meet a device */
    _Atomic wf_rt_owner owner;
    wf_rt_pending *pending;
    bool is_read_only;

    /* The DLPack tensors over it. While there are any the user owns it, and the owner that it will have again waits
     * here. Both change under WF_RT_STORAGE_MUTEX. */
    atomic_int exports;
    wf_rt_owner unexported_owner;

    /* These are for metadata.c, and change under the same mutex. */
    _Atomic(struct wf_rt_metadata *) metadata;
    _Atomic int64_t x_stride; /* of the picture that it describes */
    bool is_metadata_given;

    wf_buffer whole; /* that every view is a part of */
} wf_rt_storage;

enum { WF_RT_READ = 1, WF_RT_WRITE = 2 };

static inline bool wf_rt_has_mirror(const wf_buffer *buffer)
{
    return buffer && buffer->storage && atomic_load(&buffer->storage->mirror);
}

static inline bool wf_rt_is_read_only(const wf_buffer *buffer)
{
    return buffer && buffer->storage && buffer->storage->is_read_only;
}

/* Comes before any use of the elements, on either side. Null is allowed. */
static inline wf_status wf_rt_settle(const wf_buffer *buffer)
{
    wf_rt_pending *pending = buffer && buffer->storage ? buffer->storage->pending : NULL;
    return pending ? pending->run(pending) : WF_OK;
}

/* Comes before any use of the elements at `host`. With WF_RT_READ it brings the newest data there. With WF_RT_WRITE the
 * host's data becomes the newest, and with it alone every element will be written. Null is allowed. */
WF_API wf_status wf_rt_buffer_to_host(const wf_buffer *buffer, int access);

/* The addresses of the first and last byte of a buffer that is not empty. */
typedef struct wf_rt_span {
    uintptr_t first, last;
} wf_rt_span;

wf_rt_span wf_rt_span_of(const wf_buffer *buffer);

/* A buffer with the shape's figures and a reference to its storage, if it has any; or null. */
WF_API wf_buffer *wf_rt_new_reference(const wf_buffer *shape);

/* A buffer with those dimensions whose elements have no values yet; or null. */
wf_buffer *wf_rt_buffer_new_strided(wf_type type, int rank, const wf_dimension *dimensions);

static inline int64_t wf_rt_last(wf_dimension dimension)
{
    return (int64_t)dimension.min + dimension.extent - 1;
}

/* The address of the element at those coordinates, or null if it lies outside the buffer. */
static inline void *wf_rt_element(const wf_buffer *buffer, const int32_t *point)
{
    int64_t offset = 0;
    for (int d = 0; d < buffer->rank; d++) {
        if (point[d] < buffer->dim[d].min || point[d] > wf_rt_last(buffer->dim[d]))
            return NULL;
        offset += ((int64_t)point[d] - buffer->dim[d].min) * buffer->dim[d].stride;
    }
    return (char *)buffer->host + offset * (int64_t)wf_type_size(buffer->type);
}

static inline wf_region wf_rt_region_of(const wf_buffer *buffer)
{
    wf_region region = {0};
    for (int d = 0; d < wf_buffer_rank(buffer); d++) {
        region.min[d] = buffer->dim[d].min;
        region.extent[d] = buffer->dim[d].extent;
    }
    return region;
}

static inline bool wf_rt_region_is_empty(const wf_region *region, int rank)
{
    for (int d = 0; d < rank; d++)
        if (region->extent[d] <= 0)
            return true;
    return false;
}

/* Lists the dimensions from the innermost in memory to the outermost. */
void wf_rt_memory_order(const wf_buffer *buffer, int *order);

/* The same elements with dimension order[d] in place d. It holds no reference to them. */
WF_API wf_buffer wf_rt_permuted(const wf_buffer *buffer, const int *order);

/* A dense buffer of zeros with the shape's type, mins and extents, and dimension 0 innermost; or null. */
WF_API wf_buffer *wf_rt_buffer_new_dense(const wf_buffer *shape);

WF_API bool wf_rt_buffer_is_empty(const wf_buffer *buffer);

/* Whether the elements follow one another without gaps, with dimension 0 innermost. */
WF_API bool wf_rt_buffer_is_dense(const wf_buffer *buffer);

/* Whether the two may share a byte. It is exact for views of an ordinary array, and errs only towards true. */
WF_API bool wf_rt_buffers_overlap(const wf_buffer *a, const wf_buffer *b);

/* Whether two coordinates of one buffer may name the same element, as with a stride of 0. It errs only towards true. */
WF_API bool wf_rt_buffer_overlaps_itself(const wf_buffer *buffer);

/* Steps `at`, an offset from the min for each dimension from 1 up, to the next row. False after the last row. */
WF_API bool wf_rt_next_row(const wf_buffer *buffer, int32_t *at);

/* The first element of the row at those offsets. */
WF_API void *wf_rt_row(const wf_buffer *buffer, const int32_t *at);

/* metadata.c: what a picture's file says beside its pixels. The runtime only passes it on, from what is read to what is
 * written. */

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
