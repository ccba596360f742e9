/* Random directives for the loops of one stage. Most are legal, and a few are there to be refused. */
#ifndef WEFT_FUZZ_LOOPS_H
#define WEFT_FUZZ_LOOPS_H

#include "sketch.h"

typedef struct Director {
    Sketch *sketch;
    Func *func;
    Stage *stage;
    char subject[96];    /* what its directives are called on */
    bool asks_for_sizes; /* it may use tails that can refuse a size */
    int shared_loops;    /* the outermost ones, which it must leave alone */
    int copies;          /* of its code, from the unrolling around and in it */
    int lanes;           /* likewise from vectorizing */
    bool is_atomic;
    bool is_in_kernel;
    int thread_loops; /* around its Func */
} Director;

/* Writes "subject." and then the directive, on a line of its own. */
#define direct(director, ...)                                                                   \
    (say((director)->sketch, "%s.", (director)->subject), say((director)->sketch, __VA_ARGS__), \
     say((director)->sketch, ";\n"))

/* Splits, fuses, reorders and renames. */
void reshape_loops(Director *director);

/* Returns the Func of partial results, or null if it did nothing. */
Func *factor_loops(Director *director);

/* Splits the loop by a factor of its choice, which is at most `limit` unless only the run knows it. Returns the
 * inner part. */
Loop *split_loop(Director *director, Loop *loop, int limit);

/* Writes the order that the stage's own loops have. */
void write_order(Director *director);

/* Whether the loop's iterations may run at once, perhaps after a directive that this writes. */
bool allow_overlap(Director *director, const Loop *loop);

/* Perhaps makes the stage a kernel, or shares it among the threads of the block that it is in. */
void choose_gpu_loops(Director *director);

/* Vectorizes, unrolls and makes parallel. */
void choose_loop_kinds(Director *director);

/* Specializations, prefetches and the like, which keep every loop's name. */
void add_refinements(Director *director);

#endif
