/* An output that cannot stay in the cache is written past it, which saves reading each line first. That pays only for
 * long, aligned runs of stores. */
#include "lowering/plan/streaming.h"

#include "lowering/plan/loops.h"
#include "lowering/plan/placement.h"

enum {
    CACHED_BYTES = 32 << 20, /* of all buffers together */
    SHORTEST_RUN = 512,      /* bytes */
    MOST_RUNS = 6,           /* that are written side by side; a core combines writes to only so many lines */
    WIDEST_PIXEL = 8
};

const Node *outgrows_cache(Plan *plan, int argument_count)
{
    Ir *ir = plan->ir;
    const Node *total = make_index(ir, 0);
    for (const BufferArgument *argument = plan->arguments; argument < plan->arguments + argument_count; argument++) {
        const Node *bytes = make_index(ir, argument->func ? type_bytes(buffer_of(argument->handle)->element) : 0);
        for (int d = 0; argument->func && d < argument->func->vars.count; d++)
            bytes = make_with(ir, OP_MIN, make_mul(ir, bytes, argument->extents[d]), INT32_MAX);
        total = make_with(ir, OP_MIN, make_add(ir, total, bytes), INT32_MAX);
    }
    return make_lt(ir, make_index(ir, CACHED_BYTES), total);
}

static int origin_of(const wf_stage *stage, int axis)
{
    for (int i = stage->splits.count - 1; i >= 0; i--)
        if (!stage->splits.at[i].is_fuse && (stage->splits.at[i].inner == axis || stage->splits.at[i].outer == axis))
            axis = stage->splits.at[i].whole;
    return pure_dimension(stage, &stage->axes.at[axis]);
}

static const Split *split_making(const wf_stage *stage, int inner)
{
    EACH(split, stage->splits)
        if (!split->is_fuse && split->inner == inner)
            return split;
    return NULL;
}

/* The split of the vectorized loop, if its outer half is the innermost loop that is not unrolled. */
static const Split *row_split(const Nest *nest, const Node *const *strides)
{
    const wf_stage *stage = nest->stage;
    const Split *split = NULL;
    int64_t runs = 1;
    EACH(axis, stage->loops) {
        LoopKind kind = stage->axes.at[*axis].kind;
        int dim = origin_of(stage, *axis);
        if (kind == LOOP_VECTORIZED && !split)
            split = split_making(stage, *axis);
        else if (kind != LOOP_UNROLLED)
            return split && split->outer == *axis && kind == LOOP_SERIAL && runs <= MOST_RUNS ? split : NULL;
        else if (runs <= MOST_RUNS && (dim < 0 || !is_value(strides[dim], 1)))
            runs *= is_const(nest->extents[*axis]) ? nest->extents[*axis]->value : MOST_RUNS + 1;
    }
    return NULL;
}

static bool hosts_inside(const Nest *nest, const Axis *loop)
{
    bool inside = false, hosts = false;
    EACH(level, nest->levels) {
        inside |= (*level)->axis == loop;
        hosts |= inside && (*level)->computed.count;
    }
    return hosts;
}

void plan_streaming(Plan *plan, Nest *nest)
{
    const Producer *producer = nest->producer;
    const wf_func *func = producer->func;
    bool asked = func->schedule.stream_stores.is_set && func->stages.count == 1 && !LAST(nest->levels)->on_device;
    nest->streams = asked;
    if (!is_output(producer) || !is_fast(plan) || plan->target->gpu || func->stages.count > 1 ||
        (producer->uses.count && !asked))
        return;
    const Node *const *strides = plan->arguments[producer->argument].array.strides;
    const Split *split = row_split(nest, strides);
    int dim = split ? origin_of(nest->stage, split->inner) : -1;
    if (dim < 0 || !is_const(strides[dim]) || strides[dim]->value < 1 || strides[dim]->value > WIDEST_PIXEL)
        return;
    const Node *row = nest->extents[split->whole];
    if (is_const(row) && row->value * strides[dim]->value * type_bytes(func->types.at[0]) < SHORTEST_RUN)
        return;
    nest->streams = true;
    bool may_move =
        nest->stage->axes.at[split->whole].root && nest->edges[split - nest->stage->splits.at] == EDGE_SHIFT &&
        !func->schedule.dims[dim].align_modulus.value && !hosts_inside(nest, &nest->stage->axes.at[split->outer]);
    nest->aligned_split = may_move && is_value(strides[dim], 1) && !is_const(row) ? split : NULL;
}

const Node *misalignment(Plan *plan, const Nest *nest, const Node *const *first)
{
    Ir *ir = plan->ir;
    const BufferArgument *argument = &plan->arguments[nest->producer->argument];
    const Node *lanes = nest->extents[nest->aligned_split->inner];
    const Node *address = make_cast(ir, TYPE_INDEX, make_cast(ir, TYPE_INT(64), argument->handle));
    const Node *element = make_with(ir, OP_DIV, address, type_bytes(buffer_of(argument->handle)->element));
    for (int d = 0; d < nest->producer->rank; d++)
        element =
            make_add(ir, element, make_mul(ir, make_sub(ir, first[d], argument->mins[d]), argument->array.strides[d]));
    const Node *when = buffer_of(argument->handle)->streams_when;
    return when ? make_select(ir, when, make_mod(ir, element, lanes), make_index(ir, 0)) : make_mod(ir, element, lanes);
}
