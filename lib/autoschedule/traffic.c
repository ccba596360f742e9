/* A loop whose iterations each fit a cache loads each of its lines into that cache once. */
#include "autoschedule/forecast.h"

#include <math.h>
#include <string.h>

/* The cycles for each line that misses a level. A run of lines costs more until the prefetchers catch on, by about the
 * square root of its length. */
static const double line_cycles[CACHE_LEVELS] = {2, 5.5, 9}, run_cycles[CACHE_LEVELS] = {0.6, 9, 13};
static const double WRITTEN_LINE = 15, STREAMED_LINE = 5, WRITTEN_BACK = 1.3, NEW_PAGE = 6;

/* The share of each level that a loop can count on. */
static const double usable[CACHE_LEVELS] = {0.8, 0.7, 0.15};

enum { WAY_BYTES = 4096, FOLLOWED_RUNS = 12, LONG_RUN = 128, STREAMED_BYTES = 32 << 20 };

/* As many cores use up the bandwidth of memory. */
static const double SATURATING_THREADS = 6;

Footprint access_footprint(const Forecast *forecast, const Sweep *sweep, const Access *access, const Ends *view)
{
    const Lodging *lodging = lodging_of(forecast, access->member);
    Ends box[WF_MAX_RANK];
    access_box(sweep, access, view, box);
    double run = access->bytes, runs = 1;
    uint64_t strides = WAY_BYTES;
    bool spans_pages = true;
    for (int i = 0; i < access->member->rank; i++) {
        int d = lodging->order[i];
        double extent = lesser(breadth(box[d]), breadth(access->member->dims[d].ends));
        double stride = lodging->strides[d] * access->bytes;
        if (stride <= run + LINE_BYTES) {
            run += (extent - 1) * stride;
        } else if (extent > 1) {
            runs *= extent;
            spans_pages &= 2 * stride >= WAY_BYTES;
            strides |= (uint64_t)lesser(stride, FAR);
        }
    }
    double lines = lodging->in_registers ? run / LINE_BYTES : greater(1, run / LINE_BYTES + 0.5);
    /* The compiler pads the rows of its own arrays. */
    double alignment = is_buffer(access->member) && runs > 1 ? (double)(strides & -strides) : 0;
    return (Footprint){runs * lines, runs, spans_pages, runs * greater(lines * LINE_BYTES, alignment)};
}

/* Its lines, but no more than one for each value that it touches in as many turns. */
static Footprint touched(const Forecast *forecast, const Sweep *sweep, const Access *access, const Ends *view,
                         double visits)
{
    Footprint footprint = access_footprint(forecast, sweep, access, view);
    double values = sweep_turns(sweep, sweep->ring_count) / visits * sweep->lanes * sweep->vectors * access->count;
    return (Footprint){lesser(footprint.lines, values), lesser(footprint.runs, values), footprint.spans_pages,
                       footprint.bytes * lesser(1, values / footprint.lines)};
}

static bool is_reread(const Sweep *sweep, const Access *access)
{
    return access->member == sweep->step->member && !access->is_store;
}

static int accesses_followed(const Sweep *sweep)
{
    return sweep->trace->accesses.count < MOST_ACCESSES ? sweep->trace->accesses.count : MOST_ACCESSES;
}

/* The innermost tier in which the Func's latest reader has touched the middle of what this access does, or null. */
static const Tier *shared_tier(const Lodging *lodging, const Sweep *sweep, const Access *access)
{
    const Tier *tier =
        lodging->reader && !access->is_store ? common_tier(lodging->reader->innermost, sweep->innermost) : NULL;
    for (; tier && tier->depth > lodging->tier->depth; tier = tier->parent) {
        Ends ours[WF_MAX_RANK], theirs[WF_MAX_RANK];
        access_box(sweep, access, view_at(sweep, tier->depth), ours);
        access_box(lodging->reader, lodging->read, view_at(lodging->reader, tier->depth), theirs);
        bool is_covered = true;
        for (int d = 0; d < access->member->rank; d++) {
            double middle = (ours[d].low + ours[d].high) / 2;
            is_covered &= theirs[d].low <= middle && middle <= theirs[d].high &&
                          2 * breadth(theirs[d]) >= breadth(ours[d]) &&
                          access->coordinates[d].irregular == lodging->read->coordinates[d].irregular;
        }
        if (is_covered &&
            (lodging->reader != sweep || have_same_slopes(access->coordinates, lodging->read->coordinates)))
            return tier;
    }
    return NULL;
}

static void add_footprints(Forecast *forecast, Sweep *sweep)
{
    for (int i = 0; i < accesses_followed(sweep); i++) {
        const Access *access = &sweep->trace->accesses.at[i];
        Lodging *lodging = lodging_of(forecast, access->member);
        sweep->shared[i] = NULL;
        if (is_reread(sweep, access) || !access->member->rank)
            continue;
        const Tier *shared = sweep->shared[i] = shared_tier(lodging, sweep, access);
        for (Tier *tier = sweep->innermost; tier != shared && tier->depth > lodging->tier->depth; tier = tier->parent)
            tier->bytes +=
                touched(forecast, sweep, access, view_at(sweep, tier->depth), tier->visits).lines * LINE_BYTES;
        if (!access->is_store) {
            lodging->reader = sweep;
            lodging->read = access;
        }
    }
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
        lodging->tier->holds_sums |= lodging->member->steps.count > 1;
        for (Tier *tier = lodging->tier; tier->host; tier = tier->parent)
            tier->bytes += lodging->sliding_dim < 0 ? bytes : 1.4 * bytes; /* folds are powers of two */
    }
    for (Sweep *sweep = forecast->sweeps; sweep < forecast->sweeps + outline->steps.count; sweep++)
        if (sweep->runs)
            add_footprints(forecast, sweep);
}

/* A loop around the body, from the innermost out: first the sweep's own, and then the tiers around it. */
typedef struct Scope {
    int rings;
    const Tier *tier;
    Ends view[MAX_TRACKS];
    double visits, bytes;
    Footprint footprints[MOST_ACCESSES];
    double run_lines[MOST_ACCESSES]; /* where there first were more runs than the prefetchers follow; or 0 */
} Scope;

static void measure_scope(const Forecast *forecast, const Sweep *sweep, Scope *scope)
{
    double bytes = 0;
    for (int i = 0; i < accesses_followed(sweep); i++) {
        const Access *access = &sweep->trace->accesses.at[i];
        Footprint footprint = scope->footprints[i] = touched(forecast, sweep, access, scope->view, scope->visits);
        bytes += is_reread(sweep, access) ? 0 : footprint.bytes;
        if (scope->run_lines[i] == 0 && footprint.runs > FOLLOWED_RUNS)
            scope->run_lines[i] = footprint.lines / footprint.runs;
    }
    scope->bytes = greater(scope->bytes, bytes);
}

static bool widen_scope(const Forecast *forecast, const Sweep *sweep, Scope *scope)
{
    if (scope->rings) {
        do
            scope->rings--;
        while (scope->rings && sweep->rings[scope->rings - 1].count == 1);
        sweep_view(sweep, scope->rings, scope->view);
        scope->visits = sweep_turns(sweep, scope->rings);
        for (const Tier *tier = sweep->innermost; tier->host == sweep; tier = tier->parent)
            scope->bytes = tier->rings >= scope->rings ? greater(scope->bytes, tier->bytes) : scope->bytes;
    } else if (scope->tier && sweep->lodging->tier->host) {
        for (int t = 0; t < sweep->step->tracks.count; t++)
            scope->view[t] = view_at(sweep, scope->tier->depth)[t];
        scope->visits = scope->tier->visits;
        scope->bytes = greater(scope->bytes, scope->tier->bytes);
        scope->tier = scope->tier->parent;
    } else {
        return false;
    }
    measure_scope(forecast, sweep, scope);
    return true;
}

static bool stays_cached(const Lodging *lodging, double room, int level)
{
    if (lodging->tier->host || !lodging->is_stored)
        return lodging->tier->bytes <= room;
    /* What another core has written is in the last level at best. */
    return points_at(lodging, 0) * lodging->member->bytes <= (level + 1 < CACHE_LEVELS ? room / 4 : room);
}

/* Where both slide through a tile, one is only a row or two behind the other. */
static double bytes_between_readers(const Sweep *sweep, const Tier *shared)
{
    for (const Tier *tier = sweep->innermost; tier != shared; tier = tier->parent)
        if (tier->spot == SPOT_ROW && tier->parent == shared)
            return lesser(shared->bytes, 1.5 * tier->bytes);
    return shared->bytes;
}

/* The compiler writes a large output past the cache, if it gets no more than two long rows at a time. */
static bool is_streamed(const Forecast *forecast, const Sweep *sweep, const Access *store)
{
    const Member *member = store->member;
    if (!member->is_output || member->steps.count > 1 || sweep->vector_track < 0 ||
        forecast->outline->buffer_bytes <= STREAMED_BYTES ||
        sweep->rings[sweep->ring_count - 1].track != sweep->vector_track)
        return false;
    Ends view[MAX_TRACKS];
    sweep_view(sweep, sweep->ring_count, view);
    return access_footprint(forecast, sweep, store, view).runs <= 2;
}

Traffic sweep_traffic(const Forecast *forecast, const Sweep *sweep)
{
    const Hardware *hardware = forecast->outline->hardware;
    Scope scope;
    scope.rings = sweep->ring_count + 1;
    scope.tier = sweep->lodging->tier;
    scope.bytes = 0;
    memset(scope.run_lines, 0, sizeof scope.run_lines);
    double flows[2] = {0}, stalls = 0;
    widen_scope(forecast, sweep, &scope);
    for (int level = 0; level < CACHE_LEVELS; level++) {
        double room = hardware->cache_bytes[level] * usable[level];
        bool is_last = level + 1 == CACHE_LEVELS;
        while (scope.bytes <= room && widen_scope(forecast, sweep, &scope))
            continue;
        for (int i = 0; i < accesses_followed(sweep); i++) {
            const Access *access = &sweep->trace->accesses.at[i];
            if (stays_cached(lodging_of(forecast, access->member), room, level) ||
                (sweep->shared[i] && bytes_between_readers(sweep, sweep->shared[i]) <= room))
                continue;
            double lines = scope.visits * scope.footprints[i].lines, each = line_cycles[level];
            if (is_last && access->is_store)
                each = is_streamed(forecast, sweep, access) ? STREAMED_LINE : WRITTEN_LINE;
            else if (access->is_store)
                each *= WRITTEN_BACK;
            flows[access->is_store] +=
                lines * each * (is_last ? greater(1, hardware->threads / SATURATING_THREADS) : 1);
            double run = scope.run_lines[i];
            if (run > 0 && !is_reread(sweep, access))
                stalls += lines / run *
                          (run_cycles[level] * sqrt(lesser(run, LONG_RUN)) +
                           (!level && scope.footprints[i].spans_pages ? NEW_PAGE : 0));
        }
    }
    return (Traffic){greater(flows[0], flows[1]) + 0.5 * lesser(flows[0], flows[1]), stalls};
}
