/* Values wrap and round, so only a few rules hold for them. Their order stays as the user wrote it. */
#include "ir/node.h"
#include "ir/simplify/rules.h"

/* The index that an i32 is sure to equal, if it is made of coordinates. */
static const Node *as_index(Ir *ir, const Node *value)
{
    if (is_const(value))
        return make_index(ir, value->value);
    const Node *inner = value->op == OP_CAST ? value->kids[0] : value;
    return inner->type.kind == KIND_INDEX && range_fits(inner->range, value->type) ? inner : NULL;
}

/* Arithmetic on coordinates that cannot overflow joins the index algebra, where x % 2 and x < width can be decided. */
static const Node *lift_to_index(Ir *ir, const Proposal *proposal)
{
    if (!same_type(proposal->kids[0]->type, TYPE_INT(32)))
        return NULL;
    const Node *a = as_index(ir, proposal->kids[0]), *b = a ? as_index(ir, proposal->kids[1]) : NULL;
    if (!b)
        return NULL;
    const Node *exact = make_binary(ir, proposal->op, a, b);
    return range_fits(exact->range, proposal->type) ? make_cast(ir, proposal->type, exact) : NULL;
}

static bool is_below(const Node *a, const Node *b, int gap)
{
    return a->range.max != INT64_MAX && b->range.min != INT64_MIN && a->range.max + gap <= b->range.min;
}

static const Node *comparison(Ir *ir, const Proposal *proposal, const Node *a, const Node *b)
{
    Op op = proposal->op;
    if (a == b)
        return node_int(ir, proposal->type, op == OP_EQ || op == OP_LE);
    if (op == OP_EQ || op == OP_NE)
        return is_below(a, b, 1) || is_below(b, a, 1) ? node_int(ir, proposal->type, op == OP_NE) : NULL;
    if (is_below(a, b, op == OP_LT))
        return node_int(ir, proposal->type, true);
    return is_below(b, a, op == OP_LE) ? node_int(ir, proposal->type, false) : NULL;
}

static bool are_opposites(Ir *ir, const Node *a, const Node *b)
{
    return a->type.kind == KIND_BOOL && make_not(ir, a) == b;
}

static const Node *bitwise(Ir *ir, Op op, const Node *a, const Node *b)
{
    const Node *ones = node_int(ir, a->type, -1), *zero = node_int(ir, a->type, 0);
    const Node *neutral = op == OP_AND ? ones : zero, *absorbing = op == OP_AND ? zero : ones;
    if (b == neutral || a == b)
        return op == OP_XOR && a == b ? zero : a;
    if (op == OP_XOR)
        return NULL;
    if (b == absorbing || are_opposites(ir, a, b))
        return absorbing;
    for (int i = 0; i < 2; i++) {
        const Node *whole = i ? b : a, *part = i ? a : b;
        if ((whole->op == OP_AND || whole->op == OP_OR) && (whole->kids[0] == part || whole->kids[1] == part))
            return whole->op == op ? whole : part;
    }
    return NULL;
}

static bool indices_have(Op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV || op == OP_MOD || op == OP_MIN ||
           op == OP_MAX || op_is(op, COMPARISON);
}

static const Node *integer_binary(Ir *ir, const Proposal *proposal)
{
    Op op = proposal->op;
    const Node *a = proposal->kids[0], *b = proposal->kids[1];
    if (is_const(a) && !is_const(b) && op_is(op, COMMUTES))
        return make_op(ir, op, proposal->type, 0, NULL, KIDS(b, a));
    const Node *lifted = indices_have(op) ? lift_to_index(ir, proposal) : NULL;
    if (lifted)
        return lifted;
    if ((op == OP_ADD || op == OP_MUL) && a->op == op && is_const(a->kids[1]) && is_const(b))
        return make_binary(ir, op, a->kids[0], make_binary(ir, op, a->kids[1], b));
    switch (op) {
    case OP_SUB: return a == b ? node_int(ir, a->type, 0) : is_value(b, 0) ? a : NULL;
    case OP_ADD:
    case OP_SHL:
    case OP_SHR: return is_value(b, 0) ? a : NULL;
    case OP_MUL:
    case OP_DIV: return is_value(b, 1) ? a : is_value(b, 0) ? b : NULL;
    case OP_MOD: return a->range.min >= 0 && is_below(a, b, 1) ? a : NULL;
    case OP_MIN: return a == b || is_below(a, b, 0) ? a : is_below(b, a, 0) ? b : NULL;
    case OP_MAX: return a == b || is_below(b, a, 0) ? a : is_below(a, b, 0) ? b : NULL;
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE: return comparison(ir, proposal, a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(ir, op, a, b);
    default: return NULL;
    }
}

static const Node *float_binary(const Proposal *proposal)
{
    const Node *a = proposal->kids[0], *b = proposal->kids[1];
    if ((proposal->op == OP_MUL || proposal->op == OP_DIV) && is_const(b) && b->real == 1)
        return a;
    return proposal->op == OP_MUL && is_const(a) && a->real == 1 ? b : NULL;
}

static const Node *negation(Ir *ir, const Node *a)
{
    if (a->op == OP_NOT)
        return a->kids[0];
    if (a->op == OP_EQ || a->op == OP_NE)
        return make_binary(ir, a->op == OP_EQ ? OP_NE : OP_EQ, a->kids[0], a->kids[1]);
    if ((a->op == OP_LT || a->op == OP_LE) && !is_float(a->kids[0]->type))
        return make_binary(ir, a->op == OP_LT ? OP_LE : OP_LT, a->kids[1], a->kids[0]);
    return NULL;
}

static const Node *choice(Ir *ir, const Node *condition, const Node *then, const Node *otherwise)
{
    if (is_const(condition) || then == otherwise)
        return condition->value ? then : otherwise;
    if (condition->op == OP_BROADCAST)
        return make_select(ir, condition->kids[0], then, otherwise);
    if (condition->op == OP_NOT)
        return make_select(ir, condition->kids[0], otherwise, then);
    if (then->op == OP_SELECT && then->kids[0] == condition)
        return make_select(ir, condition, then->kids[1], otherwise);
    if (otherwise->op == OP_SELECT && otherwise->kids[0] == condition)
        return make_select(ir, condition, then, otherwise->kids[2]);
    return NULL;
}

static const Node *conversion(Ir *ir, Op op, Type type, const Node *a)
{
    if (same_type(type, a->type))
        return a;
    if (!is_integer(a->type) || !is_integer(type))
        return NULL;
    if (op == OP_REINTERPRET || (op == OP_SATURATE && range_fits(a->range, type)))
        return make_cast(ir, type, a);
    if (a->op != OP_CAST || !is_integer(a->kids[0]->type))
        return NULL;
    const Node *inner = a->kids[0];
    if (op == OP_SATURATE)
        return inner->type.kind != KIND_INDEX && range_fits(inner->range, a->type) ? make_saturate(ir, type, inner)
                                                                                   : NULL;
    return range_fits(inner->range, a->type) || type.bits <= a->type.bits ? make_cast(ir, type, inner) : NULL;
}

static const Node *shuffled(const Proposal *proposal)
{
    const int *picks = proposal->info;
    for (int lane = 0; lane < proposal->type.lanes; lane++)
        if (picks[lane] != lane)
            return NULL;
    return same_type(proposal->type, proposal->kids[0]->type) ? proposal->kids[0] : NULL;
}

const Node *simplify_value(Ir *ir, const Proposal *proposal)
{
    const Node *const *kids = proposal->kids;
    switch (proposal->op) {
    case OP_NOT: return negation(ir, kids[0]);
    case OP_SELECT: return choice(ir, kids[0], kids[1], kids[2]);
    case OP_CAST:
    case OP_SATURATE:
    case OP_REINTERPRET: return conversion(ir, proposal->op, proposal->type, kids[0]);
    case OP_ABS: return kids[0]->range.min >= 0 ? make_cast(ir, proposal->type, kids[0]) : NULL;
    case OP_LIKELY: return kids[0]->op == OP_LIKELY ? kids[0] : NULL;
    case OP_SHUFFLE: return shuffled(proposal);
    case OP_RAMP: return is_value(kids[1], 0) ? make_broadcast(ir, kids[0], proposal->type.lanes) : NULL;
    case OP_BROADCAST:
        return is_const(kids[0]) ? node_make(ir, OP_CONST, proposal->type, kids[0]->value, NULL, NULL, 0) : NULL;
    default: break;
    }
    if (proposal->count != 2 || !op_is(proposal->op, LANEWISE) || !same_type(kids[0]->type, kids[1]->type))
        return NULL;
    return is_float(kids[0]->type) ? float_binary(proposal) : integer_binary(ir, proposal);
}
