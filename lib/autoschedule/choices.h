/* A schedule as a set of choices. Any values give a legal one, since those that do not apply give way to the nearest
 * that do, so a search may change them one at a time. */
#ifndef WEFT_AUTOSCHEDULE_CHOICES_H
#define WEFT_AUTOSCHEDULE_CHOICES_H

#include "autoschedule/trace.h"

/* Of a Member. */
typedef struct Berth {
    int spot;
    int first_dim;  /* in memory */
    int usual_spot; /* by rule */
} Berth;

/* Of a Step. Its loops are, from the outside in: tiles, rows, the other dimensions, vectors, the reduction, and what
 * is unrolled. On a GPU tiles are blocks, and rows and vectors are threads. */
typedef struct Shape {
    int vector_track, row_track; /* or -1 */
    int lanes, vectors;          /* side by side */
    int tile[MAX_TRACKS];        /* 0 for all of the track */
    int copies[MAX_TRACKS];      /* along the vector's track they interleave */
    int reduces_outside;         /* the reduction is just inside the tiles instead */
    int unrolls_domain;
} Shape;

typedef struct Choices {
    Berth *berths;
    Shape *shapes;
} Choices;

/* A fair schedule from rules alone. If it `fuses`, stored Funcs slide through their consumers' tiles. */
Choices choices_by_rule(const Outline *outline, bool fuses);

/* Every Func where it is by default, with vectors and threads for the outputs. */
Choices choices_plain(const Outline *outline);

Choices choices_clone(const Outline *outline, Choices choices);
void choices_copy(const Outline *outline, Choices to, Choices from);

/* Makes that dimension the first in memory, and gives each stage the usual shape for that. */
void choices_orient(const Outline *outline, Choices choices, const Member *member, int first_dim);

/* The same for its usual first dimension. */
void choices_reset(const Outline *outline, Choices choices, const Member *member);

enum { MOST_LANES = 64, SQUARE = 8 /* the side of a block that is transposed in registers */ };

/* The track along which the access steps through memory, if vectors along the other cross that; else -1. */
int crossed_track(const Step *step, const Access *access, int vector_track);

static inline bool may_take(const Member *member, Spot spot)
{
    return member->spots >> spot & 1;
}

#endif
