/* What one turn of a stage's innermost loop does, once Funcs are inlined and loops unrolled, and with whatever is
 * computed twice counted once. */
#ifndef WEFT_AUTOSCHEDULE_TRACE_H
#define WEFT_AUTOSCHEDULE_TRACE_H

#include "autoschedule/quantity.h"

enum { WIDTHS = 4 /* of 1, 2, 4 and 8 bytes */ };

/* Loads or stores of one Func whose coordinates differ only by their offsets. */
typedef struct Access {
    Member *member;
    Quantity *coordinates; /* over all of them */
    Tracks tracks;
    int count, bytes; /* of each */
    bool is_store;
} Access;

/* The arithmetic that depends on just those tracks. */
typedef struct Effort {
    Tracks tracks;
    double cycles[WIDTHS]; /* for one register of operands of each width */
} Effort;

typedef struct Trace {
    VEC(Access) accesses;
    VEC(Effort) efforts;
    int operations;       /* with the accesses */
    int narrowest;        /* of the elements that it loads and stores, in bytes */
    double carried_bytes; /* in each lane, from one copy of the body to the next */
    bool is_too_large;    /* to compile soon, so the rest is incomplete */
    bool presumes;        /* it is simpler for knowing the number of an output's channels */
    Tracks aligns;        /* and for knowing where these start */
} Trace;

/* `inlined` has a flag for each Member, or is null for none. */
const Trace *trace_new(Outline *outline, const Step *step, const bool *inlined, const Unrolling *unrolling);

/* Sets the ends of each of the step's values. */
void trace_values(Outline *outline, const Step *step, Ends *values);

/* The value of an expression that holds for a whole run. */
Reach trace_fixed(Outline *outline, const Node *node);

/* Takes the min and the extent, where they are not null. */
void reach_fix(Outline *outline, Reach *reach, const Node *min, const Node *extent);

/* How many nodes all traces have visited, as a measure of the time that they took. */
int64_t trace_visits(const Outline *outline);

/* How long the operation keeps a core's arithmetic busy, for one register. */
double operation_cycles(const Node *node, const Quantity *const *operands);

#endif
