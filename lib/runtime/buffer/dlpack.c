#include "runtime/buffer.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/threads.h"
#include "runtime/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/dlpack.h>

/* DLPack's binary interface, which the runtime spells out so as to need no header but its own. */
enum { MAJOR_VERSION = 1 };
enum { FLAG_READ_ONLY = 1 };
enum { ON_CPU = 1, ON_PINNED_HOST = 3 };
enum { CODE_INT, CODE_UINT, CODE_FLOAT, CODE_BOOL = 6 };

typedef struct Tensor {
    char *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *extents, *strides; /* the strides count elements, and are null in a dense tensor */
    uint64_t byte_offset;
} Tensor;

typedef struct DLManagedTensor {
    Tensor tensor;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
} Legacy;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    Tensor tensor;
} Versioned;

#define REFUSE(...) (wf_rt_set_error(WF_ERROR_ARGUMENT, __VA_ARGS__), NULL)

static uint8_t code_of(wf_type type)
{
    static const uint8_t codes[] = {
        [CLASS_BOOL] = CODE_BOOL, [CLASS_UINT] = CODE_UINT, [CLASS_INT] = CODE_INT, [CLASS_FLOAT] = CODE_FLOAT};
    return codes[type_info(type)->kind];
}

static wf_buffer *wrap(const Tensor *tensor)
{
    if (tensor->device_type != ON_CPU && tensor->device_type != ON_PINNED_HOST)
        return REFUSE("the DLPack tensor is on device type %d, not in the host's memory; see wf_buffer_wrap_device",
                      tensor->device_type);
    wf_type type = 1;
    while (is_public_type(type) && (code_of(type) != tensor->code || 8 * wf_type_size(type) != tensor->bits))
        type++;
    if (!is_public_type(type) || tensor->lanes != 1)
        return REFUSE("no wf_type matches the DLPack type with code %d, %d bits and %d lanes", tensor->code,
                      tensor->bits, tensor->lanes);
    if (tensor->rank < 0 || tensor->rank > WF_MAX_RANK)
        return REFUSE("the DLPack tensor has %d axes, and a buffer has 0 to %d", tensor->rank, WF_MAX_RANK);
    wf_dimension dimensions[WF_MAX_RANK];
    int64_t dense = 1;
    for (int d = 0, axis = tensor->rank - 1; axis >= 0; d++, axis--) {
        int64_t extent = tensor->extents[axis], stride = tensor->strides ? tensor->strides[axis] : dense;
        if (extent < 0 || extent > INT32_MAX)
            return REFUSE("axis %d of the DLPack tensor has the extent %" PRId64 ", and a buffer's are from 0 to %d",
                          axis, extent, INT32_MAX);
        dimensions[d] = (wf_dimension){0, (int32_t)extent, stride};
        if (__builtin_mul_overflow(dense, extent, &dense))
            dense = INT64_MAX;
    }
    return wf_buffer_wrap(tensor->data ? tensor->data + tensor->byte_offset : NULL, type, tensor->rank, dimensions);
}

/* The buffer's storage gets a block whose release hands the tensor back. */
static wf_buffer *keep_alive(wf_buffer *buffer, wf_allocator owner)
{
    wf_rt_block *block = buffer ? calloc(1, sizeof *block) : NULL;
    if (block) {
        block->allocator = owner;
        buffer->storage->block = block;
        return buffer;
    }
    if (buffer)
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a buffer");
    wf_buffer_free(buffer);
    owner.release(owner.user, NULL, 0);
    return NULL;
}

static void release_versioned(void *user, void *memory, size_t bytes)
{
    Versioned *tensor = user;
    (void)memory, (void)bytes;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

static void release_legacy(void *user, void *memory, size_t bytes)
{
    Legacy *tensor = user;
    (void)memory, (void)bytes;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

wf_buffer *wf_buffer_from_dlpack(Versioned *tensor)
{
    if (!tensor)
        return REFUSE("the DLPack tensor is null");
    wf_buffer *buffer = tensor->major == MAJOR_VERSION
                            ? wrap(&tensor->tensor)
                            : REFUSE("the tensor is of DLPack %" PRIu32 ", not %d", tensor->major, MAJOR_VERSION);
    if (buffer)
        buffer->storage->is_read_only = tensor->flags & FLAG_READ_ONLY;
    return keep_alive(buffer, (wf_allocator){.release = release_versioned, .user = tensor});
}

wf_buffer *wf_buffer_from_legacy_dlpack(Legacy *tensor)
{
    if (!tensor)
        return REFUSE("the DLPack tensor is null");
    return keep_alive(wrap(&tensor->tensor), (wf_allocator){.release = release_legacy, .user = tensor});
}

/* Both forms of one exported tensor, of which the caller gets one. */
typedef struct Export {
    Versioned versioned;
    Legacy legacy;
    wf_buffer *view;
    int64_t extents[WF_MAX_RANK], strides[WF_MAX_RANK];
} Export;

/* A tensor's holder reads and writes the memory without telling, as the owner of wrapped memory does. */
static void count_exports(wf_rt_storage *storage, int change)
{
    if (!storage)
        return;
    wf_rt_enter(WF_RT_STORAGE_MUTEX);
    if (storage->exports == 0)
        storage->unexported_owner = storage->owner;
    storage->exports += change;
    storage->owner = storage->exports ? WF_RT_USER_ON_HOST : storage->unexported_owner;
    wf_rt_leave(WF_RT_STORAGE_MUTEX);
}

static void end_export(Export *export)
{
    count_exports(export->view->storage, -1);
    wf_buffer_free(export->view);
    free(export);
}

static void delete_versioned(Versioned *self)
{
    end_export(self->manager);
}

static void delete_legacy(Legacy *self)
{
    end_export(self->manager);
}

static Export *begin_export(wf_buffer *buffer)
{
    if (!buffer)
        return REFUSE("the buffer for a DLPack tensor is null");
    if (buffer->storage && buffer->storage->owner == WF_RT_USER_ON_DEVICE)
        return REFUSE("the buffer wraps a device's memory, which a tensor on the host cannot share; export a copy");
    const wf_buffer *whole = buffer->storage ? &buffer->storage->whole : buffer;
    bool is_read_only = wf_rt_is_read_only(buffer);
    if (wf_rt_buffer_to_host(whole, is_read_only ? WF_RT_READ : WF_RT_READ | WF_RT_WRITE) != WF_OK)
        return NULL;
    Export *export = malloc(sizeof *export);
    if (!export || !(export->view = wf_rt_new_reference(buffer))) {
        free(export);
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a DLPack tensor");
        return NULL;
    }
    count_exports(buffer->storage, 1);
    for (int d = 0, axis = buffer->rank - 1; axis >= 0; d++, axis--) {
        export->extents[axis] = buffer->dim[d].extent;
        export->strides[axis] = buffer->dim[d].stride;
    }
    Tensor tensor = {.data = buffer->host,
                     .device_type = ON_CPU,
                     .rank = buffer->rank,
                     .code = code_of(buffer->type),
                     .bits = (uint8_t)(8 * wf_type_size(buffer->type)),
                     .lanes = 1,
                     .extents = export->extents,
                     .strides = export->strides};
    export->versioned = (Versioned){.major = MAJOR_VERSION,
                                    .manager = export,
                                    .deleter = delete_versioned,
                                    .flags = is_read_only ? FLAG_READ_ONLY : 0,
                                    .tensor = tensor};
    export->legacy = (Legacy){.manager = export, .deleter = delete_legacy, .tensor = tensor};
    return export;
}

Versioned *wf_buffer_to_dlpack(wf_buffer *buffer)
{
    Export *export = begin_export(buffer);
    return export ? &export->versioned : NULL;
}

Legacy *wf_buffer_to_legacy_dlpack(wf_buffer *buffer)
{
    if (wf_rt_is_read_only(buffer))
        return REFUSE("the buffer is read-only, which a tensor of DLPack before version 1 cannot say");
    Export *export = begin_export(buffer);
    return export ? &export->legacy : NULL;
}
