#include "trial.h"

#include "case.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/pipeline.h>
#include <weft/text.h>

enum { MAX_ARGUMENTS = 32 };

const char *const verdict_names[VERDICT_COUNT] = {
    "right", "schedule refused", "size refused", "wrong result", "error", "crash", "hang"};

typedef struct Trial {
    const char *text, *schedule;
    Conditions conditions;
    Outcome *outcome;
    int count;
    const wf_parameter *parameters[MAX_ARGUMENTS];
    Shape shapes[MAX_ARGUMENTS];
    bool is_exact[MAX_ARGUMENTS]; /* an input that is just as large as it needs to be */
    Array expected[MAX_ARGUMENTS];
    bool is_wrong;
    char difference[512]; /* the latest that was found */
} Trial;

static _Noreturn void conclude(Trial *trial, Verdict verdict, const char *message)
{
    trial->outcome->verdict = verdict;
    snprintf(trial->outcome->message, sizeof trial->outcome->message, "%s", message);
    _exit(0);
}

static bool mentions(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

typedef enum Scheduling { UNSCHEDULED, ALL_AT_ROOT, SCHEDULED } Scheduling;

/* Inlining can simplify reads away, so it is this schedule that needs the most of the inputs. */
static void compute_all_at_root(wf_context *context, const Trial *trial)
{
    for (const char *line = trial->text; line < trial->schedule; line += strcspn(line, "\n") + 1) {
        const char *name = strncmp(line, "func ", 5) == 0 ? line + 5 : line;
        int length = (int)strcspn(name, "( .\n");
        if (name != line || name[length] == '(')
            wf_parsef(context, "%.*s.compute_root();", length, name);
    }
}

static bool has_directives(const Trial *trial)
{
    return strchr(trial->schedule, ';');
}

/* Says whether the compiler takes the schedule as it was, in which case it must take the completed one too. */
static bool complete_schedule(wf_context *context, const Trial *trial, const char *target)
{
    char *listing = has_directives(trial) ? wf_show_array(context, target, WF_LISTING_IR, NULL, 0) : NULL;
    bool was_accepted = listing || !has_directives(trial);
    free(listing);
    wf_estimate estimate;
    wf_autoschedule_options options = case_estimates(trial->text, &estimate);
    trial->outcome->activity = "choosing a schedule";
    wf_autoschedule_array(context, target, &options, NULL, 0);
    trial->outcome->activity = "compiling with the schedule";
    return was_accepted;
}

static wf_pipeline *compile(Trial *trial, const char *target, Scheduling scheduling)
{
    bool scheduled = scheduling == SCHEDULED;
    static const char *const floats[] = {"f16", "f32", "f64", "random_float", NULL};
    char features[128];
    snprintf(features, sizeof features, "%s%s", target, mentions(trial->text, floats) ? "-strict_float" : "");
    wf_context *context = wf_context_new();
    wf_parse_named(context, "case", trial->text,
                   scheduled ? strlen(trial->text) : (size_t)(trial->schedule - trial->text));
    if (scheduling == ALL_AT_ROOT)
        compute_all_at_root(context, trial);
    bool must_accept = !scheduled || (trial->conditions.is_automatic && complete_schedule(context, trial, features));
    wf_pipeline *pipeline = wf_compile_array(context, features, NULL, 0);
    wf_context_free(context);
    if (pipeline)
        return pipeline;
    bool is_refusal = !must_accept && wf_last_status() != WF_ERROR_INTERNAL && strstr(wf_last_error(), "schedule");
    conclude(trial, is_refusal ? VERDICT_SCHEDULE_REFUSED : VERDICT_ERROR, wf_last_error());
}

static void read_shapes(Trial *trial, const wf_pipeline *pipeline)
{
    trial->count = wf_pipeline_parameter_count(pipeline);
    if (trial->count > MAX_ARGUMENTS)
        conclude(trial, VERDICT_ERROR, "the case has too many arguments");
    for (int i = 0; i < trial->count; i++) {
        const wf_parameter *parameter = trial->parameters[i] = wf_pipeline_parameter(pipeline, i);
        trial->shapes[i] = (Shape){.type = parameter->type, .rank = parameter->rank};
        bool has_region = case_buffer(trial->text, parameter->name, &trial->shapes[i]);
        trial->is_exact[i] = parameter->kind == WF_PARAMETER_INPUT && !has_region;
    }
}

typedef struct Run {
    wf_argument arguments[MAX_ARGUMENTS];
    Array arrays[MAX_ARGUMENTS];
} Run;

/* The margin is added around each exact input. */
static void prepare_run(const Trial *trial, Run *run, bool dense, int margin)
{
    for (int i = 0; i < trial->count; i++) {
        run->arguments[i] = wf_argument_default();
        if (trial->parameters[i]->kind == WF_PARAMETER_SCALAR)
            continue;
        Shape shape = trial->shapes[i];
        shape.layout = dense ? LAYOUT_DENSE : shape.layout;
        for (int dim = 0; dim < shape.rank && trial->is_exact[i]; dim++) {
            shape.region.min[dim] -= margin;
            shape.region.extent[dim] += 2 * margin;
        }
        run->arrays[i] = array_new(shape);
        run->arguments[i] = wf_argument_buffer(run->arrays[i].buffer);
        if (trial->parameters[i]->kind == WF_PARAMETER_INPUT)
            array_fill(&run->arrays[i], trial->parameters[i]->name);
    }
}

static wf_status fit_inputs(Trial *trial, wf_pipeline *pipeline)
{
    Run run;
    wf_region regions[MAX_ARGUMENTS];
    prepare_run(trial, &run, true, 0);
    wf_status status = wf_query_bounds_array(pipeline, regions, run.arguments, trial->count);
    for (int i = 0; i < trial->count && status == WF_OK; i++)
        if (trial->is_exact[i])
            trial->shapes[i].region = regions[i];
    return status;
}

/* The evaluator makes reads that simplification removes, as in `a * 0`, so it may need larger inputs. */
static void find_expected(Trial *trial, wf_pipeline *evaluator)
{
    Run run;
    wf_status status = WF_ERROR_BOUNDS;
    for (int margin = 0; margin < 150 && status == WF_ERROR_BOUNDS; margin = margin * 2 + 8) {
        prepare_run(trial, &run, true, margin);
        status = wf_run_array(evaluator, run.arguments, trial->count);
    }
    if (status != WF_OK)
        conclude(trial, status == WF_ERROR_BOUNDS ? VERDICT_SIZE_REFUSED : VERDICT_ERROR, wf_last_error());
    memcpy(trial->expected, run.arrays, sizeof run.arrays);
}

static wf_status run_and_compare(Trial *trial, wf_pipeline *pipeline, bool dense)
{
    Run run;
    prepare_run(trial, &run, dense, 0);
    wf_status status = wf_run_array(pipeline, run.arguments, trial->count);
    for (int i = 0; i < trial->count && status == WF_OK; i++) {
        char difference[128];
        if (trial->parameters[i]->kind == WF_PARAMETER_OUTPUT &&
            !array_matches(&run.arrays[i], &trial->expected[i], difference, sizeof difference)) {
            snprintf(trial->difference, sizeof trial->difference, "%s, argument %d: %s", trial->parameters[i]->name, i,
                     difference);
            trial->is_wrong = true;
        }
    }
    return status;
}

static bool may_refuse(const Trial *trial, wf_status status)
{
    static const char *const demands[] = {"round_up", "shift_inwards", "bound", "fold_storage", "set_", NULL};
    if (status == WF_ERROR_LIMIT && has_gpu(trial->conditions.target))
        return has_directives(trial) || strstr(wf_last_error(), "strict_float");
    return (status == WF_ERROR_BOUNDS || status == WF_ERROR_SCHEDULE) && mentions(trial->schedule, demands);
}

static wf_pipeline *compile_plain(Trial *trial, Scheduling scheduling)
{
    trial->outcome->activity = "compiling without the schedule";
    return compile(trial, trial->conditions.target, scheduling);
}

static void size_inputs(Trial *trial, wf_pipeline *scheduled)
{
    if (!memchr(trial->is_exact, true, sizeof trial->is_exact))
        return;
    wf_pipeline *asked = trial->conditions.fits_schedule ? scheduled : compile_plain(trial, ALL_AT_ROOT);
    trial->outcome->activity = "asking for bounds";
    wf_status status = fit_inputs(trial, asked);
    if (status != WF_OK)
        conclude(trial, asked == scheduled && may_refuse(trial, status) ? VERDICT_SIZE_REFUSED : VERDICT_ERROR,
                 wf_last_error());
}

/* Telling whether the algorithm fails by itself keeps a shrinking case from drifting to values that are left open. */
static _Noreturn void conclude_wrong(Trial *trial)
{
    const char *activity = trial->outcome->activity;
    wf_pipeline *plain = compile_plain(trial, UNSCHEDULED);
    trial->outcome->activity = "running without the schedule";
    trial->is_wrong = false;
    if (run_and_compare(trial, plain, true) != WF_OK)
        conclude(trial, VERDICT_ERROR, wf_last_error());
    if (!trial->is_wrong)
        trial->outcome->activity = activity;
    conclude(trial, VERDICT_WRONG, trial->difference);
}

/* Oclgrind tells of races and wild accesses only in its log, which this makes a file in memory. */
static FILE *open_simulator_log(void)
{
    char path[64];
    int file = memfd_create("log", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    FILE *log = fdopen(file, "r");
    if (!log || setenv("OCLGRIND_LOG", path, true) != 0)
        give_up("cannot make a log");
    return log;
}

static void check_simulator_log(Trial *trial, FILE *log)
{
    char text[sizeof trial->outcome->message] = "";
    if (fread(text, 1, sizeof text - 1, log))
        conclude(trial, VERDICT_ERROR, text + strspn(text, "\n"));
}

static _Noreturn void try_case(Trial *trial)
{
    Outcome *outcome = trial->outcome;
    wf_set_thread_count(case_threads(trial->text));
    guard_memory(true);
    FILE *log = open_simulator_log();
    outcome->activity = "compiling for interp";
    wf_pipeline *evaluator = compile(trial, "interp", UNSCHEDULED);
    read_shapes(trial, evaluator);
    outcome->activity = "compiling with the schedule";
    wf_pipeline *scheduled = compile(trial, trial->conditions.target, SCHEDULED);
    size_inputs(trial, scheduled);
    outcome->activity = "running on interp";
    find_expected(trial, evaluator);

    outcome->activity = "running with the schedule";
    wf_status status = run_and_compare(trial, scheduled, false);
    if (may_refuse(trial, status) && fit_inputs(trial, scheduled) == WF_OK)
        status = run_and_compare(trial, scheduled, false);
    guard_memory(false);
    if (status == WF_OK)
        status = run_and_compare(trial, scheduled, false);
    check_simulator_log(trial, log);
    if (trial->is_wrong)
        conclude_wrong(trial);
    if (status != WF_OK)
        conclude(trial, may_refuse(trial, status) ? VERDICT_SIZE_REFUSED : VERDICT_ERROR, wf_last_error());
    conclude(trial, VERDICT_RIGHT, "");
}

Outcome run_trial(const char *text, Conditions conditions)
{
    Outcome *shared = shared_memory(sizeof *shared);
    *shared = (Outcome){.verdict = VERDICT_CRASH, .activity = "starting"};
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        const char *mark = strstr(text, SCHEDULE_MARK);
        Trial trial = {
            .text = text, .schedule = mark ? mark : text + strlen(text), .conditions = conditions, .outcome = shared};
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        alarm(conditions.seconds);
        try_case(&trial);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        give_up("cannot run a case");
    Outcome outcome = *shared;
    munmap(shared, sizeof *shared);
    if (status != 0) {
        outcome.verdict = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? VERDICT_HANG : VERDICT_CRASH;
        snprintf(outcome.message, sizeof outcome.message, "%s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    }
    return outcome;
}
