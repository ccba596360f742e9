#include "autoschedule/contest.h"

#include "driver/pipeline.h"
#include "ir/scalar.h"
#include "runtime/clock.h"

#include <math.h>
#include <string.h>
#include <weft/pipeline.h>
#include <weft/runtime.h>

static const double USUAL_TOLERANCE = 0.005;

/* A challenger must take less than this share of the champion's time. */
static const double MARGIN = 0.985;

/* Short runs are repeated for so long, and short races go on for so long. */
static const double SHORTEST_TURN_MS = 1, SHORTEST_RACE_MS = 60;

enum { FEWEST_ROUNDS = 4, MOST_ROUNDS = 12 };

static wf_status run_once(const Contest *contest, wf_pipeline *pipeline)
{
    wf_memo_clear();
    wf_status status = wf_run_array(pipeline, contest->arguments, contest->count);
    return status == WF_OK ? wf_device_sync() : status;
}

/* The outputs start as the caller's are, so that a candidate cannot pass on what an earlier one wrote. */
static wf_status run_afresh(const Contest *contest, wf_pipeline *pipeline)
{
    EACH(result, contest->results)
        if (wf_buffer_copy(result->got, result->start) != WF_OK)
            workshop_fail(contest->workshop);
    return run_once(contest, pipeline);
}

static double time_turn(const Contest *contest, wf_pipeline *pipeline)
{
    double start = clock_ms(), taken = 0;
    int runs = 0;
    for (; taken < SHORTEST_TURN_MS; runs++) {
        if (run_once(contest, pipeline) != WF_OK)
            return INFINITY;
        taken = clock_ms() - start;
    }
    return taken / runs;
}

static double element_of(Type type, const char *elements, size_t index)
{
    Scalar value = scalar_load(type, elements + index * (size_t)type_bytes(type));
    if (is_float(type))
        return float_from_bits(type, (uint64_t)value);
    return is_signed(type) ? (double)value : (double)(uint64_t)value;
}

static bool is_near(Type type, const char *got, const char *expected, size_t count, double tolerance)
{
    double largest = 0, error = 0;
    for (size_t i = 0; i < count; i++) {
        double a = element_of(type, got, i), b = element_of(type, expected, i);
        if (isfinite(a) && isfinite(b)) {
            largest = greater(largest, fabs(b));
            error = greater(error, fabs(a - b));
        } else if (a != b && !(isnan(a) && isnan(b))) {
            return false;
        }
    }
    return error <= (is_integer(type) ? ceil(tolerance * largest) : tolerance * largest);
}

static bool matches(const Contest *contest, const Result *result)
{
    const char *got = wf_buffer_const_data(result->got), *expected = wf_buffer_const_data(result->expected);
    Type type = type_from_public(wf_buffer_type(result->got));
    size_t count = 1;
    for (int d = 0; d < wf_buffer_rank(result->got); d++)
        count *= (size_t)wf_buffer_extent(result->got, d);
    if (!count || !got || !expected)
        return !count;
    return memcmp(got, expected, count * (size_t)type_bytes(type)) == 0 ||
           (contest->tolerance > 0 && is_near(type, got, expected, count, contest->tolerance));
}

static bool has_floats(const Program *program)
{
    EACH(func, program->funcs)
        EACH(definition, (*func)->definitions) {
            const Nodes parts[] = {definition->coordinates, definition->values, definition->predicates};
            for (int i = 0; i < COUNT_OF(parts); i++)
                EACH(node, parts[i])
                    if ((*node)->flags & HAS_FLOAT)
                        return true;
        }
    return false;
}

static void add_result(Contest *contest, wf_argument *argument)
{
    PUSH(&contest->workshop->arena, contest->results, (Result){.start = argument->as.buffer});
    Result *result = &LAST(contest->results);
    if (!(result->got = wf_buffer_new_like(result->start)) || !(result->expected = wf_buffer_new_like(result->start)))
        workshop_fail(contest->workshop);
    argument->as.buffer = result->got;
}

void contest_open(Contest *contest, Workshop *workshop, const wf_tune_options *options, const char *schedule)
{
    *contest = (Contest){.workshop = workshop, .count = options->argument_count};
    contest->first = workshop_compile(workshop, schedule);
    if (!contest->first || wf_prepare_array(contest->first, options->arguments, contest->count) != WF_OK)
        workshop_fail(workshop);
    if (has_floats(contest->first->program) && !workshop->hardware.keeps_float_order)
        contest->tolerance = options->tolerance != 0 ? options->tolerance : USUAL_TOLERANCE;
    contest->arguments = arena_copy(&workshop->arena, options->arguments, (size_t)contest->count, sizeof(wf_argument));
    for (int i = 0; i < contest->count; i++)
        if (wf_pipeline_parameter(contest->first, i)->kind == WF_PARAMETER_OUTPUT)
            add_result(contest, &contest->arguments[i]);

    if (run_afresh(contest, contest->first) != WF_OK)
        workshop_fail(workshop);
    EACH(result, contest->results)
        if (wf_buffer_copy(result->expected, result->got) != WF_OK)
            workshop_fail(workshop);
    contest->first_ms = INFINITY;
    for (int round = 0; round < FEWEST_ROUNDS; round++)
        contest->first_ms = lesser(contest->first_ms, time_turn(contest, contest->first));
    contest->champion_ms = contest->first_ms;
}

void contest_close(Contest *contest)
{
    EACH(result, contest->results) {
        wf_buffer_free(result->got);
        wf_buffer_free(result->expected);
    }
    wf_pipeline_free(contest->first);
    wf_pipeline_free(contest->champion);
    wf_pipeline_free(contest->challenger);
}

typedef struct Race {
    double challenger_ms, rival_ms;
    bool is_won;
} Race;

/* The two take turns, so that a machine's changing load tells on both. It stops once the challenger has no hope. */
static Race race_against(const Contest *contest, wf_pipeline *rival)
{
    Race race = {.challenger_ms = INFINITY, .rival_ms = INFINITY};
    double start = clock_ms();
    int wins = 0, rounds = 0;
    while (rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && clock_ms() - start < SHORTEST_RACE_MS)) {
        double ours = time_turn(contest, contest->challenger), theirs = time_turn(contest, rival);
        race.challenger_ms = lesser(race.challenger_ms, ours);
        race.rival_ms = lesser(race.rival_ms, theirs);
        wins += ours < theirs;
        if (race.challenger_ms > race.rival_ms * (MARGIN + 0.15 / ++rounds))
            break;
    }
    race.is_won = 4 * wins >= 3 * rounds && race.challenger_ms < MARGIN * race.rival_ms;
    return race;
}

Verdict contest_enter(Contest *contest, const char *schedule)
{
    wf_pipeline_free(contest->challenger);
    contest->challenger = NULL;
    wf_pipeline *challenger = contest->challenger = workshop_compile(contest->workshop, schedule);
    if (!challenger || run_afresh(contest, challenger) != WF_OK)
        return VERDICT_REJECTED;
    EACH(result, contest->results)
        if (!matches(contest, result))
            return VERDICT_REJECTED;
    if (contest->champion && !race_against(contest, contest->champion).is_won)
        return VERDICT_SLOWER;

    /* A chain of lucky wins would otherwise add up to a gain that is not there. */
    Race race = race_against(contest, contest->first);
    if (!race.is_won)
        return VERDICT_SLOWER;
    contest->challenger = contest->champion;
    contest->champion = challenger;
    contest->first_ms = race.rival_ms;
    contest->champion_ms = race.challenger_ms;
    return VERDICT_FASTER;
}
