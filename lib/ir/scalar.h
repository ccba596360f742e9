/* What each operation means, on single values. It shares nothing with the simplifier, so that it can judge it. */
#ifndef WEFT_IR_SCALAR_H
#define WEFT_IR_SCALAR_H

#include "ir/node.h"

/* An integer or a bool, extended as its type extends; or a float's bits in memory. */
typedef int64_t Scalar;

enum { MAX_OPERANDS = 3 };

/* The value of a node that depends only on its operands, and on all of them. */
Scalar evaluate_op(Arena *arena, const Node *node, const Scalar operands[MAX_OPERANDS]);

Scalar scalar_load(Type type, const void *address);
void scalar_store(Type type, void *address, Scalar value);

#endif
