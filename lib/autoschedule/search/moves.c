#include "autoschedule/search.h"

enum { MOST_UNROLLED_DOMAIN = 2 };

/* A stage with a smaller share of its Func's time is not worth shaping. */
static const double MINOR_STAGE = 0.02;

typedef struct Lister {
    const Outline *outline;
    const ModelNest *nest;
    const Shape *shape;
    Moves *moves;
} Lister;

void list_spot_moves(const Forecast *forecast, Choices choices, const ModelFunc *func, Moves *moves)
{
    const Outline *outline = forecast->outline;
    for (int spot = SPOT_COUNT - 1; spot >= 0; spot--) {
        bool is_cpu_only = spot == SPOT_ROW || spot == SPOT_TERM;
        if (may_take(func, (Spot)spot) && spot != choices.placements[func->number].spot &&
            !(is_cpu_only && outline->hardware->is_gpu))
            PUSH(outline->arena, *moves, (Move){MOVE_SPOT, func, .value = spot});
    }
}

static void offer(const Lister *lister, const int *field, int value)
{
    const ModelStage *stage = lister->nest->stage;
    if (*field != value)
        PUSH(lister->outline->arena, *lister->moves,
             (Move){MOVE_SHAPE, stage->func, value, stage->number,
                    .field = (size_t)((const char *)field - (const char *)lister->shape)});
}

static void offer_tiles(const Lister *lister, int axis)
{
    const Shape *shape = lister->shape;
    bool is_gpu = lister->outline->hardware->is_gpu, is_vector = axis == shape->vector_axis;
    if (is_gpu && !is_vector && axis != shape->row_axis)
        return;
    double extent = lister->nest->extents[axis];
    if (!is_gpu)
        offer(lister, &shape->tile[axis], 0);
    offer(lister, &shape->tile[axis], 1);
    int most = is_gpu ? 256 : 1 << 16, least = is_gpu ? 2 : 2 * block_along(lister->nest, axis);
    /* From afar, every other size is enough to find the slope. */
    double now = shape->tile[axis] ? shape->tile[axis] : extent;
    for (int size = least, turn = 0; size < extent && size <= most; size *= 2, turn++)
        if (turn % 2 == 0 || (size <= 2.5 * now && now <= 2.5 * size))
            offer(lister, &shape->tile[axis], size);
}

static void offer_copies(const Lister *lister, int axis)
{
    static const int along_vectors[] = {1, 2, 4}, along_others[] = {1, 2, 3, 4, 6, 8, 16};
    double extent = lister->nest->extents[axis];
    const int *field = &lister->shape->copies[axis];
    if (extent <= MOST_CHANNELS) {
        offer(lister, field, 1);
        offer(lister, field, (int)extent);
        return;
    }
    bool is_vector = axis == lister->shape->vector_axis;
    for (int i = 0; i < (is_vector ? COUNT_OF(along_vectors) : COUNT_OF(along_others)); i++) {
        int copies = is_vector ? along_vectors[i] : along_others[i];
        if (copies <= extent)
            offer(lister, field, copies);
    }
}

static void offer_for_axis(const Lister *lister, int axis)
{
    const Shape *shape = lister->shape;
    if (lister->nest->extents[axis] < 2)
        return;
    offer(lister, &shape->vector_axis, axis);
    if (axis != shape->vector_axis)
        offer(lister, &shape->row_axis, axis);
    offer_copies(lister, axis);
    if (!lister->nest->producer->level->host)
        offer_tiles(lister, axis);
}

/* Sums in registers want as many as there is room for, in a block that loads little for each. */
static void offer_blocks(const Lister *lister)
{
    const ModelNest *nest = lister->nest;
    const ModelStage *stage = nest->stage;
    if (nest->innermost->host != nest || !nest->innermost->holds_sums || nest->vector_axis < 0)
        return;
    for (int t = 0; t < stage->axes.count; t++)
        for (int vectors = 2; vectors <= 3 && t != nest->vector_axis && stage->axes.at[t].dim >= 0; vectors++)
            if (nest->extents[t] > 2)
                PUSH(lister->outline->arena, *lister->moves,
                     (Move){MOVE_BLOCK, stage->func, vectors, stage->number, .axis = t});
}

static void offer_for_nest(const Lister *lister)
{
    const ModelNest *nest = lister->nest;
    const Shape *shape = lister->shape;
    bool is_gpu = lister->outline->hardware->is_gpu;
    int terms = 0;
    EACH(axis, nest->stage->axes)
        terms += axis->dim < 0;
    for (int count = 0; terms && count <= terms && count <= MOST_UNROLLED_DOMAIN; count++)
        offer(lister, &shape->unrolls_domain, count);
    if (nest->producer->in_registers)
        return;
    offer_blocks(lister);
    if (terms && !is_gpu)
        offer(lister, &shape->reduces_outside, !shape->reduces_outside);
    for (int lanes = 1; !is_gpu && shape->vector_axis >= 0 && lanes <= MOST_LANES; lanes *= lanes == 1 ? 4 : 2)
        offer(lister, &shape->lanes, lanes);
    if (!is_gpu && nest->vector_axis >= 0)
        offer(lister, &shape->vectors, shape->vectors == 1 ? 3 : 1);
    for (int t = 0; t < nest->stage->axes.count; t++)
        if (nest->stage->axes.at[t].dim >= 0)
            offer_for_axis(lister, t);
}

void list_shape_moves(const Forecast *forecast, Choices choices, const ModelFunc *func, Moves *moves)
{
    const ModelProducer *producer = producer_of(forecast, func);
    for (int i = func->stages.count - 1; producer->is_stored && i >= 0; i--) {
        const ModelNest *nest = &forecast->nests[func->stages.at[i].number];
        if (nest->is_ours && nest->cycles > MINOR_STAGE * producer->cycles)
            offer_for_nest(&(Lister){forecast->outline, nest, &choices.shapes[nest->stage->number], moves});
    }
}

void list_layout_moves(const Forecast *forecast, Choices choices, const ModelFunc *func, Moves *moves)
{
    const ModelProducer *producer = producer_of(forecast, func);
    bool is_open = producer->is_stored && func->stages.count && !func->has_layout && !func->feeds_extern;
    EACH(stage, func->stages)
        is_open &= !stage->is_scheduled;
    for (int d = 0; is_open && d < func->rank; d++) {
        if (d == choices.placements[func->number].first_dim || breadth(box_at(producer, producer->level->depth)[d]) < 2)
            continue;
        PUSH(forecast->outline->arena, *moves, (Move){MOVE_ORIENTATION, func, .value = d});
        if (!func->is_output)
            PUSH(forecast->outline->arena, *moves, (Move){MOVE_LAYOUT, func, .value = d});
    }
}

static void set_block(const Hardware *hardware, Shape *shape, Move move)
{
    int lanes = hardware->vector_bytes / (int)sizeof(float);
    for (int t = 0; t < MAX_AXES; t++)
        shape->copies[t] = t == move.axis ? (hardware->registers - 4) / move.value : 1;
    shape->lanes = move.value == 2 ? 2 * lanes : lanes;
    shape->vectors = move.value == 2 ? 1 : move.value;
}

void move_apply(const Forecast *forecast, Choices choices, Move move)
{
    const Outline *outline = forecast->outline;
    Placement *placement = &choices.placements[move.func->number];
    switch (move.kind) {
    case MOVE_SPOT: placement->spot = move.value; break;
    case MOVE_ORIENTATION: choices_orient(outline, choices, move.func, move.value); break;
    case MOVE_BLOCK: set_block(outline->hardware, &choices.shapes[move.stage], move); break;
    case MOVE_LAYOUT: placement->first_dim = move.value; break;
    case MOVE_SHAPE: *(int *)((char *)&choices.shapes[move.stage] + move.field) = move.value; break;
    default: compound_move_apply(forecast, choices, move); break;
    }
}
