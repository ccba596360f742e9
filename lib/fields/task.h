/* Tasks: ordinary pipelines, with the arrays of layouts and fields as their inputs, that do some updates in one loop.
 */
#ifndef WEFT_FIELDS_TASK_H
#define WEFT_FIELDS_TASK_H

#include "fields/kernel.h"

/* Past this many updates, fusing saves less than compiling costs. */
enum { MOST_FUSED = 16 };

/* Where an argument of a task comes from: an array or a count of a layout, or an argument of one of the launches. */
typedef struct Binding {
    wf_buffer *const *array;
    const int64_t *count;
    int item, argument;
    bool is_written;
} Binding;

typedef VEC(Binding) Bindings;

typedef enum Purpose { TO_STORE, TO_MARK } Purpose;

typedef struct Task {
    struct Task *next; /* of its first update's */
    Purpose purpose;
    int count;
    const Update *updates[MOST_FUSED];
    Bindings sources; /* for each use of a buffer in turn, the first argument that has the same one */
    wf_pipeline *pipeline;
    Bindings bindings;
    wf_argument *arguments;
    uint64_t last_run; /* by the time of fields/fusion.h, or 0 if it is not fused */
    Arena arena;
} Task;

/* The task that makes the items' stores, or marks the cells of one item. It is compiled the first time that those
 * updates meet with the same buffers in common. On a failure it sets wf_last_error() and gives null. */
Task *task_for(const Item *items, int count, Purpose purpose);

/* That task if it has been compiled, or null; and a number that tells it from others. */
Task *task_find(const Item *items, int count, Purpose purpose);
uint64_t task_hash(const Item *items, int count);

/* Takes it out of its update's list, and destroys it. */
void task_remove(Task **link);

/* Calls wf_run_array or wf_prepare_array with the items' arguments. */
wf_status task_call(Task *task, const Item *items, wf_status (*call)(wf_pipeline *, const wf_argument *, int));

/* Refuses what compiling the update would, and notes which arguments it uses. It fails the kernel's arena. */
void task_rehearse(Update *update, bool *is_used);

/* The argument of the earliest item that has the same buffer. */
Binding first_binding(const Item *items, int item, int argument);

/* Whether they are the same elements under the same coordinates. */
bool same_view(const wf_buffer *a, const wf_buffer *b);

#endif
