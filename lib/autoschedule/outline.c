#include "autoschedule/outline.h"

#include "ir/node.h"
#include "lang/analysis.h"
#include "lang/builtins.h"
#include "lang/program.h"
#include "lang/schedule.h"

Member *member_called(const Outline *outline, const Member *consumer, wf_func *func)
{
    return map_get(&outline->member_of, func == consumer->func ? func : wrapper_resolve(func, consumer->func));
}

/* The dimension in which the Var stands bare in every access that the stage makes to its own Func, or -1. */
static int dimension_written(const wf_stage *stage, Accesses accesses, const wf_var *var)
{
    for (int d = 0; d < stage->func->vars.count; d++) {
        bool is_bare = true;
        EACH(access, accesses)
            is_bare &= (*access)[d] == var->node;
        if (is_bare)
            return d;
    }
    return -1;
}

/* An RDom's Vars keep their first names when a later RDom takes its name. */
static const char *spelling_of(Arena *arena, const wf_var *var)
{
    for (int i = 0; var->rdom && i < var->rdom->spans.count; i++)
        if (var->rdom->spans.at[i].var == var)
            return var->rdom->spans.count == 1 ? var->rdom->name : rdom_var_name(arena, var->rdom, i);
    return var->name;
}

static void add_tracks(Arena *arena, Step *step)
{
    const wf_stage *stage = step->stage;
    Accesses accesses = stage_accesses(arena, stage);
    EACH(axis, stage->axes)
        if (axis->root && step->tracks.count < MAX_TRACKS)
            PUSH(arena, step->tracks,
                 (Track){.var = axis->root,
                         .name = axis->var ? spelling_of(arena, axis->var) : NULL,
                         .dim = dimension_written(stage, accesses, axis->root),
                         .is_pure = !axis->is_reduction});
}

static uint32_t pure_dimensions(const Step *step)
{
    uint32_t dims = 0;
    EACH(track, step->tracks)
        dims |= track->is_pure ? 1U << track->dim : 0;
    return dims;
}

static void add_callees(Outline *outline, Step *step, Map *seen, const Node *const *nodes, int count)
{
    for (int i = 0; i < count; i++) {
        step->has_effects |= (nodes[i]->flags & HAS_EFFECT) != 0;
        if (!(nodes[i]->flags & HAS_CALL) || !map_add(outline->arena, seen, nodes[i]))
            continue;
        add_callees(outline, step, seen, nodes[i]->kids, nodes[i]->count);
        Member *callee = nodes[i]->op == OP_CALL ? member_called(outline, step->member, func_of(nodes[i])) : NULL;
        if (callee && callee != step->member && map_add(outline->arena, seen, callee))
            PUSH(outline->arena, step->callees, callee);
    }
}

static void add_steps(Outline *outline, Member *member)
{
    EACH(stage, member->func->stages)
        PUSH(outline->arena, member->steps, (Step){.member = member, .stage = *stage});
    EACH(step, member->steps) {
        const Definition *definition = &step->stage->definition;
        Map seen = {0};
        step->number = outline->steps.count;
        add_tracks(outline->arena, step);
        member->pure_dims &= pure_dimensions(step);
        add_callees(outline, step, &seen, definition->coordinates.at, definition->coordinates.count);
        add_callees(outline, step, &seen, definition->predicates.at, definition->predicates.count);
        add_callees(outline, step, &seen, definition->values.at, definition->values.count);
        PUSH(outline->arena, outline->steps, step);
    }
    EACH(input, member->func->external.inputs)
        member_called(outline, member, *input)->feeds_extern = true;
}

static Member *add_member(Outline *outline, wf_func *func)
{
    Member *member = NEW(outline->arena, Member);
    *member = (Member){.func = func,
                       .number = outline->members.count,
                       .rank = func->vars.count,
                       .pure_dims = (1U << func->vars.count) - 1,
                       .is_input = func->kind == FUNC_INPUT,
                       .values = NEW_ARRAY(outline->arena, Ends, func->types.count)};
    EACH(type, func->types)
        member->bytes += type_bytes(*type);
    PUSH(outline->arena, outline->members, member);
    map_put(outline->arena, &outline->member_of, func, member);
    add_steps(outline, member);
    return member;
}

Outline *outline_new(Arena *arena, const Problem *problem, Scenario scenario)
{
    Outline *outline = NEW(arena, Outline);
    *outline = (Outline){.arena = arena, .context = problem->context, .hardware = problem->hardware};
    EACH(parameter, problem->context->parameters)
        if (parameter->input)
            add_member(outline, parameter->input);
    Graph graph = graph_new(arena, problem->outputs.at, problem->outputs.count);
    EACH(vertex, graph.order) {
        if ((*vertex)->func->kind == FUNC_INPUT)
            continue;
        Member *member = add_member(outline, (*vertex)->func);
        member->is_output = (*vertex)->is_output;
        member->is_movable = map_get(&problem->movable, member->func);
        member->is_spare = map_get(&problem->spares, member->func);
        if (member->is_spare)
            member->steps.at[0].callees.at[0]->spare = member;
    }
    outline_restrict(outline);
    outline_estimate(outline, problem, scenario);
    outline_measure(outline);
    return outline;
}

typedef struct ParamSearch {
    Arena *arena;
    Nodes pending; /* expressions that shape a region */
    Map seen;
    Params found;
} ParamSearch;

static bool add_coordinates(void *state, const Node *node)
{
    ParamSearch *search = state;
    for (int i = 0; node->op == OP_CALL && i < node->count; i++)
        PUSH(search->arena, search->pending, node->kids[i]);
    return node->flags & HAS_CALL;
}

static void follow_shape(ParamSearch *search, const Node *node)
{
    if (!map_add(search->arena, &search->seen, node))
        return;
    if (node->op == OP_PARAM)
        PUSH(search->arena, search->found, node->info);
    for (int i = 0; i < node->count; i++)
        PUSH(search->arena, search->pending, node->kids[i]);
    if (node->op == OP_CALL && func_of(node)->stages.count == 1)
        PUSH(search->arena, search->pending, func_of(node)->stages.at[0]->definition.values.at[node->value]);
}

Params outline_shaping_params(const Outline *outline)
{
    ParamSearch search = {.arena = outline->arena};
    EACH(step, outline->steps) {
        const Definition *definition = &(*step)->stage->definition;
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
