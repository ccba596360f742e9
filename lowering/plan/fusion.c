/* compute_with: checks that two stages can share their outer loops, and makes their Funcs neighbours. */
#include "lowering/plan.h"

static _Noreturn void refuse(Plan *plan, const Nest *nest, const char *reason)
{
    const Place *place = &nest->stage->compute_with;
    arena_fail(plan->arena, place->site, WF_ERROR_SCHEDULE, "the schedule computes %s with %s at loop %s, but %s",
               nest->producer->func->name, place->func->name, place->var ? place->var->name : "outermost", reason);
}

static Nest *find_partner(Plan *plan, const Nest *nest)
{
    const Place *place = &nest->stage->compute_with;
    EACH(producer, nest->producer->compute->computed)
        EACH(other, (*producer)->nests)
            if ((*producer)->func == place->func && (*other)->index == (place->stage ? place->stage->index : 0))
                return *other;
    refuse(plan, nest, "they are not computed at the same place; give both the same compute_at or compute_root");
}

static bool is_plain(const Nest *nest)
{
    const FuncSchedule *schedule = &nest->producer->func->schedule;
    return nest->stage && is_value(nest->condition, true) && !schedule->async.is_set && !schedule->memoize.is_set &&
           !schedule->copy_to_host.is_set && !schedule->copy_to_device.is_set;
}

static int shared_levels(Plan *plan, const Nest *nest, const Nest *partner)
{
    const wf_var *var = nest->stage->compute_with.var;
    if (!is_plain(nest) || !is_plain(partner))
        refuse(plan, nest, "one is specialized, async, memoized, a copy or extern; fuse only plain stages");
    for (int i = 1; var; i++) {
        if (i == nest->levels.count || i == partner->levels.count ||
            level_kind(nest->levels.at[i]) != level_kind(partner->levels.at[i]) ||
            (nest->levels.at[i]->axis->var == var) != (partner->levels.at[i]->axis->var == var))
            refuse(plan, nest, "their loops down to that one differ in number or kind; split and order both alike");
        if (partner->levels.at[i]->axis->var == var)
            return i + 1;
    }
    return 1;
}

/* Two stages of one Func can share a loop over a Var that is pure in all, since its iterations are separate slices. */
static void check_own_stages(Plan *plan, const Nest *nest)
{
    const Nest *partner = nest->fused_with;
    if (partner->index + 1 != nest->index)
        refuse(plan, nest, "it is not the stage just before; fuse each stage with the one that it follows");
    for (int i = 1; i < nest->fused_levels; i++) {
        int dim = pure_dimension(nest->stage, nest->levels.at[i]->axis);
        if (dim < 0 || dim != pure_dimension(partner->stage, partner->levels.at[i]->axis) ||
            !is_pure_throughout(nest->producer, dim) || nest->body.constraints.count || partner->body.constraints.count)
            refuse(plan, nest,
                   "the update could run before the values that it reads; share only unsplit loops over Vars that "
                   "every stage has in their own place");
    }
}

static void move_with_group(Plan *plan, Producers *order, Map *state, const Level *level, Producer *producer);

static void place_inputs(Plan *plan, Producers *order, Map *state, const Level *level, const Producer *consumer)
{
    EACH(candidate, level->computed)
        EACH(use, (*candidate)->uses)
            if (item_of(level, use->nest) == consumer->item)
                move_with_group(plan, order, state, level, *candidate);
}

static const Nest *any_fused_nest(const Level *level, const Producer *group)
{
    EACH(member, level->computed)
        EACH(nest, (*member)->nests)
            if ((*member)->group == group && (*nest)->fused_with)
                return *nest;
    return NULL;
}

/* A topological sort of whole groups. `state` maps a group to the level while it is being placed. */
static void move_with_group(Plan *plan, Producers *order, Map *state, const Level *level, Producer *producer)
{
    const Producer *group = producer->group;
    const Nest *fused = any_fused_nest(level, group);
    if (map_get(state, group) == level && fused)
        refuse(plan, fused, "one of them needs the other's values; fuse only independent Funcs");
    if (map_get(state, group) == order)
        return;
    map_put(plan->arena, state, group, level);
    EACH(member, level->computed)
        if ((*member)->group == group)
            place_inputs(plan, order, state, level, *member);
    EACH(member, level->computed)
        if ((*member)->group == group && map_get(state, group) == level)
            PUSH(plan->arena, *order, *member);
    map_put(plan->arena, state, group, order);
}

static void join_groups(Level *level, Producer *kept, const Producer *merged)
{
    EACH(producer, level->computed)
        if ((*producer)->group == merged)
            (*producer)->group = kept;
}

static void fuse_at(Plan *plan, Level *level)
{
    bool any = false;
    EACH(producer, level->computed)
        (*producer)->group = *producer;
    EACH(producer, level->computed) {
        EACH(item, (*producer)->nests) {
            Nest *nest = *item;
            if (!nest->stage || !nest->stage->compute_with.is_set)
                continue;
            nest->fused_with = find_partner(plan, nest);
            nest->fused_levels = shared_levels(plan, nest, nest->fused_with);
            if (nest->fused_with->producer == *producer)
                check_own_stages(plan, nest);
            for (const Nest *other = nest->fused_with; other; other = other->fused_with)
                if (other == nest)
                    refuse(plan, nest, "that one is computed with this in turn; say it only once");
            join_groups(level, (*producer)->group, nest->fused_with->producer->group);
            any = true;
        }
    }
    Producers order = {0};
    Map state = {0};
    for (int i = 0; any && i < level->computed.count; i++)
        move_with_group(plan, &order, &state, level, level->computed.at[i]);
    for (int i = 0; i < order.count; i++) {
        level->computed.at[i] = order.at[i];
        order.at[i]->item = i;
    }
}

void plan_fusion(Plan *plan)
{
    each_level(plan, &plan->root, fuse_at);
}
