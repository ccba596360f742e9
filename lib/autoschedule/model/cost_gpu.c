/* A run's cycles on a GPU of middling size. Its figures are from data sheets, and none is from a measurement. */
#include "autoschedule/model.h"

#include <math.h>

static const double CORES = 4096, THREADS_TO_FILL = 40000, BYTES_EACH_CYCLE = 250, LAUNCH = 8000, WARP = 32;

/* As instructions of one thread. */
static const double GLOBAL_ACCESS = 4, SHARED_ACCESS = 2, SCATTERED_ACCESS = 24, THREAD_START = 12, BARRIER = 20;

/* A thread on the host is as fast as so many of the device's cores. */
static const double HOST_SPEED = 8;

static const double PRIVATE_BYTES = 256;

static double threads_in_block(const ModelNest *nest)
{
    double threads = 1;
    for (int i = 0; i < nest->loop_count; i++)
        threads *= nest->loops[i].role == ROLE_THREAD ? nest->loops[i].count : 1;
    return threads;
}

/* How many bytes lie between what neighbouring threads reach. */
static double thread_step(const Forecast *forecast, const ModelNest *nest, const Access *access)
{
    int axis = -1;
    for (int i = 0; i < nest->loop_count; i++)
        axis = nest->loops[i].role == ROLE_THREAD ? nest->loops[i].axis : axis;
    for (int t = 0; axis < 0 && t < nest->stage->axes.count; t++)
        axis = nest->stage->axes.at[t].dim == nest->producer->first_dim ? t : -1;
    double step = 0;
    for (int d = 0; axis >= 0 && d < access->func->rank; d++)
        step += fabs(access->coordinates[d].slopes[axis] * producer_of(forecast, access->func)->strides[d]);
    return axis < 0 ? 0 : step * access->bytes * copies_along(&nest->unrolling, axis);
}

static double access_instructions(const Forecast *forecast, const ModelNest *nest, const Access *access)
{
    const ModelProducer *producer = producer_of(forecast, access->func);
    if (producer->in_registers)
        return 0;
    if (producer->level->host)
        return SHARED_ACCESS;
    return lesser(SCATTERED_ACCESS, GLOBAL_ACCESS * greater(1, thread_step(forecast, nest, access) / 6));
}

static double nest_instructions(const Forecast *forecast, const ModelNest *nest)
{
    int per_thread = 0;
    for (int i = 0; i < nest->loop_count; i++)
        per_thread = nest->loops[i].role == ROLE_THREAD ? i + 1 : per_thread;
    double instructions = nest_turns(nest, per_thread) * (nest->producer->level->spot == SPOT_TILE ? BARRIER
                                                          : per_thread                             ? THREAD_START
                                                                                                   : 0);
    EACH(part, nest->trace->arithmetic) {
        double turns = nest_turns(nest, (int)greater(per_thread, nest_loops_around(nest, part->axes)));
        for (int width = 0; width < WIDTHS; width++)
            instructions += 2.5 * part->cycles[width] * turns;
    }
    EACH(access, nest->trace->accesses)
        instructions +=
            access_instructions(forecast, nest, access) * access->count * nest_turns(nest, nest->loop_count);
    /* A large body takes registers from other threads. */
    return instructions * (1 + nest->trace->operations / 500.0);
}

/* Each block fetches what it needs once, and the shared cache saves part of what blocks have in common. */
static double global_bytes(const Forecast *forecast, const ModelNest *nest, const ModelNest *root)
{
    const ModelLevel *block = nest->innermost;
    while (block->depth > 1)
        block = block->parent;
    double lines = 0;
    EACH(access, nest->trace->accesses) {
        if (producer_of(forecast, access->func)->level->host)
            continue;
        double all = access_footprint(forecast, nest, access, view_at(nest, 0)).lines;
        double each = access_footprint(forecast, nest, access, view_at(nest, block->depth)).lines;
        double values = nest_turns(nest, nest->loop_count) * access->count;
        lines += lesser(values, all + 0.25 * greater(0, each * nest_turns(root, root->tile_loops) - all));
    }
    return lines * LINE_BYTES;
}

/* Whether it can run in a kernel, on all of the threads and in memory that every device has, at any size. */
static bool fits_kernel(const Hardware *hardware, const ModelNest *nest)
{
    const ModelProducer *producer = nest->producer;
    const ModelLevel *level = producer->level;
    if (level->spot == SPOT_TILE && threads_in_block(nest) < threads_in_block(level->host))
        return false;
    return !level->host || (nest->is_ours && !producer->is_erratic && is_pointwise(producer->func) &&
                            level->stored_bytes <= (level->spot == SPOT_TILE ? hardware->shared_bytes : PRIVATE_BYTES));
}

double forecast_gpu(Forecast *forecast)
{
    double total = 0;
    for (ModelNest *nest = forecast->nests; nest < forecast->nests + forecast->outline->stages.count; nest++) {
        if (!nest->runs || !nest->trace->operations)
            continue;
        const ModelNest *root = outermost_nest(nest);
        double block = threads_in_block(root), threads = block * nest_turns(root, root->tile_loops);
        double speed = CORES * lesser(1, threads / THREADS_TO_FILL) * block / (WARP * ceil(block / WARP));
        if (!root->producer->is_stored)
            speed = CORES * lesser(1, root->producer->visits / THREADS_TO_FILL) / 2;
        else if (!root->is_ours)
            speed = root->stage->is_scheduled ? CORES / 4 : HOST_SPEED;
        double busy = nest_instructions(forecast, nest) / greater(speed, CORES / THREADS_TO_FILL);
        double waiting = global_bytes(forecast, nest, root) / BYTES_EACH_CYCLE;
        double cycles = greater(busy, waiting) + 0.3 * lesser(busy, waiting) +
                        (root == nest && nest->producer->is_stored ? LAUNCH : 100);
        cycles = cycles * (root->presumes ? 1.08 : 1) * (nest->stage->func->is_spare ? 1.2 : 1) +
                 (fits_kernel(forecast->outline->hardware, nest) ? 0 : PROHIBITIVE);
        forecast->is_impossible |= !fits_kernel(forecast->outline->hardware, nest);
        nest_charge(nest, cycles);
        total += cycles;
    }
    return total;
}
