/* An output that cannot stay in the cache is written past it, which saves reading each line first. That pays only for
 * long, aligned runs of stores. */
#include "lowering/plan.h"

enum {
    CACHED_BYTES = 32 << 20, /* of all buffers together */
    SHORTEST_RUN = 512,      /* bytes */
    MOST_RUNS = 2,           /* that are written side by side; a core combines writes to only so many lines */
    WIDEST_PIXEL = 8,
    CACHE_LINE = 64
};

static const Node *outgrows_cache(Plan *plan, int argument_count)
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

/* A line that gets both plain and streamed stores, as a ragged edge's would, costs more than a row saves. */
static const Node *has_whole_lines(Ir *ir, const BufferArgument *output)
{
    int bytes = type_bytes(buffer_of(output->handle)->element);
    const Node *address = make_cast(ir, TYPE_INDEX, make_cast(ir, TYPE_INT(64), output->handle));
    const Node *whole = make_with(ir, OP_EQ, make_with(ir, OP_MOD, address, CACHE_LINE), 0);
    for (int d = 0; d < output->func->vars.count; d++) {
        const Node *stride = output->array.strides[d], *extent = output->extents[d];
        bool in_row = is_const(stride) && stride->value <= WIDEST_PIXEL;
        const Node *step = make_with(ir, OP_MUL, in_row ? make_mul(ir, stride, extent) : stride, bytes);
        if (!in_row || extent->range.max > WIDEST_PIXEL)
            whole = make_and(ir, whole, make_with(ir, OP_EQ, make_with(ir, OP_MOD, step, CACHE_LINE), 0));
    }
    return whole;
}

void decide_streaming(Plan *plan, int argument_count)
{
    const Node *is_large = outgrows_cache(plan, argument_count);
    for (const BufferArgument *argument = plan->arguments; argument < plan->arguments + argument_count; argument++) {
        const Node *when = argument->func ? buffer_of(argument->handle)->streams_when : NULL;
        if (when)
            PUSH(plan->arena, plan->prologue,
                 make_let(plan->ir, when, make_and(plan->ir, is_large, has_whole_lines(plan->ir, argument))));
    }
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

void plan_streaming(Plan *plan, Nest *nest)
{
    const Producer *producer = nest->producer;
    const wf_func *func = producer->func;
    bool asked = func->schedule.stream_stores.is_set && func->stages.count == 1 && !LAST(nest->levels)->on_device;
    nest->streams = asked;
    if (!is_output(producer) || !producer->rank || !is_fast(plan) || plan->target->gpu || func->stages.count > 1 ||
        (producer->uses.count && !asked))
        return;
    const Node *const *strides = plan->arguments[producer->argument].array.strides;
    const Split *split = row_split(nest, strides);
    int dim = split ? origin_of(nest->stage, split->inner) : -1;
    if (dim < 0 || !is_const(strides[dim]) || strides[dim]->value < 1 || strides[dim]->value > WIDEST_PIXEL)
        return;
    const Node *row = nest->extents[split->whole];
    nest->streams = !is_const(row) || row->value * strides[dim]->value * type_bytes(func->types.at[0]) >= SHORTEST_RUN;
}
