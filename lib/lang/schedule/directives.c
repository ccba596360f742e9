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

#define DIRECTIVE(name, least, most, handler, detail)                \
    {                                                                \
        name, least, most, handler, detail, USAGE_DIRECTIVE, NULL, 0 \
    }

/* The counts include the Func or the stage. */
const Builtin directives[] = {
    DIRECTIVE("update", 1, 2, handle_update, 0),
    DIRECTIVE("specialize", 2, 2, handle_specialize, 0),

    DIRECTIVE("split", 5, 6, handle_split, 0),
    DIRECTIVE("tile", 4, MANY, handle_tile, false),
    DIRECTIVE("fuse", 4, 4, handle_fuse, 0),
    DIRECTIVE("reorder", 2, MANY, handle_reorder, 0),
    DIRECTIVE("rename", 3, 3, handle_rename, 0),
    DIRECTIVE("serial", 2, 2, handle_loop_kind, LOOP_SERIAL),
    DIRECTIVE("parallel", 2, 4, handle_loop_kind, LOOP_PARALLEL),
    DIRECTIVE("vectorize", 2, 4, handle_loop_kind, LOOP_VECTORIZED),
    DIRECTIVE("unroll", 2, 4, handle_loop_kind, LOOP_UNROLLED),
    DIRECTIVE("atomic", 1, 1, handle_permission, IN_STAGE(atomic)),
    DIRECTIVE("allow_race_conditions", 1, 1, handle_permission, IN_STAGE(allow_race_conditions)),
    DIRECTIVE("reduce_per_block", 1, 1, handle_permission, IN_STAGE(reduce_per_block)),
    DIRECTIVE("rfactor", 3, MANY, handle_rfactor, 0),
    DIRECTIVE("compute_with", 3, 3, handle_compute_with, 0),
    DIRECTIVE("prefetch", 4, 5, handle_prefetch, 0),
    DIRECTIVE("never_partition", 2, MANY, handle_never_partition, 0),
    DIRECTIVE("never_partition_all", 1, 1, handle_never_partition, 0),
    DIRECTIVE("gpu_blocks", 2, 4, handle_gpu_loops, LOOP_GPU_BLOCKS),
    DIRECTIVE("gpu_threads", 2, 4, handle_gpu_loops, LOOP_GPU_THREADS),
    DIRECTIVE("gpu_lanes", 2, 2, handle_gpu_loops, LOOP_GPU_LANES),
    DIRECTIVE("gpu_tile", 4, MANY, handle_tile, true),
    DIRECTIVE("gpu_single_thread", 1, 1, handle_single_thread, 0),

    DIRECTIVE("compute_inline", 1, 1, handle_inline, 0),
    DIRECTIVE("compute_root", 1, 1, handle_place, IN_SCHEDULE(compute)),
    DIRECTIVE("compute_at", 3, 3, handle_place, IN_SCHEDULE(compute)),
    DIRECTIVE("async", 1, 1, handle_flag, IN_SCHEDULE(async)),
    DIRECTIVE("memoize", 1, 1, handle_flag, IN_SCHEDULE(memoize)),
    DIRECTIVE("copy_to_host", 1, 1, handle_flag, IN_SCHEDULE(copy_to_host)),
    DIRECTIVE("copy_to_device", 1, 1, handle_flag, IN_SCHEDULE(copy_to_device)),
    DIRECTIVE("bound", 4, 4, handle_bound, IN_DIM(bound_extent)),
    DIRECTIVE("bound_extent", 3, 3, handle_dim_size, IN_DIM(bound_extent)),
    DIRECTIVE("align_bounds", 3, 4, handle_align_bounds, 0),

    DIRECTIVE("store_root", 1, 1, handle_place, IN_SCHEDULE(store)),
    DIRECTIVE("store_at", 3, 3, handle_place, IN_SCHEDULE(store)),
    DIRECTIVE("hoist_storage_root", 1, 1, handle_place, IN_SCHEDULE(hoist)),
    DIRECTIVE("hoist_storage", 3, 3, handle_place, IN_SCHEDULE(hoist)),
    DIRECTIVE("store_in", 2, 2, handle_store_in, 0),
    DIRECTIVE("fold_storage", 3, 3, handle_dim_size, IN_DIM(fold)),
    DIRECTIVE("ring_buffer", 2, 2, handle_ring_buffer, 0),
    DIRECTIVE("reorder_storage", 2, MANY, handle_reorder_storage, 0),
    DIRECTIVE("align_storage", 3, 3, handle_dim_size, IN_DIM(align_storage)),
    DIRECTIVE("bound_storage", 3, 3, handle_dim_size, IN_DIM(bound_storage)),
    DIRECTIVE("stream_stores", 1, 1, handle_flag, IN_SCHEDULE(stream_stores)),

    DIRECTIVE("trace_loads", 1, 1, handle_trace, IN_SCHEDULE(trace_loads)),
    DIRECTIVE("trace_stores", 1, 1, handle_trace, IN_SCHEDULE(trace_stores)),
    DIRECTIVE("trace_realizations", 1, 1, handle_trace, IN_SCHEDULE(trace_realizations)),

    DIRECTIVE("in", 1, MANY, handle_wrap, MADE_BY_IN),
    DIRECTIVE("clone_in", 2, MANY, handle_wrap, MADE_BY_CLONE_IN),
    {0},
};
