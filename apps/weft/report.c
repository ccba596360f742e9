/* Messages on standard error. */
#include "tool.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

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

Outcome report_last_error(const Options *options)
{
    bool has_place = false;
    for (int i = 0; !has_place && i < options->files.count; i++)
        has_place = wf_quote_last_error(options->files.items[i]);
    if (!has_place)
        return complain(REFUSAL, "%s", wf_last_error());
    fprintf(stderr, "%s\n", wf_last_error());
    return REFUSAL;
}
