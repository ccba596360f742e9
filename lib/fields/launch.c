/* Checks a launch's arguments, and keeps them until it has run. */
#include "fields/tape.h"
#include "support/text.h"

/* A longer queue runs by itself, which bounds its memory. */
enum { LONG_QUEUE = 2048, LONGEST_QUEUE = 4096 /* updates */ };

void launch_release(const Launch *launch)
{
    for (int i = 0; i < launch->kernel->argument_count; i++)
        if (launch->arguments[i].kind == WF_ARGUMENT_BUFFER)
            wf_buffer_free(launch->arguments[i].as.buffer);
}

static Launch *blank_launch(Arena *arena, wf_kernel *kernel)
{
    Launch *launch = NEW(arena, Launch);
    *launch = (Launch){kernel, NEW_ARRAY(arena, wf_argument, kernel->argument_count),
                       NEW_ARRAY(arena, wf_rt_slot, kernel->argument_count)};
    return launch;
}

Launch *launch_keep(Arena *arena, Launches *launches, const Launch *model)
{
    Launch *launch = blank_launch(arena, model->kernel);
    PUSH(arena, *launches, launch);
    for (int i = 0; i < model->kernel->argument_count; i++) {
        wf_argument argument = model->arguments[i];
        launch->values[i] = model->values[i];
        if (argument.kind == WF_ARGUMENT_BUFFER &&
            !(launch->values[i].pointer = argument.as.buffer = wf_rt_new_reference(argument.as.buffer))) {
            launch_release(launch);
            launches->count--;
            check(arena, wf_last_status());
        }
        launch->arguments[i] = argument;
    }
    return launch;
}

static _Noreturn void refuse_count(Arena *arena, const wf_kernel *kernel, int count)
{
    Text names = {.arena = arena};
    for (int i = 0; i < kernel->signature.count; i++)
        text_add(&names, "%s%s", i ? ", " : ": ", kernel->signature.parameters[i].about.name);
    fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "the kernel %s was given %d arguments, and takes %d%s", kernel->name, count,
         kernel->signature.count, text_string(&names));
}

static const char *name_of(const wf_kernel *kernel, int argument)
{
    int i = 0;
    while (kernel->places[i] != argument)
        i++;
    return kernel->signature.parameters[i].about.name;
}

static void check_overlap(Arena *arena, const Launch *launch, int written)
{
    const wf_kernel *kernel = launch->kernel;
    const wf_buffer *buffer = launch->values[written].pointer;
    for (int i = 0; i < kernel->argument_count; i++)
        if (launch->arguments[i].kind == WF_ARGUMENT_BUFFER &&
            (i == written ? wf_rt_buffer_overlaps_itself(buffer)
                          : wf_rt_buffers_overlap(buffer, launch->values[i].pointer)))
            fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "the kernel %s writes %s, which overlaps %s", kernel->name,
                 name_of(kernel, written), i == written ? "itself" : name_of(kernel, i));
}

static Launch *read_launch(Arena *arena, wf_kernel *kernel, const wf_argument *arguments, int count)
{
    const wf_rt_pipeline *signature = &kernel->signature;
    if (count != signature->count || (count && !arguments))
        refuse_count(arena, kernel, arguments ? count : 0);
    Launch *launch = blank_launch(arena, kernel);
    if (!count)
        return launch;
    wf_rt_slot *values = NEW_ARRAY(arena, wf_rt_slot, count + signature->slot_count);
    check(arena, wf_rt_read_arguments(signature, arguments, count, values));
    check(arena, wf_rt_fill_slots(&(wf_rt_request){signature, values, .slots = values + count}, false));
    for (int i = 0; i < count; i++) {
        launch->arguments[kernel->places[i]] = arguments[i];
        launch->values[kernel->places[i]] = values[i];
    }
    EACH(update, kernel->updates)
        EACH(use, (*update)->uses)
            if (use->writes && !use->field)
                check_overlap(arena, launch, use->argument);
    return launch;
}

/* Says whether it must run now, as memory that the caller wrapped is theirs to use between calls. */
static bool enqueue(wf_queue *queue, const Launch *model)
{
    const Launch *launch = launch_keep(&queue->batch, &queue->launches, model);
    queue->queued_updates += launch->kernel->updates.count;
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
    Trap trap;
    TRY(&queue->batch, &trap) {
        bool is_urgent = enqueue(queue, model);
        trap_leave(&queue->batch);
        return either(earlier, is_urgent ? queue_run(queue) : WF_OK);
    }
    return report_failure(&queue->batch);
}

static wf_status launch_in(Arena *arena, wf_kernel *kernel, const wf_argument *arguments, int count)
{
    Trap trap;
    TRY(arena, &trap) {
        const Launch *launch = read_launch(arena, kernel, arguments, count);
        trap_leave(arena);
        return kernel->queue->tape && tape_record(kernel->queue->tape, launch) != WF_OK ? wf_last_status()
                                                                                        : queue_launch(launch);
    }
    return report_failure(arena);
}

wf_status wf_launch_array(wf_kernel *kernel, const wf_argument *arguments, int count)
{
    if (!kernel)
        return refuse_null();
    Arena arena = {0};
    wf_status status = launch_in(&arena, kernel, arguments, count);
    arena_free(&arena);
    return status;
}
