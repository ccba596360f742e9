#include "gradient/coordinates.h"

#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify.h"

static void add_variable(Algebra *algebra, Domain *domain, wf_var *var, Role role, Interval whole)
{
    UNSHARE(algebra->arena, domain->variables);
    PUSH(algebra->arena, domain->variables, (Variable){var, role, whole, whole});
    domain->is_empty |= is_value(make_le(algebra->ir, whole.min, whole.max), false);
}

void domain_add_pure(Algebra *algebra, Domain *domain, wf_var *var, Interval whole)
{
    add_variable(algebra, domain, var, ROLE_PURE, whole);
}

/* If it could not be restored, it becomes a Symbol that can. */
static const Node *lift_fixed(Algebra *algebra, const Node *written)
{
    const Node *lifted = algebra_lift(algebra, written), *symbol = map_get(&algebra->symbols, written);
    if (algebra_restore(algebra, lifted))
        return lifted;
    return symbol ? symbol : algebra_declare(algebra, written, (Range){0});
}

void domain_add_span(Algebra *algebra, Domain *domain, Span span)
{
    const Node *min = lift_fixed(algebra, span.min), *extent = lift_fixed(algebra, span.extent);
    const Node *max = make_with(algebra->ir, OP_SUB, make_add(algebra->ir, min, extent), 1);
    add_variable(algebra, domain, span.var, ROLE_REDUCTION, interval_between(min, max));
}

static void append(Arena *arena, Nodes *shared, const Node *node)
{
    UNSHARE(arena, *shared);
    PUSH(arena, *shared, node);
}

void domain_add_predicate(Algebra *algebra, Domain *domain, const Node *predicate)
{
    append(algebra->arena, &domain->predicates, predicate);
    domain_assume(algebra, domain, algebra_lift(algebra, predicate));
}

void domain_add_limit(Algebra *algebra, Domain *domain, const Node *lifted)
{
    append(algebra->arena, &domain->limits, lifted);
    domain_assume(algebra, domain, lifted);
}

/* The end itself if a definition can say it, or else a constant beyond it, or null. */
static const Node *sayable(Algebra *algebra, const Node *end, bool is_max)
{
    if (!end || algebra_restore(algebra, end))
        return end;
    const Node *constant = make_index(algebra->ir, is_max ? end->range.max : end->range.min);
    return algebra_restore(algebra, constant) ? constant : NULL;
}

static Interval box_bounds(Algebra *algebra, const Domain *domain, const Node *index)
{
    Scope scope = algebra_scope(algebra);
    EACH(variable, domain->variables)
        scope_bind(&scope, algebra_symbol(algebra, variable->var), variable->live);
    Interval bounds = interval_of(&scope, index);
    return interval_between(sayable(algebra, bounds.min, false), sayable(algebra, bounds.max, true));
}

static const Node *tighter(Ir *ir, Op op, const Node *a, const Node *b)
{
    return a && b ? make_binary(ir, op, a, b) : a ? a : b;
}

static void narrow(Algebra *algebra, Domain *domain, const Node *comparison)
{
    Ir *ir = algebra->ir;
    UNSHARE(algebra->arena, domain->variables);
    EACH(variable, domain->variables) {
        Limits limits = {0};
        if (!solve_for(ir, comparison, algebra_symbol(algebra, variable->var), &limits))
            continue;
        Interval *live = &variable->live;
        if (limits.low)
            live->min = tighter(ir, OP_MAX, live->min, box_bounds(algebra, domain, limits.low).min);
        if (limits.high)
            live->max = tighter(ir, OP_MIN, live->max, box_bounds(algebra, domain, limits.high).max);
        domain->is_empty |= is_value(make_le(ir, live->min, live->max), false);
    }
}

void domain_assume(Algebra *algebra, Domain *domain, const Node *lifted)
{
    Nodes conjuncts = conjuncts_of(algebra->arena, &lifted, 1);
    EACH(conjunct, conjuncts) {
        const Node *condition = *conjunct;
        domain->is_empty |= is_value(condition, false);
        if ((condition->op == OP_LE || condition->op == OP_EQ) && condition->kids[0]->type.kind == KIND_INDEX &&
            !(condition->flags & (HAS_READ | HAS_FLOAT))) {
            narrow(algebra, domain, condition);
            if (condition->op == OP_LE)
                append(algebra->arena, &domain->facts, condition);
        }
    }
}

static const Node *if_sayable(Algebra *algebra, const Node *end)
{
    return end && algebra_restore(algebra, end) ? end : NULL;
}

Interval domain_bounds(Algebra *algebra, const Domain *domain, const Node *index)
{
    Ir *ir = algebra->ir;
    Interval bounds = box_bounds(algebra, domain, index);
    EACH(fact, domain->facts) {
        Limits limits = limits_of_coordinate(ir, *fact, index);
        bounds.min = tighter(ir, OP_MAX, bounds.min, if_sayable(algebra, limits.low));
        bounds.max = tighter(ir, OP_MIN, bounds.max, if_sayable(algebra, limits.high));
    }
    return bounds;
}
