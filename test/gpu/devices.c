/* Listing and choosing devices, and their pool. */
#include "gpu/device.h"
#include "runtime/device/abi.h"
#include "runtime/run.h"

TestSuite(devices, .fini = close_device);

Test(devices, are_listed_and_chosen)
{
    int count = wf_device_count(test_api());
    cr_assert_gt(count, 0, "%s", wf_last_error());
    wf_device_info last, current;
    ASSERT_OK(wf_device_describe(test_api(), count - 1, &last));
    cr_expect(last.name[0] && last.memory_bytes >= 1 << 20 && last.block_shared_bytes >= 1 << 14 &&
              last.block_threads >= 64);
    cr_expect_eq(last.compute_capability > 0, test_api() == WF_CUDA);
    ASSERT_OK(wf_device_choose(test_api(), count - 1));
    ASSERT_OK(wf_device_describe_current(test_api(), &current));
    cr_expect_str_eq(current.name, last.name);
    EXPECT_ERROR(wf_device_choose(test_api(), 99), WF_ERROR_TARGET, "no ", "device 99");
    EXPECT_ERROR(wf_device_describe(test_api(), -1, &last), WF_ERROR_TARGET, "device -1");
    EXPECT_ERROR(wf_device_describe(0, 0, &last), WF_ERROR_ARGUMENT, "WF_CUDA");
    EXPECT_ERROR(wf_device_describe_current(test_api(), NULL), WF_ERROR_ARGUMENT, "null");
    EXPECT_ERROR(wf_device_adopt(test_api(), (wf_device_handles){0}), WF_ERROR_ARGUMENT, "null");
}

Test(devices, a_wrong_variable_is_named)
{
    const char *variable = test_api() == WF_CUDA ? "WEFT_CUDA_DEVICE" : "WEFT_OPENCL_DEVICE";
    wf_device_info info;
    setenv(variable, "99", true);
    EXPECT_ERROR(wf_device_describe_current(test_api(), &info), WF_ERROR_TARGET, variable, "99");
    setenv(variable, "gpu", true);
    EXPECT_ERROR(wf_device_describe_current(test_api(), &info), WF_ERROR_TARGET, variable, "gpu");
    setenv(variable, "0", true);
    ASSERT_OK(wf_device_describe_current(test_api(), &info));
}

Test(devices, a_missing_driver_says_what_to_install)
{
    setenv("OCL_ICD_VENDORS", "no-such-driver.icd", true);
    cr_expect_eq(wf_device_count(WF_OPENCL), 0);
    EXPECT_ERROR(wf_last_status(), WF_ERROR_TARGET, "install", "pocl-opencl-icd");
}

Test(devices, a_context_and_a_stream_can_be_adopted)
{
    /* The buffer keeps the first device open, and so its handles alive. */
    wf_buffer *keeper = wf_buffer_new(WF_U8, 8), *buffer = wf_buffer_new(WF_U8, 8);
    wf_device_handles own, adopted;
    ASSERT_OK(wf_buffer_to_device(keeper, test_api()));
    ASSERT_OK(wf_device_get_handles(test_api(), &own));
    ASSERT_OK(wf_device_adopt(test_api(), own));
    ASSERT_OK(wf_device_get_handles(test_api(), &adopted));
    cr_expect(adopted.context == own.context && adopted.stream == own.stream);
    AT(uint8_t, buffer, 3) = 5;
    ASSERT_OK(wf_buffer_device_data(buffer, test_api(), &(wf_device_pointer){0}));
    cr_expect_eq(AT(uint8_t, buffer, 3), 5);
    EXPECT_COPIES(2, 16, 1, 8);
    wf_buffer_free(buffer);
    close_device();
    wf_buffer_free(keeper);
}

static wf_status allocate_twice(int64_t first, int64_t second)
{
    wf_rt_run run;
    wf_rt_run_begin(&run, NULL);
    void *address = wf_rt_device_allocate(&run, test_api(), first, "small");
    if (wf_rt_device_allocate(&run, test_api(), second, "large"))
        wf_rt_device_release(&run, test_api(), address);
    return wf_rt_run_end(&run, wf_rt_status(&run));
}

Test(devices, the_pool_serves_later_runs_within_its_limit)
{
    ASSERT_OK(allocate_twice(5000, 100000));
    ASSERT_OK(allocate_twice(5000, 100000));
    cr_expect_eq(wf_device_get_counters().allocations, 2);
    cr_expect_geq(wf_device_pool_size(), 105000);
    wf_device_pool_set_limit(50000);
    cr_expect(wf_device_pool_size() >= 5000 && wf_device_pool_size() < 50000);
    wf_device_pool_clear();
    cr_expect_eq(wf_device_pool_size(), 0);
}

Test(devices, a_failed_allocation_names_its_func_and_frees_the_rest)
{
    EXPECT_ERROR(allocate_twice(5000, (int64_t)1 << 42), WF_ERROR_MEMORY, "large", "4398046511104 bytes");
    cr_expect_geq(wf_device_pool_size(), 5000);
    EXPECT_ERROR(allocate_twice(5000, -1), WF_ERROR_MEMORY, "large", "addressed");
}
