#include "runtime/buffer/mirror.h"

#include "runtime/buffer/boxes.h"
#include "runtime/memory.h"

#include <stdlib.h>

enum { HOST, DEVICE, SIDES };

/* An element is as aligned on the device as it is on the host, up to this. */
enum { ALIGNMENT = 64 };

/* Every view is a box in the whole's axes, when these are in the order of memory and go up. */
typedef struct wf_rt_mirror {
    pthread_mutex_t mutex;
    wf_rt_transfer whole;      /* from its lowest element */
    bool is_exact;             /* or else the whole's strides are tangled, and a view's box may hold other elements */
    wf_rt_device_block *block; /* with a reference to its device; or null */
    wf_rt_boxes stale[SIDES];
} Mirror;

typedef struct wf_rt_loan {
    struct wf_rt_loan *next;
    const wf_buffer *buffer;
} Loan;

static void find_axes(Mirror *mirror, const wf_buffer *buffer)
{
    int order[WF_MAX_RANK];
    wf_rt_memory_order(buffer, order);
    int64_t size = (int64_t)wf_type_size(buffer->type), reach = 0;
    wf_rt_transfer *whole = &mirror->whole;
    *whole = (wf_rt_transfer){.host = (char *)wf_rt_span_of(buffer).first, .element_bytes = size};
    mirror->is_exact = true;
    for (int i = 0; i < buffer->rank; i++) {
        int64_t extent = buffer->dim[order[i]].extent, stride = llabs(buffer->dim[order[i]].stride) * size;
        if (extent == 1 || stride == 0)
            continue;
        bool is_tangled = stride <= reach;
        reach += stride * (extent - 1);
        if (is_tangled) {
            mirror->is_exact = false;
            whole->rank = 0;
            extent = reach / size + 1;
            stride = size;
        }
        whole->axes[whole->rank++] = (struct wf_rt_transfer_axis){extent, stride, stride};
    }
}

static wf_rt_box box_of(const Mirror *mirror, const wf_buffer *view)
{
    wf_rt_span span = wf_rt_span_of(view);
    uintptr_t start = (uintptr_t)mirror->whole.host;
    int64_t first = (int64_t)(span.first - start), last = (int64_t)(span.last - start);
    wf_rt_box box = {0};
    for (int d = mirror->whole.rank - 1; d >= 0; d--) {
        int64_t stride = mirror->whole.axes[d].host_stride;
        box.first[d] = first / stride;
        box.last[d] = last / stride;
        first %= stride;
        last %= stride;
    }
    return box;
}

static void delete_mirror(Mirror *mirror)
{
    free(mirror->stale[HOST].at);
    free(mirror->stale[DEVICE].at);
    pthread_mutex_destroy(&mirror->mutex);
    free(mirror);
}

static Mirror *new_mirror(const wf_buffer *whole, int stale_side)
{
    Mirror *mirror = wf_rt_device_record(sizeof *mirror);
    if (!mirror)
        return NULL;
    pthread_mutex_init(&mirror->mutex, NULL);
    find_axes(mirror, whole);
    wf_rt_box all = box_of(mirror, whole);
    if (!wf_rt_boxes_prepare(&mirror->stale[stale_side], &all)) {
        delete_mirror(mirror);
        return NULL;
    }
    wf_rt_boxes_add(&mirror->stale[stale_side], &all);
    return mirror;
}

static Mirror *mirror_of(wf_rt_storage *storage)
{
    Mirror *known = atomic_load(&storage->mirror), *made = known ? NULL : new_mirror(&storage->whole, DEVICE);
    if (!made)
        return known;
    if (atomic_compare_exchange_strong(&storage->mirror, &known, made))
        return made;
    delete_mirror(made);
    return known;
}

static bool fetch(const Mirror *mirror, int side, const wf_rt_box *box)
{
    wf_rt_transfer part = mirror->whole;
    for (int d = 0; d < part.rank; d++) {
        part.host += box->first[d] * part.axes[d].host_stride;
        part.device += box->first[d] * part.axes[d].device_stride;
        part.axes[d].extent = box->last[d] - box->first[d] + 1;
    }
    wf_rt_device *device = mirror->block->device;
    return wf_rt_transfer_box(device, device->handles.stream, side == DEVICE, part);
}

/* The caller holds the mirror's mutex, here and below. A failure leaves the record as it was. */
static bool update(const wf_buffer *view, int side, int access)
{
    Mirror *mirror = view->storage->mirror;
    wf_rt_boxes *here = &mirror->stale[side], *there = &mirror->stale[!side];
    wf_rt_box box = box_of(mirror, view), part;
    if (!wf_rt_boxes_prepare(here, &box) || !wf_rt_boxes_prepare(there, &box))
        return false;
    if (access & WF_RT_READ || !mirror->is_exact)
        for (size_t i = 0; i < here->count; i++)
            if (wf_rt_boxes_meet(&here->at[i], &box, &part) && !fetch(mirror, side, &part))
                return false;
    if (access & WF_RT_WRITE)
        wf_rt_boxes_add(there, &box);
    /* The user's own kernels may change their memory at any time, so a copy of it is never known to be current. */
    if (access & WF_RT_WRITE || side == DEVICE || view->storage->owner != WF_RT_USER_ON_DEVICE)
        wf_rt_boxes_remove(here, &box);
    return true;
}

static void detach(wf_rt_storage *storage)
{
    Mirror *mirror = storage->mirror;
    wf_rt_device_block *block = mirror->block;
    wf_rt_device *device = block->device;
    mirror->block = NULL;
    if (storage->owner == WF_RT_USER_ON_DEVICE) {
        device->driver->finish(device, device->handles.stream);
        if (device->driver->give_back)
            device->driver->give_back(block);
        free(block);
    } else {
        block->is_busy = true;
        block->stream = device->handles.stream;
        wf_rt_device_give(block);
    }
    wf_rt_device_drop(device);
}

static void attach(Mirror *mirror, wf_rt_device_block *block, size_t offset)
{
    atomic_fetch_add(&block->device->references, 1);
    mirror->block = block;
    mirror->whole.device = block->address + offset;
}

static size_t span_bytes(const wf_buffer *buffer)
{
    wf_rt_span span = wf_rt_span_of(buffer);
    return span.last - span.first + 1;
}

static bool move_to(wf_rt_storage *storage, wf_rt_device *device)
{
    Mirror *mirror = storage->mirror;
    if (mirror->block && mirror->block->device == device)
        return true;
    if (storage->owner == WF_RT_USER_ON_DEVICE)
        return WF_RT_FAIL(WF_ERROR_ARGUMENT,
                          "a buffer wraps the memory of another device or context than the current "
                          "%s one",
                          device->driver->name);
    if (mirror->block) {
        if (!update(&storage->whole, HOST, WF_RT_READ | WF_RT_WRITE))
            return false;
        detach(storage);
    }
    size_t offset = (uintptr_t)mirror->whole.host % ALIGNMENT;
    wf_rt_device_block *block =
        wf_rt_device_take(device, device->handles.stream, false, (int64_t)(offset + span_bytes(&storage->whole)));
    if (!block)
        return WF_RT_FAIL(wf_last_status(), "a buffer cannot go to the device: %s", wf_last_error());
    attach(mirror, block, offset);
    /* Any stream may be the first to use it. */
    return !block->is_busy || device->driver->finish(device, block->stream);
}

static bool may_access(const wf_buffer *buffer, int access)
{
    return !(access & WF_RT_WRITE && wf_rt_is_read_only(buffer)) ||
           WF_RT_FAIL(WF_ERROR_ARGUMENT, "the buffer is of a read-only DLPack tensor, and cannot be written");
}

bool wf_rt_reach(const wf_buffer *buffer, wf_rt_device *device, int access, char **address)
{
    if (!may_access(buffer, access))
        return false;
    if (!buffer->storage)
        return WF_RT_FAIL(WF_ERROR_ARGUMENT, "the buffer of an extern stage cannot go to a device; wrap its data");
    Mirror *mirror = mirror_of(buffer->storage);
    if (!mirror)
        return false;
    /* What the host has fetched may be written through a tensor at any time. */
    if (!device && buffer->storage->exports)
        access |= WF_RT_WRITE;
    pthread_mutex_lock(&mirror->mutex);
    bool reached = (!device || move_to(buffer->storage, device)) && update(buffer, device ? DEVICE : HOST, access);
    if (reached)
        *address = device ? mirror->whole.device + ((char *)buffer->host - mirror->whole.host) : buffer->host;
    pthread_mutex_unlock(&mirror->mutex);
    return reached;
}

wf_status wf_rt_buffer_to_host(const wf_buffer *buffer, int access)
{
    char *address;
    if (!may_access(buffer, access) || wf_rt_settle(buffer) != WF_OK)
        return wf_last_status();
    if (!wf_rt_has_mirror(buffer) || wf_rt_buffer_is_empty(buffer) || wf_rt_reach(buffer, NULL, access, &address))
        return WF_OK;
    return wf_last_status();
}

static bool note_loan(wf_rt_run *run, const wf_buffer *buffer)
{
    wf_rt_enter(WF_RT_DEVICE_POOL_MUTEX);
    Loan *loan = run->loans;
    while (loan && loan->buffer != buffer)
        loan = loan->next;
    if (!loan && (loan = wf_rt_device_record(sizeof *loan))) {
        *loan = (Loan){run->loans, buffer};
        run->loans = loan;
    }
    wf_rt_leave(WF_RT_DEVICE_POOL_MUTEX);
    return loan != NULL;
}

bool wf_rt_lend(wf_rt_run *run, const wf_buffer *buffer, wf_rt_device *device, int access, char **address)
{
    bool is_away = buffer->storage && buffer->storage->owner == (device ? WF_RT_USER_ON_HOST : WF_RT_USER_ON_DEVICE);
    return (!is_away || note_loan(run, buffer)) && wf_rt_reach(buffer, device, access, address);
}

static bool take_home(const wf_buffer *view, int access)
{
    Mirror *mirror = view->storage->mirror;
    if (!mirror)
        return true;
    pthread_mutex_lock(&mirror->mutex);
    bool updated = update(view, view->storage->owner == WF_RT_USER_ON_DEVICE ? DEVICE : HOST, access);
    pthread_mutex_unlock(&mirror->mutex);
    return updated;
}

/* Results come home before the user's side is marked as the newest, since views may overlap. A failed run's do not. */
void wf_rt_return_loans(wf_rt_run *run)
{
    for (const Loan *loan = run->loans; loan; loan = loan->next)
        if (wf_rt_status(run) == WF_OK && !take_home(loan->buffer, WF_RT_READ))
            wf_rt_blame(run, NULL);
    for (Loan *loan = run->loans, *next; loan; loan = next) {
        next = loan->next;
        if (!take_home(loan->buffer, WF_RT_WRITE))
            wf_rt_blame(run, NULL);
        free(loan);
    }
}

bool wf_rt_mirror_borrow(wf_buffer *buffer, wf_rt_device *device, wf_device_pointer data)
{
    wf_rt_device_block *block = wf_rt_device_record(sizeof *block);
    Mirror *mirror = block ? new_mirror(buffer, HOST) : NULL;
    if (mirror) {
        *block = (wf_rt_device_block){.device = device, .bytes = span_bytes(buffer)};
        if (device->driver->borrow(block, data, (size_t)((char *)buffer->host - mirror->whole.host))) {
            attach(mirror, block, 0);
            buffer->storage->owner = WF_RT_USER_ON_DEVICE;
            buffer->storage->mirror = mirror;
            return true;
        }
        delete_mirror(mirror);
    }
    free(block);
    return false;
}

void wf_rt_mirror_free(wf_rt_storage *storage)
{
    Mirror *mirror = storage->mirror;
    if (!storage->block || !storage->block->memory || storage->owner == WF_RT_USER_ON_DEVICE)
        take_home(&storage->whole, WF_RT_READ);
    if (mirror->block)
        detach(storage);
    delete_mirror(mirror);
}
