/* A `where` or a guard narrows a stage's box in ways that can be lost when an inner region is bounded over the loops
 * around it, so a schedule could ask more of an input than computing at the root does. The general variant therefore
 * keeps each region inside the one that the root would have. The fast one does without the clamps, and leaves such runs
 * to it. */
#include "lowering/plan.h"

static Region ceiling_of_uses(Plan *plan, const Producer *producer)
{
    Region all = empty_region(plan, producer->rank);
    EACH(use, producer->uses) {
        if (!use->nest->ceiling.used)
            return (Region){0};
        merge_region(plan, &all, region_reached_from(plan, use->nest->ceiling, use->nest, &use->calls, producer->rank),
                     producer->rank);
    }
    return all;
}

static bool computes_only_what_is_needed(const Producer *producer)
{
    for (int d = 0; d < producer->rank; d++) {
        const DimSchedule *dim = &producer->func->schedule.dims[d];
        if (dim->bound_extent.value || dim->align_modulus.value)
            return false;
    }
    return producer->func->kind == FUNC_DEFINED;
}

static void find_stage_ceilings(Plan *plan, Producer *producer, Region after)
{
    int rank = producer->rank;
    Region before = copy_region(plan, after, rank);
    for (int i = producer->nests.count - 1; i >= 0; i--) {
        Nest *nest = producer->nests.at[i];
        nest->ceiling = after;
        merge_region(plan, &before, region_reached_from(plan, after, nest, &nest->own_calls, rank), rank);
        if (i > 0 && producer->nests.at[i - 1]->index != nest->index)
            after = copy_region(plan, before, rank);
    }
}

void find_ceilings(Plan *plan)
{
    if (is_fast(plan))
        return;
    EACH(item, plan->producers) {
        Producer *producer = *item;
        producer->ceiling = ceiling_of_uses(plan, producer);
        if (is_output(producer) && producer->func->kind == FUNC_DEFINED)
            find_stage_ceilings(plan, producer, output_region(plan, producer));
        else if (producer->ceiling.used && computes_only_what_is_needed(producer))
            find_stage_ceilings(plan, producer, producer->ceiling);
    }
}

Region under_ceiling(Plan *plan, Region region, Region ceiling, int rank)
{
    Ir *ir = plan->ir;
    if (!ceiling.used)
        return region;
    region.used = make_and(ir, region.used, ceiling.used);
    for (int d = 0; d < rank; d++) {
        Interval *dim = &region.dims[d], most = ceiling.dims[d];
        if (dim->min != most.min || dim->max != most.max)
            *dim = interval_between(make_clamp(ir, dim->min, most.min, most.max),
                                    make_clamp(ir, dim->max, most.min, most.max));
    }
    return region;
}
