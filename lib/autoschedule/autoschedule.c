#include "autoschedule/draft.h"

#include <string.h>
#include <weft/text.h>

typedef struct Request {
    Workshop workshop;
    const char *target;
    const wf_autoschedule_options *options;
    wf_func *const *outputs;
    int count;
    const char *directives;
} Request;

static void choose(void *state)
{
    Request *request = state;
    Workshop *workshop = &request->workshop;
    workshop_open(workshop, request->target, request->options, request->outputs, request->count);
    if (workshop->target.arch == ARCH_INTERP)
        return;
    Draft drafts[MOST_DRAFTS];
    int count = draft_all(workshop, workshop->given, drafts);
    request->directives = draft_accepted_text(workshop, drafts, count);
}

static void fail_context(wf_context *context, wf_status status, const char *message)
{
    GUARDED(context)
        arena_fail(arena_of(context), NOWHERE, status, "%s", message);
}

wf_status wf_autoschedule_array(wf_context *context, const char *target, const wf_autoschedule_options *options,
                                wf_func *const *outputs, int count)
{
    if (wf_context_status(context) != WF_OK)
        return wf_context_status(context);
    const wf_autoschedule_options defaults = {0};
    Request request = {{.users = context}, target, options ? options : &defaults, outputs, count, ""};
    if (workshop_run(&request.workshop, choose, &request) != WF_OK)
        fail_context(context, wf_last_status(), wf_last_error());
    else
        wf_parse_named(context, "the automatic schedule", request.directives, strlen(request.directives));
    workshop_close(&request.workshop);
    return wf_context_status(context);
}
