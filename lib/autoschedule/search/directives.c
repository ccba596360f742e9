#include "autoschedule/search.h"

#include "lang/analysis.h"
#include "lang/builtins.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The directives on one stage's loops, and the loops that they make. */
typedef struct Chain {
    Writer *writer;
    Arena *arena;
    const ModelNest *nest;
    bool is_general; /* for the runs that a specialization does not take */
    Values loops;    /* as they stand, innermost first */
    Values inside;   /* the one that is vectorized, if any, and then those that are unrolled */
} Chain;

static Value axis_var(const ModelNest *nest, int axis)
{
    return wf_expr_var(nest->stage->axes.at[axis].loop);
}

static bool is_same_loop(Value a, Value b)
{
    return value_as_var(a) == value_as_var(b);
}

/* An RDom's Vars keep their first names when a later RDom takes its name. */
static const char *spelling_of(Arena *arena, Value loop)
{
    const wf_var *var = value_as_var(loop);
    for (int i = 0; var->rdom && i < var->rdom->spans.count; i++)
        if (var->rdom->spans.at[i].var == var)
            return var->rdom->spans.count == 1 ? var->rdom->name : rdom_var_name(arena, var->rdom, i);
    return var->name;
}

/* A piece of an axis, which is none of the stage's other loops. */
static Value piece_var(const Writer *writer, const ModelNest *nest, int axis, char letter)
{
    enum { LONGEST = 90 };
    Arena *arena = writer->scheduler->arena;
    const char *name = spelling_of(arena, writer_original(writer, axis_var(nest, axis)));
    bool is_plain = strlen(name) < LONGEST;
    for (const char *at = name; *at; at++)
        is_plain &= isalpha((unsigned char)*at) != 0;
    return writer_new_loop(writer, is_plain ? arena_format(arena, "%s%c", name, letter)
                                            : arena_format(arena, "%.*s_%d%c", LONGEST, name, axis, letter));
}

static bool has_inner_loop(const ModelNest *nest, int loop)
{
    for (int i = loop + 1; i < nest->loop_count; i++)
        if (nest->loops[i].axis == nest->loops[loop].axis)
            return true;
    return false;
}

static Value loop_var(const Writer *writer, const ModelNest *nest, int loop)
{
    int axis = nest->loops[loop].axis;
    return has_inner_loop(nest, loop) ? piece_var(writer, nest, axis, 'o') : axis_var(nest, axis);
}

static void write_list(Writer *writer, const char *directive, Values operands)
{
    if (operands.count)
        writer_add(writer, directive, operands.at, operands.count);
}

static void split(Chain *chain, int axis, Value whole, Value outer, Value inner, double factor)
{
    /* A tail that shifted inwards would lose the alignment. */
    bool is_guarded = !chain->is_general && chain->nest->trace->aligns >> axis & 1;
    Value guard = {.kind_ = VALUE_WORD, .detail_ = WORD_GUARD_WITH_IF};
    writer_add(chain->writer, "split", (Value[]){whole, outer, inner, wf_expr_int(llrint(factor)), guard},
               4 + is_guarded);
    PUSH(chain->arena, chain->loops, whole);
    int place = chain->loops.count - 1;
    for (; !is_same_loop(chain->loops.at[place - 1], whole); place--)
        chain->loops.at[place] = chain->loops.at[place - 1];
    chain->loops.at[place] = outer;
    chain->loops.at[place - 1] = inner;
}

/* Without the specialization, unrolling for its sake would only make more code. */
static int copies_written(const Chain *chain, int axis)
{
    const ModelNest *nest = chain->nest;
    bool is_presumed = nest->trace->aligns >> axis & 1 ||
                       (nest->unrolling.whole >> axis & 1 && nest->stage->axes.at[axis].reach.certainty == PRESUMED);
    return chain->is_general && is_presumed ? 1 : copies_along(&nest->unrolling, axis);
}

static Value inside_piece(Chain *chain, int axis, char letter)
{
    PUSH(chain->arena, chain->inside, piece_var(chain->writer, chain->nest, axis, letter));
    return LAST(chain->inside);
}

static void split_vectors(Chain *chain, int axis)
{
    const ModelNest *nest = chain->nest;
    Value whole = axis_var(nest, axis), inner = inside_piece(chain, axis, 'i');
    int phases = copies_written(chain, axis);
    split(chain, axis, whole, whole, inner, nest->lanes * nest->vectors * phases);
    if (phases > 1)
        split(chain, axis, inner, inner, inside_piece(chain, axis, 'p'), phases);
    if (nest->vectors > 1)
        split(chain, axis, inner, inside_piece(chain, axis, 'v'), inner, nest->lanes);
}

static void split_copies(Chain *chain, int axis)
{
    const ModelNest *nest = chain->nest;
    Value whole = axis_var(nest, axis);
    int copies = copies_written(chain, axis);
    if (nest->stage->axes.at[axis].dim < 0 && nest->unrolling.whole >> axis & 1)
        PUSH(chain->arena, chain->inside, whole);
    else if (copies > 1)
        split(chain, axis, whole, whole, inside_piece(chain, axis, 'i'), copies);
}

static void split_all(Chain *chain)
{
    const ModelNest *nest = chain->nest;
    const ModelStage *stage = nest->stage;
    for (int loop = nest->loop_count - 1; loop >= 0; loop--) {
        int axis = nest->loops[loop].axis;
        double span = nest->loops[loop].span;
        /* A block has as many threads where each makes fewer copies. */
        if (chain->writer->scheduler->hardware.is_gpu)
            span = span / copies_along(&nest->unrolling, axis) * copies_written(chain, axis);
        if (has_inner_loop(nest, loop))
            split(chain, axis, axis_var(nest, axis), loop_var(chain->writer, nest, loop), axis_var(nest, axis), span);
    }
    if (nest->vector_axis >= 0)
        split_vectors(chain, nest->vector_axis);
    for (int is_domain = 0; is_domain < 2; is_domain++)
        for (int axis = 0; axis < stage->axes.count; axis++)
            if (axis != nest->vector_axis && (stage->axes.at[axis].dim < 0) == is_domain)
                split_copies(chain, axis);
}

static void reorder(Chain *chain)
{
    Values wanted = chain->inside;
    UNSHARE(chain->arena, wanted);
    for (int loop = chain->nest->loop_count - 1; loop >= 0; loop--)
        PUSH(chain->arena, wanted, loop_var(chain->writer, chain->nest, loop));
    while (wanted.count && is_same_loop(LAST(wanted), chain->loops.at[wanted.count - 1]))
        wanted.count--;
    write_list(chain->writer, "reorder", wanted);
}

static void set_kinds(Chain *chain)
{
    const ModelNest *nest = chain->nest;
    Writer *writer = chain->writer;
    bool is_gpu = writer->scheduler->hardware.is_gpu;
    EACH(loop, chain->inside)
        WRITE(writer, loop == chain->inside.at && nest->vector_axis >= 0 ? "vectorize" : "unroll", *loop);
    Values threads = {0};
    for (int loop = nest->loop_count - 1; loop >= 0; loop--)
        if (nest->loops[loop].role == ROLE_THREAD)
            PUSH(chain->arena, threads, loop_var(writer, nest, loop));
    write_list(writer, "gpu_threads", threads);
    if (!nest->tile_loops) {
        if (is_gpu && !nest->producer->level->host)
            writer_add(writer, "gpu_single_thread", NULL, 0);
        return;
    }
    Value task = loop_var(writer, nest, nest->tile_loops - 1);
    for (int loop = nest->tile_loops - 2; loop >= 0; loop--) {
        Value fused = writer_new_loop(writer, "task");
        WRITE(writer, "fuse", task, loop_var(writer, nest, loop), fused);
        task = fused;
    }
    WRITE(writer, is_gpu ? "gpu_blocks" : "parallel", task);
}

/* Whether vectorize(x, lanes) says all that there is to say. */
static bool is_only_vectorized(const ModelNest *nest)
{
    const wf_stage *stage = nest->stage->source;
    bool is_plain = nest->vector_axis >= 0 && block_along(nest, nest->vector_axis) == nest->lanes &&
                    !nest->tile_loops && nest->loop_count == nest->stage->axes.count;
    for (int loop = 0; is_plain && loop < nest->loop_count; loop++) {
        int axis = nest->loops[loop].axis, place = nest->loop_count - 1 - loop;
        is_plain = stage_root_axis(stage, nest->stage->axes.at[axis].var) == stage->loops.at[place] &&
                   (place ? block_along(nest, axis) == 1 : axis == nest->vector_axis);
    }
    return is_plain;
}

static void write_loops(Writer *writer, const ModelNest *nest, bool is_general)
{
    const wf_stage *stage = nest->stage->source;
    if (is_only_vectorized(nest)) {
        WRITE(writer, "vectorize", axis_var(nest, nest->vector_axis), wf_expr_int(nest->lanes));
        return;
    }
    Chain chain = {writer, writer->scheduler->arena, nest, .is_general = is_general};
    EACH(loop, stage->loops)
        PUSH(chain.arena, chain.loops, wf_expr_var(stage->axes.at[*loop].var));
    split_all(&chain);
    reorder(&chain);
    set_kinds(&chain);
}

/* The condition, which may be null, and that this part of the buffer's shape has that value. */
static const Node *with_fact(const Writer *writer, const Node *condition, const ModelFunc *buffer, Op op, int dim,
                             double value)
{
    Ir *ir = &writer->scheduler->own.ir;
    const wf_func *original = wf_expr_as_func(writer_original(writer, wf_expr_func(buffer->source)));
    const Node *shape = node_make(ir, op, TYPE_INT(op == OP_DIM_STRIDE ? 64 : 32), dim, original, NULL, 0);
    const Node *fact = operation(ir, OP_EQ, KIDS(shape, node_int(ir, shape->type, llrint(value))));
    return condition ? operation(ir, OP_AND, KIDS(condition, fact)) : fact;
}

/* That channels and packed pixels are as the estimates say, and that the nest's output starts where they say. */
static const Node *presumption(const Writer *writer, const Outline *outline, const ModelNest *nest)
{
    const Node *condition = NULL;
    EACH(item, outline->funcs) {
        const ModelFunc *buffer = *item;
        for (int d = 0; is_buffer(buffer) && d < buffer->rank; d++) {
            Reach dim = buffer->dims[d];
            bool is_aligned = false;
            EACH_AXIS(axis, buffer == nest->stage->func ? nest->trace->aligns : 0)
                is_aligned |= nest->stage->axes.at[axis].dim == d;
            bool is_packed = buffer->is_packed && is_within_pixel(buffer, d);
            bool is_channel = dim.certainty == PRESUMED || (is_packed && breadth(dim.ends) <= WIDEST_PIXEL);
            if (is_channel || is_aligned)
                condition = with_fact(writer, condition, buffer, OP_DIM_MIN, d, dim.ends.low);
            if (is_channel)
                condition = with_fact(writer, condition, buffer, OP_DIM_EXTENT, d, breadth(dim.ends));
            if (is_packed && (d || buffer->strides[d] != 1))
                condition = with_fact(writer, condition, buffer, OP_DIM_STRIDE, d, buffer->strides[d]);
        }
    }
    return condition;
}

/* Says whether the nest has one. */
static bool write_specialization(Writer *writer, const Outline *outline, const ModelNest *nest)
{
    const Node *condition = nest->is_ours && nest->presumes ? presumption(writer, outline, nest) : NULL;
    if (!condition)
        return false;
    writer->subject = stage_operand(nest->stage);
    WRITE(writer, "specialize", node_value(&writer->scheduler->own, condition));
    wf_stage *general = (wf_stage *)nest->stage->source, *special = NEW(writer->scheduler->arena, wf_stage);
    *special = (wf_stage){general->func, general->index, .general = general};
    writer_continue_with(writer, wf_expr_stage(special));
    write_loops(writer, nest, false);
    return true;
}

static void write_place(Writer *writer, const char *at_loop, const char *at_root, const ModelLevel *level)
{
    const ModelNest *host = level->host;
    if (!host)
        writer_add(writer, at_root, NULL, 0);
    else if (level->loops == host->tile_loops && level->loops > 1)
        WRITE(writer, at_loop, stage_operand(host->stage), writer_new_loop(writer, "task"));
    else
        WRITE(writer, at_loop, stage_operand(host->stage), loop_var(writer, host, level->loops - 1));
}

static void write_placement(Writer *writer, const ModelProducer *producer)
{
    const ModelFunc *func = producer->func;
    writer->subject = wf_expr_func(func->source);
    if (producer->sliding_dim >= 0)
        write_place(writer, "store_at", "store_root", producer->level->parent);
    if (!func->is_placed)
        write_place(writer, "compute_at", "compute_root", producer->level);
    bool is_ours = !is_buffer(func) && !func->has_layout;
    EACH(stage, func->stages)
        is_ours &= !stage->is_scheduled;
    Values order = {0};
    for (int i = 0; is_ours && i < func->rank; i++)
        PUSH(writer->scheduler->arena, order, wf_expr_var(func->source->vars.at[producer->order[i]]));
    while (order.count && producer->order[order.count - 1] == order.count - 1)
        order.count--;
    write_list(writer, "reorder_storage", order);
}

static void write_func(Writer *writer, const Forecast *forecast, const ModelProducer *producer)
{
    if (!producer->func->stages.count)
        write_placement(writer, producer);
    EACH(stage, producer->func->stages) {
        const ModelNest *nest = &forecast->nests[stage->number];
        bool is_specialized = write_specialization(writer, forecast->outline, nest);
        if (!stage->source->index)
            write_placement(writer, producer);
        writer->subject = stage_operand(stage);
        if (nest->is_ours)
            write_loops(writer, nest, is_specialized);
    }
}

void write_choices(Writer *writer, const Forecast *forecast)
{
    const Outline *outline = forecast->outline;
    const Schedule *applied = &outline->context->schedule;
    for (int i = writer->scheduler->users->schedule.count; i < applied->count; i++) {
        const Directive *directive = &applied->at[i];
        const ModelFunc *made = map_get(&outline->func_of, directive->result.as_.pointer_);
        if (made && made->is_spare && !producer_of(forecast, made)->is_stored)
            continue;
        writer->subject = directive->operands.at[0];
        writer_add(writer, directive->builtin->name, directive->operands.at + 1, directive->operands.count - 1);
        writer_continue_with(writer, writer_original(writer, directive->result));
    }
    for (int i = outline->funcs.count - 1; i >= 0; i--)
        if (!outline->funcs.at[i]->is_input && forecast->producers[i].is_stored)
            write_func(writer, forecast, &forecast->producers[i]);
}
