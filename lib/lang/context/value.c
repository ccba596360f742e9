#include "lang/context.h"

#include "lang/builtins.h"

#include <string.h>

const char *const word_names[WORD_COUNT] = {
    "", "guard_with_if", "round_up", "shift_inwards", "heap", "stack", "register", "gpu_shared", "outermost",
};

wf_expr wf_spread(const wf_expr *items, int count)
{
    if (count < 0 || (count && !items))
        return (Value){0};
    return (Value){NULL, VALUE_SPREAD, count, {.pointer_ = items}};
}

wf_expr wf_expr_int(int64_t value)
{
    return (Value){NULL, VALUE_INT, 0, {.integer_ = value}};
}

wf_expr wf_expr_uint(uint64_t value)
{
    return (Value){NULL, value > INT64_MAX ? VALUE_UINT : VALUE_INT, 0, {.integer_ = (int64_t)value}};
}

wf_expr wf_expr_float(double value)
{
    return (Value){NULL, VALUE_REAL, 0, {.real_ = value}};
}

wf_expr wf_expr_bool(bool value)
{
    return (Value){NULL, VALUE_INT, WF_BOOL, {.integer_ = value}};
}

wf_expr wf_expr_string(const char *string)
{
    return string ? value_of(NULL, VALUE_STRING, string) : (Value){0};
}

wf_expr wf_expr_type(wf_type type)
{
    return is_public_type(type) ? (Value){.kind_ = VALUE_TYPE, .detail_ = (int32_t)type} : (Value){0};
}

Word word_named(const char *name)
{
    for (Word word = WORD_NONE + 1; word < WORD_COUNT; word++)
        if (strcmp(name, word_names[word]) == 0)
            return word;
    return WORD_NONE;
}

wf_expr wf_expr_word(const char *word)
{
    if (!word)
        return (Value){0};
    return word_named(word) ? (Value){.kind_ = VALUE_WORD, .detail_ = (int32_t)word_named(word)}
                            : defer_mistake(NOWHERE, "wf_expr_word", word);
}

wf_expr wf_expr_context(wf_context *context)
{
    return context ? value_of(context, VALUE_CONTEXT, context) : (Value){0};
}

wf_expr wf_expr_var(const wf_var *var)
{
    return var ? node_value(var->context, var->node) : (Value){0};
}

wf_expr wf_expr_rdom(const wf_rdom *rdom)
{
    return rdom ? value_of(rdom->context, VALUE_RDOM, rdom) : (Value){0};
}

wf_expr wf_expr_param(const wf_param *param)
{
    return param ? node_value(param->context, param->node) : (Value){0};
}

wf_expr wf_expr_func(const wf_func *func)
{
    return func ? value_of(func->context, VALUE_FUNC, func) : (Value){0};
}

wf_expr wf_expr_stage(const wf_stage *stage)
{
    return stage ? value_of(stage->func->context, VALUE_STAGE, stage) : (Value){0};
}

wf_expr wf_expr_function(const wf_function *function)
{
    return function ? value_of(function->context, VALUE_FUNCTION, function) : (Value){0};
}

wf_expr wf_expr_copy(wf_expr expr)
{
    return expr;
}

wf_context *wf_expr_as_context(wf_expr expr)
{
    return expr.context_;
}

wf_func *wf_expr_as_func(wf_expr expr)
{
    return value_as(expr, VALUE_FUNC);
}

wf_stage *wf_expr_as_stage(wf_expr expr)
{
    return value_as(expr, VALUE_STAGE);
}

wf_var *value_as_var(Value value)
{
    const wf_rdom *rdom = value_as(value, VALUE_RDOM);
    if (rdom && rdom->spans.count == 1)
        return rdom->spans.at[0].var;
    const Node *node = value_as(value, VALUE_NODE);
    return node && node->op == OP_VAR ? var_of(node) : NULL;
}

wf_type type_named(const char *name)
{
    EACH_TYPE(type)
        if (strcmp(name, wf_type_name(type)) == 0)
            return type;
    return 0;
}

static const char *describe_node(Arena *arena, const Node *node)
{
    if (node->op == OP_VAR)
        return arena_format(arena, "the Var '%s'", var_of(node)->name);
    if (node->op == OP_PARAM)
        return arena_format(arena, "the %s Param '%s'", type_name(node->type), ((const wf_param *)node->info)->name);
    return arena_format(arena, "an expression of type %s", type_name(node->type));
}

const char *value_describe(Arena *arena, Value value)
{
    const void *pointer = value.as_.pointer_;
    switch ((ValueKind)value.kind_) {
    case VALUE_INT:
    case VALUE_UINT:
    case VALUE_REAL: return arena_format(arena, "the number %s", literal_text(arena, value));
    case VALUE_TYPE: return arena_format(arena, "the type %s", wf_type_name((wf_type)value.detail_));
    case VALUE_WORD: return arena_format(arena, "the word '%s'", word_names[value.detail_]);
    case VALUE_STRING: return "a string";
    case VALUE_CONTEXT: return "a context";
    case VALUE_NODE: return describe_node(arena, pointer);
    case VALUE_TUPLE: return arena_format(arena, "a tuple of %d", value.detail_);
    case VALUE_FUNC: return arena_format(arena, "the Func '%s'", ((const wf_func *)pointer)->name);
    case VALUE_DIM: return "a buffer's dimension";
    case VALUE_STAGE: return arena_format(arena, "the stage %s", stage_name(arena, pointer));
    case VALUE_RDOM: return arena_format(arena, "the RDom '%s'", ((const wf_rdom *)pointer)->name);
    case VALUE_FUNCTION: return arena_format(arena, "the function '%s'", ((const wf_function *)pointer)->scalar.name);
    case VALUE_EXTERN_CALL: return "the call of an extern stage, which must be all of a Func's definition";
    case VALUE_UNDECLARED: return arena_format(arena, "the unknown name '%s'", ((const Undeclared *)pointer)->name);
    default: return "an expression";
    }
}
