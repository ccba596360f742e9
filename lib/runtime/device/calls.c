/* The functions of abi.h. */
#include "runtime/buffer/mirror.h"
#include "runtime/device.h"
#include "runtime/device/abi.h"

#include <inttypes.h>

_Static_assert((int)WF_RT_CUDA == WF_CUDA && (int)WF_RT_OPENCL == WF_OPENCL, "generated code passes a wf_device_api");

static wf_rt_lane *lane_for(wf_rt_run *run, int64_t api)
{
    wf_rt_lane *lane = wf_rt_lane_of(run, (wf_device_api)api);
    if (!lane)
        wf_rt_blame(run, NULL);
    return lane;
}

void *wf_rt_view(wf_rt_run *run, void *buffer, int64_t api, int64_t access)
{
    const wf_buffer *view = buffer;
    char *address = api ? NULL : view->host;
    if (wf_rt_buffer_is_empty(view) || (!api && !wf_rt_has_mirror(view)))
        return address;
    wf_rt_lane *lane = api ? lane_for(run, api) : NULL;
    if (api && !lane)
        return NULL;
    if (wf_rt_finish_own_stream(run) && wf_rt_lend(run, view, lane ? lane->device : NULL, (int)access, &address))
        return address;
    wf_rt_blame(run, NULL);
    return NULL;
}

static void *hold(wf_rt_run *run, int64_t api, bool is_pinned, int64_t bytes, const char *what)
{
    wf_rt_lane *lane = lane_for(run, api);
    wf_rt_device_block *block = lane ? wf_rt_device_take(lane->device, lane->stream, is_pinned, bytes) : NULL;
    if (!block) {
        wf_rt_blame(run, what);
        return NULL;
    }
    /* Another thread may be the first to use the block, so this one's earlier work on it counts as this run's. */
    lane->is_busy |= block->is_busy;
    block->is_busy = false;
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    block->next = run->device_blocks;
    run->device_blocks = block;
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
    return block->address;
}

/* Other threads have finished with the block by now, and no queued work ever uses pinned memory. */
static int32_t release(wf_rt_run *run, int64_t api, bool is_pinned, const void *address)
{
    const wf_rt_lane *lane = address ? lane_for(run, api) : NULL;
    if (!lane)
        return wf_rt_status(run);
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    wf_rt_device_block **link = &run->device_blocks;
    while (*link && ((*link)->address != address || (*link)->is_pinned != is_pinned))
        link = &(*link)->next;
    wf_rt_device_block *block = *link;
    if (block)
        *link = block->next;
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
    if (!block)
        return wf_rt_run_fail(run, WF_ERROR_INTERNAL, "the pipeline released device memory that it does not hold");
    block->is_busy = lane->is_busy && !is_pinned;
    block->stream = lane->stream;
    wf_rt_device_give(block);
    return WF_OK;
}

void *wf_rt_device_allocate(wf_rt_run *run, int64_t api, int64_t bytes, const char *what)
{
    return hold(run, api, false, bytes, what);
}

int32_t wf_rt_device_release(wf_rt_run *run, int64_t api, void *address)
{
    return release(run, api, false, address);
}

void *wf_rt_pinned_allocate(wf_rt_run *run, int64_t api, int64_t bytes, const char *what)
{
    return hold(run, api, true, bytes, what);
}

int32_t wf_rt_pinned_release(wf_rt_run *run, int64_t api, void *memory)
{
    return release(run, api, true, memory);
}

/* The slots of wf_rt_copy_box. */
enum { BOX_HOST, BOX_DEVICE, BOX_ELEMENT_BYTES, BOX_RANK, BOX_AXES };
enum { AXIS_MIN, AXIS_EXTENT, AXIS_HOST, AXIS_DEVICE = 5, AXIS_SLOTS = 8 };
enum { SIDE_ORIGIN, SIDE_FOLD, SIDE_STRIDE };

/* The elements from one side's start to coordinate c. It shortens `extent` to end where the fold wraps around. */
static int64_t place(const wf_rt_slot *side, int64_t c, int64_t *extent)
{
    int64_t fold = side[SIDE_FOLD].i, index = fold ? (c % fold + fold) % fold : c - side[SIDE_ORIGIN].i;
    if (fold && *extent > fold - index)
        *extent = fold - index;
    return index * side[SIDE_STRIDE].i;
}

/* Copies each piece in which no fold wraps around. The box has its first `rank` axes settled. */
static bool copy_pieces(const wf_rt_lane *lane, bool to_device, const wf_rt_slot *slots, const wf_rt_transfer *box)
{
    if (box->rank == slots[BOX_RANK].i)
        return wf_rt_transfer_box(lane->device, lane->stream, to_device, *box);
    const wf_rt_slot *axis = slots + BOX_AXES + box->rank * AXIS_SLOTS;
    int64_t size = box->element_bytes;
    for (int64_t c = axis[AXIS_MIN].i, end = c + axis[AXIS_EXTENT].i, extent; c < end; c += extent) {
        wf_rt_transfer piece = *box;
        extent = end - c;
        piece.host += place(axis + AXIS_HOST, c, &extent) * size;
        piece.device += place(axis + AXIS_DEVICE, c, &extent) * size;
        piece.axes[piece.rank++] = (struct wf_rt_transfer_axis){extent, axis[AXIS_HOST + SIDE_STRIDE].i * size,
                                                                axis[AXIS_DEVICE + SIDE_STRIDE].i * size};
        if (!copy_pieces(lane, to_device, slots, &piece))
            return false;
    }
    return true;
}

int32_t wf_rt_copy_box(wf_rt_run *run, int64_t api, int64_t to_device, const wf_rt_slot *slots)
{
    const wf_rt_lane *lane = lane_for(run, api);
    wf_rt_transfer box = {slots[BOX_HOST].pointer, slots[BOX_DEVICE].pointer,
                          .element_bytes = slots[BOX_ELEMENT_BYTES].i};
    return lane && copy_pieces(lane, to_device != 0, slots, &box) ? WF_OK : wf_rt_blame(run, NULL);
}

static bool check_limit(const wf_rt_device *device, int64_t wanted, const char *things, int64_t most)
{
    return wanted <= most || WF_RT_FAIL(WF_ERROR_LIMIT, "its schedule needs %" PRId64 " %s, and %s allows %" PRId64,
                                        wanted, things, device->limits.info.name, most);
}

static int64_t block_size(const wf_rt_slot *slots)
{
    int64_t threads = 1;
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(threads, slots[WF_RT_THREADS + axis].i, &threads))
            return INT64_MAX;
    return threads;
}

static bool check_limits(const wf_rt_device *device, const char *signature, const wf_rt_slot *slots)
{
    static const char threads[][24] = {"threads along x", "threads along y", "threads along z"};
    static const char blocks[][24] = {"blocks along x", "blocks along y", "blocks along z"};
    const wf_rt_limits *limits = &device->limits;
    if (!check_limit(device, block_size(slots), "threads in a block", limits->info.block_threads) ||
        !check_limit(device, (int64_t)wf_rt_count_addresses(signature), "buffers in a kernel", limits->addresses))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (!check_limit(device, slots[WF_RT_THREADS + axis].i, threads[axis], limits->threads[axis]) ||
            !check_limit(device, slots[WF_RT_BLOCKS + axis].i, blocks[axis], limits->blocks[axis]))
            return false;
    return check_limit(device, slots[WF_RT_SHARED_BYTES].i, "bytes of shared memory in a block",
                       limits->info.block_shared_bytes);
}

int32_t wf_rt_launch(wf_rt_run *run, int64_t api, const char *code, const char *kernel, const char *what,
                     const char *signature, const wf_rt_slot *slots)
{
    for (int i = 0; i < WF_RT_SHARED_BYTES; i++)
        if (slots[i].i <= 0)
            return WF_OK;
    wf_rt_lane *lane = lane_for(run, api);
    if (!lane || wf_rt_status(run) != WF_OK)
        return wf_rt_status(run);
    wf_rt_device *device = lane->device;
    wf_rt_kernel found;
    lane->is_busy = true;
    if (!check_limits(device, signature, slots) || !wf_rt_find_kernel(device, run->owner, code, kernel, &found) ||
        !check_limit(device, block_size(slots), "threads in a block of a kernel this large", found.threads) ||
        !device->driver->launch(device, lane->stream, found.handle, signature, slots))
        return wf_rt_blame(run, what);
    WF_RT_COUNT(launches, 1);
    return WF_OK;
}
