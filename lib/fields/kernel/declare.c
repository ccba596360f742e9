/* What a context needs to describe kernels: Funcs for fields and inouts, and RDoms over active cells. */
#include "lang/builtins.h"

#include "fields/kernel.h"
#include "lang/context.h"

/* Text can use it but not declare it, and as a plain input or RDom it would mean another thing. */
static void forget_declaration(wf_context *context)
{
    context->history.count--;
}

static wf_func *make_state(wf_func *input)
{
    Arena *arena = arena_of(input->context);
    Definition contents = {.site = input->site, .coordinates = var_nodes(arena, input->vars)};
    PUSH(arena, contents.values, node_make(&input->context->ir, OP_UNDEF, input->types.at[0], 0, NULL, NULL, 0));
    PUSH(arena, input->definitions, contents);
    PUSH(arena, input->stages, stage_new(input, 0, contents));
    input->is_state = input->context->has_state = true;
    return input;
}

wf_func *field_stand_in(wf_context *context, wf_site site, wf_field *field, wf_var *const *vars)
{
    const wf_layout *layout = field->layout;
    wf_func *func = func_unnamed(context, site);
    func->name = arena_format(arena_of(context), "%s", field->name);
    func->kind = FUNC_INPUT;
    func->field = field;
    func->field_serial = field->serial;
    wf_var *fresh[WF_MAX_AXES];
    for (int a = 0; !vars && a < layout->rank; a++)
        fresh[a] = var_fresh(context, "axis");
    func_set_vars(func, vars ? vars : fresh, layout->rank);
    PUSH(arena_of(context), func->types, type_from_public(field->type));
    for (int a = 0; a < layout->rank; a++) {
        func->schedule.dims[a].promised_min = (Setting){i32(&context->ir, layout->min[a]), func->site};
        func->schedule.dims[a].promised_extent = (Setting){i32(&context->ir, layout->extent[a]), func->site};
    }
    return make_state(func);
}

wf_func *task_func(wf_stage *stage)
{
    wf_func *task = func_unnamed(stage->func->context, stage->definition.site);
    task->name = stage->func->name;
    func_set_vars(task, NULL, 0);
    stage->func = task;
    stage->definition.coordinates = stage->definition.values = (Nodes){0};
    PUSH(arena_of(task->context), task->definitions, stage->definition);
    PUSH(arena_of(task->context), task->stages, stage);
    return task;
}

Definition definition_storing(Arena *arena, Definition definition, const Node *place, const Node *value)
{
    definition.coordinates = (Nodes){(const Node **)place->kids, place->count, 0};
    definition.values = (Nodes){0};
    UNSHARE(arena, definition.coordinates);
    PUSH(arena, definition.values, value);
    return definition;
}

/* The operands of a public function, and its result. */
typedef struct Declaration {
    wf_site site;
    wf_context *context;
    const char *name;
    wf_var *const *vars;
    int count;
    wf_type type;
    wf_field *field;
    wf_func *func;
    void *made;
} Declaration;

static void *declared(Work *declare, Declaration declaration)
{
    error_report(context_attempt(declaration.context, WALK_NOTHING, declare, &declaration));
    return declaration.made;
}

static void declare_field(void *state)
{
    Declaration *it = state;
    Arena *arena = arena_of(it->context);
    wf_field *field = it->field;
    wf_var *const *vars = it->vars;
    if (!field)
        arena_fail(arena, it->site, refuse_null(HANDLE_FIELD), "%s", wf_last_error());
    Map seen = {0};
    bool is_named = it->count == field->layout->rank && vars;
    for (int a = 0; is_named && a < it->count; a++)
        is_named = vars[a] && vars[a]->context == it->context && !vars[a]->rdom && map_add(arena, &seen, vars[a]);
    if (it->count && !is_named)
        arena_fail(arena, it->site, WF_ERROR_DEFINITION,
                   "each of the %d dimensions of the field '%s' needs a Var of its own", field->layout->rank,
                   field->name);
    wf_func *func = field_stand_in(it->context, it->site, field, it->count ? vars : NULL);
    if (it->name)
        name_declare(it->context, it->site, it->name, NAME_FIXED, wf_expr_func(func));
    it->made = func;
}

wf_func *wf_field_func_array(wf_site site, wf_context *context, wf_field *field, wf_var *const *vars, int count)
{
    return declared(declare_field,
                    (Declaration){site, context, field ? field->name : NULL, vars, count, .field = field});
}

wf_func *field_func_unnamed(wf_context *context, wf_field *field)
{
    return declared(declare_field, (Declaration){.context = context, .field = field});
}

static void declare_inout(void *state)
{
    Declaration *it = state;
    wf_func *input = declare_input(it->context, it->site, it->name, it->type, it->vars, it->count);
    forget_declaration(it->context);
    it->made = make_state(input);
}

wf_func *wf_inout_new_array(wf_site site, wf_context *context, const char *name, wf_type type, wf_var *const *vars,
                            int count)
{
    return declared(declare_inout, (Declaration){site, context, name, vars, count, .type = type});
}

static void declare_active(void *state)
{
    Declaration *it = state;
    wf_context *context = it->context;
    wf_func *func = it->func;
    if (!func->field || !func->vars.count)
        arena_fail(arena_of(context), it->site, WF_ERROR_DEFINITION,
                   "'%s' is %s, so it has no active cells to run over", func->name,
                   func->field ? "a scalar" : "no field");
    Value ends[2 * WF_MAX_AXES];
    for (int a = 0; a < func->vars.count; a++) {
        ends[2 * a] = wf_expr_int(shape_node(func, OP_DIM_MIN, a)->value);
        ends[2 * a + 1] = wf_expr_int(shape_node(func, OP_DIM_EXTENT, a)->value);
    }
    wf_rdom *rdom = declare_rdom(context, it->site, it->name, false, ends, 2 * func->vars.count);
    forget_declaration(context);
    rdom->active = func;
    rdom->block = var_unnamed(context);
    rdom->block->rdom = rdom;
    rdom->block->name = arena_format(arena_of(context), "%s.block", rdom->name);
    it->made = rdom;
}

wf_rdom *wf_active_at(wf_site site, wf_func *func, const char *name)
{
    return func ? declared(declare_active, (Declaration){site, func->context, name, .func = func}) : NULL;
}
