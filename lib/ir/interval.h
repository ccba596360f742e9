/* Symbolic bounds on an expression, while some of its counters and coordinates vary. */
#ifndef WEFT_IR_INTERVAL_H
#define WEFT_IR_INTERVAL_H

#include "ir/node.h"

/* The ends are indices for any integer or bool, and of the float's own type for a float. Only floats and 64-bit
 * integers can lack an end, which is then null. */
typedef struct Interval {
    const Node *min, *max;
    bool doubtful; /* it rests on float arithmetic, which a NaN or a contraction elsewhere could upset */
} Interval;

typedef struct Scope Scope;
struct Scope {
    Ir *ir;
    uint64_t loops; /* the counters that vary over their loops */
    Interval (*call)(Scope *scope, const Node *call);
    void *owner;
    Map known, conditions[2]; /* what interval_of, may_hold and must_hold have found */
    int nesting;
};

/* In which the counters deeper than `depth` vary. */
Scope scope_inside(Ir *ir, int depth);

/* Coordinates that are not bound vary over their whole type. */
void scope_bind(Scope *scope, const Node *coordinate, Interval interval);

/* The result is inclusion-monotonic: narrower operands never give a wider interval. Bounds inference relies on it. */
Interval interval_of(Scope *scope, const Node *node);

/* Conditions on what does not vary: one that the given condition implies, and one that implies it throughout. */
const Node *may_hold(Scope *scope, const Node *condition);
const Node *must_hold(Scope *scope, const Node *condition);

Interval interval_hull(Ir *ir, Interval a, Interval b);

/* What the node's type and constant range alone say. */
Interval interval_of_range(Ir *ir, const Node *node);

static inline Interval interval_between(const Node *min, const Node *max)
{
    return (Interval){min, max, false};
}

static inline bool is_point(Interval interval)
{
    return interval.min && interval.min == interval.max;
}

#endif
