#include "lang/schedule.h"

#include "ir/node.h"
#include "lang/analysis.h"
#include "lang/context.h"
#include "lang/program.h"

#include <string.h>

/* What becomes of one of the stage's axes. All but `kept` is only for reduction axes. */
typedef struct Plan {
    Span span;         /* its Var is set only for a loop */
    const Node *value; /* in terms of the partial Func's Vars */
    wf_var *kept;      /* the pure Var that takes its place */
    bool may_overshoot;
} Plan;

typedef struct Factoring {
    Ir *ir;
    Arena *arena;
    wf_site site;
    wf_stage *stage;
    wf_func *partial;
    const Fold *folds;
    Plan *plans;
    Nodes guards;
} Factoring;

static const Node *integer(Factoring *work, int64_t value)
{
    return node_int(work->ir, TYPE_INT(32), value);
}

/* Constants fold here so that the dependence checks see extents as numbers. */
static const Node *combine(Factoring *work, Op op, const Node *a, const Node *b)
{
    if (op == OP_ADD && (is_value(a, 0) || is_value(b, 0)))
        return is_value(a, 0) ? b : a;
    const Node *node = node_make(work->ir, op, op == OP_LT ? TYPE_BOOL : TYPE_INT(32), 0, NULL, KIDS(a, b));
    bool is_known = is_const(a) && is_const(b) && node->range.min == node->range.max;
    return is_known ? node_int(work->ir, node->type, node->range.min) : node;
}

static const Node *plus(Factoring *work, const Node *a, int64_t constant)
{
    return combine(work, OP_ADD, a, integer(work, constant));
}

static const Node *at_least(Factoring *work, const Node *a, int64_t least)
{
    return a->range.min >= least ? a : combine(work, OP_MAX, a, integer(work, least));
}

static _Noreturn void refuse_factoring(Factoring *work, int axis, const char *reason)
{
    arena_fail(work->arena, work->site, WF_ERROR_SCHEDULE, "the schedule cannot rfactor the loop %s of %s: %s",
               axis_name(work->arena, work->stage, axis), stage_name(work->arena, work->stage), reason);
}

static bool is_pure_coordinate(const Definition *definition, int dim)
{
    EACH(span, definition->domain)
        if (span->var->node == definition->coordinates.at[dim])
            return false;
    return definition->coordinates.at[dim]->op == OP_VAR;
}

/* Whether giving the loop that name would make it clash with another. */
static bool is_taken(const Factoring *work, const wf_var *var, int renamed)
{
    for (int axis = 0; axis < work->stage->axes.count; axis++)
        if (work->stage->axes.at[axis].root == var || work->plans[axis].kept == var)
            return true;
    EACH(loop, work->stage->loops)
        if (work->stage->axes.at[*loop].var == var && *loop != renamed)
            return true;
    return false;
}

static void keep_loops(Factoring *work, const int *axes, wf_var *const *vars, int count)
{
    const wf_stage *stage = work->stage;
    for (int i = 0; i < count; i++) {
        if (!stage->axes.at[axes[i]].is_reduction)
            refuse_factoring(work, axes[i], "it is a pure Var's; name a loop over the reduction domain");
        if (work->plans[axes[i]].kept)
            refuse_factoring(work, axes[i], "it is named twice");
        bool clashes = vars[i]->rdom || is_taken(work, vars[i], axes[i]);
        EACH(var, stage->func->vars)
            clashes |= *var == vars[i];
        if (clashes)
            refuse_factoring(work, axes[i],
                             arena_format(work->arena, "%s is in use; give it a new Var", vars[i]->name));
        work->plans[axes[i]].kept = vars[i];
    }
    if (stage->func->vars.count + count > WF_MAX_RANK)
        refuse_factoring(work, axes[0],
                         arena_format(work->arena, "a Func can have at most %d dimensions", WF_MAX_RANK));
}

static void check_regrouping(Factoring *work, int first)
{
    const wf_stage *stage = work->stage;
    Reduction reduction = stage_reduction(work->arena, stage);
    work->folds = reduction.folds;
    if (!reduction.folds)
        refuse_factoring(
            work, first,
            "the update is not known to be associative; it must be a sum, product, min, max, bitwise operation, "
            "unsigned saturating_add, argmin or argmax of values that do not read the Func, or a tuple of those");
    int *loops = NEW_ARRAY(work->arena, int, stage->loops.count), count = 0, misplaced = 0;
    for (int outer = 0; outer < 2; outer++)
        EACH(loop, stage->loops)
            if ((work->plans[*loop].kept != NULL) == outer)
                loops[count++] = *loop;
    if (!reduction.commutes && !stage_keeps_order(work->ir, stage, loops, count, &misplaced))
        refuse_factoring(
            work, first,
            "the first of equal values must win, and it might not; keep the order of the reduction loops and "
            "rfactor only the outermost of them");
}

/* The new definitions count the points of a split or a fuse in i32. */
static void limit_count(Factoring *work, const Split *split)
{
    const Node *sides[] = {work->plans[split->outer].span.extent, work->plans[split->inner].span.extent};
    for (int i = 0; i < COUNT_OF(sides); i++)
        sides[i] = node_make(work->ir, OP_CAST, TYPE_INT(64), 0, NULL, KIDS(at_least(work, sides[i], 0)));
    const Node *count = node_make(work->ir, OP_MUL, TYPE_INT(64), 0, NULL, sides, COUNT_OF(sides));
    if (count->range.min > INT32_MAX)
        refuse_factoring(work, split->whole,
                         arena_format(work->arena, "it has %lld points, and the limit is %d",
                                      (long long)count->range.min, INT32_MAX));
    if (count->range.max > INT32_MAX)
        PUSH(work->arena, work->stage->counts, (Setting){count, work->site});
}

/* Gives each reduction axis its min and its extent, from the domain down. */
static void measure_axes(Factoring *work)
{
    const wf_stage *stage = work->stage;
    EACH(span, stage->definition.domain)
        work->plans[stage_root_axis(stage, span->var)].span = *span;
    const Node *zero = integer(work, 0);
    EACH(split, stage->splits) {
        if (!stage->axes.at[split->whole].is_reduction)
            continue;
        Span *whole = &work->plans[split->whole].span;
        Span *outer = &work->plans[split->outer].span, *inner = &work->plans[split->inner].span;
        if (!split->is_fuse) {
            *inner = (Span){.min = zero, .extent = at_least(work, split->factor, 1)};
            const Node *last = combine(work, OP_DIV, plus(work, at_least(work, whole->extent, 0), -1), inner->extent);
            *outer = (Span){.min = zero, .extent = plus(work, last, 1)};
        } else if (outer->extent && inner->extent) {
            *whole = (Span){
                .min = zero,
                .extent = combine(work, OP_MUL, at_least(work, outer->extent, 0), at_least(work, inner->extent, 0))};
        } else {
            refuse_factoring(work, split->whole,
                             "it is fused from a pure Var and a reduction loop; fuse them after the rfactor");
        }
        limit_count(work, split);
    }
}

static void express_split(Factoring *work, const Split *split)
{
    Plan *whole = &work->plans[split->whole], *outer = &work->plans[split->outer], *inner = &work->plans[split->inner];
    const Node *factor = inner->span.extent, *extent = whole->span.extent;
    if (split->is_fuse) {
        inner->value = combine(work, OP_ADD, combine(work, OP_MOD, whole->value, factor), inner->span.min);
        outer->value = combine(work, OP_ADD, combine(work, OP_DIV, whole->value, factor), outer->span.min);
        inner->may_overshoot = outer->may_overshoot = true;
        return;
    }
    const Node *offset = combine(work, OP_ADD, combine(work, OP_MUL, outer->value, factor), inner->value);
    whole->value = combine(work, OP_ADD, offset, whole->span.min);
    whole->may_overshoot = outer->may_overshoot || inner->may_overshoot;
    if (!is_const(extent) || !is_const(factor) || extent->value % factor->value) {
        PUSH(work->arena, work->guards, combine(work, OP_LT, offset, extent));
        whole->may_overshoot = true;
    }
}

/* Gives each reduction axis its value, from the loops up. */
static void express_axes(Factoring *work)
{
    const wf_stage *stage = work->stage;
    EACH(loop, stage->loops) {
        Plan *plan = &work->plans[*loop];
        if (!stage->axes.at[*loop].is_reduction)
            continue;
        if (!plan->span.var)
            plan->span.var = var_fresh(stage->func->context, "step");
        plan->value = plan->kept ? plan->kept->node : plan->span.var->node;
    }
    for (int i = stage->splits.count - 1; i >= 0; i--)
        if (stage->axes.at[stage->splits.at[i].whole].is_reduction)
            express_split(work, &stage->splits.at[i]);
}

typedef struct Translation {
    Rewriter rewriter;
    Factoring *work;
} Translation;

/* The point of the partial Func: the coordinates, and then the kept Vars or the loops that they replace. */
static const Node **partial_point(Factoring *work, const Node *const *coordinates, bool at_loops)
{
    const Node **point = NEW_ARRAY(work->arena, const Node *, work->partial->vars.count);
    int rank = work->stage->func->vars.count;
    for (int dim = 0; dim < rank; dim++) {
        const Node *coordinate = coordinates[dim];
        /* A kept Var that stood bare here would make this dimension look pure. */
        if (coordinate->op == OP_VAR && !is_pure_coordinate(&work->stage->definition, dim))
            coordinate = node_make(work->ir, OP_ADD, coordinate->type, 0, NULL, KIDS(coordinate, integer(work, 0)));
        point[dim] = coordinate;
    }
    for (int dim = rank; dim < work->partial->vars.count; dim++)
        EACH(loop, work->stage->loops)
            if (work->plans[*loop].kept == work->partial->vars.at[dim])
                point[dim] = (at_loops ? work->plans[*loop].span.var : work->plans[*loop].kept)->node;
    return point;
}

static const Node *call_partial_instead(Rewriter *rewriter, const Node *node)
{
    Factoring *work = ((Translation *)rewriter)->work;
    node = rewrite_kids(rewriter, node);
    if (node->op != OP_CALL || node->info != work->stage->func)
        return node;
    return func_call(work->partial, (int)node->value, partial_point(work, node->kids, false));
}

static Translation translation(Factoring *work)
{
    return (Translation){{.ir = work->ir, .rule = call_partial_instead, .verbatim = true}, work};
}

/* The value, limited as the predicate limits the Var, if it does. Wherever the predicate holds, that changes nothing.
 */
static const Node *limit_by(Factoring *work, Rewriter *exact, const Node *predicate, const Node *var, const Node *value)
{
    Op op = predicate->op;
    if ((op != OP_LT && op != OP_LE && op != OP_GT && op != OP_GE) || (predicate->flags & (HAS_CALL | HAS_EFFECT)))
        return value;
    bool is_first = predicate->kids[0] == var;
    const Node *limit = predicate->kids[is_first];
    if (predicate->kids[!is_first] != var || node_contains(work->arena, limit, var))
        return value;
    bool is_upper = (op == OP_LT || op == OP_LE) == is_first;
    int margin = op == OP_LT || op == OP_GT;
    return combine(work, is_upper ? OP_MIN : OP_MAX, value,
                   plus(work, rewrite_node(exact, limit), is_upper ? -margin : margin));
}

/* The value of one of the domain's Vars, spelled so that its bounds can be seen to be no wider than they were. */
static const Node *bounded_value(Factoring *work, Rewriter *exact, Nodes conjuncts, const Span *span)
{
    const Plan *plan = &work->plans[stage_root_axis(work->stage, span->var)];
    const Node *value = plan->value;
    if (value == span->var->node)
        return value;
    EACH(predicate, conjuncts)
        value = limit_by(work, exact, *predicate, span->var->node, value);
    bool is_limited = value != plan->value;
    if (is_limited || plan->may_overshoot)
        value = combine(work, OP_MIN, value, plus(work, combine(work, OP_ADD, span->extent, span->min), -1));
    return is_limited ? combine(work, OP_MAX, value, span->min) : value;
}

static Definition partial_update(Factoring *work)
{
    const Definition *old = &work->stage->definition;
    Definition update = {.site = work->site, .predicates = work->guards};
    Translation exact = translation(work), bounded = translation(work);
    Nodes conjuncts = conjuncts_of(work->arena, old->predicates.at, old->predicates.count);
    EACH(span, old->domain)
        rewrite_as(&exact.rewriter, span->var->node, work->plans[stage_root_axis(work->stage, span->var)].value);
    EACH(span, old->domain)
        rewrite_as(&bounded.rewriter, span->var->node, bounded_value(work, &exact.rewriter, conjuncts, span));

    EACH(predicate, conjuncts) {
        Translation *how = (*predicate)->flags & HAS_CALL ? &bounded : &exact;
        PUSH(work->arena, update.predicates, rewrite_node(&how->rewriter, *predicate));
    }
    int rank = work->partial->vars.count;
    update.coordinates =
        (Nodes){partial_point(work, nodes_rewrite(&bounded.rewriter, old->coordinates).at, false), rank, rank};
    update.values = nodes_rewrite(&bounded.rewriter, old->values);
    EACH(loop, work->stage->loops)
        if (work->plans[*loop].span.var && !work->plans[*loop].kept)
            PUSH(work->arena, update.domain, work->plans[*loop].span);
    return update;
}

/* Adds a stage's pure axes and their splits to another, and returns what each axis is there. */
static int *copy_pure_axes(Arena *arena, const wf_stage *from, wf_stage *to)
{
    int *copies = NEW_ARRAY(arena, int, from->axes.count);
    for (int axis = 0; axis < from->axes.count; axis++)
        if (!from->axes.at[axis].is_reduction)
            copies[axis] = stage_add_axis(to, from->axes.at[axis]);
    EACH(split, from->splits) {
        Split copy = *split;
        copy.whole = copies[split->whole];
        copy.outer = copies[split->outer];
        copy.inner = copies[split->inner];
        if (!from->axes.at[split->whole].is_reduction)
            PUSH(arena, to->splits, copy);
    }
    return copies;
}

/* Both new stages loop as the old one did. The merge has only the kept reduction loops, and runs them in order. */
static void carry_loops_over(Factoring *work, const wf_stage *old, wf_stage *stage, bool is_merge)
{
    memset(&stage->axes, 0, sizeof stage->axes);
    memset(&stage->splits, 0, sizeof stage->splits);
    memset(&stage->loops, 0, sizeof stage->loops);
    const int *copies = copy_pure_axes(work->arena, old, stage);
    EACH(loop, old->loops) {
        Axis axis = old->axes.at[*loop];
        const Plan *plan = &work->plans[*loop];
        if (!axis.is_reduction) {
            PUSH(work->arena, stage->loops, copies[*loop]);
            continue;
        }
        axis.root = plan->span.var;
        if (plan->kept && !is_merge) {
            axis.var = axis.root = plan->kept;
            axis.is_reduction = false;
        } else if (is_merge && axis.kind != LOOP_UNROLLED) {
            axis.kind = LOOP_SERIAL;
        }
        if (plan->kept || !is_merge)
            PUSH(work->arena, stage->loops, stage_add_axis(stage, axis));
    }
}

static void define_partial(Factoring *work, wf_var *const *vars, int count)
{
    const wf_stage *stage = work->stage;
    wf_func *func = stage->func;
    Definition start = {.site = work->site};
    for (int dim = 0; dim < func->vars.count + count; dim++)
        PUSH(work->arena, start.coordinates,
             (dim < func->vars.count ? func->vars.at[dim] : vars[dim - func->vars.count])->node);
    for (int i = 0; i < func->types.count; i++)
        PUSH(work->arena, start.values, fold_identity(work->ir, work->folds[i], func->types.at[i]));

    work->partial = func_fresh(func->context, work->site, arena_format(work->arena, "%s_partial", func->name));
    work->partial->making = MADE_BY_RFACTOR;
    work->partial->origin = func;
    func_add_definition(work->partial, start);
    wf_stage *update = func_add_definition(work->partial, partial_update(work));
    carry_loops_over(work, stage, update, false);
    update->atomic = stage->atomic;
    update->allow_race_conditions = stage->allow_race_conditions;
    update->prefetches = stage->prefetches;
    UNSHARE(work->arena, update->prefetches);
    EACH(prefetch, update->prefetches) {
        EACH(loop, stage->loops) {
            wf_var *var = stage->axes.at[*loop].var, *kept = work->plans[*loop].kept;
            prefetch->at = kept && prefetch->at == var ? kept : prefetch->at;
            prefetch->from = kept && prefetch->from == var ? kept : prefetch->from;
        }
    }
}

/* The Var that a dimension gets in the merge, where all are pure. */
static wf_var *merge_var(Factoring *work, const wf_stage *old, int dim)
{
    if (is_pure_coordinate(&old->definition, dim))
        return var_of(old->definition.coordinates.at[dim]);
    wf_var *var = old->func->vars.at[dim];
    EACH(axis, work->stage->axes)
        if (axis->root == var || axis->var == var)
            refuse_factoring(work, (int)(axis - work->stage->axes.at),
                             "the merge needs that name for a pure Var; rename the loop");
    PUSH(work->arena, work->stage->loops, stage_add_axis(work->stage, (Axis){.var = var, .root = var}));
    return var;
}

static void define_merge(Factoring *work)
{
    wf_stage *stage = work->stage;
    const wf_stage old = *stage;
    Definition merge = {.site = work->site};
    EACH(loop, old.loops)
        if (work->plans[*loop].kept)
            PUSH(work->arena, merge.domain, work->plans[*loop].span);
    const Node **point = partial_point(work, old.definition.coordinates.at, true);
    Nodes earlier = {0}, later = {0};

    carry_loops_over(work, &old, stage, true);
    stage->prefetches.count = 0;
    for (int dim = 0; dim < old.func->vars.count; dim++) {
        point[dim] = merge_var(work, &old, dim)->node;
        PUSH(work->arena, merge.coordinates, point[dim]);
    }
    for (int i = 0; i < old.func->types.count; i++) {
        PUSH(work->arena, earlier, func_call(old.func, i, merge.coordinates.at));
        PUSH(work->arena, later, func_call(work->partial, i, point));
    }
    for (int i = 0; i < old.func->types.count; i++)
        PUSH(work->arena, merge.values, fold_apply(work->ir, work->folds, i, earlier.at, later.at));
    stage->definition = merge;
    stage->is_factored = true;
}

wf_func *stage_rfactor(wf_stage *stage, wf_site site, const int *axes, wf_var *const *vars, int count)
{
    Ir *ir = &stage->func->context->ir;
    if (count < 1)
        arena_fail(&ir->arena, site, WF_ERROR_SCHEDULE,
                   "the schedule's rfactor of %s needs a reduction loop and a new Var", stage_name(&ir->arena, stage));
    Factoring work = {.ir = ir, .arena = &ir->arena, .site = site, .stage = stage};
    work.plans = NEW_ARRAY(work.arena, Plan, stage->axes.count);
    keep_loops(&work, axes, vars, count);
    measure_axes(&work);
    check_regrouping(&work, axes[0]);
    express_axes(&work);
    define_partial(&work, vars, count);
    define_merge(&work);
    return work.partial;
}
