/* Recording launches, and the kernels that run them backwards. */
#ifndef WEFT_FIELDS_TAPE_H
#define WEFT_FIELDS_TAPE_H

#include "fields/kernel.h"

typedef struct Tape Tape;

/* Refuses a launch that cannot be differentiated, or that overwrites what an adjoint needs. The tape may be null. */
wf_status tape_record(Tape *tape, const Launch *launch);

const wf_field *tape_loss(const Tape *tape);

/* Leaves the queue with no tape. */
void tape_discard(wf_queue *queue);

/* adjoint.c: made once, or else null with an error. It takes the same Launch. Each of its updates names the one that it
 * comes from. */
wf_kernel *adjoint_of(wf_kernel *kernel);

#endif
