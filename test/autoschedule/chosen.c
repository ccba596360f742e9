#include "chosen.h"

#include <stdlib.h>

const char blur_text[] =
    "input src(x, y): f32;"
    "func edge = repeat_edge(src);"
    "across(x, y) = sqrt(edge(x - 2, y) + edge(x, y) + edge(x + 2, y));"
    "blur(x, y) = across(x - 3, y - 2) + across(x, y) + across(x + 3, y + 2) + across(x + 1, y + 5);"
    "output blur;";

wf_context *completed(const char *text, const char *target, const wf_autoschedule_options *options)
{
    wf_context *context = rig_context();
    ASSERT_OK(wf_parse(context, text));
    ASSERT_OK(wf_autoschedule_array(context, target, options, NULL, 0));
    return context;
}

const char *chosen(const char *text, const char *target, const wf_autoschedule_options *options)
{
    static char *schedule;
    wf_context *context = completed(text, target, options);
    free(schedule);
    schedule = wf_to_text(context, WF_TEXT_SCHEDULE);
    cr_assert_not_null(schedule, "%s", wf_last_error());
    wf_context_free(context);
    for (char *gap; (gap = strstr(schedule, "\n    "));)
        memmove(gap, gap + strlen("\n    "), strlen(gap) - strlen("\n    ") + 1);
    return schedule;
}
