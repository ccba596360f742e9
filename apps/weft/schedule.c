#include "tool.h"

Outcome schedule_automatically(const Options *options, wf_context *context)
{
    (void)options, (void)context;
    return complain(REFUSAL, "this build has no automatic schedules");
}

Outcome schedule(const Options *options, wf_context *context)
{
    return schedule_automatically(options, context);
}
