#include "runtime/threads.h"

#include "runtime/clock.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weft/runtime.h>

/* Waking a sleeper takes tens of microseconds, so a waiter first spins, and then offers its CPU to others. */
enum { SPIN_NANOSECONDS = 10000, YIELD_NANOSECONDS = 200000, SPINS_PER_CLOCK_READ = 16 };

enum { STACK_BYTES = 16 << 20, LEAST_STACK_BYTES = 512 << 10, SHARE_FOR_STACKS = 16 };

__extension__ static pthread_mutex_t mutexes[] = {[0 ... WF_RT_MUTEX_COUNT - 1] = PTHREAD_MUTEX_INITIALIZER};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool spin(bool (*ready)(const void *), const void *subject)
{
    int64_t start = clock_ns();
    for (int64_t waited = 0; waited < YIELD_NANOSECONDS; waited = clock_ns() - start) {
        if (waited > SPIN_NANOSECONDS)
            sched_yield();
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (ready(subject))
                return true;
            relax();
        }
    }
    return false;
}

void wf_rt_wait(wf_rt_event *event, bool (*ready)(const void *), const void *subject)
{
    while (!ready(subject) && !spin(ready, subject)) {
        /* Either the notifier sees this sleeper, or this last look sees the notifier's change. */
        atomic_fetch_add(&event->sleepers, 1);
        uint32_t seen = atomic_load(&event->wakeups);
        if (!ready(subject))
            syscall(SYS_futex, &event->wakeups, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        atomic_fetch_sub(&event->sleepers, 1);
    }
}

void wf_rt_notify(wf_rt_event *event, int count)
{
    if (atomic_load(&event->sleepers) == 0)
        return;
    atomic_fetch_add(&event->wakeups, 1);
    syscall(SYS_futex, &event->wakeups, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

void wf_rt_back_off(unsigned *tries)
{
    if (++*tries < 100)
        relax();
    else
        sched_yield();
}

void wf_rt_enter(wf_rt_mutex mutex)
{
    pthread_mutex_lock(&mutexes[mutex]);
}

bool wf_rt_try_to_enter(wf_rt_mutex mutex)
{
    return pthread_mutex_trylock(&mutexes[mutex]) == 0;
}

void wf_rt_leave(wf_rt_mutex mutex)
{
    pthread_mutex_unlock(&mutexes[mutex]);
}

static void enter_all(void)
{
    for (wf_rt_mutex mutex = 0; mutex < WF_RT_MUTEX_COUNT; mutex++)
        wf_rt_enter(mutex);
}

static void leave_all(void)
{
    for (wf_rt_mutex mutex = 0; mutex < WF_RT_MUTEX_COUNT; mutex++)
        wf_rt_leave(mutex);
}

__attribute__((constructor)) static void guard_mutexes_across_fork(void)
{
    pthread_atfork(enter_all, leave_all, leave_all);
}

/* Stacks count against `ulimit -v` and `ulimit -d` though they are unused, and must leave room for the work. */
static size_t stack_bytes(void)
{
    struct rlimit all, data;
    size_t bytes = STACK_BYTES;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return bytes;
    rlim_t limit = all.rlim_cur < data.rlim_cur ? all.rlim_cur : data.rlim_cur;
    while (bytes > LEAST_STACK_BYTES && bytes > limit / SHARE_FOR_STACKS / (rlim_t)wf_thread_count())
        bytes /= 2;
    return bytes;
}

bool wf_rt_start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    return wf_rt_start_thread_with(stack_bytes(), thread, body, argument) == 0;
}
