/* What follows from definitions alone. */
#ifndef WEFT_LANG_ANALYSIS_H
#define WEFT_LANG_ANALYSIS_H

#include "lang/model.h"

/* associativity.c: recognising updates whose steps can be regrouped. */

/* How an update folds new values into one element of its Func's tuple. */
typedef struct Fold {
    Op op;   /* ADD, MUL, MIN, MAX, AND, OR, XOR or SATURATING_ADD; or SELECT, as for the coordinates of an argmin */
    int key; /* of a SELECT: it takes a new value whenever that element, a MIN or a MAX, strictly improves */
} Fold;

typedef struct Reduction {
    const Fold *folds; /* one for each element; null if the update is not known to be associative */
    bool commutes;
} Reduction;

Reduction stage_reduction(Arena *arena, const wf_stage *stage);

/* The value that folding changes nothing with. */
const Node *fold_identity(Ir *ir, Fold fold, Type type);

/* That element after `later` is folded into `earlier`. Both are whole tuples. */
const Node *fold_apply(Ir *ir, const Fold *folds, int element, const Node *const *earlier, const Node *const *later);

/* conflict.c: what two iterations of an update must have in common to touch the same element. */

/* The coordinates of every access that an update makes to its own Func: its write, then its distinct reads. */
typedef VEC(const Node *const *) Accesses;

Accesses stage_accesses(Arena *arena, const wf_stage *stage);

/* Takes two iterations whose axes agree wherever `agree` is set, and supposes that one writes the element which the
 * other accesses. Returns false if that cannot be. Otherwise it sets the further axes that must then agree. */
bool conflict_implies(Arena *arena, const wf_stage *stage, const Node *const *access, bool *agree);

/* The axis that runs over that Var of the definition. */
int stage_root_axis(const wf_stage *stage, const wf_var *var);

/* dependence.c: whether a stage's loops give the result that its definition asks for. */

/* Fails the arena if the order or the kinds of the stage's own loops could change the result. It leaves the stage's
 * specializations to the caller. */
void stage_check_dependences(Arena *arena, const wf_stage *stage);

/* Whether different iterations of that loop may touch one element of the stage's Func, and one of them write it. */
bool stage_axis_collides(Arena *arena, const wf_stage *stage, int axis);

/* Whether those loops, innermost first, visit the iterations that touch any one element in the definition's order. If
 * not, `culprit` becomes a loop that is out of place. */
bool stage_keeps_order(Arena *arena, const wf_stage *stage, const int *loops, int count, int *culprit);

/* Fails the arena if the stage regroups a sum or a product of floats, which strict_float does not allow. */
void stage_check_strict_float(Arena *arena, const wf_stage *stage);

#endif
