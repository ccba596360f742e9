/* The algebra of coordinates and addresses. */
#ifndef WEFT_IR_INDEX_H
#define WEFT_IR_INDEX_H

#include "ir/node.h"

/* linear.c: index arithmetic in a canonical form: a constant plus multiples of atoms, in the order of their ids.
 *
 * As a node it is an OP_SUM whose `value` is the constant and whose operands are (atom, factor) pairs. Equal sums are
 * therefore the same node, and terms cancel without any rewrite rule. */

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

/* spell.c, lift.c and restore.c: from a definition's arithmetic to indices, and back. */

/* The operation on lowered operands, with no SOURCE arithmetic left in it. Others that have operands are just made. */
const Node *spell_out(Ir *ir, Op op, Type type, int64_t value, const Node *const *kids, int count);

/* What has been lifted and restored so far. Its owner says in `restored` what each Symbol stands for. */
typedef struct Lifting {
    Ir *ir;
    Map lifted, restored, unrestorable;
    bool has_large_constants; /* that mean what they say, as no bounds are among what is restored */
} Lifting;

/* An integer as an index, with the i32 arithmetic at its top done exactly, so that overflow cannot upset its bounds. */
const Node *lift_index(Lifting *lifting, const Node *value);

/* A condition with its comparisons of i32 made exact in the same way. */
const Node *lift_condition(Lifting *lifting, const Node *condition);

/* The opposite of all three. Null if a definition cannot say it in i32. */
const Node *restore_lifted(Lifting *lifting, const Node *lifted);

/* prove.c: constant bounds on indices whose parts are related, such as min(x + 7, w) - x. */

/* Whether sum <= 0, or a <= b, is sure. They try for a short while, since the simplifier asks all the time. */
bool is_never_positive(const Linear *sum);
bool is_at_most(const Node *a, const Node *b);

/* The least constant found for a - b, or INT64_MAX. It tries much longer. */
int64_t largest_difference(const Node *a, const Node *b);

/* interval.c: symbolic bounds on an expression, while some of its counters and coordinates vary. */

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
