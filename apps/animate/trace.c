/* Reads lines such as "store f(3, 4) = 7 lane 1 task 2" and "realize f(0..9, -1..20 fold 4)". */
#include "animate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool take(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **text, long *number)
{
    char *end;
    *number = strtol(*text, &end, 10);
    bool found = end != *text && *number >= INT32_MIN && *number <= INT32_MAX;
    *text = end;
    return found;
}

static bool take_region(const char **text, Event *event)
{
    for (int axis = 0; !take(text, ")"); axis++) {
        long min = 0, fold = 0;
        if ((axis && !take(text, ", ")) || !take_number(text, &min))
            return false;
        long max = min;
        if ((take(text, "..") && !take_number(text, &max)) || (take(text, " fold ") && !take_number(text, &fold)))
            return false;
        if (axis < AXES) {
            event->box.min[axis] = min;
            event->box.max[axis] = max < min ? min : max;
            event->fold[axis] = fold;
        }
    }
    return true;
}

static long number_after(const char *text, const char *word, long otherwise)
{
    const char *at = strstr(text, word);
    return at ? strtol(at + strlen(word), NULL, 10) : otherwise;
}

static bool parse_event(const char *text, Event *event, char *name)
{
    static const char *const verbs[] = {"load ", "store ", "realize ", "produce ", "join ", "release "};
    while (event->kind <= RELEASE && !take(&text, verbs[event->kind]))
        event->kind++;
    size_t length = strcspn(text, "( ");
    if (event->kind > RELEASE || length > LONGEST_NAME)
        return false;
    *stpncpy(name, text, length) = '\0';
    text += length;
    if (!take(&text, "(") || !take_region(&text, event))
        return false;
    event->lane = number_after(text, " lane ", 0);
    event->task = number_after(text, " task ", -1);
    return true;
}

static bool add_to_func(Trace *trace, Event *event, const char *name)
{
    Func *func = trace->funcs;
    while (func < trace->funcs + trace->func_count && strcmp(func->name, name) != 0)
        func++;
    event->func = (int)(func - trace->funcs);
    if (event->func == MOST_FUNCS)
        return complain("the trace has more than %d Funcs; trace only some, with trace_stores", MOST_FUNCS);
    if (event->func == trace->func_count) {
        trace->func_count++;
        func->box = event->box;
        memcpy(func->name, name, sizeof func->name);
    }
    func->last_store = event->kind == STORE ? trace->count + 1 : func->last_store;
    for (int axis = 0; axis < AXES; axis++) {
        func->box.min[axis] = event->box.min[axis] < func->box.min[axis] ? event->box.min[axis] : func->box.min[axis];
        func->box.max[axis] = event->box.max[axis] > func->box.max[axis] ? event->box.max[axis] : func->box.max[axis];
        if (extent_of(func->box, axis) > LARGEST_GRID)
            return complain("%s has more than %d values on a side; trace a smaller run", name, LARGEST_GRID);
    }
    return true;
}

static bool add_event(Trace *trace, Event event, long *capacity)
{
    if (trace->count == *capacity) {
        *capacity = 2 * *capacity + 1;
        Event *more = realloc(trace->events, (size_t)*capacity * sizeof *more);
        if (!more)
            return complain("out of memory");
        trace->events = more;
    }
    event.line = trace->count;
    trace->events[trace->count++] = event;
    return true;
}

bool read_trace(Trace *trace, FILE *file)
{
    char *line = NULL, name[LONGEST_NAME + 1] = "";
    size_t room = 0;
    long capacity = 0;
    bool fine = true, has_access = false;
    while (fine && getline(&line, &room, file) >= 0) {
        Event event = {0};
        if (!parse_event(line, &event, name))
            continue;
        has_access |= event.kind <= STORE;
        fine = (event.kind == JOIN || add_to_func(trace, &event, name)) && add_event(trace, event, &capacity);
    }
    free(line);
    if (fine && ferror(file))
        return complain("cannot read the trace: %s", strerror(errno));
    return fine && (has_access || complain("the trace has no loads or stores; run with --target host-trace"));
}

typedef struct Clock {
    long step;
    bool has_stored; /* in this step */
} Clock;

static void join(Clock *clocks, int threads)
{
    Clock latest = clocks[0];
    for (int i = 1; i < threads; i++)
        if (clocks[i].step + clocks[i].has_stored > latest.step + latest.has_stored)
            latest = clocks[i];
    for (int i = 0; i < threads; i++)
        clocks[i] = latest;
}

static int compare_events(const void *left, const void *right)
{
    const Event *a = left, *b = right;
    long difference = a->step != b->step ? a->step - b->step : a->line - b->line;
    return (difference > 0) - (difference < 0);
}

/* A step is one value or one vector: its loads, and then its stores. */
void order_events(Trace *trace, int threads)
{
    Clock clocks[MOST_THREADS] = {{0}};
    bool has_stores = false;
    for (int i = 0; i < trace->func_count; i++)
        has_stores |= trace->funcs[i].last_store > 0;
    for (Event *event = trace->events; event < trace->events + trace->count; event++) {
        if (event->task < 0)
            join(clocks, threads);
        Clock *clock = &clocks[event->task < 0 ? 0 : event->task % threads];
        if (clock->has_stored && (event->lane == 0 || event->kind > STORE))
            *clock = (Clock){clock->step + 1, false};
        clock->has_stored |= event->kind == (has_stores ? STORE : LOAD);
        event->step = clock->step;
        if (event->task < 0)
            join(clocks, threads);
        if (event->kind <= STORE && event->step >= trace->steps)
            trace->steps = event->step + 1;
    }
    qsort(trace->events, (size_t)trace->count, sizeof *trace->events, compare_events);
}
