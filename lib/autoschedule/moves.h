/* The single changes that lead from one schedule to its neighbours. */
#ifndef WEFT_AUTOSCHEDULE_MOVES_H
#define WEFT_AUTOSCHEDULE_MOVES_H

#include "autoschedule/forecast.h"

typedef enum MoveKind {
    MOVE_SPOT,
    MOVE_ORIENTATION, /* another first dimension, and the usual shapes for it */
    MOVE_LAYOUT,      /* the same, but the shapes stay */
    MOVE_SHAPE        /* one figure of one stage */
} MoveKind;

typedef struct Move {
    MoveKind kind;
    const Member *member;
    int value;
    int step;
    size_t field; /* its offset in a Shape */
} Move;

typedef VEC(Move) Moves;

/* These add to the list. The forecast is that of the choices. */
void list_spot_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves);
void list_shape_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves);

static inline bool is_track_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field < offsetof(Shape, lanes);
}

/* Whether it changes a tile or a number of copies. */
static inline bool is_size_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field >= offsetof(Shape, tile) &&
           move.field < offsetof(Shape, reduces_outside);
}

void move_apply(const Outline *outline, Choices choices, Move move);

#endif
