/* Random expressions, and their values by the reference evaluator's arithmetic. */
#ifndef WEFT_TEST_IR_ALGEBRA_H
#define WEFT_TEST_IR_ALGEBRA_H

#include "arithmetic/probe.h"

enum { LEAF_COUNT = 5 };

/* Two fixed symbols, and then three nested counters whose bounds depend on what comes before them. */
typedef struct Space {
    const Node *leaves[LEAF_COUNT];
    int64_t values[LEAF_COUNT];
} Space;

enum { FIRST_COUNTER = 2 };

Space new_space(void);

/* Draws values for the leaves from `first` on. False if a loop turns out empty. */
bool draw_point(Space *space, int first);

int64_t between(int64_t low, int64_t high);

/* Unsimplified. */
const Node *random_index(const Space *space, int depth);
const Node *random_condition(const Space *space, int depth);
const Node *random_value(const Space *space, Type type, int depth);

const Node *simplified(const Node *node);

int64_t value_in(const Space *space, const Node *node);

#endif
