/* Runs the planned groups. Whatever can fail in an update does so before it stores. */
#include "fields/queue.h"
#include "runtime/clock.h"

#include <string.h>
#include <weft/device.h>

typedef struct Runner {
    wf_queue *queue;
    Error error; /* the first */
    double started_ms;
} Runner;

static bool succeeds(Runner *runner, const wf_kernel *kernel, wf_status status)
{
    if (status != WF_OK && runner->error.status == WF_OK) {
        runner->error.status = status;
        snprintf(runner->error.message, sizeof runner->error.message, "in the kernel %s: %s", kernel->name,
                 wf_last_error());
    }
    return status == WF_OK;
}

static void start_clock(Runner *runner)
{
    runner->started_ms = runner->queue->profile ? clock_ms() : 0;
}

static double stop_clock(Runner *runner, const wf_kernel *kernel)
{
    wf_queue *queue = runner->queue;
    if (!queue->profile)
        return 0;
    succeeds(runner, kernel, queue->target.gpu ? wf_device_sync() : WF_OK);
    double seconds = (clock_ms() - runner->started_ms) / 1e3;
    queue->counters.kernel_seconds += seconds;
    return seconds;
}

/* Says whether there was anything to do. */
static bool run_listing(Runner *runner, Listing listing, GroupKind kind)
{
    if (optimizes(runner->queue, WF_SKIP_LIST_GENERATION) && is_listed(listing.layout, listing.level))
        return false;
    start_clock(runner);
    if (kind == GROUP_SERIAL)
        list_clear(listing.layout, listing.level);
    else
        succeeds(runner, listing.kernel, list_generate(listing.layout, listing.level));
    listing.kernel->seconds += stop_clock(runner, listing.kernel);
    return true;
}

static wf_status refuse_outside(const Update *update, int word, uint32_t excess)
{
    const wf_layout *layout = target_layout(update);
    int axis = word / 2;
    long long min = layout->min[axis], last = min + layout->extent[axis] - 1;
    wf_site site = update->stage->definition.site;
    char place[WF_RT_MESSAGE_SIZE / 2] = "";
    if (site.file)
        snprintf(place, sizeof place, "%s:%d: ", site.file, site.line);
    return wf_rt_set_error(WF_ERROR_BOUNDS,
                           "%sthe field %s runs from %lld to %lld along axis %d, but is written at %lld", place,
                           target_of(update)->name, min, last, axis, word % 2 ? last + excess : min - excess);
}

typedef struct Marking {
    Task *task;
    const Item *item;
} Marking;

static wf_status mark(wf_layout *layout, void *state)
{
    const Marking *marking = state;
    layout->queue->counters.activation_passes++;
    wf_status status = task_call(marking->task, marking->item, wf_run_array);
    const uint32_t *report = wf_buffer_const_data(layout->report);
    expect_marks(layout, report);
    if (!report)
        return wf_last_status();
    bool is_blank = true;
    for (int word = 0; word < layout->report->dim[0].extent; word++) {
        is_blank &= !report[word];
        if (status == WF_OK && report[word] && word < report_of_marks(layout, 0))
            status = refuse_outside(marking->item->update, word, report[word]);
    }
    if (!is_blank && wf_buffer_data(layout->report))
        memset(layout->report->host, 0, (size_t)layout->report->dim[0].extent * sizeof *report);
    return status;
}

/* Whether its stores will accept the launch's arguments. */
static wf_status check_stores(const Item *item)
{
    Task *task = task_for(item, 1, TO_STORE);
    return task ? task_call(task, item, wf_prepare_array) : wf_last_status();
}

/* Says whether all of the item's cells are now active. */
static bool make_active(Runner *runner, const Item *item)
{
    Update *update = item->update;
    wf_layout *layout = target_layout(update);
    uint64_t listed = listed_layout(update) ? leaf_of(listed_layout(update))->list.version : 0;
    if (!item->marks && (!update->needs_marks || update->forward))
        return true;
    bool may_drop = !update->deactivates && optimizes(runner->queue, WF_DROP_ACTIVATION);
    if (may_drop && repeats_visit(item, &update->visit, listed, layout->releases))
        return true;
    /* The plan counted on an earlier launch of it, which has failed. */
    if (!item->marks)
        return false;
    if (item->stores && update->can_fail && !succeeds(runner, update->kernel, check_stores(item)))
        return false;
    Marking marking = {task_for(item, 1, TO_MARK), item};
    start_clock(runner);
    wf_status status = !marking.task
                           ? wf_last_status()
                           : (update->deactivates ? layout_deactivate : layout_activate)(layout, mark, &marking);
    update->kernel->seconds += stop_clock(runner, update->kernel);
    note_visit(item, &update->visit, listed, layout->releases);
    update->visit.is_set &= status == WF_OK;
    return succeeds(runner, update->kernel, status);
}

static void store(Runner *runner, const Item *items, int count);

/* Each of the tasks that were to be fused, or each update of what is left of one. */
static void store_apart(Runner *runner, const Item *items, int count)
{
    wf_queue_counters *counters = &runner->queue->counters;
    int first = 0;
    for (int i = 1; i < count; i++) {
        if (!items[i].starts_task)
            continue;
        store(runner, items + first, i - first);
        first = i;
        counters->launched_tasks++;
        counters->launched_tasks_serial += is_serial(items->update);
        counters->num_fused_tasks--;
    }
    if (first)
        store(runner, items + first, count - first);
    for (int i = 0; !first && i < count; i++)
        store(runner, items + i, 1);
}

static void store(Runner *runner, const Item *items, int count)
{
    bool fuses = is_fused(items, count);
    Task *task = fuses ? fused_task_for(items, count) : task_for(items, count, TO_STORE);
    if (fuses && !task) {
        store_apart(runner, items, count);
        return;
    }
    start_clock(runner);
    wf_status status = task ? task_call(task, items, wf_run_array) : wf_last_status();
    double seconds = stop_clock(runner, items->update->kernel);
    for (int i = 0; i < count; i++)
        items[i].update->kernel->seconds += seconds / count;
    /* If it was refused before it began, some of its updates may be innocent. */
    if (status != WF_OK && count > 1 && (!task || task_call(task, items, wf_prepare_array) != WF_OK))
        for (int i = 0; i < count; i++)
            store(runner, items + i, 1);
    else
        succeeds(runner, items->update->kernel, status);
}

/* A task knows a buffer as the first argument that has it, and checks only the promises about that. */
static bool keeps_promises(Runner *runner, const Item *items, int index)
{
    const Item *item = &items[index];
    bool is_unchecked = false;
    for (int i = 0; item->update->has_promises && i < item->update->uses.count; i++) {
        const ResourceUse *use = &item->update->uses.at[i];
        if (use->field)
            continue;
        Source first = first_source(items, index, use->argument);
        is_unchecked |= items[first.item].launch != item->launch || first.argument != use->argument;
    }
    return !is_unchecked || succeeds(runner, item->update->kernel, check_stores(item));
}

static void run_items(Runner *runner, Items items)
{
    const wf_layout *listed = items.count ? listed_layout(items.at->update) : NULL;
    if (listed && !leaf_of(listed)->list.count)
        return;
    int count = 0;
    EACH(item, items) {
        items.at[count] = *item;
        count += make_active(runner, item) && item->stores && keeps_promises(runner, items.at, count);
    }
    if (count)
        store(runner, items.at, count);
}

static void run_group(Runner *runner, const Group *group)
{
    int tasks = 0;
    EACH(listing, group->listings)
        tasks += run_listing(runner, *listing, group->kind);
    EACH(item, group->items)
        tasks += item->starts_task;
    if (!tasks)
        return;
    wf_queue_counters *counters = &runner->queue->counters;
    counters->launched_tasks++;
    counters->launched_tasks_list_gen += group->kind == GROUP_LIST;
    counters->launched_tasks_serial +=
        group->kind == GROUP_SERIAL || (group->items.count && is_serial(group->items.at->update));
    counters->num_fused_tasks += tasks - 1;
    run_items(runner, group->items);
}

wf_status run_groups(wf_queue *queue)
{
    Runner runner;
    runner.queue = queue;
    runner.error.status = WF_OK;
    EACH(group, queue->groups)
        run_group(&runner, group);
    return error_report(runner.error.status == WF_OK ? NULL : &runner.error);
}
