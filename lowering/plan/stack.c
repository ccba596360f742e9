#include "lowering/plan.h"

#include "ir/node.h"

#include <stdlib.h>

/* Of a function that outlining will make: the entry, a stage at the root, or the body of a parallel loop. A thread may
 * be in a whole chain of them, since it works on the parallel loops that it starts. */
typedef struct Frame {
    struct Frame *caller;
    int64_t own, callees; /* bytes; the second is of the heaviest chain */
} Frame;

typedef struct Claim {
    Producer *producer;
    int64_t bytes;
    int rank, order;
} Claim;

/* Loops that compute_with joins are in one function. */
static const void *function_starting_at(const Level *level)
{
    const Nest *nest = level->nest;
    if (!nest)
        return level;
    if (!level->parent->nest)
        return nest->producer->group;
    if (level_kind(level) != LOOP_PARALLEL || !level->counter)
        return NULL;
    int index = level->depth - nest->levels.at[0]->depth;
    while (nest->fused_with && index < nest->fused_levels)
        nest = nest->fused_with;
    return nest->levels.at[index];
}

static Frame *frame_of(Arena *arena, Map *frames, const Level *level)
{
    if (!level)
        return NULL;
    const void *function = function_starting_at(level);
    if (!function)
        return frame_of(arena, frames, level->parent);
    if (!map_get(frames, function)) {
        Frame *frame = NEW(arena, Frame);
        frame->caller = frame_of(arena, frames, level->parent);
        map_put(arena, frames, function, frame);
    }
    return map_get(frames, function);
}

static bool try_adding(Frame *frame, int64_t bytes)
{
    int64_t chain = frame->callees + bytes;
    for (const Frame *outer = frame; outer; outer = outer->caller)
        chain += outer->own;
    if (chain > STACK_BUDGET)
        return false;
    frame->own += bytes;
    for (; frame->caller; frame = frame->caller)
        frame->caller->callees = max64(frame->caller->callees, frame->own + frame->callees);
    return true;
}

/* Each lane of a vectorized loop has a copy. */
static int64_t stack_bytes(const Producer *producer)
{
    int64_t elements = min64(producer->storage.elements->value, STACK_BUDGET + 1), bytes = 0;
    for (const Level *level = producer->allocate; level->nest && elements <= STACK_BUDGET; level = level->parent)
        elements *= level->counter && level_kind(level) == LOOP_VECTORIZED ? loop_of(level->counter)->most : 1;
    EACH(type, producer->func->types)
        bytes += (elements * type_bytes(*type) + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
    return bytes;
}

/* What the schedule asks for comes first, and then the smallest, for which the heap would cost most. */
static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left, *b = right;
    return a->rank != b->rank     ? a->rank - b->rank
           : a->bytes != b->bytes ? (a->bytes < b->bytes ? -1 : 1)
                                  : a->order - b->order;
}

Map choose_for_stack(Plan *plan, Producers candidates)
{
    Claim *claims = NEW_ARRAY(plan->arena, Claim, candidates.count);
    for (int i = 0; i < candidates.count; i++) {
        Producer *producer = candidates.at[i];
        Memory asked = producer->func->schedule.memory;
        claims[i] = (Claim){producer, stack_bytes(producer),
                            asked == MEMORY_REGISTER ? 0
                            : asked == MEMORY_STACK  ? 1
                                                     : 2,
                            i};
    }
    qsort(claims, (size_t)candidates.count, sizeof *claims, compare_claims);
    Map frames = {0}, chosen = {0};
    for (const Claim *claim = claims; claim < claims + candidates.count; claim++)
        if (try_adding(frame_of(plan->arena, &frames, claim->producer->allocate), claim->bytes))
            map_add(plan->arena, &chosen, claim->producer);
    return chosen;
}
