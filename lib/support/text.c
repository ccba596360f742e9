#include "support/text.h"

#include <stdio.h>
#include <string.h>

static void reserve(Text *text, size_t extra)
{
    if (text->length + extra < text->capacity)
        return;
    size_t capacity = 2 * (text->length + extra) + 64;
    char *chars = arena_alloc(text->arena, capacity, 1);
    memcpy(chars, text_string(text), text->length);
    text->chars = chars;
    text->capacity = capacity;
}

void text_add(Text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (length <= 0)
        return;
    reserve(text, (size_t)length);
    va_start(values, format);
    vsnprintf(text->chars + text->length, (size_t)length + 1, format, values);
    va_end(values);
    text->length += (size_t)length;
}

void text_add_quoted(Text *text, const char *string)
{
    text_add(text, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_add(text, "\\%c", *c);
        else if (*c == '\n')
            text_add(text, "\\n");
        else if (*c < ' ')
            text_add(text, "\\%03o", *c);
        else
            text_add(text, "%c", *c);
    }
    text_add(text, "\"");
}

const char *text_string(const Text *text)
{
    return text->chars ? text->chars : "";
}

const char *hexadecimal(Arena *arena, const unsigned char *bytes, size_t count)
{
    Text text = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        text_add(&text, "%02x", bytes[i]);
    return text_string(&text);
}

size_t identifier_length(const char *text, const char *end)
{
    const char *next = text;
    while (next < end && is_word_character(*next) && !is_digit(*text))
        next++;
    return (size_t)(next - text);
}
