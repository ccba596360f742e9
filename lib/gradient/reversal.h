/* One Func's definitions, taken from the last to the first. Each turns the adjoint of the values that it leaves into
 * the adjoint of those that it found, and into a Flow towards whatever else it reads. */
#ifndef WEFT_GRADIENT_REVERSAL_H
#define WEFT_GRADIENT_REVERSAL_H

#include "gradient/flow.h"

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

#endif
