/* Which stores pass the cache. */
#ifndef WEFT_LOWERING_STREAMING_H
#define WEFT_LOWERING_STREAMING_H

#include "lowering/plan/plan.h"

/* Whether the caller's buffers together are too large for the cache. */
const Node *outgrows_cache(Plan *plan, int argument_count);

/* Sets the nest's `streams` and `aligned_split`, once it has its extents. */
void plan_streaming(Plan *plan, Nest *nest);

/* By how many elements a row of an output, from those coordinates on, starts past a whole vector. */
const Node *misalignment(Plan *plan, const Nest *nest, const Node *const *first);

#endif
