/* Inlines Funcs before lowering would, so that an update shows at which cells it reads each field. */
#include "fields/kernel.h"
#include "lang/program.h"

enum { DEEPEST_INLINING = 256 };

typedef struct Inliner {
    Rewriter rewriter;
    Map *values; /* of the calls so far */
    bool everywhere;
    int depth;
} Inliner;

static const Node *inline_rule(Rewriter *rewriter, const Node *node);

static const Node *value_of_call(const Inliner *outer, const Node *call)
{
    Arena *arena = &outer->rewriter.ir->arena;
    const wf_func *func = func_of(call);
    const Definition *definition = &func->stages.at[0]->definition;
    Inliner inner = {
        {outer->rewriter.ir, inline_rule, .verbatim = true}, outer->values, outer->everywhere, outer->depth + 1};
    for (int d = 0; d < call->count; d++)
        rewrite_as(&inner.rewriter, definition->coordinates.at[d], call->kids[d]);
    const Node *value =
        inner.depth > DEEPEST_INLINING ? NULL : rewrite_node(&inner.rewriter, definition->values.at[call->value]);
    if (!value || value->height > MAX_EXPRESSION_HEIGHT)
        arena_fail(arena, func->site, WF_ERROR_LIMIT,
                   "with %s, a kernel inlines more than %d Funcs in one another, or an expression deeper than %d",
                   func->name, DEEPEST_INLINING, MAX_EXPRESSION_HEIGHT);
    map_put(arena, outer->values, call, value);
    return value;
}

static const Node *inline_rule(Rewriter *rewriter, const Node *node)
{
    Inliner *inliner = (Inliner *)rewriter;
    if (node->op != OP_CALL)
        return rewrite_kids(rewriter, node);
    const Node *coordinates[WF_MAX_RANK];
    for (int d = 0; d < node->count; d++)
        coordinates[d] = tidy_coordinate(rewriter->ir, rewrite_node(rewriter, node->kids[d]));
    const Node *call = node_with_kids(rewriter->ir, node, coordinates), *known = map_get(inliner->values, call);
    const wf_func *func = func_of(call);
    if (func->kind != FUNC_DEFINED || func->stages.count > 1 || (func->schedule.compute.is_set && !inliner->everywhere))
        return call;
    return known ? known : value_of_call(inliner, call);
}

static void inline_in(Inliner *inliner, wf_stage *const *stages, int count)
{
    for (int i = 0; i < count; i++) {
        stages[i]->definition = definition_rewrite(&inliner->rewriter, stages[i]->definition);
        EACH(special, stages[i]->specializations)
            inline_in(inliner, &special->stage, 1);
    }
}

typedef struct Finder {
    Update *update;
    Inliner *inliner;
    Map seen;
} Finder;

static void find_stored(Finder *finder, const Node *expressions)
{
    Arena *arena = &finder->inliner->rewriter.ir->arena;
    Nodes calls = collect_nodes(arena, expressions, OP_CALL);
    EACH(call, calls) {
        wf_func *func = func_of(*call);
        if (func->kind == FUNC_INPUT || !map_add(arena, &finder->seen, func))
            continue;
        if (func->kind == FUNC_EXTERN)
            arena_fail(arena, func->site, WF_ERROR_DEFINITION,
                       "an update in a kernel cannot read the extern stage '%s'; queue that as a pipeline", func->name);
        inline_in(finder->inliner, func->stages.at, func->stages.count);
        EACH(stage, func->stages) {
            func->definitions.at[(*stage)->index] = (*stage)->definition;
            find_stored(finder, definition_expressions(&func->context->ir, &(*stage)->definition));
        }
        PUSH(arena, finder->update->stored, func);
    }
}

void inline_calls(Update *update, bool everywhere)
{
    Ir *ir = &update->program->context->ir;
    Inliner inliner = {{ir, inline_rule, .verbatim = true}, NEW(&ir->arena, Map), everywhere, 0};
    Definition *definition = &update->stage->definition;
    inline_in(&inliner, &update->stage, 1);
    EACH(coordinate, definition->coordinates)
        *coordinate = tidy_coordinate(ir, *coordinate);
    find_stored(&(Finder){update, &inliner, {0}}, definition_expressions(ir, definition));
}
