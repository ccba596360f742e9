/* Blocks of memory, from the system or from the user's allocator. */
#ifndef WEFT_RUNTIME_MEMORY_H
#define WEFT_RUNTIME_MEMORY_H

#include <weft/runtime.h>

/* More than any machine can address, and far from overflowing. */
#define WF_RT_MAX_BYTES ((int64_t)1 << 56)

typedef struct wf_rt_block {
    struct wf_rt_block *next; /* for whoever holds it */
    void *memory;             /* aligned to 64 bytes */
    size_t bytes;
    size_t footprint;       /* the same with all of its huge pages */
    wf_allocator allocator; /* all null for the system's memory */
    void *mapping;          /* null unless it has pages of its own, which start as zeros */
    size_t mapping_bytes;
} wf_rt_block;

/* Null if there is no memory. */
wf_rt_block *wf_rt_block_new(size_t bytes);

/* Frees the block and those that follow it. */
void wf_rt_blocks_free(wf_rt_block *first);

bool wf_rt_allocator_is_replaced(void);

/* A block of at least that size, from the pool if it has one; or null. */
wf_rt_block *wf_rt_pool_take(size_t bytes);

/* Keeps the block and those that follow it, or frees them. */
void wf_rt_pool_give(wf_rt_block *first);

#endif
