/* Room for walks that recurse, which no caller's stack should have to allow for. */
#ifndef WEFT_SUPPORT_STACK_H
#define WEFT_SUPPORT_STACK_H

#include "support/arena.h"

typedef enum Walk {
    WALK_EXPRESSIONS, /* as the user wrote them; a stack of the usual size will do */
    WALK_PIPELINE     /* from Func to Func, and through what is inlined */
} Walk;

/* Calls the work here if the stack has room, and else on a thread that this one waits for. Either way a failure unwinds
 * to the caller's TRY, but wf_last_error() may be another thread's. */
void stack_call(Arena *arena, Walk walk, void (*work)(void *state), void *state);

#endif
