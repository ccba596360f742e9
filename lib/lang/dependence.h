/* Whether a stage's loops give the result that its definition asks for. */
#ifndef WEFT_LANG_DEPENDENCE_H
#define WEFT_LANG_DEPENDENCE_H

#include "lang/model.h"

/* Fails the arena if the order or the kinds of the stage's own loops could change the result. It leaves the stage's
 * specializations to the caller. */
void stage_check_dependences(Arena *arena, const wf_stage *stage);

/* Whether different iterations of that loop may touch one element of the stage's Func, and one of them write it. */
bool stage_axis_collides(Arena *arena, const wf_stage *stage, int axis);

/* Whether those loops, innermost first, visit the iterations that touch any one element in the definition's order. If
 * not, `culprit` becomes a loop that is out of place. */
bool stage_keeps_order(Arena *arena, const wf_stage *stage, const int *loops, int count, int *culprit);

/* Fails the arena if the stage regroups a sum or a product of floats, which strict_float does not allow. */
void stage_check_strict_float(Arena *arena, const wf_stage *stage);

#endif
