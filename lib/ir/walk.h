/* Traversal, written once. Each node is handled once, however often the graph shares it. */
#ifndef WEFT_IR_WALK_H
#define WEFT_IR_WALK_H

#include "ir/node.h"

/* A pass embeds this as the first member of its own state. */
typedef struct Rewriter Rewriter;
struct Rewriter {
    Ir *ir;
    const Node *(*rule)(Rewriter *rewriter, const Node *node); /* calls rewrite_kids where it has nothing to say */
    bool verbatim;                                             /* rebuild with node_make, not the simplifier */
    Map done;
};

const Node *rewrite(Rewriter *rewriter, const Node *node);
const Node *rewrite_kids(Rewriter *rewriter, const Node *node);

/* Makes `rewrite` give `to` for `from`. */
void rewrite_as(Rewriter *rewriter, const Node *from, const Node *to);

/* A rewriter that changes only what rewrite_as tells it to, and simplifies what that touches. */
Rewriter substitution(Ir *ir);
const Node *substitute(Ir *ir, const Node *node, const Node *from, const Node *to);

/* Calls `see` on each distinct node, parents first, and goes under those for which it returns true. */
void visit(Arena *arena, const Node *node, bool (*see)(void *state, const Node *node), void *state);

/* The distinct nodes with that operation, operands before their users. */
Nodes collect(Arena *arena, const Node *node, Op op);

/* The distinct terms of a conjunction, in order, but for those that are plainly true. It sees through `likely`. */
Nodes conjuncts_of(Arena *arena, const Node *const *conditions, int count);

bool contains(Arena *arena, const Node *node, const Node *part);

#endif
