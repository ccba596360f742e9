/* The text form, read and written. */
#ifndef WEFT_TEXT_TEXT_H
#define WEFT_TEXT_TEXT_H

#include "lang/context.h"
#include "support/text.h"

/* lexer.c: text as tokens. */

typedef enum TokenKind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL } TokenKind;

typedef struct Token {
    TokenKind kind;
    const char *start;
    int length;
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

/* With the first token in hand. */
Lexer lexer_new(Arena *arena, const char *file, const char *text, size_t length);
void lexer_advance(Lexer *lexer);

bool token_is(Token token, const char *text);

/* The literal that a number is, and the bytes of a string. */
Value token_number(Arena *arena, Token token);
const char *token_string(Arena *arena, Token token);

/* The bytes of the line break that the text starts with, or 0. */
int line_break_length(const char *text, const char *end);

/* Likewise, of UTF-8's byte-order mark. */
int byte_order_mark_length(const char *text, const char *end);

/* parser.c: statements from text, each done at once through the tables that the C macros use. */

/* Of brackets, calls and unary operators in text. */
enum { MAX_TEXT_NESTING = 256 };

/* The file's name must last as long as the context. A mistake fails the context's arena. */
void parse_statements(wf_context *context, const char *file, const char *text, size_t length);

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
