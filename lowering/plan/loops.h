/* From a stage's region and splits to its loops. */
#ifndef WEFT_LOWERING_LOOPS_H
#define WEFT_LOWERING_LOOPS_H

#include "lowering/plan/plan.h"

/* The least extent that the fast variant is sure to ask of that dimension of an output. */
int64_t narrowest_output(Plan *plan, const wf_func *func, int dim);

/* Gives the nest its tails and loops. Its region grows where a tail that shifts inwards needs more room. */
void build_loops(Plan *plan, Nest *nest, Region region);

/* Makes the loops anew from that level inwards, as after a change of its `rewind`. */
void rebuild_loops(Plan *plan, Level *from);

/* Tells the rewriter the value of each of the stage's Vars in the innermost loop. */
void bind_coordinates(Plan *plan, const Nest *nest, Rewriter *rewriter);

/* Tells the scope the values that each takes within one iteration of one of the nest's levels. */
void bind_intervals(Plan *plan, const Level *level, Scope *scope);

/* Whether the loop has passed the iterations that only fill windows. */
const Node *past_rewind(Ir *ir, const Level *level);

/* The dimension of the Func that an axis runs over as a pure Var, or -1. */
int pure_dimension(const wf_stage *stage, const Axis *axis);

/* Whether every stage has that dimension's Var in its own place. */
bool is_pure_throughout(const Producer *producer, int dim);

/* The values of one of the stage's reduction Vars. */
Interval domain_interval(Plan *plan, const wf_stage *stage, const wf_var *var);

#endif
