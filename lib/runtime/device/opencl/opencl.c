/* OpenCL 1.2, through the ICD loader. It has no device addresses, so ours are a memory object's number and an offset.
 */
#include "runtime/device.h"
#include "runtime/device/abi.h"
#include "runtime/device/opencl/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_UNITS = 64, HOST_ALIGNMENT = 64, LEAST_LOCAL_BYTES = 16 };

/* An address may lie as far before its object's start as after it. */
enum { OFFSET_BITS = 44, MOST_OBJECTS = 1 << 19 };

#define FIELD(result, name, ...) result (*name)(__VA_ARGS__);
#define SYMBOL(result, name, ...) "cl" #name "\0"
static struct {
    OPENCL_FUNCTIONS(FIELD)
} cl;

static void *units[MOST_UNITS];
static int unit_count;

/* Number n is at n - 1, and a free one is null. WF_RT_OPENCL_MUTEX guards these, and the arguments of kernels. */
static void **objects;
static size_t object_room;

/* Oclgrind is not thread-safe, so when it is installed, calls take turns. */
static bool takes_turns;

static void take_turn(void)
{
    if (takes_turns)
        wf_rt_enter(WF_RT_SIMULATOR_MUTEX);
}

static bool check(int status, const char *name)
{
    if (takes_turns)
        wf_rt_leave(WF_RT_SIMULATOR_MUTEX);
    bool lacks_memory = status == CL_NO_DEVICE_MEMORY || status == CL_NO_HOST_MEMORY || status == CL_TOO_LARGE;
    return status == CL_SUCCESS || WF_RT_FAIL(lacks_memory ? WF_ERROR_MEMORY : WF_ERROR_DEVICE,
                                              "OpenCL reports error %d in cl%s", status, name);
}

#define CALL(name, ...) (take_turn(), check(cl.name(__VA_ARGS__), #name))
#define ASK(name, answer, ...) CALL(name, __VA_ARGS__, sizeof(answer), &(answer), NULL)

/* It needs an `int error` in scope. */
#define MAKE(result, name, ...) (take_turn(), (result) = cl.name(__VA_ARGS__, &error), check(error, #name))

static bool describe_unit(void *unit, wf_rt_limits *limits)
{
    wf_device_info *info = &limits->info;
    uint64_t type = 0, floats = 0;
    int64_t items[WF_MAX_RANK] = {0}, argument_bytes = 0;
    bool read = ASK(GetDeviceInfo, info->name, unit, CL_DEVICE_NAME) &&
                ASK(GetDeviceInfo, type, unit, CL_DEVICE_TYPE) &&
                ASK(GetDeviceInfo, floats, unit, CL_DEVICE_SINGLE_FLAGS) &&
                ASK(GetDeviceInfo, info->memory_bytes, unit, CL_DEVICE_GLOBAL_BYTES) &&
                ASK(GetDeviceInfo, info->block_shared_bytes, unit, CL_DEVICE_LOCAL_BYTES) &&
                ASK(GetDeviceInfo, info->block_threads, unit, CL_DEVICE_MAX_GROUP) &&
                ASK(GetDeviceInfo, items, unit, CL_DEVICE_MAX_ITEMS) &&
                ASK(GetDeviceInfo, argument_bytes, unit, CL_DEVICE_ARGUMENT_BYTES);
    /* The other arguments' buffer and the shared memory take a pointer each. */
    limits->addresses = argument_bytes / (int64_t)sizeof(wf_rt_slot) - 2;
    limits->divides_exactly = floats & CL_EXACT_DIVISION;
    limits->has_subnormals = floats & CL_SUBNORMALS;
    info->is_gpu = type & CL_GPU;
    for (int axis = 0; axis < 3; axis++) {
        limits->threads[axis] = items[axis];
        limits->blocks[axis] = INT32_MAX;
    }
    return read;
}

static bool describe(int index, wf_rt_limits *limits)
{
    return describe_unit(units[index], limits);
}

/* A platform or a device that cannot answer is left out, so that a broken driver hides no other. */
static void list_units(void)
{
    void *platforms[MOST_PLATFORMS], *found[MOST_UNITS];
    uint32_t platform_count = 0, count = 0;
    int gpu_count = 0;
    bool has_simulator = false;
    if (cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (uint32_t p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        if (cl.GetDeviceIDs(platforms[p], CL_ANY_DEVICE, MOST_UNITS, found, &count) != CL_SUCCESS)
            continue;
        for (uint32_t i = 0; i < count && unit_count < MOST_UNITS; i++) {
            wf_rt_limits limits = {0};
            if (!describe_unit(found[i], &limits))
                continue;
            has_simulator |= strstr(limits.info.name, "Oclgrind") != NULL;
            int place = limits.info.is_gpu ? gpu_count++ : unit_count;
            memmove(units + place + 1, units + place, (size_t)(unit_count++ - place) * sizeof *units);
            units[place] = found[i];
        }
    }
    takes_turns = has_simulator;
}

static int load(void)
{
    static bool is_loaded;
    is_loaded = is_loaded || wf_rt_load_library("libOpenCL.so.1", OPENCL_FUNCTIONS(SYMBOL), &cl,
                                                "OpenCL is not installed: install its loader (on Debian, "
                                                "ocl-icd-libopencl1) and your GPU's driver, or pocl-opencl-icd");
    if (is_loaded && !unit_count)
        list_units();
    if (is_loaded && !unit_count)
        wf_rt_set_error(WF_ERROR_TARGET, "OpenCL finds no device: install your GPU's OpenCL driver, or PoCL to run on "
                                         "the CPU (on Debian, pocl-opencl-icd)");
    return unit_count;
}

static bool create_stream(wf_rt_device *device, void **stream)
{
    int error;
    return MAKE(*stream, CreateCommandQueue, device->handles.context, device->unit, 0);
}

static void destroy_stream(wf_rt_device *device, void *stream)
{
    (void)device;
    CALL(ReleaseCommandQueue, stream);
}

static bool finish(wf_rt_device *device, void *stream)
{
    (void)device;
    return CALL(Finish, stream);
}

static bool adopt(wf_rt_device *device)
{
    void *queue = device->handles.stream, *context = NULL;
    uint64_t flags = 0;
    if (queue && !(ASK(GetCommandQueueInfo, context, queue, CL_QUEUE_CONTEXT) &&
                   ASK(GetCommandQueueInfo, device->unit, queue, CL_QUEUE_DEVICE) &&
                   ASK(GetCommandQueueInfo, flags, queue, CL_QUEUE_FLAGS)))
        return false;
    if (context != device->handles.context || flags & CL_OUT_OF_ORDER)
        return WF_RT_FAIL(WF_ERROR_ARGUMENT,
                          "wf_device_adopt: OpenCL needs a queue of that context that runs in order");
    return describe_unit(device->unit, &device->limits);
}

static bool open_device(wf_rt_device *device)
{
    if (device->index < 0)
        return adopt(device);
    int error;
    device->unit = units[device->index];
    if (!describe_unit(device->unit, &device->limits) ||
        !MAKE(device->handles.context, CreateContext, NULL, 1, &device->unit, NULL, NULL))
        return false;
    if (create_stream(device, &device->handles.stream))
        return true;
    CALL(ReleaseContext, device->handles.context);
    return false;
}

static void close_device(wf_rt_device *device)
{
    if (device->index < 0)
        return;
    destroy_stream(device, device->handles.stream);
    CALL(ReleaseContext, device->handles.context);
}

static bool add_numbers(void)
{
    size_t room = 2 * object_room + 64;
    void **larger = room < MOST_OBJECTS ? realloc(objects, room * sizeof *larger) : NULL;
    if (!larger)
        return WF_RT_FAIL(WF_ERROR_MEMORY, "there is no room for more than %zu OpenCL allocations", object_room);
    memset(larger + object_room, 0, (room - object_room) * sizeof *larger);
    objects = larger;
    object_room = room;
    return true;
}

static bool give_number(wf_rt_device_block *block)
{
    wf_rt_enter(WF_RT_OPENCL_MUTEX);
    size_t place = 0;
    while (place < object_room && objects[place])
        place++;
    bool has_room = place < object_room || add_numbers();
    if (has_room)
        objects[place] = block->handle;
    wf_rt_leave(WF_RT_OPENCL_MUTEX);
    block->address = (char *)((place + 1) << OFFSET_BITS);
    return has_room;
}

static uint64_t number_of(const char *address)
{
    return ((uint64_t)address + ((uint64_t)1 << (OFFSET_BITS - 1))) >> OFFSET_BITS;
}

static void drop_number(wf_rt_device_block *block)
{
    wf_rt_enter(WF_RT_OPENCL_MUTEX);
    objects[number_of(block->address) - 1] = NULL;
    wf_rt_leave(WF_RT_OPENCL_MUTEX);
}

/* The caller holds the mutex. */
static wf_device_pointer look_up(const char *address)
{
    uint64_t number = number_of(address);
    return (wf_device_pointer){number - 1 < object_room ? objects[number - 1] : NULL,
                               (uint64_t)address - (number << OFFSET_BITS)};
}

static wf_device_pointer locate(const char *address)
{
    wf_rt_enter(WF_RT_OPENCL_MUTEX);
    wf_device_pointer pointer = look_up(address);
    wf_rt_leave(WF_RT_OPENCL_MUTEX);
    return pointer;
}

/* Drivers pin an object that they are asked to keep on the host, and it stays mapped for as long as it lives. */
static bool map(wf_rt_device_block *block, size_t bytes)
{
    int error;
    if (!MAKE(block->mapping, EnqueueMapBuffer, block->device->handles.stream, block->handle, true, CL_MAP_BOTH, 0,
              bytes, 0, NULL, NULL))
        return false;
    block->address = (char *)block->mapping + -(uintptr_t)block->mapping % HOST_ALIGNMENT;
    return true;
}

static bool allocate(wf_rt_device_block *block)
{
    int error;
    size_t bytes = block->bytes + (block->is_pinned ? HOST_ALIGNMENT : 0);
    if (!MAKE(block->handle, CreateBuffer, block->device->handles.context,
              CL_READ_WRITE | (block->is_pinned ? CL_ON_HOST : 0), bytes, NULL))
        return false;
    if (block->is_pinned ? map(block, bytes) : give_number(block))
        return true;
    CALL(ReleaseMemObject, block->handle);
    return false;
}

static void release(wf_rt_device_block *block)
{
    void *queue = block->device->handles.stream;
    if (!block->is_pinned)
        drop_number(block);
    else if (CALL(EnqueueUnmapMemObject, queue, block->handle, block->mapping, 0, NULL, NULL))
        CALL(Finish, queue);
    CALL(ReleaseMemObject, block->handle);
}

static bool borrow(wf_rt_device_block *block, wf_device_pointer data, size_t before)
{
    size_t bytes = 0;
    void *context = NULL;
    if (data.memory && !(ASK(GetMemObjectInfo, bytes, data.memory, CL_MEM_BYTES) &&
                         ASK(GetMemObjectInfo, context, data.memory, CL_MEM_CONTEXT)))
        return false;
    if (context != block->device->handles.context)
        return WF_RT_FAIL(WF_ERROR_ARGUMENT, "the memory must be a cl_mem of the current context");
    size_t first = data.address - before;
    if (data.address < before || first > bytes || block->bytes > bytes - first)
        return WF_RT_FAIL(WF_ERROR_BOUNDS, "the elements span %zu bytes from byte %td, and the cl_mem has %zu",
                          block->bytes, (ptrdiff_t)first, bytes);
    block->handle = data.memory;
    if (!give_number(block))
        return false;
    block->address += first;
    return true;
}

static bool copy(wf_rt_device *device, void *stream, bool to_device, const wf_rt_rows *rows)
{
    (void)device;
    wf_device_pointer at = locate(rows->device);
#define WHOLE stream, at.memory, false, at.address, rows->width, rows->host, 0, NULL, NULL
    if (rows->count == 1)
        return to_device ? CALL(EnqueueWriteBuffer, WHOLE) : CALL(EnqueueReadBuffer, WHOLE);
    size_t pitch = rows->device_pitch, origin[3] = {at.address % pitch, at.address / pitch}, corner[3] = {0};
    size_t region[3] = {rows->width, rows->count, 1};
#define ROWS stream, at.memory, false, origin, corner, region, pitch, 0, rows->host_pitch, 0, rows->host, 0, NULL, NULL
    return to_device ? CALL(EnqueueWriteBufferRect, ROWS) : CALL(EnqueueReadBufferRect, ROWS);
}

/* Code says what it needs by enabling extensions. */
static bool check_extensions(const wf_rt_device *device, const char *code)
{
    static const char needs[][2][32] = {{"cl_khr_fp64", "f64"},
                                        {"cl_khr_fp16", "f16 arithmetic"},
                                        {"cl_khr_int64_base_atomics", "64-bit atomics"},
                                        {"cl_khr_int64_extended_atomics", "64-bit atomics"}};
    size_t bytes = 0;
    char *offered = CALL(GetDeviceInfo, device->unit, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes)
                        ? wf_rt_device_record(bytes + 1)
                        : NULL;
    bool suits = offered && CALL(GetDeviceInfo, device->unit, CL_DEVICE_EXTENSIONS, bytes, offered, NULL);
    for (size_t i = 0; suits && i < sizeof needs / sizeof *needs; i++)
        if (strstr(code, needs[i][0]) && !strstr(offered, needs[i][0]))
            suits = WF_RT_FAIL(WF_ERROR_LIMIT, "the pipeline uses %s, which %s lacks (%s)", needs[i][1],
                               device->limits.info.name, needs[i][0]);
    free(offered);
    return suits;
}

static bool check_floats(const wf_rt_limits *limits, const char *code)
{
    const char *fault = NULL;
    if (!limits->divides_exactly && strstr(code, WF_RT_NEEDS_EXACT_DIVISION))
        fault = "does not round / and sqrt of f32 correctly";
    else if (!limits->has_subnormals && strstr(code, WF_RT_NEEDS_SUBNORMALS))
        fault = "flushes subnormal f32 values to zero";
    return !fault || WF_RT_FAIL(WF_ERROR_LIMIT, "the target has strict_float, but %s %s; drop strict_float, or use f64",
                                limits->info.name, fault);
}

static void report_build_log(const wf_rt_device *device, void *program)
{
    size_t bytes = 0;
    char *log = CALL(GetProgramBuildInfo, program, device->unit, CL_BUILD_LOG, 0, NULL, &bytes)
                    ? wf_rt_device_record(bytes + 1)
                    : NULL;
    if (log && CALL(GetProgramBuildInfo, program, device->unit, CL_BUILD_LOG, bytes, log, NULL))
        wf_rt_set_error(wf_last_status(), "%s cannot build the kernels: %s\n%s", device->limits.info.name,
                        wf_last_error(), log);
    free(log);
}

static bool load_module(wf_rt_device *device, const char *code, void **module)
{
    int error;
    if (!check_extensions(device, code) || !check_floats(&device->limits, code) ||
        !MAKE(*module, CreateProgramWithSource, device->handles.context, 1, &code, NULL))
        return false;
    const char *options = device->limits.divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (CALL(BuildProgram, *module, 1, &device->unit, options, NULL, NULL))
        return true;
    report_build_log(device, *module);
    CALL(ReleaseProgram, *module);
    return false;
}

static void unload_module(wf_rt_device *device, void *module)
{
    (void)device;
    CALL(ReleaseProgram, module);
}

static void drop_kernel(wf_rt_device *device, void *kernel)
{
    (void)device;
    CALL(ReleaseKernel, kernel);
}

static bool find_kernel(wf_rt_device *device, void *module, const char *name, wf_rt_kernel *kernel)
{
    int error;
    if (!MAKE(kernel->handle, CreateKernel, module, name))
        return false;
    if (ASK(GetKernelWorkGroupInfo, kernel->threads, kernel->handle, device->unit, CL_KERNEL_MAX_GROUP))
        return true;
    drop_kernel(device, kernel->handle);
    return false;
}

/* The arguments' slots as a memory object, with offsets for addresses. */
static bool pack_arguments(wf_rt_device *device, const char *signature, const wf_rt_slot *arguments, void **memory)
{
    size_t count = strlen(signature);
    wf_rt_slot *packed = wf_rt_device_record(count * sizeof *packed);
    if (!packed)
        return false;
    for (size_t i = 0; i < count; i++)
        packed[i].i = signature[i] == 'p' ? (int64_t)locate(arguments[i].pointer).address : arguments[i].i;
    int error;
    bool made = MAKE(*memory, CreateBuffer, device->handles.context, CL_READ_ONLY | CL_COPY_OF_HOST,
                     count * sizeof *packed, packed);
    free(packed);
    return made;
}

static bool set_arguments(void *kernel, const char *signature, const wf_rt_slot *slots, void *packed)
{
    uint32_t index = 0;
    for (const wf_rt_slot *slot = slots + WF_RT_ARGUMENTS; *signature; signature++, slot++) {
        bool is_address = *signature == 'p';
        wf_device_pointer at = is_address ? look_up(slot->pointer) : (wf_device_pointer){0};
        if (is_address && !CALL(SetKernelArg, kernel, index++, sizeof at.memory, &at.memory))
            return false;
        if (!packed && !(is_address ? CALL(SetKernelArg, kernel, index++, sizeof at.address, &at.address)
                                    : CALL(SetKernelArg, kernel, index++, (size_t)(*signature - '0'), slot)))
            return false;
    }
    if (packed && !CALL(SetKernelArg, kernel, index++, sizeof packed, &packed))
        return false;
    int64_t shared = slots[WF_RT_SHARED_BYTES].i;
    return CALL(SetKernelArg, kernel, index, shared > 0 ? (size_t)shared : LEAST_LOCAL_BYTES, NULL);
}

static bool launch(wf_rt_device *device, void *stream, void *kernel, const char *signature, const wf_rt_slot *slots)
{
    void *packed = NULL;
    if (!wf_rt_arguments_fit(WF_RT_OPENCL, strlen(signature), wf_rt_count_addresses(signature)) &&
        !pack_arguments(device, signature, slots + WF_RT_ARGUMENTS, &packed))
        return false;
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = (size_t)slots[WF_RT_THREADS + axis].i;
        global[axis] = local[axis] * (size_t)slots[WF_RT_BLOCKS + axis].i;
    }
    wf_rt_enter(WF_RT_OPENCL_MUTEX);
    bool queued = set_arguments(kernel, signature, slots, packed) &&
                  CALL(EnqueueNDRangeKernel, stream, kernel, 3, NULL, global, local, 0, NULL, NULL);
    wf_rt_leave(WF_RT_OPENCL_MUTEX);
    /* The driver keeps it until the kernel has run. */
    if (packed)
        CALL(ReleaseMemObject, packed);
    return queued && CALL(Flush, stream);
}

const wf_rt_driver wf_rt_opencl = {
    .name = "OpenCL",
    .variable = "WEFT_OPENCL_DEVICE",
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
    .give_back = drop_number,
    .locate = locate,
    .copy = copy,
    .load_module = load_module,
    .unload_module = unload_module,
    .find_kernel = find_kernel,
    .drop_kernel = drop_kernel,
    .launch = launch,
};
