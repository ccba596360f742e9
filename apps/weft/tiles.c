/* `run --memory`, and its progress bar. */
#include "../stopwatch.h"
#include "tool.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, REDRAW_MS = 100 };

/* For stacks, and for compiling what the tiles need. */
static const size_t SPARE_MEMORY = (size_t)32 << 20;

typedef struct Bar {
    bool is_shown;
    double start_ms, drawn_ms; /* 0 until it is first drawn */
} Bar;

static wf_status draw_bar(void *user, int64_t done, int64_t count)
{
    static const char full[] = "##############################";
    Bar *bar = user;
    double now = now_ms();
    double part = (double)done / (double)count;
    bar->start_ms = done ? bar->start_ms : now;
    if (bar->is_shown && (done == count || now - bar->drawn_ms >= REDRAW_MS)) {
        fprintf(stderr, "\r[%-*.*s] %3d%%  %lld of %lld tiles", BAR_WIDTH, (int)(BAR_WIDTH * part), full,
                (int)(100 * part), (long long)done, (long long)count);
        if (done > 0 && done < count)
            fprintf(stderr, "  %.0f s left", (now - bar->start_ms) / 1e3 * (1 - part) / part);
        fputs("\033[K", stderr);
        bar->drawn_ms = now;
    }
    return WF_OK;
}

/* The limit is for the whole process, unless that would leave the tiles less than a quarter of it. */
static size_t memory_for_tiles(size_t limit)
{
    struct rusage usage;
    size_t taken = SPARE_MEMORY + (getrusage(RUSAGE_SELF, &usage) == 0 ? (size_t)usage.ru_maxrss << 10 : 0);
    size_t least = limit / 4 + 1;
    return limit > taken + least ? limit - taken : least;
}

Outcome run_in_tiles(const Call *call)
{
    Bar bar = {.is_shown = isatty(STDERR_FILENO)};
    wf_tiled_options options = {memory_for_tiles(call->options->memory), draw_bar, &bar};
    wf_status status = wf_run_tiled(call->pipeline, call->files, call->count, &options);
    if (bar.drawn_ms > 0)
        fputc('\n', stderr);
    return status == WF_OK ? SUCCESS : report_last_error(call->options);
}
