/* The text form, read and written. */
#ifndef WEFT_TEXT_TEXT_H
#define WEFT_TEXT_TEXT_H

#include "lang/builtins.h"
#include "support/text.h"

/* lexer.c: text as tokens. */

typedef enum TokenKind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL } TokenKind;

typedef struct Token {
    TokenKind kind;
    int length;
    const char *start;
    wf_site site;
} Token;

/* A copy reads on from the same place, which is how to look ahead. */
typedef struct Lexer {
    Arena *arena;
    const char *next, *end;
    wf_site site;         /* of `next`; a column counts characters, not bytes */
    Token token;          /* the one in hand */
    wf_site previous_end; /* just past the one before */
} Lexer;

/* It has no token in hand until it advances. */
Lexer lexer_new(Arena *arena, const char *file, const char *text, size_t length);
void lexer_advance(Lexer *lexer);

bool token_is(Token token, const char *text);
const char *token_text(Arena *arena, Token token);

/* The operator or the definition that it spells, or null. */
const Builtin *token_builtin(Token token, Usage usage, bool is_unary);

_Noreturn void refuse_token(Arena *arena, Token token, const char *expected);

/* The literal that a number is, and the bytes of a string. */
Value token_number(Arena *arena, Token token);
const char *token_string(Arena *arena, Token token);

/* The bytes of the line break that the text starts with, or 0. */
int line_break_length(const char *text, const char *end);

/* Likewise, of UTF-8's byte-order mark. */
int byte_order_mark_length(const char *text, const char *end);

/* parser.c: tokens as a tree. */

/* Of brackets, calls and unary operators in text. */
enum { MAX_TEXT_NESTING = 256 };

/* Each says what its parts are. A statement's token is the name that it declares, and any other's is its first. */
typedef enum SyntaxKind {
    /* Statements */
    SYNTAX_INPUT,      /* a CALL and a type */
    SYNTAX_PARAM,      /* a type, and perhaps an expression */
    SYNTAX_VAR,        /* none; `var a, b` is two statements */
    SYNTAX_RDOM,       /* its ends */
    SYNTAX_LET,        /* an expression */
    SYNTAX_FUNC,       /* likewise */
    SYNTAX_OUTPUT,     /* likewise; `output f, g` is two statements */
    SYNTAX_DEFINITION, /* a CALL, and an OPERATOR such as += */
    SYNTAX_EFFECT,     /* an expression, such as a directive, and the token after it for messages */

    /* Operands */
    SYNTAX_TOKEN,    /* none; it is a name, a number or a string */
    SYNTAX_GROUP,    /* (expression) */
    SYNTAX_TUPLE,    /* {expressions} */
    SYNTAX_OPERATOR, /* the expression on its right; as a step, it is binary */

    /* Steps */
    SYNTAX_CALL,  /* (expressions) */
    SYNTAX_INDEX, /* [expressions] */
    SYNTAX_MEMBER /* the name after a dot; unless a CALL follows, the token after it for messages */
} SyntaxKind;

/* An expression is an operand and its steps, which apply in turn: `f(x) * 2 + 1` is `f` with `(x)`, `* 2` and `+ 1`. So
 * a tree is only as deep as its text nests. Its tokens point into the text. */
typedef struct Syntax {
    SyntaxKind kind;
    bool is_whole; /* its parts are all there, as no mistake came among them */
    Token token;
    struct Syntax *parts, *steps; /* the first of each */
    struct Syntax *next;          /* part, step or statement */
} Syntax;

/* Reads on to the next semicolon or the end, and keeps that in hand. The tree is in the lexer's arena. A mistake fails
 * that arena, and leaves as much of the tree as came before it. */
void parse_statement(Lexer *lexer, Syntax **place);

/* evaluate.c: what a tree means. */

/* Does the statements, and leaves their tree as it was. It looks names up from that scope outwards, and declares them
 * in the outermost. Sites must last as long as the context. If a mistake cut the tree short, it does what came before
 * and then fails with that, so the first fault in a text is the one reported. */
void evaluate_statements(wf_context *context, const NameScope *scope, const Syntax *first, const Error *mistake);

/* printer.c: expressions as text that parses to the same nodes. What they share, and what nests deeply, gets a `let`.
 */

typedef struct Printer {
    wf_context *context;
    Text text;    /* the statements that are finished */
    Map nodes;    /* what is known of each */
    Map declared; /* the Vars and Funcs that the text has declared */
    int lets;
    bool in_schedule;
} Printer;

/* A statement that is being written. The lets that it needs go ahead of it. */
typedef struct Line {
    Printer *printer;
    Text text;
    Vars used;
} Line;

/* Which constants may be written as bare literals. */
typedef enum Bareness {
    BARE_NEVER,
    BARE_ALONE, /* i32 and f32 */
    BARE_ALWAYS /* whatever reads it gives a literal this type */
} Bareness;

/* Tell it of every expression before writing any. */
void printer_count_uses(Printer *printer, const Node *node);

Line line_new(Printer *printer);
void line_add_node(Line *line, const Node *node, Bareness bareness);
void line_add_nodes(Line *line, const Node *const *nodes, int count, Bareness bareness);

/* A built-in function or word, with its prefix if a declared name hides it. */
void line_add_builtin(Line *line, const char *name);

/* Declares the Vars that are still unknown, writes the statement if it has any text, and leaves the line empty. */
void line_finish(Line *line);

/* to_text.c: a context as statements. */

/* As wf_to_text would write the context's schedule, if it had applied this one. */
const char *schedule_text(Arena *arena, wf_context *context, Schedule schedule);

#endif
