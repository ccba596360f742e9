/* The whole language, from the layers that each supply a part, and the public functions that need all of it. */
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "support/stack.h"

#include <weft/expr.h>

typedef struct Derivation {
    Call *call;
    Value result;
} Derivation;

static void derive(void *state)
{
    Derivation *derivation = state;
    derivation->result = handle_gradient(derivation->call);
}

static Value handle_deep_gradient(Call *call)
{
    Derivation derivation = {.call = call};
    stack_call(call->arena, WALK_PIPELINE, derive, &derivation);
    return derivation.result;
}

/* These make Funcs from whole pipelines. */
static const Builtin transformations[] = {
    /* Topic: gradient */
    FUNCTION("gradient", "func loss, any by, [func adjoint], [bounds...] -> func", handle_deep_gradient, 0,
             "A Func: the [derivative](gradients.md) by an input, a Param or a stage."),
    {0},
};

static const Builtin *const vocabulary[] = {function_table, directive_table, transformations, NULL};

wf_context *wf_context_new(void)
{
    wf_context *context = context_new(vocabulary);
    error_report(context ? NULL : &no_memory_for_context);
    return context;
}

static wf_context *context_among(const Value *operands, int count, int depth)
{
    wf_context *context = NULL;
    for (int i = 0; i < count && !context && depth <= MAX_SPREAD_DEPTH; i++)
        context = operands[i].kind_ == VALUE_SPREAD
                      ? context_among(operands[i].as_.pointer_, operands[i].detail_, depth + 1)
                      : operands[i].context_;
    return context;
}

typedef struct Application {
    wf_context *context;
    wf_site site;
    const char *name;
    const Builtin *builtin;
    const Value *operands;
    int count;
    Value result;
} Application;

static void apply_named(void *state)
{
    Application *it = state;
    if (!it->builtin)
        refuse_name(it->context, it->site, "wf_apply", it->name);
    it->result = builtin_apply(it->context, it->site, it->builtin, it->operands, it->count);
}

wf_expr wf_apply(wf_site site, const char *name, const wf_expr *operands, int count)
{
    if (!name || count < 0 || (count && !operands))
        return (Value){0};
    wf_context *context = context_among(operands, count, 0);
    const Builtin *builtin = builtin_find(vocabulary, name);
    if (!context)
        return builtin ? value_defer(vocabulary, site, builtin, operands, count)
                       : defer_mistake(site, "wf_apply", name);
    Application application = {context, site, name, builtin, operands, count, value_of(context, VALUE_NONE, NULL)};
    /* Most calls are of these, which walk nothing, and so need no thread even on a small stack. */
    bool is_flat = builtin && (builtin->usage == USAGE_OPERATOR || builtin->handler == handle_at);
    error_report(context_attempt(context, is_flat ? WALK_NOTHING : WALK_EXPRESSIONS, apply_named, &application));
    return application.result;
}

wf_type wf_type_of_at(wf_site site, wf_expr expr)
{
    if (is_number(expr))
        return expr.detail_ ? (wf_type)expr.detail_ : expr.kind_ == VALUE_REAL ? WF_F32 : WF_I32;
    /* A context of its own gives a type even to an expression that has none. */
    wf_context *own = expr.context_ ? NULL : wf_context_new();
    Value operands[] = {wf_expr_context(own ? own : expr.context_), expr};
    Value type = wf_apply(site, "type_of", operands, COUNT_OF(operands));
    wf_context_free(own);
    return type.kind_ == VALUE_TYPE ? (wf_type)type.detail_ : 0;
}
