/* The call of an extern stage, with views of its inputs and outputs. */
#include "lowering/emit.h"

static void add_view(Plan *plan, Nodes *slots, const Producer *producer, int element, Region region)
{
    Ir *ir = plan->ir;
    const Array *array = &producer->storage.arrays[element];
    const Node *corner[WF_MAX_RANK];
    for (int d = 0; d < producer->rank; d++)
        corner[d] = region.dims[d].min;
    PUSH(plan->arena, *slots, make_address(ir, array->pointers[0], element_index(plan, producer, element, corner)));
    for (int d = 0; d < producer->rank; d++) {
        PUSH(plan->arena, *slots, corner[d]);
        PUSH(plan->arena, *slots, make_select(ir, region.used, interval_extent(ir, region.dims[d]), make_index(ir, 0)));
        PUSH(plan->arena, *slots, array->strides[d]);
    }
}

const Node *emit_extern_call(Plan *plan, const Nest *nest)
{
    Ir *ir = plan->ir;
    const Producer *producer = nest->producer;
    const ExternStage *external = &producer->func->external;
    Nodes slots = {0};
    EACH(scalar, external->scalars)
        PUSH(plan->arena, slots, algebra_value(&plan->algebra, *scalar));
    EACH(func, external->inputs) {
        const Producer *input = map_get(&nest->callees, *func);
        add_view(plan, &slots, input, 0, region_of_use(plan, nest->levels.at[0], input, &(Use){.nest = (Nest *)nest}));
    }
    for (int i = 0; i < producer->func->types.count; i++)
        add_view(plan, &slots, producer, i, nest->region);
    const Node *stage = node_make(ir, OP_EXTERN_STAGE, TYPE_POINTER, 0, external->description, NULL, 0);
    return make_checked(ir, "extern_fill", KIDS(stage, make_slots(ir, slots.at, slots.count)));
}
