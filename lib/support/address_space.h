/* What `ulimit -v` and `ulimit -d` leave to the process. Stacks and malloc's reserves count, though they are unused. */
#ifndef WEFT_SUPPORT_ADDRESS_SPACE_H
#define WEFT_SUPPORT_ADDRESS_SPACE_H

#include "support/arena.h"

/* SIZE_MAX if there is no limit. */
size_t address_space_left(void);

/* The same, before a thread starts. If little is left, later threads share the heaps that malloc has, since one of
 * their own would reserve 64 MB each. */
size_t address_space_for_thread(void);

/* Fails unless this thread can take that much from malloc, for code that would abort if it could not. */
void address_space_require(Arena *arena, size_t bytes);

#endif
