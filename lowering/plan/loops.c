/* Every loop counts from 0, and a Var is its region's min plus what the splits make of the counters. A tail either
 * shifts its last piece inwards, or is guarded by ending the loops early. */
#include "lowering/plan.h"

#include "ir/index.h"
#include "ir/node.h"
#include "lang/analysis.h"

enum { MOST_UNROLLED = 1024 };

int pure_dimension(const wf_stage *stage, const Axis *axis)
{
    for (int d = 0; axis->root && !axis->is_reduction && d < stage->definition.coordinates.count; d++)
        if (stage->definition.coordinates.at[d] == axis->root->node)
            return d;
    return -1;
}

bool is_pure_throughout(const Producer *producer, int dim)
{
    EACH(nest, producer->nests) {
        bool pure = !(*nest)->stage;
        for (int axis = 0; (*nest)->stage && axis < (*nest)->stage->axes.count; axis++)
            pure |= pure_dimension((*nest)->stage, &(*nest)->stage->axes.at[axis]) == dim;
        if (!pure)
            return false;
    }
    return true;
}

static int axis_number(const Level *level)
{
    return (int)(level->axis - level->nest->stage->axes.at);
}

/* Or 0 if only the run knows it. */
static int64_t constant_factor(Plan *plan, const Split *split)
{
    if (split->is_fuse || collect_nodes(plan->arena, split->factor, OP_PARAM).count ||
        collect_nodes(plan->arena, split->factor, OP_DIM_EXTENT).count ||
        collect_nodes(plan->arena, split->factor, OP_DIM_MIN).count)
        return 0;
    const Node *factor = algebra_lift(&plan->algebra, split->factor);
    return is_const(factor) ? factor->value : 0;
}

static const Split *split_of(const wf_stage *stage, int axis)
{
    EACH(split, stage->splits)
        if (split->is_fuse ? split->inner == axis || split->outer == axis : split->whole == axis)
            return split;
    return NULL;
}

/* Whether anything gains from the inner loop's extent being constant. With no nest, it goes by the stage alone. */
static bool wants_whole_pieces(const wf_stage *stage, const Nest *nest, const Split *split)
{
    const Axis *inner = &stage->axes.at[split->inner];
    /* A thread too many costs nothing, and threads that overlapped in shared memory would race. */
    if (inner->kind >= LOOP_GPU_BLOCKS || (nest && nest->producer->allocate->has_threads))
        return false;
    if (split_of(stage, split->inner) || inner->kind == LOOP_VECTORIZED || inner->kind == LOOP_UNROLLED ||
        split->tail == TAIL_SHIFT_INWARDS)
        return true;
    for (int i = 1; nest && nest->levels.at[i]->axis != inner; i++)
        if (nest->levels.at[i]->computed.count)
            return true;
    return false;
}

/* Marks the splits of the axis that can shift, given that it has at most `room` values, and returns how many it needs
 * for that. Below a guard everything is guarded, which keeps the guard linear. */
static int64_t choose_shifts(Plan *plan, const wf_stage *stage, Nest *nest, int axis, int64_t room)
{
    const Split *split = split_of(stage, axis);
    int64_t factor = split ? constant_factor(plan, split) : 0;
    if (factor <= 0 || factor > room || split->tail == TAIL_GUARD_WITH_IF || !wants_whole_pieces(stage, nest, split))
        return 1;
    if (nest)
        nest->edges[split - stage->splits.at] = EDGE_SHIFT;
    choose_shifts(plan, stage, nest, split->inner, factor);
    int64_t pieces = choose_shifts(plan, stage, nest, split->outer, (room - 1) / factor + 1);
    return max64(factor, (pieces - 1) * factor + 1);
}

int64_t narrowest_output(Plan *plan, const wf_func *func, int dim)
{
    const wf_stage *stage = func->stages.count ? func->stages.at[0] : NULL;
    const DimSchedule *schedule = &func->schedule.dims[dim];
    if (!stage || stage->specializations.count || schedule->bound_extent.value || schedule->promised_extent.value)
        return 1;
    for (int axis = 0; axis < stage->axes.count; axis++)
        if (pure_dimension(stage, &stage->axes.at[axis]) == dim)
            return choose_shifts(plan, stage, NULL, axis, INT32_MAX);
    return 1;
}

static void shift_tails(Plan *plan, Nest *nest, int axis, int dim)
{
    Ir *ir = plan->ir;
    Interval *interval = &nest->region.dims[dim];
    int64_t room = min64(largest_difference(interval->max, interval->min), INT32_MAX - 1) + 1;
    /* In a window, a pure stage that reached further would undo finished updates. */
    if ((nest->producer->exact_dims >> dim & 1) || (nest->producer->slides && nest->producer->func->stages.count > 1))
        room = -max64(largest_difference(interval->min, interval->max), -INT32_MAX) + 1;
    const Node *last = make_with(ir, OP_ADD, interval->min, choose_shifts(plan, nest->stage, nest, axis, room) - 1);
    if (is_output(nest->producer))
        plan_assume(plan, nest->condition, make_le(ir, last, interval->max));
    else if (largest_difference(last, interval->max) > 0)
        interval->max = make_max(ir, interval->max, last);
}

Interval domain_interval(Plan *plan, const wf_stage *stage, const wf_var *var)
{
    Ir *ir = plan->ir;
    const Span *span = stage->definition.domain.at;
    while (span->var != var)
        span++;
    const Node *min = algebra_lift(&plan->algebra, span->min), *extent = algebra_lift(&plan->algebra, span->extent);
    return interval_between(min, make_with(ir, OP_SUB, make_add(ir, min, extent), 1));
}

static Interval span_interval(Plan *plan, Nest *nest, const wf_var *var)
{
    Ir *ir = plan->ir;
    Interval interval = domain_interval(plan, nest->stage, var);
    const Node *nonempty = make_le(ir, interval.min, interval.max);
    if (is_fast(plan) && !is_const(nonempty))
        plan_assume(plan, node_bool(ir, true), nonempty);
    else
        nest->region.used = make_and(ir, nest->region.used, nonempty);
    return interval;
}

static const Node *split_factor(Plan *plan, const Nest *nest, const Split *split)
{
    Ir *ir = plan->ir;
    const Node *factor = algebra_lift(&plan->algebra, split->factor), *one = make_index(ir, 1);
    const char *message =
        arena_format(plan->arena, "the schedule splits a loop of %s by {}, but a factor must be positive",
                     nest->producer->func->name);
    if (is_const(factor) && factor->value < 1)
        arena_fail(plan->arena, split->site, WF_ERROR_SCHEDULE,
                   "the schedule splits a loop of %s by %lld, but a factor must be positive",
                   nest->producer->func->name, (long long)factor->value);
    add_check(plan, &plan->promises, nest->condition,
              new_check(plan, make_le(ir, one, factor), WF_ERROR_SCHEDULE, split->site, message, KIDS(factor)));
    return make_max(ir, factor, one);
}

/* Nobody can see past the edge of any other Func, so there the compiler's own tail serves as well. */
static bool rounds_up_output(Plan *plan, const Nest *nest, const Split *split, const Node *factor, const Node *divides)
{
    const Axis *whole = &nest->stage->axes.at[split->whole];
    if (split->tail != TAIL_ROUND_UP || !is_output(nest->producer) || pure_dimension(nest->stage, whole) < 0 ||
        plan->variant->mode == MODE_QUERY)
        return false;
    const char *message =
        arena_format(plan->arena, "output %s has extent {} in %s, but the schedule rounds it up to a multiple of {}",
                     nest->producer->func->name, whole->root->name);
    add_check(
        plan, &plan->promises, make_and(plan->ir, nest->condition, nest->region.used),
        new_check(plan, divides, WF_ERROR_BOUNDS, split->site, message, KIDS(nest->extents[split->whole], factor)));
    return true;
}

static void check_count(Plan *plan, const Nest *nest, Setting setting)
{
    const Node *count = algebra_value(&plan->algebra, setting.value);
    const char *message =
        arena_format(plan->arena, "the schedule's rfactor of %s has a loop of {} points, and the limit is %d",
                     nest->producer->func->name, INT32_MAX);
    add_check(plan, &plan->promises, nest->condition,
              new_check(plan, make_with(plan->ir, OP_LE, count, INT32_MAX), WF_ERROR_LIMIT, setting.site, message,
                        KIDS(count)));
}

static void apply_split(Plan *plan, Nest *nest, const Split *split)
{
    Ir *ir = plan->ir;
    const Node **extents = nest->extents;
    if (split->is_fuse) {
        extents[split->whole] = make_mul(ir, extents[split->inner], extents[split->outer]);
        return;
    }
    const Node *factor = split_factor(plan, nest, split), *whole = extents[split->whole];
    extents[split->inner] = factor;
    extents[split->outer] = make_with(ir, OP_ADD, make_div(ir, make_with(ir, OP_SUB, whole, 1), factor), 1);
    const Node *divides = make_with(ir, OP_EQ, make_mod(ir, whole, factor), 0);
    if (is_value(divides, true) || rounds_up_output(plan, nest, split, factor, divides))
        nest->edges[split - nest->stage->splits.at] = EDGE_EXACT;
}

/* The values of one axis while the deeper loops run. */
typedef struct Reach {
    const Node *first, *last;
    bool whole;
} Reach;

typedef struct Unsplit {
    Reach *axes;
    Nodes guards; /* each holds if the iteration has any point inside the region */
    bool guarded; /* they are known to hold, so a single point needs no clamp */
} Unsplit;

static Reach whole_axis(Ir *ir, const Nest *nest, int axis)
{
    return (Reach){make_index(ir, 0), make_with(ir, OP_SUB, nest->extents[axis], 1), true};
}

static void undo_fuse(Ir *ir, const Nest *nest, const Split *split, Reach *axes)
{
    Reach fused = axes[split->whole];
    axes[split->inner] = whole_axis(ir, nest, split->inner);
    axes[split->outer] = whole_axis(ir, nest, split->outer);
    if (fused.whole)
        return;
    const Node *width = make_with(ir, OP_MAX, nest->extents[split->inner], 1);
    axes[split->outer] = (Reach){make_div(ir, fused.first, width), make_div(ir, fused.last, width), false};
    if (fused.first == fused.last)
        axes[split->inner] = (Reach){make_mod(ir, fused.first, width), make_mod(ir, fused.first, width), false};
}

static void undo_split(Ir *ir, const Nest *nest, const Split *split, Unsplit *state)
{
    Reach outer = state->axes[split->outer], inner = state->axes[split->inner],
          all = whole_axis(ir, nest, split->whole);
    state->axes[split->whole] = all;
    if (outer.whole && inner.whole)
        return;
    LoopTail edge = nest->edges[split - nest->stage->splits.at];
    const Node *factor = nest->extents[split->inner];
    const Node *first = make_mul(ir, outer.first, factor), *last = make_mul(ir, outer.last, factor);
    if (edge == EDGE_SHIFT) {
        const Node *latest = make_sub(ir, nest->extents[split->whole], factor);
        first = make_min(ir, first, latest);
        last = make_min(ir, last, latest);
    }
    first = make_add(ir, first, inner.first);
    last = make_add(ir, last, inner.last);
    if (edge == EDGE_GUARD) {
        PUSH(&ir->arena, state->guards, make_le(ir, first, all.last));
        last = first == last && state->guarded ? last : make_min(ir, last, all.last);
    }
    state->axes[split->whole] = (Reach){first, last, false};
}

static Unsplit unsplit(Plan *plan, const Level *level, bool guarded)
{
    Ir *ir = plan->ir;
    const Nest *nest = level->nest;
    const wf_stage *stage = nest->stage;
    Unsplit state = {.axes = NEW_ARRAY(plan->arena, Reach, stage->axes.count), .guarded = guarded};
    for (int i = 1; i < nest->levels.count; i++) {
        const Level *loop = nest->levels.at[i];
        const Node *value = loop->counter ? loop->counter : make_index(ir, 0);
        int axis = axis_number(loop);
        bool single = is_value(nest->extents[axis], 1);
        state.axes[axis] = loop->depth <= level->depth ? (Reach){value, value, single} : whole_axis(ir, nest, axis);
    }
    for (int i = stage->splits.count - 1; i >= 0; i--) {
        if (stage->splits.at[i].is_fuse)
            undo_fuse(ir, nest, &stage->splits.at[i], state.axes);
        else
            undo_split(ir, nest, &stage->splits.at[i], &state);
    }
    return state;
}

static Interval root_interval(Ir *ir, const Nest *nest, const Unsplit *state, int axis)
{
    const Node *min = nest->roots[axis].min;
    return interval_between(make_add(ir, min, state->axes[axis].first), make_add(ir, min, state->axes[axis].last));
}

static void bind_points(Plan *plan, const Nest *nest, const Unsplit *state, Rewriter *rewriter)
{
    for (int axis = 0; axis < nest->stage->axes.count; axis++) {
        Interval interval = nest->roots[axis].min ? root_interval(plan->ir, nest, state, axis) : (Interval){0};
        if (is_point(interval))
            rewrite_as(rewriter, algebra_symbol(&plan->algebra, nest->stage->axes.at[axis].root), interval.min);
    }
}

void bind_coordinates(Plan *plan, const Nest *nest, Rewriter *rewriter)
{
    Unsplit state = unsplit(plan, LAST(nest->levels), true);
    bind_points(plan, nest, &state, rewriter);
}

/* A guard in a loop's bounds shows in its counter, but one in a condition would be lost to the outer levels. */
static bool guards_are_bounds(const Level *level)
{
    for (const Level *outer = level; outer->nest == level->nest; outer = outer->parent)
        if (!is_value(outer->condition, true))
            return false;
    return true;
}

static bool fuses_varying_extents(const Nest *nest)
{
    EACH(split, nest->stage->splits)
        if (split->is_fuse && nest->extents[split->whole]->loops)
            return true;
    return false;
}

void bind_intervals(Plan *plan, const Level *level, Scope *scope)
{
    Ir *ir = plan->ir;
    const Nest *nest = level->nest;
    Unsplit state = unsplit(plan, level, guards_are_bounds(level));
    for (int axis = 0; axis < nest->stage->axes.count; axis++) {
        if (!nest->roots[axis].min)
            continue;
        Interval interval = root_interval(ir, nest, &state, axis);
        /* Outer levels would pair the longest fused loop with the narrowest row, but for these limits. */
        if (fuses_varying_extents(nest)) {
            const Node *low = interval_of(&plan->root.scope, nest->roots[axis].min).min;
            const Node *high = interval_of(&plan->root.scope, nest->roots[axis].max).max;
            interval =
                interval_between(make_clamp(ir, interval.min, low, high), make_clamp(ir, interval.max, low, high));
        }
        scope_bind(scope, algebra_symbol(&plan->algebra, nest->stage->axes.at[axis].root), interval);
    }
}

const Node *past_rewind(Ir *ir, const Level *level)
{
    return level->rewind ? make_le(ir, make_index(ir, 0), level->counter) : node_bool(ir, true);
}

static bool is_unrolled_or_vectorized(const Level *level)
{
    return level_kind(level) == LOOP_VECTORIZED || level_kind(level) == LOOP_UNROLLED;
}

/* A general variant has nothing new to refuse, so a loop that it cannot bound just stays serial. */
static void bound_iterations(Plan *plan, const Level *level, const Node *last, Loop *loop)
{
    int64_t most = largest_difference(last, make_index(plan->ir, -1));
    int limit = loop->kind == LOOP_VECTORIZED ? MAX_LANES : MOST_UNROLLED;
    const char *verb = loop->kind == LOOP_VECTORIZED ? "vectorize" : "unroll";
    if (most <= limit)
        loop->most = (int)most;
    else if (!is_fast(plan) || level->nest->producer->exact_dims)
        loop->kind = LOOP_SERIAL;
    else if (is_const(last))
        arena_fail(plan->arena, loop->site, WF_ERROR_SCHEDULE,
                   "the schedule would %s %lld iterations of %s, past the limit of %d", verb, (long long)most,
                   level_name(plan->arena, level), limit);
    else
        arena_fail(
            plan->arena, loop->site, WF_ERROR_SCHEDULE,
            "the schedule cannot %s all of %s, whose extent has no constant bound; give a factor, as in %s(%s, 8), or "
            "use `bound`",
            verb, level_name(plan->arena, level), verb, loop->name);
}

static bool crosses_storage(const Plan *plan, const Level *level)
{
    EACH(item, plan->producers)
        if ((*item)->compute != (*item)->store && (*item)->store->depth < level->depth &&
            is_within((*item)->compute, level))
            return true;
    return false;
}

static Loop describe_loop(Plan *plan, const Level *level, const Node *last)
{
    const wf_stage *stage = level->nest->stage;
    const Axis *axis = level->axis;
    Loop loop = {.func = stage->func->name,
                 .name = level_loop(level),
                 .kind = axis->kind,
                 .depth = level->depth,
                 .on_device = level->on_device,
                 .never_partition = axis->never_partition || axis->kind >= LOOP_GPU_BLOCKS,
                 .is_reduction = axis->is_reduction,
                 .site = axis->site};
    bool hosts = false;
    EACH(inner, level->nest->levels)
        hosts |= (*inner)->depth >= level->depth && (*inner)->computed.count;
    loop.any_order = !axis->is_reduction && !(hosts && (plan->has_async || crosses_storage(plan, level)));
    loop.lanes_collide =
        axis->is_reduction && !is_sequential(level) && stage_axis_collides(plan->ir, stage, axis_number(level));
    if (is_unrolled_or_vectorized(level))
        bound_iterations(plan, level, last, &loop);
    return loop;
}

/* The constraints that this is the first level to know all the Vars of. */
static Nodes new_constraints(Plan *plan, const Level *level, const Unsplit *state, Map *placed)
{
    Nodes found = {0};
    if (!level->nest->body.constraints.count)
        return found;
    Rewriter points = substitution(plan->ir);
    bind_points(plan, level->nest, state, &points);
    EACH(constraint, level->nest->body.constraints) {
        const Node *known = rewrite_node(&points, *constraint);
        if (!(known->flags & HAS_VARYING) && map_add(plan->arena, placed, *constraint))
            PUSH(plan->arena, found, known);
    }
    return found;
}

static uint64_t vector_loops(const Level *level)
{
    uint64_t loops = 0;
    for (; level->nest; level = level->parent)
        loops |= level->counter && level_kind(level) == LOOP_VECTORIZED ? loop_bit(level->counter) : 0;
    return loops;
}

/* Narrows the bounds by the condition if it can, and says whether it did. */
static bool trim(Ir *ir, const Node *condition, const Node *counter, Interval *bounds)
{
    Limits limits;
    if (!solve_for(ir, condition, counter, &limits))
        return is_value(condition, true);
    bounds->min = limits.low ? make_max(ir, bounds->min, limits.low) : bounds->min;
    bounds->max = limits.high ? make_min(ir, bounds->max, limits.high) : bounds->max;
    return true;
}

/* The guards are stated with a trial counter over the whole axis, and then narrow the real one. */
static void build_loop(Plan *plan, Level *level, Map *placed)
{
    Ir *ir = plan->ir;
    Interval bounds = interval_between(make_index(ir, 0), make_index(ir, 0));
    if (level->axis)
        bounds = interval_between(make_index(ir, -level->rewind),
                                  make_with(ir, OP_SUB, level->nest->extents[axis_number(level)], 1));
    Loop loop = level->axis ? describe_loop(plan, level, bounds.max) : (Loop){0};
    const Node *trial = level->counter = is_point(bounds) ? NULL : make_counter(ir, loop, bounds.min, bounds.max);
    Unsplit state = unsplit(plan, level, true);
    const Node *condition = node_bool(ir, true);
    EACH(guard, state.guards)
        if (trial && ((*guard)->loops & loop_bit(trial)) && !trim(ir, *guard, trial, &bounds))
            condition = make_and(ir, condition, *guard);
    Nodes constraints = new_constraints(plan, level, &state, placed);
    level->may_be_empty = constraints.count > 0;
    EACH(constraint, constraints) {
        bool keeps_shape = is_unrolled_or_vectorized(level) || ((*constraint)->loops & vector_loops(level->parent));
        if (!trial || keeps_shape || !trim(ir, *constraint, trial, &bounds))
            condition = make_and(ir, condition, *constraint);
    }
    if (trial) {
        level->counter = node_with_kids(ir, trial, (const Node *const[]){bounds.min, bounds.max});
        condition = substitute_node(ir, condition, trial, level->counter);
    }
    level->condition = condition;
}

void rebuild_loops(Plan *plan, Level *from)
{
    Map placed = {0};
    EACH(level, from->nest->levels) {
        if ((*level)->depth >= from->depth) {
            build_loop(plan, *level, &placed);
        } else if (from->nest->body.constraints.count) {
            Unsplit state = unsplit(plan, *level, true);
            new_constraints(plan, *level, &state, &placed);
        }
    }
}

void build_loops(Plan *plan, Nest *nest, Region region)
{
    const wf_stage *stage = nest->stage;
    nest->region = copy_region(plan, region, nest->producer->rank);
    if (!stage)
        return;
    nest->roots = NEW_ARRAY(plan->arena, Interval, stage->axes.count);
    nest->extents = NEW_ARRAY(plan->arena, const Node *, stage->axes.count);
    nest->edges = NEW_ARRAY(plan->arena, LoopTail, stage->splits.count);
    for (int axis = 0; axis < stage->axes.count; axis++) {
        const wf_var *var = stage->axes.at[axis].root;
        if (!var)
            continue;
        int dim = pure_dimension(stage, &stage->axes.at[axis]);
        if (dim >= 0 && nest->index == 0 && is_fast(plan))
            shift_tails(plan, nest, axis, dim);
        nest->roots[axis] = dim >= 0 ? nest->region.dims[dim] : span_interval(plan, nest, var);
        nest->extents[axis] = interval_extent(plan->ir, nest->roots[axis]);
    }
    EACH(split, stage->splits)
        apply_split(plan, nest, split);
    EACH(count, stage->counts)
        check_count(plan, nest, *count);
    plan_streaming(plan, nest);
    rebuild_loops(plan, nest->levels.at[0]);
}
