/* Calling work: where its failures stop, and with room for walks that no caller's stack should have to allow for. */
#ifndef WEFT_SUPPORT_STACK_H
#define WEFT_SUPPORT_STACK_H

#include "support/arena.h"

typedef void Work(void *state);

/* How deep some work recurses. If this stack lacks room for that, it runs on a thread that this one waits for. */
typedef enum Walk {
    WALK_NOTHING,     /* so it stays on this thread */
    WALK_EXPRESSIONS, /* as the user wrote them; a stack of the usual size will do */
    WALK_PIPELINE     /* from Func to Func, and through what is inlined */
} Walk;

/* Calls the work. Its failures unwind to the caller's attempt, from whichever thread. */
void stack_call(Arena *arena, Walk walk, Work *work, void *state);

/* The same, but a failure of this arena stops here. Gives null, or the arena's `error`. */
const Error *arena_attempt(Arena *arena, Walk walk, Work *work, void *state);

/* The rest is for arena.c. */

/* Goes to the arena's innermost attempt, on whichever thread that was made. */
_Noreturn void stack_unwind(Arena *arena);

/* Of this thread's stack, or 0 if its walks are not checked. */
extern _Thread_local uintptr_t stack_floor;
_Noreturn void stack_refuse_depth(Arena *arena);

/* Every walk from Func to Func allocates on its way down, so checking there keeps them all within the stack. */
static inline void stack_check(Arena *arena)
{
    if ((uintptr_t)__builtin_frame_address(0) < stack_floor)
        stack_refuse_depth(arena);
}

#endif
