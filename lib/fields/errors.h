/* The errors of null handles and of the runtime. */
#ifndef WEFT_FIELDS_ERRORS_H
#define WEFT_FIELDS_ERRORS_H

#include "runtime/error.h"
#include "support/arena.h"

typedef enum Handle { HANDLE_QUEUE, HANDLE_LAYOUT, HANDLE_FIELD, HANDLE_KERNEL } Handle;

/* Gives it back. If it is null, the latest error is taken to be why. */
void *hand_over(Handle handle, void *made);

/* Says that one is null. If the latest error is why, it keeps that too, with its status. */
wf_status refuse_null(Handle handle);

/* Zeroed memory from the heap. Without any, it sets the error and gives null. */
void *new_part(size_t size, const char *what);

/* The runtime knows no arenas, and reports by wf_last_error(). This fails the arena with that, unless all is well. */
void check_runtime(Arena *arena, wf_status status);

#endif
