/* The end of a device's life and of a run's work on it. A program without GPU pipelines links no driver through it. */
#include "runtime/device.h"

#include "runtime/buffer/mirror.h"
#include "runtime/sized.h"

#include <stdlib.h>

wf_device_counters wf_rt_counts;

#define EACH_COUNT(X) \
    X(copies_to_device) X(bytes_to_device) X(copies_to_host) X(bytes_to_host) X(launches) X(allocations)

void wf_device_get_counters_sized(wf_device_counters *counters, size_t size)
{
#define READ(field) .field = __atomic_load_n(&wf_rt_counts.field, __ATOMIC_RELAXED),
    copy_sized(counters, size, &(wf_device_counters){EACH_COUNT(READ)}, sizeof *counters);
}

void wf_device_clear_counters(void)
{
#define RESET(field) __atomic_store_n(&wf_rt_counts.field, 0, __ATOMIC_RELAXED);
    EACH_COUNT(RESET)
}

void *wf_rt_device_record(size_t bytes)
{
    void *record = calloc(1, bytes);
    if (!record)
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for keeping track of a device");
    return record;
}

void wf_rt_device_drop(wf_rt_device *device)
{
    if (!device || atomic_fetch_sub(&device->references, 1) > 1)
        return;
    device->driver->finish(device, device->handles.stream);
    wf_rt_unload_modules(device, NULL);
    wf_rt_device_empty_pool(device);
    for (wf_rt_lane *lane = device->idle_lanes, *next; lane; lane = next) {
        next = lane->next;
        device->driver->destroy_stream(device, lane->stream);
        free(lane);
    }
    device->driver->close(device);
    free(device);
}

int32_t wf_rt_blame(wf_rt_run *run, const char *what)
{
    return wf_rt_run_fail(run, wf_last_status(), "%s%s%s", what ? what : "", what ? ": " : "", wf_last_error());
}

static bool finish_lane(wf_rt_lane *lane)
{
    bool was_busy = lane->is_busy;
    lane->is_busy = false;
    return !was_busy || lane->device->driver->finish(lane->device, lane->stream);
}

static bool finish_own_lanes(wf_rt_run *run, bool main_too)
{
    for (wf_rt_lane *lane = atomic_load(&run->lanes); lane; lane = lane->next)
        if (pthread_equal(lane->thread, pthread_self()) && (main_too || !wf_rt_lane_is_main(lane)))
            if (!finish_lane(lane))
                return false;
    return true;
}

bool wf_rt_finish_own_stream(wf_rt_run *run)
{
    return finish_own_lanes(run, false);
}

int32_t wf_rt_finish_device_work(wf_rt_run *run)
{
    return finish_own_lanes(run, true) ? WF_OK : wf_rt_blame(run, NULL);
}

static void retire(wf_rt_lane *lane)
{
    wf_rt_device *device = lane->device;
    if (wf_rt_lane_is_main(lane)) {
        free(lane);
    } else {
        wf_rt_enter(WF_RT_DEVICES_MUTEX);
        lane->next = device->idle_lanes;
        device->idle_lanes = lane;
        wf_rt_leave(WF_RT_DEVICES_MUTEX);
    }
    wf_rt_device_drop(device);
}

void wf_rt_end_device_work(wf_rt_run *run)
{
    wf_rt_lane *lanes = atomic_load(&run->lanes);
    for (wf_rt_lane *lane = lanes; lane; lane = lane->next)
        if ((run->device_blocks || !wf_rt_lane_is_main(lane)) && !finish_lane(lane))
            wf_rt_blame(run, NULL);
    wf_rt_return_loans(run);
    for (wf_rt_device_block *block = run->device_blocks, *next; block; block = next) {
        next = block->next;
        wf_rt_device_give(block);
    }
    for (wf_rt_lane *lane = lanes, *next; lane; lane = next) {
        next = lane->next;
        retire(lane);
    }
}
