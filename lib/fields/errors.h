/* Errors between the public functions, arenas and contexts. */
#ifndef WEFT_FIELDS_ERRORS_H
#define WEFT_FIELDS_ERRORS_H

#include "runtime/error.h"
#include "support/arena.h"

#include <weft/context.h>

typedef enum Handle { HANDLE_QUEUE, HANDLE_LAYOUT, HANDLE_FIELD, HANDLE_KERNEL } Handle;

/* Gives it back. If it is null, the latest error is taken to be why. */
void *hand_over(Handle handle, void *made);

/* Says that one is null. If the latest error is why, it keeps that too, with its status. */
wf_status refuse_null(Handle handle);

/* Zeroed memory from the heap. Without any, it sets the error and gives null. */
void *new_part(size_t size, const char *what);

/* Fails the arena with wf_last_error(), unless the status is WF_OK. */
void check(Arena *arena, wf_status status);

/* Runs the work under the context's own trap, and fails the arena if it fails. */
void within_context(Arena *arena, wf_context *context, void (*work)(void *state), void *state);

#endif
