#include "support/vec.h"

#include <limits.h>
#include <string.h>

void *vec_grow(Arena *arena, const void *items, int *capacity, size_t item_size)
{
    if (*capacity > INT_MAX / 2)
        arena_fail(arena, NOWHERE, WF_ERROR_LIMIT, "a list has grown past %d items", *capacity);
    int larger = *capacity ? *capacity * 2 : 4;
    void *grown = arena_alloc(arena, (size_t)larger, item_size);
    if (*capacity)
        memcpy(grown, items, (size_t)*capacity * item_size);
    *capacity = larger;
    return grown;
}
