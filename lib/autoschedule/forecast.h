/* What some choices come to: the loops, what is computed in each, and how long that takes. */
#ifndef WEFT_AUTOSCHEDULE_FORECAST_H
#define WEFT_AUTOSCHEDULE_FORECAST_H

#include "autoschedule/choices.h"

enum { MAX_TIERS = 8, MOST_ACCESSES = 32 /* of a sweep, whose traffic counts */ };

/* The cost of what cannot be done. It is finite, so that a search can tell two such faults from one. */
#define PROHIBITIVE 1e15

typedef struct Sweep Sweep;

typedef enum Role { ROLE_SERIAL, ROLE_TILE, ROLE_THREAD } Role;

/* A loop that is neither unrolled nor vectorized. */
typedef struct Ring {
    int track;
    Role role;
    double span, count; /* how much of the track an iteration covers, and how many there are */
} Ring;

/* The root, or the inside of a loop in which Funcs can be computed. */
typedef struct Tier {
    struct Tier *parent;
    Sweep *host;
    Spot spot;
    int depth;
    int rings;     /* of the host's that are around it */
    int all_rings; /* with those around the host */
    double visits;
    double bytes;        /* that one visit touches */
    bool holds_sums;     /* some Func with updates is computed here */
    double stored_bytes; /* of those, in the Funcs that are computed here */
} Tier;

/* A Member under the choices. */
typedef struct Lodging {
    const Member *member;
    Tier *tier;        /* where it is computed, or if it is inlined the innermost that is around all its uses */
    uint64_t inlining; /* tells apart the sets of Funcs that it brings along when inlined */
    bool is_stored;    /* else it is inlined, though one with updates still has loops at each use */
    bool has_effects;  /* where it is used */
    bool in_registers;
    bool is_erratic; /* the part that a visit needs has no simple bound */
    int first_dim;
    int sliding_dim; /* or -1 */
    Ends *boxes;     /* what a visit to each tier around it needs, from the root in */
    double visits, reads;
    const Sweep *reader; /* the latest so far, in the order of the run */
    const Access *read;
    double paces[WF_MAX_RANK]; /* how far each row of the outermost host moves what is needed */
    double strides[WF_MAX_RANK];
    int order[WF_MAX_RANK]; /* of its dimensions in memory */
    double cycles;          /* of a run, with what is computed inside it */
} Lodging;

typedef struct Costed {
    uint64_t key;
    double cycles, code;
} Costed;

/* A Step under the choices. */
struct Sweep {
    const Step *step;
    Lodging *lodging;
    bool runs;        /* its Func is stored or has updates */
    bool is_ours;     /* its loops are for the choices to shape */
    int vector_track; /* or -1 */
    int lanes, vectors;
    Unrolling unrolling;
    Ring *rings; /* outermost first */
    int ring_count, tile_rings;
    int tier_rings[SPOT_INLINE]; /* how many are around each spot that it offers, or 0 */
    Tier tiers[SPOT_INLINE], *innermost;
    double *extents; /* of its tracks, in one visit */
    Ends *views;     /* the same tracks in a visit to each tier, from the root to `innermost` */
    const Trace *trace;
    uint64_t trace_key;
    const Tier *shared[MOST_ACCESSES]; /* in which an earlier load has fetched what each access needs; or null */
    bool presumes;                     /* it or something inside it */
    double cycles;                     /* of a run, with what is computed inside it */
    Costed costed[2];                  /* lately, since most changes leave most sweeps as they were */
};

typedef struct Forecast {
    Outline *outline;
    Lodging *lodgings;
    Sweep *sweeps;
    bool *inlined;
    Map traces;
    Tier root;
    bool is_impossible; /* it passes a device's limits */
    bool is_truncated;  /* some body is too large to trace, or to compile soon */
    double cycles;      /* of a run */
    double work;        /* the operations on single values in a run */
    int64_t effort;     /* that all forecasts so far have taken, which stands in for time */
} Forecast;

Forecast *forecast_new(Outline *outline);

/* Fills it in for those choices, and returns the cycles. */
double forecast_for(Forecast *forecast, Choices choices);

/* Its parts. The first fills in a sweep's loops from its extents, and the last two give a run's cycles. */
void sweep_shape(const Hardware *hardware, Sweep *sweep, const Shape *shape);
void forecast_footprints(Forecast *forecast);
double forecast_cpu(Forecast *forecast);
double forecast_gpu(Forecast *forecast);

/* The tracks' values while that many of the sweep's rings stand still. */
void sweep_view(const Sweep *sweep, int rings, Ends *view);

/* How often that many rings go round in all. */
double sweep_turns(const Sweep *sweep, int rings);

/* How many rings are around what depends on those tracks, once it is hoisted. */
int sweep_rings_around(const Sweep *sweep, Tracks tracks);

/* What the access reaches of each dimension while the tracks keep to the view. */
void access_box(const Sweep *sweep, const Access *access, const Ends *view, Ends *box);

/* Memory in runs of neighbouring cache lines. */
typedef struct Footprint {
    double lines, runs;
    bool spans_pages; /* from each run to the next */
    double bytes;     /* of a cache that it takes, which is more where its rows fall into the same sets */
} Footprint;

Footprint access_footprint(const Forecast *forecast, const Sweep *sweep, const Access *access, const Ends *view);

/* The cycles that a sweep's loads and stores take to pass through the caches. */
typedef struct Traffic {
    double flow;   /* while the core can compute */
    double stalls; /* while it cannot */
} Traffic;

Traffic sweep_traffic(const Forecast *forecast, const Sweep *sweep);

static inline Ends *view_at(const Sweep *sweep, int depth)
{
    return sweep->views + (ptrdiff_t)depth * sweep->step->tracks.count;
}

static inline Ends *box_at(const Lodging *lodging, int depth)
{
    return lodging->boxes + (ptrdiff_t)depth * lodging->member->rank;
}

static inline double points_at(const Lodging *lodging, int depth)
{
    double points = 1;
    for (int d = 0; d < lodging->member->rank; d++)
        points *= breadth(box_at(lodging, depth)[d]);
    return lesser(points, FAR);
}

static inline Lodging *lodging_of(const Forecast *forecast, const Member *member)
{
    return &forecast->lodgings[member->number];
}

/* Adds the cycles to its own and its Func's, and to those of each that it is inside. */
static inline void sweep_charge(Sweep *sweep, double cycles)
{
    for (; sweep; sweep = sweep->lodging->tier->host) {
        sweep->cycles += cycles;
        sweep->lodging->cycles += cycles;
    }
}

/* The sweep at the root that it is inside, or is. */
static inline Sweep *outermost_sweep(Sweep *sweep)
{
    while (sweep->lodging->tier->host)
        sweep = sweep->lodging->tier->host;
    return sweep;
}

/* How much of the track one turn of the innermost ring covers. */
static inline int block_along(const Sweep *sweep, int track)
{
    return copies_along(&sweep->unrolling, track) * (track == sweep->vector_track ? sweep->lanes * sweep->vectors : 1);
}

/* The innermost that is around both. The first may be null. */
static inline Tier *common_tier(Tier *a, Tier *b)
{
    while (a && a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return b;
}

static inline bool is_innermost(const Tier *tier)
{
    return tier->host && tier->rings == tier->host->ring_count;
}

#endif
