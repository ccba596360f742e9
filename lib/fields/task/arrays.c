/* The arrays and counts of layouts, as inputs and Params of a task. */
#include "fields/task.h"

static void bind(Builder *builder, Parameter parameter, Source source)
{
    PUSH(builder->arena, builder->context->parameters, parameter);
    PUSH(builder->arena, builder->sources, source);
}

static wf_func *new_input(Builder *builder, wf_buffer *const *array, const char *name, wf_type type, int rank)
{
    wf_func *input = func_unnamed(builder->context, NOWHERE);
    wf_var *vars[WF_MAX_AXES];
    for (int d = 0; d < rank; d++)
        vars[d] = var_fresh(builder->context, "axis");
    input->name = name;
    input->kind = FUNC_INPUT;
    func_set_vars(input, vars, rank);
    PUSH(builder->arena, input->types, type_from_public(type));
    map_put(builder->arena, &builder->inputs, array, input);
    bind(builder, (Parameter){.input = input}, (Source){.array = array});
    return input;
}

const Node *array_at(Builder *builder, wf_buffer *const *array, wf_type type, const char *name, const Node *index)
{
    wf_func *input = map_get(&builder->inputs, array);
    if (!input) {
        input = new_input(builder, array, name, type, 1);
        input->is_trusted = true;
        input->schedule.dims[0].promised_min.value = i32(builder->ir, 0);
    }
    return func_call(input, 0, &index);
}

const Node *plain_at(Builder *builder, wf_field *field, const Node *const *coordinates)
{
    wf_func *input = map_get(&builder->inputs, &field->values);
    if (input)
        return func_call(input, 0, coordinates);
    input = new_input(builder, &field->values, field->name, field->type, field->layout->rank);
    for (int d = 0; d < field->layout->rank; d++) {
        wf_dimension dimension = field->values->dim[d];
        DimSchedule *promises = &input->schedule.dims[d];
        promises->promised_min.value = i32(builder->ir, dimension.min);
        promises->promised_extent.value = i32(builder->ir, dimension.extent);
        promises->promised_stride.value = node_int(builder->ir, TYPE_INT(64), dimension.stride);
    }
    return func_call(input, 0, coordinates);
}

const Node *count_at(Builder *builder, const int64_t *count)
{
    wf_param *param = map_get(&builder->inputs, count);
    if (!param) {
        param = NEW(builder->arena, wf_param);
        *param = (wf_param){builder->context, "count",
                            .node = node_make(builder->ir, OP_PARAM, TYPE_INT(32), 0, param, NULL, 0)};
        map_put(builder->arena, &builder->inputs, count, param);
        bind(builder, (Parameter){.param = param}, (Source){.count = count});
    }
    return param->node;
}

const Node *word_at(Builder *builder, wf_buffer *const *bits, const Node *bit)
{
    return array_at(builder, bits, WF_U32, "bits", divided_by(builder->ir, bit, WORD_BITS));
}

const Node *bit_in_word(Ir *ir, const Node *bit)
{
    return op2(ir, OP_SHL, node_int(ir, TYPE_UINT(32), 1),
               node_convert(ir, remainder_by(ir, bit, WORD_BITS), TYPE_UINT(32)));
}

const Node *bit_at(Builder *builder, wf_buffer *const *bits, const Node *bit)
{
    Ir *ir = builder->ir;
    const Node *masked = op2(ir, OP_AND, word_at(builder, bits, bit), bit_in_word(ir, bit));
    return op2(ir, OP_NE, masked, node_int(ir, masked->type, 0));
}

void add_write(Builder *builder, Write write)
{
    write.condition = write.condition ? write.condition : node_bool(builder->ir, true);
    PUSH(builder->arena, builder->stage->definition.writes, write);
}

const Node *clamped_node(Ir *ir, const Node *a, const Node *low, const Node *high)
{
    return operation(ir, OP_CLAMP, KIDS(a, low, high));
}
