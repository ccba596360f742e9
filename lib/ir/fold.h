/* Arithmetic on constants. */
#ifndef WEFT_IR_FOLD_H
#define WEFT_IR_FOLD_H

#include "ir/node.h"

/* The constant that the operation gives, bit for bit as generated code would. Null unless every operand is a constant,
 * and wherever the result is the back end's choice or a later pass's: for elementary functions, FMA, SOURCE operations,
 * a float out of an integer's range and a count beyond a fixed-point operation's width. */
const Node *fold(Ir *ir, Op op, Type type, int64_t value, const Node *const *kids, int count);

#endif
