#include "ir/simplify.h"
#include "ir/algebra.h"
#include "ir/index.h"
#include "ir/node.h"

#include <criterion/criterion.h>

TestSuite(simplify, .fini = free_nodes);

enum { ROUNDS = 12000, POINTS = 12 };

static const char *shown(const Node *node)
{
    return print_node(&ir->arena, node);
}

static bool is_in_range(const Node *node, int64_t value)
{
    return node->type.kind == KIND_UINT && value < 0 ? node->range.max == INT64_MAX
                                                     : node->range.min <= value && value <= node->range.max;
}

static void check_keeps_value(Space *space, const Node *node)
{
    const Node *simple = simplified(node);
    for (int point = 0; point < POINTS; point++) {
        if (!draw_point(space, 0))
            continue;
        int64_t value = value_in(space, node);
        if (value_in(space, simple) != value || !is_in_range(node, value) || !is_in_range(simple, value))
            cr_assert_fail("%s\nis %lld, but not as\n%s", shown(node), (long long)value, shown(simple));
    }
}

Test(simplify, indices_keep_their_values_and_ranges)
{
    Space space = new_space();
    for (int round = 0; round < ROUNDS; round++) {
        check_keeps_value(&space, random_index(&space, 1 + round % 4));
        check_keeps_value(&space, random_condition(&space, round % 3));
    }
}

Test(simplify, wrapping_values_keep_theirs)
{
    Space space = new_space();
    for (int round = 0; round < 2 * ROUNDS; round++)
        check_keeps_value(&space, random_value(&space, integer_type(round % INTEGER_TYPE_COUNT, 1), 1 + round / 8 % 3));
}

Test(simplify, proven_differences_hold)
{
    Space space = new_space();
    for (int round = 0; round < ROUNDS; round++) {
        const Node *a = simplified(random_index(&space, 3)), *b = simplified(random_index(&space, 2));
        int64_t most = largest_difference(a, b);
        for (int point = 0; point < POINTS; point++)
            if (draw_point(&space, 0) && value_in(&space, a) - value_in(&space, b) > most)
                cr_assert_fail("%s\nless %s\nexceeds %lld", shown(a), shown(b), (long long)most);
    }
}

static bool is_within(const Space *space, Limits limits, int64_t value)
{
    return (!limits.low || value_in(space, limits.low) <= value) &&
           (!limits.high || value <= value_in(space, limits.high));
}

Test(simplify, solved_limits_say_what_the_comparison_does)
{
    Space space = new_space();
    int solved = 0, last = LEAF_COUNT - 1;
    for (int round = 0; round < ROUNDS; round++) {
        const Node *condition = simplified(random_condition(&space, 2));
        Limits limits;
        if (!solve_for(ir, condition, space.leaves[last], &limits))
            continue;
        solved++;
        for (int point = 0; point < POINTS; point++)
            if (draw_point(&space, 0) && is_within(&space, limits, space.values[last]) != value_in(&space, condition))
                cr_assert_fail("%s is solved wrongly", shown(condition));
    }
    cr_assert_gt(solved, 100);
}

Test(simplify, related_terms_cancel)
{
    Space space = new_space();
    const Node *min = space.leaves[0], *width = space.leaves[1], *outer = space.leaves[2], *inner = space.leaves[3];
    const Node *x = make_add(ir, make_with(ir, OP_MUL, outer, 8), inner);
    cr_expect_eq(make_with(ir, OP_DIV, x, 8), outer);
    cr_expect_eq(make_with(ir, OP_MOD, x, 8), inner);
    cr_expect_eq(make_min(ir, x, make_with(ir, OP_SUB, width, 1)), x);
    cr_expect_eq(make_min(ir, make_with(ir, OP_ADD, min, 3), min), min);
    cr_expect_eq(make_with(ir, OP_DIV, make_with(ir, OP_DIV, min, 2), 4), make_with(ir, OP_DIV, min, 8));
    const Node *zero = make_index(ir, 0);
    cr_expect_eq(largest_difference(make_clamp(ir, make_with(ir, OP_ADD, min, 2), zero, width),
                                    make_clamp(ir, min, zero, width)),
                 2);
    cr_expect_eq(
        largest_difference(make_with(ir, OP_DIV, make_with(ir, OP_ADD, min, 1), 2), make_with(ir, OP_DIV, min, 2)), 1);
}
