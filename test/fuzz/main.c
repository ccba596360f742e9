/* Runs random pipelines with random schedules against the reference evaluator. */
#include "case.h"
#include "shrink.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/pipeline.h>

static const char usage[] =
    "usage: fuzz [OPTION]... [CASE.weft]\n"
    "Runs the cases of a range of seeds, or replays one from a file. The status is 1 if any fails.\n"
    "  --seed N        the first seed (1)\n"
    "  --count N       how many seeds; with 1 the case is printed too (1)\n"
    "  --jobs N        how many cases run at once (1)\n"
    "  --output FOLDER where failures are saved; without it they are printed\n"
    "  --failures N    stop after this many (10)\n"
    "  --shrink N      the most trials spent on shrinking each; a replay is shrunk only if this is given (400)\n"
    "  --seconds N     the time after which a case has hung (30)\n"
    "  --target T      what is compared with interp (host-verify); cuda and opencl get GPU schedules\n"
    "  --fit-schedule  size the inputs by the scheduled pipeline's bounds query, not by that with all at the root\n"
    "  --auto          test automatic schedules, which must never be refused, for sizes far from the real ones too\n"
    "  --verbose       also list each refusal\n";

typedef struct Options {
    int seed, count, jobs, failures, shrink, seconds;
    const char *output, *target;
    bool verbose, fits_schedule, is_automatic;
} Options;

/* What the jobs share. */
typedef struct Tally {
    atomic_int started, failures, verdicts[VERDICT_COUNT];
} Tally;

static _Noreturn void refuse_usage(void)
{
    fputs(usage, stderr);
    exit(2);
}

static int number(const char *word)
{
    char *end = NULL;
    long value = strtol(word, &end, 10);
    if (end == word || *end || value < 0 || value > INT_MAX / 2)
        refuse_usage();
    return (int)value;
}

static Options read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"seed", 1, NULL, 's'},     {"count", 1, NULL, 'n'},        {"jobs", 1, NULL, 'j'},    {"output", 1, NULL, 'o'},
        {"failures", 1, NULL, 'f'}, {"shrink", 1, NULL, 'k'},       {"seconds", 1, NULL, 'w'}, {"target", 1, NULL, 't'},
        {"verbose", 0, NULL, 'v'},  {"fit-schedule", 0, NULL, 'i'}, {"auto", 0, NULL, 'a'},    {0}};
    Options options = {
        .seed = 1, .count = 1, .jobs = 1, .failures = 10, .shrink = -1, .seconds = 30, .target = "host-verify"};
    for (int letter = 0; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (letter) {
        case 's': options.seed = number(optarg); break;
        case 'n': options.count = number(optarg); break;
        case 'j': options.jobs = number(optarg); break;
        case 'f': options.failures = number(optarg); break;
        case 'k': options.shrink = number(optarg); break;
        case 'w': options.seconds = number(optarg); break;
        case 'o': options.output = optarg; break;
        case 't': options.target = optarg; break;
        case 'i': options.fits_schedule = true; break;
        case 'a': options.is_automatic = true; break;
        case 'v': options.verbose = true; break;
        default: refuse_usage();
        }
    }
    if (argc - optind > 1 || options.jobs < 1)
        refuse_usage();
    if (options.shrink < 0)
        options.shrink = optind < argc ? 0 : 400;
    return options;
}

static void describe(FILE *out, const char *start, const char *name, const Outcome *outcome)
{
    fprintf(out, "%s%s: %s", start, name, verdict_names[outcome->verdict]);
    if (outcome->verdict != VERDICT_RIGHT)
        fprintf(out, " while %s: %.*s", outcome->activity, (int)strcspn(outcome->message, "\n"), outcome->message);
    fprintf(out, "\n");
}

static void save_failure(const Options *options, const char *name, const char *text, const Outcome *outcome)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.weft", options->output ? options->output : ".", name);
    FILE *out = options->output ? fopen(path, "w") : stdout;
    if (!out)
        give_up(path);
    describe(out, "// ", name, outcome);
    fputs(text, out);
    if (options->output ? fclose(out) : fflush(out))
        give_up(path);
}

static void check_case(const Options *options, Tally *tally, const char *name, const char *text, bool alone)
{
    Conditions conditions = {options->target, (unsigned)options->seconds, options->fits_schedule,
                             options->is_automatic};
    if (alone)
        fputs(text, stdout);
    Outcome outcome = run_trial(text, conditions);
    tally->verdicts[outcome.verdict]++;
    if (alone || is_failure(outcome.verdict) || (options->verbose && outcome.verdict != VERDICT_RIGHT))
        describe(stdout, "", name, &outcome);
    if (!is_failure(outcome.verdict))
        return;
    tally->failures++;
    char *small = shrink(text, &outcome, conditions, options->shrink);
    if (options->output || options->shrink)
        save_failure(options, name, small, &outcome);
    free(small);
}

static void work(const Options *options, Tally *tally)
{
    for (int i = 0; tally->failures < options->failures && (i = tally->started++) < options->count;) {
        char name[32];
        snprintf(name, sizeof name, "seed-%d", options->seed + i);
        char *text =
            case_generate((uint64_t)options->seed + (uint64_t)i, has_gpu(options->target), options->is_automatic);
        check_case(options, tally, name, text, options->count == 1);
        free(text);
    }
}

/* False if a job broke down. */
static bool run_jobs(const Options *options, Tally *tally)
{
    for (int job = 1; job < options->jobs; job++) {
        pid_t child = fork();
        if (child < 0)
            give_up("cannot start a job");
        if (child == 0) {
            work(options, tally);
            fflush(stdout);
            _exit(0);
        }
    }
    work(options, tally);
    bool all_ended = true;
    for (int status = 0; wait(&status) > 0;)
        all_ended &= status == 0;
    return all_ended;
}

static void replay(const Options *options, Tally *tally, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &size, '\0', file) < 0)
        give_up(path);
    fclose(file);
    check_case(options, tally, "replay", text, true);
    free(text);
}

static void summarize(const Tally *tally)
{
    int total = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        printf("%s%s %d", verdict ? ", " : "", verdict_names[verdict], tally->verdicts[verdict]);
        total += tally->verdicts[verdict];
    }
    int accepted = total - tally->verdicts[VERDICT_SCHEDULE_REFUSED] - tally->verdicts[VERDICT_SIZE_REFUSED];
    printf("\n%d cases, %d failed, %d%% of the schedules accepted\n", total, tally->failures,
           total ? 100 * accepted / total : 0);
}

int main(int argc, char **argv)
{
    Options options = read_options(argc, argv);
    if (options.output && mkdir(options.output, 0777) != 0 && errno != EEXIST)
        give_up(options.output);
    wf_warm_up();
    Tally *tally = shared_memory(sizeof *tally);
    if (optind < argc)
        replay(&options, tally, argv[optind]);
    else if (!run_jobs(&options, tally))
        return 2;
    summarize(tally);
    return tally->failures > 0;
}
