/* What a queue is made of, and how its launches become the tasks that run. */
#ifndef WEFT_FIELDS_QUEUE_H
#define WEFT_FIELDS_QUEUE_H

#include "fields/task.h"

/* fusion.c: which fused tasks are worth compiling and keeping. Launches can come in more orders than any memory holds
 * code for. */

enum { MOST_CANDIDATES = 256 };

/* Updates that have met, and have no task. Times count the searches for fused tasks. */
typedef struct Candidate {
    uint64_t hash;
    uint64_t first, last, gap; /* of the meetings that are counted */
    int meetings;
    bool is_regular; /* each came after the same gap */
    bool has_failed; /* to compile, so it would again */
} Candidate;

typedef struct Fusion {
    uint64_t time;
    int tasks;     /* that are kept */
    int updates;   /* of the queue's kernels */
    int evictions; /* so far, up to a limit */
    Candidate candidates[MOST_CANDIDATES];
} Fusion;

/* Whether they are anything but one update, or all of one task of a kernel. */
bool is_fused(const Item *items, int count);

/* As task_for, for items that are. Null means that they must run apart, and is no error. */
Task *fused_task_for(const Item *items, int count);

/* queue.c and launch.c */

typedef VEC(Launch *) Launches;

typedef VEC(Item) Items;

/* The clearing or the generation of one level's list. */
typedef struct Listing {
    wf_layout *layout;
    int level;
    wf_kernel *kernel; /* that needs it */
} Listing;

typedef enum GroupKind { GROUP_SERIAL, GROUP_LIST, GROUP_LOOP, GROUP_SOLITARY } GroupKind;

/* Tasks that run as one. */
typedef struct Group {
    GroupKind kind;
    Items items;
    VEC(Listing) listings; /* that a serial group clears, or the one that a GROUP_LIST generates */
} Group;

typedef VEC(Group) Groups;

struct wf_queue {
    wf_rt_pending pending; /* that the launches' buffers point at */
    Arena arena;
    const char *target_name;
    Target target;
    unsigned without;
    uint64_t seed;
    uint32_t keys; /* launches so far that drew random numbers with no seed of their own */
    bool profile;
    wf_layout *layouts;
    wf_kernel *kernels;      /* oldest first */
    uint64_t kinds_of_loops; /* that their updates have had */
    bool has_freed;          /* some kernel or layout */
    wf_context *scratch;     /* that the latest task was built in */
    wf_queue_counters counters;
    Fusion fusion;
    struct Tape *tape;
    Error unreported; /* of a run whose caller could give none */

    Arena batch; /* holds the launches and their plan, until they have run */
    Launches launches;
    int queued_updates;
    Groups groups;
};

static inline bool optimizes(const wf_queue *queue, wf_optimization optimization)
{
    return !(queue->without & optimization);
}

/* Runs and forgets the launches, and gives their first error. It does not wait for the device. */
wf_status queue_run(wf_queue *queue);

/* Queues a copy of it. */
wf_status queue_launch(const Launch *model);

/* One with no arguments yet. */
Launch launch_blank(Arena *arena, wf_kernel *kernel);

/* Adds a copy to the list, in that arena. */
Launch *launch_keep(Arena *arena, Launches *launches, const Launch *model);
void launch_release(const Launch *launch);

/* lifetime.c: destroys what has been freed, unless a launch or a tape may still need it. */
void queue_sweep(wf_queue *queue);

/* dead_stores.c, plan.c and execute.c: the steps of a run. */

/* These fail the queue's batch, and allocate in it. */
void remove_dead_stores(wf_queue *queue, Items items);
Groups plan_tasks(wf_queue *queue, Items items);

/* Runs all that can run, and gives the first error. */
wf_status run_groups(wf_queue *queue);

/* Whether the item would write just the cells that were all made active at the visit. */
bool repeats_visit(const Item *item, const Visit *visit, uint64_t listed, uint64_t releases);
void note_visit(const Item *item, Visit *visit, uint64_t listed, uint64_t releases);

/* The buffer that it uses, or null for a field. */
static inline const wf_buffer *view_of(const Item *item, const ResourceUse *use)
{
    return use->field ? NULL : item->launch->values[use->argument].pointer;
}

/* What all uses of the same memory have in common. */
static inline const void *resource_of(const Item *item, const ResourceUse *use)
{
    return use->field ? (const void *)use->field : view_of(item, use)->storage;
}

#endif
