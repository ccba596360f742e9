/* What only kernels have, in the PTX back end, and the mistakes in them that the stand-in for libcuda must catch. */
#include "targets/printed.h"

#include <criterion/redirect.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 64, ELEMENTS = 8 * THREADS };

static const Node *thread, *out, *shared, *barrier;
static int32_t data[ELEMENTS];

static void begin(void)
{
    lab_begin("cuda");
    thread = node_make(&lab.ir, OP_THREAD_ID, I32, 0, NULL, NULL, 0);
    barrier = node_make(&lab.ir, OP_BARRIER, TYPE_VOID, FENCE_SHARED, NULL, NULL, 0);
    out = lab_pointer((Buffer){.name = "out", .element = I32});
    shared = lab_pointer((Buffer){.name = "own", .element = I32, .memory = MEMORY_GPU_SHARED});
}

TestSuite(ptx, .init = begin, .fini = lab_end);

static Kernel kernel_of(const Node *body, const Node *pointer, const Node *other)
{
    const Node *bind = STATEMENT(LET, shared, NODE(SHARED, TYPE_POINTER, node_int(&lab.ir, I32, 0)));
    Kernel kernel = {.name = "k", .threads = {THREADS, 1, 1}, .body = STATEMENT(BLOCK, bind, body)};
    PUSH(&lab.ir.arena, kernel.parameters, pointer);
    if (other)
        PUSH(&lab.ir.arena, kernel.parameters, other);
    return kernel;
}

static wf_status run(const Node *body)
{
    Kernel kernel = kernel_of(body, out, NULL);
    return try_on_device(&kernel, 1, THREADS * sizeof *data, &(Bytes){(const char *)data, sizeof data});
}

Test(ptx, a_warp_reads_scalars_of_every_type)
{
    EACH_TYPE(type) {
        const Node *lane = lab_with(OP_AND, lab_with(OP_ADD, thread, 3), 31);
        const Node *value = lab_cast(type, lab_with(OP_MUL, thread, -5));
        const Node *wanted = lab_with(OP_MUL, lab_op(OP_ADD, lab_with(OP_AND, thread, 32), lane), -5);
        const Node *agree = lab_op(OP_EQ, NODE(WARP_READ, type, value, lane), lab_cast(type, wanted));
        cr_assert_eq(run(STATEMENT(STORE, out, thread, lab_cast(I32, agree))), WF_OK, "%s", wf_last_error());
        for (int i = 0; i < THREADS; i++)
            cr_assert_eq(data[i], 1, "thread %d, %s", i, type_name(type));
    }
}

static Kernel stencil(int alignment, int stride)
{
    const Node *in = lab_pointer((Buffer){.name = "in", .element = I32, .alignment = alignment});
    const Node *to = lab_pointer((Buffer){.name = "to", .element = I32, .alignment = alignment});
    const Node *first = lab_with(OP_MUL, thread, stride), *lanes = lab_ramp(first, 1, 4);
    const Node *here = NODE(LOAD, lanes->type, in, lanes);
    const Node *next = NODE(LOAD, lanes->type, in, lab_ramp(lab_with(OP_ADD, first, 1), 1, 4));
    return kernel_of(STATEMENT(STORE, to, lanes, lab_op(OP_ADD, here, next)), in, to);
}

static int occurrences(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

Test(ptx, aligned_vectors_move_whole_with_no_test)
{
    Kernel kernel = stencil(16, 4);
    const char *text = print_kernel(&kernel);
    cr_expect(strstr(text, "ld.global.nc.v4") && strstr(text, "st.global.v4") && strstr(text, ".maxntid 64"), "%s",
              text);
    cr_expect(occurrences(text, "ld.global") == 2 && !strstr(text, "bra"), "%s", text);
}

Test(ptx, other_vectors_move_whole_only_where_they_are_aligned)
{
    Kernel kernel = stencil(4, 5);
    cr_expect_not_null(strstr(print_kernel(&kernel), "ld.global.nc.v4"));
    static int32_t sums[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        data[i] = i * i;
    launch_on_device(&kernel, 1, 0, (Bytes[]){{(const char *)data, sizeof data}, {(const char *)sums, sizeof sums}});
    for (int i = 0; i < 5 * THREADS; i++)
        cr_assert_eq(sums[i], i % 5 < 4 ? data[i] + data[i + 1] : 0, "element %d", i);
}

static const Node *reversal(const Node *between)
{
    const Node *mirrored = NODE(LOAD, I32, shared, lab_with(OP_XOR, thread, THREADS - 1));
    return STATEMENT(BLOCK, STATEMENT(STORE, shared, thread, thread), between, STATEMENT(STORE, out, thread, mirrored));
}

Test(ptx, a_barrier_orders_shared_memory)
{
    cr_assert_eq(run(reversal(barrier)), WF_OK, "%s", wf_last_error());
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(data[i], THREADS - 1 - i);
}

static void expect_caught(const Node *body, const char *words)
{
    cr_redirect_stderr();
    cr_expect_neq(run(body), WF_OK);
    fflush(stderr);
    char line[256] = "";
    cr_assert_not_null(fgets(line, sizeof line, cr_get_redirected_stderr()));
    cr_expect_not_null(strstr(line, words), "%s", line);
}

Test(ptx, a_missing_barrier_is_caught)
{
    expect_caught(reversal(node_make(&lab.ir, OP_BLOCK, TYPE_VOID, 0, NULL, NULL, 0)), "race");
}

Test(ptx, a_divergent_barrier_is_caught)
{
    expect_caught(lab_if(lab_with(OP_LT, thread, 40), BRANCH_EITHER, barrier), "only part of a block");
}

Test(ptx, a_store_before_an_allocation_is_caught)
{
    expect_caught(STATEMENT(STORE, out, lab_with(OP_ADD, thread, -1), thread), "out of bounds");
}

Test(ptx, a_store_past_shared_memory_is_caught)
{
    expect_caught(STATEMENT(STORE, shared, lab_with(OP_ADD, thread, 1), thread), "out of bounds");
}
