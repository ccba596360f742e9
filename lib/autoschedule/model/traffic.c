/* A loop whose iterations each fit a cache loads each of its lines into that cache once. */
#include "autoschedule/model.h"

#include <math.h>
#include <string.h>

/* The cycles for each line that misses a cache. A run of lines costs more until the prefetchers catch on, by about the
 * square root of its length. */
static const double line_cycles[CACHE_LEVELS] = {2, 5.5, 9}, run_cycles[CACHE_LEVELS] = {0.6, 9, 13};
static const double WRITTEN_LINE = 15, STREAMED_LINE = 5, WRITTEN_BACK = 1.3, NEW_PAGE = 6;

/* The share of each cache that a loop can count on. */
static const double usable[CACHE_LEVELS] = {0.8, 0.7, 0.15};

enum { WAY_BYTES = 4096, FOLLOWED_RUNS = 12, LONG_RUN = 128, STREAMED_BYTES = 32 << 20 };

/* As many cores use up the bandwidth of memory. */
static const double SATURATING_THREADS = 6;

Footprint access_footprint(const Forecast *forecast, const ModelNest *nest, const Access *access, const Ends *view)
{
    const ModelProducer *producer = producer_of(forecast, access->func);
    Ends box[WF_MAX_RANK];
    access_box(nest, access, view, box);
    double run = access->bytes, runs = 1;
    uint64_t strides = WAY_BYTES;
    bool spans_pages = true;
    for (int i = 0; i < access->func->rank; i++) {
        int d = producer->order[i];
        double extent = lesser(breadth(box[d]), breadth(access->func->dims[d].ends));
        double stride = producer->strides[d] * access->bytes;
        if (stride <= run + LINE_BYTES) {
            run += (extent - 1) * stride;
        } else if (extent > 1) {
            runs *= extent;
            spans_pages &= 2 * stride >= WAY_BYTES;
            strides |= (uint64_t)lesser(stride, FAR);
        }
    }
    double lines = producer->in_registers ? run / LINE_BYTES : greater(1, run / LINE_BYTES + 0.5);
    /* The compiler pads the rows of its own arrays. */
    double alignment = is_buffer(access->func) && runs > 1 ? (double)(strides & -strides) : 0;
    return (Footprint){runs * lines, runs, spans_pages, runs * greater(lines * LINE_BYTES, alignment)};
}

/* Its lines, but no more than one for each value that it touches in as many turns. */
static Footprint touched(const Forecast *forecast, const ModelNest *nest, const Access *access, const Ends *view,
                         double visits)
{
    Footprint footprint = access_footprint(forecast, nest, access, view);
    double values = nest_turns(nest, nest->loop_count) / visits * nest->lanes * nest->vectors * access->count;
    return (Footprint){lesser(footprint.lines, values), lesser(footprint.runs, values), footprint.spans_pages,
                       footprint.bytes * lesser(1, values / footprint.lines)};
}

static bool is_reread(const ModelNest *nest, const Access *access)
{
    return access->func == nest->stage->func && !access->is_store;
}

static int accesses_followed(const ModelNest *nest)
{
    return nest->trace->accesses.count < MOST_ACCESSES ? nest->trace->accesses.count : MOST_ACCESSES;
}

/* The innermost level in which the Func's latest reader has touched the middle of what this access does, or null. */
static const ModelLevel *shared_level(const ModelProducer *producer, const ModelNest *nest, const Access *access)
{
    const ModelLevel *level =
        producer->reader && !access->is_store ? common_level(producer->reader->innermost, nest->innermost) : NULL;
    for (; level && level->depth > producer->level->depth; level = level->parent) {
        Ends ours[WF_MAX_RANK], theirs[WF_MAX_RANK];
        access_box(nest, access, view_at(nest, level->depth), ours);
        access_box(producer->reader, producer->read, view_at(producer->reader, level->depth), theirs);
        bool is_covered = true;
        for (int d = 0; d < access->func->rank; d++) {
            double middle = (ours[d].low + ours[d].high) / 2;
            is_covered &= theirs[d].low <= middle && middle <= theirs[d].high &&
                          2 * breadth(theirs[d]) >= breadth(ours[d]) &&
                          access->coordinates[d].irregular == producer->read->coordinates[d].irregular;
        }
        if (is_covered &&
            (producer->reader != nest || have_same_slopes(access->coordinates, producer->read->coordinates)))
            return level;
    }
    return NULL;
}

static void add_footprints(Forecast *forecast, ModelNest *nest)
{
    for (int i = 0; i < accesses_followed(nest); i++) {
        const Access *access = &nest->trace->accesses.at[i];
        ModelProducer *producer = producer_of(forecast, access->func);
        nest->shared[i] = NULL;
        if (is_reread(nest, access) || !access->func->rank)
            continue;
        const ModelLevel *shared = nest->shared[i] = shared_level(producer, nest, access);
        for (ModelLevel *level = nest->innermost; level != shared && level->depth > producer->level->depth;
             level = level->parent)
            level->bytes +=
                touched(forecast, nest, access, view_at(nest, level->depth), level->visits).lines * LINE_BYTES;
        if (!access->is_store) {
            producer->reader = nest;
            producer->read = access;
        }
    }
}

void forecast_footprints(Forecast *forecast)
{
    const Outline *outline = forecast->outline;
    for (const ModelProducer *producer = forecast->producers; producer < forecast->producers + outline->funcs.count;
         producer++) {
        if (!producer->is_stored || !producer->level->host)
            continue;
        double bytes = points_at(producer, producer->level->depth) * producer->func->bytes;
        producer->level->stored_bytes += bytes;
        producer->level->holds_sums |= producer->func->stages.count > 1;
        for (ModelLevel *level = producer->level; level->host; level = level->parent)
            level->bytes += producer->sliding_dim < 0 ? bytes : 1.4 * bytes; /* folds are powers of two */
    }
    for (ModelNest *nest = forecast->nests; nest < forecast->nests + outline->stages.count; nest++)
        if (nest->runs)
            add_footprints(forecast, nest);
}

/* A loop around the body, from the innermost out: first the nest's own, and then the levels around it. */
typedef struct Scope {
    int loops;
    const ModelLevel *level;
    Ends view[MAX_AXES];
    double visits, bytes;
    Footprint footprints[MOST_ACCESSES];
    double run_lines[MOST_ACCESSES]; /* where there first were more runs than the prefetchers follow; or 0 */
} Scope;

static void measure_scope(const Forecast *forecast, const ModelNest *nest, Scope *scope)
{
    double bytes = 0;
    for (int i = 0; i < accesses_followed(nest); i++) {
        const Access *access = &nest->trace->accesses.at[i];
        Footprint footprint = scope->footprints[i] = touched(forecast, nest, access, scope->view, scope->visits);
        bytes += is_reread(nest, access) ? 0 : footprint.bytes;
        if (scope->run_lines[i] == 0 && footprint.runs > FOLLOWED_RUNS)
            scope->run_lines[i] = footprint.lines / footprint.runs;
    }
    scope->bytes = greater(scope->bytes, bytes);
}

static bool widen_scope(const Forecast *forecast, const ModelNest *nest, Scope *scope)
{
    if (scope->loops) {
        do
            scope->loops--;
        while (scope->loops && nest->loops[scope->loops - 1].count == 1);
        nest_view(nest, scope->loops, scope->view);
        scope->visits = nest_turns(nest, scope->loops);
        for (const ModelLevel *level = nest->innermost; level->host == nest; level = level->parent)
            scope->bytes = level->loops >= scope->loops ? greater(scope->bytes, level->bytes) : scope->bytes;
    } else if (scope->level && nest->producer->level->host) {
        for (int t = 0; t < nest->stage->axes.count; t++)
            scope->view[t] = view_at(nest, scope->level->depth)[t];
        scope->visits = scope->level->visits;
        scope->bytes = greater(scope->bytes, scope->level->bytes);
        scope->level = scope->level->parent;
    } else {
        return false;
    }
    measure_scope(forecast, nest, scope);
    return true;
}

static bool stays_cached(const ModelProducer *producer, double room, int cache)
{
    if (producer->level->host || !producer->is_stored)
        return producer->level->bytes <= room;
    /* What another core has written is in the last cache at best. */
    return points_at(producer, 0) * producer->func->bytes <= (cache + 1 < CACHE_LEVELS ? room / 4 : room);
}

/* Where both slide through a tile, one is only a row or two behind the other. */
static double bytes_between_readers(const ModelNest *nest, const ModelLevel *shared)
{
    for (const ModelLevel *level = nest->innermost; level != shared; level = level->parent)
        if (level->spot == SPOT_ROW && level->parent == shared)
            return lesser(shared->bytes, 1.5 * level->bytes);
    return shared->bytes;
}

/* The compiler writes a large output past the cache, if it gets no more than two long rows at a time. */
static bool is_streamed(const Forecast *forecast, const ModelNest *nest, const Access *store)
{
    const ModelFunc *func = store->func;
    if (!func->is_output || func->stages.count > 1 || nest->vector_axis < 0 ||
        forecast->outline->buffer_bytes <= STREAMED_BYTES ||
        nest->loops[nest->loop_count - 1].axis != nest->vector_axis)
        return false;
    Ends view[MAX_AXES];
    nest_view(nest, nest->loop_count, view);
    return access_footprint(forecast, nest, store, view).runs <= 2;
}

Traffic nest_traffic(const Forecast *forecast, const ModelNest *nest)
{
    const Hardware *hardware = forecast->outline->hardware;
    Scope scope;
    scope.loops = nest->loop_count + 1;
    scope.level = nest->producer->level;
    scope.bytes = 0;
    memset(scope.run_lines, 0, sizeof scope.run_lines);
    double flows[2] = {0}, stalls = 0;
    widen_scope(forecast, nest, &scope);
    for (int cache = 0; cache < CACHE_LEVELS; cache++) {
        double room = hardware->cache_bytes[cache] * usable[cache];
        bool is_last = cache + 1 == CACHE_LEVELS;
        while (scope.bytes <= room && widen_scope(forecast, nest, &scope))
            continue;
        for (int i = 0; i < accesses_followed(nest); i++) {
            const Access *access = &nest->trace->accesses.at[i];
            if (stays_cached(producer_of(forecast, access->func), room, cache) ||
                (nest->shared[i] && bytes_between_readers(nest, nest->shared[i]) <= room))
                continue;
            double lines = scope.visits * scope.footprints[i].lines, each = line_cycles[cache];
            if (is_last && access->is_store)
                each = is_streamed(forecast, nest, access) ? STREAMED_LINE : WRITTEN_LINE;
            else if (access->is_store)
                each *= WRITTEN_BACK;
            flows[access->is_store] +=
                lines * each * (is_last ? greater(1, hardware->threads / SATURATING_THREADS) : 1);
            double run = scope.run_lines[i];
            if (run > 0 && !is_reread(nest, access))
                stalls += lines / run *
                          (run_cycles[cache] * sqrt(lesser(run, LONG_RUN)) +
                           (!cache && scope.footprints[i].spans_pages ? NEW_PAGE : 0));
        }
    }
    return (Traffic){greater(flows[0], flows[1]) + 0.5 * lesser(flows[0], flows[1]), stalls};
}
