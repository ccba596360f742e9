/* Random neighbours of a schedule, for a search that measures. */
#ifndef WEFT_AUTOSCHEDULE_VARIATION_H
#define WEFT_AUTOSCHEDULE_VARIATION_H

#include "autoschedule/search.h"

/* A seed's series is always the same. */
typedef struct Dice {
    uint64_t state;
} Dice;

/* From 0 up to 1. */
static inline double roll(Dice *dice)
{
    dice->state += 0x9E3779B97F4A7C15U;
    return (double)(hash_mix(hash_mix(0, dice->state), 1) >> 11) / 9007199254740992.0;
}

static inline int roll_below(Dice *dice, int count)
{
    return (int)(roll(dice) * count);
}

/* Changes the choices, mostly where the time goes, and says whether the model finds the result worth timing. It is
 * less strict the greater the daring, which is about the share of a Func's time that it would risk. */
bool vary_choices(Search *search, Choices choices, Dice *dice, double daring);

/* Directives with one of their factors halved or doubled, or null if they have none that may change. */
const char *vary_factors(Arena *arena, const char *directives, Dice *dice);

#endif
