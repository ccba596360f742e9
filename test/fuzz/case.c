#include "case.h"

#include "sketch.h"

#include <stdlib.h>
#include <string.h>

static const char *const layout_names[LAYOUT_COUNT] = {"dense",      "padded",  "packed",
                                                       "transposed", "flipped", "mirrored"};

static int any_extent(Sketch *sketch, const Func *func, int dim)
{
    static const int largest[][3] = {{70}, {37, 19}, {20, 9, 4}};
    if (func->is_output && chance(sketch, 2))
        return 0;
    return between(sketch, 1, chance(sketch, 15) ? 3 : largest[func->rank - 1][dim]);
}

static void describe_buffer(Sketch *sketch, Func *func, bool odd_layouts)
{
    Layout layout = odd_layouts ? (Layout)between(sketch, 0, LAYOUT_COUNT - 1) : LAYOUT_DENSE;
    say(sketch, "//! buffer %s %s", func->name.text, layout_names[layout]);
    for (int dim = 0; dim < func->rank && (func->is_output || func->has_own_size); dim++) {
        int min = chance(sketch, 50) ? 0 : between(sketch, -9, 9), extent = any_extent(sketch, func, dim);
        if (func->scatters[dim]) {
            min = -SCATTER_REACH;
            extent = 2 * SCATTER_REACH + extent % 4;
        }
        func->mins[dim] = func->twin ? func->twin->mins[dim] : min;
        func->extents[dim] = func->twin ? func->twin->extents[dim] : extent;
        say(sketch, " %d:%d", func->mins[dim], func->extents[dim]);
    }
    say(sketch, "\n");
}

static char *capture(Sketch *sketch, void (*write)(Sketch *))
{
    char *text = NULL;
    size_t length = 0;
    sketch->out = open_memstream(&text, &length);
    write(sketch);
    fclose(sketch->out);
    return text;
}

static void write_settings(Sketch *sketch)
{
    static const int threads[] = {1, 2, 3, 3, 4};
    say(sketch, "//! threads %d\n", ANY_OF(sketch, threads));
    bool odd_layouts = chance(sketch, 15);
    for (Func *func = sketch->funcs; func < sketch->funcs + sketch->func_count; func++)
        if (func->is_output || func->stage_count == 0)
            describe_buffer(sketch, func, odd_layouts);
}

/* Half are an output's own size, so that the code for the usual case runs. Small caches make even those worth tiles. */
static void write_estimates(Sketch *sketch)
{
    static const int threads[] = {1, 2, 8, 64}, caches[] = {256, 2048, 32768};
    static const int extents[][6] = {{1, 8, 16, 64, 2000, 100000}, {1, 4, 8, 16, 1000, 5000}, {1, 2, 3, 3, 4, 50}};
    const Func *output = sketch->funcs + sketch->func_count - 1;
    while (!output->is_output)
        output--;
    bool is_true = chance(sketch, 50);
    int thread_count = ANY_OF(sketch, threads);
    say(sketch, "//! estimate %d %d", thread_count, ANY_OF(sketch, caches));
    for (int dim = 0; dim < 3; dim++)
        say(sketch, " %d", is_true && dim < output->rank ? output->extents[dim] : ANY_OF(sketch, extents[dim]));
    say(sketch, "\n");
}

char *case_generate(uint64_t seed, bool has_gpu, bool is_automatic)
{
    static Sketch sketch;
    sketch = (Sketch){.random = scramble(seed + 1), .has_gpu = has_gpu};
    char *algorithm = capture(&sketch, write_algorithm);
    char *settings = capture(&sketch, write_settings);
    char *schedule = capture(&sketch, write_schedule);
    char *estimates = capture(&sketch, write_estimates);
    bool keeps_schedule = !is_automatic || chance(&sketch, 20);
    char *text = NULL;
    if (asprintf(&text, "%s%s%s" SCHEDULE_MARK "%s", settings, is_automatic ? estimates : "", algorithm,
                 keeps_schedule ? schedule : "") < 0)
        give_up("cannot make a case");
    free(algorithm);
    free(settings);
    free(schedule);
    free(estimates);
    return text;
}

int case_threads(const char *text)
{
    static const char start[] = "//! threads ";
    const char *line = strstr(text, start);
    return line ? (int)strtol(line + strlen(start), NULL, 10) : 1;
}

wf_autoschedule_options case_estimates(const char *text, wf_estimate *estimate)
{
    static const char start[] = "//! estimate ";
    wf_autoschedule_options options = {.estimates = estimate, .estimate_count = 1};
    char *at = strstr(text, start);
    *estimate = (wf_estimate){0};
    if (!at)
        return options;
    options.threads = (int)strtol(at + strlen(start), &at, 10);
    size_t first_level = strtoul(at, &at, 10);
    for (int level = 0; level < 3; level++)
        options.cache_bytes[level] = first_level << 4 * level;
    for (int dim = 0; dim < 3 && *at == ' '; dim++)
        estimate->extent[dim] = (int32_t)strtol(at, &at, 10);
    return options;
}

bool case_buffer(const char *text, const char *name, Shape *shape)
{
    char start[160];
    snprintf(start, sizeof start, "//! buffer %s ", name);
    char *at = strstr(text, start);
    if (!at)
        return false;
    at += strlen(start);
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++)
        if (strncmp(at, layout_names[layout], strlen(layout_names[layout])) == 0)
            shape->layout = layout;
    at += strcspn(at, " \n");
    int dim = 0;
    for (; dim < shape->rank && *at == ' '; dim++) {
        shape->region.min[dim] = (int32_t)strtol(at, &at, 10);
        shape->region.extent[dim] = *at == ':' ? (int32_t)strtol(at + 1, &at, 10) : 0;
    }
    return dim > 0;
}
