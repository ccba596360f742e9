/* The single changes that lead from one schedule to its neighbours. */
#ifndef WEFT_AUTOSCHEDULE_MOVES_H
#define WEFT_AUTOSCHEDULE_MOVES_H

#include "autoschedule/forecast.h"

typedef enum MoveKind {
    MOVE_SPOT,
    MOVE_ORIENTATION,  /* another first dimension, and the usual shapes for it */
    MOVE_LAYOUT,       /* the same, but the shapes stay */
    MOVE_SHAPE,        /* one figure of one stage */
    MOVE_BLOCK,        /* so many vectors, and as many copies along the track as registers allow */
    MOVE_PAIRING,      /* two copies along each track that is read at half size, and what it reads starts afresh */
    MOVE_HOSTING,      /* it is stored, and what it reads starts afresh at that spot in it */
    MOVE_TRANSPOSITION /* it reads squares, which are loaded as rows along that track and turned in registers */
} MoveKind;

typedef struct Move {
    MoveKind kind;
    const Member *member;
    int value;
    int step, track;
    const Member *staged;
    int staged_dim;
    size_t field; /* its offset in a Shape */
} Move;

typedef VEC(Move) Moves;

/* Adds to the moves. The forecast is that of the choices. */
typedef void Listing(const Forecast *forecast, Choices choices, const Member *member, Moves *moves);

Listing list_spot_moves, list_shape_moves, list_layout_moves, list_compound_moves;

static inline bool is_track_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field < offsetof(Shape, lanes);
}

/* Whether it changes how large a tile is, and not which loops are in it. */
static inline bool is_size_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field >= offsetof(Shape, tile) && move.field < offsetof(Shape, copies) &&
           move.value > 1;
}

/* The first takes any move. A compound one needs the forecast that it was listed from. */
void move_apply(const Forecast *forecast, Choices choices, Move move);
void compound_move_apply(const Forecast *forecast, Choices choices, Move move);

#endif
