#include "lowering/plan.h"

#include "ir/index.h"

Region empty_region(Plan *plan, int rank)
{
    Region region = {node_bool(plan->ir, false), NEW_ARRAY(plan->arena, Interval, rank)};
    for (int d = 0; d < rank; d++)
        region.dims[d] = interval_between(make_index(plan->ir, 0), make_index(plan->ir, 0));
    return region;
}

Region copy_region(Plan *plan, Region region, int rank)
{
    return (Region){region.used, arena_copy(plan->arena, region.dims, (size_t)rank, sizeof(Interval))};
}

Region output_region(Plan *plan, const Producer *output)
{
    Ir *ir = plan->ir;
    const BufferArgument *argument = &plan->arguments[output->argument];
    Region region = empty_region(plan, output->rank);
    region.used = node_bool(ir, true);
    for (int d = 0; d < output->rank; d++) {
        region.dims[d] = argument_interval(plan, argument, d);
        if (!is_fast(plan))
            region.used = make_and(ir, region.used, make_le(ir, make_index(ir, 1), argument->extents[d]));
    }
    return region;
}

static const Node *merged_end(Ir *ir, Op op, const Node *a_used, const Node *a, const Node *b_used, const Node *b)
{
    const Node *both = make_binary(ir, op, a, b);
    return a_used == b_used ? both : make_select(ir, a_used, make_select(ir, b_used, both, a), b);
}

void merge_region(Plan *plan, Region *into, Region other, int rank)
{
    Ir *ir = plan->ir;
    if (is_value(other.used, false))
        return;
    if (is_value(into->used, false)) {
        *into = copy_region(plan, other, rank);
        return;
    }
    for (int d = 0; d < rank; d++) {
        Interval *dim = &into->dims[d];
        *dim = interval_between(merged_end(ir, OP_MIN, into->used, dim->min, other.used, other.dims[d].min),
                                merged_end(ir, OP_MAX, into->used, dim->max, other.used, other.dims[d].max));
    }
    into->used = make_or(ir, into->used, other.used);
}

/* Whether the inner level is reached at all. */
static const Node *reached_from(Plan *plan, Level *outer, const Level *inner)
{
    const Node *reached = node_bool(plan->ir, true);
    for (const Level *level = inner; level != outer; level = level->parent) {
        const Node *entered = !level->axis ? level->nest->region.used : node_bool(plan->ir, true);
        if (level->may_be_empty)
            entered = make_and(plan->ir, entered, level->condition);
        if (level->may_be_empty && level->counter)
            entered = make_and(plan->ir, entered, make_le(plan->ir, level->counter->kids[0], level->counter->kids[1]));
        reached = make_and(plan->ir, reached, may_hold(&outer->scope, entered));
    }
    return reached;
}

static Interval seen_from(Level *outer, Interval interval)
{
    return interval_between(interval_of(&outer->scope, interval.min).min, interval_of(&outer->scope, interval.max).max);
}

Region region_seen_from(Plan *plan, Level *outer, const Level *inner, Region region, int rank)
{
    Region seen = copy_region(plan, region, rank);
    seen.used = make_and(plan->ir, may_hold(&outer->scope, region.used), reached_from(plan, outer, inner));
    for (int d = 0; d < rank; d++)
        seen.dims[d] = seen_from(outer, region.dims[d]);
    return seen;
}

/* The values of a nest's Vars during one iteration of a level. */
typedef struct View {
    Scope scope;
    const Node *used;
    const Nest *nest;
} View;

static void narrow_to_constraints(Plan *plan, View *view)
{
    Ir *ir = plan->ir;
    const wf_stage *stage = view->nest->stage;
    EACH(constraint, view->nest->body.constraints) {
        Scope narrower = algebra_scope(&plan->algebra);
        EACH(axis, stage->axes) {
            if (!axis->root)
                continue;
            const Node *symbol = algebra_symbol(&plan->algebra, axis->root);
            Interval interval = interval_of(&view->scope, symbol);
            Limits limits = {0};
            if (!((*constraint)->flags & HAS_FLOAT) && solve_for(ir, *constraint, symbol, &limits)) {
                if (limits.low)
                    interval.min = make_max(ir, interval.min, interval_of(&view->scope, limits.low).min);
                if (limits.high)
                    interval.max = make_min(ir, interval.max, interval_of(&view->scope, limits.high).max);
                view->used = make_and(ir, view->used, make_le(ir, interval.min, interval.max));
            }
            scope_bind(&narrower, symbol, interval);
        }
        view->scope = narrower;
    }
}

static View view_of(Plan *plan, Level *level, const Nest *nest)
{
    View view = {algebra_scope(&plan->algebra),
                 reached_from(plan, level, nest == level->nest ? level : nest->levels.at[0]), nest};
    if (nest == level->nest)
        bind_intervals(plan, level, &view.scope);
    for (int axis = 0; nest != level->nest && axis < nest->stage->axes.count; axis++)
        if (nest->roots[axis].min)
            scope_bind(&view.scope, algebra_symbol(&plan->algebra, nest->stage->axes.at[axis].root),
                       seen_from(level, nest->roots[axis]));
    narrow_to_constraints(plan, &view);
    return view;
}

static Interval coordinate_interval(Plan *plan, View *view, const Node *coordinate, const Node **used)
{
    Ir *ir = plan->ir;
    Interval interval = interval_of(&view->scope, coordinate);
    if (interval.doubtful)
        map_add(plan->arena, &plan->doubtful, coordinate);
    EACH(constraint, view->nest->body.constraints) {
        Limits limits = limits_of_coordinate(ir, *constraint, coordinate);
        if (limits.high)
            interval.max = make_min(ir, interval.max, limits.high);
        else if (limits.low)
            interval.min = make_max(ir, interval.min, limits.low);
        else
            continue;
        *used = make_and(ir, *used, make_le(ir, interval.min, interval.max));
    }
    return interval_between(interval.min, interval.max);
}

static Region region_in_view(Plan *plan, View view, const Nodes *sites, int rank)
{
    Region all = empty_region(plan, rank), one = empty_region(plan, rank);
    EACH(site, *sites) {
        one.used = view.used;
        for (int d = 0; d < rank; d++)
            one.dims[d] = coordinate_interval(plan, &view, (*site)->kids[d], &one.used);
        merge_region(plan, &all, one, rank);
    }
    return all;
}

Region region_reached(Plan *plan, Level *level, const Nest *nest, const Nodes *sites, int rank)
{
    return sites->count ? region_in_view(plan, view_of(plan, level, nest), sites, rank) : empty_region(plan, rank);
}

Region region_reached_from(Plan *plan, Region box, const Nest *nest, const Nodes *sites, int rank)
{
    Ir *ir = plan->ir;
    View view = {algebra_scope(&plan->algebra), box.used, nest};
    EACH(axis, nest->stage->axes) {
        if (!axis->root)
            continue;
        int dim = pure_dimension(nest->stage, axis);
        Interval interval = dim >= 0 ? box.dims[dim] : domain_interval(plan, nest->stage, axis->root);
        if (dim < 0)
            view.used = make_and(ir, view.used, make_le(ir, interval.min, interval.max));
        scope_bind(&view.scope, algebra_symbol(&plan->algebra, axis->root), interval);
    }
    narrow_to_constraints(plan, &view);
    EACH(constraint, nest->body.constraints)
        view.used = make_and(ir, view.used, may_hold(&view.scope, *constraint));
    return region_in_view(plan, view, sites, rank);
}

/* The operands are the side, the input, the dimension, the scalars, and the ends of what is wanted. */
static Region extern_query(Plan *plan, const Nest *nest, int input)
{
    Ir *ir = plan->ir;
    const ExternStage *external = &nest->producer->func->external;
    int rank = nest->producer->rank, input_rank = external->inputs.at[input]->vars.count;
    Nodes kids = {0};
    for (int i = 0; i < 3; i++)
        PUSH(plan->arena, kids, make_index(ir, input));
    EACH(scalar, external->scalars)
        PUSH(plan->arena, kids, algebra_value(&plan->algebra, *scalar));
    for (int d = 0; d < 2 * rank; d++)
        PUSH(plan->arena, kids, d % 2 ? nest->region.dims[d / 2].max : nest->region.dims[d / 2].min);
    Region region = empty_region(plan, input_rank);
    region.used = nest->region.used;
    for (int d = 0; d < 2 * input_rank; d++) {
        Interval *dim = &region.dims[d / 2];
        kids.at[0] = make_index(ir, d % 2);
        kids.at[2] = make_index(ir, d / 2);
        *(d % 2 ? &dim->max : &dim->min) =
            node_make(ir, OP_EXTERN_BOUND, TYPE_INDEX, rank, external->description, kids.at, kids.count);
        if (d % 2)
            region.used = make_and(ir, region.used, make_le(ir, dim->min, dim->max));
    }
    return region;
}

Region region_of_use(Plan *plan, Level *level, const Producer *producer, const Use *use)
{
    const Nest *nest = use->nest;
    if (nest->stage)
        return region_reached(plan, level, nest, &use->calls, producer->rank);
    Region all = empty_region(plan, producer->rank);
    const Funcs *inputs = &nest->producer->func->external.inputs;
    for (int i = 0; i < inputs->count; i++)
        if (inputs->at[i] == producer->func)
            merge_region(plan, &all, extern_query(plan, nest, i), producer->rank);
    return level->nest == nest ? all : region_seen_from(plan, level, nest->producer->compute, all, producer->rank);
}
