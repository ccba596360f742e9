/* The results as a table and as JSON. */
#include "bench.h"
#include "commit.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int cases_of_first_plan(const Case *cases, int count)
{
    int same = 0;
    while (same < count && cases[same].plan == cases->plan)
        same++;
    return same;
}

static double geometric_mean_ms(const Case *cases, int count)
{
    double logarithms = 0;
    for (int i = 0; i < count; i++)
        logarithms += log(cases[i].kernel_min_ms);
    return exp(logarithms / count);
}

void print_table(const Case *cases, int count)
{
    printf("%-52s %11s %11s %11s %8s\n", "case", "kernel ms", "at best", "end to end", "GB/s");
    for (int size = 0; count; cases += size, count -= size) {
        size = cases_of_first_plan(cases, count);
        for (const Case *row = cases; row < cases + size; row++)
            printf("%-52s %11.4f %11.4f %11.4f %8.1f\n", row->name, row->kernel_ms, row->kernel_min_ms,
                   row->end_to_end_ms, gigabytes_a_second(row));
        printf("%-35s %-16s %11s %11.4f\n\n", cases->plan->name, "geometric mean", "", geometric_mean_ms(cases, size));
    }
}

static json_t *describe_case(const Case *chosen)
{
    json_t *tags = json_object();
    for (int a = 0; chosen->plan->axes[a].name; a++)
        json_object_set_new(tags, chosen->plan->axes[a].name, json_string(chosen->tags[a]));
    return json_pack("{so sI si sf sf sf so*}", "tags", tags, "bytes", (json_int_t)chosen->bytes, "repeats",
                     chosen->repeats, "kernel_ms", chosen->kernel_ms, "kernel_min_ms", chosen->kernel_min_ms,
                     "end_to_end_ms", chosen->end_to_end_ms, "field_bytes",
                     chosen->field_bytes ? json_integer(chosen->field_bytes) : NULL);
}

static json_t *describe_axes(const Plan *plan)
{
    json_t *axes = json_object();
    for (const Axis *axis = plan->axes; axis->name; axis++) {
        json_t *values = json_array();
        for (const char *const *value = axis->values; *value; value++)
            json_array_append_new(values, json_string(*value));
        json_object_set_new(axes, axis->name, values);
    }
    return axes;
}

static bool reported(bool is_written, const char *path)
{
    if (!is_written)
        fprintf(stderr, "microbench: cannot write %s\n", path);
    return is_written;
}

static bool save(const char *folder, const char *name, json_t *value)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.json", folder, name);
    char *text = json_dumps(value, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    bool is_saved = text && wf_file_save(text, strlen(text), path) == WF_OK;
    free(text);
    json_decref(value);
    return reported(is_saved, path);
}

bool write_results(const char *folder, const char *target, const Case *cases, int count)
{
    json_t *plans = json_object();
    bool is_saved = true;
    for (int size = 0; count; cases += size, count -= size) {
        size = cases_of_first_plan(cases, count);
        json_t *results = json_object();
        for (int i = 0; i < size; i++)
            json_object_set_new(results, cases[i].name, describe_case(&cases[i]));
        is_saved &= save(folder, cases->plan->name, results);
        json_object_set_new(plans, cases->plan->name,
                            json_pack("{so sf}", "axes", describe_axes(cases->plan), "geometric_mean_ms",
                                      geometric_mean_ms(cases, size)));
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/bandwidth.svg", folder);
        is_saved &= cases->plan != &memory_bound_plan || reported(write_plot(path, cases, size), path);
    }
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    return save(folder, "_info",
                json_pack("{ss ss ss si so}", "commit", COMMIT, "date", date, "target", target, "threads",
                          wf_thread_count(), "plans", plans)) &&
           is_saved;
}
