/* What no choice changes: a pipeline's Funcs, their stages, and how large they are at the estimates. */
#ifndef WEFT_AUTOSCHEDULE_OUTLINE_H
#define WEFT_AUTOSCHEDULE_OUTLINE_H

#include "autoschedule/hardware.h"
#include "lang/context.h"

enum { MAX_TRACKS = 2 * WF_MAX_RANK, MOST_CHANNELS = 4, SHORT_TRACK = 16, WIDEST_PIXEL = 8 };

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

typedef struct Member Member;
typedef VEC(Member *) Members;

/* One of the loops that a stage has before it is scheduled. */
typedef struct Track {
    const wf_var *var;
    const char *name;
    int dim;      /* that its iterations write apart, so they may run in any order; or -1 */
    bool is_pure; /* it runs over that dimension, and not over a domain */
    Reach reach;
} Track;

/* A stage. */
typedef struct Step {
    Member *member;
    const wf_stage *stage;
    int number;
    VEC(Track) tracks; /* innermost first */
    Members callees;
    bool is_scheduled; /* by the user */
    bool has_effects;
    const struct Trace *trace; /* with nothing inlined or unrolled */
} Step;

/* A Func. */
struct Member {
    wf_func *func;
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
    const Member *spare;         /* its wrapper, if it has such a one */
    Ends *values;                /* for each element */
    VEC(Step) steps;
};

typedef struct Outline {
    Arena *arena;
    wf_context *context;
    const Hardware *hardware;
    Members members; /* producers first */
    VEC(Step *) steps;
    Map member_of;       /* by Func */
    Map params;          /* wf_param -> double */
    double buffer_bytes; /* of all inputs and outputs */
    struct Tracer *tracer;
} Outline;

typedef VEC(wf_estimate) Estimates;

/* A pipeline to schedule. */
typedef struct Problem {
    wf_context *context;
    Funcs outputs;
    Map spares, movable; /* sets of Funcs; the latter are at the root only by default */
    Estimates estimates;
    const Hardware *hardware;
} Problem;

/* How a run differs from the estimates. */
typedef struct Scenario {
    bool is_vast;          /* all sizes and counts but those of channels are far greater */
    const wf_param *param; /* or this one, if any, is so many times its estimate */
    double factor;
} Scenario;

Outline *outline_new(Arena *arena, const Problem *problem, Scenario scenario);

/* The Params that coordinates and reduction domains depend on. */
typedef VEC(const wf_param *) Params;
Params outline_shaping_params(const Outline *outline);

/* The parts of that, in order. */
void outline_restrict(Outline *outline);
void outline_estimate(Outline *outline, const Problem *problem, Scenario scenario);
void outline_measure(Outline *outline);

/* The Member that the consumer reads where its definition calls the Func. */
Member *member_called(const Outline *outline, const Member *consumer, wf_func *func);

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

static inline bool is_buffer(const Member *member)
{
    return member->is_input || member->is_output;
}

/* Whether the dimension is that of a packed pixel's channels, or of such pixels. */
static inline bool is_within_pixel(const Member *buffer, int dim)
{
    for (int d = 0; is_buffer(buffer) && d < buffer->rank; d++)
        if (buffer->strides[d] > 1 && buffer->strides[d] <= WIDEST_PIXEL &&
            breadth(buffer->dims[d].ends) > WIDEST_PIXEL)
            return buffer->strides[dim] <= buffer->strides[d];
    return false;
}

/* Whether each of its points is computed apart from the others. */
static inline bool is_pointwise(const Member *member)
{
    return member->pure_dims == (1U << member->rank) - 1;
}

#define NO_ENDS ((Ends){FAR, -FAR})

#endif
