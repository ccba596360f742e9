/* What the plan says about the caller's buffers: how much of each a run needs, and which may overlap. */
#include "lowering/emit/emit.h"
#include "lowering/plan/instantiate.h"
#include "lowering/plan/placement.h"
#include "lowering/plan/regions.h"

const Node *emit_query(Plan *plan)
{
    Ir *ir = plan->ir;
    Buffer *buffer = NEW(plan->arena, Buffer);
    *buffer = (Buffer){.name = "answer", .element = TYPE_INT(64), .alignment = sizeof(int64_t)};
    const Node *answer = node_symbol(ir, TYPE_POINTER, (Symbol){.name = buffer->name, .buffer = buffer});
    Nodes statements = {0};
    PUSH(plan->arena, statements,
         make_let(ir, answer, node_make(ir, OP_SLOT, TYPE_POINTER, plan->slot_count, NULL, NULL, 0)));
    EACH(item, plan->producers) {
        const Producer *producer = *item;
        for (int i = 0; producer->argument >= 0 && i < producer->func->types.count; i++) {
            for (int d = 0; d < producer->rank; d++) {
                int slot = plan->arguments[producer->argument + i].first_slot + 1 + d * SLOTS_PER_DIMENSION;
                Interval dim = producer->stored.dims[d];
                const Node *stores = make_block(
                    ir,
                    KIDS(make_store(ir, answer, make_index(ir, slot + SLOT_MIN), make_cast(ir, TYPE_INT(64), dim.min)),
                         make_store(ir, answer, make_index(ir, slot + SLOT_EXTENT),
                                    make_cast(ir, TYPE_INT(64), interval_extent(ir, dim)))));
                PUSH(plan->arena, statements, make_if(ir, producer->stored.used, stores));
            }
        }
    }
    return make_block(ir, statements.at, statements.count);
}

static const Producer *producer_of(const Plan *plan, int argument)
{
    EACH(producer, plan->producers)
        if ((*producer)->func == plan->arguments[argument].func)
            return *producer;
    return NULL;
}

static bool reads_own_place(const Use *use)
{
    const Nodes *written = &use->nest->body.coordinates;
    EACH(call, use->calls)
        for (int d = 0; d < written->count; d++)
            if ((*call)->kids[d] != written->at[d])
                return false;
    return use->nest->stage && use->nest->index == 0;
}

static bool is_safe(const Plan *plan, const Overlap *overlap, const Producer *output, const Use *use)
{
    if (use->nest->producer == output)
        return overlap->identical && reads_own_place(use);
    int item = item_of(&plan->root, use->nest);
    return !plan->has_async && item < output->item && plan->root.computed.at[item]->group != output->group;
}

void check_overlaps(Plan *plan)
{
    EACH(overlap, plan->variant->overlaps) {
        const Producer *input = producer_of(plan, overlap->input), *output = producer_of(plan, overlap->output);
        const Buffer *shared = buffer_of(plan->arguments[overlap->output].array.pointers[0]);
        for (int i = 0; input && i < input->uses.count; i++)
            if (!is_safe(plan, overlap, output, &input->uses.at[i]) ||
                shared != buffer_of(input->storage.arrays[0].pointers[0]))
                fail(plan->arena, NOWHERE, WF_ERROR_ARGUMENT,
                     "output %s overlaps input %s, which %s could read after it is overwritten; use another buffer",
                     output->func->name, input->func->name, input->uses.at[i].nest->producer->func->name);
    }
}
