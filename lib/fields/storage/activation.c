#include "fields/storage.h"

#include "runtime/error.h"

#include <stdlib.h>
#include <string.h>

static void set_bit(wf_buffer *bits, int64_t bit, bool value)
{
    uint32_t *word = (uint32_t *)bits->host + bit / WORD_BITS, one = 1U << bit % WORD_BITS;
    *word = value ? *word | one : *word & ~one;
}

static void expect_words(LayoutLevel *level, int64_t first, int64_t end)
{
    bool is_first = level->first_wanted == level->end_wanted;
    level->first_wanted = is_first || first < level->first_wanted ? first : level->first_wanted;
    level->end_wanted = is_first || end > level->end_wanted ? end : level->end_wanted;
}

static void mark_slot(LayoutLevel *level, int64_t slot)
{
    if (level->first_wanted == level->end_wanted)
        wf_buffer_data(level->wanted);
    expect_words(level, slot / WORD_BITS, slot / WORD_BITS + 1);
    set_bit(level->wanted, slot, true);
}

void mark_cell(wf_layout *layout, const int32_t *coordinates)
{
    for (int i = 0; i <= layout->last_sparse; i++) {
        Path path = path_to(layout, coordinates, i, true);
        if (path.level == i && layout->levels[i].mask && !has_bit(layout->levels[i].mask, path.slot))
            mark_slot(&layout->levels[i], path.slot);
    }
}

void expect_marks(wf_layout *layout, const uint32_t *report)
{
    for (int i = 0; i <= layout->last_sparse; i++) {
        LayoutLevel *level = &layout->levels[i];
        const uint32_t *words = report ? report + report_of_marks(layout, i) : NULL;
        if (!words && level->wanted)
            expect_words(level, 0, level->wanted->dim[0].extent);
        else if (words && words[1])
            expect_words(level, ~words[0], words[1]);
    }
}

#define EACH_MARK(slot, level)                                                              \
    for (int64_t end_ = (level)->end_wanted * WORD_BITS,                                    \
                 slot = next_bit((level)->wanted, (level)->first_wanted * WORD_BITS, end_); \
         slot < end_; slot = next_bit((level)->wanted, slot + 1, end_))

static void clear_marks(LayoutLevel *level)
{
    uint32_t *words = level->first_wanted < level->end_wanted ? wf_buffer_data(level->wanted) : NULL;
    for (int64_t i = level->first_wanted; words && i < level->end_wanted; i++)
        if (words[i]) /* pages that were never written take no memory */
            words[i] = 0;
    level->first_wanted = level->end_wanted = 0;
}

static wf_status claim(const LayoutLevel *level)
{
    const wf_buffer *buffers[] = {level->mask, level->wanted, level->table};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        if (wf_rt_buffer_to_host(buffers[i], WF_RT_READ | WF_RT_WRITE) != WF_OK)
            return wf_last_status();
    return WF_OK;
}

static wf_status reserve(wf_layout *layout, int number, int64_t count)
{
    Pool *pool = &layout->levels[number].pool;
    int64_t needed = pool->used + count - pool->free_count, room = layout->levels[number + 1].containers;
    int64_t most = number == layout->last_pointer && layout->max_blocks ? layout->max_blocks : MOST_SLOTS;
    if (needed - 1 > most)
        return wf_rt_set_error(WF_ERROR_MEMORY, "the pool is full: %lld blocks are needed, and the layout allows %lld",
                               (long long)needed - 1, (long long)most);
    if (needed <= room)
        return WF_OK;
    int64_t ample = room + room / 4 > most + 1 ? most + 1 : room + room / 4;
    room = ample > needed ? ample : needed;
    int32_t *longer = realloc(pool->free, (size_t)room * sizeof *longer);
    if (!longer)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a pool of %lld blocks", (long long)room);
    pool->free = longer;
    wf_status status = make_room(layout, number + 1, room);
    return status == WF_OK || room == needed ? status : make_room(layout, number + 1, needed);
}

static wf_status activate_marked(wf_layout *layout, int number, bool *made_containers)
{
    LayoutLevel *level = &layout->levels[number];
    int64_t count = 0;
    if (level->first_wanted == level->end_wanted)
        return WF_OK;
    if (claim(level) != WF_OK)
        return wf_last_status();
    EACH_MARK(slot, level)
        count++;
    if (level->table && reserve(layout, number, count) != WF_OK)
        return wf_last_status();
    EACH_MARK(slot, level) {
        Pool *pool = &level->pool;
        set_bit(level->mask, slot, true);
        if (level->table)
            ((int32_t *)level->table->host)[slot] = pool->free_count ? pool->free[--pool->free_count] : pool->used++;
    }
    clear_marks(level);
    layout->version += count > 0;
    *made_containers |= count > 0 && level->table;
    return WF_OK;
}

static void release_slot(LayoutLevel *level, int64_t slot)
{
    set_bit(level->mask, slot, false);
    if (level->table) {
        int32_t *pointer = (int32_t *)level->table->host + slot;
        level->pool.free[level->pool.free_count++] = *pointer;
        *pointer = 0;
    }
}

/* Releases the slots above the last sparse level that have nothing active below them, and says if any is left. */
static bool prune(wf_layout *layout, int number, int64_t container)
{
    LayoutLevel *level = &layout->levels[number];
    int64_t end = (container + 1) * level->slots, slot = next_bit(level->mask, container * level->slots, end);
    if (number == layout->last_sparse)
        return slot < end;
    bool is_active = false;
    for (; slot < end; slot = next_bit(level->mask, slot + 1, end)) {
        if (prune(layout, number + 1, container_below(level, slot)))
            is_active = true;
        else if (level->mask)
            release_slot(level, slot);
    }
    return is_active;
}

static void tidy(wf_layout *layout)
{
    bool is_claimed = true;
    for (int i = 0; i <= layout->last_sparse; i++) {
        clear_marks(&layout->levels[i]);
        is_claimed &= claim(&layout->levels[i]) == WF_OK;
    }
    if (is_claimed && layout->last_sparse > 0)
        prune(layout, 0, 0);
    layout->version++;
}

/* No cell is active until the last sparse level says so, which is why that level goes last. */
wf_status layout_activate(wf_layout *layout, Marker *marker, void *state)
{
    wf_status status = WF_OK;
    for (bool again = true; again && status == WF_OK;) {
        again = false;
        status = marker(layout, state);
        for (int i = 0; i < layout->last_sparse && status == WF_OK; i++)
            status = activate_marked(layout, i, &again);
    }
    if (status == WF_OK && layout->last_sparse >= 0)
        status = activate_marked(layout, layout->last_sparse, &(bool){false});
    if (status != WF_OK)
        tidy(layout);
    return status;
}

static wf_status deactivate_marked(wf_layout *layout)
{
    LayoutLevel *level = &layout->levels[layout->last_sparse];
    int64_t cells = 1;
    for (const LayoutLevel *below = level + 1; below <= leaf_of(layout); below++)
        cells *= below->slots;
    EACH(field, layout->fields)
        if (!wf_buffer_data((*field)->values))
            return wf_last_status();
    if (claim(level) != WF_OK)
        return wf_last_status();
    EACH_MARK(slot, level) {
        EACH(field, layout->fields) {
            size_t size = wf_type_size((*field)->type);
            size_t first = (size_t)(margin_of(layout) + container_below(level, slot) * cells);
            memset((char *)(*field)->values->host + first * size, 0, (size_t)cells * size);
        }
        release_slot(level, slot);
    }
    layout->releases++;
    return WF_OK;
}

wf_status layout_deactivate(wf_layout *layout, Marker *marker, void *state)
{
    const LayoutLevel *level = &layout->levels[layout->last_sparse];
    wf_status status = marker(layout, state);
    if (status == WF_OK && level->first_wanted == level->end_wanted)
        return WF_OK;
    status = status == WF_OK ? deactivate_marked(layout) : status;
    tidy(layout);
    return status;
}

static void mark_within(wf_layout *layout, const wf_region *region, int number, int64_t container,
                        const int64_t *corner)
{
    LayoutLevel *level = &layout->levels[number];
    int64_t first = container * level->slots, end = first + level->slots;
    for (int64_t slot = next_bit(level->mask, first, end); slot < end; slot = next_bit(level->mask, slot + 1, end)) {
        int64_t inner[WF_MAX_AXES], rest = slot - first;
        bool meets = true;
        for (int a = 0; a < layout->rank; rest /= level->extent[a++]) {
            inner[a] = corner[a] + rest % level->extent[a] * level->span[a];
            meets &= region->extent[a] > 0 && inner[a] < (int64_t)region->min[a] + region->extent[a] &&
                     region->min[a] < inner[a] + level->span[a];
        }
        if (meets && number == layout->last_sparse)
            mark_slot(level, slot);
        else if (meets)
            mark_within(layout, region, number + 1, container_below(level, slot), inner);
    }
}

wf_status mark_region(wf_layout *layout, void *region)
{
    int64_t corner[WF_MAX_AXES] = {0};
    for (int a = 0; a < layout->rank; a++)
        corner[a] = layout->min[a];
    mark_within(layout, region, 0, 0, corner);
    return WF_OK;
}
