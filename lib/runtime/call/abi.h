/* What the entry of a variant takes, and what it may take for granted. */
#ifndef WEFT_RUNTIME_CALL_ABI_H
#define WEFT_RUNTIME_CALL_ABI_H

#include "runtime/abi.h"

/* The entry's slots hold the parameters and then each output's elements: a scalar in one slot, and a buffer as its
 * pointer followed by these for each dimension. */
enum { SLOT_MIN, SLOT_EXTENT, SLOT_STRIDE, SLOTS_PER_DIMENSION };

enum { ANSWER_SHARED_BYTES, ANSWER_THREAD_BYTES, ANSWERS_AFTER_SLOTS };

typedef enum Mode {
    /* Assumes ordinary sizes, so that no loop needs a tail. It returns WF_RT_UNSUITED if an assumption fails. */
    MODE_FAST,
    /* Takes any size, and explains what it refuses. */
    MODE_GENERAL,
    /* Computes nothing. One more slot points at an int64_t for each of the other slots, and each buffer's min and
     * extent there receive what a run would need. Two more after those receive, as doubles, the bytes that it would
     * allocate once, and for each thread. */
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

#endif
