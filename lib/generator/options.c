#include "generator/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PHRASE_SIZE = 512 };

/* One option, with what it takes and its fallback in words. */
typedef struct Declaration {
    wf_options *options;
    const char *name;
    char takes[PHRASE_SIZE], fallback[PHRASE_SIZE];
} Declaration;

#define APPEND(phrase, ...) snprintf((phrase) + strlen(phrase), PHRASE_SIZE - strlen(phrase), __VA_ARGS__)

void wf_options_refuse_(wf_options *options, const char *format, ...)
{
    if (options->failed)
        return;
    options->failed = true;
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: ", options->program);
    vfprintf(stderr, format, values);
    fprintf(stderr, "\nTry '%s --help'.\n", options->program);
    va_end(values);
}

/* The text that was given for it, or null. */
static const char *declare(const Declaration *option)
{
    wf_options *options = option->options;
    if (options->lists)
        printf("    %s=%s  (%s)\n", option->name, option->fallback, option->takes);
    for (GivenOption *given = options->given; given < options->given + options->count; given++) {
        if (strcmp(given->name, option->name) == 0) {
            given->is_declared = true;
            return given->value;
        }
    }
    return NULL;
}

static bool accept(const Declaration *option, const char *text, bool is_valid)
{
    if (!is_valid)
        wf_options_refuse_(option->options, "option %s takes %s, not '%s'", option->name, option->takes, text);
    return is_valid;
}

static int choose(wf_options *options, const char *name, const char *const *words, int count, int fallback)
{
    Declaration option = {options, name, "", ""};
    for (int i = 0; i < count; i++)
        APPEND(option.takes, "%s%s", i == 0 ? "" : i == count - 1 ? " or " : ", ", words[i]);
    APPEND(option.fallback, "%s", fallback >= 0 && fallback < count ? words[fallback] : "");
    const char *text = declare(&option);
    int chosen = 0;
    while (text && chosen < count && strcmp(text, words[chosen]) != 0)
        chosen++;
    return text && accept(&option, text, chosen < count) ? chosen : fallback;
}

int wf_option_choice(wf_options *options, const char *name, const char *const *words, int count)
{
    return choose(options, name, words, count, 0);
}

bool wf_option_bool(wf_options *options, const char *name, bool fallback)
{
    return choose(options, name, (const char *const[]){"false", "true"}, 2, fallback);
}

wf_type wf_option_type(wf_options *options, const char *name, wf_type fallback)
{
    const char *names[WF_TYPE_COUNT_];
    for (int i = 0; i < WF_TYPE_COUNT_; i++)
        names[i] = wf_type_name((wf_type)(i + 1));
    return (wf_type)(1 + choose(options, name, names, WF_TYPE_COUNT_, (int)fallback - 1));
}

int64_t wf_option_int(wf_options *options, const char *name, int64_t fallback, int64_t least, int64_t most)
{
    Declaration option = {options, name, "", ""};
    APPEND(option.takes, "an integer from %" PRId64 " to %" PRId64, least, most);
    APPEND(option.fallback, "%" PRId64, fallback);
    const char *text = declare(&option);
    if (!text)
        return fallback;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return accept(&option, text, end != text && !*end && !errno && least <= value && value <= most) ? value : fallback;
}

double wf_option_float(wf_options *options, const char *name, double fallback)
{
    Declaration option = {options, name, "a finite number", ""};
    APPEND(option.fallback, "%g", fallback);
    const char *text = declare(&option);
    if (!text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    return accept(&option, text, end != text && !*end && isfinite(value)) ? value : fallback;
}

const char *wf_option_string(wf_options *options, const char *name, const char *fallback)
{
    Declaration option = {options, name, "any text", ""};
    APPEND(option.fallback, "%s", fallback ? fallback : "");
    const char *text = declare(&option);
    return text ? text : fallback;
}

const char *wf_options_target(const wf_options *options)
{
    return options->target;
}
