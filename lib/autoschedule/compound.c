/* Moves that change many choices at once, to reach structures that no series of single gains leads to. */
#include "autoschedule/moves.h"

enum { MOST_UPSTREAM = 16, NARROW_TILE = 128, DEEPEST_PAIRING = 4, MOST_PAIRED = 4 };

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
    for (const Tier *tier = lodging_of(forecast, member)->tier; spot == SPOT_TERM && tier->host; tier = tier->parent) {
        Shape *around = &choices.shapes[tier->host->step->number];
        choices_reset(outline, choices, tier->host->step->member);
        if (around->vector_track >= 0 && around->row_track >= 0)
            around->tile[around->vector_track] = NARROW_TILE;
    }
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

static void pair(const Forecast *forecast, Choices choices, Move move)
{
    host(forecast, choices, move.member, SPOT_ROW);
    EACH_TRACK(track, find_pairs(move.member, move.member, &choices, 0))
        choices.shapes[move.member->steps.at[0].number].copies[track] = 2;
}

void compound_move_apply(const Forecast *forecast, Choices choices, Move move)
{
    if (move.kind == MOVE_HOSTING)
        host(forecast, choices, move.member, (Spot)move.value);
    else if (move.kind == MOVE_PAIRING)
        pair(forecast, choices, move);
    else
        transpose(forecast->outline, choices, move);
}
