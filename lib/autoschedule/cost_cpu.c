/* A run's cycles on a CPU. */
#include "autoschedule/forecast.h"

#include <math.h>
#include <string.h>

/* In cycles: a register's worth, one lane of a gather, and a coordinate that must be multiplied out. */
static const double LOAD = 0.55, STORE = 1, LANE_LOAD = 1.8, LANE_STORE = 2, ADDRESS = 0.5;

/* From a store to a load of the same place, and for a vector that straddles two in registers. */
static const double FORWARDING = 5, SHIFTED = 2;

/* For starting each of these. */
static const double LOOP_ENTRY = 14, VISIT = 30, PARTITIONING = 60, TASK = 200, PARALLEL_LOOP = 8000;

/* Code takes time to compile. So many instructions are as bad as a run that is twice as long, and however short the run
 * is, each counts for some cycles. */
static const double MUCH_CODE = 40000, CODE_CYCLES = 20, STAGE_CODE = 60, WRAPPER_CODE = 500;

/* A body of so many instructions runs at half speed, for its spills and its decoding. */
static const double LARGE_BODY = 2500;

/* Sums that are not read as they were written may stay in memory for all of their terms. */
static const double SHUFFLED_SUM = 4;

enum { WIDEST_SHUFFLED = 64, NARROWEST_VECTOR = 8 /* bytes */, REORDER_WINDOW = 60, POINTS_EACH_TASK = 64 };

typedef struct Costing {
    const Forecast *forecast;
    const Sweep *sweep;
    int vector_bytes;
} Costing;

static double registers_for(const Costing *costing, int bytes)
{
    return greater(1, (double)costing->sweep->lanes * bytes / costing->vector_bytes);
}

static bool is_vector(const Sweep *sweep, Tracks tracks)
{
    return sweep->vector_track >= 0 && tracks >> sweep->vector_track & 1;
}

static bool has_constant_stride(const Lodging *lodging, int dim)
{
    if (is_buffer(lodging->member))
        return lodging->strides[dim] <= WIDEST_PIXEL;
    bool is_constant = true;
    for (int i = 0; lodging->order[i] != dim; i++)
        is_constant &= lodging->member->dims[lodging->order[i]].certainty == CERTAIN;
    return is_constant || lodging->in_registers;
}

/* Every so many lanes are so many elements apart. */
typedef struct Pattern {
    double lanes, step; /* 0 if the compiler cannot tell */
} Pattern;

/* The k of an x % k among the coordinates, if vectors along x keep within its blocks; else 0. */
static int block_period(const Sweep *sweep, const Access *access)
{
    for (int d = 0; copies_along(&sweep->unrolling, sweep->vector_track) == 1 && d < access->member->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (coordinate->period && is_vector(sweep, coordinate->tracks) && coordinate->period % sweep->lanes == 0)
            return coordinate->period;
    }
    return 0;
}

static Pattern lane_pattern(const Costing *costing, const Access *access)
{
    const Lodging *lodging = lodging_of(costing->forecast, access->member);
    int track = costing->sweep->vector_track;
    Pattern pattern = {1, 0};
    int period = block_period(costing->sweep, access);
    for (int d = 0; d < access->member->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (!(coordinate->tracks >> track & 1))
            continue;
        double slope = coordinate->slopes[track] * (double)copies_along(&costing->sweep->unrolling, track);
        if (period && (coordinate->period == period || fabs(slope * period - 1) < 1e-3)) {
            pattern.step += coordinate->period ? lodging->strides[d] : 0;
            continue;
        }
        bool repeats = slope > 0 && slope < 1 && fabs(1 / slope - round(1 / slope)) < 1e-3 && pattern.step == 0;
        if (coordinate->irregular >> track & 1 || !has_constant_stride(lodging, d) || pattern.lanes > 1 ||
            (slope != floor(slope) && !repeats))
            return (Pattern){1, 0};
        pattern.lanes = repeats ? round(1 / slope) : 1;
        pattern.step += (repeats ? 1 : slope) * lodging->strides[d];
    }
    return pattern;
}

/* How many of the access's loads or stores are neighbours in memory. */
static double neighbours(const Costing *costing, const Access *access)
{
    const Lodging *lodging = lodging_of(costing->forecast, access->member);
    if (!access->member->rank)
        return 1;
    const Quantity *first = &access->coordinates[lodging->order[0]];
    double spread = floor(breadth(first->offset));
    bool is_wild = first->is_read || spread > access->count;
    return is_wild ? lesser(2, access->count) : greater(1, spread);
}

static double gather_cycles(const Costing *costing, const Access *access)
{
    const Sweep *sweep = costing->sweep;
    double lanes = sweep->lanes, addresses = 0;
    for (int d = 0; d < access->member->rank; d++)
        addresses +=
            is_vector(sweep, access->coordinates[d].irregular) ? 0.5 * registers_for(costing, 4) + lanes / 4 : 0;
    /* It would put what is in registers into memory, and wait for that. */
    if (lodging_of(costing->forecast, access->member)->in_registers)
        return lanes * FORWARDING + addresses;
    if (access->is_store)
        return lanes * LANE_STORE + addresses;
    double width = lesser(neighbours(costing, access), 32.0 / access->bytes);
    if (width * access->bytes < 8 || lanes > 32 || width < 2)
        return lanes * LANE_LOAD * (access->bytes < 4 ? 1.25 : 1) + addresses;
    return (lanes * LANE_LOAD + addresses) / width + registers_for(costing, access->bytes) * 0.6 * log2(width);
}

/* Whether the first and last vectors of a row take another path, lane by lane. */
static bool has_edges(const Sweep *sweep, const Access *access)
{
    Tracks clamped = 0;
    for (int d = 0; d < access->member->rank; d++)
        clamped |= access->coordinates[d].clamped;
    return is_vector(sweep, clamped);
}

/* A clamp that moves with a long loop inside the vectors' own is decided anew each time that loop starts. */
static double partitioning_cycles(const Sweep *sweep, const Access *access)
{
    const Ring *ring = &sweep->rings[sweep->ring_count - 1];
    for (int d = 0; ring->track != sweep->vector_track && d < access->member->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        bool is_short = ring->count <= 64 && sweep->step->tracks.at[ring->track].reach.certainty == CERTAIN;
        if (is_vector(sweep, coordinate->clamped) && coordinate->sloped >> ring->track & 1 && !is_short)
            return PARTITIONING / ring->count / access->count;
    }
    return 0;
}

static bool is_irregular(const Access *access)
{
    Tracks irregular = 0;
    for (int d = 0; d < access->member->rank; d++)
        irregular |= access->coordinates[d].irregular;
    return irregular;
}

/* Whether the Func, with the others beside it, is more than the registers hold between loops. */
static bool is_crowded(const Costing *costing, const Lodging *lodging)
{
    return lodging != costing->sweep->lodging &&
           lodging->tier->stored_bytes > costing->forecast->outline->hardware->registers * costing->vector_bytes;
}

/* Of one load or store. */
static double access_cycles(const Costing *costing, const Access *access)
{
    const Sweep *sweep = costing->sweep;
    const Lodging *lodging = lodging_of(costing->forecast, access->member);
    bool in_registers = lodging->in_registers;
    double each = in_registers && !is_crowded(costing, lodging) ? 0 : access->is_store ? STORE : LOAD;
    if (!is_vector(sweep, access->tracks))
        return each + (sweep->lanes == 1 && is_irregular(access) ? ADDRESS : 0);
    Pattern pattern = lane_pattern(costing, access);
    double registers = registers_for(costing, access->bytes), step = pattern.step;
    double gather = gather_cycles(costing, access), cycles = gather;
    if (pattern.lanes >= sweep->lanes && !access->is_store) {
        cycles = 1 + registers;
    } else if (pattern.lanes > 1) {
        if (!access->is_store && step <= 4)
            cycles = lesser(gather, 0.7 * pattern.lanes * step + 0.8 * registers);
    } else if (fabs(step) == 1) {
        each += in_registers && neighbours(costing, access) > 1 ? SHIFTED : 0;
        cycles = registers * (step > 0 ? each : each + 1);
    } else if (in_registers && access->member->steps.count > 1) {
        cycles = gather * SHUFFLED_SUM;
    } else if (step > 1 && step <= WIDEST_SHUFFLED) {
        double shared = lesser(neighbours(costing, access), step);
        if (access->is_store ? shared == step : step <= 4 || 2 * shared >= step)
            cycles = registers * (step / shared * (each + 0.25) + 0.6 * log2(step));
    }
    if (!has_edges(sweep, access))
        return cycles * sweep->vectors;
    double edges = lesser(1, 2 * block_along(sweep, sweep->vector_track) /
                                 breadth(sweep->step->tracks.at[sweep->vector_track].reach.ends));
    return (cycles + edges * gather / 2) * sweep->vectors + partitioning_cycles(sweep, access);
}

static double effort_cycles(const Costing *costing, const Effort *effort)
{
    double cycles = 0;
    for (int width = 0; width < WIDTHS; width++)
        cycles += effort->cycles[width] * (is_vector(costing->sweep, effort->tracks)
                                               ? registers_for(costing, 1 << width) * costing->sweep->vectors
                                               : 1);
    return cycles;
}

/* The innermost ring over the reduction, or -1. */
static int innermost_term(const Sweep *sweep)
{
    int ring = sweep->ring_count - 1;
    while (ring >= 0 && sweep->step->tracks.at[sweep->rings[ring].track].dim >= 0)
        ring--;
    return ring;
}

static double unrolled_terms(const Sweep *sweep)
{
    double terms = 1;
    for (int t = 0; t < sweep->step->tracks.count; t++)
        terms *= sweep->step->tracks.at[t].dim < 0 ? copies_along(&sweep->unrolling, t) : 1;
    return terms;
}

/* How many times longer it takes because what a guarded tail leaves of a row runs lane by lane. */
static double tail_slowdown(const Sweep *sweep)
{
    int track = sweep->vector_track;
    if (track < 0 || (!sweep->step->stage->index && !(sweep->trace->aligns >> track & 1)))
        return 1;
    return 1 + fmod(sweep->extents[track], block_along(sweep, track)) / sweep->extents[track] * sweep->lanes;
}

/* Each term of a reduction waits for the one before. */
static double chain_cycles(const Sweep *sweep)
{
    int ring = innermost_term(sweep);
    double terms = unrolled_terms(sweep), latency = 0;
    EACH(access, sweep->trace->accesses)
        if (access->member == sweep->step->member && !access->is_store)
            latency = is_float(access->member->func->types.at[0]) ? 4 : 1;
    if (latency == 0 || (ring < 0 && terms == 1))
        return 0;
    double length = terms * (ring < 0 ? 1 : sweep->rings[ring].count);
    double forwarding = sweep->lodging->in_registers || ring < 0 ? 0 : sweep->lanes > 1 ? 2 * FORWARDING : FORWARDING;
    /* Short chains overlap. */
    return sweep_turns(sweep, ring < 0 ? sweep->ring_count : ring + 1) * (latency * terms + forwarding) *
           lesser(1, length * sweep->trace->operations / terms / REORDER_WINDOW);
}

/* The extra cycles in each turn from values that do not fit the registers. */
static double spill_cycles(const Costing *costing, double cycles_each_turn)
{
    const Sweep *sweep = costing->sweep;
    double room = costing->forecast->outline->hardware->registers, copies = 1, loads = 0;
    for (int t = 0; t < sweep->step->tracks.count; t++)
        copies *= sweep->step->tracks.at[t].dim >= 0 ? copies_along(&sweep->unrolling, t) : 1;
    if (sweep->lodging->in_registers && innermost_term(sweep) >= 0) {
        double row = sweep->vectors * registers_for(costing, sweep->step->member->bytes);
        return 1.5 * unrolled_terms(sweep) * greater(0, row * copies + lesser(row, copies) + 1 - room);
    }
    int widest = 1;
    EACH(effort, sweep->trace->efforts)
        for (int width = 0; width < WIDTHS; width++)
            widest = effort->cycles[width] > 0 && is_vector(sweep, effort->tracks) && 1 << width > widest ? 1 << width
                                                                                                          : widest;
    EACH(access, sweep->trace->accesses)
        loads += access->count;
    double live = registers_for(costing, widest) * sqrt(loads / copies);
    double carried = sweep->trace->carried_bytes *
                     (sweep->lanes > 1 ? (double)sweep->lanes * sweep->vectors / costing->vector_bytes : 0.25);
    return cycles_each_turn * 0.3 * greater(0, log2(2.2 * live / room)) +
           1.2 * copies * lesser(carried, greater(0, carried + live + 2 - room));
}

static double loop_cycles(const Sweep *sweep)
{
    if (sweep->lodging->in_registers)
        return innermost_term(sweep) < 0 ? 0 : 0.5 * sweep_turns(sweep, sweep->ring_count);
    double cycles = sweep->lodging->visits * VISIT + 0.7 * sweep_turns(sweep, sweep->ring_count), pointers = 0;
    EACH(access, sweep->trace->accesses)
        pointers += sqrt(access->count);
    for (int i = sweep->ring_count - 1; i >= sweep->tile_rings; i--) {
        cycles += sweep_turns(sweep, i) * (sweep->rings[i].count > 1 ? LOOP_ENTRY + 3 * pointers : 2);
        pointers = sweep->rings[i].count > 1 ? 0 : pointers;
    }
    return cycles;
}

/* Whether interleaved copies turn some load of repeated elements into a dense one. */
static bool needs_phases(const Sweep *sweep)
{
    int track = sweep->vector_track;
    bool found = sweep->trace->aligns >> track & 1;
    EACH(access, sweep->trace->accesses)
        for (int d = 0; d < access->member->rank; d++)
            found |=
                fabs(access->coordinates[d].slopes[track] * (double)copies_along(&sweep->unrolling, track) - 1) < 1e-3;
    return found;
}

/* The model errs most for elaborate loops, so they must gain enough to be worth the risk. */
static double risk_of(const Costing *costing)
{
    const Sweep *sweep = costing->sweep;
    double risk = sweep->vectors > 1 ? 1.03 : 1;
    for (int t = 0; t < sweep->step->tracks.count; t++) {
        int copies = copies_along(&sweep->unrolling, t);
        if (copies > 1 && t == sweep->vector_track)
            risk *= needs_phases(sweep) ? 1.05 : 2;
        else if (copies > 1 && !(sweep->unrolling.whole >> t & 1))
            risk *= 1.03 + 0.015 * log2(copies);
    }
    int track = sweep->vector_track;
    if (track < 0 ? sweep->lodging->member->steps.count == 1 && sweep->lodging->member->rank
                  : sweep->step->tracks.at[track].dim != sweep->step->member->usual_dim)
        risk *= 1.15;
    if (track >= 0 && sweep->lanes * sweep->trace->narrowest < NARROWEST_VECTOR)
        risk *= 1.5;
    if (sweep->lodging->in_registers)
        return risk;
    if (sweep->lodging->first_dim != sweep->step->member->usual_dim)
        risk *= 1.1;
    return risk * (1 + 0.03 * log2(registers_for(costing, sweep->trace->narrowest)));
}

/* The shorter of two things that go on at once is hidden the better, the shorter it is. */
static double overlapped(double a, double b)
{
    double longer = greater(a, b), shorter = lesser(a, b);
    return longer > 0 ? longer + 0.45 * shorter * shorter / longer : 0;
}

/* It also counts the instructions. */
static double sweep_cycles(const Forecast *forecast, const Sweep *sweep, double *code)
{
    Costing costing = {forecast, sweep, forecast->outline->hardware->vector_bytes};
    double arithmetic = 0, moves = 0, turns = sweep_turns(sweep, sweep->ring_count);
    double body = 0, edges = 0;
    EACH(effort, sweep->trace->efforts) {
        double cycles = effort_cycles(&costing, effort);
        arithmetic += cycles * sweep_turns(sweep, sweep_rings_around(sweep, effort->tracks));
        body += 2.5 * cycles;
    }
    EACH(access, sweep->trace->accesses) {
        bool is_hoisted = access->member != sweep->step->member;
        double cycles = access_cycles(&costing, access) * access->count;
        cycles *= is_hoisted || sweep->lodging->in_registers ? 1 : unrolled_terms(sweep);
        moves += cycles * (is_hoisted ? sweep_turns(sweep, sweep_rings_around(sweep, access->tracks)) : turns);
        body += 2 * cycles;
        edges += has_edges(sweep, access) ? 2.0 * access->count * sweep->lanes * sweep->vectors : 0;
    }
    *code = (sweep->step->member->is_spare ? WRAPPER_CODE : STAGE_CODE) + (edges > 0 ? 2 * body + edges : body);
    /* Scalar code is limited by how many instructions start, and vector code by the busier kind of unit. */
    double busy =
        sweep->lanes == 1 ? 1.15 * (arithmetic + moves) : greater(arithmetic, moves) + 0.3 * lesser(arithmetic, moves);
    busy *= (1 + body / LARGE_BODY) * tail_slowdown(sweep);
    busy += turns * spill_cycles(&costing, busy / greater(turns, 1));
    busy = greater(busy + loop_cycles(sweep), chain_cycles(sweep));
    Traffic traffic = sweep->lodging->is_stored ? sweep_traffic(forecast, sweep) : (Traffic){0};
    return (overlapped(busy, traffic.flow) + traffic.stalls) * risk_of(&costing);
}

static uint64_t mix_real(uint64_t key, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return hash_mix(key, bits);
}

/* A hash of what the sweep's cost depends on. */
static uint64_t cost_key(const Forecast *forecast, const Sweep *sweep)
{
    uint64_t key =
        hash_mix(sweep->trace_key, (uint64_t)(sweep->lanes << 16 | sweep->vectors << 8 | (sweep->vector_track + 1)));
    key = mix_real(key, sweep->lodging->visits + sweep->tile_rings / 64.0);
    key = mix_real(key, sweep->vector_track < 0 ? 0 : sweep->extents[sweep->vector_track]);
    for (int level = 0; level < CACHE_LEVELS; level++)
        key = mix_real(key, forecast->outline->hardware->cache_bytes[level]);
    for (const Ring *ring = sweep->rings; ring < sweep->rings + sweep->ring_count; ring++)
        key = mix_real(mix_real(key, ring->count), ring->span + ring->track / 64.0);
    for (const Tier *tier = sweep->innermost; tier->host; tier = tier->parent)
        key = mix_real(mix_real(key, tier->bytes), tier->visits);
    EACH(access, sweep->trace->accesses) {
        const Lodging *lodging = lodging_of(forecast, access->member);
        key = hash_mix(key, (uint64_t)(lodging->tier->depth << 2 | lodging->in_registers << 1 | lodging->is_stored));
        int place = (int)(access - sweep->trace->accesses.at);
        key = hash_mix(key, place < MOST_ACCESSES && sweep->shared[place] ? (uint64_t)sweep->shared[place]->depth : 0);
        key = mix_real(key, lodging->in_registers ? lodging->tier->stored_bytes : 0);
        for (int d = 0; d < access->member->rank; d++)
            key = mix_real(key, lodging->strides[d]);
    }
    return key;
}

static Costed cost_of(Forecast *forecast, Sweep *sweep)
{
    Costed *lately = sweep->costed, costed = {.key = cost_key(forecast, sweep)};
    if (costed.key == lately[0].key)
        return lately[0];
    if (costed.key == lately[1].key) {
        costed = lately[1];
    } else {
        costed.cycles = sweep_cycles(forecast, sweep, &costed.code);
        forecast->effort += (sweep->ring_count + sweep->innermost->depth + 2) * sweep->trace->accesses.count;
    }
    lately[1] = lately[0];
    return lately[0] = costed;
}

/* The share of its cycles that a sweep at the root takes on all threads. The last task leaves some idle. */
static double parallel_share(const Hardware *hardware, const Sweep *root)
{
    if (!root->lodging->is_stored)
        return 1 / greater(1, lesser(hardware->threads, root->lodging->visits / POINTS_EACH_TASK));
    if (!root->is_ours)
        return root->step->is_scheduled ? 1.0 / hardware->threads : 1;
    double tasks = sweep_turns(root, root->tile_rings);
    return lesser(1, (ceil(tasks / hardware->threads) + (hardware->threads > 1 ? 0.4 : 0)) / tasks);
}

double forecast_cpu(Forecast *forecast)
{
    const Hardware *hardware = forecast->outline->hardware;
    double total = 0, all_code = 0;
    for (Sweep *sweep = forecast->sweeps; sweep < forecast->sweeps + forecast->outline->steps.count; sweep++) {
        if (!sweep->runs || !sweep->trace->operations)
            continue;
        const Sweep *root = outermost_sweep(sweep);
        double tasks = sweep->tile_rings ? sweep_turns(sweep, sweep->tile_rings) : 1;
        Costed costed = cost_of(forecast, sweep);
        double cycles = (costed.cycles + tasks * TASK) * parallel_share(hardware, root);
        cycles += tasks > 1 ? PARALLEL_LOOP : 0;
        all_code += root->presumes ? 2.5 * costed.code : costed.code;
        sweep_charge(sweep, cycles);
        total += cycles;
    }
    return total * (1 + all_code / MUCH_CODE) + all_code * CODE_CYCLES;
}
