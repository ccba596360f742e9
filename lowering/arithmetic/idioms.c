/* Fixed-point operations that a user has spelled out in a wider type. Each rule is exact, going by ranges alone. */
#include "lowering/arithmetic.h"

static Range difference(Range a, Range b)
{
    return range_add(a, range_mul(b, (Range){-1, -1}));
}

/* Whether it is that ADD, SUB or MUL, and cannot wrap. */
static bool is_exact(const Node *node, Op op)
{
    if (node->op != op)
        return false;
    Range a = node->kids[0]->range, b = node->kids[1]->range;
    return range_fits(op == OP_ADD ? range_add(a, b) : op == OP_SUB ? difference(a, b) : range_mul(a, b), node->type);
}

/* Whether the type holds it, at no cost in instructions. */
static bool comes_in(const Node *node, Type type)
{
    return range_fits(node->range, type) && (is_uniform(node) || unwidened(node)->type.bits <= type.bits);
}

/* Finds the narrowest type in which both come, if that is narrower than theirs. */
static bool find_narrow_type(const Node *a, const Node *b, int least_bits, Type *type)
{
    for (int bits = least_bits; bits < a->type.bits; bits *= 2) {
        *type = with_kind(with_bits(a->type, bits), a->range.min < 0 || b->range.min < 0 ? KIND_INT : KIND_UINT);
        if (comes_in(a, *type) && comes_in(b, *type))
            return true;
    }
    return false;
}

static const Node *make_in(Ir *ir, Op op, Type type, const Node *a, const Node *b)
{
    return make_binary(ir, op, make_cast(ir, type, a), make_cast(ir, type, b));
}

static bool adds_constant(const Node *node, int64_t constant)
{
    return is_exact(node, OP_ADD) && is_value(node->kids[1], constant);
}

/* Whether it is (x + half) >> count. */
static bool rounds_to_nearest(const Node *node)
{
    int count = node->op == OP_SHR ? constant_count(node) : 0;
    return count > 0 && adds_constant(node->kids[0], (int64_t)1 << (count - 1));
}

static const Node *average(Ir *ir, const Node *shift)
{
    const Node *sum = shift->kids[0];
    bool rounds = rounds_to_nearest(shift) && is_exact(sum->kids[0], OP_ADD);
    sum = rounds ? sum->kids[0] : sum;
    if (constant_count(shift) != 1 || !is_exact(sum, OP_ADD))
        return NULL;
    const Node *terms[] = {sum->kids[0], sum->kids[1]};
    for (int i = 0; i < 2 && !rounds; i++) {
        rounds = adds_constant(terms[i], 1);
        terms[i] = rounds ? terms[i]->kids[0] : terms[i];
    }
    Type type;
    if (!find_narrow_type(terms[0], terms[1], 8, &type) || (!rounds && range_fits(sum->range, type)))
        return NULL;
    return make_in(ir, rounds ? OP_ROUNDING_HALVING_ADD : OP_HALVING_ADD, type, terms[0], terms[1]);
}

/* The upper half of a product of 16-bit lanes, or more of it than that, is one instruction. */
static const Node *upper_product(Ir *ir, const Node *shift)
{
    const Node *product = shift->kids[0];
    int count = constant_count(shift);
    Type type;
    if (count < 16 || count >= 32 || !is_exact(product, OP_MUL) ||
        !find_narrow_type(product->kids[0], product->kids[1], 16, &type) || type.bits != 16)
        return NULL;
    const Node *high = make_mul_high(ir, make_cast(ir, type, product->kids[0]), make_cast(ir, type, product->kids[1]));
    return make_with(ir, OP_SHR, high, count - 16);
}

/* A rounded product of two signed fractions, saturated to their type. */
static const Node *fraction_product(Ir *ir, const Node *shift, Type type)
{
    const Node *product = rounds_to_nearest(shift) ? shift->kids[0]->kids[0] : NULL;
    if (!product || !is_signed(type) || type.bits == 8 || constant_count(shift) != type.bits - 1 ||
        !is_exact(product, OP_MUL) || !comes_in(product->kids[0], type) || !comes_in(product->kids[1], type))
        return NULL;
    return make_ternary(ir, OP_ROUNDING_MUL_SHIFT_RIGHT, make_cast(ir, type, product->kids[0]),
                        make_cast(ir, type, product->kids[1]), node_int(ir, with_kind(type, KIND_UINT), type.bits - 1));
}

/* Worth it only where the sum alone needs the wider type. */
static const Node *rounding_shift(Ir *ir, const Node *shift)
{
    const Node *a = rounds_to_nearest(shift) ? shift->kids[0]->kids[0] : NULL;
    Type type;
    if (!a || !find_narrow_type(a, a, 8, &type) || constant_count(shift) >= type.bits ||
        range_fits(shift->kids[0]->range, type))
        return NULL;
    return make_in(ir, OP_ROUNDING_SHIFT_RIGHT, type, a, shift->kids[1]);
}

static const Node *right_shift(Ir *ir, const Node *shift)
{
    const Node *found = average(ir, shift);
    found = found ? found : upper_product(ir, shift);
    found = found ? found : rounding_shift(ir, shift);
    Type half = with_bits(shift->type, shift->type.bits / 2);
    if (!found && half.bits >= 16 && range_fits(shift->range, half))
        found = fraction_product(ir, shift, half);
    return found ? make_cast(ir, shift->type, found) : shift;
}

/* Without the clamps that saturating to the type makes needless. */
static const Node *unclamped(const Node *a, Type type)
{
    Range limits = type_range(type);
    while ((a->op == OP_MIN && is_const(a->kids[1]) && a->kids[1]->range.min >= limits.max) ||
           (a->op == OP_MAX && is_const(a->kids[1]) && a->kids[1]->range.max <= limits.min))
        a = a->kids[0];
    return a;
}

static const Node *saturation(Ir *ir, const Node *cast)
{
    Type type = cast->type;
    const Node *given = cast->kids[0];
    if (!is_integer(given->type) || given->type.bits <= type.bits ||
        (cast->op == OP_CAST && !range_fits(given->range, type)))
        return cast;
    const Node *a = unclamped(given, type);
    if ((is_exact(a, OP_ADD) || is_exact(a, OP_SUB)) && !range_fits(a->range, type) && comes_in(a->kids[0], type) &&
        comes_in(a->kids[1], type))
        return make_in(ir, a->op == OP_ADD ? OP_SATURATING_ADD : OP_SATURATING_SUB, type, a->kids[0], a->kids[1]);
    const Node *product = fraction_product(ir, a, type);
    return product ? product : make_saturate(ir, type, a);
}

static bool is_pair(const Node *node, const Node *a, const Node *b)
{
    return (node->kids[0] == a && node->kids[1] == b) || (node->kids[0] == b && node->kids[1] == a);
}

static bool is_difference(const Node *node, const Node *a, const Node *b)
{
    return node->op == OP_SUB && node->kids[0] == a && node->kids[1] == b;
}

/* absd and saturating_sub, with a select */
static const Node *chosen_difference(Ir *ir, const Node *select)
{
    const Node *condition = select->kids[0], *if_less = select->kids[1], *otherwise = select->kids[2];
    if (condition->op != OP_LT && condition->op != OP_LE)
        return select;
    const Node *a = condition->kids[0], *b = condition->kids[1];
    if (is_difference(if_less, b, a) && is_difference(otherwise, a, b))
        return make_cast(ir, select->type, make_binary(ir, OP_ABSD, a, b));
    if (!is_signed(select->type) && is_difference(if_less, b, a) && is_value(otherwise, 0))
        return make_binary(ir, OP_SATURATING_SUB, b, a);
    if (!is_signed(select->type) && is_value(if_less, 0) && is_difference(otherwise, a, b))
        return make_binary(ir, OP_SATURATING_SUB, a, b);
    return select;
}

/* absd and saturating_sub, with min and max */
static const Node *ordered_difference(Ir *ir, const Node *node)
{
    const Node *a = node->kids[0], *b = node->kids[1];
    if (a->op == OP_MAX && b->op == OP_MIN && is_pair(b, a->kids[0], a->kids[1]))
        return make_cast(ir, node->type, make_binary(ir, OP_ABSD, a->kids[0], a->kids[1]));
    for (int i = 0; i < 2 && !is_signed(node->type); i++) {
        if (a->op == OP_MAX && a->kids[i] == b)
            return make_binary(ir, OP_SATURATING_SUB, a->kids[1 - i], b);
        if (b->op == OP_MIN && b->kids[i] == a)
            return make_binary(ir, OP_SATURATING_SUB, a, b->kids[1 - i]);
    }
    return node;
}

/* abs(a - b), and max(a - b, 0), of widened operands */
static const Node *widened_difference(Ir *ir, const Node *node)
{
    const Node *gap = node->kids[0];
    Type type;
    if (!is_exact(gap, OP_SUB) || !find_narrow_type(gap->kids[0], gap->kids[1], 8, &type) ||
        (node->op == OP_MAX && (!is_value(node->kids[1], 0) || is_signed(type))))
        return node;
    Op op = node->op == OP_ABS ? OP_ABSD : OP_SATURATING_SUB;
    return make_cast(ir, node->type, make_in(ir, op, type, gap->kids[0], gap->kids[1]));
}

const Node *recognise_idiom(Ir *ir, const Node *node)
{
    int log = node->op == OP_DIV || node->op == OP_MOD ? exact_log2(node->kids[1]) : -1;
    if (log >= 0 && node->op == OP_MOD)
        return make_with(ir, OP_AND, node->kids[0], node->kids[1]->value - 1);
    if (log > 0)
        node = make_with(ir, OP_SHR, node->kids[0], log);
    switch (node->op) {
    case OP_SHR: return right_shift(ir, node);
    case OP_CAST:
    case OP_SATURATE: return saturation(ir, node);
    case OP_SELECT: return chosen_difference(ir, node);
    case OP_SUB: return ordered_difference(ir, node);
    case OP_ABS:
    case OP_MAX: return widened_difference(ir, node);
    default: return node;
    }
}
