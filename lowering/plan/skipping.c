/* Finds when a Func need not be computed: because only the untaken arms of selects on Params read it, or only a
 * specialization that is not chosen, or only a memoized Func that is in the cache. Its storage is still there to read.
 */
#include "lowering/plan.h"

#include <stdlib.h>

typedef struct Reach {
    Arena *arena;
    Nodes nodes; /* those with calls in them */
    bool has_fixed_select;
} Reach;

static bool is_fixed_select(const Node *node)
{
    return node->op == OP_SELECT && !(node->kids[0]->flags & (HAS_READ | HAS_VARYING | HAS_UNDEF));
}

static bool gather(void *state, const Node *node)
{
    Reach *reach = state;
    if (!(node->flags & HAS_CALL))
        return false;
    PUSH(reach->arena, reach->nodes, node);
    reach->has_fixed_select |= is_fixed_select(node);
    return true;
}

static int newest_first(const void *a, const void *b)
{
    uint32_t first = (*(const Node *const *)a)->id, second = (*(const Node *const *)b)->id;
    return (first < second) - (first > second);
}

static void add_reason(Plan *plan, Map *needed, const Node *node, const Node *when)
{
    const Node *before = map_get(needed, node);
    map_put(plan->arena, needed, node, before ? make_or(plan->ir, before, when) : when);
}

/* For each call, when its value matters. The map is empty if it always does. */
static Map *conditions_of_calls(Plan *plan, const Nest *nest)
{
    Ir *ir = plan->ir;
    Map *needed = NEW(plan->arena, Map);
    const Node *root = body_expressions(ir, &nest->body);
    Reach reach = {.arena = plan->arena};
    visit_nodes(plan->arena, root, gather, &reach);
    if (!reach.has_fixed_select || (root->flags & HAS_EFFECT))
        return needed;
    qsort(reach.nodes.at, (size_t)reach.nodes.count, sizeof(const Node *[1]), newest_first);
    add_reason(plan, needed, root, node_bool(ir, true));
    EACH(item, reach.nodes) {
        const Node *node = *item, *when = map_get(needed, node);
        for (int i = 0; i < node->count; i++) {
            const Node *taken = i == 1                            ? node->kids[0]
                                : i == 2 && is_fixed_select(node) ? make_not(ir, node->kids[0])
                                                                  : NULL;
            add_reason(plan, needed, node->kids[i], i && is_fixed_select(node) ? make_and(ir, when, taken) : when);
        }
    }
    return needed;
}

static void check_memoize(Plan *plan, const Producer *producer)
{
    const FuncSchedule *schedule = &producer->func->schedule;
    const char *obstacle = is_output(producer)      ? "it is an output; memoize what it reads"
                           : schedule->async.is_set ? "it is async; choose one of the two"
                           : producer->allocate != producer->compute
                               ? "it is stored outside where it is computed; leave out store_at and hoist_storage"
                               : NULL;
    if (obstacle)
        arena_fail(plan->arena, schedule->memoize.site, WF_ERROR_SCHEDULE, "the schedule memoizes %s, but %s",
                   producer->func->name, obstacle);
}

static const Node *when_used(Plan *plan, const Producer *producer, const Use *use, Map *by_nest)
{
    Ir *ir = plan->ir;
    Map *calls = map_get(by_nest, use->nest);
    if (!calls)
        map_put(plan->arena, by_nest, use->nest, calls = conditions_of_calls(plan, use->nest));
    const Node *when = node_bool(ir, calls->count == 0);
    for (int i = 0; calls->count && i < use->calls.count; i++)
        when = make_or(ir, when, map_get(calls, use->calls.at[i]));
    for (const Nest *nest = use->nest; nest != producer->compute->nest; nest = nest->producer->compute->nest) {
        const Producer *consumer = nest->producer;
        /* A miss is known only at the level of the memoized Func. */
        if (consumer->compute == producer->compute || !(consumer->needed->flags & HAS_READ))
            when = make_and(ir, when, consumer->needed);
        when = make_and(ir, when, nest->condition);
    }
    return when;
}

void plan_skipping(Plan *plan)
{
    Ir *ir = plan->ir;
    Map by_nest = {0};
    EACH(item, plan->producers) {
        Producer *producer = *item;
        bool always = producer->argument >= 0 || map_get(&plan->algebra.trusted, producer->func);
        const Node *needed = node_bool(ir, always);
        for (int i = 0; !always && i < producer->uses.count; i++)
            needed = make_or(ir, needed, when_used(plan, producer, &producer->uses.at[i], &by_nest));
        /* A window must move on in every iteration, and another thread cannot see a miss. */
        if ((needed->flags & HAS_READ) && (producer->slides || plan->has_async))
            needed = node_bool(ir, true);
        if (producer->func->schedule.memoize.is_set) {
            check_memoize(plan, producer);
            producer->miss = make_variable(ir, TYPE_BOOL, arena_format(plan->arena, "%s.miss", producer->func->name));
            needed = make_and(ir, needed, producer->miss);
        }
        producer->needed = needed;
    }
}
