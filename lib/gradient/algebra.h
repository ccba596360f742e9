/* The way from a definition's coordinates to the simplifier's indices, and back. Indices are exact and canonical, so
 * they can be solved and bounded; definitions can be printed and scheduled. */
#ifndef WEFT_GRADIENT_ALGEBRA_H
#define WEFT_GRADIENT_ALGEBRA_H

#include "ir/index.h"
#include "lang/context.h"

typedef struct Algebra {
    wf_context *context;
    Ir *ir;
    Arena *arena;
    Map lifted, restored;
    Map value_bounds;
    int calls_entered; /* while bounding a value */
} Algebra;

Algebra *algebra_new(wf_context *context);

/* An i32 as an index, and anything else in its own type but with indices inside it. A Var becomes a Symbol. */
const Node *algebra_lift(Algebra *algebra, const Node *written);

/* For an i32 that is fixed for a run. If it could not be restored, it becomes a Symbol that can. */
const Node *algebra_lift_fixed(Algebra *algebra, const Node *written);

/* The opposite. Null if it reads anything, or if a definition cannot say it in i32. */
const Node *algebra_restore(Algebra *algebra, const Node *lifted);

/* The same value, simplified if that can be done. */
const Node *algebra_tidy(Algebra *algebra, const Node *written);

/* A Var with no name, which stands in expressions until a definition is made of them. A zero range is all of i32. */
wf_var *algebra_var(Algebra *algebra, Range range);

/* One in which a call has the bounds of its Func's value. */
Scope algebra_scope(Algebra *algebra);

#endif
