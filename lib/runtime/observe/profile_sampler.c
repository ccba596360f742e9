/* The thread that looks at what profiled runs are doing. It ends by itself when there have been none for a while. */
#include "runtime/observe/profile.h"

#include <time.h>

enum { PERIOD_NS = 2000000, IDLE_PERIODS = 100 };

/* Of one run, in one sample. */
enum { MOST_SEEN = 2048 };

static struct {
    wf_rt_recording *recordings;
    int periods_left; /* 0 once the thread is ending */
    bool needs_joining, exiting;
    pthread_t thread;
} sampler;

static void sample(wf_rt_recording *recording)
{
    wf_rt_tally *seen[MOST_SEEN];
    int busy = 0;
    for (wf_rt_worker *worker = recording->workers; worker && busy < MOST_SEEN; worker = worker->next) {
        int64_t func = atomic_load_explicit(&worker->func, memory_order_relaxed);
        if (func != WF_RT_NO_FUNC)
            seen[busy++] = &recording->funcs[func];
    }
    for (int i = 0; i < busy; i++) {
        seen[i]->samples += 1.0 / busy;
        seen[i]->thread_samples++;
    }
    recording->total.samples++;
    recording->total.thread_samples += (uint64_t)(busy ? busy : 1);
}

static void *sampler_main(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
        wf_rt_enter(WF_RT_SAMPLER_MUTEX);
        for (wf_rt_recording *recording = sampler.recordings; recording; recording = recording->next)
            sample(recording);
        sampler.periods_left = sampler.exiting ? 0 : sampler.periods_left - !sampler.recordings;
        goes_on = sampler.periods_left > 0;
        wf_rt_leave(WF_RT_SAMPLER_MUTEX);
    }
    return unused;
}

bool wf_rt_start_sampling(wf_rt_recording *recording)
{
    wf_rt_enter(WF_RT_SAMPLER_MUTEX);
    if (!sampler.periods_left && !sampler.exiting) {
        if (sampler.needs_joining)
            pthread_join(sampler.thread, NULL);
        sampler.needs_joining = wf_rt_start_thread(&sampler.thread, sampler_main, NULL);
    }
    bool started = sampler.needs_joining || sampler.exiting;
    sampler.periods_left = started ? IDLE_PERIODS : 0;
    recording->next = sampler.recordings;
    sampler.recordings = recording;
    wf_rt_leave(WF_RT_SAMPLER_MUTEX);
    return started;
}

void wf_rt_stop_sampling(wf_rt_recording *recording)
{
    wf_rt_enter(WF_RT_SAMPLER_MUTEX);
    wf_rt_recording **link = &sampler.recordings;
    while (*link && *link != recording)
        link = &(*link)->next;
    if (*link)
        *link = recording->next;
    wf_rt_leave(WF_RT_SAMPLER_MUTEX);
}

static void forget_parents_sampler(void)
{
    sampler.recordings = NULL;
    sampler.periods_left = 0;
    sampler.needs_joining = false;
}

__attribute__((constructor)) static void prepare_sampler_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_parents_sampler);
}

__attribute__((destructor)) static void stop_sampler(void)
{
    wf_rt_enter(WF_RT_SAMPLER_MUTEX);
    sampler.exiting = true;
    wf_rt_leave(WF_RT_SAMPLER_MUTEX);
    if (sampler.needs_joining)
        pthread_join(sampler.thread, NULL);
}
