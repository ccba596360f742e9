/* Making layouts and fields, and giving them memory. */
#include "fields/queue.h"
#include "ir/node/type.h"
#include "runtime/error.h"
#include "runtime/sized.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

int64_t next_bit(const wf_buffer *bits, int64_t bit, int64_t end)
{
    for (; bits && bit < end; bit += WORD_BITS - bit % WORD_BITS) {
        uint32_t word = ((const uint32_t *)bits->host)[bit / WORD_BITS] >> bit % WORD_BITS;
        if (word) {
            bit += __builtin_ctz(word);
            break;
        }
    }
    return bit < end ? bit : end;
}

Path path_to(const wf_layout *layout, const int32_t *coordinates, int last_level, bool through_masks)
{
    Path path = {.is_active = true};
    for (int64_t container = 0;; path.level++) {
        const LayoutLevel *level = &layout->levels[path.level];
        path.slot = container;
        for (int a = layout->rank - 1; a >= 0; a--)
            path.slot =
                path.slot * level->extent[a] + (coordinates[a] - layout->min[a]) / level->span[a] % level->extent[a];
        bool is_missing = level->mask && !has_bit(level->mask, path.slot);
        path.is_active &= !is_missing;
        if (path.level == last_level || (is_missing && (level->table || !through_masks)))
            return path;
        container = container_below(level, path.slot);
    }
}

wf_status buffer_lengthen(wf_buffer **buffer, wf_type type, int64_t length)
{
    int32_t old_length = *buffer ? (*buffer)->dim[0].extent : 0;
    if (*buffer && old_length >= length)
        return WF_OK;
    if (length > INT32_MAX)
        return wf_rt_set_error(WF_ERROR_LIMIT, "a layout needs an array of %lld elements, and the limit is %d",
                               (long long)length, INT32_MAX);
    wf_buffer *longer = wf_buffer_new(type, (int32_t)length);
    if (!longer || wf_rt_buffer_to_host(*buffer, WF_RT_READ) != WF_OK) {
        wf_buffer_free(longer);
        return wf_last_status();
    }
    if (*buffer)
        memcpy(longer->host, (*buffer)->host, (size_t)old_length * wf_type_size(type));
    wf_buffer_free(*buffer);
    *buffer = longer;
    return WF_OK;
}

static wf_status make_room_for_values(wf_field *field, int64_t containers)
{
    const wf_layout *layout = field->layout;
    int64_t cells = (containers + (layout->last_pointer < 0)) * leaf_of(layout)->slots;
    return buffer_lengthen(&field->values, field->type, cells + 2 * margin_of(layout));
}

wf_status make_room(wf_layout *layout, int level, int64_t containers)
{
    LayoutLevel *here = &layout->levels[level];
    int64_t slots = containers * here->slots, words = (slots + WORD_BITS - 1) / WORD_BITS;
    if (slots > MOST_SLOTS)
        return wf_rt_set_error(WF_ERROR_LIMIT, "level %d of a layout needs room for %lld cells, and the limit is %d",
                               level, (long long)slots, MOST_SLOTS);
    if (here->kind != WF_DENSE &&
        (buffer_lengthen(&here->mask, WF_U32, words) || buffer_lengthen(&here->wanted, WF_U32, words)))
        return wf_last_status();
    wf_status status = WF_OK;
    if (here->kind == WF_POINTER)
        status = buffer_lengthen(&here->table, WF_I32, slots);
    else if (here != leaf_of(layout))
        status = make_room(layout, level + 1, slots);
    for (int i = 0; here == leaf_of(layout) && i < layout->fields.count && status == WF_OK; i++)
        status = make_room_for_values(layout->fields.at[i], containers);
    here->containers = status == WF_OK ? containers : here->containers;
    return status;
}

static void add_level(Arena *arena, wf_layout *layout, const wf_level *given)
{
    int number = layout->level_count++;
    if (given->kind < WF_DENSE || given->kind > WF_BITMASKED)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "level %d of a layout has the kind %d, which is no wf_level_kind",
                   number, (int)given->kind);
    LayoutLevel *level = &layout->levels[number];
    *level = (LayoutLevel){.kind = given->kind, .pool.used = 1};
    for (int a = 0; a < WF_MAX_AXES; a++) {
        if (given->extent[a] < 0)
            arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "level %d of a layout has the negative extent %d", number,
                       given->extent[a]);
        level->extent[a] = given->extent[a] ? given->extent[a] : 1;
        layout->rank = given->extent[a] && a >= layout->rank ? a + 1 : layout->rank;
    }
    layout->last_sparse = given->kind == WF_DENSE ? layout->last_sparse : number;
    layout->last_pointer = given->kind == WF_POINTER ? number : layout->last_pointer;
}

static void measure_axis(Arena *arena, wf_layout *layout, int axis, int32_t min)
{
    int64_t extent = 1;
    for (int i = layout->level_count - 1; i >= 0; i--) {
        LayoutLevel *level = &layout->levels[i];
        level->span[axis] = (int32_t)extent;
        extent *= level->extent[axis];
        if (extent > INT32_MAX || min + extent - 1 > INT32_MAX)
            arena_fail(arena, NOWHERE, WF_ERROR_LIMIT, "axis %d of a layout has coordinates or an extent beyond i32",
                       axis);
        int64_t slots = (axis ? level->slots : 1) * level->extent[axis];
        level->slots = slots > MOST_SLOTS ? (int64_t)MOST_SLOTS + 1 : slots;
    }
    layout->min[axis] = min;
    layout->extent[axis] = (int32_t)extent;
}

typedef struct LayoutRequest {
    wf_layout *layout;
    wf_layout_options options;
} LayoutRequest;

static void lay_out(void *state)
{
    const LayoutRequest *request = state;
    const wf_layout_options *options = &request->options;
    wf_layout *layout = request->layout;
    Arena *arena = &layout->arena;
    layout->max_blocks = options->max_blocks;
    for (int i = 0; i < WF_MAX_LEVELS; i++) {
        if (options->levels[i].kind && i > layout->level_count)
            arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "level %d of a layout has no kind, but level %d has one",
                       layout->level_count, i);
        if (options->levels[i].kind)
            add_level(arena, layout, &options->levels[i]);
    }
    if (layout->level_count && !layout->rank)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "no level of a layout has an extent; a scalar needs no levels");
    if (options->max_blocks < 0 || (options->max_blocks && layout->last_pointer < 0))
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT,
                   "a layout's max_blocks must be positive, and needs a pointer level");
    if (layout->level_count && leaf_of(layout)->kind == WF_POINTER)
        add_level(arena, layout, &(wf_level){.kind = WF_DENSE});
    for (int a = 0; a < layout->rank; a++)
        measure_axis(arena, layout, a, options->min[a]);

    check_runtime(arena, buffer_lengthen(&layout->report, WF_U32, report_of_marks(layout, layout->last_sparse + 1)));
    for (int i = 0; !is_plain(layout) && i < layout->level_count; i++)
        if (i == 0 || layout->levels[i - 1].kind == WF_POINTER)
            check_runtime(arena, make_room(layout, i, 1));
}

wf_layout *wf_layout_new_sized(wf_queue *queue, const wf_layout_options *given, size_t size)
{
    wf_layout_options options;
    if (READ_SIZED(wf_layout_options, &options, given, size) != WF_OK)
        return hand_over(HANDLE_LAYOUT, NULL);
    if (!queue)
        refuse_null(HANDLE_QUEUE);
    wf_layout *layout = queue ? new_part(sizeof *layout, "a layout") : NULL;
    if (!layout)
        return hand_over(HANDLE_LAYOUT, NULL);
    *layout = (wf_layout){queue, queue->layouts, .last_sparse = -1, .last_pointer = -1, .version = 1};
    if (error_report(arena_attempt(&layout->arena, WALK_NOTHING, lay_out, &(LayoutRequest){layout, options})) == WF_OK)
        return queue->layouts = layout;
    layout_destroy(layout);
    return hand_over(HANDLE_LAYOUT, NULL);
}

typedef struct FieldRequest {
    wf_layout *layout;
    const char *name, *suffix;
    wf_type type;
} FieldRequest;

static void add_field(void *state)
{
    static _Atomic uint64_t serials;
    const FieldRequest *request = state;
    wf_layout *layout = request->layout;
    wf_type type = request->type;
    Arena *arena = &layout->arena;
    if (!request->name || !wf_type_name(type))
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "a field needs a name and a wf_type");
    wf_field *field = NEW(arena, wf_field);
    *field = (wf_field){layout, arena_format(arena, "%s%s", request->name, request->suffix), type, .serial = ++serials};
    PUSH(arena, layout->fields, field);
    wf_region region = wf_layout_region(layout);
    if (is_plain(layout))
        field->values = wf_buffer_new_region(type, layout->rank, &region);
    else
        make_room_for_values(field, leaf_of(layout)->containers);
    if (!field->values) {
        layout->fields.count--;
        arena_fail(arena, NOWHERE, wf_last_status(), "cannot make the field '%s': %s", field->name, wf_last_error());
    }
}

const Error *layout_add_field(wf_layout *layout, const char *name, const char *suffix, wf_type type)
{
    return arena_attempt(&layout->arena, WALK_NOTHING, add_field, &(FieldRequest){layout, name, suffix, type});
}

wf_field *wf_field_new(wf_layout *layout, const char *name, wf_type type)
{
    wf_status status = layout ? error_report(layout_add_field(layout, name, "", type)) : refuse_null(HANDLE_LAYOUT);
    return hand_over(HANDLE_FIELD, layout && status == WF_OK ? LAST(layout->fields) : NULL);
}

wf_field *wf_field_new_dense_array(wf_queue *queue, const char *name, wf_type type, int rank, const int32_t *extents)
{
    if (rank < 1 || rank > WF_MAX_AXES || !extents) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "a dense field needs from 1 to %d extents, not %d", WF_MAX_AXES,
                        extents ? rank : 0);
        return hand_over(HANDLE_FIELD, NULL);
    }
    wf_layout_options options = {.levels = {{WF_DENSE}}};
    for (int axis = 0; axis < rank; axis++)
        options.levels[0].extent[axis] = extents[axis];
    wf_layout *layout = wf_layout_new(queue, &options);
    wf_field *field = wf_field_new(layout, name, type);
    if (layout && !field) {
        queue->layouts = layout->next;
        layout_destroy(layout);
    }
    return field;
}

wf_layout *wf_field_layout(const wf_field *field)
{
    return field ? field->layout : NULL;
}

int wf_layout_rank(const wf_layout *layout)
{
    return layout ? layout->rank : 0;
}

wf_region wf_layout_region(const wf_layout *layout)
{
    wf_region region = {0};
    for (int a = 0; a < wf_layout_rank(layout); a++) {
        region.min[a] = layout->min[a];
        region.extent[a] = layout->extent[a];
    }
    return region;
}

void layout_destroy(wf_layout *layout)
{
    for (LayoutLevel *level = layout->levels; level < layout->levels + layout->level_count; level++) {
        wf_buffer *buffers[] = {level->mask, level->wanted, level->table, level->list.entries, level->list.mask};
        for (int i = 0; i < COUNT_OF(buffers); i++)
            wf_buffer_free(buffers[i]);
        free(level->pool.free);
    }
    EACH(field, layout->fields)
        wf_buffer_free((*field)->values);
    wf_buffer_free(layout->report);
    arena_free(&layout->arena);
    free(layout);
}
