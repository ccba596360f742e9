/* Builds the tree of levels, and decides at which of them each Func is computed and stored.
 *
 * A Func's place is looked up from each of its consumers outwards, so one that is computed inside several
 * specializations, or inlined with its updates, has a Producer in each. */
#include "lowering/plan.h"

#include "lang/analysis.h"

enum { MOST_PRODUCERS = 20000 };

typedef struct Placer {
    Plan *plan;
    Map instances; /* wf_func -> Producers */
    int count;
} Placer;

bool is_within(const Level *inner, const Level *outer)
{
    while (inner->depth > outer->depth)
        inner = inner->parent;
    return inner == outer;
}

int item_of(const Level *level, const Nest *nest)
{
    while (nest != level->nest && nest->producer->compute != level)
        nest = nest->producer->compute->nest;
    return nest == level->nest ? level->computed.count : nest->producer->item;
}

int item_computing(const Level *level, const Producer *producer)
{
    return producer->compute == level ? producer->item : item_of(level, producer->compute->nest);
}

const char *level_loop(const Level *level)
{
    if (!level->axis)
        return "outermost";
    if (level->axis->var)
        return level->axis->var->name;
    return level->axis->kind == LOOP_VECTORIZED ? "lane" : "inner";
}

const char *level_name(Arena *arena, const Level *level)
{
    return level->nest ? arena_format(arena, "loop %s of %s", level_loop(level), level->nest->producer->func->name)
                       : "the root";
}

void each_level(Plan *plan, Level *level, void (*see)(Plan *plan, Level *level))
{
    see(plan, level);
    EACH(producer, level->computed)
        EACH(nest, (*producer)->nests)
            each_level(plan, (*nest)->levels.at[0], see);
    if (next_level(level))
        each_level(plan, next_level(level), see);
}

static const char *place_name(Arena *arena, const Place *place)
{
    if (!place->func)
        return "the root";
    return arena_format(arena, "loop %s of %s", place->var ? place->var->name : "outermost", place->func->name);
}

static bool is_in_stage(const Nest *nest, const Place *place)
{
    return nest->producer->func == place->func && (!place->stage || place->stage->index == nest->index);
}

/* A loop that compute_with shares belongs to both stages, so what is computed at it is computed for each. */
static bool is_shared_with(const Level *level, const Place *place)
{
    const Place *with = level->nest->stage ? &level->nest->stage->compute_with : NULL;
    if (!with || !with->is_set || with->func != place->func ||
        (place->stage && place->stage->index != with->stage->index))
        return false;
    while (level && level->axis && level->axis->var != with->var)
        level = next_level(level);
    return level;
}

/* The nearest level, from `from` outwards, that the place names. */
static Level *find_level(Level *from, const Place *place)
{
    Level *level = from;
    for (; level->nest; level = level->parent) {
        const Nest *nest = level->nest;
        bool named = place->var ? level->axis && level->axis->var == place->var : !level->axis;
        if (named && (is_in_stage(nest, place) || is_shared_with(level, place)))
            return level;
    }
    return place->func ? NULL : level;
}

static _Noreturn void refuse_place(Plan *plan, const wf_func *func, const Nest *consumer)
{
    const Place *place = &func->schedule.compute;
    const char *where = place_name(plan->arena, place);
    if (is_inlined(plan, place->func))
        arena_fail(
            plan->arena, place->site, WF_ERROR_SCHEDULE,
            "the schedule computes %s at %s, but %s is inlined and has no loops; give %s a place with compute_root or "
            "compute_at",
            func->name, where, place->func->name, place->func->name);
    const char *around = "the root";
    for (const Level *level = LAST(consumer->levels); level->nest; level = level->parent)
        if (level->axis && level->axis->var)
            around = arena_format(plan->arena, "%s, %s", level_name(plan->arena, level), around);
    arena_fail(
        plan->arena, place->site, WF_ERROR_SCHEDULE,
        "the schedule computes %s at %s, but %s uses it outside any such loop; the places around that use are %s",
        func->name, where, consumer->producer->func->name, around);
}

static Level *place_storage(Plan *plan, const wf_func *func, Level *inner, const Place *place, const char *verb)
{
    if (!place->is_set)
        return inner;
    Level *level = find_level(inner, place);
    if (!level)
        arena_fail(plan->arena, place->site, WF_ERROR_SCHEDULE,
                   "the schedule %s %s at %s, which is not at or around %s, where it is used; choose that level or one "
                   "outside it",
                   verb, func->name, place_name(plan->arena, place), level_name(plan->arena, inner));
    for (const Level *between = inner; between != level; between = between->parent)
        if (!is_sequential(between))
            arena_fail(
                plan->arena, place->site, WF_ERROR_SCHEDULE,
                "the schedule %s %s outside %s, whose iterations run at once and would race to fill it; keep it at "
                "that "
                "loop or inside it",
                verb, func->name, level_name(plan->arena, between));
    return level;
}

static Producers *instances_of(Placer *placer, const wf_func *func)
{
    Producers *instances = map_get(&placer->instances, func);
    if (!instances) {
        instances = NEW(placer->plan->arena, Producers);
        map_put(placer->plan->arena, &placer->instances, func, instances);
    }
    return instances;
}

static Producer *producer_at(Placer *placer, const wf_func *func, Level *compute)
{
    Plan *plan = placer->plan;
    Producers *instances = instances_of(placer, func);
    EACH(instance, *instances)
        if ((*instance)->compute == compute)
            return *instance;
    if (++placer->count > MOST_PRODUCERS)
        arena_fail(
            plan->arena, func->site, WF_ERROR_LIMIT,
            "the schedule computes Funcs in more than the limit of %d places, %s among them; compute some at the root",
            MOST_PRODUCERS, func->name);
    const BufferArgument *argument = map_get(&plan->first_argument, func);
    Producer *producer = NEW(plan->arena, Producer);
    *producer = (Producer){.func = func, .rank = func->vars.count, .compute = compute};
    producer->argument = argument ? (int)(argument - plan->arguments) : -1;
    producer->store = place_storage(plan, func, compute, &func->schedule.store, "stores");
    producer->allocate = place_storage(plan, func, producer->store, &func->schedule.hoist, "allocates");
    PUSH(plan->arena, *instances, producer);
    return producer;
}

static Use *add_use(Placer *placer, Nest *nest, const wf_func *func)
{
    Plan *plan = placer->plan;
    Producer *producer = map_get(&nest->callees, func);
    if (producer)
        return &LAST(producer->uses);
    Level *level = LAST(nest->levels);
    if (map_get(&plan->first_argument, func))
        level = &plan->root;
    else if (func->schedule.compute.is_set && !(level = find_level(level, &func->schedule.compute)))
        refuse_place(plan, func, nest);
    producer = producer_at(placer, func, level);
    map_put(plan->arena, &nest->callees, func, producer);
    PUSH(plan->arena, producer->uses, (Use){.nest = nest});
    return &LAST(producer->uses);
}

static void add_uses(Placer *placer, Nest *nest)
{
    Plan *plan = placer->plan;
    Nodes calls = collect_nodes(plan->arena, body_expressions(plan->ir, &nest->body), OP_CALL);
    map_put(plan->arena, &nest->callees, nest->producer->func, nest->producer);
    EACH(call, calls) {
        const wf_func *func = (*call)->info;
        Nodes *list = func == nest->producer->func ? &nest->own_calls : &add_use(placer, nest, func)->calls;
        PUSH(plan->arena, *list, *call);
    }
}

static void add_level(Plan *plan, Nest *nest, const Axis *axis)
{
    Level *level = NEW(plan->arena, Level);
    level->parent = nest->levels.count ? LAST(nest->levels) : nest->producer->compute;
    level->nest = nest;
    level->axis = axis;
    level->depth = level->parent->depth + 1;
    level->condition = node_bool(plan->ir, true);
    level->scope = scope_inside(plan->ir, level->depth);
    PUSH(plan->arena, nest->levels, level);
}

static Nest *new_nest(Plan *plan, Producer *producer, const wf_stage *stage, const Node *condition)
{
    Nest *nest = NEW(plan->arena, Nest);
    *nest = (Nest){.producer = producer, .stage = stage, .index = stage ? stage->index : 0, .condition = condition};
    add_level(plan, nest, NULL);
    PUSH(plan->arena, producer->nests, nest);
    return nest;
}

/* Coordinates stay as they are, since every specialization's count towards the bounds, chosen or not. */
static const Node *outside_calls(Rewriter *rewriter, const Node *node)
{
    return node->op == OP_CALL ? node : rewrite_kids(rewriter, node);
}

static void specialize_nodes(Rewriter *facts, Nodes *nodes)
{
    facts->rule = outside_calls;
    UNSHARE(&facts->ir->arena, *nodes);
    EACH(node, *nodes)
        *node = rewrite_node(facts, *node);
}

static void add_nests(Placer *placer, Producer *producer, const wf_stage *stage, const Node *condition)
{
    Plan *plan = placer->plan;
    Ir *ir = plan->ir;
    EACH(special, stage->specializations) {
        const Node *chosen = algebra_value(&plan->algebra, special->condition);
        add_nests(placer, producer, special->stage, make_and(ir, condition, chosen));
        condition = make_and(ir, condition, make_not(ir, chosen));
    }
    if (target_has(plan->target, FEATURE_STRICT_FLOAT))
        stage_check_strict_float(plan->ir, stage);
    if (is_value(condition, false))
        return;
    Nest *nest = new_nest(plan, producer, stage, condition);
    for (int i = stage->loops.count - 1; i >= 0; i--)
        add_level(plan, nest, &stage->axes.at[stage->loops.at[i]]);
    nest->body =
        *algebra_body(&plan->algebra, stage_regrouped(plan->ir, stage, target_has(plan->target, FEATURE_STRICT_FLOAT)));
    if (!is_value(condition, true)) {
        Rewriter facts = rewriter_assuming(ir, producer->compute, condition);
        specialize_nodes(&facts, &nest->body.values);
    }
    add_uses(placer, nest);
}

static void add_extern_nest(Placer *placer, Producer *producer)
{
    Plan *plan = placer->plan;
    Nest *nest = new_nest(plan, producer, NULL, node_bool(plan->ir, true));
    EACH(input, producer->func->external.inputs) {
        if (is_inlined(plan, *input))
            arena_fail(
                plan->arena, (*input)->site, WF_ERROR_SCHEDULE,
                "the schedule inlines %s, but the extern stage %s needs it in a buffer; use compute_root or compute_at",
                (*input)->name, producer->func->name);
        add_use(placer, nest, *input);
    }
}

/* Most likely a place was forgotten, and the pipeline would run slowly with no word of why. */
static void refuse_inlined_loops(Plan *plan, const wf_func *func)
{
    const wf_stage *stage = func->stages.at[0];
    EACH(loop, stage->loops)
        if (stage->axes.at[*loop].kind != LOOP_SERIAL)
            arena_fail(
                plan->arena, stage->axes.at[*loop].site, WF_ERROR_SCHEDULE,
                "the schedule inlines %s, so it has no loop to vectorize, unroll or run in parallel; give it a place "
                "with compute_at or compute_root",
                func->name);
}

static void check_schedule(Plan *plan, const wf_func *func)
{
    if (is_inlined(plan, func))
        refuse_inlined_loops(plan, func);
    const FuncSchedule *schedule = &func->schedule;
    const Place *places[] = {&schedule->compute, &schedule->store, &schedule->hoist};
    for (int i = 0; i < COUNT_OF(places); i++) {
        if (places[i]->func && map_get(&plan->first_argument, func))
            arena_fail(
                plan->arena, places[i]->site, WF_ERROR_SCHEDULE,
                "the schedule puts %s at %s, but an output is computed and stored at the root; place a wrapper from "
                "`in` "
                "there instead",
                func->name, place_name(plan->arena, places[i]));
        if (places[i]->is_set && is_inlined(plan, func))
            arena_fail(plan->arena, places[i]->site, WF_ERROR_SCHEDULE,
                       "the schedule stores %s, but also inlines it; give it a place with compute_at or compute_root",
                       func->name);
    }
}

static void order_items(Plan *plan, Level *level)
{
    (void)plan;
    Producer **items = level->computed.at;
    for (int low = 0, high = level->computed.count - 1; low <= high; low++, high--) {
        Producer *swapped = items[low];
        items[low] = items[high];
        items[high] = swapped;
        items[low]->item = low;
        items[high]->item = high;
    }
}

void plan_placement(Plan *plan)
{
    Placer placer = {.plan = plan};
    plan->root.condition = node_bool(plan->ir, true);
    plan->root.scope = scope_inside(plan->ir, 0);
    EACH(output, plan->program->outputs)
        producer_at(&placer, *output, &plan->root);
    for (int i = plan->program->funcs.count - 1; i >= 0; i--) {
        const wf_func *func = plan->program->funcs.at[i];
        check_schedule(plan, func);
        EACH(instance, *instances_of(&placer, func)) {
            Producer *producer = *instance;
            PUSH(plan->arena, plan->producers, producer);
            if (is_input(producer))
                continue;
            PUSH(plan->arena, producer->compute->computed, producer);
            plan->has_async |= func->schedule.async.is_set;
            if (func->kind == FUNC_EXTERN)
                add_extern_nest(&placer, producer);
            EACH(stage, func->stages)
                add_nests(&placer, producer, *stage, node_bool(plan->ir, true));
        }
    }
    each_level(plan, &plan->root, order_items);
}
