#include "../stopwatch.h"
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 1000000 };

static Outcome apply(const Call *call, wf_status (*step)(wf_pipeline *, const wf_argument *, int))
{
    if (step(call->pipeline, call->arguments, call->count) == WF_OK)
        return SUCCESS;
    report_last_error(call->options);
    note_default_size(call);
    return REFUSAL;
}

/* The text is null if the pipeline keeps no profile. */
static Outcome describe_profile(char **text, const Call *call)
{
    wf_profile *profile = wf_profile_new(call->pipeline);
    bool is_empty = profile && profile->runs == 0;
    if (profile && !is_empty)
        *text = call->options->json ? wf_profile_to_json(profile) : wf_profile_to_table(profile);
    wf_profile_free(profile);
    return *text || is_empty ? SUCCESS : report_last_error(call->options);
}

static Outcome run_in_memory(const Call *call)
{
    char *profile = NULL;
    Outcome outcome = apply(call, wf_run_array);
    if (outcome == SUCCESS)
        outcome = describe_profile(&profile, call);
    if (outcome == SUCCESS)
        outcome = save_outputs(call);
    if (outcome == SUCCESS && profile)
        fputs(profile, stdout);
    free(profile);
    return outcome;
}

Outcome run(const Options *options, wf_context *context)
{
    Call call = {.options = options};
    Outcome outcome = get_pipeline(&call, context);
    if (outcome == SUCCESS)
        outcome = options->memory ? bind_files(&call) : bind_arguments(&call);
    if (outcome == SUCCESS)
        outcome = options->memory ? run_in_tiles(&call) : run_in_memory(&call);
    free_call(&call);
    return outcome;
}

typedef struct Timings {
    double schedule_ms, compile_ms, *run_ms;
    int runs;
    char *profile;
} Timings;

static Outcome time_compiling(Timings *timings, Call *call, wf_context *context)
{
    if (wf_warm_up() != WF_OK)
        return report_last_error(call->options);
    double start = now_ms();
    Outcome outcome = call->options->automatic ? schedule_automatically(call->options, context) : SUCCESS;
    timings->schedule_ms = now_ms() - start;
    start = now_ms();
    if (outcome == SUCCESS)
        outcome = get_pipeline(call, context);
    timings->compile_ms = now_ms() - start;
    if (outcome == SUCCESS)
        outcome = bind_arguments(call);
    start = now_ms();
    if (outcome == SUCCESS)
        outcome = apply(call, wf_prepare_array);
    timings->compile_ms += now_ms() - start;
    return outcome;
}

static wf_status run_and_wait(wf_pipeline *pipeline, const wf_argument *arguments, int count)
{
    wf_status status = wf_run_array(pipeline, arguments, count);
    return status == WF_OK ? wf_device_sync() : status;
}

static Outcome time_running(Timings *timings, const Call *call)
{
    timings->run_ms = malloc(MOST_RUNS * sizeof *timings->run_ms);
    if (!timings->run_ms)
        return complain(REFUSAL, "out of memory");
    /* The first run starts the threads and touches the pages, and is not timed. */
    Outcome outcome = apply(call, run_and_wait);
    wf_profile_clear(call->pipeline);
    double end = now_ms() + call->options->seconds * 1e3;
    while (outcome == SUCCESS && (timings->runs < FEWEST_RUNS || (timings->runs < MOST_RUNS && now_ms() < end))) {
        wf_memo_clear();
        double start = now_ms();
        outcome = apply(call, run_and_wait);
        timings->run_ms[timings->runs++] = now_ms() - start;
    }
    return outcome;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_timings(Timings *timings, const Options *options)
{
    double *times = timings->run_ms;
    int runs = timings->runs;
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    double median = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
    if (options->json)
        putchar('{');
    if (options->automatic)
        printf(options->json ? "\"schedule_ms\": %.6f, " : "schedule %.1f ms\n", timings->schedule_ms);
    if (options->json)
        printf("\"compile_ms\": %.6f, \"run_ms_min\": %.6f, \"run_ms_median\": %.6f, \"runs\": %d, \"threads\": %d",
               timings->compile_ms, times[0], median, runs, wf_thread_count());
    else
        printf("compile  %.1f ms\nrun      %.4f ms at best, %.4f ms median (%d runs, %d threads)\n",
               timings->compile_ms, times[0], median, runs, wf_thread_count());
    if (timings->profile)
        printf(options->json ? ", \"profile\": %s" : "\n%s", timings->profile);
    if (options->json)
        puts("}");
}

Outcome bench(const Options *options, wf_context *context)
{
    Call call = {.options = options};
    Timings timings = {0};
    Outcome outcome = time_compiling(&timings, &call, context);
    if (outcome == SUCCESS)
        outcome = time_running(&timings, &call);
    if (outcome == SUCCESS)
        outcome = describe_profile(&timings.profile, &call);
    if (outcome == SUCCESS)
        outcome = save_outputs(&call);
    if (outcome == SUCCESS)
        print_timings(&timings, options);
    free(timings.run_ms);
    free(timings.profile);
    free_call(&call);
    return outcome;
}

static Outcome print_listing(char *text, const Options *options)
{
    if (!text)
        return report_last_error(options);
    fputs(text, stdout);
    free(text);
    return SUCCESS;
}

static Outcome measure_profile(wf_profile **profile, const Call *call)
{
    Timings timings = {0};
    Outcome outcome = time_running(&timings, call);
    free(timings.run_ms);
    *profile = outcome == SUCCESS ? wf_profile_new(call->pipeline) : NULL;
    return *profile || outcome != SUCCESS ? outcome : report_last_error(call->options);
}

/* Binding arguments takes a pipeline, and one for the interpreter costs nothing to make. */
static Outcome show_page(const Options *options, wf_context *context)
{
    bool runs = options->target && strstr(options->target, "-profile");
    Call call = {.options = options};
    wf_profile *profile = NULL;
    Outcome outcome = SUCCESS;
    if (runs || options->bindings.count > 0 || options->size.count > 0) {
        call.pipeline = wf_compile_array(context, runs ? options->target : "interp", NULL, 0);
        outcome = call.pipeline ? bind_arguments(&call) : report_last_error(options);
    }
    if (outcome == SUCCESS && runs)
        outcome = measure_profile(&profile, &call);
    wf_html_options page = {basename(options->files.items[0]), call.arguments, call.count, profile};
    if (outcome == SUCCESS)
        outcome = print_listing(wf_show_html_array(context, options->target, &page, NULL, 0), options);
    wf_profile_free(profile);
    free_call(&call);
    return outcome;
}

Outcome show(const Options *options, wf_context *context)
{
    if (options->html)
        return show_page(options, context);
    if (options->pass)
        return print_listing(wf_show_ir_array(context, options->target, options->pass, NULL, 0), options);
    return print_listing(wf_show_array(context, options->target, options->listing, NULL, 0), options);
}

Outcome compile(const Options *options, wf_context *context)
{
    wf_aot_options aot = {.targets = options->target, .emit = options->emit, .variants = options->variants};
    wf_status status = wf_compile_aot_array(context, options->name, options->outputs.items[0], &aot, NULL, 0);
    return status == WF_OK ? SUCCESS : report_last_error(options);
}
