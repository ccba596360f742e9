/* Where text comes from, and the line of it that an error shows. */
#include "lang/lexer.h"
#include "lang/parser.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/text.h>

enum { MAX_TEXT_BYTES = 16 << 20, LONGEST_EXCERPT = 200 };

typedef struct Source {
    wf_site caller; /* of text that has no name */
    const char *name, *text;
    size_t length;
} Source;

/* Adds the line that the message starts by naming, and a caret under the column. */
static void add_excerpt(char message[MESSAGE_SIZE], const Source *source)
{
    size_t named = strlen(source->name), used = strlen(message);
    if (strncmp(message, source->name, named) != 0 || message[named] != ':')
        return;
    char *rest = NULL, excerpt[LONGEST_EXCERPT + 1];
    long line = strtol(message + named + 1, &rest, 10), column = *rest == ':' ? strtol(rest + 1, NULL, 10) : 0;
    const char *end = source->text + source->length, *next = source->text + byte_order_mark_length(source->text, end);
    for (; line > 1 && next < end; next++)
        line -= line_break_length(next, end) == 1;
    int length = 0;
    for (; next < end && !line_break_length(next, end); next++) {
        if (length == LONGEST_EXCERPT || ((unsigned char)*next < ' ' && *next != '\t'))
            return;
        excerpt[length++] = (char)(*next == '\t' ? ' ' : *next);
    }
    if (length && column > 0 && used + 2 * (size_t)length + sizeof "\n    \n    ^" < MESSAGE_SIZE)
        snprintf(message + used, MESSAGE_SIZE - used, "\n    %.*s\n    %*s", length, excerpt, (int)column, "^");
}

static void parse_source(wf_context *context, Source *source)
{
    Arena *arena = arena_of(context);
    source->name = source->name ? arena_format(arena, "%s", source->name)
                                : arena_format(arena, "%s<text>", site_prefix(arena, source->caller));
    if (!source->text)
        fail(arena, source->caller, WF_ERROR_ARGUMENT, "the text to parse is null");
    if (source->length > MAX_TEXT_BYTES)
        fail(arena, NOWHERE, WF_ERROR_LIMIT, "%s is larger than the limit of %d MB", source->name,
             MAX_TEXT_BYTES >> 20);
    parse_statements(context, source->name, source->text, source->length);
    trap_leave(arena);
}

static void try_parse(wf_context *context, Source *source)
{
    GUARDED(context)
        parse_source(context, source);
}

static wf_status parse(wf_context *context, Source source)
{
    if (wf_context_status(context) == WF_OK) {
        try_parse(context, &source);
        if (arena_of(context)->status != WF_OK && source.name && source.text)
            add_excerpt(arena_of(context)->message, &source);
    }
    return wf_context_status(context);
}

static wf_status refuse_source(wf_context *context, wf_status status, const char *name, int error)
{
    GUARDED(context)
        fail(arena_of(context), NOWHERE, status, "cannot read %s: %s", name, strerror(error));
    return wf_context_status(context);
}

wf_status wf_parse_at(wf_site site, wf_context *context, const char *text)
{
    return parse(context, (Source){site, NULL, text, text ? strlen(text) : 0});
}

wf_status wf_parsef_at(wf_site site, wf_context *context, const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        return refuse_source(context, WF_ERROR_MEMORY, "the text of wf_parsef", ENOMEM);
    wf_status status = wf_parse_at(site, context, text);
    free(text);
    return status;
}

wf_status wf_parse_named(wf_context *context, const char *name, const char *text, size_t length)
{
    return parse(context, (Source){NOWHERE, name, text, length});
}

/* A pipe has no size to ask for, and pages that the text does not reach cost nothing. */
wf_status wf_parse_file(wf_context *context, const char *path)
{
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return refuse_source(context, WF_ERROR_FILE, path ? path : "a null path", path ? errno : EINVAL);
    char *text = malloc(MAX_TEXT_BYTES + 1);
    size_t length = text ? fread(text, 1, MAX_TEXT_BYTES + 1, file) : 0;
    wf_status status = !text          ? refuse_source(context, WF_ERROR_MEMORY, path, ENOMEM)
                       : ferror(file) ? refuse_source(context, WF_ERROR_FILE, path, errno)
                                      : wf_parse_named(context, path, text, length);
    free(text);
    fclose(file);
    return status;
}
