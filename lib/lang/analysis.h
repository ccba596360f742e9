/* What follows from definitions alone. */
#ifndef WEFT_LANG_ANALYSIS_H
#define WEFT_LANG_ANALYSIS_H

#include "ir/index.h"
#include "lang/model.h"

/* algebra.c: the one way from a definition's expressions to the simplifier's nodes, and back. Indices are exact and
 * canonical, so they can be solved and bounded; definitions can be printed and scheduled. */

typedef struct Algebra Algebra;
struct Algebra {
    Ir *ir;
    Arena *arena;
    /* Lowering sets these. Without the first, Params, shapes and lanes become Symbols and only values are kept: no
     * hints, prints or requirements. Without the second, nothing is inlined. */
    const Node *(*argument)(Algebra *algebra, const Node *leaf);
    bool (*inlines)(const Algebra *algebra, const wf_func *func);
    bool clamps_inlined; /* calls, to the constraints of the definition that makes them */
    Map trusted;         /* Funcs whose values some bound rests on */
    Lifting lifting;
    Map symbols, inlined, bodies, value_bounds; /* what has been worked out */
};

Algebra algebra_in(Ir *ir);

/* Makes a new Symbol stand for the node: for a leaf, in all that is read later. A zero range is all of its type. */
const Node *algebra_declare(Algebra *algebra, const Node *written, Range range);

/* The index that stands for a Var. */
const Node *algebra_symbol(Algebra *algebra, const wf_var *var);

/* An expression with its inlined Funcs in place. Calls of the others have index coordinates. */
const Node *algebra_value(Algebra *algebra, const Node *written);

/* The same, with an integer as an index and a condition as comparisons of indices. */
const Node *algebra_lift(Algebra *algebra, const Node *written);

/* The opposite. Null if it reads anything, or if a definition cannot say it in i32. */
const Node *algebra_restore(Algebra *algebra, const Node *lifted);

/* The same i32 or condition, in its canonical form if it has one. */
const Node *algebra_tidy(Algebra *algebra, const Node *written);

/* A Definition in terms of simplified nodes, with inlined Funcs in place and coordinate Symbols for its Vars. */
typedef struct Body {
    Nodes coordinates, values;
    Nodes constraints; /* the predicates that call nothing */
    Nodes predicates;  /* the others, in order */
    Writes writes;
} Body;

const Body *algebra_body(Algebra *algebra, const Definition *definition);

/* All of them under one node. */
const Node *body_expressions(Ir *ir, const Body *body);

/* A constraint such as x + r < width limits the coordinate x + r, which it could not do through x or r alone. */
Limits limits_of_coordinate(Ir *ir, const Node *constraint, const Node *coordinate);

/* value_bounds.c: a scope in which a call has the bounds of its Func's value. */
Scope algebra_scope(Algebra *algebra);

/* reduction.c: what kind of update a definition is. */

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

/* Whether values of that type may be combined by the operation in any grouping. */
bool op_folds(Op op, Type type);

/* Whether that element becomes its old value plus terms that do not read the Func. */
bool element_is_sum(Arena *arena, const wf_func *func, const Definition *definition, int element);

/* An element becomes the challenger, which does not read the Func, where it succeeds, and else stays as it is. */
typedef struct Challenge {
    const Node *challenger; /* null if the update has another form */
    const Node *succeeds;   /* null if it always does */
} Challenge;

Challenge element_challenge(Ir *ir, const wf_func *func, const Definition *definition, int element);

/* The one value of an update, as one operation on the old value and a term if it is a fold. */
const Node *fold_regrouped(Ir *ir, const wf_func *func, const Definition *definition);

/* The value that folding changes nothing with. */
const Node *fold_identity(Ir *ir, Fold fold, Type type);

/* That element after `later` is folded into `earlier`. Both are whole tuples. */
const Node *fold_apply(Ir *ir, const Fold *folds, int element, const Node *const *earlier, const Node *const *later);

/* conflict.c: what two iterations of an update must have in common to touch the same element. */

/* The coordinates of every access that an update makes to its own Func: its write, then its distinct reads. A task
 * makes none. */
typedef VEC(const Node *const *) Accesses;

Accesses stage_accesses(Arena *arena, const wf_stage *stage);

typedef struct Conflicts {
    Algebra algebra;
    const wf_stage *stage;
    Accesses accesses; /* as indices */
} Conflicts;

Conflicts *conflicts_of(Ir *ir, const wf_stage *stage);

/* Takes two iterations whose axes agree wherever `agree` is set, and supposes that one writes the element which the
 * other accesses. Returns false if that cannot be. Otherwise it sets the further axes that must then agree. */
bool conflict_implies(Conflicts *conflicts, const Node *const *access, bool *agree);

/* The axis that runs over that Var of the definition. */
int stage_root_axis(const wf_stage *stage, const wf_var *var);

/* dependence.c: whether a stage's loops give the result that its definition asks for. */

/* Fails the arena if the order or the kinds of the stage's own loops could change the result. It leaves the stage's
 * specializations to the caller. */
void stage_check_dependences(Ir *ir, const wf_stage *stage);

/* Whether different iterations of that loop may touch one element of the stage's Func, and one of them write it. */
bool stage_axis_collides(Ir *ir, const wf_stage *stage, int axis);

/* Whether those loops, innermost first, visit the iterations that touch any one element in the definition's order. If
 * not, `culprit` becomes a loop that is out of place. */
bool stage_keeps_order(Ir *ir, const wf_stage *stage, const int *loops, int count, int *culprit);

/* Its definition. Where its iterations collide, each fold is written as the old value and one term, which is the only
 * form that lowering knows. With `keeps_floats`, those of floats stay as they are. */
const Definition *stage_regrouped(Ir *ir, const wf_stage *stage, bool keeps_floats);

/* Fails the arena if the stage regroups a sum or a product of floats, which strict_float does not allow. */
void stage_check_strict_float(Ir *ir, const wf_stage *stage);

#endif
