/* Operations that C lacks, in terms of those that it has. */
#include "targets/c/printer.h"

static const Node *as_unsigned(Ir *ir, const Node *a)
{
    return make_cast(ir, with_kind(a->type, KIND_UINT), a);
}

/* As the bits of an integer of that type. */
static int64_t largest_of(Type type)
{
    return (int64_t)(UINT64_MAX >> (64 - type.bits + is_signed(type)));
}

/* The end of the type's range on the side where `sign` is. */
static const Node *extreme(Ir *ir, const Node *sign)
{
    if (!is_signed(sign->type))
        return node_int(ir, sign->type, -1);
    return make_with(ir, OP_XOR, make_with(ir, OP_SHR, sign, sign->type.bits - 1), largest_of(sign->type));
}

static const Node *saturate_real(Ir *ir, const Node *a, Type to)
{
    double limit = 2 * (double)((uint64_t)1 << (to.bits - 1 - is_signed(to)));
    if (is_signed(to))
        a = make_select(ir, node_make(ir, OP_EQ, with_kind(to, KIND_BOOL), 0, NULL, KIDS(a, a)), a,
                        node_float(ir, a->type, 0));
    const Node *low = node_float(ir, a->type, is_signed(to) ? -limit : 0);
    if (to.bits < 32)
        return make_cast(ir, to, make_min(ir, make_max(ir, a, low), node_float(ir, a->type, limit - 1)));
    const Node *inside = make_select(ir, make_lt(ir, low, a), make_cast(ir, to, a),
                                     node_int(ir, to, is_signed(to) ? ~largest_of(to) : 0));
    return make_select(ir, make_le(ir, node_float(ir, a->type, limit), a), node_int(ir, to, largest_of(to)), inside);
}

static const Node *saturate(Ir *ir, const Node *a, Type to)
{
    Type from = a->type;
    if (is_float(from))
        return saturate_real(ir, a, to);
    if (is_signed(from) && (!is_signed(to) || to.bits < from.bits))
        a = make_with(ir, OP_MAX, a, is_signed(to) ? ~largest_of(to) : 0);
    if (to.bits - is_signed(to) < from.bits - is_signed(from))
        a = make_with(ir, OP_MIN, a, largest_of(to));
    return node_make(ir, OP_CAST, to, 0, NULL, &a, 1);
}

static const Node *saturating_sum(Ir *ir, Op op, const Node *a, const Node *b)
{
    if (!is_signed(a->type))
        return make_binary(ir, op, a, make_min(ir, b, op == OP_ADD ? make_not(ir, a) : a));
    const Node *wrapped = make_binary(ir, op, a, b), *flipped = make_binary(ir, OP_XOR, wrapped, a);
    const Node *overflow = make_and(ir, flipped, make_binary(ir, OP_XOR, op == OP_ADD ? wrapped : a, b));
    return make_select(ir, make_with(ir, OP_LT, overflow, 0), extreme(ir, a), wrapped);
}

/* By an unsigned count of any size, as if the value had endless digits. */
static const Node *shift_down(Ir *ir, const Node *a, const Node *count)
{
    int most = a->type.bits - 1;
    const Node *shifted = make_binary(ir, OP_SHR, a, make_cast(ir, a->type, make_with(ir, OP_MIN, count, most)));
    return is_signed(a->type) ? shifted
                              : make_select(ir, make_with(ir, OP_LE, count, most), shifted, node_int(ir, a->type, 0));
}

/* What rounding adds after a shift by `count`, given the value shifted by one less. */
static const Node *rounding_bit(Ir *ir, const Node *doubled, const Node *count)
{
    return make_select(ir, make_with(ir, OP_EQ, count, 0), node_int(ir, doubled->type, 0),
                       make_with(ir, OP_AND, doubled, 1));
}

static const Node *shift_to_nearest(Ir *ir, const Node *a, const Node *count)
{
    const Node *doubled = shift_down(ir, a, make_with(ir, OP_SUB, count, 1));
    return make_add(ir, shift_down(ir, a, count), rounding_bit(ir, doubled, count));
}

static const Node *rounding_shift(Ir *ir, const Node *a, const Node *count)
{
    const Node *right = shift_to_nearest(ir, a, as_unsigned(ir, count));
    if (!is_signed(count->type))
        return right;
    const Node *reversed = make_cast(ir, a->type, make_sub(ir, node_int(ir, count->type, 0), count));
    return make_select(ir, make_with(ir, OP_LT, count, 0), make_binary(ir, OP_SHL, a, reversed), right);
}

/* The upper 64 bits of a product, from products of halves. */
static const Node *product_high(Ir *ir, const Node *a, const Node *b)
{
    const Node *a_low = make_with(ir, OP_AND, a, UINT32_MAX), *a_high = make_with(ir, OP_SHR, a, 32);
    const Node *b_low = make_with(ir, OP_AND, b, UINT32_MAX), *b_high = make_with(ir, OP_SHR, b, 32);
    const Node *carry = make_with(ir, OP_SHR, as_unsigned(ir, make_mul(ir, a_low, b_low)), 32);
    const Node *first = make_add(ir, make_mul(ir, a_high, b_low), make_cast(ir, a->type, carry));
    const Node *second = make_add(ir, make_mul(ir, a_low, b_high), make_with(ir, OP_AND, first, UINT32_MAX));
    const Node *carries = make_add(ir, make_with(ir, OP_SHR, first, 32), make_with(ir, OP_SHR, second, 32));
    return make_add(ir, make_mul(ir, a_high, b_high), carries);
}

/* The lower word of two after shift_down. */
static const Node *shift_pair(Ir *ir, const Node *high, const Node *low, const Node *count)
{
    const Node *by = make_cast(ir, low->type, count);
    const Node *moved = make_binary(ir, OP_SHL, make_with(ir, OP_SHL, as_unsigned(ir, high), 1), make_not(ir, by));
    return make_select(ir, make_with(ir, OP_LT, count, 64), make_or(ir, make_binary(ir, OP_SHR, low, by), moved),
                       as_unsigned(ir, shift_down(ir, high, make_with(ir, OP_SUB, count, 64))));
}

static const Node *long_product_shift(Ir *ir, const Node *a, const Node *b, const Node *count, bool round)
{
    const Node *high = product_high(ir, a, b), *low = as_unsigned(ir, make_mul(ir, a, b));
    if (is_value(count, 64) && !round)
        return high;
    const Node *upper = shift_down(ir, high, count), *lower = shift_pair(ir, high, low, count);
    if (round) {
        const Node *bit = rounding_bit(ir, shift_pair(ir, high, low, make_with(ir, OP_SUB, count, 1)), count);
        lower = make_add(ir, lower, bit);
        upper = make_add(ir, upper, make_cast(ir, a->type, make_lt(ir, lower, bit)));
    }
    const Node *result = make_cast(ir, a->type, lower);
    const Node *extension = is_signed(a->type) ? make_with(ir, OP_SHR, result, 63) : node_int(ir, a->type, 0);
    return make_select(ir, make_eq(ir, upper, extension), result, extreme(ir, upper));
}

static const Node *product_shift(Ir *ir, const Node *a, const Node *b, const Node *count, bool round)
{
    if (a->type.bits == 64)
        return long_product_shift(ir, a, b, count, round);
    Type wide = with_bits(a->type, 2 * a->type.bits);
    const Node *product = make_mul(ir, make_cast(ir, wide, a), make_cast(ir, wide, b));
    return saturate(ir, round ? shift_to_nearest(ir, product, count) : shift_down(ir, product, count), a->type);
}

static const Node *slice(Ir *ir, const Node *a, int first, int step, int lanes)
{
    int *picks = NEW_ARRAY(&ir->arena, int, lanes);
    for (int i = 0; i < lanes; i++)
        picks[i] = first + i * step;
    return node_shuffle(ir, &a, 1, picks, lanes);
}

static const Node *reduce(Ir *ir, Op op, const Node *terms, int lanes)
{
    while (terms->type.lanes / lanes % 2 == 0) {
        int half = terms->type.lanes / 2, step = lanes == 1 ? 1 : 2;
        terms =
            make_binary(ir, op, slice(ir, terms, 0, step, half), slice(ir, terms, lanes == 1 ? half : 1, step, half));
    }
    int run = terms->type.lanes / lanes;
    const Node *total = run == 1 ? terms : slice(ir, terms, 0, run, lanes);
    for (int i = 1; i < run; i++)
        total = make_binary(ir, op, total, slice(ir, terms, i, run, lanes));
    return total;
}

static const Node *convert(Ir *ir, Type type, const Node *a)
{
    return node_make(ir, OP_CAST, with_lanes(type, a->type.lanes), 0, NULL, &a, 1);
}

/* An f32 has enough digits that rounding its result again is as good as computing in f16. */
static const Node *without_halves(Ir *ir, const Node *node)
{
    const Node *a = node->kids[0], *kids[MOST_OPERANDS];
    bool casts = node->op == OP_CAST;
    if (casts && (is_f16(a->type) ? node->type.bits == 32 && is_float(node->type) : is_float(a->type)))
        return node;
    for (int i = 0; i < node->count; i++)
        kids[i] = convert(ir, TYPE_FLOAT(32), node->kids[i]);
    if (casts || !is_f16(node->type))
        return node_with_kids(ir, node, kids);
    return convert(ir, node->type, node_make(ir, node->op, with_bits(node->type, 32), 0, NULL, kids, node->count));
}

static const Node *load_truth(Ir *ir, const Node *node)
{
    Type bytes = with_lanes(TYPE_UINT(8), node->type.lanes);
    return convert(ir, TYPE_BOOL, node_make(ir, OP_LOAD, bytes, 0, NULL, node->kids, node->count));
}

static const Node *expand_arithmetic(Ir *ir, const Node *node)
{
    const Node *a = node->kids[0], *last = node->kids[node->count - 1];
    const Node *b = make_broadcast(ir, last, node->type.lanes);
    switch (node->op) {
    case OP_SATURATE: return saturate(ir, a, node->type);
    case OP_ABS: return is_float(a->type) || is_signed(a->type) ? node : a;
    case OP_ABSD:
        if (is_float(a->type))
            return make_unary(ir, OP_ABS, make_sub(ir, a, b));
        return as_unsigned(ir, make_sub(ir, make_max(ir, a, b), make_min(ir, a, b)));
    case OP_TRAILING_ZEROS:
        return make_unary(ir, OP_POPCOUNT, make_and(ir, make_not(ir, a), make_with(ir, OP_SUB, a, 1)));
    case OP_SATURATING_ADD: return saturating_sum(ir, OP_ADD, a, b);
    case OP_SATURATING_SUB: return saturating_sum(ir, OP_SUB, a, b);
    case OP_HALVING_ADD:
        return make_add(ir, make_and(ir, a, b), make_with(ir, OP_SHR, make_binary(ir, OP_XOR, a, b), 1));
    case OP_ROUNDING_HALVING_ADD:
        return make_sub(ir, make_or(ir, a, b), make_with(ir, OP_SHR, make_binary(ir, OP_XOR, a, b), 1));
    case OP_ROUNDING_SHIFT_RIGHT: return rounding_shift(ir, a, b);
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT:
        return product_shift(ir, a, node->kids[1], as_unsigned(ir, b), node->op == OP_ROUNDING_MUL_SHIFT_RIGHT);
    case OP_FAST_INVERSE_SQRT: return make_div(ir, node_float(ir, a->type, 1), make_unary(ir, OP_SQRT, a));
    default: return node;
    }
}

const Node *expand_node(Ir *ir, const Node *node)
{
    const Node *a = node->count ? node->kids[0] : node;
    switch (node->op) {
    case OP_LOAD: return node->type.kind == KIND_BOOL ? load_truth(ir, node) : node;
    case OP_REDUCE: return reduce(ir, (Op)node->value, a, node->type.lanes);
    case OP_BROADCAST:
    case OP_RAMP: return node->type.lanes == 1 ? a : node;
    case OP_SELECT: return node;
    case OP_CAST:
    case OP_REINTERPRET:
        if (same_type(a->type, node->type))
            return a;
        break;
    default: break;
    }
    if (!op_is(node->op, LANEWISE) || node->op == OP_REINTERPRET)
        return node;
    return is_f16(a->type) || is_f16(node->type) ? without_halves(ir, node) : expand_arithmetic(ir, node);
}

const Node *one_lane(Ir *ir, const Node *node, const Node *lane, LaneOf *operand, void *state)
{
    Type type = with_lanes(node->type, 1);
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = operand(state, node->kids[i], lane);
    if (node->op == OP_RAMP)
        return make_add(ir, kids[0], make_mul(ir, make_cast(ir, type, lane), kids[1]));
    return node->op == OP_BROADCAST ? kids[0]
                                    : node_make(ir, node->op, type, node->value, node->info, kids, node->count);
}
