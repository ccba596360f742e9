/* The values that each Func takes, and what is needed of it when all are at the root. */
#include "autoschedule/model.h"

static void find_values(Outline *outline, ModelFunc *func)
{
    for (int i = 0; i < func->source->types.count; i++)
        func->values[i] = ends_of_type(func->source->types.at[i]);
    if (func->stages.count != 1)
        return;
    EACH(axis, func->stages.at[0].axes)
        axis->reach = (Reach){ends_of_type(TYPE_INT(32)), ESTIMATED};
    trace_values(outline, &func->stages.at[0], func->values);
}

static void widen_reach(Reach *reach, Reach other)
{
    *reach = (Reach){ends_hull(reach->ends, other.ends), least_certain(reach->certainty, other.certainty)};
}

static void measure_axes(Outline *outline, ModelStage *stage)
{
    EACH(axis, stage->axes) {
        if (axis->is_pure)
            axis->reach = stage->func->dims[axis->dim];
        EACH(span, stage->source->definition.domain)
            if (span->var == axis->var)
                reach_fix(outline, &axis->reach, span->min, span->extent);
    }
}

static void measure_stage(Outline *outline, ModelStage *stage)
{
    measure_axes(outline, stage);
    stage->trace = trace_new(outline, stage, NULL, &(Unrolling){0});
    EACH(access, stage->trace->accesses)
        for (int d = 0; d < access->func->rank && !is_buffer(access->func); d++)
            widen_reach(&access->func->dims[d], access->coordinates[d].reach);
}

static int usual_first_dim(const ModelFunc *func)
{
    int first = 0;
    for (int d = 1; d < func->rank; d++) {
        double extent = breadth(func->dims[d].ends), best = breadth(func->dims[first].ends);
        if (best <= (is_buffer(func) ? MOST_CHANNELS : WIDEST_PIXEL - 1)
                ? extent > best
                : is_buffer(func) && extent > MOST_CHANNELS && func->strides[d] < func->strides[first])
            first = d;
    }
    return func->has_layout ? func->source->schedule.storage_order.at[0] : first;
}

static void measure_func(Outline *outline, ModelFunc *func)
{
    for (int d = 0; d < func->rank && !is_buffer(func); d++) {
        const DimSchedule *schedule = &func->source->schedule.dims[d];
        if (breadth(func->dims[d].ends) < 1)
            func->dims[d] = (Reach){{0, 0}, ESTIMATED};
        reach_fix(outline, &func->dims[d], schedule->bound_min.value, schedule->bound_extent.value);
    }
    for (int i = func->stages.count - 1; i >= 0; i--)
        measure_stage(outline, &func->stages.at[i]);
    func->usual_dim = usual_first_dim(func);
    /* An extern stage is taken to need as much as it gives. */
    EACH(source, func->source->external.inputs) {
        ModelFunc *input = func_called(outline, func, *source);
        for (int d = 0; d < input->rank && d < func->rank && !is_buffer(input); d++)
            widen_reach(&input->dims[d], (Reach){func->dims[d].ends, ESTIMATED});
    }
}

void outline_measure(Outline *outline)
{
    EACH(func, outline->funcs) {
        find_values(outline, *func);
        for (int d = 0; d < (*func)->rank && !is_buffer(*func); d++)
            (*func)->dims[d] = (Reach){NO_ENDS, CERTAIN};
    }
    for (int i = outline->funcs.count - 1; i >= 0; i--)
        measure_func(outline, outline->funcs.at[i]);
}
