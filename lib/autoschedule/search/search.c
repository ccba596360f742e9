#include "autoschedule/search.h"

/* A change must gain this share of what it touches, which keeps schedules plain where the model cannot tell. */
static const double LEAST_GAIN = 0.01;

/* Funcs with a smaller share of the run keep the shapes that they have. */
static const double NEGLIGIBLE = 0.002;

/* The shares of the run from which leaps are tried: to new places, and to new shapes. */
static const double MINOR = 0.01, MAJOR = 0.1;

/* A leap that makes the run so many times longer is not followed up. */
static const double HOPELESS = 6;

/* How much more work than the least a schedule may need at vast sizes. */
static const double MOST_REDUNDANCY = 16;

/* A Param is tried at so many times its estimate, at that fraction and, if it is a float, as far below 0. There, a
 * schedule may need so much more work than a plain one. */
static const double PARAM_FACTOR = 1 << 26, MOST_EXCESS = 3;

/* A Func is mostly wasted if it has so many points for each that is read, or computes each so often. */
static const double SPARSE = 16;

/* Each unit takes a tenth or a fifth of a microsecond. */
static const int64_t EFFORT = 2000000;

enum { MOST_PASSES = 6, MOST_RESHAPINGS = 3, FOLLOWERS = 8 };

/* The extremes have an allowance of their own, so that a few Params do not cut the search short. */
static int64_t effort_so_far(const Search *search)
{
    int64_t for_params = -EFFORT;
    EACH(extreme, search->extremes)
        for_params += extreme->forecast->effort;
    return search->forecast->effort + search->vast->effort + (for_params > 0 ? for_params : 0);
}

static bool has_time(const Search *search)
{
    return effort_so_far(search) < search->deadline;
}

/* In another scenario. A tile is cut down to the estimates, and stays so at any size. */
static double work_in(Search *search, Forecast *scenario, Choices choices)
{
    choices_copy(search->outline, search->fitted, choices);
    EACH(stage, search->outline->stages) {
        int *tile = search->fitted.shapes[(*stage)->number].tile;
        for (int t = 0; t < (*stage)->axes.count; t++)
            tile[t] = (int)lesser(tile[t], greater(2, breadth((*stage)->axes.at[t].reach.ends)));
    }
    forecast_for(scenario, search->fitted);
    return scenario->work;
}

bool search_scales(Search *search, Choices choices)
{
    double work = work_in(search, search->vast, choices);
    if (!search->vast->is_impossible && !search->vast->is_truncated)
        search->least_work = lesser(search->least_work, work);
    bool scales = !search->vast->is_impossible && work <= MOST_REDUNDANCY * search->least_work;
    EACH(extreme, search->extremes)
        scales = scales && work_in(search, extreme->forecast, choices) <= extreme->most_work &&
                 !extreme->forecast->is_impossible;
    return scales;
}

static bool is_sparse(const ModelProducer *producer)
{
    return producer->is_stored && may_take(producer->func, SPOT_INLINE) &&
           producer->visits * points_at(producer, producer->level->depth) > SPARSE * producer->reads;
}

static bool is_redundant(const ModelProducer *producer)
{
    return producer->visits * points_at(producer, producer->level->depth) > SPARSE * points_at(producer, 0);
}

static void inline_if_less_work(Search *search, Forecast *scenario, Choices choices, int func)
{
    double before = scenario->work;
    int old = choices.placements[func].spot;
    choices.placements[func].spot = SPOT_INLINE;
    if (work_in(search, scenario, choices) < before && !scenario->is_truncated)
        return;
    choices.placements[func].spot = old;
    work_in(search, scenario, choices);
}

static void avoid_waste(Search *search, Forecast *scenario, Choices choices, int64_t deadline)
{
    work_in(search, scenario, choices);
    for (int i = search->outline->funcs.count - 1; i >= 0; i--) {
        const ModelProducer *producer = &scenario->producers[i];
        bool may_look_again = effort_so_far(search) < deadline;
        if (producer->is_stored && producer->level->host && (scenario->is_impossible || is_redundant(producer))) {
            choices.placements[i].spot = SPOT_ROOT;
            if (may_look_again)
                work_in(search, scenario, choices);
        }
        if (may_look_again && is_sparse(producer))
            inline_if_less_work(search, scenario, choices, i);
    }
}

Choices search_start(Search *search, bool fuses)
{
    Choices choices = choices_by_rule(search->outline, fuses);
    int64_t deadline = effort_so_far(search) + EFFORT;
    avoid_waste(search, search->vast, choices, deadline);
    EACH(extreme, search->extremes)
        avoid_waste(search, extreme->forecast, choices, deadline);
    search_scales(search, choices);
    return choices;
}

static void add_extremes(Search *search, const Problem *problem)
{
    Arena *arena = search->outline->arena;
    const double factors[] = {1 / PARAM_FACTOR, PARAM_FACTOR, -PARAM_FACTOR};
    Nodes terms = outline_shaping_terms(search->outline);
    EACH(term, terms) {
        int count = (*term)->op == OP_PARAM && is_float((*term)->type) ? 3 : 2;
        for (int i = 0; i < count; i++) {
            Scenario scenario = {.term = *term, .factor = factors[i]};
            PUSH(arena, search->extremes, (Extreme){.forecast = forecast_new(outline_new(arena, problem, scenario))});
        }
    }
    if (!terms.count)
        return;
    /* The plain schedule may be too large to trace, and the search needs a start that passes. */
    Choices plain = choices_plain(search->outline), start = search_start(search, false);
    EACH(extreme, search->extremes)
        extreme->most_work =
            MOST_EXCESS * greater(work_in(search, extreme->forecast, plain), work_in(search, extreme->forecast, start));
}

Search *search_new(Arena *arena, const Problem *problem)
{
    Search *search = NEW(arena, Search);
    search->outline = outline_new(arena, problem, (Scenario){0});
    search->forecast = forecast_new(search->outline);
    search->vast = forecast_new(outline_new(arena, problem, (Scenario){.is_vast = true}));
    search->least_work = FAR * FAR * FAR;
    search->deadline = INT64_MAX;
    search->trial = choices_plain(search->outline);
    search->saved = choices_plain(search->outline);
    search->fitted = choices_plain(search->outline);
    add_extremes(search, problem);
    return search;
}

/* The cycles of the Func's own loops, or a guess at its part in those that it is inlined into. */
static double cycles_at_stake(const Forecast *forecast, const ModelFunc *func)
{
    const ModelProducer *producer = producer_of(forecast, func);
    if (producer->is_stored)
        return producer->cycles;
    return producer->level->host ? producer->level->host->cycles / 4
                                 : forecast->cycles / forecast->outline->funcs.count;
}

static bool set_same_field(const Move *a, const Move *b)
{
    return a->kind == b->kind && a->stage == b->stage && a->field == b->field;
}

/* The moves that set one field come together. Of each such group, it makes the best if that is a gain. */
static bool make_best_moves(Search *search, Choices choices, double *cycles, double stake)
{
    const Moves *moves = &search->moves;
    bool has_gained = false;
    for (const Move *group = moves->at, *next = group, *end = group + moves->count; group < end && has_time(search);
         group = next) {
        const Move *best = NULL;
        double least = *cycles - LEAST_GAIN * stake;
        for (; next < end && set_same_field(next, group); next++) {
            if (search->pinned && set_same_field(search->pinned, group))
                continue;
            choices_copy(search->outline, search->trial, choices);
            move_apply(search->forecast, search->trial, *next);
            double tried = forecast_for(search->forecast, search->trial);
            if (tried < least && search_scales(search, search->trial)) {
                least = tried - LEAST_GAIN * stake / 2;
                *cycles = tried;
                best = next;
            }
        }
        if (best)
            move_apply(search->forecast, choices, *best);
        has_gained |= best != NULL;
    }
    forecast_for(search->forecast, choices);
    return has_gained;
}

/* The forecast must be that of the choices, and is so again afterwards. */
static bool improve(Search *search, Choices choices, const ModelFunc *func, Listing *list)
{
    double cycles = search->forecast->cycles, stake = cycles_at_stake(search->forecast, func);
    if (list != list_spot_moves && stake < NEGLIGIBLE * cycles)
        return false;
    search->moves.count = 0;
    list(search->forecast, choices, func, &search->moves);
    return search->moves.count && has_time(search) && make_best_moves(search, choices, &cycles, stake);
}

static bool improve_all(Search *search, Choices choices, Listing *list)
{
    bool has_gained = false;
    for (int i = search->outline->funcs.count - 1; i >= 0; i--)
        has_gained |= improve(search, choices, search->outline->funcs.at[i], list);
    return has_gained;
}

/* Shapes come first, so that no place is given up before the loops around it suit it. */
static void descend(Search *search, Choices choices)
{
    forecast_for(search->forecast, choices);
    bool has_gained = true;
    for (int pass = 0; has_gained && pass < MOST_PASSES; pass++) {
        has_gained = improve_all(search, choices, list_shape_moves);
        has_gained |= improve_all(search, choices, list_spot_moves);
        has_gained = has_gained || improve_all(search, choices, list_layout_moves);
    }
}

/* The innermost Func that all of its uses are inside, unless it is at the root. */
static const ModelFunc *next_outward(const Forecast *forecast, const ModelFunc *func)
{
    const ModelProducer *producer = producer_of(forecast, func);
    return producer->level->host ? producer->level->host->stage->func : NULL;
}

double search_reshape(Search *search, Choices choices, const ModelFunc *func)
{
    forecast_for(search->forecast, choices);
    bool has_gained = true;
    for (int round = 0; has_gained && round < MOST_RESHAPINGS; round++) {
        has_gained = false;
        for (const ModelFunc *next = func; next; next = next_outward(search->forecast, next))
            has_gained |= improve(search, choices, next, list_shape_moves);
    }
    return search->forecast->cycles;
}

/* Finds new places for what it reads, as far as the next Funcs at the root. */
static void bring_producers(Search *search, Choices choices, const ModelFunc *func, int *allowance)
{
    EACH(stage, func->stages) {
        EACH(callee, stage->callees) {
            const ModelProducer *producer = producer_of(search->forecast, *callee);
            if ((*callee)->is_input || (*allowance)-- <= 0)
                continue;
            if (improve(search, choices, *callee, list_spot_moves))
                search_reshape(search, choices, *callee);
            if (producer->level->host || !producer->is_stored)
                bring_producers(search, choices, *callee, allowance);
        }
    }
}

/* A change often pays only once the loops around it have changed too, and its producers have followed. */
static bool leap(Search *search, Choices choices, Move move)
{
    const Outline *outline = search->outline;
    const Forecast *forecast = search->forecast;
    double before = forecast->cycles, stake = cycles_at_stake(forecast, move.func);
    choices_copy(outline, search->saved, choices);
    move_apply(forecast, choices, move);
    double landing = forecast_for(search->forecast, choices);
    if (landing != before && landing < HOPELESS * before) {
        search->pinned = &move;
        search_reshape(search, choices, move.func);
        search->pinned = NULL;
        if (move.kind <= MOVE_LAYOUT && forecast->cycles < before + stake / 2)
            bring_producers(search, choices, move.func, &(int){FOLLOWERS});
    }
    if (forecast->cycles < before - LEAST_GAIN * stake && search_scales(search, choices))
        return true;
    choices_copy(outline, choices, search->saved);
    forecast_for(search->forecast, choices);
    return false;
}

static bool leap_everywhere(Search *search, Choices choices, Listing *list)
{
    const Forecast *forecast = search->forecast;
    bool has_gained = false;
    Moves moves = {0};
    for (int i = search->outline->funcs.count - 1; i >= 0 && has_time(search); i--) {
        const ModelFunc *func = search->outline->funcs.at[i];
        moves.count = 0;
        if (cycles_at_stake(forecast, func) > (list == list_spot_moves ? MINOR : MAJOR) * forecast->cycles)
            list(forecast, choices, func, &moves);
        EACH(move, moves)
            if (has_time(search) && !is_size_move(*move))
                has_gained |= leap(search, choices, *move);
    }
    return has_gained;
}

/* Descends from the choices, and keeps them if they then are the best. */
static void try_start(Search *search, Choices choices, Choices best, double *least)
{
    descend(search, choices);
    if (search->forecast->cycles < *least && search_scales(search, choices)) {
        *least = search->forecast->cycles;
        choices_copy(search->outline, best, choices);
    }
}

static void try_compound_moves(Search *search, Choices start, Choices best, double *least)
{
    const Outline *outline = search->outline;
    Moves moves = {0};
    forecast_for(search->forecast, start);
    for (int i = outline->funcs.count - 1; i >= 0; i--)
        list_compound_moves(search->forecast, start, outline->funcs.at[i], &moves);
    for (int i = 0; i < moves.count && has_time(search); i++) {
        choices_copy(outline, search->saved, best);
        forecast_for(search->forecast, start);
        move_apply(search->forecast, search->saved, moves.at[i]);
        const ModelStage *last = &LAST(moves.at[i].func->stages);
        Move outside = {MOVE_SHAPE, .stage = last->number, .field = offsetof(Shape, reduces_outside)};
        search->pinned = &outside;
        try_start(search, search->saved, best, least);
        search->pinned = NULL;
    }
}

Choices search_best(Search *search)
{
    static Listing *const leaps[] = {list_spot_moves, list_layout_moves, list_shape_moves};
    int64_t first = effort_so_far(search);
    Choices start = search_start(search, false), best = choices_clone(search->outline, start);
    double least = forecast_for(search->forecast, best);
    search->deadline = first + EFFORT / 2;
    if (!search->outline->hardware->is_gpu)
        try_start(search, search_start(search, true), best, &least);
    search->deadline = first + EFFORT * 3 / 4;
    try_start(search, choices_clone(search->outline, start), best, &least);
    search->deadline = first + EFFORT;
    try_compound_moves(search, start, best, &least);

    forecast_for(search->forecast, best);
    for (int turn = 0, idle = 0; idle < COUNT_OF(leaps) && turn < MOST_PASSES; turn++) {
        idle = leap_everywhere(search, best, leaps[turn % COUNT_OF(leaps)]) ? 0 : idle + 1;
        if (!idle)
            descend(search, best);
    }
    search->deadline = INT64_MAX;
    return best;
}
