/* Threads, and how many are worth having. */
#ifndef WEFT_RUNTIME_THREADS_H
#define WEFT_RUNTIME_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <weft/base.h>

/* sync.c: the runtime's ways for threads to wait. */

enum { WF_RT_CACHE_LINE = 64, WF_RT_EVERYONE = INT32_MAX };

/* Where threads sleep until a condition holds. Zero is a fresh one. */
typedef struct wf_rt_event {
    _Atomic uint32_t wakeups, sleepers;
} wf_rt_event;

/* Spins briefly and then sleeps, until ready(subject). The condition must be read from sequentially consistent atomics,
 * and whoever makes it true must then notify the event. */
void wf_rt_wait(wf_rt_event *event, bool (*ready)(const void *subject), const void *subject);

/* Wakes up to `count` sleepers. It costs one load if there are none. */
void wf_rt_notify(wf_rt_event *event, int count);

/* One step of waiting for a lock that is held only briefly. `tries` starts at 0. */
void wf_rt_back_off(unsigned *tries);

/* The mutexes of the process-wide state, in the order in which they may nest. No child of fork() finds one held. */
typedef enum wf_rt_mutex {
    WF_RT_WORKERS_MUTEX,
    WF_RT_SIDES_MUTEX,
    WF_RT_MEMO_MUTEX,
    WF_RT_POOL_MUTEX,
    WF_RT_DEVICES_MUTEX,
    WF_RT_MODULES_MUTEX,
    WF_RT_DEVICE_POOL_MUTEX,
    WF_RT_OPENCL_MUTEX,
    WF_RT_SIMULATOR_MUTEX,
    WF_RT_STORAGE_MUTEX,
    WF_RT_SAMPLER_MUTEX,
    WF_RT_PROFILES_MUTEX,
    WF_RT_MUTEX_COUNT
} wf_rt_mutex;

void wf_rt_enter(wf_rt_mutex mutex);
bool wf_rt_try_to_enter(wf_rt_mutex mutex);
void wf_rt_leave(wf_rt_mutex mutex);

/* Starts a thread with a stack that suits generated code. */
bool wf_rt_start_thread(pthread_t *thread, void *(*body)(void *), void *argument);

/* stack.c */

/* Returns 0 or an errno. The thread takes none of the program's signals. */
WF_API int wf_rt_start_thread_with(size_t stack_bytes, pthread_t *thread, void *(*body)(void *), void *argument);

/* In bytes. It is 0 in a coroutine, which runs outside its thread's stack in an unknown amount of room. */
WF_API size_t wf_rt_stack_left(void);

/* cpus.c */

/* WEFT_THREADS, or else the CPUs that the process may use; from 1 to WF_MAX_THREADS. */
int wf_rt_default_thread_count(void);

/* The whole CPUs that cover the least quota of time along the process's cgroups, or 0 if there is none. It is given the
 * paths of /proc/self/cgroup and /sys/fs/cgroup. */
long wf_rt_cpu_quota(const char *membership, const char *mount);

#endif
