/* The shapes of a pipeline's buffers and the values of its Params, from promises, estimates and guesses. */
#include "autoschedule/model.h"

#include <math.h>
#include <string.h>

enum { GROWTH = 256, VAST_EXTENT = 1 << 20, PARAM_GROWTH = 16, USUAL_COUNT = 8, PICTURE_SIDE = 16 };

static const wf_estimate *estimate_named(const Problem *problem, const char *name)
{
    EACH(estimate, problem->estimates)
        if (name ? estimate->name && strcmp(estimate->name, name) == 0 : !estimate->name)
            return estimate;
    return NULL;
}

static const wf_estimate *estimate_of(const Problem *problem, const ModelFunc *buffer)
{
    const wf_estimate *own = estimate_named(problem, buffer->source->name);
    return own || buffer->is_input ? own : estimate_named(problem, NULL);
}

static void estimate_param(Outline *outline, const Problem *problem, const wf_param *param, Scenario scenario)
{
    const wf_estimate *estimate = estimate_named(problem, param->name);
    Type type = param->node->type;
    double *value = NEW(outline->arena, double);
    if (estimate && isfinite(estimate->value))
        *value = estimate->value;
    else if (param->fallback)
        *value = is_float(type) ? param->fallback->real : (double)param->fallback->value;
    else
        *value = is_integer(type) ? USUAL_COUNT : 1;
    if (scenario.is_vast && is_integer(type))
        *value = (fabs(*value) + 1) * PARAM_GROWTH;
    map_put(outline->arena, &outline->params, param, value);
}

static double guessed_extent(const ModelFunc *buffer, int dim)
{
    static const double photograph[] = {1920, 1080, 3};
    const Vars *vars = &buffer->source->vars;
    if (buffer->rank == 1)
        return photograph[0] * photograph[1];
    int place = dim;
    if (buffer->rank > 2 && strcmp(vars->at[0]->name, "c") == 0 && dim < 3)
        place = (dim + 2) % 3;
    return place < COUNT_OF(photograph) ? photograph[place] : 2;
}

/* The extent of another buffer's dimension with the same Var, or failing that in the same place; or 0. */
static double borrowed_extent(const Outline *outline, const Problem *problem, const ModelFunc *buffer, int dim)
{
    double in_place = 0;
    EACH(other, outline->funcs) {
        const wf_estimate *estimate = is_buffer(*other) ? estimate_of(problem, *other) : NULL;
        for (int d = 0; estimate && d < (*other)->rank; d++) {
            if (estimate->extent[d] > 0 && (*other)->source->vars.at[d] == buffer->source->vars.at[dim])
                return estimate->extent[d];
            if (d == dim && in_place <= 0)
                in_place = estimate->extent[d];
        }
    }
    return in_place;
}

static void estimate_dims(Outline *outline, const Problem *problem, ModelFunc *buffer)
{
    const wf_estimate *estimate = estimate_of(problem, buffer);
    buffer->is_given = estimate && buffer->is_input;
    for (int d = 0; d < buffer->rank; d++) {
        double min = estimate ? estimate->min[d] : 0, extent = estimate ? estimate->extent[d] : 0;
        buffer->is_given &= extent > 0;
        extent = extent > 0 ? extent : borrowed_extent(outline, problem, buffer, d);
        extent = extent > 0 ? extent : guessed_extent(buffer, d);
        buffer->dims[d] = (Reach){{min, min + extent - 1}, ESTIMATED};
        buffer->strides[d] = estimate ? fabs((double)estimate->stride[d]) : 0;
    }
}

/* A few channels beside long rows are likely to stay so. */
static void spread_dims(ModelFunc *buffer, bool is_vast)
{
    double longest = 0;
    for (int d = 0; d < buffer->rank; d++)
        longest = greater(longest, breadth(buffer->dims[d].ends));
    for (Reach *dim = buffer->dims; dim < buffer->dims + buffer->rank; dim++) {
        double extent = breadth(dim->ends);
        if (extent <= MOST_CHANNELS && longest > PICTURE_SIDE)
            dim->certainty = buffer->is_output ? PRESUMED : ESTIMATED;
        else if (is_vast)
            dim->ends.high = dim->ends.low + greater(extent, lesser(extent * GROWTH, VAST_EXTENT)) - 1;
    }
}

static void keep_promises(Outline *outline, ModelFunc *buffer)
{
    bool has_strides = false;
    for (int d = 0; d < buffer->rank; d++) {
        const DimSchedule *promise = &buffer->source->schedule.dims[d];
        reach_fix(outline, &buffer->dims[d], promise->promised_min.value, promise->promised_extent.value);
        reach_fix(outline, &buffer->dims[d], promise->bound_min.value, promise->bound_extent.value);
        has_strides |= buffer->strides[d] > 0;
    }
    double dense = 1;
    for (int d = 0; d < buffer->rank; d++) {
        const Node *promised = buffer->source->schedule.dims[d].promised_stride.value;
        if (promised)
            buffer->strides[d] = fabs(trace_fixed(outline, promised).ends.low);
        else if (!has_strides)
            buffer->strides[d] = dense;
        dense = greater(dense, buffer->strides[d] * breadth(buffer->dims[d].ends));
    }
    for (int d = 0; d < buffer->rank; d++)
        buffer->is_packed |= buffer->strides[d] > 1 && is_within_pixel(buffer, d) &&
                             !buffer->source->schedule.dims[d].promised_stride.value;
    outline->buffer_bytes += dense * buffer->bytes;
}

void outline_estimate(Outline *outline, const Problem *problem, Scenario scenario)
{
    outline->extreme = scenario.term;
    outline->extreme_factor = scenario.factor;
    EACH(parameter, problem->context->parameters)
        if (parameter->param)
            estimate_param(outline, problem, parameter->param, scenario);
    EACH(func, outline->funcs) {
        if (!is_buffer(*func))
            continue;
        estimate_dims(outline, problem, *func);
        spread_dims(*func, scenario.is_vast);
        (*func)->is_given &= !scenario.is_vast;
    }
    EACH(func, outline->funcs)
        if (is_buffer(*func))
            keep_promises(outline, *func);
}
