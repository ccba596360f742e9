/* Checks a rewrite by evaluating both of its sides on the same constants. */
#ifndef WEFT_TEST_ARITHMETIC_PROBE_H
#define WEFT_TEST_ARITHMETIC_PROBE_H

#include "ir/index.h"
#include "lowering/arithmetic.h"

enum { PROBE_LANES = 32, INTEGER_TYPE_COUNT = 8 };

extern Target probe_x86, probe_arm;

/* Owns every node of a test, until its suite frees them. */
extern Ir *const ir;
void free_nodes(void);

/* u8, i8, u16, i16 and so on. */
Type integer_type(int index, int lanes);

/* An unknown value; a zero range stands for all of the type. */
const Node *unknown(Type type, Range range);

/* The constant that `node` is when each of the symbols has its value. FMA rounds once, a ramp stands for its last lane,
 * and a shuffle for its first operand. */
const Node *value_at(const Node *node, const Node *const *symbols, const Node *const *values, int count);

/* What lower_arithmetic makes of the value. It asserts that no operation is left which a back end would refuse. */
const Node *lowered(const Node *value, const Target *target);

/* Asserts that they are equal for all values of their symbols, or for `samples` edge and random ones if that is fewer.
 */
void assert_equivalent(const Node *expected, const Node *actual, int samples);

int count_op(const Node *node, Op op);

/* The same sequence in every run. */
uint64_t probe_random(void);

/* Often at an end of the range, or near a power of two. */
const Node *sample_of(const Node *symbol);

#endif
