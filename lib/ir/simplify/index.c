/* Indices never overflow, so these rules are those of the integers. */
#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify/rules.h"

static const Node *node_or_null(Ir *ir, const Linear *sum)
{
    return sum->overflowed ? NULL : linear_node(ir, sum);
}

/* factor * atom + rest */
static const Node *put_back(Ir *ir, Linear *rest, const Node *atom, int64_t factor)
{
    linear_add(rest, atom, factor);
    return node_or_null(ir, rest);
}

static const Node *plain(Ir *ir, Op op, const Node *a, const Node *b)
{
    return node_make(ir, op, TYPE_INDEX, 0, NULL, KIDS(a, b));
}

static void divide_terms(Linear *sum, int64_t divisor)
{
    for (int i = 0; i < sum->count; i++)
        sum->terms[i].factor /= divisor;
    sum->constant = euclid_div(sum->constant, divisor);
}

static const Node *sum_of_terms(Ir *ir, const Proposal *proposal)
{
    Linear sum;
    linear_start(&sum, proposal->value);
    for (int i = 0; i < proposal->count; i += 2)
        linear_add(&sum, proposal->kids[i], proposal->kids[i + 1]->value);
    if (!sum.overflowed)
        return linear_node(ir, &sum);
    const Node *total = make_index(ir, proposal->value);
    for (int i = 0; i < proposal->count; i += 2)
        total = make_add(ir, total, make_mul(ir, proposal->kids[i], proposal->kids[i + 1]));
    return total;
}

static const Node *product(Ir *ir, const Node *a, const Node *b)
{
    Linear x, y;
    if (is_const(a) || is_const(b)) {
        linear_start(&x, 0);
        return is_const(a) ? put_back(ir, &x, b, a->value) : put_back(ir, &x, a, b->value);
    }
    linear_read(&x, a);
    linear_read(&y, b);
    int64_t of_x = linear_gcd(&x, x.constant), of_y = linear_gcd(&y, y.constant), factor = 0;
    if (__builtin_mul_overflow(of_x, of_y, &factor))
        return NULL;
    divide_terms(&x, of_x);
    divide_terms(&y, of_y);
    a = linear_node(ir, &x);
    b = linear_node(ir, &y);
    linear_start(&x, 0);
    return put_back(ir, &x, a->id < b->id ? plain(ir, OP_MUL, a, b) : plain(ir, OP_MUL, b, a), factor);
}

/* index = divisor * whole + part, where no factor of the part is a multiple of the divisor. */
static void separate_multiples(const Node *index, int64_t divisor, Linear *whole, Linear *part)
{
    Linear sum;
    linear_read(&sum, index);
    linear_start(whole, euclid_div(sum.constant, divisor));
    linear_start(part, euclid_mod(sum.constant, divisor));
    EACH_TERM(term, &sum) {
        bool multiple = term->factor % divisor == 0;
        linear_add(multiple ? whole : part, term->atom, multiple ? term->factor / divisor : term->factor);
    }
    whole->overflowed |= sum.overflowed;
}

static bool has_one_quotient(const Linear *sum, int64_t divisor, int64_t *quotient)
{
    Range range = linear_range(sum);
    *quotient = euclid_div(range.min, divisor);
    return range_is_finite(range) && *quotient == euclid_div(range.max, divisor);
}

/* (x / k + c) / divisor is (x + c * k) / (k * divisor). */
static const Node *merged_quotient(Ir *ir, const Linear *part, int64_t divisor)
{
    const Node *inner = part->terms[0].atom;
    if (part->count != 1 || part->terms[0].factor != 1 || inner->op != OP_DIV || !is_const(inner->kids[1]) ||
        divisor > INT32_MAX || inner->kids[1]->value <= 0 || inner->kids[1]->value > INT32_MAX)
        return NULL;
    int64_t k = inner->kids[1]->value;
    return make_with(ir, OP_DIV, make_with(ir, OP_ADD, inner->kids[0], part->constant * k), k * divisor);
}

static const Node *quotient(Ir *ir, const Node *a, int64_t divisor)
{
    if (divisor <= 0)
        return divisor ? make_with(ir, OP_MUL, make_with(ir, OP_DIV, a, -divisor), -1) : make_index(ir, 0);
    Linear whole, part;
    separate_multiples(a, divisor, &whole, &part);
    int64_t known = 0;
    if (has_one_quotient(&part, divisor, &known))
        return put_back(ir, &whole, make_index(ir, known), 1);
    int64_t common = linear_gcd(&part, divisor);
    divide_terms(&part, common);
    divisor /= common;
    const Node *merged = merged_quotient(ir, &part, divisor);
    return put_back(ir, &whole, merged ? merged : plain(ir, OP_DIV, linear_node(ir, &part), make_index(ir, divisor)),
                    1);
}

static const Node *remainder_of(Ir *ir, const Node *a, int64_t divisor)
{
    if (divisor <= 0)
        return divisor ? make_with(ir, OP_MOD, a, -divisor) : make_index(ir, 0);
    Linear whole, part;
    separate_multiples(a, divisor, &whole, &part);
    int64_t known = 0;
    if (whole.overflowed)
        return NULL;
    if (has_one_quotient(&part, divisor, &known))
        return put_back(ir, &part, make_index(ir, known), -divisor);
    EACH_TERM(term, &part) {
        const Node *inner = term->atom;
        if (inner->op == OP_MOD && is_const(inner->kids[1]) && inner->kids[1]->value % divisor == 0) {
            const Node *dropped = make_with(ir, OP_MUL, make_sub(ir, inner->kids[0], inner), term->factor);
            return make_with(ir, OP_MOD, make_add(ir, linear_node(ir, &part), dropped), divisor);
        }
    }
    int64_t common = linear_gcd(&part, divisor);
    linear_start(&whole, part.constant % common);
    divide_terms(&part, common);
    return put_back(ir, &whole, plain(ir, OP_MOD, linear_node(ir, &part), make_index(ir, divisor / common)), common);
}

static const Node *divide(Ir *ir, Op op, const Node *a, const Node *b)
{
    if (is_const(b) && b->value > INT64_MIN / 2 && b->value < INT64_MAX / 2)
        return op == OP_DIV ? quotient(ir, a, b->value) : remainder_of(ir, a, b->value);
    if (a->range.min >= 0 && is_at_most(make_with(ir, OP_ADD, a, 1), b))
        return op == OP_DIV ? make_index(ir, 0) : a;
    return NULL;
}

/* Two indices as shared + scale * first and shared + scale * second, where `first` has no constant. */
typedef struct Pair {
    Linear shared;
    int64_t scale;
    const Node *first, *second;
} Pair;

static bool factor_pair(Ir *ir, const Node *a, const Node *b, Pair *pair)
{
    Linear x, y;
    linear_read(&x, a);
    linear_read(&y, b);
    linear_start(&pair->shared, x.constant);
    EACH_TERM(term, &x)
        if (linear_factor(&y, term->atom) == term->factor)
            linear_add(&pair->shared, term->atom, term->factor);
    const Node *shared = node_or_null(ir, &pair->shared);
    if (!shared)
        return false;
    linear_add(&x, shared, -1);
    linear_add(&y, shared, -1);
    pair->scale = linear_gcd(&x, linear_gcd(&y, y.constant));
    if (x.overflowed || y.overflowed || !pair->scale)
        return false;
    divide_terms(&x, pair->scale);
    divide_terms(&y, pair->scale);
    pair->first = linear_node(ir, &x);
    pair->second = linear_node(ir, &y);
    return true;
}

/* An order of sums that ignores their constants, and puts first what varies in the deepest loop. */
static bool leads(const Node *a, const Node *b)
{
    int varies = (a->flags & (HAS_READ | HAS_VARYING)) - (b->flags & (HAS_READ | HAS_VARYING));
    if (varies || a->loops != b->loops)
        return varies ? varies > 0 : a->loops > b->loops;
    Linear difference;
    linear_difference(&difference, a, b);
    if (is_const(a) || is_const(b) || !difference.count)
        return !is_const(a);
    return difference.terms[difference.count - 1].factor > 0;
}

/* Whether op(a, b) is sure to be a. */
static bool wins(Op op, const Node *a, const Node *b)
{
    return op == OP_MIN ? is_at_most(a, b) : is_at_most(b, a);
}

/* op(op(x, y) + rest, other) without x or y, if `other` beats that one. */
static const Node *drop_beaten(Ir *ir, Op op, const Node *nested, const Node *other)
{
    Linear sum;
    linear_read(&sum, nested);
    EACH_TERM(term, &sum) {
        if (term->atom->op != op || term->factor < 0)
            continue;
        const Node *sides[2];
        for (int i = 0; i < 2; i++)
            sides[i] = make_add(ir, nested,
                                make_with(ir, OP_MUL, make_sub(ir, term->atom->kids[i], term->atom), term->factor));
        for (int i = 0; i < 2; i++)
            if (range_is_finite(sides[1 - i]->range) && wins(op, other, sides[i]))
                return make_binary(ir, op, sides[1 - i], other);
    }
    return NULL;
}

static const Node *extreme(Ir *ir, Op op, const Node *a, const Node *b)
{
    Pair pair;
    bool in_order = leads(a, b);
    if (!factor_pair(ir, in_order ? a : b, in_order ? b : a, &pair))
        return a == b ? a : NULL;
    if (pair.shared.count || pair.shared.constant || pair.scale != 1 || !in_order) {
        /* Shifted and scaled copies share one atom, and the work of simplifying it. */
        const Node *core = plain(ir, op, pair.first, pair.second);
        const Node *known = map_get(&ir->simplified, core);
        if (known)
            return put_back(ir, &pair.shared, known, pair.scale);
    }
    a = pair.first;
    b = pair.second;
    const Node *result = wins(op, a, b) ? a : wins(op, b, a) ? b : drop_beaten(ir, op, a, b);
    result = result ? result : drop_beaten(ir, op, b, a);
    result = result ? result : plain(ir, op, a, b);
    map_put(&ir->arena, &ir->simplified, plain(ir, op, a, b), result);
    return put_back(ir, &pair.shared, result, pair.scale);
}

static const Node *choice(Ir *ir, const Node *condition, const Node *then, const Node *otherwise)
{
    if (is_const(condition) || then == otherwise)
        return condition->value ? then : otherwise;
    Pair pair;
    if (!factor_pair(ir, then, otherwise, &pair))
        return NULL;
    const Node *atom = node_make(ir, OP_SELECT, TYPE_INDEX, 0, NULL, KIDS(condition, pair.first, pair.second));
    return put_back(ir, &pair.shared, atom, pair.scale);
}

/* excess OP 0, with the positive terms on the left and the rest on the right. */
static const Node *comparison_node(Ir *ir, Op op, const Linear *excess)
{
    Linear left, right;
    linear_start(&left, 0);
    linear_start(&right, -excess->constant);
    EACH_TERM(term, excess)
        linear_add(term->factor > 0 ? &left : &right, term->atom, term->factor > 0 ? term->factor : -term->factor);
    return node_make(ir, op, TYPE_BOOL, 0, NULL, KIDS(linear_node(ir, &left), linear_node(ir, &right)));
}

/* max(a, b) <= c is b <= c, if a <= c is sure. */
static const Node *without_sure_side(Ir *ir, const Linear *excess)
{
    EACH_TERM(term, excess) {
        if (term->atom->op != (term->factor > 0 ? OP_MAX : OP_MIN))
            continue;
        Linear sides[2] = {*excess, *excess};
        for (int i = 0; i < 2; i++) {
            linear_add(&sides[i], term->atom, -term->factor);
            linear_add(&sides[i], term->atom->kids[i], term->factor);
        }
        for (int i = 0; i < 2; i++)
            if (!sides[1 - i].overflowed && is_never_positive(&sides[i]))
                return make_with(ir, OP_LE, linear_node(ir, &sides[1 - i]), 0);
    }
    return NULL;
}

static const Node *at_most(Ir *ir, const Node *a, const Node *b, int gap)
{
    Linear excess, shortfall;
    linear_difference(&excess, a, b);
    linear_add_constant(&excess, gap, 1);
    linear_difference(&shortfall, b, a);
    linear_add_constant(&shortfall, 1 - gap, 1);
    if (excess.overflowed)
        return NULL;
    if (is_never_positive(&excess))
        return node_bool(ir, true);
    if (is_never_positive(&shortfall))
        return node_bool(ir, false);
    const Node *plainer = without_sure_side(ir, &excess);
    if (plainer)
        return plainer;
    int64_t common = linear_gcd(&excess, 0);
    linear_add_constant(&excess, common - 1, 1);
    divide_terms(&excess, common);
    return excess.overflowed ? NULL : comparison_node(ir, OP_LE, &excess);
}

static const Node *equality(Ir *ir, Op op, const Node *a, const Node *b)
{
    Linear excess;
    linear_difference(&excess, a, b);
    if (excess.overflowed)
        return NULL;
    int64_t common = linear_gcd(&excess, 0);
    if (!common)
        return node_bool(ir, (excess.constant == 0) == (op == OP_EQ));
    if (excess.constant % common || is_value(make_lt(ir, a, b), true) || is_value(make_lt(ir, b, a), true))
        return node_bool(ir, op == OP_NE);
    divide_terms(&excess, excess.terms[excess.count - 1].factor > 0 ? common : -common);
    return comparison_node(ir, op, &excess);
}

static const Node *from_value(Ir *ir, const Node *value)
{
    if (value->type.kind == KIND_INDEX)
        return value;
    if (value->op == OP_CAST && is_integer(value->kids[0]->type) && range_fits(value->kids[0]->range, value->type))
        return make_cast(ir, TYPE_INDEX, value->kids[0]);
    return NULL;
}

static const Node *costly(Ir *ir, Op op, const Node *a, const Node *b)
{
    switch (op) {
    case OP_MIN:
    case OP_MAX: return extreme(ir, op, a, b);
    case OP_DIV:
    case OP_MOD: return divide(ir, op, a, b);
    case OP_LT:
    case OP_LE: return at_most(ir, a, b, op == OP_LT);
    case OP_EQ:
    case OP_NE: return equality(ir, op, a, b);
    default: return NULL;
    }
}

const Node *simplify_index(Ir *ir, const Proposal *proposal)
{
    const Node *const *kids = proposal->kids;
    Linear sum;
    switch (proposal->op) {
    case OP_SUM: return sum_of_terms(ir, proposal);
    case OP_ADD:
    case OP_SUB: linear_read(&sum, kids[0]); return put_back(ir, &sum, kids[1], proposal->op == OP_ADD ? 1 : -1);
    case OP_MUL: return product(ir, kids[0], kids[1]);
    case OP_SELECT: return choice(ir, kids[0], kids[1], kids[2]);
    case OP_CAST: return from_value(ir, kids[0]);
    default: break;
    }
    if (proposal->count != 2)
        return NULL;
    const Node *key = proposed_node(ir, proposal);
    const Node *result = map_get(&ir->simplified, key);
    if (!result && (result = costly(ir, proposal->op, kids[0], kids[1])))
        map_put(&ir->arena, &ir->simplified, key, result);
    return result;
}
