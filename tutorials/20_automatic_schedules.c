/* Letting Weft write the schedule: from a model in a moment, or by measuring for longer. */
#include "check.h"

#include <string.h>
#include <weft/autoschedule.h>

enum { WIDTH = 640, HEIGHT = 480 };

static wf_context *define_sharpen(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input src(x, y): u8;"
                 "func edge = repeat_edge(src);"
                 "rdom r(-2, 5);"
                 "down(x, y) = sum(u16(edge(x, y + r)));"
                 "soft(x, y) = i16(sum(down(x + r, y)) / 25);"
                 "sharp(x, y) = u8_sat(2 * i16(edge(x, y)) - soft(x, y));"
                 "output sharp;");
    return wf;
}

/* Runs the context's pipeline, and frees the context. One bright pixel stays bright, and darkens those around it. */
static void check_sharpen(wf_context *wf, int width, int height)
{
    wf_pipeline *sharpen = wf_compile_array(wf, "host", NULL, 0);
    wf_buffer *in = wf_buffer_new(WF_U8, width, height), *out = wf_buffer_new(WF_U8, width, height);
    CHECK(sharpen && in && out);
    memset(wf_buffer_data(in), 100, (size_t)width * (size_t)height);
    AT(uint8_t, in, 3, 3) = 150;
    CHECK(wf_run(sharpen, in, out) == WF_OK);
    CHECK(AT(uint8_t, out, 3, 3) == 198 && AT(uint8_t, out, 4, 4) == 98 && AT(uint8_t, out, 6, 6) == 100);
    wf_buffer_free(in);
    wf_buffer_free(out);
    wf_pipeline_free(sharpen);
    wf_context_free(wf);
}

static void print_schedule(wf_context *wf)
{
    char *text = wf_to_text(wf, WF_TEXT_SCHEDULE);
    CHECK(text);
    puts(text);
    free(text);
}

static void choose(void)
{
    /* An estimate with no name is the outputs'. The input is then taken to be of that size too. */
    wf_context *wf = define_sharpen();
    wf_estimate size = {.extent = {WIDTH, HEIGHT}};
    wf_autoschedule_options options = {.estimates = &size, .estimate_count = 1};
    CHECK(wf_autoschedule_array(wf, "host", &options, NULL, 0) == WF_OK);

    /* What it chose is ordinary directives. They are fastest near the estimate, and right at any size. */
    print_schedule(wf);
    check_sharpen(wf, 7, 7);
}

static void complete(void)
{
    /* Your own directives stay, and Weft fills in the rest. With no options, it expects a photograph. */
    wf_context *wf = define_sharpen();
    wf_compute_root(wf_func_find(wf, "down"));
    CHECK(wf_autoschedule(wf, "host", NULL, wf_func_find(wf, "sharp")) == WF_OK);
    print_schedule(wf);
    check_sharpen(wf, WIDTH, HEIGHT);
}

/* Returning false ends the search, with the best so far. */
static bool show_progress(void *user, const wf_tune_progress *progress)
{
    printf("%d tried, and the best takes %.3f ms\n", progress->candidates, progress->best_ms);
    return progress->candidates < *(const int *)user;
}

static void tune(void)
{
    /* Tuning runs the pipeline, so it needs real arguments. Each candidate must give the first one's result. */
    wf_context *wf = define_sharpen();
    wf_buffer *in = wf_buffer_new(WF_U8, WIDTH, HEIGHT), *out = wf_buffer_new(WF_U8, WIDTH, HEIGHT);
    wf_argument arguments[] = {wf_argument_buffer(in), wf_argument_buffer(out)};
    int most_candidates = 3;
    wf_tune_options options = {
        .arguments = arguments, .argument_count = 2, .seconds = 60, .hook = show_progress, .user = &most_candidates};
    char *best = wf_tune_array(wf, "host", &options, NULL, 0);
    CHECK(best);
    wf_buffer_free(in);
    wf_buffer_free(out);

    /* The context is as it was. Keep the text in a file, and load it wherever the algorithm is defined. */
    wf_parse(wf, best);
    free(best);
    check_sharpen(wf, WIDTH, HEIGHT);
}

int main(void)
{
    choose();
    complete();
    tune();
    return 0;
}
