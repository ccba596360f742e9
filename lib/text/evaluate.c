/* What a tree means. It is done from left to right, through the tables that the C macros use. */
#include "text/text.h"

#include <ctype.h>
#include <string.h>

typedef struct Evaluator {
    wf_context *context;
    Arena *arena;
    const NameScope *scope;
    const Error *mistake;
} Evaluator;

static Value evaluate(const Evaluator *evaluator, const Syntax *expression);

/* Only a mistake of syntax leaves a node out or unfinished, and it is reported when evaluation gets there. */
static const Syntax *begun(const Evaluator *evaluator, const Syntax *syntax)
{
    if (syntax)
        return syntax;
    arena_raise(evaluator->arena, evaluator->mistake);
    __builtin_unreachable();
}

static const Syntax *whole(const Evaluator *evaluator, const Syntax *syntax)
{
    return begun(evaluator, syntax && syntax->is_whole ? syntax : NULL);
}

static const char *text_of(const Evaluator *evaluator, const Syntax *syntax)
{
    return token_text(evaluator->arena, syntax->token);
}

static const Name *look_up(const Evaluator *evaluator, const char *name)
{
    return scope_find(evaluator->context, evaluator->scope, name);
}

static bool is_name(const Syntax *operand)
{
    return operand->kind == SYNTAX_TOKEN && operand->token.kind == TOKEN_NAME;
}

static bool is_kind(const Syntax *syntax, SyntaxKind kind)
{
    return syntax && syntax->kind == kind;
}

static Value apply_list(const Evaluator *evaluator, wf_site site, const Builtin *builtin, Values operands)
{
    return builtin_apply(evaluator->context, site, builtin, operands.at, operands.count);
}

static Values list_of(const Evaluator *evaluator, Value first)
{
    Values list = {0};
    PUSH(evaluator->arena, list, first);
    return list;
}

/* Adds the values of the node's parts. If it declares, a part that is just a name with no meaning yet is a new Var. */
static Values evaluate_parts(const Evaluator *evaluator, Values values, const Syntax *list, bool declares)
{
    for (const Syntax *part = begun(evaluator, list)->parts; part; part = part->next) {
        bool is_bare = is_name(part) && !part->steps && (part->next || list->is_whole);
        const char *name = declares && is_bare ? text_of(evaluator, part) : NULL;
        if (name && !look_up(evaluator, name))
            declare_var(evaluator->context, part->token.site, name);
        PUSH(evaluator->arena, values, evaluate(evaluator, part));
    }
    whole(evaluator, list);
    return values;
}

static Value evaluate_only_part(const Evaluator *evaluator, const Syntax *syntax)
{
    Value value = evaluate(evaluator, begun(evaluator, syntax)->parts);
    whole(evaluator, syntax);
    return value;
}

/* Takes the step, which is the brackets of a built-in function or method, and adds what they hold. */
static Values take_operands(const Evaluator *evaluator, Values operands, const Syntax **step)
{
    operands = evaluate_parts(evaluator, operands, *step, false);
    *step = whole(evaluator, *step)->next;
    return operands;
}

static Value evaluate_name(const Evaluator *evaluator, const Syntax *syntax, const Syntax **step)
{
    Undeclared name = {text_of(evaluator, syntax), syntax->token.site};
    const Name *declared = look_up(evaluator, name.name);
    if (declared)
        return declared->value;
    size_t prefix = strlen(BUILTIN_PREFIX);
    const char *bare = name.name + (strncmp(name.name, BUILTIN_PREFIX, prefix) == 0 ? prefix : 0);
    const Builtin *builtin = is_kind(*step, SYNTAX_CALL) ? builtin_find(evaluator->context->vocabulary, bare) : NULL;
    if (builtin && builtin->usage == USAGE_FUNCTION)
        return apply_list(evaluator, name.site, builtin, take_operands(evaluator, (Values){0}, step));
    if (strcmp(name.name, "true") == 0 || strcmp(name.name, "false") == 0)
        return wf_expr_bool(name.name[0] == 't');
    if (type_named(name.name))
        return wf_expr_type(type_named(name.name));
    if (word_named(bare))
        return wf_expr_word(bare);
    if (is_kind(*step, SYNTAX_CALL) || is_kind(*step, SYNTAX_INDEX))
        name_unknown(evaluator->context, name.site, name.name);
    return value_of(evaluator->context, VALUE_UNDECLARED, arena_copy(evaluator->arena, &name, 1, sizeof name));
}

static Value evaluate_operand(const Evaluator *evaluator, const Syntax *operand, const Syntax **step)
{
    Token token = operand->token;
    if (is_name(operand))
        return evaluate_name(evaluator, operand, step);
    if (operand->kind == SYNTAX_TOKEN)
        return token.kind == TOKEN_NUMBER ? token_number(evaluator->arena, token)
                                          : wf_expr_string(token_string(evaluator->arena, token));
    if (operand->kind == SYNTAX_TUPLE)
        return apply_list(evaluator, token.site, builtin_named("tuple"),
                          evaluate_parts(evaluator, (Values){0}, operand, false));
    Value value = evaluate_only_part(evaluator, operand);
    if (operand->kind == SYNTAX_GROUP)
        return value;
    return builtin_apply(evaluator->context, token.site, token_builtin(token, USAGE_OPERATOR, true), &value, 1);
}

static bool is_method(const Builtin *builtin)
{
    return builtin && (builtin->usage == USAGE_METHOD || builtin->usage == USAGE_DIRECTIVE);
}

static const Builtin *find_method(const Evaluator *evaluator, Value owner, const Syntax *member)
{
    Arena *arena = evaluator->arena;
    const char *prefix = owner.kind_ == VALUE_DIM ? "dim_" : "", *name = text_of(evaluator, member);
    const Builtin *builtin = builtin_find(evaluator->context->vocabulary, arena_format(arena, "%s%s", prefix, name));
    if (is_method(builtin))
        return builtin;
    Spelling spelling = {.wrong = name};
    EACH_BUILTIN(other, evaluator->context->vocabulary)
        if (is_method(other) && (strncmp(other->name, "dim_", strlen("dim_")) == 0) == (owner.kind_ == VALUE_DIM))
            spelling_consider(&spelling, other->name + strlen(prefix));
    const char *habit = habit_advice(arena, name);
    bool is_schedule = owner.kind_ == VALUE_FUNC || owner.kind_ == VALUE_STAGE;
    arena_fail(arena, member->token.site, is_schedule ? WF_ERROR_SCHEDULE : WF_ERROR_DEFINITION, "%s has no %s '%s'%s",
               value_describe(arena, owner), is_schedule ? "schedule directive" : "member", name,
               *habit ? habit : spelling_advice(arena, &spelling));
}

/* f.dim(d) is a value of its own, and its methods are the dim_ functions of f and d. Only r.x and its like have no
 * brackets. */
static Value evaluate_member(const Evaluator *evaluator, Value owner, const Syntax *member, const Syntax **step)
{
    const Undeclared *unknown = value_as(owner, VALUE_UNDECLARED);
    if (unknown)
        name_unknown(evaluator->context, unknown->site, unknown->name);
    bool is_dim = token_is(whole(evaluator, member)->token, "dim");
    const Builtin *builtin = is_dim ? builtin_named("dim_min") : find_method(evaluator, owner, member);
    const wf_func *dim_of = value_as(owner, VALUE_DIM);
    Values operands = list_of(evaluator, dim_of ? wf_expr_func(dim_of) : owner);
    if (dim_of && !is_dim)
        PUSH(evaluator->arena, operands, wf_expr_int(owner.detail_));
    if (owner.kind_ != VALUE_RDOM || builtin_arity(builtin).most > 1) {
        if (member->parts)
            refuse_token(evaluator->arena, member->parts->token, "'('");
        operands = take_operands(evaluator, operands, step);
    }
    Value result = apply_list(evaluator, member->token.site, builtin, operands);
    const Node *min = is_dim ? value_as(result, VALUE_NODE) : NULL;
    if (min)
        return (Value){evaluator->context, VALUE_DIM, (int32_t)min->value, {.pointer_ = min->info}};
    return dim_of && result.kind_ == VALUE_FUNC ? owner : result;
}

/* Applies the next step to the value of all before it, which starts at that site. */
static Value take_step(const Evaluator *evaluator, Value value, wf_site start, const Syntax **next)
{
    const Syntax *step = *next;
    *next = step->next;
    if (step->kind == SYNTAX_MEMBER)
        return evaluate_member(evaluator, value, step, next);
    if (step->kind == SYNTAX_OPERATOR) {
        Value operands[] = {value, evaluate_only_part(evaluator, step)};
        const Builtin *builtin = token_builtin(step->token, USAGE_OPERATOR, false);
        return builtin_apply(evaluator->context, step->token.site, builtin, operands, COUNT_OF(operands));
    }
    const wf_func *func = wf_expr_as_func(value);
    if (step->kind == SYNTAX_INDEX && func)
        arena_fail(evaluator->arena, start, WF_ERROR_SYNTAX, "a Func takes its coordinates in round brackets: %s(...)",
                   func->name);
    const char *name = step->kind == SYNTAX_INDEX ? "element" : value.kind_ == VALUE_FUNCTION ? "call" : "at";
    return apply_list(evaluator, start, builtin_named(name),
                      evaluate_parts(evaluator, list_of(evaluator, value), step, false));
}

static Value evaluate(const Evaluator *evaluator, const Syntax *expression)
{
    const Syntax *step = begun(evaluator, expression)->steps;
    Value value = evaluate_operand(evaluator, expression, &step);
    while (step)
        value = take_step(evaluator, value, expression->token.site, &step);
    return value;
}

static wf_type evaluate_type(const Evaluator *evaluator, const Syntax *type)
{
    return type_named(text_of(evaluator, begun(evaluator, type)));
}

static void evaluate_input(const Evaluator *evaluator, const Syntax *input)
{
    const Syntax *brackets = begun(evaluator, input->parts);
    Values dimensions = evaluate_parts(evaluator, (Values){0}, brackets, true);
    Vars vars = {0};
    EACH(dimension, dimensions)
        PUSH(evaluator->arena, vars, value_as_var(*dimension));
    declare_input(evaluator->context, input->token.site, text_of(evaluator, input),
                  evaluate_type(evaluator, brackets->next), vars.at, vars.count);
}

static void evaluate_param(const Evaluator *evaluator, const Syntax *param)
{
    const Syntax *type = begun(evaluator, param->parts), *fallback = type->next;
    Value operands[2] = {wf_expr_param(declare_param(evaluator->context, param->token.site, text_of(evaluator, param),
                                                     evaluate_type(evaluator, type)))};
    if (!fallback)
        return;
    operands[1] = evaluate(evaluator, fallback);
    whole(evaluator, param);
    builtin_apply(evaluator->context, fallback->token.site, builtin_named("param_set_default"), operands, 2);
}

static void evaluate_var(const Evaluator *evaluator, const Syntax *var)
{
    declare_var(evaluator->context, var->token.site, text_of(evaluator, var));
}

static void evaluate_rdom(const Evaluator *evaluator, const Syntax *rdom)
{
    Values ends = evaluate_parts(evaluator, (Values){0}, rdom, false);
    declare_rdom(evaluator->context, rdom->token.site, text_of(evaluator, rdom), true, ends.at, ends.count);
}

static void evaluate_binding(const Evaluator *evaluator, const Syntax *binding)
{
    wf_site site = binding->token.site;
    Value operands[] = {wf_expr_context(evaluator->context), wf_expr_string(text_of(evaluator, binding)),
                        evaluate_only_part(evaluator, binding)};
    Value value = builtin_apply(evaluator->context, site, builtin_named("let"), operands, COUNT_OF(operands));
    if (binding->kind == SYNTAX_FUNC && value.kind_ != VALUE_FUNC)
        arena_fail(evaluator->arena, site, WF_ERROR_DEFINITION, "'func' names a Func, and this is %s; use 'let'",
                   value_describe(evaluator->arena, value));
}

static void evaluate_output(const Evaluator *evaluator, const Syntax *output)
{
    const Syntax *first = begun(evaluator, output->parts);
    const char *name = is_name(first) && !is_kind(first->steps, SYNTAX_CALL) ? text_of(evaluator, first) : NULL;
    /* Other languages declare their outputs first. */
    if (name && !look_up(evaluator, name) && !*name_advice(evaluator->context, name))
        arena_fail(evaluator->arena, first->token.site, WF_ERROR_DEFINITION,
                   "unknown name '%s'; define a Func before it is an output", name);
    Value func = evaluate_only_part(evaluator, output);
    builtin_apply(evaluator->context, output->token.site, builtin_named("output"), &func, 1);
}

static void evaluate_definition(const Evaluator *evaluator, const Syntax *definition)
{
    wf_site site = definition->token.site;
    const char *name = text_of(evaluator, definition);
    const Name *known = look_up(evaluator, name);
    bool is_taken = known && known->binding != NAME_AUTOMATIC;
    Value defined = is_taken ? known->value : wf_expr_func(declare_func(evaluator->context, site, name));
    const wf_func *func = wf_expr_as_func(defined);
    if (!func)
        arena_fail(evaluator->arena, site, WF_ERROR_DEFINITION, "the name '%s' is taken by %s", name,
                   value_describe(evaluator->arena, defined));
    /* A field has no first definition, so a new Var there is refused as not its own, and not as an unknown name. */
    bool declares = !func->types.count || func->field;
    const Syntax *brackets = begun(evaluator, definition->parts);
    Values place = evaluate_parts(evaluator, list_of(evaluator, defined), brackets, declares);
    Value operands[2] = {apply_list(evaluator, site, builtin_named("at"), place)};
    const Syntax *assignment = begun(evaluator, brackets->next);
    operands[1] = evaluate_only_part(evaluator, assignment);
    builtin_apply(evaluator->context, site, token_builtin(assignment->token, USAGE_DEFINITION, false), operands, 2);
}

static void evaluate_effect(const Evaluator *evaluator, const Syntax *effect)
{
    wf_site site = effect->token.site;
    Value value = evaluate_only_part(evaluator, effect);
    Token after = effect->parts->next->token;
    const Undeclared *unknown = value_as(value, VALUE_UNDECLARED);
    if (unknown && after.kind == TOKEN_NAME) {
        const char *habit = habit_advice(evaluator->arena, unknown->name);
        arena_fail(evaluator->arena, site, WF_ERROR_SYNTAX, "'%s' starts no statement%s", unknown->name,
                   *habit && isupper(*unknown->name)
                       ? habit
                       : "; a declaration starts with input, param, var, rdom, let, func or output");
    }
    if (unknown)
        name_unknown(evaluator->context, site, unknown->name);
    if (token_is(after, ";") && value.kind_ != VALUE_FUNC && value.kind_ != VALUE_STAGE && value.kind_ != VALUE_DIM &&
        value.kind_ != VALUE_RDOM)
        arena_fail(evaluator->arena, site, WF_ERROR_SYNTAX,
                   "this statement has no effect; define a Func or name it with let");
}

void evaluate_statements(wf_context *context, const NameScope *scope, const Syntax *first, const Error *mistake)
{
    static void (*const meanings[])(const Evaluator *, const Syntax *) = {
        [SYNTAX_INPUT] = evaluate_input,   [SYNTAX_PARAM] = evaluate_param,           [SYNTAX_VAR] = evaluate_var,
        [SYNTAX_RDOM] = evaluate_rdom,     [SYNTAX_LET] = evaluate_binding,           [SYNTAX_FUNC] = evaluate_binding,
        [SYNTAX_OUTPUT] = evaluate_output, [SYNTAX_DEFINITION] = evaluate_definition, [SYNTAX_EFFECT] = evaluate_effect,
    };
    Evaluator evaluator = {context, arena_of(context), scope, mistake};
    for (const Syntax *statement = first; statement; statement = statement->next)
        meanings[statement->kind](&evaluator, statement);
    arena_raise(evaluator.arena, mistake);
}
