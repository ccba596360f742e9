/* The adjoints that pass through one definition. */
#ifndef WEFT_GRADIENT_FLOW_H
#define WEFT_GRADIENT_FLOW_H

#include "gradient/chain.h"
#include "gradient/gather.h"
#include "ir/node.h"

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

#endif
