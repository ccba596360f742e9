/* What a queue is made of. */
#ifndef WEFT_FIELDS_QUEUE_H
#define WEFT_FIELDS_QUEUE_H

#include "driver/pipeline.h"
#include "fields/errors.h"
#include "fields/fusion.h"
#include "fields/layout.h"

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
    Arena arena;
    const char *target_name;
    Target target;
    unsigned without;
    uint64_t seed;
    uint32_t keys; /* launches so far that drew random numbers with no seed of their own */
    bool profile;
    wf_layout *layouts;
    wf_kernel *kernels;   /* oldest first */
    bool has_freed;       /* some of those */
    wf_context *scratch;  /* that the latest task was built in */
    wf_buffer *no_output; /* a task works by its writes, but a pipeline must have an output */
    wf_queue_counters counters;
    Fusion fusion;
    struct Tape *tape;
    wf_status unreported; /* the error of a run whose caller could give none */
    char unreported_message[WF_RT_MESSAGE_SIZE];

    Arena batch; /* holds the launches and their plan, until they have run */
    Launches launches;
    int queued_updates;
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

#endif
