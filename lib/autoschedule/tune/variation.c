#include "autoschedule/tune.h"

#include "lang/builtins.h"

#include <math.h>
#include <string.h>

enum { LARGEST_FACTOR = 4096 };

static const double PLACE_CHANCE = 0.3, EVERYWHERE_CHANCE = 0.3, SECOND_MOVE_CHANCE = 0.25;

static double weight_of(const Forecast *forecast, const ModelFunc *func)
{
    const ModelProducer *producer = producer_of(forecast, func);
    double even_share = forecast->cycles / forecast->outline->funcs.count;
    return func->is_input ? 0 : producer->is_stored ? producer->cycles + even_share / 8 : even_share / 2;
}

static const ModelFunc *pick_func(const Forecast *forecast, Random *generator)
{
    double all = 0;
    EACH(func, forecast->outline->funcs)
        all += weight_of(forecast, *func);
    double mark = all * random_real(generator);
    EACH(func, forecast->outline->funcs)
        if ((mark -= weight_of(forecast, *func)) < 0)
            return *func;
    return LAST(forecast->outline->funcs);
}

/* Alone, the same change to each of many like stages would be lost in the noise. */
static void move_everywhere(const Search *search, Choices choices, Move move)
{
    const ModelStage *model = search->outline->stages.at[move.stage];
    Spot spot = (Spot)choices.placements[move.func->number].spot;
    EACH(stage, search->outline->stages) {
        move.func = (*stage)->func;
        move.stage = (*stage)->number;
        if ((*stage)->axes.count == model->axes.count && (*stage)->source->index == model->source->index &&
            choices.placements[move.func->number].spot == (int)spot && !is_axis_move(move))
            move_apply(search->forecast, choices, move);
    }
}

/* Returns the cycles of what it touched, or 0 if there was no move to make. */
static double make_random_move(Search *search, Choices choices, Random *generator)
{
    Forecast *forecast = search->forecast;
    const ModelFunc *func = pick_func(forecast, generator);
    double stake = weight_of(forecast, func);
    search->moves.count = 0;
    if (random_real(generator) >= PLACE_CHANCE)
        list_shape_moves(forecast, choices, func, &search->moves);
    if (!search->moves.count) {
        list_spot_moves(forecast, choices, func, &search->moves);
        list_layout_moves(forecast, choices, func, &search->moves);
        list_compound_moves(forecast, choices, func, &search->moves);
    }
    if (!search->moves.count)
        return 0;
    Move move = search->moves.at[random_below(generator, search->moves.count)];
    if (move.kind == MOVE_SHAPE && random_real(generator) < EVERYWHERE_CHANCE) {
        move_everywhere(search, choices, move);
        stake = forecast->cycles;
    }
    move_apply(search->forecast, choices, move);
    if (move.kind != MOVE_SHAPE && random_real(generator) < 0.5)
        search_reshape(search, choices, func);
    else
        forecast_for(forecast, choices);
    return stake;
}

bool vary_choices(Search *search, Choices choices, Random *generator, double daring)
{
    double before = forecast_for(search->forecast, choices), stake = make_random_move(search, choices, generator);
    if (random_real(generator) < SECOND_MOVE_CHANCE)
        stake = greater(stake, make_random_move(search, choices, generator));
    double loss = search->forecast->cycles - before;
    return stake > 0 && loss != 0 && loss < -daring * stake * log(1 - random_real(generator)) &&
           search_scales(search, choices);
}

static bool takes_factors(const Directive *directive)
{
    static const char *const names[] = {"split", "tile", "gpu_tile", "parallel", "vectorize", "unroll"};
    /* These tails tie the factors to the sizes that work. */
    Value last = LAST(directive->operands);
    if (last.kind_ == VALUE_WORD && last.detail_ != WORD_GUARD_WITH_IF)
        return false;
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(directive->builtin->name, names[i]) == 0)
            return true;
    return false;
}

/* Whether it is a number or `lanes`, perhaps times or over a number. */
static bool is_plain_factor(const Node *node)
{
    if (node->op == OP_MUL && is_const(node->kids[0]))
        return is_plain_factor(node->kids[1]);
    if ((node->op == OP_MUL || node->op == OP_DIV) && is_const(node->kids[1]))
        return is_plain_factor(node->kids[0]);
    return is_const(node) || node->op == OP_LANES;
}

static int64_t scaled_number(int64_t number, bool doubles)
{
    return doubles ? (int64_t)lesser(2.0 * (double)number, LARGEST_FACTOR) : (number + 1) / 2;
}

static const Node *scaled_node(Ir *ir, const Node *node, bool doubles)
{
    if (is_const(node))
        return node_int(ir, node->type, scaled_number(node->value, doubles));
    if (node->op == OP_MUL && is_const(node->kids[0]) && node->kids[0]->value > 1)
        return operation(ir, OP_MUL, KIDS(scaled_node(ir, node->kids[0], doubles), node->kids[1]));
    const Node *two = node_int(ir, node->type, 2);
    return doubles ? operation(ir, OP_MUL, KIDS(two, node)) : operation(ir, OP_DIV, KIDS(node, two));
}

/* An operand of a Schedule. */
typedef struct Factor {
    int directive, operand;
} Factor;

bool vary_factors(wf_context *context, Schedule *schedule, Random *generator)
{
    Arena *arena = arena_of(context);
    VEC(Factor) factors = {0};
    for (int d = 0; d < schedule->count; d++) {
        const Values *operands = &schedule->at[d].operands;
        for (int i = 0; i < operands->count && takes_factors(&schedule->at[d]); i++) {
            const Node *node = value_as(operands->at[i], VALUE_NODE);
            if (node ? is_plain_factor(node) : operands->at[i].kind_ == VALUE_INT)
                PUSH(arena, factors, (Factor){d, i});
        }
    }
    if (!factors.count)
        return false;
    Factor chosen = factors.at[random_below(generator, factors.count)];
    bool doubles = random_real(generator) < 0.5;
    UNSHARE(arena, *schedule);
    UNSHARE(arena, schedule->at[chosen.directive].operands);
    Value *factor = &schedule->at[chosen.directive].operands.at[chosen.operand];
    const Node *node = value_as(*factor, VALUE_NODE);
    *factor = node ? node_value(context, scaled_node(&context->ir, node, doubles))
                   : wf_expr_int(scaled_number(factor->as_.integer_, doubles));
    return true;
}
