#include "gradient/adjoints.h"

#include "gradient/formula.h"
#include "lang/program.h"

/* Whether the node only adds up constant multiples of the adjoint, and so is 0 wherever that is. */
static bool only_scales(Arena *arena, Map *seen, const Node *node, const Node *adjoint)
{
    if (node == adjoint || is_const(node) || !map_add(arena, seen, node))
        return true;
    bool does = node->op == OP_ADD || node->op == OP_NEG || node->op == OP_MUL || node->op == OP_SELECT ||
                node->op == OP_CAST || (node->op == OP_DIV && is_const(node->kids[1]));
    for (int i = node->op == OP_SELECT; does && i < node->count; i++)
        does = only_scales(arena, seen, node->kids[i], adjoint);
    return does;
}

/* Where the output ignores a value, a NaN in its slope must not count. To test the adjoint alone would be cheaper, but
 * would cut the path of a second derivative wherever the first is 0. */
static const Node *without_stray_nan(Ir *ir, const Node *share, const Node *adjoint)
{
    if (only_scales(&ir->arena, &(Map){0}, share, adjoint))
        return share;
    const Node *is_stray = both(ir, op_with(ir, OP_EQ, adjoint, 0), op2(ir, OP_NE, share, share));
    return choice(ir, is_stray, number_like(ir, share, 0), share);
}

Shares flow_shares(const Flow *flow, const Chain *chain)
{
    Ir *ir = &chain->context->ir;
    Shares all = {0};
    for (int i = 0; i < flow->values.count; i++) {
        Shares shares = chain_rule(chain, &flow->values.at[i], &flow->adjoints.at[i], 1);
        EACH(share, shares) {
            if (flow->has_gaps)
                share->adjoint = without_stray_nan(ir, share->adjoint, flow->adjoints.at[i]);
            if (flow->past) {
                share->adjoint = rewrite_node(flow->past, share->adjoint);
                share->taken = share->taken ? rewrite_node(flow->past, share->taken) : NULL;
            }
            if (flow->conditions.count)
                *share = share_only_if(ir, *share, flow->conditions.at[i]);
            PUSH(&ir->arena, all, *share);
        }
    }
    return all;
}

Share share_only_if(Ir *ir, Share share, const Node *condition)
{
    return (Share){share.leaf, only_if(ir, condition, share.adjoint), both(ir, condition, share.taken)};
}

Nodes flow_coordinates(const Flow *flow, const Node *leaf)
{
    Nodes coordinates = {(const Node **)leaf->kids, leaf->count, leaf->count};
    return flow->past ? nodes_rewrite(flow->past, coordinates) : coordinates;
}

void flow_add_read(Algebra *algebra, const Flow *flow, Share share, Reads *reads)
{
    Read read = {flow->domain,    flow_coordinates(flow, share.leaf), (int)share.leaf->value, share.adjoint,
                 flow->linear_in, flow->has_gaps || share.taken};
    if (share.taken)
        domain_assume(algebra, &read.domain, algebra_lift(algebra, share.taken));
    if (!read.domain.is_empty)
        PUSH(algebra->arena, *reads, read);
}
