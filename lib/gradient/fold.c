/* Updates that work many times on one point, and read no other: products, Horner's rule and the like. They are run
 * again with a dimension for each reduced one, which keeps every step, and the adjoint walks back along those. */
#include "gradient/adjoints.h"
#include "gradient/formula.h"
#include "lang/builtins.h"
#include "lang/program.h"

typedef VEC(Span) Spans;

typedef struct Replay {
    Rewriter past;
    Step step;
    Vars vars;                 /* the Func's, and one for each reduced dimension */
    Nodes previous, now, next; /* the point that is written, with an iteration */
    Nodes values;              /* the old ones where a predicate fails */
    wf_func *history;          /* the value after each iteration; null until something needs it */
} Replay;

/* The point with the iteration before this one, or after it. The outermost dimension runs over by one at each end. */
static Nodes neighbour(const Step *step, Spans reduced, Op direction)
{
    Ir *ir = step->ir;
    Nodes point = step->definition.coordinates;
    UNSHARE(&ir->arena, point);
    const Node *carries = NULL;
    EACH(span, reduced) {
        const Node *last = algebra_tidy(step->algebra, last_of_span(ir, span->min, span->extent));
        const Node *now = span->var->node, *moved = op_with(ir, direction, now, 1);
        const Node *wraps = op2(ir, OP_EQ, now, direction == OP_ADD ? last : span->min);
        if (span != &LAST(reduced))
            moved = choice(ir, wraps, direction == OP_ADD ? span->min : last, moved);
        PUSH(&ir->arena, point, choice(ir, carries, moved, now));
        carries = both(ir, carries, wraps);
    }
    return point;
}

/* A Func with the reduced dimensions too, that starts as the source at every iteration. */
static wf_func *spread(const Replay *replay, const char *name, wf_func *source)
{
    const Step *step = &replay->step;
    return emit_func(step->func->context, step->reversal->site, name, replay->vars,
                     elements_at(source, step_vars(step)));
}

static void record_history(Replay *replay)
{
    const Step *step = &replay->step;
    replay->history = spread(replay, step_name(step, step->func->name, "history"), step_snapshot(step, false));
    Definition update = {.coordinates = replay->now,
                         .values = nodes_rewrite(&replay->past, replay->values),
                         .domain = step->definition.domain};
    emit_update(replay->history, update);
}

static const Node *read_history(Rewriter *rewriter, const Node *node)
{
    Replay *replay = (Replay *)rewriter;
    if (node->op != OP_CALL || func_of(node) != replay->step.func)
        return node->flags & HAS_CALL ? rewrite_kids(rewriter, node) : node;
    if (!replay->history)
        record_history(replay);
    return func_call(replay->history, (int)node->value, replay->previous.at);
}

/* The adjoint of the value before each iteration. */
static wf_func *walk_back(Replay *replay)
{
    const Step *step = &replay->step;
    Ir *ir = step->ir;
    wf_func *carried = spread(replay, step_name(step, step->reversal->name, "scan"), step->after.func);
    Flow flow = {.values = replay->values,
                 .adjoints = elements_at(carried, replay->next),
                 .past = &replay->past,
                 .has_gaps = true};
    Shares shares = flow_shares(&flow, &step->own);
    Definition update = {.coordinates = replay->now, .domain = step->definition.domain};
    for (int i = 0; i < replay->values.count; i++) {
        const Node *sum = NULL;
        EACH(share, shares)
            sum = share->leaf->value == i ? plus(ir, sum, share->adjoint) : sum;
        PUSH(&ir->arena, update.values, sum ? sum : number_like(ir, replay->values.at[i], 0));
    }
    emit_update(carried, definition_reversed(step->algebra, update));
    return carried;
}

typedef struct Fetch {
    const Step *step;
    Definition update;
    Map seen;
} Fetch;

static bool list_other_reads(void *state, const Node *node)
{
    Fetch *fetch = state;
    bool is_other = node->op == OP_CALL && step_is_fresh(fetch->step, node);
    if (is_other && map_add(&fetch->step->ir->arena, &fetch->seen, node))
        PUSH(&fetch->step->ir->arena, fetch->update.values, node);
    return !is_other && (node->flags & HAS_CALL);
}

/* The history has a value even where a predicate fails. Since the predicates may be what keeps the update's reads in
 * bounds, a Func of its own fetches those where they hold, and says whether they did. */
static Nodes values_at_every_iteration(const Replay *replay)
{
    const Step *step = &replay->step;
    const Definition *definition = &step->definition;
    Ir *ir = step->ir;
    Fetch fetch = {step, {.coordinates = replay->now, .domain = definition->domain}, {0}};
    PUSH(&ir->arena, fetch.update.values, node_bool(ir, true));
    const Node *goes_on = NULL;
    EACH(predicate, definition->predicates) {
        if (step_is_fresh(step, *predicate))
            PUSH(&ir->arena, fetch.update.predicates, *predicate);
        else
            goes_on = both(ir, goes_on, *predicate);
    }
    Nodes values = elements_at(step->func, definition->coordinates), blanks = {0};
    for (int i = 0; i < values.count; i++)
        visit_nodes(&ir->arena, choice(ir, goes_on, definition->values.at[i], values.at[i]), list_other_reads, &fetch);
    EACH(read, fetch.update.values)
        PUSH(&ir->arena, blanks, number_like(ir, *read, 0));
    wf_func *fetched = emit_func(step->func->context, step->reversal->site, step_name(step, step->func->name, "reads"),
                                 replay->vars, blanks);
    emit_update(fetched, fetch.update);

    Nodes stored = elements_at(fetched, replay->now);
    Rewriter fetching = renaming(ir);
    for (int i = 1; i < stored.count; i++)
        rewrite_as(&fetching, fetch.update.values.at[i], stored.at[i]);
    for (int i = 0; i < values.count; i++)
        values.at[i] = rewrite_node(
            &fetching, choice(ir, both(ir, stored.at[0], goes_on), definition->values.at[i], values.at[i]));
    return values;
}

static Replay *replay_new(const Step *step, Spans reduced)
{
    Ir *ir = step->ir;
    const Definition *definition = &step->definition;
    Replay *replay = NEW(&ir->arena, Replay);
    *replay = (Replay){.past = {.ir = ir, .rule = read_history, .verbatim = true},
                       .step = *step,
                       .vars = step->func->vars,
                       .previous = neighbour(step, reduced, OP_SUB),
                       .now = definition->coordinates,
                       .next = neighbour(step, reduced, OP_ADD),
                       .values = definition->values};
    UNSHARE(&ir->arena, replay->vars);
    UNSHARE(&ir->arena, replay->now);
    EACH(span, reduced) {
        PUSH(&ir->arena, replay->vars, var_fresh(step->func->context, "step"));
        PUSH(&ir->arena, replay->now, span->var->node);
    }
    if (definition->predicates.count)
        replay->values = values_at_every_iteration(replay);
    return replay;
}

bool reverse_fold(const Step *step, Flow *flow)
{
    const Definition *definition = &step->definition;
    VarSearch placing = {0};
    find_vars(step->algebra->arena, &placing, definition->coordinates);
    Domain places = {0};
    Spans reduced = {0};
    EACH(span, definition->domain) {
        if (map_get(&placing.seen, span->var->node))
            domain_add_span(step->algebra, &places, *span);
        else
            PUSH(step->algebra->arena, reduced, *span);
    }
    if (!reduced.count || step_writers(step, &places).free.count ||
        step_reads_itself(step, definition->values, ELSEWHERE) ||
        step_reads_itself(step, definition->predicates, ELSEWHERE))
        return false;
    Replay *replay = replay_new(step, reduced);
    wf_func *carried = walk_back(replay);
    *flow = (Flow){step_domain(step, nodes_rewrite(&replay->past, definition->predicates)), definition->values,
                   elements_at(carried, replay->next), .past = &replay->past, .has_gaps = true};
    Nodes first = step_vars(step);
    EACH(span, reduced)
        PUSH(step->algebra->arena, first, span->min);
    step_pass_on(step, elements_at(carried, first), NULL);
    return true;
}
