/* The directives. */
#ifndef WEFT_LANG_SCHEDULE_H
#define WEFT_LANG_SCHEDULE_H

#include "lang/builtins.h"
#include "lang/program.h"

/* replay.c: a Schedule as data. */

/* Adds a call that has been applied to its context's Schedule, and returns the result. */
Value schedule_record(const Call *call, Value result);

/* Adds a directive without applying it. If it makes a Func or a stage, set its `result` to a stand-in for that. */
void schedule_add(Arena *arena, Schedule *schedule, wf_site site, const char *name, const Value *operands, int count);

Schedule schedule_join(Arena *arena, Schedule first, Schedule second);

/* Applies the directives to the copies of what they name. The Funcs and loops that they make keep their names. */
void schedule_replay(Copier *copier, Schedule schedule);

/* The same for directives on the context's own Funcs. */
void schedule_apply(wf_context *context, Schedule schedule);

/* Fills an empty context with the source's parameters and the outputs' definitions, under that schedule. */
Copier *clone_context(wf_context *context, const wf_context *source, Funcs outputs, Schedule schedule);

/* loops.c: stages, loops and sizes as the operands of directives. */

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

/* rfactor.c: dividing a reduction into partial results that can be computed apart. */

/* Moves the update's work into a new Func, in which each of the reduction loops `axes` is the pure Var of the same
 * position in `vars`. The stage is left to merge the partial results. A refusal fails the context's arena. */
wf_func *stage_rfactor(wf_stage *stage, wf_site site, const int *axes, wf_var *const *vars, int count);

/* What the consumer's stages call where its definitions call the Func: a wrapper, a clone or the Func itself. */
wf_func *wrapper_resolve(wf_func *func, const wf_func *consumer);

#endif
