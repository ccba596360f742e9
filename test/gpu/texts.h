/* Pipelines in text, on the device that is in sight. */
#ifndef WEFT_TEST_GPU_TEXTS_H
#define WEFT_TEST_GPU_TEXTS_H

#include "gpu/device.h"

#include <stdio.h>

enum { MOST_PARAMS = 4 };

/* The IR, for the caller to free; null if the text is refused. */
static inline char *lowered(const char *text)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, text);
    char *shown = wf_show_array(wf, test_target(), WF_LISTING_IR, NULL, 0);
    wf_context_free(wf);
    return shown;
}

/* The text has Params with defaults, and one i32 output of two dimensions. The smaller size is the general variant's.
 */
static inline void check_values(const char *text)
{
    char target[32];
    snprintf(target, sizeof target, "%s-verify", test_target());
    wf_pipeline *pipelines[] = {build_in(wf_context_new(), target, text), build_in(wf_context_new(), "interp", text)};
    for (int small = 0; small < 2; small++) {
        wf_buffer *results[2];
        for (int i = 0; i < 2; i++) {
            results[i] = wf_buffer_new(WF_I32, small ? 5 : 37, small ? 3 : 19);
            int count = wf_pipeline_parameter_count(pipelines[i]);
            wf_argument arguments[MOST_PARAMS + 1];
            for (int k = 0; k < count; k++)
                arguments[k] = k < count - 1 ? wf_argument_default() : wf_argument_buffer(results[i]);
            ASSERT_OK(wf_run_array(pipelines[i], arguments, count));
        }
        cr_expect(same_bytes(results[0], results[1]), "%s", text);
        wf_buffer_free(results[0]);
        wf_buffer_free(results[1]);
    }
    wf_pipeline_free(pipelines[0]);
    wf_pipeline_free(pipelines[1]);
}

#endif
