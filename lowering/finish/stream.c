/* Makes the stores that stream only in a large run choose, and those that are no dense vectors plain. Each is made a
 * register at a time, because a wider value would not survive the branches around it in one piece. */
#include "lowering/passes.h"

enum { NARROWEST_STREAM = 16 /* bytes */ };

static const Node *stream_in_pieces(Ir *ir, const Node *store, int lanes)
{
    const Node *pointer = store->kids[0], *ramp = store->kids[1], *value = store->kids[2];
    const Node *whole = make_variable(ir, value->type, "v"), *when = buffer_of(pointer)->streams_when;
    Nodes statements = {0}, streamed = {0}, plain = {0};
    PUSH(&ir->arena, statements, make_let(ir, whole, value));
    for (int first = 0; first < value->type.lanes; first += lanes) {
        const Node *piece = make_variable(ir, with_lanes(value->type, lanes), "v");
        const Node *index = make_op(ir, OP_RAMP, with_lanes(ramp->type, lanes), 0, NULL,
                                    KIDS(make_with(ir, OP_ADD, ramp->kids[0], first), ramp->kids[1]));
        const Node *part = lanes == value->type.lanes ? whole : pick_evenly(ir, &whole, 1, first, 1, lanes);
        PUSH(&ir->arena, statements, make_let(ir, piece, part));
        PUSH(&ir->arena, streamed, node_with_kids(ir, store, (const Node *const[]){pointer, index, piece}));
        PUSH(&ir->arena, plain, make_store(ir, pointer, index, piece));
    }
    PUSH(&ir->arena, statements,
         make_branch(ir, BRANCH_EITHER, when ? when : node_bool(ir, true), make_block(ir, streamed.at, streamed.count),
                     make_block(ir, plain.at, plain.count)));
    return make_block(ir, statements.at, statements.count);
}

static const Node *choose_mode(Rewriter *rewriter, const Node *node)
{
    if (node->op != OP_STORE || node->value != STORE_STREAM)
        return is_statement(node) ? rewrite_kids(rewriter, node) : node;
    const Node *index = node->kids[1], *value = node->kids[2];
    int lanes = ((TargetRewriter *)rewriter)->target->cpu->vector_bytes / type_bytes(value->type);
    while (value->type.lanes % lanes)
        lanes /= 2;
    if (index->op != OP_RAMP || !is_value(index->kids[1], 1) || lanes * type_bytes(value->type) < NARROWEST_STREAM)
        return make_store(rewriter->ir, node->kids[0], index, value);
    return stream_in_pieces(rewriter->ir, node, lanes);
}

const Node *choose_streaming(Ir *ir, const Node *statement, const Target *target)
{
    TargetRewriter chooser = {{.ir = ir, .rule = choose_mode}, target};
    return rewrite_node(&chooser.rewriter, statement);
}
