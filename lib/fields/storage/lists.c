#include "fields/storage.h"

#include "runtime/error.h"

#include <string.h>

void list_clear(wf_layout *layout, int level)
{
    layout->levels[level].list.count = 0;
    layout->levels[level].list.version = 0;
}

/* Writes an entry for each active slot of the level's listed containers, unless `entry` is null, and counts them. */
static int64_t list_children(const wf_layout *layout, const LayoutLevel *level, int32_t *entry)
{
    int64_t count = 0;
    const int32_t *parent = level->list.entries->host;
    for (int32_t i = 0; i < level->list.count; i++, parent += layout->rank + 1) {
        int64_t first = parent[0] * level->slots, end = first + level->slots;
        for (int64_t slot = next_bit(level->mask, first, end); slot < end;
             slot = next_bit(level->mask, slot + 1, end)) {
            count++;
            if (!entry)
                continue;
            *entry++ = (int32_t)container_below(level, slot);
            int32_t rest = (int32_t)(slot - first);
            for (int a = 0; a < layout->rank; rest /= level->extent[a++])
                *entry++ = parent[1 + a] * level->extent[a] + rest % level->extent[a];
        }
    }
    return count;
}

/* A loop must not see the cells that it activates itself. */
static wf_status keep_mask(LayoutLevel *level)
{
    int32_t words = level->mask->dim[0].extent;
    if (buffer_lengthen(&level->list.mask, WF_U32, words) != WF_OK ||
        wf_rt_buffer_to_host(level->list.mask, WF_RT_WRITE) != WF_OK)
        return wf_last_status();
    memcpy(level->list.mask->host, level->mask->host, (size_t)words * sizeof(uint32_t));
    return WF_OK;
}

wf_status list_generate(wf_layout *layout, int level)
{
    LayoutLevel *here = &layout->levels[level];
    if (level && !is_listed(layout, level - 1))
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a list of active blocks");
    int64_t count = level ? list_children(layout, here - 1, NULL) : 1;
    if (buffer_lengthen(&here->list.entries, WF_I32, (count ? count : 1) * (layout->rank + 1)) != WF_OK ||
        wf_rt_buffer_to_host(here->list.entries, WF_RT_WRITE) != WF_OK ||
        (here == leaf_of(layout) && here->mask && keep_mask(here) != WF_OK))
        return wf_last_status();
    if (level)
        list_children(layout, here - 1, here->list.entries->host);
    here->list.count = count;
    here->list.version = layout->version;
    return WF_OK;
}
