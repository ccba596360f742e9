/* Updates are compiled together when they first meet, while there is room. After that they must keep meeting, and
 * either outlast a task that has gone idle, or show by their regularity that the program is steady and needs more room.
 */
#include "fields/queue.h"

enum {
    LEAST_ROOM = 32,
    ROOM_FOR_AN_UPDATE = 2,
    FEWEST_MEETINGS = 16, /* and one more for each eviction, so that phases cannot take turns at compiling for ever */
    MOST_MEETINGS = 1024
};

bool is_fused(const Item *items, int count)
{
    bool is_whole = items->update->task_length == count;
    for (int i = 1; is_whole && i < count; i++)
        is_whole = items[i].launch == items->launch && items[i].update->joins_previous;
    return count > 1 && !is_whole;
}

/* A new one takes the place of the one that has waited longest for a meeting. */
static Candidate *candidate_for(Fusion *fusion, uint64_t hash)
{
    Candidate *oldest = fusion->candidates;
    for (Candidate *candidate = oldest; candidate < fusion->candidates + MOST_CANDIDATES; candidate++) {
        if (candidate->hash == hash)
            return candidate;
        oldest = candidate->last < oldest->last ? candidate : oldest;
    }
    *oldest = (Candidate){.hash = hash};
    return oldest;
}

static void note_meeting(Candidate *candidate, uint64_t time)
{
    uint64_t gap = time - candidate->last;
    candidate->first = candidate->meetings ? candidate->first : time;
    candidate->is_regular = candidate->meetings < 2 || (candidate->is_regular && gap == candidate->gap);
    candidate->gap = gap;
    candidate->last = time;
    candidate->meetings++;
}

/* Destroys the fused task that has gone longest without running, if it has not run since that time. */
static bool evict(wf_queue *queue, uint64_t since)
{
    Task **idlest = NULL;
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        EACH(update, kernel->updates)
            for (Task **link = &(*update)->tasks; *link; link = &(*link)->next)
                if ((*link)->last_run && (*link)->last_run < (idlest ? (*idlest)->last_run : since))
                    idlest = link;
    if (!idlest)
        return false;
    task_remove(idlest);
    queue->fusion.evictions += queue->fusion.evictions < MOST_MEETINGS - FEWEST_MEETINGS;
    return true;
}

static bool earns_room(wf_queue *queue, Candidate *candidate)
{
    const Fusion *fusion = &queue->fusion;
    if (fusion->tasks < LEAST_ROOM + ROOM_FOR_AN_UPDATE * fusion->updates)
        return true;
    if (candidate->meetings < FEWEST_MEETINGS + fusion->evictions)
        return false;
    candidate->meetings = 0;
    return evict(queue, candidate->first) || candidate->is_regular;
}

static Task *admit(wf_queue *queue, const Item *items, int count)
{
    Candidate *candidate = candidate_for(&queue->fusion, task_hash(items, count));
    if (candidate->has_failed)
        return NULL;
    note_meeting(candidate, queue->fusion.time);
    if (!earns_room(queue, candidate))
        return NULL;
    Task *task = task_for(items, count, TO_STORE);
    candidate->has_failed = !task && wf_last_status() != WF_ERROR_MEMORY;
    candidate->meetings = 0;
    queue->fusion.tasks += task != NULL;
    return task;
}

Task *fused_task_for(const Item *items, int count)
{
    wf_queue *queue = items->update->kernel->queue;
    queue->fusion.time++;
    Task *task = task_find(items, count, TO_STORE);
    task = task ? task : admit(queue, items, count);
    if (task)
        task->last_run = queue->fusion.time;
    return task;
}
