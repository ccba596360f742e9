/* Works on the text alone, so it can shrink a case that was written by hand. Most edits that break the syntax or the
 * types fail at once, and in another way. */
#include "shrink.h"

#include "case.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Shrinker {
    char *text;
    Outcome *outcome;
    Conditions conditions;
    int trials;
    bool has_shrunk;
} Shrinker;

/* Figures and names change as a case shrinks, so only the first few other words count. */
static void gist(const char *message, char *words, size_t size)
{
    size_t used = 0;
    for (size_t length = 0; *message; message += length + (message[length] == ' ')) {
        length = strcspn(message, " ");
        if (strcspn(message, "0123456789") < length)
            continue;
        if (used + length >= size)
            break;
        memcpy(words + used, message, length);
        used += length;
    }
    words[used] = '\0';
}

static bool fails_alike(const Outcome *a, const Outcome *b)
{
    char first[24], second[24];
    gist(a->message, first, sizeof first);
    gist(b->message, second, sizeof second);
    return a->verdict == b->verdict && a->activity == b->activity &&
           (a->verdict != VERDICT_ERROR || strcmp(first, second) == 0);
}

/* Takes the candidate, and keeps it if it still fails. */
static bool try_text(Shrinker *shrinker, char *candidate)
{
    Outcome outcome = {0};
    if (shrinker->trials > 0) {
        outcome = run_trial(candidate, shrinker->conditions);
        shrinker->trials -= outcome.verdict == VERDICT_HANG
                                ? 20
                                : outcome.verdict != VERDICT_ERROR || fails_alike(&outcome, shrinker->outcome);
    }
    if (!fails_alike(&outcome, shrinker->outcome)) {
        free(candidate);
        return false;
    }
    free(shrinker->text);
    shrinker->text = candidate;
    *shrinker->outcome = outcome;
    return shrinker->has_shrunk = true;
}

static char *splice(const char *text, int start, int end, const char *replacement, int length)
{
    char *result = NULL;
    if (asprintf(&result, "%.*s%.*s%s", start, text, length, replacement, text + end) < 0)
        give_up("cannot shrink a case");
    return result;
}

static bool try_edit(Shrinker *shrinker, int start, int end, const char *replacement, int length)
{
    return try_text(shrinker, splice(shrinker->text, start, end, replacement, length));
}

static int line_start(const char *text, int at)
{
    while (at > 0 && text[at - 1] != '\n')
        at--;
    return at;
}

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static int schedule_start(const char *text)
{
    const char *mark = strstr(text, SCHEDULE_MARK);
    return (int)(mark ? (size_t)(mark - text) + strlen(SCHEDULE_MARK) : strlen(text));
}

static void drop_lines(Shrinker *shrinker)
{
    int end = (int)strlen(shrinker->text), schedule = schedule_start(shrinker->text);
    if (schedule < end && try_edit(shrinker, schedule, end, "", 0))
        end = schedule;
    for (int start = 0; end > 0; end = start) {
        start = line_start(shrinker->text, end - 1);
        if (shrinker->text[start] != '/')
            try_edit(shrinker, start, end, "", 0);
    }
}

/* The end of the operand that starts here: a name or a number, with whatever brackets follow it. */
static int operand_end(const char *text, int at)
{
    while (is_word(text[at]) || text[at] == '.')
        at++;
    for (int depth = 0; text[at] && (depth || text[at] == '(' || text[at] == '['); at++)
        depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
    return at;
}

static bool starts_operand(const char *text, int at)
{
    return (is_word(text[at]) || text[at] == '(') && (at == 0 || (!is_word(text[at - 1]) && text[at - 1] != '.'));
}

/* Tries each operand directly inside a bracketed one in its place, and then a constant. */
static bool lift_operand(Shrinker *shrinker, int start, int end)
{
    const char *text = shrinker->text, *bracket = memchr(text + start, '(', (size_t)(end - start));
    if (!bracket)
        return false;
    for (int at = (int)(bracket - text) + 1; at < end; at++) {
        if (!starts_operand(text, at))
            continue;
        int inner_end = operand_end(text, at);
        if (try_edit(shrinker, start, end, text + at, inner_end - at))
            return true;
        at = inner_end;
    }
    return try_edit(shrinker, start, end, "1", 1);
}

/* Tries to do without " + operand" and its like, or ", operand". */
static bool drop_operand(Shrinker *shrinker, int start, int end)
{
    const char *text = shrinker->text;
    int from = start - 1;
    if (from < 2 || text[from] != ' ')
        return false;
    while (from > 0 && strchr("+-*/%&|^<>!=", text[from - 1]))
        from--;
    return from > 0 && from < start - 1 && try_edit(shrinker, from - 1, end, "", 0);
}

static void simplify_expressions(Shrinker *shrinker)
{
    bool is_in_value = false;
    for (int at = 0; at < schedule_start(shrinker->text); at++) {
        const char *text = shrinker->text;
        is_in_value = text[at] != '\n' && (is_in_value || text[at] == '=' || strncmp(text + at, "where(", 6) == 0);
        if (!is_in_value || !starts_operand(text, at))
            continue;
        int end = operand_end(text, at);
        if (drop_operand(shrinker, at, end))
            at -= 4;
        else if (lift_operand(shrinker, at, end))
            at--;
    }
}

static void replace_words(Shrinker *shrinker)
{
    static const char *const simpler[][2] = {{" padded", " dense"},  {" packed", " dense"},   {" transposed", " dense"},
                                             {" flipped", " dense"}, {" mirrored", " dense"}, {", guard_with_if", ""},
                                             {", round_up", ""},     {", shift_inwards", ""}};
    for (size_t i = 0; i < sizeof simpler / sizeof *simpler; i++) {
        const char *found = NULL;
        for (int at = 0; (found = strstr(shrinker->text + at, simpler[i][0])); at++) {
            at = (int)(found - shrinker->text);
            try_edit(shrinker, at, at + (int)strlen(simpler[i][0]), simpler[i][1], (int)strlen(simpler[i][1]));
        }
    }
}

/* Sizes, origins, domains and factors. Other numbers cost more trials than they save reading. */
static void reduce_numbers(Shrinker *shrinker)
{
    for (int at = 1; shrinker->text[at]; at++) {
        const char *text = shrinker->text, *line = text + line_start(text, at);
        bool is_size = strncmp(line, "//!", 3) == 0 || strncmp(line, "rdom", 4) == 0 || at >= schedule_start(text);
        if (!is_size || !strchr(" (:", text[at - 1]) || !strchr("-123456789", text[at]))
            continue;
        char *end = NULL;
        long value = strtol(text + at, &end, 10);
        const long smaller[] = {*end == ':' || value < 0 ? 0 : 1, value / 2, value > 4 ? value * 3 / 4 : value - 1};
        for (int i = 0; i < 3; i++) {
            char digits[24];
            int length = snprintf(digits, sizeof digits, "%ld", smaller[i]);
            bool is_new = labs(smaller[i]) < labs(value) && (i == 0 || (smaller[i] != smaller[i - 1] && smaller[i]));
            if (is_new && try_edit(shrinker, at, (int)(end - text), digits, length)) {
                at--;
                break;
            }
        }
    }
}

char *shrink(const char *text, Outcome *outcome, Conditions conditions, int trials)
{
    static void (*const passes[])(Shrinker *) = {drop_lines, replace_words, simplify_expressions, drop_lines,
                                                 reduce_numbers};
    Shrinker shrinker = {splice(text, 0, 0, "", 0), outcome, conditions, trials, true};
    while (shrinker.has_shrunk) {
        shrinker.has_shrunk = false;
        for (size_t i = 0; i < sizeof passes / sizeof *passes; i++)
            passes[i](&shrinker);
    }
    return shrinker.text;
}
