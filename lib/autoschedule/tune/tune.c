/* Hill climbing by measurement, with the model to say which neighbours are worth the time. */
#include "autoschedule/tune.h"
#include "lang/schedule.h"
#include "runtime/clock.h"
#include "runtime/sized.h"
#include "text/text.h"

#include <string.h>

static const double USUAL_SECONDS = 10;

/* How daring grows while no new candidate turns up, and where the search gives up. */
static const double FIRST_DARING = 0.08, DARING_GROWTH = 1.02, MOST_DARING = 20;

/* The user's schedule is tried as it stands, unless the model finds it so many times slower. */
static const double MOST_LOSS = 10;

typedef struct Candidate {
    Schedule given; /* the user's directives, perhaps with other factors */
    const Completion *completion;
    Choices choices;
} Candidate;

typedef struct Tuner {
    Scheduler scheduler;
    const wf_tune_options *options;
    Benchmark benchmark;
    Completion completions[MOST_COMPLETIONS];
    int completion_count;
    Candidate best;
    Map tried; /* the hashes of schedules */
    Random generator;
    double start_ms;
    wf_tune_progress progress;
    bool is_over;
    char *text;
} Tuner;

static bool is_untried(Tuner *tuner, Schedule schedule)
{
    uint64_t hash = 1;
    EACH(directive, schedule) {
        hash = hash_mix(hash, (uintptr_t)directive->builtin);
        EACH(operand, directive->operands) {
            /* Each schedule has stand-ins of its own for specializations, which follow the directive that makes them.
             */
            const wf_stage *stage = wf_expr_as_stage(*operand);
            hash = hash_mix(hash, stage && stage->general ? 0 : (uint64_t)operand->as_.integer_);
            hash = hash_mix(hash, (uint64_t)operand->detail_);
        }
    }
    return map_add(tuner->scheduler.arena, &tuner->tried, (const void *)(uintptr_t)(hash | 1));
}

static void set_best(Tuner *tuner, Candidate candidate, Schedule schedule)
{
    tuner->best = candidate;
    tuner->best.choices = choices_clone(candidate.completion->search->outline, candidate.choices);
    tuner->progress.best = schedule_text(tuner->scheduler.arena, tuner->scheduler.users, schedule);
}

static void report(Tuner *tuner)
{
    const wf_tune_options *options = tuner->options;
    tuner->progress.candidates++;
    tuner->progress.seconds = (clock_ms() - tuner->start_ms) / 1e3;
    tuner->progress.first_ms = tuner->benchmark.first_ms;
    tuner->progress.best_ms = tuner->benchmark.champion_ms;
    tuner->is_over = tuner->progress.seconds >= (options->seconds > 0 ? options->seconds : USUAL_SECONDS);
    tuner->is_over |= options->hook && !options->hook(options->user, &tuner->progress);
}

/* Says whether it was new. */
static bool try_candidate(Tuner *tuner, Candidate candidate)
{
    Scheduler *scheduler = &tuner->scheduler;
    Schedule added = completion_directives(scheduler, candidate.completion, candidate.choices);
    Schedule schedule = schedule_join(scheduler->arena, candidate.given, added);
    if (tuner->is_over || !is_untried(tuner, schedule))
        return false;
    Verdict verdict = benchmark_enter(&tuner->benchmark, schedule);
    tuner->progress.rejected += verdict == VERDICT_REJECTED;
    if (verdict == VERDICT_FASTER)
        set_best(tuner, candidate, schedule);
    report(tuner);
    return true;
}

static void try_completions(Tuner *tuner)
{
    Schedule given = tuner->scheduler.users->schedule;
    for (const Completion *completion = tuner->completions; completion < tuner->completions + tuner->completion_count;
         completion++) {
        Choices plain = choices_plain(completion->search->outline);
        if (given.count && !completion->is_factored &&
            forecast_for(completion->search->forecast, plain) < MOST_LOSS * completion->cycles)
            try_candidate(tuner, (Candidate){given, completion, plain});
        if (completion->cycles < MOST_LOSS * tuner->completions[0].cycles)
            try_candidate(tuner, (Candidate){given, completion, completion->choices});
    }
}

/* What the model would choose for other caches is often far from the first choice, and nearly as good. */
static void try_other_caches(Tuner *tuner)
{
    static const double scales[][CACHE_LEVELS] = {{1, 1, 0.05}, {1, 0.25, 0.05}, {4, 2, 1}};
    Hardware *hardware = &tuner->scheduler.hardware, real = *hardware;
    for (int i = 0; i < COUNT_OF(scales) && !tuner->is_over && !real.is_gpu; i++) {
        Candidate candidate = tuner->best;
        for (int cache = 0; cache < CACHE_LEVELS; cache++)
            hardware->cache_bytes[cache] = real.cache_bytes[cache] * scales[i][cache];
        candidate.choices = search_best(candidate.completion->search);
        *hardware = real;
        try_candidate(tuner, candidate);
    }
}

static bool try_neighbour(Tuner *tuner, Choices *scratch, double daring)
{
    Candidate candidate = tuner->best;
    Search *search = candidate.completion->search;
    Random *generator = &tuner->generator;
    if (random_real(generator) < 0.5 && vary_factors(&tuner->scheduler.own, &candidate.given, generator)) {
        while (random_real(generator) < 0.4)
            vary_factors(&tuner->scheduler.own, &candidate.given, generator);
        return try_candidate(tuner, candidate);
    }
    candidate.choices = scratch[candidate.completion - tuner->completions];
    choices_copy(search->outline, candidate.choices, tuner->best.choices);
    return vary_choices(search, candidate.choices, generator, daring) && try_candidate(tuner, candidate);
}

static void climb(Tuner *tuner)
{
    Choices scratch[MOST_COMPLETIONS] = {0};
    for (int i = 0; i < tuner->completion_count; i++)
        scratch[i] = choices_plain(tuner->completions[i].search->outline);
    double daring = FIRST_DARING;
    while (!tuner->is_over && daring < MOST_DARING)
        daring = try_neighbour(tuner, scratch, daring) ? FIRST_DARING : daring * DARING_GROWTH;
}

static void tune(void *state)
{
    Tuner *tuner = state;
    Scheduler *scheduler = &tuner->scheduler;
    Arena *arena = arena_of(&scheduler->own);
    const wf_tune_options *options = tuner->options;
    arena_raise(arena, context_error(scheduler->users));
    if (!options->arguments || options->argument_count < 1)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "tuning needs the arguments of a run in its options");
    if (!(options->seconds >= 0))
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "cannot tune for %g seconds", options->seconds);
    wf_autoschedule_options sizes = {.arguments = options->arguments, .argument_count = options->argument_count};
    scheduler_open(scheduler, &sizes);
    if (target_is_interpreted(&scheduler->target))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "the target interp ignores the schedule, so it has none to tune");

    tuner->completion_count = complete_schedule(scheduler, tuner->completions);
    Schedule given = scheduler->users->schedule;
    Schedule first =
        schedule_join(arena, given, accepted_directives(scheduler, tuner->completions, tuner->completion_count));
    set_best(tuner, (Candidate){given, tuner->completions, tuner->completions[0].choices}, first);
    is_untried(tuner, first);
    benchmark_open(&tuner->benchmark, scheduler, options, first);
    report(tuner);
    try_completions(tuner);
    try_other_caches(tuner);
    climb(tuner);
    if (!(tuner->text = strdup(tuner->progress.best)))
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a schedule's text");
}

char *wf_tune_sized(wf_context *context, const char *target, const wf_tune_options *given, size_t size,
                    wf_func *const *outputs, int count)
{
    wf_tune_options options;
    if (READ_SIZED(wf_tune_options, &options, given, size) != WF_OK)
        return NULL;
    Tuner tuner = {{context, target, .outputs = {(wf_func **)outputs, count, count}}, &options, .start_ms = clock_ms()};
    error_report(arena_attempt(arena_of(&tuner.scheduler.own), WALK_PIPELINE, tune, &tuner));
    benchmark_close(&tuner.benchmark);
    scheduler_close(&tuner.scheduler);
    return tuner.text;
}
