#include "ir/index.h"

#include "ir/node.h"
#include "ir/simplify.h"

/* How many related minima a sum is split at, one inside another. Each doubles the work. */
enum { DEEPEST_SPLIT = 6 };

static const Interval unknown = {0};

Scope scope_inside(Ir *ir, int depth)
{
    return (Scope){.ir = ir, .loops = depth >= MAX_LOOP_DEPTH ? 0 : UINT64_MAX << (depth + 1)};
}

void scope_bind(Scope *scope, const Node *coordinate, Interval interval)
{
    Arena *arena = &scope->ir->arena;
    map_put(arena, &scope->known, coordinate, arena_copy(arena, &interval, 1, sizeof interval));
}

static bool varies(const Scope *scope, const Node *node)
{
    return (node->loops & scope->loops) || (node->flags & (HAS_READ | HAS_VARYING | HAS_UNDEF));
}

static bool is_bounded(Interval interval)
{
    return interval.min && interval.max;
}

static const Node *combine(Ir *ir, Op op, const Node *a, const Node *b)
{
    return a && b ? make_binary(ir, op, a, b) : NULL;
}

static const Node *tighter(Ir *ir, Op op, const Node *a, const Node *b)
{
    return a && b ? make_binary(ir, op, a, b) : a ? a : b;
}

Interval interval_hull(Ir *ir, Interval a, Interval b)
{
    return (Interval){combine(ir, OP_MIN, a.min, b.min), combine(ir, OP_MAX, a.max, b.max), a.doubtful || b.doubtful};
}

static bool is_modest(int64_t end)
{
    return end > INT64_MIN / 4 && end < INT64_MAX / 4;
}

static int64_t nearest_modest(int64_t end)
{
    return max64(min64(end, INT64_MAX / 4 - 1), -(INT64_MAX / 4) + 1);
}

Interval interval_of_range(Ir *ir, const Node *node)
{
    Range range = node->range;
    if (node->type.kind == KIND_INDEX)
        range = (Range){nearest_modest(range.min), nearest_modest(range.max)};
    return interval_between(is_modest(range.min) ? make_index(ir, range.min) : NULL,
                            is_modest(range.max) ? make_index(ir, range.max) : NULL);
}

/* The ends of two intervals may make 0 * infinity though no two values do, and the other corners then give the reach.
 */
static const Node *corner(Ir *ir, Op op, const Node *a, const Node *b, bool may_be_unreal)
{
    const Node *value = make_binary(ir, op, a, b);
    return may_be_unreal ? make_select(ir, make_eq(ir, value, value), value, node_int(ir, value->type, 0)) : value;
}

static Interval corners(Ir *ir, Op op, Interval a, Interval b)
{
    if (!is_bounded(a) || !is_bounded(b))
        return unknown;
    bool unreal = is_float(a.min->type) && !is_point(a) && !is_point(b);
    Interval low = interval_between(corner(ir, op, a.min, b.min, unreal), corner(ir, op, a.max, b.min, unreal));
    Interval high = interval_between(corner(ir, op, a.min, b.max, unreal), corner(ir, op, a.max, b.max, unreal));
    bool rising = is_float(b.min->type) ? is_const(b.min) && b.min->real >= 0 : b.min->range.min >= 0;
    if (!rising) {
        low = interval_hull(ir, low, interval_between(low.max, low.min));
        high = interval_hull(ir, high, interval_between(high.max, high.min));
    }
    return interval_hull(ir, low, high);
}

static Interval magnitude(Ir *ir, Interval a)
{
    const Node *zero = a.min || a.max ? node_int(ir, (a.min ? a.min : a.max)->type, 0) : NULL;
    return interval_between(tighter(ir, OP_MAX, tighter(ir, OP_MAX, a.min, combine(ir, OP_SUB, zero, a.max)), zero),
                            combine(ir, OP_MAX, a.max, combine(ir, OP_SUB, zero, a.min)));
}

static Interval product(Ir *ir, const Node *node, Interval a, Interval b)
{
    if (node->kids[0] == node->kids[1]) {
        a = magnitude(ir, a);
        return interval_between(combine(ir, OP_MUL, a.min, a.min), combine(ir, OP_MUL, a.max, a.max));
    }
    if (!is_float(node->type) && is_bounded(a) && is_bounded(b) &&
        !range_is_finite(
            range_mul((Range){a.min->range.min, a.max->range.max}, (Range){b.min->range.min, b.max->range.max})) &&
        node->type.kind != KIND_INDEX)
        return unknown;
    return is_point(a) ? corners(ir, OP_MUL, b, a) : corners(ir, OP_MUL, a, b);
}

static Interval quotient(Ir *ir, const Node *node, Interval a, Interval b)
{
    if (is_float(node->type)) {
        bool positive = b.min && is_const(b.min) && b.min->real > 0;
        return is_point(b) || positive ? corners(ir, OP_DIV, a, b) : unknown;
    }
    if (is_point(b) || node->kids[1]->range.min > 0)
        return corners(ir, OP_DIV, a, b);
    if (node->type.kind == KIND_INDEX && is_at_most(make_index(ir, 1), node->kids[1]))
        return corners(ir, OP_DIV, a,
                       interval_between(make_with(ir, OP_MAX, b.min, 1), make_with(ir, OP_MAX, b.max, 1)));
    const Node *size = magnitude(ir, a).max;
    return size ? interval_between(make_with(ir, OP_MUL, size, -1), size) : unknown;
}

static Interval remainder_of(Ir *ir, const Node *node, Interval b)
{
    const Node *size = magnitude(ir, b).max;
    if (!size)
        return unknown;
    const Node *zero = node_int(ir, size->type, 0);
    if (is_float(node->type))
        return interval_between(make_min(ir, b.min, zero), make_max(ir, b.max, zero));
    return interval_between(zero, make_max(ir, make_with(ir, OP_SUB, size, 1), zero));
}

/* `|` and `^` with a small number change only the low bits, and `&` with one keeps only them. */
static Interval bitwise(Ir *ir, const Node *node, Interval a, Interval b)
{
    Range mask = node->kids[1]->range;
    if (mask.min < 0 || mask.max > INT32_MAX || !is_bounded(a))
        return unknown;
    if (node->op == OP_AND)
        return interval_between(make_index(ir, 0), b.max);
    int64_t block = (int64_t)1 << (64 - __builtin_clzll((uint64_t)mask.max | 1));
    const Node *first = make_with(ir, OP_MUL, make_with(ir, OP_DIV, a.min, block), block);
    const Node *last = make_with(ir, OP_MUL, make_with(ir, OP_DIV, a.max, block), block);
    return interval_between(first, make_with(ir, OP_ADD, last, block - 1));
}

static Interval shift(Ir *ir, const Node *node, Interval a)
{
    const Node *count = node->kids[1];
    if (!is_const(count) || count->value < 0 || count->value >= node->type.bits || count->value > 30)
        return unknown;
    const Node *factor = make_index(ir, (int64_t)1 << count->value);
    return corners(ir, node->op == OP_SHL ? OP_MUL : OP_DIV, a, interval_between(factor, factor));
}

static Interval saturated(Ir *ir, Type type, Interval a)
{
    Range limits = type_range(type);
    if (!range_is_finite(limits))
        return unknown;
    const Node *low = make_index(ir, limits.min), *high = make_index(ir, limits.max);
    return interval_between(a.min ? make_clamp(ir, a.min, low, high) : low,
                            a.max ? make_clamp(ir, a.max, low, high) : high);
}

/* The exact interval if the type holds it, and else out to the type's limit. It is written with clamps, not a select,
 * so that bounding it again over outer loops loses nothing. */
static Interval wrapped(Ir *ir, Type type, Interval exact)
{
    if (!exact.min || !exact.max || !is_modest(exact.min->range.min) || !is_modest(exact.max->range.max))
        return unknown;
    Range limits = type_range(type);
    if (range_fits((Range){exact.min->range.min, exact.max->range.max}, type))
        return exact;
    if (!range_is_finite(limits))
        return unknown;
    const Node *low = make_index(ir, limits.min), *high = make_index(ir, limits.max);
    const Node *zero = make_index(ir, 0), *one = make_index(ir, 1);
    const Node *over = make_clamp(ir, make_sub(ir, exact.max, high), zero, one);
    const Node *under = make_clamp(ir, make_sub(ir, low, exact.min), zero, one);
    int64_t span = limits.max - limits.min;
    return interval_between(
        make_max(ir, make_sub(ir, make_min(ir, exact.min, high), make_with(ir, OP_MUL, over, span)), low),
        make_min(ir, make_add(ir, make_max(ir, exact.max, low), make_with(ir, OP_MUL, under, span)), high));
}

static const Node *converted_end(Ir *ir, Type type, const Node *end)
{
    if (!end)
        return NULL;
    if (is_float(type))
        return make_cast(ir, type, end);
    return make_cast(ir, TYPE_INDEX, make_saturate(ir, type.bits == 64 ? with_bits(type, 32) : type, end));
}

/* The ends of a coordinate that comes from fused loops have far wider ranges than the coordinate itself. */
static Interval within_range(Ir *ir, const Node *index, Interval a)
{
    if (is_modest(a.min->range.min) && is_modest(a.max->range.max))
        return a;
    Interval range = interval_of_range(ir, index);
    return (Interval){make_clamp(ir, a.min, range.min, range.max), make_clamp(ir, a.max, range.min, range.max),
                      a.doubtful};
}

static Interval conversion(Ir *ir, const Node *node, Interval a)
{
    Type from = node->kids[0]->type, to = node->type;
    if (from.kind == KIND_INDEX)
        a = within_range(ir, node->kids[0], a);
    if (!is_float(from) && !is_float(to))
        return node->op == OP_SATURATE ? saturated(ir, to, a) : a;
    if (!is_float(to) && to.bits == 64)
        return unknown;
    return (Interval){converted_end(ir, to, a.min), converted_end(ir, to, a.max), a.min || a.max};
}

/* The polynomials for exp and log can step back by a last place or two. */
static const Node *moved_by_rounding(Ir *ir, Op direction, const Node *end)
{
    if (!end)
        return NULL;
    const Node *slack = make_mul(ir, make_unary(ir, OP_ABS, end), node_float(ir, end->type, 0x1p-20));
    return make_binary(ir, direction, end, slack);
}

static Interval monotonic(Ir *ir, Op op, Interval a)
{
    if ((op == OP_SQRT || op == OP_LOG) && a.min)
        a.min = make_max(ir, a.min, node_int(ir, a.min->type, 0));
    Interval ends =
        interval_between(a.min ? make_unary(ir, op, a.min) : NULL, a.max ? make_unary(ir, op, a.max) : NULL);
    if (op != OP_EXP && op != OP_LOG)
        return ends;
    return interval_between(moved_by_rounding(ir, OP_SUB, ends.min), moved_by_rounding(ir, OP_ADD, ends.max));
}

static Interval halved(Ir *ir, Interval a, Interval b, int rounding)
{
    const Node *low = combine(ir, OP_ADD, a.min, b.min), *high = combine(ir, OP_ADD, a.max, b.max);
    const Node *bias = make_index(ir, rounding), *two = make_index(ir, 2);
    return interval_between(combine(ir, OP_DIV, combine(ir, OP_ADD, low, bias), two),
                            combine(ir, OP_DIV, combine(ir, OP_ADD, high, bias), two));
}

static Interval sum(Ir *ir, Interval a, Interval b)
{
    return interval_between(combine(ir, OP_ADD, a.min, b.min), combine(ir, OP_ADD, a.max, b.max));
}

static Interval difference(Ir *ir, Interval a, Interval b)
{
    return interval_between(combine(ir, OP_SUB, a.min, b.max), combine(ir, OP_SUB, a.max, b.min));
}

/* As if the result's type had no limits. */
static Interval exact_interval(Ir *ir, const Node *node, Interval a, Interval b)
{
    switch (node->op) {
    case OP_ADD: return sum(ir, a, b);
    case OP_SUB: return difference(ir, a, b);
    case OP_NEG: return difference(ir, interval_between(node_int(ir, node->type, 0), node_int(ir, node->type, 0)), a);
    case OP_MUL: return product(ir, node, a, b);
    case OP_DIV: return quotient(ir, node, a, b);
    case OP_MOD: return remainder_of(ir, node, b);
    case OP_MIN: return interval_between(combine(ir, OP_MIN, a.min, b.min), tighter(ir, OP_MIN, a.max, b.max));
    case OP_MAX: return interval_between(tighter(ir, OP_MAX, a.min, b.min), combine(ir, OP_MAX, a.max, b.max));
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(ir, node, a, b);
    case OP_SHL:
    case OP_SHR: return shift(ir, node, a);
    case OP_CAST:
    case OP_SATURATE: return conversion(ir, node, a);
    case OP_ABS: return magnitude(ir, a);
    case OP_ABSD: return magnitude(ir, difference(ir, a, b));
    case OP_SATURATING_ADD: return saturated(ir, node->type, sum(ir, a, b));
    case OP_SATURATING_SUB: return saturated(ir, node->type, difference(ir, a, b));
    case OP_HALVING_ADD: return halved(ir, a, b, 0);
    case OP_ROUNDING_HALVING_ADD: return halved(ir, a, b, 1);
    case OP_DIV_ROUND_TO_ZERO: return is_point(b) ? corners(ir, node->op, a, b) : unknown;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_TRUNC:
    case OP_SQRT:
    case OP_EXP:
    case OP_LOG: return monotonic(ir, node->op, a);
    case OP_SIN:
    case OP_COS:
    case OP_TANH:
    case OP_ERF: return interval_between(node_int(ir, node->type, -1), node_int(ir, node->type, 1));
    default: return unknown;
    }
}

static Interval point(Ir *ir, const Node *node)
{
    if (!is_float(node->type) && node->type.kind != KIND_INDEX) {
        if (!is_modest(node->range.min) || !is_modest(node->range.max))
            return unknown;
        node = make_cast(ir, TYPE_INDEX, node);
    }
    return interval_between(node, node);
}

static Interval operation(Scope *scope, const Node *node)
{
    Ir *ir = scope->ir;
    Interval operands[3] = {0};
    const Node *points[3] = {0};
    bool all_points = true, doubtful = false;
    for (int i = 0; i < node->count; i++) {
        operands[i] = interval_of(scope, node->kids[i]);
        all_points &= is_point(operands[i]);
        doubtful |= operands[i].doubtful;
    }
    Interval result;
    if (all_points) {
        for (int i = 0; i < node->count; i++)
            points[i] = make_cast(ir, node->kids[i]->type, operands[i].min);
        result = point(ir, make_op(ir, node->op, node->type, node->value, node->info, points, node->count));
        result.doubtful = node->flags & HAS_FLOAT;
    } else {
        result = exact_interval(ir, node, operands[0], operands[1]);
        doubtful |= result.doubtful;
        if (!is_float(node->type) && node->type.kind != KIND_INDEX && node->op != OP_MIN && node->op != OP_MAX)
            result = wrapped(ir, node->type, result);
    }
    result.doubtful |= doubtful && (result.min || result.max);
    return result;
}

static Interval choice(Scope *scope, const Node *node)
{
    Ir *ir = scope->ir;
    Interval a = interval_of(scope, node->kids[1]), b = interval_of(scope, node->kids[2]);
    Interval test = interval_of(scope, node->kids[0]);
    if (!is_point(test) || test.doubtful)
        return interval_hull(ir, a, b);
    const Node *condition = test.min->op == OP_CAST ? test.min->kids[0] : make_with(ir, OP_NE, test.min, 0);
    return (Interval){a.min && b.min ? make_select(ir, condition, a.min, b.min) : NULL,
                      a.max && b.max ? make_select(ir, condition, a.max, b.max) : NULL, a.doubtful || b.doubtful};
}

/* The sum with another node in the place of a term's atom. */
static const Node *replaced(Ir *ir, const Node *whole, const Term *term, const Node *replacement)
{
    Linear sum;
    linear_read(&sum, whole);
    linear_add(&sum, term->atom, -term->factor);
    return make_add(ir, linear_node(ir, &sum), make_with(ir, OP_MUL, replacement, term->factor));
}

static int varying_terms(const Scope *scope, const Node *node)
{
    Linear terms;
    linear_read(&terms, node);
    int count = 0;
    EACH_TERM(term, &terms)
        count += varies(scope, term->atom);
    return count;
}

static Interval term_by_term(Scope *scope, const Linear *terms)
{
    Linear low, high;
    linear_start(&low, terms->constant);
    linear_start(&high, terms->constant);
    bool doubtful = false;
    EACH_TERM(term, terms) {
        Interval part = interval_of(scope, term->atom);
        linear_add(&low, term->factor > 0 ? part.min : part.max, term->factor);
        linear_add(&high, term->factor > 0 ? part.max : part.min, term->factor);
        doubtful |= part.doubtful;
    }
    if (low.overflowed || high.overflowed)
        return unknown;
    return (Interval){linear_node(scope->ir, &low), linear_node(scope->ir, &high), doubtful};
}

/* A min may be all that keeps a large factor from overflowing. */
static bool is_safe_to_scale(const Term *term)
{
    if (term->factor == 1 || term->factor == -1)
        return true;
    Range factor = {term->factor, term->factor};
    return term->factor > -INT32_MAX && term->factor < INT32_MAX &&
           range_is_finite(range_mul(term->atom->kids[0]->range, factor)) &&
           range_is_finite(range_mul(term->atom->kids[1]->range, factor));
}

/* The simplifier takes multiples out of a quotient, which would part them from the terms that they are related to. */
static bool rejoin_quotient(Scope *scope, const Linear *terms, const Term *term, Interval *result)
{
    Ir *ir = scope->ir;
    const Node *atom = term->atom, *divisor = atom->kids[1];
    Linear inside, outside;
    linear_read(&inside, atom->kids[0]);
    linear_start(&outside, terms->constant);
    bool moved = false;
    EACH_TERM(other, terms) {
        bool moves = other->atom->op == OP_COUNTER && (other->atom->loops & atom->loops & scope->loops) &&
                     other->factor % term->factor == 0 && other->factor > INT32_MIN && other->factor < INT32_MAX &&
                     divisor->value < INT32_MAX;
        if (other != term)
            linear_add(moves ? &inside : &outside, other->atom,
                       moves ? other->factor / term->factor * divisor->value : other->factor);
        moved |= moves;
    }
    if (!moved || inside.overflowed)
        return false;
    Interval dividend = interval_of(scope, linear_node(ir, &inside)),
             rest = interval_of(scope, linear_node(ir, &outside));
    Interval scale = interval_between(make_index(ir, term->factor), make_index(ir, term->factor));
    *result =
        sum(ir, rest, corners(ir, OP_MUL, corners(ir, OP_DIV, dividend, interval_between(divisor, divisor)), scale));
    result->doubtful = dividend.doubtful || rest.doubtful;
    return true;
}

/* Where terms are related, as x and min(7, w - x) are, one is taken apart so that they can cancel. */
static bool related_terms(Scope *scope, const Node *node, const Linear *terms, Interval *result)
{
    Ir *ir = scope->ir;
    for (const Term *term = terms->terms + terms->count; term-- > terms->terms;) {
        const Node *atom = term->atom;
        uint64_t others = 0;
        EACH_TERM(other, terms)
            others |= other == term ? 0 : other->atom->loops & scope->loops;
        bool rises = term->factor > 0;
        if (atom->op == OP_MOD && is_const(atom->kids[1]) && varies(scope, atom)) {
            const Node *whole = make_mul(ir, make_div(ir, atom->kids[0], atom->kids[1]), atom->kids[1]);
            const Node *plainer = replaced(ir, node, term, make_sub(ir, atom->kids[0], whole));
            if (varying_terms(scope, plainer) < varying_terms(scope, node))
                return *result = interval_of(scope, plainer), true;
        } else if (atom->op == OP_DIV && is_const(atom->kids[1]) && rejoin_quotient(scope, terms, term, result)) {
            return true;
        } else if (atom->op == OP_DIV && is_const(atom->kids[1]) && term->factor % atom->kids[1]->value == 0 &&
                   (atom->loops & others)) {
            /* k * (a / k) is at most a. */
            const Node *rest = replaced(ir, node, term, make_index(ir, 0));
            Interval exact = interval_of(
                scope, make_add(ir, rest, make_with(ir, OP_MUL, atom->kids[0], term->factor / atom->kids[1]->value)));
            *result = term_by_term(scope, terms);
            result->max = rises ? tighter(ir, OP_MIN, result->max, exact.max) : result->max;
            result->min = rises ? result->min : tighter(ir, OP_MAX, result->min, exact.min);
            return true;
        } else if (atom->op == OP_COUNTER && ((atom->kids[0]->loops | atom->kids[1]->loops) & others)) {
            /* Other terms that hold this counter still vary over it by themselves, which is loose but sound. */
            result->min = interval_of(scope, replaced(ir, node, term, atom->kids[!rises])).min;
            result->max = interval_of(scope, replaced(ir, node, term, atom->kids[rises])).max;
            return true;
        } else if ((atom->op == OP_MIN || atom->op == OP_MAX) && (atom->loops & others) &&
                   scope->nesting < DEEPEST_SPLIT && is_safe_to_scale(term)) {
            scope->nesting++;
            Interval a = interval_of(scope, replaced(ir, node, term, atom->kids[0]));
            Interval b = interval_of(scope, replaced(ir, node, term, atom->kids[1]));
            scope->nesting--;
            Op op = (atom->op == OP_MIN) == rises ? OP_MIN : OP_MAX;
            *result = (Interval){make_binary(ir, op, a.min, b.min), make_binary(ir, op, a.max, b.max),
                                 a.doubtful || b.doubtful};
            return true;
        }
    }
    return false;
}

static Interval linear_sum(Scope *scope, const Node *node)
{
    Linear terms;
    linear_read(&terms, node);
    Interval result = {0};
    return related_terms(scope, node, &terms, &result) ? result : term_by_term(scope, &terms);
}

static Interval varying_interval(Scope *scope, const Node *node)
{
    switch (node->op) {
    case OP_COUNTER:
        if (!(scope->loops >> loop_of(node)->depth & 1))
            return interval_between(node, node);
        return interval_between(interval_of(scope, node->kids[0]).min, interval_of(scope, node->kids[1]).max);
    case OP_SUM: return linear_sum(scope, node);
    case OP_SELECT: return choice(scope, node);
    case OP_CALL: return scope->call ? scope->call(scope, node) : unknown;
    case OP_LIKELY:
    case OP_PRINT: return interval_of(scope, node->kids[0]);
    case OP_REQUIRE: return interval_of(scope, node->kids[1]);
    default: return op_is(node->op, LANEWISE) ? operation(scope, node) : unknown;
    }
}

/* An extern stage that is asked for more is taken to need no less. Its operands are a constant for the side, then the
 * scalars, then `value` pairs of ends. */
static Interval extern_bound(Scope *scope, const Node *node)
{
    const Node **kids = arena_copy(&scope->ir->arena, node->kids, (size_t)node->count, sizeof(const Node *[1]));
    for (int i = node->count - 2 * (int)node->value; i < node->count; i += 2) {
        kids[i] = interval_of(scope, kids[i]).min;
        kids[i + 1] = interval_of(scope, kids[i + 1]).max;
    }
    Interval whole = {0};
    for (int side = 0; side < 2; side++) {
        kids[0] = make_index(scope->ir, side);
        *(side ? &whole.max : &whole.min) = node_with_kids(scope->ir, node, kids);
    }
    return whole;
}

Interval interval_of(Scope *scope, const Node *node)
{
    const Interval *known = map_get(&scope->known, node);
    if (known)
        return *known;
    Interval result = !varies(scope, node)          ? point(scope->ir, node)
                      : node->op == OP_EXTERN_BOUND ? extern_bound(scope, node)
                                                    : varying_interval(scope, node);
    if (!is_float(node->type) && !is_bounded(result)) {
        Interval plain = interval_of_range(scope->ir, node);
        result.min = result.min ? result.min : plain.min;
        result.max = result.max ? result.max : plain.max;
    }
    scope_bind(scope, node, result);
    return result;
}

static const Node *bound_condition(Scope *scope, const Node *condition, bool surely);

static const Node *bound_varying_condition(Scope *scope, const Node *condition, bool surely)
{
    Ir *ir = scope->ir;
    const Node *const *kids = condition->kids;
    if (condition->op == OP_AND || condition->op == OP_OR)
        return make_binary(ir, condition->op, bound_condition(scope, kids[0], surely),
                           bound_condition(scope, kids[1], surely));
    if (condition->op == OP_NOT)
        return make_not(ir, bound_condition(scope, kids[0], !surely));
    if ((condition->op != OP_LE && condition->op != OP_EQ) || kids[0]->type.kind != KIND_INDEX)
        return node_bool(ir, !surely);
    Interval excess = interval_of(scope, make_sub(ir, kids[0], kids[1]));
    const Node *zero = make_index(ir, 0);
    const Node *not_above = make_le(ir, surely ? excess.max : excess.min, zero);
    return condition->op == OP_LE ? not_above
                                  : make_and(ir, not_above, make_le(ir, zero, surely ? excess.min : excess.max));
}

/* With `surely`, a condition that implies the given one; without, one that follows from it. */
static const Node *bound_condition(Scope *scope, const Node *condition, bool surely)
{
    const Node *bound = varies(scope, condition) ? map_get(&scope->conditions[surely], condition) : condition;
    if (!bound) {
        bound = bound_varying_condition(scope, condition, surely);
        map_put(&scope->ir->arena, &scope->conditions[surely], condition, bound);
    }
    return bound;
}

const Node *may_hold(Scope *scope, const Node *condition)
{
    return bound_condition(scope, condition, false);
}

const Node *must_hold(Scope *scope, const Node *condition)
{
    return bound_condition(scope, condition, true);
}
