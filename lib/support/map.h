/* Hash maps from pointers to pointers, in an arena. Zero is an empty one. */
#ifndef WEFT_SUPPORT_MAP_H
#define WEFT_SUPPORT_MAP_H

#include "support/arena.h"

/* There is no iteration, because an order that depends on addresses would make output differ between runs. */
typedef struct Map {
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

/* Null if the key is absent. Keys are never null. */
void *map_get(const Map *map, const void *key);
void map_put(Arena *arena, Map *map, const void *key, const void *value);

/* Adds the key to a map that serves as a set, and says whether it was new. */
bool map_add(Arena *arena, Map *map, const void *key);

/* From the values to the keys. */
Map map_inverse(Arena *arena, const Map *map);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 32);
}

#endif
