/* The Funcs that some outputs need, once wrappers and clones have taken their places. */
#ifndef WEFT_LANG_GRAPH_H
#define WEFT_LANG_GRAPH_H

#include "lang/model.h"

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

#endif
