#include "autoschedule/factoring.h"

#include "autoschedule/directives.h"
#include "lang/analysis.h"
#include "support/text.h"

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
    const Step *step;
    int inner, outer;     /* tracks of the domain */
    double terms, points; /* of the domain, and of the pure tracks */
    double bins;          /* that each point scatters to */
    bool commutes;
} Survey;

static bool may_regroup(const Outline *outline, const Step *step, bool *commutes)
{
    const Member *member = step->member;
    const wf_stage *stage = step->stage;
    if (!stage->definition.domain.count || stage->definition.predicates.count || step->is_scheduled ||
        step->has_effects || stage->is_factored || stage->atomic || stage->allow_race_conditions ||
        member->func->making == MADE_BY_RFACTOR || !may_take(member, SPOT_ROOT) || member->rank + 2 > WF_MAX_RANK)
        return false;
    Reduction reduction = stage_reduction(outline->arena, stage);
    for (int i = 0; reduction.folds && i < member->func->types.count; i++)
        if (outline->hardware->keeps_float_order && is_float(member->func->types.at[i]) &&
            (reduction.folds[i].op == OP_ADD || reduction.folds[i].op == OP_MUL))
            return false;
    *commutes = reduction.commutes;
    return reduction.folds != NULL;
}

static bool survey_step(const Outline *outline, const Step *step, Survey *survey)
{
    *survey = (Survey){step, .inner = -1, .terms = 1, .points = 1, .bins = 1};
    if (!may_regroup(outline, step, &survey->commutes))
        return false;
    for (int d = 0; d < step->member->rank; d++)
        survey->bins *= breadth(step->member->dims[d].ends);
    for (int t = 0; t < step->tracks.count; t++) {
        const Track *track = &step->tracks.at[t];
        if (!track->is_pure && track->dim >= 0)
            return false;
        *(track->is_pure ? &survey->points : &survey->terms) *= breadth(track->reach.ends);
        survey->inner = survey->inner < 0 && !track->is_pure ? t : survey->inner;
        survey->outer = track->is_pure ? survey->outer : t;
    }
    survey->bins /= survey->points;
    return true;
}

static double extent_of(const Survey *survey, int track)
{
    return breadth(survey->step->tracks.at[track].reach.ends);
}

static bool reads_rows_along(const Survey *survey, int track)
{
    EACH(access, survey->step->trace->accesses) {
        const Member *callee = access->member;
        int first = callee->rank > 1 && breadth(callee->dims[0].ends) <= MOST_CHANNELS;
        if (callee != survey->step->member && callee->rank && fabsf(access->coordinates[first].slopes[track]) == 1)
            return true;
    }
    return false;
}

/* How many partial results the innermost reduction loop should interleave, or 0. */
static int choose_lanes(const Hardware *hardware, const Survey *survey)
{
    if (!survey->commutes || survey->bins > 1 || extent_of(survey, survey->inner) < LONG_ROW)
        return 0;
    for (int t = 0; t < survey->step->tracks.count; t++)
        if (survey->step->tracks.at[t].is_pure && extent_of(survey, t) >= SHORT_TRACK && reads_rows_along(survey, t))
            return 0;
    int lanes =
        hardware->is_gpu ? GPU_LANES : 4 * hardware->vector_bytes / (int)greater(survey->step->member->bytes, 4);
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
    bool needs_registers = survey->step->member->is_placed && survey->bins <= 1 && !lanes && survey->terms > 4;
    return needs_registers ? ceil(extent / ceil(survey->terms / greater(CACHED_TERMS, terms_each))) : 0;
}

static void write_factoring(const Outline *outline, wf_context *users, const Survey *survey, Text *text)
{
    Arena *arena = outline->arena;
    const Step *step = survey->step;
    int lanes = choose_lanes(outline->hardware, survey);
    double chunk = choose_chunk(outline->hardware, survey, lanes);
    if (!lanes && chunk == 0)
        return;
    const char *inner = step->tracks.at[survey->inner].name, *outer = step->tracks.at[survey->outer].name;
    const char *lane = unused_name(arena, users, outline->context, "lane");
    const char *part = unused_name(arena, users, outline->context, "part");
    const char *stem = arena_format(arena, "%.80s_partial_%d", step->member->func->name, step->stage->index - 1);
    text_add(text, "func %s = %s", unused_name(arena, users, outline->context, stem), stage_name(arena, step->stage));
    if (chunk > 0)
        text_add(text, ".split(%s, %s, %s, %.0f)", outer, part, outer, chunk);
    if (lanes)
        text_add(text, ".split(%s, %s, %s, %d)", inner, inner, lane, lanes);
    text_add(text, ".rfactor(");
    if (lanes)
        text_add(text, "%s, %s%s", lane, lane, chunk > 0 ? ", " : "");
    if (chunk > 0)
        text_add(text, "%s, %s", part, part);
    text_add(text, ");\n");
}

const char *propose_factoring(const Outline *outline, wf_context *users)
{
    Text text = {.arena = outline->arena};
    Survey survey;
    EACH(step, outline->steps)
        if (survey_step(outline, *step, &survey))
            write_factoring(outline, users, &survey, &text);
    return text_string(&text);
}
