#include "lang/program.h"

Nodes nodes_rewrite(Rewriter *rewriter, Nodes nodes)
{
    UNSHARE(&rewriter->ir->arena, nodes);
    EACH(node, nodes)
        *node = rewrite_node(rewriter, *node);
    return nodes;
}

Definition definition_rewrite(Rewriter *rewriter, Definition definition)
{
    definition.coordinates = nodes_rewrite(rewriter, definition.coordinates);
    definition.values = nodes_rewrite(rewriter, definition.values);
    definition.predicates = nodes_rewrite(rewriter, definition.predicates);
    UNSHARE(&rewriter->ir->arena, definition.writes);
    EACH(write, definition.writes) {
        write->place = rewrite_node(rewriter, write->place);
        write->value = rewrite_node(rewriter, write->value);
        write->condition = rewrite_node(rewriter, write->condition);
    }
    UNSHARE(&rewriter->ir->arena, definition.domain);
    EACH(span, definition.domain)
        *span = (Span){var_of(rewrite_node(rewriter, span->var->node)), rewrite_node(rewriter, span->min),
                       rewrite_node(rewriter, span->extent)};
    return definition;
}

const Node *definition_expressions(Ir *ir, const Definition *definition)
{
    Nodes all = {0}, parts[] = {definition->coordinates, definition->values, definition->predicates};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EACH(node, parts[i])
            PUSH(&ir->arena, all, *node);
    EACH(write, definition->writes) {
        PUSH(&ir->arena, all, write->place);
        PUSH(&ir->arena, all, write->value);
        PUSH(&ir->arena, all, write->condition);
    }
    return node_make(ir, OP_SLOTS, TYPE_POINTER, 0, NULL, all.at, all.count);
}

bool outputs_write(Funcs outputs, const wf_func *input)
{
    EACH(output, outputs)
        EACH(stage, (*output)->stages)
            EACH(write, (*stage)->definition.writes)
                if (func_of(write->place) == input)
                    return true;
    return false;
}

wf_stage *stage_copy(const wf_stage *stage, wf_func *func)
{
    Arena *arena = arena_of(func->context);
    wf_stage *copy = arena_copy(arena, stage, 1, sizeof *stage);
    copy->func = func;
    copy->specializations.count = 0;
    UNSHARE(arena, copy->specializations);
    UNSHARE(arena, copy->axes);
    UNSHARE(arena, copy->splits);
    UNSHARE(arena, copy->loops);
    UNSHARE(arena, copy->prefetches);
    UNSHARE(arena, copy->counts);
    return copy;
}

typedef struct Redirection {
    Rewriter rewriter;
    wf_func *from, *to;
} Redirection;

static const Node *redirect_call(Rewriter *rewriter, const Node *node)
{
    const Redirection *state = (Redirection *)rewriter;
    node = node->flags & HAS_CALL ? rewrite_kids(rewriter, node) : node;
    return node->op == OP_CALL && node->info == state->from ? func_call(state->to, (int)node->value, node->kids) : node;
}

Rewriter *redirection(wf_func *from, wf_func *to)
{
    Redirection *state = NEW(arena_of(to->context), Redirection);
    *state = (Redirection){{.ir = &to->context->ir, .rule = redirect_call, .verbatim = true}, from, to};
    return &state->rewriter;
}
