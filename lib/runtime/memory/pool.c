/* The memory pool: unused blocks, kept between runs in bins by size. */
#include "runtime/memory.h"
#include "runtime/threads.h"

/* Each doubling of the size has four bins, and a request may be served from the next two bins up. */
enum { SMALLEST = 256, BINS_PER_DOUBLING = 4, BIN_COUNT = 50 * BINS_PER_DOUBLING, BINS_SEARCHED = 3 };

typedef struct Bin {
    wf_rt_block *blocks;
    uint64_t last_use;
} Bin;

static struct {
    Bin bins[BIN_COUNT];
    size_t bytes, limit;
    uint64_t clock;
} pool = {.limit = WF_DEFAULT_POOL_LIMIT};

static size_t bin_bytes(int bin)
{
    size_t step = (size_t)(SMALLEST / BINS_PER_DOUBLING) << bin / BINS_PER_DOUBLING;
    return step * (size_t)(BINS_PER_DOUBLING + bin % BINS_PER_DOUBLING);
}

/* The first bin whose blocks are large enough. */
static int bin_for(size_t bytes)
{
    int bin = bytes <= SMALLEST ? 0 : (63 - __builtin_clzll(bytes / SMALLEST)) * BINS_PER_DOUBLING;
    while (bin_bytes(bin) < bytes)
        bin++;
    return bin;
}

static wf_rt_block *pop(Bin *bin)
{
    wf_rt_block *block = bin->blocks;
    bin->blocks = block->next;
    block->next = NULL;
    pool.bytes -= block->footprint;
    return block;
}

static Bin *stalest_bin(void)
{
    Bin *stalest = NULL;
    for (Bin *bin = pool.bins; bin < pool.bins + BIN_COUNT; bin++)
        if (bin->blocks && (!stalest || bin->last_use < stalest->last_use))
            stalest = bin;
    return stalest;
}

/* Leaves the pool's mutex before the slow part. */
static void shrink_and_leave(size_t bytes)
{
    wf_rt_block *evicted = NULL;
    for (Bin *bin; pool.bytes > bytes && (bin = stalest_bin());) {
        wf_rt_block *block = pop(bin);
        block->next = evicted;
        evicted = block;
    }
    wf_rt_leave(WF_RT_POOL_MUTEX);
    wf_rt_blocks_free(evicted);
}

wf_rt_block *wf_rt_pool_take(size_t bytes)
{
    if (wf_rt_allocator_is_replaced())
        return wf_rt_block_new(bytes);
    int first = bin_for(bytes);
    wf_rt_block *block = NULL;
    wf_rt_enter(WF_RT_POOL_MUTEX);
    for (int bin = first; !block && bin < first + BINS_SEARCHED; bin++)
        if (pool.bins[bin].blocks)
            block = pop(&pool.bins[bin]);
    wf_rt_leave(WF_RT_POOL_MUTEX);
    if (!block)
        block = wf_rt_block_new(bin_bytes(first));
    if (!block) {
        wf_pool_clear();
        block = wf_rt_block_new(bytes);
    }
    return block;
}

static bool keep(wf_rt_block *block)
{
    int index = bin_for(block->bytes);
    if (block->allocator.release || block->bytes != bin_bytes(index))
        return false;
    wf_rt_enter(WF_RT_POOL_MUTEX);
    bool fits = block->footprint <= pool.limit;
    if (fits) {
        block->next = pool.bins[index].blocks;
        pool.bins[index] = (Bin){block, ++pool.clock};
        pool.bytes += block->footprint;
    }
    shrink_and_leave(pool.limit);
    return fits;
}

void wf_rt_pool_give(wf_rt_block *first)
{
    for (wf_rt_block *block = first, *next; block; block = next) {
        next = block->next;
        block->next = NULL;
        if (!keep(block))
            wf_rt_blocks_free(block);
    }
}

void wf_pool_set_limit(size_t bytes)
{
    wf_rt_enter(WF_RT_POOL_MUTEX);
    pool.limit = bytes;
    shrink_and_leave(bytes);
}

size_t wf_pool_size(void)
{
    wf_rt_enter(WF_RT_POOL_MUTEX);
    size_t bytes = pool.bytes;
    wf_rt_leave(WF_RT_POOL_MUTEX);
    return bytes;
}

__attribute__((destructor)) void wf_pool_clear(void)
{
    wf_rt_enter(WF_RT_POOL_MUTEX);
    shrink_and_leave(0);
}
