/* Narrowing, idioms and factored sums. */
#include "arithmetic/probe.h"
#include "ir/simplify.h"

#include <criterion/criterion.h>

TestSuite(integers, .fini = free_nodes);

static const Node *lanes_of(Type type)
{
    return unknown(with_lanes(type, PROBE_LANES), (Range){0});
}

static const Node *as_i32(const Node *a)
{
    return make_cast(ir, TYPE_INT(32), a);
}

static const Node *clamped(const Node *a, Type type)
{
    Range limits = type_range(type);
    return make_cast(ir, type, make_with(ir, OP_MAX, make_with(ir, OP_MIN, a, limits.max), limits.min));
}

static void assert_becomes(const Node *written, Op op)
{
    const Node *result = lowered(written, &probe_x86);
    cr_assert(unwidened(result)->op == op, "expected %s, found %s", op_info[op].spelling, op_info[result->op].spelling);
    assert_equivalent(written, result, written->type.bits == 8 ? 1 << 16 : 2000);
}

Test(integers, spelled_out_idioms_are_recognised)
{
    for (int index = 0; index < 4; index++) {
        Type type = integer_type(index, PROBE_LANES);
        const Node *p = lanes_of(type), *q = lanes_of(type), *a = as_i32(p), *b = as_i32(q);
        const Node *sum = make_add(ir, a, b), *gap = make_sub(ir, a, b);
        const Node *mean = make_with(ir, OP_DIV, make_with(ir, OP_ADD, sum, 1), 2);
        assert_becomes(clamped(sum, type), OP_SATURATING_ADD);
        assert_becomes(make_saturate(ir, type, gap), OP_SATURATING_SUB);
        assert_becomes(make_cast(ir, type, mean), OP_ROUNDING_HALVING_ADD);
        assert_becomes(make_cast(ir, type, make_with(ir, OP_SHR, sum, 1)), OP_HALVING_ADD);
        assert_becomes(make_cast(ir, type, make_with(ir, OP_SHR, make_with(ir, OP_ADD, a, 4), 3)),
                       OP_ROUNDING_SHIFT_RIGHT);
        assert_becomes(make_cast(ir, type, make_unary(ir, OP_ABS, gap)), OP_ABSD);
        assert_becomes(make_sub(ir, make_max(ir, p, q), make_min(ir, q, p)), OP_ABSD);
        assert_becomes(make_select(ir, make_lt(ir, p, q), make_sub(ir, q, p), make_sub(ir, p, q)), OP_ABSD);
        assert_becomes(clamped(lanes_of(TYPE_INT(32)), type), OP_SATURATE);
    }
}

Test(integers, unsigned_differences_that_stop_at_zero)
{
    const Node *p = lanes_of(TYPE_UINT(8)), *q = lanes_of(TYPE_UINT(8)), *zero = node_int(ir, p->type, 0);
    assert_becomes(make_sub(ir, make_max(ir, p, q), q), OP_SATURATING_SUB);
    assert_becomes(make_sub(ir, p, make_min(ir, p, q)), OP_SATURATING_SUB);
    assert_becomes(make_select(ir, make_lt(ir, q, p), make_sub(ir, p, q), zero), OP_SATURATING_SUB);
    assert_becomes(make_select(ir, make_le(ir, p, q), zero, make_sub(ir, p, q)), OP_SATURATING_SUB);
    assert_becomes(clamped(make_sub(ir, as_i32(p), as_i32(q)), p->type), OP_SATURATING_SUB);
}

Test(integers, upper_halves_of_products)
{
    Type type = TYPE_INT(16);
    const Node *product = make_mul(ir, as_i32(lanes_of(type)), as_i32(lanes_of(type)));
    assert_becomes(make_cast(ir, type, make_with(ir, OP_SHR, product, 16)), OP_MUL_SHIFT_RIGHT);
    assert_becomes(clamped(make_with(ir, OP_SHR, make_with(ir, OP_ADD, product, 1 << 14), 15), type),
                   OP_ROUNDING_MUL_SHIFT_RIGHT);
}

static bool find_widest(void *state, const Node *node)
{
    int *widest = state;
    *widest = node->type.bits > *widest ? node->type.bits : *widest;
    return true;
}

static int widest_after_lowering(const Node *written)
{
    const Node *result = lowered(written, &probe_x86);
    assert_equivalent(written, result, 2000);
    int widest = 0;
    visit_nodes(&ir->arena, result, find_widest, &widest);
    return widest;
}

Test(integers, arithmetic_is_as_narrow_as_its_range_and_its_users_allow)
{
    const Node *a = as_i32(lanes_of(TYPE_UINT(8))), *b = as_i32(lanes_of(TYPE_UINT(8)));
    const Node *weighted = make_sub(ir, make_with(ir, OP_MUL, a, 77), make_with(ir, OP_MUL, b, 29));
    cr_assert_eq(widest_after_lowering(make_saturate(ir, TYPE_UINT(8), make_with(ir, OP_DIV, weighted, 7))), 16);
    cr_assert_eq(widest_after_lowering(make_cast(ir, TYPE_UINT(8), make_sub(ir, a, b))), 8);
    const Node *cube = make_mul(ir, make_mul(ir, a, a), b);
    cr_assert_eq(widest_after_lowering(make_cast(ir, TYPE_UINT(8), make_with(ir, OP_SHR, cube, 8))), 16);
    cr_assert_eq(widest_after_lowering(make_cast(ir, TYPE_UINT(8), make_with(ir, OP_SHR, cube, 9))), 32);
}

Test(integers, equal_coefficients_are_multiplied_once)
{
    static const int coefficients[] = {3, 5, 1, -3, 5, 3, -1, -7};
    const Node *sum = lanes_of(TYPE_UINT(16));
    for (int i = 0; i < COUNT_OF(coefficients); i++)
        sum = make_add(ir, sum, make_with(ir, OP_MUL, lanes_of(TYPE_UINT(16)), coefficients[i]));
    const Node *result = lowered(sum, &probe_x86);
    cr_assert_eq(count_op(result, OP_MUL), 3);
    assert_equivalent(sum, result, 200);
}

Test(integers, an_index_keeps_its_shape)
{
    static const Buffer bytes = {.name = "bytes", .element = {KIND_UINT, 8, 1}};
    const Node *pointer = make_pointer(ir, &bytes), *first = unknown(TYPE_INT(64), (Range){0, 9});
    const Node *ramp =
        make_op(ir, OP_RAMP, with_lanes(first->type, PROBE_LANES), 0, NULL, KIDS(first, node_int(ir, first->type, 1)));
    const Node *index = make_with(ir, OP_ADD, make_with(ir, OP_MIN, ramp, 20), 3);
    const Node *load = make_op(ir, OP_LOAD, with_lanes(TYPE_UINT(8), PROBE_LANES), 0, NULL, KIDS(pointer, index));
    cr_assert_eq(lowered(load, &probe_x86), load);
}

static const Node *any_of(Nodes pool)
{
    uint64_t reach = probe_random() % 2 ? 3 : (uint64_t)pool.count;
    return pool.at[pool.count - 1 - (int)(probe_random() % reach)];
}

static const Node *random_constant(Type type)
{
    int64_t power = (int64_t)1 << probe_random() % 17;
    int64_t choices[] = {1, 2, power, power - 1, -power, (int64_t)(probe_random() % 20) - 5};
    return node_int(ir, type, choices[probe_random() % COUNT_OF(choices)]);
}

static const Node *random_leaf(Type type)
{
    const Node *scalar = make_cast(ir, type, unknown(integer_type((int)(probe_random() % 6), 1), (Range){0}));
    switch (probe_random() % 8) {
    case 0: return make_broadcast(ir, scalar, PROBE_LANES);
    case 1: return make_op(ir, OP_RAMP, type, 0, NULL, KIDS(scalar, random_constant(scalar->type)));
    default: return make_cast(ir, type, lanes_of(integer_type((int)(probe_random() % 4), 1)));
    }
}

static const Node *random_step(Nodes pool)
{
    static const Op binary[] = {OP_ADD,
                                OP_ADD,
                                OP_ADD,
                                OP_SUB,
                                OP_SUB,
                                OP_MUL,
                                OP_MUL,
                                OP_DIV,
                                OP_MOD,
                                OP_MIN,
                                OP_MAX,
                                OP_AND,
                                OP_OR,
                                OP_XOR,
                                OP_SHL,
                                OP_SHR,
                                OP_ABSD,
                                OP_HALVING_ADD,
                                OP_ROUNDING_HALVING_ADD};
    Type type = integer_type((int)(probe_random() % INTEGER_TYPE_COUNT), PROBE_LANES);
    const Node *a = any_of(pool);
    const Node *b = probe_random() % 3 ? make_cast(ir, a->type, any_of(pool)) : random_constant(a->type);
    int count = 1 + (int)(probe_random() % 2 ? 0 : probe_random() % (uint64_t)min64(a->type.bits - 1, 20));
    switch (probe_random() % 20) {
    case 0:
    case 1: return make_cast(ir, type, a);
    case 2: return make_saturate(ir, type, a);
    case 3: return type.bits < a->type.bits && is_signed(a->type) ? clamped(a, type) : make_not(ir, a);
    case 4: return make_unary(ir, OP_ABS, a);
    case 5: return make_with(ir, OP_SHR, a, count);
    case 6: return make_with(ir, OP_SHR, make_with(ir, OP_ADD, a, (int64_t)1 << (count - 1)), count);
    case 7:
        return make_select(ir, make_binary(ir, OP_EQ + probe_random() % 4, a, b), make_cast(ir, a->type, any_of(pool)),
                           b);
    case 8: return node_shuffle(ir, KIDS(a, b), (int[PROBE_LANES]){0}, PROBE_LANES);
    case 9: return make_cast(ir, a->type, make_lt(ir, a, b));
    default: return make_binary(ir, binary[probe_random() % COUNT_OF(binary)], a, b);
    }
}

Test(integers, random_expressions_keep_their_values)
{
    for (int round = 0; round < 20000; round++) {
        Nodes pool = {0};
        Type wide = integer_type(2 + (int)(probe_random() % 6), PROBE_LANES);
        for (int i = 0; i < 3; i++)
            PUSH(&ir->arena, pool, random_leaf(wide));
        for (int steps = 2 + round % 12; steps > 0; steps--)
            PUSH(&ir->arena, pool, random_step(pool));
        const Node *written = make_cast(ir, integer_type(round % INTEGER_TYPE_COUNT, 1), LAST(pool));
        assert_equivalent(written, lowered(written, round % 3 ? &probe_x86 : &probe_arm), 24);
    }
}
