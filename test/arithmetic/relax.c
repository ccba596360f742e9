#include "arithmetic/probe.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(relax, .fini = free_nodes);

static const Node *real(double value)
{
    return node_float(ir, TYPE_FLOAT(32), value);
}

/* As if it were loaded. */
static const Node *sample(void)
{
    return node_symbol(ir, TYPE_FLOAT(32), (Symbol){.name = "sample", .kind = SYMBOL_VARIABLE});
}

static const Node *load(const Node *pointer, const Node *index)
{
    return node_make(ir, OP_LOAD, TYPE_FLOAT(32), 0, NULL, KIDS(pointer, index));
}

static const Node *relaxed_into(const Node *pointer, const Node *value)
{
    const Node *store = node_make(ir, OP_STORE, TYPE_VOID, 0, NULL, KIDS(pointer, make_index(ir, 0), value));
    return relax_floats(ir, store, probe_x86.cpu)->kids[2];
}

static const Node *relaxed(const Node *value)
{
    return relaxed_into(unknown(TYPE_POINTER, (Range){0}), value);
}

static const Node *product_sum(void)
{
    return make_add(ir, make_mul(ir, sample(), sample()), sample());
}

Test(relax, products_join_their_sums)
{
    const Node *sum =
        relaxed(make_sub(ir, make_add(ir, product_sum(), product_sum()), make_mul(ir, sample(), real(3))));
    cr_assert_eq(count_op(sum, OP_FMA), 3);
    cr_assert_eq(count_op(sum, OP_MUL), 0);
}

Test(relax, a_long_sum_becomes_a_tree)
{
    const Node *sum = sample();
    for (int i = 0; i < 24; i++)
        sum = make_add(ir, sum, sample());
    cr_assert_leq(relaxed(sum)->height, 8);
}

Test(relax, the_accumulator_is_added_last)
{
    const Node *pointer = unknown(TYPE_POINTER, (Range){0}), *old = load(pointer, make_index(ir, 0));
    const Node *one = relaxed_into(pointer, make_add(ir, old, make_mul(ir, sample(), sample())));
    cr_assert(one->op == OP_FMA && one->kids[2] == old);
    const Node *several = relaxed_into(pointer, make_add(ir, make_add(ir, old, sample()), product_sum()));
    cr_assert(several->op == OP_ADD && several->kids[1] == old);
}

Test(relax, what_an_index_or_a_test_for_nan_sees_stays_as_written)
{
    const Node *position = product_sum(), *pointer = unknown(TYPE_POINTER, (Range){0});
    const Node *lookup = make_max(ir, position, load(pointer, make_cast(ir, TYPE_INT(32), position)));
    cr_assert_eq(relaxed(lookup), lookup);
    for (Op op = OP_IS_NAN; op <= OP_IS_INF; op++) {
        const Node *guarded = make_select(ir, spell_out(ir, op, TYPE_BOOL, 0, KIDS(position)), real(0), position);
        cr_assert_eq(relaxed(guarded), guarded);
    }
}

Test(relax, compensated_summation_survives)
{
    const Node *total = sample(), *term = sample();
    const Node *lost = make_sub(ir, make_sub(ir, make_add(ir, total, term), total), term);
    cr_assert_eq(relaxed(lost), lost);
}

Test(relax, division_becomes_multiplication_unless_it_is_truncated)
{
    const Node *x = sample(), *ratio = make_div(ir, x, real(41));
    cr_assert_eq(relaxed(ratio), make_mul(ir, x, real(1.0 / 41)));
    cr_assert_eq(count_op(relaxed(make_unary(ir, OP_FLOOR, ratio)), OP_DIV), 1);
    cr_assert_eq(count_op(relaxed(make_div(ir, x, real(1e-40))), OP_DIV), 1);
}

Test(relax, a_reciprocal_of_a_param_holds_at_any_size)
{
    const Node *symbols[] = {sample(), unknown(TYPE_FLOAT(32), (Range){0})};
    const Node *ratio = make_div(ir, symbols[0], symbols[1]), *result = relaxed(ratio);
    cr_assert_eq(result->op, OP_MUL);
    const double sizes[] = {0, 0x1p-149, -0x1p-130, 0x1p-70, 1, -0x1p70, 0x1p127, INFINITY};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int j = 0; j < COUNT_OF(sizes); j++) {
            double right = value_at(ratio, symbols, KIDS(real(sizes[i]), real(sizes[j])))->real;
            double found = value_at(result, symbols, KIDS(real(sizes[i]), real(sizes[j])))->real;
            cr_assert(found == right || (isnan(found) && isnan(right)), "%a / %a gave %a", sizes[i], sizes[j], found);
        }
}

Test(relax, lerp_is_two_operations_and_exact_at_both_ends)
{
    const Node *symbols[] = {sample(), sample(), sample()};
    const Node *lerp = relaxed(spell_out(ir, OP_LERP, TYPE_FLOAT(32), 0, symbols, 3));
    cr_assert_eq(count_op(lerp, OP_FMA), 2);
    cr_assert_eq(count_op(lerp, OP_MUL) + count_op(lerp, OP_SUB), 0);
    cr_assert_eq(value_at(lerp, symbols, KIDS(real(1e8), real(0.1), real(1))), real(0.1));
    cr_assert_eq(value_at(lerp, symbols, KIDS(real(0.1), real(1e8), real(0))), real(0.1));
}

/* Of small whole numbers and powers of two, so that no order of operations rounds. */
static const Node *random_expression(const Node *const *leaves, int depth)
{
    static const Op ops[] = {OP_ADD, OP_ADD, OP_ADD, OP_SUB, OP_SUB};
    if (depth == 0)
        return leaves[probe_random() % 4];
    const Node *a = random_expression(leaves, depth - 1), *power = real(probe_random() % 2 ? 2 : -4);
    switch (probe_random() % 8) {
    case 0: return make_mul(ir, power, a);
    case 1: return make_div(ir, a, power);
    case 2: return make_mul(ir, a, leaves[probe_random() % 4]);
    default: return make_binary(ir, ops[probe_random() % COUNT_OF(ops)], a, random_expression(leaves, depth - 1));
    }
}

Test(relax, random_expressions_keep_their_values)
{
    const Node *symbols[] = {sample(), sample(), sample(), unknown(TYPE_FLOAT(32), (Range){0})};
    const Node *values[] = {real(1), real(-2), real(3), real(5)};
    for (int round = 0; round < 20000; round++) {
        const Node *written = random_expression(symbols, 1 + round % 5);
        if (value_at(relaxed(written), symbols, values, 4)->real != value_at(written, symbols, values, 4)->real)
            cr_assert_fail("round %d", round);
    }
}
