#include "autoschedule/moves.h"

enum { MOST_UNROLLED_DOMAIN = 2, MOST_UPSTREAM = 16, DEEPEST_PAIRING = 4, MOST_PAIRED = 4 };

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

/* The Funcs that a member reads, directly or not, nearest first. */
typedef struct Upstream {
    const Member *members[MOST_UPSTREAM];
    int count;
} Upstream;

static Upstream upstream_of(const Member *member)
{
    Upstream upstream = {{member}, 1};
    for (int next = 0; next < upstream.count; next++) {
        EACH(step, upstream.members[next]->steps) {
            EACH(callee, step->callees) {
                bool is_known = (*callee)->is_input;
                for (int i = 0; i < upstream.count; i++)
                    is_known |= upstream.members[i] == *callee;
                if (!is_known && upstream.count < MOST_UPSTREAM)
                    upstream.members[upstream.count++] = *callee;
            }
        }
    }
    return upstream;
}

static bool is_usually_stored(Choices choices, const Member *member, Spot spot)
{
    return choices.berths[member->number].usual_spot < SPOT_VECTOR && may_take(member, spot);
}

static bool has_terms(const Step *step)
{
    EACH(track, step->tracks)
        if (track->dim < 0)
            return true;
    return false;
}

/* Whether it reads a scan or the like, which gains from a consumer of its own that works in strips. */
static bool reads_scan(const Member *member)
{
    EACH(callee, member->steps.at[0].callees) {
        const Member *read = (*callee)->is_spare ? (*callee)->steps.at[0].callees.at[0] : *callee;
        if (!is_pointwise(read) && may_take(read, SPOT_TILE))
            return true;
    }
    return false;
}

static void list_transpositions(const Forecast *forecast, const Member *member, Moves *moves)
{
    const Sweep *sweep = &forecast->sweeps[member->steps.at[0].number];
    for (int i = 0; sweep->runs && sweep->is_ours && i < sweep->trace->accesses.count; i++) {
        const Access *access = &sweep->trace->accesses.at[i];
        int track = crossed_track(sweep->step, access, sweep->vector_track);
        const Member *staged = access->member->spare ? access->member->spare : access->member;
        if (track < 0 || !may_take(staged, SPOT_VECTOR))
            continue;
        /* Only forward strides become shuffles, so a square that is read backwards is turned as it is stored. */
        Move move = {MOVE_TRANSPOSITION, member, .track = track, .staged = staged, .staged_dim = staged->usual_dim};
        for (int d = 0; d < staged->rank; d++)
            move.staged_dim = access->coordinates[d].slopes[sweep->vector_track] < 0 ? d : move.staged_dim;
        PUSH(forecast->outline->arena, *moves, move);
    }
}

/* The dimensions along which it reads something of half its size. */
static uint32_t halved_dims(const Member *member)
{
    uint32_t halved = 0;
    EACH(access, member->steps.at[0].trace->accesses)
        for (int d = 0; d < access->member->rank; d++)
            EACH_TRACK(track, access->coordinates[d].sloped)
    halved |= access->coordinates[d].slopes[track] == 0.5F ? 1U << track : 0;
    return halved;
}

/* The output's tracks along which it does that, or a Func that it reads at its own size does. With choices, it inlines
 * those Funcs. */
static Tracks find_pairs(const Member *output, const Member *member, const Choices *choices, int depth)
{
    Tracks pairs = 0;
    if (member->steps.count != 1 || (depth && !may_take(member, SPOT_INLINE)) || depth > DEEPEST_PAIRING)
        return 0;
    EACH_TRACK(d, halved_dims(member))
    for (int t = 0; t < output->rank; t++)
        pairs |= output->func->vars.at[t] == member->func->vars.at[d] ? 1U << t : 0;
    for (int i = 0, is_source = pairs != 0; !is_source && i < member->steps.at[0].callees.count && i < MOST_PAIRED; i++)
        pairs |= find_pairs(output, member->steps.at[0].callees.at[i], choices, depth + 1);
    if (choices && depth && pairs)
        choices->berths[member->number].spot = SPOT_INLINE;
    return pairs;
}

void list_compound_moves(const Forecast *forecast, Choices choices, const Member *member, Moves *moves)
{
    const Outline *outline = forecast->outline;
    if (!member->steps.count || !may_take(member, SPOT_ROOT) || outline->hardware->is_gpu)
        return;
    list_transpositions(forecast, member, moves);
    if (member->is_output && find_pairs(member, member, NULL, 0))
        PUSH(outline->arena, *moves, (Move){MOVE_PAIRING, .member = member});
    if (member->steps.count == 1 && !member->is_spare && reads_scan(member))
        PUSH(outline->arena, *moves, (Move){MOVE_HOSTING, member, .value = SPOT_TILE});
    const Step *last = &LAST(member->steps);
    if (!has_terms(last) || !is_pointwise(member) || choices.shapes[last->number].reduces_outside)
        return;
    Upstream upstream = upstream_of(member);
    bool has_producers = false;
    for (int i = 1; i < upstream.count; i++)
        has_producers |= is_usually_stored(choices, upstream.members[i], SPOT_TERM);
    if (has_producers)
        PUSH(outline->arena, *moves, (Move){MOVE_HOSTING, member, .value = SPOT_TERM});
}

static void host(const Forecast *forecast, Choices choices, const Member *member, Spot spot)
{
    const Outline *outline = forecast->outline;
    for (const Tier *tier = lodging_of(forecast, member)->tier; spot == SPOT_TERM && tier->host; tier = tier->parent)
        choices_reset(outline, choices, tier->host->step->member);
    Upstream upstream = upstream_of(member);
    for (int i = 0; i < upstream.count; i++) {
        const Member *next = upstream.members[i];
        Berth *berth = &choices.berths[next->number];
        berth->spot = is_usually_stored(choices, next, spot) ? (int)spot : berth->usual_spot;
        choices_reset(outline, choices, next);
        if (spot == SPOT_TILE && !is_pointwise(next) && i > 0)
            break;
    }
    choices.berths[member->number].spot = spot == SPOT_TERM && may_take(member, SPOT_TILE) ? SPOT_TILE : SPOT_ROOT;
    Shape *shape = &choices.shapes[LAST(member->steps).number];
    shape->reduces_outside = spot == SPOT_TERM;
    for (int t = 0; spot == SPOT_TILE && t < LAST(member->steps).tracks.count; t++)
        if (t != shape->vector_track && t != shape->row_track)
            shape->tile[t] = shape->copies[t] = 1;
}

static void transpose(const Outline *outline, Choices choices, Move move)
{
    Shape *shape = &choices.shapes[move.member->steps.at[0].number];
    choices_reset(outline, choices, move.member);
    int side = move.staged->bytes == 1 ? 2 * SQUARE : SQUARE;
    for (int t = 0; t < MAX_TRACKS; t++)
        shape->copies[t] = t == move.track ? side : 1;
    shape->lanes = side;
    shape->vectors = 1;
    choices_reset(outline, choices, move.staged);
    choices.berths[move.staged->number].spot = SPOT_VECTOR;
    choices.berths[move.staged->number].first_dim = move.staged_dim;
}

static void set_block(const Hardware *hardware, Shape *shape, Move move)
{
    int lanes = hardware->vector_bytes / (int)sizeof(float);
    for (int t = 0; t < MAX_TRACKS; t++)
        shape->copies[t] = t == move.track ? (hardware->registers - 4) / move.value : 1;
    shape->lanes = move.value == 2 ? 2 * lanes : lanes;
    shape->vectors = move.value == 2 ? 1 : move.value;
}

static void pair(const Forecast *forecast, Choices choices, Move move)
{
    host(forecast, choices, move.member, SPOT_ROW);
    EACH_TRACK(track, find_pairs(move.member, move.member, &choices, 0))
    choices.shapes[move.member->steps.at[0].number].copies[track] = 2;
}

void move_apply(const Forecast *forecast, Choices choices, Move move)
{
    const Outline *outline = forecast->outline;
    Berth *berth = &choices.berths[move.member->number];
    switch (move.kind) {
    case MOVE_SPOT: berth->spot = move.value; break;
    case MOVE_ORIENTATION: choices_orient(outline, choices, move.member, move.value); break;
    case MOVE_HOSTING: host(forecast, choices, move.member, (Spot)move.value); break;
    case MOVE_TRANSPOSITION: transpose(outline, choices, move); break;
    case MOVE_BLOCK: set_block(outline->hardware, &choices.shapes[move.step], move); break;
    case MOVE_PAIRING: pair(forecast, choices, move); break;
    case MOVE_LAYOUT: berth->first_dim = move.value; break;
    case MOVE_SHAPE: *(int *)((char *)&choices.shapes[move.step] + move.field) = move.value; break;
    }
}
