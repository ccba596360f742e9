/* Constant bounds, which every integer node gets as it is made. */
#ifndef WEFT_IR_RANGE_H
#define WEFT_IR_RANGE_H

#include "ir/node.h"

#define UNBOUNDED ((Range){INT64_MIN, INT64_MAX})

Range type_range(Type type);

/* From the operands' ranges. */
Range range_of(const Node *node);

/* Of the exact result, as if nothing wrapped. */
Range unwrapped_range(const Node *node);
Range range_add(Range a, Range b);
Range range_mul(Range a, Range b);

static inline bool range_is_finite(Range range)
{
    return range.min != INT64_MIN && range.max != INT64_MAX;
}

/* Whether the type is sure to hold every value. */
bool range_fits(Range range, Type type);

/* Euclidean, and 0 for a zero divisor. */
int64_t euclid_div(int64_t a, int64_t b);
int64_t euclid_mod(int64_t a, int64_t b);

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
