/* What the user's own directives leave open. */
#include "autoschedule/model.h"
#include "lang/builtins.h"
#include "lang/context.h"

#include <string.h>

enum { AT_ROOT = 1 << SPOT_ROOT, INLINED = 1 << SPOT_INLINE, ANYWHERE = (1 << SPOT_COUNT) - 1 };

static bool has_directives(const wf_stage *source)
{
    bool found = source->splits.count || source->specializations.count || source->prefetches.count ||
                 source->compute_with.is_set || source->gpu_single_thread.is_set || source->reordered.is_set ||
                 source->axes.count > MAX_AXES;
    EACH(axis, source->axes)
        found |= axis->kind != LOOP_SERIAL || axis->has_kind || axis->never_partition || !axis->var;
    return found;
}

/* Whether the user has said how it is stored, in a way that only some places allow. */
static bool has_storage(const wf_func *source)
{
    const FuncSchedule *schedule = &source->schedule;
    bool found = schedule->store.is_set || schedule->hoist.is_set || schedule->memory != MEMORY_AUTO ||
                 schedule->ring_buffer.value || schedule->async.is_set || schedule->memoize.is_set ||
                 schedule->copy_to_host.is_set || schedule->copy_to_device.is_set;
    for (int d = 0; d < source->vars.count; d++)
        found |= schedule->dims[d].fold.value || schedule->dims[d].bound_storage.value;
    return found;
}

static bool has_bounds(const wf_func *source)
{
    for (int d = 0; d < source->vars.count; d++)
        if (source->schedule.dims[d].bound_extent.value || source->schedule.dims[d].align_modulus.value)
            return true;
    return false;
}

static void keep_loops(ModelFunc *func)
{
    for (int i = 0; func && i < func->stages.count; i++)
        func->stages.at[i].is_scheduled = true;
}

static void find_scheduled_loops(const Outline *outline, ModelFunc *func)
{
    const FuncSchedule *schedule = &func->source->schedule;
    const wf_func *hosts[] = {schedule->compute.func, schedule->store.func, schedule->hoist.func};
    for (int i = 0; i < COUNT_OF(hosts); i++)
        keep_loops(hosts[i] ? map_get(&outline->func_of, hosts[i]) : NULL);
    EACH(stage, func->stages) {
        stage->is_scheduled |= has_directives(stage->source);
        if (stage->source->compute_with.is_set) {
            keep_loops(func);
            keep_loops(map_get(&outline->func_of, stage->source->compute_with.func));
        }
    }
    for (int d = 0; d < schedule->storage_order.count; d++)
        func->has_layout |= schedule->storage_order.at[d] != d || schedule->dims[d].align_storage.value;
}

static void add_host(Arena *arena, Funcs *hosts, const ModelFunc *func, wf_func *host)
{
    EACH(known, *hosts)
        if (*known == host)
            return;
    if (host && host != func->source)
        PUSH(arena, *hosts, host);
}

/* The Funcs whose loops it must stay inside, because the user has put something that it needs there. */
static Funcs find_hosts(const Outline *outline, const Funcs *hosts_of, const ModelFunc *func)
{
    Funcs hosts = {0};
    add_host(outline->arena, &hosts, func, func->source->schedule.compute.func);
    EACH(stage, func->stages)
        EACH(callee, stage->callees)
            EACH(host, hosts_of[(*callee)->number])
                add_host(outline->arena, &hosts, func, *host);
    return hosts;
}

static void choose_spots(const Outline *outline, ModelFunc *func, bool stays_inside)
{
    const wf_func *source = func->source;
    bool has_loops = false;
    EACH(stage, func->stages)
        has_loops |= stage->is_scheduled;
    /* Stored, it would be evaluated at points that nobody asks for, where it might fail. */
    bool has_effects = func->stages.count == 1 && func->stages.at[0].has_effects;
    func->is_placed = (source->schedule.compute.is_set && !func->is_movable) || is_buffer(func);
    bool needs_buffer = func->feeds_extern || source->kind == FUNC_EXTERN;
    if (!func->is_placed && (stays_inside || has_storage(source) || has_effects)) {
        func->spots = needs_buffer ? AT_ROOT : INLINED;
        func->is_placed = stays_inside || func->spots == INLINED;
    } else if (func->is_placed || has_loops || needs_buffer) {
        func->spots = AT_ROOT;
    } else {
        func->spots = has_bounds(source) || func->has_layout ? AT_ROOT | INLINED : ANYWHERE;
    }
    if (func->is_movable)
        func->spots = func->spots == INLINED ? AT_ROOT : func->spots & ~(unsigned)INLINED;
    if (source->schedule.compute.func || (outline->hardware->is_gpu && has_storage(source)))
        keep_loops(func);
}

static Map explicitly_inlined(const Outline *outline)
{
    const Builtin *compute_inline = builtin_named("compute_inline");
    Map funcs = {0};
    EACH(directive, outline->context->schedule)
        if (directive->builtin == compute_inline)
            map_add(outline->arena, &funcs, wf_expr_as_func(directive->result));
    return funcs;
}

Map placed_by_default(Arena *arena, Schedule schedule)
{
    Map funcs = {0};
    EACH(directive, schedule) {
        const wf_func *func = wf_expr_as_func(directive->result);
        if (func && strncmp(directive->builtin->name, "compute_", strlen("compute_")) == 0)
            map_put(arena, &funcs, func, directive->is_default ? func : NULL);
    }
    return funcs;
}

void outline_restrict(Outline *outline)
{
    Funcs *hosts_of = NEW_ARRAY(outline->arena, Funcs, outline->funcs.count);
    Map inlined = explicitly_inlined(outline);
    EACH(func, outline->funcs)
        find_scheduled_loops(outline, *func);
    EACH(item, outline->funcs) {
        ModelFunc *func = *item;
        hosts_of[func->number] = find_hosts(outline, hosts_of, func);
        choose_spots(outline, func, hosts_of[func->number].count || map_get(&inlined, func->source));
    }
}
