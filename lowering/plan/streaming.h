/* Which stores pass the cache. */
#ifndef WEFT_LOWERING_STREAMING_H
#define WEFT_LOWERING_STREAMING_H

#include "lowering/plan/plan.h"

/* Binds each output's `streams_when`. */
void decide_streaming(Plan *plan, int argument_count);

/* Sets the nest's `streams`, once it has its extents. */
void plan_streaming(Plan *plan, Nest *nest);

#endif
