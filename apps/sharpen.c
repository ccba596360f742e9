/* Sharpens a picture with an unsharp mask that is defined and scheduled through the C API. */
#include "sample.h"
#include "stopwatch.h"

#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

#define AMOUNT 1.5

enum { SAMPLE_WIDTH = 1600, SAMPLE_HEIGHT = 1000, TIMED_RUNS = 20 };

/* A binomial blur of seven taps, along the step (dx, dy). */
static wf_func *blur_along(wf_func *source, int dx, int dy, const char *name)
{
    static const double weights[] = {1, 6, 15, 20, 15, 6, 1};
    enum { TAPS = sizeof weights / sizeof *weights };
    wf_var *x = wf_func_var(source, 0), *y = wf_func_var(source, 1), *c = wf_func_var(source, 2);
    wf_expr terms[TAPS];
    for (int tap = 0; tap < TAPS; tap++) {
        int offset = tap - TAPS / 2;
        terms[tap] =
            wf_mul(wf_f32(wf_at(source, wf_add(x, offset * dx), wf_add(y, offset * dy), c)), weights[tap] / 64);
    }
    wf_func *blurred = wf_func_new(wf_context_of(source), name);
    wf_define(wf_at(blurred, x, y, c), wf_add(wf_spread(terms, TAPS)));
    return blurred;
}

static wf_pipeline *compile_sharpen(wf_type type)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *c = wf_var_new(wf, "c");
    wf_func *photo = wf_input_new(wf, "photo", type, x, y, c);
    wf_param *amount = wf_param_new(wf, "amount", WF_F32);

    /* The algorithm: push each sample away from the blur around it. Alpha, the last of 2 or 4 channels, stays. */
    wf_func *down = blur_along(wf_repeat_edge(photo), 0, 1, "down");
    wf_func *soft = blur_along(down, 1, 0, "soft");
    wf_expr is_alpha = wf_and(wf_eq(wf_mod(wf_channels(photo), 2), 0), wf_eq(c, wf_dim_max(photo, 2)));
    wf_expr value = wf_f32(wf_at(photo, x, y, c));
    wf_expr detail = wf_mul(wf_sub(value, wf_at(soft, x, y, c)), wf_select(is_alpha, 0, amount));
    wf_func *sharp = wf_func_new(wf, "sharp");
    wf_define(wf_at(sharp, x, y, c), wf_saturating_cast(type, wf_add(value, detail, 0.5)));

    /* The schedule: strips of rows on all cores, and one row of the first blur at a time, so it stays in the cache. */
    wf_var *strip = wf_var_new(wf, "strip");
    wf_split(sharp, y, strip, y, 16);
    wf_reorder(sharp, x, y, c, strip);
    wf_parallel(sharp, strip);
    wf_vectorize(sharp, x, wf_lanes(WF_U8));
    wf_compute_at(down, sharp, y);
    wf_vectorize(down, x, wf_lanes(WF_U16));

    wf_pipeline *pipeline = wf_compile(wf, "host", sharp);
    wf_context_free(wf);
    return pipeline;
}

static wf_status time_runs(wf_pipeline *pipeline, const wf_buffer *photo, wf_buffer *sharp)
{
    double best = 0;
    for (int run = 0; run < TIMED_RUNS; run++) {
        double start = now_ms();
        wf_status status = wf_run(pipeline, photo, AMOUNT, sharp);
        double time = now_ms() - start;
        if (status != WF_OK)
            return status;
        best = run == 0 || time < best ? time : best;
    }
    int width = wf_buffer_extent(photo, 0), height = wf_buffer_extent(photo, 1);
    printf("run      %.2f ms for %d x %d pixels on %d threads (best of %d)\n", best, width, height, wf_thread_count(),
           TIMED_RUNS);
    return WF_OK;
}

static wf_status sharpen(const wf_buffer *photo, const char *path)
{
    double start = now_ms();
    wf_pipeline *pipeline = compile_sharpen(wf_buffer_type(photo));
    if (!pipeline)
        return wf_last_status();
    printf("compile  %.1f ms\n", now_ms() - start);

    wf_buffer *sharp = wf_buffer_new_like(photo);
    wf_status status = sharp ? time_runs(pipeline, photo, sharp) : wf_last_status();
    if (status == WF_OK)
        status = wf_image_save(sharp, path);
    if (status == WF_OK)
        printf("wrote    %s\n", path);
    wf_buffer_free(sharp);
    wf_pipeline_free(pipeline);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s PICTURE OUT\n       %s --sample OUT    paints a picture to try\n", argv[0], argv[0]);
        return 2;
    }
    bool paints = strcmp(argv[1], "--sample") == 0;
    wf_buffer *photo = paints ? paint_sample(SAMPLE_WIDTH, SAMPLE_HEIGHT) : wf_image_load(argv[1]);
    wf_status status = !photo ? wf_last_status() : paints ? wf_image_save(photo, argv[2]) : sharpen(photo, argv[2]);
    if (status != WF_OK)
        fprintf(stderr, "sharpen: %s\n", wf_last_error());
    wf_buffer_free(photo);
    return status != WF_OK;
}
