/* Recognising updates whose steps can be regrouped. */
#ifndef WEFT_LANG_ASSOCIATIVITY_H
#define WEFT_LANG_ASSOCIATIVITY_H

#include "lang/model.h"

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

#endif
