/* Making and running queues. */
#include "fields/queue.h"
#include "runtime/sized.h"

#include <weft/device.h>

static Items list_items(wf_queue *queue)
{
    Items items = {NEW_ARRAY(&queue->batch, Item, queue->queued_updates), 0, queue->queued_updates};
    EACH(launch, queue->launches)
        EACH(each, (*launch)->kernel->updates) {
            Update *update = *each;
            bool may_activate =
                update->is_own && update->active->last_sparse >= 0 && !optimizes(queue, WF_DROP_ACTIVATION);
            items.at[items.count++] =
                (Item){update, *launch, !update->joins_previous,
                       .marks = (update->needs_marks || update->deactivates || may_activate) && !update->forward,
                       .stores = !update->deactivates};
        }
    return items;
}

static void plan_run(void *state)
{
    wf_queue *queue = state;
    Items items = list_items(queue);
    if (optimizes(queue, WF_REMOVE_DEAD_STORES))
        remove_dead_stores(queue, items);
    queue->groups = plan_tasks(queue, items);
}

static wf_status run_launches(wf_queue *queue)
{
    EACH(launch, queue->launches)
        for (int i = 0; i < (*launch)->kernel->argument_count; i++)
            if ((*launch)->arguments[i].kind == WF_ARGUMENT_BUFFER)
                (*launch)->arguments[i].as.buffer->storage->pending = NULL;
    const Error *error = arena_attempt(&queue->batch, WALK_NOTHING, plan_run, queue);
    wf_status status = error ? error_report(error) : run_groups(queue);
    EACH(launch, queue->launches)
        launch_release(*launch);
    queue->launches = (Launches){0};
    queue->queued_updates = 0;
    arena_free(&queue->batch);
    return status;
}

wf_status queue_run(wf_queue *queue)
{
    wf_status status = queue->launches.count ? run_launches(queue) : WF_OK;
    queue_sweep(queue);
    if (queue->unreported.status != WF_OK)
        status = error_report(&queue->unreported);
    queue->unreported.status = WF_OK;
    return status;
}

wf_status wf_queue_sync(wf_queue *queue)
{
    wf_status status = queue ? queue_run(queue) : refuse_null(HANDLE_QUEUE);
    return status == WF_OK && queue && queue->target.gpu ? wf_device_sync() : status;
}

static wf_status run_pending(wf_rt_pending *pending)
{
    return queue_run((wf_queue *)pending);
}

typedef struct QueueRequest {
    wf_queue *queue;
    wf_queue_options options;
} QueueRequest;

static void set_up(void *state)
{
    const QueueRequest *request = state;
    const wf_queue_options *options = &request->options;
    wf_queue *queue = request->queue;
    Arena *arena = &queue->arena;
    queue->pending.run = run_pending;
    queue->target_name = arena_format(arena, "%s", options->target ? options->target : "host");
    queue->target = target_parse(arena, queue->target_name);
    queue->without = options->without;
    queue->seed = options->seed;
    if (target_is_interpreted(&queue->target) || !target_runs_here(&queue->target))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET,
                   "a queue needs machine code that runs here, and the target %s gives none", queue->target_name);
    if (options->without & ~(unsigned)WF_ALL_OPTIMIZATIONS)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "%#x is no set of wf_optimization flags", options->without);
}

wf_queue *wf_queue_new_sized(const wf_queue_options *given, size_t size)
{
    wf_queue_options options;
    if (READ_SIZED(wf_queue_options, &options, given, size) != WF_OK)
        return hand_over(HANDLE_QUEUE, NULL);
    wf_queue *queue = new_part(sizeof *queue, "a queue");
    if (queue &&
        error_report(arena_attempt(&queue->arena, WALK_NOTHING, set_up, &(QueueRequest){queue, options})) == WF_OK)
        return queue;
    wf_queue_free(queue);
    return hand_over(HANDLE_QUEUE, NULL);
}
