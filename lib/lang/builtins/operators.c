/* The typing of operators and conversions. */
#include "ir/node.h"
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"

static const Node *shift(const Call *call, Op op, Value a, Value b)
{
    const Node *count = as_node(call, b);
    const Node *shifted = as_node_beside(call, a, is_integer(count->type) ? count->type : TYPE_INT(32));
    if (!is_integer(shifted->type) || !is_integer(count->type))
        refuse_call(call, "a shift takes integers, not %s and %s", type_name(shifted->type), type_name(count->type));
    return operation(call->ir, op, KIDS(shifted, count));
}

static const Node *typed_binary(const Call *call, Op op, Value a, Value b)
{
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        return shift(call, op, a, b);
    Nodes kids = unify_types(call, (Value[]){a, b}, 2);
    Type type = kids.at[0]->type;
    if (op == OP_AND || op == OP_OR || op == OP_XOR) {
        if (is_float(type))
            refuse_call(call, "expected integers or bools, not %s", type_name(type));
    } else if (type.kind == KIND_BOOL && op_is(op, COMPARISON) && !op_is(op, COMMUTES)) {
        EACH(kid, kids)
            *kid = node_convert(call->ir, *kid, TYPE_UINT(8));
    } else if (type.kind == KIND_BOOL && op != OP_EQ && op != OP_NE) {
        refuse_call(call, "there is no arithmetic on bool; convert it first, as in i32(...)");
    }
    return operation(call->ir, op, kids.at, 2);
}

Value binary_value(const Call *call, Op op, Value a, Value b)
{
    Value result = {0};
    if (!is_literal(a) || !is_literal(b))
        return node_value(call->context, typed_binary(call, op, a, b));
    if (literal_fold(op, a, b, &result))
        return result;
    if (a.kind_ == VALUE_REAL || b.kind_ == VALUE_REAL)
        refuse_call(call, "expected integers, not floats");
    refuse_call(call, "arithmetic on literals gives a number that no type holds");
}

Value handle_binary(Call *call)
{
    Value result = call->operands[0];
    for (int i = 1; i < call->count; i++)
        result = binary_value(call, (Op)call->builtin->detail, result, call->operands[i]);
    return result;
}

Value handle_negate(Call *call)
{
    Value value = call->operands[0];
    if (value.kind_ == VALUE_REAL)
        return binary_value(call, OP_NEG, value, value);
    const Node *node = value_as(value, VALUE_NODE);
    if (node && is_float(node->type))
        return node_value(call->context, operation(call->ir, OP_NEG, &node, 1));
    return binary_value(call, OP_SUB, wf_expr_int(0), value);
}

Value handle_complement(Call *call)
{
    if (is_literal(call->operands[0]))
        return binary_value(call, OP_NOT, call->operands[0], call->operands[0]);
    const Node *node = as_node(call, call->operands[0]);
    if (is_float(node->type))
        refuse_operand(call, call->operands[0], "an integer or a bool");
    return node_value(call->context, operation(call->ir, OP_NOT, &node, 1));
}

Value handle_logic(Call *call)
{
    Op op = (Op)call->builtin->detail;
    const Node *result = as_condition(call, call->operands[0]);
    if (op == OP_NOT)
        result = operation(call->ir, op, &result, 1);
    for (int i = 1; i < call->count; i++)
        result = operation(call->ir, op, KIDS(result, as_condition(call, call->operands[i])));
    return node_value(call->context, result);
}

/* The type is part of the function's name, or else its first operand. */
static Type wanted_type(const Call *call)
{
    return call->builtin->detail ? type_from_public((wf_type)call->builtin->detail) : as_type(call, call->operands[0]);
}

Value handle_cast(Call *call)
{
    Type type = wanted_type(call);
    Value value = call->operands[call->count - 1];
    return node_value(call->context, is_literal(value) ? literal_convert(call->ir, value, type)
                                                       : node_convert(call->ir, as_node(call, value), type));
}

Value handle_saturate(Call *call)
{
    Type type = wanted_type(call);
    if (!is_integer(type))
        refuse_operand(call, call->operands[0], "an integer type");
    Value value = call->operands[call->count - 1];
    Type widest = value.kind_ == VALUE_REAL ? TYPE_FLOAT(64) : value.kind_ == VALUE_UINT ? TYPE_UINT(64) : TYPE_INT(64);
    const Node *node = as_node_beside(call, value, widest);
    refuse_wrapped_operand(call, type, node);
    if (node->type.kind == KIND_BOOL || same_type(node->type, type))
        return node_value(call->context, node_convert(call->ir, node, type));
    return node_value(call->context, node_make(call->ir, OP_SATURATE, type, 0, NULL, &node, 1));
}

Value handle_reinterpret(Call *call)
{
    Type type = wanted_type(call);
    const Node *node = as_node(call, call->operands[1]);
    if (node->type.bits != type.bits)
        refuse_call(call, "%s and %s differ in width", type_name(node->type), type_name(type));
    if (!same_type(node->type, type))
        node = node_make(call->ir, OP_REINTERPRET, type, 0, NULL, &node, 1);
    return node_value(call->context, node);
}
