/* Growing arrays in an arena. Zero is an empty one. */
#ifndef WEFT_SUPPORT_VEC_H
#define WEFT_SUPPORT_VEC_H

#include "support/arena.h"

#define VEC(T)               \
    struct {                 \
        T *at;               \
        int count, capacity; \
    }

/* The item is evaluated first, so it may itself push onto the same vector. */
#define PUSH(arena, vec, ...)                                                                      \
    do {                                                                                           \
        __typeof__(*(vec).at) pushed_ = __VA_ARGS__;                                               \
        if ((vec).count == (vec).capacity)                                                         \
            (vec).at = vec_grow(arena, (vec).at, &(vec).capacity, sizeof(__typeof__(pushed_)[1])); \
        (vec).at[(vec).count++] = pushed_;                                                         \
    } while (0)

/* Gives the vector items of its own, after it was copied by assignment. */
#define UNSHARE(arena, vec)                                                                         \
    ((vec).at = arena_copy(arena, (vec).at, (size_t)(vec).count, sizeof(__typeof__(*(vec).at)[1])), \
     (vec).capacity = (vec).count)

/* Loops with `item` pointing at each element. The vector must not grow meanwhile. */
#define EACH(item, vec) for (__typeof__(&*(vec).at) item = (vec).at; item && item < (vec).at + (vec).count; item++)

#define LAST(vec) ((vec).at[(vec).count - 1])

void *vec_grow(Arena *arena, const void *items, int *capacity, size_t item_size) __attribute__((returns_nonnull));

#endif
