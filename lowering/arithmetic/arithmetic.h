/* What lowering does to values, as opposed to loops and addresses. All of it is IR to IR, at any number of lanes. */
#ifndef WEFT_LOWERING_ARITHMETIC_H
#define WEFT_LOWERING_ARITHMETIC_H

#include "ir/node.h"
#include "ir/target.h"

/* A statement with its floats contracted and regrouped, except those that an index in it depends on. Given a whole
 * tree, it also keeps what several statements share. */
const Node *relax_floats(Ir *ir, const Node *statement, const Processor *processor);

/* A statement without the index type, with its EXPANDED arithmetic replaced and its integer vectors made cheap. */
const Node *lower_arithmetic(Ir *ir, const Node *statement, const Target *target);

#endif
