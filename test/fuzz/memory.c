#include "memory.h"

#include "sketch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64, LARGEST_ALLOCATION = 1 << 30 };

static bool guards_end;

void give_up(const char *what)
{
    perror(what);
    _exit(2);
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        give_up("cannot map memory");
    return memory;
}

static int poison(void)
{
    return guards_end ? 0xA5 : 0x5B;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

static void *map_guarded(size_t size)
{
    size_t page = page_size(), usable = round_up(size, page);
    char *pages = size > LARGEST_ALLOCATION
                      ? MAP_FAILED
                      : mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, usable, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    return memset(pages + page + (guards_end ? usable - size : 0), poison(), size);
}

static char *page_of(void *memory)
{
    return (char *)memory - (uintptr_t)memory % page_size();
}

static void *allocate(void *user, size_t size)
{
    (void)user;
    return map_guarded(round_up(size, ALIGNMENT));
}

static void release(void *user, void *memory, size_t size)
{
    (void)user;
    munmap(page_of(memory) - page_size(), round_up(size, page_size()) + 2 * page_size());
}

void guard_memory(bool at_end)
{
    guards_end = at_end;
    wf_set_allocator(&(wf_allocator){.allocate = allocate, .release = release});
}

/* The dimension that is at that place in memory, from the innermost. */
static int dimension_at(const Shape *shape, int place)
{
    if (shape->layout == LAYOUT_PACKED)
        return (place + shape->rank - 1) % shape->rank;
    return shape->layout == LAYOUT_TRANSPOSED && shape->rank > 1 && place < 2 ? 1 - place : place;
}

Array array_new(Shape shape)
{
    wf_dimension dims[WF_MAX_RANK];
    int64_t stride = shape.layout == LAYOUT_MIRRORED ? 2 : 1, span = 1, origin = 0;
    bool is_empty = false;
    for (int place = 0; place < shape.rank; place++) {
        int dim = dimension_at(&shape, place), extent = shape.region.extent[dim];
        bool backwards =
            shape.layout == LAYOUT_MIRRORED ? dim == 0 : shape.layout == LAYOUT_FLIPPED && dim == shape.rank - 1;
        dims[dim] = (wf_dimension){shape.region.min[dim], extent, backwards ? -stride : stride};
        span += (extent - 1) * stride;
        origin += backwards ? (extent - 1) * stride : 0;
        stride = stride * (extent ? extent : 1) + (shape.layout == LAYOUT_PADDED ? 3 : 0);
        is_empty |= extent <= 0;
    }
    size_t element = wf_type_size(shape.type);
    Array array = {.shape = shape, .size = is_empty ? 0 : (size_t)span * element};
    array.bytes = map_guarded(array.size);
    if (array.bytes)
        array.buffer =
            wf_buffer_wrap(array.bytes + (is_empty ? 0 : (size_t)origin * element), shape.type, shape.rank, dims);
    if (!array.buffer)
        give_up("cannot make a buffer");
    return array;
}

/* Sets the coordinates of the element with that number. False if there is none. */
static bool locate(const Shape *shape, int64_t number, int32_t *point)
{
    for (int dim = 0; dim < shape->rank; dim++) {
        if (shape->region.extent[dim] <= 0)
            return false;
        point[dim] = shape->region.min[dim] + (int32_t)(number % shape->region.extent[dim]);
        number /= shape->region.extent[dim];
    }
    return number == 0;
}

static int fraction_bits(wf_type type)
{
    return type == WF_F16 ? 10 : type == WF_F32 ? 23 : 52;
}

/* Floats have sizes from 1/2 to 128. Some integers are tiny or extreme, to make ties and overflows. */
static uint64_t sample(wf_type type, uint64_t hash)
{
    int bits = (int)wf_type_size(type) * 8;
    uint64_t sign = (uint64_t)1 << (bits - 1), choice = scramble(hash) % 8;
    if (type == WF_BOOL)
        return hash & 1;
    if (type < WF_F16)
        return choice > 1 ? hash : hash % 5 - 2 + (choice ? sign : 0);
    uint64_t one = (uint64_t)1 << fraction_bits(type), half = sign / 2 - 2 * one;
    return (hash & (sign | (one - 1))) | (half + choice * one);
}

void array_fill(const Array *array, const char *name)
{
    uint64_t seed = 0;
    for (; *name; name++)
        seed = scramble(seed + (unsigned char)*name);
    int32_t point[WF_MAX_RANK];
    for (int64_t number = 0; locate(&array->shape, number, point); number++) {
        uint64_t hash = seed;
        for (int dim = 0; dim < array->shape.rank; dim++)
            hash = scramble(hash + (uint32_t)point[dim]);
        uint64_t value = sample(array->shape.type, hash);
        memcpy(wf_buffer_element(array->buffer, point), &value, wf_type_size(array->shape.type));
    }
    mprotect(page_of(array->bytes), round_up(array->size, page_size()), PROT_READ);
}

/* All NaNs read alike. */
static uint64_t bits_at(const Array *array, const int32_t *point)
{
    wf_type type = array->shape.type;
    uint64_t bits = 0, size_mask = UINT64_MAX >> (65 - 8 * wf_type_size(type));
    memcpy(&bits, wf_buffer_element(array->buffer, point), wf_type_size(type));
    bool is_nan = type >= WF_F16 && (bits & size_mask) > size_mask >> fraction_bits(type) << fraction_bits(type);
    return is_nan ? size_mask : bits;
}

bool array_matches(const Array *actual, const Array *expected, char *message, size_t size)
{
    int32_t point[WF_MAX_RANK] = {0};
    for (int64_t number = 0; locate(&actual->shape, number, point); number++) {
        if (bits_at(actual, point) != bits_at(expected, point)) {
            snprintf(message, size, "at (%d, %d, %d) it has 0x%" PRIx64 " for 0x%" PRIx64, point[0], point[1], point[2],
                     bits_at(actual, point), bits_at(expected, point));
            return false;
        }
        memset(wf_buffer_element(actual->buffer, point), poison(), wf_type_size(actual->shape.type));
    }
    for (size_t i = 0; i < actual->size; i++) {
        if (actual->bytes[i] != poison()) {
            snprintf(message, size, "byte %zu, which lies between elements, was written", i);
            return false;
        }
    }
    return true;
}
