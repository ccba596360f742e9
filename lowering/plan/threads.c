/* Which thread computes what, when Funcs are async.
 *
 * An async Func's thread starts at its `fork` level and repeats the loops from there to where the Func is computed,
 * with nothing in them but the Func and what it alone needs. */
#include "lowering/plan.h"

static Producer *started_before(Producer *thread, int depth)
{
    while (thread && !(thread->fork && thread->fork->depth < depth))
        thread = thread->thread;
    return thread;
}

Producer *thread_running(const Nest *nest, const Level *level, int before)
{
    Producer *thread = NULL;
    for (; !thread && nest != level->nest; nest = nest->producer->compute->nest)
        thread = started_before(nest->producer, before);
    return thread;
}

static bool slides_over(const Producer *producer, const Level *level)
{
    for (int d = 0; d < producer->rank; d++) {
        const Slide *slide = &producer->slides[d];
        if (slide->outermost && slide->outermost->depth <= level->depth && level->depth <= slide->innermost->depth)
            return true;
    }
    return false;
}

/* It can run ahead only through loops in which it never writes a place twice, or is held back by a fold. */
static void choose_fork(Producer *producer)
{
    producer->fork = producer->ring ? producer->allocate : producer->compute;
    producer->paced_dim = -1;
    for (Level *level = producer->compute; producer->slides && level != producer->store; level = level->parent) {
        if (level->counter && !slides_over(producer, level))
            return;
        for (int d = 0; d < producer->rank && level->counter; d++) {
            const Slide *slide = &producer->slides[d];
            if (producer->paced_dim == d && level->depth < slide->outermost->depth)
                return;
            if (producer->storage.folds[d] && slide->innermost == level)
                producer->paced_dim = d;
        }
        if (level->counter)
            producer->fork = level->parent;
    }
}

/* Gives an async Func whose thread has started too early to wait for this one, or null if there is none. */
static Producer *choose_thread(Producer *producer)
{
    const Level *level = producer->fork ? producer->fork : producer->compute;
    EACH(use, producer->uses) {
        Producer *thread = thread_running(use->nest, level, level->depth);
        if (use == producer->uses.at)
            producer->thread = thread;
        if (thread != producer->thread)
            return !thread || (producer->thread && producer->thread->fork->depth > thread->fork->depth)
                       ? producer->thread
                       : thread;
    }
    return NULL;
}

/* What two threads both read must be computed, or forked, before they part. So a thread may have to start later. */
static bool settle_threads(Plan *plan)
{
    EACH(item, plan->producers) {
        Producer *producer = *item, *early = is_input(producer) ? NULL : choose_thread(producer);
        if (!early)
            continue;
        early->fork = producer->fork ? producer->fork : producer->compute;
        early->paced_dim = early->fork == early->compute ? -1 : early->paced_dim;
        return false;
    }
    return true;
}

static void open_channels(Plan *plan, Producer *producer)
{
    const Level *level = producer->compute;
    EACH(use, producer->uses) {
        Producer *reader = thread_running(use->nest, level, level->depth + 1);
        int item = item_of(level, use->nest), i = 0;
        while (i < producer->channels.count && producer->channels.at[i].reader != reader)
            i++;
        if (i == producer->channels.count)
            PUSH(plan->arena, producer->channels, (Channel){reader, item, item});
        Channel *channel = &producer->channels.at[i];
        channel->first_item = item < channel->first_item ? item : channel->first_item;
        channel->last_item = item > channel->last_item ? item : channel->last_item;
    }
    Buffer *buffer = NEW(plan->arena, Buffer);
    *buffer = (Buffer){.name = arena_format(plan->arena, "%s.semaphores", producer->func->name),
                       .element = TYPE_INT(64),
                       .memory = MEMORY_STACK,
                       .alignment = BUFFER_ALIGNMENT};
    producer->semaphores = make_pointer(plan->ir, buffer);
}

void plan_threads(Plan *plan)
{
    if (!plan->has_async)
        return;
    EACH(producer, plan->producers)
        if (!is_input(*producer) && (*producer)->func->schedule.async.is_set)
            choose_fork(*producer);
    while (!settle_threads(plan))
        continue;
    EACH(producer, plan->producers) {
        if ((*producer)->fork) {
            open_channels(plan, *producer);
            PUSH(plan->arena, (*producer)->fork->forked, *producer);
        }
    }
}
