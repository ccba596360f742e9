/* Limits on regions that no schedule changes. */
#ifndef WEFT_LOWERING_CEILINGS_H
#define WEFT_LOWERING_CEILINGS_H

#include "lowering/plan/plan.h"

/* Sets the `ceiling` of Producers and Nests. Where there is none, its `used` stays null. */
void find_ceilings(Plan *plan);

/* Clamps the region's ends in place, so it is no emptier than the ceiling. */
Region under_ceiling(Plan *plan, Region region, Region ceiling, int rank);

#endif
