#include "support/map.h"

typedef struct MapEntry {
    const void *key, *value;
} MapEntry;

static MapEntry *find(const Map *map, const void *key)
{
    uint32_t mask = map->capacity - 1;
    uint32_t slot = (uint32_t)hash_mix(0, (uintptr_t)key) & mask;
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & mask;
    return &map->entries[slot];
}

static void grow(Arena *arena, Map *map)
{
    Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 16};
    larger.entries = NEW_ARRAY(arena, MapEntry, larger.capacity);
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *find(&larger, map->entries[i].key) = map->entries[i];
    *map = larger;
}

void *map_get(const Map *map, const void *key)
{
    return map->capacity ? (void *)find(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, const void *key, const void *value)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    MapEntry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (MapEntry){key, value};
}

bool map_add(Arena *arena, Map *map, const void *key)
{
    if (map_get(map, key))
        return false;
    map_put(arena, map, key, key);
    return true;
}

Map map_inverse(Arena *arena, const Map *map)
{
    Map inverse = {0};
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            map_put(arena, &inverse, map->entries[i].value, map->entries[i].key);
    return inverse;
}
