/* Integer sums wrap, so their terms may be gathered in any order. */
#include "lowering/arithmetic.h"

typedef struct Term {
    const Node *value;
    uint64_t coefficient;
} Term;

typedef struct Sum {
    Rewriter *rewriter;
    const Map *uses;
    VEC(Term *) terms;
    Map by_value;
    const Node *uniform; /* the total of the terms that are the same in all lanes */
    int saved;           /* vector operations, against the sum as written */
} Sum;

static void add_term(Sum *sum, const Node *value, uint64_t coefficient)
{
    Ir *ir = sum->rewriter->ir;
    Term *term = map_get(&sum->by_value, value);
    if (is_uniform(value)) {
        sum->saved += !is_value(sum->uniform, 0);
        sum->uniform = make_add(ir, sum->uniform, make_with(ir, OP_MUL, value, (int64_t)coefficient));
    } else if (term) {
        sum->saved += coefficient != 1 || term->coefficient != 1;
        term->coefficient += coefficient;
    } else {
        term = arena_copy(&ir->arena, &(Term){value, coefficient}, 1, sizeof *term);
        map_put(&ir->arena, &sum->by_value, value, term);
        PUSH(&ir->arena, sum->terms, term);
    }
}

static void gather_operands(Sum *sum, const Node *node, uint64_t sign)
{
    for (int i = 0; i < 2; i++) {
        const Node *kid = node->kids[i];
        bool alone = !demand_on(sum->uses, kid)->shared;
        sign = i == 1 && node->op == OP_SUB ? -sign : sign;
        if (alone && (kid->op == OP_ADD || kid->op == OP_SUB))
            gather_operands(sum, kid, sign);
        else if (alone && kid->op == OP_MUL && is_const(kid->kids[1]))
            add_term(sum, rewrite_node(sum->rewriter, kid->kids[0]), sign * (uint64_t)kid->kids[1]->value);
        else
            add_term(sum, rewrite_node(sum->rewriter, kid), sign);
    }
}

/* Terms whose coefficients have one size, as size * (added - subtracted). */
typedef struct Group {
    const Node *size, *added, *subtracted;
} Group;

static const Node *plus(Ir *ir, const Node *total, const Node *term)
{
    return total && term ? make_add(ir, total, term) : total ? total : term;
}

typedef VEC(Group *) Groups;

static Groups group_terms(Sum *sum, Type type)
{
    Ir *ir = sum->rewriter->ir;
    Groups groups = {0};
    Map by_size = {0};
    EACH(each, sum->terms) {
        const Term *term = *each;
        bool negative = wrap_to_type(with_kind(type, KIND_INT), term->coefficient) < 0;
        const Node *size = node_int(ir, type, (int64_t)(negative ? -term->coefficient : term->coefficient));
        Group *group = map_get(&by_size, size);
        sum->saved += group && !is_value(size, 1);
        if (!group) {
            group = NEW(&ir->arena, Group);
            group->size = size;
            map_put(&ir->arena, &by_size, size, group);
            PUSH(&ir->arena, groups, group);
        }
        const Node **side = negative ? &group->subtracted : &group->added;
        *side = plus(ir, *side, term->value);
    }
    return groups;
}

const Node *factor_sum(Rewriter *rewriter, const Map *uses, const Node *node)
{
    Ir *ir = rewriter->ir;
    Sum sum = {.rewriter = rewriter, .uses = uses, .uniform = node_int(ir, node->type, 0)};
    gather_operands(&sum, node, 1);
    Groups groups = group_terms(&sum, node->type);
    if (!sum.saved)
        return NULL;
    /* Subtracting last keeps an unsigned sum from wrapping on the way, which would lose its range. */
    const Node *added = NULL, *subtracted = NULL;
    EACH(each, groups) {
        const Group *group = *each;
        if (!group->added) {
            subtracted = plus(ir, subtracted, make_mul(ir, group->subtracted, group->size));
            continue;
        }
        const Node *net = group->subtracted ? make_sub(ir, group->added, group->subtracted) : group->added;
        added = plus(ir, added, make_mul(ir, net, group->size));
    }
    added = plus(ir, added, sum.uniform);
    return subtracted ? make_sub(ir, added, subtracted) : added;
}
