/* An address such as (x % 8, x / 8) is dense while a vector's lanes lie in one block, as they do if it is aligned. */
#include "ir/index.h"
#include "lowering/vectors/widen.h"

/* The part of the dividend that is the same in all lanes, if those are neighbours and whole vectors fill a block. */
static const Node *first_dividend(Ir *ir, const Node *division, const Node *lane)
{
    const Node *divisor = division->kids[1];
    if (division->type.kind != KIND_INDEX || !is_const(divisor) || divisor->value < 1 ||
        divisor->value % (lane->kids[1]->value + 1) != 0 || (division->flags & HAS_READ) ||
        division->loops >> loop_of(lane)->depth != 1)
        return NULL;
    Affine dividend = affine_in(ir, division->kids[0], lane);
    return dividend.factor == 1 ? dividend.rest : NULL;
}

static bool is_in_address(Ir *ir, Nodes loads, const Node *node)
{
    EACH(load, loads)
        if (node_contains(&ir->arena, (*load)->kids[1], node))
            return true;
    return false;
}

WithinBlock within_block(Ir *ir, const Node *loop)
{
    const Node *lane = loop->kids[0], *body = loop->kids[1], *start = NULL;
    Nodes divisions = collect_nodes(&ir->arena, body, OP_MOD);
    if (!divisions.count || loop_of(loop)->on_device)
        return (WithinBlock){0};
    Nodes loads = collect_nodes(&ir->arena, body, OP_LOAD), quotients = collect_nodes(&ir->arena, body, OP_DIV);
    int64_t lanes = lane->kids[1]->value + 1;
    for (int i = 0; !start && i < divisions.count; i++) {
        const Node *first = first_dividend(ir, divisions.at[i], lane);
        start = first && is_in_address(ir, loads, divisions.at[i]) ? make_with(ir, OP_MOD, first, lanes) : NULL;
    }
    if (!start)
        return (WithinBlock){0};

    EACH(quotient, quotients)
        PUSH(&ir->arena, divisions, *quotient);
    Rewriter aligned = substitution(ir);
    EACH(item, divisions) {
        const Node *division = *item, *first = first_dividend(ir, division, lane);
        if (!first || make_with(ir, OP_MOD, first, lanes) != start)
            continue;
        const Node *of_first = make_binary(ir, division->op, first, division->kids[1]);
        rewrite_as(&aligned, division, division->op == OP_MOD ? make_add(ir, of_first, lane) : of_first);
    }
    return (WithinBlock){make_with(ir, OP_EQ, start, 0), rewrite_node(&aligned, body)};
}
