/* What a target with the feature `profile` tells the runtime: which Func each thread is in, how many values are
 * computed, and how much memory is held. */
#include "ir/index.h"
#include "ir/node.h"
#include "lowering/emit.h"
#include "support/text.h"

/* The operations beside which two calls of the runtime are cheap. */
enum { WORTH_TIMING = 2000 };

static bool profiles(const Plan *plan)
{
    return target_has(plan->target, FEATURE_PROFILE);
}

static bool count_operation(void *state, const Node *node)
{
    *(double *)state += node->count && node->type.kind != KIND_INDEX;
    return node->op != OP_CALL;
}

static double work_of(Plan *plan, const Producer *producer);

/* At most how many operations the level's loop has. A vector counts as one. */
static double work_within(Plan *plan, const Level *level)
{
    const Node *counter = level->counter;
    if (!level->nest->stage || level_kind(level) == LOOP_PARALLEL || level->on_device)
        return WORTH_TIMING;
    double work = 0;
    if (next_level(level))
        work = work_within(plan, next_level(level));
    else
        visit_nodes(plan->arena, body_expressions(plan->ir, &level->nest->body), count_operation, &work);
    for (int i = 0; i < level->computed.count && work < WORTH_TIMING; i++)
        work += work_of(plan, level->computed.at[i]);
    bool repeats = counter && level_kind(level) != LOOP_VECTORIZED;
    return repeats ? work * ((double)largest_difference(counter->kids[1], counter->kids[0]) + 1) : work;
}

static double work_of(Plan *plan, const Producer *producer)
{
    double work = 0;
    EACH(nest, producer->nests)
        work += work_within(plan, (*nest)->levels.at[0]);
    return work;
}

static const Producer *first_of_group(const Producer *producer)
{
    Producer *const *first = &producer->compute->computed.at[producer->item];
    while (first > producer->compute->computed.at && first[-1]->group == producer->group)
        first--;
    return *first;
}

static bool is_timed(Plan *plan, const Producer *producer)
{
    for (const Level *level = producer->compute; level->nest; level = level->parent)
        if (level->on_device || level_kind(level) == LOOP_VECTORIZED)
            return false;
    return first_of_group(producer) == producer &&
           (!producer->compute->nest || producer->fork || work_of(plan, producer) >= WORTH_TIMING);
}

static int func_number(const Plan *plan, const wf_func *func)
{
    int number = 0;
    while (plan->program->funcs.at[number] != func)
        number++;
    return number;
}

/* The number of the Func that gets this one's time. */
static int timed_with(Plan *plan, const Producer *producer)
{
    while (!is_timed(plan, first_of_group(producer)))
        producer = producer->compute->nest->producer;
    return func_number(plan, first_of_group(producer)->func);
}

static const Node *enter(Plan *plan, int func)
{
    return make_checked(plan->ir, "profile_enter", KIDS(make_index(plan->ir, func)));
}

/* Goes back to the Func whose loop the level is. */
static const Node *resume(Plan *plan, const Level *level)
{
    return enter(plan, level->nest ? timed_with(plan, level->nest->producer) : WF_RT_NO_FUNC);
}

static const Node *volume(Ir *ir, Region region, int rank)
{
    const Node *values = make_index(ir, 1);
    for (int d = 0; d < rank; d++)
        values = make_mul(ir, values, interval_extent(ir, region.dims[d]));
    return make_select(ir, region.used, values, make_index(ir, 0));
}

/* More than the axis's extent, where a tail shifts inwards. */
static const Node *iterations_along(Ir *ir, const Nest *nest, int axis)
{
    EACH(split, nest->stage->splits)
        if (!split->is_fuse && split->whole == axis && nest->edges[split - nest->stage->splits.at] != EDGE_GUARD)
            return make_mul(ir, iterations_along(ir, nest, split->outer), iterations_along(ir, nest, split->inner));
    return nest->extents[axis];
}

static const Node *values_computed(Plan *plan, const Producer *producer)
{
    Ir *ir = plan->ir;
    const Node *total = make_index(ir, 0);
    EACH(item, producer->nests) {
        const Nest *nest = *item;
        if (nest->index > 0)
            break;
        const Node *values = nest->stage ? make_index(ir, 1) : volume(ir, nest->region, producer->rank);
        for (int axis = 0; nest->stage && axis < nest->stage->axes.count; axis++)
            if (nest->stage->axes.at[axis].root)
                values = make_mul(ir, values, iterations_along(ir, nest, axis));
        total = make_add(ir, total, make_select(ir, nest_condition(plan, nest), values, make_index(ir, 0)));
    }
    return total;
}

const Node *profile_production(Plan *plan, Producer *const *members, int count, const Node *stages)
{
    if (!profiles(plan))
        return stages;
    Ir *ir = plan->ir;
    const Level *level = members[0]->compute;
    int next = members[0]->item + count;
    bool timed = is_timed(plan, members[0]);
    Nodes statements = {0};
    if (timed)
        PUSH(plan->arena, statements, enter(plan, func_number(plan, members[0]->func)));
    PUSH(plan->arena, statements, stages);
    for (int i = 0; i < count; i++)
        PUSH(
            plan->arena, statements,
            make_checked(ir, "profile_count",
                         KIDS(make_index(ir, func_number(plan, members[i]->func)), values_computed(plan, members[i]))));
    if (timed && (next == level->computed.count || !is_timed(plan, level->computed.at[next])))
        PUSH(plan->arena, statements, resume(plan, level));
    return make_block(ir, statements.at, statements.count);
}

const Node *profile_task(Plan *plan, const Level *level, const Node *task)
{
    if (!profiles(plan) || level->on_device || is_nothing(task))
        return task;
    return make_block(plan->ir, KIDS(resume(plan, level), task, enter(plan, WF_RT_NO_FUNC)));
}

const Node *profile_join(Plan *plan, const Level *level, const Node *tasks)
{
    if (!profiles(plan) || level->on_device || is_nothing(tasks))
        return tasks;
    return make_block(plan->ir, KIDS(enter(plan, WF_RT_NO_FUNC), tasks, resume(plan, level)));
}

const Node *profile_memory(Plan *plan, const Producer *producer, const Node *bytes)
{
    if (!profiles(plan))
        return make_nothing(plan->ir);
    return make_checked(plan->ir, "profile_hold", KIDS(make_index(plan->ir, func_number(plan, producer->func)), bytes));
}

/* A Func may be computed in several places. */
static void add_facts(Plan *plan, Nodes *facts, const wf_func *func)
{
    Ir *ir = plan->ir;
    int64_t timer = WF_RT_NO_FUNC, stack_bytes = 0;
    Region needed = empty_region(plan, func->vars.count);
    EACH(item, plan->producers) {
        const Producer *producer = *item;
        if (producer->func != func || is_input(producer))
            continue;
        timer = timer == func_number(plan, func) ? timer : timed_with(plan, producer);
        merge_region(plan, &needed,
                     region_seen_from(plan, &plan->root, producer->store, producer->stored, producer->rank),
                     producer->rank);
        if (producer->storage.is_scoped && !producer->allocate->on_device)
            stack_bytes = max64(stack_bytes, producer->storage.elements->range.max * value_bytes(func));
    }
    const Node *row[WF_RT_FACT_COUNT] = {[WF_RT_FACT_TIMED_WITH] = make_index(ir, timer),
                                         [WF_RT_FACT_NEEDED] = volume(ir, needed, func->vars.count),
                                         [WF_RT_FACT_STACK_BYTES] = make_index(ir, stack_bytes)};
    for (int i = 0; i < WF_RT_FACT_COUNT; i++)
        PUSH(plan->arena, *facts, row[i]);
}

const Node *profile_run(Plan *plan, const Node *loops)
{
    if (!profiles(plan))
        return loops;
    Ir *ir = plan->ir;
    Text names = {.arena = plan->arena};
    Nodes facts = {0};
    EACH(func, plan->program->funcs) {
        text_add(&names, "%s ", (*func)->name);
        add_facts(plan, &facts, *func);
    }
    const Node *begin = make_checked(ir, "profile_begin",
                                     KIDS(node_string(ir, text_string(&names)), make_slots(ir, facts.at, facts.count),
                                          make_index(ir, plan->program->funcs.count)));
    return make_block(ir, KIDS(begin, loops, make_checked(ir, "profile_end", NULL, 0)));
}
