/* A set of boxes that finds one that meets another, without looking at those that are far from it. */
#ifndef WEFT_FIELDS_BOXES_H
#define WEFT_FIELDS_BOXES_H

#include "ir/node.h"

#include <weft/field.h>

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
