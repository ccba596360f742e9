/* Sparse arrays over all coordinates, in which the reference evaluator remembers values. */
#ifndef WEFT_LANG_EVALUATE_GRID_H
#define WEFT_LANG_EVALUATE_GRID_H

#include "lang/evaluate_op.h"

/* Start with the rank and the width set, and the rest zero. */
typedef struct Grid {
    int rank;
    int width; /* values at each point */
    struct Strip **strips, *latest;
    size_t count, capacity;
} Grid;

/* Null if the value was never set. */
const Scalar *grid_get(Grid *grid, const int32_t *point, int element);
void grid_set(Arena *arena, Grid *grid, const int32_t *point, int element, Scalar value);

#endif
