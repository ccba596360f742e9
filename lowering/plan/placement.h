/* Finding one's way in the tree of levels. */
#ifndef WEFT_LOWERING_PLACEMENT_H
#define WEFT_LOWERING_PLACEMENT_H

#include "lowering/plan/plan.h"

/* Whether `inner` is that level or lies inside it. */
bool is_within(const Level *inner, const Level *outer);

/* Which of the level's items holds the nest. */
int item_of(const Level *level, const Nest *nest);

/* Which of them computes the producer. */
int item_computing(const Level *level, const Producer *producer);

/* The async Func whose thread runs the nest, among those inside the level that start at a depth less than `before`. */
Producer *thread_running(const Nest *nest, const Level *level, int before);

const char *level_loop(const Level *level);

/* "loop x of f", or "the root". */
const char *level_name(Arena *arena, const Level *level);

/* The next loop of the same nest inside it, or null. */
static inline Level *next_level(const Level *level)
{
    const Nest *nest = level->nest;
    return nest && level != LAST(nest->levels) ? nest->levels.at[level->depth - nest->levels.at[0]->depth + 1] : NULL;
}

static inline LoopKind level_kind(const Level *level)
{
    return level->axis ? level->axis->kind : LOOP_SERIAL;
}

/* Whether the loop's iterations run one after another. */
static inline bool is_sequential(const Level *level)
{
    return level_kind(level) == LOOP_SERIAL || level_kind(level) == LOOP_UNROLLED;
}

/* Calls `see` on the level and on all inside it, outer ones first. */
void each_level(Plan *plan, Level *level, void (*see)(Plan *plan, Level *level));

#endif
