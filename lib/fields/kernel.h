/* Kernels, and what is known of each of their updates before it is launched. */
#ifndef WEFT_FIELDS_KERNEL_H
#define WEFT_FIELDS_KERNEL_H

#include "fields/errors.h"
#include "fields/storage.h"
#include "lang/analysis.h"
#include "lang/program.h"
#include "runtime/call.h"

#include <weft/kernel.h>

/* A kernel with its arguments. They are numbered as the context declared them, and a pipeline's outputs follow. */
typedef struct Launch {
    wf_kernel *kernel;
    wf_argument *arguments; /* each buffer is a reference of the launch's own */
    wf_rt_slot *values;     /* that buffer, or a Param's bits */
} Launch;

/* What the order of an update's iterations means for its result. */
typedef enum Order {
    ORDER_FREE, /* none touches an element that another writes */
    ORDER_FOLD, /* they meet only in a fold that commutes */
    ORDER_FIXED
} Order;

/* How an update touches a resource. Two loops may be fused across one that both touch in the same way. */
typedef struct Pattern {
    const Fold *fold;   /* only by this atomic fold; or else */
    VEC(int64_t) place; /* only at one place: for each dimension a constant, and then a factor for each loop */
} Pattern;

/* What an update does with one field or one buffer argument. */
typedef struct ResourceUse {
    wf_field *field;
    int argument;
    bool reads, writes;
    bool steers;      /* its values decide where the update writes */
    bool is_early;    /* it is read before the loop's body, by a stored Func */
    bool passes_bits; /* for the tape: it is an integer field, and any float's bits in it would reach what is written */
    const Pattern *pattern; /* null if it has none, which is like no other */
} ResourceUse;

/* A Param, or a figure of a buffer's shape. */
typedef struct Leaf {
    int argument;
    Op op;
    int dimension;
} Leaf;

typedef VEC(Leaf) Leaves;

/* Updates have the same loops if these have the same kind, and their leaves have equal values. */
typedef struct Loops {
    uint64_t kind;
    Leaves leaves;
    const Node *limits; /* the domain's ends, the predicates that narrow it and the splits' factors, under one node */
    uint64_t hash;      /* of their structure */
} Loops;

/* The last time that an update's cells were all made active. */
typedef struct Visit {
    bool is_set;
    uint64_t listed, releases; /* the version of its domain, and the target's count of deactivations */
    int64_t *values;           /* of its `reach` */
} Visit;

typedef struct Update {
    wf_kernel *kernel;
    Program *program; /* whose context holds it */
    wf_stage *stage;  /* of the target; its domain has the pure Vars too. Null if it runs the program's outputs. */
    Funcs stored;     /* what it calls that is neither inlined nor an input, producers first */
    wf_layout *active;
    const struct Update *forward; /* of an adjoint, which skips cells that are inactive or outside */

    Order order;
    Fold fold;
    int pure_loops;
    bool is_scheduled;
    bool is_parallel; /* by default */
    bool is_atomic;
    bool is_own;      /* it writes the cell that it runs over, which is active */
    bool needs_marks; /* a cell that it writes may be inactive or outside */
    bool deactivates;
    bool can_fail;         /* other than in its marks */
    bool overwrites;       /* all of its target, whatever that held */
    bool is_solitary;      /* it is never fused */
    bool joins_previous;   /* in one task of its kernel */
    int task_length;       /* the updates of that task, if it is the first */
    bool has_promises;     /* about its buffers */
    bool packs;            /* for the tape: it writes an integer that holds the bits of a float field's value */
    VEC(ResourceUse) uses; /* the target's first */
    Nodes field_reads;

    Loops loops;
    Leaves reach; /* where it writes follows from these, if `is_repeatable` */
    bool is_repeatable;
    Visit visit;
    struct Task *tasks; /* those that have been compiled and start with it */
} Update;

struct wf_kernel {
    wf_queue *queue;
    wf_kernel *next; /* of the queue's */
    Arena arena;
    const char *name;
    bool is_freed;
    bool has_lost_field;     /* to wf_layout_free, so its updates' fields and layouts may be gone */
    VEC(Program *) programs; /* that it owns */
    VEC(Update *) updates;
    wf_rt_pipeline signature;   /* what a launch gives */
    int *places;                /* of each of those among a Launch's arguments */
    int argument_count;         /* of a Launch */
    int key;                    /* the one of those that seeds its random numbers, or -1 */
    const char *argument_names; /* for a message */
    Launch reading;             /* the one whose arguments are being checked, which holds no references */
    wf_rt_slot *slots;          /* room for those checks */
    wf_kernel *adjoint;
    double seconds;
};

/* One update of one launch. */
typedef struct Item {
    Update *update;
    const Launch *launch;
    bool starts_task;
    bool marks, stores;
} Item;

static inline wf_func *target_of(const Update *update)
{
    return update->stage->func;
}

static inline wf_layout *target_layout(const Update *update)
{
    return update->stage ? wf_field_layout(target_of(update)->field) : NULL;
}

/* The layout whose list of blocks it runs through, or null. */
static inline wf_layout *listed_layout(const Update *update)
{
    return update->active && !is_plain(update->active) ? update->active : NULL;
}

static inline bool is_serial(const Update *update)
{
    return update->stage && !update->stage->definition.domain.count;
}

/* Such a predicate stays on the stage, where it narrows loops and bounds. Any other guards the write. */
static inline bool limits_loops(const Update *update, const Node *predicate)
{
    return !listed_layout(update) && !(predicate->flags & HAS_READ);
}

/* What decides where it writes: its coordinates and predicates, under one node. */
static inline const Node *steering_of(const Update *update)
{
    Definition steering = update->stage->definition;
    steering.values.count = 0;
    return definition_expressions(&update->program->context->ir, &steering);
}

/* coordinates.c: arithmetic on the i32 coordinates of definitions. */

/* Equal sums give the same node. */
const Node *tidy_coordinate(Ir *ir, const Node *coordinate);

/* Its atoms are a definition's nodes, so the sum can be looked at but not added to. */
void read_coordinate(Ir *ir, Linear *sum, const Node *coordinate);

/* These are tidy too: a + b * factor, a + constant, a / divisor and a % divisor. */
const Node *plus_times(Ir *ir, const Node *a, const Node *b, int64_t factor);
const Node *plus_constant(Ir *ir, const Node *a, int64_t constant);
const Node *divided_by(Ir *ir, const Node *a, int64_t divisor);
const Node *remainder_by(Ir *ir, const Node *a, int64_t divisor);

static inline const Node *i32(Ir *ir, int64_t value)
{
    return node_int(ir, TYPE_INT(32), value);
}

/* declare.c: a Func for the field that has no entry among the context's names. The Vars may be null. */
wf_func *field_stand_in(wf_context *context, wf_site site, wf_field *field, wf_var *const *vars);

/* The same as a public function would make it: null, with the context's error, after a failure. */
wf_func *field_func_unnamed(wf_context *context, wf_field *field);

/* Moves the stage to a new Func of the same name, without its own store. */
wf_func *task_func(wf_stage *stage);

/* The definition with `place = value` as its own store. */
Definition definition_storing(Arena *arena, Definition definition, const Node *place, const Node *value);

/* kernel.c */

/* Adds a kernel to the queue, unless filling it fails its arena. Then it fills in the error and gives null. */
typedef void Filler(wf_kernel *kernel, const void *state);
wf_kernel *kernel_new(wf_queue *queue, const char *name, const char *suffix, Filler *fill, const void *state,
                      Error *error);
void kernel_destroy(wf_kernel *kernel);

/* An empty one to copy the update into, for wf_context_free. */
wf_context *context_for(Arena *arena, const Update *update);

/* For a Filler. Finishing readies the kernel for a caller's launches. */
void kernel_add_update(wf_kernel *kernel, Update update);
void kernel_finish(wf_kernel *kernel);

/* An update in its caller's context, and its place in the history there. */
typedef struct Change {
    const wf_stage *stage;
    int time;
} Change;

typedef VEC(Change) Changes;

/* stale.c: for a kernel's updates, which are those of the history from `since` on. It fails the arena. */
void refuse_stale_reads(Arena *arena, wf_context *context, int since, Changes changes);

/* inline.c: inlines what has no place, and lists the rest. With `everywhere`, only Funcs with updates are left. */
void inline_calls(Update *update, bool everywhere);

/* classify.c, uses.c and likeness.c fill in an Update, in that order. They fail its context. */
void update_classify(Update *update);
void find_uses(Update *update);
void find_loops(Update *update);

/* Whether the later may run in the earlier's loop, or just after it if they are serial, as far as their definitions
 * and one resource that they share can tell. */
bool may_share(const Update *earlier, const ResourceUse *first, const Update *later, const ResourceUse *second);

/* leaves.c */
int argument_of(const Program *program, const Node *param_or_func);
int64_t leaf_value(Leaf leaf, const Launch *launch);

/* Of a coordinate, over the update's domain. Without a launch, Params and shapes may be anything. */
Range coordinate_range(const Update *update, const Node *coordinate, const Launch *launch);

#endif
