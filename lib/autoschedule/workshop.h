/* One call of wf_autoschedule or wf_tune. It works on twins of the user's context, which it parses from text, so that
 * it can try a schedule and drop it. */
#ifndef WEFT_AUTOSCHEDULE_WORKSHOP_H
#define WEFT_AUTOSCHEDULE_WORKSHOP_H

#include "autoschedule/outline.h"

typedef struct Workshop {
    Arena arena;
    wf_context *users;
    const char *target_name;
    Target target;
    Hardware hardware;
    Estimates estimates;
    const char *algorithm, *given; /* the user's, as text */
    VEC(const char *) outputs, movable;
    VEC(wf_context *) twins; /* that last as long as it does */
} Workshop;

/* Calls the work where it has stack enough for deep expressions, and may fail the arena. A failure sets
 * wf_last_error(). */
wf_status workshop_run(Workshop *workshop, void (*work)(void *state), void *state);

/* Checks what the user has passed. Like those below, it fails the workshop's arena. */
void workshop_open(Workshop *workshop, const char *target, const wf_autoschedule_options *options,
                   wf_func *const *outputs, int count);

void workshop_close(Workshop *workshop);

/* The algorithm with that schedule. */
Problem workshop_problem(Workshop *workshop, const char *schedule);

/* Whether the compiler takes that schedule, with blocks that any device can run. */
bool workshop_accepts(Workshop *workshop, const char *schedule);

/* Null if it is refused. */
wf_pipeline *workshop_compile(Workshop *workshop, const char *schedule);

/* Passes on the failure that a public function has just had. */
_Noreturn void workshop_fail(Workshop *workshop);

#endif
