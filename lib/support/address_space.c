#include "support/address_space.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Fields of /proc/self/statm, which counts in pages. */
enum { FIELD_SIZE = 0, FIELD_DATA = 5 };

enum { SAMPLE_BYTES = 64 << 10, LEAST_BYTES = 4 << 20, PLENTY_BYTES = 256 << 20 };

static size_t bytes_in_use(int field)
{
    char text[160] = "", *rest = text;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    size_t pages = 0;
    for (int i = 0; is_read && i <= field; i++)
        pages = strtoul(rest, &rest, 10);
    return pages * (size_t)getpagesize();
}

static size_t left_under(struct rlimit limit, int field)
{
    if (limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    size_t used = bytes_in_use(field);
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

size_t address_space_left(void)
{
    struct rlimit all, data;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return SIZE_MAX;
    size_t of_all = left_under(all, FIELD_SIZE), of_data = left_under(data, FIELD_DATA);
    return of_all < of_data ? of_all : of_data;
}

size_t address_space_for_thread(void)
{
    size_t left = address_space_left();
    if (left < 2 * (size_t)PLENTY_BYTES)
        mallopt(M_ARENA_MAX, 1);
    return left;
}

/* glibc gives a thread heaps of 64 MB, and needs twice that to make one. Failing that it maps whole pages for each
 * allocation, however small, so only trying shows how much there is. */
static bool heap_holds(size_t bytes)
{
    void *blocks = NULL;
    size_t taken = 0;
    for (void **block; taken < bytes && (block = malloc(SAMPLE_BYTES)); taken += SAMPLE_BYTES) {
        *block = blocks;
        blocks = block;
        if (malloc_usable_size(block) > SAMPLE_BYTES + (size_t)getpagesize() / 2)
            break;
    }
    for (void *next; blocks; blocks = next) {
        next = *(void **)blocks;
        free(blocks);
    }
    return taken >= bytes;
}

void address_space_require(Arena *arena, size_t bytes)
{
    size_t left = address_space_left();
    if (left < bytes + PLENTY_BYTES && (left < LEAST_BYTES || !heap_holds(bytes)))
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY,
                   "out of memory: the process's limit (ulimit -v or -d) leaves %zu MB, too little to compile this in",
                   left >> 20);
}
