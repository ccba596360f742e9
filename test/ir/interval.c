#include "ir/index.h"

#include "ir/algebra.h"
#include "ir/node.h"
#include "ir/simplify.h"

#include <criterion/criterion.h>

TestSuite(interval, .fini = free_nodes);

enum { ROUNDS = 10000, POINTS = 12 };

static bool holds(const Space *space, Interval interval, int64_t value)
{
    return (!interval.min || value_in(space, interval.min) <= value) &&
           (!interval.max || value <= value_in(space, interval.max));
}

Test(interval, holds_every_value_of_the_loops_that_vary)
{
    Space space = new_space();
    for (int round = 0; round < 2 * ROUNDS; round++) {
        Type type = integer_type(round / 2 % 6, 1);
        const Node *node = simplified(round % 2 ? random_index(&space, 3) : random_value(&space, type, 3));
        Scope scope = scope_inside(ir, (int)between(0, 2));
        Interval interval = interval_of(&scope, node);
        cr_assert(!((interval.min->loops | interval.max->loops) & scope.loops));
        for (int point = 0; point < POINTS; point++)
            if (draw_point(&space, 0) && !holds(&space, interval, value_in(&space, node)))
                cr_assert_fail("%s\nleaves %s\nto %s", print_node(&ir->arena, node),
                               print_node(&ir->arena, interval.min), print_node(&ir->arena, interval.max));
    }
}

Test(interval, conditions_are_bounded_from_both_sides)
{
    Space space = new_space();
    for (int round = 0; round < ROUNDS; round++) {
        const Node *condition = simplified(random_condition(&space, 2));
        Scope scope = scope_inside(ir, (int)between(0, 2));
        const Node *may = may_hold(&scope, condition), *must = must_hold(&scope, condition);
        for (int point = 0; point < POINTS; point++)
            if (draw_point(&space, 0) && (value_in(&space, must) > value_in(&space, condition) ||
                                          value_in(&space, condition) > value_in(&space, may)))
                cr_assert_fail("%s is bounded wrongly", print_node(&ir->arena, condition));
    }
}

static void check_all_bytes(Op op, Type type, Range a, Range b)
{
    Space space = {0};
    const Node *operands[2];
    for (int i = 0; i < 2; i++) {
        Range range = i ? b : a;
        space.leaves[i] = make_counter(ir, (Loop){.func = "f", .name = "x", .depth = 1 + i}, make_index(ir, range.min),
                                       make_index(ir, range.max));
        operands[i] = node_make(ir, OP_CAST, type, 0, NULL, KIDS(space.leaves[i]));
    }
    Type result = op == OP_ABS || op == OP_ABSD ? with_kind(type, KIND_UINT) : type;
    const Node *node = node_make(ir, op, result, 0, NULL, operands, op_info[op].operands);
    Scope scope = scope_inside(ir, 0);
    Interval interval = interval_of(&scope, node);
    for (space.values[0] = a.min; space.values[0] <= a.max; space.values[0]++) {
        for (space.values[1] = b.min; space.values[1] <= b.max; space.values[1]++) {
            int64_t value = value_in(&space, node);
            if (!holds(&space, interval, value) || value < node->range.min || value > node->range.max)
                cr_assert_fail("%s is %lld at %lld, %lld", print_node(&ir->arena, node), (long long)value,
                               (long long)space.values[0], (long long)space.values[1]);
        }
    }
}

static Range random_part(Range whole, int64_t longest)
{
    int64_t min = between(0, 1) ? between(whole.min, whole.max) : max64(whole.min, between(-6, 6));
    return (Range){min, min64(whole.max, min + between(0, longest))};
}

Test(interval, each_rule_holds_for_all_bytes_in_its_operands)
{
    static const Op ops[] = {OP_ADD,
                             OP_SUB,
                             OP_MUL,
                             OP_DIV,
                             OP_MOD,
                             OP_MIN,
                             OP_MAX,
                             OP_AND,
                             OP_OR,
                             OP_XOR,
                             OP_NOT,
                             OP_SHL,
                             OP_SHR,
                             OP_ABS,
                             OP_ABSD,
                             OP_SATURATING_ADD,
                             OP_SATURATING_SUB,
                             OP_HALVING_ADD,
                             OP_ROUNDING_HALVING_ADD,
                             OP_DIV_ROUND_TO_ZERO,
                             OP_POPCOUNT};
    for (int i = 0; i < 2 * COUNT_OF(ops); i++) {
        Type type = integer_type(i % 2, 1);
        Op op = ops[i / 2];
        Range all = type_range(type), second = op == OP_SHL || op == OP_SHR ? (Range){0, 7} : all;
        check_all_bytes(op, type, all, second);
        for (int round = 0; round < 300; round++)
            check_all_bytes(op, type, random_part(all, 20), random_part(second, round % 3 * 6));
    }
}

Test(interval, a_guarded_tail_reaches_exactly_the_end)
{
    Space space = new_space();
    Scope scope = scope_inside(ir, 0);
    Interval x = interval_of(&scope, make_add(ir, make_with(ir, OP_MUL, space.leaves[2], 8), space.leaves[3]));
    cr_expect(is_value(x.min, 0));
    for (space.values[1] = 1; space.values[1] <= 60; space.values[1]++)
        cr_expect_eq(value_in(&space, x.max), space.values[1] - 1);
}
