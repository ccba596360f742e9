/* From the places where a Func is read to the Func of its adjoint. */
#ifndef WEFT_GRADIENT_GATHER_H
#define WEFT_GRADIENT_GATHER_H

#include "gradient/domain.h"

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

#endif
