/* The values that each Func takes, and what is needed of it when all are at the root. */
#include "autoschedule/trace.h"

static void find_values(Outline *outline, Member *member)
{
    for (int i = 0; i < member->func->types.count; i++)
        member->values[i] = ends_of_type(member->func->types.at[i]);
    if (member->steps.count != 1)
        return;
    EACH(track, member->steps.at[0].tracks)
        track->reach = (Reach){ends_of_type(TYPE_INT(32)), ESTIMATED};
    trace_values(outline, &member->steps.at[0], member->values);
}

static void widen_reach(Reach *reach, Reach other)
{
    *reach = (Reach){ends_hull(reach->ends, other.ends), least_certain(reach->certainty, other.certainty)};
}

static void measure_tracks(Outline *outline, Step *step)
{
    EACH(track, step->tracks) {
        if (track->is_pure)
            track->reach = step->member->dims[track->dim];
        EACH(span, step->stage->definition.domain)
            if (span->var == track->var)
                reach_fix(outline, &track->reach, span->min, span->extent);
    }
}

static void measure_step(Outline *outline, Step *step)
{
    measure_tracks(outline, step);
    step->trace = trace_new(outline, step, NULL, &(Unrolling){0});
    EACH(access, step->trace->accesses)
        for (int d = 0; d < access->member->rank && !is_buffer(access->member); d++)
            widen_reach(&access->member->dims[d], access->coordinates[d].reach);
}

static int usual_first_dim(const Member *member)
{
    int first = 0;
    for (int d = 1; d < member->rank; d++) {
        double extent = breadth(member->dims[d].ends), best = breadth(member->dims[first].ends);
        if (best <= (is_buffer(member) ? MOST_CHANNELS : WIDEST_PIXEL - 1)
                ? extent > best
                : is_buffer(member) && extent > MOST_CHANNELS && member->strides[d] < member->strides[first])
            first = d;
    }
    return member->has_layout ? member->func->schedule.storage_order.at[0] : first;
}

static void measure_member(Outline *outline, Member *member)
{
    for (int d = 0; d < member->rank && !is_buffer(member); d++) {
        const DimSchedule *schedule = &member->func->schedule.dims[d];
        if (breadth(member->dims[d].ends) < 1)
            member->dims[d] = (Reach){{0, 0}, ESTIMATED};
        reach_fix(outline, &member->dims[d], schedule->bound_min.value, schedule->bound_extent.value);
    }
    for (int i = member->steps.count - 1; i >= 0; i--)
        measure_step(outline, &member->steps.at[i]);
    member->usual_dim = usual_first_dim(member);
    /* An extern stage is taken to need as much as it gives. */
    EACH(func, member->func->external.inputs) {
        Member *input = member_called(outline, member, *func);
        for (int d = 0; d < input->rank && d < member->rank && !is_buffer(input); d++)
            widen_reach(&input->dims[d], (Reach){member->dims[d].ends, ESTIMATED});
    }
}

void outline_measure(Outline *outline)
{
    EACH(member, outline->members) {
        find_values(outline, *member);
        for (int d = 0; d < (*member)->rank && !is_buffer(*member); d++)
            (*member)->dims[d] = (Reach){NO_ENDS, CERTAIN};
    }
    for (int i = outline->members.count - 1; i >= 0; i--)
        measure_member(outline, outline->members.at[i]);
}
