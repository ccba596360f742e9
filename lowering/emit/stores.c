/* The innermost statement of a stage: its predicates, prints and requirements, and then its writes and stores. */
#include "lowering/emit.h"
#include "support/text.h"

typedef struct Flattener {
    Rewriter rewriter;
    Plan *plan;
    const Nest *nest;
    Nodes effects; /* statements for the prints, requirements and traced loads that have been met */
} Flattener;

static void flatten_coordinates(Flattener *flattener, const Producer *producer, const Node *const *coordinates,
                                const Node **flat)
{
    for (int d = 0; d < producer->rank; d++) {
        flat[d] = rewrite_node(&flattener->rewriter, coordinates[d]);
        if (map_get(&flattener->plan->doubtful, coordinates[d]))
            flat[d] = clamp_to_storage(flattener->plan, producer, d, flat[d]);
    }
}

static const Node *flatten_call(Flattener *flattener, const Node *call)
{
    Plan *plan = flattener->plan;
    const Nest *nest = flattener->nest;
    const Producer *producer = map_get(&nest->callees, call->info);
    int element = (int)call->value;
    const Node *at[WF_MAX_RANK];
    flatten_coordinates(flattener, producer, call->kids, at);
    if (is_traced(plan, producer, WF_TRACE_LOAD))
        PUSH(plan->arena, flattener->effects, trace_access(plan, nest, WF_TRACE_LOAD, producer, element, at));
    return make_load(plan->ir, pointer_on(producer, element, nest->reads), element_index(plan, producer, element, at));
}

static void format_operands(Flattener *flattener, const Node *node, int first, Check *message)
{
    Ir *ir = flattener->plan->ir;
    for (int i = first; i < node->count; i++) {
        if (i > first)
            format_value(ir, &message->format, &message->values, node_string(ir, " "));
        format_value(ir, &message->format, &message->values, rewrite_node(&flattener->rewriter, node->kids[i]));
    }
}

static const Node *take_print(Flattener *flattener, const Node *print)
{
    Ir *ir = flattener->plan->ir;
    Check line = {.format = ""};
    format_operands(flattener, print, 0, &line);
    PUSH(&ir->arena, flattener->effects,
         make_checked(ir, "print",
                      KIDS(node_string(ir, line.format), make_slots(ir, line.values.at, line.values.count))));
    return rewrite_node(&flattener->rewriter, print->kids[0]);
}

static const Node *take_requirement(Flattener *flattener, const Node *require)
{
    Plan *plan = flattener->plan;
    const char *message = arena_format(plan->arena, "a requirement failed in %s%s",
                                       flattener->nest->producer->func->name, require->count > 2 ? ": " : "");
    Check check = new_check(plan, rewrite_node(&flattener->rewriter, require->kids[0]), WF_ERROR_REQUIRE,
                            *(const wf_site *)require->info, message, NULL, 0);
    format_operands(flattener, require, 2, &check);
    PUSH(plan->arena, flattener->effects, emit_failure(plan->ir, &check));
    return rewrite_node(&flattener->rewriter, require->kids[1]);
}

static const Node *flatten(Rewriter *rewriter, const Node *node)
{
    Flattener *flattener = (Flattener *)rewriter;
    switch (node->op) {
    case OP_CALL: return flatten_call(flattener, node);
    case OP_UNDEF: return node_int(rewriter->ir, node->type, 0);
    case OP_PRINT: return take_print(flattener, node);
    case OP_REQUIRE: return take_requirement(flattener, node);
    default: return node->flags & (HAS_VARYING | HAS_READ | HAS_UNDEF) ? rewrite_kids(rewriter, node) : node;
    }
}

/* Those that have been met since the last call, as one statement. */
static const Node *take_effects(Flattener *flattener)
{
    const Node *effects = make_block(flattener->plan->ir, flattener->effects.at, flattener->effects.count);
    flattener->effects = (Nodes){0};
    return effects;
}

static const Node *emit_store(Ir *ir, WriteMode mode, const Node *pointer, const Node *index, const Node *value)
{
    if (mode != WRITE_ATOMIC)
        return make_op(ir, OP_STORE, TYPE_VOID, mode == WRITE_STREAM ? STORE_STREAM : STORE_PLAIN, NULL,
                       KIDS(pointer, index, value));
    const Node *old = make_variable(ir, value->type, "old");
    return make_op(ir, OP_ATOMIC, TYPE_VOID, 0, NULL,
                   KIDS(pointer, index, old, substitute_node(ir, value, make_load(ir, pointer, index), old)));
}

/* What the value prints or requires happens only where it is written. */
static const Node *emit_write(Flattener *flattener, const Write *write)
{
    Ir *ir = flattener->plan->ir;
    const Node *condition = rewrite_node(&flattener->rewriter, write->condition), *effects = take_effects(flattener);
    const Node *const *place = rewrite_node(&flattener->rewriter, write->place)->kids;
    const Node *store =
        emit_store(ir, write->mode, place[0], place[1], rewrite_node(&flattener->rewriter, write->value));
    return make_block(
        ir, KIDS(effects, make_branch(ir, write->is_rare ? BRANCH_RARELY : BRANCH_EITHER, condition,
                                      make_block(ir, KIDS(take_effects(flattener), store)), make_nothing(ir))));
}

/* Rewrites a value to the condition under which it is not undef. */
static const Node *definedness(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (!(node->flags & HAS_UNDEF) || node->op == OP_UNDEF)
        return node_bool(ir, node->op != OP_UNDEF);
    const Node *defined = rewrite_node(rewriter, node->kids[0]);
    if (node->op == OP_SELECT)
        return make_and(ir, defined,
                        make_select(ir, node->kids[0], rewrite_node(rewriter, node->kids[1]),
                                    rewrite_node(rewriter, node->kids[2])));
    for (int i = 1; i < node->count; i++)
        defined = make_and(ir, defined, rewrite_node(rewriter, node->kids[i]));
    return defined;
}

static bool races(const Nest *nest)
{
    EACH(level, nest->levels)
        if ((*level)->counter && !is_sequential(*level) && level_kind(*level) != LOOP_VECTORIZED &&
            loop_of((*level)->counter)->lanes_collide)
            return nest->stage->atomic;
    return false;
}

/* Holds a value that later stores could change. */
static const Node *held(Ir *ir, Nodes *statements, const Node *value)
{
    if (!(value->flags & HAS_READ))
        return value;
    const Node *symbol = make_variable(ir, value->type.kind == KIND_INDEX ? TYPE_INT(64) : value->type, "held");
    PUSH(&ir->arena, *statements, make_let(ir, symbol, make_cast(ir, symbol->type, value)));
    return make_cast(ir, value->type, symbol);
}

static const Node *emit_elements(Flattener *flattener)
{
    Ir *ir = flattener->plan->ir;
    const Nest *nest = flattener->nest;
    const Producer *producer = nest->producer;
    bool is_tuple = nest->body.values.count > 1, atomic = races(nest);

    if (atomic && is_tuple && nest->writes == SIDE_DEVICE)
        arena_fail(&ir->arena, nest->stage->definition.site, WF_ERROR_SCHEDULE,
                   "the schedule updates the tuple %s atomically on a GPU, which has no locks; use rfactor",
                   producer->func->name);
    WriteMode mode = atomic && !is_tuple ? WRITE_ATOMIC : nest->streams ? WRITE_STREAM : WRITE_PLAIN;
    Rewriter defined = {.ir = ir, .rule = definedness};
    Nodes reads = {0}, writes = {0};
    const Node *first_element = NULL, *at[WF_MAX_RANK];
    flatten_coordinates(flattener, producer, nest->body.coordinates.at, at);
    bool traces = is_traced(flattener->plan, producer, WF_TRACE_STORE);
    for (int d = 0; traces && d < producer->rank; d++)
        at[d] = held(ir, &reads, at[d]);
    for (int i = 0; i < nest->body.values.count; i++) {
        const Node *pointer = pointer_on(producer, i, nest->writes);
        const Node *index = element_index(flattener->plan, producer, i, at);
        const Node *value = rewrite_node(&flattener->rewriter, nest->body.values.at[i]);
        const Node *wanted = rewrite_node(&flattener->rewriter, rewrite_node(&defined, nest->body.values.at[i]));
        first_element = i ? first_element : make_address(ir, pointer, index);
        if (is_tuple) {
            index = nest->own_calls.count ? held(ir, &reads, index) : index;
            value = held(ir, &reads, value);
            wanted = held(ir, &reads, wanted);
        }
        const Node *store = emit_store(ir, mode, pointer, index, value);
        if (traces)
            store = make_block(ir, KIDS(store, trace_access(flattener->plan, nest, WF_TRACE_STORE, producer, i, at)));
        PUSH(&ir->arena, writes, make_if(ir, wanted, store));
    }
    const Node *update =
        make_block(ir, KIDS(make_block(ir, reads.at, reads.count), make_block(ir, writes.at, writes.count)));
    if (!atomic || !is_tuple)
        return update;
    return make_block(ir, KIDS(make_checked(ir, "lock", KIDS(first_element)), update,
                               make_checked(ir, "unlock", KIDS(first_element))));
}

static const Node *emit_from_predicate(Flattener *flattener, int predicate)
{
    Ir *ir = flattener->plan->ir;
    const Body *body = &flattener->nest->body;
    if (predicate < body->predicates.count) {
        const Node *condition = rewrite_node(&flattener->rewriter, body->predicates.at[predicate]);
        const Node *effects = take_effects(flattener);
        return make_block(ir, KIDS(effects, make_if(ir, condition, emit_from_predicate(flattener, predicate + 1))));
    }
    Nodes statements = {0};
    EACH(write, body->writes)
        PUSH(&ir->arena, statements, emit_write(flattener, write));
    const Node *elements = emit_elements(flattener);
    PUSH(&ir->arena, statements, take_effects(flattener));
    PUSH(&ir->arena, statements, elements);
    return make_block(ir, statements.at, statements.count);
}

const Node *emit_stores(Plan *plan, const Nest *nest)
{
    Flattener flattener = {{.ir = plan->ir, .rule = flatten}, plan, nest, {0}};
    bind_coordinates(plan, nest, &flattener.rewriter);
    return emit_from_predicate(&flattener, 0);
}
