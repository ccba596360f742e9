/* Recording launches, and the kernels that run them backwards. */
#ifndef WEFT_FIELDS_TAPE_H
#define WEFT_FIELDS_TAPE_H

#include "fields/kernel.h"

typedef struct Tape Tape;

/* Refuses a launch that cannot be differentiated, or that overwrites what an adjoint needs. */
wf_status tape_record(Tape *tape, const Launch *launch);

/* Null is allowed. */
void tape_free(Tape *tape);

/* adjoint.c. These make what they give once, and fail the queue's arena. */
wf_field *gradient_of(wf_field *field);

/* It takes the same Launch. Each of its updates names the one that it comes from. */
wf_kernel *adjoint_of(wf_kernel *kernel);

#endif
