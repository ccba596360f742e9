/* Copying between buffers of any two layouts. */
#include "runtime/buffer.h"
#include "runtime/error.h"

#include <inttypes.h>
#include <string.h>

/* Rows shorter than this, such as the channels of a packed pixel, cost more to start than to copy. */
enum { SHORT_ROW = 8 };

typedef struct Row {
    char *to;
    const char *from;
    int64_t to_stride, from_stride, count;
} Row;

/* Inlined, so that each size gets a loop of its own. */
__attribute__((always_inline)) static inline void copy_elements(Row row, int64_t size)
{
    for (int64_t i = 0; i < row.count; i++)
        memcpy(row.to + i * row.to_stride * size, row.from + i * row.from_stride * size, (size_t)size);
}

static void copy_row(Row row, size_t size)
{
    if (row.to_stride == 1 && row.from_stride == 1)
        memcpy(row.to, row.from, (size_t)row.count * size);
    else if (size == 1)
        copy_elements(row, 1);
    else if (size == 2)
        copy_elements(row, 2);
    else if (size == 4)
        copy_elements(row, 4);
    else
        copy_elements(row, 8);
}

/* The two have the same extents and share no memory. */
static void copy_apart(const wf_buffer *destination, const wf_buffer *source)
{
    int order[WF_MAX_RANK] = {0};
    wf_rt_memory_order(destination, order);
    for (int i = 1; i < destination->rank && destination->dim[order[0]].extent < SHORT_ROW; i++) {
        int inner = order[0];
        order[0] = order[i];
        order[i] = inner;
    }
    wf_buffer to = wf_rt_permuted(destination, order), from = wf_rt_permuted(source, order);
    Row row = {NULL, NULL, wf_buffer_stride(&to, 0), wf_buffer_stride(&from, 0), wf_buffer_extent(&to, 0)};
    int32_t at[WF_MAX_RANK] = {0};
    do {
        row.to = wf_rt_row(&to, at);
        row.from = wf_rt_row(&from, at);
        copy_row(row, wf_type_size(to.type));
    } while (wf_rt_next_row(&to, at));
}

static wf_status crop_to(wf_buffer *view, const wf_buffer *destination)
{
    for (int d = 0; d < view->rank; d++) {
        wf_dimension has = view->dim[d], wanted = destination->dim[d];
        if (wanted.min < has.min || wf_rt_last(wanted) > wf_rt_last(has))
            return wf_rt_set_error(WF_ERROR_BOUNDS,
                                   "wf_buffer_copy: the destination needs %d to %" PRId64
                                   " in dimension %d, and the source has %d to %" PRId64,
                                   wanted.min, wf_rt_last(wanted), d, has.min, wf_rt_last(has));
        view->dim[d] = (wf_dimension){wanted.min, wanted.extent, has.stride};
        if (wanted.min > has.min)
            view->host = (char *)view->host + (wanted.min - has.min) * has.stride * (int64_t)wf_type_size(view->type);
    }
    return WF_OK;
}

wf_status wf_buffer_copy(wf_buffer *destination, const wf_buffer *source)
{
    if (!destination || !source)
        return wf_rt_refuse_null("wf_buffer_copy: the %s is null", source ? "destination" : "source");
    if (destination->type != source->type || destination->rank != source->rank)
        return wf_rt_set_error(
            WF_ERROR_ARGUMENT, "wf_buffer_copy: the destination is %s of rank %d, and the source is %s of rank %d",
            wf_type_name(destination->type), destination->rank, wf_type_name(source->type), source->rank);
    if (wf_rt_buffer_is_empty(destination))
        return WF_OK;
    wf_buffer part = *source;
    wf_status status = crop_to(&part, destination);
    if (status == WF_OK)
        status = wf_rt_buffer_to_host(&part, WF_RT_READ);
    if (status != WF_OK)
        return status;
    wf_buffer *between = NULL;
    if (wf_rt_buffers_overlap(destination, &part)) {
        between = wf_buffer_new_like(destination);
        if (!between)
            return wf_last_status();
        copy_apart(between, &part);
    }
    status = wf_rt_buffer_to_host(destination, WF_RT_WRITE);
    if (status == WF_OK) {
        copy_apart(destination, between ? between : &part);
        wf_rt_pass_metadata(destination, source);
    }
    wf_buffer_free(between);
    return status;
}
