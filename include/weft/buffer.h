/* Buffers: arrays of any rank and layout, which pipelines read and write. */
#ifndef WEFT_BUFFER_H
#define WEFT_BUFFER_H

#include <weft/base.h>

/* A type, a shape and the elements that they describe. Every function that makes one returns null on failure, with the
 * cause in wf_last_error(), and every buffer that it makes needs a wf_buffer_free of its own. */
typedef struct wf_buffer wf_buffer;

/* Coordinates run from min to min + extent - 1. The stride counts elements, and may be negative or 0. */
typedef struct wf_dimension {
    int32_t min, extent;
    int64_t stride;
} wf_dimension;

/* A box of coordinates. It is empty if an extent is 0. */
typedef struct wf_region {
    int32_t min[WF_MAX_RANK], extent[WF_MAX_RANK];
} wf_region;

/* A buffer of zeros with those extents, such as wf_buffer_new(WF_U8, width, height, 3). Its mins are 0, it is dense
 * with dimension 0 innermost, and its first element is aligned to 64 bytes. */
#define wf_buffer_new(type, ...) \
    wf_buffer_new_array(type, WF_LENGTH_(int32_t, __VA_ARGS__), WF_ARRAY_(int32_t, __VA_ARGS__))

/* The same from an array. Rank 0 gives a scalar, and then the extents may be null. */
WF_API wf_buffer *wf_buffer_new_array(wf_type type, int rank, const int32_t *extents);

/* The same with the mins and extents of the region's first `rank` dimensions, as the bounds query gives them. */
WF_API wf_buffer *wf_buffer_new_region(wf_type type, int rank, const wf_region *region);

/* A dense buffer of zeros with the model's type, mins, extents and order of dimensions in memory, and
 * with its metadata if it is a picture. */
WF_API wf_buffer *wf_buffer_new_like(const wf_buffer *model);

/* Describes the caller's memory, which must outlive the buffer and its views. `data` is the element at the mins, and
 * must be aligned for the type. Between runs the memory is the caller's to read and write, so a GPU pipeline copies it
 * there and back each time, unless wf_buffer_to_device says otherwise. */
WF_API wf_buffer *wf_buffer_wrap(void *data, wf_type type, int rank, const wf_dimension *dimensions);

/* Frees the buffer, and its elements too unless a view still shares them. Null is allowed. */
WF_API void wf_buffer_free(wf_buffer *buffer);

/* Views share the source's elements and copy nothing. A view and its source may be freed in either order. */

/* A view of coordinates min to min + extent - 1 of one dimension. Elements keep their coordinates. */
WF_API wf_buffer *wf_buffer_crop(const wf_buffer *source, int dimension, int32_t min, int32_t extent);

/* A view without that dimension, which is fixed at the coordinate. */
WF_API wf_buffer *wf_buffer_slice(const wf_buffer *source, int dimension, int32_t coordinate);

/* A view in which two dimensions have changed places. */
WF_API wf_buffer *wf_buffer_transpose(const wf_buffer *source, int first, int second);

/* A view in which `offset` is added to each element's coordinate in that dimension. */
WF_API wf_buffer *wf_buffer_translate(const wf_buffer *source, int dimension, int32_t offset);

/* The type of the elements, and the number of dimensions. Both are 0 for null. */
WF_API wf_type wf_buffer_type(const wf_buffer *buffer);
WF_API int wf_buffer_rank(const wf_buffer *buffer);

/* One dimension's figures. A dimension that the buffer lacks has min 0, extent 1 and stride 0. */
WF_API int32_t wf_buffer_min(const wf_buffer *buffer, int dimension);
WF_API int32_t wf_buffer_extent(const wf_buffer *buffer, int dimension);
WF_API int64_t wf_buffer_stride(const wf_buffer *buffer, int dimension);

/* The address of the element at the mins, for writing and reading. It first fetches what is newer on a GPU, and gives
 * null if that fails or the buffer is read-only. The address never changes, but ask again after a GPU has used the
 * buffer: until then, a kept pointer reads old values, and what it writes is missed. */
WF_API void *wf_buffer_data(wf_buffer *buffer);

/* The same for reading alone. */
WF_API const void *wf_buffer_const_data(const wf_buffer *buffer);

/* The address of the element at one coordinate for each dimension, or null if it lies outside the buffer. It treats
 * the whole buffer as wf_buffer_data does. */
WF_API void *wf_buffer_element(wf_buffer *buffer, const int32_t *coordinates);

/* The same for reading alone. */
WF_API const void *wf_buffer_const_element(const wf_buffer *buffer, const int32_t *coordinates);

/* Fills the destination with the source's elements at the same coordinates. The two must have the same type and rank,
 * and the source must cover the destination. Their layouts may differ, and they may overlap. */
WF_API wf_status wf_buffer_copy(wf_buffer *destination, const wf_buffer *source);

#endif
