/* Expressions for all the lanes of a vectorized loop at once. */
#ifndef WEFT_LOWERING_VECTORS_WIDEN_H
#define WEFT_LOWERING_VECTORS_WIDEN_H

#include "lowering/passes.h"

typedef struct Widener {
    Ir *ir;
    const Node *counter; /* from 0 */
    int lanes;
    Map values;     /* also the vector Symbol for each scalar one that a LET has widened */
    Map low, exact; /* indices as i32, which may wrap, and as i64 */
    Map differs;
    bool has_symbols; /* whether any has been widened */
} Widener;

Widener widener_for(Ir *ir, const Node *counter);

bool differs_by_lane(Widener *widener, const Node *node);

/* Always a vector. */
const Node *widen_value(Widener *widener, const Node *value);

/* The vector index of a load or a store, in a shape that shows the back end how the lanes lie. */
const Node *widen_address(Widener *widener, const Node *pointer, const Node *index);

/* Indices that step evenly. */
const Node *index_ramp(Ir *ir, const Node *first, const Node *step, int lanes);

/* A vectorized loop's body for when x / k is the same in all lanes, and that condition; null if that gains nothing. */
typedef struct WithinBlock {
    const Node *condition, *body;
} WithinBlock;

WithinBlock within_block(Ir *ir, const Node *loop);

const Node *combine_gathers(Ir *ir, const Node *run);

/* Lane i of part p becomes lane i * count + p. */
const Node *interleave_vectors(Ir *ir, const Node *const *parts, int count);

#endif
