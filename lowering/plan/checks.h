/* Run-time checks, and the statements that make them. */
#ifndef WEFT_LOWERING_CHECKS_H
#define WEFT_LOWERING_CHECKS_H

#include "lowering/plan/plan.h"

/* In the message, "{}" stands for the next of the values, which are indices. */
Check new_check(Plan *plan, const Node *holds, wf_status status, wf_site site, const char *message,
                const Node *const *values, int count);

/* Adds a check that applies only `when`, unless it is sure to pass. */
void add_check(Plan *plan, Checks *checks, const Node *when, Check check);

/* Moves checks out of their loops, to be made for all iterations before anything is computed. */
void check_up_front(Plan *plan, Checks *checks);

/* What the fast variant takes for granted. It must not depend on any loop. */
void assume(Plan *plan, const Node *when, const Node *condition);

/* With `retry`, a failure only makes the entry return WF_RT_UNSUITED. */
const Node *emit_checks(Plan *plan, const Checks *checks, bool retry);

/* Adds a value, or a STRING, to a format of wf_rt_fail or wf_rt_print. */
void format_value(Ir *ir, const char **format, Nodes *values, const Node *value);

const Node *emit_failure(Ir *ir, const Check *check);

#endif
