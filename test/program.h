/* Programs for the tests that look inside them. */
#ifndef WEFT_TEST_PROGRAM_H
#define WEFT_TEST_PROGRAM_H

#include "lang/model.h"
#include "support/stack.h"

typedef struct ProgramOrder {
    Arena arena;
    wf_context *context;
    wf_func *output;
    Program *program;
} ProgramOrder;

static inline void fill_program_order(void *state)
{
    ProgramOrder *order = state;
    order->program = program_new(&order->arena, order->context, &order->output, order->output != NULL);
}

/* Of that output, or of the context's own if it is null. After a failure it sets wf_last_error() and gives null. */
static inline Program *program_or_null(wf_context *context, wf_func *output)
{
    ProgramOrder order = {.context = context, .output = output};
    error_report(arena_attempt(&order.arena, WALK_NOTHING, fill_program_order, &order));
    return order.program;
}

#endif
