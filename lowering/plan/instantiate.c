#include "lowering/plan/steps.h"

#include "ir/node.h"
#include "lang/program.h"
#include "lowering/arithmetic/arithmetic.h"

/* Inlining a chain of Funcs at ever new coordinates can take any amount of memory. */
enum { MOST_INLINED_CALLS = 200000 };

/* The values of one definition's Vars, and what its nodes have become under them. */
typedef struct Frame {
    Plan *plan;
    Map *done;
    Nodes constraints; /* that the coordinates of inlined calls are clamped to */
} Frame;

static const Node *read_node(Frame frame, const Node *source);
static const Node *lift(Plan *plan, const Node *value);

bool is_inlined(const Plan *plan, const wf_func *func)
{
    return func->kind == FUNC_DEFINED && func->stages.count == 1 && !func->schedule.compute.is_set &&
           !map_get(&plan->first_argument, func);
}

static const Node *clamp_to_i32(Ir *ir, const Node *index)
{
    return make_clamp(ir, index, make_index(ir, INT32_MIN), make_index(ir, INT32_MAX));
}

/* Overflow may give any value, so operands are clamped where even an index could overflow. */
static const Node *lift_binary(Ir *ir, Op op, const Node *a, const Node *b)
{
    Range reach = op == OP_MUL ? range_mul(a->range, b->range) : range_add(a->range, b->range);
    bool safe = reach.min > INT64_MIN / 8 && reach.max < INT64_MAX / 8;
    if (!safe && (op == OP_MUL || op == OP_ADD || op == OP_SUB))
        return make_binary(ir, op, clamp_to_i32(ir, a), clamp_to_i32(ir, b));
    return make_binary(ir, op, a, b);
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static const Node *lift_condition(Plan *plan, const Node *condition)
{
    Ir *ir = plan->ir;
    const Node *const *kids = condition->kids;
    const Node *result = map_get(&plan->lifted, condition);
    if (result)
        return result;
    if (condition->op == OP_AND || condition->op == OP_OR)
        result = make_binary(ir, condition->op, lift_condition(plan, kids[0]), lift_condition(plan, kids[1]));
    else if (condition->op == OP_NOT || condition->op == OP_LIKELY)
        result = make_unary(ir, condition->op, lift_condition(plan, kids[0]));
    else if (op_is(condition->op, COMPARISON) && same_type(kids[0]->type, TYPE_INT(32)) &&
             !(condition->flags & HAS_READ))
        result = make_binary(ir, condition->op, lift(plan, kids[0]), lift(plan, kids[1]));
    else
        result = condition;
    map_put(plan->arena, &plan->lifted, condition, result);
    return result;
}

static const Node *lift_by_constant(Plan *plan, Op op, const Node *a, int64_t b)
{
    Ir *ir = plan->ir;
    if ((op == OP_SHL || op == OP_SHR) && b >= 0 && b < 31)
        return lift_binary(ir, op == OP_SHL ? OP_MUL : OP_DIV, lift(plan, a), make_index(ir, (int64_t)1 << b));
    if (op == OP_AND && is_power_of_two(b + 1))
        return make_with(ir, OP_MOD, lift(plan, a), b + 1);
    if (op == OP_AND && is_power_of_two(-b))
        return make_with(ir, OP_MUL, make_with(ir, OP_DIV, lift(plan, a), -b), -b);
    return NULL;
}

static const Node *lift_operation(Plan *plan, const Node *value)
{
    Ir *ir = plan->ir;
    const Node *const *kids = value->kids;
    switch (value->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_MOD:
    case OP_MIN:
    case OP_MAX: return lift_binary(ir, value->op, lift(plan, kids[0]), lift(plan, kids[1]));
    case OP_SHL:
    case OP_SHR:
    case OP_AND: return is_const(kids[1]) ? lift_by_constant(plan, value->op, kids[0], kids[1]->value) : NULL;
    case OP_SELECT: return make_select(ir, lift_condition(plan, kids[0]), lift(plan, kids[1]), lift(plan, kids[2]));
    case OP_CAST:
        if (kids[0]->op == OP_ABS && same_type(kids[0]->kids[0]->type, TYPE_INT(32))) {
            const Node *inner = lift(plan, kids[0]->kids[0]);
            return make_max(ir, inner, make_with(ir, OP_MUL, inner, -1));
        }
        return kids[0]->type.kind == KIND_INDEX ? kids[0] : NULL;
    default: return NULL;
    }
}

/* The i32 arithmetic at the top of the value, done exactly. */
static const Node *lift(Plan *plan, const Node *value)
{
    if (!same_type(value->type, TYPE_INT(32)))
        return make_cast(plan->ir, TYPE_INDEX, value);
    const Node *index = map_get(&plan->lifted, value);
    if (!index) {
        index = lift_operation(plan, value);
        index = index ? index : make_cast(plan->ir, TYPE_INDEX, value);
        map_put(plan->arena, &plan->lifted, value, index);
    }
    return index;
}

const Node *coordinate_symbol(Plan *plan, const wf_var *var)
{
    const Node *symbol = map_get(&plan->leaves, var);
    if (!symbol) {
        symbol = node_symbol(plan->ir, TYPE_INDEX,
                             (Symbol){.name = var->name, .kind = SYMBOL_COORDINATE, .range = type_range(TYPE_INT(32))});
        map_put(plan->arena, &plan->leaves, var, symbol);
    }
    return symbol;
}

static const Node *inline_call(Plan *plan, const Node *source, const Node **coordinates)
{
    Ir *ir = plan->ir;
    const wf_func *func = source->info;
    /* In canonical form, the many paths through a chain of stencils meet at the same few calls. */
    for (int i = 0; i < source->count; i++)
        if (!(coordinates[i]->flags & (HAS_READ | HAS_FLOAT)))
            coordinates[i] = make_cast(ir, TYPE_INT(32), lift(plan, coordinates[i]));
    const Node *call = node_with_kids(ir, source, coordinates);
    const Node *value = map_get(&plan->inlined, call);
    if (value)
        return value;
    if (plan->inlined.count > MOST_INLINED_CALLS)
        arena_fail(
            plan->arena, func->site, WF_ERROR_LIMIT,
            "the schedule inlines more than the limit of %d calls, %s among them; compute some Funcs at a loop or at "
            "the root",
            MOST_INLINED_CALLS, func->name);
    const Definition *definition = &func->stages.at[0]->definition;
    Map done = {0};
    for (int i = 0; i < source->count; i++)
        map_put(plan->arena, &done, definition->coordinates.at[i], coordinates[i]);
    value = read_node((Frame){.plan = plan, .done = &done}, definition->values.at[source->value]);
    map_put(plan->arena, &plan->inlined, call, value);
    return value;
}

Limits limits_of_coordinate(Ir *ir, const Node *constraint, const Node *coordinate)
{
    const Node *const *sides = constraint->kids;
    if (constraint->op != OP_LE || sides[0]->type.kind != KIND_INDEX || !(coordinate->flags & HAS_VARYING))
        return (Limits){0};
    const Node *slack = make_sub(ir, sides[1], sides[0]);
    const Node *low = make_sub(ir, coordinate, slack), *high = make_add(ir, coordinate, slack);
    return (Limits){low->flags & (HAS_VARYING | HAS_READ) ? NULL : low,
                    high->flags & (HAS_VARYING | HAS_READ) ? NULL : high};
}

static const Node *within_constraints(Frame frame, const Node *coordinate)
{
    if (!frame.constraints.count)
        return coordinate;
    Ir *ir = frame.plan->ir;
    const Node *index = lift(frame.plan, coordinate), *clamped = index;
    EACH(constraint, frame.constraints) {
        Limits limits = limits_of_coordinate(ir, *constraint, index);
        clamped = limits.low ? make_max(ir, clamped, limits.low) : clamped;
        clamped = limits.high ? make_min(ir, clamped, limits.high) : clamped;
    }
    return clamped == index ? coordinate : make_cast(ir, coordinate->type, clamped);
}

static const Node *read_call(Frame frame, const Node *source, const Node **coordinates)
{
    Plan *plan = frame.plan;
    bool inlines = is_inlined(plan, source->info);
    for (int i = 0; i < source->count; i++)
        coordinates[i] = inlines ? within_constraints(frame, coordinates[i]) : lift(plan, coordinates[i]);
    return inlines ? inline_call(plan, source, coordinates) : node_with_kids(plan->ir, source, coordinates);
}

static const Node *read_dimension(Plan *plan, const Node *source)
{
    const wf_func *func = source->info;
    const BufferArgument *argument = map_get(&plan->first_argument, func);
    if (!argument)
        arena_fail(plan->arena, func->site, WF_ERROR_DEFINITION,
                   "the pipeline asks for the size of %s, which is not an input or an output", func->name);
    const Node **fields = source->op == OP_DIM_MIN      ? argument->mins
                          : source->op == OP_DIM_EXTENT ? argument->extents
                                                        : argument->array.strides;
    return make_cast(plan->ir, source->type, fields[source->value]);
}

/* `likely` on a value speaks of the condition that selects it. */
static const Node *read_select(Ir *ir, const Node *source, const Node *const *kids)
{
    if (source->kids[1]->op == OP_LIKELY)
        return make_select(ir, make_unary(ir, OP_LIKELY, kids[0]), kids[1], kids[2]);
    if (source->kids[2]->op == OP_LIKELY)
        return make_select(ir, make_unary(ir, OP_LIKELY, make_not(ir, kids[0])), kids[2], kids[1]);
    return make_select(ir, kids[0], kids[1], kids[2]);
}

static const Node *read_operation(Frame frame, const Node *source, const Node **kids)
{
    Plan *plan = frame.plan;
    Ir *ir = plan->ir;
    switch (source->op) {
    case OP_STRING: return node_string(ir, source->info);
    case OP_VAR: return make_cast(ir, source->type, coordinate_symbol(plan, source->info));
    case OP_PARAM: return map_get(&plan->leaves, source->info);
    case OP_DIM_MIN:
    case OP_DIM_EXTENT:
    case OP_DIM_STRIDE: return read_dimension(plan, source);
    case OP_LANES:
        return node_int(ir, source->type, target_lanes(plan->target, type_from_public((wf_type)source->value)));
    case OP_CALL: return read_call(frame, source, kids);
    case OP_SELECT: return read_select(ir, source, kids);
    case OP_LIKELY: return source->type.kind == KIND_BOOL ? make_unary(ir, OP_LIKELY, kids[0]) : kids[0];
    case OP_CONST:
    case OP_UNDEF:
    case OP_C_CALL:
    case OP_PRINT:
    case OP_WRITE:
    case OP_REQUIRE: return node_with_kids(ir, source, kids);
    default: return spell_out(ir, source->op, source->type, source->value, kids, source->count);
    }
}

static const Node *read_node(Frame frame, const Node *source)
{
    const Node *result = map_get(frame.done, source);
    if (result)
        return result;
    const Node *few[WF_MAX_RANK] = {0};
    const Node **kids =
        source->count <= COUNT_OF(few) ? few : NEW_ARRAY(frame.plan->arena, const Node *, source->count);
    for (int i = 0; i < source->count; i++)
        kids[i] = read_node(frame, source->kids[i]);
    result = read_operation(frame, source, kids);
    map_put(frame.plan->arena, frame.done, source, result);
    return result;
}

const Node *instantiate_value(Plan *plan, const Node *source)
{
    return read_node((Frame){.plan = plan, .done = &(Map){0}}, source);
}

const Node *instantiate_index(Plan *plan, const Node *source)
{
    return lift(plan, instantiate_value(plan, source));
}

const Node *instantiate_condition(Plan *plan, const Node *source)
{
    return lift_condition(plan, instantiate_value(plan, source));
}

const Node *setting_value(Plan *plan, Setting setting)
{
    return setting.value ? instantiate_index(plan, setting.value) : NULL;
}

static void add_conditions(Frame frame, const Definition *definition, Body *body)
{
    Plan *plan = frame.plan;
    Nodes conditions = {0};
    EACH(constraint, body->constraints)
        PUSH(plan->arena, conditions, *constraint);
    EACH(predicate, definition->predicates)
        PUSH(plan->arena, conditions, lift_condition(plan, read_node(frame, *predicate)));
    Nodes conjuncts = conjuncts_of(plan->arena, conditions.at, conditions.count);
    body->predicates = body->constraints = (Nodes){0};
    EACH(conjunct, conjuncts)
        PUSH(plan->arena, *((*conjunct)->flags & HAS_READ ? &body->predicates : &body->constraints), *conjunct);
}

const Body *body_of(Plan *plan, const Definition *definition)
{
    Body *body = map_get(&plan->bodies, definition);
    if (body)
        return body;
    body = NEW(plan->arena, Body);
    Map plain = {0}, clamped = {0};
    Frame frame = {.plan = plan, .done = &plain};
    add_conditions(frame, definition, body);
    /* Constraints narrow a stored Func's region, and inlining it must ask no more of the inputs. As with ceilings, the
     * fast variant does without the clamps. */
    if (body->constraints.count && !is_fast(plan)) {
        frame = (Frame){plan, &clamped, body->constraints};
        add_conditions(frame, definition, body);
    }
    EACH(coordinate, definition->coordinates)
        PUSH(plan->arena, body->coordinates, lift(plan, read_node(frame, *coordinate)));
    EACH(value, definition->values)
        PUSH(plan->arena, body->values, read_node(frame, *value));
    map_put(plan->arena, &plan->bodies, definition, body);
    return body;
}

const Node *body_expressions(Ir *ir, const Body *body)
{
    return definition_expressions(
        ir, &(Definition){.coordinates = body->coordinates, .values = body->values, .predicates = body->predicates});
}

Rewriter rewriter_assuming(Ir *ir, const Level *inside, const Node *condition)
{
    Rewriter rewriter = substitution(ir);
    for (const Level *level = inside; level; level = level->parent)
        if (level->counter)
            rewrite_as(&rewriter, level->counter, level->counter);
    Nodes facts = conjuncts_of(&ir->arena, &condition, 1);
    EACH(item, facts) {
        const Node *fact = *item;
        if (is_const(fact))
            continue;
        rewrite_as(&rewriter, fact, node_bool(ir, true));
        rewrite_as(&rewriter, make_not(ir, fact), node_bool(ir, false));
        if (fact->op == OP_EQ && is_const(fact->kids[1]) && !is_float(fact->kids[1]->type))
            rewrite_as(&rewriter, fact->kids[0], fact->kids[1]);
    }
    return rewriter;
}
