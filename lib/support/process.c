#include "support/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <time.h>
#include <unistd.h>

/* A thread that comes to compile during exit() first waits so long, as the process is likely to end before it has to
 * report a failure. It cannot wait for ever, since a later handler may join it. */
enum { GRACE_SECONDS = 1 };

static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_int busy; /* threads in protected work */
    atomic_bool has_handler;
    int forks; /* that are waiting for them */
    unsigned generation;
    bool is_exiting;
    struct timespec grace_end;
} gate = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .generation = 1};

static _Thread_local int depth; /* of this thread's protected work */
static _Thread_local bool is_the_one_exiting;

void process_lock(void)
{
    pthread_mutex_lock(&state_lock);
}

void process_unlock(void)
{
    pthread_mutex_unlock(&state_lock);
}

/* A thread that was cancelled here would keep the lock. */
static void wait_for_change(void)
{
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    pthread_cond_wait(&gate.changed, &gate.lock);
    pthread_setcancelstate(before, NULL);
}

static void announce_and_unlock(void)
{
    pthread_cond_broadcast(&gate.changed);
    pthread_mutex_unlock(&gate.lock);
}

void turn_take(Turn *turn)
{
    pthread_mutex_lock(&gate.lock);
    while (turn->holder == gate.generation)
        wait_for_change();
    turn->holder = gate.generation;
    pthread_mutex_unlock(&gate.lock);
}

void turn_end(Turn *turn)
{
    pthread_mutex_lock(&gate.lock);
    turn->holder = 0;
    announce_and_unlock();
}

static bool enter(bool even_at_exit)
{
    pthread_mutex_lock(&gate.lock);
    while (gate.forks && !depth)
        wait_for_change();
    bool may = !gate.is_exiting || depth || even_at_exit;
    gate.busy += may && depth++ == 0;
    pthread_mutex_unlock(&gate.lock);
    return may;
}

static void leave(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.busy -= --depth == 0;
    announce_and_unlock();
}

void process_protect(Arena *arena, Work *work, void *state)
{
    if (!enter(false)) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &gate.grace_end, NULL);
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "nothing can be compiled while the process exits");
    }
    const Error *error = arena_attempt(arena, WALK_NOTHING, work, state);
    leave();
    arena_raise(arena, error);
}

void process_tidy(Work *work, void *state)
{
    if (enter(is_the_one_exiting)) {
        work(state);
        leave();
    }
}

/* A signal's handler may have interrupted this thread's own work. */
static void wait_for_others(void)
{
    while (gate.busy > (depth > 0))
        wait_for_change();
}

static void before_exit(void)
{
    pthread_mutex_lock(&gate.lock);
    if (!gate.is_exiting) {
        clock_gettime(CLOCK_MONOTONIC, &gate.grace_end);
        gate.grace_end.tv_sec += GRACE_SECONDS;
    }
    gate.is_exiting = is_the_one_exiting = true;
    wait_for_others();
    pthread_mutex_unlock(&gate.lock);
}

void process_note_statics(atomic_bool *noted)
{
    if (atomic_exchange(noted, true))
        return;
    if (atexit(before_exit) == 0)
        gate.has_handler = true;
    else
        *noted = false;
}

/* Work that is under way, or that another thread is about to begin, may make static objects that are not noted yet. */
static void before_all_handlers(void *unused)
{
    (void)unused;
    if (gate.busy || (!gate.has_handler && !__libc_single_threaded))
        before_exit();
}

static void before_fork(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.forks++;
    wait_for_others();
    process_lock();
}

static void after_fork_in_parent(void)
{
    process_unlock();
    gate.forks--;
    announce_and_unlock();
}

static void after_fork_in_child(void)
{
    process_unlock();
    gate.forks = 0;
    gate.generation++;
    pthread_cond_init(&gate.changed, NULL);
    pthread_mutex_unlock(&gate.lock);
}

/* What C++ uses for a thread_local's destructor. That of the main thread runs first of all in its exit(). */
/* NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_library);

__attribute__((constructor)) static void watch_process(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(before_all_handlers, NULL, &gate);
}
