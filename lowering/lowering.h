/* From a Program to a Module. */
#ifndef WEFT_LOWERING_LOWERING_H
#define WEFT_LOWERING_LOWERING_H

#include "ir/module.h"
#include "ir/target.h"
#include "lang/model.h"

/* The entry's slots hold the parameters and then each output's elements: a scalar in one slot, and a buffer as its
 * pointer followed by these for each dimension. */
enum { SLOT_MIN, SLOT_EXTENT, SLOT_STRIDE, SLOTS_PER_DIMENSION };

typedef enum Mode {
    /* Assumes ordinary sizes, so that no loop needs a tail. It returns WF_RT_UNSUITED if an assumption fails. */
    MODE_FAST,
    /* Takes any size, and explains what it refuses. */
    MODE_GENERAL,
    /* Computes nothing. One more slot points at an int64_t for each of the other slots, and each buffer's min and
     * extent there receive what a run would need. */
    MODE_QUERY
} Mode;

typedef struct KnownSlot {
    int slot;
    int64_t value;
} KnownSlot;

/* An input that shares memory with an output's element; both are numbered as arguments. */
typedef struct Overlap {
    int input, output;
    bool identical; /* element for element */
} Overlap;

/* What one compilation of a program may take for granted. The caller vouches for all but the mode's assumptions. */
typedef struct Variant {
    Mode mode;
    VEC(KnownSlot) known;
    VEC(Overlap) overlaps;
} Variant;

Module lower(Ir *ir, const Program *program, const Target *target, const Variant *variant);

/* The loop nest that the schedule describes, as text. */
const char *describe_loops(Ir *ir, const Program *program, const Target *target, const Variant *variant);

#endif
