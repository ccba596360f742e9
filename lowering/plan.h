/* The plan of a pipeline: which loops there are, what each Func computes in them, and where it is kept.
 *
 * The files of lowering/plan fill it in, one aspect each, and lowering/emit turns it into statements. */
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

/* placement.c: finding one's way in the tree of levels. */

/* Whether `inner` is that level or lies inside it. */
bool is_within(const Level *inner, const Level *outer);

/* Which of the level's items holds the nest. */
int item_of(const Level *level, const Nest *nest);

/* Which of them computes the producer. */
int item_computing(const Level *level, const Producer *producer);

/* The async Func whose thread runs the nest, among those inside the level that start at a depth less than `before`. */
Producer *thread_running(const Nest *nest, const Level *level, int before);

const char *level_loop(const Level *level);

/* "loop x of f", or "the root". */
const char *level_name(Arena *arena, const Level *level);

/* The next loop of the same nest inside it, or null. */
static inline Level *next_level(const Level *level)
{
    const Nest *nest = level->nest;
    return nest && level != LAST(nest->levels) ? nest->levels.at[level->depth - nest->levels.at[0]->depth + 1] : NULL;
}

static inline LoopKind level_kind(const Level *level)
{
    return level->axis ? level->axis->kind : LOOP_SERIAL;
}

/* Whether the loop's iterations run one after another. */
static inline bool is_sequential(const Level *level)
{
    return level_kind(level) == LOOP_SERIAL || level_kind(level) == LOOP_UNROLLED;
}

/* Calls `see` on the level and on all inside it, outer ones first. */
void each_level(Plan *plan, Level *level, void (*see)(Plan *plan, Level *level));

/* reading.c: how a plan reads the Program's expressions. */

/* A directive's value, or null if none was given. */
const Node *setting_value(Plan *plan, Setting setting);

bool is_inlined(const Plan *plan, const wf_func *func);

/* A rewriter that simplifies as if the condition, which does not vary, were true inside that level. */
Rewriter rewriter_assuming(Ir *ir, const Level *inside, const Node *condition);

/* regions.c: what consumers need of a Func. */

Region empty_region(Plan *plan, int rank);
Region copy_region(Plan *plan, Region region, int rank);
Region output_region(Plan *plan, const Producer *output);
void merge_region(Plan *plan, Region *into, Region other, int rank);

/* All that a region at an inner level covers during one iteration of an outer one. Bounding the inner figures, and not
 * inferring them anew, is what makes sure that they stay within the outer ones. */
Region region_seen_from(Plan *plan, Level *outer, const Level *inner, Region region, int rank);

/* Where the nest reaches, with those coordinates, during one iteration of the level. */
Region region_reached(Plan *plan, Level *level, const Nest *nest, const Nodes *sites, int rank);

/* The same while the stage computes the box, whatever its loops are. */
Region region_reached_from(Plan *plan, Region box, const Nest *nest, const Nodes *sites, int rank);

/* What one consumer needs in one iteration of the level. */
Region region_of_use(Plan *plan, Level *level, const Producer *producer, const Use *use);

static inline const Node *interval_extent(Ir *ir, Interval interval)
{
    return make_with(ir, OP_ADD, make_sub(ir, interval.max, interval.min), 1);
}

static inline const Node *aligned_down(Ir *ir, const Node *value, const Node *modulus, const Node *remainder)
{
    return make_add(ir, make_mul(ir, make_div(ir, make_sub(ir, value, remainder), modulus), modulus), remainder);
}

static inline uint64_t interval_loops(Interval interval)
{
    return interval.min->loops | interval.max->loops;
}

static inline Interval argument_interval(Plan *plan, const BufferArgument *argument, int dim)
{
    const Node *end = make_add(plan->ir, argument->mins[dim], argument->extents[dim]);
    return interval_between(argument->mins[dim], make_with(plan->ir, OP_SUB, end, 1));
}

/* bounds.c: bounds inference. */

/* Infers anew the regions and loops of all that is computed at the level or inside it. With `sliding`, Funcs that slide
 * compute only what is fresh, and the level's own nest waits for the rewound iterations to pass. */
void infer_within(Plan *plan, Level *level, bool sliding);

/* ceilings.c: limits on regions that no schedule changes. */

/* Sets the `ceiling` of Producers and Nests. Where there is none, its `used` stays null. */
void find_ceilings(Plan *plan);

/* Clamps the region's ends in place, so it is no emptier than the ceiling. */
Region under_ceiling(Plan *plan, Region region, Region ceiling, int rank);

/* loops.c: from a stage's region and splits to its loops. */

/* The least extent that the fast variant is sure to ask of that dimension of an output. */
int64_t narrowest_output(Plan *plan, const wf_func *func, int dim);

/* Gives the nest its tails and loops. Its region grows where a tail that shifts inwards needs more room. */
void build_loops(Plan *plan, Nest *nest, Region region);

/* Makes the loops anew from that level inwards, as after a change of its `rewind`. */
void rebuild_loops(Plan *plan, Level *from);

/* Tells the rewriter the value of each of the stage's Vars in the innermost loop. */
void bind_coordinates(Plan *plan, const Nest *nest, Rewriter *rewriter);

/* Tells the scope the values that each takes within one iteration of one of the nest's levels. */
void bind_intervals(Plan *plan, const Level *level, Scope *scope);

/* Whether the loop has passed the iterations that only fill windows. */
const Node *past_rewind(Ir *ir, const Level *level);

/* The dimension of the Func that an axis runs over as a pure Var, or -1. */
int pure_dimension(const wf_stage *stage, const Axis *axis);

/* Whether every stage has that dimension's Var in its own place. */
bool is_pure_throughout(const Producer *producer, int dim);

/* The values of one of the stage's reduction Vars. */
Interval domain_interval(Plan *plan, const wf_stage *stage, const wf_var *var);

/* checks.c: run-time checks, and the statements that make them. */

/* In the message, "{}" stands for the next of the values, which are indices. */
Check new_check(Plan *plan, const Node *holds, wf_status status, wf_site site, const char *message,
                const Node *const *values, int count);

/* Adds a check that applies only `when`, unless it is sure to pass. */
void add_check(Plan *plan, Checks *checks, const Node *when, Check check);

/* Moves checks out of their loops, to be made for all iterations before anything is computed. */
void check_up_front(Plan *plan, Checks *checks);

/* What the fast variant takes for granted. It must not depend on any loop. */
void plan_assume(Plan *plan, const Node *when, const Node *condition);

/* With `retry`, a failure only makes the entry return WF_RT_UNSUITED. */
const Node *emit_checks(Plan *plan, const Checks *checks, bool retry);

/* Adds a value, or a STRING, to a format of wf_rt_fail or wf_rt_print. */
void format_value(Ir *ir, const char **format, Nodes *values, const Node *value);

const Node *emit_failure(Ir *ir, const Check *check);

/* devices.c: which parts of a plan run on a GPU. */

/* The Sides on which its consumers read it. */
unsigned reading_sides(const Producer *producer);

static inline bool starts_kernel(const Level *level)
{
    return level->on_device && !level->parent->on_device;
}

static inline bool is_copy(const Nest *nest)
{
    return nest->reads != nest->writes;
}

/* storage.c: where each element of a Func is. */

/* The index into one of the producer's arrays. */
const Node *element_index(Plan *plan, const Producer *producer, int element, const Node *const *coordinates);

/* The nearest coordinate that is stored. */
const Node *clamp_to_storage(Plan *plan, const Producer *producer, int dim, const Node *coordinate);

/* Fails the arena if a GPU thread has no room for so many elements of the Func. */
void check_thread_memory(Arena *arena, wf_site site, const char *func, int64_t elements);

/* stack.c: which storage goes on the stack, so that no thread that runs a pipeline needs a large one. */

/* Bytes of storage on one thread's stack at a time. */
enum { STACK_BUDGET = 128 << 10 };

/* Of Producers on the host whose size is a constant, the set of those that fit together. */
Map choose_for_stack(Plan *plan, Producers candidates);

/* streaming.c: which stores pass the cache. */

/* Binds each output's `streams_when`. */
void decide_streaming(Plan *plan, int argument_count);

/* Sets the nest's `streams`, once it has its extents. */
void plan_streaming(Plan *plan, Nest *nest);

#endif
