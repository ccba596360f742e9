#include "ir/node.h"

/* Wide enough for any product of two bounds, with no bound as a value far beyond them. */
__extension__ typedef __int128 Wide;

int64_t euclid_mod(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return 0;
    int64_t rest = a % b;
    return rest >= 0 ? rest : b > 0 ? rest + b : rest - b;
}

int64_t euclid_div(int64_t a, int64_t b)
{
    return b == 0 ? 0 : (int64_t)(((Wide)a - euclid_mod(a, b)) / b);
}

Range type_range(Type type)
{
    if (type.kind == KIND_BOOL || type.kind == KIND_UINT)
        return (Range){0, type.bits >= 64 ? INT64_MAX : ((int64_t)1 << type.bits) - 1};
    if (type.kind == KIND_INT && type.bits < 64)
        return (Range){-((int64_t)1 << (type.bits - 1)), ((int64_t)1 << (type.bits - 1)) - 1};
    return UNBOUNDED;
}

bool range_fits(Range range, Type type)
{
    Range limits = type_range(type);
    return type.kind == KIND_INDEX || (range_is_finite(range) && limits.min <= range.min && range.max <= limits.max);
}

/* A finite end must stay finite on its own side, or it would read as the other side's infinity. */
static Range clip(Wide low, Wide high)
{
    return (Range){low <= INT64_MIN   ? INT64_MIN
                   : low >= INT64_MAX ? INT64_MAX - 1
                                      : (int64_t)low,
                   high >= INT64_MAX   ? INT64_MAX
                   : high <= INT64_MIN ? INT64_MIN + 1
                                       : (int64_t)high};
}

Range range_add(Range a, Range b)
{
    return clip(a.min == INT64_MIN || b.min == INT64_MIN ? INT64_MIN : (Wide)a.min + b.min,
                a.max == INT64_MAX || b.max == INT64_MAX ? INT64_MAX : (Wide)a.max + b.max);
}

/* An infinite end times anything but 0 must come out infinite, and INT64_MAX * -1 would not. */
static Wide widen(int64_t end)
{
    return end == INT64_MAX ? (Wide)end + 1 : end;
}

Range range_mul(Range a, Range b)
{
    Wide corners[] = {widen(a.min) * widen(b.min), widen(a.min) * widen(b.max), widen(a.max) * widen(b.min),
                      widen(a.max) * widen(b.max)};
    Wide low = corners[0], high = corners[0];
    for (int i = 1; i < 4; i++) {
        low = corners[i] < low ? corners[i] : low;
        high = corners[i] > high ? corners[i] : high;
    }
    return clip(low, high);
}

static Range exactly(int64_t value)
{
    return clip(value, value);
}

static Range negate(Range a)
{
    return range_mul(a, exactly(-1));
}

static Range hull(Range a, Range b)
{
    return (Range){min64(a.min, b.min), max64(a.max, b.max)};
}

static Range lesser(Range a, Range b)
{
    return (Range){min64(a.min, b.min), min64(a.max, b.max)};
}

static Range greater(Range a, Range b)
{
    return (Range){max64(a.min, b.min), max64(a.max, b.max)};
}

static Range magnitude(Range a)
{
    return (Range){max64(0, max64(a.min, negate(a).min)), max64(a.max, negate(a).max)};
}

static Range clamp(Range a, Range limits)
{
    return (Range){max64(min64(a.min, min64(limits.max, INT64_MAX - 1)), limits.min),
                   max64(min64(a.max, limits.max), max64(limits.min, INT64_MIN + 1))};
}

static Range divide(Range a, Range b)
{
    if (b.min <= 0 || b.max == INT64_MAX)
        return b.min >= 0 ? hull(a, exactly(0)) : hull(a, negate(a));
    return (Range){a.min == INT64_MIN ? a.min : euclid_div(a.min, a.min < 0 ? b.min : b.max),
                   a.max == INT64_MAX ? a.max : euclid_div(a.max, a.max < 0 ? b.max : b.min)};
}

static Range modulo(Range a, Range b)
{
    int64_t largest = magnitude(b).max;
    int64_t high = largest == INT64_MAX ? largest : max64(largest - 1, 0);
    return (Range){0, a.min >= 0 ? min64(a.max, high) : high};
}

/* 2 to the power of a shift's count. */
static Range shift_factor(const Node *node)
{
    Range count = node->kids[1]->range;
    if (count.min < 0 || count.max >= node->type.bits || count.max > 62)
        return (Range){1, INT64_MAX};
    return (Range){(int64_t)1 << count.min, (int64_t)1 << count.max};
}

/* The language's shifts go the other way for a negative count. */
static bool counts_within_width(const Node *shift)
{
    return shift_factor(shift).max != INT64_MAX;
}

static Range bitwise(const Node *node, Range a, Range b)
{
    if (node->op == OP_AND && (a.min >= 0 || b.min >= 0))
        return (Range){0, min64(a.min >= 0 ? a.max : INT64_MAX, b.min >= 0 ? b.max : INT64_MAX)};
    if (a.min < 0 || b.min < 0)
        return UNBOUNDED;
    uint64_t highest = (uint64_t)(a.max | b.max);
    return (Range){node->op == OP_OR ? max64(a.min, b.min) : 0,
                   highest ? (int64_t)(UINT64_MAX >> __builtin_clzll(highest)) : 0};
}

static Range linear_sum(const Node *node)
{
    Range total = exactly(node->value);
    for (int i = 0; i < node->count; i += 2)
        total = range_add(total, range_mul(node->kids[i]->range, node->kids[i + 1]->range));
    return total;
}

static Range any_operand(const Node *node, int first)
{
    Range any = node->kids[first]->range;
    for (int i = first + 1; i < node->count; i++)
        any = hull(any, node->kids[i]->range);
    return any;
}

static Range reduction(const Node *node, Range a)
{
    if (node->value == OP_ADD)
        return range_mul(a, exactly(node->kids[0]->type.lanes / node->type.lanes));
    return node->value == OP_MIN || node->value == OP_MAX ? a : UNBOUNDED;
}

static Range halve(Range a, Range b, int rounding)
{
    return divide(range_add(range_add(a, b), exactly(rounding)), exactly(2));
}

static Range shifted_product(const Node *node, Range a, Range b)
{
    const Node *count = node->kids[2];
    if (!is_const(count) || count->value < 0 || count->value > 62 || count->value > node->type.bits)
        return UNBOUNDED;
    return divide(range_mul(a, b), exactly((int64_t)1 << count->value));
}

static Range stored_values(const Buffer *buffer)
{
    return buffer->values.min || buffer->values.max ? buffer->values : UNBOUNDED;
}

Range unwrapped_range(const Node *node)
{
    Range a = node->count > 0 ? node->kids[0]->range : UNBOUNDED;
    Range b = node->count > 1 ? node->kids[1]->range : UNBOUNDED;
    Range limits = type_range(node->type);
    switch (node->op) {
    case OP_CONST: return node->type.kind == KIND_UINT && node->value < 0 ? exactly(INT64_MAX) : exactly(node->value);
    case OP_SYMBOL: return symbol_of(node)->range;
    case OP_LOAD: return stored_values(buffer_of(node->kids[0]));
    case OP_COUNTER: return clip(a.min, max64(a.min, b.max));
    case OP_ADD:
    case OP_WIDENING_ADD: return range_add(a, b);
    case OP_SUB:
    case OP_WIDENING_SUB: return range_add(a, negate(b));
    case OP_WIDENING_MUL: return range_mul(a, b);
    case OP_MUL: return node->kids[0] == node->kids[1] ? range_mul(magnitude(a), magnitude(a)) : range_mul(a, b);
    case OP_DIV: return divide(a, b);
    case OP_QUOTIENT: return a.min >= 0 ? divide(a, b) : hull(a, negate(a));
    case OP_MOD: return modulo(a, b);
    case OP_MIN: return lesser(a, b);
    case OP_MAX: return greater(a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(node, a, b);
    case OP_SHL: return range_mul(a, shift_factor(node));
    case OP_SHR: return divide(a, shift_factor(node));
    case OP_SHIFT_LEFT: return counts_within_width(node) ? range_mul(a, shift_factor(node)) : UNBOUNDED;
    case OP_SHIFT_RIGHT: return counts_within_width(node) ? divide(a, shift_factor(node)) : UNBOUNDED;
    case OP_CLAMP: return greater(lesser(a, node->kids[2]->range), b);
    case OP_SELECT:
    case OP_MUX: return any_operand(node, 1);
    case OP_SHUFFLE: return any_operand(node, 0);
    case OP_CAST:
    case OP_BROADCAST: return a;
    case OP_SATURATE: return clamp(a, limits);
    case OP_ABS: return magnitude(a);
    case OP_ABSD: return magnitude(range_add(a, negate(b)));
    case OP_POPCOUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS: return (Range){0, node->type.bits};
    case OP_SATURATING_ADD: return clamp(range_add(a, b), limits);
    case OP_SATURATING_SUB: return clamp(range_add(a, negate(b)), limits);
    case OP_HALVING_ADD: return halve(a, b, 0);
    case OP_ROUNDING_HALVING_ADD: return halve(a, b, 1);
    case OP_MUL_SHIFT_RIGHT: return shifted_product(node, a, b);
    case OP_SUM: return linear_sum(node);
    case OP_RAMP: return range_add(a, range_mul(b, (Range){0, node->type.lanes - 1}));
    case OP_EXTERN_BOUND: return type_range(TYPE_INT(32));
    case OP_REDUCE: return reduction(node, a);
    default: return UNBOUNDED;
    }
}

/* Whether an end that is infinite could only come from an operand's own, not from wrapping. */
static bool cannot_wrap(Op op)
{
    return op == OP_MIN || op == OP_MAX || op == OP_SELECT || op == OP_MOD || op == OP_AND || op == OP_CONST ||
           op == OP_BROADCAST;
}

Range range_of(const Node *node)
{
    if (!is_integer(node->type) && node->type.kind != KIND_BOOL)
        return UNBOUNDED;
    Range range = unwrapped_range(node), limits = type_range(node->type);
    if (range_fits(range, node->type))
        return range;
    return node->type.bits == 64 && cannot_wrap(node->op) ? clamp(range, limits) : limits;
}
