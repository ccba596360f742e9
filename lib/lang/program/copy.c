#include "lang/program.h"

Nodes nodes_rewrite(Rewriter *rewriter, Nodes nodes)
{
    UNSHARE(&rewriter->ir->arena, nodes);
    EACH(node, nodes)
        *node = rewrite_node(rewriter, *node);
    return nodes;
}

static const void *rewrite_pointer(void *rewriter, Referent referent, const void *pointer)
{
    if (referent == REFERENT_VAR)
        return var_of(rewrite_node(rewriter, ((const wf_var *)pointer)->node));
    return referent == REFERENT_NODE ? rewrite_node(rewriter, pointer) : pointer;
}

Definition definition_rewrite(Rewriter *rewriter, Definition definition)
{
    return definition_map(&(Mapper){&rewriter->ir->arena, rewriter, .pointer = rewrite_pointer}, definition);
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
    Mapper mapper = {.arena = arena_of(func->context)};
    wf_stage *copy = arena_copy(mapper.arena, stage, 1, sizeof *stage);
    copy->func = func;
    copy->specializations.count = 0;
    *copy = stage_map(&mapper, *copy);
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
