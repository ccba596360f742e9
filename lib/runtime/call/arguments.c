/* Checks a call's arguments against the pipeline's parameters. */
#include "runtime/buffer.h"
#include "runtime/call.h"
#include "runtime/error.h"
#include "runtime/half.h"
#include "runtime/types.h"

#include <math.h>
#include <stdio.h>
#include <weft/extern.h>

#define REFUSE(...) wf_rt_set_error(WF_ERROR_ARGUMENT, __VA_ARGS__)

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
    return parameter->kind == WF_PARAMETER_INPUT ? "input" : "output";
}

static bool read_integer(wf_type type, wf_argument argument, wf_rt_slot *value)
{
    if (argument.kind == WF_ARGUMENT_FLOAT) {
        double number = argument.as.f;
        if (!(number >= -0x1p63 && number < 0x1p64))
            return false;
        argument = number < 0 ? wf_argument_int((int64_t)number) : wf_argument_uint((uint64_t)number);
        if (number != (number < 0 ? (double)argument.as.i : (double)argument.as.u))
            return false;
    }
    value->i = argument.as.i;
    bool is_signed = type_info(type)->kind == CLASS_INT;
    uint64_t most = UINT64_MAX >> (64 - type_info(type)->bits + is_signed);
    if (argument.kind == WF_ARGUMENT_INT && argument.as.i < 0)
        return is_signed && ~argument.as.u <= most;
    return argument.as.u <= most;
}

static bool read_float(wf_type type, double number, wf_rt_slot *value)
{
    wf_scalar scalar = {.u64 = 0};
    double rounded = number;
    if (type == WF_F16)
        rounded = wf_rt_half_value(scalar.f16 = wf_rt_half_bits(number));
    else if (type == WF_F32)
        rounded = scalar.f32 = (float)number;
    else
        scalar.f64 = number;
    value->i = scalar.i64;
    return isfinite(rounded) || !isfinite(number);
}

static wf_status read_scalar(const wf_rt_parameter *parameter, wf_argument argument, wf_rt_slot *value)
{
    const char *name = parameter->about.name;
    wf_type type = parameter->about.type;
    if (argument.kind == WF_ARGUMENT_DEFAULT) {
        value->i = parameter->fallback;
        return parameter->about.has_default ? WF_OK : REFUSE("param %s has no default, and no value was given", name);
    }
    if (argument.kind != WF_ARGUMENT_INT && argument.kind != WF_ARGUMENT_UINT && argument.kind != WF_ARGUMENT_FLOAT)
        return REFUSE("param %s takes a number, but was given a buffer", name);
    double number = argument.kind == WF_ARGUMENT_INT    ? (double)argument.as.i
                    : argument.kind == WF_ARGUMENT_UINT ? (double)argument.as.u
                                                        : argument.as.f;
    bool fits = is_float_type(type) ? read_float(type, number, value) : read_integer(type, argument, value);
    return fits ? WF_OK : REFUSE("param %s is %s, which cannot hold %.15g", name, wf_type_name(type), number);
}

static wf_status read_buffer(const wf_parameter *parameter, wf_argument argument, wf_rt_slot *value)
{
    value->pointer = argument.kind == WF_ARGUMENT_BUFFER ? argument.as.buffer : NULL;
    if (argument.kind == WF_ARGUMENT_BUFFER || argument.kind == WF_ARGUMENT_DEFAULT)
        return WF_OK;
    return REFUSE("%s %s takes a buffer, but was given a number", role_of(parameter), parameter->name);
}

static wf_status refuse_count(const wf_rt_pipeline *pipeline, int count)
{
    char names[WF_RT_MESSAGE_SIZE / 2] = "";
    for (int i = 0, length = 0; i < pipeline->count && length < (int)sizeof names; i++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "",
                           pipeline->parameters[i].about.name);
    return REFUSE("the pipeline takes %d argument%s (%s), but was given %d", pipeline->count,
                  pipeline->count == 1 ? "" : "s", names, count);
}

wf_status wf_rt_read_arguments(const wf_rt_pipeline *pipeline, const wf_argument *arguments, int count,
                               wf_rt_slot *values)
{
    if (count != pipeline->count || !arguments)
        return refuse_count(pipeline, arguments ? count : 0);
    wf_status status = WF_OK;
    for (int i = 0; i < count && status == WF_OK; i++) {
        const wf_rt_parameter *parameter = &pipeline->parameters[i];
        status = parameter->about.kind == WF_PARAMETER_SCALAR
                     ? read_scalar(parameter, arguments[i], &values[i])
                     : read_buffer(&parameter->about, arguments[i], &values[i]);
    }
    return status;
}

static wf_status refuse_buffer(const wf_parameter *parameter, const wf_buffer *buffer)
{
    const char *role = role_of(parameter);
    if (!buffer)
        return wf_rt_refuse_null("%s %s was not given a buffer", role, parameter->name);
    if (buffer->type != parameter->type)
        return REFUSE("%s %s is %s, but its buffer is %s", role, parameter->name, wf_type_name(parameter->type),
                      wf_type_name(buffer->type));
    return REFUSE("%s %s has %d dimensions, but its buffer has %d", role, parameter->name, parameter->rank,
                  buffer->rank);
}

static bool same_bounds(const wf_buffer *a, const wf_buffer *b)
{
    bool same = true;
    for (int d = 0; same && d < a->rank; d++)
        same = a->dim[d].min == b->dim[d].min && a->dim[d].extent == b->dim[d].extent;
    return same;
}

wf_status wf_rt_fill_slots(wf_rt_request *request, bool is_query)
{
    static const wf_buffer absent;
    const wf_rt_pipeline *pipeline = request->pipeline;
    wf_rt_slot *slot = request->slots;
    for (int i = 0; i < pipeline->count; i++) {
        const wf_rt_parameter *parameter = &pipeline->parameters[i];
        const wf_parameter *about = &parameter->about;
        wf_rt_slot *first = slot++;
        *first = request->values[i];
        if (about->kind == WF_PARAMETER_SCALAR)
            continue;
        const wf_buffer *buffer = first->pointer;
        if (!buffer && is_query && about->kind == WF_PARAMETER_INPUT && !parameter->is_measured)
            buffer = &absent;
        else if (!buffer || buffer->type != about->type || buffer->rank != about->rank)
            return refuse_buffer(about, buffer);
        if (parameter->continues_tuple && !same_bounds(buffer, request->values[i - 1].pointer))
            return REFUSE("the buffers for the elements of output %s have different bounds", about->name);
        if (!pipeline->uses_device)
            first->pointer = buffer->host;
        for (int d = 0; d < about->rank; d++, slot += SLOTS_PER_DIMENSION) {
            slot[SLOT_MIN].i = buffer->dim[d].min;
            slot[SLOT_EXTENT].i = buffer->dim[d].extent;
            slot[SLOT_STRIDE].i = buffer->dim[d].stride;
        }
    }
    return WF_OK;
}

static bool is_identical(const wf_buffer *a, const wf_buffer *b)
{
    bool same = a->rank == b->rank && a->type == b->type;
    int64_t offset = 0;
    for (int d = 0; same && d < a->rank; d++) {
        int32_t step = 0;
        same = a->dim[d].stride == b->dim[d].stride &&
               !__builtin_mul_overflow((int64_t)b->dim[d].min - a->dim[d].min, a->dim[d].stride, &step);
        offset += step;
    }
    return same && (intptr_t)b->host - (intptr_t)a->host == offset * (int64_t)wf_type_size(a->type);
}

wf_status wf_rt_find_overlaps(wf_rt_request *request)
{
    const wf_rt_pipeline *pipeline = request->pipeline;
    for (int output = pipeline->first_output; output < pipeline->count; output++) {
        const char *name = pipeline->parameters[output].about.name;
        const wf_buffer *written = request->values[output].pointer;
        if (wf_rt_is_read_only(written))
            return REFUSE("output %s cannot be written, since its buffer is of a read-only DLPack tensor", name);
        if (wf_rt_buffer_overlaps_itself(written))
            return REFUSE("the strides of output %s make its elements overlap", name);
        int earlier = request->overlap_count;
        for (int i = 0; i < output; i++) {
            const wf_parameter *other = &pipeline->parameters[i].about;
            if (other->kind == WF_PARAMETER_SCALAR || !wf_rt_buffers_overlap(request->values[i].pointer, written))
                continue;
            if (other->kind == WF_PARAMETER_OUTPUT || request->overlap_count > earlier || pipeline->interpret)
                return REFUSE("output %s overlaps %s %s; use another buffer", name, role_of(other), other->name);
            request->overlaps[request->overlap_count++] =
                (Overlap){i, output, is_identical(request->values[i].pointer, written)};
        }
    }
    return WF_OK;
}
