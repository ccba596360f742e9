#include "autoschedule/tune.h"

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

/* The runtime tells why a call failed only through the thread's last error. */
static void need_success(const Benchmark *benchmark, bool has_succeeded)
{
    if (!has_succeeded)
        arena_fail(benchmark->scheduler->arena, NOWHERE, wf_last_status(), "%s", wf_last_error());
}

static wf_status run_once(const Benchmark *benchmark, wf_pipeline *pipeline)
{
    wf_memo_clear();
    wf_status status = wf_run_array(pipeline, benchmark->arguments, benchmark->count);
    return status == WF_OK ? wf_device_sync() : status;
}

/* The outputs start as the caller's are, so that a candidate cannot pass on what an earlier one wrote. */
static wf_status run_afresh(const Benchmark *benchmark, wf_pipeline *pipeline)
{
    EACH(result, benchmark->results)
        need_success(benchmark, wf_buffer_copy(result->got, result->start) == WF_OK);
    return run_once(benchmark, pipeline);
}

static double time_turn(const Benchmark *benchmark, wf_pipeline *pipeline)
{
    double start = clock_ms(), taken = 0;
    int runs = 0;
    for (; taken < SHORTEST_TURN_MS; runs++) {
        if (run_once(benchmark, pipeline) != WF_OK)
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

static bool matches(const Benchmark *benchmark, const Result *result)
{
    const char *got = wf_buffer_const_data(result->got), *expected = wf_buffer_const_data(result->expected);
    Type type = type_from_public(wf_buffer_type(result->got));
    size_t count = 1;
    for (int d = 0; d < wf_buffer_rank(result->got); d++)
        count *= (size_t)wf_buffer_extent(result->got, d);
    if (!count || !got || !expected)
        return !count;
    return memcmp(got, expected, count * (size_t)type_bytes(type)) == 0 ||
           (benchmark->tolerance > 0 && is_near(type, got, expected, count, benchmark->tolerance));
}

static bool has_floats(const Program *program)
{
    EACH(source, program->funcs)
        EACH(definition, (*source)->definitions) {
            const Nodes parts[] = {definition->coordinates, definition->values, definition->predicates};
            for (int i = 0; i < COUNT_OF(parts); i++)
                EACH(node, parts[i])
                    if ((*node)->flags & HAS_FLOAT)
                        return true;
        }
    return false;
}

static void add_result(Benchmark *benchmark, wf_argument *argument)
{
    PUSH(benchmark->scheduler->arena, benchmark->results, (Result){.start = argument->as.buffer});
    Result *result = &LAST(benchmark->results);
    need_success(benchmark, (result->got = wf_buffer_new_like(result->start)));
    need_success(benchmark, (result->expected = wf_buffer_new_like(result->start)));
    argument->as.buffer = result->got;
}

void benchmark_open(Benchmark *benchmark, Scheduler *scheduler, const wf_tune_options *options, Schedule schedule)
{
    *benchmark = (Benchmark){.scheduler = scheduler, .count = options->argument_count};
    arena_raise(scheduler->arena, scheduler_compile(scheduler, schedule, &benchmark->first));
    need_success(benchmark, wf_prepare_array(benchmark->first, options->arguments, benchmark->count) == WF_OK);
    if (has_floats(benchmark->first->program) && !scheduler->hardware.keeps_float_order)
        benchmark->tolerance = options->tolerance != 0 ? options->tolerance : USUAL_TOLERANCE;
    benchmark->arguments =
        arena_copy(scheduler->arena, options->arguments, (size_t)benchmark->count, sizeof(wf_argument));
    for (int i = 0; i < benchmark->count; i++)
        if (wf_pipeline_parameter(benchmark->first, i)->kind == WF_PARAMETER_OUTPUT)
            add_result(benchmark, &benchmark->arguments[i]);

    need_success(benchmark, run_afresh(benchmark, benchmark->first) == WF_OK);
    EACH(result, benchmark->results)
        need_success(benchmark, wf_buffer_copy(result->expected, result->got) == WF_OK);
    benchmark->first_ms = INFINITY;
    for (int round = 0; round < FEWEST_ROUNDS; round++)
        benchmark->first_ms = lesser(benchmark->first_ms, time_turn(benchmark, benchmark->first));
    benchmark->champion_ms = benchmark->first_ms;
}

void benchmark_close(Benchmark *benchmark)
{
    EACH(result, benchmark->results) {
        wf_buffer_free(result->got);
        wf_buffer_free(result->expected);
    }
    wf_pipeline_free(benchmark->first);
    wf_pipeline_free(benchmark->champion);
    wf_pipeline_free(benchmark->challenger);
}

typedef struct Race {
    double challenger_ms, rival_ms;
    bool is_won;
} Race;

/* The two take turns, so that a machine's changing load tells on both. It stops once the challenger has no hope. */
static Race race_against(const Benchmark *benchmark, wf_pipeline *rival)
{
    Race race = {.challenger_ms = INFINITY, .rival_ms = INFINITY};
    double start = clock_ms();
    int wins = 0, rounds = 0;
    while (rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && clock_ms() - start < SHORTEST_RACE_MS)) {
        double ours = time_turn(benchmark, benchmark->challenger), theirs = time_turn(benchmark, rival);
        race.challenger_ms = lesser(race.challenger_ms, ours);
        race.rival_ms = lesser(race.rival_ms, theirs);
        wins += ours < theirs;
        if (race.challenger_ms > race.rival_ms * (MARGIN + 0.15 / ++rounds))
            break;
    }
    race.is_won = 4 * wins >= 3 * rounds && race.challenger_ms < MARGIN * race.rival_ms;
    return race;
}

Verdict benchmark_enter(Benchmark *benchmark, Schedule schedule)
{
    wf_pipeline_free(benchmark->challenger);
    if (scheduler_compile(benchmark->scheduler, schedule, &benchmark->challenger) ||
        run_afresh(benchmark, benchmark->challenger) != WF_OK)
        return VERDICT_REJECTED;
    EACH(result, benchmark->results)
        if (!matches(benchmark, result))
            return VERDICT_REJECTED;
    if (benchmark->champion && !race_against(benchmark, benchmark->champion).is_won)
        return VERDICT_SLOWER;

    /* A chain of lucky wins would otherwise add up to a gain that is not there. */
    Race race = race_against(benchmark, benchmark->first);
    if (!race.is_won)
        return VERDICT_SLOWER;
    wf_pipeline *winner = benchmark->challenger;
    benchmark->challenger = benchmark->champion;
    benchmark->champion = winner;
    benchmark->first_ms = race.rival_ms;
    benchmark->champion_ms = race.challenger_ms;
    return VERDICT_FASTER;
}
