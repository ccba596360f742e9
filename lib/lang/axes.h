/* Which dimension of an input each dimension of an output runs along, which says whether the input's size suits it. */
#ifndef WEFT_LANG_AXES_H
#define WEFT_LANG_AXES_H

#include "lang/model.h"
#include "runtime/call.h"

/* Gives an array for each of the program's outputs, with an axis for each dimension. */
wf_rt_axis **find_axes(Arena *arena, const Program *program);

#endif
