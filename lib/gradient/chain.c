#include "gradient/chain.h"

#include "gradient/formula.h"

#include <math.h>

/* An adjoint that counts only where a condition holds. The condition is applied as late as it can be, after the
 * factors that may be NaN elsewhere. */
typedef struct Current {
    const Node *adjoint, *taken;
} Current;

typedef struct Sweep {
    const Chain *chain;
    Ir *ir;
    Map seen;
    Map currents;  /* a Current for each node that varies */
    Nodes varying; /* operands before their users */
} Sweep;

void chain_refuse(const Chain *chain, const char *format, ...)
{
    Arena *arena = arena_of(chain->context);
    va_list values;
    va_start(values, format);
    const char *reason = arena_vformat(arena, format, values);
    va_end(values);
    arena_fail(arena, chain->site, WF_ERROR_DEFINITION, "cannot differentiate %s: %s", chain->subject, reason);
}

static bool is_leaf(const Node *node)
{
    return node->op == OP_CALL || node->op == OP_PARAM;
}

/* Whether a small change in that operand can change the node, other than by a jump. */
static bool passes_change(const Node *node, int operand)
{
    switch (node->op) {
    case OP_CALL:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_TRUNC: return false;
    case OP_SELECT:
    case OP_MUX: return operand > 0;
    case OP_PRINT: return operand == 0;
    case OP_REQUIRE: return operand == 1;
    case OP_POWI: return node->value > 0;
    case OP_REINTERPRET:
    case OP_C_CALL: return node->type.kind != KIND_BOOL;
    default: return is_float(node->type) || (is_integer(node->type) && !is_float(node->kids[operand]->type));
    }
}

static bool varies(Sweep *sweep, const Node *node)
{
    const Chain *chain = sweep->chain;
    Arena *arena = &sweep->ir->arena;
    if (!map_add(arena, &sweep->seen, node))
        return map_get(&sweep->currents, node);
    bool does = is_leaf(node) && (chain->is_wanted ? chain->is_wanted(chain->state, node) : is_float(node->type));
    for (int i = 0; i < node->count; i++)
        does |= passes_change(node, i) && varies(sweep, node->kids[i]);
    if (does) {
        map_put(arena, &sweep->currents, node, NEW(arena, Current));
        PUSH(arena, sweep->varying, node);
    }
    return does;
}

static void receive(Ir *ir, Current *current, Current more)
{
    if (!current->adjoint || current->taken == more.taken) {
        *current = (Current){plus(ir, current->adjoint, more.adjoint), more.taken};
        return;
    }
    current->adjoint = plus(ir, only_if(ir, current->taken, current->adjoint), only_if(ir, more.taken, more.adjoint));
    current->taken = current->taken && more.taken ? op2(ir, OP_OR, current->taken, more.taken) : NULL;
}

static const Node *times(Ir *ir, const Node *a, const Node *b)
{
    return is_const(a) && a->real == 1 ? b : op2(ir, OP_MUL, a, b);
}

static const Node *power(Ir *ir, const Node *base, int64_t exponent)
{
    return exponent == 1 ? base : node_make(ir, OP_POWI, base->type, exponent, NULL, &base, 1);
}

static const Node *one_minus(Ir *ir, const Node *a)
{
    return op2(ir, OP_SUB, number_like(ir, a, 1), a);
}

static const Node *sign_of(Ir *ir, const Node *a)
{
    const Node *not_positive = only_if(ir, op_with(ir, OP_LT, a, 0), number_like(ir, a, -1));
    return choice(ir, op_with(ir, OP_GT, a, 0), number_like(ir, a, 1), not_positive);
}

/* floor(a / b). The language has no floor of f16. */
static const Node *periods(Ir *ir, const Node *a, const Node *b)
{
    const Node *quotient = node_convert(ir, op2(ir, OP_DIV, a, b), TYPE_FLOAT(a->type.bits == 64 ? 64 : 32));
    return node_convert(ir, op1(ir, OP_FLOOR, quotient), a->type);
}

/* An index out of range takes the last value. */
static const Node *mux_takes(Ir *ir, const Node *mux, int operand)
{
    const Node *index = node_convert(ir, mux->kids[0], TYPE_INT(64));
    if (operand < mux->count - 1)
        return op_with(ir, OP_EQ, index, operand - 1);
    return op2(ir, OP_OR, op_with(ir, OP_LT, index, 0), op_with(ir, OP_GE, index, operand - 1));
}

static const Node *clamp_takes(Ir *ir, const Node *clamp, int operand)
{
    const Node *a = clamp->kids[0], *low = clamp->kids[1], *high = clamp->kids[2];
    const Node *is_below = op2(ir, OP_LT, a, high), *is_above = op2(ir, OP_GT, op2(ir, OP_MIN, a, high), low);
    return operand == 1 ? negation(ir, is_above) : both(ir, is_above, operand ? negation(ir, is_below) : is_below);
}

/* The condition under which the node's value comes from that operand. */
static const Node *takes(Ir *ir, const Node *node, int operand)
{
    const Node *a = node->kids[0], *b = node->kids[node->count > 1];
    switch (node->op) {
    case OP_MIN:
    case OP_MAX: {
        const Node *first_wins = op2(ir, node->op == OP_MIN ? OP_LT : OP_GT, a, b);
        return operand ? negation(ir, first_wins) : first_wins;
    }
    case OP_SELECT: {
        const Node *condition = operand == 1 ? a : negation(ir, a);
        return node->kids[operand]->op == OP_LIKELY ? op1(ir, OP_LIKELY, condition) : condition;
    }
    case OP_MUX: return mux_takes(ir, node, operand);
    case OP_CLAMP: return clamp_takes(ir, node, operand);
    /* At 0 these formulas give NaN where the function is flat, or has a corner as abs does. */
    case OP_HYPOT: return op_with(ir, OP_NE, node, 0);
    case OP_POW:
    case OP_FAST_POW:
        return operand ? op_with(ir, OP_NE, a, 0) : op2(ir, OP_OR, op_with(ir, OP_NE, a, 0), op_with(ir, OP_NE, b, 0));
    default: return NULL;
    }
}

static const Node *through_lerp(Ir *ir, const Node *lerp, int operand, const Node *adjoint)
{
    const Node *weight = lerp->kids[2];
    if (operand == 2)
        return node_convert(ir, times(ir, adjoint, op2(ir, OP_SUB, lerp->kids[1], lerp->kids[0])), weight->type);
    if (!is_float(weight->type)) {
        const Node *whole = node_convert(ir, weight, TYPE_FLOAT(lerp->type.bits == 64 ? 64 : 32));
        weight = op_with(ir, OP_DIV, whole, ldexp(1, weight->type.bits) - 1);
    }
    weight = node_convert(ir, weight, lerp->type);
    return times(ir, adjoint, operand ? weight : one_minus(ir, weight));
}

/* The slope of an elementary function along one operand, or null if the node is none. */
static const Node *slope(Ir *ir, const Node *node, int operand)
{
    const Node *a = node->kids[0], *b = node->kids[node->count > 1], *one = number_like(ir, node, 1);
    switch (node->op) {
    case OP_ABS: return sign_of(ir, a);
    case OP_ABSD: return sign_of(ir, operand ? op2(ir, OP_SUB, b, a) : op2(ir, OP_SUB, a, b));
    case OP_SQRT: return op2(ir, OP_DIV, number_like(ir, node, 0.5), node);
    case OP_FAST_INVERSE_SQRT: return op_with(ir, OP_MUL, power(ir, node, 3), -0.5);
    case OP_POWI:
        return node->value == 1 ? one : op_with(ir, OP_MUL, power(ir, a, node->value - 1), (double)node->value);
    case OP_EXP:
    case OP_FAST_EXP: return node;
    case OP_LOG:
    case OP_FAST_LOG: return op2(ir, OP_DIV, one, a);
    case OP_POW:
    case OP_FAST_POW:
        return operand ? times(ir, node, op1(ir, node->op == OP_POW ? OP_LOG : OP_FAST_LOG, a))
                       : times(ir, b, op2(ir, node->op, a, op2(ir, OP_SUB, b, one)));
    case OP_SIN: return op1(ir, OP_COS, a);
    case OP_COS: return op1(ir, OP_NEG, op1(ir, OP_SIN, a));
    case OP_TAN: return plus(ir, one, power(ir, node, 2));
    case OP_ASIN:
    case OP_ACOS:
        return op2(ir, OP_DIV, number_like(ir, node, node->op == OP_ASIN ? 1 : -1),
                   op1(ir, OP_SQRT, times(ir, one_minus(ir, a), plus(ir, one, a))));
    case OP_ATAN: return op2(ir, OP_DIV, one, plus(ir, one, power(ir, a, 2)));
    case OP_ATAN2: return op2(ir, OP_DIV, operand ? op1(ir, OP_NEG, a) : b, plus(ir, power(ir, a, 2), power(ir, b, 2)));
    case OP_SINH: return op1(ir, OP_COSH, a);
    case OP_COSH: return op1(ir, OP_SINH, a);
    case OP_TANH: return one_minus(ir, power(ir, node, 2));
    case OP_ERF: return op_with(ir, OP_MUL, op1(ir, OP_EXP, op1(ir, OP_NEG, power(ir, a, 2))), M_2_SQRTPI);
    case OP_HYPOT: return op2(ir, OP_DIV, node->kids[operand], node);
    default: return NULL;
    }
}

/* The operand's part of the node's adjoint. */
static const Node *through(const Sweep *sweep, const Node *node, int operand, const Node *adjoint)
{
    Ir *ir = sweep->ir;
    const Node *a = node->kids[0], *b = node->kids[node->count > 1];
    if (node->op == OP_C_CALL)
        chain_refuse(sweep->chain, "the C function '%s' has no known derivative",
                     ((const CFunction *)node->info)->name);
    if (!is_float(node->kids[operand]->type))
        chain_refuse(sweep->chain, "it makes a float from an integer that reinterpret or C code made from a float");
    switch (node->op) {
    case OP_ADD:
    case OP_MIN:
    case OP_MAX:
    case OP_CLAMP:
    case OP_SELECT:
    case OP_MUX:
    case OP_LIKELY:
    case OP_PRINT:
    case OP_REQUIRE: return adjoint;
    case OP_CAST: return node_convert(ir, adjoint, a->type);
    case OP_NEG: return op1(ir, OP_NEG, adjoint);
    case OP_SUB: return operand ? op1(ir, OP_NEG, adjoint) : adjoint;
    case OP_MUL: return times(ir, adjoint, operand ? a : b);
    case OP_DIV:
        return operand ? op1(ir, OP_NEG, times(ir, op2(ir, OP_DIV, adjoint, b), node)) : op2(ir, OP_DIV, adjoint, b);
    case OP_MOD: return operand ? op1(ir, OP_NEG, times(ir, adjoint, periods(ir, a, b))) : adjoint;
    case OP_LERP: return through_lerp(ir, node, operand, adjoint);
    default: break;
    }
    const Node *factor = slope(ir, node, operand);
    if (!factor)
        chain_refuse(sweep->chain, "'%s' has no derivative", op_info[node->op].spelling);
    return times(ir, adjoint, factor);
}

static void pass_back(const Sweep *sweep, const Node *node, Current current)
{
    Ir *ir = sweep->ir;
    for (int i = 0; i < node->count; i++) {
        Current *operand = passes_change(node, i) ? map_get(&sweep->currents, node->kids[i]) : NULL;
        if (operand)
            receive(ir, operand,
                    (Current){through(sweep, node, i, current.adjoint), both(ir, current.taken, takes(ir, node, i))});
    }
}

Shares chain_rule(const Chain *chain, const Node *const *values, const Node *const *adjoints, int count)
{
    Ir *ir = &chain->context->ir;
    Sweep sweep = {.chain = chain, .ir = ir};
    for (int i = 0; i < count; i++)
        if (is_float(values[i]->type) && varies(&sweep, values[i]))
            receive(ir, map_get(&sweep.currents, values[i]), (Current){adjoints[i], NULL});
    Shares shares = {0};
    for (int i = sweep.varying.count; i-- > 0;) {
        const Node *node = sweep.varying.at[i];
        Current current = *(Current *)map_get(&sweep.currents, node);
        if (!is_leaf(node)) {
            pass_back(&sweep, node, current);
            continue;
        }
        PUSH(&ir->arena, shares, (Share){node, only_if(ir, current.taken, current.adjoint), current.taken});
        if (LAST(shares).adjoint->flags & HAS_UNDEF)
            chain_refuse(chain, "its derivative depends on undef");
    }
    return shares;
}

bool chain_varies(const Chain *chain, const Node *value)
{
    return varies(&(Sweep){.chain = chain, .ir = &chain->context->ir}, value);
}
