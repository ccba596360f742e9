#include "support/stack.h"

#include "runtime/threads.h"
#include "support/address_space.h"

#include <errno.h>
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

typedef struct Errand {
    Detour detour;
    Work *work;
    void *state;
    Walk walk;
} Errand;

static bool has_room(Walk walk)
{
    bool is_checked = own_detour && own_detour->floor;
    return (walk != WALK_PIPELINE || is_checked) && wf_rt_stack_left() > sizes[walk].enough;
}

static void *take_detour(void *state)
{
    Errand *errand = state;
    own_detour = &errand->detour;
    if (errand->walk == WALK_PIPELINE)
        own_detour->floor = (uintptr_t)__builtin_frame_address(0) - own_detour->bytes + UNCHECKED_BYTES;
    if (setjmp(own_detour->end) == 0)
        errand->work(errand->state);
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
    Errand errand = {{.bytes = size_for(walk)}, work, state, walk};
    Detour *detour = &errand.detour;
    pthread_t thread;
    int error = 0;
    while ((error = wf_rt_start_thread_with(detour->bytes, &thread, take_detour, &errand)) == EAGAIN &&
           detour->bytes > sizes[walk].least)
        detour->bytes /= 2;
    if (error)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "cannot start a thread with %zu MB of memory for its stack: %s",
                   detour->bytes / MEGABYTE, strerror(error));
    wait_for(thread);
    if (detour->goal)
        trap_spring(detour->goal);
}

void stack_call(Arena *arena, Walk walk, Work *work, void *state)
{
    if (walk == WALK_NOTHING || has_room(walk))
        work(state);
    else
        call_on_detour(arena, walk, work, state);
}

const Error *arena_attempt(Arena *arena, Walk walk, Work *work, void *state)
{
    if (sticky_error(arena))
        return &arena->error;
    Trap trap;
    if (setjmp(trap_enter(arena, &trap)->jump) != 0)
        return &arena->error;
    stack_call(arena, walk, work, state);
    arena->trap = trap.outer;
    return sticky_error(arena);
}
