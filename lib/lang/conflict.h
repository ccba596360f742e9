/* What two iterations of an update must have in common to touch the same element. */
#ifndef WEFT_LANG_CONFLICT_H
#define WEFT_LANG_CONFLICT_H

#include "lang/model.h"

/* The coordinates of every access that an update makes to its own Func: its write, then its distinct reads. */
typedef VEC(const Node *const *) Accesses;

Accesses stage_accesses(Arena *arena, const wf_stage *stage);

/* Takes two iterations whose axes agree wherever `agree` is set, and supposes that one writes the element which the
 * other accesses. Returns false if that cannot be. Otherwise it sets the further axes that must then agree. */
bool conflict_implies(Arena *arena, const wf_stage *stage, const Node *const *access, bool *agree);

/* The axis that runs over that Var of the definition. */
int stage_root_axis(const wf_stage *stage, const wf_var *var);

#endif
