/* From the Funcs of a context to those of a Program. */
#ifndef WEFT_LANG_PROGRAM_H
#define WEFT_LANG_PROGRAM_H

#include "ir/node.h"
#include "lang/context.h"
#include "lang/model.h"

/* graph.c: the Funcs that some outputs need, once wrappers and clones have taken their places. */

typedef struct Edge {
    wf_func *written, *called;
} Edge;

typedef struct Vertex {
    wf_func *func;
    VEC(Edge) edges; /* to other Funcs */
    int edges_followed;
    bool is_output, is_finished;
} Vertex;

typedef struct Graph {
    Map vertices;        /* by Func */
    VEC(Vertex *) order; /* producers first */
} Graph;

/* Refuses a cycle, and a schedule that names a Func outside the graph or a loop that is not there. It changes nothing,
 * and allocates only in that arena. */
Graph graph_new(Arena *arena, wf_func *const *outputs, int count);

/* members.c: copies of definitions and schedules, with lists of their own, that a Mapper has seen each member of. */

typedef enum Referent { REFERENT_NODE, REFERENT_VAR, REFERENT_FUNC, REFERENT_STAGE, REFERENT_FILE } Referent;

/* Either hook may be null. */
typedef struct Mapper {
    Arena *arena;
    void *state;
    const void *(*pointer)(void *state, Referent referent, const void *pointer); /* gives what takes its place */
    void (*number)(void *state, int64_t number); /* lengths, and which pointers are null */
} Mapper;

Definition definition_map(const Mapper *mapper, Definition definition);
wf_stage stage_map(const Mapper *mapper, wf_stage stage);
FuncSchedule func_schedule_map(const Mapper *mapper, FuncSchedule schedule, int rank);

/* copy.c: copies of definitions and stages, with their expressions rewritten. */

/* These allocate in the rewriter's arena, and leave the original as it is. */
Nodes nodes_rewrite(Rewriter *rewriter, Nodes nodes);
Definition definition_rewrite(Rewriter *rewriter, Definition definition);

/* Its coordinates, values, predicates and writes under one node, to walk. */
const Node *definition_expressions(Ir *ir, const Definition *definition);

/* Whether any of them has a Write to that input. */
bool outputs_write(Funcs outputs, const wf_func *input);

/* A stage of that Func with lists of its own, and without specializations. */
wf_stage *stage_copy(const wf_stage *stage, wf_func *func);

/* Rewrites calls of one Func as calls of another that has the same shape. */
Rewriter *redirection(wf_func *from, wf_func *to);

/* copier.c: deep copies from one context into another. Whatever a copy refers to is copied too, once, unless it is
 * of that context already. */

typedef struct Copier {
    Rewriter rewriter;
    wf_context *context;
    Arena *arena;
    const Graph *graph;
    Map copies;  /* of Vars, Params, Funcs, stages and C functions */
    Funcs funcs; /* the originals that have a copy */
    int filled;
    bool drops_schedules; /* so until a directive has made a Func again, its origin takes its place */
} Copier;

/* With a graph, calls go to the wrappers that it found. Without one, they stay as they are. */
Copier *copier_new(wf_context *context, const Graph *graph);

/* Makes something that the context has already stand for a Var, a Param, a Func or a stage. */
void copier_equate(Copier *copier, const void *original, const void *copy);

/* Whether something of that owner needs no new copy. */
bool copier_knows(const Copier *copier, const void *original, const wf_context *owner);

/* A null node, Var or Func gives null. */
const Node *copy_node(Copier *copier, const Node *node);
wf_var *copy_var(Copier *copier, const wf_var *var);
Parameter copy_parameter(Copier *copier, Parameter parameter);
wf_stage *fill_stage(Copier *copier, const wf_stage *stage);

/* Gives only its shape. copier_finish does the rest, so that a long chain of Funcs takes no deep recursion. */
wf_func *copy_func(Copier *copier, wf_func *func);
void copier_finish(Copier *copier);

#endif
