/* The simplifier's rules, by what they apply to. Each gives an equal node, or null if it has nothing to say. */
#ifndef WEFT_IR_RULES_H
#define WEFT_IR_RULES_H

#include "ir/simplify.h"

/* A node that has not been made yet. */
typedef struct Draft {
    Op op;
    Type type;
    int64_t value;
    const void *info;
    const Node *const *kids;
    int count;
} Draft;

/* Arithmetic on indices, and comparisons of them. */
const Node *simplify_index(Ir *ir, const Draft *draft);
const Node *simplify_value(Ir *ir, const Draft *draft);
const Node *simplify_statement(Ir *ir, const Draft *draft);

static inline const Node *draft_node(Ir *ir, const Draft *draft)
{
    return node_make(ir, draft->op, draft->type, draft->value, draft->info, draft->kids, draft->count);
}

#endif
