/* What a queue is made of. */
#ifndef WEFT_FIELDS_QUEUE_H
#define WEFT_FIELDS_QUEUE_H

#include "driver/pipeline.h"
#include "fields/layout.h"
#include "runtime/error.h"

#include <weft/kernel.h>

/* A kernel with its arguments. They are numbered as the context declared them, and a pipeline's outputs follow. */
typedef struct Launch {
    wf_kernel *kernel;
    wf_argument *arguments; /* each buffer is a reference of the launch's own */
    wf_rt_slot *values;     /* that buffer, or a Param's bits */
} Launch;

typedef VEC(Launch *) Launches;

struct wf_queue {
    wf_rt_pending pending; /* that the launches' buffers point at */
    Ir ir;                 /* its arena holds whatever lasts as long as the queue */
    const char *target_name;
    Target target;
    unsigned without;
    bool profile;
    VEC(wf_layout *) layouts;
    VEC(wf_kernel *) kernels;
    VEC(struct Task *) tasks;
    Map task_by_key;
    VEC(intptr_t) key;
    wf_context *scratch;  /* that the latest task was built in */
    wf_buffer *no_output; /* a task works by its writes, but a pipeline must have an output */
    wf_queue_counters counters;
    struct Tape *tape;

    Arena batch; /* holds the launches and their plan, until they have run */
    Launches launches;
    int queued_updates;
};

static inline bool optimizes(const wf_queue *queue, wf_optimization optimization)
{
    return !(queue->without & optimization);
}

static inline wf_queue *queue_of(const wf_layout *layout)
{
    return layout ? layout->queue : NULL;
}

/* Runs and forgets the launches, and gives their first error. It does not wait for the device. */
wf_status queue_run(wf_queue *queue);

/* Queues a copy of it. */
wf_status queue_launch(const Launch *model);

/* Adds such a copy to the list, in that arena. */
Launch *launch_keep(Arena *arena, Launches *launches, const Launch *model);
void launch_release(const Launch *launch);

/* For an object that is null. The error of the call that failed to make it stays, if there is one. */
wf_status refuse_null(void);

/* Fails the arena with wf_last_error(), unless the status is WF_OK. */
void check(Arena *arena, wf_status status);

/* Runs the work under the context's own trap, and fails the arena if it fails. */
void within_context(Arena *arena, wf_context *context, void (*work)(void *state), void *state);

/* As GUARDED, for a queue, whose errors are not sticky. */
#define ON_QUEUE(queue)                                                    \
    Trap trap;                                                             \
    if (!(queue)) {                                                        \
        refuse_null();                                                     \
    } else if (setjmp(trap_enter(&(queue)->ir.arena, &trap)->jump) != 0) { \
        report_failure(&(queue)->ir.arena);                                \
    } else

static inline void *leave_queue(wf_queue *queue, void *result)
{
    trap_leave(&queue->ir.arena);
    return result;
}

#endif
