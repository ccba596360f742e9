/* Dividing a reduction into partial results that can be computed apart. */
#ifndef WEFT_LANG_RFACTOR_H
#define WEFT_LANG_RFACTOR_H

#include "lang/model.h"

/* Moves the update's work into a new Func, in which each of the reduction loops `axes` is the pure Var of the same
 * position in `vars`. The stage is left to merge the partial results. A refusal fails the context's arena. */
wf_func *stage_rfactor(wf_stage *stage, wf_site site, const int *axes, wf_var *const *vars, int count);

#endif
