#include "support/stack.h"

#include "runtime/threads.h"
#include "support/address_space.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>

enum { MEGABYTE = 1 << 20, SHARE_OF_ADDRESS_SPACE = 4 };

static const struct {
    size_t enough; /* to stay on this thread */
    size_t least, most;
} sizes[] = {
    [WALK_EXPRESSIONS] = {4UL * MEGABYTE, 8UL * MEGABYTE, 8UL * MEGABYTE},
    [WALK_PIPELINE] = {24UL * MEGABYTE, 32UL * MEGABYTE, 512UL * MEGABYTE},
};

/* A walk that allocates nothing on its way down is not checked, but goes no deeper than one expression. */
static const size_t UNCHECKED_BYTES = 16UL * MEGABYTE;

/* Where an attempt's failures go. */
typedef struct Trap {
    jmp_buf jump;
    struct Trap *outer;
    struct Detour *detour; /* that it was set in */
} Trap;

/* A thread that works for one that waits. */
typedef struct Detour {
    Walk walk;
    Work *work;
    void *state;
    size_t bytes;
    jmp_buf end; /* where a failure goes if its trap is the waiting thread's */
    Trap *goal;  /* and that trap */
} Detour;

static _Thread_local Detour *own_detour;
_Thread_local uintptr_t stack_floor;

static _Noreturn void spring(Trap *trap)
{
    if (trap->detour == own_detour)
        longjmp(trap->jump, 1);
    own_detour->goal = trap;
    longjmp(own_detour->end, 1);
}

void stack_unwind(Arena *arena)
{
    Trap *trap = arena->trap;
    arena->trap = trap->outer;
    spring(trap);
}

void stack_refuse_depth(Arena *arena)
{
    arena_fail(
        arena, NOWHERE, WF_ERROR_LIMIT,
        "the pipeline nests too deep for the %zu MB of stack that the compiler has; compute some of its Funcs at "
        "the root",
        own_detour->bytes / MEGABYTE);
}

static bool has_room(Walk walk)
{
    return walk == WALK_NOTHING || ((walk != WALK_PIPELINE || stack_floor) && wf_rt_stack_left() > sizes[walk].enough);
}

static void *take_detour(void *detour)
{
    own_detour = detour;
    if (own_detour->walk == WALK_PIPELINE)
        stack_floor = (uintptr_t)__builtin_frame_address(0) - own_detour->bytes + UNCHECKED_BYTES;
    if (setjmp(own_detour->end) == 0)
        own_detour->work(own_detour->state);
    return NULL;
}

/* The thread works on its caller's stack, which must not be cancelled from under it. */
static void wait_for(pthread_t thread)
{
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    pthread_join(thread, NULL);
    pthread_setcancelstate(before, NULL);
}

static size_t size_for(Walk walk)
{
    size_t bytes = sizes[walk].most, share = address_space_for_thread() / SHARE_OF_ADDRESS_SPACE;
    while (bytes > share && bytes > sizes[walk].least)
        bytes /= 2;
    return bytes;
}

static void call_on_detour(Arena *arena, Walk walk, Work *work, void *state)
{
    Detour detour = {walk, work, state, .bytes = size_for(walk)};
    pthread_t thread;
    int error = 0;
    while ((error = wf_rt_start_thread_with(detour.bytes, &thread, take_detour, &detour)) == EAGAIN &&
           detour.bytes > sizes[walk].least)
        detour.bytes /= 2;
    if (error)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "cannot start a thread with %zu MB of memory for its stack: %s",
                   detour.bytes / MEGABYTE, strerror(error));
    wait_for(thread);
    if (detour.goal)
        spring(detour.goal);
}

void stack_call(Arena *arena, Walk walk, Work *work, void *state)
{
    if (has_room(walk))
        work(state);
    else
        call_on_detour(arena, walk, work, state);
}

const Error *arena_attempt(Arena *arena, Walk walk, Work *work, void *state)
{
    if (sticky_error(arena))
        return &arena->error;
    Trap trap;
    trap.outer = arena->trap;
    trap.detour = own_detour;
    arena->trap = &trap;
    if (setjmp(trap.jump) != 0)
        return &arena->error;
    stack_call(arena, walk, work, state);
    arena->trap = trap.outer;
    return sticky_error(arena);
}
