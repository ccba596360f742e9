/* Replaces one atom at a time by what bounds it, as Fourier-Motzkin elimination does, until the terms cancel. */
#include "ir/index.h"

#include "ir/node.h"

enum { QUICK_STEPS = 32, THOROUGH_STEPS = 2000, DEEPEST = 100 };

typedef struct Search {
    int steps, depth;
} Search;

static int64_t upper_bound(Search *search, const Linear *sum, int64_t goal);

/* Whether the term's bound is the worse of its operands', so that looking at both loses nothing. */
static bool needs_both(const Term *term)
{
    return term->atom->op == OP_SELECT || term->atom->op == (term->factor > 0 ? OP_MAX : OP_MIN);
}

static bool divides_by_constant(const Node *atom)
{
    return atom->op == OP_DIV && is_const(atom->kids[1]) && atom->kids[1]->value > 0;
}

/* The tallest atom cannot be part of another, so replacing it breaks no relation between them. A clamp goes before even
 * that, because its inner half loses nothing. */
static int urgency(const Node *atom)
{
    Op inner = atom->op == OP_MAX ? OP_MIN : OP_MAX;
    bool is_clamp =
        (atom->op == OP_MIN || atom->op == OP_MAX) && (atom->kids[0]->op == inner || atom->kids[1]->op == inner);
    return atom->height + (is_clamp ? MAX_HEIGHT : 0);
}

static const Term *choose_term(const Linear *sum)
{
    const Term *chosen = NULL;
    for (const Term *term = sum->terms + sum->count; term-- > sum->terms;) {
        Op op = term->atom->op;
        if (needs_both(term))
            return term;
        if ((!chosen || urgency(term->atom) > urgency(chosen->atom)) &&
            (op == OP_MIN || op == OP_MAX || op == OP_COUNTER || divides_by_constant(term->atom)))
            chosen = term;
    }
    return chosen;
}

static void copy_without(Linear *copy, const Linear *sum, const Term *left_out, int64_t scale)
{
    linear_start(copy, 0);
    linear_add_constant(copy, sum->constant, scale);
    EACH_TERM(term, sum) {
        int64_t factor = 0;
        copy->overflowed |= __builtin_mul_overflow(term->factor, scale, &factor);
        if (term != left_out)
            linear_add(copy, term->atom, factor);
    }
}

static int64_t bound_with(Search *search, const Linear *sum, const Term *term, const Node *replacement, int64_t goal)
{
    Linear changed;
    copy_without(&changed, sum, term, 1);
    linear_add(&changed, replacement, term->factor);
    return upper_bound(search, &changed, goal);
}

/* x - (k - 1) <= k * (x / k) <= x */
static int64_t bound_quotient(Search *search, const Linear *sum, const Term *term, int64_t goal)
{
    int64_t divisor = term->atom->kids[1]->value, common = gcd(divisor, term->factor), scale = divisor / common;
    Linear scaled;
    copy_without(&scaled, sum, term, scale);
    linear_add(&scaled, term->atom->kids[0], term->factor / common);
    if (term->factor < 0)
        linear_add_constant(&scaled, 1 - divisor, term->factor / common);
    if (goal == INT64_MIN || __builtin_mul_overflow(goal + 1, scale, &goal) || goal == INT64_MIN)
        goal = INT64_MIN;
    else
        goal--;
    int64_t bound = upper_bound(search, &scaled, goal);
    return bound == INT64_MAX ? bound : euclid_div(bound, scale);
}

static int64_t eliminate(Search *search, const Linear *sum, const Term *term, int64_t goal)
{
    const Node *atom = term->atom;
    if (atom->op == OP_COUNTER)
        return bound_with(search, sum, term, atom->kids[term->factor > 0], goal);
    if (atom->op == OP_DIV)
        return bound_quotient(search, sum, term, goal);

    const Node *const *choices = atom->kids + (atom->op == OP_SELECT);
    int64_t first = bound_with(search, sum, term, choices[0], goal);
    if (!needs_both(term))
        return first <= goal ? first : min64(first, bound_with(search, sum, term, choices[1], goal));
    if (first > goal && goal != INT64_MIN)
        return INT64_MAX;
    return max64(first, bound_with(search, sum, term, choices[1], goal));
}

/* With a goal other than INT64_MIN, all that matters is whether the bound reaches it. */
static int64_t upper_bound(Search *search, const Linear *sum, int64_t goal)
{
    Range plain = linear_range(sum);
    if (sum->overflowed || plain.max <= goal || (goal != INT64_MIN && plain.min > goal))
        return plain.max;
    const Term *term = choose_term(sum);
    if (!term || search->steps-- <= 0 || search->depth == DEEPEST)
        return plain.max;
    search->depth++;
    int64_t bound = eliminate(search, sum, term, goal);
    search->depth--;
    return min64(bound, plain.max);
}

bool is_never_positive(const Linear *sum)
{
    return upper_bound(&(Search){.steps = QUICK_STEPS}, sum, 0) <= 0;
}

bool is_at_most(const Node *a, const Node *b)
{
    Linear excess;
    linear_difference(&excess, a, b);
    return is_never_positive(&excess);
}

int64_t largest_difference(const Node *a, const Node *b)
{
    Linear difference;
    linear_difference(&difference, a, b);
    return upper_bound(&(Search){.steps = THOROUGH_STEPS}, &difference, INT64_MIN);
}
