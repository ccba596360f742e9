/* Describes a program's arguments to the runtime, which checks each call against them. */
#include "driver/pipeline.h"
#include "lang/axes.h"

#include <string.h>

static wf_rt_parameter describe_param(const wf_param *param)
{
    Type type = param->node->type;
    const Node *fallback = param->fallback;
    return (wf_rt_parameter){.about = {param->name, WF_PARAMETER_SCALAR, type_to_public(type), 0, fallback != NULL},
                             .fallback = !fallback        ? 0
                                         : is_float(type) ? (int64_t)float_to_bits(type, fallback->real)
                                                          : fallback->value};
}

static wf_rt_parameter describe_buffer(const wf_func *func, int element)
{
    wf_parameter_kind kind = func->kind == FUNC_INPUT ? WF_PARAMETER_INPUT : WF_PARAMETER_OUTPUT;
    wf_rt_parameter parameter = {
        .about = {func->name, kind, type_to_public(func->types.at[element]), func->vars.count, false},
        .is_measured = func->is_measured,
        .continues_tuple = element > 0};
    for (int d = 0; d < func->vars.count; d++)
        parameter.vars[d] = func->vars.at[d]->name;
    return parameter;
}

wf_rt_parameter describe_parameter(Parameter parameter, int element)
{
    return parameter.input ? describe_buffer(parameter.input, element) : describe_param(parameter.param);
}

static bool has_undef(const Program *program)
{
    EACH(func, program->funcs)
        EACH(definition, (*func)->definitions)
            EACH(value, definition->values)
                if ((*value)->flags & HAS_UNDEF)
                    return true;
    return false;
}

void describe_arguments(wf_pipeline *pipeline)
{
    Arena *arena = &pipeline->arena;
    const Program *program = pipeline->program;
    VEC(wf_rt_parameter) parameters = {0};
    EACH(parameter, program->parameters) {
        PUSH(arena, parameters, describe_parameter(*parameter, 0));
        PUSH(arena, pipeline->funcs, parameter->input);
    }
    bool is_overwritten = !has_undef(program);
    wf_rt_axis **axes = find_axes(arena, program);
    EACH(output, program->outputs) {
        for (int element = 0; element < (*output)->types.count; element++) {
            PUSH(arena, parameters, describe_buffer(*output, element));
            LAST(parameters).is_overwritten = is_overwritten;
            memcpy(LAST(parameters).axes, axes[output - program->outputs.at], sizeof LAST(parameters).axes);
            PUSH(arena, pipeline->funcs, *output);
        }
    }
    int slot_count = 0;
    EACH(parameter, parameters) {
        parameter->first_slot = slot_count;
        slot_count += 1 + parameter->about.rank * SLOTS_PER_DIMENSION;
    }
    pipeline->runtime = (wf_rt_pipeline){.abi_version = WF_RT_ABI_VERSION,
                                         .count = parameters.count,
                                         .first_output = program->parameters.count,
                                         .slot_count = slot_count,
                                         .parameters = parameters.at,
                                         .uses_device = pipeline->target.gpu != NULL};
}
