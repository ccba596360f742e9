/* Emits stages in order, with the loops that compute_with has fused run as one. Fused stages are independent, so their
 * counters need no aligning: the shared loop runs as long as the longest, and each body is guarded by its own bounds.
 */
#include "lowering/emit.h"

typedef struct Member {
    const Nest *nest;
    const Node *active;
    Rewriter shared; /* its counters -> the fused ones */
} Member;

typedef VEC(Member *) Members;

/* How many levels the two share, directly or through others. */
static int levels_shared(const Nest *a, const Nest *b)
{
    int shared = MAX_LOOP_DEPTH;
    for (const Nest *up = a; up; up = up->fused_with) {
        int along = shared;
        for (const Nest *other = b; other; other = other->fused_with) {
            if (other == up)
                return along;
            along = other->fused_levels < along ? other->fused_levels : along;
        }
        shared = up->fused_levels < shared ? up->fused_levels : shared;
    }
    return 0;
}

/* Fusing stops at a level that holds anything more. */
static bool only_holds_next_loop(const Level *level)
{
    return !level->computed.count && !level->allocated.count && !level->forked.count &&
           !level->nest->stage->prefetches.count;
}

static const Node *fused_counter(Ir *ir, const Members *members, int depth, bool alike)
{
    const Node *zero = make_index(ir, 0), *first = zero, *last = NULL;
    Loop loop = {0};
    bool ordered = false, collides = false;
    int most = 1;
    EACH(item, *members) {
        Member *member = *item;
        const Node *own = member->nest->levels.at[depth]->counter;
        first = make_min(ir, first, own ? rewrite_node(&member->shared, own->kids[0]) : zero);
        const Node *end = own ? rewrite_node(&member->shared, own->kids[1]) : zero;
        end = alike ? end : make_select(ir, member->active, end, make_index(ir, -1));
        last = last ? make_max(ir, last, end) : end;
        if (!own)
            continue;
        bool unbounded = loop.func && loop.kind == LOOP_SERIAL;
        loop = *loop_of(own);
        loop.kind = unbounded ? LOOP_SERIAL : loop.kind;
        ordered |= !loop.any_order;
        collides |= loop.lanes_collide;
        most = loop.most > most ? loop.most : most;
    }
    loop.any_order = !ordered;
    loop.lanes_collide = collides;
    loop.most = most;
    return loop.func ? make_counter(ir, loop, first, last) : NULL;
}

static const Node *emit_together(Plan *plan, const Members *members, int depth);

static const Node *emit_alone(Plan *plan, Member *member, const Node *statement)
{
    return make_if(plan->ir, member->active, rewrite_node(&member->shared, statement));
}

static bool goes_on_together(const Member *a, const Member *b, int depth)
{
    return levels_shared(a->nest, b->nest) > depth + 1 && only_holds_next_loop(a->nest->levels.at[depth]) &&
           only_holds_next_loop(b->nest->levels.at[depth]);
}

/* The insides of the members' loops at that depth, in order. Neighbours that share the next loop too run it as one. */
static const Node *emit_insides(Plan *plan, const Members *members, int depth)
{
    Nodes statements = {0};
    for (int first = 0, end = 1; first < members->count; first = end++) {
        Member *leader = members->at[first];
        while (end < members->count && goes_on_together(leader, members->at[end], depth))
            end++;
        PUSH(plan->arena, statements,
             end - first > 1 ? emit_together(plan, &(Members){members->at + first, end - first, 0}, depth + 1)
                             : emit_alone(plan, leader, emit_level(plan, leader->nest->levels.at[depth], NULL)));
    }
    return make_block(plan->ir, statements.at, statements.count);
}

static const Node *emit_together(Plan *plan, const Members *members, int depth)
{
    Ir *ir = plan->ir;
    const Node *any = node_bool(ir, false);
    bool alike = true;
    EACH(member, *members) {
        any = make_or(ir, any, (*member)->active);
        alike &= (*member)->active == members->at[0]->active;
    }
    const Node *counter = fused_counter(ir, members, depth, alike);

    EACH(item, *members) {
        Member *member = *item;
        const Level *level = member->nest->levels.at[depth];
        const Node *value = counter ? counter : make_index(ir, 0), *own = level->counter;
        const Node *first = own ? rewrite_node(&member->shared, own->kids[0]) : make_index(ir, 0);
        const Node *last = own ? rewrite_node(&member->shared, own->kids[1]) : first;
        if (own)
            rewrite_as(&member->shared, own, value);
        const Node *inside = make_and(ir, make_le(ir, first, value), make_le(ir, value, last));
        inside = make_and(ir, inside, rewrite_node(&member->shared, level->condition));
        member->active = alike ? inside : make_and(ir, member->active, inside);
    }
    const Node *body = emit_insides(plan, members, depth);
    return make_if(ir, any, emit_iterations(plan, members->at[0]->nest->levels.at[depth], counter, body));
}

typedef struct Group {
    Plan *plan;
    Producer *const *producers;
    int count;
    int *next; /* for each producer, its first nest that has not been emitted */
} Group;

/* Gathers the nests that are fused with this one, and says whether each is its Func's next. */
static bool gather_fused(const Group *group, const Nest *nest, Members *members)
{
    for (int i = 0; i < group->count; i++) {
        for (int n = 0, due = group->next[i]; n < group->producers[i]->nests.count; n++) {
            const Nest *other = group->producers[i]->nests.at[n];
            if (!levels_shared(nest, other))
                continue;
            if (n != due++)
                return false;
            Member *member = NEW(group->plan->arena, Member);
            *member = (Member){other, nest_condition(group->plan, other), substitution(group->plan->ir)};
            PUSH(group->plan->arena, *members, member);
        }
    }
    return true;
}

static const Node *emit_next(Group *group)
{
    Plan *plan = group->plan;
    const Nest *waiting = NULL;
    for (int i = 0; i < group->count; i++) {
        if (group->next[i] == group->producers[i]->nests.count)
            continue;
        Members members = {0};
        waiting = group->producers[i]->nests.at[group->next[i]];
        if (!gather_fused(group, waiting, &members))
            continue;
        EACH(member, members)
            group->next[(*member)->nest->producer->item - group->producers[0]->item]++;
        Nodes statements = {0};
        for (int k = 0; members.count > 1 && k < members.count; k++)
            PUSH(plan->arena, statements, emit_views(plan, members.at[k]->nest, true));
        PUSH(plan->arena, statements,
             members.count == 1 ? emit_nest(plan, waiting, NULL) : emit_together(plan, &members, 0));
        EACH(member, members)
            PUSH(plan->arena, statements, emit_handover(plan, (*member)->nest));
        return make_block(plan->ir, statements.at, statements.count);
    }
    if (waiting)
        arena_fail(plan->arena, waiting->fused_with ? waiting->stage->compute_with.site : waiting->producer->func->site,
                   WF_ERROR_SCHEDULE,
                   "the schedule fuses the stages of %s with others in an order that cannot be kept; fuse "
                   "each with a later stage than the one before",
                   waiting->producer->func->name);
    return NULL;
}

const Node *emit_group(Plan *plan, Producer *const *members, int count)
{
    Group group = {plan, members, count, NEW_ARRAY(plan->arena, int, count)};
    for (int i = 1; i < count; i++)
        if (members[i]->thread != members[0]->thread)
            arena_fail(
                plan->arena, members[i]->func->site, WF_ERROR_SCHEDULE,
                "the schedule computes %s with %s, but `async` puts them on different threads; leave out one of the "
                "two",
                members[i]->func->name, members[0]->func->name);
    Nodes statements = {0};
    for (const Node *next; (next = emit_next(&group));)
        PUSH(plan->arena, statements, next);
    return make_block(plan->ir, statements.at, statements.count);
}
