#include "lang/builtins.h"

#include "ir/node.h"
#include "lang/builtins/handlers.h"
#include "lang/program.h"

static void find_vars_in(Arena *arena, VarSearch *search, const Node *node)
{
    if (!(node->flags & HAS_VARYING) || !map_add(arena, &search->seen, node))
        return;
    if (node->op == OP_VAR)
        PUSH(arena, search->found, var_of(node));
    for (int i = 0; i < node->count; i++)
        find_vars_in(arena, search, node->kids[i]);
}

void find_vars(Arena *arena, VarSearch *search, Nodes nodes)
{
    EACH(node, nodes)
        find_vars_in(arena, search, *node);
}

wf_rdom *only_rdom(const Call *call, Vars vars, const char *advice)
{
    wf_rdom *rdom = NULL;
    EACH(var, vars) {
        if (rdom && (*var)->rdom && (*var)->rdom != rdom)
            refuse_call(call, "the RDoms '%s' and '%s' are used together; %s", rdom->name, (*var)->rdom->name, advice);
        rdom = rdom ? rdom : (*var)->rdom;
    }
    return rdom;
}

Nodes var_nodes(Arena *arena, Vars vars)
{
    Nodes nodes = {0};
    EACH(var, vars)
        PUSH(arena, nodes, (*var)->node);
    return nodes;
}

static bool is_pure_var(const Node *node)
{
    return node->op == OP_VAR && !var_of(node)->rdom;
}

static int position_of(Nodes nodes, const Node *node)
{
    for (int i = 0; i < nodes.count; i++)
        if (nodes.at[i] == node)
            return i;
    return -1;
}

Vars pure_vars(const Call *call, const wf_func *func, Nodes coordinates)
{
    Vars vars = {0};
    for (int i = 0; i < coordinates.count; i++) {
        if (!is_pure_var(coordinates.at[i]))
            refuse_call(call,
                        "the first definition of '%s' takes only plain Vars, and coordinate %d is none; define all of "
                        "it first, and then update it",
                        func->name, i);
        if (position_of(coordinates, coordinates.at[i]) != i)
            refuse_call(call, "the first definition of '%s' has '%s' twice", func->name,
                        var_of(coordinates.at[i])->name);
        PUSH(call->arena, vars, var_of(coordinates.at[i]));
    }
    return vars;
}

static void check_pure(const Call *call, const wf_func *func, const Definition *definition, Vars used)
{
    pure_vars(call, func, definition->coordinates);
    EACH(var, used) {
        if ((*var)->rdom)
            refuse_call(call,
                        "the first definition of '%s' cannot use the RDom '%s'; use sum(...), or an update such as +=",
                        func->name, (*var)->rdom->name);
        if (position_of(definition->coordinates, (*var)->node) < 0)
            refuse_call(call, "the definition of '%s' uses '%s', which is not on its left-hand side", func->name,
                        (*var)->name);
    }
}

typedef struct SelfCalls {
    const Call *call;
    const wf_func *func;
    Nodes coordinates;
} SelfCalls;

static bool check_self_call(void *state, const Node *node)
{
    const SelfCalls *check = state;
    for (int i = 0; node->op == OP_CALL && node->info == check->func && i < node->count; i++)
        if (is_pure_var(check->coordinates.at[i]) && node->kids[i] != check->coordinates.at[i])
            refuse_call(check->call,
                        "an update of '%s' over '%s' may read it only at that same '%s'; use an RDom to scan",
                        check->func->name, check->func->vars.at[i]->name, check->func->vars.at[i]->name);
    return node->flags & HAS_CALL;
}

static void check_update(const Call *call, const wf_func *func, Definition *definition, Vars used)
{
    Nodes coordinates = definition->coordinates;
    EACH(var, used) {
        int place = position_of(func->definitions.at[0].coordinates, (*var)->node);
        if (!(*var)->rdom && place < 0)
            refuse_call(call, "an update of '%s' uses '%s', which is none of its Vars%s", func->name, (*var)->name,
                        func->field ? "; give it to wf_field_func" : "");
        if (!(*var)->rdom && coordinates.at[place] != (*var)->node)
            refuse_call(call,
                        "an update of '%s' uses '%s', so that must stand bare as coordinate %d of its left-hand side",
                        func->name, (*var)->name, place);
    }
    /* In f(x, x), only one dimension is pure, and so only one may look it. */
    for (int i = 0; i < coordinates.count; i++)
        if (is_pure_var(coordinates.at[i]) && coordinates.at[i] != func->vars.at[i]->node)
            coordinates.at[i] =
                operation(call->ir, OP_ADD, KIDS(coordinates.at[i], node_int(call->ir, TYPE_INT(32), 0)));
    SelfCalls check = {call, func, coordinates};
    Nodes parts[] = {coordinates, definition->values, definition->predicates};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EACH(node, parts[i])
            visit_nodes(call->arena, *node, check_self_call, &check);
}

static void add_block_loop(const Call *call, const wf_func *func, const wf_rdom *rdom, Vars used,
                           Definition *definition)
{
    EACH(var, used)
        if (*var == rdom->block)
            refuse_call(call, "'%s' is only a loop, as blocks have no order; use a cell's coordinates", (*var)->name);
    if (!func->is_state)
        refuse_call(call, "'%s' runs over active cells, so it can update only a field or an inout, and '%s' is neither",
                    rdom->name, func->name);
    PUSH(call->arena, definition->domain,
         (Span){rdom->block, node_int(call->ir, TYPE_INT(32), 0), node_int(call->ir, TYPE_INT(32), 1)});
}

static void check_inactive(const Call *call, const wf_func *func, const Definition *definition)
{
    Nodes parts[] = {definition->coordinates, definition->values, definition->predicates};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EACH(node, parts[i]) {
            bool deactivates = func->field && node == definition->values.at && (*node)->op == OP_INACTIVE;
            if (!deactivates && ((*node)->flags & HAS_UNDEF) && collect_nodes(call->arena, *node, OP_INACTIVE).count)
                refuse_call(call,
                            "inactive(...) must be the whole value of a field's update; use `where` to choose cells");
        }
}

/* Gives an update the domain of the RDom that it uses, if any. */
static const wf_rdom *take_domain(const Call *call, Definition *definition, VarSearch *search)
{
    const char *advice = "an update has only one, so give one RDom all of the dimensions";
    wf_rdom *rdom = only_rdom(call, search->found, advice);
    if (!rdom)
        return NULL;
    EACH(span, rdom->spans)
        PUSH(call->arena, definition->domain, *span);
    definition->predicates = rdom->predicates;
    UNSHARE(call->arena, definition->predicates);
    rdom->unused_where.is_set = false;
    find_vars(call->arena, search, definition->predicates);
    only_rdom(call, search->found, advice);
    return rdom;
}

void func_define(const Call *call, wf_func *func, Nodes coordinates, Nodes values)
{
    Definition definition = {.site = call->site, .coordinates = coordinates, .values = values};
    UNSHARE(call->arena, definition.coordinates);
    VarSearch search = {0};
    find_vars(call->arena, &search, coordinates);
    find_vars(call->arena, &search, values);
    const wf_rdom *rdom = func->definitions.count ? take_domain(call, &definition, &search) : NULL;
    const Node *readings = call->context->has_state ? definition_expressions(call->ir, &definition) : NULL;
    if (readings) {
        Rewriter rewriter = without_readings(call->ir);
        definition = definition_rewrite(&rewriter, definition);
    }
    if (func->definitions.count)
        check_update(call, func, &definition, search.found);
    else
        check_pure(call, func, &definition, search.found);
    check_inactive(call, func, &definition);
    history_add(call->context, (Event){EVENT_DEFINITION, wf_expr_func(func), definition, .readings = readings});
    definition = random_expand(call->context, definition);
    if (rdom && rdom->block)
        add_block_loop(call, func, rdom, search.found, &definition);
    func_add_definition(func, definition);
}

/* Most are i32 already, and need not pay for the words of a refusal. */
static const Node *as_coordinate(const Call *call, Value value, const wf_func *func)
{
    const Node *node = value_as(value, VALUE_NODE);
    bool is_plain = node && same_type(node->type, TYPE_INT(32));
    const char *what = is_plain ? "" : arena_format(call->arena, "a coordinate of '%s'", func->name);
    return as_integer(call, value, TYPE_INT(32), what);
}

Value handle_at(Call *call)
{
    wf_func *func = wf_expr_as_func(call->operands[0]);
    if (!func)
        refuse_operand(call, call->operands[0], "a Func to call");
    if (func->making == MADE_BY_RFACTOR)
        refuse_call(call, "'%s' holds the partial results of rfactor, so an algorithm cannot use it", func->name);
    if (call->count - 1 > WF_MAX_RANK)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT, "'%s' has %d coordinates, and the limit is %d", func->name,
                   call->count - 1, WF_MAX_RANK);
    Reference *reference = NEW(call->arena, Reference);
    *reference = (Reference){.func = reading_new(func, call->site), .site = call->site};
    for (int i = 1; i < call->count; i++)
        PUSH(call->arena, reference->coordinates, as_coordinate(call, call->operands[i], func));
    return value_of(call->context, VALUE_REFERENCE, reference);
}

/* The first operand, and then its Vars. */
static Values func_and_vars(const Call *call)
{
    const wf_func *func = wf_expr_as_func(call->operands[0]);
    if (!func)
        refuse_operand(call, call->operands[0], "a Func");
    if (!func->types.count)
        refuse_call(call, "'%s' has no Vars until it is defined", func->name);
    Values operands = {0};
    PUSH(call->arena, operands, call->operands[0]);
    EACH(var, func->vars)
        PUSH(call->arena, operands, wf_expr_var(*var));
    return operands;
}

Value handle_func_vars(Call *call)
{
    Values operands = func_and_vars(call);
    return wf_spread(operands.at + 1, operands.count - 1);
}

Value handle_at_along(Call *call)
{
    Values operands = func_and_vars(call);
    operands.at[1 + as_index(call, call->operands[1], operands.count - 1, "the dimension")] = call->operands[2];
    return builtin_apply(call->context, call->site, builtin_named("at"), operands.at, operands.count);
}

/* The left-hand side, whose Func must be open to another definition. */
static const Reference *defined_place(const Call *call)
{
    const Reference *given = value_as(call->operands[0], VALUE_REFERENCE);
    if (!given)
        refuse_operand(call, call->operands[0], "a Func at its coordinates to define");
    Reference *place = arena_copy(call->arena, given, 1, sizeof *given);
    const wf_func *func = place->func = real_func(given->func);
    if ((func->kind != FUNC_DEFINED && !func->is_state) || func->making != MADE_BY_USER)
        refuse_call(call, "'%s' is %s, so it cannot be updated", func->name,
                    func->kind == FUNC_INPUT ? "an input"
                    : func->making           ? "part of a schedule"
                                             : "an extern stage");
    if (func->definitions.count > MAX_UPDATES && !func->is_state)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT, "'%s' has more updates than the limit of %d; use an RDom",
                   func->name, MAX_UPDATES);
    if (func->is_differentiated)
        refuse_call(call, "'%s' has been differentiated, so it cannot be updated; take gradients after its updates",
                    func->name);
    EACH(wrapper, func->wrappers)
        if (wrapper->func->making == MADE_BY_CLONE_IN)
            refuse_call(call, "'%s' has been cloned, so it cannot be updated; put clone_in after its updates",
                        func->name);
    if (func->types.count && place->coordinates.count != func->vars.count)
        refuse_call(call, "'%s' has %d dimensions, and this update has %d", func->name, func->vars.count,
                    place->coordinates.count);
    return place;
}

static Values defined_elements(const Call *call, const wf_func *func)
{
    Values elements = as_elements(call, call->operands[1]);
    if (func->types.count && elements.count != func->types.count)
        refuse_call(call, "'%s' has %d value%s at each point, and this update has %d", func->name, func->types.count,
                    func->types.count == 1 ? "" : "s", elements.count);
    return elements;
}

static Value define_elements(const Call *call, const Reference *place, Values elements)
{
    wf_func *func = place->func;
    const char *what = arena_format(call->arena, "an update of '%s', like its first definition,", func->name);
    Nodes values = {0};
    for (int i = 0; i < elements.count; i++)
        PUSH(call->arena, values,
             func->types.count ? as_node_of_type(call, elements.at[i], func->types.at[i], what)
                               : as_node(call, elements.at[i]));
    func_define(call, func, place->coordinates, values);
    return wf_expr_func(func);
}

Value handle_define(Call *call)
{
    const Reference *place = defined_place(call);
    const ExternCall *external = value_as(call->operands[1], VALUE_EXTERN_CALL);
    if (!external || place->func->types.count)
        return define_elements(call, place, defined_elements(call, place->func));
    define_extern(call, place->func, pure_vars(call, place->func, place->coordinates), external);
    return wf_expr_func(place->func);
}

static void define_identity(const Call *call, const Reference *place, Op op, Values elements)
{
    Nodes coordinates = {0}, values = {0};
    EACH(coordinate, place->coordinates) {
        bool keeps = is_pure_var(*coordinate) && position_of(coordinates, *coordinate) < 0;
        const char *stem = arena_format(call->arena, "%s_%d", place->func->name, coordinates.count);
        PUSH(call->arena, coordinates, keeps ? *coordinate : var_fresh(call->context, stem)->node);
    }
    EACH(element, elements)
        PUSH(call->arena, values, node_int(call->ir, as_node(call, *element)->type, op == OP_MUL || op == OP_DIV));
    func_define(call, place->func, coordinates, values);
}

Value handle_compound(Call *call)
{
    Op op = (Op)call->builtin->detail;
    const Reference *place = defined_place(call);
    Values elements = defined_elements(call, place->func), updated = {0};
    if (!place->func->types.count)
        define_identity(call, place, op, elements);
    for (int i = 0; i < elements.count; i++) {
        Value old = node_value(call->context, func_call(place->func, i, place->coordinates.at));
        PUSH(call->arena, updated, binary_value(call, op, old, elements.at[i]));
    }
    return define_elements(call, place, updated);
}

Value handle_output(Call *call)
{
    for (int i = 0; i < call->count; i++) {
        wf_func *func = as_func(call, call->operands[i]);
        if (func->kind == FUNC_INPUT)
            refuse_call(call, "the input '%s' cannot be an output; define a Func that copies it", func->name);
        if (!map_add(call->arena, &call->context->is_output, func))
            refuse_call(call, "'%s' is an output already", func->name);
        PUSH(call->arena, call->context->outputs, func);
    }
    return call->operands[0];
}
