/* Reads a definition's expressions into simplified nodes, with indices for coordinates. */
#include "ir/simplify.h"
#include "lang/analysis.h"
#include "lang/program.h"

/* Inlining a chain of Funcs at ever new coordinates can take any amount of memory. */
enum { MOST_INLINED_CALLS = 200000 };

/* The values of one definition's Vars, and what its nodes have become under them. */
typedef struct Frame {
    Algebra *algebra;
    Map *done;
    Nodes constraints; /* that the coordinates of inlined calls are clamped to */
} Frame;

static const Node *read_node(Frame frame, const Node *source);

Algebra algebra_in(Ir *ir)
{
    return (Algebra){.ir = ir, .arena = &ir->arena, .lifting.ir = ir};
}

static bool is_i32(Type type)
{
    return same_type(type, TYPE_INT(32));
}

const Node *algebra_declare(Algebra *algebra, const Node *written, Range range)
{
    bool is_var = written->op == OP_VAR;
    Symbol symbol = {.name = is_var ? var_of(written)->name : op_info[written->op].spelling,
                     .kind = is_var ? SYMBOL_COORDINATE : SYMBOL_FIXED,
                     .range = range.min || range.max ? range : type_range(written->type)};
    const Node *node = node_symbol(algebra->ir, is_i32(written->type) ? TYPE_INDEX : written->type, symbol);
    map_put(algebra->arena, &algebra->symbols, written, node);
    map_put(algebra->arena, &algebra->lifting.restored, node, written);
    return node;
}

static const Node *symbol_for(Algebra *algebra, const Node *leaf)
{
    const Node *symbol = map_get(&algebra->symbols, leaf);
    return symbol ? symbol : algebra_declare(algebra, leaf, (Range){0, leaf->op == OP_DIM_EXTENT ? INT32_MAX : 0});
}

const Node *algebra_symbol(Algebra *algebra, const wf_var *var)
{
    return symbol_for(algebra, var->node);
}

static const Node *inline_call(Algebra *algebra, const Node *source, const Node **coordinates)
{
    Ir *ir = algebra->ir;
    const wf_func *func = source->info;
    /* In canonical form, the many paths through a chain of stencils meet at the same few calls. */
    for (int i = 0; i < source->count; i++)
        if (!(coordinates[i]->flags & (HAS_READ | HAS_FLOAT)))
            coordinates[i] = make_cast(ir, TYPE_INT(32), lift_index(&algebra->lifting, coordinates[i]));
    const Node *call = node_with_kids(ir, source, coordinates);
    const Node *value = map_get(&algebra->inlined, call);
    if (value)
        return value;
    if (algebra->inlined.count > MOST_INLINED_CALLS)
        arena_fail(
            algebra->arena, func->site, WF_ERROR_LIMIT,
            "the schedule inlines more than the limit of %d calls, %s among them; compute some Funcs at a loop or at "
            "the root",
            MOST_INLINED_CALLS, func->name);
    const Definition *definition = &func->stages.at[0]->definition;
    Map done = {0};
    for (int i = 0; i < source->count; i++)
        map_put(algebra->arena, &done, definition->coordinates.at[i], coordinates[i]);
    value = read_node((Frame){.algebra = algebra, .done = &done}, definition->values.at[source->value]);
    map_put(algebra->arena, &algebra->inlined, call, value);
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
    Ir *ir = frame.algebra->ir;
    const Node *index = lift_index(&frame.algebra->lifting, coordinate), *clamped = index;
    EACH(constraint, frame.constraints) {
        Limits limits = limits_of_coordinate(ir, *constraint, index);
        clamped = limits.low ? make_max(ir, clamped, limits.low) : clamped;
        clamped = limits.high ? make_min(ir, clamped, limits.high) : clamped;
    }
    return clamped == index ? coordinate : make_cast(ir, coordinate->type, clamped);
}

static const Node *read_call(Frame frame, const Node *source, const Node **coordinates)
{
    Algebra *algebra = frame.algebra;
    bool inlines = algebra->inlines && algebra->inlines(algebra, source->info);
    for (int i = 0; i < source->count; i++)
        coordinates[i] =
            inlines ? within_constraints(frame, coordinates[i]) : lift_index(&algebra->lifting, coordinates[i]);
    return inlines ? inline_call(algebra, source, coordinates) : node_with_kids(algebra->ir, source, coordinates);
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

/* Only the value matters where no code is made. Null for what is read in the same way as for code. */
static const Node *read_meaning(Algebra *algebra, const Node *source, const Node *const *kids)
{
    switch (source->op) {
    case OP_LIKELY:
    case OP_PRINT: return kids[0];
    case OP_REQUIRE: return kids[1];
    case OP_SELECT: return make_select(algebra->ir, kids[0], kids[1], kids[2]);
    case OP_CAST:
        return is_i32(kids[0]->type) ? make_cast(algebra->ir, source->type, lift_index(&algebra->lifting, kids[0]))
                                     : NULL;
    default: return NULL;
    }
}

static const Node *read_operation(Frame frame, const Node *source, const Node **kids)
{
    Algebra *algebra = frame.algebra;
    Ir *ir = algebra->ir;
    bool is_given = op_is(source->op, ARGUMENT) || source->op == OP_LANES;
    if (is_given && algebra->argument)
        return algebra->argument(algebra, source);
    if (is_given || source->op == OP_VAR)
        return make_cast(ir, source->type, symbol_for(algebra, source));
    const Node *meaning = algebra->argument || !source->count ? NULL : read_meaning(algebra, source, kids);
    if (meaning)
        return meaning;
    switch (source->op) {
    case OP_STRING: return node_string(ir, source->info);
    case OP_CALL: return read_call(frame, source, kids);
    case OP_SELECT: return read_select(ir, source, kids);
    case OP_LIKELY: return source->type.kind == KIND_BOOL ? make_unary(ir, OP_LIKELY, kids[0]) : kids[0];
    default:
        return op_is(source->op, LANEWISE) ? spell_out(ir, source->op, source->type, source->value, kids, source->count)
                                           : node_with_kids(ir, source, kids);
    }
}

static const Node *read_node(Frame frame, const Node *source)
{
    const Node *result = map_get(frame.done, source);
    if (result)
        return result;
    const Node *few[WF_MAX_RANK] = {0};
    const Node **kids =
        source->count <= COUNT_OF(few) ? few : NEW_ARRAY(frame.algebra->arena, const Node *, source->count);
    for (int i = 0; i < source->count; i++)
        kids[i] = read_node(frame, source->kids[i]);
    result = read_operation(frame, source, kids);
    map_put(frame.algebra->arena, frame.done, source, result);
    return result;
}

const Node *algebra_value(Algebra *algebra, const Node *written)
{
    return read_node((Frame){.algebra = algebra, .done = &(Map){0}}, written);
}

const Node *algebra_lift(Algebra *algebra, const Node *written)
{
    const Node *value = algebra_value(algebra, written);
    return (value->type.kind == KIND_BOOL ? lift_condition : lift_index)(&algebra->lifting, value);
}

const Node *algebra_restore(Algebra *algebra, const Node *lifted)
{
    return lifted->flags & HAS_READ ? NULL : restore_lifted(&algebra->lifting, lifted);
}

const Node *algebra_tidy(Algebra *algebra, const Node *written)
{
    bool keeps_form = (written->flags & HAS_EFFECT) || ((written->flags & HAS_READ) && !is_i32(written->type));
    const Node *tidy = keeps_form ? NULL : restore_lifted(&algebra->lifting, algebra_lift(algebra, written));
    return tidy ? tidy : written;
}

static void add_conditions(Frame frame, const Definition *definition, Body *body)
{
    Algebra *algebra = frame.algebra;
    Nodes conditions = {0};
    EACH(constraint, body->constraints)
        PUSH(algebra->arena, conditions, *constraint);
    EACH(predicate, definition->predicates)
        PUSH(algebra->arena, conditions, lift_condition(&algebra->lifting, read_node(frame, *predicate)));
    Nodes conjuncts = conjuncts_of(algebra->arena, conditions.at, conditions.count);
    body->predicates = body->constraints = (Nodes){0};
    EACH(conjunct, conjuncts)
        PUSH(algebra->arena, *((*conjunct)->flags & HAS_READ ? &body->predicates : &body->constraints), *conjunct);
}

const Body *algebra_body(Algebra *algebra, const Definition *definition)
{
    Body *body = map_get(&algebra->bodies, definition);
    if (body)
        return body;
    body = NEW(algebra->arena, Body);
    Map plain = {0}, clamped = {0};
    Frame frame = {.algebra = algebra, .done = &plain};
    add_conditions(frame, definition, body);
    /* Constraints narrow a stored Func's region, and inlining it must ask no more of the inputs. */
    if (body->constraints.count && algebra->clamps_inlined) {
        frame = (Frame){algebra, &clamped, body->constraints};
        add_conditions(frame, definition, body);
    }
    EACH(coordinate, definition->coordinates)
        PUSH(algebra->arena, body->coordinates, lift_index(&algebra->lifting, read_node(frame, *coordinate)));
    EACH(value, definition->values)
        PUSH(algebra->arena, body->values, read_node(frame, *value));
    EACH(write, definition->writes) {
        const Node *place = read_node(frame, write->place), *value = read_node(frame, write->value);
        PUSH(algebra->arena, body->writes,
             (Write){place, value, read_node(frame, write->condition), write->mode, write->is_rare});
    }
    map_put(algebra->arena, &algebra->bodies, definition, body);
    return body;
}

const Node *body_expressions(Ir *ir, const Body *body)
{
    return definition_expressions(ir, &(Definition){.coordinates = body->coordinates,
                                                    .values = body->values,
                                                    .predicates = body->predicates,
                                                    .writes = body->writes});
}
