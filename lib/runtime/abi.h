/* What generated code calls. Integers are 64-bit, and statuses are wf_status values as i32. */
#ifndef WEFT_RUNTIME_ABI_H
#define WEFT_RUNTIME_ABI_H

#include <weft/base.h>

/* A scalar in the low bytes of 64 bits; the other bytes mean nothing. */
typedef union wf_rt_slot {
    int64_t i;
    void *pointer;
} wf_rt_slot;

/* The state of one run, shared by its threads: the first error, and the allocations that are still held. Generated
 * code cleans nothing up on an error; it only returns the status. runtime/run.h begins and ends a run. */
typedef struct wf_rt_run wf_rt_run;

typedef int32_t wf_rt_function(wf_rt_run *run, const wf_rt_slot *slots, int64_t index);

/* What an entry returns, before it has written anything, if its arguments break what it was compiled to assume. */
enum { WF_RT_UNSUITED = -1 };

/* What an entry returns in place of computing, if its index is not 0 and its arguments pass all its checks. */
enum { WF_RT_CHECKED = -2 };

/* In a format, "%T" takes the next slot as a value of the wf_type T, written as the letter 'a' + T; "%%" is '%'. */
WF_API int32_t wf_rt_fail(wf_rt_run *run, int64_t status, const char *format, const wf_rt_slot *values);
WF_API int32_t wf_rt_print(wf_rt_run *run, const char *format, const wf_rt_slot *values);

/* The status of the run's first error. */
WF_API int32_t wf_rt_status(wf_rt_run *run);

/* Memory aligned to 64 bytes with 128 readable bytes past its end; or null, with an error that names `what`. */
WF_API void *wf_rt_allocate(wf_rt_run *run, int64_t bytes, const char *what);
WF_API int32_t wf_rt_release(wf_rt_run *run, void *memory);

/* Calls body(run, slots, 0). */
WF_API int32_t wf_rt_call(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots);

/* Calls body(run, slots, index), whose frame takes that many bytes: on another thread if this one's stack is short. */
WF_API int32_t wf_rt_call_with_room(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots, int64_t index,
                                    int64_t bytes);

/* Calls body(run, slots, i) for i from 0 to count - 1. Loops may nest. After an error no more iterations start. */
WF_API int32_t wf_rt_parallel_for(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots, int64_t count);

/* Calls both at once, each on a thread of its own whatever the pool's size, so either may wait for the other. */
WF_API int32_t wf_rt_fork(wf_rt_run *run, wf_rt_function *first, const wf_rt_slot *first_slots, wf_rt_function *second,
                          const wf_rt_slot *second_slots);

/* A semaphore is an int64_t that generated code owns and initializes; it has one waiter at most. It either counts
 * (signal adds 1, acquire waits for 1 and takes it) or tracks a position (advance raises it to at least that, await
 * waits until it is). Waiting ends with the run's status as soon as any of its threads fails. */
WF_API int32_t wf_rt_signal(wf_rt_run *run, int64_t *semaphore);
WF_API int32_t wf_rt_acquire(wf_rt_run *run, int64_t *semaphore);
WF_API int32_t wf_rt_advance(wf_rt_run *run, int64_t *semaphore, int64_t position);
WF_API int32_t wf_rt_await(wf_rt_run *run, int64_t *semaphore, int64_t position);

/* Excludes other threads of the process from the element at that address, for atomic updates of tuples. */
WF_API int32_t wf_rt_lock(wf_rt_run *run, const void *element);
WF_API int32_t wf_rt_unlock(wf_rt_run *run, const void *element);

/* The cache of memoized Funcs. A key is `count` whole int64_t, and the run's owner is part of it. `recall` copies a
 * hit into the memory and returns 1, or returns 0. `remember` keeps a copy if it can, and always returns 0. */
WF_API int32_t wf_rt_recall(wf_rt_run *run, const wf_rt_slot *key, int64_t count, void *memory, int64_t bytes);
WF_API int32_t wf_rt_remember(wf_rt_run *run, const wf_rt_slot *key, int64_t count, const void *memory, int64_t bytes);

/* Extern stages; `stage` is a wf_rt_extern of runtime/call.h. `slots` has the stage's scalar arguments, then:
 *
 * for `bound`, the first and last coordinate wanted in each dimension. It returns the first (side 0) or last (side 1)
 * coordinate that the stage needs of that input's dimension. If the query fails, the error stays in the run.
 *
 * for `fill`, each input and then each output as: a pointer to its first element, and min, extent and stride for each
 * dimension. It refuses if the run has failed, or if an input is smaller than the stage's query asks for. */
WF_API int64_t wf_rt_extern_bound(wf_rt_run *run, const void *stage, const wf_rt_slot *slots, int64_t input,
                                  int64_t dimension, int64_t side);
WF_API int32_t wf_rt_extern_fill(wf_rt_run *run, const void *stage, const wf_rt_slot *slots);

/* The profiler. Funcs are numbered in the order of `names`, where a space ends each, and `facts` has a row for each. An
 * inlined Func is timed with WF_RT_NO_FUNC. `enter` says what this thread does from now on, `count` that values were
 * computed, and `hold` that memory was taken, or given back if the bytes are negative. */
enum { WF_RT_FACT_TIMED_WITH, WF_RT_FACT_NEEDED, WF_RT_FACT_STACK_BYTES, WF_RT_FACT_COUNT };
enum { WF_RT_NO_FUNC = -1 };
WF_API int32_t wf_rt_profile_begin(wf_rt_run *run, const char *names, const wf_rt_slot *facts, int64_t count);
WF_API int32_t wf_rt_profile_enter(wf_rt_run *run, int64_t func);
WF_API int32_t wf_rt_profile_count(wf_rt_run *run, int64_t func, int64_t values);
WF_API int32_t wf_rt_profile_hold(wf_rt_run *run, int64_t func, int64_t bytes);
WF_API int32_t wf_rt_profile_end(wf_rt_run *run);

/* Reports an event of that wf_trace_kind. Its fields end with a min, an extent and a fold for each dimension. */
enum {
    WF_RT_TRACE_RANK,
    WF_RT_TRACE_ELEMENT,
    WF_RT_TRACE_TYPE,
    WF_RT_TRACE_VALUE,
    WF_RT_TRACE_LANE,
    WF_RT_TRACE_TASK,
    WF_RT_TRACE_DIMENSIONS
};
WF_API int32_t wf_rt_trace(wf_rt_run *run, int64_t kind, const char *func, const wf_rt_slot *fields);

/* clang-format off */
#define WF_RT_FUNCTIONS(X)                                                                                       \
    X(fail) X(print) X(status) X(allocate) X(release) X(parallel_for) X(fork) X(signal) X(acquire) X(advance)    \
    X(await) X(call) X(call_with_room) X(lock) X(unlock) X(recall) X(remember) X(extern_bound) X(extern_fill)    \
    X(profile_begin) X(profile_enter) X(profile_count) X(profile_hold) X(profile_end) X(trace)
/* clang-format on */

#endif
