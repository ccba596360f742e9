#ifndef WEFT_SUPPORT_BUILD_ID_H
#define WEFT_SUPPORT_BUILD_ID_H

#include "support/arena.h"

/* The linker's hash of the program or library that holds the address, in hexadecimal; or null if it has none. */
const char *build_id(Arena *arena, uintptr_t address);

#endif
