/* Loads and stores of every shape. The inputs lie between guard pages, and the accesses touch both of their ends. */
#include "targets/lab.h"

#include <stdlib.h>

typedef struct Shape {
    Type type;
    int lanes;
} Shape;

static const Shape shapes[] = {{{KIND_UINT, 8, 1}, 32},  {{KIND_INT, 16, 1}, 5},   {{KIND_FLOAT, 32, 1}, 16},
                               {{KIND_INT, 32, 1}, 3},   {{KIND_FLOAT, 64, 1}, 2}, {{KIND_BOOL, 1, 1}, 8},
                               {{KIND_FLOAT, 16, 1}, 70}};

/* Goes from 0 in the first round to `last` well before the last round. */
static const Node *sweep(int64_t last)
{
    return lab_with(OP_MIN, lab_with(OP_MUL, lab.round, 17), last);
}

static const Node *sweeping_ramp(int step, int lanes)
{
    int reach = abs(step) * (lanes - 1);
    return lab_ramp(lab_with(OP_ADD, sweep(LAB_ELEMENTS - 1 - reach), step < 0 ? reach : 0), step, lanes);
}

static const Node *scattered(Type type, int lanes)
{
    return lab_cast(type, lab_with(OP_AND, lab_input(U16, lanes, 1), LAB_ELEMENTS / 2 - 1));
}

static void add_accesses(Type type, const Node *index, const Node *mask)
{
    const Node *loaded = lab_load(type, index, mask), *values = lab_input(type, index->type.lanes, 2);
    lab_case(mask ? NODE(SELECT, loaded->type, mask, loaded, values) : loaded);
    lab_store(index, values, mask, STORE_PLAIN);
}

static void add_unmasked_cases(void)
{
    static const int steps[] = {1, -1, 2, 3, 4, -3, 7, 0, 20};
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        int lanes = shape->lanes;
        for (int i = 0; i < COUNT_OF(steps); i++)
            add_accesses(shape->type, sweeping_ramp(steps[i], lanes), NULL);
        const Node *base = lab_spread(lab.round, lanes), *step = lab_with(OP_AND, lab.round, 15);
        add_accesses(shape->type, NODE(RAMP, base->type, lab.round, step), NULL);
        add_accesses(shape->type, base, NULL);
        add_accesses(shape->type, scattered(I32, lanes), NULL);
        add_accesses(shape->type, scattered(I64, lanes), NULL);
        add_accesses(shape->type, lab_op(OP_ADD, base, lab_cast(I64, scattered(I32, lanes))), NULL);
        lab_store(lab_ramp(lab_with(OP_MUL, lab.round, lanes + 1), 1, lanes), lab_input(shape->type, lanes, 0), NULL,
                  STORE_STREAM);
    }
}

Test(accesses, ramps_gathers_and_scatters)
{
    lab_check_everywhere(add_unmasked_cases);
}

Test(accesses, in_cold_code)
{
    lab_begin("host");
    lab.cold = true;
    add_unmasked_cases();
    lab_check();
    lab_end();
}

static void add_masked_cases(void)
{
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        int lanes = shape->lanes;
        for (int step = 1; step <= 2; step++) {
            const Node *overhanging = lab_ramp(lab_with(OP_ADD, lab.round, LAB_ELEMENTS - LAB_ROUNDS + 2), step, lanes);
            add_accesses(shape->type, overhanging, lab_with(OP_LT, overhanging, LAB_ELEMENTS));
        }
        add_accesses(shape->type, scattered(I32, lanes), lab_input(TYPE_BOOL, lanes, 3));
        add_accesses(shape->type, lab.round, lab_input(TYPE_BOOL, 1, 3));
    }
}

Test(accesses, masks)
{
    lab_check_everywhere(add_masked_cases);
}

static void add_clamped_cases(void)
{
    static const int steps[] = {1, 2, -1};
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++)
        for (int i = 0; i < COUNT_OF(steps); i++) {
            const Node *first = lab_cast(i % 2 ? I64 : I32, lab_with(OP_SUB, lab.round, 80));
            const Node *ramp = lab_ramp(first, steps[i], shape->lanes), *low = lab_with(OP_MAX, ramp, 0);
            const Node *both = lab_with(OP_MAX, lab_with(OP_MIN, ramp, 100), -7);
            const Node *base = lab_spread(lab_int(LAB_ELEMENTS - 101), shape->lanes);
            lab_case(lab_load(shape->type, low, NULL));
            lab_case(lab_load(shape->type, lab_with(OP_ADD, both, 7), NULL));
            lab_case(lab_load(shape->type, lab_op(OP_ADD, base, lab_cast(I64, lab_with(OP_MIN, ramp, 100))), NULL));
            lab_case(lab_load(shape->type, lab_with(OP_MAX, lab_with(OP_MIN, ramp, 3), 9), NULL));
        }
}

Test(accesses, clamped_ramps)
{
    lab_check_everywhere(add_clamped_cases);
}
