#include "arithmetic/probe.h"

#include <criterion/criterion.h>

TestSuite(divide, .fini = free_nodes);

static const Op divisions[] = {OP_DIV, OP_MOD, OP_DIV_ROUND_TO_ZERO, OP_MOD_ROUND_TO_ZERO};

static void check_divisions(const Node *a, const Node *b, int samples)
{
    for (int i = 0; i < COUNT_OF(divisions); i++) {
        const Node *division = node_make(ir, divisions[i], a->type, 0, NULL, KIDS(a, b));
        assert_equivalent(division, lowered(division, &probe_x86), samples);
    }
}

/* With all of the type, or with some range in it. */
static const Node *some_operand(Type type)
{
    const Node *any = unknown(type, (Range){0});
    const Node *end = probe_random() % 2 ? any : unknown(with_bits(type, type.bits / 2), (Range){0});
    int64_t a = sample_of(end)->value, b = sample_of(end)->value;
    Range range = {min64(a, b), max64(a, b)};
    return probe_random() % 2 && a != b && range_fits(range, type) ? unknown(type, range) : any;
}

Test(divide, every_byte_by_every_byte)
{
    for (int sign = 0; sign < 2; sign++) {
        Type scalar = integer_type(sign, 1), vector = integer_type(sign, PROBE_LANES);
        const Node *a = unknown(vector, (Range){0}), *b = unknown(scalar, (Range){0});
        check_divisions(unknown(scalar, (Range){0}), b, 1 << 16);
        check_divisions(a, make_broadcast(ir, b, PROBE_LANES), 1 << 16);
        check_divisions(a, unknown(vector, (Range){0}), 1 << 16);
        for (int divisor = 0; divisor < 256; divisor++)
            check_divisions(a, node_int(ir, vector, divisor), 256);
    }
}

/* A multiplier that is slightly off shows first just below and at the largest multiple. */
Test(divide, every_16_bit_constant_where_it_is_hardest)
{
    Type type = with_lanes(TYPE_UINT(16), PROBE_LANES);
    const Node *a = unknown(type, (Range){0});
    for (int divisor = 1; divisor <= UINT16_MAX; divisor++) {
        Operand d = {node_int(ir, type, divisor), {divisor, divisor}};
        const Node *quotient = expand_division(ir, probe_x86.cpu, OP_DIV, (Operand){a, a->range}, d);
        int top = UINT16_MAX / divisor * divisor, hardest[] = {divisor - 1, divisor, top - 1, top, UINT16_MAX};
        for (int i = 0; i < COUNT_OF(hardest); i++)
            if (value_at(quotient, &a, KIDS(node_int(ir, type, hardest[i])))->value != hardest[i] / divisor)
                cr_assert_fail("%d / %d", hardest[i], divisor);
    }
}

Test(divide, wider_types_in_any_range)
{
    for (int round = 0; round < 2400; round++) {
        Type type = integer_type(2 + round % 6, probe_random() % 4 ? PROBE_LANES : 1);
        const Node *a = some_operand(type);
        check_divisions(a, sample_of(unknown(type, (Range){0})), 40);
        check_divisions(a, make_broadcast(ir, some_operand(with_lanes(type, 1)), type.lanes), 40);
        check_divisions(a, some_operand(type), 40);
    }
}

Test(divide, a_small_sum_takes_one_multiplication)
{
    const Node *sum = unknown(with_lanes(TYPE_UINT(16), PROBE_LANES), (Range){4, 9 * 255 + 4});
    const Node *mean = lowered(make_with(ir, OP_DIV, sum, 9), &probe_x86);
    cr_assert(mean->op == OP_MUL_SHIFT_RIGHT && mean->kids[0] == sum);
}

Test(divide, a_uniform_divisor_is_inverted_in_scalars)
{
    const Node *divisor = make_broadcast(ir, unknown(TYPE_INT(32), (Range){0}), PROBE_LANES);
    const Node *quotient = lowered(make_div(ir, unknown(divisor->type, (Range){0}), divisor), &probe_x86);
    Nodes left = collect_nodes(&ir->arena, quotient, OP_QUOTIENT);
    cr_assert(left.count == 1 && left.at[0]->type.lanes == 1);
}
