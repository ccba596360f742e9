/* What keeps the compiler whole when another thread calls fork() or exit(). */
#ifndef WEFT_SUPPORT_PROCESS_H
#define WEFT_SUPPORT_PROCESS_H

#include "support/stack.h"

#include <stdatomic.h>

/* One lock for the compiler's process-wide state, which no child of fork() finds held. Hold it briefly. */
void process_lock(void);
void process_unlock(void);

/* A lock that may be held for long. In a child of fork() it is free, so what it guards must always be whole. Zero is a
 * free one. */
typedef struct Turn {
    unsigned holder;
} Turn;

void turn_take(Turn *turn);
void turn_end(Turn *turn);

/* Calls work that fork() and exit() must wait for: any use of LLVM, whose locks and static objects survive neither, and
 * the writing of files. Once the process is exiting, it fails instead. The work may not wait for another thread. */
void process_protect(Arena *arena, Work *work, void *state);

/* The same for work that frees something and cannot fail. Only the thread that is exiting still does it. */
void process_tidy(Work *work, void *state);

/* LLVM makes static objects at their first use, and exit() destroys the newest first. Protected work calls this after
 * it may have made some, to put the wait ahead of them. It acts once for each flag. */
void process_note_statics(atomic_bool *noted);

#endif
