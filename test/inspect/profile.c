/* The profiler's counts against those of a C function that the pipeline calls, and its samples against a known wait. */
#include "pipelines/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const wf_profile_row *row_of(const wf_profile *profile, const char *name)
{
    for (int i = 0; i < profile->func_count; i++)
        if (strcmp(profile->funcs[i].name, name) == 0)
            return &profile->funcs[i];
    return NULL;
}

static wf_pipeline *build_profiled(const char *text)
{
    return build_in(rig_context(), "host-verify-unoptimized-profile", text);
}

static wf_profile *profile_of(wf_pipeline *pipeline, int width, int height)
{
    wf_buffer *out = wf_buffer_new(WF_I32, width, height);
    forget_visits();
    wf_profile_clear(pipeline);
    ASSERT_OK(wf_run(pipeline, out));
    wf_buffer_free(out);
    return wf_profile_new(pipeline);
}

#define STENCIL                                                         \
    "f(x, y) = visit(0, x, y);"                                         \
    "g(x, y) = f(x, y - 1) + f(x + 1, y + 1) + 0 * x + visit(1, x, y);" \
    "output g;"

Test(profile, counts_each_value_that_is_computed)
{
    static const char *const schedules[] = {
        "f.compute_root();",
        "f.compute_at(g, y);",
        "f.compute_at(g, x);",
        "f.store_root().compute_at(g, y);",
        "f.store_root().compute_at(g, x);",
        "g.tile(x, y, xi, yi, 8, 4).parallel(y); f.compute_at(g, x);",
        "g.tile(x, y, xi, yi, 8, 4, guard_with_if).fuse(x, y, t).parallel(t); f.compute_at(g, t).vectorize(x, 4);",
        "g.split(y, s, y, 8).parallel(s).vectorize(x, 8); f.store_at(g, s).compute_at(g, y).vectorize(x, 8);",
        "g.split(x, x, xi, 4).vectorize(xi); f.compute_at(g, xi);",
        "g.split(x, x, xi, 3, guard_with_if).unroll(xi); f.compute_at(g, xi);",
        "f.store_root().compute_at(g, y).fold_storage(y, 8).async();",
        "g.specialize(g.width() > 20).vectorize(x, 16); f.compute_at(g, y);",
        "f.compute_at(g, y).memoize();",
    };
    for (size_t i = 0; i < sizeof schedules / sizeof *schedules; i++) {
        char text[512];
        snprintf(text, sizeof text, STENCIL "%s", schedules[i]);
        wf_pipeline *pipeline = build_profiled(text);
        for (int width = 37; width > 0; width -= 34) {
            wf_profile *profile = profile_of(pipeline, width, 21);
            const wf_profile_row *f = row_of(profile, "f"), *g = row_of(profile, "g");
            cr_expect(f->computed == visits.of_stage[0] && g->computed == visits.of_stage[1],
                      "%s counts %g and %g, not %d and %d", schedules[i], f->computed, g->computed, visits.of_stage[0],
                      visits.of_stage[1]);
            cr_expect(f->needed == (width + 1) * 23 && g->needed == width * 21, "%s needs %g and %g", schedules[i],
                      f->needed, g->needed);
            wf_profile_free(profile);
        }
        wf_pipeline_free(pipeline);
    }
}

Test(profile, lists_what_is_stored_and_who_times_it)
{
    wf_pipeline *pipeline =
        build_profiled("a(x, y) = x; b(x, y) = a(x, y) + y; c(x, y) = x - y; tiny(x, y) = b(x, y) * 2;"
                       "out(x, y) = tiny(x, y) + c(x, y); output out;"
                       "b.compute_root(); c.compute_root().compute_with(b, y); tiny.compute_at(out, x);");
    wf_profile *profile = profile_of(pipeline, 10, 10);
    wf_pipeline_free(pipeline);
    cr_assert_eq(profile->func_count, 4);
    cr_expect_null(row_of(profile, "a"));
    cr_expect_null(row_of(profile, "out")->timed_with);
    cr_expect_str_eq(row_of(profile, "tiny")->timed_with, "out");
    cr_expect_neq(!row_of(profile, "b")->timed_with, !row_of(profile, "c")->timed_with);
    cr_expect_eq(row_of(profile, "tiny")->stack_bytes, 4);
    cr_expect_eq(profile->total.computed, 400);
    wf_profile_free(profile);
}

Test(profile, follows_memory_as_it_is_taken_and_given_back)
{
    wf_pipeline *pipeline = build_profiled("a(x, y) = x; b(x, y) = i16(a(x, y)); c(x, y) = u8(b(x, y));"
                                           "out(x, y) = i32(c(x, y)); output out;"
                                           "a.compute_root(); b.compute_root(); c.compute_root();");
    wf_profile *profile = profile_of(pipeline, 10, 30);
    cr_expect_eq(row_of(profile, "a")->peak_bytes, 1200);
    cr_expect_eq(row_of(profile, "b")->peak_bytes, 600);
    cr_expect_eq(row_of(profile, "c")->peak_bytes, 300);
    cr_expect_eq(row_of(profile, "out")->peak_bytes, 0);
    cr_expect_eq(profile->total.peak_bytes, 1800, "a is freed before c is allocated");
    cr_expect_eq(profile->total.allocations, 3);
    wf_profile_free(profile);
    wf_pipeline_free(pipeline);
}

static int32_t linger(int32_t value)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return value;
}

/* Runs go on until there are enough samples, so a slow machine changes nothing. */
static wf_profile *sample(const char *schedule)
{
    wf_context *context = wf_context_new();
    wf_function_new(context, "linger", linger, WF_I32, WF_I32);
    wf_parse(context, "slow(x, y) = linger(x + y); quick(x, y) = slow(x, y) + 1; output quick;");
    wf_pipeline *pipeline = build_in(context, "host-unoptimized-profile", schedule);
    wf_buffer *out = wf_buffer_new(WF_I32, 2, 4);
    wf_profile *profile = NULL;
    do {
        wf_profile_free(profile);
        ASSERT_OK(wf_run(pipeline, out));
        profile = wf_profile_new(pipeline);
    } while (profile->samples < 50);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return profile;
}

Test(profile, gives_the_time_to_the_func_that_takes_it)
{
    static const char *const schedules[] = {"slow.compute_root();", "slow.compute_at(quick, y);",
                                            "slow.compute_root().async();", "slow.compute_root().parallel(y);"};
    ASSERT_OK(wf_set_thread_count(4));
    for (int i = 0; i < 4; i++) {
        wf_profile *profile = sample(schedules[i]);
        const wf_profile_row *slow = row_of(profile, "slow"), *quick = row_of(profile, "quick");
        cr_expect_gt(slow->share, quick->share, "%s", schedules[i]);
        cr_expect_leq(slow->share + quick->share, 1.000001);
        cr_expect_float_eq(slow->ms, slow->share * profile->total.ms, 1e-6);
        cr_expect(i < 2 ? slow->threads == 1 : i == 2 || slow->threads > 1, "%s %g", schedules[i], slow->threads);
        wf_profile_free(profile);
    }
}

static void *run_often(void *pipeline)
{
    wf_buffer *out = wf_buffer_new(WF_I32, 16, 16);
    for (int i = 0; i < 50; i++)
        wf_run(pipeline, 1, out);
    wf_buffer_free(out);
    return NULL;
}

Test(profile, sums_the_runs_that_succeed_on_any_threads)
{
    wf_pipeline *pipeline = build_profiled("param n: i32; f(x, y) = require(n > 0, x); g(x, y) = f(x, y); output g;"
                                           "f.compute_at(g, y); g.parallel(y);");
    wf_buffer *out = wf_buffer_new(WF_I32, 16, 16);
    wf_region regions[2];
    ASSERT_OK(wf_prepare(pipeline, 1, out));
    ASSERT_OK(wf_query_bounds(pipeline, regions, 1, out));
    EXPECT_ERROR(wf_run(pipeline, 0, out), WF_ERROR_REQUIRE, "in f");
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_often, pipeline), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    wf_profile *profile = wf_profile_new(pipeline);
    cr_expect_eq(profile->runs, 150);
    cr_expect_eq(row_of(profile, "f")->computed, 256);
    wf_profile_free(profile);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(profile, is_empty_without_the_feature)
{
    wf_pipeline *pipeline = build(STENCIL);
    wf_profile *profile = profile_of(pipeline, 4, 4);
    cr_expect(profile->runs == 0 && profile->func_count == 0);
    char *json = wf_profile_to_json(profile);
    cr_expect_not_null(strstr(json, "\"funcs\": []"));
    free(json);
    wf_profile_free(profile);
    wf_pipeline_free(pipeline);
    cr_expect(!wf_profile_new(NULL) && !wf_profile_to_table(NULL));
    cr_expect_null(attempt(rig_context(), "interp-profile", STENCIL));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_TARGET, "nothing to profile");
}
