/* Hill climbing by measurement, with the model to say which neighbours are worth the time. */
#include "autoschedule/contest.h"
#include "autoschedule/draft.h"
#include "autoschedule/variation.h"
#include "runtime/clock.h"

#include <string.h>
#include <weft/text.h>

static const double USUAL_SECONDS = 10;

/* How daring grows while no new candidate turns up, and where the search gives up. */
static const double FIRST_DARING = 0.08, DARING_GROWTH = 1.02, MOST_DARING = 20;

/* The user's schedule is tried as it stands, unless the model finds it so many times slower. */
static const double MOST_LOSS = 10;

typedef struct Candidate {
    const char *given; /* the user's directives, perhaps with other factors */
    const Draft *draft;
    Choices choices;
} Candidate;

typedef struct Tuner {
    Workshop workshop;
    const char *target;
    const wf_tune_options *options;
    wf_func *const *outputs;
    int count;

    Contest contest;
    Draft drafts[MOST_DRAFTS];
    int draft_count;
    Candidate best;
    Map tried; /* the hashes of texts */
    Dice dice;
    double start_ms;
    wf_tune_progress progress;
    bool is_over;
    char *text;
} Tuner;

static bool is_untried(Tuner *tuner, const char *text)
{
    uint64_t hash = 1;
    for (; *text; text++)
        hash = hash_mix(hash, (unsigned char)*text);
    return map_add(&tuner->workshop.arena, &tuner->tried, (const void *)(uintptr_t)(hash | 1));
}

static void report(Tuner *tuner)
{
    const wf_tune_options *options = tuner->options;
    tuner->progress.candidates++;
    tuner->progress.seconds = (clock_ms() - tuner->start_ms) / 1e3;
    tuner->progress.first_ms = tuner->contest.first_ms;
    tuner->progress.best_ms = tuner->contest.champion_ms;
    tuner->is_over = tuner->progress.seconds >= (options->seconds > 0 ? options->seconds : USUAL_SECONDS);
    tuner->is_over |= options->hook && !options->hook(options->user, &tuner->progress);
}

/* Says whether it was new. */
static bool try_candidate(Tuner *tuner, Candidate candidate)
{
    Workshop *workshop = &tuner->workshop;
    const char *text = arena_format(&workshop->arena, "%s%s", candidate.given,
                                    draft_text(workshop, candidate.draft, candidate.choices));
    if (tuner->is_over || !is_untried(tuner, text))
        return false;
    Verdict verdict = contest_enter(&tuner->contest, text);
    tuner->progress.rejected += verdict == VERDICT_REJECTED;
    if (verdict == VERDICT_FASTER) {
        tuner->best = candidate;
        tuner->best.choices = choices_clone(candidate.draft->search->outline, candidate.choices);
        tuner->progress.best = text;
    }
    report(tuner);
    return true;
}

static void try_drafts(Tuner *tuner)
{
    const char *given = tuner->workshop.given;
    for (const Draft *draft = tuner->drafts; draft < tuner->drafts + tuner->draft_count; draft++) {
        Choices plain = choices_plain(draft->search->outline);
        if (*given && !*draft->factoring && forecast_for(draft->search->forecast, plain) < MOST_LOSS * draft->cycles)
            try_candidate(tuner, (Candidate){given, draft, plain});
        if (draft->cycles < MOST_LOSS * tuner->drafts[0].cycles)
            try_candidate(tuner, (Candidate){given, draft, draft->choices});
    }
}

/* What the model would choose for other caches is often far from the first choice, and nearly as good. */
static void try_other_caches(Tuner *tuner)
{
    static const double scales[][CACHE_LEVELS] = {{1, 1, 0.05}, {1, 0.25, 0.05}, {4, 2, 1}};
    Hardware *hardware = &tuner->workshop.hardware, real = *hardware;
    for (int i = 0; i < COUNT_OF(scales) && !tuner->is_over && !real.is_gpu; i++) {
        Candidate candidate = tuner->best;
        for (int level = 0; level < CACHE_LEVELS; level++)
            hardware->cache_bytes[level] = real.cache_bytes[level] * scales[i][level];
        candidate.choices = search_best(candidate.draft->search);
        *hardware = real;
        try_candidate(tuner, candidate);
    }
}

static bool try_neighbour(Tuner *tuner, Choices *scratch, double daring)
{
    Candidate candidate = tuner->best;
    Search *search = candidate.draft->search;
    const char *varied =
        roll(&tuner->dice) < 0.5 ? vary_factors(&tuner->workshop.arena, candidate.given, &tuner->dice) : NULL;
    while (varied && roll(&tuner->dice) < 0.4)
        varied = vary_factors(&tuner->workshop.arena, varied, &tuner->dice);
    if (varied) {
        candidate.given = varied;
        return try_candidate(tuner, candidate);
    }
    candidate.choices = scratch[candidate.draft - tuner->drafts];
    choices_copy(search->outline, candidate.choices, tuner->best.choices);
    return vary_choices(search, candidate.choices, &tuner->dice, daring) && try_candidate(tuner, candidate);
}

static void climb(Tuner *tuner)
{
    Choices scratch[MOST_DRAFTS] = {0};
    for (int i = 0; i < tuner->draft_count; i++)
        scratch[i] = choices_plain(tuner->drafts[i].search->outline);
    double daring = FIRST_DARING;
    while (!tuner->is_over && daring < MOST_DARING)
        daring = try_neighbour(tuner, scratch, daring) ? FIRST_DARING : daring * DARING_GROWTH;
}

static void tune(void *state)
{
    Tuner *tuner = state;
    Workshop *workshop = &tuner->workshop;
    const wf_tune_options *options = tuner->options;
    if (!options || !options->arguments || options->argument_count < 1)
        arena_fail(&workshop->arena, NOWHERE, WF_ERROR_ARGUMENT, "tuning needs the arguments of a run in its options");
    if (!(options->seconds >= 0))
        arena_fail(&workshop->arena, NOWHERE, WF_ERROR_ARGUMENT, "cannot tune for %g seconds", options->seconds);
    wf_autoschedule_options sizes = {.arguments = options->arguments, .argument_count = options->argument_count};
    workshop_open(workshop, tuner->target, &sizes, tuner->outputs, tuner->count);
    if (workshop->target.arch == ARCH_INTERP)
        arena_fail(&workshop->arena, NOWHERE, WF_ERROR_TARGET,
                   "the target interp ignores the schedule, so it has none to tune");

    tuner->draft_count = draft_all(workshop, workshop->given, tuner->drafts);
    tuner->best = (Candidate){workshop->given, tuner->drafts, tuner->drafts[0].choices};
    tuner->progress.best = arena_format(&workshop->arena, "%s%s", workshop->given,
                                        draft_accepted_text(workshop, tuner->drafts, tuner->draft_count));
    is_untried(tuner, tuner->progress.best);
    contest_open(&tuner->contest, workshop, options, tuner->progress.best);
    report(tuner);
    try_drafts(tuner);
    try_other_caches(tuner);
    climb(tuner);
    tuner->text = wf_to_text(workshop_problem(workshop, tuner->progress.best).context, WF_TEXT_SCHEDULE);
    if (!tuner->text)
        workshop_fail(workshop);
}

char *wf_tune_array(wf_context *context, const char *target, const wf_tune_options *options, wf_func *const *outputs,
                    int count)
{
    if (wf_context_status(context) != WF_OK)
        return NULL;
    Tuner tuner = {{.users = context}, target, options, outputs, count, .start_ms = clock_ms()};
    workshop_run(&tuner.workshop, tune, &tuner);
    contest_close(&tuner.contest);
    workshop_close(&tuner.workshop);
    return tuner.text;
}
