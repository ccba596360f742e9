/* Copying a box between any layout on the host and any on the device, in few calls to the driver. */
#include "runtime/device.h"

typedef struct wf_rt_transfer_axis Axis;

/* Orders the axes as the device has them, each going up there, and leaves out those that move nowhere. */
static void sort_axes(wf_rt_transfer *box)
{
    int rank = 0;
    for (int d = 0; d < box->rank; d++) {
        Axis axis = box->axes[d];
        if (axis.extent == 1 || (axis.host_stride == 0 && axis.device_stride == 0))
            continue;
        if (axis.device_stride < 0) {
            box->host += (axis.extent - 1) * axis.host_stride;
            box->device += (axis.extent - 1) * axis.device_stride;
            axis = (Axis){axis.extent, -axis.host_stride, -axis.device_stride};
        }
        int place = rank++;
        for (; place > 0 && box->axes[place - 1].device_stride > axis.device_stride; place--)
            box->axes[place] = box->axes[place - 1];
        box->axes[place] = axis;
    }
    box->rank = rank;
}

static bool is_pitch(int64_t stride, int64_t width)
{
    return stride >= width && stride <= INT32_MAX;
}

/* Takes as many inner axes as one call can copy, and returns how many. */
static int gather_rows(const wf_rt_transfer *box, wf_rt_rows *rows)
{
    const Axis *axis = box->axes, *end = axis + box->rank;
    int64_t width = box->element_bytes;
    for (; axis < end && axis->host_stride == width && axis->device_stride == width; axis++)
        width *= axis->extent;
    Axis across = {1, width, width};
    if (axis < end && is_pitch(axis->host_stride, width) && is_pitch(axis->device_stride, width))
        for (across = *axis++; axis < end && axis->host_stride == across.host_stride * across.extent &&
                               axis->device_stride == across.device_stride * across.extent;
             axis++)
            across.extent *= axis->extent;
    *rows = (wf_rt_rows){box->host,     box->device,          (size_t)across.host_stride, (size_t)across.device_stride,
                         (size_t)width, (size_t)across.extent};
    return (int)(axis - box->axes);
}

static bool copy_directly(wf_rt_device *device, void *stream, bool to_device, const wf_rt_transfer *box)
{
    wf_rt_rows rows;
    int first = gather_rows(box, &rows);
    int64_t at[WF_MAX_RANK] = {0};
    bool queued = true;
    for (int d = first - 1; queued && d < box->rank;) {
        queued = device->driver->copy(device, stream, to_device, &rows);
        for (d = first; d < box->rank; d++) {
            Axis axis = box->axes[d];
            int64_t step = at[d] + 1 < axis.extent ? 1 : -at[d];
            at[d] += step;
            rows.host += step * axis.host_stride;
            rows.device += step * axis.device_stride;
            if (at[d])
                break;
        }
    }
    return device->driver->finish(device, stream) && queued;
}

static wf_buffer host_side(const wf_rt_transfer *box)
{
    static const wf_type by_size[] = {[1] = WF_U8, [2] = WF_U16, [4] = WF_U32, [8] = WF_U64};
    wf_buffer side = {.host = box->host, .type = by_size[box->element_bytes], .rank = box->rank};
    for (int d = 0; d < box->rank; d++)
        side.dim[d] = (wf_dimension){0, (int32_t)box->axes[d].extent, box->axes[d].host_stride / box->element_bytes};
    return side;
}

/* The host rearranges elements far faster than a driver copies them one by one. */
static bool copy_staged(wf_rt_device *device, void *stream, bool to_device, const wf_rt_transfer *box)
{
    wf_rt_transfer staged = *box;
    int64_t bytes = box->element_bytes;
    for (Axis *axis = staged.axes; axis < staged.axes + staged.rank; bytes *= axis++->extent)
        axis->host_stride = bytes;
    wf_rt_device_block *block = wf_rt_device_take(device, stream, true, bytes);
    if (!block)
        return false;
    staged.host = block->address;
    wf_buffer given = host_side(box), stage = host_side(&staged);
    bool copied = to_device ? wf_buffer_copy(&stage, &given) == WF_OK && copy_directly(device, stream, true, &staged)
                            : copy_directly(device, stream, false, &staged) && wf_buffer_copy(&given, &stage) == WF_OK;
    wf_rt_device_give(block);
    return copied;
}

bool wf_rt_transfer_box(wf_rt_device *device, void *stream, bool to_device, wf_rt_transfer box)
{
    sort_axes(&box);
    bool is_staged =
        box.rank && box.axes[0].device_stride == box.element_bytes && box.axes[0].host_stride != box.element_bytes;
    if (!(is_staged ? copy_staged : copy_directly)(device, stream, to_device, &box))
        return false;
    int64_t bytes = box.element_bytes;
    for (int d = 0; d < box.rank; d++)
        bytes *= box.axes[d].extent;
    if (to_device) {
        WF_RT_COUNT(copies_to_device, 1);
        WF_RT_COUNT(bytes_to_device, bytes);
    } else {
        WF_RT_COUNT(copies_to_host, 1);
        WF_RT_COUNT(bytes_to_host, bytes);
    }
    return true;
}
