/* Which parts of a plan run on a GPU. */
#ifndef WEFT_LOWERING_DEVICES_H
#define WEFT_LOWERING_DEVICES_H

#include "lowering/plan/plan.h"

/* The Sides on which its consumers read it. */
unsigned reading_sides(const Producer *producer);

static inline bool starts_kernel(const Level *level)
{
    return level->on_device && !level->parent->on_device;
}

static inline bool is_copy(const Nest *nest)
{
    return nest->reads != nest->writes;
}

#endif
