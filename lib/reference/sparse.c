#include "reference/evaluator.h"

enum { STRIP_LENGTH = 8 };

typedef struct Lane {
    Scalar values[STRIP_LENGTH];
    bool is_set[STRIP_LENGTH];
} Lane;

/* Neighbours along dimension 0. */
typedef struct Strip {
    Lane *elements;
    int32_t start[];
} Strip;

static int32_t strip_start(const int32_t *point, int dim)
{
    return dim ? point[dim] : point[0] & -STRIP_LENGTH;
}

static int place_in_strip(const SparseArray *grid, const int32_t *point)
{
    return grid->rank ? point[0] & (STRIP_LENGTH - 1) : 0;
}

static bool holds(const SparseArray *grid, const Strip *strip, const int32_t *point)
{
    for (int dim = 0; dim < grid->rank; dim++)
        if (strip->start[dim] != strip_start(point, dim))
            return false;
    return true;
}

static Strip **slot_for(const SparseArray *grid, const int32_t *point)
{
    uint64_t hash = 0;
    for (int dim = 0; dim < grid->rank; dim++)
        hash = hash_mix(hash, (uint32_t)strip_start(point, dim));
    size_t slot = hash & (grid->capacity - 1);
    while (grid->strips[slot] && !holds(grid, grid->strips[slot], point))
        slot = (slot + 1) & (grid->capacity - 1);
    return &grid->strips[slot];
}

static Strip *find_strip(SparseArray *grid, const int32_t *point)
{
    if (grid->capacity && !(grid->latest && holds(grid, grid->latest, point)))
        grid->latest = *slot_for(grid, point);
    return grid->latest;
}

static void grow(Arena *arena, SparseArray *grid)
{
    SparseArray larger = *grid;
    larger.capacity = grid->capacity ? grid->capacity * 4 : 16;
    larger.strips = NEW_ARRAY(arena, Strip *, larger.capacity);
    for (size_t i = 0; i < grid->capacity; i++)
        if (grid->strips[i])
            *slot_for(&larger, grid->strips[i]->start) = grid->strips[i];
    *grid = larger;
}

static Strip *add_strip(Arena *arena, SparseArray *grid, const int32_t *point)
{
    if (grid->count >= grid->capacity / 2)
        grow(arena, grid);
    Strip *strip = arena_alloc(arena, 1, sizeof(Strip) + (size_t)grid->rank * sizeof(int32_t));
    strip->elements = NEW_ARRAY(arena, Lane, grid->width);
    for (int dim = 0; dim < grid->rank; dim++)
        strip->start[dim] = strip_start(point, dim);
    grid->count++;
    return *slot_for(grid, point) = strip;
}

const Scalar *sparse_get(SparseArray *grid, const int32_t *point, int element)
{
    const Strip *strip = find_strip(grid, point);
    int place = place_in_strip(grid, point);
    return strip && strip->elements[element].is_set[place] ? &strip->elements[element].values[place] : NULL;
}

void sparse_set(Arena *arena, SparseArray *grid, const int32_t *point, int element, Scalar value)
{
    if (!find_strip(grid, point))
        grid->latest = add_strip(arena, grid, point);
    int place = place_in_strip(grid, point);
    grid->latest->elements[element].values[place] = value;
    grid->latest->elements[element].is_set[place] = true;
}
