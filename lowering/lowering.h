/* From a Program to a Module. */
#ifndef WEFT_LOWERING_LOWERING_H
#define WEFT_LOWERING_LOWERING_H

#include "ir/module.h"
#include "ir/target.h"
#include "lang/model.h"
#include "runtime/call/abi.h"

/* What one compilation of a program may take for granted. The caller vouches for all but the mode's assumptions. */
typedef struct Variant {
    Mode mode;
    VEC(KnownSlot) known;
    VEC(Overlap) overlaps;
} Variant;

/* What lower_program starts with: see lowering/plan.h. */
struct Plan *make_plan(Ir *ir, const Program *program, const Target *target, const Variant *variant);

Module lower_program(Ir *ir, const Program *program, const Target *target, const Variant *variant);

/* The IR as text after the pass of that name. */
const char *describe_ir(Ir *ir, const Program *program, const Target *target, const Variant *variant, const char *pass);

/* The loop nest that the schedule describes, as text. */
const char *describe_loops(Ir *ir, const Program *program, const Target *target, const Variant *variant);

#endif
