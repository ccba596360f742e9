/* What only kernels have, in the OpenCL back end. Its operations are checked with those of the other back ends. */
#include "targets/printed.h"

#include <string.h>

enum { THREADS = 32, BLOCKS = 3 };

static void begin(void)
{
    lab_begin("opencl");
}

TestSuite(opencl, .init = begin, .fini = lab_end);

static const Node *leaf(Op op, Type type, int64_t value)
{
    return node_make(&lab.ir, op, type, value, NULL, NULL, 0);
}

static const Node *named(Type type, const char *name)
{
    return node_symbol(&lab.ir, type, (Symbol){.name = name, .kind = SYMBOL_VARIABLE});
}

static const Node *shared_at(const Node *pointer, int offset)
{
    return STATEMENT(LET, pointer, NODE(SHARED, TYPE_POINTER, node_int(&lab.ir, I32, offset)));
}

static const Node *update(const Node *pointer, int at, Op op, int64_t operand)
{
    const Node *old = named(buffer_of(pointer)->element, "old");
    return STATEMENT(ATOMIC, pointer, lab_int(at), old, lab_with(op, old, operand));
}

static const char *source_of(const Node *pointer, const Node *body)
{
    const Kernel kernel = {"k", {.at = &pointer, .count = 1}, {THREADS, 1, 1}, body}, *only = &kernel;
    return opencl_backend.source(&lab.ir, &(Module){.kernels = {.at = &only, .count = 1}}, &lab.target);
}

/* Element 1 counts all threads, and element 2 those of each block, first in shared memory. */
static const Node *counting(const Node *out, int offset)
{
    Type type = buffer_of(out)->element;
    const Node *own = lab_pointer((Buffer){.name = "own", .element = type, .memory = MEMORY_GPU_SHARED});
    const Node *leads = lab_with(OP_EQ, leaf(OP_THREAD_ID, I32, 0), 0), *old = named(type, "old");
    const Node *barrier = leaf(OP_BARRIER, TYPE_VOID, FENCE_SHARED), *zero = node_int(&lab.ir, with_lanes(type, 4), 0);
    const Node *total = lab_op(OP_MAX, old, NODE(LOAD, type, own, lab_int(3)));
    return STATEMENT(BLOCK, shared_at(own, offset), update(out, 1, OP_ADD, 1),
                     lab_if(leads, BRANCH_EITHER, STATEMENT(STORE, own, lab_ramp(lab_int(0), 1, 4), zero)), barrier,
                     update(own, 3, OP_SUB, -1), barrier, STATEMENT(ATOMIC, out, lab_int(2), old, total));
}

static void check_atomics(void)
{
    Kernel kernel = {.name = "count", .threads = {THREADS, 1, 1}, .body = leaf(OP_BLOCK, TYPE_VOID, 0)};
    Bytes memory[LAB_TYPES];
    EACH_TYPE(type) {
        int number = kernel.parameters.count;
        if (type.kind == KIND_BOOL)
            continue;
        memory[number] = (Bytes){arena_alloc(&lab.ir.arena, 4, 8), 4 * (size_t)type_bytes(type)};
        PUSH(&lab.ir.arena, kernel.parameters, lab_pointer((Buffer){.name = "out", .element = type}));
        kernel.body = STATEMENT(BLOCK, kernel.body, counting(LAST(kernel.parameters), 32 * number));
    }
    launch_on_device(&kernel, BLOCKS, 32 * kernel.parameters.count, memory);
    for (int i = 0; i < kernel.parameters.count; i++) {
        Type type = buffer_of(kernel.parameters.at[i])->element;
        const int wanted[] = {0, BLOCKS * THREADS, THREADS, 0};
        for (int at = 0; at < COUNT_OF(wanted); at++) {
            uint64_t bits = is_float(type) ? float_to_bits(type, wanted[at]) : (uint64_t)wanted[at];
            cr_expect_arr_eq(memory[i].start + at * type_bytes(type), &bits, (size_t)type_bytes(type),
                             "element %d of %s", at, type_name(type));
        }
    }
}

Test(opencl, atomics_of_every_type_in_both_memories)
{
    check_atomics();
}

Test(opencl, the_same_atomics_in_ptx)
{
    lab.target = target_parse(&lab.ir.arena, "cuda-verify");
    check_atomics();
}

Test(opencl, a_counter_may_end_at_the_largest_i32)
{
    int32_t ends[] = {INT32_MAX - 2, INT32_MAX, 0};
    const Node *out = lab_pointer((Buffer){.name = "*/ \"\n#error", .element = I32});
    const Node *first = NODE(LOAD, I32, out, lab_int(0)), *last = NODE(LOAD, I32, out, lab_int(1));
    const Node *counter = node_make(&lab.ir, OP_COUNTER, I32, 0, &(Loop){.name = "int"}, KIDS(first, last));
    const Node *sum = lab_op(OP_ADD, NODE(LOAD, I32, out, lab_int(2)), lab_with(OP_AND, counter, 7));
    Kernel kernel = {
        "sum", {.at = &out, .count = 1}, {1, 1, 1}, lab_for(counter, STATEMENT(STORE, out, lab_int(2), sum))};
    launch_on_device(&kernel, 1, 0, &(Bytes){(const char *)ends, sizeof ends});
    cr_expect_eq(ends[2], 5 + 6 + 7);
}

Test(opencl, the_source_promises_and_asks_no_more_than_it_may)
{
    const Node *out = lab_pointer((Buffer){.name = "out", .element = F32}), *lanes = lab_ramp(lab_int(0), 1, 4);
    const Node *store = STATEMENT(STORE, out, lanes, lab_with(OP_MUL, NODE(LOAD, with_lanes(F32, 4), out, lanes), 3));
    const char *plain = source_of(out, store);
    cr_expect(strstr(plain, "restrict") && strstr(plain, "reqd_work_group_size(32, 1, 1)"), "%s", plain);
    cr_expect(strstr(plain, "vload4") && strstr(plain, "vstore4") && !strstr(plain, "EXTENSION"), "%s", plain);
    const char *fenced = source_of(out, STATEMENT(BLOCK, store, leaf(OP_BARRIER, TYPE_VOID, FENCE_GLOBAL), store));
    cr_expect(strstr(fenced, "CLK_GLOBAL_MEM_FENCE") && !strstr(fenced, "restrict"), "%s", fenced);
}

Test(opencl, arguments_never_take_more_than_1024_bytes)
{
    const Node *out = lab_pointer((Buffer){.name = "out", .element = I64});
    Kernel kernel = {.name = "k", .body = leaf(OP_BLOCK, TYPE_VOID, 0)};
    for (int count = 1; count <= 200; count++) {
        PUSH(&lab.ir.arena, kernel.parameters, count % 4 ? named(I64, "scalar") : out);
        int arguments = 1;
        for (const char *c = strstr(print_kernel(&kernel), "void k("); *c != ')'; c++)
            arguments += *c == ',';
        int own = count + count / 4 + 1;
        cr_expect_eq(arguments, own * 8 <= 1024 ? own : count / 4 + 2, "for %d", count);
    }
}
