/* An expression names a read and not its value. One that was built before an update of its field, and is used after it,
 * would see the new value where its author may have meant the old. */
#include "fields/kernel.h"
#include "lang/context.h"

/* A Func that an update needs, and the oldest Reading on the way to it. */
typedef struct Demand {
    wf_func *func;
    const Reading *oldest;
} Demand;

typedef struct Checker {
    wf_context *context;
    int since; /* in its history, the last kernel */
    Changes changes;
    Map written;         /* a Func -> its definitions since the last kernel, with their Readings */
    const Change *user;  /* that is being checked */
    Map demanded;        /* a Func -> its Demand */
    VEC(Demand) pending; /* a chain of Funcs may be far longer than the C stack is deep */
    const char *complaint;
    wf_site site;
} Checker;

static bool is_older(const Reading *a, const Reading *b)
{
    return a && (!b || a->time < b->time);
}

/* Whether they are in different rows, as x(i, t) and x(i, t + 1) are. */
static bool are_apart(Ir *ir, const Node *call, const Definition *definition)
{
    for (int d = 0; d < call->count; d++) {
        const Node *read = call->kids[d], *written = definition->coordinates.at[d];
        if ((read->flags | written->flags) & (HAS_VARYING | HAS_READ))
            continue;
        const Node *distance = plus_times(ir, read, written, -1);
        if (is_const(distance) && distance->value)
            return true;
    }
    return false;
}

static bool may_change(const wf_stage *stage, const Node *call)
{
    const wf_func *func = real_func(func_of(call));
    if (stage->definition.values.at[0]->op == OP_INACTIVE)
        return func->field && func->field->layout == stage->func->field->layout;
    return func == stage->func && !are_apart(&func->context->ir, call, &stage->definition);
}

static void check_read(Checker *checker, const Node *call, const Reading *oldest)
{
    Arena *arena = arena_of(checker->context);
    for (const Change *change = checker->user; oldest && !checker->complaint && change > checker->changes.at;) {
        if ((--change)->time < oldest->time)
            return;
        if (!may_change(change->stage, call))
            continue;
        checker->site = oldest->func.site;
        checker->complaint = arena_format(
            arena,
            "this reads '%s', which %s changes before %s uses the read, so it may mean the old value or the new; for "
            "the old, keep it in another field first, and for the new, write the read, with any let, Func or `where` "
            "that holds it, after that update",
            func_of(call)->name, stage_name(arena, change->stage), stage_name(arena, checker->user->stage));
    }
}

static void follow_calls(Checker *checker, const Node *expressions, const Reading *outer)
{
    Arena *arena = arena_of(checker->context);
    Nodes calls = collect_nodes(arena, expressions, OP_CALL);
    EACH(call, calls) {
        const Reading *own = as_reading(func_of(*call));
        Demand demand = {real_func(func_of(*call)), is_older(own, outer) ? own : outer};
        const Demand *known = map_get(&checker->demanded, demand.func);
        if (demand.func->is_state) {
            check_read(checker, *call, demand.oldest);
        } else if (!known || is_older(demand.oldest, known->oldest)) {
            map_put(arena, &checker->demanded, demand.func, arena_copy(arena, &demand, 1, sizeof demand));
            PUSH(arena, checker->pending, demand);
        }
    }
}

/* A Func from before the last kernel has no place among this one's updates, so its reads are as old as its call. */
static void check_user(Checker *checker)
{
    checker->demanded = (Map){0};
    follow_calls(checker, checker->context->history.at[checker->user->time].readings, NULL);
    while (checker->pending.count) {
        Demand demand = checker->pending.at[--checker->pending.count];
        EACH(definition, demand.func->definitions)
            follow_calls(checker, definition_expressions(&checker->context->ir, definition), demand.oldest);
        const Nodes *written = map_get(&checker->written, demand.func);
        for (int i = 0; written && i < written->count; i++)
            follow_calls(checker, written->at[i], demand.oldest);
    }
}

static void note_definitions(Checker *checker)
{
    Arena *arena = arena_of(checker->context);
    for (int i = checker->since; i < checker->context->history.count; i++) {
        const Event *event = &checker->context->history.at[i];
        if (!event->readings)
            continue;
        Nodes *written = map_get(&checker->written, wf_expr_as_func(event->subject));
        if (!written)
            map_put(arena, &checker->written, wf_expr_as_func(event->subject), written = NEW(arena, Nodes));
        PUSH(arena, *written, event->readings);
    }
}

static void check_users(void *state)
{
    Checker *checker = state;
    note_definitions(checker);
    for (int i = 1; i < checker->changes.count && !checker->complaint; i++) {
        checker->user = &checker->changes.at[i];
        check_user(checker);
    }
}

void refuse_stale_reads(Arena *arena, wf_context *context, int since, Changes changes)
{
    Checker checker = {context, since, .changes = changes};
    arena_raise(arena, context_attempt(context, WALK_EXPRESSIONS, check_users, &checker));
    if (checker.complaint)
        arena_fail(arena, checker.site, WF_ERROR_DEFINITION, "%s", checker.complaint);
}
