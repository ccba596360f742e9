/* Improving a schedule by measuring. */
#ifndef WEFT_AUTOSCHEDULE_TUNE_H
#define WEFT_AUTOSCHEDULE_TUNE_H

#include "autoschedule/search.h"

/* variation.c: random neighbours of a schedule, for a search that measures. */

/* A seed's series is always the same. */
typedef struct Random {
    uint64_t state;
} Random;

/* From 0 up to 1. */
static inline double random_real(Random *generator)
{
    generator->state += 0x9E3779B97F4A7C15U;
    return (double)(hash_mix(hash_mix(0, generator->state), 1) >> 11) / 9007199254740992.0;
}

static inline int random_below(Random *generator, int count)
{
    return (int)(random_real(generator) * count);
}

/* Changes the choices, mostly where the time goes, and says whether the model finds the result worth timing. It is
 * less strict the greater the daring, which is about the share of a Func's time that it would risk. */
bool vary_choices(Search *search, Choices choices, Random *generator, double daring);

/* Makes the schedule a copy, in that context's memory, with one factor halved or doubled; unless none may change. */
bool vary_factors(wf_context *context, Schedule *schedule, Random *generator);

/* benchmark.c: checks compiled candidates against the first, and races them against the best so far. */

typedef struct Result {
    const wf_buffer *start; /* the caller's output */
    wf_buffer *got, *expected;
} Result;

/* Zero is one that has not opened. */
typedef struct Benchmark {
    Scheduler *scheduler;
    wf_argument *arguments; /* with outputs of its own */
    int count;
    VEC(Result) results;
    double tolerance;
    wf_pipeline *first, *champion, *challenger; /* the champion is NULL until the first is beaten */
    double first_ms, champion_ms;               /* from one race of the two */
} Benchmark;

typedef enum Verdict { VERDICT_REJECTED, VERDICT_SLOWER, VERDICT_FASTER } Verdict;

/* Runs the first schedule, whose result the others must match. It fails the scheduler's arena if that is refused. */
void benchmark_open(Benchmark *benchmark, Scheduler *scheduler, const wf_tune_options *options, Schedule schedule);
void benchmark_close(Benchmark *benchmark);

/* A schedule that is faster than the champion and the first becomes the champion. */
Verdict benchmark_enter(Benchmark *benchmark, Schedule schedule);

#endif
