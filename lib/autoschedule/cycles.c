/* What operations cost on a core that starts three simple ones in a cycle, or two multiplications. */
#include "autoschedule/trace.h"

#include <math.h>

static const double SIMPLE = 0.33;

/* clang-format off */
static const double usual_cycles[OP_COUNT] = {
    [OP_SELECT] = 0.5, [OP_CLAMP] = 0.66, [OP_CAST] = 0.5, [OP_SATURATE] = 0.75, [OP_ABSD] = 1, [OP_POWI] = 1,
    [OP_WIDENING_ADD] = 1, [OP_WIDENING_SUB] = 1, [OP_WIDENING_MUL] = 1, [OP_HALVING_ADD] = 1,
    [OP_ROUNDING_SHIFT_RIGHT] = 1, [OP_MUL_SHIFT_RIGHT] = 1.5, [OP_ROUNDING_MUL_SHIFT_RIGHT] = 1.5,
    [OP_POPCOUNT] = 3, [OP_LEADING_ZEROS] = 4, [OP_TRAILING_ZEROS] = 4,
    [OP_SQRT] = 5, [OP_HYPOT] = 8, [OP_EXP] = 9, [OP_LOG] = 11, [OP_POW] = 28,
    [OP_SIN] = 14, [OP_COS] = 14, [OP_TAN] = 20, [OP_ASIN] = 16, [OP_ACOS] = 16, [OP_ATAN] = 14, [OP_ATAN2] = 20,
    [OP_SINH] = 16, [OP_COSH] = 16, [OP_TANH] = 16, [OP_ERF] = 16,
    [OP_FAST_EXP] = 6, [OP_FAST_LOG] = 7, [OP_FAST_POW] = 14, [OP_FAST_INVERSE_SQRT] = 2,
    [OP_REQUIRE] = 10, [OP_C_CALL] = 100, [OP_PRINT] = 1000,
};
/* clang-format on */

static bool is_power_of_two(const Quantity *value)
{
    int exponent = 0;
    return is_settled(value) && value->is_exact && frexp(value->offset.low, &exponent) == 0.5;
}

static double product_cycles(Type type, const Quantity *const *operands)
{
    if (is_float(type))
        return 0.5;
    if (is_power_of_two(operands[0]) || is_power_of_two(operands[1]))
        return SIMPLE;
    return type.bits == 8 || type.bits == 64 ? 2 : 0.5;
}

static double quotient_cycles(Type type, const Quantity *divisor)
{
    if (is_float(type))
        return is_settled(divisor) && divisor->reach.certainty == CERTAIN ? 0.5 : 3.5;
    if (is_power_of_two(divisor))
        return SIMPLE;
    return !is_settled(divisor) ? 12 : type.bits <= 16 ? 1 : 3;
}

double operation_cycles(const Node *node, const Quantity *const *operands)
{
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
        return is_float(node->type) && (node->kids[0]->op == OP_MUL || node->kids[1]->op == OP_MUL) ? 0 : SIMPLE;
    case OP_MUL: return product_cycles(node->type, operands);
    case OP_DIV:
    case OP_MOD:
    case OP_DIV_ROUND_TO_ZERO:
    case OP_MOD_ROUND_TO_ZERO: return quotient_cycles(node->type, operands[1]);
    case OP_LERP: return is_float(node->type) ? 0.85 : 6;
    case OP_MUX: return 0.5 * (node->count - 2);
    case OP_REINTERPRET: return 0;
    default: return usual_cycles[node->op] > 0 ? usual_cycles[node->op] : SIMPLE;
    }
}
