#include "autoschedule/model.h"

#include "ir/scalar.h"

#include <math.h>

static const uint64_t UNIT_KEY = 0x9E3779B97F4A7C15U;

/* Slopes are floats, so a bound that is meant to be whole may miss by this much. */
static const double SLACK = 1e-2;

Ends ends_of_type(Type type)
{
    if (is_float(type) || type.bits >= 64)
        return (Ends){type.kind == KIND_UINT ? 0 : -FAR, FAR};
    double count = ldexp(1, type.bits);
    return is_signed(type) ? (Ends){-count / 2, count / 2 - 1} : (Ends){0, count - 1};
}

static double held(double value, Ends ends)
{
    return greater(lesser(value, ends.high), ends.low);
}

static Ends finite_ends(double a, double b)
{
    Ends all = {-FAR, FAR};
    return (Ends){held(lesser(a, b), all), held(greater(a, b), all)};
}

static uint64_t axis_key(uint32_t axis)
{
    return salted(SALT_AXIS, axis);
}

Quantity quantity_constant(double value, Certainty certainty)
{
    value = isnan(value) ? 0 : held(value, (Ends){-FAR, FAR});
    bool is_whole = value == floor(value);
    uint64_t key =
        is_whole ? (uint64_t)(int64_t)value * UNIT_KEY : salted(SALT_REAL, float_to_bits(TYPE_FLOAT(64), value));
    return (Quantity){.key = key,
                      .reach = {{value, value}, certainty},
                      .offset = {value, value},
                      .is_exact = is_whole && certainty != ESTIMATED};
}

Quantity quantity_of_axis(const ModelStage *stage, const Unrolling *unrolling, int axis, int copy)
{
    Reach reach = stage->axes.at[axis].reach;
    if (unrolling->whole >> axis & 1)
        return quantity_constant(reach.ends.low + copy, reach.certainty);
    Quantity result = quantity_constant(copy, CERTAIN);
    result.key += axis_key((uint32_t)axis) * (uint64_t)copies_along(unrolling, axis);
    result.reach = reach;
    result.axes = result.sloped = 1U << axis;
    result.slopes[axis] = 1;
    return result;
}

Quantity quantity_unknown(const Node *node, const Quantity *const *operands, Ends ends)
{
    uint64_t kind = (uint64_t)node->op << 16 | (uint64_t)node->type.kind << 8 | node->type.bits;
    Quantity result = {.key = hash_mix(hash_mix(0, kind), (uint64_t)node->value), .reach.ends = ends, .offset = ends};
    for (int i = 0; i < node->count; i++) {
        result.key = hash_mix(result.key, operands[i]->key);
        result.axes |= operands[i]->axes;
        result.is_read |= operands[i]->is_read;
        result.reach.certainty = least_certain(result.reach.certainty, operands[i]->reach.certainty);
    }
    result.irregular = result.axes;
    return result;
}

bool have_same_slopes(const Quantity *a, const Quantity *b)
{
    EACH_AXIS(axis, a->sloped | b->sloped)
        if (a->slopes[axis] != b->slopes[axis])
            return false;
    return true;
}

/* The result moves as the model does. */
static void follow(Quantity *result, const Quantity *model, double factor)
{
    EACH_AXIS(axis, model->sloped) {
        result->slopes[axis] += (float)(factor * model->slopes[axis]);
        result->sloped = result->slopes[axis] != 0 ? result->sloped | 1U << axis : result->sloped & ~(1U << axis);
    }
    result->irregular |= model->irregular;
    result->clamped |= model->clamped;
    result->is_loose |= model->is_loose;
}

static Ends scaled_ends(Ends ends, double factor)
{
    if (ends.low <= -FAR || ends.high >= FAR)
        return factor == 0 ? (Ends){0, 0} : (Ends){-FAR, FAR};
    return finite_ends(ends.low * factor, ends.high * factor);
}

static Ends summed_ends(Ends a, Ends b)
{
    return finite_ends(a.low + b.low, a.high + b.high);
}

static void add(Quantity *result, const Quantity *a, const Quantity *b, int sign)
{
    result->irregular = 0;
    follow(result, a, 1);
    follow(result, b, sign);
    result->reach.ends = summed_ends(a->reach.ends, scaled_ends(b->reach.ends, sign));
    result->offset = summed_ends(a->offset, scaled_ends(b->offset, sign));
    result->is_exact = a->is_exact && b->is_exact;
    result->key = sign > 0 ? a->key + b->key : a->key - b->key;
}

static void scale(Quantity *result, const Quantity *a, double factor, Certainty certainty)
{
    result->irregular = certainty == ESTIMATED ? a->axes : 0;
    follow(result, a, factor);
    result->reach.ends = scaled_ends(a->reach.ends, factor);
    result->offset = scaled_ends(a->offset, factor);
}

static void multiply(Quantity *result, const Quantity *a, const Quantity *b)
{
    if (is_settled(a) && !is_settled(b)) {
        multiply(result, b, a);
    } else if (is_settled(b)) {
        scale(result, a, b->offset.low, b->reach.certainty);
        result->is_exact = a->is_exact && b->is_exact;
        result->key = b->is_exact ? a->key * (uint64_t)(int64_t)b->offset.low : result->key;
    } else {
        result->reach.ends = result->offset =
            ends_hull(scaled_ends(a->reach.ends, b->reach.ends.low), scaled_ends(a->reach.ends, b->reach.ends.high));
    }
}

/* Whether each axis moves the dividend by whole multiples of the divisor, from one. */
static bool divides_evenly(const Quantity *a, const Quantity *b, const Unrolling *unrolling, AxisSet *aligns)
{
    AxisSet needed = 0;
    if (!a->is_exact || !b->is_exact || b->offset.low < 1)
        return false;
    EACH_AXIS(axis, a->sloped) {
        if (fmod(a->slopes[axis], b->offset.low) == 0)
            continue;
        double stride = a->slopes[axis] * (double)copies_along(unrolling, (int)axis);
        if (!(unrolling->aligned >> axis & 1) || fmod(stride, b->offset.low) != 0)
            return false;
        needed |= 1U << axis;
    }
    *aligns |= needed;
    return true;
}

static void divide_integer(Quantity *result, const Quantity *a, const Quantity *b, const Unrolling *unrolling,
                           AxisSet *aligns)
{
    double divisor = b->offset.low;
    scale(result, a, 1 / divisor, b->reach.certainty);
    result->reach.ends = (Ends){floor(result->reach.ends.low), floor(result->reach.ends.high + SLACK)};
    if (!divides_evenly(a, b, unrolling, aligns)) {
        result->offset.low -= 1 - 1 / fabs(divisor);
        return;
    }
    Quantity rest = quantity_constant(floor(a->offset.low / divisor), CERTAIN);
    result->is_exact = true;
    result->offset = rest.offset;
    result->key = rest.key;
    EACH_AXIS(axis, a->sloped)
        result->key += axis_key(axis) * (uint64_t)llround(held(result->slopes[axis], (Ends){-1e9, 1e9}) *
                                                          copies_along(unrolling, (int)axis));
}

static void divide(Quantity *result, Type type, const Quantity *a, const Quantity *b, const Unrolling *unrolling,
                   AxisSet *aligns)
{
    if (is_settled(b) && b->offset.low != 0 && is_float(type))
        scale(result, a, 1 / b->offset.low, b->reach.certainty);
    else if (is_settled(b) && b->offset.low != 0)
        divide_integer(result, a, b, unrolling, aligns);
    else if (b->reach.ends.low > 0)
        result->reach.ends = result->offset = ends_hull(scaled_ends(a->reach.ends, 1 / b->reach.ends.low),
                                                        scaled_ends(a->reach.ends, 1 / b->reach.ends.high));
}

static void take_remainder(Quantity *result, const Quantity *a, const Quantity *b, const Unrolling *unrolling,
                           AxisSet *aligns)
{
    double most = greater(fabs(b->reach.ends.low), fabs(b->reach.ends.high));
    if (is_settled(b) && divides_evenly(a, b, unrolling, aligns)) {
        *result = quantity_constant(a->offset.low - most * floor(a->offset.low / most), CERTAIN);
        return;
    }
    result->reach.ends = result->offset = (Ends){0, greater(most - 1, 0)};
    bool counts_up =
        a->is_exact && a->offset.low == 0 && __builtin_popcount(a->axes) == 1 && a->slopes[first_axis(a->axes)] == 1;
    result->period = counts_up && is_settled(b) && b->is_exact && most <= INT32_MAX ? (int)most : 0;
}

static Ends extreme_ends(Op op, Ends a, Ends b)
{
    double (*pick)(double, double) = op == OP_MIN ? lesser : greater;
    return (Ends){pick(a.low, b.low), pick(a.high, b.high)};
}

static void take_extreme(Quantity *result, Op op, const Quantity *a, const Quantity *b)
{
    const Quantity *moving = a->sloped ? a : b, *limit = a->sloped ? b : a;
    result->reach.ends = result->offset = extreme_ends(op, a->reach.ends, b->reach.ends);
    if (!moving->sloped || (limit->sloped && !have_same_slopes(a, b)))
        return;
    result->irregular = limit->irregular;
    follow(result, moving, 1);
    result->offset = limit->sloped ? extreme_ends(op, a->offset, b->offset) : moving->offset;
    /* Along a short axis there is no steady state, even if the clamp turns out to be needless. */
    bool is_short = moving->reach.certainty == ESTIMATED && breadth(moving->reach.ends) <= SHORT_AXIS;
    if (is_short || breadth(result->reach.ends) < breadth(moving->reach.ends))
        result->clamped |= moving->sloped;
}

static void clamp(Quantity *result, const Quantity *const *operands)
{
    Quantity lowered = *result;
    take_extreme(&lowered, OP_MIN, operands[0], operands[2]);
    take_extreme(result, OP_MAX, &lowered, operands[1]);
}

static void choose_among(Quantity *result, const Quantity *chooser, const Quantity *const *values, int count)
{
    bool is_parallel = true;
    Ends offset = result->reach.ends = NO_ENDS;
    for (int i = 0; i < count; i++) {
        result->reach.ends = ends_hull(result->reach.ends, values[i]->reach.ends);
        offset = ends_hull(offset, values[i]->offset);
        is_parallel &= have_same_slopes(values[0], values[i]) && !values[i]->irregular && !values[i]->is_loose;
    }
    result->offset = is_parallel ? offset : result->reach.ends;
    if (is_parallel) {
        result->irregular = chooser->axes;
        follow(result, values[0], 1);
    }
}

/* The operand, but for rounding. */
static void pass_on(Quantity *result, const Quantity *a, double rounding)
{
    scale(result, a, 1, CERTAIN);
    result->offset = summed_ends(result->offset, (Ends){-rounding, rounding});
    if (rounding > 0) {
        result->reach.ends = (Ends){floor(a->reach.ends.low), ceil(a->reach.ends.high)};
        result->irregular = a->axes;
    }
}

static void convert(Quantity *result, const Node *node, const Quantity *a)
{
    bool truncates = is_float(node->kids[0]->type) && !is_float(node->type);
    pass_on(result, a, truncates);
    if (truncates)
        result->reach.ends = (Ends){trunc(a->reach.ends.low), trunc(a->reach.ends.high)};
    Ends room = ends_of_type(node->type);
    if (node->op == OP_SATURATE)
        result->reach.ends = (Ends){held(result->reach.ends.low, room), held(result->reach.ends.high, room)};
}

static void shift(Quantity *result, const Node *node, const Quantity *const *operands, const Unrolling *unrolling,
                  AxisSet *aligns)
{
    double count = operands[1]->offset.low;
    if (!is_settled(operands[1]) || count < 0 || count >= node->type.bits)
        return;
    Quantity power = quantity_constant(ldexp(1, (int)count), operands[1]->reach.certainty);
    if (node->op == OP_SHIFT_LEFT)
        multiply(result, operands[0], &power);
    else
        divide_integer(result, operands[0], &power, unrolling, aligns);
}

static void mask(Quantity *result, const Quantity *a, const Quantity *b, const Unrolling *unrolling, AxisSet *aligns)
{
    const Quantity *bits = b->reach.ends.low >= 0 && (is_settled(b) || a->reach.ends.low < 0) ? b : a;
    if (bits->reach.ends.low < 0)
        return;
    Quantity count = quantity_constant(bits->reach.ends.high + 1, bits->reach.certainty);
    int exponent = 0;
    if (is_settled(bits) && frexp(count.offset.low, &exponent) == 0.5)
        take_remainder(result, bits == b ? a : b, &count, unrolling, aligns);
    else
        result->reach.ends = result->offset = (Ends){0, bits->reach.ends.high};
}

static bool fold_constants(Arena *arena, Quantity *result, const Node *node, const Quantity *const *operands)
{
    Scalar scalars[MAX_OPERANDS] = {0};
    if (node->count > MAX_OPERANDS || node->op == OP_SELECT || node->op == OP_MUX)
        return false;
    for (int i = 0; i < node->count; i++) {
        Type type = node->kids[i]->type;
        double value = operands[i]->offset.low;
        if (!is_settled(operands[i]))
            return false;
        scalars[i] = is_float(type) ? (Scalar)float_to_bits(type, value) : wrap_to_type(type, (uint64_t)(int64_t)value);
    }
    Scalar value = evaluate_op(arena, node, scalars);
    *result = quantity_constant(is_float(node->type) ? float_from_bits(node->type, (uint64_t)value) : (double)value,
                                result->reach.certainty);
    return true;
}

Quantity quantity_apply(Arena *arena, const Node *node, const Quantity *const *operands, const Unrolling *unrolling,
                        AxisSet *aligns)
{
    Ends room = ends_of_type(node->type);
    Quantity result = quantity_unknown(node, operands, room);
    if (fold_constants(arena, &result, node, operands))
        return result;
    const Quantity *a = operands[0], *b = operands[node->count > 1];
    switch (node->op) {
    case OP_ADD:
    case OP_WIDENING_ADD: add(&result, a, b, 1); break;
    case OP_SUB:
    case OP_WIDENING_SUB: add(&result, a, b, -1); break;
    case OP_MUL:
    case OP_WIDENING_MUL: multiply(&result, a, b); break;
    case OP_NEG: scale(&result, a, -1, CERTAIN); break;
    case OP_DIV: divide(&result, node->type, a, b, unrolling, aligns); break;
    case OP_MOD: take_remainder(&result, a, b, unrolling, aligns); break;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: shift(&result, node, operands, unrolling, aligns); break;
    case OP_AND: mask(&result, a, b, unrolling, aligns); break;
    case OP_MIN:
    case OP_MAX: take_extreme(&result, node->op, a, b); break;
    case OP_CLAMP: clamp(&result, operands); break;
    case OP_SELECT:
    case OP_MUX: choose_among(&result, a, operands + 1, node->count - 1); break;
    case OP_CAST:
    case OP_SATURATE: convert(&result, node, a); break;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_TRUNC: pass_on(&result, a, 1); break;
    case OP_ABS: result.reach.ends = result.offset = (Ends){0, greater(-a->reach.ends.low, a->reach.ends.high)}; break;
    case OP_SIN:
    case OP_COS:
    case OP_TANH: result.reach.ends = result.offset = (Ends){-1, 1}; break;
    default: break;
    }
    if (result.reach.ends.low >= room.low && result.reach.ends.high <= room.high)
        return result;
    if (node->type.bits < 32 || !is_signed(node->type))
        return quantity_unknown(node, operands, room);
    result.reach.ends = (Ends){held(result.reach.ends.low, room), held(result.reach.ends.high, room)};
    return result;
}

Ends quantity_over(const Quantity *quantity, const Ends *axes)
{
    Ends ends = quantity->offset;
    EACH_AXIS(axis, quantity->sloped) {
        double slope = quantity->slopes[axis];
        ends.low += slope * (slope > 0 ? axes[axis].low : axes[axis].high);
        ends.high += slope * (slope > 0 ? axes[axis].high : axes[axis].low);
    }
    if (!quantity->is_exact) {
        ends.low = ceil(ends.low - SLACK);
        ends.high = greater(ends.low, floor(ends.high + SLACK));
    }
    /* One iteration stands for all, so it must not be one that a clamp has flattened. */
    Ends reach = quantity->reach.ends;
    double shift = ends.high < reach.low ? reach.low - ends.low : ends.low > reach.high ? reach.high - ends.high : 0;
    return (Ends){held(ends.low + shift, reach), held(ends.high + shift, reach)};
}
