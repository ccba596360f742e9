#include "gradient/coordinates.h"

#include "gradient/formula.h"
#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify.h"

enum {
    LONGEST_PERIOD = 1 << 12, /* of the quotients in a coordinate */
    MOST_MISSES = 16,         /* free points that are tried for each one that is a solution */
    USUAL_EXTENT = 1024,      /* of a variable that only a run can measure */
    PURE_WEIGHT = 8           /* since a pure Var is more likely to span an image than a kernel */
};

typedef struct Solver {
    Algebra *algebra;
    Ir *ir;
    Variables free;
    Nodes values; /* of the domain's variables, in terms of the point and the free ones */
    const Node *condition;
} Solver;

static const Node *symbol_for(const Solver *solver, const Variable *variable)
{
    return algebra_symbol(solver->algebra, variable->var);
}

/* A Var with no name, which stands in expressions until a definition is made of them. A zero range is all of i32. */
static wf_var *new_var(Algebra *algebra, Range range)
{
    wf_var *var = var_unnamed(context_of(algebra->ir));
    algebra_declare(algebra, var->node, range);
    return var;
}

/* 0 unless it is a constant. */
static int64_t known_extent(Ir *ir, Interval interval)
{
    const Node *span = make_sub(ir, interval.max, interval.min);
    return is_const(span) ? span->value + 1 : 0;
}

static int64_t weight_of(Ir *ir, const Variable *variable)
{
    int64_t extent = known_extent(ir, variable->whole);
    return (extent ? extent : USUAL_EXTENT) * (variable->role == ROLE_PURE ? PURE_WEIGHT : 1);
}

/* A free variable from 0 to count - 1. */
static const Node *new_counter(Solver *solver, int64_t count)
{
    if (count == 1)
        return make_index(solver->ir, 0);
    wf_var *var = new_var(solver->algebra, (Range){0, count - 1});
    Interval whole = interval_between(make_index(solver->ir, 0), make_index(solver->ir, count - 1));
    PUSH(solver->algebra->arena, solver->free, (Variable){var, ROLE_COUNTER, whole, whole});
    return symbol_for(solver, &LAST(solver->free));
}

static void assign(Solver *solver, const Node *symbol, const Node *value)
{
    EACH(known, solver->values)
        *known = substitute_node(solver->ir, *known, symbol, value);
    solver->condition = substitute_node(solver->ir, solver->condition, symbol, value);
    int kept = 0;
    EACH(variable, solver->free)
        if (symbol_for(solver, variable) != symbol)
            solver->free.at[kept++] = *variable;
    solver->free.count = kept;
}

/* The step in the symbol after which each quotient and remainder of it by a constant has come full circle. */
static int64_t period_of(Arena *arena, const Node *index, const Node *symbol)
{
    int64_t period = 1;
    for (int i = 0; i < 2; i++) {
        Nodes divisions = collect_nodes(arena, index, i ? OP_MOD : OP_DIV);
        EACH(division, divisions) {
            const Node *divisor = (*division)->kids[1];
            if (divisor->type.kind == KIND_INDEX && is_const(divisor) && divisor->value > 0 &&
                divisor->value <= LONGEST_PERIOD && period <= LONGEST_PERIOD && node_contains(arena, *division, symbol))
                period *= divisor->value / gcd(period, divisor->value);
        }
    }
    return period <= LONGEST_PERIOD ? period : 1;
}

/* How a coordinate moves with a variable that is period * turns + phase. */
typedef struct Slope {
    int64_t period, factor; /* the factor of `turns`, which is 0 if the coordinate is not linear in it */
} Slope;

static Slope slope_along(Solver *solver, const Node *index, const Node *symbol)
{
    Ir *ir = solver->ir;
    int64_t period = period_of(&ir->arena, index, symbol);
    if (period == 1)
        return (Slope){1, affine_in(ir, index, symbol).factor};
    const Node *phase = algebra_symbol(solver->algebra, new_var(solver->algebra, (Range){0, period - 1}));
    const Node *turned = substitute_node(ir, index, symbol, make_add(ir, make_with(ir, OP_MUL, symbol, period), phase));
    int64_t factor = affine_in(ir, turned, symbol).factor;
    return (Slope){period, min64(period, max64(factor, -factor)) <= MOST_MISSES ? factor : 0};
}

/* In stride * x + r == point, only one r in each stride can do, so the others are never tried. */
static const Node *skip_misses(Solver *solver, const Node *excess, int64_t stride)
{
    Ir *ir = solver->ir;
    for (int i = 0; i < solver->free.count && stride > 1; i++) {
        Variable tap = solver->free.at[i];
        const Node *symbol = symbol_for(solver, &tap);
        Affine part = affine_in(ir, excess, symbol);
        int64_t extent = known_extent(ir, tap.whole);
        /* A counter has no Solved entry, so nothing would hold it to its interval. */
        if (tap.role == ROLE_COUNTER || extent < 1 || (part.factor != 1 && part.factor != -1))
            continue;
        const Node *wanted = make_with(ir, OP_MUL, part.rest, -part.factor);
        const Node *first = make_with(ir, OP_MOD, make_sub(ir, wanted, tap.whole.min), stride);
        const Node *later = make_with(ir, OP_MUL, new_counter(solver, (extent + stride - 1) / stride), stride);
        const Node *value = make_add(ir, make_add(ir, tap.whole.min, first), later);
        assign(solver, symbol, value);
        return substitute_node(ir, excess, symbol, value);
    }
    return excess;
}

/* Makes the excess 0 by the choice of that variable. */
static void isolate(Solver *solver, const Node *excess, const Node *symbol, Slope slope)
{
    Ir *ir = solver->ir;
    const Node *turns = algebra_symbol(solver->algebra, new_var(solver->algebra, (Range){0}));
    const Node *whole = make_add(ir, make_with(ir, OP_MUL, turns, slope.period), new_counter(solver, slope.period));
    assign(solver, symbol, whole);
    int64_t stride = max64(slope.factor, -slope.factor);
    const Node *rest = affine_in(ir, substitute_node(ir, excess, symbol, whole), turns).rest;
    const Node *multiple = make_with(ir, OP_MUL, skip_misses(solver, rest, stride), slope.factor > 0 ? -1 : 1);
    const Node *is_whole = make_with(ir, OP_EQ, make_with(ir, OP_MOD, multiple, stride), 0);
    solver->condition = make_and(ir, solver->condition, is_whole);
    assign(solver, turns, make_with(ir, OP_DIV, multiple, stride));
}

/* To solve x + width * y for x would leave every y to try. */
static bool has_varying_product(Arena *arena, const Node *index)
{
    Nodes products = collect_nodes(arena, index, OP_MUL);
    EACH(product, products)
        if ((*product)->flags & HAS_VARYING)
            return true;
    return false;
}

/* It takes the largest variable that will do, which leaves the least to sum over. */
static bool solve(Solver *solver, const Node *index, const Node *point)
{
    Ir *ir = solver->ir;
    if (!algebra_restore(solver->algebra, index) || has_varying_product(&ir->arena, index))
        return false;
    const Variable *best = NULL;
    Slope best_slope = {0};
    EACH(variable, solver->free) {
        bool is_larger = variable->role != ROLE_COUNTER && (!best || weight_of(ir, variable) > weight_of(ir, best));
        Slope slope = is_larger ? slope_along(solver, index, symbol_for(solver, variable)) : (Slope){0};
        if (slope.factor) {
            best = variable;
            best_slope = slope;
        }
    }
    if (best)
        isolate(solver, make_sub(ir, index, point), symbol_for(solver, best), best_slope);
    return best;
}

static const Node *solved_so_far(const Solver *solver, const Domain *domain, const Node *index)
{
    Rewriter rewriter = substitution(solver->ir);
    for (int i = 0; i < domain->variables.count; i++)
        rewrite_as(&rewriter, symbol_for(solver, &domain->variables.at[i]), solver->values.at[i]);
    return rewrite_node(&rewriter, index);
}

static const Node *restored(Algebra *algebra, const Node *lifted)
{
    const Node *written = algebra_restore(algebra, lifted);
    if (!written)
        arena_fail(algebra->arena, NOWHERE, WF_ERROR_LIMIT, "a gradient's coordinate needs a constant beyond 2^30");
    return written;
}

Inverse invert_coordinates(Algebra *algebra, const Domain *domain, Nodes coordinates)
{
    Ir *ir = algebra->ir;
    Solver solver = {algebra, ir, domain->variables, .condition = node_bool(ir, true)};
    UNSHARE(algebra->arena, solver.free);
    EACH(variable, domain->variables)
        PUSH(algebra->arena, solver.values, symbol_for(&solver, variable));
    EACH(limit, domain->limits)
        solver.condition = make_and(ir, solver.condition, *limit);

    Inverse inverse = {0};
    for (int d = 0; d < coordinates.count; d++) {
        PUSH(algebra->arena, inverse.point, new_var(algebra, (Range){0}));
        inverse.is_open[d] = !coordinates.at[d] || !solve(&solver, solved_so_far(&solver, domain, coordinates.at[d]),
                                                          algebra_symbol(algebra, LAST(inverse.point)));
    }
    EACH(value, solver.values) {
        const Variable *variable = &domain->variables.at[value - solver.values.at];
        if (*value != symbol_for(&solver, variable))
            PUSH(algebra->arena, inverse.solved, (Solved){*variable, restored(algebra, *value)});
    }
    inverse.free = solver.free;
    inverse.condition = is_value(solver.condition, true) ? NULL : restored(algebra, solver.condition);
    return inverse;
}

const Node *solved_is_live(Algebra *algebra, const Solved *solved)
{
    Ir *ir = algebra->ir;
    Interval live = solved->variable.live;
    return both(ir, op2(ir, OP_GE, solved->value, restored(algebra, live.min)),
                op2(ir, OP_LE, solved->value, restored(algebra, live.max)));
}

/* Where nothing is live, the ends are the wrong way round, and either may lie outside the whole. */
const Node *solved_clamped(Algebra *algebra, const Solved *solved)
{
    Ir *ir = algebra->ir;
    Interval live = solved->variable.live, whole = solved->variable.whole;
    const Node *low = live.min == whole.min ? live.min : make_min(ir, live.min, whole.max);
    return operation(ir, OP_CLAMP, KIDS(solved->value, restored(algebra, low), restored(algebra, live.max)));
}

Span variable_span(Algebra *algebra, const Variable *variable)
{
    Interval live = variable->live;
    const Node *extent = make_with(algebra->ir, OP_ADD, make_sub(algebra->ir, live.max, live.min), 1);
    return (Span){variable->var, restored(algebra, live.min), restored(algebra, extent)};
}
