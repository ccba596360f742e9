/* Where text comes from, and the line of it that an error shows. */
#include "runtime/error.h"
#include "text/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <weft/pipeline.h>
#include <weft/text.h>

enum { MAX_TEXT_BYTES = 16 << 20, SHOWN_EACH_SIDE = 100, LONGEST_EXCERPT = 640 /* bytes */ };

typedef struct Source {
    wf_site caller; /* of text that has no name */
    const char *name, *text;
    size_t length;
    wf_context *context;
    Lexer lexer;
    Syntax *tree; /* of the statement in hand, in the lexer's arena */
} Source;

/* The place in that source that the message starts with. Its line is 0 if there is none. */
static wf_site site_of(const char *message, const char *name)
{
    size_t named = strlen(name);
    if (strncmp(message, name, named) != 0 || message[named] != ':')
        return NOWHERE;
    char *rest = NULL;
    long line = strtol(message + named + 1, &rest, 10), column = *rest == ':' ? strtol(rest + 1, &rest, 10) : 0;
    return line > 0 && column > 0 && *rest == ':' ? (wf_site){name, (int)line, (int)column} : NOWHERE;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Writes the line, or of a long one the part around the column, and returns how many characters come before that. */
static int cut_excerpt(char excerpt[LONGEST_EXCERPT + 1], const Source *source, wf_site site)
{
    const char *end = source->text + source->length, *next = source->text + byte_order_mark_length(source->text, end);
    for (int line = 1; line < site.line && next < end; next++)
        line += line_break_length(next, end) == 1;
    int hidden = site.column > SHOWN_EACH_SIDE ? site.column - SHOWN_EACH_SIDE : 0, length = 0;
    for (int column = 0; next < end && !line_break_length(next, end); next++) {
        column += !continues_character(*next);
        if (column > site.column + SHOWN_EACH_SIDE || length == LONGEST_EXCERPT)
            break;
        if (column > hidden)
            excerpt[length++] = (char)(*next == '\t'                                   ? ' '
                                       : (unsigned char)*next < ' ' || *next == '\x7f' ? '?'
                                                                                       : *next);
    }
    excerpt[length] = '\0';
    return site.column - 1 - hidden;
}

/* After the message's first line, adds the line that it names and a caret under the column, unless they are there. */
static void add_excerpt(char message[MESSAGE_SIZE], const Source *source)
{
    wf_site site = site_of(message, source->name);
    char excerpt[LONGEST_EXCERPT + 1], whole[MESSAGE_SIZE];
    int first_line = (int)strcspn(message, "\n");
    if (!site.line || strstr(message + first_line, " ^"))
        return;
    int before = cut_excerpt(excerpt, source, site);
    int length = snprintf(whole, sizeof whole, "%.*s\n    %s\n    %*s^%s", first_line, message, excerpt, before, "",
                          message + first_line);
    if (*excerpt && length < MESSAGE_SIZE)
        memcpy(message, whole, (size_t)length + 1);
}

static void read_statement(void *state)
{
    Source *source = state;
    source->tree = NULL;
    parse_statement(&source->lexer, &source->tree);
}

/* A statement at a time, so that a long text never has more than one tree. */
static void parse_source(void *state)
{
    Source *source = state;
    wf_context *context = source->context;
    Arena *arena = arena_of(context);
    source->name = source->name ? arena_format(arena, "%s", source->name)
                                : arena_format(arena, "%s<text>", site_prefix(arena, source->caller));
    if (!source->text)
        arena_fail(arena, source->caller, WF_ERROR_ARGUMENT, "the text to parse is null");
    if (source->length > MAX_TEXT_BYTES)
        arena_fail(arena, NOWHERE, WF_ERROR_LIMIT, "%s is larger than the limit of %d MB", source->name,
                   MAX_TEXT_BYTES >> 20);
    source->lexer = lexer_new(source->lexer.arena, source->name, source->text, source->length);
    do {
        const Error *mistake = arena_attempt(source->lexer.arena, WALK_NOTHING, read_statement, source);
        evaluate_statements(context, &context->scope, source->tree, mistake);
        arena_free(source->lexer.arena);
    } while (source->lexer.token.kind != TOKEN_END);
}

static wf_status parse(Source source)
{
    wf_context *context = source.context;
    Arena trees = {0};
    source.lexer.arena = &trees;
    if (wf_context_status(context) == WF_OK && context_walk(context, parse_source, &source) != WF_OK && source.name &&
        source.text)
        add_excerpt(arena_of(context)->error.message, &source);
    arena_free(&trees);
    return wf_context_status(context);
}

static wf_status refuse_source(wf_context *context, wf_status status, const char *name, int error)
{
    Error refusal = {.status = status};
    snprintf(refusal.message, sizeof refusal.message, "cannot read %s: %s", name, strerror(error));
    return error_report(context_fail(context, &refusal));
}

wf_status wf_parse_at(wf_site site, wf_context *context, const char *text)
{
    return parse((Source){.caller = site, .text = text, .length = text ? strlen(text) : 0, .context = context});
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
    return parse((Source){.name = name, .text = text, .length = length, .context = context});
}

/* Returns 0 or an errno, and the caller frees the text either way. A pipe has no size to ask for, and pages that the
 * text does not reach cost nothing. */
static int read_source(Source *source)
{
    FILE *file = fopen(source->name, "rbe");
    if (!file)
        return errno;
    char *text = malloc(MAX_TEXT_BYTES + 1);
    source->text = text;
    source->length = text ? fread(text, 1, MAX_TEXT_BYTES + 1, file) : 0;
    int error = !text ? ENOMEM : ferror(file) ? errno : 0;
    fclose(file);
    return error;
}

wf_status wf_parse_file(wf_context *context, const char *path)
{
    Source source = {.name = path, .context = context};
    int error = path ? read_source(&source) : EINVAL;
    wf_status status = error ? refuse_source(context, error == ENOMEM ? WF_ERROR_MEMORY : WF_ERROR_FILE,
                                             path ? path : "a null path", error)
                             : parse(source);
    free((char *)source.text);
    return status;
}

/* Opening a pipe again could wait for ever. */
bool wf_quote_last_error(const char *path)
{
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", wf_last_error());
    if (!path || !site_of(message, path).line)
        return false;
    struct stat facts;
    Source source = {.name = path};
    if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && read_source(&source) == 0 && source.text)
        add_excerpt(message, &source);
    free((char *)source.text);
    wf_rt_set_error(wf_last_status(), "%s", message);
    return true;
}
