/* Checks compiled candidates against the first, and races them against the best so far. */
#ifndef WEFT_AUTOSCHEDULE_CONTEST_H
#define WEFT_AUTOSCHEDULE_CONTEST_H

#include "autoschedule/workshop.h"

typedef struct Result {
    const wf_buffer *start; /* the caller's output */
    wf_buffer *got, *expected;
} Result;

/* Zero is one that has not opened. */
typedef struct Contest {
    Workshop *workshop;
    wf_argument *arguments; /* with outputs of its own */
    int count;
    VEC(Result) results;
    double tolerance;
    wf_pipeline *first, *champion, *challenger; /* the champion is NULL until the first is beaten */
    double first_ms, champion_ms;               /* from one race of the two */
} Contest;

typedef enum Verdict { VERDICT_REJECTED, VERDICT_SLOWER, VERDICT_FASTER } Verdict;

/* Runs the first schedule, whose result the others must match. It fails the workshop's arena if that is refused. */
void contest_open(Contest *contest, Workshop *workshop, const wf_tune_options *options, const char *schedule);
void contest_close(Contest *contest);

/* A schedule that is faster than the champion and the first becomes the champion. */
Verdict contest_enter(Contest *contest, const char *schedule);

#endif
