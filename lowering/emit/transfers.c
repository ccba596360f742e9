/* Keeps data where it is needed. The compiler knows who writes and reads each stored Func, so it copies just the part
 * that was computed, just after. The caller's buffers track their newest data themselves, and are asked for views. */
#include "lang/program.h"
#include "lowering/emit.h"
#include "runtime/device/abi.h"

static void add_layout(Plan *plan, Nodes *slots, const Producer *producer, int element, int d)
{
    const Storage *storage = &producer->storage;
    PUSH(plan->arena, *slots, storage->mins[d]);
    PUSH(plan->arena, *slots, storage->folds[d] ? storage->folds[d] : make_index(plan->ir, 0));
    PUSH(plan->arena, *slots, storage->arrays[element].strides[d]);
}

/* One array of a Func. */
typedef struct End {
    const Producer *producer;
    int element;
} End;

static const Node *emit_copy(Plan *plan, End from, End to, Side destination, Region box)
{
    Ir *ir = plan->ir;
    End host = destination == SIDE_HOST ? to : from, device = destination == SIDE_HOST ? from : to;
    int rank = to.producer->rank;
    Nodes slots = {0};
    PUSH(plan->arena, slots, pointer_on(host.producer, host.element, SIDE_HOST));
    PUSH(plan->arena, slots, pointer_on(device.producer, device.element, SIDE_DEVICE));
    PUSH(plan->arena, slots, make_index(ir, type_bytes(to.producer->func->types.at[to.element])));
    PUSH(plan->arena, slots, make_index(ir, rank));
    for (int d = 0; d < rank; d++) {
        PUSH(plan->arena, slots, box.dims[d].min);
        PUSH(plan->arena, slots, interval_extent(ir, box.dims[d]));
        add_layout(plan, &slots, host.producer, host.element, d);
        add_layout(plan, &slots, device.producer, device.element, d);
    }
    const Node *to_device = make_index(ir, destination == SIDE_DEVICE);
    return make_if(ir, box.used,
                   make_checked(ir, "copy_box",
                                KIDS(device_api(ir, plan->target), to_device, make_slots(ir, slots.at, slots.count))));
}

bool copies_at(const Level *level)
{
    bool is_last_with_items = level->nest && is_copy(level->nest);
    for (const Level *inner = next_level(level); inner && is_last_with_items; inner = next_level(inner))
        is_last_with_items = !inner->computed.count;
    return is_last_with_items;
}

const Node *emit_copy_stage(Plan *plan, const Level *level)
{
    const Nest *nest = level->nest;
    const Producer *producer = nest->producer;
    Region box = region_reached(plan, (Level *)level, nest, &(Nodes){nest->body.values.at, 1, 1}, producer->rank);
    Nodes copies = {0};
    for (int i = 0; i < nest->body.values.count; i++) {
        const Node *call = nest->body.values.at[i];
        End from = {map_get(&nest->callees, call->info), (int)call->value};
        PUSH(plan->arena, copies, emit_copy(plan, from, (End){producer, i}, nest->writes, box));
    }
    return make_block(plan->ir, copies.at, copies.count);
}

static bool is_undefined(const Nest *nest)
{
    bool undefined = nest->stage;
    EACH(value, nest->body.values)
        undefined &= (*value)->op == OP_UNDEF;
    return undefined;
}

const Node *emit_handover(Plan *plan, const Nest *nest)
{
    const Producer *producer = nest->producer;
    bool is_last = nest->index == LAST(producer->nests)->index;
    unsigned next = is_last ? reading_sides(producer) : 0;
    EACH(later, producer->nests)
        next |= (*later)->index == nest->index + 1 ? (*later)->writes : 0;
    Side other = nest->writes == SIDE_HOST ? SIDE_DEVICE : SIDE_HOST;
    Nodes copies = {0};
    Region box = !is_last ? producer->touched : producer->slides ? producer->fresh : producer->wanted;
    bool copies_any = (next & other) && producer->argument < 0 && !(nest->index == 0 && is_undefined(nest));
    for (int i = 0; copies_any && i < producer->func->types.count; i++)
        PUSH(plan->arena, copies, emit_copy(plan, (End){producer, i}, (End){producer, i}, other, box));
    return make_if(plan->ir, make_and(plan->ir, producer->needed, nest->condition),
                   make_block(plan->ir, copies.at, copies.count));
}

static void add_views(Plan *plan, Nodes *statements, const Producer *producer, Side side, int access)
{
    Ir *ir = plan->ir;
    const Node *api = side == SIDE_HOST ? make_index(ir, 0) : device_api(ir, plan->target);
    for (int i = 0; i < producer->func->types.count; i++) {
        const Node *handle = plan->arguments[producer->argument + i].handle;
        PUSH(plan->arena, *statements,
             make_let(ir, pointer_on(producer, i, side),
                      make_runtime(ir, TYPE_POINTER, "view", KIDS(handle, api, make_index(ir, access)))));
    }
}

static bool is_inside(const Nest *inner, const Nest *outer)
{
    while (inner && inner != outer)
        inner = inner->producer->compute->nest;
    return inner;
}

const Node *emit_views(Plan *plan, const Nest *nest, bool to_write)
{
    Nodes statements = {0};
    if (!plan->target->gpu || nest->producer->compute->nest)
        return make_nothing(plan->ir);
    EACH(producer, plan->producers) {
        unsigned sides = 0;
        for (int i = 0; (*producer)->argument >= 0 && i < (*producer)->uses.count; i++)
            sides |= is_inside((*producer)->uses.at[i].nest, nest) ? (*producer)->uses.at[i].nest->reads : 0;
        for (Side side = SIDE_HOST; side <= SIDE_DEVICE; side++)
            if (sides & side)
                add_views(plan, &statements, *producer, side,
                          WF_RT_READ | (outputs_write(plan->program->outputs, (*producer)->func) ? WF_RT_WRITE : 0));
    }
    bool overwrites = nest->index == 0 && !(body_expressions(plan->ir, &nest->body)->flags & HAS_UNDEF);
    if (to_write && is_output(nest->producer) && !is_undefined(nest))
        add_views(plan, &statements, nest->producer, nest->writes, overwrites ? WF_RT_WRITE : WF_RT_READ | WF_RT_WRITE);
    if (statements.count)
        PUSH(plan->arena, statements, make_checked(plan->ir, "status", NULL, 0));
    return make_block(plan->ir, statements.at, statements.count);
}
