/* Splits a kernel's branches at their barriers, so that no barrier is under one, and makes each loop with a barrier run
 * at least once. PoCL copies the rest of a kernel for each way past a barrier, which takes exponential time, and gets
 * some copies wrong.
 *
 * Such a branch's condition reads nothing and is the same for all of a block's threads, so it can be tested again. No
 * LET is used beyond its step, and barriers stand between steps. */
#include "lowering/kernels.h"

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

static const Node *with_last(Ir *ir, const Node *loop, const Node *last, const Node *condition)
{
    const Node *old = loop->kids[0], *counter = make_counter(ir, *loop_of(old), old->kids[0], last);
    return make_for(ir, counter, make_if(ir, condition, substitute_node(ir, loop->kids[1], old, counter)));
}

/* A barrier, or an allocation or a loop around one. A loop's bounds may mean nothing unless the condition holds. */
static const Node *move_inside(Ir *ir, const Node *condition, const Node *statement)
{
    const Node *const *kids = statement->kids;
    if (statement->op == OP_BARRIER)
        return statement;
    if (statement->op == OP_ALLOCATE)
        return with_operand(ir, statement, 2, make_if(ir, condition, kids[2]));
    const Node *never = make_with(ir, OP_SUB, kids[0]->kids[0], 1);
    return with_last(ir, statement, make_select(ir, condition, kids[0]->kids[1], never), node_bool(ir, true));
}

static const Node *split_outer(Ir *ir, const Node *statement);

/* The arms share barriers where they can, so that a block waits no more often for having two. */
static const Node *split_branch(Ir *ir, const Node *branch)
{
    const Node *condition = branch->kids[0], *then = split_outer(ir, branch->kids[1]),
               *otherwise = split_outer(ir, branch->kids[2]);
    Nodes a = statements_of(&then), b = statements_of(&otherwise), parts = {0};
    for (;;) {
        const Node *plain = take_plain(ir, &a), *next = NULL;
        PUSH(&ir->arena, parts, make_branch(ir, (Branch)branch->value, condition, plain, take_plain(ir, &b)));
        if (!a.count && !b.count)
            return make_block(ir, parts.at, parts.count);
        if (starts_with(a, OP_BARRIER) && starts_with(b, OP_BARRIER))
            next = node_make(ir, OP_BARRIER, TYPE_VOID, take(&a)->value | take(&b)->value, NULL, NULL, 0);
        else if (!b.count || (a.count && !starts_with(a, OP_BARRIER)))
            next = move_inside(ir, condition, take(&a));
        else
            next = move_inside(ir, make_not(ir, condition), take(&b));
        PUSH(&ir->arena, parts, split_outer(ir, next));
    }
}

/* Splits the branches that are in none of the statement's loops and allocations. */
static const Node *split_outer(Ir *ir, const Node *statement)
{
    if (statement->op != OP_BLOCK)
        return statement->op == OP_IF && has_barrier(statement) ? split_branch(ir, statement) : statement;
    Nodes parts = {0};
    for (int i = 0; i < statement->count; i++)
        PUSH(&ir->arena, parts, split_outer(ir, statement->kids[i]));
    return make_block(ir, parts.at, parts.count);
}

static const Node *at_least_once(Ir *ir, const Node *loop)
{
    const Node *first = loop->kids[0]->kids[0], *last = loop->kids[0]->kids[1];
    return with_last(ir, loop, make_max(ir, first, last), make_le(ir, first, last));
}

static const Node *split_within(Rewriter *rewriter, const Node *node)
{
    if (!has_barrier(node))
        return node;
    if (node->op == OP_FOR && loop_of(node)->kind == LOOP_SERIAL)
        node = at_least_once(rewriter->ir, node);
    return node->op == OP_IF ? rewrite_node(rewriter, split_branch(rewriter->ir, node)) : rewrite_kids(rewriter, node);
}

const Node *split_branches(Ir *ir, const Node *body)
{
    return rewrite_node(&(Rewriter){.ir = ir, .rule = split_within}, body);
}
