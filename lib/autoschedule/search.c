#include "autoschedule/search.h"

/* A change must gain this share of what it touches, which keeps schedules plain where the model cannot tell. */
static const double LEAST_GAIN = 0.01;

/* Funcs with a smaller share of the run keep the shapes that they have. */
static const double NEGLIGIBLE = 0.001;

/* How much more work than the least a schedule may need at vast sizes. */
static const double MOST_REDUNDANCY = 16;

/* A Func is mostly wasted if it has so many points for each that is read. */
static const double SPARSE = 16;

/* Each unit takes roughly a tenth of a microsecond. */
static const int64_t EFFORT = 2500000;

enum { MOST_PASSES = 6, MOST_RESHAPINGS = 3, FOLLOWERS = 8 };

Search *search_new(Arena *arena, const Problem *problem)
{
    Search *search = NEW(arena, Search);
    search->outline = outline_new(arena, problem, false);
    search->forecast = forecast_new(search->outline);
    search->vast = forecast_new(outline_new(arena, problem, true));
    search->least_work = FAR * FAR * FAR;
    search->deadline = INT64_MAX;
    search->trial = choices_plain(search->outline);
    search->saved = choices_plain(search->outline);
    return search;
}

static bool has_time(const Search *search)
{
    return search->forecast->effort + search->vast->effort < search->deadline;
}

bool search_scales(Search *search, Choices choices)
{
    forecast_for(search->vast, choices);
    if (!search->vast->is_impossible && !search->vast->is_truncated)
        search->least_work = lesser(search->least_work, search->vast->work);
    return !search->vast->is_impossible && search->vast->work <= MOST_REDUNDANCY * search->least_work;
}

static bool is_sparse(const Lodging *lodging)
{
    return lodging->is_stored && may_take(lodging->member, SPOT_INLINE) &&
           lodging->visits * points_at(lodging, lodging->tier->depth) > SPARSE * lodging->reads;
}

static void try_spot_for_work(Search *search, Choices choices, int member, Spot spot)
{
    const Forecast *vast = search->vast;
    double before = vast->work;
    int old = choices.berths[member].spot;
    choices.berths[member].spot = (int)spot;
    forecast_for(search->vast, choices);
    if (vast->work < before && !vast->is_truncated)
        return;
    choices.berths[member].spot = old;
    forecast_for(search->vast, choices);
}

Choices search_start(Search *search, bool fuses)
{
    Choices choices = choices_by_rule(search->outline, fuses);
    forecast_for(search->vast, choices);
    for (int i = search->outline->members.count - 1; i >= 0; i--) {
        const Lodging *lodging = &search->vast->lodgings[i];
        if (lodging->is_stored && lodging->tier->host &&
            (search->vast->is_impossible ||
             lodging->visits * points_at(lodging, lodging->tier->depth) > SPARSE * points_at(lodging, 0))) {
            choices.berths[i].spot = SPOT_ROOT;
            forecast_for(search->vast, choices);
        }
        if (is_sparse(lodging))
            try_spot_for_work(search, choices, i, SPOT_INLINE);
    }
    search_scales(search, choices);
    return choices;
}

/* The cycles of the Func's own loops, or of those that it is inlined into at most. */
static double cycles_at_stake(const Forecast *forecast, const Member *member)
{
    const Lodging *lodging = lodging_of(forecast, member);
    return lodging->is_stored ? lodging->cycles : forecast->cycles / forecast->outline->members.count;
}

/* The moves that set one field come together. Of each such group, it makes the best if that is a gain. */
static bool make_best_moves(Search *search, Choices choices, double *cycles, double stake)
{
    const Moves *moves = &search->moves;
    bool has_gained = false;
    for (int first = 0, next = 0; first < moves->count && has_time(search); first = next) {
        const Move *group = &moves->at[first], *best = NULL;
        double least = *cycles - LEAST_GAIN * stake;
        for (; next < moves->count && moves->at[next].kind == group->kind && moves->at[next].step == group->step &&
               moves->at[next].field == group->field;
             next++) {
            choices_copy(search->outline, search->trial, choices);
            move_apply(search->outline, search->trial, moves->at[next]);
            double tried = forecast_for(search->forecast, search->trial);
            if (tried < least && search_scales(search, search->trial)) {
                least = tried - LEAST_GAIN * stake / 2;
                *cycles = tried;
                best = &moves->at[next];
            }
        }
        if (best)
            move_apply(search->outline, choices, *best);
        has_gained |= best != NULL;
    }
    forecast_for(search->forecast, choices);
    return has_gained;
}

/* The forecast must be that of the choices, and is so again afterwards. */
static bool improve(Search *search, Choices choices, const Member *member,
                    void (*list)(const Forecast *, Choices, const Member *, Moves *))
{
    double cycles = search->forecast->cycles, stake = cycles_at_stake(search->forecast, member);
    if (list == list_shape_moves && stake < NEGLIGIBLE * cycles)
        return false;
    search->moves.count = 0;
    list(search->forecast, choices, member, &search->moves);
    return search->moves.count && has_time(search) && make_best_moves(search, choices, &cycles, stake);
}

static void descend(Search *search, Choices choices)
{
    const Members *members = &search->outline->members;
    forecast_for(search->forecast, choices);
    bool has_gained = true;
    for (int pass = 0; has_gained && pass < MOST_PASSES; pass++) {
        has_gained = false;
        for (int i = members->count - 1; i >= 0; i--)
            has_gained |= improve(search, choices, members->at[i], list_spot_moves);
        for (int i = members->count - 1; i >= 0; i--)
            has_gained |= improve(search, choices, members->at[i], list_shape_moves);
    }
}

/* The innermost Func that all of its uses are inside, unless it is at the root. */
static const Member *next_outward(const Forecast *forecast, const Member *member)
{
    const Lodging *lodging = lodging_of(forecast, member);
    return lodging->tier->host ? lodging->tier->host->step->member : NULL;
}

double search_reshape(Search *search, Choices choices, const Member *member)
{
    forecast_for(search->forecast, choices);
    bool has_gained = true;
    for (int round = 0; has_gained && round < MOST_RESHAPINGS; round++) {
        has_gained = false;
        for (const Member *next = member; next; next = next_outward(search->forecast, next))
            has_gained |= improve(search, choices, next, list_shape_moves);
    }
    return search->forecast->cycles;
}

/* A new place often pays only once the loops around it have changed too, and its producers have followed. */
static bool leap(Search *search, Choices choices, Move move)
{
    const Outline *outline = search->outline;
    double before = search->forecast->cycles, stake = cycles_at_stake(search->forecast, move.member);
    choices_copy(outline, search->saved, choices);
    move_apply(outline, choices, move);
    double landing = forecast_for(search->forecast, choices);
    if (landing != before && landing < 1000 * before) {
        search_reshape(search, choices, move.member);
        for (int i = move.member->number - 1; i >= 0 && i >= move.member->number - FOLLOWERS; i--)
            improve(search, choices, outline->members.at[i], list_spot_moves);
    }
    if (search->forecast->cycles < before - LEAST_GAIN * stake && search_scales(search, choices))
        return true;
    choices_copy(outline, choices, search->saved);
    forecast_for(search->forecast, choices);
    return false;
}

static bool leap_everywhere(Search *search, Choices choices)
{
    bool has_gained = false;
    Moves moves = {0};
    for (int i = search->outline->members.count - 1; i >= 0 && has_time(search); i--) {
        const Member *member = search->outline->members.at[i];
        moves.count = 0;
        list_spot_moves(search->forecast, choices, member, &moves);
        if (lodging_of(search->forecast, member)->cycles > 0.1 * search->forecast->cycles)
            list_shape_moves(search->forecast, choices, member, &moves);
        EACH(move, moves)
            if (has_time(search) && !is_size_move(*move))
                has_gained |= leap(search, choices, *move);
    }
    return has_gained;
}

Choices search_best(Search *search)
{
    int64_t start = search->forecast->effort + search->vast->effort;
    search->deadline = start + EFFORT * 2 / 3;
    Choices best = search_start(search, false);
    descend(search, best);
    double least = search->forecast->cycles;
    if (has_time(search) && !search->outline->hardware->is_gpu) {
        Choices fused = search_start(search, true);
        descend(search, fused);
        best = search->forecast->cycles < least && search_scales(search, fused) ? fused : best;
    }
    search->deadline = start + EFFORT;
    forecast_for(search->forecast, best);
    for (int pass = 0; pass < MOST_PASSES && leap_everywhere(search, best); pass++)
        descend(search, best);
    search->deadline = INT64_MAX;
    return best;
}
