/* Definitions, with the checks that make them meaningful. */
#ifndef WEFT_LANG_DEFINE_H
#define WEFT_LANG_DEFINE_H

#include "lang/builtin.h"

/* Checks func(coordinates) = values, finds its domain and adds it to the Func and to the history. */
void define(const Call *call, wf_func *func, Nodes coordinates, Nodes values);

/* The Vars of a first definition's left-hand side. */
Vars pure_vars(const Call *call, const wf_func *func, Nodes coordinates);

/* The distinct Vars that some expressions use, in order of appearance. Zero is an empty one. */
typedef struct VarSearch {
    Map seen;
    Vars found;
} VarSearch;

void find_vars(Arena *arena, VarSearch *search, Nodes nodes);

/* The RDom that the Vars are dimensions of, or null if none is one. It refuses two, with that advice. */
wf_rdom *only_rdom(const Call *call, Vars vars, const char *advice);

/* The Vars as coordinates. */
Nodes var_nodes(Arena *arena, Vars vars);

#endif
