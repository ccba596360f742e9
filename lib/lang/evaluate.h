/* The reference evaluator: the meaning of a pipeline, from its definitions alone. It ignores the schedule, and shares
 * nothing with lowering, the simplifier or the analyses, so that it can judge them. */
#ifndef WEFT_LANG_EVALUATE_H
#define WEFT_LANG_EVALUATE_H

#include "lang/model.h"
#include "runtime/abi.h"

/* There is a slot for each parameter and then for each element of each output. It holds a wf_buffer pointer, of the
 * right type and rank, or a scalar's bits. A failure sets wf_last_error(). Threads may share the program. */
wf_status evaluate_program(const Program *program, const wf_rt_slot *scalars_or_buffers);

#endif
