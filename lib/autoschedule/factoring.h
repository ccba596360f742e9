/* Reductions that partial results would open to threads, vectors or registers. */
#ifndef WEFT_AUTOSCHEDULE_FACTORING_H
#define WEFT_AUTOSCHEDULE_FACTORING_H

#include "autoschedule/outline.h"

/* The directives that rfactor them all, or "". */
const char *propose_factoring(const Outline *outline, wf_context *users);

#endif
