#include "autoschedule/search.h"

#include "lang/schedule.h"
#include "runtime/sized.h"

typedef struct Request {
    Scheduler scheduler;
    const wf_autoschedule_options *options;
    Schedule added;
} Request;

static void choose(void *state)
{
    Request *request = state;
    Scheduler *scheduler = &request->scheduler;
    scheduler_open(scheduler, request->options);
    if (target_is_interpreted(&scheduler->target))
        return;
    Completion completions[MOST_COMPLETIONS];
    int count = complete_schedule(scheduler, completions);
    request->added = accepted_directives(scheduler, completions, count);
}

static void apply_choice(void *state)
{
    const Request *request = state;
    schedule_apply(request->scheduler.users, request->added);
}

wf_status wf_autoschedule_sized(wf_context *context, const char *target, const wf_autoschedule_options *given,
                                size_t size, wf_func *const *outputs, int count)
{
    wf_autoschedule_options options;
    if (!read_sized(&options, sizeof options, given, size))
        return error_report(
            context_fail(context, &(Error){WF_ERROR_ARGUMENT, .message = NEWER_MEMBER(wf_autoschedule_options)}));
    Request request = {{context, target, .outputs = {(wf_func **)outputs, count, count}}, .options = &options};
    context_fail(context, arena_attempt(arena_of(&request.scheduler.own), WALK_PIPELINE, choose, &request));
    wf_status status = context_walk(context, apply_choice, &request);
    scheduler_close(&request.scheduler);
    return status;
}
