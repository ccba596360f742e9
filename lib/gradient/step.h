/* The ways to reverse an update, and what they share. */
#ifndef WEFT_GRADIENT_STEP_H
#define WEFT_GRADIENT_STEP_H

#include "gradient/invert.h"
#include "gradient/reversal.h"

/* An update that is being reversed. */
typedef struct Step {
    Reversal *reversal;
    Algebra *algebra;
    Ir *ir;
    wf_func *func;
    int index;
    Definition definition;
    Chain own;     /* wants the Func's reads of itself */
    Adjoint after; /* of the values that it leaves */
} Step;

/* Each gives false, and changes nothing, unless the update is of its kind. Otherwise it fills in the Flow and adds to
 * the Reversal's `earlier`. */
bool reverse_carry(const Step *step, Flow *flow);
bool reverse_scan(const Step *step, Flow *flow);
bool reverse_contest(const Step *step, Flow *flow);
bool reverse_fold(const Step *step, Flow *flow);

/* The definition's domain with these predicates, where the pure Vars cover the adjoint's region. */
Domain step_domain(const Step *step, Nodes predicates);

/* The Func's Vars, as coordinates. */
Nodes step_vars(const Step *step);

/* The Func's values before the update, or after it. */
wf_func *step_snapshot(const Step *step, bool after);

/* A name such as "blur_history_0". */
const char *step_name(const Step *step, const char *stem, const char *role);

/* Passes these adjoints, which are in terms of the Func's Vars, on to the earlier values throughout the region. */
void step_pass_on(const Step *step, Nodes adjoints, const wf_func *linear_in);

typedef enum Reach { ANYWHERE, ELSEWHERE /* than at the point that is written */ } Reach;

/* Whether the nodes read the Func itself; whether the node does not; whether such a read is of the written point. */
bool step_reads_itself(const Step *step, Nodes nodes, Reach reach);
bool step_is_fresh(const Step *step, const Node *node);
bool step_is_in_place(const Step *step, const Node *own_read);

/* Which iterations of that part of the RDom write a given point. Pure dimensions are left open. */
Inverse step_writers(const Step *step, const Domain *domain);

/* The update with its iterations in the opposite order. */
Definition definition_reversed(Algebra *algebra, Definition definition);

bool is_pure_coordinate(const Node *coordinate);

/* Whether every coordinate is pure. */
bool step_is_elementwise(const Step *step);

/* All of the Func's elements at those coordinates. */
Nodes elements_at(wf_func *func, Nodes coordinates);

#endif
