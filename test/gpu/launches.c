/* Launching kernels on OpenCL, most of them written by hand. */
#include "gpu/device.h"
#include "runtime/device.h"
#include "runtime/device/abi.h"
#include "runtime/run.h"

static const char code[] = "kernel void add(global char *base, long offset, short step, local char *shared) {\n"
                           "    ((global int *)(base + offset))[get_global_id(0)] += step;\n"
                           "}\n";

enum { THREADS = 8, ROWS = 6, ROW_BYTES = THREADS * 4, ROUNDS = 20 };

static wf_rt_run run;

static void begin(void)
{
    wf_rt_run_begin(&run, code);
}

TestSuite(launches, .init = begin, .fini = close_device);

static int32_t add(void *address, int64_t blocks, int64_t step)
{
    wf_rt_slot slots[] = {{blocks}, {1}, {1}, {THREADS}, {1}, {1}, {0}, {.pointer = address}, {step}};
    return wf_rt_launch(&run, WF_OPENCL, code, "add", "adder", "p2", slots);
}

static int32_t add_to_row(wf_rt_run *own, const wf_rt_slot *slots, int64_t row)
{
    (void)own;
    return add((char *)slots->pointer + row * ROW_BYTES, 1, row);
}

/* The slots are the address, and the semaphores to acquire and to signal. */
static int32_t take_turns(wf_rt_run *own, const wf_rt_slot *slots, int64_t index)
{
    for (int round = 0; round < ROUNDS; round++)
        if (wf_rt_acquire(own, slots[1].pointer) || add(slots->pointer, ROWS, 100 + index) ||
            wf_rt_signal(own, slots[2].pointer))
            break;
    return wf_rt_status(own);
}

Test(launches, are_ordered_across_threads_and_runs)
{
    wf_buffer *buffer = wf_buffer_new(WF_I32, THREADS, ROWS);
    wf_set_thread_count(3);
    for (int turn = 0; turn < 2; turn++) {
        begin();
        int64_t ping = 1, pong = 0;
        void *address = wf_rt_view(&run, buffer, WF_OPENCL, WF_RT_READ | WF_RT_WRITE);
        wf_rt_slot first[] = {{.pointer = address}, {.pointer = &ping}, {.pointer = &pong}};
        wf_rt_slot second[] = {{.pointer = address}, {.pointer = &pong}, {.pointer = &ping}};
        wf_rt_parallel_for(&run, add_to_row, first, ROWS);
        wf_rt_fork(&run, take_turns, first, take_turns, second);
        add(address, 0, 5);
        ASSERT_OK(wf_rt_run_end(&run, add(address, ROWS, -1)));
    }
    for (int row = 0; row < ROWS; row++)
        cr_expect_eq(AT(int32_t, buffer, 5, row), 2 * (row + 200 * ROUNDS - 1));
    cr_expect_eq(wf_device_get_counters().launches, 2 * (ROWS + 2 * ROUNDS + 1));
    EXPECT_COPIES(1, ROWS * ROW_BYTES, 1, ROWS * ROW_BYTES);
    wf_buffer_free(buffer);
}

static wf_status try_launch(const char *text, int64_t threads, int64_t shared_bytes)
{
    begin();
    wf_rt_slot slots[] = {{1}, {1}, {1}, {threads}, {2}, {1}, {shared_bytes}};
    return wf_rt_run_end(&run, wf_rt_launch(&run, WF_OPENCL, text, "k", "blur", "", slots));
}

Test(launches, failures_name_the_func_and_the_cause)
{
    EXPECT_ERROR(try_launch(code, 50000, 0), WF_ERROR_LIMIT, "blur", "100000 threads", "allows");
    EXPECT_ERROR(try_launch(code, 1, 1 << 30), WF_ERROR_LIMIT, "blur", "1073741824 bytes of shared memory");
    EXPECT_ERROR(try_launch("kernel void k(local char *s) { oops; }", 1, 0), WF_ERROR_DEVICE, "blur", "oops");
    if (try_launch("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(local char *s) {}", 1, 0) != WF_OK)
        EXPECT_ERROR(wf_last_status(), WF_ERROR_LIMIT, "blur", "f16", "lacks");
}

Test(launches, a_forgotten_owners_code_is_loaded_anew)
{
    char text[] = "kernel void k(local char *s) {}";
    ASSERT_OK(try_launch(text, 1, 0));
    *strchr(text, '(') = '\0';
    ASSERT_OK(try_launch(text, 1, 0));
    wf_rt_forget(code);
    EXPECT_ERROR(try_launch(text, 1, 0), WF_ERROR_DEVICE, "cannot build");
}

static wf_status try_floats(const char *target, const char *value)
{
    wf_context *wf = wf_context_new();
    wf_parsef(wf, "f(x) = f32(%s);", value);
    wf_pipeline *pipeline = build_in(wf, target, "f.gpu_tile(x, t, 4); output f;");
    wf_buffer *out = wf_buffer_new(WF_F32, 4);
    wf_status status = wf_run(pipeline, out);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return status;
}

Test(launches, strict_float_is_refused_where_the_device_is_not_exact)
{
    wf_rt_device *device = wf_rt_device_current(WF_OPENCL);
    cr_assert_not_null(device, "%s", wf_last_error());
    if (strstr(device->limits.info.name, "Oclgrind"))
        cr_expect(device->limits.has_subnormals && !device->limits.divides_exactly);
    else
        cr_expect_eq(try_floats("opencl-strict_float", "7 / f32(x)") == WF_OK,
                     device->limits.has_subnormals && device->limits.divides_exactly);

    device->limits.has_subnormals = true;
    device->limits.divides_exactly = false;
    EXPECT_ERROR(try_floats("opencl-strict_float", "7 / f32(x)"), WF_ERROR_LIMIT, "strict_float", "round");
    EXPECT_ERROR(try_floats("opencl-strict_float", "sqrt(f16(x))"), WF_ERROR_LIMIT, "strict_float", "round");
    ASSERT_OK(try_floats("opencl-strict_float", "f32(x) * 0.3"));

    device->limits.has_subnormals = false;
    EXPECT_ERROR(try_floats("opencl-strict_float", "f32(x) * 0.3"), WF_ERROR_LIMIT, "strict_float", "subnormal");
    ASSERT_OK(try_floats("opencl-strict_float", "7 / x"));
    ASSERT_OK(try_floats("opencl", "7 / f32(x)"));
    wf_rt_device_drop(device);
}
