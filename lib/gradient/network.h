/* The Funcs of the algorithm that an output rests on, and which of them vary with one Func or Param. */
#ifndef WEFT_GRADIENT_NETWORK_H
#define WEFT_GRADIENT_NETWORK_H

#include "gradient/chain.h"

typedef struct Network {
    Funcs order;   /* producers first, so the output is last */
    Map consumers; /* the Funcs that use each Func or Param */
} Network;

/* Refuses a cycle. The Funcs in it can have no more updates, but for fields and inouts, which are only inputs here. */
Network network_new(wf_func *output);

/* The Param of a leaf, or its Func; for a wrapper or a clone, the Func that it stands for. */
const void *leaf_source(const Node *leaf);

/* Sets of Funcs and Params. */
typedef struct Influence {
    Map floats; /* some float of it varies with the source */
    Map bits;   /* some integer of it holds the bits of such a float */
} Influence;

Influence influence_of(const Network *network, const void *source);

#endif
