#include "lang/context.h"

#include "lang/builtins.h"
#include "support/text.h"

#include <string.h>
#include <weft/func.h>

static Name *entry_for(wf_context *context, const char *text)
{
    text = intern_bytes(&context->ir, text, strlen(text) + 1);
    Name *name = map_get(&context->scope.names, text);
    if (!name) {
        name = NEW(arena_of(context), Name);
        name->text = text;
        map_put(arena_of(context), &context->scope.names, text, name);
        PUSH(arena_of(context), context->named, name);
    }
    return name;
}

Name *scope_find(wf_context *context, const NameScope *scope, const char *text)
{
    text = find_bytes(&context->ir, text, strlen(text) + 1);
    for (; text && scope; scope = scope->outer) {
        Name *name = map_get(&scope->names, text);
        if (name && name->binding != NAME_FREE)
            return name;
    }
    return NULL;
}

Name *name_find(wf_context *context, const char *text)
{
    return scope_find(context, &context->scope, text);
}

bool name_is_taken(wf_context *context, const char *text)
{
    const Name *name = name_find(context, text);
    return name && name->binding != NAME_AUTOMATIC;
}

static bool is_builtin_name(const wf_context *context, const char *text)
{
    const Builtin *builtin = builtin_find(context->vocabulary, text);
    return (builtin && builtin->usage == USAGE_FUNCTION) || word_named(text);
}

static bool is_reserved(const wf_context *context, const char *text)
{
    size_t prefix = strlen(BUILTIN_PREFIX);
    return type_named(text) || strcmp(text, "true") == 0 || strcmp(text, "false") == 0 ||
           (strncmp(text, BUILTIN_PREFIX, prefix) == 0 && is_builtin_name(context, text + prefix));
}

static void check_name(wf_context *context, wf_site site, const char *text)
{
    Arena *arena = arena_of(context);
    if (!text)
        arena_fail(arena, site, WF_ERROR_ARGUMENT, "the name is null");
    size_t length = strlen(text);
    if (length > MAX_NAME)
        arena_fail(arena, site, WF_ERROR_LIMIT, "the name '%.20s...' is longer than the limit of %d", text, MAX_NAME);
    if (!length || identifier_length(text, text + length) != length)
        arena_fail(arena, site, WF_ERROR_DEFINITION,
                   "'%s' cannot be a name: use ASCII letters, digits and _, and do not start with a digit", text);
    if (is_reserved(context, text))
        arena_fail(arena, site, WF_ERROR_DEFINITION, "'%s' is reserved, so it cannot be a name", text);
}

/* Where the thing that a value is keeps its own name. */
static const char **own_name(Value value)
{
    wf_func *func = value_as(value, VALUE_FUNC);
    wf_rdom *rdom = value_as(value, VALUE_RDOM);
    wf_var *var = value_as_var(value);
    return func ? &func->name : rdom ? &rdom->name : var ? &var->name : NULL;
}

const char *name_declare(wf_context *context, wf_site site, const char *text, NameKind binding, Value value)
{
    check_name(context, site, text);
    Name *name = entry_for(context, text);
    if (name_is_taken(context, text) && (name->binding != binding || binding == NAME_FIXED))
        arena_fail(arena_of(context), site, WF_ERROR_DEFINITION, "the name '%s' is taken by %s", text,
                   value_describe(arena_of(context), name->value));
    const char **loser = name->binding == NAME_FREE ? NULL : own_name(name->value);
    if (loser && *loser == name->text && loser != own_name(value))
        *loser = name_generate(context, text, name->value);
    name->binding = binding;
    name->value = value;
    return name->text;
}

const char *name_generate(wf_context *context, const char *stem, Value value)
{
    enum { ROOM_FOR_NUMBER = 12 };
    Arena *arena = arena_of(context);
    char *valid = arena_format(arena, "%.*s", MAX_NAME - ROOM_FOR_NUMBER, stem);
    for (char *dot = valid; (dot = strchr(dot, '.'));)
        *dot = '_';
    Name *first = entry_for(context, valid), *name = first;
    while (name->binding != NAME_FREE || is_builtin_name(context, name->text) || is_reserved(context, name->text)) {
        first->last_number += first->last_number == 0 && first->binding != NAME_FREE ? 2 : 1;
        name = entry_for(context, arena_format(arena, "%s_%d", valid, first->last_number));
    }
    name->binding = NAME_AUTOMATIC;
    name->value = value;
    return name->text;
}

const char *name_request(wf_context *context, wf_site site, const char *text, Value value)
{
    bool is_rdom = value.kind_ == VALUE_RDOM;
    if (!text)
        return name_generate(context, is_rdom ? "r" : "f", value);
    text = name_is_taken(context, text) ? name_generate(context, text, value) : text;
    return name_declare(context, site, text, is_rdom ? NAME_RDOM : NAME_FIXED, value);
}

void name_func(wf_context *context, wf_site site, const char *text, wf_func *func)
{
    text = name_declare(context, site, text, NAME_FUNC, wf_expr_func(func));
    Name *own = entry_for(context, func->name);
    if (own->binding == NAME_AUTOMATIC) {
        own->binding = NAME_FREE;
        func->name = text;
    }
}

void name_unknown(wf_context *context, wf_site site, const char *text)
{
    arena_fail(arena_of(context), site, WF_ERROR_DEFINITION, "unknown name '%s'%s", text, name_advice(context, text));
}

bool wf_context_has_name(wf_context *context, const char *name)
{
    return wf_context_status(context) == WF_OK && name && name_find(context, name);
}

typedef struct Lookup {
    wf_context *context;
    wf_site site;
    const char *text;
    const char *what; /* it must be, or null for anything */
    ValueKind kind;
    Op op; /* of a node */
    Value value;
} Lookup;

static void look_up(void *state)
{
    Lookup *it = state;
    Name *name = it->text ? name_find(it->context, it->text) : NULL;
    if (!name)
        name_unknown(it->context, it->site, it->text ? it->text : "");
    const Node *node = value_as(name->value, VALUE_NODE);
    if (it->what && (!value_as(name->value, it->kind) || (node && node->op != it->op)))
        arena_fail(arena_of(it->context), it->site, WF_ERROR_DEFINITION, "'%s' is %s, not %s", it->text,
                   value_describe(arena_of(it->context), name->value), it->what);
    it->value = name->value;
}

static Value find_value(Lookup lookup)
{
    lookup.value = value_of(lookup.context, VALUE_NONE, NULL);
    error_report(context_attempt(lookup.context, WALK_NOTHING, look_up, &lookup));
    return lookup.value;
}

wf_expr wf_find_at(wf_site site, wf_context *context, const char *name)
{
    return find_value((Lookup){context, site, .text = name});
}

/* With an operation, it finds what a node of that operation stands for. */
static void *find(wf_context *context, wf_site site, const char *text, ValueKind kind, Op op, const char *what)
{
    Value value = find_value((Lookup){context, site, text, what, kind, .op = op});
    const Node *node = value_as(value, VALUE_NODE);
    return node ? (void *)node->info : value_as(value, kind);
}

wf_func *wf_func_find_at(wf_site site, wf_context *context, const char *name)
{
    return find(context, site, name, VALUE_FUNC, OP_COUNT, "a Func");
}

wf_var *wf_var_find_at(wf_site site, wf_context *context, const char *name)
{
    return find(context, site, name, VALUE_NODE, OP_VAR, "a Var");
}

wf_param *wf_param_find_at(wf_site site, wf_context *context, const char *name)
{
    return find(context, site, name, VALUE_NODE, OP_PARAM, "a Param");
}

wf_rdom *wf_rdom_find_at(wf_site site, wf_context *context, const char *name)
{
    return find(context, site, name, VALUE_RDOM, OP_COUNT, "an RDom");
}
