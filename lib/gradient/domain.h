/* The points at which a definition is evaluated: a box of its Vars, less what conditions rule out. */
#ifndef WEFT_GRADIENT_DOMAIN_H
#define WEFT_GRADIENT_DOMAIN_H

#include "lang/analysis.h"
#include "lang/context.h"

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

#endif
