/* Making buffers and views, and reading their figures. */
#include "runtime/buffer.h"

#include "runtime/buffer/mirror.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(...) (wf_rt_set_error(WF_ERROR_ARGUMENT, __VA_ARGS__), false)

static bool check_kind(wf_type type, int rank, const void *figures)
{
    if (!wf_type_name(type))
        return REFUSE("a buffer's type cannot be %d, which is no wf_type", (int)type);
    if (rank < 0 || rank > WF_MAX_RANK)
        return REFUSE("a buffer has 0 to %d dimensions, not %d", WF_MAX_RANK, rank);
    return figures || rank == 0 || REFUSE("a buffer's dimensions are null, but its rank is %d", rank);
}

static bool check_coordinates(int d, int64_t min, int32_t extent)
{
    if (extent < 0)
        return REFUSE("dimension %d of a buffer has the negative extent %d", d, extent);
    int64_t last = min + extent - 1;
    if (min < INT32_MIN || min > INT32_MAX || last > INT32_MAX)
        return REFUSE("dimension %d of a buffer runs from %" PRId64 " to %" PRId64 ", which does not fit i32", d, min,
                      last);
    return true;
}

static bool check_dimensions(const wf_buffer *shape)
{
    for (int d = 0; d < shape->rank; d++)
        if (!check_coordinates(d, shape->dim[d].min, shape->dim[d].extent))
            return false;
    return true;
}

static bool check_span(const wf_buffer *shape)
{
    int64_t room = WF_RT_MAX_BYTES / (int64_t)wf_type_size(shape->type);
    for (int d = 0; d < shape->rank; d++) {
        int64_t stride = shape->dim[d].stride, steps = shape->dim[d].extent > 1 ? shape->dim[d].extent - 1 : 1;
        if (stride < -room / steps || stride > room / steps)
            return REFUSE("with the stride %" PRId64 " in dimension %d, a buffer spans more than can be addressed",
                          stride, d);
        room -= shape->dim[d].extent > 1 ? llabs(stride) * steps : 0;
    }
    return true;
}

wf_buffer *wf_rt_new_reference(const wf_buffer *shape)
{
    wf_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a buffer");
        return NULL;
    }
    *buffer = *shape;
    if (buffer->storage)
        atomic_fetch_add(&buffer->storage->references, 1);
    return buffer;
}

/* Takes the block, even on failure. */
static wf_buffer *new_with_storage(wf_buffer *shape, wf_rt_block *block)
{
    wf_rt_storage *storage = shape->storage = malloc(sizeof *storage);
    if (storage)
        *storage =
            (wf_rt_storage){.block = block, .owner = block ? WF_RT_TRACKED : WF_RT_USER_ON_HOST, .whole = *shape};
    else
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a buffer");
    wf_buffer *buffer = storage ? wf_rt_new_reference(shape) : NULL;
    if (!buffer) {
        wf_rt_blocks_free(block);
        free(storage);
    }
    return buffer;
}

/* Sets dense strides and returns the bytes, or -1 if they are too many. */
static int64_t lay_out(wf_buffer *shape, const int *order)
{
    int64_t size = (int64_t)wf_type_size(shape->type), elements = 1;
    bool is_empty = wf_rt_buffer_is_empty(shape);
    for (int i = 0; i < shape->rank; i++) {
        wf_dimension *dimension = &shape->dim[order ? order[i] : i];
        dimension->stride = elements;
        if (dimension->extent > 0 && elements <= WF_RT_MAX_BYTES / size / dimension->extent)
            elements *= dimension->extent;
        else if (!is_empty)
            return -1;
    }
    return is_empty ? 0 : elements * size;
}

static wf_rt_block *new_block(int64_t bytes)
{
    wf_rt_block *block = wf_rt_block_new(bytes ? (size_t)bytes : 1);
    if (!block)
        wf_rt_set_error(WF_ERROR_MEMORY, "a buffer needs %" PRId64 " bytes of memory, which are not available", bytes);
    return block;
}

static wf_buffer *new_in_order(wf_buffer shape, const int *order)
{
    if (!check_dimensions(&shape))
        return NULL;
    int64_t bytes = lay_out(&shape, order);
    if (bytes < 0) {
        wf_rt_set_error(WF_ERROR_MEMORY, "a buffer with those extents needs more memory than can be addressed");
        return NULL;
    }
    wf_rt_block *block = new_block(bytes);
    if (!block)
        return NULL;
    shape.host = block->mapping ? block->memory : memset(block->memory, 0, (size_t)bytes);
    return new_with_storage(&shape, block);
}

wf_buffer *wf_rt_buffer_new_dense(const wf_buffer *shape)
{
    return new_in_order(*shape, NULL);
}

wf_buffer *wf_buffer_new_array(wf_type type, int rank, const int32_t *extents)
{
    if (!check_kind(type, rank, extents))
        return NULL;
    wf_buffer shape = {.type = type, .rank = rank};
    for (int d = 0; d < rank; d++)
        shape.dim[d].extent = extents[d];
    return new_in_order(shape, NULL);
}

wf_buffer *wf_buffer_new_region(wf_type type, int rank, const wf_region *region)
{
    if (!check_kind(type, rank, region))
        return NULL;
    wf_buffer shape = {.type = type, .rank = rank};
    for (int d = 0; d < rank; d++)
        shape.dim[d] = (wf_dimension){.min = region->min[d], .extent = region->extent[d]};
    return new_in_order(shape, NULL);
}

wf_buffer *wf_buffer_new_like(const wf_buffer *model)
{
    if (!model) {
        wf_rt_refuse_null("wf_buffer_new_like: the model is null");
        return NULL;
    }
    int order[WF_MAX_RANK];
    wf_rt_memory_order(model, order);
    wf_buffer *buffer = new_in_order(*model, order);
    if (buffer)
        wf_rt_pass_metadata(buffer, model);
    return buffer;
}

static bool check_data(const wf_buffer *shape)
{
    if (!shape->host && !wf_rt_buffer_is_empty(shape))
        return REFUSE("wf_buffer_wrap: the data is null");
    return (uintptr_t)shape->host % wf_type_size(shape->type) == 0 ||
           REFUSE("wf_buffer_wrap: the data is not aligned for %s", wf_type_name(shape->type));
}

static bool read_dimensions(wf_buffer *shape, const wf_dimension *dimensions)
{
    if (!check_kind(shape->type, shape->rank, dimensions))
        return false;
    for (int d = 0; d < shape->rank; d++)
        shape->dim[d] = dimensions[d];
    return check_dimensions(shape) && check_span(shape);
}

wf_buffer *wf_buffer_wrap(void *data, wf_type type, int rank, const wf_dimension *dimensions)
{
    wf_buffer shape = {.host = data, .type = type, .rank = rank};
    return read_dimensions(&shape, dimensions) && check_data(&shape) ? new_with_storage(&shape, NULL) : NULL;
}

wf_buffer *wf_rt_buffer_new_strided(wf_type type, int rank, const wf_dimension *dimensions)
{
    wf_buffer shape = {.type = type, .rank = rank};
    if (!read_dimensions(&shape, dimensions))
        return NULL;
    wf_rt_span span = wf_rt_buffer_is_empty(&shape) ? (wf_rt_span){0} : wf_rt_span_of(&shape);
    wf_rt_block *block = new_block((int64_t)(span.last - span.first + 1));
    if (!block)
        return NULL;
    shape.host = (char *)block->memory + (0 - span.first);
    return new_with_storage(&shape, block);
}

void wf_buffer_free(wf_buffer *buffer)
{
    /* A tensor may outlive every buffer that could fetch what the user's own kernels have written. */
    if (wf_rt_has_mirror(buffer) && buffer->storage->exports && !wf_rt_buffer_is_empty(buffer))
        wf_rt_reach(buffer, NULL, WF_RT_READ, &(char *){0});
    if (buffer && buffer->storage && atomic_fetch_sub(&buffer->storage->references, 1) == 1) {
        if (wf_rt_has_mirror(buffer))
            wf_rt_mirror_free(buffer->storage);
        wf_rt_drop_metadata(buffer->storage);
        wf_rt_blocks_free(buffer->storage->block);
        free(buffer->storage);
    }
    free(buffer);
}

static bool has_dimension(const wf_buffer *buffer, int d)
{
    return buffer && d >= 0 && d < buffer->rank;
}

static bool check_dimension(const char *caller, const wf_buffer *source, int d)
{
    if (!source) {
        wf_rt_refuse_null("%s: the source is null", caller);
        return false;
    }
    return has_dimension(source, d) || REFUSE("%s: a buffer of rank %d has no dimension %d", caller, source->rank, d);
}

static bool crop(const char *caller, wf_buffer *view, const wf_buffer *source, int d, int32_t min, int32_t extent)
{
    if (!check_dimension(caller, source, d) || !check_coordinates(d, min, extent))
        return false;
    wf_dimension whole = source->dim[d], part = {min, extent, whole.stride};
    if (min < whole.min || wf_rt_last(part) > wf_rt_last(whole)) {
        wf_rt_set_error(WF_ERROR_BOUNDS, "%s: dimension %d runs from %d to %" PRId64 ", and lacks %d to %" PRId64,
                        caller, d, whole.min, wf_rt_last(whole), min, wf_rt_last(part));
        return false;
    }
    *view = *source;
    view->dim[d] = part;
    if (!wf_rt_buffer_is_empty(view))
        view->host = (char *)view->host + (min - whole.min) * whole.stride * (int64_t)wf_type_size(view->type);
    return true;
}

wf_buffer *wf_buffer_crop(const wf_buffer *source, int dimension, int32_t min, int32_t extent)
{
    wf_buffer view;
    return crop(__func__, &view, source, dimension, min, extent) ? wf_rt_new_reference(&view) : NULL;
}

wf_buffer *wf_buffer_slice(const wf_buffer *source, int dimension, int32_t coordinate)
{
    wf_buffer view;
    if (!crop(__func__, &view, source, dimension, coordinate, 1))
        return NULL;
    view.rank--;
    for (int d = dimension; d < view.rank; d++)
        view.dim[d] = view.dim[d + 1];
    return wf_rt_new_reference(&view);
}

wf_buffer *wf_buffer_transpose(const wf_buffer *source, int first, int second)
{
    if (!check_dimension(__func__, source, first) || !check_dimension(__func__, source, second))
        return NULL;
    wf_buffer view = *source;
    view.dim[first] = source->dim[second];
    view.dim[second] = source->dim[first];
    return wf_rt_new_reference(&view);
}

wf_buffer *wf_buffer_translate(const wf_buffer *source, int dimension, int32_t offset)
{
    if (!check_dimension(__func__, source, dimension))
        return NULL;
    wf_buffer view = *source;
    wf_dimension *moved = &view.dim[dimension];
    if (!check_coordinates(dimension, (int64_t)moved->min + offset, moved->extent))
        return NULL;
    moved->min += offset;
    return wf_rt_new_reference(&view);
}

wf_type wf_buffer_type(const wf_buffer *buffer)
{
    return buffer ? buffer->type : 0;
}

int wf_buffer_rank(const wf_buffer *buffer)
{
    return buffer ? buffer->rank : 0;
}

int32_t wf_buffer_min(const wf_buffer *buffer, int dimension)
{
    return has_dimension(buffer, dimension) ? buffer->dim[dimension].min : 0;
}

int32_t wf_buffer_extent(const wf_buffer *buffer, int dimension)
{
    return has_dimension(buffer, dimension) ? buffer->dim[dimension].extent : 1;
}

int64_t wf_buffer_stride(const wf_buffer *buffer, int dimension)
{
    return has_dimension(buffer, dimension) ? buffer->dim[dimension].stride : 0;
}

void *wf_buffer_data(wf_buffer *buffer)
{
    return buffer && wf_rt_buffer_to_host(buffer, WF_RT_READ | WF_RT_WRITE) == WF_OK ? buffer->host : NULL;
}

const void *wf_buffer_const_data(const wf_buffer *buffer)
{
    return buffer && wf_rt_buffer_to_host(buffer, WF_RT_READ) == WF_OK ? buffer->host : NULL;
}

static void *find_element(const wf_buffer *buffer, const int32_t *coordinates)
{
    return buffer && buffer->host && (coordinates || buffer->rank == 0) ? wf_rt_element(buffer, coordinates) : NULL;
}

void *wf_buffer_element(wf_buffer *buffer, const int32_t *coordinates)
{
    void *element = find_element(buffer, coordinates);
    return element && wf_buffer_data(buffer) ? element : NULL;
}

const void *wf_buffer_const_element(const wf_buffer *buffer, const int32_t *coordinates)
{
    const void *element = find_element(buffer, coordinates);
    return element && wf_buffer_const_data(buffer) ? element : NULL;
}
