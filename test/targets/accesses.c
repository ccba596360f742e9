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

static void add_accesses(Type type, const Node *index)
{
    lab_case(lab_load(type, index));
    lab_store(index, lab_input(type, index->type.lanes, 2), STORE_PLAIN);
}

static void add_plain_cases(void)
{
    static const int steps[] = {1, -1, 2, 3, 4, -3, 7, 0, 20};
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        int lanes = shape->lanes;
        for (int i = 0; i < COUNT_OF(steps); i++)
            add_accesses(shape->type, sweeping_ramp(steps[i], lanes));
        const Node *base = lab_spread(lab.round, lanes), *step = lab_with(OP_AND, lab.round, 15);
        add_accesses(shape->type, NODE(RAMP, base->type, lab.round, step));
        add_accesses(shape->type, base);
        add_accesses(shape->type, scattered(I32, lanes));
        add_accesses(shape->type, scattered(I64, lanes));
        add_accesses(shape->type, lab_op(OP_ADD, base, lab_cast(I64, scattered(I32, lanes))));
        lab_store(lab_ramp(lab_with(OP_MUL, lab.round, lanes + 1), 1, lanes), lab_input(shape->type, lanes, 0),
                  STORE_STREAM);
    }
}

Test(accesses, ramps_gathers_and_scatters)
{
    lab_check_everywhere(add_plain_cases);
}

Test(accesses, in_cold_code)
{
    lab_begin("host");
    lab.cold = true;
    add_plain_cases();
    lab_check();
    lab_end();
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
            lab_case(lab_load(shape->type, low));
            lab_case(lab_load(shape->type, lab_with(OP_ADD, both, 7)));
            lab_case(lab_load(shape->type, lab_op(OP_ADD, base, lab_cast(I64, lab_with(OP_MIN, ramp, 100)))));
            lab_case(lab_load(shape->type, lab_with(OP_MAX, lab_with(OP_MIN, ramp, 3), 9)));
        }
}

Test(accesses, clamped_ramps)
{
    lab_check_everywhere(add_clamped_cases);
}
