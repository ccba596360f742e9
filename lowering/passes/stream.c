/* Makes the stores that stream only in a large run choose, and those that are no dense vectors plain. */
#include "lowering/passes/passes.h"

static const Node *choose_mode(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (node->op != OP_STORE || node->value != STORE_STREAM)
        return is_statement(node) ? rewrite_kids(rewriter, node) : node;
    const Node *pointer = node->kids[0], *index = node->kids[1], *when = buffer_of(pointer)->streams_when;
    if (index->op != OP_RAMP || !is_value(index->kids[1], 1))
        return make_store(ir, pointer, index, node->kids[2]);
    if (!when)
        return node;
    const Node *value = make_variable(ir, node->kids[2]->type, "v");
    const Node *streamed = node_with_kids(ir, node, (const Node *const[]){pointer, index, value});
    return make_block(ir, KIDS(make_let(ir, value, node->kids[2]),
                               make_branch(ir, BRANCH_EITHER, when, streamed, make_store(ir, pointer, index, value))));
}

const Node *choose_streaming(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    return rewrite(&(Rewriter){.ir = ir, .rule = choose_mode}, statement);
}
