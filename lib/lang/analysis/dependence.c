#include "lang/analysis.h"

#include "lang/context.h"

bool stage_axis_collides(Ir *ir, const wf_stage *stage, int axis)
{
    if (!stage->axes.at[axis].is_reduction)
        return false;
    Conflicts *conflicts = conflicts_of(ir, stage);
    EACH(access, conflicts->accesses) {
        bool *agree = NEW_ARRAY(&ir->arena, bool, stage->axes.count);
        for (int i = stage->loops.count - 1; i >= 0 && stage->loops.at[i] != axis; i--)
            agree[stage->loops.at[i]] = true;
        if (conflict_implies(conflicts, *access, agree) && !agree[axis])
            return true;
    }
    return false;
}

/* Axes from the innermost out, without those in which conflicting iterations agree. */
typedef struct Nest {
    int *axes, count;
    const bool *agree;
} Nest;

static void nest_add(Nest *nest, int axis)
{
    if (!nest->agree[axis])
        nest->axes[nest->count++] = axis;
}

/* Copies the nest with the split or the fuse undone. False if the halves of a split are apart or reversed. */
static bool undo_split(const Nest *nest, const Split *split, Nest *undone)
{
    undone->count = 0;
    for (int i = 0; i < nest->count; i++) {
        int axis = nest->axes[i];
        if (split->is_fuse && axis == split->whole) {
            nest_add(undone, split->inner);
            nest_add(undone, split->outer);
        } else if (split->is_fuse || (axis != split->inner && axis != split->outer)) {
            nest_add(undone, axis);
        } else if (axis == split->outer || nest->agree[split->outer]) {
            nest_add(undone, split->whole);
        } else if (i + 1 == nest->count || nest->axes[i + 1] != split->outer) {
            return false;
        }
    }
    return true;
}

/* The first axis that is out of place, or -1. */
static int misplaced_axis(Arena *arena, const wf_stage *stage, const int *loops, int count, const bool *agree)
{
    Nest nest = {.axes = NEW_ARRAY(arena, int, stage->axes.count), .agree = agree};
    Nest spare = {.axes = NEW_ARRAY(arena, int, stage->axes.count), .agree = agree};
    for (int i = 0; i < count; i++)
        nest_add(&nest, loops[i]);
    for (int i = stage->splits.count - 1; i >= 0; i--) {
        if (!undo_split(&nest, &stage->splits.at[i], &spare))
            return stage->splits.at[i].inner;
        Nest undone = spare;
        spare = nest;
        nest = undone;
    }
    int place = 0;
    EACH(span, stage->definition.domain) {
        int axis = stage_root_axis(stage, span->var);
        if (!agree[axis] && nest.axes[place++] != axis)
            return axis;
    }
    return -1;
}

bool stage_keeps_order(Ir *ir, const wf_stage *stage, const int *loops, int count, int *culprit)
{
    Arena *arena = &ir->arena;
    Conflicts *conflicts = conflicts_of(ir, stage);
    EACH(access, conflicts->accesses) {
        bool *agree = NEW_ARRAY(arena, bool, stage->axes.count);
        if (conflict_implies(conflicts, *access, agree) &&
            (*culprit = misplaced_axis(arena, stage, loops, count, agree)) >= 0)
            return false;
    }
    return true;
}

static wf_site order_site(const wf_stage *stage)
{
    if (stage->reordered.is_set)
        return stage->reordered.site;
    return stage->splits.count ? LAST(stage->splits).site : stage->definition.site;
}

/* A loop whose iterations run at once though they may collide, or -1. */
static int racing_loop(Ir *ir, const wf_stage *stage)
{
    EACH(loop, stage->loops) {
        LoopKind kind = stage->axes.at[*loop].kind;
        if (kind != LOOP_SERIAL && kind != LOOP_UNROLLED && stage_axis_collides(ir, stage, *loop))
            return *loop;
    }
    return -1;
}

static _Noreturn void refuse_race(Arena *arena, const wf_stage *stage, int loop, Reduction reduction)
{
    const Axis *axis = &stage->axes.at[loop];
    const char *advice = "keep that loop serial or unroll it, and use a pure Var's loop for this";
    if (reduction.commutes)
        advice = "use atomic(), or give each iteration a partial result of its own with rfactor";
    else if (reduction.folds)
        advice = "the first of equals must win, so use rfactor on the outermost reduction loop";
    else if (stage->atomic)
        advice = "atomic() helps only a sum, product, min, max or the like, so keep that loop serial";
    bool is_vector = axis->kind == LOOP_VECTORIZED;
    arena_fail(arena, axis->site, WF_ERROR_SCHEDULE,
               "the schedule %s the loop %s of %s%s, but one iteration may write an element that another uses; %s",
               is_vector ? "vectorizes" : "runs", axis_name(arena, stage, loop), stage_name(arena, stage),
               is_vector ? "" : " in parallel", advice);
}

void stage_check_dependences(Ir *ir, const wf_stage *stage)
{
    Arena *arena = &ir->arena;
    if (stage->definition.domain.count == 0)
        return;
    int loop = stage->allow_race_conditions ? -1 : racing_loop(ir, stage), misplaced = 0;
    bool in_order = stage_keeps_order(ir, stage, stage->loops.at, stage->loops.count, &misplaced);
    if (loop < 0 && in_order)
        return;
    Reduction reduction = stage_reduction(arena, stage);
    if (loop >= 0 && !(stage->atomic && reduction.commutes))
        refuse_race(arena, stage, loop, reduction);
    if (!in_order && !reduction.commutes)
        arena_fail(
            arena, order_site(stage), WF_ERROR_SCHEDULE,
            "the schedule moves the loop %s of %s among the other reduction loops, but the result depends on their "
            "order; keep them in the order of the domain, and reorder only the pure Vars",
            axis_name(arena, stage, misplaced), stage_name(arena, stage));
}

const Definition *stage_regrouped(Ir *ir, const wf_stage *stage, bool keeps_floats)
{
    const Definition *written = &stage->definition;
    if (written->values.count > 1 || racing_loop(ir, stage) < 0 || !stage_reduction(&ir->arena, stage).commutes ||
        (keeps_floats && is_float(written->values.at[0]->type)))
        return written;
    Definition *regrouped = arena_copy(&ir->arena, written, 1, sizeof *written);
    regrouped->values = (Nodes){0};
    PUSH(&ir->arena, regrouped->values, fold_regrouped(ir, stage->func, written));
    return regrouped;
}

static bool rounds_as_it_folds(Arena *arena, const wf_stage *stage)
{
    Reduction reduction = stage_reduction(arena, stage);
    for (int i = 0; reduction.folds && i < stage->func->types.count; i++)
        if (is_float(stage->func->types.at[i]) && (reduction.folds[i].op == OP_ADD || reduction.folds[i].op == OP_MUL))
            return true;
    return false;
}

void stage_check_strict_float(Ir *ir, const wf_stage *stage)
{
    Arena *arena = &ir->arena;
    if (stage->definition.domain.count == 0 || !rounds_as_it_folds(arena, stage))
        return;
    int loop = stage->allow_race_conditions ? -1 : racing_loop(ir, stage);
    wf_site site = loop < 0 ? order_site(stage) : stage->axes.at[loop].site;
    if (stage->is_factored) {
        site = stage->definition.site;
        loop = stage_root_axis(stage, stage->definition.domain.at[0].var);
    } else if (loop < 0 && stage_keeps_order(ir, stage, stage->loops.at, stage->loops.count, &loop)) {
        return;
    }
    arena_fail(arena, site, WF_ERROR_SCHEDULE,
               "the schedule regroups the floats that %s folds over the loop %s, which rounds differently; with "
               "strict_float, keep its reduction loops serial and in order",
               stage_name(arena, stage), axis_name(arena, stage, loop));
}
