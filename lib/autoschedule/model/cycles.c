/* The costs that depend on an operation's type or operands. A core starts two multiplications in a cycle. */
#include "autoschedule/model.h"

#include <math.h>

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
    default: return op_info[node->op].cycles;
    }
}
