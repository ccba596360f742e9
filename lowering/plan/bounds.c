#include "lowering/plan.h"

static Region region_needed(Plan *plan, const Producer *producer, bool sliding)
{
    Level *level = producer->compute;
    Region needed = empty_region(plan, producer->rank);
    EACH(use, producer->uses) {
        Region part = region_of_use(plan, level, producer, use);
        if (sliding && level->rewind && item_of(level, use->nest) == level->computed.count)
            part.used = make_and(plan->ir, part.used, past_rewind(plan->ir, level));
        merge_region(plan, &needed, part, producer->rank);
    }
    return under_ceiling(plan, needed, producer->ceiling, producer->rank);
}

static void apply_bound(Plan *plan, Producer *producer, Region *region, int d)
{
    Ir *ir = plan->ir;
    const DimSchedule *schedule = &producer->func->schedule.dims[d];
    const Node *extent = setting_value(plan, schedule->bound_extent), *min = setting_value(plan, schedule->bound_min);
    Interval needed = region->dims[d];
    if (!extent || (!min && (producer->exact_dims >> d & 1)))
        return;
    min = min ? min : needed.min;
    Interval bound = interval_between(min, make_with(ir, OP_SUB, make_add(ir, min, extent), 1));
    const char *message =
        arena_format(plan->arena, "%s is needed from {} to {} in %s, but the schedule bounds it from {} to {}",
                     producer->func->name, dim_name(producer->func, d));
    const Node *covers = make_and(ir, make_le(ir, bound.min, needed.min), make_le(ir, needed.max, bound.max));
    add_check(plan, &producer->checks, region->used,
              new_check(plan, covers, WF_ERROR_BOUNDS, schedule->bound_extent.site, message,
                        KIDS(needed.min, needed.max, bound.min, bound.max)));
    region->dims[d] = bound;
}

static void apply_alignment(Plan *plan, const Producer *producer, Interval *interval, int d)
{
    Ir *ir = plan->ir;
    const DimSchedule *schedule = &producer->func->schedule.dims[d];
    const Node *modulus = setting_value(plan, schedule->align_modulus);
    if (!modulus)
        return;
    modulus = make_max(ir, modulus, make_index(ir, 1));
    const Node *remainder = setting_value(plan, schedule->align_remainder);
    const Node *last = aligned_down(ir, interval->max, modulus, remainder);
    *interval = interval_between(aligned_down(ir, interval->min, modulus, remainder),
                                 make_with(ir, OP_SUB, make_add(ir, last, modulus), 1));
}

static void mark_changed_dims(Producer *producer, const Interval *before, const Interval *after)
{
    for (int d = 0; before && d < producer->rank; d++)
        if (before[d].min != after[d].min || before[d].max != after[d].max)
            producer->exact_dims |= 1U << d;
}

/* Outer levels have already counted on the earlier region, so one that is inferred again must not grow by itself. */
static void infer_wanted(Plan *plan, Producer *producer, Region needed)
{
    if (is_output(producer)) {
        producer->wanted = output_region(plan, producer);
        return;
    }
    uint32_t unchanged = ~producer->exact_dims;
    mark_changed_dims(producer, producer->needed_dims, needed.dims);
    for (int d = 0; d < producer->rank; d++)
        if (((producer->exact_dims & unchanged) >> d & 1) && producer->func->schedule.dims[d].bound_extent.value)
            check_up_front(plan, &producer->checks);
    producer->needed_dims = needed.dims;
    producer->checks.count = 0;
    producer->wanted = copy_region(plan, needed, producer->rank);
    for (int d = 0; d < producer->rank && !is_input(producer); d++) {
        apply_bound(plan, producer, &producer->wanted, d);
        apply_alignment(plan, producer, &producer->wanted.dims[d], d);
    }
}

/* From the last stage back: each must leave what is wanted in the end, and what the later ones read. */
static Region infer_stages(Plan *plan, Producer *producer, Region after)
{
    int rank = producer->rank;
    Region touched = copy_region(plan, after, rank), before = copy_region(plan, after, rank);
    for (int i = producer->nests.count - 1; i >= 0; i--) {
        Nest *nest = producer->nests.at[i];
        build_loops(plan, nest, after);
        if (nest->index > 0) {
            const Node *written = make_slots(plan->ir, nest->body.coordinates.at, rank);
            merge_region(plan, &touched, region_reached(plan, producer->compute, nest, &(Nodes){&written, 1, 1}, rank),
                         rank);
            merge_region(plan, &before, region_reached(plan, producer->compute, nest, &nest->own_calls, rank), rank);
        } else {
            merge_region(plan, &touched, nest->region, rank);
        }
        if (i > 0 && producer->nests.at[i - 1]->index != nest->index)
            after = under_ceiling(plan, copy_region(plan, before, rank), producer->nests.at[i - 1]->ceiling, rank);
    }
    return touched;
}

static void infer_producer(Plan *plan, Producer *producer, const Level *from, bool sliding)
{
    int rank = producer->rank;
    if (sliding && producer->slides) {
        mark_changed_dims(producer, producer->wanted.dims, producer->fresh.dims);
        producer->touched = infer_stages(plan, producer, producer->fresh);
        return;
    }
    Region needed = region_needed(plan, producer, sliding);
    infer_wanted(plan, producer, needed);
    producer->touched = infer_stages(plan, producer, producer->wanted);
    if (is_output(producer))
        merge_region(plan, &producer->touched, needed, rank);
    if (producer->store->depth >= from->depth)
        producer->stored = region_seen_from(plan, producer->store, producer->compute, producer->touched, rank);
}

void infer_within(Plan *plan, Level *level, bool sliding)
{
    EACH(producer, plan->producers)
        if (is_within((*producer)->compute, level))
            infer_producer(plan, *producer, level, sliding);
}

void plan_bounds(Plan *plan)
{
    find_ceilings(plan);
    infer_within(plan, &plan->root, false);
}
