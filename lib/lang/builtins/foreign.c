#include "lang/builtins.h"

#include "lang/builtins/handlers.h"
#include "runtime/call.h"

#include <weft/func.h>

typedef struct Declaration {
    wf_site site;
    const char *name;
    wf_function function;
    const wf_type *types;
    int count;
    wf_function *made;
} Declaration;

static void declare_function(void *state)
{
    Declaration *it = state;
    wf_context *context = it->function.context;
    Arena *arena = arena_of(context);
    wf_function *function = arena_copy(arena, &it->function, 1, sizeof *function);
    function->scalar.name = name_declare(context, it->site, it->name, NAME_FIXED, wf_expr_function(function));
    if (!function->scalar.address && !function->callbacks.fill)
        arena_fail(arena, it->site, WF_ERROR_ARGUMENT, "the C function of '%s' is null", it->name);
    if (!it->types || it->count < 1 || it->count > WF_RT_EXTERN_LIMIT)
        arena_fail(arena, it->site, WF_ERROR_LIMIT, "'%s' must have from 1 to %d types", it->name, WF_RT_EXTERN_LIMIT);
    for (int i = 0; i < it->count; i++) {
        if (!is_public_type(it->types[i]) || (it->types[i] == WF_F16 && function->scalar.address))
            arena_fail(arena, it->site, WF_ERROR_ARGUMENT, "type %d of '%s' is none that C can take", i, it->name);
        PUSH(arena, function->types, type_from_public(it->types[i]));
    }
    it->made = function;
}

static wf_function *function_new(wf_site site, const char *name, wf_function function, const wf_type *types, int count)
{
    Declaration declaration = {site, name, function, types, count, NULL};
    error_report(context_attempt(function.context, WALK_NOTHING, declare_function, &declaration));
    return declaration.made;
}

wf_function *wf_function_new_array(wf_site site, wf_context *context, const char *name, void (*address)(void),
                                   const wf_type *types, int count)
{
    return function_new(site, name, (wf_function){.context = context, .scalar.address = address}, types, count);
}

wf_function *wf_extern_new_array(wf_site site, wf_context *context, const char *name, const wf_extern *callbacks,
                                 const wf_type *types, int count)
{
    wf_function declared = {.context = context, .callbacks = callbacks ? *callbacks : (wf_extern){0}};
    return function_new(site, name, declared, types, count);
}

static Value call_scalar(const Call *call, const wf_function *function)
{
    if (call->count != function->types.count)
        refuse_call(call, "'%s' takes %d arguments, not %d", function->scalar.name, function->types.count - 1,
                    call->count - 1);
    Nodes arguments = {0};
    for (int i = 1; i < call->count; i++) {
        const char *what = arena_format(call->arena, "argument %d of '%s'", i, function->scalar.name);
        PUSH(call->arena, arguments, as_node_of_type(call, call->operands[i], function->types.at[i], what));
    }
    return node_value(call->context, node_make(call->ir, OP_C_CALL, function->types.at[0], 0, &function->scalar,
                                               arguments.at, arguments.count));
}

static Value extern_argument(const Call *call, Value value)
{
    if (value.kind_ != VALUE_FUNC)
        return node_value(call->context, require_fixed(call, as_node(call, value), "a scalar for an extern stage"));
    const wf_func *input = as_func(call, value);
    if (input->types.count > 1 || input->making == MADE_BY_RFACTOR)
        refuse_call(call, "an extern stage cannot read '%s', which %s", input->name,
                    input->types.count > 1 ? "is a tuple" : "rfactor made");
    return value;
}

Value handle_call(Call *call)
{
    const wf_function *function = value_as(call->operands[0], VALUE_FUNCTION);
    if (!function)
        refuse_operand(call, call->operands[0], "a C function to call");
    if (function->scalar.address)
        return call_scalar(call, function);
    ExternCall *external = NEW(call->arena, ExternCall);
    external->function = function;
    for (int i = 1; i < call->count; i++)
        PUSH(call->arena, external->arguments, extern_argument(call, call->operands[i]));
    return value_of(call->context, VALUE_EXTERN_CALL, external);
}

static const wf_rt_extern *describe(const Call *call, const wf_func *func, const wf_function *function)
{
    const ExternStage *stage = &func->external;
    if (stage->inputs.count > WF_RT_EXTERN_LIMIT || stage->scalars.count > WF_RT_EXTERN_LIMIT)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT,
                   "an extern stage takes at most %d Funcs and as many scalars", WF_RT_EXTERN_LIMIT);
    wf_rt_extern *description = NEW(call->arena, wf_rt_extern);
    *description = (wf_rt_extern){.name = func->name,
                                  .callbacks = function->callbacks,
                                  .scalar_count = stage->scalars.count,
                                  .rank = func->vars.count};
    EACH(input, stage->inputs)
        description->inputs[description->input_count++] =
            (wf_rt_extern_input){wf_func_type(*input, 0), wf_func_rank(*input)};
    EACH(type, func->types)
        description->output_types[description->output_count++] = type_to_public(*type);
    return description;
}

void define_extern(const Call *call, wf_func *func, Vars vars, const ExternCall *external)
{
    const wf_function *function = external->function;
    func->kind = FUNC_EXTERN;
    func_set_vars(func, vars.at, vars.count);
    EACH(type, function->types)
        PUSH(call->arena, func->types, *type);
    EACH(argument, external->arguments) {
        if (argument->kind_ == VALUE_FUNC)
            PUSH(call->arena, func->external.inputs, wf_expr_as_func(*argument));
        else
            PUSH(call->arena, func->external.scalars, as_node(call, *argument));
    }
    func->external.function = function->scalar.name;
    func->external.description = describe(call, func, function);
    history_add(call->context,
                (Event){EVENT_EXTERN, wf_expr_func(func), .function = function, .operands = external->arguments});
}
