/* Constructors that simplify as they build. There is no separate pass: rebuilding a node simplifies it.
 *
 * What they know of a value comes from the node alone, since counters carry their own bounds. */
#ifndef WEFT_IR_SIMPLIFY_H
#define WEFT_IR_SIMPLIFY_H

#include "ir/node.h"

/* As node_make, but the result is only equal in value. */
const Node *make(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count);

/* For operations whose type follows from their operands'. */
const Node *make_unary(Ir *ir, Op op, const Node *a);
const Node *make_binary(Ir *ir, Op op, const Node *a, const Node *b);
const Node *make_select(Ir *ir, const Node *condition, const Node *then, const Node *otherwise);

/* These keep the operand's lanes. */
const Node *make_cast(Ir *ir, Type type, const Node *a);
const Node *make_saturate(Ir *ir, Type type, const Node *a);
const Node *make_reinterpret(Ir *ir, Type type, const Node *a);

/* Gives `a` itself if it has that many lanes already. */
const Node *make_broadcast(Ir *ir, const Node *a, int lanes);

/* a OP constant, with the constant in a's type. */
const Node *make_with(Ir *ir, Op op, const Node *a, int64_t constant);

#define BINARY_SHORTHANDS(X) \
    X(add, ADD)              \
    X(sub, SUB)              \
    X(mul, MUL) X(div, DIV) X(mod, MOD) X(min, MIN) X(max, MAX) X(eq, EQ) X(lt, LT) X(le, LE) X(and, AND) X(or, OR)
#define X(name, OP)                                                             \
    static inline const Node *make_##name(Ir *ir, const Node *a, const Node *b) \
    {                                                                           \
        return make_binary(ir, OP_##OP, a, b);                                  \
    }
BINARY_SHORTHANDS(X)
#undef X

static inline const Node *make_not(Ir *ir, const Node *a)
{
    return make_unary(ir, OP_NOT, a);
}

static inline const Node *make_clamp(Ir *ir, const Node *a, const Node *low, const Node *high)
{
    return make_max(ir, make_min(ir, a, high), low);
}

static inline const Node *make_index(Ir *ir, int64_t value)
{
    return node_int(ir, TYPE_INDEX, value);
}

#endif
