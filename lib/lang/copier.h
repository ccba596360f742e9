/* Deep copies from one context into another. Whatever a copy refers to is copied too, once. */
#ifndef WEFT_LANG_COPIER_H
#define WEFT_LANG_COPIER_H

#include "ir/walk.h"
#include "lang/graph.h"

typedef struct Copier {
    Rewriter rewriter;
    wf_context *context;
    Arena *arena;
    const Graph *graph;
    Map copies;  /* of Vars, Params, Funcs, stages and C functions */
    Funcs funcs; /* the originals that have a copy */
    int filled;
} Copier;

/* With a graph, calls go to the wrappers that it found. Without one, they stay as they are. */
Copier *copier_new(wf_context *context, const Graph *graph);

/* Makes something that the context has already stand for a Var, a Param, a Func or a stage. */
void copier_equate(Copier *copier, const void *original, const void *copy);

/* A null node, Var or Func gives null. */
const Node *copy_node(Copier *copier, const Node *node);
wf_var *copy_var(Copier *copier, const wf_var *var);
wf_param *copy_param(Copier *copier, const wf_param *param);
Definition copy_definition(Copier *copier, Definition definition);
wf_stage *fill_stage(Copier *copier, const wf_stage *stage);

/* Gives only its shape. copier_finish does the rest, so that a long chain of Funcs takes no deep recursion. */
wf_func *copy_func(Copier *copier, wf_func *func);
void copier_finish(Copier *copier);

#endif
