/* Locks on elements. Each holds the run that has it, because code that fails returns without unlocking. */
#include "runtime/run.h"

#include <string.h>

enum { LOCK_COUNT = 251 }; /* a prime, so that every stride spreads over all of them */

static struct {
    _Alignas(WF_RT_CACHE_LINE) _Atomic(wf_rt_run *) holder;
} locks[LOCK_COUNT];

static _Atomic(wf_rt_run *) *lock_of(const void *element)
{
    return &locks[(uintptr_t)element % LOCK_COUNT].holder;
}

int32_t wf_rt_lock(wf_rt_run *run, const void *element)
{
    _Atomic(wf_rt_run *) *lock = lock_of(element);
    for (unsigned tries = 0; wf_rt_status(run) == WF_OK; wf_rt_back_off(&tries)) {
        wf_rt_run *nobody = NULL;
        if (!atomic_load_explicit(lock, memory_order_relaxed) && atomic_compare_exchange_weak(lock, &nobody, run))
            return WF_OK;
    }
    return wf_rt_status(run);
}

int32_t wf_rt_unlock(wf_rt_run *run, const void *element)
{
    (void)run;
    atomic_store_explicit(lock_of(element), NULL, memory_order_release);
    return WF_OK;
}

void wf_rt_unlock_all(wf_rt_run *run)
{
    for (int i = 0; i < LOCK_COUNT; i++)
        if (atomic_load(&locks[i].holder) == run)
            atomic_store(&locks[i].holder, NULL);
}

static void forget_parents_locks(void)
{
    memset(locks, 0, sizeof locks);
}

__attribute__((constructor)) static void prepare_locks_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_parents_locks);
}
