#include "ir/simplify.h"

#include "ir/fold.h"
#include "ir/range.h"
#include "ir/rules.h"

static const Node *fold_constants(Ir *ir, const Draft *draft)
{
    for (int i = 0; i < draft->count; i++)
        if (!is_const(draft->kids[i]))
            return NULL;
    return draft->op == OP_LIKELY ? draft->kids[0]
                                  : fold(ir, draft->op, draft->type, draft->value, draft->kids, draft->count);
}

static const Node *lane_of_uniform(Ir *ir, const Node *node)
{
    if (is_const(node))
        return node_make(ir, OP_CONST, with_lanes(node->type, 1), node->value, NULL, NULL, 0);
    return node->op == OP_BROADCAST ? node->kids[0] : node->type.lanes == 1 ? node : NULL;
}

/* Lanes that are all the same are computed once. */
static const Node *broadcast_result(Ir *ir, const Draft *draft)
{
    const Node *scalars[3];
    if (draft->type.lanes == 1 || draft->count > COUNT_OF(scalars))
        return NULL;
    for (int i = 0; i < draft->count; i++)
        if (!(scalars[i] = lane_of_uniform(ir, draft->kids[i])))
            return NULL;
    const Node *scalar = make(ir, draft->op, with_lanes(draft->type, 1), draft->value, NULL, scalars, draft->count);
    return make_broadcast(ir, scalar, draft->type.lanes);
}

const Node *make(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count)
{
    Draft draft = {op, type, value, info, kids, count};
    const Node *result = NULL;
    if (type.kind == KIND_VOID) {
        result = simplify_statement(ir, &draft);
        return result ? result : draft_node(ir, &draft);
    }
    if (op_is(op, LANEWISE) && ((result = fold_constants(ir, &draft)) || (result = broadcast_result(ir, &draft))))
        return result;

    bool on_indices = type.kind == KIND_INDEX || (op_is(op, COMPARISON) && kids[0]->type.kind == KIND_INDEX);
    result = on_indices ? simplify_index(ir, &draft) : simplify_value(ir, &draft);
    result = result ? result : draft_node(ir, &draft);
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
    return make(ir, op, result_type(op, a->type), 0, NULL, KIDS(a));
}

const Node *make_binary(Ir *ir, Op op, const Node *a, const Node *b)
{
    return make(ir, op, result_type(op, a->type), 0, NULL, KIDS(a, b));
}

const Node *make_select(Ir *ir, const Node *condition, const Node *then, const Node *otherwise)
{
    return make(ir, OP_SELECT, then->type, 0, NULL, KIDS(condition, then, otherwise));
}

static const Node *convert(Ir *ir, Op op, Type type, const Node *a)
{
    type = with_lanes(type, a->type.lanes);
    return same_type(type, a->type) ? a : make(ir, op, type, 0, NULL, KIDS(a));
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
    return a->type.lanes == lanes ? a : make(ir, OP_BROADCAST, with_lanes(a->type, lanes), 0, NULL, KIDS(a));
}

const Node *make_with(Ir *ir, Op op, const Node *a, int64_t constant)
{
    return make_binary(ir, op, a, node_int(ir, a->type, constant));
}
