/* Bounds inference. */
#ifndef WEFT_LOWERING_BOUNDS_H
#define WEFT_LOWERING_BOUNDS_H

#include "lowering/plan/plan.h"

/* Infers anew the regions and loops of all that is computed at the level or inside it. With `sliding`, Funcs that slide
 * compute only what is fresh, and the level's own nest waits for the rewound iterations to pass. */
void infer_within(Plan *plan, Level *level, bool sliding);

#endif
