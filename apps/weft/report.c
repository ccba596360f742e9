/* Messages on standard error. */
#include "tool.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Of a long line, only this many characters on each side of the caret are shown. */
enum { SHOWN_EACH_SIDE = 100 };

Outcome complain(Outcome outcome, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    if (outcome == BAD_USAGE)
        fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    va_end(values);
    return outcome;
}

/* The place that the message starts with; its file is null if that is none of these. */
static wf_site find_site(const char *message, Words files)
{
    for (int i = 0; i < files.count; i++) {
        size_t length = strlen(files.items[i]);
        if (strncmp(message, files.items[i], length) != 0 || message[length] != ':')
            continue;
        char *end;
        long line = strtol(message + length + 1, &end, 10), column = *end == ':' ? strtol(end + 1, &end, 10) : 0;
        if (line > 0 && column > 0 && *end == ':')
            return (wf_site){files.items[i], (int)line, (int)column};
    }
    return (wf_site){0};
}

/* The caller frees the line. Null if it cannot be read again, as from a pipe. */
static char *read_line(wf_site site)
{
    struct stat facts;
    FILE *file = stat(site.file, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(site.file, "re") : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    int number = 0;
    while (number < site.line && getline(&line, &capacity, file) >= 0)
        number++;
    fclose(file);
    if (number == site.line)
        return line;
    free(line);
    return NULL;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static const char *skip_characters(const char *text, int count)
{
    for (; *text && count > 0; count--)
        while (continues_character(*++text))
            continue;
    return text;
}

static void print_source(const char *line, int column)
{
    int hidden = column > SHOWN_EACH_SIDE ? column - SHOWN_EACH_SIDE : 0;
    const char *start = skip_characters(line, hidden), *caret = skip_characters(start, column - 1 - hidden);
    const char *end = skip_characters(caret, SHOWN_EACH_SIDE);
    fputs("    ", stderr);
    for (const char *at = start; at < end; at++)
        fputc(((unsigned char)*at < ' ' && *at != '\t') || *at == '\x7f' ? '?' : *at, stderr);
    fputs("\n    ", stderr);
    for (const char *at = start; at < caret; at++)
        if (!continues_character(*at))
            fputc(*at == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

Outcome report_last_error(const Options *options)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *message = wf_last_error();
    wf_site site = find_site(message, options->files);
    if (!site.file)
        return complain(REFUSAL, "%s", message);
    int first_line = (int)strcspn(message, "\n");
    fprintf(stderr, "%.*s\n", first_line, message);
    /* The parser's errors come with their source line, and later ones do not. */
    bool has_caret = message[first_line] && message[strlen(message) - 1] == '^';
    char *line = has_caret ? NULL : read_line(site);
    if (line) {
        size_t mark = strlen(byte_order_mark);
        line[strcspn(line, "\r\n")] = '\0';
        print_source(strncmp(line, byte_order_mark, mark) == 0 ? line + mark : line, site.column);
        free(line);
    }
    if (message[first_line])
        fprintf(stderr, "%s\n", message + first_line + 1);
    return REFUSAL;
}
