/* A run's cycles on a GPU of middling size. Its figures are from data sheets, and none is from a measurement. */
#include "autoschedule/forecast.h"

#include <math.h>

static const double CORES = 4096, THREADS_TO_FILL = 40000, BYTES_EACH_CYCLE = 250, LAUNCH = 8000, WARP = 32;

/* As instructions of one thread. */
static const double GLOBAL_ACCESS = 4, SHARED_ACCESS = 2, SCATTERED_ACCESS = 24, THREAD_START = 12, BARRIER = 20;

/* A thread on the host is as fast as so many of the device's cores. */
static const double HOST_SPEED = 8;

static const double SHARED_BYTES = 16 << 10, PRIVATE_BYTES = 256;

static double threads_in_block(const Sweep *sweep)
{
    double threads = 1;
    for (int i = 0; i < sweep->ring_count; i++)
        threads *= sweep->rings[i].role == ROLE_THREAD ? sweep->rings[i].count : 1;
    return threads;
}

/* How many bytes lie between what neighbouring threads reach. */
static double thread_step(const Forecast *forecast, const Sweep *sweep, const Access *access)
{
    int track = -1;
    for (int i = 0; i < sweep->ring_count; i++)
        track = sweep->rings[i].role == ROLE_THREAD ? sweep->rings[i].track : track;
    for (int t = 0; track < 0 && t < sweep->step->tracks.count; t++)
        track = sweep->step->tracks.at[t].dim == sweep->lodging->first_dim ? t : -1;
    double step = 0;
    for (int d = 0; track >= 0 && d < access->member->rank; d++)
        step += fabs(access->coordinates[d].slopes[track] * lodging_of(forecast, access->member)->strides[d]);
    return track < 0 ? 0 : step * access->bytes * copies_along(&sweep->unrolling, track);
}

static double access_instructions(const Forecast *forecast, const Sweep *sweep, const Access *access)
{
    const Lodging *lodging = lodging_of(forecast, access->member);
    if (lodging->in_registers)
        return 0;
    if (lodging->tier->host)
        return SHARED_ACCESS;
    return lesser(SCATTERED_ACCESS, GLOBAL_ACCESS * greater(1, thread_step(forecast, sweep, access) / 6));
}

static double sweep_instructions(const Forecast *forecast, const Sweep *sweep)
{
    int per_thread = 0;
    for (int i = 0; i < sweep->ring_count; i++)
        per_thread = sweep->rings[i].role == ROLE_THREAD ? i + 1 : per_thread;
    double instructions = sweep_turns(sweep, per_thread) * (sweep->lodging->tier->spot == SPOT_TILE ? BARRIER
                                                            : per_thread                            ? THREAD_START
                                                                                                    : 0);
    EACH(effort, sweep->trace->efforts) {
        double turns = sweep_turns(sweep, (int)greater(per_thread, sweep_rings_around(sweep, effort->tracks)));
        for (int width = 0; width < WIDTHS; width++)
            instructions += 2.5 * effort->cycles[width] * turns;
    }
    EACH(access, sweep->trace->accesses)
        instructions +=
            access_instructions(forecast, sweep, access) * access->count * sweep_turns(sweep, sweep->ring_count);
    /* A large body takes registers from other threads. */
    return instructions * (1 + sweep->trace->operations / 500.0);
}

/* Each block fetches what it needs once, and the shared cache saves part of what blocks have in common. */
static double global_bytes(const Forecast *forecast, const Sweep *sweep, const Sweep *root)
{
    const Tier *block = sweep->innermost;
    while (block->depth > 1)
        block = block->parent;
    double lines = 0;
    EACH(access, sweep->trace->accesses) {
        if (lodging_of(forecast, access->member)->tier->host)
            continue;
        double all = access_footprint(forecast, sweep, access, view_at(sweep, 0)).lines;
        double each = access_footprint(forecast, sweep, access, view_at(sweep, block->depth)).lines;
        double values = sweep_turns(sweep, sweep->ring_count) * access->count;
        lines += lesser(values, all + 0.25 * greater(0, each * sweep_turns(root, root->tile_rings) - all));
    }
    return lines * LINE_BYTES;
}

/* Whether it can run in a kernel, on all of the threads and in memory that every device has, at any size. */
static bool fits_kernel(const Sweep *sweep)
{
    const Lodging *lodging = sweep->lodging;
    const Tier *tier = lodging->tier;
    if (tier->spot == SPOT_TILE && threads_in_block(sweep) < threads_in_block(tier->host))
        return false;
    return !tier->host || (sweep->is_ours && !lodging->is_erratic && is_pointwise(lodging->member) &&
                           tier->stored_bytes <= (tier->spot == SPOT_TILE ? SHARED_BYTES : PRIVATE_BYTES));
}

double forecast_gpu(Forecast *forecast)
{
    double total = 0;
    for (Sweep *sweep = forecast->sweeps; sweep < forecast->sweeps + forecast->outline->steps.count; sweep++) {
        if (!sweep->runs || !sweep->trace->operations)
            continue;
        const Sweep *root = outermost_sweep(sweep);
        double block = threads_in_block(root), threads = block * sweep_turns(root, root->tile_rings);
        double speed = CORES * lesser(1, threads / THREADS_TO_FILL) * block / (WARP * ceil(block / WARP));
        if (!root->lodging->is_stored)
            speed = CORES * lesser(1, root->lodging->visits / THREADS_TO_FILL) / 2;
        else if (!root->is_ours)
            speed = root->step->is_scheduled ? CORES / 4 : HOST_SPEED;
        double busy = sweep_instructions(forecast, sweep) / greater(speed, CORES / THREADS_TO_FILL);
        double waiting = global_bytes(forecast, sweep, root) / BYTES_EACH_CYCLE;
        double cycles = greater(busy, waiting) + 0.3 * lesser(busy, waiting) +
                        (root == sweep && sweep->lodging->is_stored ? LAUNCH : 100);
        cycles = cycles * (root->presumes ? 1.08 : 1) * (sweep->step->member->is_spare ? 1.2 : 1) +
                 (fits_kernel(sweep) ? 0 : PROHIBITIVE);
        forecast->is_impossible |= !fits_kernel(sweep);
        sweep_charge(sweep, cycles);
        total += cycles;
    }
    return total;
}
