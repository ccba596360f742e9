/* Beginning and ending one run of generated code. */
#ifndef WEFT_RUNTIME_RUN_H
#define WEFT_RUNTIME_RUN_H

#include "runtime/abi.h"
#include "runtime/error.h"

#include <stdatomic.h>

enum { WF_RT_HELD_LISTS = 16 };

/* Allocations that are still held. Threads use different lists, each on a cache line of its own. */
typedef struct wf_rt_held {
    atomic_bool locked;
    struct wf_rt_block *first;
    char padding[48];
} wf_rt_held;

/* Only the runtime reads the fields. */
struct wf_rt_run {
    const void *owner;
    _Atomic int32_t status;
    _Atomic uint32_t wakeups, sleepers; /* for the threads that wait on a semaphore */
    char message[WF_RT_MESSAGE_SIZE];
    wf_rt_held held[WF_RT_HELD_LISTS];
};

/* The owner, such as a pipeline, keeps its memoized values apart from others'. */
WF_API void wf_rt_run_begin(wf_rt_run *run, const void *owner);

/* Takes what the generated code returned, and frees what is still allocated. Returns the run's first error, if it has
 * one, and makes that this thread's last error. WF_RT_UNSUITED is the caller's to deal with, and gives WF_OK. */
WF_API wf_status wf_rt_run_end(wf_rt_run *run, int32_t status);

/* Drops the owner's memoized values. */
WF_API void wf_rt_forget(const void *owner);

/* Records the run's error, unless it has one, and stops its threads. Returns the status of its first error. */
int32_t wf_rt_run_fail(wf_rt_run *run, wf_status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
