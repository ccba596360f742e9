/* Which device is current, and which of its streams a thread uses. */
#include "runtime/device.h"
#include "runtime/sized.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { ADOPTED = -1 };

static const wf_rt_driver *const drivers[] = {[WF_CUDA] = &wf_rt_cuda, [WF_OPENCL] = &wf_rt_opencl};

/* Each holds a reference. WF_RT_DEVICES_MUTEX guards them. */
static wf_rt_device *current[WF_OPENCL + 1];

bool wf_rt_load_library(const char *file, const char *names, void *functions, const char *advice)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return WF_RT_FAIL(WF_ERROR_TARGET, "%s (%s)", advice, dlerror());
    for (char *next = functions; *names; names += strlen(names) + 1, next += sizeof(void *)) {
        void *function = dlsym(library, names);
        if (!function) {
            dlclose(library);
            return WF_RT_FAIL(WF_ERROR_TARGET, "%s (%s is too old to have %s)", advice, file, names);
        }
        memcpy(next, &function, sizeof function);
    }
    return true;
}

static bool check_api(wf_device_api api)
{
    return api == WF_CUDA || api == WF_OPENCL ||
           WF_RT_FAIL(WF_ERROR_ARGUMENT, "%d is neither WF_CUDA nor WF_OPENCL", (int)api);
}

static bool check_result(const void *result)
{
    return result || WF_RT_FAIL(WF_ERROR_ARGUMENT, "the place for a device's description or handles is null");
}

static bool check_index(const wf_rt_driver *driver, int index, int count)
{
    return count && ((index >= 0 && index < count) ||
                     WF_RT_FAIL(WF_ERROR_TARGET, "there is no %s device %d: they are numbered from 0 to %d",
                                driver->name, index, count - 1));
}

static wf_rt_device *open_device(const wf_rt_driver *driver, int index, wf_device_handles handles)
{
    wf_rt_device *device = wf_rt_device_record(sizeof *device);
    if (!device)
        return NULL;
    *device = (wf_rt_device){driver, .references = 1, .index = index, .handles = handles};
    if (driver->open(device))
        return device;
    free(device);
    return NULL;
}

static wf_rt_device *open_default(const wf_rt_driver *driver)
{
    int count = driver->load();
    if (!count)
        return NULL;
    const char *text = getenv(driver->variable);
    char *end = NULL;
    long index = text ? strtol(text, &end, 10) : 0;
    if ((end && *end) || index < 0 || index >= count) {
        wf_rt_set_error(WF_ERROR_TARGET, "%s is \"%.40s\", but the %s devices are numbered from 0 to %d",
                        driver->variable, text, driver->name, count - 1);
        return NULL;
    }
    return open_device(driver, (int)index, (wf_device_handles){0});
}

/* The caller holds the mutex, and gets no reference. */
static wf_rt_device *ensure_current(wf_device_api api)
{
    if (!current[api])
        current[api] = open_default(drivers[api]);
    return current[api];
}

static wf_rt_device *hold(wf_rt_device *device)
{
    if (device)
        atomic_fetch_add(&device->references, 1);
    return device;
}

wf_rt_device *wf_rt_device_current(wf_device_api api)
{
    if (!check_api(api))
        return NULL;
    wf_rt_enter(WF_RT_DEVICES_MUTEX);
    wf_rt_device *device = hold(ensure_current(api));
    wf_rt_leave(WF_RT_DEVICES_MUTEX);
    return device;
}

static void make_current(wf_device_api api, wf_rt_device *device)
{
    wf_rt_enter(WF_RT_DEVICES_MUTEX);
    wf_rt_device *before = current[api];
    current[api] = device;
    wf_rt_leave(WF_RT_DEVICES_MUTEX);
    wf_rt_device_drop(before);
}

/* With a reference; or null, and no error. */
static wf_rt_device *current_if_open(wf_device_api api)
{
    wf_rt_enter(WF_RT_DEVICES_MUTEX);
    wf_rt_device *device = hold(current[api]);
    wf_rt_leave(WF_RT_DEVICES_MUTEX);
    return device;
}

int wf_device_count(wf_device_api api)
{
    if (!check_api(api))
        return 0;
    wf_rt_enter(WF_RT_DEVICES_MUTEX);
    int count = drivers[api]->load();
    wf_rt_leave(WF_RT_DEVICES_MUTEX);
    return count;
}

wf_status wf_device_describe_sized(wf_device_api api, int index, wf_device_info *info, size_t size)
{
    wf_rt_limits limits = {0};
    if (!check_api(api) || !check_result(info) || !check_index(drivers[api], index, wf_device_count(api)) ||
        !drivers[api]->describe(index, &limits))
        return wf_last_status();
    copy_sized(info, size, &limits.info, sizeof limits.info);
    return WF_OK;
}

static wf_status read_current(wf_device_api api, wf_device_info *info, size_t size, wf_device_handles *handles)
{
    wf_rt_device *device = wf_rt_device_current(api);
    if (!device)
        return wf_last_status();
    copy_sized(info, size, &device->limits.info, sizeof *info);
    *handles = device->handles;
    wf_rt_device_drop(device);
    return WF_OK;
}

wf_status wf_device_describe_current_sized(wf_device_api api, wf_device_info *info, size_t size)
{
    return check_result(info) ? read_current(api, info, size, &(wf_device_handles){0}) : wf_last_status();
}

wf_status wf_device_get_handles(wf_device_api api, wf_device_handles *handles)
{
    return check_result(handles) ? read_current(api, &(wf_device_info){0}, 0, handles) : wf_last_status();
}

/* Choosing the current device again keeps it, with its buffers and kernels. */
static wf_status switch_to(wf_device_api api, int index, wf_device_handles handles)
{
    wf_rt_device *device = current_if_open(api);
    if (!device || device->index != index ||
        (index == ADOPTED &&
         (device->handles.context != handles.context || device->handles.stream != handles.stream))) {
        wf_rt_device_drop(device);
        device = open_device(drivers[api], index, handles);
    }
    if (!device)
        return wf_last_status();
    make_current(api, device);
    return WF_OK;
}

wf_status wf_device_choose(wf_device_api api, int index)
{
    if (!check_api(api) || !check_index(drivers[api], index, wf_device_count(api)))
        return wf_last_status();
    return switch_to(api, index, (wf_device_handles){0});
}

wf_status wf_device_adopt(wf_device_api api, wf_device_handles handles)
{
    if (!handles.context)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_device_adopt: the context is null");
    return wf_device_count(api) ? switch_to(api, ADOPTED, handles) : wf_last_status();
}

void wf_device_close(wf_device_api api)
{
    if (check_api(api))
        make_current(api, NULL);
}

wf_status wf_device_sync(void)
{
    wf_status status = WF_OK;
    for (wf_device_api api = WF_CUDA; api <= WF_OPENCL; api++) {
        wf_rt_device *device = current_if_open(api);
        if (device && !device->driver->finish(device, device->handles.stream))
            status = wf_last_status();
        wf_rt_device_drop(device);
    }
    return status;
}

static wf_rt_lane *take_side_lane(wf_rt_device *device)
{
    wf_rt_lane *lane = device->idle_lanes;
    if (lane) {
        device->idle_lanes = lane->next;
        return lane;
    }
    lane = wf_rt_device_record(sizeof *lane);
    if (lane && device->driver->create_stream(device, &lane->stream))
        return lane;
    free(lane);
    return NULL;
}

/* A run stays on the device that it began with, whatever is chosen meanwhile. */
static wf_rt_lane *add_lane(wf_rt_run *run, wf_device_api api)
{
    wf_rt_lane *others = atomic_load(&run->lanes), *fellow = others;
    while (fellow && fellow->device->driver != drivers[api])
        fellow = fellow->next;
    wf_rt_device *device = fellow ? fellow->device : ensure_current(api);
    if (!device)
        return NULL;
    wf_rt_lane *lane = fellow ? take_side_lane(device) : wf_rt_device_record(sizeof *lane);
    if (lane) {
        *lane =
            (wf_rt_lane){others, pthread_self(), hold(device), fellow ? lane->stream : device->handles.stream, false};
        atomic_store(&run->lanes, lane);
    }
    return lane;
}

wf_rt_lane *wf_rt_lane_of(wf_rt_run *run, wf_device_api api)
{
    for (wf_rt_lane *lane = atomic_load(&run->lanes); lane; lane = lane->next)
        if (pthread_equal(lane->thread, pthread_self()) && lane->device->driver == drivers[api])
            return lane;
    wf_rt_enter(WF_RT_DEVICES_MUTEX);
    wf_rt_lane *lane = add_lane(run, api);
    wf_rt_leave(WF_RT_DEVICES_MUTEX);
    if (!lane || wf_rt_lane_is_main(lane))
        return lane;
    /* Earlier runs may still be working on this one's arguments. */
    return drivers[api]->finish(lane->device, lane->device->handles.stream) ? lane : NULL;
}
