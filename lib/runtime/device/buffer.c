/* The functions of weft/device.h that take or make a buffer. */
#include "runtime/buffer/mirror.h"
#include "runtime/threads.h"

/* The promise to use the accessors cannot be made for a tensor, so the host's elements stay the newest. */
static bool track(const wf_buffer *buffer, int access)
{
    wf_rt_storage *storage = buffer->storage;
    wf_rt_enter(WF_RT_STORAGE_MUTEX);
    bool is_exported = storage->exports > 0;
    if (is_exported)
        storage->unexported_owner = WF_RT_TRACKED;
    else if (storage->owner == WF_RT_USER_ON_HOST)
        storage->owner = WF_RT_TRACKED;
    wf_rt_leave(WF_RT_STORAGE_MUTEX);
    return !is_exported || access & WF_RT_WRITE || wf_rt_buffer_to_host(buffer, WF_RT_READ) == WF_OK;
}

static wf_status place(const wf_buffer *buffer, wf_device_api api, int access, wf_device_pointer *data)
{
    if (!buffer || !data)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s is null",
                               buffer ? "the place for a device pointer" : "the buffer for a device");
    if (wf_rt_settle(buffer) != WF_OK)
        return wf_last_status();
    wf_rt_device *device = wf_rt_device_current(api);
    char *address = NULL;
    bool reached = device && (wf_rt_buffer_is_empty(buffer) ||
                              (wf_rt_reach(buffer, device, access, &address) && track(buffer, access)));
    if (reached)
        *data = address ? device->driver->locate(address) : (wf_device_pointer){0};
    wf_status status = reached ? WF_OK : wf_last_status();
    wf_rt_device_drop(device);
    return status;
}

wf_status wf_buffer_device_data(wf_buffer *buffer, wf_device_api api, wf_device_pointer *data)
{
    return place(buffer, api, WF_RT_READ | WF_RT_WRITE, data);
}

wf_status wf_buffer_const_device_data(const wf_buffer *buffer, wf_device_api api, wf_device_pointer *data)
{
    return place(buffer, api, WF_RT_READ, data);
}

wf_status wf_buffer_to_device(const wf_buffer *buffer, wf_device_api api)
{
    return place(buffer, api, WF_RT_READ, &(wf_device_pointer){0});
}

wf_status wf_buffer_to_host(const wf_buffer *buffer)
{
    return buffer ? wf_rt_buffer_to_host(buffer, WF_RT_READ)
                  : wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_buffer_to_host: the buffer is null");
}

static bool borrow(wf_buffer *buffer, wf_rt_device *device, wf_device_pointer data)
{
    if (data.address % wf_type_size(buffer->type))
        return WF_RT_FAIL(WF_ERROR_ARGUMENT, "the data is not aligned for %s", wf_type_name(buffer->type));
    return wf_rt_buffer_is_empty(buffer) || wf_rt_mirror_borrow(buffer, device, data);
}

wf_buffer *wf_buffer_wrap_device(wf_device_api api, wf_device_pointer data, wf_type type, int rank,
                                 const wf_dimension *dimensions)
{
    wf_rt_device *device = wf_rt_device_current(api);
    wf_buffer *buffer = device ? wf_rt_buffer_new_strided(type, rank, dimensions) : NULL;
    if (buffer && !borrow(buffer, device, data)) {
        wf_rt_set_error(wf_last_status(), "wf_buffer_wrap_device: %s", wf_last_error());
        wf_buffer_free(buffer);
        buffer = NULL;
    }
    wf_rt_device_drop(device);
    return buffer;
}
