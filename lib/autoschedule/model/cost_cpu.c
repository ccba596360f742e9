/* A run's cycles on a CPU. */
#include "autoschedule/model.h"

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
    const ModelNest *nest;
    int vector_bytes;
} Costing;

static double registers_for(const Costing *costing, int bytes)
{
    return greater(1, (double)costing->nest->lanes * bytes / costing->vector_bytes);
}

static bool is_vector(const ModelNest *nest, AxisSet axes)
{
    return nest->vector_axis >= 0 && axes >> nest->vector_axis & 1;
}

static bool has_constant_stride(const ModelProducer *producer, int dim)
{
    if (is_buffer(producer->func))
        return producer->strides[dim] <= WIDEST_PIXEL;
    bool is_constant = true;
    for (int i = 0; producer->order[i] != dim; i++)
        is_constant &= producer->func->dims[producer->order[i]].certainty == CERTAIN;
    return is_constant || producer->in_registers;
}

/* Every so many lanes are so many elements apart. */
typedef struct Pattern {
    double lanes, step; /* 0 if the compiler cannot tell */
} Pattern;

/* The k of an x % k among the coordinates, if vectors along x keep within its blocks; else 0. */
static int block_period(const ModelNest *nest, const Access *access)
{
    for (int d = 0; copies_along(&nest->unrolling, nest->vector_axis) == 1 && d < access->func->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (coordinate->period && is_vector(nest, coordinate->axes) && coordinate->period % nest->lanes == 0)
            return coordinate->period;
    }
    return 0;
}

static Pattern lane_pattern(const Costing *costing, const Access *access)
{
    const ModelProducer *producer = producer_of(costing->forecast, access->func);
    int axis = costing->nest->vector_axis;
    Pattern pattern = {1, 0};
    int period = block_period(costing->nest, access);
    for (int d = 0; d < access->func->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (!(coordinate->axes >> axis & 1))
            continue;
        double slope = coordinate->slopes[axis] * (double)copies_along(&costing->nest->unrolling, axis);
        if (period && (coordinate->period == period || fabs(slope * period - 1) < 1e-3)) {
            pattern.step += coordinate->period ? producer->strides[d] : 0;
            continue;
        }
        bool repeats = slope > 0 && slope < 1 && fabs(1 / slope - round(1 / slope)) < 1e-3 && pattern.step == 0;
        if (coordinate->irregular >> axis & 1 || !has_constant_stride(producer, d) || pattern.lanes > 1 ||
            (slope != floor(slope) && !repeats))
            return (Pattern){1, 0};
        pattern.lanes = repeats ? round(1 / slope) : 1;
        pattern.step += (repeats ? 1 : slope) * producer->strides[d];
    }
    return pattern;
}

/* How many of the access's loads or stores are neighbours in memory. */
static double neighbours(const Costing *costing, const Access *access)
{
    const ModelProducer *producer = producer_of(costing->forecast, access->func);
    if (!access->func->rank)
        return 1;
    const Quantity *first = &access->coordinates[producer->order[0]];
    double spread = floor(breadth(first->offset));
    bool is_wild = first->is_read || spread > access->count;
    return is_wild ? lesser(2, access->count) : greater(1, spread);
}

static double gather_cycles(const Costing *costing, const Access *access)
{
    const ModelNest *nest = costing->nest;
    double lanes = nest->lanes, addresses = 0;
    for (int d = 0; d < access->func->rank; d++)
        addresses +=
            is_vector(nest, access->coordinates[d].irregular) ? 0.5 * registers_for(costing, 4) + lanes / 4 : 0;
    /* It would put what is in registers into memory, and wait for that. */
    if (producer_of(costing->forecast, access->func)->in_registers)
        return lanes * FORWARDING + addresses;
    if (access->is_store)
        return lanes * LANE_STORE + addresses;
    double width = lesser(neighbours(costing, access), 32.0 / access->bytes);
    if (width * access->bytes < 8 || lanes > 32 || width < 2)
        return lanes * LANE_LOAD * (access->bytes < 4 ? 1.25 : 1) + addresses;
    return (lanes * LANE_LOAD + addresses) / width + registers_for(costing, access->bytes) * 0.6 * log2(width);
}

/* Whether the first and last vectors of a row take another path, lane by lane. */
static bool has_edges(const ModelNest *nest, const Access *access)
{
    AxisSet clamped = 0;
    for (int d = 0; d < access->func->rank; d++)
        clamped |= access->coordinates[d].clamped;
    return is_vector(nest, clamped);
}

/* A clamp that moves with a long loop inside the vectors' own is decided anew each time that loop starts. */
static double partitioning_cycles(const ModelNest *nest, const Access *access)
{
    const ModelLoop *loop = &nest->loops[nest->loop_count - 1];
    for (int d = 0; loop->axis != nest->vector_axis && d < access->func->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        bool is_short = loop->count <= 64 && nest->stage->axes.at[loop->axis].reach.certainty == CERTAIN;
        if (is_vector(nest, coordinate->clamped) && coordinate->sloped >> loop->axis & 1 && !is_short)
            return PARTITIONING / loop->count / access->count;
    }
    return 0;
}

static bool is_irregular(const Access *access)
{
    AxisSet irregular = 0;
    for (int d = 0; d < access->func->rank; d++)
        irregular |= access->coordinates[d].irregular;
    return irregular;
}

/* Whether the Func, with the others beside it, is more than the registers hold between loops. */
static bool is_crowded(const Costing *costing, const ModelProducer *producer)
{
    return producer != costing->nest->producer &&
           producer->level->stored_bytes > costing->forecast->outline->hardware->registers * costing->vector_bytes;
}

/* Of one load or store. */
static double access_cycles(const Costing *costing, const Access *access)
{
    const ModelNest *nest = costing->nest;
    const ModelProducer *producer = producer_of(costing->forecast, access->func);
    bool in_registers = producer->in_registers;
    double each = in_registers && !is_crowded(costing, producer) ? 0 : access->is_store ? STORE : LOAD;
    if (!is_vector(nest, access->axes))
        return each + (nest->lanes == 1 && is_irregular(access) ? ADDRESS : 0);
    Pattern pattern = lane_pattern(costing, access);
    double registers = registers_for(costing, access->bytes), step = pattern.step;
    double gather = gather_cycles(costing, access), cycles = gather;
    if (pattern.lanes >= nest->lanes && !access->is_store) {
        cycles = 1 + registers;
    } else if (pattern.lanes > 1) {
        if (!access->is_store && step <= 4)
            cycles = lesser(gather, 0.7 * pattern.lanes * step + 0.8 * registers);
    } else if (fabs(step) == 1) {
        each += in_registers && neighbours(costing, access) > 1 ? SHIFTED : 0;
        cycles = registers * (step > 0 ? each : each + 1);
    } else if (in_registers && access->func->stages.count > 1) {
        cycles = gather * SHUFFLED_SUM;
    } else if (step > 1 && step <= WIDEST_SHUFFLED) {
        double shared = lesser(neighbours(costing, access), step);
        if (access->is_store ? shared == step : step <= 4 || 2 * shared >= step)
            cycles = registers * (step / shared * (each + 0.25) + 0.6 * log2(step));
    }
    if (!has_edges(nest, access))
        return cycles * nest->vectors;
    double edges = lesser(1, 2 * block_along(nest, nest->vector_axis) /
                                 breadth(nest->stage->axes.at[nest->vector_axis].reach.ends));
    return (cycles + edges * gather / 2) * nest->vectors + partitioning_cycles(nest, access);
}

static double arithmetic_cycles(const Costing *costing, const Arithmetic *part)
{
    double cycles = 0;
    for (int width = 0; width < WIDTHS; width++)
        cycles +=
            part->cycles[width] *
            (is_vector(costing->nest, part->axes) ? registers_for(costing, 1 << width) * costing->nest->vectors : 1);
    return cycles;
}

/* The innermost loop over the reduction, or -1. */
static int innermost_term(const ModelNest *nest)
{
    int loop = nest->loop_count - 1;
    while (loop >= 0 && nest->stage->axes.at[nest->loops[loop].axis].dim >= 0)
        loop--;
    return loop;
}

static double unrolled_terms(const ModelNest *nest)
{
    double terms = 1;
    for (int t = 0; t < nest->stage->axes.count; t++)
        terms *= nest->stage->axes.at[t].dim < 0 ? copies_along(&nest->unrolling, t) : 1;
    return terms;
}

/* How many times longer it takes because what a guarded tail leaves of a row runs lane by lane. */
static double tail_slowdown(const ModelNest *nest)
{
    int axis = nest->vector_axis;
    if (axis < 0 || (!nest->stage->source->index && !(nest->trace->aligns >> axis & 1)))
        return 1;
    return 1 + fmod(nest->extents[axis], block_along(nest, axis)) / nest->extents[axis] * nest->lanes;
}

/* Each term of a reduction waits for the one before. */
static double chain_cycles(const ModelNest *nest)
{
    int loop = innermost_term(nest);
    double terms = unrolled_terms(nest), latency = 0;
    EACH(access, nest->trace->accesses)
        if (access->func == nest->stage->func && !access->is_store)
            latency = is_float(access->func->source->types.at[0]) ? 4 : 1;
    if (latency == 0 || (loop < 0 && terms == 1))
        return 0;
    double length = terms * (loop < 0 ? 1 : nest->loops[loop].count);
    double forwarding = nest->producer->in_registers || loop < 0 ? 0 : nest->lanes > 1 ? 2 * FORWARDING : FORWARDING;
    /* Short chains overlap. */
    return nest_turns(nest, loop < 0 ? nest->loop_count : loop + 1) * (latency * terms + forwarding) *
           lesser(1, length * nest->trace->operations / terms / REORDER_WINDOW);
}

/* The extra cycles in each turn from values that do not fit the registers. */
static double spill_cycles(const Costing *costing, double cycles_each_turn)
{
    const ModelNest *nest = costing->nest;
    double room = costing->forecast->outline->hardware->registers, copies = 1, loads = 0;
    for (int t = 0; t < nest->stage->axes.count; t++)
        copies *= nest->stage->axes.at[t].dim >= 0 ? copies_along(&nest->unrolling, t) : 1;
    if (nest->producer->in_registers && innermost_term(nest) >= 0) {
        double row = nest->vectors * registers_for(costing, nest->stage->func->bytes);
        return 1.5 * unrolled_terms(nest) * greater(0, row * copies + lesser(row, copies) + 1 - room);
    }
    int widest = 1;
    EACH(part, nest->trace->arithmetic)
        for (int width = 0; width < WIDTHS; width++)
            widest =
                part->cycles[width] > 0 && is_vector(nest, part->axes) && 1 << width > widest ? 1 << width : widest;
    EACH(access, nest->trace->accesses)
        loads += access->count;
    double live = registers_for(costing, widest) * sqrt(loads / copies);
    double carried = nest->trace->carried_bytes *
                     (nest->lanes > 1 ? (double)nest->lanes * nest->vectors / costing->vector_bytes : 0.25);
    return cycles_each_turn * 0.3 * greater(0, log2(2.2 * live / room)) +
           1.2 * copies * lesser(carried, greater(0, carried + live + 2 - room));
}

static double loop_cycles(const ModelNest *nest)
{
    if (nest->producer->in_registers)
        return innermost_term(nest) < 0 ? 0 : 0.5 * nest_turns(nest, nest->loop_count);
    double cycles = nest->producer->visits * VISIT + 0.7 * nest_turns(nest, nest->loop_count), pointers = 0;
    EACH(access, nest->trace->accesses)
        pointers += sqrt(access->count);
    for (int i = nest->loop_count - 1; i >= nest->tile_loops; i--) {
        cycles += nest_turns(nest, i) * (nest->loops[i].count > 1 ? LOOP_ENTRY + 3 * pointers : 2);
        pointers = nest->loops[i].count > 1 ? 0 : pointers;
    }
    return cycles;
}

/* Whether interleaved copies turn some load of repeated elements into a dense one. */
static bool needs_phases(const ModelNest *nest)
{
    int axis = nest->vector_axis;
    bool found = nest->trace->aligns >> axis & 1;
    EACH(access, nest->trace->accesses)
        for (int d = 0; d < access->func->rank; d++)
            found |=
                fabs(access->coordinates[d].slopes[axis] * (double)copies_along(&nest->unrolling, axis) - 1) < 1e-3;
    return found;
}

/* The model errs most for elaborate loops, so they must gain enough to be worth the risk. */
static double risk_of(const Costing *costing)
{
    const ModelNest *nest = costing->nest;
    double risk = nest->vectors > 1 ? 1.03 : 1;
    for (int t = 0; t < nest->stage->axes.count; t++) {
        int copies = copies_along(&nest->unrolling, t);
        if (copies > 1 && t == nest->vector_axis)
            risk *= needs_phases(nest) ? 1.05 : 2;
        else if (copies > 1 && !(nest->unrolling.whole >> t & 1))
            risk *= 1.03 + 0.015 * log2(copies);
    }
    int axis = nest->vector_axis;
    if (axis < 0 ? nest->producer->func->stages.count == 1 && nest->producer->func->rank
                 : nest->stage->axes.at[axis].dim != nest->stage->func->usual_dim)
        risk *= 1.15;
    if (axis >= 0 && nest->lanes * nest->trace->narrowest < NARROWEST_VECTOR)
        risk *= 1.5;
    if (nest->producer->in_registers)
        return risk;
    if (nest->producer->first_dim != nest->stage->func->usual_dim)
        risk *= 1.1;
    return risk * (1 + 0.03 * log2(registers_for(costing, nest->trace->narrowest)));
}

/* The shorter of two things that go on at once is hidden the better, the shorter it is. */
static double overlapped(double a, double b)
{
    double longer = greater(a, b), shorter = lesser(a, b);
    return longer > 0 ? longer + 0.45 * shorter * shorter / longer : 0;
}

/* It also counts the instructions. */
static double nest_cycles(const Forecast *forecast, const ModelNest *nest, double *code)
{
    Costing costing = {forecast, nest, forecast->outline->hardware->vector_bytes};
    double arithmetic = 0, moves = 0, turns = nest_turns(nest, nest->loop_count);
    double body = 0, edges = 0;
    EACH(part, nest->trace->arithmetic) {
        double cycles = arithmetic_cycles(&costing, part);
        arithmetic += cycles * nest_turns(nest, nest_loops_around(nest, part->axes));
        body += 2.5 * cycles;
    }
    EACH(access, nest->trace->accesses) {
        bool is_hoisted = access->func != nest->stage->func;
        double cycles = access_cycles(&costing, access) * access->count;
        cycles *= is_hoisted || nest->producer->in_registers ? 1 : unrolled_terms(nest);
        moves += cycles * (is_hoisted ? nest_turns(nest, nest_loops_around(nest, access->axes)) : turns);
        body += 2 * cycles;
        edges += has_edges(nest, access) ? 2.0 * access->count * nest->lanes * nest->vectors : 0;
    }
    *code = (nest->stage->func->is_spare ? WRAPPER_CODE : STAGE_CODE) + (edges > 0 ? 2 * body + edges : body);
    /* Scalar code is limited by how many instructions start, and vector code by the busier kind of unit. */
    double busy =
        nest->lanes == 1 ? 1.15 * (arithmetic + moves) : greater(arithmetic, moves) + 0.3 * lesser(arithmetic, moves);
    busy *= (1 + body / LARGE_BODY) * tail_slowdown(nest);
    busy += turns * spill_cycles(&costing, busy / greater(turns, 1));
    busy = greater(busy + loop_cycles(nest), chain_cycles(nest));
    Traffic traffic = nest->producer->is_stored ? nest_traffic(forecast, nest) : (Traffic){0};
    return (overlapped(busy, traffic.flow) + traffic.stalls) * risk_of(&costing);
}

static uint64_t mix_real(uint64_t key, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return hash_mix(key, bits);
}

/* A hash of what the nest's cost depends on. */
static uint64_t cost_key(const Forecast *forecast, const ModelNest *nest)
{
    uint64_t key =
        hash_mix(nest->trace_key, (uint64_t)(nest->lanes << 16 | nest->vectors << 8 | (nest->vector_axis + 1)));
    key = mix_real(key, nest->producer->visits + nest->tile_loops / 64.0);
    key = mix_real(key, nest->vector_axis < 0 ? 0 : nest->extents[nest->vector_axis]);
    for (int cache = 0; cache < CACHE_LEVELS; cache++)
        key = mix_real(key, forecast->outline->hardware->cache_bytes[cache]);
    for (const ModelLoop *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++)
        key = mix_real(mix_real(key, loop->count), loop->span + loop->axis / 64.0);
    for (const ModelLevel *level = nest->innermost; level->host; level = level->parent)
        key = mix_real(mix_real(key, level->bytes), level->visits);
    EACH(access, nest->trace->accesses) {
        const ModelProducer *producer = producer_of(forecast, access->func);
        key =
            hash_mix(key, (uint64_t)(producer->level->depth << 2 | producer->in_registers << 1 | producer->is_stored));
        int place = (int)(access - nest->trace->accesses.at);
        key = hash_mix(key, place < MOST_ACCESSES && nest->shared[place] ? (uint64_t)nest->shared[place]->depth : 0);
        key = mix_real(key, producer->in_registers ? producer->level->stored_bytes : 0);
        for (int d = 0; d < access->func->rank; d++)
            key = mix_real(key, producer->strides[d]);
    }
    return key;
}

static Costed cost_of(Forecast *forecast, ModelNest *nest)
{
    Costed *lately = nest->costed, costed = {.key = cost_key(forecast, nest)};
    if (costed.key == lately[0].key)
        return lately[0];
    if (costed.key == lately[1].key) {
        costed = lately[1];
    } else {
        costed.cycles = nest_cycles(forecast, nest, &costed.code);
        forecast->effort += (nest->loop_count + nest->innermost->depth + 2) * nest->trace->accesses.count;
    }
    lately[1] = lately[0];
    return lately[0] = costed;
}

/* The share of its cycles that a nest at the root takes on all threads. The last task leaves some idle. */
static double parallel_share(const Hardware *hardware, const ModelNest *root)
{
    if (!root->producer->is_stored)
        return 1 / greater(1, lesser(hardware->threads, root->producer->visits / POINTS_EACH_TASK));
    if (!root->is_ours)
        return root->stage->is_scheduled ? 1.0 / hardware->threads : 1;
    double tasks = nest_turns(root, root->tile_loops);
    return lesser(1, (ceil(tasks / hardware->threads) + (hardware->threads > 1 ? 0.4 : 0)) / tasks);
}

double forecast_cpu(Forecast *forecast)
{
    const Hardware *hardware = forecast->outline->hardware;
    double total = 0, all_code = 0;
    for (ModelNest *nest = forecast->nests; nest < forecast->nests + forecast->outline->stages.count; nest++) {
        if (!nest->runs || !nest->trace->operations)
            continue;
        const ModelNest *root = outermost_nest(nest);
        double tasks = nest->tile_loops ? nest_turns(nest, nest->tile_loops) : 1;
        Costed costed = cost_of(forecast, nest);
        double cycles = (costed.cycles + tasks * TASK) * parallel_share(hardware, root);
        cycles += tasks > 1 ? PARALLEL_LOOP : 0;
        all_code += root->presumes ? 2.5 * costed.code : costed.code;
        nest_charge(nest, cycles);
        total += cycles;
    }
    return total * (1 + all_code / MUCH_CODE) + all_code * CODE_CYCLES;
}
