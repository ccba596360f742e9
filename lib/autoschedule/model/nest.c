/* From a stage's Shape to its loops. Which loops there are never depends on sizes, though their factors do. */
#include "autoschedule/model.h"

#include <math.h>
#include <string.h>

enum {
    MOST_COPIES = 64,
    MOST_IN_REGISTERS = 32, /* vectors, counting those that would spill */
    MOST_TILE = 1 << 24
};

static bool is_free(const ModelNest *nest, int axis)
{
    return axis >= 0 && nest->stage->axes.at[axis].dim >= 0;
}

static int lanes_within(int lanes, double extent)
{
    while (lanes > 1 && lanes > extent)
        lanes /= 2;
    return lanes;
}

static int widest_axis(const ModelNest *nest, int preferred)
{
    int widest = -1;
    for (int t = 0; t < nest->stage->axes.count; t++) {
        if (!is_free(nest, t) || nest->extents[t] < 2)
            continue;
        if (t == preferred)
            return t;
        widest = widest < 0 || nest->extents[t] > nest->extents[widest] ? t : widest;
    }
    return widest;
}

/* Whether the compiler can tell how much each turn of the nest's innermost loop covers. Where a tail is guarded, it
 * can only by partitioning the loop over the vectors. */
static bool has_constant_block(const ModelNest *nest)
{
    if (nest->producer->in_registers || (!nest->stage->source->index && !nest->trace->aligns))
        return true;
    for (int t = 0; t < nest->stage->axes.count; t++)
        if (t != nest->vector_axis && copies_along(&nest->unrolling, t) > 1 && !(nest->unrolling.whole >> t & 1))
            return false;
    for (int i = nest->loop_count - 1; i >= 0; i--)
        if (nest->loops[i].axis == nest->vector_axis)
            return nest->loops[i].role == ROLE_SERIAL && nest->loops[i].count > 1;
    return true;
}

/* A Func that is small and in an innermost loop is unrolled whole. */
static bool fit_registers(const Hardware *hardware, ModelNest *nest, const Shape *shape)
{
    ModelProducer *producer = nest->producer;
    double points = points_at(producer, producer->level->depth);
    if (!is_innermost(producer->level) || !has_constant_block(producer->level->host) || producer->is_erratic ||
        !is_pointwise(producer->func) || points > MOST_IN_REGISTERS * MOST_LANES)
        return false;
    int axis = hardware->is_gpu ? -1 : widest_axis(nest, shape->vector_axis);
    int extent = axis < 0 ? 1 : (int)nest->extents[axis], lanes = lanes_within(extent & -extent, MOST_LANES);
    if (points / lanes > MOST_IN_REGISTERS || (lanes < 4 && extent > lanes))
        return false;
    for (int t = 0; t < nest->stage->axes.count; t++)
        if (t != axis && nest->stage->axes.at[t].is_pure)
            nest->unrolling.copies[t] = (uint8_t)nest->extents[t];
    nest->vector_axis = axis;
    nest->lanes = lanes;
    nest->vectors = extent / lanes;
    if (axis >= 0 && (axis != shape->vector_axis || producer->func->stages.count > 1))
        producer->first_dim = nest->stage->axes.at[axis].dim;
    producer->in_registers = true;
    return true;
}

static void fit_block(const Hardware *hardware, ModelNest *nest, const Shape *shape)
{
    int all = 1;
    for (int t = 0; t < nest->stage->axes.count; t++) {
        int copies = (int)lesser(shape->copies[t], nest->extents[t]);
        bool is_shared =
            hardware->is_gpu && nest->producer->level->spot == SPOT_TILE && nest->extents[t] > MOST_CHANNELS;
        if (is_free(nest, t) && all * copies <= MOST_COPIES && !is_shared) {
            nest->unrolling.copies[t] = (uint8_t)copies;
            all *= copies;
        }
    }
    int axis = shape->vector_axis;
    if (hardware->is_gpu || !is_free(nest, axis))
        return;
    double room = nest->extents[axis] / copies_along(&nest->unrolling, axis);
    nest->lanes = lanes_within(shape->lanes, room);
    nest->vectors = nest->lanes > 1 && nest->lanes * shape->vectors <= room ? shape->vectors : 1;
    nest->vector_axis = nest->lanes > 1 ? axis : -1;
}

static void unroll_domain(ModelNest *nest, int most_axes)
{
    double all = 1;
    for (int t = 0; t < nest->stage->axes.count; t++)
        all *= copies_along(&nest->unrolling, t);
    for (int t = 0; t < nest->stage->axes.count && most_axes > 0; t++) {
        if (is_free(nest, t))
            continue;
        all *= nest->extents[t];
        if (nest->stage->axes.at[t].reach.certainty != CERTAIN || all > 2 * MOST_COPIES)
            return;
        nest->unrolling.copies[t] = (uint8_t)nest->extents[t];
        nest->unrolling.whole |= 1U << t;
        most_axes--;
    }
}

/* An output's unrolled axes start where a specialization says that they do. */
static void note_constants(ModelNest *nest)
{
    Unrolling *unrolling = &nest->unrolling;
    const ModelStage *stage = nest->stage;
    for (int t = 0; t < stage->axes.count; t++) {
        Reach reach = stage->axes.at[t].reach;
        int copies = copies_along(unrolling, t);
        if (!is_free(nest, t) || copies == 1)
            continue;
        if (reach.certainty != ESTIMATED && copies == breadth(reach.ends))
            unrolling->whole |= 1U << t;
        else if (stage->func->is_output && stage->axes.at[t].is_pure && fmod(reach.ends.low, copies) == 0)
            unrolling->aligned |= 1U << t;
    }
}

static void add_loop(ModelNest *nest, int axis, Role role, double span)
{
    double extent = nest->extents[axis];
    for (int i = 0; i < nest->loop_count; i++)
        extent = nest->loops[i].axis == axis ? nest->loops[i].span : extent;
    nest->loops[nest->loop_count++] = (ModelLoop){axis, role, span, ceil(extent / span)};
}

/* A whole number of blocks that is near the wanted size, and leaves the last tile nearly full. */
static double tile_span(const ModelNest *nest, int axis, int wanted)
{
    double block = block_along(nest, axis), blocks = floor(nest->extents[axis] / block);
    double each = greater(1, lesser(lesser(floor(wanted / block), blocks), MOST_TILE));
    double tiles = ceil(nest->extents[axis] / (each * block));
    if (tiles * each * block > 1.03 * nest->extents[axis])
        each = ceil(nest->extents[axis] / (tiles * block));
    return each * block;
}

static void add_domain(ModelNest *nest)
{
    for (int t = nest->stage->axes.count - 1; t >= 0; t--)
        if (!is_free(nest, t) && !(nest->unrolling.whole >> t & 1))
            add_loop(nest, t, ROLE_SERIAL, 1);
}

/* The free axes from the outside in: the row's, the others, and the vector's. Returns how many there are. */
static int order_axes(const ModelNest *nest, int row, int vector, int *order)
{
    int count = 0;
    if (is_free(nest, row) && row != vector)
        order[count++] = row;
    for (int t = nest->stage->axes.count - 1; t >= 0; t--)
        if (is_free(nest, t) && t != row && t != vector)
            order[count++] = t;
    if (is_free(nest, vector))
        order[count++] = vector;
    return count;
}

static void add_cpu_loops(ModelNest *nest, const Shape *shape)
{
    bool is_root = !nest->producer->level->host;
    bool reduces_outside = shape->reduces_outside && !nest->producer->in_registers;
    int order[MAX_AXES], vector = nest->vector_axis < 0 ? shape->vector_axis : nest->vector_axis;
    int count = order_axes(nest, -1, vector, order);
    AxisSet finished = 0;
    for (int i = 0; is_root && i < count; i++) {
        int axis = order[i];
        if (shape->tile[axis])
            add_loop(nest, axis, ROLE_TILE, tile_span(nest, axis, shape->tile[axis]));
        finished |= shape->tile[axis] == 1 ? 1U << axis : 0;
    }
    nest->level_loops[SPOT_TILE] = nest->tile_loops = nest->loop_count;
    if (reduces_outside) {
        add_domain(nest);
        nest->level_loops[SPOT_TERM] = nest->loop_count;
    }
    order_axes(nest, shape->row_axis, vector, order);
    for (int i = 0; i < count; i++) {
        if (finished >> order[i] & 1)
            continue;
        add_loop(nest, order[i], ROLE_SERIAL, block_along(nest, order[i]));
        if (is_root && !reduces_outside && order[i] == shape->row_axis && order[i] != vector)
            nest->level_loops[SPOT_ROW] = nest->loop_count;
    }
    if (!reduces_outside)
        add_domain(nest);
    nest->level_loops[SPOT_VECTOR] = nest->loop_count;
}

/* How many threads a block has along the vector's axis and the row's. Inside a block, they are its host's. */
static void count_threads(const ModelNest *nest, const Shape *shape, const int axes[2], double threads[2])
{
    const ModelNest *host = nest->producer->level->host;
    threads[0] = threads[1] = 1;
    for (int i = host ? host->loop_count - 1 : -1, found = 0; i >= 0; i--)
        if (host->loops[i].role == ROLE_THREAD)
            threads[found++] = host->loops[i].count;
    for (int i = 0; !host && i < 2 && axes[i] >= 0; i++) {
        double needed = ceil(nest->extents[axes[i]] / block_along(nest, axes[i]));
        double room = floor(MOST_BLOCK_THREADS / (i ? threads[0] : 1));
        threads[i] = greater(1, lesser(lesser(shape->tile[axes[i]], needed), room));
    }
}

static void add_gpu_loops(ModelNest *nest, const Shape *shape)
{
    const ModelLevel *level = nest->producer->level;
    int order[MAX_AXES], count = order_axes(nest, -1, shape->vector_axis, order), axes[2] = {-1, -1};
    if (level->spot != SPOT_VECTOR && count > 0) {
        axes[0] = order[count - 1];
        axes[1] = is_free(nest, shape->row_axis) && shape->row_axis != axes[0] ? shape->row_axis : -1;
    }
    double threads[2];
    count_threads(nest, shape, axes, threads);
    for (int i = 0; i < count; i++) {
        double each = order[i] == axes[0] ? threads[0] : order[i] == axes[1] ? threads[1] : 1;
        add_loop(nest, order[i], level->host ? ROLE_SERIAL : ROLE_TILE, each * block_along(nest, order[i]));
    }
    nest->level_loops[SPOT_TILE] = nest->tile_loops = level->host ? 0 : nest->loop_count;
    for (int i = 1; i >= 0; i--)
        if (axes[i] >= 0)
            add_loop(nest, axes[i], ROLE_THREAD, block_along(nest, axes[i]));
    add_domain(nest);
    nest->level_loops[SPOT_VECTOR] = count > 0 || level->spot == SPOT_VECTOR ? nest->loop_count : 0;
}

void nest_shape(const Hardware *hardware, ModelNest *nest, const Shape *shape)
{
    nest->vector_axis = -1;
    nest->lanes = nest->vectors = 1;
    nest->unrolling = (Unrolling){0};
    nest->loop_count = nest->tile_loops = 0;
    memset(nest->level_loops, 0, sizeof nest->level_loops);
    if (!nest->is_ours) {
        if (nest->stage->is_scheduled)
            fit_block(hardware, nest, shape);
        nest->unrolling = (Unrolling){0};
        for (int t = nest->stage->axes.count - 1; t >= 0; t--)
            add_loop(nest, t, ROLE_SERIAL, block_along(nest, t));
        return;
    }
    if (!fit_registers(hardware, nest, shape))
        fit_block(hardware, nest, shape);
    unroll_domain(nest, shape->unrolls_domain);
    note_constants(nest);
    (hardware->is_gpu ? add_gpu_loops : add_cpu_loops)(nest, shape);
    if (hardware->is_gpu && !hardware->shared_bytes)
        nest->level_loops[SPOT_TILE] = 0;
}

void nest_view(const ModelNest *nest, int loops, Ends *view)
{
    /* Neither the middle nor the diagonal, where reads of a mirrored or transposed place would seem to lie together. */
    static const double shares[] = {0.64, 0.23, 0.41, 0.87, 0.12};
    const Ends *whole = view_at(nest, nest->producer->level->depth);
    for (int t = 0; t < nest->stage->axes.count; t++)
        view[t] = (Ends){whole[t].low, whole[t].low + nest->extents[t] - 1};
    for (const ModelLoop *loop = nest->loops; loop < nest->loops + loops; loop++) {
        Ends *ends = &view[loop->axis];
        double start = ends->low + floor(loop->count * shares[loop->axis % COUNT_OF(shares)]) * loop->span;
        ends->low = greater(ends->low, lesser(start, ends->high + 1 - loop->span));
        ends->high = lesser(ends->high, ends->low + loop->span - 1);
    }
}

double nest_turns(const ModelNest *nest, int loops)
{
    double turns = nest->producer->visits;
    for (int i = 0; i < loops; i++)
        turns *= nest->loops[i].count;
    return lesser(turns, FAR * FAR);
}

int nest_loops_around(const ModelNest *nest, AxisSet axes)
{
    int loops = nest->loop_count;
    while (loops > nest->tile_loops && !(axes >> nest->loops[loops - 1].axis & 1))
        loops--;
    return loops;
}
