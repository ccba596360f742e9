/* Splits a kernel's branches at their barriers, so that no barrier is under one. PoCL miscompiles some that are, though
 * all threads take them.
 *
 * Such a branch's condition reads nothing and is the same for all of a block's threads, so it can be tested again. No
 * LET is used beyond its step, and barriers stand between steps. */
#include "lowering/passes/kernels.h"

static bool has_barrier(const Node *statement)
{
    bool found = statement->op == OP_BARRIER;
    for (int i = 0; i < statement->count && !found; i++)
        found = is_statement(statement->kids[i]) && has_barrier(statement->kids[i]);
    return found;
}

static const Node *take(Nodes *statements)
{
    statements->count--;
    return *statements->at++;
}

/* Takes the statements before the first that has a barrier. */
static const Node *take_plain(Ir *ir, Nodes *statements)
{
    const Node **first = statements->at;
    while (statements->count && !has_barrier(statements->at[0]))
        take(statements);
    return make_block(ir, first, (int)(statements->at - first));
}

static bool starts_with(Nodes statements, Op op)
{
    return statements.count && statements.at[0]->op == op;
}

static const Node *split(Ir *ir, Branch odds, const Node *condition, const Node *then, const Node *otherwise);

static const Node *allocate_around(Ir *ir, const Node *allocation, const Node *body)
{
    return node_with_kids(ir, allocation, (const Node *const[]){allocation->kids[0], allocation->kids[1], body});
}

/* A barrier, or an allocation or a loop around one. A loop's bounds may mean nothing unless the condition holds. */
static const Node *guarded(Ir *ir, const Node *condition, const Node *statement)
{
    if (statement->op == OP_BARRIER)
        return statement;
    if (statement->op == OP_ALLOCATE)
        return allocate_around(ir, statement,
                               split(ir, BRANCH_EITHER, condition, statement->kids[2], make_nothing(ir)));
    const Node *first = statement->kids[0]->kids[0], *last = statement->kids[0]->kids[1];
    last = make_select(ir, condition, last, make_with(ir, OP_SUB, first, 1));
    return split_branches(ir, remake_loop(ir, statement, LOOP_SERIAL, NULL, last));
}

/* The arms are split already. They share barriers where they can, so that a block waits no more often for having two.
 */
static const Node *split(Ir *ir, Branch odds, const Node *condition, const Node *then, const Node *otherwise)
{
    Nodes a = statements_of(&then), b = statements_of(&otherwise), parts = {0};
    for (;;) {
        const Node *plain = take_plain(ir, &a);
        PUSH(&ir->arena, parts, make_branch(ir, odds, condition, plain, take_plain(ir, &b)));
        if (!a.count && !b.count)
            return make_block(ir, parts.at, parts.count);
        const Node *next = NULL;
        if (starts_with(a, OP_BARRIER) && starts_with(b, OP_BARRIER))
            next = node_make(ir, OP_BARRIER, TYPE_VOID, take(&a)->value | take(&b)->value, NULL, NULL, 0);
        else if (!b.count || (a.count && !starts_with(a, OP_BARRIER)))
            next = guarded(ir, condition, take(&a));
        else
            next = guarded(ir, make_not(ir, condition), take(&b));
        PUSH(&ir->arena, parts, next);
    }
}

static const Node *split_within(Rewriter *rewriter, const Node *node)
{
    if (!has_barrier(node))
        return node;
    node = rewrite_kids(rewriter, node);
    return node->op == OP_IF ? split(rewriter->ir, (Branch)node->value, node->kids[0], node->kids[1], node->kids[2])
                             : node;
}

const Node *split_branches(Ir *ir, const Node *body)
{
    return rewrite(&(Rewriter){.ir = ir, .rule = split_within}, body);
}
