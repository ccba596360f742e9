#include "lang/builtins.h"

#include "lang/builtins/handlers.h"

#include <stdio.h>
#include <weft/func.h>

wf_var *declare_var(wf_context *context, wf_site site, const char *name)
{
    if (!name)
        return var_fresh(context, "v");
    const Name *known = name_is_taken(context, name) ? name_find(context, name) : NULL;
    wf_var *var = known ? value_as_var(known->value) : NULL;
    if (var && !var->rdom)
        return var;
    var = var_unnamed(context);
    var->name = name_declare(context, site, name, NAME_FIXED, wf_expr_var(var));
    return var;
}

wf_func *declare_func(wf_context *context, wf_site site, const char *name)
{
    wf_func *func = func_unnamed(context, site);
    func->name = name_request(context, site, name, wf_expr_func(func));
    return func;
}

static Type checked_type(wf_context *context, wf_site site, wf_type type)
{
    if (!is_public_type(type))
        arena_fail(arena_of(context), site, WF_ERROR_ARGUMENT, "%d is no wf_type", (int)type);
    return type_from_public(type);
}

wf_func *declare_input(wf_context *context, wf_site site, const char *name, wf_type type, wf_var *const *vars,
                       int count)
{
    Arena *arena = arena_of(context);
    wf_func *input = func_unnamed(context, site);
    input->kind = FUNC_INPUT;
    input->name = name_declare(context, site, name, NAME_FIXED, wf_expr_func(input));
    func_set_vars(input, vars, vars && count > 0 ? count : 0);
    Map seen = {0};
    EACH(var, input->vars)
        if (!*var || (*var)->context != context || (*var)->rdom || !map_add(arena, &seen, *var))
            arena_fail(arena, site, WF_ERROR_DEFINITION, "each dimension of the input '%s' needs a Var of its own",
                       name);
    PUSH(arena, input->types, checked_type(context, site, type));
    PUSH(arena, context->parameters, (Parameter){.input = input});
    history_add(context, (Event){.kind = EVENT_INPUT, .subject = wf_expr_func(input)});
    return input;
}

wf_param *declare_param(wf_context *context, wf_site site, const char *name, wf_type type)
{
    wf_param *param = NEW(arena_of(context), wf_param);
    *param = (wf_param){.context = context, .site = site_keep(context, site)};
    param->node = node_make(&context->ir, OP_PARAM, checked_type(context, site, type), 0, param, NULL, 0);
    param->name = name_declare(context, site, name, NAME_FIXED, wf_expr_param(param));
    PUSH(arena_of(context), context->parameters, (Parameter){.param = param});
    history_add(context, (Event){.kind = EVENT_PARAM, .subject = wf_expr_param(param)});
    return param;
}

Value handle_param_default(Call *call)
{
    const Node *node = value_as(call->operands[0], VALUE_NODE);
    if (!node || node->op != OP_PARAM)
        refuse_operand(call, call->operands[0], "a Param");
    wf_param *param = (wf_param *)node->info;
    const char *what = arena_format(call->arena, "the default of '%s'", param->name);
    const Node *fallback = as_node_of_type(call, call->operands[1], node->type, what);
    if (!is_const(fallback))
        refuse_call(call, "%s must be a literal or a constant", what);
    param->fallback = fallback;
    return call->operands[0];
}

static Values bounds_of_input(const Call *call, wf_func *input)
{
    Values ends = {0};
    for (int d = 0; d < input->vars.count; d++) {
        PUSH(call->arena, ends, node_value(call->context, shape_node(input, OP_DIM_MIN, d)));
        PUSH(call->arena, ends, node_value(call->context, shape_node(input, OP_DIM_EXTENT, d)));
    }
    return ends;
}

wf_rdom *declare_rdom(wf_context *context, wf_site site, const char *name, bool rebind, const Value *ends, int count)
{
    static const Builtin declaration = {.name = "rdom_new", .usage = USAGE_SYNTAX};
    Call call = call_new(context, site, &declaration, ends, ends ? count : 0);
    wf_func *whole = call.count == 1 ? wf_expr_as_func(call.operands[0]) : NULL;
    if (whole && whole->kind == FUNC_INPUT) {
        Values bounds = bounds_of_input(&call, whole);
        call.operands = bounds.at;
        call.count = bounds.count;
    }
    if (call.count == 1 && call.operands[0].kind_ == VALUE_UNDECLARED)
        refuse_operand(&call, call.operands[0], "an input");
    if (!call.count || call.count % 2)
        refuse_call(&call, "an RDom takes a min and an extent for each dimension, or an input to cover");
    if (call.count / 2 > WF_MAX_RANK)
        arena_fail(call.arena, site, WF_ERROR_LIMIT, "an RDom has %d dimensions, and the limit is %d", call.count / 2,
                   WF_MAX_RANK);
    wf_rdom *rdom = NEW(call.arena, wf_rdom);
    rdom->context = context;
    rdom->name = rebind ? name_declare(context, site, name, NAME_RDOM, wf_expr_rdom(rdom))
                        : name_request(context, site, name, wf_expr_rdom(rdom));
    for (int i = 0; i < call.count; i += 2) {
        Span span = {.var = var_unnamed(context), .min = as_fixed_i32(&call, call.operands[i], "the min of an RDom")};
        span.extent = as_fixed_i32(&call, call.operands[i + 1], "the extent of an RDom");
        span.var->rdom = rdom;
        span.var->name = rdom_var_name(call.arena, rdom, i / 2);
        PUSH(call.arena, rdom->spans, span);
    }
    history_add(context, (Event){.kind = EVENT_RDOM, .subject = wf_expr_rdom(rdom)});
    return rdom;
}

const char *rdom_var_name(Arena *arena, const wf_rdom *rdom, int dimension)
{
    static const char letters[] = {'x', 'y', 'z', 'w'};
    return dimension < COUNT_OF(letters) ? arena_format(arena, "%s.%c", rdom->name, letters[dimension])
                                         : arena_format(arena, "%s[%d]", rdom->name, dimension);
}

static wf_rdom *rdom_operand(const Call *call)
{
    wf_rdom *rdom = value_as(call->operands[0], VALUE_RDOM);
    if (!rdom)
        refuse_operand(call, call->operands[0], "an RDom");
    return rdom;
}

Value handle_rdom_var(Call *call)
{
    const wf_rdom *rdom = rdom_operand(call);
    if (call->builtin->detail >= rdom->spans.count)
        refuse_call(call, "the RDom '%s' has only %d dimension%s", rdom->name, rdom->spans.count,
                    rdom->spans.count == 1 ? "" : "s");
    return wf_expr_var(rdom->spans.at[call->builtin->detail].var);
}

Value handle_block(Call *call)
{
    const wf_rdom *rdom = rdom_operand(call);
    if (!rdom->block)
        refuse_call(call, "the RDom '%s' does not run over active cells, so it has no blocks", rdom->name);
    return wf_expr_var(rdom->block);
}

Value handle_where(Call *call)
{
    wf_rdom *rdom = rdom_operand(call);
    PUSH(call->arena, rdom->predicates, as_condition(call, call->operands[1]));
    if (!rdom->unused_where.is_set)
        rdom->unused_where = (Flag){true, call->site};
    if (call->context->has_state) {
        Rewriter rewriter = without_readings(call->ir);
        call->operands[1] = node_value(call->context, rewrite_node(&rewriter, LAST(rdom->predicates)));
    }
    Values operands = {call->operands, call->count, call->count};
    history_add(call->context,
                (Event){EVENT_METHOD, call->operands[0], .builtin = call->builtin, .operands = operands});
    return call->operands[0];
}

Value handle_let(Call *call)
{
    Value value = call->operands[2];
    const char *name = value_as(call->operands[1], VALUE_STRING);
    if (!name || value.kind_ == VALUE_UNDECLARED)
        refuse_operand(call, name ? value : call->operands[1], "a name");
    if (value.kind_ == VALUE_FUNC)
        name_func(call->context, call->site, name, wf_expr_as_func(value));
    else
        name_declare(call->context, call->site, name, NAME_LET, value);
    return value;
}

/* The arguments of a public function that declares something. */
typedef struct Declaration {
    enum { DECLARE_VAR, DECLARE_FUNC, DECLARE_INPUT, DECLARE_PARAM, DECLARE_RDOM } kind;
    wf_site site;
    wf_context *context;
    const char *name;
    wf_type type;
    const void *items; /* an input's Vars, or an RDom's ends */
    int count;
    void *made;
} Declaration;

static void declare(void *state)
{
    Declaration *it = state;
    switch (it->kind) {
    case DECLARE_VAR: it->made = declare_var(it->context, it->site, it->name); break;
    case DECLARE_FUNC: it->made = declare_func(it->context, it->site, it->name); break;
    case DECLARE_INPUT:
        it->made = declare_input(it->context, it->site, it->name, it->type, it->items, it->count);
        break;
    case DECLARE_PARAM: it->made = declare_param(it->context, it->site, it->name, it->type); break;
    case DECLARE_RDOM: it->made = declare_rdom(it->context, it->site, it->name, false, it->items, it->count); break;
    }
}

static void *declared(Declaration declaration)
{
    error_report(context_attempt(declaration.context, WALK_NOTHING, declare, &declaration));
    return declaration.made;
}

wf_var *wf_var_new_at(wf_site site, wf_context *context, const char *name)
{
    return declared((Declaration){DECLARE_VAR, site, context, .name = name});
}

wf_func *wf_func_new_at(wf_site site, wf_context *context, const char *name)
{
    return declared((Declaration){DECLARE_FUNC, site, context, .name = name});
}

wf_func *wf_func_newf_at(wf_site site, wf_context *context, const char *format, ...)
{
    char name[MAX_NAME + 2]; /* a name that is cut is still too long */
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    return wf_func_new_at(site, context, name);
}

wf_func *wf_input_new_array(wf_site site, wf_context *context, const char *name, wf_type type, wf_var *const *vars,
                            int count)
{
    return declared((Declaration){DECLARE_INPUT, site, context, name, type, vars, .count = count});
}

wf_param *wf_param_new_at(wf_site site, wf_context *context, const char *name, wf_type type)
{
    return declared((Declaration){DECLARE_PARAM, site, context, name, .type = type});
}

wf_rdom *wf_rdom_new_array(wf_site site, wf_context *context, const char *name, const wf_expr *ends, int count)
{
    return declared((Declaration){DECLARE_RDOM, site, context, name, .items = ends, .count = count});
}

const char *wf_func_name(const wf_func *func)
{
    return func ? func->name : NULL;
}

wf_var *wf_func_var(const wf_func *func, int dimension)
{
    return dimension >= 0 && dimension < wf_func_rank(func) ? func->vars.at[dimension] : NULL;
}

int wf_func_rank(const wf_func *func)
{
    return func ? func->vars.count : 0;
}

int wf_func_tuple_size(const wf_func *func)
{
    return func ? func->types.count : 0;
}

wf_type wf_func_type(const wf_func *func, int element)
{
    return element >= 0 && element < wf_func_tuple_size(func) ? type_to_public(func->types.at[element]) : 0;
}
