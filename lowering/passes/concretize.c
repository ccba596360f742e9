/* Turns indices into i64 arithmetic. Sums add their terms from the outermost loop's inwards, so that each partial sum
 * can be hoisted, and their constant last, where an addressing mode can take it. */
#include "ir/linear.h"
#include "lowering/passes/passes.h"

static bool changes_later(const Node *a, const Node *b)
{
    int reads = (a->flags & HAS_READ) - (b->flags & HAS_READ);
    return reads ? reads > 0 : a->loops > b->loops;
}

static const Node *concrete_sum(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    Linear sum;
    linear_read(&sum, node);
    for (int i = 1; i < sum.count; i++) {
        for (Term *term = sum.terms + i; term > sum.terms && changes_later(term[-1].atom, term->atom); term--) {
            Term moved = *term;
            *term = term[-1];
            term[-1] = moved;
        }
    }
    const Node *total = NULL;
    EACH_TERM(term, &sum) {
        bool subtracts = total && term->factor < 0;
        const Node *part =
            make_with(ir, OP_MUL, rewrite(rewriter, term->atom), subtracts ? -term->factor : term->factor);
        total = total ? make_binary(ir, subtracts ? OP_SUB : OP_ADD, total, part) : part;
    }
    return make_with(ir, OP_ADD, total, sum.constant);
}

static const Node *concretize(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (node->op == OP_LIKELY)
        return rewrite(rewriter, node->kids[0]);
    if (node->type.kind != KIND_INDEX)
        return rewrite_kids(rewriter, node);
    Type type = with_kind(node->type, KIND_INT);
    if (node->op == OP_SYMBOL)
        return node_symbol(ir, type, *symbol_of(node));
    if (node->op == OP_SUM)
        return concrete_sum(rewriter, node);
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = rewrite(rewriter, node->kids[i]);
    return make(ir, node->op, type, node->value, node->info, kids, node->count);
}

const Node *concretize_indices(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    return rewrite(&(Rewriter){.ir = ir, .rule = concretize}, statement);
}
