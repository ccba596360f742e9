/* Takes and returns the memory that is not on a stack. */
#include "lowering/emit.h"

static const Node *allocation_call(Plan *plan, const Producer *producer, Side side, const Node *bytes)
{
    Ir *ir = plan->ir;
    const Node *name = node_string(ir, producer->func->name);
    if (side == SIDE_HOST && !producer->storage.is_pinned)
        return make_runtime(ir, TYPE_POINTER, "allocate", KIDS(bytes, name));
    return make_runtime(ir, TYPE_POINTER, side == SIDE_HOST ? "pinned_allocate" : "device_allocate",
                        KIDS(device_api(ir, plan->target), bytes, name));
}

static const Node *release_call(Plan *plan, const Producer *producer, Side side, const Node *memory)
{
    Ir *ir = plan->ir;
    if (side == SIDE_HOST && !producer->storage.is_pinned)
        return make_checked(ir, "release", KIDS(memory));
    return make_checked(ir, side == SIDE_HOST ? "pinned_release" : "device_release",
                        KIDS(device_api(ir, plan->target), memory));
}

const Node *allocated_elements(Plan *plan, const Producer *producer)
{
    Ir *ir = plan->ir;
    const Node *elements = producer->storage.elements, *zero = make_index(ir, 0);
    const Node *used = region_seen_from(plan, producer->allocate, producer->store, producer->stored, 0).used;
    if (!is_const(elements))
        elements = make_max(ir, make_select(ir, used, elements, zero), zero);
    return producer->ring ? make_mul(ir, elements, producer->ring) : elements;
}

int value_bytes(const wf_func *func)
{
    int bytes = 0;
    EACH(type, func->types)
        bytes += type_bytes(*type);
    return bytes;
}

void add_allocations(Plan *plan, Nodes *statements, const Producers *producers, bool release)
{
    Ir *ir = plan->ir;
    EACH(item, *producers) {
        const Producer *producer = *item;
        for (int i = 0; i < producer->func->types.count; i++) {
            const Node *bytes =
                make_with(ir, OP_MUL, allocated_elements(plan, producer), type_bytes(producer->func->types.at[i]));
            for (Side side = SIDE_HOST; side <= SIDE_DEVICE; side++) {
                const Node *memory = producer->storage.arrays[i].memory[side - SIDE_HOST];
                if (!(producer->sides & side))
                    continue;
                PUSH(plan->arena, *statements,
                     release ? release_call(plan, producer, side, memory)
                             : make_let_allocation(ir, memory, allocation_call(plan, producer, side, bytes)));
                PUSH(plan->arena, *statements,
                     profile_memory(plan, producer, make_with(ir, OP_MUL, bytes, release ? -1 : 1)));
            }
        }
    }
}
