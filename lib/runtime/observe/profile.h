/* What the profiler's parts share. Generated code only says which Func each thread is in. A sampler looks at that every
 * two milliseconds, so changing Funcs reads no clock. */
#ifndef WEFT_RUNTIME_OBSERVE_PROFILE_H
#define WEFT_RUNTIME_OBSERVE_PROFILE_H

#include "runtime/run.h"

/* Of one Func or of all, in one run or in many. */
typedef struct wf_rt_tally {
    double samples; /* each divided between the threads that were at work */
    uint64_t thread_samples;
    double computed, needed;
    _Atomic int64_t allocations, held_bytes, peak_bytes;
    int64_t stack_bytes, timed_with;
} wf_rt_tally;

/* One thread's part in a run. */
typedef struct wf_rt_worker {
    struct wf_rt_worker *next;
    const void *thread;
    _Atomic int64_t func;
    double computed[]; /* for each Func */
} wf_rt_worker;

/* One run. */
typedef struct wf_rt_recording {
    struct wf_rt_recording *next;
    const char *names;
    uint64_t serial;
    int64_t start_ns;
    _Atomic(wf_rt_worker *) workers;
    int func_count;
    wf_rt_tally total, funcs[];
} wf_rt_recording;

/* profile_recording.c */

/* Puts this thread in that Func or at WF_RT_NO_FUNC, and returns where it was. */
int64_t wf_rt_swap_func(wf_rt_recording *recording, int64_t func);

void wf_rt_free_recording(wf_rt_recording *recording);

/* profile_sampler.c. Between these two, only the sampler may touch the recording's samples. */

bool wf_rt_start_sampling(wf_rt_recording *recording);
void wf_rt_stop_sampling(wf_rt_recording *recording);

/* profile_totals.c */

/* False if there is no memory. */
bool wf_rt_add_to_totals(const void *owner, const wf_rt_recording *recording, int64_t nanoseconds);

#endif
