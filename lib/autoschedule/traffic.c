/* A loop whose iterations each fit a cache loads each of its lines into that cache once. */
#include "autoschedule/forecast.h"

#include <math.h>

/* The cycles for each line that misses a level, and for each run of them before the prefetchers catch on. */
static const double line_cycles[CACHE_LEVELS] = {1.5, 3, 12}, run_cycles[CACHE_LEVELS] = {1, 8, 50};

/* The share of each level that a loop can count on. */
static const double usable[CACHE_LEVELS] = {0.8, 0.7, 0.35};

/* As many cores use up the bandwidth of memory. */
static const double SATURATING_THREADS = 6;

Footprint access_footprint(const Forecast *forecast, const Sweep *sweep, const Access *access, const Ends *view)
{
    const Lodging *lodging = lodging_of(forecast, access->member);
    Ends box[WF_MAX_RANK];
    access_box(sweep, access, view, box);
    double run = access->bytes, runs = 1;
    for (int i = 0; i < access->member->rank; i++) {
        int d = lodging->order[i];
        double extent = lesser(breadth(box[d]), breadth(access->member->dims[d].ends));
        double stride = lodging->strides[d] * access->bytes;
        if (stride <= run + LINE_BYTES)
            run += (extent - 1) * stride;
        else
            runs *= extent;
    }
    double lines = run / LINE_BYTES;
    return (Footprint){runs * (lodging->in_registers ? lines : greater(1, lines + 0.5)), runs};
}

/* Its lines, but no more than one for each value that it touches in as many turns. */
static Footprint touched(const Forecast *forecast, const Sweep *sweep, const Access *access, const Ends *view,
                         double visits)
{
    Footprint footprint = access_footprint(forecast, sweep, access, view);
    double values = sweep_turns(sweep, sweep->ring_count) / visits * sweep->lanes * sweep->vectors * access->count;
    return (Footprint){lesser(footprint.lines, values), lesser(footprint.runs, values)};
}

static bool is_reread(const Sweep *sweep, const Access *access)
{
    return access->member == sweep->step->member && !access->is_store;
}

void forecast_footprints(Forecast *forecast)
{
    const Outline *outline = forecast->outline;
    for (const Lodging *lodging = forecast->lodgings; lodging < forecast->lodgings + outline->members.count;
         lodging++) {
        if (!lodging->is_stored || !lodging->tier->host)
            continue;
        double bytes = points_at(lodging, lodging->tier->depth) * lodging->member->bytes;
        lodging->tier->stored_bytes += bytes;
        for (Tier *tier = lodging->tier; tier->host; tier = tier->parent)
            tier->bytes += lodging->sliding_dim < 0 ? bytes : 1.4 * bytes; /* folds are powers of two */
    }
    for (const Sweep *sweep = forecast->sweeps; sweep < forecast->sweeps + outline->steps.count; sweep++) {
        for (int i = 0; sweep->runs && i < sweep->trace->accesses.count; i++) {
            const Access *access = &sweep->trace->accesses.at[i];
            const Tier *home = lodging_of(forecast, access->member)->tier;
            for (Tier *tier = sweep->innermost; tier->depth > home->depth && !is_reread(sweep, access);
                 tier = tier->parent)
                tier->bytes +=
                    touched(forecast, sweep, access, view_at(sweep, tier->depth), tier->visits).lines * LINE_BYTES;
        }
    }
}

/* A loop around the body, from the innermost out: first the sweep's own, and then the tiers around it. */
typedef struct Scope {
    int rings;
    const Tier *tier;
    Ends view[MAX_TRACKS];
    double visits, bytes;
} Scope;

static bool widen_scope(const Forecast *forecast, const Sweep *sweep, Scope *scope)
{
    if (!scope->rings) {
        if (!scope->tier)
            return false;
        for (int t = 0; t < sweep->step->tracks.count; t++)
            scope->view[t] = view_at(sweep, scope->tier->depth)[t];
        scope->visits = scope->tier->visits;
        scope->bytes = greater(scope->bytes, scope->tier->bytes);
        scope->tier = scope->tier->parent;
        return true;
    }
    do
        scope->rings--;
    while (scope->rings && sweep->rings[scope->rings - 1].count == 1);
    sweep_view(sweep, scope->rings, scope->view);
    scope->visits = sweep_turns(sweep, scope->rings);
    double lines = 0;
    EACH(access, sweep->trace->accesses)
        lines += is_reread(sweep, access) ? 0 : touched(forecast, sweep, access, scope->view, scope->visits).lines;
    scope->bytes = greater(scope->bytes, lines * LINE_BYTES);
    for (const Tier *tier = sweep->innermost; tier->host == sweep; tier = tier->parent)
        scope->bytes = tier->rings >= scope->rings ? greater(scope->bytes, tier->bytes) : scope->bytes;
    return true;
}

static bool stays_cached(const Lodging *lodging, double room, int level)
{
    if (lodging->tier->host || !lodging->is_stored)
        return lodging->tier->bytes <= room;
    /* What another core has written is in the last level at best. */
    return points_at(lodging, 0) * lodging->member->bytes <= (level + 1 < CACHE_LEVELS ? room / 4 : room);
}

double sweep_traffic(const Forecast *forecast, const Sweep *sweep)
{
    const Hardware *hardware = forecast->outline->hardware;
    Scope scope = {.rings = sweep->ring_count + 1, .tier = sweep->lodging->tier};
    double waits[2] = {0};
    widen_scope(forecast, sweep, &scope);
    for (int level = 0; level < CACHE_LEVELS; level++) {
        double room = hardware->cache_bytes[level] * usable[level];
        double crowding = level + 1 < CACHE_LEVELS ? 1 : greater(1, hardware->threads / SATURATING_THREADS);
        while (scope.bytes <= room && widen_scope(forecast, sweep, &scope))
            continue;
        EACH(access, sweep->trace->accesses) {
            if (stays_cached(lodging_of(forecast, access->member), room, level))
                continue;
            Footprint missed = touched(forecast, sweep, access, scope.view, scope.visits);
            waits[access->is_store] +=
                scope.visits * (missed.lines * line_cycles[level] * crowding + missed.runs * run_cycles[level]);
        }
    }
    return greater(waits[0], waits[1]) + 0.6 * lesser(waits[0], waits[1]);
}
