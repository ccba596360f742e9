/* The steps that turn a KERNEL's loops into what one GPU thread runs. */
#ifndef WEFT_LOWERING_KERNELS_H
#define WEFT_LOWERING_KERNELS_H

#include "ir/index.h"
#include "lowering/passes.h"

/* The blocks of a grid, or the threads of a block. */
typedef struct Grid {
    const Node *sizes[GPU_AXES];
    const Node *ids[GPU_AXES]; /* counters, or 0 along an axis of size 1 */
} Grid;

/* Storage in shared or device memory, of which each block, or each group of its threads, has a slice. */
typedef struct Slice {
    const Node *pointer;
    const Node *elements; /* at most, as the host can compute it */
    int first_axis;       /* threads that differ along this axis or a later one have different slices */
    int first_use, last_use;
    const struct Slice *bank; /* the first of those that take turns in the same memory */
} Slice;

/* Work that threads do without waiting for one another. */
typedef struct KernelStep {
    const Node *work;
    int64_t threads[GPU_AXES]; /* only so many along each axis take part, from the first on */
} KernelStep;

typedef struct KernelBuilder {
    Ir *ir;
    const Target *target;
    const Loop *description;
    Scope host; /* in which all of the kernel's loops vary */
    Grid blocks, threads;
    VEC(KernelStep) steps;
    VEC(Slice) slices;
    Map seen_in_warp;
    Map in_registers; /* pointers whose elements are spread over a warp's lanes -> the end of each lane's own array */
    Nodes before, after; /* on the host */
    const Node *shared_bytes;
} KernelBuilder;

/* Finds the allocations that can live in a warp's registers, in a body whose thread loops are still there. */
void choose_warp_storage(KernelBuilder *kernel, const Node *body);

/* A run of stores under a condition, with its reads of such storage made first, by all lanes. */
const Node *exchange_in_warp(KernelBuilder *kernel, const Node *condition, const Node *run);

/* Replaces each slice that is to be in registers by an array in each thread, or refuses the schedule. */
const Node *deal_registers(KernelBuilder *kernel, const Node *body);

Slice *slice_of(const KernelBuilder *kernel, const Node *pointer);

/* These take a body whose steps are TASKs with their condition as `info`. The first lays the slices out and returns
 * LETs for their pointers. */
const Node *place_slices(KernelBuilder *kernel, const Node *body);
const Node *insert_barriers(KernelBuilder *kernel, const Node *body);

/* The same work, with no barrier under a branch, or in a loop that may not run. */
const Node *split_branches(Ir *ir, const Node *body);

/* The id, and the size, of the grid's axes from `first` on, counted as one. */
const Node *flat_id(Ir *ir, const Grid *grid, int first);
const Node *flat_size(Ir *ir, const Grid *grid, int first);

/* How many thread loops nest in the statement. */
int thread_levels(const Node *statement);

static inline bool is_thread_loop(const Node *node)
{
    return node->op == OP_FOR && (loop_of(node)->kind == LOOP_GPU_THREADS || loop_of(node)->kind == LOOP_GPU_LANES);
}

#endif
