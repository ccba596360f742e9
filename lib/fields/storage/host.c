/* What the host may do with fields between kernels. */
#include "fields/queue.h"
#include "runtime/error.h"
#include "runtime/sized.h"

#include <string.h>

/* The handle is what the caller was given. */
static wf_status settle(Handle handle, const wf_layout *layout, bool to_write)
{
    if (!layout) {
        refuse_null(handle);
        return WF_ERROR_ARGUMENT;
    }
    if (to_write && layout->queue->tape)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the host cannot change a field while a tape is open");
    return queue_run(layout->queue);
}

static wf_status check_inside(const wf_layout *layout, const char *name, int axis, int32_t min, int32_t extent)
{
    int64_t last = (int64_t)layout->min[axis] + layout->extent[axis] - 1;
    if (min >= layout->min[axis] && (int64_t)min + extent - 1 <= last)
        return WF_OK;
    return wf_rt_set_error(WF_ERROR_BOUNDS, "%s runs from %d to %lld along axis %d, and lacks %lld", name,
                           layout->min[axis], (long long)last, axis,
                           min < layout->min[axis] ? min : (long long)min + extent - 1);
}

static wf_status check_cell(const wf_layout *layout, const char *name, const int32_t *coordinates)
{
    if (layout->rank && !coordinates)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the coordinates of a cell of %s are null", name);
    for (int a = 0; a < layout->rank; a++)
        if (check_inside(layout, name, a, coordinates[a], 1) != WF_OK)
            return WF_ERROR_BOUNDS;
    return WF_OK;
}

static Path path_to_cell(const wf_layout *layout, const int32_t *coordinates)
{
    return path_to(layout, coordinates, layout->level_count - 1, false);
}

static char *address_of(const wf_field *field, Path path)
{
    const wf_layout *layout = field->layout;
    int64_t slot = path.is_active ? path.slot : empty_container(layout) * leaf_of(layout)->slots;
    return (char *)field->values->host + (size_t)(margin_of(layout) + slot) * wf_type_size(field->type);
}

static wf_status mark_one(wf_layout *layout, void *coordinates)
{
    mark_cell(layout, coordinates);
    return WF_OK;
}

void *wf_field_element(wf_field *field, const int32_t *coordinates)
{
    wf_layout *layout = wf_field_layout(field);
    if (settle(HANDLE_FIELD, layout, true) != WF_OK || check_cell(layout, field->name, coordinates) != WF_OK)
        return NULL;
    if (is_plain(layout))
        return wf_buffer_element(field->values, coordinates);
    if (layout_activate(layout, mark_one, (void *)coordinates) != WF_OK || !wf_buffer_data(field->values))
        return NULL;
    return address_of(field, path_to_cell(layout, coordinates));
}

const void *wf_field_const_element(const wf_field *field, const int32_t *coordinates)
{
    const wf_layout *layout = wf_field_layout(field);
    if (settle(HANDLE_FIELD, layout, false) != WF_OK || check_cell(layout, field->name, coordinates) != WF_OK)
        return NULL;
    if (is_plain(layout))
        return wf_buffer_const_element(field->values, coordinates);
    return wf_buffer_const_data(field->values) ? address_of(field, path_to_cell(layout, coordinates)) : NULL;
}

bool wf_layout_is_active(const wf_layout *layout, const int32_t *coordinates)
{
    return settle(HANDLE_LAYOUT, layout, false) == WF_OK && check_cell(layout, "the layout", coordinates) == WF_OK &&
           (is_plain(layout) || path_to_cell(layout, coordinates).is_active);
}

/* A buffer's elements, in runs that lie side by side in the field and are all active or all not. */
typedef struct Transfer {
    const wf_field *field;
    const wf_buffer *buffer;
    void (*take)(const struct Transfer *transfer, const int32_t *coordinates, char *first, int32_t count);
    size_t size;
    ptrdiff_t step;
} Transfer;

static wf_status each_run(wf_layout *layout, void *state)
{
    Transfer *transfer = state;
    const wf_buffer *buffer = transfer->buffer;
    transfer->size = wf_type_size(buffer->type);
    transfer->step = buffer->dim[0].stride * (ptrdiff_t)transfer->size;
    int32_t longest = leaf_of(layout)->mask ? 1 : leaf_of(layout)->extent[0], width = buffer->dim[0].extent;
    int32_t at[WF_MAX_RANK] = {0}, coordinates[WF_MAX_AXES] = {0};
    do {
        for (int a = 1; a < layout->rank; a++)
            coordinates[a] = buffer->dim[a].min + at[a];
        for (int32_t x = 0, count = 0; x < width; x += count) {
            coordinates[0] = buffer->dim[0].min + x;
            count = longest - (coordinates[0] - layout->min[0]) % longest;
            count = count < width - x ? count : width - x;
            transfer->take(transfer, coordinates, (char *)wf_rt_row(buffer, at) + x * transfer->step, count);
        }
    } while (wf_rt_next_row(buffer, at));
    return WF_OK;
}

static void read_run(const Transfer *transfer, const int32_t *coordinates, char *first, int32_t count)
{
    const char *cell = address_of(transfer->field, path_to_cell(transfer->field->layout, coordinates));
    for (int32_t i = 0; i < count; i++, cell += transfer->size)
        memcpy(first + i * transfer->step, cell, transfer->size);
}

static void mark_run(const Transfer *transfer, const int32_t *coordinates, char *first, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (memcmp(first + i * transfer->step, &(int64_t){0}, transfer->size) != 0) {
            mark_cell(transfer->field->layout, coordinates);
            return;
        }
}

static void write_run(const Transfer *transfer, const int32_t *coordinates, char *first, int32_t count)
{
    Path path = path_to_cell(transfer->field->layout, coordinates);
    char *cell = address_of(transfer->field, path);
    for (int32_t i = 0; path.is_active && i < count; i++, cell += transfer->size)
        memcpy(cell, first + i * transfer->step, transfer->size);
}

static wf_status check_buffer(const wf_field *field, const wf_buffer *buffer)
{
    if (!buffer)
        return wf_rt_refuse_null("the buffer for the field %s is null", field->name);
    if (buffer->type != field->type || buffer->rank != field->layout->rank)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the field %s is %s of rank %d, but the buffer is %s of rank %d",
                               field->name, wf_type_name(field->type), field->layout->rank, wf_type_name(buffer->type),
                               buffer->rank);
    for (int a = 0; a < buffer->rank && !wf_rt_buffer_is_empty(buffer); a++)
        if (check_inside(field->layout, field->name, a, buffer->dim[a].min, buffer->dim[a].extent) != WF_OK)
            return WF_ERROR_BOUNDS;
    return WF_OK;
}

wf_status wf_field_to_buffer(const wf_field *field, wf_buffer *buffer)
{
    if (settle(HANDLE_FIELD, wf_field_layout(field), false) != WF_OK || check_buffer(field, buffer) != WF_OK)
        return wf_last_status();
    if (wf_rt_buffer_is_empty(buffer))
        return WF_OK;
    if (is_plain(field->layout))
        return wf_buffer_copy(buffer, field->values);
    if (!wf_buffer_const_data(field->values) || wf_rt_buffer_to_host(buffer, WF_RT_READ | WF_RT_WRITE) != WF_OK)
        return wf_last_status();
    return each_run(field->layout, &(Transfer){field, buffer, .take = read_run});
}

static wf_status copy_into_array(wf_buffer *array, const wf_buffer *buffer)
{
    wf_buffer handle = *array;
    for (int a = 0; a < handle.rank; a++) {
        handle.host = (char *)handle.host + (buffer->dim[a].min - handle.dim[a].min) * handle.dim[a].stride *
                                                (int64_t)wf_type_size(handle.type);
        handle.dim[a] = (wf_dimension){buffer->dim[a].min, buffer->dim[a].extent, handle.dim[a].stride};
    }
    return wf_buffer_copy(&handle, buffer);
}

wf_status wf_field_from_buffer(wf_field *field, const wf_buffer *buffer)
{
    if (settle(HANDLE_FIELD, wf_field_layout(field), true) != WF_OK || check_buffer(field, buffer) != WF_OK)
        return wf_last_status();
    if (wf_rt_buffer_is_empty(buffer))
        return WF_OK;
    if (is_plain(field->layout))
        return copy_into_array(field->values, buffer);
    if (!wf_buffer_const_data(buffer) ||
        layout_activate(field->layout, each_run, &(Transfer){field, buffer, .take = mark_run}) != WF_OK ||
        !wf_buffer_data(field->values))
        return wf_last_status();
    return each_run(field->layout, &(Transfer){field, buffer, .take = write_run});
}

wf_status wf_layout_deactivate(wf_layout *layout, const wf_region *region)
{
    if (settle(HANDLE_LAYOUT, layout, true) != WF_OK)
        return wf_last_status();
    if (layout->last_sparse < 0)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "a layout with no pointer or bitmasked level cannot be deactivated");
    wf_region chosen = region ? *region : wf_layout_region(layout);
    return layout_deactivate(layout, mark_region, &chosen);
}

static int64_t bytes_of(const wf_buffer *buffer)
{
    int64_t bytes = buffer ? (int64_t)wf_type_size(buffer->type) : 0;
    for (int d = 0; buffer && d < buffer->rank; d++)
        bytes *= buffer->dim[d].extent;
    return bytes;
}

static int64_t count_active_cells(const wf_layout *layout)
{
    bool is_sparse = layout->last_sparse >= 0;
    const LayoutLevel *sparse = &layout->levels[is_sparse ? layout->last_sparse : 0];
    int64_t count = !is_sparse;
    for (int32_t i = 0; is_sparse && i < sparse->mask->dim[0].extent; i++)
        count += __builtin_popcount(((const uint32_t *)sparse->mask->host)[i]);
    for (int a = 0; a < layout->rank; a++)
        count *= is_sparse ? sparse->span[a] : layout->extent[a];
    return count;
}

wf_status wf_layout_get_usage_sized(const wf_layout *layout, wf_layout_usage *result, size_t size)
{
    if (!result)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the place for a layout's usage is null");
    if (settle(HANDLE_LAYOUT, layout, false) != WF_OK)
        return wf_last_status();
    wf_layout_usage usage = {.active_cells = count_active_cells(layout)};
    for (const LayoutLevel *level = layout->levels; level < layout->levels + layout->level_count; level++) {
        usage.bytes += bytes_of(level->mask) + bytes_of(level->wanted) + bytes_of(level->table) +
                       bytes_of(level->list.entries) + bytes_of(level->list.mask);
        if (level->table) {
            usage.bytes += level[1].containers * (int64_t)sizeof *level->pool.free;
            usage.blocks = level->pool.used - 1 - level->pool.free_count;
        }
    }
    EACH(field, layout->fields)
        usage.bytes += bytes_of((*field)->values);
    copy_sized(result, size, &usage, sizeof usage);
    return WF_OK;
}
