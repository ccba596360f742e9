/* CUDA, through the Driver API. Each hook makes the device's context current only while it runs. */
#include "runtime/device.h"
#include "runtime/device/abi.h"
#include "runtime/device/cuda/driver.h"

#include <string.h>

enum { SHARED_WITHOUT_ASKING = 48 << 10 };

#define FIELD(name, symbol, ...) int (*name)(__VA_ARGS__);
#define SYMBOL(name, symbol, ...) #symbol "\0"
static struct {
    CUDA_FUNCTIONS(FIELD)
} cu;

#define CALL(name, ...) check(cu.name(__VA_ARGS__), #name)

static bool check(int status, const char *step)
{
    if (status == CU_SUCCESS)
        return true;
    const char *name = NULL;
    if (cu.error_name(status, &name) != CU_SUCCESS)
        name = "error";
    return WF_RT_FAIL(status == CU_OUT_OF_MEMORY ? WF_ERROR_MEMORY : WF_ERROR_DEVICE, "CUDA reports %s (%d) in %s",
                      name, status, step);
}

static bool enter(const wf_rt_device *device)
{
    return CALL(push_context, device->handles.context);
}

static bool leave(bool succeeded)
{
    void *context;
    return CALL(pop_context, &context) && succeeded;
}

#define CALL_ON(device, ...) (enter(device) && leave(CALL(__VA_ARGS__)))

static int load(void)
{
    static bool is_loaded;
    is_loaded = is_loaded || wf_rt_load_library("libcuda.so.1", CUDA_FUNCTIONS(SYMBOL), &cu,
                                                "CUDA needs NVIDIA's driver: install it (on Debian, nvidia-driver "
                                                "and libcuda1), or use the target opencl");
    int count = 0;
    if (is_loaded && !(CALL(init, 0) && CALL(device_count, &count)))
        wf_rt_set_error(WF_ERROR_TARGET, "NVIDIA's driver finds no GPU that it can use (%s)", wf_last_error());
    else if (is_loaded && !count)
        wf_rt_set_error(WF_ERROR_TARGET, "NVIDIA's driver finds no GPU");
    return count;
}

static bool read_attribute(int unit, int attribute, int64_t *figure)
{
    int value = 0;
    bool read = CALL(device_attribute, &value, attribute, unit);
    *figure = value;
    return read;
}

static bool describe_unit(int unit, wf_rt_limits *limits)
{
    wf_device_info *info = &limits->info;
    size_t bytes = 0;
    int64_t major = 0, minor = 0;
    bool read = CALL(device_name, info->name, sizeof info->name, unit) && CALL(device_memory, &bytes, unit) &&
                read_attribute(unit, CU_CAPABILITY_MAJOR, &major) &&
                read_attribute(unit, CU_CAPABILITY_MINOR, &minor) &&
                read_attribute(unit, CU_MAX_THREADS, &info->block_threads) &&
                read_attribute(unit, CU_MAX_SHARED_OPT_IN, &info->block_shared_bytes);
    for (int axis = 0; read && axis < 3; axis++)
        read = read_attribute(unit, CU_MAX_BLOCK_X + axis, &limits->threads[axis]) &&
               read_attribute(unit, CU_MAX_GRID_X + axis, &limits->blocks[axis]);
    limits->addresses = INT64_MAX;
    info->is_gpu = true;
    info->memory_bytes = (int64_t)bytes;
    info->compute_capability = (int)(major * 10 + minor);
    if (info->block_shared_bytes < SHARED_WITHOUT_ASKING)
        info->block_shared_bytes = SHARED_WITHOUT_ASKING;
    return read;
}

static bool describe(int index, wf_rt_limits *limits)
{
    int unit;
    return CALL(device_at, &unit, index) && describe_unit(unit, limits);
}

/* Streams keep their order with the default one, where a user's plain copies and kernels go. An adopted stream takes
 * that part, and may be the default one itself, which would then hold up all the others. */
static bool create_stream(wf_rt_device *device, void **stream)
{
    unsigned flags = (unsigned)(device->index < 0 ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    return CALL_ON(device, create_stream, stream, flags);
}

static void destroy_stream(wf_rt_device *device, void *stream)
{
    (void)CALL_ON(device, destroy_stream, stream);
}

static bool finish(wf_rt_device *device, void *stream)
{
    return CALL_ON(device, finish_stream, stream);
}

static bool open_device(wf_rt_device *device)
{
    int unit = 0;
    if (device->index < 0)
        return CALL_ON(device, context_device, &unit) && describe_unit(unit, &device->limits);
    if (!CALL(device_at, &unit, device->index) || !describe_unit(unit, &device->limits) ||
        !CALL(retain_context, &device->handles.context, unit))
        return false;
    device->unit = (void *)(intptr_t)unit;
    if (create_stream(device, &device->handles.stream))
        return true;
    CALL(release_context, unit);
    return false;
}

static void close_device(wf_rt_device *device)
{
    if (device->index < 0)
        return;
    destroy_stream(device, device->handles.stream);
    CALL(release_context, (int)(intptr_t)device->unit);
}

static bool allocate(wf_rt_device_block *block)
{
    uint64_t address = 0;
    bool allocated = block->is_pinned ? CALL_ON(block->device, allocate_pinned, &block->mapping, block->bytes, 0)
                                      : CALL_ON(block->device, allocate, &address, block->bytes);
    block->address = block->is_pinned ? block->mapping : (char *)address;
    return allocated;
}

static void release(wf_rt_device_block *block)
{
    (void)(block->is_pinned ? CALL_ON(block->device, release_pinned, block->address)
                            : CALL_ON(block->device, release, (uint64_t)block->address));
}

static bool borrow(wf_rt_device_block *block, wf_device_pointer data, size_t before)
{
    block->address = (char *)(data.address - before);
    return (data.address && !data.memory) ||
           WF_RT_FAIL(WF_ERROR_ARGUMENT, "a CUDA pointer must have an address, and null for its memory");
}

static wf_device_pointer locate(const char *address)
{
    return (wf_device_pointer){NULL, (uint64_t)address};
}

static bool copy(wf_rt_device *device, void *stream, bool to_device, const wf_rt_rows *rows)
{
    uint64_t address = (uint64_t)rows->device;
    if (rows->count == 1)
        return to_device ? CALL_ON(device, upload, address, rows->host, rows->width, stream)
                         : CALL_ON(device, download, rows->host, address, rows->width, stream);
    CuPlane here = {.memory = CU_MEMORY_HOST, .host = rows->host, .pitch = rows->host_pitch};
    CuPlane there = {.memory = CU_MEMORY_DEVICE, .device = address, .pitch = rows->device_pitch};
    CuCopy2D planes = {to_device ? here : there, to_device ? there : here, rows->width, rows->count};
    return CALL_ON(device, copy_rows, &planes, stream);
}

static bool load_module(wf_rt_device *device, const char *code, void **module)
{
    char log[WF_RT_MESSAGE_SIZE / 2] = "";
    int options[] = {CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE};
    void *values[] = {log, (void *)(sizeof log - 1)};
    int capability = device->limits.info.compute_capability;
    return CALL_ON(device, load_module, module, code, 2, options, values) ||
           WF_RT_FAIL(wf_last_status(), "%s (sm_%d) cannot load the kernels: %s\n%s", device->limits.info.name,
                      capability, wf_last_error(), log);
}

static void unload_module(wf_rt_device *device, void *module)
{
    (void)CALL_ON(device, unload_module, module);
}

static bool find_kernel(wf_rt_device *device, void *module, const char *name, wf_rt_kernel *kernel)
{
    int threads = 0;
    bool found = CALL_ON(device, find_function, &kernel->handle, module, name) &&
                 CALL_ON(device, function_attribute, &threads, CU_FUNCTION_MAX_THREADS, kernel->handle);
    kernel->threads = threads;
    return found;
}

static bool queue_kernel(wf_rt_device *device, void *stream, void *kernel, const wf_rt_slot *slots, void **arguments)
{
    unsigned n[WF_RT_ARGUMENTS];
    for (int i = 0; i < WF_RT_ARGUMENTS; i++)
        n[i] = (unsigned)slots[i].i;
    /* Always asking for the most keeps threads that launch one kernel from undoing each other's request. */
    if (n[WF_RT_SHARED_BYTES] > SHARED_WITHOUT_ASKING &&
        !CALL_ON(device, set_function_attribute, kernel, CU_FUNCTION_MAX_DYNAMIC_SHARED,
                 (int)device->limits.info.block_shared_bytes))
        return false;
    return CALL_ON(device, launch, kernel, n[0], n[1], n[2], n[3], n[4], n[5], n[6], stream, arguments, NULL);
}

/* The slots last only for this call, so it waits for their copy. */
static bool launch_with_buffer(wf_rt_device *device, void *stream, void *kernel, const wf_rt_slot *slots, size_t count)
{
    size_t bytes = count * sizeof *slots;
    wf_rt_device_block *block = wf_rt_device_take(device, stream, false, (int64_t)bytes);
    if (!block)
        return false;
    bool queued = CALL_ON(device, upload, (uint64_t)block->address, slots + WF_RT_ARGUMENTS, bytes, stream) &&
                  finish(device, stream) && queue_kernel(device, stream, kernel, slots, (void *[]){&block->address});
    block->is_busy = true;
    block->stream = stream;
    wf_rt_device_give(block);
    return queued;
}

static bool launch(wf_rt_device *device, void *stream, void *kernel, const char *signature, const wf_rt_slot *slots)
{
    size_t count = strlen(signature);
    if (!wf_rt_arguments_fit(WF_RT_CUDA, count, wf_rt_count_addresses(signature)))
        return launch_with_buffer(device, stream, kernel, slots, count);
    void *arguments[WF_RT_CUDA_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        arguments[i] = (void *)&slots[WF_RT_ARGUMENTS + i];
    return queue_kernel(device, stream, kernel, slots, arguments);
}

const wf_rt_driver wf_rt_cuda = {
    .name = "CUDA",
    .variable = "WEFT_CUDA_DEVICE",
    .load = load,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .finish = finish,
    .allocate = allocate,
    .release = release,
    .borrow = borrow,
    .locate = locate,
    .copy = copy,
    .load_module = load_module,
    .unload_module = unload_module,
    .find_kernel = find_kernel,
    .launch = launch,
};
