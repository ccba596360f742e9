/* When a call was built. Between the updates of a kernel that matters, but equal nodes are one node. So until a
 * definition takes it, a call in a context with fields is of a Reading: a stand-in for the Func, with a time. */
#ifndef WEFT_LANG_READING_H
#define WEFT_LANG_READING_H

#include "ir/walk.h"
#include "lang/context.h"

typedef struct Reading {
    wf_func func; /* a shallow copy of its `origin`, with the call's site */
    int time;     /* the length of the history */
} Reading;

/* What a call that is built now should be of: a Reading, or the Func itself if no kernel could change its values. */
wf_func *reading_new(wf_func *func, wf_site site);

/* Null if it is a real Func. */
static inline const Reading *as_reading(const wf_func *func)
{
    return func->making == MADE_BY_READING ? (const Reading *)func : NULL;
}

static inline wf_func *real_func(wf_func *func)
{
    return as_reading(func) ? func->origin : func;
}

/* Rewrites calls of Readings as calls of their Funcs. */
Rewriter without_readings(Ir *ir);

#endif
