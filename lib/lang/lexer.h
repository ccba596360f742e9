/* Text as tokens. */
#ifndef WEFT_LANG_LEXER_H
#define WEFT_LANG_LEXER_H

#include "lang/value.h"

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

/* Of the name that the text starts with, or 0. */
size_t identifier_length(const char *text, const char *end);

/* The bytes of the line break that the text starts with, or 0. */
int line_break_length(const char *text, const char *end);

/* Likewise, of UTF-8's byte-order mark. */
int byte_order_mark_length(const char *text, const char *end);

#endif
