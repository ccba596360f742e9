/* Profiling: where a schedule spends time and memory, and what it computes more than once. */
#include "check.h"

#include <string.h>

enum { WIDTH = 1024, HEIGHT = 256, RUNS = 20 };

static const char algorithm[] = "wave(x, y) = sin(x * 0.01) * cos(y * 0.02);"
                                "soft(x, y) = (wave(x, y - 1) + wave(x, y) + wave(x, y + 1)) / 3;"
                                "output soft;"
                                "soft.vectorize(x, 8); wave.vectorize(x, 8);";

/* Prints the schedule's profile, and gives the figures of `wave`. */
static wf_profile_row profile_wave(const char *schedule)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, algorithm);
    wf_parse(wf, schedule);

    /* The feature `profile` is all that it takes, here and ahead of time. */
    wf_pipeline *pipeline = wf_compile_array(wf, "host-profile", NULL, 0);
    wf_buffer *out = wf_buffer_new(WF_F32, WIDTH, HEIGHT);

    /* A first run touches fresh memory, so leave it out. Times come from samples, and get better with more runs. */
    CHECK(wf_run(pipeline, out) == WF_OK);
    wf_profile_clear(pipeline);
    for (int i = 0; i < RUNS; i++)
        CHECK(wf_run(pipeline, out) == WF_OK);

    wf_profile *profile = wf_profile_new(pipeline);
    char *table = wf_profile_to_table(profile);
    CHECK(table && profile->runs == RUNS && strcmp(profile->funcs[0].name, "wave") == 0);
    printf("%s\n%s\n", schedule, table);
    wf_profile_row wave = profile->funcs[0];

    free(table);
    wf_profile_free(profile);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return wave;
}

int main(void)
{
    /* Each value once, but all of them in memory together. */
    wf_profile_row root = profile_wave("wave.compute_root();");
    CHECK(root.computed == root.needed && root.peak_bytes >= sizeof(float) * WIDTH * HEIGHT);

    /* Three rows in memory, but each value nearly three times: the table's column `each`. */
    wf_profile_row rows = profile_wave("wave.compute_at(soft, y);");
    CHECK(rows.computed > 2.9 * rows.needed && rows.peak_bytes < root.peak_bytes / 50);

    /* A sliding window has the better half of both. */
    wf_profile_row window = profile_wave("wave.store_root().compute_at(soft, y);");
    CHECK(window.computed == window.needed && window.peak_bytes < root.peak_bytes / 50);
    return 0;
}
