#include "ir/index.h"

#include "ir/node.h"
#include "ir/simplify.h"

#include <string.h>

/* Leaves room to negate, and to add two of them. */
static const int64_t LARGEST = ((int64_t)1 << 62) - 1;
static const int64_t LARGEST_PRODUCT = (int64_t)1 << 58;

static int64_t multiply_add(Linear *sum, int64_t a, int64_t b, int64_t c)
{
    int64_t result = 0;
    if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) || result > LARGEST ||
        result < -LARGEST) {
        sum->overflowed = true;
        return 0;
    }
    return result;
}

void linear_start(Linear *sum, int64_t constant)
{
    sum->count = 0;
    sum->overflowed = false;
    sum->constant = multiply_add(sum, constant, 1, 0);
}

void linear_read(Linear *sum, const Node *index)
{
    linear_start(sum, 0);
    linear_add(sum, index, 1);
}

void linear_difference(Linear *sum, const Node *a, const Node *b)
{
    linear_read(sum, a);
    linear_add(sum, b, -1);
}

void linear_add_constant(Linear *sum, int64_t constant, int64_t factor)
{
    /* A huge constant that left a product would be offset by an atom too large for any interval. */
    int64_t product = multiply_add(sum, constant, factor, 0);
    sum->overflowed |= factor != 1 && factor != -1 && constant != 1 && constant != -1 && product / LARGEST_PRODUCT != 0;
    sum->constant = multiply_add(sum, product, 1, sum->constant);
}

static void add_term(Linear *sum, const Node *atom, int64_t factor, int64_t scale)
{
    int at = sum->count;
    while (at > 0 && sum->terms[at - 1].atom->id > atom->id)
        at--;
    Term *after = sum->terms + at;
    size_t tail = (size_t)(sum->count - at) * sizeof(Term);
    bool present = at > 0 && after[-1].atom == atom;
    int64_t total = multiply_add(sum, factor, scale, present ? after[-1].factor : 0);
    if (present && total) {
        after[-1].factor = total;
    } else if (present) {
        memmove(after - 1, after, tail);
        sum->count--;
    } else if (total && sum->count == MAX_TERMS) {
        sum->overflowed = true;
    } else if (total) {
        memmove(after + 1, after, tail);
        *after = (Term){atom, total};
        sum->count++;
    }
}

void linear_add(Linear *sum, const Node *index, int64_t factor)
{
    if (index->op != OP_CONST && index->op != OP_SUM) {
        add_term(sum, index, 1, factor);
        return;
    }
    linear_add_constant(sum, index->value, factor);
    for (int i = 0; i < index->count; i += 2)
        add_term(sum, index->kids[i], index->kids[i + 1]->value, factor);
}

const Node *linear_node(Ir *ir, const Linear *sum)
{
    if (sum->overflowed)
        arena_fail(&ir->arena, NOWHERE, WF_ERROR_LIMIT, "a coordinate has more than %d terms, or a factor beyond 2^62",
                   MAX_TERMS);
    if (sum->count == 0)
        return make_index(ir, sum->constant);
    if (sum->count == 1 && sum->constant == 0 && sum->terms[0].factor == 1)
        return sum->terms[0].atom;
    const Node *kids[2 * MAX_TERMS];
    int count = 0;
    EACH_TERM(term, sum) {
        kids[count++] = term->atom;
        kids[count++] = make_index(ir, term->factor);
    }
    return node_make(ir, OP_SUM, TYPE_INDEX, sum->constant, NULL, kids, count);
}

int64_t linear_factor(const Linear *sum, const Node *atom)
{
    EACH_TERM(term, sum)
        if (term->atom == atom)
            return term->factor;
    return 0;
}

Range linear_range(const Linear *sum)
{
    Range total = {sum->constant, sum->constant};
    EACH_TERM(term, sum)
        total = range_add(total, range_mul(term->atom->range, (Range){term->factor, term->factor}));
    return sum->overflowed ? UNBOUNDED : total;
}

int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

int64_t linear_gcd(const Linear *sum, int64_t start)
{
    EACH_TERM(term, sum)
        start = gcd(start, term->factor);
    return gcd(start, 0);
}

Affine affine_in(Ir *ir, const Node *index, const Node *atom)
{
    Linear sum;
    linear_read(&sum, index);
    int64_t factor = linear_factor(&sum, atom);
    if (!factor || sum.overflowed)
        return (Affine){0, index};
    linear_add(&sum, atom, -factor);
    const Node *rest = linear_node(ir, &sum);
    return node_contains(&ir->arena, rest, atom) ? (Affine){0, index} : (Affine){factor, rest};
}

bool solve_for(Ir *ir, const Node *comparison, const Node *atom, Limits *limits)
{
    if ((comparison->op != OP_LE && comparison->op != OP_EQ) || comparison->kids[0]->type.kind != KIND_INDEX)
        return false;
    Affine excess = affine_in(ir, make_sub(ir, comparison->kids[0], comparison->kids[1]), atom);
    if (!excess.factor)
        return false;
    /* The two ends of rest + factor * atom = 0, rounded inwards. */
    int64_t size = excess.factor < 0 ? -excess.factor : excess.factor;
    const Node *target = make_with(ir, OP_MUL, excess.rest, excess.factor < 0 ? 1 : -1);
    bool both = comparison->op == OP_EQ;
    *limits = (Limits){0};
    if (both || excess.factor > 0)
        limits->high = make_with(ir, OP_DIV, target, size);
    if (both || excess.factor < 0)
        limits->low = make_with(ir, OP_DIV, make_with(ir, OP_ADD, target, size - 1), size);
    return true;
}
