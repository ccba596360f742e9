/* The Funcs in a column, producers first. Each has a rail that runs down to its last reader, so that no edge hides
 * behind a Func however many there are. */
#include "inspect/page.h"
#include "lang/program.h"
#include "lowering/plan.h"

#include <string.h>

enum { ROW = 26, RAIL = 16, RADIUS = 4, LETTER = 8, COLOURS = 4 };

typedef struct Stop {
    const wf_func *func;
    int row, rail;
    VEC(const struct Stop *) readers; /* from the top down */
} Stop;

static void add_reader(Page *page, Stop *stop, const Stop *reader)
{
    if (stop && stop != reader && (!stop->readers.count || LAST(stop->readers) != reader))
        PUSH(page->html.arena, stop->readers, reader);
}

static void find_reads(Page *page, const Map *stops, const Stop *reader)
{
    EACH(input, reader->func->external.inputs)
        add_reader(page, map_get(stops, *input), reader);
    EACH(stage, reader->func->stages) {
        const Node *all = definition_expressions(page->plan->ir, &(*stage)->definition);
        Nodes calls = collect_nodes(page->html.arena, all, OP_CALL);
        EACH(call, calls)
            add_reader(page, map_get(stops, (*call)->info), reader);
    }
}

/* Returns how many rails there are. */
static int choose_rails(Page *page, Stop *stops, int count)
{
    int *busy_until = NEW_ARRAY(page->html.arena, int, count), rails = 0;
    for (Stop *stop = stops; stop < stops + count; stop++) {
        while (busy_until[stop->rail] > stop->row)
            stop->rail++;
        busy_until[stop->rail] = stop->readers.count ? LAST(stop->readers)->row : stop->row;
        rails = stop->rail < rails ? rails : stop->rail + 1;
    }
    return rails;
}

static const char *signature_of(Page *page, const wf_func *func)
{
    Text text = {.arena = page->html.arena};
    text_add(&text, "(");
    EACH(var, func->vars)
        text_add(&text, "%s%s", var == func->vars.at ? "" : ", ", (*var)->name);
    text_add(&text, "):");
    EACH(type, func->types)
        text_add(&text, "%s %s", type == func->types.at ? "" : ",", type_name(*type));
    return text_string(&text);
}

/* Null for a Func that is inlined. */
static const char *role_of(Page *page, const wf_func *func)
{
    if (func->kind == FUNC_INPUT)
        return "input";
    EACH(producer, page->plan->producers)
        if ((*producer)->func == func)
            return is_output(*producer)
                       ? "output"
                       : arena_format(page->html.arena, "at %s", level_name(page->html.arena, (*producer)->compute));
    return NULL;
}

static int x_of(const Stop *stop)
{
    return stop->rail * RAIL + RAIL / 2;
}

static int y_of(const Stop *stop)
{
    return stop->row * ROW + ROW / 2;
}

/* Returns where its words end. */
static int draw_stop(Page *page, Text *svg, const Stop *stop, int left)
{
    const wf_func *func = stop->func;
    const char *role = role_of(page, func), *signature = signature_of(page, func),
               *name = page_escaped(page, func->name);
    const char *note =
        arena_format(svg->arena, "%s%s", role ? role : "inline", func->stages.count > 1 ? ", updated" : "");
    int x = x_of(stop), y = y_of(stop);
    text_add(svg, "<g class=\"rail%d%s\" data-func=\"%s\">", stop->rail % COLOURS, role ? "" : " inline", name);
    EACH(item, stop->readers) {
        const Stop *reader = *item;
        int end = y_of(reader);
        text_add(svg, "<path data-reader=\"%s\" d=\"M%d %dV%dQ%d %d %d %d\"/>", page_escaped(page, reader->func->name),
                 x, y, end - ROW / 2, x, end, x_of(reader), end);
    }
    text_add(svg,
             "<circle cx=\"%d\" cy=\"%d\" r=\"%d\"/><text x=\"%d\" y=\"%d\"><tspan class=\"name\">%s</tspan>%s "
             "<tspan class=\"note\">%s</tspan></text></g>\n",
             x, y, RADIUS, left, y + RADIUS, name, page_escaped(page, signature), page_escaped(page, note));
    return left + LETTER * (int)(strlen(func->name) + strlen(signature) + strlen(note) + 2);
}

void add_graph(Page *page)
{
    Arena *arena = page->html.arena;
    const Funcs *funcs = &page->plan->program->funcs;
    Stop *stops = NEW_ARRAY(arena, Stop, funcs->count);
    Map by_func = {0};
    for (int i = 0; i < funcs->count; i++) {
        stops[i] = (Stop){.func = funcs->at[i], .row = i};
        map_put(arena, &by_func, funcs->at[i], &stops[i]);
        find_reads(page, &by_func, &stops[i]);
    }
    int left = choose_rails(page, stops, funcs->count) * RAIL + RAIL / 2, width = 0;
    Text svg = {.arena = arena};
    for (int i = 0; i < funcs->count; i++) {
        int right = draw_stop(page, &svg, &stops[i], left);
        width = right > width ? right : width;
    }
    text_add(&page->html,
             "<section id=\"graph\">\n<h2>Stages</h2>\n<svg width=\"%d\" height=\"%d\">\n%s</svg>\n</section>\n", width,
             funcs->count * ROW, text_string(&svg));
}
