/* Bounding and solving the coordinates at which a Func is read. */
#ifndef WEFT_GRADIENT_COORDINATES_H
#define WEFT_GRADIENT_COORDINATES_H

#include "lang/analysis.h"
#include "lang/context.h"

/* domain.c: the points at which a definition is evaluated: a box of its Vars, less what conditions rule out. */

/* A gradient is worked out in the nodes of its own context. */
static inline wf_context *context_of(Ir *ir)
{
    return (wf_context *)ir;
}

/* A counter is one that solving has brought in, and that no definition has. */
typedef enum Role { ROLE_PURE, ROLE_REDUCTION, ROLE_COUNTER } Role;

/* The ends of both intervals are indices that algebra_restore accepts. */
typedef struct Variable {
    wf_var *var;
    Role role;
    Interval whole;
    Interval live; /* what the conditions leave of it, which may be nothing */
} Variable;

typedef VEC(Variable) Variables;

/* Functions that change a Domain leave its copies as they are. */
typedef struct Domain {
    Variables variables; /* innermost first */
    Nodes predicates;    /* as written: where they fail, nothing may be read */
    Nodes limits;        /* lifted: where they fail, the value is 0 */
    Nodes facts;         /* the lifted inequalities that hold wherever the value counts */
    bool is_empty;       /* for certain */
} Domain;

void domain_add_pure(Algebra *algebra, Domain *domain, wf_var *var, Interval whole);
void domain_add_span(Algebra *algebra, Domain *domain, Span span);
void domain_add_predicate(Algebra *algebra, Domain *domain, const Node *predicate);
void domain_add_limit(Algebra *algebra, Domain *domain, const Node *lifted);

/* Makes use of a lifted condition that something else enforces. */
void domain_assume(Algebra *algebra, Domain *domain, const Node *lifted);

/* Of an index, over the domain. An end is one that algebra_restore accepts, or null. */
Interval domain_bounds(Algebra *algebra, const Domain *domain, const Node *index);

/* invert.c: which points of a domain give some coordinates a chosen value. */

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

/* zone.c: seeing through clamps and boundary conditions. */

/* A coordinate equals `plain` wherever low <= plain <= high. All three are lifted; an end is fixed, or null. */
typedef struct Zone {
    const Node *plain, *low, *high;
} Zone;

/* It has no ends unless `plain` is index arithmetic on Vars. */
Zone zone_of(Algebra *algebra, const Node *coordinate);

#endif
