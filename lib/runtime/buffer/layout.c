/* How a buffer's elements lie in memory. */
#include "runtime/buffer.h"

#include <stdlib.h>

/* The steps that the search for a shared byte may take before it assumes that there is one. */
enum { SEARCH_STEPS = 4096 };

bool wf_rt_buffer_is_empty(const wf_buffer *buffer)
{
    for (int d = 0; d < buffer->rank; d++)
        if (buffer->dim[d].extent == 0)
            return true;
    return false;
}

bool wf_rt_buffer_is_dense(const wf_buffer *buffer)
{
    if (wf_rt_buffer_is_empty(buffer))
        return true;
    int64_t elements = 1;
    for (int d = 0; d < buffer->rank; d++) {
        if (buffer->dim[d].extent > 1 && buffer->dim[d].stride != elements)
            return false;
        elements *= buffer->dim[d].extent;
    }
    return true;
}

/* A stride of 0 repeats what lies inside it, so it counts as outermost. */
static uint64_t depth(wf_dimension dimension)
{
    return dimension.stride ? (uint64_t)llabs(dimension.stride) : UINT64_MAX;
}

void wf_rt_memory_order(const wf_buffer *buffer, int *order)
{
    for (int d = 0; d < buffer->rank; d++) {
        int place = d;
        for (; place > 0 && depth(buffer->dim[order[place - 1]]) > depth(buffer->dim[d]); place--)
            order[place] = order[place - 1];
        order[place] = d;
    }
}

wf_buffer wf_rt_permuted(const wf_buffer *buffer, const int *order)
{
    wf_buffer view = *buffer;
    for (int d = 0; d < buffer->rank; d++)
        view.dim[d] = buffer->dim[order[d]];
    return view;
}

bool wf_rt_next_row(const wf_buffer *buffer, int32_t *at)
{
    for (int d = 1; d < buffer->rank; d++) {
        if (++at[d] < buffer->dim[d].extent)
            return true;
        at[d] = 0;
    }
    return false;
}

void *wf_rt_row(const wf_buffer *buffer, const int32_t *at)
{
    int64_t offset = 0;
    for (int d = 1; d < buffer->rank; d++)
        offset += at[d] * buffer->dim[d].stride;
    return (char *)buffer->host + offset * (int64_t)wf_type_size(buffer->type);
}

bool wf_rt_buffer_overlaps_itself(const wf_buffer *buffer)
{
    if (wf_rt_buffer_is_dense(buffer))
        return false;
    int order[WF_MAX_RANK];
    wf_rt_memory_order(buffer, order);
    int64_t reach = 0;
    for (int i = 0; i < buffer->rank; i++) {
        wf_dimension dimension = buffer->dim[order[i]];
        if (dimension.extent > 1 && llabs(dimension.stride) <= reach)
            return true;
        reach += llabs(dimension.stride) * (dimension.extent - 1);
    }
    return false;
}

/* A move of `bytes` that can be made up to `times` times. */
typedef struct Move {
    int64_t bytes, times;
} Move;

/* Longest first, and each length once. */
typedef struct Moves {
    Move items[2 * WF_MAX_RANK + 1];
    int count, steps_left;
} Moves;

static void add_move(Moves *moves, Move move)
{
    if (move.bytes == 0 || move.times == 0)
        return;
    int place = 0;
    while (place < moves->count && moves->items[place].bytes > move.bytes)
        place++;
    if (place < moves->count && moves->items[place].bytes == move.bytes) {
        moves->items[place].times += move.times;
        return;
    }
    for (int i = moves->count++; i > place; i--)
        moves->items[i] = moves->items[i - 1];
    moves->items[place] = move;
}

static void add_moves(Moves *moves, const wf_buffer *buffer)
{
    int64_t size = (int64_t)wf_type_size(buffer->type);
    add_move(moves, (Move){1, size - 1});
    for (int d = 0; d < buffer->rank; d++)
        add_move(moves, (Move){llabs(buffer->dim[d].stride) * size, buffer->dim[d].extent - 1});
}

/* Whether the moves from `first` on, which together go as far as `reach`, can add up to the distance. */
static bool can_travel(Moves *moves, int first, int64_t reach, int64_t distance)
{
    if (first == moves->count)
        return distance == 0;
    Move move = moves->items[first];
    int64_t rest = reach - move.bytes * move.times;
    int64_t times = distance / move.bytes < move.times ? distance / move.bytes : move.times;
    for (; times >= 0 && distance - times * move.bytes <= rest; times--)
        if (--moves->steps_left < 0 || can_travel(moves, first + 1, rest, distance - times * move.bytes))
            return true;
    return false;
}

wf_rt_span wf_rt_span_of(const wf_buffer *buffer)
{
    int64_t size = (int64_t)wf_type_size(buffer->type);
    wf_rt_span span = {(uintptr_t)buffer->host, (uintptr_t)buffer->host + (uintptr_t)size - 1};
    for (int d = 0; d < buffer->rank; d++) {
        int64_t reach = buffer->dim[d].stride * (buffer->dim[d].extent - 1) * size;
        span.first += (uintptr_t)(reach < 0 ? reach : 0);
        span.last += (uintptr_t)(reach < 0 ? 0 : reach);
    }
    return span;
}

/* They share a byte if moves up from the first byte of one and down from the last byte of the other can meet. */
bool wf_rt_buffers_overlap(const wf_buffer *a, const wf_buffer *b)
{
    if (wf_rt_buffer_is_empty(a) || wf_rt_buffer_is_empty(b))
        return false;
    wf_rt_span in_a = wf_rt_span_of(a), in_b = wf_rt_span_of(b);
    if (in_a.last < in_b.first || in_b.last < in_a.first)
        return false;
    Moves moves = {.steps_left = SEARCH_STEPS};
    add_moves(&moves, a);
    add_moves(&moves, b);
    uintptr_t reach = (in_a.last - in_a.first) + (in_b.last - in_b.first);
    return can_travel(&moves, 0, (int64_t)reach, (int64_t)(in_b.last - in_a.first));
}
