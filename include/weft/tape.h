/* The tape, which gives the gradient of a loss through the kernels that are launched while it is open. */
#ifndef WEFT_TAPE_H
#define WEFT_TAPE_H

#include <weft/field.h>

/* The field that holds a float field's gradient, in the same layout. It is called NAME_gradient. */
WF_API wf_field *wf_field_gradient(wf_field *field);

/* Queues the zeroing of the loss, a float scalar, and of all gradients. A queue has one tape at a time. */
WF_API wf_status wf_tape_begin(wf_field *loss);

/* Queues the setting of the loss's gradient to 1, and then the launches' adjoints in reverse. If a launch was refused,
 * because it cannot be differentiated or overwrites what an adjoint needs, it gives that error and queues nothing. */
WF_API wf_status wf_tape_end(wf_field *loss);

#endif
