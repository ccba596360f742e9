/* Where a pipeline's time and memory go. This needs only libweft-runtime.
 *
 * A pipeline that is compiled with the target feature `profile`, as in "host-profile", keeps totals over its runs. */
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include <weft/call.h>

/* The figures of a Func that is not inlined, or of a whole pipeline. Times and counts are means for one run. */
typedef struct wf_profile_row {
    const char *name;
    const char *timed_with; /* the Func whose time includes this one's, or null if it has its own */
    double ms, share;       /* of the time on the clock, which threads that work at once divide between them */
    double threads;         /* at work while it was computed */
    double computed;        /* values, counting each time that one was */
    double needed;          /* values in the box around all of those, so computed / needed is how often each was */
    double allocations;
    uint64_t peak_bytes;  /* the most that it held at once, on the heap and on devices */
    uint64_t stack_bytes; /* on each thread that has it */
} wf_profile_row;

typedef struct wf_profile {
    uint64_t runs;    /* that succeeded */
    uint64_t samples; /* that the Funcs' times rest on; there is about one for every two milliseconds */
    wf_profile_row total;
    int func_count;
    const wf_profile_row *funcs; /* producers first */
} wf_profile;

/* A copy of the totals so far, which outlives the pipeline. It has no runs and no Funcs if the pipeline is not
 * profiled or has not run. Null means that the pipeline is null, or that there is no memory. */
WF_API wf_profile *wf_profile_new(const wf_pipeline *pipeline);

/* Null is allowed. */
WF_API void wf_profile_free(wf_profile *profile);

/* Forgets the pipeline's runs so far, such as one that warmed it up. */
WF_API void wf_profile_clear(const wf_pipeline *pipeline);

/* The profile as lines for people, and as one JSON object. The caller frees the text with wf_free; it is null after an
 * error. */
WF_API char *wf_profile_to_table(const wf_profile *profile);
WF_API char *wf_profile_to_json(const wf_profile *profile);

#endif
