/* Local search over the choices, by the forecast alone. */
#ifndef WEFT_AUTOSCHEDULE_SEARCH_H
#define WEFT_AUTOSCHEDULE_SEARCH_H

#include "autoschedule/moves.h"

/* The pipeline with one Param far from its estimate. */
typedef struct Extreme {
    Forecast *forecast;
    double most_work; /* that a schedule may need there */
} Extreme;

typedef struct Search {
    Outline *outline;
    Forecast *forecast;
    Forecast *vast;    /* of the same pipeline at far greater sizes */
    double least_work; /* that any schedule so far needs there */
    VEC(Extreme) extremes;
    int64_t deadline; /* as the forecast's effort */
    Choices trial, saved, fitted;
    Moves moves;
    const Move *pinned; /* a field that the moves after a leap must not just set back */
} Search;

Search *search_new(Arena *arena, const Problem *problem);

/* The best that it finds with a fixed effort. The search's forecast is left at it. */
Choices search_best(Search *search);

/* The schedule from rules alone, with nothing stored that would be mostly wasted. */
Choices search_start(Search *search, bool fuses);

/* Improves the shapes of the Func and of those that it is computed inside. Returns the cycles. */
double search_reshape(Search *search, Choices choices, const Member *member);

/* Whether the choices keep their work in proportion, and within a device's limits, at any size and for any Params. */
bool search_scales(Search *search, Choices choices);

#endif
