/* Stages, loops and sizes as the operands of directives. */
#ifndef WEFT_LANG_LOOPS_H
#define WEFT_LANG_LOOPS_H

#include "lang/builtin.h"

typedef VEC(wf_stage *) Stages;

/* The Func's stages, each followed by its specializations. */
Stages stages_within(Arena *arena, wf_stage *const *stages, int count);

/* A stage, or a Func's first. */
wf_stage *as_stage(const Call *call, Value value);

/* That operand as the name of a loop, which it declares if text has not. */
wf_var *loop_name(Call *call, int operand);

/* The place among the stage's loops of the one with that name, or -1. */
int loop_position(const wf_stage *stage, const wf_var *var);

/* The same for an operand, which must name one. */
int existing_loop(const Call *call, const wf_stage *stage, Value value);

/* "x, y, c": those that have names, innermost first. */
const char *loop_list(Arena *arena, const wf_stage *stage);

/* An i32 that holds for a whole run, and is positive if it is known now. */
const Node *as_size(const Call *call, Value value, const char *what);

/* Puts the items at those positions, in the order given, into the same positions in rising order. */
void reorder_items(const Call *call, int *items, const int *positions, int count);

#endif
