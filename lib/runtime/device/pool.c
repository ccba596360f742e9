/* The device pool: unused blocks of device and pinned memory, the latest first. */
#include "runtime/device.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum { READABLE_PAST_END = 128, SMALLEST = 1024, SIZES_PER_DOUBLING = 8, MOST_BLOCKS = 1024 };

static struct {
    wf_rt_device_block *blocks;
    size_t bytes, count, limit;
} pool = {.limit = WF_DEFAULT_DEVICE_POOL_LIMIT};

static size_t round_size(size_t bytes)
{
    if (bytes <= SMALLEST)
        return SMALLEST;
    size_t step = ((size_t)1 << (63 - __builtin_clzll(bytes))) / SIZES_PER_DOUBLING;
    return (bytes + step - 1) / step * step;
}

static bool wait_for(wf_rt_device_block *block)
{
    return !block->is_busy || block->device->driver->finish(block->device, block->stream);
}

static void free_block(wf_rt_device_block *block)
{
    wait_for(block);
    block->device->driver->release(block);
    free(block);
}

static wf_rt_device_block *unlink_block(wf_rt_device_block **link)
{
    wf_rt_device_block *block = *link;
    *link = block->next;
    pool.bytes -= block->bytes;
    pool.count--;
    return block;
}

/* Keeps the latest blocks that fit, but none of the device's. It frees under the mutex, or a device could close
 * between the unlinking of its block and the freeing. */
static void shrink(size_t bytes, const wf_rt_device *device)
{
    size_t count = 0;
    for (wf_rt_device_block **link = &pool.blocks; *link;) {
        if ((device && (*link)->device == device) || (*link)->bytes > bytes || count == MOST_BLOCKS) {
            free_block(unlink_block(link));
        } else {
            count++;
            bytes -= (*link)->bytes;
            link = &(*link)->next;
        }
    }
}

static bool is_ready(const wf_rt_device_block *block, const void *stream)
{
    return !block->is_busy || block->stream == stream;
}

/* Prefers a block that needs no waiting. */
static wf_rt_device_block *reuse(const wf_rt_device_block *wanted, const void *stream)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    wf_rt_device_block **best = NULL;
    for (wf_rt_device_block **link = &pool.blocks; *link && !(best && is_ready(*best, stream)); link = &(*link)->next)
        if ((*link)->device == wanted->device && (*link)->is_pinned == wanted->is_pinned &&
            (*link)->bytes == wanted->bytes)
            best = link;
    wf_rt_device_block *block = best ? unlink_block(best) : NULL;
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
    return block;
}

/* When memory is short, it empties the pool and asks for no more than it needs. */
static bool allocate(wf_rt_device_block *block, int64_t bytes)
{
    const wf_rt_device *device = block->device;
    const wf_device_info *info = &device->limits.info;
    /* Some drivers would grant such a request, and fail when the memory was used. */
    if (!block->is_pinned && bytes > info->memory_bytes)
        return WF_RT_FAIL(WF_ERROR_MEMORY, "it needs %" PRId64 " bytes of memory, and %s has %" PRId64, bytes,
                          info->name, info->memory_bytes);
    if (device->driver->allocate(block))
        return true;
    if (wf_last_status() != WF_ERROR_MEMORY)
        return false;
    wf_device_pool_clear();
    block->bytes = (size_t)bytes + READABLE_PAST_END;
    return device->driver->allocate(block) ||
           WF_RT_FAIL(wf_last_status(), "it needs %" PRId64 " bytes of %smemory, which %s cannot give (%s)", bytes,
                      block->is_pinned ? "pinned " : "", info->name, wf_last_error());
}

wf_rt_device_block *wf_rt_device_take(wf_rt_device *device, void *stream, bool is_pinned, int64_t bytes)
{
    if (bytes < 0 || bytes > WF_RT_MAX_BYTES) {
        wf_rt_set_error(WF_ERROR_MEMORY, "it needs more memory than can be addressed");
        return NULL;
    }
    wf_rt_device_block wanted = {
        .device = device, .is_pinned = is_pinned, .bytes = round_size((size_t)bytes + READABLE_PAST_END)};
    wf_rt_device_block *block = reuse(&wanted, stream);
    if (block && !is_ready(block, stream) && !wait_for(block)) {
        free_block(block);
        return NULL;
    }
    if (block)
        return block;
    block = wf_rt_device_record(sizeof *block);
    if (!block || !allocate(&wanted, bytes)) {
        free(block);
        return NULL;
    }
    WF_RT_COUNT(allocations, 1);
    *block = wanted;
    return block;
}

void wf_rt_device_give(wf_rt_device_block *block)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    block->next = pool.blocks;
    pool.blocks = block;
    pool.bytes += block->bytes;
    if (++pool.count > MOST_BLOCKS || pool.bytes > pool.limit)
        shrink(pool.limit, NULL);
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
}

void wf_rt_device_empty_pool(const wf_rt_device *device)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    shrink(device ? pool.limit : 0, device);
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
}

void wf_device_pool_clear(void)
{
    wf_rt_device_empty_pool(NULL);
}

void wf_device_pool_set_limit(size_t bytes)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    pool.limit = bytes;
    shrink(bytes, NULL);
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
}

size_t wf_device_pool_size(void)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    size_t bytes = pool.bytes;
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
    return bytes;
}
