/* Places each Func, consumers first, and finds what each loop around it needs of it. One iteration stands for
 * all of a loop's. */
#include "autoschedule/forecast.h"

#include <math.h>
#include <string.h>

enum { MOST_RINGS_AROUND = 30, SMALL_MEMORY = 16 << 20 };

/* As shares of the run's time. */
static const double SHORTFALL_PENALTY = 1000, HOARD_PENALTY = 0.02;

Forecast *forecast_new(Outline *outline)
{
    Arena *arena = outline->arena;
    Forecast *forecast = NEW(arena, Forecast);
    *forecast = (Forecast){.outline = outline,
                           .lodgings = NEW_ARRAY(arena, Lodging, outline->members.count),
                           .sweeps = NEW_ARRAY(arena, Sweep, outline->steps.count),
                           .inlined = NEW_ARRAY(arena, bool, outline->members.count)};
    EACH(member, outline->members)
        *lodging_of(forecast, *member) =
            (Lodging){.member = *member, .boxes = NEW_ARRAY(arena, Ends, MAX_TIERS * (*member)->rank)};
    EACH(item, outline->steps) {
        const Step *step = *item;
        int tracks = step->tracks.count;
        forecast->sweeps[step->number] = (Sweep){.step = step,
                                                 .lodging = lodging_of(forecast, step->member),
                                                 .rings = NEW_ARRAY(arena, Ring, 2 * tracks),
                                                 .extents = NEW_ARRAY(arena, double, tracks),
                                                 .views = NEW_ARRAY(arena, Ends, MAX_TIERS * tracks)};
    }
    return forecast;
}

static uint64_t inlining_within(const Forecast *forecast, const Step *step, bool *has_effects)
{
    uint64_t key = salted(SALT_STEP, (uint64_t)step->number);
    *has_effects |= step->has_effects;
    EACH(callee, step->callees) {
        key = hash_mix(key, lodging_of(forecast, *callee)->inlining);
        *has_effects |= lodging_of(forecast, *callee)->has_effects;
    }
    return key;
}

static void reset_lodging(Forecast *forecast, Lodging *lodging, Berth berth)
{
    const Member *member = lodging->member;
    lodging->is_stored = berth.spot != SPOT_INLINE;
    forecast->inlined[member->number] = !lodging->is_stored && member->steps.count == 1;
    lodging->has_effects = lodging->in_registers = lodging->is_erratic = false;
    lodging->inlining = 0;
    for (int i = 0; !lodging->is_stored && i < member->steps.count; i++)
        lodging->inlining = inlining_within(forecast, &member->steps.at[i], &lodging->has_effects);
    lodging->tier = is_buffer(member) || member->feeds_extern ? &forecast->root : NULL;
    lodging->first_dim = berth.first_dim;
    lodging->sliding_dim = -1;
    lodging->reader = NULL;
    lodging->reads = lodging->cycles = 0;
    memset(lodging->paces, 0, (size_t)member->rank * sizeof *lodging->paces);
    if (forecast->inlined[member->number])
        return;
    for (int i = 0; i < MAX_TIERS * member->rank; i++)
        lodging->boxes[i] = NO_ENDS;
}

static void enclose_callees(Forecast *forecast, const Step *step, Tier *tier)
{
    EACH(callee, step->callees)
        lodging_of(forecast, *callee)->tier = common_tier(lodging_of(forecast, *callee)->tier, tier);
}

void access_box(const Sweep *sweep, const Access *access, const Ends *view, Ends *box)
{
    Ends starts[MAX_TRACKS];
    EACH_TRACK(track, access->tracks) {
        double last_start = view[track].high - (copies_along(&sweep->unrolling, (int)track) - 1);
        starts[track] = (Ends){view[track].low, greater(view[track].low, last_start)};
    }
    for (int d = 0; d < access->member->rank; d++)
        box[d] = quantity_over(&access->coordinates[d], starts);
}

static void need_box(Lodging *lodging, int depth, const Sweep *sweep, const Access *access, uint32_t skipped_dims)
{
    Ends box[WF_MAX_RANK], *needed = box_at(lodging, depth);
    access_box(sweep, access, view_at(sweep, depth), box);
    for (int d = 0; d < lodging->member->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (!(skipped_dims >> d & 1))
            needed[d] = ends_hull(needed[d], coordinate->is_loose ? coordinate->reach.ends : box[d]);
        lodging->is_erratic |= coordinate->is_loose || coordinate->irregular;
    }
}

static void fill_view(Sweep *sweep, int depth)
{
    const Step *step = sweep->step;
    for (int t = 0; t < step->tracks.count; t++) {
        const Track *track = &step->tracks.at[t];
        view_at(sweep, depth)[t] = track->is_pure ? box_at(sweep->lodging, depth)[track->dim] : track->reach.ends;
    }
}

/* Adds what the schedule's bounds ask for, and what its updates reach beyond what is wanted. */
static void complete_boxes(Forecast *forecast, Lodging *lodging)
{
    const Member *member = lodging->member;
    for (int depth = 0; depth <= lodging->tier->depth; depth++) {
        for (int d = 0; d < member->rank; d++) {
            Ends *ends = &box_at(lodging, depth)[d], whole = member->dims[d].ends;
            if (member->is_output || member->feeds_extern || member->func->schedule.dims[d].bound_extent.value)
                *ends = whole;
            else if (ends->low > ends->high)
                *ends = (Ends){whole.low, whole.low};
        }
        for (int i = member->steps.count - 1; i > 0 && !is_pointwise(member) && !member->is_output; i--) {
            Sweep *sweep = &forecast->sweeps[member->steps.at[i].number];
            sweep->unrolling = (Unrolling){0};
            fill_view(sweep, depth);
            EACH(access, sweep->step->trace->accesses)
                if (access->member == member)
                    need_box(lodging, depth, sweep, access, member->pure_dims);
        }
    }
}

/* If rows move its window along one dimension and share some of it, each computes only the window's leading edge. */
static void find_slide(Lodging *lodging)
{
    const Tier *tier = lodging->tier;
    if (tier->spot != SPOT_ROW || lodging->is_erratic)
        return;
    int moved = -1;
    for (int d = 0; d < lodging->member->rank; d++) {
        if (lodging->paces[d] == 0)
            continue;
        if (moved >= 0 || !(lodging->member->pure_dims >> d & 1))
            return;
        moved = d;
    }
    if (moved < 0)
        return;
    double fresh = ceil(lodging->paces[moved] - 1e-3), window = breadth(box_at(lodging, tier->depth)[moved]);
    double all = breadth(box_at(lodging, tier->depth - 1)[moved]), rows = tier->visits / tier->parent->visits;
    if (window < fresh || (window == fresh && all <= fresh * rows && lodging->paces[moved] >= fresh))
        return;
    lodging->sliding_dim = moved;
    lodging->visits = tier->parent->visits * all / fresh;
}

static void choose_layout(Lodging *lodging)
{
    const Member *member = lodging->member;
    int *order = lodging->order, count = 0;
    if (is_buffer(member)) {
        for (int d = 0; d < member->rank; d++) {
            int place = count++;
            for (; place > 0 && member->strides[order[place - 1]] > member->strides[d]; place--)
                order[place] = order[place - 1];
            order[place] = d;
            lodging->strides[d] = member->strides[d];
        }
        return;
    }
    if (member->has_layout || member->feeds_extern || !member->steps.count)
        for (; count < member->rank; count++)
            order[count] = member->func->schedule.storage_order.at[count];
    else if (member->rank)
        order[count++] = lodging->first_dim;
    for (int d = 0; count < member->rank; d++)
        if (d != lodging->first_dim)
            order[count++] = d;
    double stride = 1;
    for (int i = 0; i < member->rank; i++) {
        lodging->strides[order[i]] = stride;
        stride *= breadth(box_at(lodging, lodging->tier->depth)[order[i]]);
    }
}

static const Trace *trace_of(Forecast *forecast, Sweep *sweep, uint64_t key)
{
    const Unrolling *unrolling = &sweep->unrolling;
    key = hash_mix(key, (uint64_t)unrolling->whole << 32 | unrolling->aligned);
    for (int t = 0; t < sweep->step->tracks.count; t++)
        key = hash_mix(key, (uint64_t)copies_along(unrolling, t));
    sweep->trace_key = key;
    const void *handle = (const void *)(uintptr_t)(key | 1);
    const Trace *trace = map_get(&forecast->traces, handle);
    if (!trace) {
        trace = trace_new(forecast->outline, sweep->step, forecast->inlined, unrolling);
        map_put(forecast->outline->arena, &forecast->traces, handle, trace);
    }
    return trace;
}

static void offer_tiers(Sweep *sweep)
{
    Tier *around = sweep->innermost = sweep->lodging->tier;
    for (int spot = SPOT_TILE, rings = 0; spot < SPOT_INLINE; spot++) {
        if (sweep->tier_rings[spot] <= rings || sweep->innermost->depth + 1 == MAX_TIERS ||
            around->all_rings + sweep->tier_rings[spot] > MOST_RINGS_AROUND)
            continue;
        rings = sweep->tier_rings[spot];
        Tier *tier = &sweep->tiers[spot];
        *tier = (Tier){sweep->innermost,
                       sweep,
                       (Spot)spot,
                       sweep->innermost->depth + 1,
                       rings,
                       around->all_rings + rings,
                       .visits = sweep_turns(sweep, rings)};
        sweep_view(sweep, rings, view_at(sweep, tier->depth));
        sweep->innermost = tier;
    }
}

/* How far the track moves from one row of the outermost host to the next. */
static double track_pace(const Sweep *sweep, int track)
{
    const Track *moved = &sweep->step->tracks.at[track];
    int row = sweep->tier_rings[SPOT_ROW];
    if (row)
        return sweep->rings[row - 1].track == track ? sweep->rings[row - 1].span : 0;
    return moved->is_pure ? sweep->lodging->paces[moved->dim] : 0;
}

static void pass_on_paces(const Sweep *sweep, const Access *access, Lodging *callee)
{
    for (int d = 0; d < access->member->rank; d++) {
        double pace = 0;
        EACH_TRACK(track, access->coordinates[d].sloped)
            pace += fabsf(access->coordinates[d].slopes[track]) * track_pace(sweep, (int)track);
        callee->paces[d] = greater(callee->paces[d], pace);
    }
}

static void pass_on_needs(Forecast *forecast, Sweep *sweep)
{
    double values = sweep_turns(sweep, sweep->ring_count) * sweep->lanes * sweep->vectors;
    forecast->work += values * sweep->trace->operations;
    EACH(access, sweep->trace->accesses) {
        Lodging *callee = lodging_of(forecast, access->member);
        if (callee == sweep->lodging)
            continue;
        outermost_sweep(sweep)->presumes |= callee->member->is_packed;
        callee->reads += values * access->count;
        callee->is_erratic |= sweep->lodging->is_erratic && sweep->lodging->tier->host;
        const Tier *deepest = common_tier(callee->tier, sweep->innermost);
        for (int depth = 0; depth <= deepest->depth; depth++)
            need_box(callee, depth, sweep, access, 0);
        if (deepest->host)
            pass_on_paces(sweep, access, callee);
        forecast->effort += deepest->depth + 1;
    }
}

static void lay_sweep(Forecast *forecast, Sweep *sweep, const Shape *shape)
{
    const Hardware *hardware = forecast->outline->hardware;
    const Step *step = sweep->step;
    const Lodging *lodging = sweep->lodging;
    int depth = lodging->tier->depth;
    for (int i = 0; i <= depth; i++)
        fill_view(sweep, i);
    for (int t = 0; t < step->tracks.count; t++) {
        const Track *track = &step->tracks.at[t];
        Ends *ends = &view_at(sweep, depth)[t];
        if (track->is_pure && track->dim == lodging->sliding_dim)
            ends->low = ends->high + 1 - ceil(lodging->paces[track->dim] - 1e-3);
        sweep->extents[t] = breadth(*ends);
        if (track->is_pure && !lodging->is_stored && lodging->member->pure_dims >> track->dim & 1)
            sweep->extents[t] = 1;
    }
    bool has_effects = false;
    uint64_t inlining = inlining_within(forecast, step, &has_effects);
    sweep->is_ours =
        lodging->is_stored && !step->is_scheduled && step->trace->operations && !(hardware->is_gpu && has_effects);
    sweep_shape(hardware, sweep, shape);
    sweep->trace = trace_of(forecast, sweep, inlining);
    sweep->presumes = false;
    sweep->cycles = 0;
    outermost_sweep(sweep)->presumes |= sweep->trace->presumes || sweep->trace->aligns || step->member->is_packed;
    offer_tiers(sweep);
    enclose_callees(forecast, step, sweep->innermost);
    pass_on_needs(forecast, sweep);
}

static void lodge(Forecast *forecast, Lodging *lodging, Choices choices)
{
    const Member *member = lodging->member;
    Spot spot = lodging->is_stored ? (Spot)choices.berths[member->number].spot : SPOT_ROOT;
    lodging->tier = lodging->tier ? lodging->tier : &forecast->root;
    EACH(step, member->steps)
        forecast->sweeps[step->number].runs = !forecast->inlined[member->number];
    if (forecast->inlined[member->number]) {
        enclose_callees(forecast, &member->steps.at[0], lodging->tier);
        return;
    }
    while (lodging->tier->spot > spot)
        lodging->tier = lodging->tier->parent;
    lodging->visits = lodging->is_stored ? lodging->tier->visits : lodging->reads;
    complete_boxes(forecast, lodging);
    find_slide(lodging);
    for (int i = member->steps.count - 1; i >= 0; i--) {
        int number = member->steps.at[i].number;
        lay_sweep(forecast, &forecast->sweeps[number], &choices.shapes[number]);
    }
    choose_layout(lodging);
}

/* Storing a Func can ask more of an input than inlining does, and the run would be refused. */
static double shortfall(const Lodging *input)
{
    double sum = 0;
    for (int d = 0; input->member->is_given && d < input->member->rank; d++) {
        Ends needed = box_at(input, 0)[d], given = input->member->dims[d].ends;
        sum += log2(1 + greater(0, given.low - needed.low) + greater(0, needed.high - given.high));
    }
    return sum;
}

/* What the Func keeps for a whole run, as a multiple of the caller's own buffers. */
static double hoard(const Outline *outline, const Lodging *lodging)
{
    if (!lodging->is_stored || lodging->tier->host || is_buffer(lodging->member))
        return 0;
    return points_at(lodging, 0) * lodging->member->bytes / greater(outline->buffer_bytes, SMALL_MEMORY);
}

double forecast_for(Forecast *forecast, Choices choices)
{
    const Outline *outline = forecast->outline;
    int64_t visits = trace_visits(outline);
    forecast->root = (Tier){.visits = 1};
    forecast->work = 0;
    forecast->is_impossible = false;
    for (int i = 0; i < outline->members.count; i++)
        reset_lodging(forecast, &forecast->lodgings[i], choices.berths[i]);
    for (int i = outline->members.count - 1; i >= 0; i--)
        lodge(forecast, &forecast->lodgings[i], choices);
    forecast_footprints(forecast);
    forecast->cycles = outline->hardware->is_gpu ? forecast_gpu(forecast) : forecast_cpu(forecast);

    double shortfalls = 0, largest = 0;
    for (int i = 0; i < outline->members.count; i++) {
        shortfalls += shortfall(&forecast->lodgings[i]);
        largest = greater(largest, hoard(outline, &forecast->lodgings[i]));
    }
    forecast->cycles *= 1 + SHORTFALL_PENALTY * shortfalls + HOARD_PENALTY * largest;
    int truncated = 0;
    for (int i = 0; i < outline->steps.count; i++)
        truncated += forecast->sweeps[i].runs && forecast->sweeps[i].trace->is_too_large;
    forecast->is_truncated = truncated > 0;
    forecast->cycles += truncated * PROHIBITIVE;
    forecast->effort += (outline->members.count + trace_visits(outline) - visits) / 2;
    return forecast->cycles;
}
