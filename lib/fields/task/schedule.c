/* The schedule of updates that were given none. */
#include "lang/schedule.h"
#include "fields/queue.h"
#include "ir/node.h"

enum {
    CELLS_FOR_A_CORE = 16384, /* less than this is not worth waking a thread for */
    SPARSE_CELLS_FOR_A_CORE = 4096,
    FEWEST_PARALLEL_ITERATIONS = 16,
    STREAMS = 4,
    THREADS = 256,
    FOLDS_FOR_A_THREAD = 32
};

/* Adds a directive on the task's stage. The operands are as for the public macros. */
#define DIRECT(builder, name, ...)                                                                \
    schedule_add((builder)->arena, &(builder)->schedule, (builder)->stage->definition.site, name, \
                 WF_OPERANDS_((builder)->stage, __VA_ARGS__))

static wf_var *new_loop(const Builder *builder, const char *stem)
{
    return var_fresh(builder->context, stem);
}

static bool only_folds(const Builder *builder)
{
    bool folds = builder->purpose == TO_STORE;
    for (int i = 0; i < builder->count; i++)
        folds &= builder->items[i].update->order == ORDER_FOLD;
    return folds;
}

/* Several registers' worth, so that a fold has independent chains. */
static int64_t vector_width(const Builder *builder, const Member *members, const Node *extent)
{
    int bytes = 1;
    for (int i = 0; i < builder->count; i++)
        bytes = (int)max64(bytes, type_bytes(members[i].target->types.at[0]));
    int64_t width = (only_folds(builder) ? 4 : 2) * builder->queue->target.cpu->vector_bytes / bytes;
    while (is_const(extent) && (width > extent->value || (builder->listed && extent->value % width)))
        width /= 2;
    return width;
}

static bool scatters(const Builder *builder, const Member *members)
{
    bool found = members->update->stage->reduce_per_block && builder->purpose == TO_STORE;
    for (int i = 0; i < builder->count && builder->purpose == TO_STORE; i++)
        EACH(coordinate, members[i].definition.coordinates)
            found |= members[i].update->is_atomic &&
                     node_contains(builder->arena, *coordinate, members[i].definition.domain.at[0].var->node);
    return found;
}

static void schedule_for_cpu(Builder *builder, const Member *members)
{
    Ir *ir = builder->ir;
    wf_stage *stage = builder->stage;
    const Span *spans = stage->definition.domain.at, *outer = &LAST(stage->definition.domain);
    while (outer > spans && is_const(outer->extent) && outer->extent->value < FEWEST_PARALLEL_ITERATIONS)
        outer--;
    const Node *share = i32(ir, builder->listed ? SPARSE_CELLS_FOR_A_CORE : CELLS_FOR_A_CORE);
    for (const Span *inner = spans; inner < outer; inner++)
        share = op2(ir, OP_MAX, op2(ir, OP_DIV, share, inner->extent), i32(ir, 1));
    wf_var *piece = new_loop(builder, "piece");
    DIRECT(builder, "split", outer->var, piece, outer->var, node_value(builder->context, share));
    DIRECT(builder, "parallel", piece);
    int64_t width =
        is_const(spans->extent) && spans->extent->value < 2 ? 1 : vector_width(builder, members, spans->extent);
    if (width > 1 && !scatters(builder, members))
        DIRECT(builder, "vectorize", spans->var, width);
    /* A core that only reads has more lines on their way if it reads in several places. */
    if (outer == spans && only_folds(builder) && !scatters(builder, members) &&
        (!is_const(spans->extent) || spans->extent->value >= CELLS_FOR_A_CORE)) {
        wf_var *stream = new_loop(builder, "stream");
        DIRECT(builder, "split", spans->var, stream, spans->var, CELLS_FOR_A_CORE / STREAMS / width);
        DIRECT(builder, "reorder", stream, spans->var);
    }
}

static void give_block_threads(Builder *builder)
{
    wf_stage *stage = builder->stage;
    int64_t room = THREADS;
    DIRECT(builder, "gpu_blocks", builder->block);
    for (int a = 0; a < builder->listed->rank && a < GPU_AXES && room > 1; a++) {
        const Span *span = &stage->definition.domain.at[a];
        wf_var *thread = span->extent->value > room ? new_loop(builder, "thread") : span->var;
        if (thread != span->var)
            DIRECT(builder, "split", span->var, span->var, thread, room);
        DIRECT(builder, "gpu_threads", thread);
        room /= span->extent->value;
    }
}

static void give_range_threads(Builder *builder, int first)
{
    wf_stage *stage = builder->stage;
    const Span *spans = stage->definition.domain.at;
    wf_var *all = spans[first].var, *block = new_loop(builder, "block"), *thread = new_loop(builder, "thread");
    for (int i = first + 1; i < stage->definition.domain.count; i++)
        DIRECT(builder, "fuse", all, spans[i].var, all);
    DIRECT(builder, "split", all, block, thread, THREADS);
    if (!first && only_folds(builder)) {
        wf_var *turn = new_loop(builder, "turn");
        DIRECT(builder, "split", block, block, turn, FOLDS_FOR_A_THREAD);
        DIRECT(builder, "reorder", turn, thread);
    }
    DIRECT(builder, "gpu_blocks", block);
    DIRECT(builder, "gpu_threads", thread);
}

void schedule_by_default(Builder *builder, const Member *members)
{
    wf_stage *stage = builder->stage;
    const Update *first = members->update;
    int loops = stage->definition.domain.count;
    bool is_parallel = loops && first->is_parallel;
    if (!builder->queue->target.gpu) {
        if (is_parallel)
            schedule_for_cpu(builder, members);
        else if (first->pure_loops)
            DIRECT(builder, "parallel", LAST(stage->definition.domain).var);
    } else if (is_parallel && builder->listed) {
        give_block_threads(builder);
    } else if (is_parallel || first->pure_loops) {
        give_range_threads(builder, is_parallel ? 0 : loops - first->pure_loops);
    } else {
        schedule_add(builder->arena, &builder->schedule, stage->definition.site, "gpu_single_thread",
                     WF_OPERANDS_(stage));
    }
    schedule_apply(builder->context, builder->schedule);
}
