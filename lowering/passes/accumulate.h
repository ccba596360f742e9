/* Updates that fold a value into one element. */
#ifndef WEFT_LOWERING_ACCUMULATE_H
#define WEFT_LOWERING_ACCUMULATE_H

#include "lowering/passes/passes.h"

/* new = old OP part. */
typedef struct Step {
    Op op;
    const Node *old, *part;
} Step;

/* Of a STORE or an ATOMIC. The part is null unless such steps may be taken in any order and grouping. */
Step regroupable_step(Ir *ir, const Node *statement, const Target *target);

Pass accumulate_atomics;

#endif
