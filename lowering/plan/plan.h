/* The plan of a pipeline: which loops there are, what each Func computes in them, and where it is kept.
 *
 * The files of this folder fill it in, one aspect each, and lowering/emit turns it into statements. */
#ifndef WEFT_LOWERING_PLAN_H
#define WEFT_LOWERING_PLAN_H

#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify.h"
#include "lang/analysis.h"
#include "lowering/lowering.h"

typedef struct Level Level;
typedef struct Nest Nest;
typedef struct Producer Producer;
typedef VEC(Producer *) Producers;

/* A box of coordinates. Its ends mean nothing unless `used` holds, and then it is not empty. */
typedef struct Region {
    const Node *used;
    Interval *dims;
} Region;

/* Something that must be true at run time, and the error if it is not. */
typedef struct Check {
    const Node *holds;
    wf_status status;
    const char *format; /* as wf_rt_fail takes it */
    Nodes values;
} Check;

typedef VEC(Check) Checks;

/* The inside of a loop, or the root. Its items are the Funcs computed there, in order, and last whatever the loop's
 * own nest has inside it. */
struct Level {
    Level *parent;
    Nest *nest;       /* null at the root */
    const Axis *axis; /* null at the root and for `outermost` */
    int depth;
    Producers computed; /* producers before their consumers */
    Producers allocated;
    Producers forked;
    const Node *counter;   /* null if the loop has just one iteration */
    const Node *condition; /* guards the body, where the loop's bounds could not say it */
    bool may_be_empty;
    bool allocates;   /* it is some Func's store_at or hoist_storage */
    bool on_device;   /* it is in a kernel */
    bool has_threads; /* and has GPU threads inside it */
    int64_t rewind;   /* iterations before the first, in which sliding windows fill */
    Scope scope;      /* in which all deeper loops vary */
};

typedef enum Side { SIDE_HOST = 1, SIDE_DEVICE = 2 } Side;

typedef enum LoopTail { EDGE_GUARD, EDGE_SHIFT, EDGE_EXACT } LoopTail;

/* The loops of one stage, or of one of its specializations, in one place. */
struct Nest {
    Producer *producer;
    const wf_stage *stage; /* null for an extern stage */
    int index;
    const Node *condition; /* that chooses this specialization */
    Body body;
    Map callees;         /* wf_func -> Producer */
    Nodes own_calls;     /* of the Func itself */
    VEC(Level *) levels; /* `outermost` first */
    Nest *fused_with;    /* compute_with */
    int fused_levels;
    Side reads, writes; /* they differ in a copy */

    Region region;        /* of the Func, as this stage computes it */
    Region ceiling;       /* what `region` would be with every Func at the root: see ceilings.c */
    Interval *roots;      /* for each axis that runs over a Var: the Var's values */
    const Node **extents; /* for each axis */
    bool streams;
    LoopTail *edges; /* for each split */
};

/* The calls that one nest makes of a Func. */
typedef struct Use {
    Nest *nest;
    Nodes calls;
} Use;

typedef struct Array {
    const Node *pointers[2]; /* on the host and on the device */
    const Node *memory[2];   /* what is allocated: the same, unless it is a ring */
    const Node **strides;
} Array;

typedef struct Storage {
    Array *arrays;     /* one for each element of the tuple */
    const Node **mins; /* the coordinates of element 0 */
    const Node **extents;
    const Node **folds;   /* null where a dimension is not folded */
    const Node *elements; /* in each array, as they are allocated */
    bool is_scoped;       /* by an ALLOCATE: on a stack, or inside a kernel */
    bool is_pinned;
} Storage;

/* How a dimension's window moves. */
typedef struct Slide {
    Level *outermost, *innermost; /* the loops that it slides over, or null */
    bool backwards;
} Slide;

/* What an async producer and one thread that reads it share. */
typedef struct Channel {
    Producer *reader; /* null for the thread that runs the loops themselves */
    int first_item, last_item;
} Channel;

/* One place where a Func is computed and stored, or an input. */
struct Producer {
    const wf_func *func;
    int rank;
    int argument; /* of an input, or of an output's first element; else -1 */
    Level *compute, *store, *allocate;
    int item;        /* its place in compute->computed */
    Producer *group; /* the same for all that compute_with joins, which are neighbours there */
    int group_size;
    unsigned sides; /* where it is written or read */
    VEC(Use) uses;
    VEC(Nest *) nests; /* in order of execution */

    const Interval *needed_dims; /* what its consumers asked for */
    Region wanted;               /* in one iteration of `compute`, with what the schedule adds */
    Region touched;              /* the same, with all that its stages read and write of it */
    Region stored;
    Region ceiling;      /* what its consumers would ask for with every Func at the root */
    Region fresh;        /* if it slides: the part of `wanted` that earlier iterations did not compute */
    Interval *window;    /* if it slides: what must be in storage during one iteration */
    Slide *slides;       /* for each dimension, and one more for loops that it does not depend on; or null */
    uint32_t exact_dims; /* in which tails must not make it compute more */
    Storage storage;
    Checks checks; /* before it is computed */

    const Node *needed; /* false when no consumer looks at its values */
    const Node *miss;   /* of a memoized Func: not in the cache */

    Level *fork;      /* of an async Func: where its thread starts */
    Producer *thread; /* the async Func whose thread computes or forks this one, if not the loops' own */
    VEC(Channel) channels;
    const Node *semaphores;
    int paced_dim;    /* the folded dimension that holds it back, or -1 */
    const Node *ring; /* how many copies of its storage there are, or null */
};

/* A buffer that the caller passes. */
typedef struct BufferArgument {
    const wf_func *func;
    int first_slot;
    const Node *handle; /* on a GPU target: the wf_buffer */
    Array array;
    const Node **mins, **extents;
} BufferArgument;

typedef struct Plan {
    Algebra algebra; /* first, for its hooks to find the rest */
    Ir *ir;
    Arena *arena;
    const Program *program;
    const Target *target;
    const Variant *variant;

    Nodes prologue; /* LETs that read the slots */
    int slot_count;
    BufferArgument *arguments; /* numbered as the caller's; those of Params are zero */
    Map first_argument;        /* wf_func -> its first BufferArgument */

    Checks ranges;   /* of the arguments' symbols; even the other checks rely on these */
    Checks promises; /* about the arguments alone */
    Checks checks;   /* what else can be checked before anything is computed */

    Map params;   /* wf_param -> its value */
    Map doubtful; /* coordinates that must be clamped where they are used */

    Level root;
    Producers producers; /* consumers first */
    bool has_async;
} Plan;

/* The steps, in order. */
void plan_reading(Plan *plan);
void plan_arguments(Plan *plan);
void plan_placement(Plan *plan);
void plan_fusion(Plan *plan);
void plan_devices(Plan *plan);
void plan_bounds(Plan *plan);
void plan_sliding(Plan *plan);
void plan_storage(Plan *plan);
void plan_threads(Plan *plan);
void plan_skipping(Plan *plan);
void plan_value_ranges(Plan *plan);
void plan_checks(Plan *plan);

/* A window that moves backwards is one that moves forwards in the mirror. */
static inline Interval mirrored(Ir *ir, Interval interval, bool backwards)
{
    return backwards
               ? interval_between(make_with(ir, OP_MUL, interval.max, -1), make_with(ir, OP_MUL, interval.min, -1))
               : interval;
}

static inline const Node *pointer_on(const Producer *producer, int element, Side side)
{
    return producer->storage.arrays[element].pointers[side - SIDE_HOST];
}

static inline bool is_fast(const Plan *plan)
{
    return plan->variant->mode == MODE_FAST;
}

static inline bool is_input(const Producer *producer)
{
    return producer->func->kind == FUNC_INPUT;
}

static inline bool is_output(const Producer *producer)
{
    return producer->argument >= 0 && !is_input(producer);
}

static inline const char *dim_name(const wf_func *func, int dim)
{
    return func->vars.at[dim]->name;
}

#endif
