/* A cast to a type that holds all of its operand's saturates nothing, so whoever wrote it expected no wrapping. */
#include "lang/builtins.h"

enum { DEEPEST_ORDER = 3 };

/* The arithmetic that an expression does in its own type, and the first of it that can wrap. */
typedef struct Arithmetic {
    const Node *wraps;
    int operations;
    bool subtracts, multiplies;
} Arithmetic;

static bool can_grow(Op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_SHIFT_LEFT || op == OP_POWI;
}

bool arithmetic_wraps(const Node *node)
{
    return can_grow(node->op) && is_integer(node->type) && !range_fits(unwrapped_range(node), node->type);
}

/* Which operands' wrapping shows in the result, a bit for each. A mask, a remainder or a conversion says that what is
 * under it was meant to wrap. */
static uint64_t revealed_operands(Op op)
{
    switch (op) {
    case OP_SELECT:
    case OP_MUX: return ~(uint64_t)1;
    case OP_REQUIRE: return 2;
    case OP_PRINT:
    case OP_LIKELY:
    case OP_POWI:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_ROUNDING_SHIFT_RIGHT: return 1;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_QUOTIENT:
    case OP_MIN:
    case OP_MAX:
    case OP_ABSD:
    case OP_LERP:
    case OP_SATURATING_ADD:
    case OP_SATURATING_SUB:
    case OP_HALVING_ADD:
    case OP_ROUNDING_HALVING_ADD: return 3;
    case OP_CLAMP: return 7;
    default: return 0;
    }
}

/* Whether `small <= large` shows in how two unsigned values are spelt. It looks only a few levels down. */
static bool is_at_most(const Node *small, const Node *large, int depth)
{
    if (small == large || (small->range.max < INT64_MAX && small->range.max <= large->range.min))
        return true;
    if (!depth--)
        return false;
    bool shrinks = small->op == OP_DIV || (small->op == OP_SHIFT_RIGHT && small->kids[1]->range.min >= 0);
    for (int i = 0; i < 2; i++)
        if (((small->op == OP_MIN || (shrinks && i == 0)) && is_at_most(small->kids[i], large, depth)) ||
            (large->op == OP_MAX && is_at_most(small, large->kids[i], depth)))
            return true;
    return false;
}

static bool is_unsigned_difference(const Node *node)
{
    return node->op == OP_SUB && node->type.kind == KIND_UINT;
}

/* As in select(a > b, a - b, 0), where the difference is chosen only if it has not wrapped. */
static bool is_guarded(const Node *select, int arm)
{
    const Node *test = select->kids[0], *value = select->kids[arm];
    bool is_less = test->op == OP_LT || test->op == OP_LE;
    if (select->op != OP_SELECT || !is_unsigned_difference(value) ||
        !(is_less || test->op == OP_GT || test->op == OP_GE))
        return false;
    int larger = is_less == (arm == 1);
    return test->kids[larger] == value->kids[0] && is_at_most(value->kids[1], test->kids[!larger], DEEPEST_ORDER);
}

/* The update of the inline reduction that it calls, if it does. */
static const Definition *reduction_called(const Node *node)
{
    const wf_func *func = node->op == OP_CALL ? func_of(node) : NULL;
    return func && func->is_reduction ? &func->definitions.at[1] : NULL;
}

static bool total_fits(const Definition *sum)
{
    Range count = {1, 1};
    EACH(span, sum->domain)
        count = range_mul(count, (Range){0, max64(span->extent->range.max, 0)});
    return range_fits(range_mul(count, sum->values.at[0]->kids[1]->range), sum->values.at[0]->type);
}

static void note_wrapping(Arithmetic *found, const Node *node, int operations)
{
    found->wraps = !found->wraps || node->id < found->wraps->id ? node : found->wraps;
    found->operations += operations;
    found->subtracts |= node->op == OP_SUB;
    found->multiplies |= node->op != OP_ADD && node->op != OP_SUB;
}

static Arithmetic arithmetic_of(Arena *arena, const Node *root)
{
    Arithmetic found = {0};
    Map seen = {0};
    Nodes pending = {0};
    PUSH(arena, pending, root);
    while (pending.count) {
        const Node *node = pending.at[--pending.count];
        if (!map_add(arena, &seen, node))
            continue;
        const Definition *reduction = reduction_called(node);
        if (reduction) {
            const Node *step = reduction->values.at[0];
            if (step->op == OP_ADD ? !total_fits(reduction) : step->op == OP_MUL && step->kids[1]->range.max > 1)
                note_wrapping(&found, step, 2);
            PUSH(arena, pending, step->kids[1]);
        }
        if (arithmetic_wraps(node) &&
            !(is_unsigned_difference(node) && is_at_most(node->kids[1], node->kids[0], DEEPEST_ORDER)))
            note_wrapping(&found, node, 1);
        for (int i = 0; i < node->count; i++) {
            if (!(revealed_operands(node->op) >> min64(i, 63) & 1))
                continue;
            if (is_guarded(node, i)) {
                PUSH(arena, pending, node->kids[i]->kids[0]);
                PUSH(arena, pending, node->kids[i]->kids[1]);
            } else {
                PUSH(arena, pending, node->kids[i]);
            }
        }
    }
    return found;
}

static const char *spell_operation(const Call *call, Op op, const char *a)
{
    if (op == OP_POWI)
        return arena_format(call->arena, "pow(%s, n)", a);
    return arena_format(call->arena, "%s %s b", a, op_info[op].spelling);
}

void refuse_wrapped_operand(const Call *call, Type type, const Node *operand)
{
    Type narrow = operand->type;
    if (!is_integer(narrow) || !(same_type(narrow, type) || range_fits(type_range(narrow), type)))
        return;
    Arithmetic arithmetic = arithmetic_of(call->arena, operand);
    if (!arithmetic.wraps)
        return;
    Op op = arithmetic.wraps->op;
    int bits = (int)min64(narrow.bits * (arithmetic.multiplies && arithmetic.operations > 1 ? 4 : 2), 64);
    Type wide = with_kind(with_bits(narrow, bits), arithmetic.subtracts ? KIND_INT : (Kind)narrow.kind);
    const char *widened = arena_format(call->arena, "%s(a)", type_name(narrow.bits == 64 ? TYPE_FLOAT(64) : wide));
    const char *exact = op == OP_ADD ? ", or saturating_add(a, b)" : op == OP_SUB ? ", or saturating_sub(a, b)" : "";
    refuse_call(call, "%s can wrap in %s before it is saturated; widen it first, as in %s_sat(%s)%s",
                spell_operation(call, op, "a"), type_name(narrow), type_name(type), spell_operation(call, op, widened),
                same_type(narrow, type) ? exact : "");
}
