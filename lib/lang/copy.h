/* Copies of definitions and stages, with their expressions rewritten. */
#ifndef WEFT_LANG_COPY_H
#define WEFT_LANG_COPY_H

#include "ir/walk.h"
#include "lang/context.h"

/* These allocate in the rewriter's arena, and leave the original as it is. */
Nodes nodes_rewrite(Rewriter *rewriter, Nodes nodes);
Definition definition_rewrite(Rewriter *rewriter, Definition definition);

/* Its coordinates, values and predicates under one node, to walk. */
const Node *definition_expressions(Ir *ir, const Definition *definition);

/* A stage of that Func with lists of its own, and without specializations. */
wf_stage *stage_copy(const wf_stage *stage, wf_func *func);

/* Rewrites calls of one Func as calls of another that has the same shape. */
Rewriter *redirection(wf_func *from, wf_func *to);

#endif
