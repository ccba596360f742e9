/* The cost model: what a pipeline is at its estimates, and how long it takes under some choices. */
#ifndef WEFT_AUTOSCHEDULE_MODEL_H
#define WEFT_AUTOSCHEDULE_MODEL_H

#include "ir/target.h"
#include "lang/context.h"

#include <weft/autoschedule.h>

/* hardware.c: what the cost model knows of a target. */

enum { CACHE_LEVELS = 3, LINE_BYTES = 64 };

/* Every OpenCL device in use allows as many. */
enum { MOST_BLOCK_THREADS = 256 };

typedef struct Hardware {
    bool is_gpu, keeps_float_order;
    int shared_bytes; /* within a block */
    int threads, vector_bytes, registers;
    double cache_bytes[CACHE_LEVELS];
} Hardware;

Hardware hardware_of(const Target *target, const wf_autoschedule_options *options);

/* outline.c: what no choice changes: a pipeline's Funcs, their stages, and how large they are at the estimates. */

enum { MAX_AXES = 2 * WF_MAX_RANK, MOST_CHANNELS = 4, SHORT_AXIS = 16, WIDEST_PIXEL = 8 };

/* Stands for no bound, and leaves room for arithmetic. */
#define FAR 1e18

typedef struct Ends {
    double low, high;
} Ends;

/* How a figure is known: the compiler has it too, or would under a specialization, or only a run has it. */
typedef enum Certainty { CERTAIN, PRESUMED, ESTIMATED } Certainty;

typedef struct Reach {
    Ends ends;
    Certainty certainty;
} Reach;

/* Where a Func is computed, from the outside in. All but the first and the last are loops of a consumer. */
typedef enum Spot {
    SPOT_ROOT,
    SPOT_TILE,   /* once for each parallel task, or each block of a GPU */
    SPOT_ROW,    /* for each row of a tile, sliding where that saves work */
    SPOT_TERM,   /* for each term of a reduction that runs outside its pure loops */
    SPOT_VECTOR, /* in the innermost loop, so as a rule in registers */
    SPOT_INLINE,
    SPOT_COUNT
} Spot;

typedef struct ModelFunc ModelFunc;
typedef VEC(ModelFunc *) ModelFuncs;

/* One of the loops that a stage has before it is scheduled. */
typedef struct ModelAxis {
    const wf_var *var, *loop; /* as the definition and as directives call it */
    int dim;                  /* that its iterations write apart, so they may run in any order; or -1 */
    bool is_pure;             /* it runs over that dimension, and not over a domain */
    Reach reach;
} ModelAxis;

typedef struct ModelStage {
    ModelFunc *func;
    const wf_stage *source;
    int number;
    VEC(ModelAxis) axes; /* innermost first */
    ModelFuncs callees;
    bool is_scheduled; /* by the user */
    bool has_effects;
    const struct Trace *trace; /* with nothing inlined or unrolled */
} ModelStage;

struct ModelFunc {
    wf_func *source;
    int number, rank, bytes; /* of all the elements of its tuple */
    int usual_dim;           /* to have first in memory, and vectors along */
    uint32_t pure_dims;      /* that every stage runs over */
    bool is_input, is_output;
    bool is_given;               /* an input whose size is known, and not guessed */
    bool is_packed;              /* a buffer of pixels whose channels lie together, with no promise that says so */
    bool is_spare;               /* a wrapper that is written out only if it is stored */
    bool feeds_extern;           /* so it must be stored at the root, as it is laid out */
    bool is_movable;             /* it is at the root only by default */
    bool is_placed;              /* by the user, or it must keep the default */
    bool has_layout;             /* that the user gave */
    unsigned spots;              /* a bit for each that it may take */
    Reach dims[WF_MAX_RANK];     /* with every Func at the root */
    double strides[WF_MAX_RANK]; /* of an input or an output */
    const ModelFunc *spare;      /* its wrapper, if it has such a one */
    Ends *values;                /* for each element */
    VEC(ModelStage) stages;
};

typedef struct Outline {
    Arena *arena;
    wf_context *context;
    const Hardware *hardware;
    ModelFuncs funcs; /* producers first */
    VEC(ModelStage *) stages;
    Map func_of;         /* by Func */
    Map params;          /* wf_param -> double */
    const Node *extreme; /* the scenario's term, or null */
    double extreme_factor;
    double buffer_bytes; /* of all inputs and outputs */
    struct Tracer *tracer;
} Outline;

typedef VEC(wf_estimate) Estimates;

/* A pipeline to schedule. */
typedef struct Problem {
    wf_context *context; /* with its outputs */
    Map spares;          /* a set of Funcs */
    Estimates estimates;
    const Hardware *hardware;
} Problem;

/* How a run differs from the estimates. */
typedef struct Scenario {
    bool is_vast;     /* all sizes and counts but those of channels are far greater */
    const Node *term; /* or this Param, or expression of Params, is so many times its estimate */
    double factor;
} Scenario;

Outline *outline_new(Arena *arena, const Problem *problem, Scenario scenario);

/* The Params that coordinates and reduction domains depend on, and the expressions of Params there that can be extreme
 * while those are not: divisors and tangents. */
Nodes outline_shaping_terms(const Outline *outline);

/* The parts of that, in order. */
void outline_restrict(Outline *outline);
void outline_estimate(Outline *outline, const Problem *problem, Scenario scenario);
void outline_measure(Outline *outline);

/* The set of Funcs that are at the root only because Weft put them there. */
Map placed_by_default(Arena *arena, Schedule schedule);

/* What the consumer reads where its definition calls the source. */
ModelFunc *func_called(const Outline *outline, const ModelFunc *consumer, wf_func *source);

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double breadth(Ends ends)
{
    return ends.high - ends.low + 1;
}

static inline Ends ends_hull(Ends a, Ends b)
{
    return (Ends){lesser(a.low, b.low), greater(a.high, b.high)};
}

static inline Certainty least_certain(Certainty a, Certainty b)
{
    return a > b ? a : b;
}

static inline bool is_buffer(const ModelFunc *func)
{
    return func->is_input || func->is_output;
}

/* Whether the dimension is that of a packed pixel's channels, or of such pixels. */
static inline bool is_within_pixel(const ModelFunc *buffer, int dim)
{
    for (int d = 0; is_buffer(buffer) && d < buffer->rank; d++)
        if (buffer->strides[d] > 1 && buffer->strides[d] <= WIDEST_PIXEL &&
            breadth(buffer->dims[d].ends) > WIDEST_PIXEL)
            return buffer->strides[dim] <= buffer->strides[d];
    return false;
}

/* Whether each of its points is computed apart from the others. */
static inline bool is_pointwise(const ModelFunc *func)
{
    return func->pure_dims == (1U << func->rank) - 1;
}

#define NO_ENDS ((Ends){FAR, -FAR})

/* quantity.c: the bounds of a value in a stage's body, and how it moves with the stage's loops. */

/* A bit for each of a stage's axes. */
typedef uint32_t AxisSet;

#define EACH_AXIS(axis, axes)                                                                            \
    for (uint32_t left_##axis = (axes), axis = 0; left_##axis && (axis = first_axis(left_##axis), true); \
         left_##axis &= left_##axis - 1)

static inline uint32_t first_axis(AxisSet axes)
{
    return (uint32_t)__builtin_ctz(axes);
}

/* The sum of the slopes times their axes, plus something in `offset`, held to `reach`. */
typedef struct Quantity {
    uint64_t key; /* the same for equal values. It is linear, so that (x + 1) - 1 is x. */
    Reach reach;
    Ends offset;
    AxisSet axes;      /* that it depends on */
    AxisSet sloped;    /* that have a slope */
    AxisSet irregular; /* along which its steps are no constant */
    AxisSet clamped;   /* along which the slope gives out at the edges */
    int period;        /* of a remainder that counts up along its one axis; or 0 */
    bool is_exact;     /* the offset is a constant that the compiler knows, and nothing is rounded */
    bool is_loose;     /* the compiler's bounds are all of `reach`, whatever the axes are */
    bool is_read;      /* it comes from memory */
    float slopes[MAX_AXES];
} Quantity;

/* How a stage's body is repeated. */
typedef struct Unrolling {
    uint8_t copies[MAX_AXES]; /* 0 is as 1 */
    AxisSet whole;            /* each copy has the axis as a constant */
    AxisSet aligned;          /* the first copy is at a multiple of their number */
} Unrolling;

/* What the hashes of different kinds of things start from. */
typedef enum Salt { SALT_AXIS = 1, SALT_REAL, SALT_CALL, SALT_COPY, SALT_STORE, SALT_STAGE } Salt;

static inline uint64_t salted(Salt salt, uint64_t word)
{
    return hash_mix(hash_mix(0, salt), word);
}

Ends ends_of_type(Type type);

Quantity quantity_constant(double value, Certainty certainty);
Quantity quantity_of_axis(const ModelStage *stage, const Unrolling *unrolling, int axis, int copy);

/* Something within those ends that depends on the operands in no way that is known. */
Quantity quantity_unknown(const Node *node, const Quantity *const *operands, Ends ends);

/* The result of any operation but a call. It adds the axes whose alignment that rests on to `*aligns`. */
Quantity quantity_apply(Arena *arena, const Node *node, const Quantity *const *operands, const Unrolling *unrolling,
                        AxisSet *aligns);

/* Its values while the axes keep to those ends. */
Ends quantity_over(const Quantity *quantity, const Ends *axes);

bool have_same_slopes(const Quantity *a, const Quantity *b);

static inline bool is_settled(const Quantity *quantity)
{
    return !quantity->axes && !quantity->is_read && quantity->reach.ends.low == quantity->reach.ends.high;
}

static inline int copies_along(const Unrolling *unrolling, int axis)
{
    return unrolling->copies[axis] ? unrolling->copies[axis] : 1;
}

/* trace.c: what one turn of a stage's innermost loop does, once Funcs are inlined and loops unrolled, and with whatever
 * is computed twice counted once. */

enum { WIDTHS = 4 /* of 1, 2, 4 and 8 bytes */ };

/* Loads or stores of one Func whose coordinates differ only by their offsets. */
typedef struct Access {
    ModelFunc *func;
    Quantity *coordinates; /* over all of them */
    AxisSet axes;
    int count, bytes; /* of each */
    bool is_store;
} Access;

/* The arithmetic that depends on just those axes. */
typedef struct Arithmetic {
    AxisSet axes;
    double cycles[WIDTHS]; /* for one register of operands of each width */
} Arithmetic;

typedef struct Trace {
    VEC(Access) accesses;
    VEC(Arithmetic) arithmetic;
    int operations;       /* with the accesses */
    int narrowest;        /* of the elements that it loads and stores, in bytes */
    double carried_bytes; /* in each lane, from one copy of the body to the next */
    bool is_too_large;    /* to compile soon, so the rest is incomplete */
    bool presumes;        /* it is simpler for knowing the number of an output's channels */
    AxisSet aligns;       /* and for knowing where these start */
} Trace;

/* `inlined` has a flag for each Func, or is null for none. */
const Trace *trace_new(Outline *outline, const ModelStage *stage, const bool *inlined, const Unrolling *unrolling);

/* Sets the ends of each of the stage's values. */
void trace_values(Outline *outline, const ModelStage *stage, Ends *values);

/* The value of an expression that holds for a whole run. */
Reach trace_fixed(Outline *outline, const Node *node);

/* Takes the min and the extent, where they are not null. */
void reach_fix(Outline *outline, Reach *reach, const Node *min, const Node *extent);

/* How many nodes all traces have visited, as a measure of the time that they took. */
int64_t trace_visits(const Outline *outline);

/* How long the operation keeps a core's arithmetic busy, for one register. */
double operation_cycles(const Node *node, const Quantity *const *operands);

/* choices.c: a schedule as a set of choices. Any values give a legal one, since those that do not apply give way to the
 * nearest that do, so a search may change them one at a time. */

/* Of a Func. */
typedef struct Placement {
    int spot;
    int first_dim;  /* in memory */
    int usual_spot; /* by rule */
} Placement;

/* Of a stage. Its loops are, from the outside in: tiles, rows, the other dimensions, vectors, the reduction, and what
 * is unrolled. On a GPU tiles are blocks, and rows and vectors are threads. */
typedef struct Shape {
    int vector_axis, row_axis; /* or -1 */
    int lanes, vectors;        /* side by side */
    int tile[MAX_AXES];        /* 0 for all of the axis */
    int copies[MAX_AXES];      /* along the vector's axis they interleave */
    int reduces_outside;       /* the reduction is just inside the tiles instead */
    int unrolls_domain;
} Shape;

typedef struct Choices {
    Placement *placements;
    Shape *shapes;
} Choices;

/* A fair schedule from rules alone. If it `fuses`, stored Funcs slide through their consumers' tiles. */
Choices choices_by_rule(const Outline *outline, bool fuses);

/* Every Func where it is by default, with vectors and threads for the outputs. */
Choices choices_plain(const Outline *outline);

Choices choices_clone(const Outline *outline, Choices choices);
void choices_copy(const Outline *outline, Choices to, Choices from);

/* Makes that dimension the first in memory, and gives each stage the usual shape for that. */
void choices_orient(const Outline *outline, Choices choices, const ModelFunc *func, int first_dim);

/* The same for its usual first dimension. */
void choices_reset(const Outline *outline, Choices choices, const ModelFunc *func);

enum { MOST_LANES = 64, SQUARE = 8 /* the side of a block that is transposed in registers */ };

/* The axis along which the access steps through memory, if vectors along the other cross that; else -1. */
int crossed_axis(const ModelStage *stage, const Access *access, int vector_axis);

static inline bool may_take(const ModelFunc *func, Spot spot)
{
    return func->spots >> spot & 1;
}

/* forecast.c: what some choices come to: the loops, what is computed in each, and how long that takes. */

enum { MAX_LEVELS = 8, MOST_ACCESSES = 32 /* of a nest, whose traffic counts */ };

/* The cost of what cannot be done. It is finite, so that a search can tell two such faults from one. */
#define PROHIBITIVE 1e15

typedef struct ModelNest ModelNest;

typedef enum Role { ROLE_SERIAL, ROLE_TILE, ROLE_THREAD } Role;

/* A loop that is neither unrolled nor vectorized. */
typedef struct ModelLoop {
    int axis;
    Role role;
    double span, count; /* how much of the axis an iteration covers, and how many there are */
} ModelLoop;

/* The root, or the inside of a loop in which Funcs can be computed. */
typedef struct ModelLevel {
    struct ModelLevel *parent;
    ModelNest *host;
    Spot spot;
    int depth;
    int loops;     /* of the host's that are around it */
    int all_loops; /* with those around the host */
    double visits;
    double bytes;        /* that one visit touches */
    bool holds_sums;     /* some Func with updates is computed here */
    double stored_bytes; /* of those, in the Funcs that are computed here */
} ModelLevel;

/* A Func under the choices. */
typedef struct ModelProducer {
    const ModelFunc *func;
    ModelLevel *level; /* where it is computed, or if it is inlined the innermost that is around all its uses */
    uint64_t inlining; /* tells apart the sets of Funcs that it brings along when inlined */
    bool is_stored;    /* else it is inlined, though one with updates still has loops at each use */
    bool has_effects;  /* where it is used */
    bool in_registers;
    bool is_erratic; /* the part that a visit needs has no simple bound */
    int first_dim;
    int sliding_dim; /* or -1 */
    Ends *boxes;     /* what a visit to each level around it needs, from the root in */
    double visits, reads;
    const ModelNest *reader; /* the latest so far, in the order of the run */
    const Access *read;
    double paces[WF_MAX_RANK]; /* how far each row of the outermost host moves what is needed */
    double strides[WF_MAX_RANK];
    int order[WF_MAX_RANK]; /* of its dimensions in memory */
    double cycles;          /* of a run, with what is computed inside it */
} ModelProducer;

typedef struct Costed {
    uint64_t key;
    double cycles, code;
} Costed;

/* A stage under the choices. */
struct ModelNest {
    const ModelStage *stage;
    ModelProducer *producer;
    bool runs;       /* its Func is stored or has updates */
    bool is_ours;    /* its loops are for the choices to shape */
    int vector_axis; /* or -1 */
    int lanes, vectors;
    Unrolling unrolling;
    ModelLoop *loops; /* outermost first */
    int loop_count, tile_loops;
    int level_loops[SPOT_INLINE]; /* how many are around each spot that it offers, or 0 */
    ModelLevel levels[SPOT_INLINE], *innermost;
    double *extents; /* of its axes, in one visit */
    Ends *views;     /* the same axes in a visit to each level, from the root to `innermost` */
    const Trace *trace;
    uint64_t trace_key;
    const ModelLevel *shared[MOST_ACCESSES]; /* in which an earlier load has fetched what each access needs; or null */
    bool presumes;                           /* it or something inside it */
    double cycles;                           /* of a run, with what is computed inside it */
    Costed costed[2];                        /* lately, since most changes leave most nests as they were */
};

typedef struct Forecast {
    Outline *outline;
    ModelProducer *producers;
    ModelNest *nests;
    bool *inlined;
    Map traces;
    ModelLevel root;
    bool is_impossible; /* it passes a device's limits */
    bool is_truncated;  /* some body is too large to trace, or to compile soon */
    double cycles;      /* of a run */
    double work;        /* the operations on single values in a run */
    int64_t effort;     /* that all forecasts so far have taken, which stands in for time */
} Forecast;

Forecast *forecast_new(Outline *outline);

/* Fills it in for those choices, and returns the cycles. */
double forecast_for(Forecast *forecast, Choices choices);

/* Its parts. The first fills in a nest's loops from its extents, and the last two give a run's cycles. */
void nest_shape(const Hardware *hardware, ModelNest *nest, const Shape *shape);
void forecast_footprints(Forecast *forecast);
double forecast_cpu(Forecast *forecast);
double forecast_gpu(Forecast *forecast);

/* The axes' values while that many of the nest's loops stand still. */
void nest_view(const ModelNest *nest, int loops, Ends *view);

/* How often that many loops go round in all. */
double nest_turns(const ModelNest *nest, int loops);

/* How many loops are around what depends on those axes, once it is hoisted. */
int nest_loops_around(const ModelNest *nest, AxisSet axes);

/* What the access reaches of each dimension while the axes keep to the view. */
void access_box(const ModelNest *nest, const Access *access, const Ends *view, Ends *box);

/* Memory in runs of neighbouring cache lines. */
typedef struct Footprint {
    double lines, runs;
    bool spans_pages; /* from each run to the next */
    double bytes;     /* of a cache that it takes, which is more where its rows fall into the same sets */
} Footprint;

Footprint access_footprint(const Forecast *forecast, const ModelNest *nest, const Access *access, const Ends *view);

/* The cycles that a nest's loads and stores take to pass through the caches. */
typedef struct Traffic {
    double flow;   /* while the core can compute */
    double stalls; /* while it cannot */
} Traffic;

Traffic nest_traffic(const Forecast *forecast, const ModelNest *nest);

static inline Ends *view_at(const ModelNest *nest, int depth)
{
    return nest->views + (ptrdiff_t)depth * nest->stage->axes.count;
}

static inline Ends *box_at(const ModelProducer *producer, int depth)
{
    return producer->boxes + (ptrdiff_t)depth * producer->func->rank;
}

static inline double points_at(const ModelProducer *producer, int depth)
{
    double points = 1;
    for (int d = 0; d < producer->func->rank; d++)
        points *= breadth(box_at(producer, depth)[d]);
    return lesser(points, FAR);
}

static inline ModelProducer *producer_of(const Forecast *forecast, const ModelFunc *func)
{
    return &forecast->producers[func->number];
}

/* Adds the cycles to its own and its Func's, and to those of each that it is inside. */
static inline void nest_charge(ModelNest *nest, double cycles)
{
    for (; nest; nest = nest->producer->level->host) {
        nest->cycles += cycles;
        nest->producer->cycles += cycles;
    }
}

/* The nest at the root that it is inside, or is. */
static inline ModelNest *outermost_nest(ModelNest *nest)
{
    while (nest->producer->level->host)
        nest = nest->producer->level->host;
    return nest;
}

/* How much of the axis one turn of the innermost loop covers. */
static inline int block_along(const ModelNest *nest, int axis)
{
    return copies_along(&nest->unrolling, axis) * (axis == nest->vector_axis ? nest->lanes * nest->vectors : 1);
}

/* The innermost that is around both. The first may be null. */
static inline ModelLevel *common_level(ModelLevel *a, ModelLevel *b)
{
    while (a && a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return b;
}

static inline bool is_innermost(const ModelLevel *level)
{
    return level->host && level->loops == level->host->loop_count;
}

#endif
