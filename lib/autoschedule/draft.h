/* A schedule that the model has completed. */
#ifndef WEFT_AUTOSCHEDULE_DRAFT_H
#define WEFT_AUTOSCHEDULE_DRAFT_H

#include "autoschedule/search.h"
#include "autoschedule/workshop.h"

typedef struct Draft {
    const char *factoring; /* directives that come before the choices' own */
    Search *search;
    Choices choices;
    double cycles;
} Draft;

enum { MOST_DRAFTS = 2 };

/* Completions of the given schedule, the best first: one as it is, and one with rfactor if that applies. Returns how
 * many there are. */
int draft_all(Workshop *workshop, const char *given, Draft drafts[MOST_DRAFTS]);

/* What to add to the given schedule for those choices. */
const char *draft_text(Workshop *workshop, const Draft *draft, Choices choices);

/* The same for the best of the drafts that the compiler takes, or failing those for a plainer schedule, or "". */
const char *draft_accepted_text(Workshop *workshop, const Draft *drafts, int count);

#endif
