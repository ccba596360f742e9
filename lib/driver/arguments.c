/* Checks a run's arguments against the pipeline's parameters. */
#include "driver/pipeline.h"
#include "ir/range.h"
#include "runtime/buffer.h"
#include "runtime/error.h"

#include <math.h>

wf_argument wf_argument_default(void)
{
    return (wf_argument){.kind = WF_ARGUMENT_DEFAULT};
}

wf_argument wf_argument_buffer(const wf_buffer *buffer)
{
    return (wf_argument){.kind = WF_ARGUMENT_BUFFER, .as.buffer = (wf_buffer *)buffer};
}

wf_argument wf_argument_int(int64_t value)
{
    return (wf_argument){.kind = WF_ARGUMENT_INT, .as.i = value};
}

wf_argument wf_argument_uint(uint64_t value)
{
    return (wf_argument){.kind = WF_ARGUMENT_UINT, .as.u = value};
}

wf_argument wf_argument_float(double value)
{
    return (wf_argument){.kind = WF_ARGUMENT_FLOAT, .as.f = value};
}

static const char *role_of(const wf_parameter *parameter)
{
    return parameter->kind == WF_PARAMETER_INPUT    ? "input"
           : parameter->kind == WF_PARAMETER_OUTPUT ? "output"
                                                    : "param";
}

static wf_status read_integer(const wf_param *param, wf_argument argument, double number, wf_rt_slot *slot)
{
    Type type = param->node->type;
    Range limits = type_range(type);
    bool fits = true;
    if (argument.kind == WF_ARGUMENT_FLOAT) {
        fits = number == floor(number) && number >= -0x1p63 && number < 0x1p64;
        argument = !fits        ? argument
                   : number < 0 ? wf_argument_int((int64_t)number)
                                : wf_argument_uint((uint64_t)number);
    }
    if (argument.kind == WF_ARGUMENT_UINT && argument.as.u > INT64_MAX)
        fits &= same_type(type, TYPE_UINT(64));
    else
        fits &= limits.min <= argument.as.i && argument.as.i <= limits.max;
    slot->i = argument.as.i;
    if (fits)
        return WF_OK;
    return wf_rt_set_error(WF_ERROR_ARGUMENT, "param %s is %s, which cannot hold %.15g", param->name, type_name(type),
                           number);
}

static wf_status read_scalar(const wf_param *param, wf_argument argument, wf_rt_slot *slot)
{
    Type type = param->node->type;
    if (argument.kind == WF_ARGUMENT_DEFAULT && !param->fallback)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "param %s has no default, and no value was given", param->name);
    if (argument.kind == WF_ARGUMENT_DEFAULT) {
        slot->i = is_float(type) ? (int64_t)float_to_bits(type, param->fallback->real) : param->fallback->value;
        return WF_OK;
    }
    if (argument.kind != WF_ARGUMENT_INT && argument.kind != WF_ARGUMENT_UINT && argument.kind != WF_ARGUMENT_FLOAT)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "param %s takes a number, but was given a buffer", param->name);
    double number = argument.kind == WF_ARGUMENT_INT    ? (double)argument.as.i
                    : argument.kind == WF_ARGUMENT_UINT ? (double)argument.as.u
                                                        : argument.as.f;
    if (!is_float(type))
        return read_integer(param, argument, number, slot);
    slot->i = (int64_t)float_to_bits(type, number);
    if (isfinite(number) && !isfinite(round_to_type(type, number)))
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "param %s is %s, which cannot hold %g", param->name, type_name(type),
                               number);
    return WF_OK;
}

static wf_status read_buffer(const wf_parameter *parameter, wf_argument argument, bool is_optional, wf_rt_slot *slot)
{
    const wf_buffer *buffer = slot->pointer = argument.kind == WF_ARGUMENT_BUFFER ? argument.as.buffer : NULL;
    const char *role = role_of(parameter);
    if (argument.kind != WF_ARGUMENT_BUFFER && argument.kind != WF_ARGUMENT_DEFAULT)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s %s takes a buffer, but was given a number", role,
                               parameter->name);
    if (!buffer)
        return is_optional ? WF_OK
                           : wf_rt_set_error(WF_ERROR_ARGUMENT, "%s %s was not given a buffer", role, parameter->name);
    if (buffer->type != parameter->type)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s %s is %s, but its buffer is %s", role, parameter->name,
                               wf_type_name(parameter->type), wf_type_name(buffer->type));
    if (buffer->rank != parameter->rank)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s %s has %d dimensions, but its buffer has %d", role,
                               parameter->name, parameter->rank, buffer->rank);
    return WF_OK;
}

static bool same_bounds(const wf_buffer *a, const wf_buffer *b)
{
    bool same = a->rank == b->rank;
    for (int d = 0; same && d < a->rank; d++)
        same = a->dim[d].min == b->dim[d].min && a->dim[d].extent == b->dim[d].extent;
    return same;
}

wf_status read_arguments(const wf_pipeline *pipeline, const wf_argument *arguments, int count, bool is_query,
                         wf_rt_slot *values)
{
    if (count != pipeline->count || !arguments)
        return wf_rt_set_error(WF_ERROR_ARGUMENT,
                               "the pipeline takes %d arguments (inputs and Params, then outputs), but was given %d",
                               pipeline->count, arguments ? count : 0);
    for (int i = 0; i < count; i++) {
        const wf_parameter *parameter = &pipeline->parameters[i];
        const Source *source = &pipeline->sources[i];
        bool is_optional = is_query && parameter->kind == WF_PARAMETER_INPUT && !source->func->is_measured;
        wf_status status = source->param ? read_scalar(source->param, arguments[i], &values[i])
                                         : read_buffer(parameter, arguments[i], is_optional, &values[i]);
        if (status != WF_OK)
            return status;
        if (i && source->func && source->func == source[-1].func &&
            !same_bounds(values[i].pointer, values[i - 1].pointer))
            return wf_rt_set_error(WF_ERROR_ARGUMENT, "the buffers for the elements of output %s have different bounds",
                                   parameter->name);
    }
    return WF_OK;
}

static bool is_identical(const wf_buffer *a, const wf_buffer *b)
{
    bool same = a->rank == b->rank && a->type == b->type;
    int64_t offset = 0;
    for (int d = 0; same && d < a->rank; d++) {
        same = a->dim[d].stride == b->dim[d].stride &&
               !__builtin_mul_overflow_p((int64_t)b->dim[d].min - a->dim[d].min, a->dim[d].stride, (int32_t)0);
        offset += same ? ((int64_t)b->dim[d].min - a->dim[d].min) * a->dim[d].stride : 0;
    }
    return same && (intptr_t)b->host - (intptr_t)a->host == offset * (int64_t)wf_type_size(a->type);
}

wf_status note_overlaps(const wf_pipeline *pipeline, const wf_rt_slot *values, Variant *variant)
{
    const wf_parameter *parameters = pipeline->parameters;
    for (int output = pipeline->program->parameters.count; output < pipeline->count; output++) {
        const wf_buffer *written = values[output].pointer;
        if (wf_rt_buffer_overlaps_itself(written))
            return wf_rt_set_error(WF_ERROR_ARGUMENT, "the strides of output %s make its elements overlap",
                                   parameters[output].name);
        for (int other = 0; other < output; other++) {
            if (parameters[other].kind == WF_PARAMETER_SCALAR || !wf_rt_buffers_overlap(values[other].pointer, written))
                continue;
            bool again = variant->overlaps.count && LAST(variant->overlaps).output == output;
            if (parameters[other].kind == WF_PARAMETER_OUTPUT || again || pipeline->target.arch == ARCH_INTERP)
                return wf_rt_set_error(WF_ERROR_ARGUMENT, "output %s overlaps %s %s; use another buffer",
                                       parameters[output].name, role_of(&parameters[other]), parameters[other].name);
            variant->overlaps.at[variant->overlaps.count++] =
                (Overlap){other, output, is_identical(values[other].pointer, written)};
        }
    }
    return WF_OK;
}
