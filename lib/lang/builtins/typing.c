#include "lang/builtins.h"

const Node *as_node_beside(const Call *call, Value value, Type type)
{
    if (is_literal(value)) {
        if (value.kind_ == VALUE_REAL && !is_float(type))
            type = TYPE_FLOAT(32);
        if (!literal_fits(value, type))
            refuse_call(call,
                        "the literal %s does not fit %s; convert it, or the operand beside it, to a type that holds it",
                        literal_text(call->arena, value), type_name(type));
        return literal_convert(call->ir, value, type);
    }
    if (is_number(value))
        return literal_convert(call->ir, value, type_from_public((wf_type)value.detail_));
    if (value.kind_ == VALUE_NODE)
        return value.as_.pointer_;
    if (value_as_var(value))
        return value_as_var(value)->node;
    refuse_operand(call, value,
                   value.kind_ == VALUE_RDOM    ? "one dimension, such as r.x"
                   : value.kind_ == VALUE_TUPLE ? "one element, such as f(x)[0]"
                   : value.kind_ == VALUE_FUNC  ? "a value, such as f(x, y)"
                   : value.kind_ == VALUE_TYPE  ? "a value, or a conversion such as u8(e)"
                                                : "a value");
}

const Node *as_node(const Call *call, Value value)
{
    return as_node_beside(call, value, TYPE_INT(32));
}

const Node *as_node_of_type(const Call *call, Value value, Type type, const char *what)
{
    const Node *node = as_node_beside(call, value, type);
    if (!same_type(node->type, type))
        refuse_call(call, "%s must be %s, not %s; convert it with %s(...)", what, type_name(type),
                    type_name(node->type), type_name(type));
    return node;
}

const Node *as_condition(const Call *call, Value value)
{
    return as_node_of_type(call, value, TYPE_BOOL, "a condition");
}

const Node *as_integer(const Call *call, Value value, Type type, const char *what)
{
    const Node *node = as_node_beside(call, value, type);
    if (is_float(node->type) || node->type.bits + !is_signed(node->type) > type.bits)
        refuse_call(call, "%s must be an integer that %s holds, not %s; convert it with %s(...)", what, type_name(type),
                    type_name(node->type), type_name(type));
    return is_const(node) ? node_int(call->ir, type, node->value) : node_convert(call->ir, node, type);
}

const Node *require_fixed(const Call *call, const Node *node, const char *what)
{
    if (node->flags & (HAS_VARYING | HAS_CALL | HAS_EFFECT | HAS_UNDEF))
        refuse_call(call, "%s may use only numbers, Params, lanes and the shapes of buffers, but it %s", what,
                    node->flags & HAS_CALL      ? "calls a Func"
                    : node->flags & HAS_VARYING ? "uses a Var"
                                                : "uses undef, print, require, a random number or a C function");
    return node;
}

const Node *as_fixed_i32(const Call *call, Value value, const char *what)
{
    return require_fixed(call, as_integer(call, value, TYPE_INT(32), what), what);
}

int as_index(const Call *call, Value value, int count, const char *what)
{
    const Node *node = as_node_beside(call, value, TYPE_INT(64));
    if (!is_const(node) || !is_integer(node->type))
        refuse_call(call, "%s must be a whole number that is known now", what);
    if (!count)
        refuse_call(call, "%s is %lld, but there are none", what, (long long)node->value);
    if (node->value < 0 || node->value >= count)
        refuse_call(call, "%s must be from 0 to %d, not %lld", what, count - 1, (long long)node->value);
    return (int)node->value;
}

Type as_type(const Call *call, Value value)
{
    if (value.kind_ != VALUE_TYPE)
        refuse_operand(call, value, "a type");
    return type_from_public((wf_type)value.detail_);
}

wf_func *as_func(const Call *call, Value value)
{
    wf_func *func = wf_expr_as_func(value);
    if (!func)
        refuse_operand(call, value, "a Func");
    if (!func->types.count)
        refuse_call(call, "'%s' has no definition yet", func->name);
    return func;
}

Values as_elements(const Call *call, Value value)
{
    Value *elements = value_as(value, VALUE_TUPLE);
    if (elements)
        return (Values){elements, value.detail_, value.detail_};
    return (Values){arena_copy(call->arena, &value, 1, sizeof value), 1, 1};
}

static Type common_type(Type a, Type b)
{
    if (a.kind == KIND_BOOL || b.kind == KIND_BOOL)
        return a.kind == KIND_BOOL ? b : a;
    if (is_float(a) != is_float(b))
        return is_float(a) ? a : b;
    return with_kind(a.bits > b.bits ? a : b, a.kind == b.kind ? (Kind)a.kind : KIND_INT);
}

Nodes unify_types(const Call *call, const Value *values, int count)
{
    Type type = TYPE_BOOL;
    bool any_typed = false, any_real = false;
    for (int i = 0; i < count; i++) {
        any_typed |= !is_literal(values[i]);
        if (is_literal(values[i]))
            any_real |= values[i].kind_ == VALUE_REAL;
        else
            type = common_type(type, as_node(call, values[i])->type);
    }
    type = any_real && !is_float(type) ? TYPE_FLOAT(32) : any_typed ? type : TYPE_INT(32);
    Nodes nodes = {0};
    for (int i = 0; i < count; i++)
        PUSH(call->arena, nodes, node_convert(call->ir, as_node_beside(call, values[i], type), type));
    return nodes;
}

const Node *node_convert(Ir *ir, const Node *node, Type type)
{
    if (same_type(node->type, type))
        return node;
    if (type.kind == KIND_BOOL)
        return operation(ir, OP_NE, KIDS(node, node_int(ir, node->type, 0)));
    return node_make(ir, OP_CAST, type, 0, NULL, &node, 1);
}

const Node *operation(Ir *ir, Op op, const Node *const *kids, int count)
{
    Type type = op_is(op, COMPARISON) ? TYPE_BOOL : kids[op == OP_SELECT || op == OP_MUX]->type;
    return node_make(ir, op, type, 0, NULL, kids, count);
}

Value nodes_value(const Call *call, Nodes nodes)
{
    Values elements = {0};
    EACH(node, nodes)
        PUSH(call->arena, elements, node_value(call->context, *node));
    return elements.count == 1 ? elements.at[0] : tuple_value(call->context, elements);
}
