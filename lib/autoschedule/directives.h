/* A forecast's schedule as text. */
#ifndef WEFT_AUTOSCHEDULE_DIRECTIVES_H
#define WEFT_AUTOSCHEDULE_DIRECTIVES_H

#include "autoschedule/forecast.h"

/* The new loops take no name that means something in the user's context, or in the forecast's. */
const char *directives_for(Arena *arena, const Forecast *forecast, wf_context *users);

/* A name like the stem that neither context has. */
const char *unused_name(Arena *arena, wf_context *users, wf_context *ours, const char *stem);

#endif
