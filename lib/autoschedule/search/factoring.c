#include "autoschedule/search.h"

#include "lang/analysis.h"

#include <math.h>

enum {
    LONG_REDUCTION = 1 << 14,
    SHORTEST_CHUNK = 1 << 11,
    CHUNKS_EACH_THREAD = 16,
    POINTS_EACH_THREAD = 256, /* that keep a thread busy without help from the reduction */
    LONG_ROW = 64,
    CACHED_TERMS = 512,
    GPU_THREADS = 1 << 15,
    GPU_LANES = 128
};

typedef struct Survey {
    const ModelStage *stage;
    int inner, outer;     /* axes of the domain */
    double terms, points; /* of the domain, and of the pure axes */
    double bins;          /* that each point scatters to */
    bool commutes;
} Survey;

static bool may_regroup(const Outline *outline, const ModelStage *stage, bool *commutes)
{
    const ModelFunc *func = stage->func;
    const wf_stage *source = stage->source;
    if (!source->definition.domain.count || source->definition.predicates.count || stage->is_scheduled ||
        stage->has_effects || source->is_factored || source->atomic || source->allow_race_conditions ||
        func->source->making == MADE_BY_RFACTOR || !may_take(func, SPOT_ROOT) || func->rank + 2 > WF_MAX_RANK)
        return false;
    Reduction reduction = stage_reduction(outline->arena, source);
    for (int i = 0; reduction.folds && i < func->source->types.count; i++)
        if (outline->hardware->keeps_float_order && is_float(func->source->types.at[i]) &&
            (reduction.folds[i].op == OP_ADD || reduction.folds[i].op == OP_MUL))
            return false;
    *commutes = reduction.commutes;
    return reduction.folds != NULL;
}

static bool survey_stage(const Outline *outline, const ModelStage *stage, Survey *survey)
{
    *survey = (Survey){stage, .inner = -1, .terms = 1, .points = 1, .bins = 1};
    if (!may_regroup(outline, stage, &survey->commutes))
        return false;
    for (int d = 0; d < stage->func->rank; d++)
        survey->bins *= breadth(stage->func->dims[d].ends);
    for (int t = 0; t < stage->axes.count; t++) {
        const ModelAxis *axis = &stage->axes.at[t];
        if (!axis->is_pure && axis->dim >= 0)
            return false;
        *(axis->is_pure ? &survey->points : &survey->terms) *= breadth(axis->reach.ends);
        survey->inner = survey->inner < 0 && !axis->is_pure ? t : survey->inner;
        survey->outer = axis->is_pure ? survey->outer : t;
    }
    survey->bins /= survey->points;
    return true;
}

static double extent_of(const Survey *survey, int axis)
{
    return breadth(survey->stage->axes.at[axis].reach.ends);
}

static bool reads_rows_along(const Survey *survey, int axis)
{
    EACH(access, survey->stage->trace->accesses) {
        const ModelFunc *callee = access->func;
        int first = callee->rank > 1 && breadth(callee->dims[0].ends) <= MOST_CHANNELS;
        if (callee != survey->stage->func && callee->rank && fabsf(access->coordinates[first].slopes[axis]) == 1)
            return true;
    }
    return false;
}

/* How many partial results the innermost reduction loop should interleave, or 0. */
static int choose_lanes(const Hardware *hardware, const Survey *survey)
{
    if (!survey->commutes || survey->bins > 1 || extent_of(survey, survey->inner) < LONG_ROW)
        return 0;
    for (int t = 0; t < survey->stage->axes.count; t++)
        if (survey->stage->axes.at[t].is_pure && extent_of(survey, t) >= SHORT_AXIS && reads_rows_along(survey, t))
            return 0;
    int lanes = hardware->is_gpu ? GPU_LANES : 4 * hardware->vector_bytes / (int)greater(survey->stage->func->bytes, 4);
    while (lanes > 1 && 4 * lanes > extent_of(survey, survey->inner))
        lanes /= 2;
    return lanes < 4 ? 0 : 1 << (int)log2(lanes);
}

/* How much of the outermost reduction loop goes to each partial result, or 0. */
static double choose_chunk(const Hardware *hardware, const Survey *survey, int lanes)
{
    double extent = extent_of(survey, survey->outer), terms_each = survey->terms / extent;
    double wanted =
        hardware->is_gpu ? GPU_THREADS / (survey->points * greater(lanes, 1)) : hardware->threads * CHUNKS_EACH_THREAD;
    bool is_starved = hardware->is_gpu ? wanted >= 4 : survey->points < hardware->threads * POINTS_EACH_THREAD;
    if (is_starved && survey->terms * survey->points >= LONG_REDUCTION) {
        double terms = greater(greater(survey->terms / wanted, 8 * survey->bins), SHORTEST_CHUNK / survey->points);
        double chunk = exp2(greater(0, ceil(log2(greater(terms, 8 * lanes) / terms_each))));
        return 2 * chunk <= extent ? chunk : 0;
    }
    /* A Func that must be at the root has no consumer to keep its sums in registers for, but the stage that merges
     * partial results. */
    bool needs_registers = survey->stage->func->is_placed && survey->bins <= 1 && !lanes && survey->terms > 4;
    return needs_registers ? ceil(extent / ceil(survey->terms / greater(CACHED_TERMS, terms_each))) : 0;
}

static void factor_stage(Writer *writer, const Hardware *hardware, const Survey *survey)
{
    const ModelStage *stage = survey->stage;
    int lanes = choose_lanes(hardware, survey);
    double chunk = choose_chunk(hardware, survey, lanes);
    if (!lanes && chunk == 0)
        return;
    Value inner = wf_expr_var(stage->axes.at[survey->inner].loop), lane = writer_new_loop(writer, "lane");
    Value outer = wf_expr_var(stage->axes.at[survey->outer].loop), part = writer_new_loop(writer, "part");
    writer->subject = stage_operand(stage);
    if (chunk > 0)
        WRITE(writer, "split", outer, part, outer, wf_expr_int(llround(chunk)));
    if (lanes)
        WRITE(writer, "split", inner, inner, lane, wf_expr_int(lanes));
    Value pairs[] = {lane, lane, part, part};
    writer_add(writer, "rfactor", lanes ? pairs : pairs + 2, lanes && chunk > 0 ? 4 : 2);

    Scheduler *scheduler = writer->scheduler;
    const char *stem =
        arena_format(scheduler->arena, "%.80s_partial_%d", stage->func->source->name, stage->source->index - 1);
    wf_func *partial = func_unnamed(&scheduler->own, NOWHERE);
    partial->name = unused_name(scheduler, writer->clone, stem);
    writer_continue_with(writer, wf_expr_func(partial));
}

void write_factoring(Writer *writer, const Outline *outline)
{
    Survey survey;
    EACH(stage, outline->stages)
        if (survey_stage(outline, *stage, &survey))
            factor_stage(writer, outline->hardware, &survey);
}
