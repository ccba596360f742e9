#include "autoschedule/draft.h"

#include "autoschedule/directives.h"
#include "autoschedule/factoring.h"
#include "lang/program.h"

#include <weft/text.h>

static bool needs_spare(const Problem *problem, const Vertex *vertex, const Map *extern_inputs)
{
    const wf_func *func = vertex->func;
    return (func->kind == FUNC_INPUT || func->stages.count > 1) && func->vars.count && !vertex->is_output &&
           !func->wrappers.count && (!func->schedule.compute.is_set || map_get(&problem->movable, func)) &&
           !map_get(extern_inputs, func);
}

/* A wrapper lets an input be staged, and a reduction be summed in registers before it is stored. */
static void add_spares(Workshop *workshop, Problem *problem)
{
    Arena *arena = &workshop->arena;
    Graph graph = graph_new(arena, problem->outputs.at, problem->outputs.count);
    Map extern_inputs = {0};
    EACH(vertex, graph.order)
        for (int i = 0; (*vertex)->func->kind == FUNC_EXTERN && i < (*vertex)->edges.count; i++)
            map_add(arena, &extern_inputs, (*vertex)->edges.at[i].called);
    EACH(vertex, graph.order) {
        if (!needs_spare(problem, *vertex, &extern_inputs))
            continue;
        const char *wrapped = (*vertex)->func->name;
        const char *name =
            unused_name(arena, workshop->users, problem->context, arena_format(arena, "%.90s_in", wrapped));
        if (wf_parsef(problem->context, "func %s = %s.in();", name, wrapped) != WF_OK)
            workshop_fail(workshop);
        map_add(arena, &problem->spares, wf_func_find(problem->context, name));
    }
}

static Draft draft_new(Workshop *workshop, const char *given, const char *factoring)
{
    Problem problem = workshop_problem(workshop, arena_format(&workshop->arena, "%s%s", given, factoring));
    add_spares(workshop, &problem);
    Search *search = search_new(&workshop->arena, &problem);
    Choices choices = search_best(search);
    return (Draft){factoring, search, choices, search->forecast->cycles};
}

int draft_all(Workshop *workshop, const char *given, Draft drafts[MOST_DRAFTS])
{
    Draft plain = drafts[0] = draft_new(workshop, given, "");
    const char *factoring = propose_factoring(plain.search->outline, workshop->users);
    if (!*factoring)
        return 1;
    Draft factored = draft_new(workshop, given, factoring);
    bool is_better = factored.cycles < plain.cycles;
    drafts[!is_better] = factored;
    drafts[is_better] = plain;
    return 2;
}

const char *draft_text(Workshop *workshop, const Draft *draft, Choices choices)
{
    forecast_for(draft->search->forecast, choices);
    return arena_format(&workshop->arena, "%s%s", draft->factoring,
                        directives_for(&workshop->arena, draft->search->forecast, workshop->users));
}

static const char *if_accepted(Workshop *workshop, const Draft *draft, Choices choices)
{
    const char *text = draft_text(workshop, draft, choices);
    return workshop_accepts(workshop, arena_format(&workshop->arena, "%s%s", workshop->given, text)) ? text : NULL;
}

/* The model's bounds are not the compiler's, and the user's directives may rule out more than it sees. */
const char *draft_accepted_text(Workshop *workshop, const Draft *drafts, int count)
{
    const char *text = NULL;
    for (int i = 0; !text && i < count; i++)
        text = if_accepted(workshop, &drafts[i], drafts[i].choices);
    const Draft *plain = &drafts[*drafts[0].factoring != '\0'];
    text = text ? text : if_accepted(workshop, plain, search_start(plain->search, false));
    text = text ? text : if_accepted(workshop, plain, choices_plain(plain->search->outline));
    return text ? text : "";
}
