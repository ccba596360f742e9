/* The simplifier's rules, by what they apply to. Each gives an equal node, or null if it has nothing to say. */
#ifndef WEFT_IR_SIMPLIFY_RULES_H
#define WEFT_IR_SIMPLIFY_RULES_H

#include "ir/simplify.h"

/* A node that has not been made yet. */
typedef struct Proposal {
    Op op;
    Type type;
    int64_t value;
    const void *info;
    const Node *const *kids;
    int count;
} Proposal;

/* Arithmetic on indices, and comparisons of them. */
const Node *simplify_index(Ir *ir, const Proposal *proposal);
const Node *simplify_value(Ir *ir, const Proposal *proposal);
const Node *simplify_statement(Ir *ir, const Proposal *proposal);

static inline const Node *proposed_node(Ir *ir, const Proposal *proposal)
{
    return node_make(ir, proposal->op, proposal->type, proposal->value, proposal->info, proposal->kids,
                     proposal->count);
}

#endif
