/* A string that is built piece by piece in an arena. */
#ifndef WEFT_SUPPORT_TEXT_H
#define WEFT_SUPPORT_TEXT_H

#include "support/arena.h"

/* Start with `Text text = {.arena = arena}`. */
typedef struct Text {
    Arena *arena;
    char *chars;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds the string in double quotes, with C's escapes. */
void text_add_quoted(Text *text, const char *string);

const char *text_string(const Text *text);

const char *hexadecimal(Arena *arena, const unsigned char *bytes, size_t count);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_word_character(char c)
{
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Of the name that the text starts with, or 0. */
size_t identifier_length(const char *text, const char *end);

#endif
