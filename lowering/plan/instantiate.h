/* Reading the Program's expressions into lowered nodes. */
#ifndef WEFT_LOWERING_INSTANTIATE_H
#define WEFT_LOWERING_INSTANTIATE_H

#include "ir/linear.h"
#include "lowering/plan/plan.h"

/* An expression with its inlined Funcs in place. Calls of the others have index coordinates. */
const Node *instantiate(Plan *plan, const Node *source);

/* An integer expression as an index, in which overflow cannot upset bounds inference. */
const Node *instantiate_index(Plan *plan, const Node *source);

/* A condition with its comparisons of i32 made exact in the same way. */
const Node *instantiate_condition(Plan *plan, const Node *source);

/* A directive's value, or null if none was given. */
const Node *setting_value(Plan *plan, Setting setting);

const Body *body_of(Plan *plan, const Definition *definition);

/* A constraint such as x + r < width limits the coordinate x + r, which it could not do through x or r alone. */
Limits limits_of_coordinate(Ir *ir, const Node *constraint, const Node *coordinate);

/* The Symbol that stands for a Var. */
const Node *coordinate_symbol(Plan *plan, const wf_var *var);

bool is_inlined(const Plan *plan, const wf_func *func);

/* A rewriter that simplifies as if the condition, which does not vary, were true inside that level. */
Rewriter assuming(Ir *ir, const Level *inside, const Node *condition);

#endif
