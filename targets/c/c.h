/* Pipelines as C11 with the vector extensions of GCC and Clang. */
#ifndef WEFT_TARGETS_C_C_H
#define WEFT_TARGETS_C_C_H

#include "targets/backend.h"

/* One translation unit that compiles to such an object on any little-endian 64-bit machine. It may call libm. */
Bytes c_object(Arena *arena, const Object *object);

#endif
