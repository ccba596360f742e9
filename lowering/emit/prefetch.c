/* Prefetches: a cache line at a time over what a later iteration will read. */
#include "lowering/emit.h"

enum { CACHE_LINE = 64, MOST_LINES = 4096 /* along one dimension; a cache would not keep more */ };

static const Node *emit_box(Plan *plan, const Level *level, const Producer *producer, Region region, wf_site site)
{
    Ir *ir = plan->ir;
    const Node *coordinates[WF_MAX_RANK], *counters[WF_MAX_RANK];
    const Array *array = &producer->storage.arrays[0];
    for (int i = 0; i < producer->rank; i++) {
        int d = producer->func->schedule.storage_order.at[i];
        int step = is_value(array->strides[d], 1) ? CACHE_LINE / type_bytes(buffer_of(array->pointers[0])->element) : 1;
        const Node *steps = make_with(ir, OP_DIV, make_sub(ir, region.dims[d].max, region.dims[d].min), step);
        Loop loop = {.func = producer->func->name,
                     .name = "prefetch",
                     .depth = level->depth + producer->rank - i,
                     .site = site,
                     .never_partition = true};
        counters[i] = make_counter(ir, loop, make_index(ir, 0), make_with(ir, OP_MIN, steps, MOST_LINES - 1));
        coordinates[d] = make_add(ir, region.dims[d].min, make_with(ir, OP_MUL, counters[i], step));
    }
    const Node *address = make_address(ir, array->pointers[0], element_index(plan, producer, 0, coordinates));
    const Node *statement = make_op(ir, OP_PREFETCH, TYPE_VOID, 0, NULL, KIDS(address));
    for (int i = 0; i < producer->rank; i++)
        statement = make_for(ir, counters[i], statement);
    return make_if(ir, region.used, statement);
}

static const Node *emit_prefetch(Plan *plan, Level *level, const Prefetch *prefetch, const Producer *producer)
{
    Ir *ir = plan->ir;
    Region region = empty_region(plan, producer->rank);
    EACH(use, producer->uses)
        if (is_within(LAST(use->nest->levels), level))
            merge_region(plan, &region, region_of_use(plan, level, producer, use), producer->rank);
    const Level *from = level;
    while (from->axis && from->axis->var != prefetch->from)
        from = from->parent;
    for (int d = 0; from->counter && d < producer->rank; d++) {
        const Node *later = make_add(ir, from->counter, algebra_lift(&plan->algebra, prefetch->distance));
        Interval *dim = &region.dims[d];
        const Node *min = substitute_node(ir, dim->min, from->counter, later);
        *dim = interval_between(min, make_add(ir, min, make_sub(ir, dim->max, dim->min)));
    }
    return emit_box(plan, level, producer, region, prefetch->site);
}

/* Only storage that is there before the iteration starts can be fetched. */
static bool is_in_place(const Producer *producer, const Level *level)
{
    return producer->argument >= 0 ||
           (producer->store != level && is_within(level, producer->store) && !producer->ring && !producer->thread);
}

const Node *emit_prefetches(Plan *plan, const Level *level)
{
    Nodes statements = {0};
    for (int i = 0; level->axis && i < level->nest->stage->prefetches.count; i++) {
        const Prefetch *prefetch = &level->nest->stage->prefetches.at[i];
        EACH(producer, plan->producers)
            if (prefetch->at == level->axis->var && (*producer)->func == prefetch->func &&
                is_in_place(*producer, level))
                PUSH(plan->arena, statements, emit_prefetch(plan, (Level *)level, prefetch, *producer));
    }
    return make_block(plan->ir, statements.at, statements.count);
}
