/* What the user's own directives leave open. */
#include "autoschedule/outline.h"
#include "lang/builtins.h"
#include "lang/context.h"

#include <string.h>

enum { AT_ROOT = 1 << SPOT_ROOT, INLINED = 1 << SPOT_INLINE, ANYWHERE = (1 << SPOT_COUNT) - 1 };

static bool has_directives(const wf_stage *stage)
{
    bool found = stage->splits.count || stage->specializations.count || stage->prefetches.count ||
                 stage->compute_with.is_set || stage->gpu_single_thread.is_set || stage->reordered.is_set ||
                 stage->axes.count > MAX_TRACKS;
    EACH(axis, stage->axes)
        found |= axis->kind != LOOP_SERIAL || axis->has_kind || axis->never_partition || !axis->var;
    return found;
}

/* Whether the user has said how it is stored, in a way that only some places allow. */
static bool has_storage(const wf_func *func)
{
    const FuncSchedule *schedule = &func->schedule;
    bool found = schedule->store.is_set || schedule->hoist.is_set || schedule->memory != MEMORY_AUTO ||
                 schedule->ring_buffer.value || schedule->async.is_set || schedule->memoize.is_set ||
                 schedule->copy_to_host.is_set || schedule->copy_to_device.is_set;
    for (int d = 0; d < func->vars.count; d++)
        found |= schedule->dims[d].fold.value || schedule->dims[d].bound_storage.value;
    return found;
}

static bool has_bounds(const wf_func *func)
{
    for (int d = 0; d < func->vars.count; d++)
        if (func->schedule.dims[d].bound_extent.value || func->schedule.dims[d].align_modulus.value)
            return true;
    return false;
}

static void keep_loops(Member *member)
{
    for (int i = 0; member && i < member->steps.count; i++)
        member->steps.at[i].is_scheduled = true;
}

static void find_scheduled_loops(const Outline *outline, Member *member)
{
    const FuncSchedule *schedule = &member->func->schedule;
    const wf_func *hosts[] = {schedule->compute.func, schedule->store.func, schedule->hoist.func};
    for (int i = 0; i < COUNT_OF(hosts); i++)
        keep_loops(hosts[i] ? map_get(&outline->member_of, hosts[i]) : NULL);
    EACH(step, member->steps) {
        step->is_scheduled |= has_directives(step->stage);
        if (step->stage->compute_with.is_set) {
            keep_loops(member);
            keep_loops(map_get(&outline->member_of, step->stage->compute_with.func));
        }
    }
    for (int d = 0; d < schedule->storage_order.count; d++)
        member->has_layout |= schedule->storage_order.at[d] != d || schedule->dims[d].align_storage.value;
}

static void add_host(Arena *arena, Funcs *hosts, const Member *member, wf_func *host)
{
    EACH(known, *hosts)
        if (*known == host)
            return;
    if (host && host != member->func)
        PUSH(arena, *hosts, host);
}

/* The Funcs whose loops it must stay inside, because the user has put something that it needs there. */
static Funcs find_hosts(const Outline *outline, const Funcs *hosts_of, const Member *member)
{
    Funcs hosts = {0};
    add_host(outline->arena, &hosts, member, member->func->schedule.compute.func);
    EACH(step, member->steps)
        EACH(callee, step->callees)
            EACH(host, hosts_of[(*callee)->number])
                add_host(outline->arena, &hosts, member, *host);
    return hosts;
}

static void choose_spots(const Outline *outline, Member *member, bool stays_inside)
{
    const wf_func *func = member->func;
    bool has_loops = false;
    EACH(step, member->steps)
        has_loops |= step->is_scheduled;
    /* Stored, it would be evaluated at points that nobody asks for, where it might fail. */
    bool has_effects = member->steps.count == 1 && member->steps.at[0].has_effects;
    member->is_placed = (func->schedule.compute.is_set && !member->is_movable) || is_buffer(member);
    bool needs_buffer = member->feeds_extern || func->kind == FUNC_EXTERN;
    if (!member->is_placed && (stays_inside || has_storage(func) || has_effects)) {
        member->spots = needs_buffer ? AT_ROOT : INLINED;
        member->is_placed = stays_inside || member->spots == INLINED;
    } else if (member->is_placed || has_loops || needs_buffer) {
        member->spots = AT_ROOT;
    } else {
        member->spots = has_bounds(func) || member->has_layout ? AT_ROOT | INLINED : ANYWHERE;
    }
    if (member->is_movable)
        member->spots = member->spots == INLINED ? AT_ROOT : member->spots & ~(unsigned)INLINED;
    if (func->schedule.compute.func || (outline->hardware->is_gpu && has_storage(func)))
        keep_loops(member);
}

static Map explicitly_inlined(const Outline *outline)
{
    Map funcs = {0};
    EACH(event, outline->context->history)
        if (event->kind == EVENT_METHOD && strcmp(event->builtin->name, "compute_inline") == 0)
            map_add(outline->arena, &funcs, event->subject.as_.pointer_);
    return funcs;
}

void outline_restrict(Outline *outline)
{
    Funcs *hosts_of = NEW_ARRAY(outline->arena, Funcs, outline->members.count);
    Map inlined = explicitly_inlined(outline);
    EACH(member, outline->members)
        find_scheduled_loops(outline, *member);
    EACH(item, outline->members) {
        Member *member = *item;
        hosts_of[member->number] = find_hosts(outline, hosts_of, member);
        choose_spots(outline, member, hosts_of[member->number].count || map_get(&inlined, member->func));
    }
}
