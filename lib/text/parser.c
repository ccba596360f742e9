#include "text/text.h"

#include "lang/builtins.h"
#include "lang/context.h"

#include <ctype.h>
#include <string.h>

typedef struct Parser {
    wf_context *context;
    Arena *arena;
    Lexer lexer;
    int depth;
} Parser;

static Value parse_expression(Parser *parser, int least_precedence);

static Token take(Parser *parser)
{
    Token token = parser->lexer.token;
    lexer_advance(&parser->lexer);
    return token;
}

static bool sees(const Parser *parser, const char *text)
{
    return token_is(parser->lexer.token, text);
}

static Token token_after(Lexer lexer)
{
    lexer_advance(&lexer);
    return lexer.token;
}

static bool accept(Parser *parser, const char *text)
{
    bool found = sees(parser, text);
    if (found)
        take(parser);
    return found;
}

static _Noreturn void expected(const Parser *parser, const char *what)
{
    enum { SHOWN = 40 };
    Token token = parser->lexer.token;
    if (token.kind == TOKEN_END || token.kind == TOKEN_STRING)
        arena_fail(parser->arena, token.site, WF_ERROR_SYNTAX, "expected %s before %s", what,
                   token.kind == TOKEN_END ? "the end of the text" : "this string");
    arena_fail(parser->arena, token.site, WF_ERROR_SYNTAX, "expected %s before '%.*s'", what,
               token.length < SHOWN ? token.length : SHOWN, token.start);
}

static void expect(Parser *parser, const char *text)
{
    if (!accept(parser, text))
        expected(parser, arena_format(parser->arena, "'%s'", text));
}

static const char *text_of(const Parser *parser, Token token)
{
    return memcpy(arena_alloc(parser->arena, (size_t)token.length + 1, 1), token.start, (size_t)token.length);
}

static Undeclared take_name(Parser *parser)
{
    if (parser->lexer.token.kind != TOKEN_NAME)
        expected(parser, "a name");
    Token token = take(parser);
    return (Undeclared){text_of(parser, token), token.site};
}

static wf_type take_type(Parser *parser)
{
    if (!accept(parser, ":"))
        expected(parser, "':' and a type, as in ': f32',");
    wf_type type = type_named(text_of(parser, parser->lexer.token));
    if (!type)
        expected(parser, "a type (bool, u8 to u64, i8 to i64, f16, f32 or f64)");
    take(parser);
    return type;
}

/* What the token in hand spells, if anything. */
static const Builtin *symbol_in_hand(const Lexer *lexer, Usage usage, bool is_unary)
{
    if (lexer->token.kind != TOKEN_SYMBOL)
        return NULL;
    char symbol[3] = {0};
    memcpy(symbol, lexer->token.start, (size_t)lexer->token.length);
    return builtin_spelt(symbol, usage, is_unary);
}

static Value apply_list(const Parser *parser, wf_site site, const char *name, Values operands)
{
    return builtin_apply(parser->context, site, builtin_named(name), operands.at, operands.count);
}

static Values list_of(const Parser *parser, Value first)
{
    Values list = {0};
    PUSH(parser->arena, list, first);
    return list;
}

typedef Value ItemParser(Parser *parser);

static Value parse_item(Parser *parser)
{
    return parse_expression(parser, 0);
}

/* An item that declares a Var if it is just a name that has no meaning yet. */
static Value parse_declaring_item(Parser *parser)
{
    Token token = parser->lexer.token;
    if (token.kind == TOKEN_NAME) {
        Token next = token_after(parser->lexer);
        const char *name = text_of(parser, token);
        if ((token_is(next, ",") || token_is(next, ")")) && !name_find(parser->context, name))
            declare_var(parser->context, token.site, name);
    }
    return parse_item(parser);
}

/* Adds items up to the closing symbol, and takes that too. */
static Values parse_list(Parser *parser, Values list, ItemParser *item, const char *close)
{
    while (!accept(parser, close)) {
        PUSH(parser->arena, list, item(parser));
        if (!sees(parser, close) && !accept(parser, ","))
            expected(parser, arena_format(parser->arena, "',' or '%s'", close));
    }
    return list;
}

static Value parse_name(Parser *parser)
{
    Undeclared name = take_name(parser);
    const Name *declared = name_find(parser->context, name.name);
    if (declared)
        return declared->value;
    size_t prefix = strlen(BUILTIN_PREFIX);
    const char *bare = name.name + (strncmp(name.name, BUILTIN_PREFIX, prefix) == 0 ? prefix : 0);
    const Builtin *builtin = sees(parser, "(") ? builtin_find(parser->context->vocabulary, bare) : NULL;
    if (builtin && builtin->usage == USAGE_FUNCTION) {
        take(parser);
        Values operands = parse_list(parser, (Values){0}, parse_item, ")");
        return builtin_apply(parser->context, name.site, builtin, operands.at, operands.count);
    }
    if (strcmp(name.name, "true") == 0 || strcmp(name.name, "false") == 0)
        return wf_expr_bool(name.name[0] == 't');
    if (type_named(name.name))
        return wf_expr_type(type_named(name.name));
    if (word_named(bare))
        return wf_expr_word(bare);
    if (sees(parser, "(") || sees(parser, "["))
        name_unknown(parser->context, name.site, name.name);
    return value_of(parser->context, VALUE_UNDECLARED, arena_copy(parser->arena, &name, 1, sizeof name));
}

static Value parse_primary(Parser *parser)
{
    Token token = parser->lexer.token;
    switch (token.kind) {
    case TOKEN_NAME: return parse_name(parser);
    case TOKEN_NUMBER: return token_number(parser->arena, take(parser));
    case TOKEN_STRING: return wf_expr_string(token_string(parser->arena, take(parser)));
    default: break;
    }
    if (accept(parser, "{"))
        return apply_list(parser, token.site, "tuple", parse_list(parser, (Values){0}, parse_item, "}"));
    if (!accept(parser, "("))
        expected(parser, "a value");
    Value value = parse_item(parser);
    expect(parser, ")");
    return value;
}

static bool is_method(const Builtin *builtin)
{
    return builtin && (builtin->usage == USAGE_METHOD || builtin->usage == USAGE_DIRECTIVE);
}

static const Builtin *find_method(const Parser *parser, Value owner, Undeclared name)
{
    const char *prefix = owner.kind_ == VALUE_DIM ? "dim_" : "";
    const Builtin *builtin =
        builtin_find(parser->context->vocabulary, arena_format(parser->arena, "%s%s", prefix, name.name));
    if (is_method(builtin))
        return builtin;
    Spelling spelling = {.wrong = name.name};
    EACH_BUILTIN(other, parser->context->vocabulary)
        if (is_method(other) && (strncmp(other->name, "dim_", strlen("dim_")) == 0) == (owner.kind_ == VALUE_DIM))
            spelling_consider(&spelling, other->name + strlen(prefix));
    const char *habit = habit_advice(parser->arena, name.name);
    bool is_schedule = owner.kind_ == VALUE_FUNC || owner.kind_ == VALUE_STAGE;
    arena_fail(parser->arena, name.site, is_schedule ? WF_ERROR_SCHEDULE : WF_ERROR_DEFINITION, "%s has no %s '%s'%s",
               value_describe(parser->arena, owner), is_schedule ? "schedule directive" : "member", name.name,
               *habit ? habit : spelling_advice(parser->arena, &spelling));
}

/* f.dim(d) is a value of its own, and its methods are the dim_ functions of f and d. */
static Value parse_dim(Parser *parser, Value owner, wf_site site)
{
    expect(parser, "(");
    Values operands = parse_list(parser, list_of(parser, owner), parse_item, ")");
    const Node *min = value_as(apply_list(parser, site, "dim_min", operands), VALUE_NODE);
    return (Value){parser->context, VALUE_DIM, (int32_t)min->value, {.pointer_ = min->info}};
}

static Value parse_method(Parser *parser, Value owner)
{
    const Undeclared *unknown = value_as(owner, VALUE_UNDECLARED);
    if (unknown)
        name_unknown(parser->context, unknown->site, unknown->name);
    Undeclared name = take_name(parser);
    const wf_func *dim_of = value_as(owner, VALUE_DIM);
    if (strcmp(name.name, "dim") == 0)
        return parse_dim(parser, dim_of ? wf_expr_func(dim_of) : owner, name.site);
    const Builtin *builtin = find_method(parser, owner, name);
    Values operands = list_of(parser, dim_of ? wf_expr_func(dim_of) : owner);
    if (dim_of)
        PUSH(parser->arena, operands, wf_expr_int(owner.detail_));
    if (owner.kind_ != VALUE_RDOM || builtin_arity(builtin).most > 1) {
        expect(parser, "(");
        operands = parse_list(parser, operands, parse_item, ")");
    }
    Value result = builtin_apply(parser->context, name.site, builtin, operands.at, operands.count);
    return dim_of && result.kind_ == VALUE_FUNC ? owner : result;
}

static Value parse_postfix(Parser *parser)
{
    wf_site site = parser->lexer.token.site;
    Value value = parse_primary(parser);
    for (;;) {
        if (accept(parser, "(")) {
            const char *name = value.kind_ == VALUE_FUNCTION ? "call" : "at";
            value = apply_list(parser, site, name, parse_list(parser, list_of(parser, value), parse_item, ")"));
        } else if (accept(parser, "[")) {
            if (value.kind_ == VALUE_FUNC)
                arena_fail(parser->arena, site, WF_ERROR_SYNTAX,
                           "a Func takes its coordinates in round brackets: %s(...)", wf_expr_as_func(value)->name);
            value = apply_list(parser, site, "element", parse_list(parser, list_of(parser, value), parse_item, "]"));
        } else if (accept(parser, ".")) {
            value = parse_method(parser, value);
        } else {
            return value;
        }
    }
}

static Value parse_unary(Parser *parser)
{
    const Builtin *builtin = symbol_in_hand(&parser->lexer, USAGE_OPERATOR, true);
    if (!builtin)
        return parse_postfix(parser);
    wf_site site = take(parser).site;
    Value operand = parse_expression(parser, UNARY_PRECEDENCE);
    return builtin_apply(parser->context, site, builtin, &operand, 1);
}

static Value parse_expression(Parser *parser, int least_precedence)
{
    if (++parser->depth > MAX_TEXT_NESTING)
        arena_fail(parser->arena, parser->lexer.token.site, WF_ERROR_LIMIT,
                   "the text nests deeper than the limit of %d; name some parts with let", MAX_TEXT_NESTING);
    Value operands[2] = {parse_unary(parser)};
    for (;;) {
        const Builtin *builtin = symbol_in_hand(&parser->lexer, USAGE_OPERATOR, false);
        if (!builtin || builtin->precedence < least_precedence)
            break;
        wf_site site = take(parser).site;
        operands[1] = parse_expression(parser, builtin->precedence + 1);
        operands[0] = builtin_apply(parser->context, site, builtin, operands, 2);
    }
    parser->depth--;
    return operands[0];
}

static void parse_input(Parser *parser)
{
    Undeclared name = take_name(parser);
    expect(parser, "(");
    Values dimensions = parse_list(parser, (Values){0}, parse_declaring_item, ")");
    Vars vars = {0};
    EACH(dimension, dimensions)
        PUSH(parser->arena, vars, value_as_var(*dimension));
    declare_input(parser->context, name.site, name.name, take_type(parser), vars.at, vars.count);
}

static void parse_param(Parser *parser)
{
    Undeclared name = take_name(parser);
    Values operands =
        list_of(parser, wf_expr_param(declare_param(parser->context, name.site, name.name, take_type(parser))));
    if (accept(parser, "=")) {
        wf_site site = parser->lexer.token.site;
        PUSH(parser->arena, operands, parse_item(parser));
        apply_list(parser, site, "param_set_default", operands);
    }
}

static void parse_rdom(Parser *parser)
{
    Undeclared name = take_name(parser);
    expect(parser, "(");
    Values ends = parse_list(parser, (Values){0}, parse_item, ")");
    declare_rdom(parser->context, name.site, name.name, true, ends.at, ends.count);
}

static void parse_vars(Parser *parser)
{
    do {
        Undeclared name = take_name(parser);
        declare_var(parser->context, name.site, name.name);
    } while (accept(parser, ","));
}

/* Other languages declare their outputs first. */
static void require_defined(const Parser *parser)
{
    Token token = parser->lexer.token;
    const char *name = text_of(parser, token);
    bool is_bare_name = token.kind == TOKEN_NAME && !token_is(token_after(parser->lexer), "(");
    if (is_bare_name && !name_find(parser->context, name) && !*name_advice(parser->context, name))
        arena_fail(parser->arena, token.site, WF_ERROR_DEFINITION,
                   "unknown name '%s'; define a Func before it is an output", name);
}

static void parse_outputs(Parser *parser)
{
    do {
        require_defined(parser);
        wf_site site = parser->lexer.token.site;
        apply_list(parser, site, "output", list_of(parser, parse_item(parser)));
    } while (accept(parser, ","));
}

static Value parse_binding(Parser *parser)
{
    Undeclared name = take_name(parser);
    if (sees(parser, "(") || sees(parser, ";"))
        arena_fail(parser->arena, name.site, WF_ERROR_SYNTAX, "expected '=' after this name%s",
                   habit_advice(parser->arena, "Func"));
    expect(parser, "=");
    Value operands[] = {wf_expr_context(parser->context), wf_expr_string(name.name), parse_item(parser)};
    return builtin_apply(parser->context, name.site, builtin_named("let"), operands, COUNT_OF(operands));
}

static void parse_let(Parser *parser)
{
    parse_binding(parser);
}

static void parse_func(Parser *parser)
{
    wf_site site = parser->lexer.token.site;
    Value value = parse_binding(parser);
    if (value.kind_ != VALUE_FUNC)
        arena_fail(parser->arena, site, WF_ERROR_DEFINITION, "'func' names a Func, and this is %s; use 'let'",
                   value_describe(parser->arena, value));
}

/* Whether a name and brackets come next, and then = or its like. */
static bool sees_definition(Lexer lexer)
{
    if (lexer.token.kind != TOKEN_NAME)
        return false;
    int depth = 0;
    do {
        lexer_advance(&lexer);
        depth += token_is(lexer.token, "(") - token_is(lexer.token, ")");
    } while (depth > 0 && lexer.token.kind != TOKEN_END && !token_is(lexer.token, ";"));
    if (!token_is(lexer.token, ")") || depth)
        return false;
    lexer_advance(&lexer);
    return symbol_in_hand(&lexer, USAGE_DEFINITION, false);
}

static void parse_definition(Parser *parser)
{
    Undeclared name = take_name(parser);
    wf_context *context = parser->context;
    Value defined = name_is_taken(context, name.name) ? name_find(context, name.name)->value
                                                      : wf_expr_func(declare_func(context, name.site, name.name));
    const wf_func *func = wf_expr_as_func(defined);
    if (!func)
        arena_fail(parser->arena, name.site, WF_ERROR_DEFINITION, "the name '%s' is taken by %s", name.name,
                   value_describe(parser->arena, defined));
    expect(parser, "(");
    /* A field has no first definition, so a new Var there is refused as not its own, and not as an unknown name. */
    bool declares = !func->types.count || func->field;
    Values place = parse_list(parser, list_of(parser, defined), declares ? parse_declaring_item : parse_item, ")");
    Value operands[2] = {apply_list(parser, name.site, "at", place)};
    const Builtin *builtin = symbol_in_hand(&parser->lexer, USAGE_DEFINITION, false);
    take(parser);
    operands[1] = parse_item(parser);
    builtin_apply(context, name.site, builtin, operands, 2);
}

/* Directives, promises and `where`. */
static void parse_effect(Parser *parser)
{
    wf_site site = parser->lexer.token.site;
    Value value = parse_item(parser);
    const Undeclared *unknown = value_as(value, VALUE_UNDECLARED);
    if (symbol_in_hand(&parser->lexer, USAGE_DEFINITION, false))
        arena_fail(parser->arena, site, WF_ERROR_SYNTAX,
                   "this cannot be assigned to; write 'f(x) = ...' or 'let name = ...'");
    if (unknown && parser->lexer.token.kind == TOKEN_NAME) {
        const char *habit = habit_advice(parser->arena, unknown->name);
        arena_fail(parser->arena, site, WF_ERROR_SYNTAX, "'%s' starts no statement%s", unknown->name,
                   *habit && isupper(*unknown->name)
                       ? habit
                       : "; a declaration starts with input, param, var, rdom, let, func or output");
    }
    if (unknown)
        name_unknown(parser->context, site, unknown->name);
    if (sees(parser, ";") && value.kind_ != VALUE_FUNC && value.kind_ != VALUE_STAGE && value.kind_ != VALUE_DIM &&
        value.kind_ != VALUE_RDOM)
        arena_fail(parser->arena, site, WF_ERROR_SYNTAX,
                   "this statement has no effect; define a Func or name it with let");
}

/* A keyword is one only before a name, so a Func may be called `input` or `output`. */
static void parse_statement(Parser *parser)
{
    static const struct {
        const char *keyword;
        void (*parse)(Parser *parser);
    } declarations[] = {{"input", parse_input}, {"param", parse_param}, {"rdom", parse_rdom},     {"var", parse_vars},
                        {"let", parse_let},     {"func", parse_func},   {"output", parse_outputs}};
    for (int i = 0; i < COUNT_OF(declarations); i++) {
        if (sees(parser, declarations[i].keyword) && token_after(parser->lexer).kind == TOKEN_NAME) {
            take(parser);
            declarations[i].parse(parser);
            return;
        }
    }
    (sees_definition(parser->lexer) ? parse_definition : parse_effect)(parser);
}

void parse_statements(wf_context *context, const char *file, const char *text, size_t length)
{
    Parser parser = {context, arena_of(context), lexer_new(arena_of(context), file, text, length), 0};
    while (parser.lexer.token.kind != TOKEN_END) {
        if (!sees(&parser, ";"))
            parse_statement(&parser);
        if (!accept(&parser, ";"))
            arena_fail(parser.arena, parser.lexer.previous_end, WF_ERROR_SYNTAX,
                       "expected ';' here, at the end of the statement");
    }
}
