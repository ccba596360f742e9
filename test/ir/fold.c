#include "ir/simplify.h"

#include "arithmetic/probe.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(fold, .fini = free_nodes);

static const Node *folded(Op op, Type type, const Node *a, const Node *b)
{
    return fold_operation(ir, op, type, 0, (const Node *const[]){a, b}, op_info[op].operands);
}

static int saturate(int value, Range limits)
{
    return (int)max64(min64(value, limits.max), limits.min);
}

static void check_bytes(Type type, int a, int b)
{
    Range limits = type_range(type);
    int rest = b ? (a % b + abs(b)) % abs(b) : 0;
    const int cases[][2] = {
        {OP_ADD, a + b},
        {OP_SUB, a - b},
        {OP_MUL, a * b},
        {OP_DIV, b ? (a - rest) / b : 0},
        {OP_MOD, rest},
        {OP_DIV_ROUND_TO_ZERO, b ? a / b : 0},
        {OP_MOD_ROUND_TO_ZERO, b ? a % b : 0},
        {OP_MIN, a < b ? a : b},
        {OP_MAX, a > b ? a : b},
        {OP_LT, a < b},
        {OP_LE, a <= b},
        {OP_XOR, a ^ b},
        {OP_NOT, ~a},
        {OP_SHL, a * (1 << (b & 7))},
        {OP_SHR, a >> (b & 7)},
        {OP_ABSD, abs(a - b)},
        {OP_POPCOUNT, __builtin_popcount((uint8_t)a)},
        {OP_LEADING_ZEROS, 8 - bit_length((uint8_t)a)},
        {OP_TRAILING_ZEROS, __builtin_ctz((unsigned)a | 256)},
        {OP_SATURATING_ADD, saturate(a + b, limits)},
        {OP_SATURATING_SUB, saturate(a - b, limits)},
        {OP_HALVING_ADD, (a + b) >> 1},
        {OP_ROUNDING_HALVING_ADD, (a + b + 1) >> 1},
    };
    const Node *kids[] = {node_int(ir, type, a), node_int(ir, type, b), node_int(ir, TYPE_UINT(8), 5)};
    for (int i = 0; i < COUNT_OF(cases); i++)
        if (folded((Op)cases[i][0], type, kids[0], kids[1]) != node_int(ir, type, cases[i][1]))
            cr_assert_fail("%s of %d and %d", op_info[cases[i][0]].spelling, a, b);
    if (folded(OP_ROUNDING_SHIFT_RIGHT, type, kids[0], kids[2])->value != (a + 16) >> 5 ||
        fold_operation(ir, OP_MUL_SHIFT_RIGHT, type, 0, kids, 3)->value != saturate(a * b >> 5, limits) ||
        fold_operation(ir, OP_ROUNDING_MUL_SHIFT_RIGHT, type, 0, kids, 3)->value != saturate((a * b + 16) >> 5, limits))
        cr_assert_fail("a fixed-point shift of %d and %d", a, b);
}

Test(fold, every_pair_of_bytes_as_c_computes_it)
{
    for (int sign = 0; sign < 2; sign++) {
        Range range = type_range(integer_type(sign, 1));
        for (int a = (int)range.min; a <= range.max; a++)
            for (int b = (int)range.min; b <= range.max; b++)
                check_bytes(integer_type(sign, 1), a, b);
    }
}

Test(fold, the_ends_of_64_bits)
{
    Type u64 = TYPE_UINT(64), i64 = TYPE_INT(64);
    const Node *most = node_int(ir, u64, -1), *least = node_int(ir, i64, INT64_MIN);
    cr_assert_eq(folded(OP_DIV, i64, least, node_int(ir, i64, -1)), least);
    cr_assert(is_value(folded(OP_DIV, u64, most, node_int(ir, u64, 2)), INT64_MAX));
    cr_assert(is_value(folded(OP_SATURATE, i64, most, NULL), INT64_MAX));
    cr_assert(is_value(fold_operation(ir, OP_MUL_SHIFT_RIGHT, u64, 0, KIDS(most, most, node_int(ir, u64, 64))), -2));
    cr_assert_eq(fold_operation(ir, OP_ROUNDING_MUL_SHIFT_RIGHT, u64, 0, KIDS(most, most, node_int(ir, u64, 1))), most);
}

Test(fold, floats_round_once_in_their_own_type)
{
    Type f32 = TYPE_FLOAT(32);
    const Node *a = node_float(ir, f32, 0.1), *b = node_float(ir, f32, 3), *nan = node_float(ir, f32, NAN);
    cr_assert((float)folded(OP_DIV, f32, a, b)->real == 0.1F / 3);
    cr_assert(folded(OP_ROUND, f32, node_float(ir, f32, 2.5), NULL)->real == 2);
    cr_assert(folded(OP_MOD, f32, node_float(ir, f32, -1), b)->real == 2);
    cr_assert(folded(OP_MIN, f32, nan, a) == a && folded(OP_MIN, f32, a, nan) == nan);
    int64_t just_past_a_tie = ((int64_t)1 << 60) + ((int64_t)1 << 36) + 1;
    cr_assert(folded(OP_CAST, f32, node_int(ir, TYPE_INT(64), just_past_a_tie), NULL)->real == 0x1.000002p60);
    cr_assert(is_value(folded(OP_SATURATE, TYPE_INT(8), nan, NULL), 0));
}

Test(fold, leaves_alone_what_only_the_back_end_knows)
{
    Type f32 = TYPE_FLOAT(32);
    const Node *large = node_float(ir, f32, 256);
    cr_assert_null(folded(OP_CAST, TYPE_UINT(8), large, NULL));
    cr_assert_null(folded(OP_EXP, f32, large, NULL));
    cr_assert_null(fold_operation(ir, OP_FMA, f32, 0, KIDS(large, large, large)));
    cr_assert_null(folded(OP_REINTERPRET, f32, node_int(ir, TYPE_UINT(32), 0x7F800001), NULL));
}
