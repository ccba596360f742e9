#include "runtime/memory.h"

#include "runtime/error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

/* Blocks that all began on a huge page's edge would fight over the same cache sets, so their starts are staggered. */
enum { STAGGER_BYTES = 5 << 10, STAGGER_STEPS = 16 };

static wf_allocator replacement;

wf_status wf_set_allocator(const wf_allocator *allocator)
{
    if (allocator && (!allocator->allocate || !allocator->release))
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_set_allocator: an allocator needs both allocate and release");
    replacement = allocator ? *allocator : (wf_allocator){0};
    return WF_OK;
}

bool wf_rt_allocator_is_replaced(void)
{
    return replacement.allocate != NULL;
}

static size_t round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* A system that overcommits would grant such a request, and kill the process when it used the memory. */
static bool exceeds_machine(size_t bytes)
{
    struct sysinfo machine;
    return sysinfo(&machine) == 0 && bytes / machine.mem_unit > machine.totalram + machine.totalswap;
}

static void *map_huge_pages(wf_rt_block *block)
{
    static atomic_uint turn;
    size_t stagger = (size_t)(atomic_fetch_add(&turn, 1) % STAGGER_STEPS) * STAGGER_BYTES;
    size_t used = stagger + block->bytes;
    if (exceeds_machine(used))
        return NULL;
    size_t length = round_up(used, HUGE_PAGE) + HUGE_PAGE;
    char *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    block->mapping = mapping;
    block->mapping_bytes = length;
    char *start = mapping + (round_up((uintptr_t)mapping, HUGE_PAGE) - (uintptr_t)mapping);
    /* A short tail stays on small pages. */
    size_t huge_bytes = round_up(used - HUGE_PAGE / 4, HUGE_PAGE);
    madvise(start, huge_bytes, MADV_HUGEPAGE);
    block->footprint = huge_bytes > used ? huge_bytes : used;
    return start + stagger;
}

wf_rt_block *wf_rt_block_new(size_t bytes)
{
    wf_rt_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (wf_rt_block){.bytes = bytes, .footprint = bytes, .allocator = replacement};
    if (block->allocator.allocate)
        block->memory = block->allocator.allocate(block->allocator.user, bytes);
    else if (bytes >= HUGE_PAGE / 2)
        block->memory = map_huge_pages(block);
    else
        block->memory = aligned_alloc(ALIGNMENT, round_up(bytes, ALIGNMENT));
    if (block->memory)
        return block;
    free(block);
    return NULL;
}

void wf_rt_blocks_free(wf_rt_block *first)
{
    for (wf_rt_block *block = first, *next; block; block = next) {
        next = block->next;
        if (block->allocator.release)
            block->allocator.release(block->allocator.user, block->memory, block->bytes);
        else if (block->mapping)
            munmap(block->mapping, block->mapping_bytes);
        else
            free(block->memory);
        free(block);
    }
}
