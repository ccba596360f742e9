#include "autoschedule/variation.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FACTOR = 4096, LONGEST_FACTOR = 24 /* characters */ };

static const double PLACE_CHANCE = 0.3, EVERYWHERE_CHANCE = 0.3, SECOND_MOVE_CHANCE = 0.25;

static double weight_of(const Forecast *forecast, const Member *member)
{
    const Lodging *lodging = lodging_of(forecast, member);
    double even_share = forecast->cycles / forecast->outline->members.count;
    return member->is_input ? 0 : lodging->is_stored ? lodging->cycles + even_share / 8 : even_share / 2;
}

static const Member *pick_member(const Forecast *forecast, Dice *dice)
{
    double all = 0;
    EACH(member, forecast->outline->members)
        all += weight_of(forecast, *member);
    double mark = all * roll(dice);
    EACH(member, forecast->outline->members)
        if ((mark -= weight_of(forecast, *member)) < 0)
            return *member;
    return LAST(forecast->outline->members);
}

/* Alone, the same change to each of many like stages would be lost in the noise. */
static void move_everywhere(const Search *search, Choices choices, Move move)
{
    const Step *model = search->outline->steps.at[move.step];
    Spot spot = (Spot)choices.berths[move.member->number].spot;
    EACH(step, search->outline->steps) {
        move.member = (*step)->member;
        move.step = (*step)->number;
        if ((*step)->tracks.count == model->tracks.count && (*step)->stage->index == model->stage->index &&
            choices.berths[move.member->number].spot == (int)spot && !is_track_move(move))
            move_apply(search->forecast, choices, move);
    }
}

/* Returns the cycles of what it touched, or 0 if there was no move to make. */
static double make_random_move(Search *search, Choices choices, Dice *dice)
{
    Forecast *forecast = search->forecast;
    const Member *member = pick_member(forecast, dice);
    double stake = weight_of(forecast, member);
    search->moves.count = 0;
    if (roll(dice) >= PLACE_CHANCE)
        list_shape_moves(forecast, choices, member, &search->moves);
    if (!search->moves.count) {
        list_spot_moves(forecast, choices, member, &search->moves);
        list_layout_moves(forecast, choices, member, &search->moves);
        list_compound_moves(forecast, choices, member, &search->moves);
    }
    if (!search->moves.count)
        return 0;
    Move move = search->moves.at[roll_below(dice, search->moves.count)];
    if (move.kind == MOVE_SHAPE && roll(dice) < EVERYWHERE_CHANCE) {
        move_everywhere(search, choices, move);
        stake = forecast->cycles;
    }
    move_apply(search->forecast, choices, move);
    if (move.kind != MOVE_SHAPE && roll(dice) < 0.5)
        search_reshape(search, choices, member);
    else
        forecast_for(forecast, choices);
    return stake;
}

bool vary_choices(Search *search, Choices choices, Dice *dice, double daring)
{
    double before = forecast_for(search->forecast, choices), stake = make_random_move(search, choices, dice);
    if (roll(dice) < SECOND_MOVE_CHANCE)
        stake = greater(stake, make_random_move(search, choices, dice));
    double loss = search->forecast->cycles - before;
    return stake > 0 && loss != 0 && loss < -daring * stake * log(1 - roll(dice)) && search_scales(search, choices);
}

typedef struct Factor {
    const char *start, *end;
} Factor;

typedef VEC(Factor) Factors;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Adds the operands that start with a number or with `lanes`, unless a tail ties the factors to the sizes that work. */
static void find_factors(Arena *arena, const char *operands, Factors *factors)
{
    int first = factors->count, depth = 0;
    for (const char *at = operands, *start = operands; *at && depth >= 0; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth > 0 || (depth == 0 && *at != ','))
            continue;
        start += strspn(start, " ");
        if ((isdigit((unsigned char)*start) || starts_with(start, "lanes(")) && at - start <= LONGEST_FACTOR)
            PUSH(arena, *factors, (Factor){start, at});
        if (starts_with(start, "round_up") || starts_with(start, "shift_inwards"))
            factors->count = first;
        start = at + 1;
    }
}

static const char *scaled_factor(Arena *arena, Factor factor, bool doubles)
{
    char *end = NULL;
    long number = strtol(factor.start, &end, 10);
    int rest = (int)(factor.end - end);
    if (end == factor.start)
        return arena_format(arena, doubles ? "2 * %.*s" : "%.*s / 2", rest, end);
    number = doubles ? (long)lesser(2.0 * (double)number, LARGEST_FACTOR) : (number + 1) / 2;
    return arena_format(arena, "%ld%.*s", number, rest, end);
}

const char *vary_factors(Arena *arena, const char *directives, Dice *dice)
{
    static const char *const names[] = {".split(", ".tile(", ".gpu_tile(", ".parallel(", ".vectorize(", ".unroll("};
    Factors factors = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        for (const char *at = directives; (at = strstr(at, names[i])); at++)
            find_factors(arena, at + strlen(names[i]), &factors);
    if (!factors.count)
        return NULL;
    Factor factor = factors.at[roll_below(dice, factors.count)];
    return arena_format(arena, "%.*s%s%s", (int)(factor.start - directives), directives,
                        scaled_factor(arena, factor, roll(dice) < 0.5), factor.end);
}
