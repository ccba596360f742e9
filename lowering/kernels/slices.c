/* Lays out what a kernel stores outside its threads' own memory. Slices of shared memory whose lifetimes do not meet
 * take turns in one bank. Those on the heap are allocated by the host, for all blocks at once. */
#include "lowering/kernels.h"

Slice *slice_of(const KernelBuilder *kernel, const Node *pointer)
{
    EACH(slice, kernel->slices)
        if (slice->pointer == pointer)
            return slice;
    return NULL;
}

static void note_uses(KernelBuilder *kernel, const Node *statement, int first, int last)
{
    EACH(slice, kernel->slices) {
        if (!node_contains(&kernel->ir->arena, statement, slice->pointer))
            continue;
        slice->first_use = slice->first_use ? slice->first_use : first;
        slice->last_use = last;
    }
}

/* Numbers the steps from 1. What a loop uses is live throughout it. */
static void find_lifetimes(KernelBuilder *kernel, const Node *statement, int *steps)
{
    if (statement->op == OP_TASK || statement->op == OP_FOR) {
        ++*steps;
        note_uses(kernel, statement, *steps, *steps);
        return;
    }
    for (int i = 0; i < statement->count; i++)
        if (is_statement(statement->kids[i]))
            find_lifetimes(kernel, statement->kids[i], steps);
}

static const Node *slice_bytes(Ir *ir, const Slice *slice)
{
    const Node *bytes = make_with(ir, OP_MUL, make_max(ir, slice->elements, make_index(ir, 1)),
                                  type_bytes(buffer_of(slice->pointer)->element));
    return make_with(ir, OP_MUL,
                     make_with(ir, OP_DIV, make_with(ir, OP_ADD, bytes, KERNEL_ALIGNMENT - 1), KERNEL_ALIGNMENT),
                     KERNEL_ALIGNMENT);
}

static bool is_shared(const Slice *slice)
{
    return buffer_of(slice->pointer)->memory == MEMORY_GPU_SHARED;
}

static bool can_join(const KernelBuilder *kernel, const Slice *slice, const Slice *bank)
{
    EACH(other, kernel->slices)
        if (other->bank == bank && other->first_use <= slice->last_use && slice->first_use <= other->last_use)
            return false;
    return bank->bank == bank && is_shared(bank);
}

static void place_in_shared(KernelBuilder *kernel, Nodes *pointers, const Slice *bank)
{
    Ir *ir = kernel->ir;
    const Node *start = kernel->shared_bytes;
    EACH(slice, kernel->slices) {
        if (slice->bank != bank)
            continue;
        const Node *bytes = slice_bytes(ir, slice);
        const Node *offset = make_add(ir, start, make_mul(ir, bytes, flat_id(ir, &kernel->threads, slice->first_axis)));
        const Node *end = make_add(ir, start, make_mul(ir, bytes, flat_size(ir, &kernel->threads, slice->first_axis)));
        kernel->shared_bytes = make_max(ir, kernel->shared_bytes, end);
        PUSH(&ir->arena, *pointers,
             make_let(ir, slice->pointer, node_make(ir, OP_SHARED, TYPE_POINTER, 0, NULL, KIDS(offset))));
    }
}

static void place_on_heap(KernelBuilder *kernel, Nodes *pointers, const Slice *slice)
{
    Ir *ir = kernel->ir;
    const Buffer *buffer = buffer_of(slice->pointer);
    const Node *bytes = slice_bytes(ir, slice), *groups = flat_size(ir, &kernel->threads, slice->first_axis);
    const Node *number = make_add(ir, flat_id(ir, &kernel->threads, slice->first_axis),
                                  make_mul(ir, groups, flat_id(ir, &kernel->blocks, 0)));
    Buffer *whole = arena_copy(&ir->arena, buffer, 1, sizeof *buffer);
    whole->small = false;
    const Node *memory = make_pointer(ir, whole);
    const Node *total = make_mul(ir, bytes, make_mul(ir, groups, flat_size(ir, &kernel->blocks, 0))),
               *api = device_api(ir, kernel->target);
    PUSH(&ir->arena, kernel->before,
         make_let_allocation(
             ir, memory,
             make_runtime(ir, TYPE_POINTER, "device_allocate", KIDS(api, total, node_string(ir, buffer->name)))));
    PUSH(&ir->arena, kernel->after, make_checked(ir, "device_release", KIDS(api, memory)));
    const Node *first = make_mul(ir, number, make_with(ir, OP_DIV, bytes, type_bytes(buffer->element)));
    PUSH(&ir->arena, *pointers, make_let(ir, slice->pointer, make_address(ir, memory, first)));
}

const Node *place_slices(KernelBuilder *kernel, const Node *body)
{
    int steps = 0;
    find_lifetimes(kernel, body, &steps);
    EACH(slice, kernel->slices) {
        Slice *bank = kernel->slices.at;
        while (bank < slice && !(is_shared(slice) && can_join(kernel, slice, bank)))
            bank++;
        slice->bank = bank;
    }
    Nodes pointers = {0};
    kernel->shared_bytes = make_index(kernel->ir, 0);
    EACH(slice, kernel->slices)
        if (slice->bank == slice)
            (is_shared(slice) ? place_in_shared : place_on_heap)(kernel, &pointers, slice);
    return make_block(kernel->ir, pointers.at, pointers.count);
}
