#include "ir/simplify.h"

#include "ir/node.h"
#include "ir/simplify/rules.h"

static const Node *fold_constants(Ir *ir, const Proposal *proposal)
{
    for (int i = 0; i < proposal->count; i++)
        if (!is_const(proposal->kids[i]))
            return NULL;
    return proposal->op == OP_LIKELY
               ? proposal->kids[0]
               : fold_operation(ir, proposal->op, proposal->type, proposal->value, proposal->kids, proposal->count);
}

static const Node *lane_of_uniform(Ir *ir, const Node *node)
{
    if (is_const(node))
        return node_make(ir, OP_CONST, with_lanes(node->type, 1), node->value, NULL, NULL, 0);
    return node->op == OP_BROADCAST ? node->kids[0] : node->type.lanes == 1 ? node : NULL;
}

/* Lanes that are all the same are computed once. */
static const Node *broadcast_result(Ir *ir, const Proposal *proposal)
{
    const Node *scalars[3];
    if (proposal->type.lanes == 1 || proposal->count > COUNT_OF(scalars))
        return NULL;
    for (int i = 0; i < proposal->count; i++)
        if (!(scalars[i] = lane_of_uniform(ir, proposal->kids[i])))
            return NULL;
    const Node *scalar =
        make_op(ir, proposal->op, with_lanes(proposal->type, 1), proposal->value, NULL, scalars, proposal->count);
    return make_broadcast(ir, scalar, proposal->type.lanes);
}

const Node *make_op(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count)
{
    Proposal proposal = {op, type, value, info, kids, count};
    const Node *result = NULL;
    if (type.kind == KIND_VOID) {
        result = simplify_statement(ir, &proposal);
        return result ? result : proposed_node(ir, &proposal);
    }
    if (op_is(op, LANEWISE) && ((result = fold_constants(ir, &proposal)) || (result = broadcast_result(ir, &proposal))))
        return result;

    bool on_indices = type.kind == KIND_INDEX || (op_is(op, COMPARISON) && kids[0]->type.kind == KIND_INDEX);
    result = on_indices ? simplify_index(ir, &proposal) : simplify_value(ir, &proposal);
    result = result ? result : proposed_node(ir, &proposal);
    /* A counter with one value still says whether its loop runs. */
    bool known = result->range.min == result->range.max && result->op != OP_COUNTER;
    return known ? node_int(ir, type, result->range.min) : result;
}

static Type result_type(Op op, Type operand)
{
    if (op_is(op, COMPARISON))
        return with_kind(operand, KIND_BOOL);
    return (op == OP_ABS || op == OP_ABSD) && operand.kind == KIND_INT ? with_kind(operand, KIND_UINT) : operand;
}

const Node *make_unary(Ir *ir, Op op, const Node *a)
{
    return make_op(ir, op, result_type(op, a->type), 0, NULL, KIDS(a));
}

const Node *make_binary(Ir *ir, Op op, const Node *a, const Node *b)
{
    return make_op(ir, op, result_type(op, a->type), 0, NULL, KIDS(a, b));
}

const Node *make_select(Ir *ir, const Node *condition, const Node *then, const Node *otherwise)
{
    return make_op(ir, OP_SELECT, then->type, 0, NULL, KIDS(condition, then, otherwise));
}

static const Node *convert(Ir *ir, Op op, Type type, const Node *a)
{
    type = with_lanes(type, a->type.lanes);
    return same_type(type, a->type) ? a : make_op(ir, op, type, 0, NULL, KIDS(a));
}

const Node *make_cast(Ir *ir, Type type, const Node *a)
{
    return convert(ir, OP_CAST, type, a);
}

const Node *make_saturate(Ir *ir, Type type, const Node *a)
{
    return convert(ir, OP_SATURATE, type, a);
}

const Node *make_reinterpret(Ir *ir, Type type, const Node *a)
{
    return convert(ir, OP_REINTERPRET, type, a);
}

const Node *make_broadcast(Ir *ir, const Node *a, int lanes)
{
    return a->type.lanes == lanes ? a : make_op(ir, OP_BROADCAST, with_lanes(a->type, lanes), 0, NULL, KIDS(a));
}

const Node *make_with(Ir *ir, Op op, const Node *a, int64_t constant)
{
    return make_binary(ir, op, a, node_int(ir, a->type, constant));
}
