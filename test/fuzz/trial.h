/* Runs one case on a target and on the reference evaluator, in a process of its own. */
#ifndef WEFT_FUZZ_TRIAL_H
#define WEFT_FUZZ_TRIAL_H

#include <stdbool.h>
#include <string.h>

typedef enum Verdict {
    VERDICT_RIGHT,
    VERDICT_SCHEDULE_REFUSED,
    VERDICT_SIZE_REFUSED, /* by a run, as something that the schedule names allows */
    VERDICT_WRONG,        /* this one and those after it are failures */
    VERDICT_ERROR,
    VERDICT_CRASH,
    VERDICT_HANG,
    VERDICT_COUNT
} Verdict;

extern const char *const verdict_names[VERDICT_COUNT];

typedef struct Outcome {
    Verdict verdict;
    const char *activity; /* what it was doing; a literal */
    char message[1024];
} Outcome;

typedef struct Conditions {
    const char *target;
    unsigned seconds;
    bool fits_schedule; /* inputs are as large as the scheduled pipeline asks, not as one with all at the root */
    bool is_automatic;  /* wf_autoschedule completes the schedule, and nothing may be refused */
} Conditions;

Outcome run_trial(const char *text, Conditions conditions);

static inline bool has_gpu(const char *target)
{
    return strstr(target, "cuda") || strstr(target, "opencl");
}

static inline bool is_failure(Verdict verdict)
{
    return verdict >= VERDICT_WRONG;
}

#endif
