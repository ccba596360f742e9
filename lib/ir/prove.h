/* Constant bounds on indices whose parts are related, such as min(x + 7, w) - x. */
#ifndef WEFT_IR_PROVE_H
#define WEFT_IR_PROVE_H

#include "ir/linear.h"

/* Whether sum <= 0, or a <= b, is sure. They try for a short while, since the simplifier asks all the time. */
bool is_never_positive(const Linear *sum);
bool is_at_most(const Node *a, const Node *b);

/* The least constant found for a - b, or INT64_MAX. It tries much longer. */
int64_t largest_difference(const Node *a, const Node *b);

#endif
