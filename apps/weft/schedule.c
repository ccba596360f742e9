/* --auto, and the command `schedule`. */
#include "tool.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/autoschedule.h>

static bool read_number(wf_estimate *estimate, const char *text)
{
    char *end = NULL;
    estimate->value = strcmp(text, "true") == 0 ? 1 : strtod(text, &end);
    return !end || strcmp(text, "false") == 0 || (end != text && (!*end || strcmp(end, "f") == 0));
}

/* As in 1920x1080x3. */
static bool read_extents(wf_estimate *estimate, const char *text)
{
    for (int d = 0; d < WF_MAX_RANK && *text >= '0' && *text <= '9'; d++) {
        char *end = NULL;
        errno = 0;
        long extent = strtol(text, &end, 10);
        if (errno || extent > INT32_MAX || (*end && *end != 'x'))
            return false;
        estimate->extent[d] = (int32_t)extent;
        if (!*end)
            return true;
        text = end + 1;
    }
    return false;
}

/* The estimates, and a pipeline that describes what they are of. It is for the interpreter, which takes no compiling.
 */
typedef struct Estimates {
    const Options *options;
    wf_context *context;
    wf_pipeline *pipeline; /* null until it is needed */
    wf_estimate *items;
    int count;
    wf_estimate packed; /* an input that is, or else a photograph */
} Estimates;

static Outcome need_pipeline(Estimates *estimates)
{
    if (!estimates->pipeline)
        estimates->pipeline = wf_compile_array(estimates->context, "interp", NULL, 0);
    return estimates->pipeline ? SUCCESS : report_last_error(estimates->options);
}

/* Or -1. */
static int find_input(const Estimates *estimates, const char *name)
{
    const wf_parameter *parameter;
    for (int i = 0; (parameter = wf_pipeline_parameter(estimates->pipeline, i)); i++)
        if (parameter->kind == WF_PARAMETER_INPUT && parameter->rank == 3 && strcmp(parameter->name, name) == 0)
            return i;
    return -1;
}

static void pack(wf_estimate *estimate, const int32_t *extent)
{
    memcpy(estimate->stride, (int64_t[]){extent[2], (int64_t)extent[2] * extent[0], 1}, 3 * sizeof *estimate->stride);
}

/* Its extents are an array's if there is a path, and otherwise the input's own. */
static Outcome lay_out(Estimates *estimates, wf_estimate *estimate, const char *path)
{
    const Options *options = estimates->options;
    if (estimate->extent[2] == 0 || (!path && options->layout != LAYOUT_PACKED))
        return SUCCESS;
    if (need_pipeline(estimates) != SUCCESS)
        return REFUSAL;
    int index = find_input(estimates, estimate->name);
    if (index >= 0 && path && lay_out_array(options, estimates->pipeline, index, path, estimate->extent) != SUCCESS)
        return REFUSAL;
    if (index >= 0 && is_packed(options, estimates->pipeline, index)) {
        pack(estimate, estimate->extent);
        estimates->packed = *estimate;
    }
    return SUCCESS;
}

static Outcome read_shape(Estimates *estimates, wf_estimate *estimate, const char *path)
{
    wf_npy_info array = {0};
    bool is_array = wf_image_format_of(path) == WF_IMAGE_NPY;
    wf_buffer *buffer = is_array ? NULL : wf_image_load(path);
    if (is_array ? wf_npy_describe(path, &array) != WF_OK : !buffer)
        return complain(REFUSAL, "input %s: %s", estimate->name, wf_last_error());
    memcpy(estimate->extent, array.region.extent, (size_t)array.rank * sizeof(int32_t));
    for (int d = 0; d < wf_buffer_rank(buffer); d++)
        estimate->extent[d] = wf_buffer_extent(buffer, d);
    wf_buffer_free(buffer);
    return array.rank == 3 ? lay_out(estimates, estimate, path) : SUCCESS;
}

/* The caller frees the estimate's name. */
static Outcome read_binding(Estimates *estimates, const char *binding)
{
    wf_estimate *estimate = &estimates->items[estimates->count++];
    const char *value = strchr(binding, '=') + 1;
    estimate->name = strndup(binding, (size_t)(value - 1 - binding));
    if (!estimate->name)
        return complain(REFUSAL, "out of memory");
    if (wf_image_format_of(value) != WF_IMAGE_UNKNOWN)
        return read_shape(estimates, estimate, value);
    bool is_number = read_number(estimate, value), is_size = read_extents(estimate, value);
    return is_number || is_size ? lay_out(estimates, estimate, NULL)
                                : complain(REFUSAL,
                                           "%s is given '%s', which is no number, no size such as 640x480, and "
                                           "no PNG, JPEG or .npy file",
                                           estimate->name, value);
}

/* One estimate serves all outputs, so it is packed if all are. */
static Outcome estimate_outputs(Estimates *estimates)
{
    const Options *options = estimates->options;
    wf_estimate *estimate = &estimates->items[estimates->count++];
    memcpy(estimate->extent, options->size.items, sizeof estimate->extent);
    memcpy(estimate->min, options->min.items, sizeof estimate->min);
    bool all_packed = options->layout == LAYOUT_PACKED;
    if (all_packed && need_pipeline(estimates) != SUCCESS)
        return REFUSAL;
    for (int i = 0; all_packed && i < wf_pipeline_parameter_count(estimates->pipeline); i++)
        if (wf_pipeline_parameter(estimates->pipeline, i)->kind == WF_PARAMETER_OUTPUT)
            all_packed = is_packed(options, estimates->pipeline, i);
    if (all_packed)
        pack(estimate, options->size.count ? estimate->extent : estimates->packed.extent);
    return SUCCESS;
}

Outcome schedule_automatically(const Options *options, wf_context *context)
{
    int count = options->bindings.count;
    Estimates estimates = {options, context, .items = calloc((size_t)count + 1, sizeof(wf_estimate)),
                           .packed.extent = {1920, 1080, 3}};
    if (!estimates.items)
        return complain(REFUSAL, "out of memory");
    Outcome outcome = SUCCESS;
    for (int i = 0; i < count && outcome == SUCCESS; i++)
        outcome = read_binding(&estimates, options->bindings.items[i]);
    if (outcome == SUCCESS)
        outcome = estimate_outputs(&estimates);
    wf_pipeline_free(estimates.pipeline);
    wf_autoschedule_options sizes = {.estimates = estimates.items, .estimate_count = estimates.count};
    if (outcome == SUCCESS && wf_autoschedule_array(context, options->target, &sizes, NULL, 0) != WF_OK)
        outcome = report_last_error(options);
    for (int i = 0; i < count; i++)
        free((char *)estimates.items[i].name);
    free(estimates.items);
    return outcome;
}

static Outcome print_text(const Options *options, char *text)
{
    if (!text)
        return report_last_error(options);
    fputs(text, stdout);
    free(text);
    return SUCCESS;
}

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int signal_number)
{
    is_interrupted = signal_number;
}

/* A terminal gets one line that changes, and a log gets a line for each gain. */
static bool show_progress(void *user, const wf_tune_progress *progress)
{
    wf_tune_progress *shown = user;
    bool is_terminal = isatty(STDERR_FILENO);
    if (is_terminal || progress->best_ms != shown->best_ms)
        fprintf(stderr, "%s%5.1f s  %4d tried  best %.3f ms  %.2f of the first%s", is_terminal ? "\r" : "",
                progress->seconds, progress->candidates, progress->best_ms, progress->best_ms / progress->first_ms,
                is_terminal ? "  " : "\n");
    *shown = *progress;
    return !is_interrupted;
}

static Outcome tune_call(const Call *call, wf_context *context)
{
    /* A second signal ends the process as usual. */
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Candidates would push useful code out of the disk cache. */
    wf_cache_set_limit(0);

    wf_tune_progress last = {0};
    wf_tune_options tuning = {call->arguments, call->count, call->options->tune_seconds, .hook = show_progress, &last};
    char *text = wf_tune_array(context, call->options->target, &tuning, NULL, 0);
    if (text)
        fprintf(stderr, "%s%s %d schedules in %.1f s, and rejected %d: from %.3f ms to %.3f ms\n",
                isatty(STDERR_FILENO) ? "\n" : "", is_interrupted ? "interrupted; tried" : "tried", last.candidates,
                last.seconds, last.rejected, last.first_ms, last.best_ms);
    return print_text(call->options, text);
}

static Outcome tune(const Options *options, wf_context *context)
{
    Call call = {.options = options, .pipeline = wf_compile_array(context, "interp", NULL, 0)};
    Outcome outcome = call.pipeline ? bind_arguments(&call) : report_last_error(options);
    if (outcome == SUCCESS)
        outcome = tune_call(&call, context);
    free_call(&call);
    return outcome;
}

Outcome schedule(const Options *options, wf_context *context)
{
    if (options->tune_seconds > 0)
        return tune(options, context);
    Outcome outcome = schedule_automatically(options, context);
    return outcome == SUCCESS ? print_text(options, wf_to_text(context, WF_TEXT_SCHEDULE)) : outcome;
}
