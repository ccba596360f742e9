/* Going backwards, a field or a buffer is dead from a task that overwrites all of it until one that reads it. */
#include "fields/queue.h"

/* Maps a resource to the item that overwrites it. */
static bool is_dead(const Map *overwriters, const Item *item)
{
    const ResourceUse *target = item->update->uses.at;
    const Item *later = map_get(overwriters, resource_of(item, target));
    return later && (target->field || same_view(view_of(item, target), view_of(later, later->update->uses.at)));
}

void remove_dead_stores(wf_queue *queue, Items items)
{
    Map overwriters = {0};
    bool has_lost_one = false;
    for (int i = items.count - 1; i >= 0; i--) {
        Item *item = &items.at[i];
        const Update *update = item->update;
        /* An error is worth keeping, even if the store is not. */
        if (!update->can_fail && is_dead(&overwriters, item)) {
            item->stores = false;
            has_lost_one = true;
        } else if (update->overwrites) {
            map_put(&queue->batch, &overwriters, resource_of(item, update->uses.at), item);
        }
        EACH(use, update->uses)
            if (item->stores ? use->reads : item->marks && use->steers)
                map_put(&queue->batch, &overwriters, resource_of(item, use), NULL);
        queue->counters.sfg_dse_tasks += item->starts_task && has_lost_one;
        has_lost_one &= !item->starts_task;
    }
}
