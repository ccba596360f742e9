/* From a stage's Shape to its loops. Which loops there are never depends on sizes, though their factors do. */
#include "autoschedule/forecast.h"

#include <math.h>
#include <string.h>

enum {
    MOST_COPIES = 64,
    MOST_IN_REGISTERS = 32, /* vectors, counting those that would spill */
    MOST_TILE = 1 << 24
};

static bool is_free(const Sweep *sweep, int track)
{
    return track >= 0 && sweep->step->tracks.at[track].dim >= 0;
}

static int lanes_within(int lanes, double extent)
{
    while (lanes > 1 && lanes > extent)
        lanes /= 2;
    return lanes;
}

static int widest_track(const Sweep *sweep, int preferred)
{
    int widest = -1;
    for (int t = 0; t < sweep->step->tracks.count; t++) {
        if (!is_free(sweep, t) || sweep->extents[t] < 2)
            continue;
        if (t == preferred)
            return t;
        widest = widest < 0 || sweep->extents[t] > sweep->extents[widest] ? t : widest;
    }
    return widest;
}

/* Whether the compiler can tell how much each turn of the sweep's innermost loop covers. Where a tail is guarded, it
 * can only by partitioning the loop over the vectors. */
static bool has_constant_block(const Sweep *sweep)
{
    if (sweep->lodging->in_registers || (!sweep->step->stage->index && !sweep->trace->aligns))
        return true;
    for (int t = 0; t < sweep->step->tracks.count; t++)
        if (t != sweep->vector_track && copies_along(&sweep->unrolling, t) > 1 && !(sweep->unrolling.whole >> t & 1))
            return false;
    for (int i = sweep->ring_count - 1; i >= 0; i--)
        if (sweep->rings[i].track == sweep->vector_track)
            return sweep->rings[i].role == ROLE_SERIAL && sweep->rings[i].count > 1;
    return true;
}

/* A Func that is small and in an innermost loop is unrolled whole. */
static bool fit_registers(const Hardware *hardware, Sweep *sweep, const Shape *shape)
{
    Lodging *lodging = sweep->lodging;
    double points = points_at(lodging, lodging->tier->depth);
    if (!is_innermost(lodging->tier) || !has_constant_block(lodging->tier->host) || lodging->is_erratic ||
        !is_pointwise(lodging->member) || points > MOST_IN_REGISTERS * MOST_LANES)
        return false;
    int track = hardware->is_gpu ? -1 : widest_track(sweep, shape->vector_track);
    int extent = track < 0 ? 1 : (int)sweep->extents[track], lanes = lanes_within(extent & -extent, MOST_LANES);
    if (points / lanes > MOST_IN_REGISTERS || (lanes < 4 && extent > lanes))
        return false;
    for (int t = 0; t < sweep->step->tracks.count; t++)
        if (t != track && sweep->step->tracks.at[t].is_pure)
            sweep->unrolling.copies[t] = (uint8_t)sweep->extents[t];
    sweep->vector_track = track;
    sweep->lanes = lanes;
    sweep->vectors = extent / lanes;
    if (track >= 0 && (track != shape->vector_track || lodging->member->steps.count > 1))
        lodging->first_dim = sweep->step->tracks.at[track].dim;
    lodging->in_registers = true;
    return true;
}

static void fit_block(const Hardware *hardware, Sweep *sweep, const Shape *shape)
{
    int all = 1;
    for (int t = 0; t < sweep->step->tracks.count; t++) {
        int copies = (int)lesser(shape->copies[t], sweep->extents[t]);
        bool is_shared =
            hardware->is_gpu && sweep->lodging->tier->spot == SPOT_TILE && sweep->extents[t] > MOST_CHANNELS;
        if (is_free(sweep, t) && all * copies <= MOST_COPIES && !is_shared) {
            sweep->unrolling.copies[t] = (uint8_t)copies;
            all *= copies;
        }
    }
    int track = shape->vector_track;
    if (hardware->is_gpu || !is_free(sweep, track))
        return;
    double room = sweep->extents[track] / copies_along(&sweep->unrolling, track);
    sweep->lanes = lanes_within(shape->lanes, room);
    sweep->vectors = sweep->lanes > 1 && sweep->lanes * shape->vectors <= room ? shape->vectors : 1;
    sweep->vector_track = sweep->lanes > 1 ? track : -1;
}

static void unroll_domain(Sweep *sweep, int most_tracks)
{
    double all = 1;
    for (int t = 0; t < sweep->step->tracks.count; t++)
        all *= copies_along(&sweep->unrolling, t);
    for (int t = 0; t < sweep->step->tracks.count && most_tracks > 0; t++) {
        if (is_free(sweep, t))
            continue;
        all *= sweep->extents[t];
        if (sweep->step->tracks.at[t].reach.certainty != CERTAIN || all > 2 * MOST_COPIES)
            return;
        sweep->unrolling.copies[t] = (uint8_t)sweep->extents[t];
        sweep->unrolling.whole |= 1U << t;
        most_tracks--;
    }
}

/* An output's unrolled tracks start where a specialization says that they do. */
static void note_constants(Sweep *sweep)
{
    Unrolling *unrolling = &sweep->unrolling;
    const Step *step = sweep->step;
    for (int t = 0; t < step->tracks.count; t++) {
        Reach reach = step->tracks.at[t].reach;
        int copies = copies_along(unrolling, t);
        if (!is_free(sweep, t) || copies == 1)
            continue;
        if (reach.certainty != ESTIMATED && copies == breadth(reach.ends))
            unrolling->whole |= 1U << t;
        else if (step->member->is_output && step->tracks.at[t].is_pure && fmod(reach.ends.low, copies) == 0)
            unrolling->aligned |= 1U << t;
    }
}

static void add_ring(Sweep *sweep, int track, Role role, double span)
{
    double extent = sweep->extents[track];
    for (int i = 0; i < sweep->ring_count; i++)
        extent = sweep->rings[i].track == track ? sweep->rings[i].span : extent;
    sweep->rings[sweep->ring_count++] = (Ring){track, role, span, ceil(extent / span)};
}

/* A whole number of blocks that is near the wanted size, and leaves the last tile nearly full. */
static double tile_span(const Sweep *sweep, int track, int wanted)
{
    double block = block_along(sweep, track), blocks = floor(sweep->extents[track] / block);
    double each = greater(1, lesser(lesser(floor(wanted / block), blocks), MOST_TILE));
    double tiles = ceil(sweep->extents[track] / (each * block));
    if (tiles * each * block > 1.03 * sweep->extents[track])
        each = ceil(sweep->extents[track] / (tiles * block));
    return each * block;
}

static void add_domain(Sweep *sweep)
{
    for (int t = sweep->step->tracks.count - 1; t >= 0; t--)
        if (!is_free(sweep, t) && !(sweep->unrolling.whole >> t & 1))
            add_ring(sweep, t, ROLE_SERIAL, 1);
}

/* The free tracks from the outside in: the row's, the others, and the vector's. Returns how many there are. */
static int order_tracks(const Sweep *sweep, int row, int vector, int *order)
{
    int count = 0;
    if (is_free(sweep, row) && row != vector)
        order[count++] = row;
    for (int t = sweep->step->tracks.count - 1; t >= 0; t--)
        if (is_free(sweep, t) && t != row && t != vector)
            order[count++] = t;
    if (is_free(sweep, vector))
        order[count++] = vector;
    return count;
}

static void add_cpu_rings(Sweep *sweep, const Shape *shape)
{
    bool is_root = !sweep->lodging->tier->host;
    bool reduces_outside = shape->reduces_outside && !sweep->lodging->in_registers;
    int order[MAX_TRACKS], vector = sweep->vector_track < 0 ? shape->vector_track : sweep->vector_track;
    int count = order_tracks(sweep, -1, vector, order);
    Tracks finished = 0;
    for (int i = 0; is_root && i < count; i++) {
        int track = order[i];
        if (shape->tile[track])
            add_ring(sweep, track, ROLE_TILE, tile_span(sweep, track, shape->tile[track]));
        finished |= shape->tile[track] == 1 ? 1U << track : 0;
    }
    sweep->tier_rings[SPOT_TILE] = sweep->tile_rings = sweep->ring_count;
    if (reduces_outside) {
        add_domain(sweep);
        sweep->tier_rings[SPOT_TERM] = sweep->ring_count;
    }
    order_tracks(sweep, shape->row_track, vector, order);
    for (int i = 0; i < count; i++) {
        if (finished >> order[i] & 1)
            continue;
        add_ring(sweep, order[i], ROLE_SERIAL, block_along(sweep, order[i]));
        if (is_root && !reduces_outside && order[i] == shape->row_track && order[i] != vector)
            sweep->tier_rings[SPOT_ROW] = sweep->ring_count;
    }
    if (!reduces_outside)
        add_domain(sweep);
    sweep->tier_rings[SPOT_VECTOR] = sweep->ring_count;
}

/* How many threads a block has along the vector's track and the row's. Inside a block, they are its host's. */
static void count_threads(const Sweep *sweep, const Shape *shape, const int tracks[2], double threads[2])
{
    const Sweep *host = sweep->lodging->tier->host;
    threads[0] = threads[1] = 1;
    for (int i = host ? host->ring_count - 1 : -1, found = 0; i >= 0; i--)
        if (host->rings[i].role == ROLE_THREAD)
            threads[found++] = host->rings[i].count;
    for (int i = 0; !host && i < 2 && tracks[i] >= 0; i++) {
        double needed = ceil(sweep->extents[tracks[i]] / block_along(sweep, tracks[i]));
        double room = floor(MOST_BLOCK_THREADS / (i ? threads[0] : 1));
        threads[i] = greater(1, lesser(lesser(shape->tile[tracks[i]], needed), room));
    }
}

static void add_gpu_rings(Sweep *sweep, const Shape *shape)
{
    const Tier *tier = sweep->lodging->tier;
    int order[MAX_TRACKS], count = order_tracks(sweep, -1, shape->vector_track, order), tracks[2] = {-1, -1};
    if (tier->spot != SPOT_VECTOR && count > 0) {
        tracks[0] = order[count - 1];
        tracks[1] = is_free(sweep, shape->row_track) && shape->row_track != tracks[0] ? shape->row_track : -1;
    }
    double threads[2];
    count_threads(sweep, shape, tracks, threads);
    for (int i = 0; i < count; i++) {
        double each = order[i] == tracks[0] ? threads[0] : order[i] == tracks[1] ? threads[1] : 1;
        add_ring(sweep, order[i], tier->host ? ROLE_SERIAL : ROLE_TILE, each * block_along(sweep, order[i]));
    }
    sweep->tier_rings[SPOT_TILE] = sweep->tile_rings = tier->host ? 0 : sweep->ring_count;
    for (int i = 1; i >= 0; i--)
        if (tracks[i] >= 0)
            add_ring(sweep, tracks[i], ROLE_THREAD, block_along(sweep, tracks[i]));
    add_domain(sweep);
    sweep->tier_rings[SPOT_VECTOR] = count > 0 || tier->spot == SPOT_VECTOR ? sweep->ring_count : 0;
}

void sweep_shape(const Hardware *hardware, Sweep *sweep, const Shape *shape)
{
    sweep->vector_track = -1;
    sweep->lanes = sweep->vectors = 1;
    sweep->unrolling = (Unrolling){0};
    sweep->ring_count = sweep->tile_rings = 0;
    memset(sweep->tier_rings, 0, sizeof sweep->tier_rings);
    if (!sweep->is_ours) {
        if (sweep->step->is_scheduled)
            fit_block(hardware, sweep, shape);
        sweep->unrolling = (Unrolling){0};
        for (int t = sweep->step->tracks.count - 1; t >= 0; t--)
            add_ring(sweep, t, ROLE_SERIAL, block_along(sweep, t));
        return;
    }
    if (!fit_registers(hardware, sweep, shape))
        fit_block(hardware, sweep, shape);
    unroll_domain(sweep, shape->unrolls_domain);
    note_constants(sweep);
    (hardware->is_gpu ? add_gpu_rings : add_cpu_rings)(sweep, shape);
    if (hardware->is_gpu && !hardware->shares_memory)
        sweep->tier_rings[SPOT_TILE] = 0;
}

void sweep_view(const Sweep *sweep, int rings, Ends *view)
{
    /* Neither the middle nor the diagonal, where reads of a mirrored or transposed place would seem to lie together. */
    static const double shares[] = {0.64, 0.23, 0.41, 0.87, 0.12};
    const Ends *whole = view_at(sweep, sweep->lodging->tier->depth);
    for (int t = 0; t < sweep->step->tracks.count; t++)
        view[t] = (Ends){whole[t].low, whole[t].low + sweep->extents[t] - 1};
    for (const Ring *ring = sweep->rings; ring < sweep->rings + rings; ring++) {
        Ends *ends = &view[ring->track];
        double start = ends->low + floor(ring->count * shares[ring->track % COUNT_OF(shares)]) * ring->span;
        ends->low = greater(ends->low, lesser(start, ends->high + 1 - ring->span));
        ends->high = lesser(ends->high, ends->low + ring->span - 1);
    }
}

double sweep_turns(const Sweep *sweep, int rings)
{
    double turns = sweep->lodging->visits;
    for (int i = 0; i < rings; i++)
        turns *= sweep->rings[i].count;
    return lesser(turns, FAR * FAR);
}

int sweep_rings_around(const Sweep *sweep, Tracks tracks)
{
    int rings = sweep->ring_count;
    while (rings > sweep->tile_rings && !(tracks >> sweep->rings[rings - 1].track & 1))
        rings--;
    return rings;
}
