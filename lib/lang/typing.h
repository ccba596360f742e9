/* From operands to typed nodes. Each of these refuses the call if the operand cannot be what is wanted. */
#ifndef WEFT_LANG_TYPING_H
#define WEFT_LANG_TYPING_H

#include "lang/builtin.h"

/* A scalar. Alone, a literal is i32 or f32. */
const Node *as_node(const Call *call, Value value);

/* Likewise, but a literal takes that type, as it would from an operand beside it. */
const Node *as_node_beside(const Call *call, Value value, Type type);

/* Likewise, and it must have that type. `what` names it for the message. */
const Node *as_node_of_type(const Call *call, Value value, Type type, const char *what);

const Node *as_condition(const Call *call, Value value);

/* An integer that the signed type holds, converted to it. */
const Node *as_integer(const Call *call, Value value, Type type, const char *what);

/* Returns the node, which must have one value for a whole run. */
const Node *fixed(const Call *call, const Node *node, const char *what);

/* An i32 of that sort. */
const Node *as_fixed_i32(const Call *call, Value value, const char *what);

/* A whole number that is known now, from 0 to count - 1. */
int as_index(const Call *call, Value value, int count, const char *what);

Type as_type(const Call *call, Value value);

/* One that is an input or has a definition. */
wf_func *as_func(const Call *call, Value value);

/* The elements of a tuple; anything else is a tuple of one. */
Values as_elements(const Call *call, Value value);

/* The values, converted to the type that they have in common. */
Nodes unify(const Call *call, const Value *values, int count);

const Node *convert(Ir *ir, const Node *node, Type type);

/* The operation in its first operand's type, or bool for a comparison. */
const Node *operation(Ir *ir, Op op, const Node *const *kids, int count);

/* a op b, by the language's rules for that operator. */
Value binary(const Call *call, Op op, Value a, Value b);

/* The tuple of these, or the node if there is only one. */
Value nodes_value(const Call *call, Nodes nodes);

#endif
