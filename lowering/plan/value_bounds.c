/* A stored Func that is used as a coordinate has the bounds that it would have if it were inlined. */
#include "lowering/plan/steps.h"

typedef struct Summary {
    Interval anywhere;
    bool positional; /* its value is made from its Vars, not only from what it reads */
} Summary;

static const Summary *summary_of(Plan *plan, const Node *call);

static const Node *pure_value(Plan *plan, const Node *call)
{
    const wf_func *func = call->info;
    if (func->kind != FUNC_DEFINED || func->stages.count > 1)
        return NULL;
    const Node *value = body_of(plan, &func->stages.at[0]->definition)->values.at[call->value];
    return value->flags & HAS_UNDEF ? NULL : value;
}

typedef struct Search {
    Plan *plan;
    bool found;
} Search;

static bool find_position(void *state, const Node *node)
{
    Search *search = state;
    search->found |= node->op == OP_CALL ? summary_of(search->plan, node)->positional
                                         : node->op == OP_SYMBOL && (node->flags & HAS_VARYING);
    return !search->found && node->op != OP_CALL;
}

static const Summary *summary_of(Plan *plan, const Node *call)
{
    const Node *key = node_make(plan->ir, OP_CALL, call->type, call->value, call->info, NULL, 0);
    Summary *summary = map_get(&plan->value_bounds, key);
    if (summary)
        return summary;
    summary = NEW(plan->arena, Summary);
    const Node *value = pure_value(plan, call);
    if (value) {
        Scope scope = {.ir = plan->ir, .call = value_bounds, .owner = plan};
        Search search = {.plan = plan};
        visit_nodes(plan->arena, value, find_position, &search);
        *summary = (Summary){.positional = search.found};
        if (!search.found)
            summary->anywhere = interval_of(&scope, value);
        map_add(plan->arena, &plan->trusted, call->info);
    }
    map_put(plan->arena, &plan->value_bounds, key, summary);
    return summary;
}

Interval value_bounds(Scope *scope, const Node *call)
{
    Plan *plan = scope->owner;
    const Summary *summary = summary_of(plan, call);
    if (!summary->positional)
        return summary->anywhere;

    const wf_func *func = call->info;
    Scope inner = {.ir = plan->ir, .call = value_bounds, .owner = plan};
    Nodes ends = {0};
    for (int d = 0; d < call->count; d++) {
        Interval coordinate = interval_of(scope, call->kids[d]);
        scope_bind(&inner, coordinate_symbol(plan, func->stages.at[0]->definition.coordinates.at[d]->info), coordinate);
        PUSH(plan->arena, ends, coordinate.min);
        PUSH(plan->arena, ends, coordinate.max);
        PUSH(plan->arena, ends, node_bool(plan->ir, coordinate.doubtful));
    }
    const Node *key = node_make(plan->ir, OP_CALL, call->type, call->value, func, ends.at, ends.count);
    Interval *known = map_get(&plan->value_bounds, key);
    if (!known) {
        known = NEW(plan->arena, Interval);
        *known = interval_of(&inner, pure_value(plan, call));
        /* The stored value wrapped in i32, where a coordinate's arithmetic is exact. */
        known->doubtful = true;
        map_put(plan->arena, &plan->value_bounds, key, known);
    }
    return *known;
}
