/* Takes the tasks in order, adds those that lists need, and moves each into the earliest group that it can join. */
#include "fields/queue.h"

/* How many groups back a task looks for one to join. */
enum { WINDOW = 64 };

/* Some values, a layout's masks, or a list. Groups are counted from 1 here. */
typedef struct Resource {
    int last_write, last_read;
} Resource;

typedef struct Touch {
    Resource *resource;
    bool writes;
} Touch;

/* What a layout will be like when the tasks so far have run, if every marking changes it. */
typedef struct Forecast {
    uint64_t version, releases;
    bool is_listed;
} Forecast;

typedef struct Planner {
    wf_queue *queue;
    Arena *arena;
    Groups groups;
    Map resources, forecasts, visits;
    VEC(Touch) touches; /* of the task in hand */
} Planner;

bool repeats_visit(const Item *item, const Visit *visit, uint64_t listed, uint64_t releases)
{
    const Update *update = item->update;
    bool repeats = visit->is_set && visit->listed == listed && visit->releases == releases;
    for (int i = 0; repeats && i < update->reach.count; i++)
        repeats = visit->values[i] == leaf_value(update->reach.at[i], item->launch);
    return repeats;
}

void note_visit(const Item *item, Visit *visit, uint64_t listed, uint64_t releases)
{
    const Update *update = item->update;
    *visit = (Visit){update->is_repeatable, listed, releases, visit->values};
    for (int i = 0; i < update->reach.count; i++)
        visit->values[i] = leaf_value(update->reach.at[i], item->launch);
}

static Forecast *forecast_of(Planner *planner, const wf_layout *layout)
{
    Forecast *forecast = map_get(&planner->forecasts, layout);
    if (!forecast) {
        forecast = NEW(planner->arena, Forecast);
        *forecast = (Forecast){layout->version, layout->releases,
                               !is_plain(layout) && is_listed(layout, layout->level_count - 1)};
        map_put(planner->arena, &planner->forecasts, layout, forecast);
    }
    return forecast;
}

static void touch(Planner *planner, const void *key, bool writes)
{
    Resource *resource = map_get(&planner->resources, key);
    if (!resource)
        map_put(planner->arena, &planner->resources, key, resource = NEW(planner->arena, Resource));
    PUSH(planner->arena, planner->touches, (Touch){resource, writes});
}

static bool same_loops(const Item *a, const Item *b)
{
    const Loops *first = &a->update->loops, *second = &b->update->loops;
    bool same = first->kind == second->kind && !b->update->stage->reduce_per_block;
    for (int i = 0; same && i < first->leaves.count; i++)
        same = leaf_value(first->leaves.at[i], a->launch) == leaf_value(second->leaves.at[i], b->launch);
    return same;
}

static bool can_follow(const Item *earlier, const Item *later)
{
    /* All marks are made before any store, and an adjoint looks at what is active. */
    if (earlier->update->forward && later->marks)
        return false;
    EACH(first, earlier->update->uses)
        EACH(second, later->update->uses) {
            if (resource_of(earlier, first) != resource_of(later, second) || !(first->writes || second->writes))
                continue;
            if (!may_share(earlier->update, first, later->update, second) ||
                (!first->field && !same_view(view_of(earlier, first), view_of(later, second))))
                return false;
        }
    return true;
}

static bool can_join(const Group *group, const Group *task)
{
    if (group->kind != task->kind || group->kind == GROUP_LIST || group->kind == GROUP_SOLITARY ||
        group->items.count + task->items.count > MOST_FUSED)
        return false;
    if (group->kind == GROUP_LOOP && !same_loops(group->items.at, task->items.at))
        return false;
    EACH(earlier, group->items)
        EACH(later, task->items)
            if (!can_follow(earlier, later))
                return false;
    return true;
}

/* A serial group clears its lists before its updates run, so it takes a clearing only if that waits for none of them.
 */
static void place(Planner *planner, const Group *task)
{
    int after = 0;
    EACH(touch, planner->touches) {
        const Resource *resource = touch->resource;
        after = resource->last_write > after ? resource->last_write : after;
        after = touch->writes && resource->last_read > after ? resource->last_read : after;
    }
    int count = planner->groups.count, number = after + (task->listings.count > 0 || !after);
    number = !optimizes(planner->queue, WF_FUSE_TASKS) ? count + 1 : number > count - WINDOW ? number : count - WINDOW;
    while (number <= count && !can_join(&planner->groups.at[number - 1], task))
        number++;
    if (number > count)
        PUSH(planner->arena, planner->groups, (Group){.kind = task->kind});
    Group *group = &planner->groups.at[number - 1];
    EACH(item, task->items)
        PUSH(planner->arena, group->items, *item);
    EACH(listing, task->listings)
        PUSH(planner->arena, group->listings, *listing);
    EACH(touch, planner->touches) {
        int *last = touch->writes ? &touch->resource->last_write : &touch->resource->last_read;
        *last = number > *last ? number : *last;
    }
    planner->touches.count = 0;
}

static void plan_lists(Planner *planner, wf_layout *layout, wf_kernel *kernel)
{
    Forecast *forecast = forecast_of(planner, layout);
    if (forecast->is_listed && optimizes(planner->queue, WF_SKIP_LIST_GENERATION))
        return;
    forecast->is_listed = true;
    for (int level = 0; level < layout->level_count; level++)
        for (GroupKind kind = GROUP_SERIAL; kind <= GROUP_LIST; kind++) {
            touch(planner, layout, false);
            touch(planner, &layout->levels[level].list, true);
            if (kind == GROUP_LIST && level)
                touch(planner, &layout->levels[level - 1].list, false);
            place(planner, &(Group){kind, .listings = {&(Listing){layout, level, kernel}, 1, 1}});
        }
}

static bool has_been_visited(Planner *planner, const Item *item)
{
    const Update *update = item->update;
    Visit *visit = map_get(&planner->visits, update);
    if (!visit) {
        visit = arena_copy(planner->arena, &update->visit, 1, sizeof *visit);
        visit->values = arena_copy(planner->arena, visit->values, (size_t)update->reach.count, sizeof *visit->values);
        map_put(planner->arena, &planner->visits, update, visit);
    }
    uint64_t listed = listed_layout(update) ? forecast_of(planner, listed_layout(update))->version : 0;
    uint64_t releases = forecast_of(planner, target_layout(update))->releases;
    bool repeats = repeats_visit(item, visit, listed, releases);
    note_visit(item, visit, listed, releases);
    /* This launch may be refused for its arguments, and a later one accepted. */
    visit->is_set &= repeats || !update->can_fail;
    return repeats;
}

static void touch_structure(Planner *planner, Item *item)
{
    const Update *update = item->update;
    wf_layout *layout = target_layout(update);
    if (update->forward)
        touch(planner, layout, false);
    if (item->marks && !update->deactivates && optimizes(planner->queue, WF_DROP_ACTIVATION) &&
        has_been_visited(planner, item))
        item->marks = false;
    if (!item->marks || layout->last_sparse < 0)
        return;
    Forecast *forecast = forecast_of(planner, layout);
    *forecast = (Forecast){forecast->version + 1, forecast->releases + update->deactivates, false};
    touch(planner, layout, true);
    for (int i = 0; update->deactivates && i < layout->fields.count; i++)
        touch(planner, layout->fields.at[i], true);
    if (update->deactivates)
        touch(planner, &leaf_of(layout)->list, true);
}

static void plan_task(Planner *planner, Item *items, int count)
{
    const Update *first = items->update;
    Group task = {.kind = first->is_solitary ? GROUP_SOLITARY : is_serial(first) ? GROUP_SERIAL : GROUP_LOOP};
    task.items.at = items;
    for (int i = 0; i < count; i++)
        if (items[i].marks || items[i].stores)
            items[task.items.count++] = items[i];
    if (!task.items.count)
        return;
    items->starts_task = true;
    if (listed_layout(first)) {
        plan_lists(planner, listed_layout(first), first->kernel);
        touch(planner, &leaf_of(listed_layout(first))->list, false);
    }
    EACH(item, task.items) {
        touch_structure(planner, item);
        EACH(use, item->update->uses)
            touch(planner, resource_of(item, use), use->writes);
    }
    place(planner, &task);
}

Groups plan_tasks(wf_queue *queue, Items items)
{
    Planner planner = {queue, .arena = &queue->batch};
    for (int first = 0, end = 0; first < items.count; first = end) {
        end = first + 1;
        while (end < items.count && !items.at[end].starts_task)
            end++;
        plan_task(&planner, items.at + first, end - first);
    }
    return planner.groups;
}
