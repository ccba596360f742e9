/* Recording launches, and the kernels that run them backwards. */
#ifndef WEFT_FIELDS_TAPE_H
#define WEFT_FIELDS_TAPE_H

#include "fields/queue.h"

typedef struct Tape Tape;

/* Refuses a launch that cannot be differentiated, or that overwrites what an adjoint needs. There may be no tape. */
const Error *tape_record(Launch *launch);

const wf_field *tape_loss(const Tape *tape);

/* Leaves the queue with no tape. */
void tape_discard(wf_queue *queue);

/* adjoint.c: made once. It takes the same Launch, and each of its updates names the one that it comes from. */
wf_kernel *adjoint_of(Arena *arena, wf_kernel *kernel);

/* boxes.c: a set of boxes that finds one that meets another, without looking at those that are far from it. */

/* Its ends are within i32. */
typedef struct Box {
    int rank;
    Range axes[WF_MAX_AXES];
} Box;

/* Null is an empty one. All of its boxes have one rank. */
typedef struct Boxes Boxes;

/* Gives the set with the box in it. An equal box keeps its own label. */
Boxes *boxes_add(Arena *arena, Boxes *boxes, const Box *box, const void *label);

/* The label of some box that meets this one, or null. */
const void *boxes_meeting(const Boxes *boxes, const Box *box);

#endif
