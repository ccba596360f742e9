/* The table of directives, and those that only set something. */
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "lang/program.h"
#include "lang/schedule.h"
#include "support/text.h"

enum { MAX_SPECIALIZATION_DEPTH = 32 };

/* Where in a struct a directive puts what it is given. */
#define IN_SCHEDULE(member) ((int)offsetof(FuncSchedule, member))
#define IN_DIM(member) ((int)offsetof(DimSchedule, member))
#define IN_STAGE(member) ((int)offsetof(wf_stage, member))

static void *member_of(const Call *call, void *whole)
{
    return (char *)whole + call->builtin->detail;
}

static wf_func *scheduled_func(const Call *call)
{
    const wf_stage *stage = wf_expr_as_stage(call->operands[0]);
    if (stage)
        refuse_call(call, "that is for a whole Func, not one stage; write %s.%s(...)", stage->func->name,
                    call->builtin->name);
    wf_func *func = as_func(call, call->operands[0]);
    if (func->kind == FUNC_INPUT)
        refuse_call(call, "an input is neither computed nor stored here; schedule a wrapper, %s.in()", func->name);
    return func;
}

static Value handle_update(Call *call)
{
    const wf_func *func = as_stage(call, call->operands[0])->func;
    if (func->stages.count == 1)
        refuse_call(call, "it has no updates");
    int index = call->count > 1 ? as_index(call, call->operands[1], func->stages.count - 1, "the update's number") : 0;
    return wf_expr_stage(func->stages.at[index + 1]);
}

static Value handle_specialize(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    const Node *condition = require_fixed(call, as_condition(call, call->operands[1]), "the condition");
    EACH(known, stage->specializations)
        if (known->condition == condition)
            return wf_expr_stage(known->stage);
    int depth = 0;
    for (const wf_stage *general = stage; general; general = general->general)
        if (++depth > MAX_SPECIALIZATION_DEPTH)
            refuse_call(call, "specializations would nest deeper than the limit of %d", MAX_SPECIALIZATION_DEPTH);
    wf_stage *special = stage_copy(stage, stage->func);
    special->general = stage;
    PUSH(call->arena, stage->specializations, (Specialization){condition, special});
    return wf_expr_stage(special);
}

static Value handle_permission(Call *call)
{
    *(bool *)member_of(call, as_stage(call, call->operands[0])) = true;
    return call->operands[0];
}

static Value handle_single_thread(Call *call)
{
    as_stage(call, call->operands[0])->gpu_single_thread = (Flag){true, call->site};
    return call->operands[0];
}

static Value handle_rfactor(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    if (call->count % 2 == 0)
        refuse_call(call, "expected pairs of a reduction loop and the Var that takes its place");
    int count = call->count / 2, *axes = NEW_ARRAY(call->arena, int, count);
    Vars vars = {0};
    for (int i = 0; i < count; i++) {
        axes[i] = stage->loops.at[existing_loop(call, stage, call->operands[2 * i + 1])];
        PUSH(call->arena, vars, loop_name(call, 2 * i + 2));
    }
    return wf_expr_func(stage_rfactor(stage, call->site, axes, vars.at, count));
}

/* A loop of another Func, which need not have been made yet. With no operands for it, the root. */
static Place place_operand(Call *call, const wf_func *placed)
{
    Place place = {.is_set = true, .site = call->site};
    if (call->count == 1)
        return place;
    place.func = as_stage(call, call->operands[1])->func;
    place.stage = wf_expr_as_stage(call->operands[1]);
    if (place.func == placed)
        refuse_call(call, "it cannot be placed in a loop of its own; name a Func that uses it");
    if (call->operands[2].kind_ != VALUE_WORD || call->operands[2].detail_ != WORD_OUTERMOST)
        place.var = loop_name(call, 2);
    return place;
}

static Value handle_compute_with(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]), *other = as_stage(call, call->operands[1]);
    if (stage == other)
        refuse_call(call, "a stage cannot be computed with itself");
    stage->compute_with = place_operand(call, NULL);
    stage->compute_with.stage = other;
    return call->operands[0];
}

static Value handle_prefetch(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    Prefetch prefetch = {.func = as_func(call, call->operands[1]), .site = call->site};
    prefetch.at = loop_name(call, 2);
    prefetch.from = loop_name(call, 3);
    prefetch.distance = as_fixed_i32(call, call->count > 4 ? call->operands[4] : wf_expr_int(1), "the distance");
    PUSH(call->arena, stage->prefetches, prefetch);
    return call->operands[0];
}

static Value handle_place(Call *call)
{
    wf_func *func = scheduled_func(call);
    *(Place *)member_of(call, &func->schedule) = place_operand(call, func);
    return call->operands[0];
}

static Value handle_inline(Call *call)
{
    scheduled_func(call)->schedule.compute = (Place){0};
    return call->operands[0];
}

static Value handle_flag(Call *call)
{
    *(Flag *)member_of(call, &scheduled_func(call)->schedule) = (Flag){true, call->site};
    return call->operands[0];
}

/* An input has no schedule, but its loads can be watched. */
static Value handle_trace(Call *call)
{
    wf_func *func = wf_expr_as_func(call->operands[0]);
    if (!func || call->builtin->detail != IN_SCHEDULE(trace_loads))
        func = scheduled_func(call);
    *(bool *)member_of(call, &func->schedule) = true;
    return call->operands[0];
}

static int dimension_operand(const Call *call, const wf_func *func, Value value)
{
    Text list = {.arena = call->arena};
    for (int i = 0; i < func->vars.count; i++) {
        if (func->vars.at[i] == value_as_var(value))
            return i;
        text_add(&list, "%s%s", i ? ", " : "", func->vars.at[i]->name);
    }
    refuse_call(call, "expected one of its dimensions (%s), not %s", list.length ? text_string(&list) : "none",
                value_describe(call->arena, value));
}

static DimSchedule *scheduled_dim(const Call *call)
{
    const wf_func *func = scheduled_func(call);
    return &func->schedule.dims[dimension_operand(call, func, call->operands[1])];
}

static Value handle_dim_size(Call *call)
{
    Setting *setting = member_of(call, scheduled_dim(call));
    *setting = (Setting){as_size(call, call->operands[call->count - 1], "the size"), call->site};
    return call->operands[0];
}

static Value handle_bound(Call *call)
{
    DimSchedule *dim = scheduled_dim(call);
    dim->bound_min = (Setting){as_fixed_i32(call, call->operands[2], "the min"), call->site};
    return handle_dim_size(call);
}

static Value handle_align_bounds(Call *call)
{
    DimSchedule *dim = scheduled_dim(call);
    Value remainder = call->count > 3 ? call->operands[3] : wf_expr_int(0);
    dim->align_modulus = (Setting){as_size(call, call->operands[2], "the modulus"), call->site};
    dim->align_remainder = (Setting){as_fixed_i32(call, remainder, "the remainder"), call->site};
    return call->operands[0];
}

static Value handle_store_in(Call *call)
{
    FuncSchedule *schedule = &scheduled_func(call)->schedule;
    Value memory = call->operands[1];
    if (memory.kind_ != VALUE_WORD || memory.detail_ < WORD_HEAP || memory.detail_ > WORD_GPU_SHARED)
        refuse_call(call, "expected heap, stack, register or gpu_shared, not %s", value_describe(call->arena, memory));
    schedule->memory = (Memory)(MEMORY_HEAP + memory.detail_ - WORD_HEAP);
    schedule->memory_site = call->site;
    return call->operands[0];
}

static Value handle_ring_buffer(Call *call)
{
    FuncSchedule *schedule = &scheduled_func(call)->schedule;
    schedule->ring_buffer = (Setting){as_size(call, call->operands[1], "the number of copies"), call->site};
    return call->operands[0];
}

static Value handle_reorder_storage(Call *call)
{
    const wf_func *func = scheduled_func(call);
    int count = call->count - 1, *positions = NEW_ARRAY(call->arena, int, count);
    for (int i = 0; i < count; i++) {
        int dimension = dimension_operand(call, func, call->operands[i + 1]);
        while (func->schedule.storage_order.at[positions[i]] != dimension)
            positions[i]++;
    }
    reorder_items(call, func->schedule.storage_order.at, positions, count);
    return call->operands[0];
}

/* clang-format off */
const Builtin directive_table[] = {
    /* Topic: stages */
    DIRECTIVE("update", "func, [index n] -> stage", handle_update, 0,
              "The stage of a Func's update; the first is 0, the default."),
    DIRECTIVE("specialize", "stage, condition -> stage", handle_specialize, 0,
              "A copy of the stage's schedule so far, for the runs where the condition holds."),
    DIRECTIVE("split", "stage, loop, var outer, var inner, factor, [tail]", handle_split, 0,
              "Makes two loops from one, both of its kind."),
    DIRECTIVE("tile", "stage, loop..., [var outer...], var inner..., factor..., [tail]", handle_tile, false,
              "Splits any number of loops, as in `tile(x, y, xi, yi, 64, 8)`, and puts the inner halves inside the "
              "outer."),
    DIRECTIVE("fuse", "stage, loop inner, loop outer, var fused", handle_fuse, 0, "Makes one loop from two."),
    DIRECTIVE("reorder", "stage, loop...", handle_reorder, 0,
              "Puts these, innermost first, in the places that they hold."),
    DIRECTIVE("rename", "stage, loop, var name", handle_rename, 0, "Gives a loop another name."),
    DIRECTIVE("serial", "stage, loop", handle_loop_kind, LOOP_SERIAL, "Makes it an ordinary loop again."),
    DIRECTIVE("parallel", "stage, loop, [factor], [tail]", handle_loop_kind, LOOP_PARALLEL,
              "Runs the loop that way. A factor splits it first: the outer half keeps the name and is the parallel "
              "one; the inner is the vectorized or unrolled one."),
    DIRECTIVE("vectorize", "stage, loop, [factor], [tail]", handle_loop_kind, LOOP_VECTORIZED, LIKEWISE),
    DIRECTIVE("unroll", "stage, loop, [factor], [tail]", handle_loop_kind, LOOP_UNROLLED, LIKEWISE),
    DIRECTIVE("atomic", "stage", handle_permission, IN_STAGE(atomic),
              "Lets iterations that run at once update one element, safely."),
    DIRECTIVE("allow_race_conditions", "stage", handle_permission, IN_STAGE(allow_race_conditions),
              "Lets iterations that run at once update one element, at your own risk."),
    DIRECTIVE("reduce_per_block", "stage", handle_permission, IN_STAGE(reduce_per_block),
              "For neighbouring [scatters into a field](fields.md#schedules) at fixed distances from an active cell: "
              "gathers what a block gives to each cell, and makes one atomic update of that."),
    DIRECTIVE("rfactor", "stage, loop, var, [any more...] -> func", handle_rfactor, 0,
              "A new Func of partial results, in which each reduction loop is the Var after it."),
    DIRECTIVE("compute_with", "stage, stage other, loop", handle_compute_with, 0,
              "Shares another Func's or stage's loops, from the outermost down to this one."),
    DIRECTIVE("prefetch", "stage, func, loop at, loop from, [distance]", handle_prefetch, 0,
              "In each iteration of `at`, fetches what `from` will read that much later."),
    DIRECTIVE("never_partition", "stage, loop...", handle_never_partition, 0,
              "Keeps the edges and the steady state of those loops in one piece of code."),
    DIRECTIVE("never_partition_all", "stage", handle_never_partition, 0,
              "Keeps the edges and the steady state of every loop in one piece of code."),
    DIRECTIVE("gpu_blocks", "stage, loop x, [loop y], [loop z]", handle_gpu_loops, LOOP_GPU_BLOCKS,
              "Runs the loops as a [GPU's](gpu.md) blocks or threads."),
    DIRECTIVE("gpu_threads", "stage, loop x, [loop y], [loop z]", handle_gpu_loops, LOOP_GPU_THREADS, LIKEWISE),
    DIRECTIVE("gpu_lanes", "stage, loop", handle_gpu_loops, LOOP_GPU_LANES, "Runs the loop as the lanes of a warp."),
    DIRECTIVE("gpu_tile", "stage, loop..., [var outer...], var inner..., factor..., [tail]", handle_tile, true,
              "Tiles, with the outer loops as blocks and the inner as threads."),
    DIRECTIVE("gpu_single_thread", "stage", handle_single_thread, 0, "Runs the stage on one thread of a GPU."),

    /* Topic: placing */
    DIRECTIVE("compute_inline", "func", handle_inline, 0, "Computes it at each use, which is the default."),
    DIRECTIVE("compute_root", "func", handle_place, IN_SCHEDULE(compute), "Computes it once."),
    DIRECTIVE("compute_at", "func, stage consumer, loop", handle_place, IN_SCHEDULE(compute),
              "Computes it inside a loop of a Func or a stage."),
    DIRECTIVE("async", "func", handle_flag, IN_SCHEDULE(async), "Computes it on a thread of its own."),
    DIRECTIVE("memoize", "func", handle_flag, IN_SCHEDULE(memoize), "Keeps it from run to run."),
    DIRECTIVE("copy_to_host", "func", handle_flag, IN_SCHEDULE(copy_to_host),
              "Computes a Func that only passes values on, as those of `in` do, by a bulk copy to that side."),
    DIRECTIVE("copy_to_device", "func", handle_flag, IN_SCHEDULE(copy_to_device), LIKEWISE),
    DIRECTIVE("bound", "func, var, min, extent", handle_bound, IN_DIM(bound_extent),
              "Fixes what is computed in one dimension; a run that needs more is refused."),
    DIRECTIVE("bound_extent", "func, var, extent", handle_dim_size, IN_DIM(bound_extent), LIKEWISE),
    DIRECTIVE("align_bounds", "func, var, modulus, [remainder]", handle_align_bounds, 0,
              "Widens what is computed to whole multiples."),

    DIRECTIVE("store_root", "func", handle_place, IN_SCHEDULE(store),
              "Keeps its values further out than where it is computed, so that iterations reuse them."),
    DIRECTIVE("store_at", "func, stage consumer, loop", handle_place, IN_SCHEDULE(store), LIKEWISE),
    DIRECTIVE("hoist_storage_root", "func", handle_place, IN_SCHEDULE(hoist),
              "Allocates its memory further out still, and reuses no values."),
    DIRECTIVE("hoist_storage", "func, stage consumer, loop", handle_place, IN_SCHEDULE(hoist), LIKEWISE),
    DIRECTIVE("store_in", "func, memory", handle_store_in, 0,
              "Holds it in `heap`, [`stack`](embedding.md#stacks), `register` or `gpu_shared`."),
    DIRECTIVE("fold_storage", "func, var, size", handle_dim_size, IN_DIM(fold),
              "Keeps only that many positions of a dimension, in a circle."),
    DIRECTIVE("ring_buffer", "func, count", handle_ring_buffer, 0,
              "Keeps that many copies of hoisted storage, so that an async producer can run ahead."),
    DIRECTIVE("reorder_storage", "func, var...", handle_reorder_storage, 0,
              "Orders its dimensions in memory, innermost first."),
    DIRECTIVE("align_storage", "func, var, size", handle_dim_size, IN_DIM(align_storage),
              "Pads a dimension to a multiple of that size."),
    DIRECTIVE("bound_storage", "func, var, size", handle_dim_size, IN_DIM(bound_storage),
              "Gives a dimension room for exactly that size."),
    DIRECTIVE("stream_stores", "func", handle_flag, IN_SCHEDULE(stream_stores), "Writes it past the cache."),

    DIRECTIVE("trace_loads", "func", handle_trace, IN_SCHEDULE(trace_loads),
              "[Reports](tracing.md) each load, each store, or its storage and the regions computed."),
    DIRECTIVE("trace_stores", "func", handle_trace, IN_SCHEDULE(trace_stores), LIKEWISE),
    DIRECTIVE("trace_realizations", "func", handle_trace, IN_SCHEDULE(trace_realizations), LIKEWISE),

    DIRECTIVE("in", "func, [func consumer...] -> func", handle_wrap, MADE_BY_IN,
              "A new Func that passes its values on to those consumers, or to all."),
    DIRECTIVE("clone_in", "func, func consumer... -> func", handle_wrap, MADE_BY_CLONE_IN,
              "A copy of it, with its schedule so far, that those consumers call in its place."),
    {0},
};
/* clang-format on */
