#include "text/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER_LENGTH = 400 };

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool starts_with(const char *text, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(end - text) >= length && memcmp(text, prefix, length) == 0;
}

int line_break_length(const char *text, const char *end)
{
    return starts_with(text, end, "\r\n") ? 2 : text < end && (*text == '\n' || *text == '\r');
}

int byte_order_mark_length(const char *text, const char *end)
{
    return starts_with(text, end, "\xEF\xBB\xBF") ? 3 : 0;
}

static bool looks_at(const Lexer *lexer, const char *prefix)
{
    return starts_with(lexer->next, lexer->end, prefix);
}

/* The byte that far ahead, or 0 past the end. */
static char peek(const Lexer *lexer, int ahead)
{
    return (char)(lexer->end - lexer->next > ahead ? lexer->next[ahead] : 0);
}

static void skip(Lexer *lexer, size_t count)
{
    for (; count && lexer->next < lexer->end; count--) {
        bool ends_line = line_break_length(lexer->next, lexer->end) == 1;
        lexer->site.line += ends_line;
        lexer->site.column = ends_line ? 1 : lexer->site.column + ((*lexer->next & 0xC0) != 0x80);
        lexer->next++;
    }
}

static void skip_block_comment(Lexer *lexer)
{
    wf_site start = lexer->site;
    const char *close = memmem(lexer->next + 2, (size_t)(lexer->end - lexer->next - 2), "*/", 2);
    if (!close)
        arena_fail(lexer->arena, start, WF_ERROR_SYNTAX, "this comment has no closing */");
    skip(lexer, (size_t)(close + 2 - lexer->next));
}

/* Files that were joined may have a byte-order mark anywhere. */
static void skip_space(Lexer *lexer)
{
    for (;;) {
        if (is_one_of(peek(lexer, 0), " \t\n\r\f\v")) {
            skip(lexer, 1);
        } else if (looks_at(lexer, "//")) {
            while (lexer->next < lexer->end && !line_break_length(lexer->next, lexer->end))
                skip(lexer, 1);
        } else if (looks_at(lexer, "/*")) {
            skip_block_comment(lexer);
        } else if (byte_order_mark_length(lexer->next, lexer->end)) {
            lexer->next += byte_order_mark_length(lexer->next, lexer->end);
        } else {
            return;
        }
    }
}

/* As in C, a number runs on through any letters, and token_number judges the whole. */
static size_t number_length(const Lexer *lexer)
{
    bool is_hex = looks_at(lexer, "0x") || looks_at(lexer, "0X");
    int length = 1;
    while (length <= MAX_NUMBER_LENGTH &&
           (is_word_character(peek(lexer, length)) || peek(lexer, length) == '.' ||
            (!is_hex && is_one_of(peek(lexer, length), "+-") && is_one_of(peek(lexer, length - 1), "eE"))))
        length++;
    if (length > MAX_NUMBER_LENGTH)
        arena_fail(lexer->arena, lexer->site, WF_ERROR_LIMIT, "a number is longer than the limit of %d",
                   MAX_NUMBER_LENGTH);
    return (size_t)length;
}

static size_t string_length(const Lexer *lexer)
{
    int length = 1;
    for (; peek(lexer, length) != '"'; length++) {
        length += peek(lexer, length) == '\\';
        if (!peek(lexer, length) || is_one_of(peek(lexer, length), "\r\n"))
            arena_fail(lexer->arena, lexer->site, WF_ERROR_SYNTAX, "this string has no closing quote on its line");
    }
    return (size_t)length + 1;
}

/* Other languages have these, and no valid text does. */
static void refuse_foreign_symbol(const Lexer *lexer)
{
    static const char in_full[] = "write the update in full, as in f(x) = f(x) | 1";
    static const char *const advice[][2] = {
        {"?", "write select(condition, a, b)"},
        {"#", "a comment starts with //"},
        {"::", "names have no prefix, as in repeat_edge, guard_with_if and stack"},
        {"**", "write pow(a, b)"},
        {"++", "write += 1"},
        {"%=", in_full},
        {"&=", in_full},
        {"|=", in_full},
        {"^=", in_full},
    };
    for (int i = 0; i < COUNT_OF(advice); i++)
        if (*lexer->next == *advice[i][0] && looks_at(lexer, advice[i][0]))
            arena_fail(lexer->arena, lexer->site, WF_ERROR_SYNTAX, "unexpected '%s'; %s", advice[i][0], advice[i][1]);
}

static size_t symbol_length(const Lexer *lexer)
{
    refuse_foreign_symbol(lexer);
    char first = peek(lexer, 0), second = peek(lexer, 1);
    if ((is_one_of(first, "+-*/<>=!") && second == '=') || (is_one_of(first, "<>&|") && second == first))
        return 2;
    if (is_one_of(first, "+-*/%<>=!&|^~()[]{},.;:"))
        return 1;
    if (looks_at(lexer, "\xFF\xFE") || looks_at(lexer, "\xFE\xFF") || !first)
        arena_fail(lexer->arena, lexer->site, WF_ERROR_SYNTAX, "this is UTF-16 or no text at all; save it as UTF-8");
    if (first > ' ' && first <= '~')
        arena_fail(lexer->arena, lexer->site, WF_ERROR_SYNTAX, "unexpected '%c'", first);
    arena_fail(lexer->arena, lexer->site, WF_ERROR_SYNTAX,
               "unexpected byte 0x%02X; outside comments and strings, only printable ASCII is allowed",
               (unsigned char)first);
}

void lexer_advance(Lexer *lexer)
{
    lexer->previous_end = lexer->site;
    skip_space(lexer);
    Token token = {TOKEN_NAME, 0, lexer->next, lexer->site};
    size_t length = identifier_length(lexer->next, lexer->end);
    if (length > MAX_NAME)
        arena_fail(lexer->arena, lexer->site, WF_ERROR_LIMIT, "a name is longer than the limit of %d", MAX_NAME);
    if (lexer->next == lexer->end) {
        token.kind = TOKEN_END;
    } else if (is_digit(peek(lexer, peek(lexer, 0) == '.'))) {
        token.kind = TOKEN_NUMBER;
        length = number_length(lexer);
    } else if (!length) {
        token.kind = peek(lexer, 0) == '"' ? TOKEN_STRING : TOKEN_SYMBOL;
        length = token.kind == TOKEN_STRING ? string_length(lexer) : symbol_length(lexer);
    }
    token.length = (int)length;
    skip(lexer, length);
    lexer->token = token;
}

Lexer lexer_new(Arena *arena, const char *file, const char *text, size_t length)
{
    return (Lexer){.arena = arena, .next = text, .end = text + length, .site = {file, 1, 1}};
}

bool token_is(Token token, const char *text)
{
    return token.kind != TOKEN_END && *token.start == *text && strlen(text) == (size_t)token.length &&
           memcmp(token.start, text, (size_t)token.length) == 0;
}

const char *token_text(Arena *arena, Token token)
{
    return memcpy(arena_alloc(arena, (size_t)token.length + 1, 1), token.start, (size_t)token.length);
}

const Builtin *token_builtin(Token token, Usage usage, bool is_unary)
{
    for (const Builtin *builtin = function_table; token.kind == TOKEN_SYMBOL && builtin->symbol; builtin++)
        if (token_is(token, builtin->symbol) && builtin->usage == usage &&
            (builtin->precedence == UNARY_PRECEDENCE) == is_unary)
            return builtin;
    return NULL;
}

void refuse_token(Arena *arena, Token token, const char *expected)
{
    enum { SHOWN = 40 };
    if (token.kind == TOKEN_END || token.kind == TOKEN_STRING)
        arena_fail(arena, token.site, WF_ERROR_SYNTAX, "expected %s before %s", expected,
                   token.kind == TOKEN_END ? "the end of the text" : "this string");
    arena_fail(arena, token.site, WF_ERROR_SYNTAX, "expected %s before '%.*s'", expected,
               token.length < SHOWN ? token.length : SHOWN, token.start);
}

static bool is_real_syntax(const char *text)
{
    static const char digits[] = "0123456789";
    text += strspn(text, digits);
    text += *text == '.';
    text += strspn(text, digits);
    if (is_one_of(*text, "eE")) {
        text += 1 + is_one_of(text[1], "+-");
        if (!is_digit(*text))
            return false;
        text += strspn(text, digits);
    }
    return !text[is_one_of(*text, "fF")];
}

Value token_number(Arena *arena, Token token)
{
    char text[MAX_NUMBER_LENGTH + 1], *rest = NULL;
    *(char *)mempcpy(text, token.start, (size_t)token.length) = '\0';
    bool is_hex = text[0] == '0' && is_one_of(text[1], "xX");
    errno = 0;
    uint64_t whole = strtoull(text, &rest, is_hex ? 16 : 10);
    if (!*rest && errno)
        arena_fail(arena, token.site, WF_ERROR_SYNTAX, "the number %s is too large for any integer type", text);
    if (!*rest && text[0] == '0' && is_digit(text[1]))
        arena_fail(arena, token.site, WF_ERROR_SYNTAX, "C would read %s as octal; leave out the leading 0", text);
    if (!*rest)
        return wf_expr_uint(whole);
    if (!is_real_syntax(text))
        arena_fail(arena, token.site, WF_ERROR_SYNTAX, "'%s' is no number; write one like 12, 0xff, 1.5 or 1e-3", text);
    double real = real_parse(arena, text);
    if (isinf(real))
        arena_fail(arena, token.site, WF_ERROR_SYNTAX, "the number %s is too large for f64", text);
    return wf_expr_float(real);
}

/* Reads what follows a backslash, and gives 0 if that is no escape. */
static int read_escape(const char **next)
{
    static const char letters[] = "ntr\"'\\", meanings[] = "\n\t\r\"'\\";
    if (is_one_of(**next, letters))
        return meanings[strchr(letters, *(*next)++) - letters];
    int code = 0;
    for (int i = 0; i < 3 && is_one_of(**next, "01234567"); i++)
        code = code * 8 + *(*next)++ - '0';
    return code <= UINT8_MAX ? code : 0;
}

const char *token_string(Arena *arena, Token token)
{
    char *string = arena_alloc(arena, (size_t)token.length, 1), *last = string;
    for (const char *next = token.start + 1; next < token.start + token.length - 1; last++) {
        *last = *next++;
        *last = (char)(*last == '\\' ? read_escape(&next) : *last);
        if (!*last)
            arena_fail(arena, token.site, WF_ERROR_SYNTAX,
                       "this string has an unknown escape; use \\n, \\t, \\r, \\\", \\\\ or octal from \\1 to \\377");
    }
    return string;
}
