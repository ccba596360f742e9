/* Adjoints as Funcs, from the output's back to those of what it reads. */
#ifndef WEFT_GRADIENT_ADJOINTS_H
#define WEFT_GRADIENT_ADJOINTS_H

#include "gradient/chain.h"
#include "gradient/coordinates.h"
#include "ir/node.h"
#include "lang/context.h"

/* emit.c: making Funcs the way that a user would, so that they are checked, printed and scheduled like any others. */

/* A new Func with that pure definition. Its name is the stem, with a number if that is taken. */
wf_func *emit_func(wf_context *context, wf_site site, const char *stem, Vars vars, Nodes values);

/* Adds an update. Its domain becomes an RDom of its own, named for the Func and the update, as in "blur_r0". A Func
 * with an update is computed at the root, since inlined it would run all of the update for each use. */
void emit_update(wf_func *func, Definition definition);

/* One that changes only what rewrite_as tells it to, and simplifies nothing. */
static inline Rewriter renaming(Ir *ir)
{
    return (Rewriter){.ir = ir, .rule = rewrite_kids, .verbatim = true};
}

/* network.c: the Funcs of the algorithm that an output rests on, and which of them vary with one Func or Param. */

typedef struct Network {
    Funcs order;   /* producers first, so the output is last */
    Map consumers; /* the Funcs that use each Func or Param */
} Network;

/* Refuses a cycle. The Funcs in it can have no more updates, but for fields and inouts, which are only inputs here. */
Network network_new(wf_func *output);

/* The Param of a leaf, or its Func; for a wrapper or a clone, the Func that it stands for. */
const void *leaf_source(const Node *leaf);

/* Sets of Funcs and Params. */
typedef struct Influence {
    Map floats; /* some float of it varies with the source */
    Map bits;   /* some integer of it holds the bits of such a float */
} Influence;

Influence influence_of(const Network *network, const void *source);

/* gather.c: from the places where a Func is read to the Func of its adjoint. */

/* At each point of the domain, the adjoint of that element at those coordinates gains the value. */
typedef struct Read {
    Domain domain;
    Nodes coordinates;
    int element;
    const Node *value;
    const wf_func *linear_in; /* a Func that is 0 outside the domain's pure Vars, and then so is the value; or null */
    bool has_gaps;            /* the output ignores some points of the domain */
} Read;

typedef VEC(Read) Reads;

typedef struct Adjoint {
    wf_func *func;                /* it can be read anywhere, and is 0 outside the region */
    Interval region[WF_MAX_RANK]; /* an end is null if there is none */
    bool has_gaps;                /* the output may ignore some points of the region, where anything may be NaN */
} Adjoint;

/* What the new Func is like. */
typedef struct Blueprint {
    const char *name;
    wf_site site;
    Vars vars;
    const Type *types;
    int tuple_size;
} Blueprint;

static inline Blueprint blueprint_like(const wf_func *model, const char *name, wf_site site)
{
    return (Blueprint){name, site, model->vars, model->types.at, model->types.count};
}

/* The sum of the Reads. Each gathers in the dimensions whose coordinates can be solved, and scatters in the others. */
Adjoint gather_adjoint(Algebra *algebra, Blueprint blueprint, Reads reads);

/* flow.c: the adjoints that pass through one definition. */

/* Values over a domain, with their adjoints. */
typedef struct Flow {
    Domain domain;
    Nodes values, adjoints;
    Nodes conditions; /* if there are any, one for each value: its adjoint counts only where that holds */
    Rewriter *past;   /* makes reads of the Func itself give what they gave at the time; null if there are none */
    const wf_func *linear_in; /* as for a Read */
    bool has_gaps;            /* likewise */
} Flow;

/* By the chain rule, with the Flow's conditions, gaps and past taken into account. A leaf may have several. */
Shares flow_shares(const Flow *flow, const Chain *chain);

Share share_only_if(Ir *ir, Share share, const Node *condition);

/* A leaf's coordinates, as they were at the time. */
Nodes flow_coordinates(const Flow *flow, const Node *leaf);

/* Adds the Read that a Share of the Flow amounts to, unless it can never happen. */
void flow_add_read(Algebra *algebra, const Flow *flow, Share share, Reads *reads);

/* reversal.c: one Func's definitions, taken from the last to the first. Each turns the adjoint of the values that it
 * leaves into the adjoint of those that it found, and into a Flow towards whatever else it reads. */

typedef struct Reversal {
    Algebra *algebra;
    wf_func *func;
    const char *name; /* of its adjoint */
    wf_site site;     /* for the Funcs that this makes */
    Flow *flows;      /* one for each definition, from `reversed` on; with no values if the output cannot see it */
    int reversed;
    Adjoint adjoint; /* of what that definition found, if it has a Func */
    Reads earlier;   /* or else what is to be gathered into it */
    Funcs snapshots; /* the values after each definition, as far as they have been needed */
} Reversal;

Reversal *reversal_new(Algebra *algebra, wf_func *func, Adjoint adjoint);

/* Adds the Func's reads of the leaves that the Chain wants, which must not include the Func itself. */
void reversal_add_reads(Reversal *reversal, Chain wanted, Reads *reads);

/* The Chain, for messages about that definition. */
Chain chain_within(Chain chain, const wf_func *func, int definition);

/* step.c: the ways to reverse an update, and what they share. */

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

/* carry.c: the Func that carries adjoints back along a scan, from each iteration to those whose values it read. */

/* It starts as the Step's adjoint, and becomes the Flow's. */
wf_func *carry_start(const Step *step, Flow *flow);

/* Gives it the update that runs the Step's backwards, and adds each Share at its leaf. There is at least one. */
void carry_back(const Step *step, const Flow *flow, wf_func *carried, Shares shares);

#endif
