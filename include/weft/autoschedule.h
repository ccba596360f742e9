/* Schedules that Weft chooses: from a model of the machine, or by measuring. */
#ifndef WEFT_AUTOSCHEDULE_H
#define WEFT_AUTOSCHEDULE_H

#include <weft/call.h>
#include <weft/func.h>

/* The usual shape of an input or an output, or the usual value of a Param. A schedule is right for any other too. */
typedef struct wf_estimate {
    const char *name;            /* null for every output that has no estimate of its own */
    int32_t extent[WF_MAX_RANK]; /* 0 where unknown */
    int32_t min[WF_MAX_RANK];
    int64_t stride[WF_MAX_RANK]; /* all 0 for dense rows. Packed RGB is {3, 3 * width, 1}. */
    double value;                /* of a Param */
} wf_estimate;

/* Zero gives the defaults. A buffer that nothing describes is taken to be like the others, or else like a photograph
 * of two megapixels. */
typedef struct wf_autoschedule_options {
    /* A typical run's, as wf_run_array takes them. Only the buffers' shapes are read, and any may be null. */
    const wf_argument *arguments;
    int argument_count;

    /* For what the arguments leave out. */
    const wf_estimate *estimates;
    int estimate_count;

    /* The defaults are this machine's for the target "host", and a common desktop's for any other. */
    int threads;
    size_t cache_bytes[3]; /* a core's first and second level, and the last level */
} wf_autoschedule_options;

/* wf_autoschedule(context, target, options, outputs...) schedules whatever the context leaves unscheduled, and runs
 * nothing. The options may be null, and of a list of targets the first counts. The same call always makes the same
 * choice, which wf_to_text then shows. An error is the context's. */
#define wf_autoschedule(context, target, ...) \
    WF_WITH_OPTIONS_(wf_autoschedule_array, (context, target), wf_autoschedule_options, __VA_ARGS__)

/* With no outputs, it is for those that the context's `output` statements named. */
WF_API wf_status wf_autoschedule_sized(wf_context *context, const char *target, const wf_autoschedule_options *options,
                                       size_t size, wf_func *const *outputs, int count);
static inline wf_status wf_autoschedule_array(wf_context *context, const char *target,
                                              const wf_autoschedule_options *options, wf_func *const *outputs,
                                              int count)
{
    return wf_autoschedule_sized(context, target, options, sizeof *options, outputs, count);
}

typedef struct wf_tune_progress {
    double seconds;           /* since the start */
    int candidates;           /* that have been tried */
    int rejected;             /* of those, how many were refused or gave another result */
    double first_ms, best_ms; /* a run with the first schedule and with the best so far, timed in turns */
    const char *best;         /* that schedule, until the hook returns */
} wf_tune_progress;

/* Called after each candidate, on a thread of Weft's. Returning false ends the search with the best so far. */
typedef bool wf_tune_hook(void *user, const wf_tune_progress *progress);

/* Zero gives the defaults, but the arguments are needed. */
typedef struct wf_tune_options {
    /* What is timed, as wf_run_array takes it. The outputs give only a shape and first contents, and are not written.
     */
    const wf_argument *arguments;
    int argument_count;

    double seconds; /* 10 by default */

    /* Schedules may round floats differently. In a pipeline that has any, this is how far a candidate's result may lie
     * from the first schedule's, as a share of the largest value: 0.005 by default, and none if negative. */
    double tolerance;

    wf_tune_hook *hook;
    void *user;
} wf_tune_options;

/* wf_tune(context, target, options, outputs...) completes the context's schedule as wf_autoschedule would, and then
 * times others like it, with other factors in the context's own directives too. It leaves the context as it is, and
 * gives the whole of the best schedule, as text that loads onto the algorithm alone. The caller frees that with
 * wf_free. It is null after an error; see wf_last_error(). */
#define wf_tune(context, target, ...) WF_WITH_OPTIONS_(wf_tune_array, (context, target), wf_tune_options, __VA_ARGS__)
WF_API char *wf_tune_sized(wf_context *context, const char *target, const wf_tune_options *options, size_t size,
                           wf_func *const *outputs, int count);
static inline char *wf_tune_array(wf_context *context, const char *target, const wf_tune_options *options,
                                  wf_func *const *outputs, int count)
{
    return wf_tune_sized(context, target, options, sizeof *options, outputs, count);
}

#endif
