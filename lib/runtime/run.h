/* Beginning and ending one run of generated code. */
#ifndef WEFT_RUNTIME_RUN_H
#define WEFT_RUNTIME_RUN_H

#include "runtime/abi.h"
#include "runtime/error.h"
#include "runtime/threads.h"

enum { WF_RT_SHELVES = 32 };

/* A run's memory. Threads use different shelves, so that allocating for each tile touches nothing shared. */
typedef struct wf_rt_shelf {
    _Alignas(WF_RT_CACHE_LINE) atomic_bool locked;
    int spare_count;
    struct wf_rt_block *held, *spare;
} wf_rt_shelf;

/* Only the runtime reads the fields. */
struct wf_rt_run {
    const void *owner;
    _Atomic int32_t status;
    wf_rt_event progress;                     /* of any semaphore */
    _Atomic int shelves_state;                /* 0 until the first allocation has the shelves set up */
    _Atomic(struct wf_rt_lane *) lanes;       /* null unless it has used a device */
    struct wf_rt_device_block *device_blocks; /* WF_RT_DEVICE_POOL_MUTEX guards this and the next */
    struct wf_rt_loan *loans;
    struct wf_rt_recording *recording; /* null unless it is profiled */
    char message[WF_RT_MESSAGE_SIZE];
    wf_rt_shelf shelves[WF_RT_SHELVES];
};

/* The owner, such as a pipeline, keeps its memoized values apart from others'. */
WF_API void wf_rt_run_begin(wf_rt_run *run, const void *owner);

/* Takes what the generated code returned, and frees what is still allocated. Returns the run's first error, if it has
 * one, and makes that this thread's last error. WF_RT_UNSUITED and WF_RT_CHECKED give WF_OK. */
WF_API wf_status wf_rt_run_end(wf_rt_run *run, int32_t status);

/* Drops the owner's memoized values, and its code on devices. */
WF_API void wf_rt_forget(const void *owner);

/* Records the run's error, unless it has one, and stops its threads. Returns the status of its first error. */
WF_API int32_t wf_rt_run_fail(wf_rt_run *run, wf_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes what generated code returned, so that a failure stops the run even if it came with no message. */
void wf_rt_run_note(wf_rt_run *run, int32_t status);

int32_t wf_rt_finish_device_work(wf_rt_run *run);

/* Waits for what this thread has queued on a device, before another thread may depend on it. */
static inline int32_t wf_rt_hand_over(wf_rt_run *run)
{
    return atomic_load_explicit(&run->lanes, memory_order_relaxed) ? wf_rt_finish_device_work(run) : WF_OK;
}

/* What the end of a run cleans up. */
void wf_rt_end_device_work(wf_rt_run *run);
void wf_rt_release_all(wf_rt_run *run);
void wf_rt_unlock_all(wf_rt_run *run);

#endif
