/* Making Funcs the way that a user would, so that they are checked, printed and scheduled like any others. */
#ifndef WEFT_GRADIENT_EMIT_H
#define WEFT_GRADIENT_EMIT_H

#include "ir/node.h"
#include "lang/context.h"

/* A new Func with that pure definition. Its name is the stem, with a number if that is taken. */
wf_func *emit_func(wf_context *context, wf_site site, const char *stem, Vars vars, Nodes values);

/* Adds an update. Its domain becomes an RDom of its own, named for the Func and the update, as in "blur_r0". A Func
 * with an update is computed at the root, since inlined it would run all of the update for each use. */
void emit_update(wf_func *func, Definition definition);

/* One that changes only what rewrite_as tells it to, and simplifies nothing. */
static inline Rewriter renaming(Ir *ir)
{
    return (Rewriter){.ir = ir, .rule = rewrite_kids, .verbatim = true};
}

#endif
