#include "autoschedule/moves.h"

enum { MOST_UNROLLED_DOMAIN = 2 };

/* A stage with a smaller share of its Func's time is not worth shaping. */
static const double MINOR_STAGE = 0.02;

typedef struct Lister {
    const Outline *outline;
    const Sweep *sweep;
    const Shape *shape;
    Moves *moves;
} Lister;

void list_spot_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves)
{
    const Outline *outline = forecast->outline;
    for (int spot = SPOT_COUNT - 1; spot >= 0; spot--) {
        bool is_cpu_only = spot == SPOT_ROW || spot == SPOT_TERM;
        if (may_take(member, (Spot)spot) && spot != choices.berths[member->number].spot &&
            !(is_cpu_only && outline->hardware->is_gpu))
            PUSH(outline->arena, *moves, (Move){MOVE_SPOT, member, .value = spot});
    }
}

static void offer(const Lister *lister, const int *field, int value)
{
    const Step *step = lister->sweep->step;
    if (*field != value)
        PUSH(lister->outline->arena, *lister->moves,
             (Move){MOVE_SHAPE, step->member, value, step->number,
                    .field = (size_t)((const char *)field - (const char *)lister->shape)});
}

static void offer_tiles(const Lister *lister, int track)
{
    const Shape *shape = lister->shape;
    bool is_gpu = lister->outline->hardware->is_gpu, is_vector = track == shape->vector_track;
    if (is_gpu && !is_vector && track != shape->row_track)
        return;
    double extent = lister->sweep->extents[track];
    if (!is_gpu)
        offer(lister, &shape->tile[track], 0);
    offer(lister, &shape->tile[track], 1);
    int most = is_gpu ? 256 : 1 << 16, least = is_gpu ? 2 : 2 * block_along(lister->sweep, track);
    /* From afar, every other size is enough to find the slope. */
    double now = shape->tile[track] ? shape->tile[track] : extent;
    for (int size = least, turn = 0; size < extent && size <= most; size *= 2, turn++)
        if (turn % 2 == 0 || (size <= 2.5 * now && now <= 2.5 * size))
            offer(lister, &shape->tile[track], size);
}

static void offer_copies(const Lister *lister, int track)
{
    static const int along_vectors[] = {1, 2, 4}, along_others[] = {1, 2, 3, 4, 6, 8, 16};
    double extent = lister->sweep->extents[track];
    const int *field = &lister->shape->copies[track];
    if (extent <= MOST_CHANNELS) {
        offer(lister, field, 1);
        offer(lister, field, (int)extent);
        return;
    }
    bool is_vector = track == lister->shape->vector_track;
    for (int i = 0; i < (is_vector ? COUNT_OF(along_vectors) : COUNT_OF(along_others)); i++) {
        int copies = is_vector ? along_vectors[i] : along_others[i];
        if (copies <= extent)
            offer(lister, field, copies);
    }
}

static void offer_for_track(const Lister *lister, int track)
{
    const Shape *shape = lister->shape;
    if (lister->sweep->extents[track] < 2)
        return;
    offer(lister, &shape->vector_track, track);
    if (track != shape->vector_track)
        offer(lister, &shape->row_track, track);
    offer_copies(lister, track);
    if (!lister->sweep->lodging->tier->host)
        offer_tiles(lister, track);
}

/* Sums in registers want as many as there is room for, in a block that loads little for each. */
static void offer_blocks(const Lister *lister)
{
    const Sweep *sweep = lister->sweep;
    const Step *step = sweep->step;
    if (sweep->innermost->host != sweep || !sweep->innermost->holds_sums || sweep->vector_track < 0)
        return;
    for (int t = 0; t < step->tracks.count; t++)
        for (int vectors = 2; vectors <= 3 && t != sweep->vector_track && step->tracks.at[t].dim >= 0; vectors++)
            if (sweep->extents[t] > 2)
                PUSH(lister->outline->arena, *lister->moves,
                     (Move){MOVE_BLOCK, step->member, vectors, step->number, .track = t});
}

static void offer_for_sweep(const Lister *lister)
{
    const Sweep *sweep = lister->sweep;
    const Shape *shape = lister->shape;
    bool is_gpu = lister->outline->hardware->is_gpu;
    int terms = 0;
    EACH(track, sweep->step->tracks)
        terms += track->dim < 0;
    for (int count = 0; terms && count <= terms && count <= MOST_UNROLLED_DOMAIN; count++)
        offer(lister, &shape->unrolls_domain, count);
    if (sweep->lodging->in_registers)
        return;
    offer_blocks(lister);
    if (terms && !is_gpu)
        offer(lister, &shape->reduces_outside, !shape->reduces_outside);
    for (int lanes = 1; !is_gpu && shape->vector_track >= 0 && lanes <= MOST_LANES; lanes *= lanes == 1 ? 4 : 2)
        offer(lister, &shape->lanes, lanes);
    if (!is_gpu && sweep->vector_track >= 0)
        offer(lister, &shape->vectors, shape->vectors == 1 ? 3 : 1);
    for (int t = 0; t < sweep->step->tracks.count; t++)
        if (sweep->step->tracks.at[t].dim >= 0)
            offer_for_track(lister, t);
}

void list_shape_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves)
{
    const Lodging *lodging = lodging_of(forecast, member);
    for (int i = member->steps.count - 1; lodging->is_stored && i >= 0; i--) {
        const Sweep *sweep = &forecast->sweeps[member->steps.at[i].number];
        if (sweep->is_ours && sweep->cycles > MINOR_STAGE * lodging->cycles)
            offer_for_sweep(&(Lister){forecast->outline, sweep, &choices.shapes[sweep->step->number], moves});
    }
}

void list_layout_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves)
{
    const Lodging *lodging = lodging_of(forecast, member);
    bool is_open = lodging->is_stored && member->steps.count && !member->has_layout && !member->feeds_extern;
    EACH(step, member->steps)
        is_open &= !step->is_scheduled;
    for (int d = 0; is_open && d < member->rank; d++) {
        if (d == choices.berths[member->number].first_dim || breadth(box_at(lodging, lodging->tier->depth)[d]) < 2)
            continue;
        PUSH(forecast->outline->arena, *moves, (Move){MOVE_ORIENTATION, member, .value = d});
        if (!member->is_output)
            PUSH(forecast->outline->arena, *moves, (Move){MOVE_LAYOUT, member, .value = d});
    }
}

static void set_block(const Hardware *hardware, Shape *shape, Move move)
{
    int lanes = hardware->vector_bytes / (int)sizeof(float);
    for (int t = 0; t < MAX_TRACKS; t++)
        shape->copies[t] = t == move.track ? (hardware->registers - 4) / move.value : 1;
    shape->lanes = move.value == 2 ? 2 * lanes : lanes;
    shape->vectors = move.value == 2 ? 1 : move.value;
}

void move_apply(const Forecast *forecast, Choices choices, Move move)
{
    const Outline *outline = forecast->outline;
    Berth *berth = &choices.berths[move.member->number];
    switch (move.kind) {
    case MOVE_SPOT: berth->spot = move.value; break;
    case MOVE_ORIENTATION: choices_orient(outline, choices, move.member, move.value); break;
    case MOVE_BLOCK: set_block(outline->hardware, &choices.shapes[move.step], move); break;
    case MOVE_LAYOUT: berth->first_dim = move.value; break;
    case MOVE_SHAPE: *(int *)((char *)&choices.shapes[move.step] + move.field) = move.value; break;
    default: compound_move_apply(forecast, choices, move); break;
    }
}
