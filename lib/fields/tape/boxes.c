/* A crit-bit tree over the interleaved bits of the boxes' ends, so that like boxes share a branch in whatever order
 * they come. Each branch knows the box around all that it holds. */
#include "fields/tape.h"

#include "ir/node.h"

enum { ENDS = 2 * WF_MAX_AXES };

struct Boxes {
    int position; /* bit * ENDS + end, at which its halves first differ; -1 for a single box */
    Boxes *halves[2];
    const Range *sample; /* any of its boxes */
    const void *label;
    Range hull[];
};

static uint32_t end_of(const Range *axes, int end)
{
    return (uint32_t)(end % 2 ? axes[end / 2].max : axes[end / 2].min);
}

static int side_of(const Box *box, int position)
{
    return (int)(end_of(box->axes, position % ENDS) >> position / ENDS & 1);
}

/* The highest position, or -1 if they are equal. */
static int first_difference(const Box *box, const Range *other)
{
    int64_t position = -1;
    for (int end = 0; end < 2 * box->rank; end++) {
        uint32_t bits = end_of(box->axes, end) ^ end_of(other, end);
        position = bits ? max64(position, (31 - __builtin_clz(bits)) * ENDS + end) : position;
    }
    return (int)position;
}

static Boxes *single(Arena *arena, const Range *axes, int rank, const void *label)
{
    Boxes *boxes = arena_alloc(arena, 1, sizeof(Boxes) + (size_t)rank * sizeof(Range));
    *boxes = (Boxes){-1, .sample = boxes->hull, .label = label};
    for (int a = 0; a < rank; a++)
        boxes->hull[a] = axes[a];
    return boxes;
}

Boxes *boxes_add(Arena *arena, Boxes *boxes, const Box *box, const void *label)
{
    if (!boxes)
        return single(arena, box->axes, box->rank, label);
    int position = first_difference(box, boxes->sample);
    if (position > boxes->position) {
        Boxes *fork = single(arena, boxes->hull, box->rank, NULL);
        fork->position = position;
        fork->sample = boxes->sample;
        fork->halves[!side_of(box, position)] = boxes;
        boxes = fork;
    }
    if (boxes->position < 0)
        return boxes;
    Boxes **half = &boxes->halves[side_of(box, boxes->position)];
    *half = boxes_add(arena, *half, box, label);
    for (int a = 0; a < box->rank; a++)
        boxes->hull[a] =
            (Range){min64(boxes->hull[a].min, box->axes[a].min), max64(boxes->hull[a].max, box->axes[a].max)};
    return boxes;
}

const void *boxes_meeting(const Boxes *boxes, const Box *box)
{
    bool meets = boxes;
    for (int a = 0; meets && a < box->rank; a++)
        meets = boxes->hull[a].min <= box->axes[a].max && box->axes[a].min <= boxes->hull[a].max;
    if (!meets || boxes->position < 0)
        return meets ? boxes->label : NULL;
    const void *label = boxes_meeting(boxes->halves[0], box);
    return label ? label : boxes_meeting(boxes->halves[1], box);
}
