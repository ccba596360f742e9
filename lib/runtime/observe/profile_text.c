/* A profile as a table and as JSON. */
#include "runtime/error.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/profile.h>

static void write_bytes(FILE *out, uint64_t bytes)
{
    if (!bytes)
        fprintf(out, " %10s", "-");
    else if (bytes < 10 << 10)
        fprintf(out, " %8" PRIu64 " B", bytes);
    else if (bytes < 10 << 20)
        fprintf(out, " %7" PRIu64 " KB", bytes >> 10);
    else
        fprintf(out, " %7" PRIu64 " MB", bytes >> 20);
}

static void write_line(FILE *out, const wf_profile_row *row, int name_width)
{
    fprintf(out, "%-*s", name_width, row->name);
    if (row->timed_with)
        fprintf(out, " %10s %6s %7s", "-", "-", "-");
    else
        fprintf(out, " %10.3f %5.1f%% %7.1f", row->ms, 100 * row->share, row->threads);
    fprintf(out, " %12.0f %7.2f %7.0f", row->computed, row->needed > 0 ? row->computed / row->needed : 0,
            row->allocations);
    write_bytes(out, row->peak_bytes);
    write_bytes(out, row->stack_bytes);
    fprintf(out, "%s%s\n", row->timed_with ? "  timed with " : "", row->timed_with ? row->timed_with : "");
}

static void write_table(FILE *out, const wf_profile *profile)
{
    int width = (int)strlen(profile->total.name);
    for (int i = 0; i < profile->func_count; i++)
        width = (int)strlen(profile->funcs[i].name) > width ? (int)strlen(profile->funcs[i].name) : width;
    fprintf(out, "%-*s %10s %6s %7s %12s %7s %7s %10s %10s\n", width, "Func", "ms", "share", "threads", "values",
            "each", "allocs", "peak", "stack");
    for (int i = 0; i < profile->func_count; i++)
        write_line(out, &profile->funcs[i], width);
    write_line(out, &profile->total, width);
    fprintf(out, "For one run: the means of %" PRIu64 ", with times from %" PRIu64 " samples.\n", profile->runs,
            profile->samples);
}

/* Names are C identifiers, so none needs escaping. */
static void write_object(FILE *out, const wf_profile_row *row)
{
    const char *quote = row->timed_with ? "\"" : "";
    fprintf(out,
            "{\"name\": \"%s\", \"timed_with\": %s%s%s, \"ms\": %.6f, \"share\": %.6f, \"threads\": %.3f, "
            "\"computed\": %.15g, \"needed\": %.15g, \"allocations\": %.15g, \"peak_bytes\": %" PRIu64
            ", \"stack_bytes\": %" PRIu64 "}",
            row->name, quote, row->timed_with ? row->timed_with : "null", quote, row->ms, row->share, row->threads,
            row->computed, row->needed, row->allocations, row->peak_bytes, row->stack_bytes);
}

static void write_json(FILE *out, const wf_profile *profile)
{
    fprintf(out, "{\"runs\": %" PRIu64 ", \"samples\": %" PRIu64 ", \"total\": ", profile->runs, profile->samples);
    write_object(out, &profile->total);
    fputs(", \"funcs\": [", out);
    for (int i = 0; i < profile->func_count; i++) {
        fputs(i ? ", " : "", out);
        write_object(out, &profile->funcs[i]);
    }
    fputs("]}", out);
}

/* The program's own locale might write a decimal comma. */
static char *to_text(const wf_profile *profile, void (*write)(FILE *out, const wf_profile *profile))
{
    if (!profile) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "the profile is null");
        return NULL;
    }
    char *text = NULL;
    size_t length = 0;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    FILE *out = plain ? open_memstream(&text, &length) : NULL;
    bool failed = !out;
    if (out) {
        locale_t before = uselocale(plain);
        write(out, profile);
        uselocale(before);
        failed = ferror(out);
        failed |= fclose(out) != 0 || !text;
    }
    if (plain)
        freelocale(plain);
    if (!failed)
        return text;
    free(text);
    wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a profile's text");
    return NULL;
}

char *wf_profile_to_table(const wf_profile *profile)
{
    return to_text(profile, write_table);
}

char *wf_profile_to_json(const wf_profile *profile)
{
    return to_text(profile, write_json);
}
