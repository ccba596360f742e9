/* Deblurring by gradient descent. Only the blur and the loss are written here: wf_gradient derives the way back. */
#include "descent.h"

#include <math.h>
#include <weft/gradient.h>
#include <weft/weft.h>

#define SMOOTHING 2e-4 /* the weight of the total variation, which keeps noise and ringing down */
#define SOFTNESS 2e-3  /* a slope below this counts as flat */
#define RATE 0.45      /* just under 1 / the loss's greatest curvature */

enum { STRIP = 64 };

static int radius_of(double sigma)
{
    return (int)ceil(3 * sigma);
}

static double bell(int offset, double sigma)
{
    return offset ? exp(-offset * offset / (2 * sigma * sigma)) : 1;
}

static wf_func *blur_along(wf_func *source, int dimension, double sigma, const char *name)
{
    wf_var *along = wf_func_var(source, dimension);
    double whole = 1;
    for (int i = 1; i <= radius_of(sigma); i++)
        whole += 2 * bell(i, sigma);
    wf_expr total = wf_mul(wf_at(source, wf_func_vars(source)), 1 / whole);
    for (int i = 1; i <= radius_of(sigma); i++) {
        wf_expr before = wf_at_along(source, dimension, wf_sub(along, i));
        wf_expr after = wf_at_along(source, dimension, wf_add(along, i));
        total = wf_add(total, wf_mul(wf_add(before, after), bell(i, sigma) / whole));
    }
    wf_func *blurred = wf_func_new(wf_context_of(source), name);
    wf_define(wf_at(blurred, wf_func_vars(source)), total);
    return blurred;
}

/* Defines `down` and then `soft`. */
static void define_blur(wf_func *source, double sigma)
{
    blur_along(blur_along(source, 1, sigma, "down"), 0, sigma, "soft");
}

/* The blurred picture, with that many more pixels on each side. */
static wf_buffer *blur_with_margin(const wf_buffer *picture, double sigma, int margin)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input picture(x, y, c): f32;");
    define_blur(wf_repeat_edge(wf_func_find(wf, "picture")), sigma);
    wf_parse(wf, "output soft; soft.parallel(y, 16).vectorize(x, lanes(f32));"
                 "down.compute_at(soft, y).vectorize(x, lanes(f32));");
    wf_pipeline *pipeline = wf_compile_array(wf, "host", NULL, 0);
    wf_context_free(wf);

    wf_region region = {{-margin, -margin, 0},
                        {wf_buffer_extent(picture, 0) + 2 * margin, wf_buffer_extent(picture, 1) + 2 * margin,
                         wf_buffer_extent(picture, 2)}};
    wf_buffer *result = pipeline ? wf_buffer_new_region(WF_F32, 3, &region) : NULL;
    if (result && wf_run(pipeline, picture, result) != WF_OK) {
        wf_buffer_free(result);
        result = NULL;
    }
    wf_pipeline_free(pipeline);
    return result;
}

wf_buffer *blur(const wf_buffer *picture, double sigma)
{
    return blur_with_margin(picture, sigma, 0);
}

/* One step of Nesterov's method. The guess has a margin, since the blur drew on what lies outside the picture. */
static wf_pipeline *compile_step(double sigma)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input seen(x, y, c): f32; input guess(x, y, c): f32; input earlier(x, y, c): f32;"
                 "param momentum: f32;"
                 "ahead(x, y, c) = guess(x, y, c) + momentum * (guess(x, y, c) - earlier(x, y, c));");
    wf_func *ahead = wf_func_find(wf, "ahead");
    define_blur(ahead, sigma);
    wf_let(wf, "smoothing", SMOOTHING);
    wf_let(wf, "softness", SOFTNESS);
    wf_let(wf, "rate", RATE);
    wf_parse(wf, "slope(x, y, c) = {ahead(x + 1, y, c) - ahead(x, y, c), ahead(x, y + 1, c) - ahead(x, y, c)};"
                 "let steepness = sqrt(pow(slope(x, y, c)[0], 2) + pow(slope(x, y, c)[1], 2) + softness * softness);"
                 "cost(x, y, c) = pow(soft(x, y, c) - seen(x, y, c), 2) + smoothing * steepness;"
                 "rdom all(0, seen.width(), 0, seen.height(), 0, seen.channels());"
                 "loss() = sum(cost(all.x, all.y, all.z));");
    wf_gradient(wf_func_find(wf, "loss"), ahead);
    wf_parse(wf, "next(x, y, c) = clamp(ahead(x, y, c) - rate * d_loss_d_ahead(x, y, c), 0, 1); output next;");

    /* The way there and the way back are one pass: a strip at a time, through windows of a few rows. */
    wf_parsef(wf, "next.split(y, strip, y, %d).fuse(strip, c, task).parallel(task).vectorize(x, 2 * lanes(f32));",
              STRIP);
    static const char *const windows[] = {"ahead", "down", "d_loss_d_soft", "d_loss_d_down", "d_loss_d_slope"};
    for (size_t i = 0; i < sizeof windows / sizeof *windows; i++)
        wf_parsef(wf, "%s.store_at(next, task).compute_at(next, y).vectorize(x, 2 * lanes(f32));", windows[i]);
    wf_pipeline *pipeline = wf_compile_array(wf, "host", NULL, 0);
    wf_context_free(wf);
    return pipeline;
}

/* The three guesses take turns. Gives the last that was written, or null. */
static const wf_buffer *descend(wf_pipeline *step, const wf_buffer *blurred, wf_buffer *const *guesses, int steps)
{
    for (int i = 0; i < steps; i++)
        if (wf_run(step, blurred, guesses[i % 3], guesses[(i + 2) % 3], i / (i + 3.0), guesses[(i + 1) % 3]) != WF_OK)
            return NULL;
    return guesses[steps % 3];
}

wf_buffer *deblur(const wf_buffer *blurred, double sigma, int steps)
{
    wf_pipeline *step = compile_step(sigma);
    wf_buffer *guesses[3] = {step ? blur_with_margin(blurred, 0, radius_of(sigma)) : NULL};
    for (int i = 1; i < 3 && guesses[i - 1]; i++)
        guesses[i] = wf_buffer_new_like(guesses[0]);
    const wf_buffer *last = guesses[2] ? descend(step, blurred, guesses, steps) : NULL;
    wf_buffer *sharp = last ? wf_buffer_new_like(blurred) : NULL;
    if (sharp && wf_buffer_copy(sharp, last) != WF_OK) {
        wf_buffer_free(sharp);
        sharp = NULL;
    }
    for (int i = 0; i < 3; i++)
        wf_buffer_free(guesses[i]);
    wf_pipeline_free(step);
    return sharp;
}
