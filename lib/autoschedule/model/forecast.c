/* Places each Func, consumers first, and finds what each loop around it needs of it. One iteration stands for
 * all of a loop's. */
#include "autoschedule/model.h"

#include <math.h>
#include <string.h>

enum { MOST_LOOPS_AROUND = 30, SMALL_MEMORY = 16 << 20 };

/* As shares of the run's time. */
static const double SHORTFALL_PENALTY = 1000, HOARD_PENALTY = 0.02;

Forecast *forecast_new(Outline *outline)
{
    Arena *arena = outline->arena;
    Forecast *forecast = NEW(arena, Forecast);
    *forecast = (Forecast){.outline = outline,
                           .producers = NEW_ARRAY(arena, ModelProducer, outline->funcs.count),
                           .nests = NEW_ARRAY(arena, ModelNest, outline->stages.count),
                           .inlined = NEW_ARRAY(arena, bool, outline->funcs.count)};
    EACH(func, outline->funcs)
        *producer_of(forecast, *func) =
            (ModelProducer){.func = *func, .boxes = NEW_ARRAY(arena, Ends, MAX_LEVELS * (*func)->rank)};
    EACH(item, outline->stages) {
        const ModelStage *stage = *item;
        int axes = stage->axes.count;
        forecast->nests[stage->number] = (ModelNest){.stage = stage,
                                                     .producer = producer_of(forecast, stage->func),
                                                     .loops = NEW_ARRAY(arena, ModelLoop, 2 * axes),
                                                     .extents = NEW_ARRAY(arena, double, axes),
                                                     .views = NEW_ARRAY(arena, Ends, MAX_LEVELS * axes)};
    }
    return forecast;
}

static uint64_t inlining_within(const Forecast *forecast, const ModelStage *stage, bool *has_effects)
{
    uint64_t key = salted(SALT_STAGE, (uint64_t)stage->number);
    *has_effects |= stage->has_effects;
    EACH(callee, stage->callees) {
        key = hash_mix(key, producer_of(forecast, *callee)->inlining);
        *has_effects |= producer_of(forecast, *callee)->has_effects;
    }
    return key;
}

static void reset_producer(Forecast *forecast, ModelProducer *producer, Placement placement)
{
    const ModelFunc *func = producer->func;
    producer->is_stored = placement.spot != SPOT_INLINE;
    forecast->inlined[func->number] = !producer->is_stored && func->stages.count == 1;
    producer->has_effects = producer->in_registers = producer->is_erratic = false;
    producer->inlining = 0;
    for (int i = 0; !producer->is_stored && i < func->stages.count; i++)
        producer->inlining = inlining_within(forecast, &func->stages.at[i], &producer->has_effects);
    producer->level = is_buffer(func) || func->feeds_extern ? &forecast->root : NULL;
    producer->first_dim = placement.first_dim;
    producer->sliding_dim = -1;
    producer->reader = NULL;
    producer->reads = producer->cycles = 0;
    memset(producer->paces, 0, (size_t)func->rank * sizeof *producer->paces);
    if (forecast->inlined[func->number])
        return;
    for (int i = 0; i < MAX_LEVELS * func->rank; i++)
        producer->boxes[i] = NO_ENDS;
}

static void enclose_callees(Forecast *forecast, const ModelStage *stage, ModelLevel *level)
{
    EACH(callee, stage->callees)
        producer_of(forecast, *callee)->level = common_level(producer_of(forecast, *callee)->level, level);
}

void access_box(const ModelNest *nest, const Access *access, const Ends *view, Ends *box)
{
    Ends starts[MAX_AXES];
    EACH_AXIS(axis, access->axes) {
        double last_start = view[axis].high - (copies_along(&nest->unrolling, (int)axis) - 1);
        starts[axis] = (Ends){view[axis].low, greater(view[axis].low, last_start)};
    }
    for (int d = 0; d < access->func->rank; d++)
        box[d] = quantity_over(&access->coordinates[d], starts);
}

static void need_box(ModelProducer *producer, int depth, const ModelNest *nest, const Access *access,
                     uint32_t skipped_dims)
{
    Ends box[WF_MAX_RANK], *needed = box_at(producer, depth);
    access_box(nest, access, view_at(nest, depth), box);
    for (int d = 0; d < producer->func->rank; d++) {
        const Quantity *coordinate = &access->coordinates[d];
        if (!(skipped_dims >> d & 1))
            needed[d] = ends_hull(needed[d], coordinate->is_loose ? coordinate->reach.ends : box[d]);
        producer->is_erratic |= coordinate->is_loose || coordinate->irregular;
    }
}

static void fill_view(ModelNest *nest, int depth)
{
    const ModelStage *stage = nest->stage;
    for (int t = 0; t < stage->axes.count; t++) {
        const ModelAxis *axis = &stage->axes.at[t];
        view_at(nest, depth)[t] = axis->is_pure ? box_at(nest->producer, depth)[axis->dim] : axis->reach.ends;
    }
}

/* Adds what the schedule's bounds ask for, and what its updates reach beyond what is wanted. */
static void complete_boxes(Forecast *forecast, ModelProducer *producer)
{
    const ModelFunc *func = producer->func;
    for (int depth = 0; depth <= producer->level->depth; depth++) {
        for (int d = 0; d < func->rank; d++) {
            Ends *ends = &box_at(producer, depth)[d], whole = func->dims[d].ends;
            if (func->is_output || func->feeds_extern || func->source->schedule.dims[d].bound_extent.value)
                *ends = whole;
            else if (ends->low > ends->high)
                *ends = (Ends){whole.low, whole.low};
        }
        for (int i = func->stages.count - 1; i > 0 && !is_pointwise(func) && !func->is_output; i--) {
            ModelNest *nest = &forecast->nests[func->stages.at[i].number];
            nest->unrolling = (Unrolling){0};
            fill_view(nest, depth);
            EACH(access, nest->stage->trace->accesses)
                if (access->func == func)
                    need_box(producer, depth, nest, access, func->pure_dims);
        }
    }
}

/* If rows move its window along one dimension and share some of it, each computes only the window's leading edge. */
static void find_slide(ModelProducer *producer)
{
    const ModelLevel *level = producer->level;
    if (level->spot != SPOT_ROW || producer->is_erratic)
        return;
    int moved = -1;
    for (int d = 0; d < producer->func->rank; d++) {
        if (producer->paces[d] == 0)
            continue;
        if (moved >= 0 || !(producer->func->pure_dims >> d & 1))
            return;
        moved = d;
    }
    if (moved < 0)
        return;
    double fresh = ceil(producer->paces[moved] - 1e-3), window = breadth(box_at(producer, level->depth)[moved]);
    double all = breadth(box_at(producer, level->depth - 1)[moved]), rows = level->visits / level->parent->visits;
    if (window < fresh || (window == fresh && all <= fresh * rows && producer->paces[moved] >= fresh))
        return;
    producer->sliding_dim = moved;
    producer->visits = level->parent->visits * all / fresh;
}

static void choose_layout(ModelProducer *producer)
{
    const ModelFunc *func = producer->func;
    int *order = producer->order, count = 0;
    if (is_buffer(func)) {
        for (int d = 0; d < func->rank; d++) {
            int place = count++;
            for (; place > 0 && func->strides[order[place - 1]] > func->strides[d]; place--)
                order[place] = order[place - 1];
            order[place] = d;
            producer->strides[d] = func->strides[d];
        }
        return;
    }
    if (func->has_layout || func->feeds_extern || !func->stages.count)
        for (; count < func->rank; count++)
            order[count] = func->source->schedule.storage_order.at[count];
    else if (func->rank)
        order[count++] = producer->first_dim;
    for (int d = 0; count < func->rank; d++)
        if (d != producer->first_dim)
            order[count++] = d;
    double stride = 1;
    for (int i = 0; i < func->rank; i++) {
        producer->strides[order[i]] = stride;
        stride *= breadth(box_at(producer, producer->level->depth)[order[i]]);
    }
}

static const Trace *trace_of(Forecast *forecast, ModelNest *nest, uint64_t key)
{
    const Unrolling *unrolling = &nest->unrolling;
    key = hash_mix(key, (uint64_t)unrolling->whole << 32 | unrolling->aligned);
    for (int t = 0; t < nest->stage->axes.count; t++)
        key = hash_mix(key, (uint64_t)copies_along(unrolling, t));
    nest->trace_key = key;
    const void *handle = (const void *)(uintptr_t)(key | 1);
    const Trace *trace = map_get(&forecast->traces, handle);
    if (!trace) {
        trace = trace_new(forecast->outline, nest->stage, forecast->inlined, unrolling);
        map_put(forecast->outline->arena, &forecast->traces, handle, trace);
    }
    return trace;
}

static void offer_levels(ModelNest *nest)
{
    ModelLevel *around = nest->innermost = nest->producer->level;
    for (int spot = SPOT_TILE, loops = 0; spot < SPOT_INLINE; spot++) {
        if (nest->level_loops[spot] <= loops || nest->innermost->depth + 1 == MAX_LEVELS ||
            around->all_loops + nest->level_loops[spot] > MOST_LOOPS_AROUND)
            continue;
        loops = nest->level_loops[spot];
        ModelLevel *level = &nest->levels[spot];
        *level = (ModelLevel){nest->innermost,
                              nest,
                              (Spot)spot,
                              nest->innermost->depth + 1,
                              loops,
                              around->all_loops + loops,
                              .visits = nest_turns(nest, loops)};
        nest_view(nest, loops, view_at(nest, level->depth));
        nest->innermost = level;
    }
}

/* How far the axis moves from one row of the outermost host to the next. */
static double axis_pace(const ModelNest *nest, int axis)
{
    const ModelAxis *moved = &nest->stage->axes.at[axis];
    int row = nest->level_loops[SPOT_ROW];
    if (row)
        return nest->loops[row - 1].axis == axis ? nest->loops[row - 1].span : 0;
    return moved->is_pure ? nest->producer->paces[moved->dim] : 0;
}

static void pass_on_paces(const ModelNest *nest, const Access *access, ModelProducer *callee)
{
    for (int d = 0; d < access->func->rank; d++) {
        double pace = 0;
        EACH_AXIS(axis, access->coordinates[d].sloped)
            pace += fabsf(access->coordinates[d].slopes[axis]) * axis_pace(nest, (int)axis);
        callee->paces[d] = greater(callee->paces[d], pace);
    }
}

static void pass_on_needs(Forecast *forecast, ModelNest *nest)
{
    double values = nest_turns(nest, nest->loop_count) * nest->lanes * nest->vectors;
    forecast->work += values * nest->trace->operations;
    EACH(access, nest->trace->accesses) {
        ModelProducer *callee = producer_of(forecast, access->func);
        if (callee == nest->producer)
            continue;
        outermost_nest(nest)->presumes |= callee->func->is_packed;
        callee->reads += values * access->count;
        callee->is_erratic |= nest->producer->is_erratic && nest->producer->level->host;
        const ModelLevel *deepest = common_level(callee->level, nest->innermost);
        for (int depth = 0; depth <= deepest->depth; depth++)
            need_box(callee, depth, nest, access, 0);
        if (deepest->host)
            pass_on_paces(nest, access, callee);
        forecast->effort += deepest->depth + 1;
    }
}

static void lay_out_nest(Forecast *forecast, ModelNest *nest, const Shape *shape)
{
    const Hardware *hardware = forecast->outline->hardware;
    const ModelStage *stage = nest->stage;
    const ModelProducer *producer = nest->producer;
    int depth = producer->level->depth;
    for (int i = 0; i <= depth; i++)
        fill_view(nest, i);
    for (int t = 0; t < stage->axes.count; t++) {
        const ModelAxis *axis = &stage->axes.at[t];
        Ends *ends = &view_at(nest, depth)[t];
        if (axis->is_pure && axis->dim == producer->sliding_dim)
            ends->low = ends->high + 1 - ceil(producer->paces[axis->dim] - 1e-3);
        nest->extents[t] = breadth(*ends);
        if (axis->is_pure && !producer->is_stored && producer->func->pure_dims >> axis->dim & 1)
            nest->extents[t] = 1;
    }
    bool has_effects = false;
    uint64_t inlining = inlining_within(forecast, stage, &has_effects);
    nest->is_ours =
        producer->is_stored && !stage->is_scheduled && stage->trace->operations && !(hardware->is_gpu && has_effects);
    nest_shape(hardware, nest, shape);
    nest->trace = trace_of(forecast, nest, inlining);
    nest->presumes = false;
    nest->cycles = 0;
    outermost_nest(nest)->presumes |= nest->trace->presumes || nest->trace->aligns || stage->func->is_packed;
    offer_levels(nest);
    enclose_callees(forecast, stage, nest->innermost);
    pass_on_needs(forecast, nest);
}

static void place_producer(Forecast *forecast, ModelProducer *producer, Choices choices)
{
    const ModelFunc *func = producer->func;
    Spot spot = producer->is_stored ? (Spot)choices.placements[func->number].spot : SPOT_ROOT;
    producer->level = producer->level ? producer->level : &forecast->root;
    EACH(stage, func->stages)
        forecast->nests[stage->number].runs = !forecast->inlined[func->number];
    if (forecast->inlined[func->number]) {
        enclose_callees(forecast, &func->stages.at[0], producer->level);
        return;
    }
    while (producer->level->spot > spot)
        producer->level = producer->level->parent;
    producer->visits = producer->is_stored ? producer->level->visits : producer->reads;
    complete_boxes(forecast, producer);
    find_slide(producer);
    for (int i = func->stages.count - 1; i >= 0; i--) {
        int number = func->stages.at[i].number;
        lay_out_nest(forecast, &forecast->nests[number], &choices.shapes[number]);
    }
    choose_layout(producer);
}

/* Storing a Func can ask more of an input than inlining does, and the run would be refused. */
static double shortfall(const ModelProducer *input)
{
    double sum = 0;
    for (int d = 0; input->func->is_given && d < input->func->rank; d++) {
        Ends needed = box_at(input, 0)[d], given = input->func->dims[d].ends;
        sum += log2(1 + greater(0, given.low - needed.low) + greater(0, needed.high - given.high));
    }
    return sum;
}

/* What the Func keeps for a whole run, as a multiple of the caller's own buffers. */
static double hoard(const Outline *outline, const ModelProducer *producer)
{
    if (!producer->is_stored || producer->level->host || is_buffer(producer->func))
        return 0;
    return points_at(producer, 0) * producer->func->bytes / greater(outline->buffer_bytes, SMALL_MEMORY);
}

double forecast_for(Forecast *forecast, Choices choices)
{
    const Outline *outline = forecast->outline;
    int64_t visits = trace_visits(outline);
    forecast->root = (ModelLevel){.visits = 1};
    forecast->work = 0;
    forecast->is_impossible = false;
    for (int i = 0; i < outline->funcs.count; i++)
        reset_producer(forecast, &forecast->producers[i], choices.placements[i]);
    for (int i = outline->funcs.count - 1; i >= 0; i--)
        place_producer(forecast, &forecast->producers[i], choices);
    forecast_footprints(forecast);
    forecast->cycles = outline->hardware->is_gpu ? forecast_gpu(forecast) : forecast_cpu(forecast);

    double shortfalls = 0, largest = 0;
    for (int i = 0; i < outline->funcs.count; i++) {
        shortfalls += shortfall(&forecast->producers[i]);
        largest = greater(largest, hoard(outline, &forecast->producers[i]));
    }
    forecast->cycles *= 1 + SHORTFALL_PENALTY * shortfalls + HOARD_PENALTY * largest;
    int truncated = 0;
    for (int i = 0; i < outline->stages.count; i++)
        truncated += forecast->nests[i].runs && forecast->nests[i].trace->is_too_large;
    forecast->is_truncated = truncated > 0;
    forecast->cycles += truncated * PROHIBITIVE;
    forecast->effort += (outline->funcs.count + trace_visits(outline) - visits) / 2;
    return forecast->cycles;
}
