/* Moves that change many choices at once, to reach structures that no series of single gains leads to. */
#include "autoschedule/search.h"

enum { MOST_UPSTREAM = 16, NARROW_TILE = 128, DEEPEST_PAIRING = 4, MOST_PAIRED = 4 };

/* The Funcs that a Func reads, directly or not, nearest first. */
typedef struct Upstream {
    const ModelFunc *funcs[MOST_UPSTREAM];
    int count;
} Upstream;

static Upstream upstream_of(const ModelFunc *func)
{
    Upstream upstream = {{func}, 1};
    for (int next = 0; next < upstream.count; next++) {
        EACH(stage, upstream.funcs[next]->stages) {
            EACH(callee, stage->callees) {
                bool is_known = (*callee)->is_input;
                for (int i = 0; i < upstream.count; i++)
                    is_known |= upstream.funcs[i] == *callee;
                if (!is_known && upstream.count < MOST_UPSTREAM)
                    upstream.funcs[upstream.count++] = *callee;
            }
        }
    }
    return upstream;
}

static bool is_usually_stored(Choices choices, const ModelFunc *func, Spot spot)
{
    return choices.placements[func->number].usual_spot < SPOT_VECTOR && may_take(func, spot);
}

static bool has_terms(const ModelStage *stage)
{
    EACH(axis, stage->axes)
        if (axis->dim < 0)
            return true;
    return false;
}

/* Whether it reads a scan or the like, which gains from a consumer of its own that works in strips. */
static bool reads_scan(const ModelFunc *func)
{
    EACH(callee, func->stages.at[0].callees) {
        const ModelFunc *read = (*callee)->is_spare ? (*callee)->stages.at[0].callees.at[0] : *callee;
        if (!is_pointwise(read) && may_take(read, SPOT_TILE))
            return true;
    }
    return false;
}

static void list_transpositions(const Forecast *forecast, const ModelFunc *func, Moves *moves)
{
    const ModelNest *nest = &forecast->nests[func->stages.at[0].number];
    for (int i = 0; nest->runs && nest->is_ours && i < nest->trace->accesses.count; i++) {
        const Access *access = &nest->trace->accesses.at[i];
        int axis = crossed_axis(nest->stage, access, nest->vector_axis);
        const ModelFunc *staged = access->func->spare ? access->func->spare : access->func;
        if (axis < 0 || !may_take(staged, SPOT_VECTOR))
            continue;
        /* Only forward strides become shuffles, so a square that is read backwards is turned as it is stored. */
        Move move = {MOVE_TRANSPOSITION, func, .axis = axis, .staged = staged, .staged_dim = staged->usual_dim};
        for (int d = 0; d < staged->rank; d++)
            move.staged_dim = access->coordinates[d].slopes[nest->vector_axis] < 0 ? d : move.staged_dim;
        PUSH(forecast->outline->arena, *moves, move);
    }
}

/* The dimensions along which it reads something of half its size. */
static uint32_t halved_dims(const ModelFunc *func)
{
    uint32_t halved = 0;
    EACH(access, func->stages.at[0].trace->accesses)
        for (int d = 0; d < access->func->rank; d++)
            EACH_AXIS(axis, access->coordinates[d].sloped)
                halved |= access->coordinates[d].slopes[axis] == 0.5F ? 1U << axis : 0;
    return halved;
}

/* The output's axes along which it does that, or a Func that it reads at its own size does. With choices, it inlines
 * those Funcs. */
static AxisSet find_pairs(const ModelFunc *output, const ModelFunc *func, const Choices *choices, int depth)
{
    AxisSet pairs = 0;
    if (func->stages.count != 1 || (depth && !may_take(func, SPOT_INLINE)) || depth > DEEPEST_PAIRING)
        return 0;
    EACH_AXIS(d, halved_dims(func))
        for (int t = 0; t < output->rank; t++)
            pairs |= output->source->vars.at[t] == func->source->vars.at[d] ? 1U << t : 0;
    for (int i = 0, is_source = pairs != 0; !is_source && i < func->stages.at[0].callees.count && i < MOST_PAIRED; i++)
        pairs |= find_pairs(output, func->stages.at[0].callees.at[i], choices, depth + 1);
    if (choices && depth && pairs)
        choices->placements[func->number].spot = SPOT_INLINE;
    return pairs;
}

void list_compound_moves(const Forecast *forecast, Choices choices, const ModelFunc *func, Moves *moves)
{
    const Outline *outline = forecast->outline;
    if (!func->stages.count || !may_take(func, SPOT_ROOT) || outline->hardware->is_gpu)
        return;
    list_transpositions(forecast, func, moves);
    if (func->is_output && find_pairs(func, func, NULL, 0))
        PUSH(outline->arena, *moves, (Move){MOVE_PAIRING, .func = func});
    if (func->stages.count == 1 && !func->is_spare && reads_scan(func))
        PUSH(outline->arena, *moves, (Move){MOVE_HOSTING, func, .value = SPOT_TILE});
    const ModelStage *last = &LAST(func->stages);
    if (!has_terms(last) || !is_pointwise(func) || choices.shapes[last->number].reduces_outside)
        return;
    Upstream upstream = upstream_of(func);
    bool has_producers = false;
    for (int i = 1; i < upstream.count; i++)
        has_producers |= is_usually_stored(choices, upstream.funcs[i], SPOT_TERM);
    if (has_producers)
        PUSH(outline->arena, *moves, (Move){MOVE_HOSTING, func, .value = SPOT_TERM});
}

static void host(const Forecast *forecast, Choices choices, const ModelFunc *func, Spot spot)
{
    const Outline *outline = forecast->outline;
    for (const ModelLevel *level = producer_of(forecast, func)->level; spot == SPOT_TERM && level->host;
         level = level->parent) {
        Shape *around = &choices.shapes[level->host->stage->number];
        choices_reset(outline, choices, level->host->stage->func);
        if (around->vector_axis >= 0 && around->row_axis >= 0)
            around->tile[around->vector_axis] = NARROW_TILE;
    }
    Upstream upstream = upstream_of(func);
    for (int i = 0; i < upstream.count; i++) {
        const ModelFunc *next = upstream.funcs[i];
        Placement *placement = &choices.placements[next->number];
        placement->spot = is_usually_stored(choices, next, spot) ? (int)spot : placement->usual_spot;
        choices_reset(outline, choices, next);
        if (spot == SPOT_TILE && !is_pointwise(next) && i > 0)
            break;
    }
    choices.placements[func->number].spot = spot == SPOT_TERM && may_take(func, SPOT_TILE) ? SPOT_TILE : SPOT_ROOT;
    Shape *shape = &choices.shapes[LAST(func->stages).number];
    shape->reduces_outside = spot == SPOT_TERM;
    for (int t = 0; spot == SPOT_TILE && t < LAST(func->stages).axes.count; t++)
        if (t != shape->vector_axis && t != shape->row_axis)
            shape->tile[t] = shape->copies[t] = 1;
}

static void transpose(const Outline *outline, Choices choices, Move move)
{
    Shape *shape = &choices.shapes[move.func->stages.at[0].number];
    choices_reset(outline, choices, move.func);
    int side = move.staged->bytes == 1 ? 2 * SQUARE : SQUARE;
    for (int t = 0; t < MAX_AXES; t++)
        shape->copies[t] = t == move.axis ? side : 1;
    shape->lanes = side;
    shape->vectors = 1;
    choices_reset(outline, choices, move.staged);
    choices.placements[move.staged->number].spot = SPOT_VECTOR;
    choices.placements[move.staged->number].first_dim = move.staged_dim;
}

static void pair(const Forecast *forecast, Choices choices, Move move)
{
    host(forecast, choices, move.func, SPOT_ROW);
    EACH_AXIS(axis, find_pairs(move.func, move.func, &choices, 0))
        choices.shapes[move.func->stages.at[0].number].copies[axis] = 2;
}

void compound_move_apply(const Forecast *forecast, Choices choices, Move move)
{
    if (move.kind == MOVE_HOSTING)
        host(forecast, choices, move.func, (Spot)move.value);
    else if (move.kind == MOVE_PAIRING)
        pair(forecast, choices, move);
    else
        transpose(forecast->outline, choices, move);
}
