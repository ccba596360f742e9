/* The queue, which owns fields and kernels, and optimizes what is launched before it runs it.
 *
 * One thread at a time may use a queue and whatever it owns. A function that fails sets wf_last_error(), and every
 * function accepts the null that a failed one gave. Its error then names the null, and keeps that failure if it was the
 * latest. */
#ifndef WEFT_QUEUE_H
#define WEFT_QUEUE_H

#include <stdio.h>
#include <weft/base.h>

typedef struct wf_queue wf_queue;

typedef enum wf_optimization {
    WF_SKIP_LIST_GENERATION = 1,
    WF_DROP_ACTIVATION = 2,
    WF_FUSE_TASKS = 4,
    WF_REMOVE_DEAD_STORES = 8,
    WF_ALL_OPTIMIZATIONS = 15
} wf_optimization;

typedef struct wf_queue_options {
    const char *target; /* as wf_compile takes it, but for "interp"; null is "host" */
    unsigned without;   /* optimizations to switch off; WF_ALL_OPTIMIZATIONS gives eager mode */
    uint64_t seed;      /* of the random numbers that have none of their own, which are new at each launch */
} wf_queue_options;

/* The options may be null. */
WF_API wf_queue *wf_queue_new_sized(const wf_queue_options *options, size_t size);
static inline wf_queue *wf_queue_new(const wf_queue_options *options)
{
    return wf_queue_new_sized(options, sizeof *options);
}

/* Runs what is still queued, and frees the queue with the layouts and kernels that it still has. */
WF_API void wf_queue_free(wf_queue *queue);

/* Runs what has been launched, and waits for it. Any access to a field, or to a buffer that a launch was given, runs it
 * too. An update that fails changes nothing, and the others still run; whichever call ran them gives the first error.
 */
WF_API wf_status wf_queue_sync(wf_queue *queue);

/* Starts or stops timing the tasks that run from now on, which waits for the device after each. */
WF_API void wf_queue_set_profiling(wf_queue *queue, bool is_on);

/* What has run since the queue was made or the counters were cleared. */
typedef struct wf_queue_counters {
    int64_t launched_tasks;
    int64_t launched_tasks_list_gen; /* those that generated a level's list of blocks */
    int64_t launched_tasks_serial;   /* those with no loop, such as the clearing of a list */
    int64_t num_fused_tasks;         /* tasks that ran as part of another */
    int64_t sfg_dse_tasks;           /* tasks that lost a dead store */
    int64_t codegen_offloaded_tasks; /* tasks compiled */
    int64_t codegen_statements;      /* the operations in them */
    int64_t activation_passes;       /* times that an update's writes were traced before it ran */
    double kernel_seconds;           /* while profiling: in tasks, without compiling them */
} wf_queue_counters;

/* Neither of these runs what is queued. Clearing also clears each kernel's time. */
WF_API void wf_queue_get_counters_sized(const wf_queue *queue, wf_queue_counters *counters, size_t size);
static inline wf_queue_counters wf_queue_get_counters(const wf_queue *queue)
{
    wf_queue_counters counters;
    wf_queue_get_counters_sized(queue, &counters, sizeof counters);
    return counters;
}
WF_API void wf_queue_clear_counters(wf_queue *queue);

/* Runs what is queued, and prints the mode, the counters and each kernel's time. */
WF_API wf_status wf_queue_print_report(wf_queue *queue, FILE *file);

#endif
