/* Finds the kernels, refuses what a GPU cannot do in one, and notes on which side each Func is needed. */
#include "lowering/plan.h"

static bool is_block_loop(const Level *level)
{
    return level_kind(level) == LOOP_GPU_BLOCKS;
}

static bool is_thread_loop(const Level *level)
{
    return level_kind(level) == LOOP_GPU_THREADS || level_kind(level) == LOOP_GPU_LANES;
}

static _Noreturn void refuse_loop(Plan *plan, const Level *level, const char *reason)
{
    arena_fail(plan->arena, level->axis->site, WF_ERROR_SCHEDULE, "the schedule puts %s on a GPU, but %s",
               level_name(plan->arena, level), reason);
}

static void check_gpu_loop(Plan *plan, const Level *level)
{
    const Level *parent = level->parent;
    if (!plan->target->gpu)
        refuse_loop(plan, level, "the target has none; compile for cuda or opencl");
    if (is_block_loop(level) && parent->on_device && !is_block_loop(parent))
        refuse_loop(plan, level,
                    "it is inside a kernel already; a stage's block loops must be adjacent, and outside its threads");
    if (is_block_loop(level) && parent->on_device && (parent->computed.count || parent->allocates))
        refuse_loop(plan, level,
                    "a Func is computed or stored between it and the block loop around it; use the innermost one");
    int alike = 0;
    for (const Level *outer = level; outer->nest; outer = outer->parent) {
        alike += is_block_loop(level) ? is_block_loop(outer) : is_thread_loop(outer);
        if (level_kind(outer) == LOOP_VECTORIZED)
            refuse_loop(plan, level, "it is inside a vectorized loop; reorder that one inwards");
    }
    if (alike > GPU_AXES)
        refuse_loop(plan, level, "three loops of its kind are around it already; fuse two of them");
}

static void check_in_kernel(Plan *plan, const Level *level)
{
    const wf_func *func = level->nest->producer->func;
    if (level_kind(level) == LOOP_PARALLEL)
        arena_fail(plan->arena, level->axis->site, WF_ERROR_SCHEDULE,
                   "the schedule makes %s parallel inside a GPU kernel; use gpu_threads",
                   level_name(plan->arena, level));
    if (level->depth > MAX_LOOP_DEPTH - GPU_AXES)
        arena_fail(plan->arena, func->site, WF_ERROR_LIMIT, "the schedule nests %s deeper than a kernel's limit of %d",
                   level_name(plan->arena, level), MAX_LOOP_DEPTH - GPU_AXES);
    if (!next_level(level) &&
        (!level->nest->stage || (body_expressions(plan->ir, &level->nest->body)->flags & HAS_EFFECT)))
        arena_fail(plan->arena, func->site, WF_ERROR_SCHEDULE,
                   "the schedule computes %s on a GPU, but it prints, requires or calls C; compute it on the host",
                   func->name);
    EACH(producer, level->computed) {
        const FuncSchedule *schedule = &(*producer)->func->schedule;
        const Flag *flags[] = {&schedule->async, &schedule->memoize, &schedule->copy_to_host,
                               &schedule->copy_to_device};
        for (int i = 0; i < COUNT_OF(flags); i++)
            if (flags[i]->is_set)
                arena_fail(
                    plan->arena, flags[i]->site, WF_ERROR_SCHEDULE,
                    "the schedule computes %s inside a kernel, at %s, but only the host can copy it, memoize it or "
                    "make it async",
                    (*producer)->func->name, level_name(plan->arena, level));
    }
}

static void find_kernels(Plan *plan, Level *level)
{
    const Nest *nest = level->nest;
    if (!nest)
        return;
    bool is_gpu_loop = is_block_loop(level) || is_thread_loop(level);
    const Flag *single = !level->axis && nest->stage ? &nest->stage->gpu_single_thread : &(Flag){0};
    if (is_gpu_loop)
        check_gpu_loop(plan, level);
    if (single->is_set && !plan->target->gpu)
        arena_fail(plan->arena, single->site, WF_ERROR_SCHEDULE,
                   "the schedule puts %s on a GPU, but the target has none; compile for cuda or opencl",
                   nest->producer->func->name);
    level->on_device = level->parent->on_device || is_gpu_loop || single->is_set;
    if (level->on_device)
        check_in_kernel(plan, level);
    for (Level *outer = level->parent; is_thread_loop(level) && outer->on_device; outer = outer->parent)
        outer->has_threads = true;
    if (starts_kernel(level) && (nest->fused_with || nest->producer->group_size > 1))
        arena_fail(
            plan->arena, nest->producer->func->site, WF_ERROR_SCHEDULE,
            "the schedule gives %s a kernel of its own, so compute_with cannot fuse it; compute both inside one kernel",
            nest->producer->func->name);
}

static bool is_plain_copy(const Producer *producer)
{
    const Nest *nest = producer->nests.count == 1 ? producer->nests.at[0] : NULL;
    if (!nest || !nest->stage || LAST(nest->levels)->on_device)
        return false;
    EACH(value, nest->body.values) {
        if ((*value)->op != OP_CALL || (*value)->count != producer->rank)
            return false;
        for (int d = 0; d < producer->rank; d++)
            if ((*value)->kids[d] != nest->body.coordinates.at[d])
                return false;
    }
    return true;
}

static void choose_sides(Plan *plan, Producer *producer)
{
    const FuncSchedule *schedule = &producer->func->schedule;
    const Flag *copy = schedule->copy_to_device.is_set ? &schedule->copy_to_device : &schedule->copy_to_host;
    if (schedule->copy_to_device.is_set && !plan->target->gpu)
        arena_fail(plan->arena, copy->site, WF_ERROR_SCHEDULE,
                   "the schedule copies %s to a GPU, but the target has none; compile for cuda or opencl",
                   producer->func->name);
    if (copy->is_set && !is_input(producer) && !is_plain_copy(producer))
        arena_fail(
            plan->arena, copy->site, WF_ERROR_SCHEDULE,
            "the schedule makes %s a copy between host and device, but it does more than read a stored Func at its own "
            "Vars; copy a wrapper from `in`, and give what it wraps a place",
            producer->func->name);
    EACH(item, producer->nests) {
        Nest *nest = *item;
        nest->reads = nest->writes = LAST(nest->levels)->on_device ? SIDE_DEVICE : SIDE_HOST;
        if (copy->is_set && plan->target->gpu)
            *(schedule->copy_to_device.is_set ? &nest->writes : &nest->reads) = SIDE_DEVICE;
        producer->sides |= nest->writes;
    }
    producer->sides |= reading_sides(producer);
    if (schedule->memory == MEMORY_GPU_SHARED && !producer->allocate->on_device)
        arena_fail(
            plan->arena, schedule->memory_site, WF_ERROR_SCHEDULE,
            "the schedule stores %s in a GPU's shared memory, but at %s, outside any kernel; store it at a block loop",
            producer->func->name, level_name(plan->arena, producer->allocate));
    if (schedule->memoize.is_set && producer->sides != SIDE_HOST)
        arena_fail(
            plan->arena, schedule->memoize.site, WF_ERROR_SCHEDULE,
            "the schedule memoizes %s, but the cache is on the host and a GPU uses it; let the GPU read a wrapper "
            "from `in`",
            producer->func->name);
}

unsigned reading_sides(const Producer *producer)
{
    unsigned sides = 0;
    EACH(use, producer->uses)
        sides |= use->nest->reads;
    return sides;
}

void plan_devices(Plan *plan)
{
    EACH(producer, plan->producers) {
        (*producer)->store->allocates = (*producer)->allocate->allocates = true;
        if ((*producer)->group)
            (*producer)->group->group_size++;
    }
    EACH(producer, plan->producers)
        if ((*producer)->group)
            (*producer)->group_size = (*producer)->group->group_size;
    each_level(plan, &plan->root, find_kernels);
    EACH(producer, plan->producers)
        choose_sides(plan, *producer);
}
