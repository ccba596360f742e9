/* Index arithmetic in a canonical form: a constant plus multiples of atoms, in the order of their ids.
 *
 * As a node it is an OP_SUM whose `value` is the constant and whose operands are (atom, factor) pairs. Equal sums are
 * therefore the same node, and terms cancel without any rewrite rule. */
#ifndef WEFT_IR_LINEAR_H
#define WEFT_IR_LINEAR_H

#include "ir/node.h"

enum { MAX_TERMS = 64 };

typedef struct Term {
    const Node *atom;
    int64_t factor;
} Term;

typedef struct Linear {
    int64_t constant;
    int count;
    bool overflowed; /* too many terms or too large a factor, so the rest means nothing */
    Term terms[MAX_TERMS];
} Linear;

#define EACH_TERM(term, linear) \
    for (const Term *term = (linear)->terms; term < (linear)->terms + (linear)->count; term++)

/* These write only the terms in use, which is why they take a pointer to the result. */
void linear_start(Linear *sum, int64_t constant);
void linear_read(Linear *sum, const Node *index);
void linear_difference(Linear *sum, const Node *a, const Node *b);

void linear_add(Linear *sum, const Node *index, int64_t factor);
void linear_add_constant(Linear *sum, int64_t constant, int64_t factor);

const Node *linear_node(Ir *ir, const Linear *sum);
int64_t linear_factor(const Linear *sum, const Node *atom);
Range linear_range(const Linear *sum);

/* Of the factors and `start`. */
int64_t linear_gcd(const Linear *sum, int64_t start);
int64_t gcd(int64_t a, int64_t b);

/* The index as factor * atom + rest. The factor is 0 unless the atom occurs, and nowhere but in a term of its own. */
typedef struct Affine {
    int64_t factor;
    const Node *rest;
} Affine;

Affine affine_in(Ir *ir, const Node *index, const Node *atom);

/* What a condition says of the atom, as constraints low <= atom <= high. An end is null if it says nothing of it. */
typedef struct Limits {
    const Node *low, *high;
} Limits;

/* Whether a comparison of indices holds exactly when the atom is within the limits. */
bool solve_for(Ir *ir, const Node *comparison, const Node *atom, Limits *limits);

#endif
