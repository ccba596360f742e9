/* Errors between the public functions, arenas and contexts. */
#ifndef WEFT_FIELDS_ERRORS_H
#define WEFT_FIELDS_ERRORS_H

#include "runtime/error.h"
#include "support/arena.h"

#include <weft/context.h>

/* For an object that is null. The error of the call that failed to make it stays, if there is one. */
wf_status refuse_null(void);

/* Zeroed memory from the heap for a part of the owner. If either is lacking, it sets the error and gives null. */
void *new_part(const void *owner, size_t size, const char *what);

/* Fails the arena with wf_last_error(), unless the status is WF_OK. */
void check(Arena *arena, wf_status status);

/* Runs the work under the context's own trap, and fails the arena if it fails. */
void within_context(Arena *arena, wf_context *context, void (*work)(void *state), void *state);

#endif
