#include "lowering/emit.h"
#include "runtime/abi.h"

/* One level as one thread runs it. */
typedef struct Run {
    Plan *plan;
    const Level *level;
    const Producer *thread;
    Producers *born, *dead; /* for each item: heap storage to allocate before it, and to free after it */
} Run;

static const Producer *allocating_thread(const Producer *producer)
{
    return thread_running(producer->nests.at[0], producer->allocate, producer->allocate->depth);
}

const Node *nest_condition(Plan *plan, const Nest *nest)
{
    return make_and(plan->ir, make_and(plan->ir, nest->producer->needed, nest->region.used), nest->condition);
}

const Node *emit_iterations(Plan *plan, const Level *level, const Node *counter, const Node *body)
{
    if (!counter || loop_of(counter)->kind != LOOP_PARALLEL)
        return counter ? make_for(plan->ir, counter, body) : body;
    const Node *loop = profile_join(plan, level, make_for(plan->ir, counter, profile_task(plan, level, body)));
    return make_block(plan->ir, KIDS(loop, trace_region(plan, level, WF_TRACE_JOIN, level->nest->producer)));
}

const Node *emit_loop(Plan *plan, const Level *level, const Producer *thread)
{
    const Node *body = make_if(plan->ir, level->condition, emit_level(plan, level, thread));
    body = emit_iterations(plan, level, level->counter, body);
    if (!starts_kernel(level))
        return body;
    Loop *kernel = NEW(plan->arena, Loop);
    *kernel = (Loop){.func = level->nest->producer->func->name, .depth = level->depth};
    return make_op(plan->ir, OP_KERNEL, TYPE_VOID, 0, kernel, KIDS(body));
}

const Node *emit_nest(Plan *plan, const Nest *nest, const Producer *thread)
{
    const Node *loops = emit_loop(plan, nest->levels.at[0], thread);
    if (!is_value(nest->condition, true)) {
        Rewriter facts = rewriter_assuming(plan->ir, nest->producer->compute, nest->condition);
        loops = rewrite_node(&facts, loops);
    }
    loops = is_nothing(loops) ? loops : make_block(plan->ir, KIDS(emit_views(plan, nest, !thread), loops));
    return make_if(plan->ir, nest_condition(plan, nest), loops);
}

/* A failed check starts the run over in the general variant, unless a buffer may have been updated in place. */
static bool can_retry(const Plan *plan)
{
    EACH(output, plan->program->outputs)
        EACH(definition, (*output)->definitions) {
            if (definition->writes.count)
                return false;
            EACH(value, definition->values)
                if (((*value)->flags & HAS_UNDEF) && (*output)->definitions.count > 1)
                    return false;
        }
    return is_fast(plan);
}

static const Node *emit_produce(Plan *plan, Producer *const *members, int count)
{
    Ir *ir = plan->ir;
    const Producer *first = members[0];
    Nodes statements = {0};
    for (int i = 0; i < count; i++) {
        PUSH(plan->arena, statements, emit_checks(plan, &members[i]->checks, can_retry(plan)));
        PUSH(plan->arena, statements, trace_region(plan, first->compute, WF_TRACE_PRODUCE, members[i]));
    }
    const Node *stages = emit_group(plan, members, count);
    if (first->miss)
        stages = make_block(ir, KIDS(stages, emit_remember(plan, first)));
    stages = profile_production(plan, members, count, stages);
    if (!first->compute->nest)
        stages = make_op(ir, OP_TASK, TYPE_VOID, 0, first->func->name, KIDS(stages));
    PUSH(plan->arena, statements, first->fork ? emit_async_produce(plan, first, stages) : stages);
    return make_block(ir, statements.at, statements.count);
}

/* The nest at this level that leads towards where the thread's Func is computed. */
static const Nest *nest_towards(const Level *level, const Producer *thread)
{
    const Nest *nest = thread->compute->nest;
    while (nest != level->nest && nest->producer->compute != level)
        nest = nest->producer->compute->nest;
    return nest;
}

static const Node *emit_inner(const Run *run)
{
    Plan *plan = run->plan;
    const Level *level = run->level;
    const Nest *nest = level->nest;
    const Node *inner = make_nothing(plan->ir);
    if (copies_at(level) && !run->thread)
        inner = emit_copy_stage(plan, level);
    else if (next_level(level))
        inner = emit_loop(plan, next_level(level), run->thread);
    else if (nest && !run->thread)
        inner = nest->stage ? emit_stores(plan, nest) : emit_extern_call(plan, nest);
    return make_if(plan->ir, past_rewind(plan->ir, level), inner);
}

static const Node *emit_item(const Run *run, int item, int count)
{
    const Level *level = run->level;
    const Producer *thread = run->thread;
    bool passes_through = thread && thread->compute != level;
    int towards = passes_through ? item_computing(level, thread) : -1;
    if (item == level->computed.count)
        return !thread || towards == item ? emit_inner(run) : make_nothing(run->plan->ir);
    Producer *const *members = level->computed.at + item;
    if ((members[0]->fork ? members[0] : members[0]->thread) == thread)
        return emit_produce(run->plan, members, count);
    if (item <= towards && towards < item + count)
        return emit_nest(run->plan, nest_towards(level, thread), thread);
    return make_nothing(run->plan->ir);
}

static int group_size(const Level *level, int item)
{
    int end = item + 1;
    while (end < level->computed.count && level->computed.at[end]->group == level->computed.at[item]->group)
        end++;
    return end - item;
}

/* The next thread that this one starts before the item, and has not started yet. */
static const Producer *next_fork(const Run *run, int item, int count, Map *started)
{
    for (int i = run->level->forked.count - 1; i >= 0; i--) {
        const Producer *forked = run->level->forked.at[i];
        if (forked->thread == run->thread && item_computing(run->level, forked) < item + count &&
            map_add(run->plan->arena, started, forked))
            return forked;
    }
    return NULL;
}

static const Node *emit_items(const Run *run, int item, Map *started)
{
    Plan *plan = run->plan;
    const Level *level = run->level;
    Nodes statements = {0};
    for (int count = 0; item <= level->computed.count; item += count) {
        count = group_size(level, item);
        const Producer *forked = started ? next_fork(run, item, count, started) : NULL;
        if (forked) {
            Run side = {plan, level, forked, NULL, NULL};
            const Node *fork = emit_fork(plan, forked, profile_task(plan, level, emit_items(&side, item, NULL)),
                                         profile_task(plan, level, emit_items(run, item, started)));
            PUSH(plan->arena, statements, profile_join(plan, level, fork));
            break;
        }
        for (int i = item; i < item + count; i++) {
            if (run->born)
                add_allocations(plan, &statements, &run->born[i], false);
            PUSH(plan->arena, statements, emit_waits(plan, level, run->thread, i));
        }
        PUSH(plan->arena, statements, emit_item(run, item, count));
        for (int i = item; i < item + count; i++) {
            PUSH(plan->arena, statements, emit_returns(plan, level, run->thread, i));
            if (run->dead)
                add_allocations(plan, &statements, &run->dead[i], true);
        }
    }
    return make_block(plan->ir, statements.at, statements.count);
}

/* Heap storage lives from the item that fills it to the last that reads it, or else for the whole iteration. */
static void plan_lifetime(Run *run, Producer *producer, Producers *throughout)
{
    Arena *arena = run->plan->arena;
    const Level *level = run->level;
    if (level->forked.count || producer->miss) {
        PUSH(arena, *throughout, producer);
        return;
    }
    int first = item_computing(level, producer), last = first;
    EACH(use, producer->uses)
        last = item_of(level, use->nest) > last ? item_of(level, use->nest) : last;
    PUSH(arena, run->born[first], producer);
    PUSH(arena, run->dead[last], producer);
}

static void add_realizations(const Run *run, Nodes *statements, wf_trace_kind kind)
{
    const Level *level = run->level;
    for (int i = run->plan->producers.count - 1; i >= 0 && level->allocates; i--) {
        const Producer *producer = run->plan->producers.at[i];
        if (producer->store == level && is_traced(run->plan, producer, kind) &&
            (is_input(producer) ? NULL : thread_running(producer->nests.at[0], level, level->depth)) == run->thread)
            PUSH(run->plan->arena, *statements, trace_region(run->plan, level, kind, producer));
    }
}

const Node *emit_level(Plan *plan, const Level *level, const Producer *thread)
{
    Ir *ir = plan->ir;
    int items = level->computed.count + 1;
    Run run = {plan, level, thread, NEW_ARRAY(plan->arena, Producers, items), NEW_ARRAY(plan->arena, Producers, items)};
    Producers throughout = {0};
    EACH(producer, level->allocated)
        if (!(*producer)->storage.is_scoped && allocating_thread(*producer) == thread)
            plan_lifetime(&run, *producer, &throughout);

    Nodes statements = {0};
    add_allocations(plan, &statements, &throughout, false);
    PUSH(plan->arena, statements, emit_progress(plan, level, thread));
    EACH(producer, level->computed)
        if ((*producer)->miss && (*producer)->thread == thread)
            PUSH(plan->arena, statements, emit_recall(plan, *producer));
    if (!thread && !plan->target->gpu)
        PUSH(plan->arena, statements, emit_prefetches(plan, level));
    add_realizations(&run, &statements, WF_TRACE_REALIZE);
    PUSH(plan->arena, statements, emit_items(&run, 0, &(Map){0}));
    add_realizations(&run, &statements, WF_TRACE_RELEASE);
    add_allocations(plan, &statements, &throughout, true);

    const Node *body = make_block(ir, statements.at, statements.count);
    EACH(producer, level->allocated) {
        const Storage *storage = &(*producer)->storage;
        for (int i = 0;
             storage->is_scoped && allocating_thread(*producer) == thread && i < (*producer)->func->types.count; i++)
            body = make_op(ir, OP_ALLOCATE, TYPE_VOID, 0, NULL,
                           KIDS(pointer_on(*producer, i, level->on_device ? SIDE_DEVICE : SIDE_HOST),
                                allocated_elements(plan, *producer), body));
    }
    return body;
}

const Node *emit_entry(Plan *plan, const Node *only_check)
{
    Ir *ir = plan->ir;
    const Node *prologue = make_block(ir, plan->prologue.at, plan->prologue.count);
    if (plan->variant->mode == MODE_QUERY)
        return make_block(ir, KIDS(prologue, emit_query(plan)));
    check_overlaps(plan);
    check_tracing(plan);
    const Node *stop = make_select(ir, make_with(ir, OP_EQ, only_check, 0), node_int(ir, TYPE_INT(32), WF_OK),
                                   node_int(ir, TYPE_INT(32), WF_RT_CHECKED));
    return make_block(
        ir, KIDS(prologue, emit_checks(plan, &plan->ranges, true), emit_checks(plan, &plan->promises, is_fast(plan)),
                 emit_checks(plan, &plan->checks, is_fast(plan)), make_op(ir, OP_CHECK, TYPE_VOID, 0, NULL, KIDS(stop)),
                 profile_run(plan, emit_level(plan, &plan->root, NULL))));
}
