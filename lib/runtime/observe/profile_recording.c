/* What profiled code reports during one run. */
#include "runtime/clock.h"
#include "runtime/observe/profile.h"

#include <stdlib.h>
#include <string.h>

/* The worker that this thread was last. Its address stands for the thread. */
static _Thread_local struct {
    uint64_t serial;
    wf_rt_worker *worker;
} latest;

static int32_t out_of_memory(wf_rt_run *run)
{
    return wf_rt_run_fail(run, WF_ERROR_MEMORY, "out of memory for the profile");
}

static wf_rt_worker *add_worker(wf_rt_recording *recording)
{
    size_t lines = (sizeof(wf_rt_worker) + (size_t)recording->func_count * sizeof(double)) / WF_RT_CACHE_LINE + 1;
    wf_rt_worker *worker = aligned_alloc(WF_RT_CACHE_LINE, lines * WF_RT_CACHE_LINE);
    if (!worker)
        return NULL;
    memset(worker, 0, lines * WF_RT_CACHE_LINE);
    worker->thread = &latest;
    atomic_init(&worker->func, WF_RT_NO_FUNC);
    while (!atomic_compare_exchange_weak(&recording->workers, &worker->next, worker))
        continue;
    return worker;
}

static wf_rt_worker *find_worker(wf_rt_recording *recording)
{
    wf_rt_worker *worker = recording->workers;
    while (worker && worker->thread != &latest)
        worker = worker->next;
    latest.worker = worker ? worker : add_worker(recording);
    latest.serial = latest.worker ? recording->serial : 0;
    return latest.worker;
}

static inline wf_rt_worker *own_worker(wf_rt_recording *recording)
{
    return latest.serial == recording->serial ? latest.worker : find_worker(recording);
}

int32_t wf_rt_profile_begin(wf_rt_run *run, const char *names, const wf_rt_slot *facts, int64_t count)
{
    static _Atomic uint64_t serial;
    wf_rt_recording *recording = calloc(1, sizeof *recording + (size_t)count * sizeof(wf_rt_tally));
    if (!recording)
        return out_of_memory(run);
    recording->names = names;
    recording->serial = atomic_fetch_add(&serial, 1) + 1;
    recording->func_count = (int)count;
    for (wf_rt_tally *func = recording->funcs; func < recording->funcs + count; func++, facts += WF_RT_FACT_COUNT) {
        func->timed_with = facts[WF_RT_FACT_TIMED_WITH].i;
        func->needed = (double)facts[WF_RT_FACT_NEEDED].i;
        func->stack_bytes = facts[WF_RT_FACT_STACK_BYTES].i;
    }
    run->recording = recording;
    if (!wf_rt_start_sampling(recording))
        return wf_rt_run_fail(run, WF_ERROR_MEMORY, "the system has no thread to spare for the profiler");
    recording->start_ns = clock_ns();
    return WF_OK;
}

/* Waiting for the device gives a kernel's time to the Func that launched it. */
int32_t wf_rt_profile_enter(wf_rt_run *run, int64_t func)
{
    int32_t status = wf_rt_hand_over(run);
    wf_rt_worker *worker = own_worker(run->recording);
    if (!worker)
        return out_of_memory(run);
    atomic_store_explicit(&worker->func, func, memory_order_relaxed);
    return status;
}

int64_t wf_rt_swap_func(wf_rt_recording *recording, int64_t func)
{
    wf_rt_worker *worker = own_worker(recording);
    return worker ? atomic_exchange_explicit(&worker->func, func, memory_order_relaxed) : WF_RT_NO_FUNC;
}

int32_t wf_rt_profile_count(wf_rt_run *run, int64_t func, int64_t values)
{
    wf_rt_worker *worker = own_worker(run->recording);
    if (!worker)
        return out_of_memory(run);
    worker->computed[func] += (double)values;
    return WF_OK;
}

static void hold(wf_rt_tally *tally, int64_t bytes)
{
    int64_t held = atomic_fetch_add(&tally->held_bytes, bytes) + bytes;
    if (bytes <= 0)
        return;
    tally->allocations++;
    for (int64_t peak = tally->peak_bytes; peak < held;)
        atomic_compare_exchange_weak(&tally->peak_bytes, &peak, held);
}

int32_t wf_rt_profile_hold(wf_rt_run *run, int64_t func, int64_t bytes)
{
    hold(&run->recording->funcs[func], bytes);
    hold(&run->recording->total, bytes);
    return WF_OK;
}

int32_t wf_rt_profile_end(wf_rt_run *run)
{
    wf_rt_recording *recording = run->recording;
    int64_t nanoseconds = clock_ns() - recording->start_ns;
    wf_rt_stop_sampling(recording);
    for (const wf_rt_worker *worker = recording->workers; worker; worker = worker->next)
        for (int i = 0; i < recording->func_count; i++)
            recording->funcs[i].computed += worker->computed[i];
    return wf_rt_add_to_totals(run->owner, recording, nanoseconds) ? WF_OK : out_of_memory(run);
}

void wf_rt_free_recording(wf_rt_recording *recording)
{
    wf_rt_stop_sampling(recording);
    for (wf_rt_worker *worker = recording->workers, *next; worker; worker = next) {
        next = worker->next;
        free(worker);
    }
    free(recording);
}
