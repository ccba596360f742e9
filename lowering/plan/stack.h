/* Which storage goes on the stack, so that no thread that runs a pipeline needs a large one. */
#ifndef WEFT_LOWERING_STACK_H
#define WEFT_LOWERING_STACK_H

#include "lowering/plan/plan.h"

/* Bytes of storage on one thread's stack at a time. */
enum { STACK_BUDGET = 128 << 10 };

/* Of Producers on the host whose size is a constant, the set of those that fit together. */
Map choose_for_stack(Plan *plan, Producers candidates);

#endif
