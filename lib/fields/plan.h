/* From the launches of a queue to the tasks that run. */
#ifndef WEFT_FIELDS_PLAN_H
#define WEFT_FIELDS_PLAN_H

#include "fields/task.h"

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

/* These fail the queue's batch, and allocate in it. */
void remove_dead_stores(wf_queue *queue, Items items);
Groups plan_tasks(wf_queue *queue, Items items);

/* Runs all that can run, and gives the first error. */
wf_status run_groups(wf_queue *queue, Groups groups);

/* Whether the item would write just the cells that were all made active at the visit. */
bool repeats_visit(const Item *item, const Visit *visit, uint64_t listed, uint64_t releases);
void note_visit(const Item *item, Visit *visit, uint64_t listed, uint64_t releases);

/* The buffer that it uses, or null for a field. */
static inline const wf_buffer *view_of(const Item *item, const Use *use)
{
    return use->field ? NULL : item->launch->values[use->argument].pointer;
}

/* What all uses of the same memory have in common. */
static inline const void *resource_of(const Item *item, const Use *use)
{
    return use->field ? (const void *)use->field : view_of(item, use)->storage;
}

#endif
