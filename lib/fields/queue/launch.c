/* Checks a launch's arguments, and keeps them until it has run. */
#include "fields/tape.h"

/* A longer queue runs by itself, which bounds its memory. */
enum { LONG_QUEUE = 2048, LONGEST_QUEUE = 4096 /* updates */ };

void launch_release(const Launch *launch)
{
    for (int i = 0; i < launch->kernel->argument_count; i++)
        if (launch->arguments[i].kind == WF_ARGUMENT_BUFFER)
            wf_buffer_free(launch->arguments[i].as.buffer);
}

Launch launch_blank(Arena *arena, wf_kernel *kernel)
{
    return (Launch){kernel, NEW_ARRAY(arena, wf_argument, kernel->argument_count),
                    NEW_ARRAY(arena, wf_rt_slot, kernel->argument_count)};
}

Launch *launch_keep(Arena *arena, Launches *launches, const Launch *model)
{
    Launch *launch = NEW(arena, Launch);
    *launch = launch_blank(arena, model->kernel);
    PUSH(arena, *launches, launch);
    for (int i = 0; i < model->kernel->argument_count; i++) {
        wf_argument argument = model->arguments[i];
        launch->values[i] = model->values[i];
        if (argument.kind == WF_ARGUMENT_BUFFER &&
            !(launch->values[i].pointer = argument.as.buffer = wf_rt_new_reference(argument.as.buffer))) {
            launch_release(launch);
            launches->count--;
            check_runtime(arena, wf_last_status());
        }
        launch->arguments[i] = argument;
    }
    return launch;
}

static const char *name_of(const wf_kernel *kernel, int argument)
{
    int i = 0;
    while (kernel->places[i] != argument)
        i++;
    return kernel->signature.parameters[i].about.name;
}

static wf_status check_written(const Launch *launch, int written)
{
    const wf_kernel *kernel = launch->kernel;
    const wf_buffer *buffer = launch->values[written].pointer;
    if (wf_rt_is_read_only(buffer))
        return wf_rt_set_error(WF_ERROR_ARGUMENT,
                               "the kernel %s writes %s, whose buffer is of a read-only DLPack tensor", kernel->name,
                               name_of(kernel, written));
    for (int i = 0; i < kernel->argument_count; i++)
        if (launch->arguments[i].kind == WF_ARGUMENT_BUFFER &&
            (i == written ? wf_rt_buffer_overlaps_itself(buffer)
                          : wf_rt_buffers_overlap(buffer, launch->values[i].pointer)))
            return wf_rt_set_error(WF_ERROR_ARGUMENT, "the kernel %s writes %s, which overlaps %s", kernel->name,
                                   name_of(kernel, written), i == written ? "itself" : name_of(kernel, i));
    return WF_OK;
}

/* Into the kernel's `reading`. */
static wf_status read_arguments(wf_kernel *kernel, const wf_argument *arguments, int count)
{
    const wf_rt_pipeline *signature = &kernel->signature;
    if (count != signature->count || (count && !arguments))
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the kernel %s was given %d argument%s, and takes %d%s", kernel->name,
                               arguments ? count : 0, arguments && count == 1 ? "" : "s", signature->count,
                               kernel->argument_names);
    if (!count)
        return WF_OK;
    wf_rt_slot *values = kernel->slots;
    if (wf_rt_read_arguments(signature, arguments, count, values) != WF_OK ||
        wf_rt_fill_slots(&(wf_rt_request){signature, values, .slots = values + count}, false) != WF_OK)
        return wf_last_status();
    for (int i = 0; i < count; i++) {
        kernel->reading.arguments[kernel->places[i]] = arguments[i];
        kernel->reading.values[kernel->places[i]] = values[i];
    }
    EACH(update, kernel->updates)
        EACH(use, (*update)->uses)
            if (use->writes && !use->field && check_written(&kernel->reading, use->argument) != WF_OK)
                return wf_last_status();
    return WF_OK;
}

/* Each step is a bijection of the count, so no key comes twice in 2^32 launches. */
static void give_key(wf_kernel *kernel)
{
    uint64_t seed = hash_mix(hash_mix(1, kernel->queue->seed), 0);
    uint32_t key = (kernel->queue->keys++ ^ (uint32_t)seed) * 0x85EBCA6BU;
    key = (key ^ key >> 16) + (uint32_t)(seed >> 32);
    kernel->reading.arguments[kernel->key] = wf_argument_int(key);
    kernel->reading.values[kernel->key].i = key;
}

static void enqueue(void *state)
{
    const Launch *model = state;
    wf_queue *queue = model->kernel->queue;
    launch_keep(&queue->batch, &queue->launches, model);
    queue->queued_updates += model->kernel->updates.count;
}

/* Says whether it must run now, as memory that the caller wrapped is theirs to use between calls. */
static bool claim_buffers(wf_queue *queue, const Launch *launch)
{
    bool is_urgent = false;
    for (int i = 0; i < launch->kernel->argument_count; i++) {
        if (launch->arguments[i].kind != WF_ARGUMENT_BUFFER)
            continue;
        wf_rt_storage *storage = launch->arguments[i].as.buffer->storage;
        storage->pending = &queue->pending;
        is_urgent |= !storage->block || storage->owner != WF_RT_TRACKED;
    }
    return is_urgent;
}

/* The failure that wf_last_error() describes. */
static wf_status either(wf_status earlier, wf_status later)
{
    return later != WF_OK ? later : earlier;
}

/* Cut where the launches start over, a program that repeats itself fuses the same way each time. */
static bool is_full_before(const wf_queue *queue, const wf_kernel *next)
{
    return queue->queued_updates >= LONGEST_QUEUE ||
           (queue->queued_updates >= LONG_QUEUE && queue->launches.at[0]->kernel == next);
}

wf_status queue_launch(const Launch *model)
{
    wf_queue *queue = model->kernel->queue;
    wf_status earlier = is_full_before(queue, model->kernel) ? queue_run(queue) : WF_OK;
    for (int i = 0; i < model->kernel->argument_count; i++) {
        const wf_buffer *buffer = model->arguments[i].kind == WF_ARGUMENT_BUFFER ? model->arguments[i].as.buffer : NULL;
        if (buffer && buffer->storage->pending != &queue->pending)
            earlier = either(earlier, wf_rt_settle(buffer));
        /* A wrap may be of memory that earlier launches know by another buffer. */
        if (buffer && !buffer->storage->block)
            earlier = either(earlier, queue_run(queue));
    }
    const Error *error = arena_attempt(&queue->batch, WALK_NOTHING, enqueue, (Launch *)model);
    if (error)
        return error_report(error);
    return either(earlier, claim_buffers(queue, LAST(queue->launches)) ? queue_run(queue) : WF_OK);
}

wf_status wf_launch_array(wf_kernel *kernel, const wf_argument *arguments, int count)
{
    if (!kernel)
        return refuse_null(HANDLE_KERNEL);
    if (kernel->has_lost_field)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the kernel %s uses a layout that has been freed", kernel->name);
    if (read_arguments(kernel, arguments, count) != WF_OK)
        return wf_last_status();
    if (kernel->key >= 0)
        give_key(kernel);
    const Error *refusal = tape_record(&kernel->reading);
    return refusal ? error_report(refusal) : queue_launch(&kernel->reading);
}
