/* Seeing through clamps and boundary conditions. */
#ifndef WEFT_GRADIENT_ZONE_H
#define WEFT_GRADIENT_ZONE_H

#include "lang/analysis.h"
#include "lang/context.h"

/* A coordinate equals `plain` wherever low <= plain <= high. All three are lifted; an end is fixed, or null. */
typedef struct Zone {
    const Node *plain, *low, *high;
} Zone;

/* It has no ends unless `plain` is index arithmetic on Vars. */
Zone zone_of(Algebra *algebra, const Node *coordinate);

#endif
