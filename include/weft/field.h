/* Fields: arrays that last from kernel to kernel, and whose memory follows their active blocks. */
#ifndef WEFT_FIELD_H
#define WEFT_FIELD_H

#include <weft/buffer.h>
#include <weft/queue.h>

#define WF_MAX_AXES 8
#define WF_MAX_LEVELS 8

/* Which cells exist and which are active. All of a layout's fields share that. */
typedef struct wf_layout wf_layout;

/* A value for each cell of a layout. A cell that is inactive, or outside the layout, reads 0. */
typedef struct wf_field wf_field;

typedef enum wf_level_kind {
    WF_DENSE = 1, /* every cell is active while the block around it is */
    WF_POINTER,   /* each cell is activated by itself, and what is below it takes memory only then */
    WF_BITMASKED  /* each cell is activated by itself, and always has its memory */
} wf_level_kind;

/* Divides each cell of the level above into so many along each axis. An extent of 0 leaves its axis whole. */
typedef struct wf_level {
    wf_level_kind kind;
    int32_t extent[WF_MAX_AXES];
} wf_level;

typedef struct wf_layout_options {
    /* Outermost first; none makes a scalar. The last axis that one names gives the rank. */
    wf_level levels[WF_MAX_LEVELS];

    int32_t min[WF_MAX_AXES]; /* the first coordinate along each axis */
    int64_t max_blocks;       /* that the last pointer level may hold at once; 0 leaves that to the memory */
} wf_layout_options;

/* With no cell active. Null options make a scalar. */
WF_API wf_layout *wf_layout_new_sized(wf_queue *queue, const wf_layout_options *options, size_t size);
static inline wf_layout *wf_layout_new(wf_queue *queue, const wf_layout_options *options)
{
    return wf_layout_new_sized(queue, options, sizeof *options);
}

/* Frees it and its fields, after running what is queued; the next call that runs the queue gives any error from that.
 * Kernels that use them can then only be freed. An open tape keeps the memory until its adjoints have run, unless the
 * layout is its loss's, which abandons the tape. */
WF_API void wf_layout_free(wf_layout *layout);

/* A field of zeros. The name is for messages, and is how text refers to it. */
WF_API wf_field *wf_field_new(wf_layout *layout, const char *name, wf_type type);

/* The same in a layout of its own, with one dense level of those extents; or with none, as a scalar. */
#define wf_field_new_dense(queue, name, type, ...) \
    wf_field_new_dense_array(queue, name, type, WF_LENGTH_(int32_t, __VA_ARGS__), WF_ARRAY_(int32_t, __VA_ARGS__))
#define wf_field_new_scalar(queue, name, type) wf_field_new(wf_layout_new(queue, NULL), name, type)
WF_API wf_field *wf_field_new_dense_array(wf_queue *queue, const char *name, wf_type type, int rank,
                                          const int32_t *extents);

/* The layout that it was made in. */
WF_API wf_layout *wf_field_layout(const wf_field *field);

/* The number of axes, and the coordinates that exist. */
WF_API int wf_layout_rank(const wf_layout *layout);
WF_API wf_region wf_layout_region(const wf_layout *layout);

/* Everything below first runs what is queued. */

/* The address of a cell, which the first function activates. It is null if the cell is outside the layout or anything
 * fails, and it lasts until the queue is next used. A scalar's coordinates may be null. */
WF_API void *wf_field_element(wf_field *field, const int32_t *coordinates);
WF_API const void *wf_field_const_element(const wf_field *field, const int32_t *coordinates);

/* These copy the cells that the buffer has coordinates for. It must have the field's type and rank, and lie inside it.
 * Of the buffer's elements, only those that are not all zero bits activate cells. */
WF_API wf_status wf_field_to_buffer(const wf_field *field, wf_buffer *buffer);
WF_API wf_status wf_field_from_buffer(wf_field *field, const wf_buffer *buffer);

/* False too if anything fails. */
WF_API bool wf_layout_is_active(const wf_layout *layout, const int32_t *coordinates);

/* Deactivates those cells of the last sparse level that meet the region, or all if it is null. Every field of the
 * layout then reads 0 there, and the blocks are kept for reuse. */
WF_API wf_status wf_layout_deactivate(wf_layout *layout, const wf_region *region);

typedef struct wf_layout_usage {
    int64_t active_cells;
    int64_t blocks; /* in use at the last pointer level */
    int64_t bytes;  /* held on the host by the levels and all of the fields */
} wf_layout_usage;

/* Counts what is active now, and the memory that is held for it. */
WF_API wf_status wf_layout_get_usage_sized(const wf_layout *layout, wf_layout_usage *usage, size_t size);
static inline wf_status wf_layout_get_usage(const wf_layout *layout, wf_layout_usage *usage)
{
    return wf_layout_get_usage_sized(layout, usage, sizeof *usage);
}

#endif
