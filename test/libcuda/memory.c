/* Allocations and copies. A device address has an allocation's number above an offset, and is none of the host's. */
#include "libcuda/driver.h"

#include <stdlib.h>
#include <string.h>

enum { OFFSET_BITS = 36, FIRST_NUMBER = 1 << 18, NUMBERS = 1 << 18, POISON = 0xA5 };

typedef struct Allocation {
    Handle handle;
    char *bytes;
    size_t size;
} Allocation;

/* Numbers come round slowly, so that a stale address stays invalid. */
static Allocation *numbered[NUMBERS];
static uint64_t last_number;

static Allocation *allocation_at(uint64_t address)
{
    uint64_t number = (address >> OFFSET_BITS) - FIRST_NUMBER;
    return number < NUMBERS ? numbered[number] : NULL;
}

static uint64_t offset_of(uint64_t address)
{
    return address & (((uint64_t)1 << OFFSET_BITS) - 1);
}

char *device_bytes(const Context *context, uint64_t address, uint64_t count)
{
    const Allocation *allocation = allocation_at(address);
    if (!allocation || allocation->handle.context != context || count > allocation->size ||
        offset_of(address) > allocation->size - count)
        return NULL;
    return allocation->bytes + offset_of(address);
}

static int allocate(HandleKind kind, size_t size, Allocation **result)
{
    if (!size)
        return mistake(CU_INVALID_VALUE, "an allocation has no bytes");
    enum { PAGE = 4096 };
    void *bytes = NULL;
    if (size > DEVICE_BYTES - current_context()->bytes_held || posix_memalign(&bytes, PAGE, size) != 0)
        return CU_OUT_OF_MEMORY;
    *result = handle_new(kind, sizeof **result);
    (*result)->bytes = memset(bytes, POISON, size);
    (*result)->size = size;
    current_context()->bytes_held += size;
    return CU_SUCCESS;
}

static int allocate_on_device(uint64_t *address, size_t size)
{
    while (numbered[++last_number % NUMBERS])
        continue;
    *address = (FIRST_NUMBER + last_number % NUMBERS) << OFFSET_BITS;
    return allocate(HANDLE_MEMORY, size, &numbered[last_number % NUMBERS]);
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes)
{
    CALL(NEEDS_CONTEXT, allocate_on_device(address, bytes));
}

static int allocate_pinned(void **memory, size_t size)
{
    Allocation *allocation = NULL;
    int status = allocate(HANDLE_PINNED, size, &allocation);
    *memory = allocation ? allocation->bytes : NULL;
    return status;
}

int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    (void)flags;
    CALL(NEEDS_CONTEXT, allocate_pinned(memory, bytes));
}

/* As the real ones do, both ways of freeing wait for the device. */
static int release(Allocation *allocation)
{
    finish_all_streams();
    allocation->handle.context->bytes_held -= allocation->size;
    free(allocation->bytes);
    handle_free(&allocation->handle);
    return CU_SUCCESS;
}

static int release_on_device(uint64_t address)
{
    Allocation *allocation = allocation_at(address);
    if (!allocation || offset_of(address))
        return mistake(CU_INVALID_VALUE, "%#lx starts no device allocation", address);
    release(allocation);
    numbered[(address >> OFFSET_BITS) - FIRST_NUMBER] = NULL;
    return CU_SUCCESS;
}

int cuMemFree_v2(uint64_t address)
{
    GIVE_BACK(release_on_device(address));
}

static Allocation *pinned_around(const void *memory)
{
    Handle *handle = handles_of(HANDLE_PINNED);
    while (handle && (uintptr_t)memory - (uintptr_t)((Allocation *)handle)->bytes >= ((Allocation *)handle)->size)
        handle = handle->next;
    return (Allocation *)handle;
}

static int release_pinned(void *memory)
{
    Allocation *allocation = pinned_around(memory);
    if (!allocation || allocation->bytes != memory)
        return mistake(CU_INVALID_VALUE, "%p starts no pinned allocation", memory);
    return release(allocation);
}

int cuMemFreeHost(void *memory)
{
    GIVE_BACK(release_pinned(memory));
}

typedef struct Rows {
    char *first;
    size_t pitch;
} Rows;

typedef struct Copy {
    Command work;
    Rows from, to;
    size_t width, height;
    char staged[];
} Copy;

static int run_copy(Command *work)
{
    const Copy *copy = (Copy *)work;
    for (size_t y = 0; y < copy->height; y++)
        memcpy(copy->to.first + y * copy->to.pitch, copy->from.first + y * copy->from.pitch, copy->width);
    return CU_SUCCESS;
}

static int locate(const CuCopy2D *request, const CuPlane *plane, Rows *rows)
{
    if (plane->pitch < plane->x_bytes + request->width_bytes || (request->height > 1 && plane->pitch > INT32_MAX))
        return mistake(CU_INVALID_VALUE, "a copy has rows of %zu bytes at a pitch of %zu", request->width_bytes,
                       plane->pitch);
    size_t start = plane->y * plane->pitch + plane->x_bytes;
    size_t span = (request->height - 1) * plane->pitch + request->width_bytes;
    *rows = (Rows){.pitch = plane->pitch};
    if (plane->memory == CU_MEMORY_DEVICE) {
        rows->first = device_bytes(current_context(), plane->device + start, span);
    } else if (plane->memory == CU_MEMORY_HOST && plane->host) {
        char *first = (char *)plane->host + start;
        const Allocation *pinned = pinned_around(first);
        rows->first = !pinned || pinned == pinned_around(first + span - 1) ? first : NULL;
    }
    return rows->first ? CU_SUCCESS : mistake(CU_INVALID_VALUE, "a copy of %zu bytes is out of bounds", span);
}

/* Pageable memory is read before the call returns, or written before it returns. Pinned memory is touched late. */
static int add_copy(const CuCopy2D *request, void *stream)
{
    Copy plain = {{.run = run_copy}, .width = request->width_bytes, .height = request->height};
    if (!plain.width || !plain.height)
        return CU_SUCCESS;
    if (locate(request, &request->from, &plain.from) || locate(request, &request->to, &plain.to))
        return CU_INVALID_VALUE;
    bool uploads = request->from.memory == CU_MEMORY_HOST, downloads = request->to.memory == CU_MEMORY_HOST;
    bool stages = uploads && !pinned_around(plain.from.first), waits = downloads && !pinned_around(plain.to.first);
    counts.uploads += uploads;
    counts.downloads += downloads;
    counts.pageable_copies += stages || waits;
    Copy *copy = take_memory(sizeof *copy + (stages ? plain.width * plain.height : 0));
    *copy = plain;
    if (stages) {
        copy->from = plain.to = (Rows){copy->staged, plain.width};
        run_copy(&plain.work);
    }
    int status = enqueue(stream, &copy->work);
    return status || !waits ? status : finish_stream(stream);
}

int cuMemcpy2DAsync_v2(const CuCopy2D *copy, void *stream)
{
    CALL(NEEDS_CONTEXT, add_copy(copy, stream));
}

static int copy_line(const void *host, uint64_t device, size_t bytes, bool uploads, void *stream)
{
    CuPlane near = {.memory = CU_MEMORY_HOST, .host = (void *)host, .pitch = bytes};
    CuPlane far = {.memory = CU_MEMORY_DEVICE, .device = device, .pitch = bytes};
    return cuMemcpy2DAsync_v2(&(CuCopy2D){uploads ? near : far, uploads ? far : near, bytes, 1}, stream);
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes, void *stream)
{
    return copy_line(from, to, bytes, true, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes, void *stream)
{
    return copy_line(to, from, bytes, false, stream);
}

/* From pageable memory, it returns once the data is staged. */
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes)
{
    begin_call(NEEDS_NOTHING, false);
    bool waits = pinned_around(from);
    end_call(CU_SUCCESS);
    int status = copy_line(from, to, bytes, true, NULL);
    return status || !waits ? status : cuStreamSynchronize(NULL);
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes)
{
    int status = copy_line(to, from, bytes, false, NULL);
    return status ? status : cuStreamSynchronize(NULL);
}
