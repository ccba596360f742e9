/* Forks, the semaphores through which their sides keep in step, and calls that borrow a side for its stack. */
#include "runtime/observe/profile.h"

#include <inttypes.h>
#include <stdlib.h>

/* For what a function calls: the least stack that any thread may have. */
enum { ROOM_FOR_CALLEES = 256 << 10 };

/* A thread that runs one side of a fork at a time. It is apart from the workers because it may block. */
typedef struct Side {
    struct Side *next;
    pthread_t thread;
    atomic_bool busy;
    wf_rt_event changed;
    wf_rt_run *run;
    wf_rt_function *body; /* null tells the thread to end */
    const wf_rt_slot *slots;
    int64_t index;
} Side;

static Side *idle_sides;

static bool is_busy(const void *side)
{
    return atomic_load(&((const Side *)side)->busy);
}

static bool is_idle(const void *side)
{
    return !is_busy(side);
}

static void set_busy(Side *side, bool busy)
{
    atomic_store(&side->busy, busy);
    wf_rt_notify(&side->changed, WF_RT_EVERYONE);
}

static void *side_main(void *argument)
{
    Side *side = argument;
    for (;;) {
        wf_rt_wait(&side->changed, is_busy, side);
        if (!side->body)
            return NULL;
        wf_rt_run_note(side->run, side->body(side->run, side->slots, side->index));
        wf_rt_hand_over(side->run);
        set_busy(side, false);
    }
}

static Side *take_idle_side(void)
{
    wf_rt_enter(WF_RT_SIDES_MUTEX);
    Side *side = idle_sides;
    if (side)
        idle_sides = side->next;
    wf_rt_leave(WF_RT_SIDES_MUTEX);
    return side;
}

static Side *take_side(void)
{
    Side *side = take_idle_side();
    if (side)
        return side;
    side = calloc(1, sizeof *side);
    if (side && wf_rt_start_thread(&side->thread, side_main, side))
        return side;
    free(side);
    return NULL;
}

/* Null if the run has failed. */
static Side *start_side(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots, int64_t index)
{
    if (wf_rt_hand_over(run) != WF_OK)
        return NULL;
    Side *side = take_side();
    if (!side) {
        wf_rt_run_fail(run, WF_ERROR_MEMORY, "the system has no thread to spare for an async Func or a large frame");
        return NULL;
    }
    side->run = run;
    side->body = body;
    side->slots = slots;
    side->index = index;
    set_busy(side, true);
    return side;
}

static void finish_side(Side *side)
{
    wf_rt_wait(&side->changed, is_idle, side);
    wf_rt_enter(WF_RT_SIDES_MUTEX);
    side->next = idle_sides;
    idle_sides = side;
    wf_rt_leave(WF_RT_SIDES_MUTEX);
}

int32_t wf_rt_fork(wf_rt_run *run, wf_rt_function *first, const wf_rt_slot *first_slots, wf_rt_function *second,
                   const wf_rt_slot *second_slots)
{
    Side *side = start_side(run, first, first_slots, 0);
    if (side) {
        wf_rt_run_note(run, second(run, second_slots, 0));
        wf_rt_hand_over(run);
        finish_side(side);
    }
    return wf_rt_status(run);
}

static bool has_room(int64_t bytes)
{
    return wf_rt_stack_left() > (size_t)bytes + ROOM_FOR_CALLEES;
}

typedef struct Loan {
    wf_rt_function *body;
    const wf_rt_slot *slots;
    int64_t bytes;
    int32_t result; /* an entry's may be no status of the run's */
} Loan;

static int32_t use_loan(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    Loan *loan = slots->pointer;
    loan->result = has_room(loan->bytes)
                       ? loan->body(run, loan->slots, index)
                       : wf_rt_run_fail(run, WF_ERROR_MEMORY,
                                        "the code needs %" PRId64
                                        " bytes of stack, more than a thread has; unroll or vectorize less",
                                        loan->bytes);
    return WF_OK;
}

int32_t wf_rt_call_with_room(wf_rt_run *run, wf_rt_function *body, const wf_rt_slot *slots, int64_t index,
                             int64_t bytes)
{
    if (has_room(bytes))
        return body(run, slots, index);
    Loan loan = {body, slots, bytes, WF_OK};
    wf_rt_slot slot = {.pointer = &loan};
    Side *side = start_side(run, use_loan, &slot, index);
    if (side)
        finish_side(side);
    return loan.result != WF_OK ? loan.result : wf_rt_status(run);
}

static void forget_parents_sides(void)
{
    for (Side *next; idle_sides; idle_sides = next) {
        next = idle_sides->next;
        free(idle_sides);
    }
}

__attribute__((constructor)) static void prepare_sides_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_parents_sides);
}

__attribute__((destructor)) static void stop_idle_sides(void)
{
    for (Side *side; (side = take_idle_side());) {
        side->body = NULL;
        set_busy(side, true);
        pthread_join(side->thread, NULL);
        free(side);
    }
}

typedef struct Goal {
    wf_rt_run *run;
    const int64_t *semaphore;
    int64_t position;
} Goal;

static bool wait_is_over(const void *subject)
{
    const Goal *goal = subject;
    return __atomic_load_n(goal->semaphore, __ATOMIC_SEQ_CST) >= goal->position || wf_rt_status(goal->run) != WF_OK;
}

int32_t wf_rt_await(wf_rt_run *run, int64_t *semaphore, int64_t position)
{
    int64_t func = run->recording ? wf_rt_swap_func(run->recording, WF_RT_NO_FUNC) : WF_RT_NO_FUNC;
    wf_rt_wait(&run->progress, wait_is_over, &(Goal){run, semaphore, position});
    if (func != WF_RT_NO_FUNC)
        wf_rt_swap_func(run->recording, func);
    return wf_rt_status(run);
}

int32_t wf_rt_advance(wf_rt_run *run, int64_t *semaphore, int64_t position)
{
    if (wf_rt_hand_over(run) != WF_OK)
        return wf_rt_status(run);
    int64_t seen = __atomic_load_n(semaphore, __ATOMIC_SEQ_CST);
    while (seen < position)
        if (__atomic_compare_exchange_n(semaphore, &seen, position, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            break;
    wf_rt_notify(&run->progress, WF_RT_EVERYONE);
    return WF_OK;
}

int32_t wf_rt_acquire(wf_rt_run *run, int64_t *semaphore)
{
    int32_t status = wf_rt_await(run, semaphore, 1);
    if (status == WF_OK)
        __atomic_fetch_sub(semaphore, 1, __ATOMIC_SEQ_CST);
    return status;
}

int32_t wf_rt_signal(wf_rt_run *run, int64_t *semaphore)
{
    if (wf_rt_hand_over(run) != WF_OK)
        return wf_rt_status(run);
    __atomic_fetch_add(semaphore, 1, __ATOMIC_SEQ_CST);
    wf_rt_notify(&run->progress, WF_RT_EVERYONE);
    return WF_OK;
}
