#include "autoschedule/model.h"

#include "ir/node.h"
#include "lang/analysis.h"
#include "lang/program.h"
#include "lang/schedule.h"

ModelFunc *func_called(const Outline *outline, const ModelFunc *consumer, wf_func *source)
{
    return map_get(&outline->func_of, source == consumer->source ? source : wrapper_resolve(source, consumer->source));
}

/* The dimension in which the Var stands bare in every access that the stage makes to its own Func, or -1. */
static int dimension_written(const wf_stage *source, Accesses accesses, const wf_var *var)
{
    for (int d = 0; d < source->func->vars.count; d++) {
        bool is_bare = true;
        EACH(access, accesses)
            is_bare &= (*access)[d] == var->node;
        if (is_bare)
            return d;
    }
    return -1;
}

static void add_axes(Arena *arena, ModelStage *stage)
{
    const wf_stage *source = stage->source;
    Accesses accesses = stage_accesses(arena, source);
    EACH(axis, source->axes)
        if (axis->root && stage->axes.count < MAX_AXES)
            PUSH(arena, stage->axes,
                 (ModelAxis){.var = axis->root,
                             .loop = axis->var,
                             .dim = dimension_written(source, accesses, axis->root),
                             .is_pure = !axis->is_reduction});
}

static uint32_t pure_dimensions(const ModelStage *stage)
{
    uint32_t dims = 0;
    EACH(axis, stage->axes)
        dims |= axis->is_pure ? 1U << axis->dim : 0;
    return dims;
}

static void add_callees(Outline *outline, ModelStage *stage, Map *seen, const Node *const *nodes, int count)
{
    for (int i = 0; i < count; i++) {
        stage->has_effects |= (nodes[i]->flags & HAS_EFFECT) != 0;
        if (!(nodes[i]->flags & HAS_CALL) || !map_add(outline->arena, seen, nodes[i]))
            continue;
        add_callees(outline, stage, seen, nodes[i]->kids, nodes[i]->count);
        ModelFunc *callee = nodes[i]->op == OP_CALL ? func_called(outline, stage->func, func_of(nodes[i])) : NULL;
        if (callee && callee != stage->func && map_add(outline->arena, seen, callee))
            PUSH(outline->arena, stage->callees, callee);
    }
}

static void add_stages(Outline *outline, ModelFunc *func)
{
    EACH(source, func->source->stages)
        PUSH(outline->arena, func->stages, (ModelStage){.func = func, .source = *source});
    EACH(stage, func->stages) {
        const Definition *definition = &stage->source->definition;
        Map seen = {0};
        stage->number = outline->stages.count;
        add_axes(outline->arena, stage);
        func->pure_dims &= pure_dimensions(stage);
        add_callees(outline, stage, &seen, definition->coordinates.at, definition->coordinates.count);
        add_callees(outline, stage, &seen, definition->predicates.at, definition->predicates.count);
        add_callees(outline, stage, &seen, definition->values.at, definition->values.count);
        PUSH(outline->arena, outline->stages, stage);
    }
    EACH(input, func->source->external.inputs)
        func_called(outline, func, *input)->feeds_extern = true;
}

static ModelFunc *add_func(Outline *outline, wf_func *source)
{
    ModelFunc *func = NEW(outline->arena, ModelFunc);
    *func = (ModelFunc){.source = source,
                        .number = outline->funcs.count,
                        .rank = source->vars.count,
                        .pure_dims = (1U << source->vars.count) - 1,
                        .is_input = source->kind == FUNC_INPUT,
                        .values = NEW_ARRAY(outline->arena, Ends, source->types.count)};
    EACH(type, source->types)
        func->bytes += type_bytes(*type);
    PUSH(outline->arena, outline->funcs, func);
    map_put(outline->arena, &outline->func_of, source, func);
    add_stages(outline, func);
    return func;
}

Outline *outline_new(Arena *arena, const Problem *problem, Scenario scenario)
{
    Outline *outline = NEW(arena, Outline);
    *outline = (Outline){.arena = arena, .context = problem->context, .hardware = problem->hardware};
    EACH(parameter, problem->context->parameters)
        if (parameter->input)
            add_func(outline, parameter->input);
    Graph graph = graph_new(arena, problem->context->outputs.at, problem->context->outputs.count);
    Map movable = placed_by_default(arena, problem->context->schedule);
    EACH(vertex, graph.order) {
        if ((*vertex)->func->kind == FUNC_INPUT)
            continue;
        ModelFunc *func = add_func(outline, (*vertex)->func);
        func->is_output = (*vertex)->is_output;
        func->is_movable = map_get(&movable, func->source);
        func->is_spare = map_get(&problem->spares, func->source);
        if (func->is_spare)
            func->stages.at[0].callees.at[0]->spare = func;
    }
    outline_restrict(outline);
    outline_estimate(outline, problem, scenario);
    outline_measure(outline);
    return outline;
}

typedef struct ParamSearch {
    Arena *arena;
    Nodes pending; /* expressions that shape a region */
    Map seen, is_found;
    Nodes found;
} ParamSearch;

static bool add_coordinates(void *state, const Node *node)
{
    ParamSearch *search = state;
    for (int i = 0; node->op == OP_CALL && i < node->count; i++)
        PUSH(search->arena, search->pending, node->kids[i]);
    return node->flags & HAS_CALL;
}

static void add_term(ParamSearch *search, const Node *term)
{
    if (term->flags & (HAS_VARYING | HAS_CALL) || !map_add(search->arena, &search->is_found, term))
        return;
    if (collect_nodes(search->arena, term, OP_PARAM).count)
        PUSH(search->arena, search->found, term);
}

/* Whether it can come near 0 for Params that are neither tiny nor huge, as 2 - k does. */
static bool can_cross_zero(const Node *divisor)
{
    while (divisor->op == OP_CAST)
        divisor = divisor->kids[0];
    return divisor->op != OP_PARAM && divisor->op != OP_MAX && divisor->op != OP_CLAMP;
}

static void follow_shape(ParamSearch *search, const Node *node)
{
    if (!map_add(search->arena, &search->seen, node))
        return;
    if (node->op == OP_PARAM || node->op == OP_TAN)
        add_term(search, node);
    if (node->op == OP_DIV && can_cross_zero(node->kids[1]))
        add_term(search, node->kids[1]);
    for (int i = 0; i < node->count; i++)
        PUSH(search->arena, search->pending, node->kids[i]);
    if (node->op == OP_CALL && func_of(node)->stages.count == 1)
        PUSH(search->arena, search->pending, func_of(node)->stages.at[0]->definition.values.at[node->value]);
}

Nodes outline_shaping_terms(const Outline *outline)
{
    ParamSearch search = {.arena = outline->arena};
    EACH(stage, outline->stages) {
        const Definition *definition = &(*stage)->source->definition;
        EACH(value, definition->values)
            visit_nodes(outline->arena, *value, add_coordinates, &search);
        EACH(predicate, definition->predicates)
            visit_nodes(outline->arena, *predicate, add_coordinates, &search);
        EACH(coordinate, definition->coordinates)
            PUSH(outline->arena, search.pending, *coordinate);
        EACH(span, definition->domain) {
            PUSH(outline->arena, search.pending, span->min);
            PUSH(outline->arena, search.pending, span->extent);
        }
    }
    while (search.pending.count)
        follow_shape(&search, search.pending.at[--search.pending.count]);
    return search.found;
}
