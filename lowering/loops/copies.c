/* Refuses unrolling that would take minutes and gigabytes to run into the limit on nodes. */
#include "lowering/passes.h"

enum { MOST_COPIES = 4096, LANES_PER_COPY = 16 };

static void check_within(Ir *ir, const Node *node, double copies, double lanes)
{
    if (node->op == OP_FOR && is_fixed_length(node)) {
        const Loop *loop = loop_of(node);
        *(loop->kind == LOOP_UNROLLED ? &copies : &lanes) *= loop->most;
        double all = copies * (lanes > LANES_PER_COPY ? lanes / LANES_PER_COPY : 1);
        if (all > MOST_COPIES)
            arena_fail(&ir->arena, loop->site, WF_ERROR_SCHEDULE,
                       "the schedule's unrolled and vectorized loops would make %.0f copies of the inside of loop "
                       "%s of %s, past the limit of %d",
                       all, loop->name, loop->func, MOST_COPIES);
    }
    for (int i = 0; i < node->count; i++)
        if (is_statement(node->kids[i]))
            check_within(ir, node->kids[i], copies, lanes);
}

const Node *limit_copies(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    check_within(ir, statement, 1, 1);
    return statement;
}
