/* Parallel loops and the thread pool.
 *
 * A loop is published in one of a fixed set of jobs, which idle workers find through a bit mask, so no lock is taken.
 * Its caller works on it too, so it finishes even if every worker is busy or blocked. */
#include "runtime/run.h"
#include "runtime/threads.h"

#include <string.h>
#include <weft/runtime.h>

enum { JOB_COUNT = 64 };

/* The flag in a job's `users` that lets more threads join. */
enum { OPEN = 1 << 30 };

/* A claim takes this part of a thread's share of what is left: long runs at first, and single iterations at the end. */
enum { CLAIMS_PER_SHARE = 4 };

typedef struct Loop {
    wf_rt_run *run;
    wf_rt_function *body;
    const wf_rt_slot *slots;
    uint64_t count;
} Loop;

typedef struct Job {
    _Alignas(WF_RT_CACHE_LINE) Loop loop;
    _Atomic uint64_t next;
    _Atomic uint64_t ancestors; /* the bits of the jobs that it runs inside */
    _Atomic uint32_t users;     /* OPEN, plus the helpers; the loop may be read only by those who joined while OPEN */
    uint32_t claim_divisor;
    wf_rt_event changed; /* for its caller: the last helper has left, or a job inside it has work */
} Job;

static struct {
    _Alignas(WF_RT_CACHE_LINE) _Atomic uint64_t with_work; /* a bit for each job */
    atomic_bool stopping;
    _Alignas(WF_RT_CACHE_LINE) _Atomic uint64_t taken;
    wf_rt_event work_came;
    Job jobs[JOB_COUNT];
} board;

static struct {
    atomic_int wanted; /* with the caller; 0 until it is known */
    atomic_bool started;
    int count;
    pthread_t threads[WF_MAX_THREADS];
} workers;

static wf_parallel_for_hook *user_hook;
static void *user_data;

/* The bits of the jobs that this thread is running inside. */
static _Thread_local uint64_t enclosing;

static uint64_t bit_of(const Job *job)
{
    return (uint64_t)1 << (job - board.jobs);
}

static Job *first_job(uint64_t bits)
{
    return &board.jobs[__builtin_ctzll(bits)];
}

static bool run_iterations(const Loop *loop, uint64_t first, uint64_t end)
{
    uint64_t i = first;
    for (; i < end && atomic_load_explicit(&loop->run->status, memory_order_relaxed) == WF_OK; i++) {
        int32_t status = loop->body(loop->run, loop->slots, (int64_t)i);
        if (status != WF_OK)
            wf_rt_run_note(loop->run, status);
    }
    return wf_rt_hand_over(loop->run) == WF_OK && i >= end;
}

static void work_on(Job *job)
{
    const Loop loop = job->loop;
    uint64_t outer = enclosing, divisor = job->claim_divisor, bit = bit_of(job);
    enclosing = atomic_load_explicit(&job->ancestors, memory_order_relaxed) | bit;
    for (;;) {
        uint64_t first = atomic_load_explicit(&job->next, memory_order_relaxed);
        if (first >= loop.count)
            break;
        uint64_t size = (loop.count - first) / divisor + 1;
        first = atomic_fetch_add_explicit(&job->next, size, memory_order_relaxed);
        if (!run_iterations(&loop, first, first + size < loop.count ? first + size : loop.count))
            break;
    }
    enclosing = outer;
    if (atomic_load(&board.with_work) & bit)
        atomic_fetch_and(&board.with_work, ~bit);
}

/* The job may have been reused since it was seen, so whether it is inside `required` is settled after joining. */
static void help(Job *job, uint64_t required)
{
    if (atomic_fetch_add(&job->users, 1) & OPEN && (atomic_load(&job->ancestors) & required) == required)
        work_on(job);
    if (atomic_fetch_sub(&job->users, 1) == 1)
        wf_rt_notify(&job->changed, 1);
}

static bool worker_is_needed(const void *unused)
{
    (void)unused;
    return atomic_load(&board.with_work) || atomic_load(&board.stopping);
}

static void *worker_main(void *unused)
{
    while (!atomic_load(&board.stopping)) {
        uint64_t with_work = atomic_load(&board.with_work);
        if (with_work)
            help(first_job(with_work), 0);
        else
            wf_rt_wait(&board.work_came, worker_is_needed, unused);
    }
    return NULL;
}

/* If the system refuses some threads, loops run on the rest. A loop must not wait for the mutex, whose holder may be
 * joining a worker that waits for the loop. */
static void start_workers(void)
{
    if (!wf_rt_try_to_enter(WF_RT_WORKERS_MUTEX))
        return;
    int wanted = wf_thread_count() - 1;
    while (workers.count < wanted && wf_rt_start_thread(&workers.threads[workers.count], worker_main, NULL))
        workers.count++;
    atomic_store(&workers.started, true);
    wf_rt_leave(WF_RT_WORKERS_MUTEX);
}

static void stop_workers(void)
{
    atomic_store(&board.stopping, true);
    wf_rt_notify(&board.work_came, WF_RT_EVERYONE);
    while (workers.count > 0)
        pthread_join(workers.threads[--workers.count], NULL);
    atomic_store(&board.stopping, false);
    atomic_store(&workers.started, false);
}

static Job *take_job(void)
{
    for (uint64_t taken = atomic_load(&board.taken); ~taken;) {
        Job *job = first_job(~taken);
        if (atomic_compare_exchange_weak(&board.taken, &taken, taken | bit_of(job)))
            return job;
    }
    return NULL;
}

static void publish(Job *job, const Loop *loop, int threads)
{
    job->loop = *loop;
    job->claim_divisor = (uint32_t)threads * CLAIMS_PER_SHARE;
    atomic_store_explicit(&job->next, 0, memory_order_relaxed);
    atomic_store_explicit(&job->ancestors, enclosing, memory_order_relaxed);
    atomic_fetch_or(&job->users, OPEN);
    atomic_fetch_or(&board.with_work, bit_of(job));
    wf_rt_notify(&board.work_came, loop->count < (uint64_t)threads ? (int)loop->count - 1 : threads);
    for (uint64_t outer = enclosing; outer; outer &= outer - 1)
        wf_rt_notify(&first_job(outer)->changed, 1);
}

static Job *work_inside(const Job *outer)
{
    for (uint64_t bits = atomic_load(&board.with_work); bits; bits &= bits - 1)
        if (atomic_load(&first_job(bits)->ancestors) & bit_of(outer))
            return first_job(bits);
    return NULL;
}

static bool caller_is_needed(const void *subject)
{
    const Job *job = subject;
    return atomic_load(&job->users) == 0 || work_inside(job);
}

/* The caller helps only with loops that its own must wait for anyway. Any other might block on what it does next. */
static void finish(Job *job)
{
    atomic_fetch_and(&job->users, ~(uint32_t)OPEN);
    while (atomic_load(&job->users) != 0) {
        Job *inner = work_inside(job);
        if (inner)
            help(inner, bit_of(job));
        else
            wf_rt_wait(&job->changed, caller_is_needed, job);
    }
    atomic_fetch_and(&board.taken, ~bit_of(job));
}

static void run_on_pool(const Loop *loop)
{
    int threads = wf_thread_count();
    Job *job = threads > 1 && loop->count > 1 ? take_job() : NULL;
    if (!job) {
        run_iterations(loop, 0, loop->count);
        return;
    }
    if (!atomic_load(&workers.started))
        start_workers();
    publish(job, loop, threads);
    work_on(job);
    finish(job);
}

static void run_task(void *loop, int64_t index)
{
    run_iterations(loop, (uint64_t)index, (uint64_t)index + 1);
}

int32_t wf_rt_parallel_for(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots, int64_t count)
{
    Loop loop = {run, body, slots, (uint64_t)count};
    wf_rt_hand_over(run);
    if (count > 0 && user_hook)
        user_hook(user_data, run_task, &loop, count);
    else if (count > 0)
        run_on_pool(&loop);
    return wf_rt_status(run);
}

void wf_set_parallel_for(wf_parallel_for_hook *hook, void *user)
{
    user_hook = hook;
    user_data = user;
}

int wf_thread_count(void)
{
    int unknown = 0;
    if (atomic_load(&workers.wanted) == unknown)
        atomic_compare_exchange_strong(&workers.wanted, &unknown, wf_rt_default_thread_count());
    return atomic_load(&workers.wanted);
}

wf_status wf_set_thread_count(int count)
{
    if (count < 0 || count > WF_MAX_THREADS)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_set_thread_count: %d is not from 0 to %d", count, WF_MAX_THREADS);
    if (enclosing)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_set_thread_count: called from inside a parallel loop");
    wf_rt_enter(WF_RT_WORKERS_MUTEX);
    stop_workers();
    atomic_store(&workers.wanted, count ? count : wf_rt_default_thread_count());
    wf_rt_leave(WF_RT_WORKERS_MUTEX);
    return WF_OK;
}

static void forget_parents_workers(void)
{
    memset(&board, 0, sizeof board);
    workers.count = 0;
    atomic_store(&workers.started, false);
}

__attribute__((constructor)) static void prepare_workers_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_parents_workers);
}

/* A program that exits in the middle of a loop is not made to wait for it. */
__attribute__((destructor)) static void stop_idle_workers(void)
{
    if (atomic_load(&board.taken))
        return;
    wf_rt_enter(WF_RT_WORKERS_MUTEX);
    stop_workers();
    wf_rt_leave(WF_RT_WORKERS_MUTEX);
}
