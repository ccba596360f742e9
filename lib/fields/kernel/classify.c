/* What an update's definition and schedule allow: in which order it may run, and what must be checked before it does.
 */
#include "fields/queue.h"
#include "lang/analysis.h"
#include "lang/builtins.h"

static bool has_schedule(const wf_stage *stage)
{
    bool is_scheduled = stage->splits.count || stage->reordered.is_set || stage->gpu_single_thread.is_set;
    EACH(axis, stage->axes)
        is_scheduled |= axis->has_kind;
    return is_scheduled;
}

static void check_directives(Arena *arena, const Update *update)
{
    const wf_stage *stage = update->stage;
    const char *directive = stage->specializations.count ? "specialize"
                            : stage->compute_with.is_set ? "compute_with"
                            : stage->prefetches.count    ? "prefetch"
                            : stage->is_factored         ? "rfactor"
                                                         : NULL;
    if (directive)
        arena_fail(arena, stage->definition.site, WF_ERROR_SCHEDULE,
                   "the schedule gives %s %s, which no update in a kernel takes%s", stage_name(arena, stage), directive,
                   stage->is_factored ? "; with atomic(), each loop keeps partial results by itself" : "");
}

static Order find_order(Arena *arena, Update *update)
{
    Definition definition = update->stage->definition;
    definition.domain.count = definition.domain.capacity = 0;
    for (int i = 0; i < update->stage->definition.domain.count; i++)
        if (!update->active || i != update->active->rank) /* a cell's coordinates give its block */
            PUSH(arena, definition.domain, update->stage->definition.domain.at[i]);
    const wf_stage *plain = stage_new(target_of(update), update->stage->index, definition);
    bool collides = false;
    for (int axis = 0; axis < plain->axes.count; axis++)
        collides |= stage_axis_collides(&update->program->context->ir, plain, axis);
    Reduction reduction = stage_reduction(arena, plain);
    bool rounds =
        is_float(definition.values.at[0]->type) && target_has(&update->kernel->queue->target, FEATURE_STRICT_FLOAT);
    bool is_asked = definition.domain.count && (update->stage->atomic || update->stage->reduce_per_block);
    if (reduction.commutes)
        update->fold = reduction.folds[0];
    if (reduction.commutes && !rounds && (collides || is_asked))
        return ORDER_FOLD;
    if (collides && update->active && !reduction.commutes && !update->stage->allow_race_conditions && !update->forward)
        arena_fail(arena, definition.site, WF_ERROR_DEFINITION,
                   "active cells have no order, but in %s one of them may write an element that another uses; write to "
                   "another field, or make it a sum, a min or the like",
                   stage_name(arena, update->stage));
    return collides ? ORDER_FIXED : ORDER_FREE;
}

static void check_active_loops(Arena *arena, const Update *update)
{
    const wf_stage *stage = update->stage;
    if (update->order == ORDER_FREE || stage->allow_race_conditions || update->is_atomic)
        return;
    EACH(loop, stage->loops) {
        const Axis *axis = &stage->axes.at[*loop];
        if (axis->is_reduction && axis->kind != LOOP_SERIAL && axis->kind != LOOP_UNROLLED)
            arena_fail(
                arena, axis->site, WF_ERROR_SCHEDULE,
                "the schedule runs the iterations of the loop %s of %s at once, but several cells may update one "
                "element; %s",
                axis_name(arena, stage, *loop), stage_name(arena, stage),
                update->order == ORDER_FOLD ? "use atomic()" : "with strict_float, keep the loop serial");
    }
}

/* On a CPU, a fold whose element changes with the innermost loop is faster on one core than with atomics. */
static void choose_parallelism(Arena *arena, Update *update)
{
    const wf_stage *stage = update->stage;
    bool is_asked = stage->atomic || stage->reduce_per_block, scatters = false;
    EACH(coordinate, stage->definition.coordinates)
        scatters |= stage->definition.domain.count &&
                    node_contains(arena, *coordinate, stage->definition.domain.at[0].var->node);
    bool is_worthwhile = !scatters || update->kernel->queue->target.gpu;
    update->is_scheduled = has_schedule(stage);
    update->is_atomic = update->order == ORDER_FOLD && (is_asked || (!update->is_scheduled && is_worthwhile));
    update->is_parallel = update->order == ORDER_FREE || update->is_atomic;
    if (update->active) {
        check_active_loops(arena, update);
        return;
    }
    stage_check_dependences(&update->program->context->ir, stage);
    if (target_has(&update->kernel->queue->target, FEATURE_STRICT_FLOAT))
        stage_check_strict_float(&update->program->context->ir, stage);
}

/* A pure Var runs over the whole target. */
static void add_pure_spans(Arena *arena, Update *update)
{
    Definition *definition = &update->stage->definition;
    wf_func *target = target_of(update);
    UNSHARE(arena, definition->domain);
    EACH(axis, update->stage->axes)
        for (int d = 0; axis->root && !axis->is_reduction && d < definition->coordinates.count; d++)
            if (definition->coordinates.at[d] == axis->root->node) {
                PUSH(arena, definition->domain,
                     (Span){axis->root, shape_node(target, OP_DIM_MIN, d), shape_node(target, OP_DIM_EXTENT, d)});
                update->pure_loops++;
                break;
            }
}

static bool runs_over(const Update *update, int dimension)
{
    const Definition *definition = &update->stage->definition;
    EACH(span, definition->domain)
        if (definition->coordinates.at[dimension] == span->var->node)
            return span->min == shape_node(target_of(update), OP_DIM_MIN, dimension) &&
                   span->extent == shape_node(target_of(update), OP_DIM_EXTENT, dimension);
    return false;
}

static bool stays_inside(const Update *update)
{
    const wf_layout *layout = target_layout(update);
    bool inside = true;
    for (int a = 0; a < target_of(update)->vars.count; a++) {
        Range range = coordinate_range(update, update->stage->definition.coordinates.at[a], NULL);
        inside &= runs_over(update, a) ||
                  (layout && range.min >= layout->min[a] && range.max < (int64_t)layout->min[a] + layout->extent[a]);
    }
    return inside;
}

/* Then the bounds that lowering infers for the write are exact. */
static bool writes_a_box(Ir *ir, const Update *update)
{
    const Definition *definition = &update->stage->definition;
    bool is_box = !definition->predicates.count && !listed_layout(update);
    EACH(coordinate, definition->coordinates) {
        Linear sum;
        read_coordinate(ir, &sum, *coordinate);
        EACH_TERM(term, &sum)
            is_box &= !term->atom->count && term->atom->op != OP_CALL;
    }
    return is_box;
}

static void judge_write(Ir *ir, Update *update)
{
    const Definition *definition = &update->stage->definition;
    const wf_layout *layout = target_layout(update);
    bool covers = !definition->predicates.count && update->order == ORDER_FREE, inside = stays_inside(update);
    update->is_own = layout && layout == listed_layout(update);
    for (int a = 0; a < definition->coordinates.count; a++) {
        update->is_own &=
            a < definition->domain.count && definition->coordinates.at[a] == definition->domain.at[a].var->node;
        covers &= runs_over(update, a);
        for (int b = 0; b < a; b++)
            covers &= definition->coordinates.at[a] != definition->coordinates.at[b];
    }
    covers &= definition->domain.count == definition->coordinates.count + (update->active != NULL);
    if (layout && !update->is_own)
        update->needs_marks = layout->last_sparse >= 0 || (!inside && !(is_plain(layout) && writes_a_box(ir, update)));
    update->can_fail = !inside && !update->needs_marks;
    update->overwrites = covers && !update->needs_marks && (update->is_own || !listed_layout(update));
    if (update->deactivates && layout && layout->last_sparse < 0)
        arena_fail(&ir->arena, definition->site, WF_ERROR_DEFINITION,
                   "the field '%s' has no pointer or bitmasked level, so it cannot be deactivated",
                   target_of(update)->name);
}

/* Cells are marked before any is written, so where they are cannot depend on what the update itself writes. */
static void check_marking(Arena *arena, const Update *update)
{
    const wf_stage *stage = update->stage;
    Nodes calls = collect_nodes(arena, steering_of(update), OP_CALL);
    EACH(call, calls)
        if (update->needs_marks && update->order != ORDER_FREE && !update->deactivates && !update->forward &&
            func_of(*call) == stage->func)
            arena_fail(
                arena, stage->definition.site, WF_ERROR_DEFINITION,
                "which cells %s writes depends on values that it changes, so they cannot be checked and activated "
                "first; decide by another field",
                stage_name(arena, stage));
}

void update_classify(Update *update)
{
    Ir *ir = &update->program->context->ir;
    const Definition *definition = &update->stage->definition;
    check_directives(&ir->arena, update);
    update->deactivates = definition->values.at[0]->op == OP_INACTIVE;
    if (!update->deactivates && (definition_expressions(ir, definition)->flags & HAS_UNDEF))
        arena_fail(&ir->arena, definition->site, WF_ERROR_DEFINITION,
                   "%s uses undef, which no update in a kernel can; choose cells with `where`",
                   stage_name(&ir->arena, update->stage));
    if (update->deactivates) {
        update->is_scheduled = has_schedule(update->stage);
        update->is_parallel = true;
    } else {
        update->order = find_order(&ir->arena, update);
        choose_parallelism(&ir->arena, update);
    }
    add_pure_spans(&ir->arena, update);
    judge_write(ir, update);
    check_marking(&ir->arena, update);
}
