#include "lang/program.h"

#include "lang/schedule.h"
#include "support/text.h"

typedef VEC(Vertex *) Path;

static void add_edge(Arena *arena, Vertex *vertex, Map *seen, wf_func *written)
{
    if (written != vertex->func && map_add(arena, seen, written))
        PUSH(arena, vertex->edges, (Edge){written, wrapper_resolve(written, vertex->func)});
}

static void add_edges(Arena *arena, Vertex *vertex, Map *seen, const Node *const *nodes, int count)
{
    for (int i = 0; i < count; i++) {
        if (!(nodes[i]->flags & HAS_CALL) || !map_add(arena, seen, nodes[i]))
            continue;
        add_edges(arena, vertex, seen, nodes[i]->kids, nodes[i]->count);
        if (nodes[i]->op == OP_CALL)
            add_edge(arena, vertex, seen, func_of(nodes[i]));
    }
}

/* The updates of a field or an inout belong to kernels, and are no part of what reads it. */
static Stages own_stages(Arena *arena, const wf_func *func)
{
    return stages_within(arena, func->stages.at, func->is_state ? 0 : func->stages.count);
}

static Vertex *vertex_new(Arena *arena, Graph *graph, wf_func *func)
{
    Vertex *vertex = NEW(arena, Vertex);
    vertex->func = func;
    map_put(arena, &graph->vertices, func, vertex);
    Map seen = {0};
    Stages stages = own_stages(arena, func);
    EACH(stage, stages) {
        const Definition *definition = &(*stage)->definition;
        add_edges(arena, vertex, &seen, definition->coordinates.at, definition->coordinates.count);
        add_edges(arena, vertex, &seen, definition->predicates.at, definition->predicates.count);
        add_edges(arena, vertex, &seen, definition->values.at, definition->values.count);
        EACH(write, definition->writes)
            add_edges(arena, vertex, &seen, KIDS(write->place, write->value, write->condition));
    }
    EACH(input, func->external.inputs)
        add_edge(arena, vertex, &seen, *input);
    return vertex;
}

static _Noreturn void refuse_cycle(Arena *arena, Path path, const Vertex *again)
{
    Text text = {.arena = arena};
    const wf_func *updated = again->func;
    EACH(vertex, path) {
        if (!text.length && *vertex != again)
            continue;
        text_add(&text, "%s -> ", (*vertex)->func->name);
        updated = (*vertex)->func->definitions.count > 1 && updated->definitions.count < 2 ? (*vertex)->func : updated;
    }
    arena_fail(arena, updated->definitions.count ? LAST(updated->definitions).site : updated->site, WF_ERROR_DEFINITION,
               "an update of '%s' may read it directly, but not through another Func or an inline reduction: %s%s",
               updated->name, text_string(&text), again->func->name);
}

/* A chain of Funcs may be far longer than the C stack is deep. */
static void add_all_under(Arena *arena, Graph *graph, wf_func *output)
{
    Path path = {0};
    if (!map_get(&graph->vertices, output))
        PUSH(arena, path, vertex_new(arena, graph, output));
    while (path.count) {
        Vertex *vertex = LAST(path);
        if (vertex->edges_followed == vertex->edges.count) {
            vertex->is_finished = true;
            PUSH(arena, graph->order, vertex);
            path.count--;
            continue;
        }
        wf_func *called = vertex->edges.at[vertex->edges_followed++].called;
        const Vertex *known = map_get(&graph->vertices, called);
        if (!known)
            PUSH(arena, path, vertex_new(arena, graph, called));
        else if (!known->is_finished)
            refuse_cycle(arena, path, known);
    }
}

static void check_loop(Arena *arena, const char *subject, const char *directive, Place place)
{
    if (!place.var)
        return;
    Stages stages = place.stage ? stages_within(arena, &place.stage, 1)
                                : stages_within(arena, place.func->stages.at, place.func->stages.count);
    Text loops = {.arena = arena};
    EACH(stage, stages)
        if (loop_position(*stage, place.var) >= 0)
            return;
    EACH(stage, stages)
        if (!(*stage)->general || *stage == place.stage)
            text_add(&loops, "; %s has %s", stage_name(arena, *stage), loop_list(arena, *stage));
    arena_fail(arena, place.site, WF_ERROR_SCHEDULE, "cannot schedule %s with %s: '%s' has no loop '%s'%s", subject,
               directive, place.func->name, place.var->name, text_string(&loops));
}

static void check_place(Arena *arena, const Graph *graph, const char *subject, const char *directive, Place place)
{
    if (!place.func)
        return;
    if (!map_get(&graph->vertices, place.func))
        arena_fail(arena, place.site, WF_ERROR_SCHEDULE,
                   "cannot schedule %s with %s: the outputs do not use '%s'; name a Func that they do", subject,
                   directive, place.func->name);
    check_loop(arena, subject, directive, place);
}

static void check_stage(Arena *arena, const Graph *graph, wf_stage *stage)
{
    const char *subject = stage_name(arena, stage);
    check_place(arena, graph, subject, "compute_with", stage->compute_with);
    EACH(prefetch, stage->prefetches) {
        check_place(arena, graph, subject, "prefetch", (Place){.func = prefetch->func, .site = prefetch->site});
        check_loop(arena, subject, "prefetch", (Place){true, stage->func, stage, prefetch->at, prefetch->site});
        check_loop(arena, subject, "prefetch", (Place){true, stage->func, stage, prefetch->from, prefetch->site});
    }
}

/* A wrapper that its consumer never calls would silently do nothing. */
static void check_wrappers(Arena *arena, const Graph *graph, const wf_func *func)
{
    EACH(wrapper, func->wrappers)
        if (wrapper->consumer && map_get(&graph->vertices, wrapper->consumer) &&
            !map_get(&graph->vertices, wrapper->func) && !wrapper->func->wrappers.count)
            arena_fail(arena, wrapper->site, WF_ERROR_SCHEDULE,
                       "cannot schedule %s with %s: '%s' does not call it directly; name a Func that does", func->name,
                       wrapper->func->making == MADE_BY_IN ? "in" : "clone_in", wrapper->consumer->name);
}

static void check_schedule(Arena *arena, const Graph *graph, const wf_func *func)
{
    check_wrappers(arena, graph, func);
    check_place(arena, graph, func->name, "compute_at", func->schedule.compute);
    check_place(arena, graph, func->name, "store_at", func->schedule.store);
    check_place(arena, graph, func->name, "hoist_storage", func->schedule.hoist);
    Stages stages = own_stages(arena, func);
    EACH(stage, stages)
        check_stage(arena, graph, *stage);
}

Graph graph_new(Arena *arena, wf_func *const *outputs, int count)
{
    Graph graph = {0};
    for (int i = 0; i < count; i++) {
        add_all_under(arena, &graph, outputs[i]);
        Vertex *vertex = map_get(&graph.vertices, outputs[i]);
        if (vertex->is_output)
            arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "'%s' is given twice as an output", outputs[i]->name);
        vertex->is_output = true;
    }
    EACH(vertex, graph.order)
        check_schedule(arena, &graph, (*vertex)->func);
    return graph;
}
