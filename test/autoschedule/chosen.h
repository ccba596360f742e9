/* Automatic schedules as text, for a machine that is the same wherever the tests run. */
#ifndef WEFT_TEST_AUTOSCHEDULE_CHOSEN_H
#define WEFT_TEST_AUTOSCHEDULE_CHOSEN_H

#include "pipelines/rig.h"

#include <string.h>
#include <weft/autoschedule.h>

#define DESKTOP "x86_64-linux-avx2"

#define EXPECT_HOLDS(text, part) cr_expect_not_null(strstr(text, part), "no '%s' in:\n%s", part, text)
#define EXPECT_LACKS(text, part) cr_expect_null(strstr(text, part), "'%s' in:\n%s", part, text)

/* The estimates that follow, as options. */
#define ESTIMATES(...)                                                                            \
    &(wf_autoschedule_options)                                                                    \
    {                                                                                             \
        .estimates = (const wf_estimate[]){__VA_ARGS__},                                          \
        .estimate_count = (int)(sizeof((const wf_estimate[]){__VA_ARGS__}) / sizeof(wf_estimate)) \
    }

extern const char blur_text[];

/* A context in which the text may call `visit`, with its schedule completed. */
wf_context *completed(const char *text, const char *target, const wf_autoschedule_options *options);

/* That whole schedule, with each statement on one line. It lasts until the next call. */
const char *chosen(const char *text, const char *target, const wf_autoschedule_options *options);

#endif
