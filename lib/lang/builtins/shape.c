#include "lang/builtins.h"

#include "lang/builtins/handlers.h"
#include "lang/schedule.h"

const Node *shape_node(wf_func *func, Op op, int dimension)
{
    const DimSchedule *dim = &func->schedule.dims[dimension];
    if (func->field && op != OP_DIM_STRIDE)
        return op == OP_DIM_MIN ? dim->promised_min.value : dim->promised_extent.value;
    return node_make(&func->context->ir, op, TYPE_INT(op == OP_DIM_STRIDE ? 64 : 32), dimension, func, NULL, 0);
}

const Node *last_of_span(Ir *ir, const Node *min, const Node *extent)
{
    return operation(ir, OP_SUB, KIDS(operation(ir, OP_ADD, KIDS(min, extent)), node_int(ir, TYPE_INT(32), 1)));
}

static const Node *shape_operand(const Call *call, Op op, Value dimension)
{
    wf_func *func = as_func(call, call->operands[0]);
    if (func->field && op == OP_DIM_STRIDE)
        refuse_call(call, "'%s' is a field, which has no strides", func->name);
    const char *what = arena_format(call->arena, "the dimension of '%s'", func->name);
    return shape_node(func, op, as_index(call, dimension, func->vars.count, what));
}

Value handle_size(Call *call)
{
    return node_value(call->context, shape_operand(call, OP_DIM_EXTENT, wf_expr_int(call->builtin->detail)));
}

Value handle_dim(Call *call)
{
    return node_value(call->context, shape_operand(call, (Op)call->builtin->detail, call->operands[1]));
}

Value handle_dim_max(Call *call)
{
    const Node *min = shape_operand(call, OP_DIM_MIN, call->operands[1]);
    return node_value(call->context,
                      last_of_span(call->ir, min, shape_operand(call, OP_DIM_EXTENT, call->operands[1])));
}

static void promise(const Call *call, Op op, Value value)
{
    const Node *shape = shape_operand(call, op, call->operands[1]);
    if (is_const(shape))
        refuse_call(call, "a field's layout gives its shape, so it takes no promises");
    const Node *promised = require_fixed(call, as_integer(call, value, shape->type, "a promise"), "a promise");
    if (op == OP_DIM_EXTENT && is_const(promised) && promised->value < 0)
        refuse_call(call, "the extent of '%s' cannot be %lld", func_of(shape)->name, (long long)promised->value);
    DimSchedule *dim = &func_of(shape)->schedule.dims[shape->value];
    Setting *setting = op == OP_DIM_MIN      ? &dim->promised_min
                       : op == OP_DIM_EXTENT ? &dim->promised_extent
                                             : &dim->promised_stride;
    *setting = (Setting){promised, call->site};
}

Value handle_promise(Call *call)
{
    promise(call, (Op)call->builtin->detail, call->operands[2]);
    return schedule_record(call, call->operands[0]);
}

Value handle_promise_bounds(Call *call)
{
    promise(call, OP_DIM_MIN, call->operands[2]);
    promise(call, OP_DIM_EXTENT, call->operands[3]);
    return schedule_record(call, call->operands[0]);
}
