/* Text as a tree, apart from its evaluation. */
#include "lang/likeness.h"
#include "reference/reference.h"
#include "text/text.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

typedef struct Statement {
    Lexer lexer;
    Syntax *tree;
    wf_context *context;
    const NameScope *scope;
} Statement;

static void read_it(void *state)
{
    Statement *statement = state;
    parse_statement(&statement->lexer, &statement->tree);
}

static void evaluate_it(void *state)
{
    const Statement *statement = state;
    evaluate_statements(statement->context, statement->scope, statement->tree, NULL);
}

static Statement statement_of(Arena *arena, const char *text)
{
    Statement statement = {.lexer = lexer_new(arena, "test.weft", text, strlen(text))};
    cr_assert_null(arena_attempt(arena, WALK_NOTHING, read_it, &statement), "%s", arena->error.message);
    return statement;
}

static void evaluate_in(wf_context *context, const NameScope *scope, Statement statement)
{
    statement.context = context;
    statement.scope = scope;
    cr_assert_eq(context_walk(context, evaluate_it, &statement), WF_OK, "%s", wf_last_error());
}

Test(trees, one_tree_means_what_its_names_do_each_time)
{
    static const char *const preludes[] = {"let a = 2;", "param a: u8;", "let a = 2; min(x, y) = x * y;"};
    static const char text[] = "f(x) = min(x, a) + 1;";
    Arena arena = {0};
    Statement statement = statement_of(&arena, text);
    for (int i = 0; i < COUNT_OF(preludes); i++) {
        wf_context *context = context_of_text(preludes[i]), *expected = context_of_text(preludes[i]);
        evaluate_in(context, &context->scope, statement);
        wf_parse(context, "output f;");
        wf_parsef(expected, "%s output f;", text);
        cr_expect_eq(fingerprint(context), fingerprint(expected), "%s", preludes[i]);
        wf_context_free(context);
        wf_context_free(expected);
    }
    arena_free(&arena);
}

Test(trees, the_nearest_scope_that_has_a_name_gives_its_meaning)
{
    wf_context *context = context_of_text("let a = 1; let b = 20;");
    Name hiding = {name_find(context, "a")->text, NAME_LET, wf_expr_int(3), 0};
    NameScope middle = {.outer = &context->scope}, inner = {.outer = &middle};
    Arena arena = {0};
    map_put(&arena, &middle.names, hiding.text, &hiding);
    Statement statement = statement_of(&arena, "let total = a + b;");
    evaluate_in(context, &inner, statement);
    cr_expect_eq(wf_find(context, "total").as_.integer_, 23);
    evaluate_in(context, &context->scope, statement);
    cr_expect_eq(wf_find(context, "total").as_.integer_, 21);
    arena_free(&arena);
    wf_context_free(context);
}

Test(trees, a_long_chain_is_no_deep_tree)
{
    enum { TERMS = 200000 };
    char *text = malloc(TERMS * strlen("+1") + sizeof "let n = 0;"), *end = stpcpy(text, "let n = 0");
    for (int i = 0; i < TERMS; i++)
        end = stpcpy(end, "+1");
    stpcpy(end, ";");
    wf_context *context = context_of_text(text);
    cr_expect_eq(wf_find(context, "n").as_.integer_, TERMS);
    wf_context_free(context);
    free(text);
}
