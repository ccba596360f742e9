/* Each operation of the LLVM back end against the reference evaluator. */
#include "targets/lab.h"

#include <math.h>

/* Successive cases take these in turn: one lane, parts of registers, whole ones, odd counts and many registers. */
static int next_lanes(void)
{
    static const int choices[] = {1, 16, 3, 32, 8, 21, 2, 64, 4};
    static int turn;
    return choices[turn++ % COUNT_OF(choices)];
}

static void add_plain(const Op *ops, int count, Type type)
{
    for (int i = 0; i < count; i++) {
        int lanes = next_lanes();
        lab_case(lab_op(ops[i], lab_input(type, lanes, 0), lab_input(type, lanes, 1)));
    }
}

static void add_integer_cases(void)
{
    static const Op logic[] = {OP_AND, OP_OR, OP_XOR, OP_NOT, OP_EQ, OP_NE, OP_LT, OP_LE, OP_MIN, OP_MAX};
    static const Op arithmetic[] = {OP_ADD,
                                    OP_SUB,
                                    OP_MUL,
                                    OP_SHL,
                                    OP_SHR,
                                    OP_ABS,
                                    OP_ABSD,
                                    OP_POPCOUNT,
                                    OP_LEADING_ZEROS,
                                    OP_TRAILING_ZEROS,
                                    OP_SATURATING_ADD,
                                    OP_SATURATING_SUB,
                                    OP_HALVING_ADD,
                                    OP_ROUNDING_HALVING_ADD};
    EACH_TYPE(type) {
        if (!is_float(type))
            add_plain(logic, COUNT_OF(logic), type);
        if (!is_integer(type))
            continue;
        add_plain(arithmetic, COUNT_OF(arithmetic), type);
        int lanes = next_lanes();
        const Node *a = lab_input(type, lanes, 0), *b = lab_input(type, lanes, 1), *scalar = lab_input(type, 1, 2);
        lab_case(lab_op(OP_QUOTIENT, a, lab_with(OP_OR, lab_with(OP_AND, b, ~2), 1)));
        lab_case(lab_op(OP_SHR, a, lab_spread(scalar, lanes)));
        lab_case(lab_op(OP_LT, lab_with(OP_SHR, a, 1), lab_with(OP_SHR, b, 1)));
        lab_case(NODE(RAMP, with_lanes(type, 7), scalar, lab_input(type, 1, 3)));
    }
}

Test(operations, integers)
{
    lab_check_everywhere(add_integer_cases);
}

static void add_float_cases(void)
{
    static const Op ops[] = {OP_ADD, OP_SUB, OP_MUL,  OP_DIV,   OP_NEG,  OP_MIN,   OP_MAX,   OP_EQ,   OP_NE, OP_LT,
                             OP_LE,  OP_ABS, OP_ABSD, OP_FLOOR, OP_CEIL, OP_ROUND, OP_TRUNC, OP_SQRT, OP_ADD};
    for (int bits = 16; bits <= 64; bits *= 2) {
        add_plain(ops, COUNT_OF(ops), TYPE_FLOAT(bits));
        add_plain(ops, COUNT_OF(ops), TYPE_FLOAT(bits));
        const Node *a = lab_input(TYPE_FLOAT(bits), 8, 0), *b = lab_input(a->type, 8, 1), *c = lab_input(a->type, 8, 2);
        lab_case(lab_op(OP_ADD, lab_op(OP_MUL, a, b), c));
        const Node *whole = lab_cast(a->type, lab_input(I16, 8, 0));
        if (processor_has(lab.target.cpu, NATIVE_FMA) && bits > 16)
            lab_case(NODE(FMA, a->type, whole, whole, lab_cast(a->type, lab_input(I32, 8, 1))));
    }
    for (int lanes = 1; lanes < 20; lanes += 6) {
        const Node *x = lab_with(OP_ADD, lab_cast(F32, lab_input(U16, lanes, 0)), 1);
        const Node *one = lab_op(OP_MUL, lab_op(OP_FAST_INVERSE_SQRT, x, NULL), lab_op(OP_SQRT, x, NULL));
        lab_case(lab_with(OP_LT, lab_with(OP_MUL, lab_with(OP_ABSD, one, 1), 2000), 1));
    }
}

Test(operations, floats)
{
    lab_check_everywhere(add_float_cases);
}

/* A float is first brought into the integer's range. */
static const Node *castable(const Node *a, Type to)
{
    if (!is_float(a->type) || !is_integer(to))
        return a;
    int64_t limit = a->type.bits == 16 ? 30000 : (int64_t)3 << 60;
    const Node *raised = lab_with(OP_MAX, a, max64(type_range(to).min, -limit));
    return lab_with(OP_MIN, raised, min64(to.bits < 32 ? type_range(to).max : type_range(to).max / 4 * 3, limit));
}

static void add_cast_cases(void)
{
    EACH_TYPE(from) {
        EACH_TYPE(to) {
            lab_case(lab_cast(to, castable(lab_input(from, next_lanes(), 0), to)));
            const Node *a = lab_input(from, next_lanes(), 1);
            if (is_integer(to))
                lab_case(NODE(SATURATE, with_lanes(to, a->type.lanes), a));
            if (from.bits == to.bits && to.kind != KIND_BOOL)
                lab_case(NODE(REINTERPRET, with_lanes(to, a->type.lanes), a));
            if (is_integer(from) && to.bits < from.bits)
                lab_case(lab_cast(to, lab_with(OP_SHR, a, from.bits - to.bits)));
        }
        const Node *a = lab_input(from, next_lanes(), 0), *b = lab_input(from, a->type.lanes, 1);
        lab_case(NODE(SELECT, a->type, lab_input(TYPE_BOOL, a->type.lanes, 2), a, b));
        lab_case(NODE(SELECT, a->type, lab_input(TYPE_BOOL, 1, 2), a, b));
    }
}

Test(operations, casts)
{
    lab_check_everywhere(add_cast_cases);
}

static void add_extreme_cases(void)
{
    static const double reals[] = {-0.0, 0x1p-149, -0x1.fffffep127, 0.1, -INFINITY};
    for (int i = 0; i < COUNT_OF(reals); i++)
        lab_case(node_float(&lab.ir, with_lanes(F32, 1 + i), reals[i]));
    lab_case(node_float(&lab.ir, TYPE_FLOAT(64), 0x1p-1074));
    lab_case(node_float(&lab.ir, TYPE_FLOAT(64), NAN));
    lab_case(node_float(&lab.ir, with_lanes(TYPE_FLOAT(16), 2), -0.1));
    lab_case(node_int(&lab.ir, TYPE_UINT(64), -1));
    for (int bits = 32; bits <= 64; bits *= 2) {
        const Node *least = node_int(&lab.ir, TYPE_INT(bits), type_range(TYPE_INT(bits)).min);
        lab_case(least);
        lab_case(lab_cast(least->type, lab_cast(F32, least)));
    }
}

Test(operations, extreme_constants)
{
    lab_check_everywhere(add_extreme_cases);
}

static void add_packing_cases(void)
{
    static const Type types[] = {{KIND_UINT, 8, 1}, {KIND_INT, 8, 1},   {KIND_UINT, 16, 1},
                                 {KIND_INT, 16, 1}, {KIND_UINT, 32, 1}, {KIND_INT, 32, 1}};
    static const int lanes[] = {5, 16, 24, 32, 131};
    for (int from = 2; from < COUNT_OF(types); from++)
        for (int to = 0; to < from / 2 * 2; to++)
            for (int i = 0; i < COUNT_OF(lanes); i++)
                lab_case(NODE(SATURATE, with_lanes(types[to], lanes[i]), lab_input(types[from], lanes[i], 0)));
}

Test(operations, saturating_packs)
{
    lab_check_everywhere(add_packing_cases);
}

static void add_shifts_by(const Node *count, Type type)
{
    const Node *a = lab_input(type, count->type.lanes, 0), *b = lab_input(type, count->type.lanes, 1);
    lab_case(NODE(ROUNDING_SHIFT_RIGHT, a->type, a, count));
    lab_case(NODE(MUL_SHIFT_RIGHT, a->type, a, b, count));
    lab_case(NODE(ROUNDING_MUL_SHIFT_RIGHT, a->type, a, b, count));
}

static void add_fixed_point_cases(void)
{
    EACH_TYPE(type) {
        if (!is_integer(type))
            continue;
        const int counts[] = {0, 3, type.bits - 1, type.bits, type.bits + 3, 2 * type.bits};
        Type count_type = with_kind(type, KIND_UINT);
        for (int i = 0; i < COUNT_OF(counts); i++)
            add_shifts_by(
                node_int(&lab.ir, with_lanes(count_type, type.bits == 64 ? 1 + i % 3 : next_lanes()), counts[i]), type);
        add_shifts_by(lab_input(count_type, 4, 2), type);
        const Node *a = lab_input(type, 16, 0), *narrow = lab_with(OP_SHR, a, 2);
        const Node *either_way = lab_with(OP_MAX, lab_input(I8, 16, 1), 1 - type.bits);
        lab_case(NODE(ROUNDING_SHIFT_RIGHT, a->type, a, either_way));
        lab_case(lab_with(OP_ROUNDING_SHIFT_RIGHT, narrow, 3));
        if (type.bits < 64)
            lab_case(NODE(ROUNDING_MUL_SHIFT_RIGHT, a->type, a, narrow,
                          node_int(&lab.ir, with_lanes(count_type, 16), type.bits - 1)));
    }
}

Test(operations, fixed_point)
{
    lab_check_everywhere(add_fixed_point_cases);
}

static void add_reduction(Op op, const Node *terms, int run)
{
    lab_case(node_make(&lab.ir, OP_REDUCE, with_lanes(terms->type, terms->type.lanes / run), op, NULL, &terms, 1));
}

static const Node *widened(Type from, Type to, int lanes, int which)
{
    return lab_cast(to, lab_input(from, lanes, which));
}

static void add_widening_sums(Type from, Type to, int lanes, int run)
{
    const Node *a = widened(from, to, lanes, 0);
    add_reduction(OP_ADD, a, run);
    add_reduction(OP_ADD, lab_op(OP_MUL, a, widened(from, to, lanes, 1)), run);
    add_reduction(OP_ADD, lab_op(OP_MUL, lab_cast(to, lab_with(OP_SHR, lab_input(I8, lanes, 2), run / 4)), a), run);
}

static void add_reduction_cases(void)
{
    static const int shapes[][2] = {{2, 2}, {32, 2}, {24, 4}, {32, 32}, {64, 8}, {21, 7}, {12, 6}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        int lanes = shapes[i][0], run = shapes[i][1];
        add_widening_sums(U8, I16, lanes, run);
        add_widening_sums(U8, U32, lanes, run);
        add_widening_sums(I8, I32, lanes, run);
        add_widening_sums(I16, I32, lanes, run);
        add_reduction(OP_ADD, lab_cast(U16, lab_op(OP_ABSD, lab_input(U8, lanes, 0), lab_input(U8, lanes, 1))), run);
        add_reduction(OP_ADD, widened(U32, I64, lanes, 0), run);
        add_reduction(OP_ADD, widened(U8, F32, lanes, 0), run);
        add_reduction(i % 2 ? OP_MIN : OP_MAX, lab_input(I16, lanes, 0), run);
        add_reduction(i % 2 ? OP_MUL : OP_XOR, lab_input(U32, lanes, 0), run);
        add_reduction(i % 2 ? OP_AND : OP_OR, lab_input(TYPE_BOOL, lanes, 0), run);
    }
    for (int lanes = 4; lanes <= 19; lanes += 3) {
        const Node *a = widened(I16, I32, lanes, 0), *b = widened(I16, I32, lanes, 1), *c = widened(U8, I32, lanes, 2);
        const Node *sum = lab_op(OP_ADD, lab_op(OP_MUL, a, b), lab_op(OP_MUL, b, b));
        lab_case(
            lab_op(OP_SUB, lab_op(OP_ADD, sum, a), lab_op(OP_SUB, lab_with(OP_MUL, c, 300), lab_op(OP_MUL, a, c))));
        lab_case(lab_op(OP_SUB, lab_op(OP_ADD, lab_with(OP_MUL, c, 7), sum), lab_with(OP_MUL, a, INT16_MIN)));
    }
}

Test(operations, reductions_and_sums_of_products)
{
    lab_check_everywhere(add_reduction_cases);
}

static void add_shuffle(Type type, int ways, int lanes, int result_lanes, int (*pick)(int lane, int ways, int lanes))
{
    const Node *parts[8];
    int *picks = NEW_ARRAY(&lab.ir.arena, int, result_lanes);
    for (int i = 0; i < ways; i++)
        parts[i] = lab_input(type, lanes, i);
    for (int i = 0; i < result_lanes; i++)
        picks[i] = pick(i, ways, lanes);
    lab_case(node_shuffle(&lab.ir, parts, ways, picks, result_lanes));
}

static int interleaving(int lane, int ways, int lanes)
{
    return lane % ways * lanes + lane / ways;
}

static int deinterleaving(int lane, int ways, int lanes)
{
    return lane % lanes * ways + (1 + lane / lanes) % ways;
}

static int scrambling(int lane, int ways, int lanes)
{
    return (int)(hash_mix(1, (uint64_t)lane) % (uint64_t)(ways * lanes));
}

static void add_shuffle_cases(void)
{
    const Type types[] = {U8, U16, F32, I64, TYPE_BOOL};
    static const int ways[] = {1, 2, 3, 4, 8};
    for (int t = 0; t < COUNT_OF(types); t++)
        for (int w = 0; w < COUNT_OF(ways); w++) {
            int whole = 32 / type_bytes(types[t]), lanes = next_lanes() % 32 + 1;
            add_shuffle(types[t], ways[w], whole, ways[w] * whole, interleaving);
            add_shuffle(types[t], ways[w], whole, whole, deinterleaving);
            add_shuffle(types[t], ways[w], lanes, ways[w] * lanes, w % 2 ? interleaving : deinterleaving);
            add_shuffle(types[t], ways[w], next_lanes(), next_lanes(), scrambling);
        }
    const Node *parts[] = {lab_input(U16, 1, 0), lab_input(U16, 5, 1), lab_input(U16, 2, 2)};
    lab_case(node_shuffle(&lab.ir, parts, COUNT_OF(parts), (const int[]){7, 0, 3, 6, 1, 5}, 6));
}

Test(operations, shuffles)
{
    lab_check_everywhere(add_shuffle_cases);
}
