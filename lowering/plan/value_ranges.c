/* The constant range of what each stored Func holds, which lets its consumers' arithmetic be narrower. */
#include "ir/node.h"
#include "lowering/plan.h"

typedef struct Ranger {
    Rewriter rewriter;
    const Nest *nest;
} Ranger;

static const Node *with_ranged_calls(Rewriter *rewriter, const Node *node)
{
    if (node->op != OP_CALL)
        return (node->flags & HAS_CALL) && is_integer(node->type) ? rewrite_kids(rewriter, node) : node;
    const Producer *callee = map_get(&((Ranger *)rewriter)->nest->callees, node->info);
    const Buffer *buffer = buffer_of(callee->storage.arrays[node->value].pointers[0]);
    return node_symbol(rewriter->ir, node->type,
                       (Symbol){.name = buffer->name, .kind = SYMBOL_VARIABLE, .range = buffer->values});
}

/* Only a Func that is always computed qualifies, or a read could find anything there. */
void plan_value_ranges(Plan *plan)
{
    for (int i = plan->producers.count - 1; i >= 0; i--) {
        const Producer *producer = plan->producers.at[i];
        if (producer->argument >= 0 || producer->nests.count != 1 || !is_value(producer->needed, true))
            continue;
        const Nest *nest = producer->nests.at[0];
        Ranger ranger = {{.ir = plan->ir, .rule = with_ranged_calls, .verbatim = true}, nest};
        for (int k = 0; nest->index == 0 && k < nest->body.values.count; k++) {
            const Node *value = nest->body.values.at[k];
            if (is_integer(value->type) && !(value->flags & HAS_UNDEF))
                ((Buffer *)buffer_of(producer->storage.arrays[k].pointers[0]))->values =
                    rewrite_node(&ranger.rewriter, value)->range;
        }
    }
}
