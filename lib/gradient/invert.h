/* Which points of a domain give some coordinates a chosen value. */
#ifndef WEFT_GRADIENT_INVERT_H
#define WEFT_GRADIENT_INVERT_H

#include "gradient/domain.h"

typedef struct Solved {
    Variable variable;
    const Node *value; /* which the caller must still hold to the variable's interval */
} Solved;

/* The expressions are as definitions have them, over the Vars of `point` and of `free`. */
typedef struct Inverse {
    Vars point;                /* new Vars that stand for the chosen value */
    bool is_open[WF_MAX_RANK]; /* this coordinate was not solved, so it may differ from the point's */
    Variables free;            /* what still varies among the points: variables of the domain, and new ones */
    VEC(Solved) solved;        /* the domain's other variables */
    const Node *condition;     /* that the solution is whole and within the domain's limits; null if it always is */
} Inverse;

/* The coordinates are lifted. A null one is left open. */
Inverse invert_coordinates(Algebra *algebra, const Domain *domain, Nodes coordinates);

/* Whether the value is a live one of its variable; and the same value if so, or else one that is safe to read at. */
const Node *solved_is_live(Algebra *algebra, const Solved *solved);
const Node *solved_clamped(Algebra *algebra, const Solved *solved);

/* Its live part, as a dimension of an update's domain. */
Span variable_span(Algebra *algebra, const Variable *variable);

#endif
