/* Tokens as a tree. It knows no names, so what it makes can be evaluated later, and more than once.
 *
 * Each function puts its node in the tree before it reads the node's parts, so a mistake leaves all that came before.
 */
#include "text/text.h"

typedef struct Parser {
    Lexer *lexer;
    Arena *arena;
    int depth;
} Parser;

static Syntax *parse_expression(Parser *parser, Syntax **place, int least_precedence);

static Token in_hand(const Parser *parser)
{
    return parser->lexer->token;
}

static Token take(Parser *parser)
{
    Token token = in_hand(parser);
    lexer_advance(parser->lexer);
    return token;
}

static bool sees(const Parser *parser, const char *text)
{
    return token_is(in_hand(parser), text);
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
    refuse_token(parser->arena, in_hand(parser), what);
}

static void expect(Parser *parser, const char *text)
{
    if (!accept(parser, text))
        expected(parser, arena_format(parser->arena, "'%s'", text));
}

static Token take_name(Parser *parser)
{
    if (in_hand(parser).kind != TOKEN_NAME)
        expected(parser, "a name");
    return take(parser);
}

static Syntax *begin(const Parser *parser, Syntax **place, SyntaxKind kind, Token token)
{
    *place = NEW(parser->arena, Syntax);
    **place = (Syntax){.kind = kind, .token = token};
    return *place;
}

static Syntax *finish(Syntax *syntax)
{
    syntax->is_whole = true;
    return syntax;
}

static Syntax *add_token(const Parser *parser, Syntax **place, Token token)
{
    return finish(begin(parser, place, SYNTAX_TOKEN, token));
}

/* Reads expressions in those brackets as the node's parts. */
static Syntax *parse_list(Parser *parser, Syntax *list, const char *open, const char *close)
{
    expect(parser, open);
    for (Syntax **place = &list->parts; !accept(parser, close);) {
        place = &parse_expression(parser, place, 0)->next;
        if (!sees(parser, close) && !accept(parser, ","))
            expected(parser, arena_format(parser->arena, "',' or '%s'", close));
    }
    return finish(list);
}

static Syntax *parse_call(Parser *parser, Syntax **place)
{
    return parse_list(parser, begin(parser, place, SYNTAX_CALL, in_hand(parser)), "(", ")");
}

/* Takes the operator in hand, and reads what it applies to. */
static Syntax *parse_operator(Parser *parser, Syntax **place, int least_precedence)
{
    Syntax *syntax = begin(parser, place, SYNTAX_OPERATOR, take(parser));
    parse_expression(parser, &syntax->parts, least_precedence);
    return finish(syntax);
}

static Syntax *parse_operand(Parser *parser, Syntax **place)
{
    Token token = in_hand(parser);
    if (token.kind == TOKEN_NAME || token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING)
        return add_token(parser, place, take(parser));
    if (token_builtin(token, USAGE_OPERATOR, true))
        return parse_operator(parser, place, UNARY_PRECEDENCE);
    if (sees(parser, "{"))
        return parse_list(parser, begin(parser, place, SYNTAX_TUPLE, token), "{", "}");
    if (!accept(parser, "("))
        expected(parser, "a value");
    Syntax *group = begin(parser, place, SYNTAX_GROUP, token);
    parse_expression(parser, &group->parts, 0);
    expect(parser, ")");
    return finish(group);
}

static Syntax *parse_member(Parser *parser, Syntax **place)
{
    Syntax *member = begin(parser, place, SYNTAX_MEMBER, in_hand(parser));
    take_name(parser);
    if (!sees(parser, "("))
        add_token(parser, &member->parts, in_hand(parser));
    return finish(member);
}

/* Null at the end of the expression. */
static Syntax *parse_step(Parser *parser, Syntax **place, int least_precedence)
{
    if (sees(parser, "("))
        return parse_call(parser, place);
    if (sees(parser, "["))
        return parse_list(parser, begin(parser, place, SYNTAX_INDEX, in_hand(parser)), "[", "]");
    if (accept(parser, "."))
        return parse_member(parser, place);
    const Builtin *builtin = token_builtin(in_hand(parser), USAGE_OPERATOR, false);
    if (!builtin || builtin->precedence < least_precedence)
        return NULL;
    return parse_operator(parser, place, builtin->precedence + 1);
}

static bool is_bare_number(const Syntax *syntax)
{
    return syntax->kind == SYNTAX_TOKEN && syntax->token.kind == TOKEN_NUMBER && !syntax->steps;
}

static Syntax *parse_expression(Parser *parser, Syntax **place, int least_precedence)
{
    if (++parser->depth > MAX_TEXT_NESTING)
        arena_fail(parser->arena, in_hand(parser).site, WF_ERROR_LIMIT,
                   "the text nests deeper than the limit of %d; name some parts with let", MAX_TEXT_NESTING);
    Syntax *operand = parse_operand(parser, place);
    bool folds = is_bare_number(operand);
    int height = 0;
    for (Syntax **step = &operand->steps; parse_step(parser, step, least_precedence); step = &(*step)->next) {
        if ((*step)->kind != SYNTAX_OPERATOR)
            continue;
        folds &= is_bare_number((*step)->parts);
        /* Evaluation would refuse it too, but only once all of it had been read. */
        if (!folds && ++height > MAX_EXPRESSION_HEIGHT)
            arena_fail(parser->arena, (*step)->token.site, WF_ERROR_LIMIT,
                       "an expression nests deeper than the limit of %d", MAX_EXPRESSION_HEIGHT);
    }
    parser->depth--;
    return operand;
}

static Syntax *parse_type(Parser *parser, Syntax **place)
{
    if (!accept(parser, ":"))
        expected(parser, "':' and a type, as in ': f32',");
    if (!type_named(token_text(parser->arena, in_hand(parser))))
        expected(parser, "a type (bool, u8 to u64, i8 to i64, f16, f32 or f64)");
    return add_token(parser, place, take(parser));
}

static void parse_input(Parser *parser, Syntax *input)
{
    parse_type(parser, &parse_call(parser, &input->parts)->next);
}

static void parse_param(Parser *parser, Syntax *param)
{
    Syntax *type = parse_type(parser, &param->parts);
    if (accept(parser, "="))
        parse_expression(parser, &type->next, 0);
}

static void parse_rdom(Parser *parser, Syntax *rdom)
{
    parse_list(parser, rdom, "(", ")");
}

static void parse_binding(Parser *parser, Syntax *binding)
{
    if (sees(parser, "(") || sees(parser, ";"))
        arena_fail(parser->arena, binding->token.site, WF_ERROR_SYNTAX, "expected '=' after this name%s",
                   habit_advice(parser->arena, "Func"));
    expect(parser, "=");
    parse_expression(parser, &binding->parts, 0);
}

static void parse_output(Parser *parser, Syntax *output)
{
    parse_expression(parser, &output->parts, 0);
}

static void parse_definition(Parser *parser, Syntax *definition)
{
    parse_operator(parser, &parse_call(parser, &definition->parts)->next, 0);
}

static void parse_effect(Parser *parser, Syntax *effect)
{
    Syntax *expression = parse_expression(parser, &effect->parts, 0);
    if (token_builtin(in_hand(parser), USAGE_DEFINITION, false))
        arena_fail(parser->arena, effect->token.site, WF_ERROR_SYNTAX,
                   "this cannot be assigned to; write 'f(x) = ...' or 'let name = ...'");
    add_token(parser, &expression->next, in_hand(parser));
}

typedef struct StatementForm {
    const char *keyword;
    SyntaxKind kind;
    bool has_name; /* which comes first, and is the statement's token */
    bool repeats;  /* after commas, which makes a statement of each */
    void (*parse_parts)(Parser *parser, Syntax *statement);
} StatementForm;

static const StatementForm declarations[] = {
    {"input", SYNTAX_INPUT, true, false, parse_input},    {"param", SYNTAX_PARAM, true, false, parse_param},
    {"rdom", SYNTAX_RDOM, true, false, parse_rdom},       {"var", SYNTAX_VAR, true, true, NULL},
    {"let", SYNTAX_LET, true, false, parse_binding},      {"func", SYNTAX_FUNC, true, false, parse_binding},
    {"output", SYNTAX_OUTPUT, false, true, parse_output},
};
static const StatementForm definition = {NULL, SYNTAX_DEFINITION, true, false, parse_definition};
static const StatementForm effect = {NULL, SYNTAX_EFFECT, false, false, parse_effect};

static Token token_after(Lexer lexer)
{
    lexer_advance(&lexer);
    return lexer.token;
}

/* Whether a name and brackets come next, and then = or its like. To look first means that a mistake within the brackets
 * is reported as itself, and not as the call of an unknown Func. */
static bool sees_definition(Lexer lexer)
{
    if (lexer.token.kind != TOKEN_NAME)
        return false;
    int depth = 0;
    do {
        lexer_advance(&lexer);
        depth += token_is(lexer.token, "(") - token_is(lexer.token, ")");
    } while (depth > 0 && lexer.token.kind != TOKEN_END && !token_is(lexer.token, ";"));
    return token_is(lexer.token, ")") && !depth && token_builtin(token_after(lexer), USAGE_DEFINITION, false);
}

/* A keyword is one only before a name, so a Func may be called `input` or `output`. */
static const StatementForm *take_form(Parser *parser)
{
    for (const StatementForm *form = declarations; form < declarations + COUNT_OF(declarations); form++)
        if (sees(parser, form->keyword) && token_after(*parser->lexer).kind == TOKEN_NAME) {
            take(parser);
            return form;
        }
    return sees_definition(*parser->lexer) ? &definition : &effect;
}

void parse_statement(Lexer *lexer, Syntax **place)
{
    Parser parser = {lexer, lexer->arena, 0};
    lexer_advance(lexer);
    if (lexer->token.kind == TOKEN_END || sees(&parser, ";"))
        return;
    const StatementForm *form = take_form(&parser);
    do {
        Syntax *statement = begin(&parser, place, form->kind, form->has_name ? take_name(&parser) : in_hand(&parser));
        if (form->parse_parts)
            form->parse_parts(&parser, statement);
        place = &finish(statement)->next;
    } while (form->repeats && accept(&parser, ","));
    if (!sees(&parser, ";"))
        arena_fail(parser.arena, lexer->previous_end, WF_ERROR_SYNTAX,
                   "expected ';' here, at the end of the statement");
}
