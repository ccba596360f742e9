/* A definition's i32 arithmetic as sums of multiples, so that offsets cancel before anything is lowered. */
#ifndef WEFT_FIELDS_AFFINE_H
#define WEFT_FIELDS_AFFINE_H

#include "ir/index.h"

void affine_read(Ir *ir, Linear *sum, const Node *node);
const Node *affine_node(Ir *ir, const Linear *sum);

/* Equal sums give the same node. */
const Node *affine(Ir *ir, const Node *node);

/* These give such nodes too: a + b * factor, a + constant, a / divisor and a % divisor. */
const Node *plus_times(Ir *ir, const Node *a, const Node *b, int64_t factor);
const Node *plus_constant(Ir *ir, const Node *a, int64_t constant);
const Node *quotient(Ir *ir, const Node *a, int64_t divisor);
const Node *modulo(Ir *ir, const Node *a, int64_t divisor);

static inline const Node *i32(Ir *ir, int64_t value)
{
    return node_int(ir, TYPE_INT(32), value);
}

#endif
