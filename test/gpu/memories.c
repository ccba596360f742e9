/* store_in at each level of a kernel. */
#include "gpu/texts.h"

TestSuite(memories, .fini = close_device);

/* `array` is what each thread then allocates. */
static void check_registers(const char *text, const char *array, bool shares)
{
    char *shown = lowered(text);
    cr_assert_not_null(shown, "%s", wf_last_error());
    cr_expect(strstr(shown, array) && !strstr(shown, "device_allocate"), "%s", shown);
    cr_expect_eq(strstr(shown, "barrier") != NULL, shares, "%s", shown);
    free(shown);
    check_values(text);
}

static wf_status status_of(const char *text)
{
    char *shown = lowered(text);
    wf_status status = shown ? WF_OK : wf_last_status();
    free(shown);
    return status;
}

#define PRODUCT                                                                                    \
    "rdom r(0, 12); a(x, y) = x * 3 + y * y; sums(x, y) = x - y; sums(x, y) += a(r, y) * (x + r);" \
    "out(x, y) = sums(x, y); output out;"

Test(memories, a_blocks_sums_stay_in_registers_while_it_stages_an_input)
{
    check_registers(PRODUCT "out.gpu_tile(x, y, tx, ty, 16, 8).tile(tx, ty, xi, yi, 4, 2).vectorize(xi).unroll(yi);"
                            "sums.compute_at(out, x).store_in(register).tile(x, y, xi, yi, 4, 2).gpu_threads(x, y);"
                            "sums.update().split(r, ro, ri, 6).tile(x, y, xi, yi, 4, 2).reorder(xi, yi, ri, x, y, ro)"
                            ".vectorize(xi).unroll(yi).gpu_threads(x, y);"
                            "a.compute_at(sums, ro).gpu_threads(x, y);",
                    "allocate sums[8]", true);
}

Test(memories, a_threads_elements_may_lie_apart)
{
    check_registers(PRODUCT "out.tile(x, y, xi, yi, 16, 4).split(xi, v, tx, 4).reorder(v, tx, yi).vectorize(v)"
                            ".gpu_threads(tx, yi).gpu_blocks(x, y);"
                            "sums.compute_at(out, x).store_in(stack).split(x, v, tx, 4).reorder(v, tx)"
                            ".gpu_threads(tx, y);"
                            "sums.update().split(x, v, tx, 4).reorder(v, r, tx).gpu_threads(tx, y);",
                    "allocate sums[4]", false);
}

Test(memories, a_thread_may_choose_among_its_own_elements)
{
    check_registers("rdom r(0, 9); count(i, x, y) = 0; count((r * x + y) % 4, x, y) += 1;"
                    "out(x, y) = count(x % 4, x, y); output out; out.gpu_tile(x, y, tx, ty, 8, 2);"
                    "count.compute_at(out, x).store_in(register).bound(i, 0, 4).gpu_threads(x, y)"
                    ".update().gpu_threads(x, y);",
                    "allocate count[4]", false);
}

#define PAIR(read) "g(x, y) = x * 7 + y; out(x, y) = " read "; output out; out.gpu_tile(x, y, tx, ty, 4, 4);"

Test(memories, threads_may_be_around_and_inside_the_storage)
{
    check_registers(PAIR("g(x, y)") "g.compute_at(out, ty).store_in(register).gpu_threads(x);", "allocate g[1]", false);
}

Test(memories, what_threads_share_cannot_be_in_registers)
{
#define AT_BLOCK "g.compute_at(out, x).store_in(register)"
    static const char *const texts[] = {
        PAIR("g(x, y) + g(x + 1, y)") AT_BLOCK ".gpu_threads(x, y);",
        PAIR("g(x, y) + g(x, y + 1)") "g.compute_at(out, x).store_in(stack).gpu_threads(x, y);",
        PAIR("g(y, x)") AT_BLOCK ".gpu_threads(x, y);",
        PAIR("g(-x, y)") AT_BLOCK ".gpu_threads(x, y);",
        PAIR("g(0, y)") AT_BLOCK ".gpu_threads(y);",
        PAIR("g(x, y)") AT_BLOCK ";",
        PAIR("g(x, y)") AT_BLOCK ".gpu_threads(x);",
        PAIR("g(x, y)") AT_BLOCK ".reorder(y, x).gpu_threads(y, x);",
        PAIR("g(x, y)") AT_BLOCK ".split(x, x, xi, 2).gpu_threads(x, y);"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        EXPECT_ERROR(status_of(texts[i]), WF_ERROR_SCHEDULE, "stores g", "two threads", "gpu_shared");
}

Test(memories, a_threads_own_memory_is_small_and_inside_a_kernel)
{
    EXPECT_ERROR(status_of(PAIR("g(x, y) + g(x * 2, y)") "g.compute_at(out, tx).store_in(register);"),
                 WF_ERROR_SCHEDULE, "stores g", "no constant bound");
    EXPECT_ERROR(status_of(PAIR("g(x, y) + g(x + 99, y + 99)") "g.compute_at(out, tx).store_in(stack);"),
                 WF_ERROR_SCHEDULE, "10000 elements of g");
    EXPECT_ERROR(status_of(PAIR("g(0, 0)") "g.compute_root().store_in(register);"), WF_ERROR_SCHEDULE, "stores g",
                 "outside the kernels");
    EXPECT_ERROR(status_of(PAIR("g(0, 0)") "g.compute_root().store_in(gpu_shared);"), WF_ERROR_SCHEDULE, "stores g",
                 "outside any kernel");
}
