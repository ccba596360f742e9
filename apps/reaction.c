/* Gray and Scott's reaction and diffusion on a sparse grid, which grows with the pattern. It runs on the queue and in
 * eager mode, and compares the two: reaction OUT.png [STEPS [TARGET]] */
#include "stopwatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum { BLOCK = 8, BLOCKS = 128, PICTURE = 480, STEPS_TO_A_GROWTH = 16, USUAL_STEPS = 6000 };

/* `used` is how much of the food is gone, so that an inactive cell is an untouched one. */
static const char *const fields[] = {"used", "cells", "used_flow", "cells_flow", "growth"};

static const char *const step_kernels[] = {
    "used_flow(X, Y) = used(X - 1, Y) + used(X + 1, Y) + used(X, Y - 1) + used(X, Y + 1) - 4 * used(X, Y);",
    "cells_flow(X, Y) = cells(X - 1, Y) + cells(X + 1, Y) + cells(X, Y - 1) + cells(X, Y + 1) - 4 * cells(X, Y);",
    "growth(X, Y) = (1 - used(X, Y)) * cells(X, Y) * cells(X, Y);",
    "used(X, Y) += 0.2 * used_flow(X, Y) + growth(X, Y) - 0.0545 * used(X, Y);",
    "cells(X, Y) += 0.1 * cells_flow(X, Y) + growth(X, Y) - 0.1165 * cells(X, Y);",
    "cells(X, Y) = select(cells(X, Y) < 1e-12, 0, cells(X, Y));",
};

enum { STEP_KERNELS = sizeof step_kernels / sizeof *step_kernels };

typedef struct Simulation {
    wf_queue *queue;
    wf_layout *grid;
    wf_kernel *seed, *grow, *step[STEP_KERNELS], *draw;
} Simulation;

static wf_kernel *kernel(wf_queue *queue, wf_context *wf, const char *name, const char *text)
{
    wf_parse(wf, text);
    return wf_kernel_new(queue, wf, name);
}

static Simulation describe(const char *target, unsigned without)
{
    Simulation it = {.queue = wf_queue_new(&(wf_queue_options){target, .without = without})};
    int32_t min = -BLOCK * BLOCKS / 2;
    it.grid = wf_layout_new(it.queue, &(wf_layout_options){{{WF_POINTER, {BLOCKS, BLOCKS}}, {WF_DENSE, {BLOCK, BLOCK}}},
                                                           .min = {min, min}});
    wf_context *wf = wf_context_new();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        wf_field_func(wf, wf_field_new(it.grid, fields[i], WF_F32));
    wf_active(wf_func_find(wf, "cells"), "cell");
    wf_active(wf_func_find(wf, "cells"), "edge");

    it.seed = kernel(it.queue, wf, "seed",
                     "param left: i32; param top: i32; rdom spot(left, 7, top, 5); cells(spot.x, spot.y) = 0.9;");
    wf_parse(wf, "let X = cell.x; let Y = cell.y;");
    for (int i = 0; i < STEP_KERNELS; i++)
        it.step[i] = kernel(it.queue, wf, i < 2 ? "diffuse" : "react", step_kernels[i]);
    /* A write activates its block, so adding 0 makes room around the pattern. */
    it.grow = kernel(
        it.queue, wf, "grow",
        "edge.where(used(edge.x, edge.y) > 0.002);"
        "let ahead_x = edge.x + select(edge.x % 8 < 4, -4, 4); let ahead_y = edge.y + select(edge.y % 8 < 4, -4, 4);"
        "growth(clamp(ahead_x, -512, 511), clamp(ahead_y, -512, 511)) += 0;");
    /* Active blocks are a little lighter. */
    wf_parse(wf, "picture(x, y, c) = u8_sat(mux(c, 900, 620, 200) * cells(x, y) + select(used(x, y) != 0, mux(c, 25, "
                 "35, 70), 0));");
    it.draw = wf_kernel_new_pipeline(it.queue, wf, "draw", wf_func_find(wf, "picture"));
    wf_context_free(wf);
    return it;
}

static wf_status advance(const Simulation *it, int steps)
{
    wf_status status = WF_OK;
    for (int step = 0; step < steps && status == WF_OK; step++) {
        status = step % STEPS_TO_A_GROWTH ? WF_OK : wf_launch(it->grow);
        for (int i = 0; i < STEP_KERNELS && status == WF_OK; i++)
            status = wf_launch(it->step[i]);
    }
    return status == WF_OK ? wf_queue_sync(it->queue) : status;
}

typedef struct Outcome {
    double ms;
    int64_t tasks;
    wf_buffer *picture;
} Outcome;

/* The first steps compile the tasks, and are not timed. */
static wf_status simulate(const char *target, unsigned without, int steps, Outcome *outcome)
{
    Simulation it = describe(target, without);
    outcome->picture =
        wf_buffer_new_region(WF_U8, 3, &(wf_region){{-PICTURE / 2, -PICTURE / 2}, {PICTURE, PICTURE, 3}});
    bool failed = !it.draw || wf_launch(it.seed, -90, -70) || wf_launch(it.seed, 70, -20) ||
                  wf_launch(it.seed, -30, 90) || advance(&it, 2 * STEPS_TO_A_GROWTH);
    wf_queue_clear_counters(it.queue);
    double start = now_ms();
    failed = failed || advance(&it, steps);
    *outcome = (Outcome){now_ms() - start, wf_queue_get_counters(it.queue).launched_tasks, outcome->picture};
    wf_layout_usage usage = {0};
    failed = failed || wf_layout_get_usage(it.grid, &usage) || wf_launch(it.draw, outcome->picture) ||
             wf_queue_sync(it.queue);
    if (!failed)
        printf("%-6s %8.1f ms, %7lld tasks, %lld of %d blocks active\n", without ? "eager" : "queued", outcome->ms,
               (long long)outcome->tasks, (long long)usage.blocks, BLOCKS * BLOCKS);
    wf_status status = failed ? wf_last_status() : WF_OK;
    wf_queue_free(it.queue);
    return status;
}

static int largest_difference(const wf_buffer *a, const wf_buffer *b)
{
    const uint8_t *first = wf_buffer_const_data(a), *second = wf_buffer_const_data(b);
    int largest = 0;
    for (int i = 0; i < PICTURE * PICTURE * 3; i++)
        largest = abs(first[i] - second[i]) > largest ? abs(first[i] - second[i]) : largest;
    return largest;
}

int main(int argc, char **argv)
{
    char *end = "";
    long steps = argc > 2 ? strtol(argv[2], &end, 10) : USUAL_STEPS;
    if (argc < 2 || argc > 4 || !wf_image_format_of(argv[1]) || *end || steps < 1 || steps > INT32_MAX) {
        fprintf(stderr, "usage: %s OUT.png [STEPS [TARGET]]\n", argv[0]);
        return 2;
    }
    const char *target = argc > 3 ? argv[3] : "host";
    Outcome queued = {0}, eager = {0};
    bool failed = simulate(target, 0, (int)steps, &queued) ||
                  simulate(target, WF_ALL_OPTIMIZATIONS, (int)steps, &eager) || wf_image_save(queued.picture, argv[1]);
    if (failed)
        fprintf(stderr, "reaction: %s\n", wf_last_error());
    else
        printf("The queue launched %.1f times fewer tasks and ran %.2f times as fast. The pictures differ by %d of 255 "
               "at most.\n",
               (double)eager.tasks / (double)queued.tasks, eager.ms / queued.ms,
               largest_difference(queued.picture, eager.picture));
    wf_buffer_free(queued.picture);
    wf_buffer_free(eager.picture);
    return failed;
}
