#include "arithmetic/probe.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(spell, .fini = free_nodes);

__extension__ typedef __int128 Wide;

static const Node *integer(Type type, int64_t value)
{
    return node_int(ir, type, value);
}

static const Node *lerp_of(const Node *a, const Node *b, const Node *weight)
{
    return spell_out(ir, OP_LERP, a->type, 0, KIDS(a, b, weight));
}

/* The nearest whole number to the exact blend. */
static int64_t blend(Type type, int64_t a, int64_t b, int64_t weight)
{
    Wide whole = ((Wide)1 << type.bits) - 1, least = type_range(type).min;
    return (int64_t)(((a - least) * (whole - weight) + (b - least) * weight + whole / 2) / whole + least);
}

Test(spell, integer_lerp_rounds_to_nearest)
{
    for (int index = 0; index < 6; index++) {
        Type type = integer_type(index, 1);
        const Node *value = unknown(type, (Range){0}), *weight = unknown(with_kind(type, KIND_UINT), (Range){0});
        for (int round = 0; round < 50000; round++) {
            const Node *a = sample_of(value), *b = sample_of(value), *w = sample_of(weight);
            if (!is_value(lerp_of(a, b, w), blend(type, a->value, b->value, w->value)))
                cr_assert_fail("lerp of %s at %ld, %ld, %ld", type_name(type), a->value, b->value, w->value);
        }
    }
}

Test(spell, a_weight_of_another_type_is_rescaled)
{
    Type u8 = TYPE_UINT(8), u16 = TYPE_UINT(16), f32 = TYPE_FLOAT(32);
    cr_assert(is_value(lerp_of(integer(u16, 0), integer(u16, 65535), integer(u8, 3)), 771));
    cr_assert(is_value(lerp_of(integer(u8, 0), integer(u8, 255), integer(u16, 770)), 2));
    cr_assert(is_value(lerp_of(integer(u8, 0), integer(u8, 255), node_float(ir, f32, 0.5)), 127));
    cr_assert(lerp_of(integer(f32, 2), integer(f32, 8), integer(u16, 65535))->real == 8);
    cr_assert(is_value(lerp_of(node_bool(ir, false), node_bool(ir, true), integer(u8, 127)), false));
    cr_assert(is_value(lerp_of(node_bool(ir, false), node_bool(ir, true), integer(u8, 128)), true));
}

Test(spell, a_negative_count_shifts_the_other_way)
{
    Type type = TYPE_INT(16);
    const Node *a = unknown(type, (Range){0}), *count = unknown(TYPE_INT(8), (Range){0});
    const Node *left = spell_out(ir, OP_SHIFT_LEFT, type, 0, KIDS(a, count));
    cr_assert_eq(substitute_node(ir, left, count, integer(count->type, 3)), make_with(ir, OP_SHL, a, 3));
    cr_assert_eq(substitute_node(ir, left, count, integer(count->type, -3)), make_with(ir, OP_SHR, a, 3));
    cr_assert_eq(spell_out(ir, OP_SHIFT_RIGHT, type, 0, KIDS(a, integer(count->type, -15))),
                 make_with(ir, OP_SHL, a, 15));
}

Test(spell, mux_gives_the_last_value_out_of_range)
{
    Type type = TYPE_UINT(8);
    const Node *index = unknown(TYPE_INT(32), (Range){0});
    const Node *mux =
        spell_out(ir, OP_MUX, type, 0, KIDS(index, integer(type, 10), integer(type, 11), integer(type, 12)));
    for (int i = -2; i < 5; i++)
        cr_assert(is_value(substitute_node(ir, mux, index, integer(index->type, i)), i == 0 ? 10 : i == 1 ? 11 : 12));
}

Test(spell, whole_powers_wrap_in_their_own_type)
{
    int64_t expected = 1;
    for (int power = 0; power < 20; power++, expected = expected * 3 % 256)
        cr_assert(is_value(spell_out(ir, OP_POWI, TYPE_UINT(8), power, KIDS(integer(TYPE_UINT(8), 3))), expected));
}

Test(spell, is_nan_and_is_inf)
{
    const double values[] = {0, -3e38, INFINITY, -INFINITY, NAN};
    for (int i = 0; i < COUNT_OF(values); i++) {
        const Node *value = node_float(ir, TYPE_FLOAT(32), values[i]);
        cr_assert(is_value(spell_out(ir, OP_IS_NAN, TYPE_BOOL, 0, KIDS(value)), isnan(values[i]) != 0));
        cr_assert(is_value(spell_out(ir, OP_IS_INF, TYPE_BOOL, 0, KIDS(value)), isinf(values[i]) != 0));
    }
}
