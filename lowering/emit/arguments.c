/* What the plan says about the caller's buffers: how much of each a run needs, with how much memory, and which may
 * overlap. */
#include "lowering/emit.h"

/* In floats, since nothing has checked these sizes. The pool rounds a block up by at most a quarter. */
static const Node *heap_bytes(Plan *plan, const Producer *producer)
{
    Ir *ir = plan->ir;
    Type real = TYPE_FLOAT(64);
    const Node *bytes = node_float(ir, real, 1.25 * value_bytes(producer->func));
    for (int d = 0; d < producer->rank; d++) {
        const Node *extent = interval_of(&plan->root.scope, producer->storage.extents[d]).max;
        bytes = make_mul(ir, bytes, make_cast(ir, real, make_with(ir, OP_MAX, extent, 0)));
    }
    return producer->ring ? make_mul(ir, bytes, make_cast(ir, real, producer->ring)) : bytes;
}

static bool is_for_each_thread(const Producer *producer)
{
    for (const Level *level = producer->allocate; level; level = level->parent)
        if (level_kind(level) == LOOP_PARALLEL)
            return true;
    return false;
}

/* Each is added in a statement of its own, as there may be thousands. */
static void answer_memory(Plan *plan, Nodes *statements, const Node *answer)
{
    Ir *ir = plan->ir;
    EACH(item, plan->producers) {
        const Producer *producer = *item;
        if (producer->argument >= 0 || producer->storage.is_scoped || !(producer->sides & SIDE_HOST))
            continue;
        const Node *slot = make_index(
            ir, plan->slot_count + (is_for_each_thread(producer) ? ANSWER_THREAD_BYTES : ANSWER_SHARED_BYTES));
        const Node *sum =
            make_add(ir, make_reinterpret(ir, TYPE_FLOAT(64), make_load(ir, answer, slot)), heap_bytes(plan, producer));
        PUSH(plan->arena, *statements, make_store(ir, answer, slot, make_reinterpret(ir, TYPE_INT(64), sum)));
    }
}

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
    answer_memory(plan, &statements, answer);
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
                arena_fail(
                    plan->arena, NOWHERE, WF_ERROR_ARGUMENT,
                    "output %s overlaps input %s, which %s could read after it is overwritten; use another buffer",
                    output->func->name, input->func->name, input->uses.at[i].nest->producer->func->name);
    }
}
