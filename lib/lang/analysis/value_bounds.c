/* A stored Func that is used as a coordinate has the bounds that it would have if it were inlined. */
#include "lang/analysis.h"

typedef struct Summary {
    Interval anywhere;
    bool positional; /* its value is made from its Vars, not only from what it reads */
} Summary;

static const Summary *summary_of(Algebra *algebra, const Node *call);

static const Node *pure_value(Algebra *algebra, const Node *call)
{
    const wf_func *func = call->info;
    if (func->kind != FUNC_DEFINED || func->stages.count > 1)
        return NULL;
    const Node *value = algebra_body(algebra, &func->stages.at[0]->definition)->values.at[call->value];
    return value->flags & HAS_UNDEF ? NULL : value;
}

typedef struct Search {
    Algebra *algebra;
    bool found;
} Search;

static bool find_position(void *state, const Node *node)
{
    Search *search = state;
    search->found |= node->op == OP_CALL ? summary_of(search->algebra, node)->positional
                                         : node->op == OP_SYMBOL && (node->flags & HAS_VARYING);
    return !search->found && node->op != OP_CALL;
}

static const Summary *summary_of(Algebra *algebra, const Node *call)
{
    const Node *key = node_make(algebra->ir, OP_CALL, call->type, call->value, call->info, NULL, 0);
    Summary *summary = map_get(&algebra->value_bounds, key);
    if (summary)
        return summary;
    summary = NEW(algebra->arena, Summary);
    const Node *value = pure_value(algebra, call);
    if (value) {
        Scope scope = algebra_scope(algebra);
        Search search = {.algebra = algebra};
        visit_nodes(algebra->arena, value, find_position, &search);
        *summary = (Summary){.positional = search.found};
        if (!search.found)
            summary->anywhere = interval_of(&scope, value);
        map_add(algebra->arena, &algebra->trusted, call->info);
    }
    map_put(algebra->arena, &algebra->value_bounds, key, summary);
    return summary;
}

static Interval value_bounds(Scope *scope, const Node *call)
{
    Algebra *algebra = scope->owner;
    const Summary *summary = summary_of(algebra, call);
    if (!summary->positional)
        return summary->anywhere;

    const wf_func *func = call->info;
    Scope inner = algebra_scope(algebra);
    Nodes ends = {0};
    for (int d = 0; d < call->count; d++) {
        Interval coordinate = interval_of(scope, call->kids[d]);
        scope_bind(&inner, algebra_symbol(algebra, func->stages.at[0]->definition.coordinates.at[d]->info), coordinate);
        PUSH(algebra->arena, ends, coordinate.min);
        PUSH(algebra->arena, ends, coordinate.max);
        PUSH(algebra->arena, ends, node_bool(algebra->ir, coordinate.doubtful));
    }
    const Node *key = node_make(algebra->ir, OP_CALL, call->type, call->value, func, ends.at, ends.count);
    Interval *known = map_get(&algebra->value_bounds, key);
    if (!known) {
        known = NEW(algebra->arena, Interval);
        *known = interval_of(&inner, pure_value(algebra, call));
        /* The stored value wrapped in i32, where a coordinate's arithmetic is exact. */
        known->doubtful = true;
        map_put(algebra->arena, &algebra->value_bounds, key, known);
    }
    return *known;
}

Scope algebra_scope(Algebra *algebra)
{
    return (Scope){.ir = algebra->ir, .call = value_bounds, .owner = algebra};
}
