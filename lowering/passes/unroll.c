/* Unrolls loops. Of vectorized loops that nest, the widest makes the vectors and the others are unrolled around and
 * within it, after which neighbouring loads and stores join up again as shuffles. */
#include "lowering/passes/passes.h"

typedef struct Unroller {
    Rewriter rewriter;
    struct Unroller *in_vector; /* the one for bodies of vectorized loops; null in that one */
} Unroller;

static bool find_widest(void *state, const Node *node)
{
    int *widest = state;
    if (node->op == OP_FOR && loop_of(node)->kind == LOOP_VECTORIZED && loop_of(node)->most > *widest)
        *widest = loop_of(node)->most;
    return is_statement(node);
}

static const Node *unroll_within(Rewriter *rewriter, const Node *node)
{
    Unroller *unroller = (Unroller *)rewriter;
    Ir *ir = rewriter->ir;
    if (!is_statement(node))
        return node;
    if (node->op != OP_FOR || (loop_of(node)->kind != LOOP_UNROLLED && loop_of(node)->kind != LOOP_VECTORIZED))
        return rewrite_kids(rewriter, node);
    const Node *counter = node->kids[0], *body = node->kids[1];
    if (!has_constant_bounds(counter))
        return rewrite(rewriter, whole_or_serial(ir, node));
    if (loop_of(node)->kind == LOOP_VECTORIZED && unroller->in_vector) {
        int widest = 0;
        visit(&ir->arena, body, find_widest, &widest);
        if (widest < loop_of(node)->most)
            return make_for(ir, counter, rewrite(&unroller->in_vector->rewriter, body));
    }
    Nodes copies = {0};
    for (int64_t i = counter->kids[0]->value; i <= counter->kids[1]->value; i++)
        PUSH(&ir->arena, copies, rewrite(rewriter, substitute(ir, body, counter, make_index(ir, i))));
    return make_block(ir, copies.at, copies.count);
}

const Node *unroll_loops(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    Unroller inner = {{.ir = ir, .rule = unroll_within}, NULL}, outer = {{.ir = ir, .rule = unroll_within}, &inner};
    return rewrite(&outer.rewriter, statement);
}
