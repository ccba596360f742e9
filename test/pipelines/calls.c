/* What leaves compiled code: extern stages, print and require. */
#include "pipelines/rig.h"

#include <stdio.h>
#include <string.h>

/* An extern stage that gives in(x, y) - in(x + reach, y), and fails at the row `bad_row`. */
typedef struct Slope {
    atomic_int fills, points;
    int bad_row;
    bool bad_bounds;
} Slope;

static wf_status slope_bounds(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed)
{
    needed[0].extent[0] = wanted->extent[0] + scalars[0].i32;
    return ((Slope *)user)->bad_bounds ? WF_ERROR_ARGUMENT : WF_OK;
}

static wf_status slope_fill(void *user, const wf_scalar *scalars, const wf_buffer *const *in, wf_buffer *const *out)
{
    Slope *slope = user;
    wf_buffer *source = (wf_buffer *)in[0];
    int left = wf_buffer_min(out[0], 0), top = wf_buffer_min(out[0], 1);
    slope->fills++;
    for (int y = top; y < top + wf_buffer_extent(out[0], 1); y++) {
        if (y == slope->bad_row)
            return WF_ERROR_FILE;
        for (int x = left; x < left + wf_buffer_extent(out[0], 0); x++, slope->points++)
            AT(int32_t, out[0], x, y) = AT(int32_t, source, x, y) - AT(int32_t, source, x + scalars[0].i32, y);
    }
    return WF_OK;
}

static wf_pipeline *build_slope(Slope *slope, const char *text)
{
    wf_context *context = rig_context();
    wf_extern_new(context, "slope", (&(wf_extern){slope_fill, slope_bounds, slope}), WF_I32);
    return build_in(context, "host-verify", text);
}

#define AROUND_SLOPE \
    "param reach: i32; f(x, y) = x * x + y * x; e(x, y) = slope(f, reach); g(x, y) = e(x, y) + 1; output g;"
#define IN_TILES "g.tile(x, y, xi, yi, 8, 4, guard_with_if).parallel(y); e.compute_at(g, x);"

static void expect_fills(const char *text, int fills)
{
    Slope slope = {.bad_row = -1};
    wf_pipeline *pipeline = build_slope(&slope, text);
    wf_buffer *out = wf_buffer_new(WF_I32, 20, 10);
    ASSERT_OK(wf_run(pipeline, 3, out));
    for (int y = 0; y < 10; y++)
        for (int x = 0; x < 20; x++)
            cr_assert_eq(AT(int32_t, out, x, y), -6 * x - 9 - 3 * y + 1, "%s", text);
    cr_expect(slope.fills == fills && slope.points == 200, "%d fills, %d points: %s", slope.fills, slope.points, text);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(externs, fill_what_each_placement_needs)
{
    expect_fills(AROUND_SLOPE "e.compute_root(); f.compute_root();", 1);
    expect_fills(AROUND_SLOPE IN_TILES "f.compute_root();", 9);
    expect_fills(AROUND_SLOPE IN_TILES "f.compute_at(g, x).vectorize(x, 4);", 9);
}

Test(externs, answer_for_the_bounds_of_an_input)
{
    Slope slope = {.bad_row = -1};
    wf_pipeline *pipeline = build_slope(&slope, "input src(x, y): i32; e(x, y) = slope(src, 5); output e;");
    wf_buffer *out = wf_buffer_new(WF_I32, 20, 10), *narrow = wf_buffer_new(WF_I32, 24, 10);
    wf_region needs[2];
    ASSERT_OK(wf_query_bounds(pipeline, needs, NULL, out));
    cr_expect(needs[0].extent[0] == 25 && needs[0].extent[1] == 10);
    EXPECT_ERROR(wf_run(pipeline, narrow, out), WF_ERROR_BOUNDS, "src", "24");
    cr_expect_eq(slope.fills, 0);
    wf_buffer_free(narrow);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(externs, that_fail_end_the_run_and_leak_nothing)
{
    Slope slope = {.bad_row = 6};
    wf_pipeline *pipeline = build_slope(&slope, AROUND_SLOPE IN_TILES "f.compute_at(g, x).store_in(heap);");
    wf_buffer *out = wf_buffer_new(WF_I32, 20, 10);
    watch_memory(0);
    EXPECT_ERROR(wf_run(pipeline, 3, out), WF_ERROR_REQUIRE, "extern stage e ");
    slope.bad_row = -1;
    slope.bad_bounds = true;
    EXPECT_ERROR(wf_run(pipeline, 3, out), WF_ERROR_REQUIRE, "extern stage e ");
    cr_expect(ledger.calls > 0 && ledger.live == 0);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

static char printed[512];

static void keep(void *user, const char *text)
{
    (void)user;
    size_t length = strlen(printed);
    snprintf(printed + length, sizeof printed - length, "%s", text);
}

static void expect_printed(const char *text, int width, const char *lines)
{
    wf_set_print(keep, NULL);
    printed[0] = '\0';
    wf_pipeline *pipeline = build(text);
    wf_buffer *out = wf_buffer_new(WF_I32, width);
    ASSERT_OK(wf_run(pipeline, out));
    cr_expect_str_eq(printed, lines);
    cr_expect_eq(AT(int32_t, out, width - 1), width - 1);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(print, writes_each_type_and_keeps_text_as_text)
{
    expect_printed("g(x) = print(x, \"100%s %i\", u8(200), i8(-3), u64(18446744073709551615), 1.5, x == 0); output g;",
                   1, "0 100%s %i 200 -3 18446744073709551615 1.5 true\n");
}

Test(print, writes_each_live_lane_of_a_vector)
{
    expect_printed("g(x) = print(x); output g; g.vectorize(x, 4, guard_with_if);", 6, "0\n1\n2\n3\n4\n5\n");
}

Test(require, names_the_lane_that_failed_and_ignores_those_past_the_end)
{
    wf_pipeline *pipeline = build("param bad: i32;\ng(x) = require(x != bad, x, \"bad at\", x * 11); output g;"
                                  "g.vectorize(x, 8, guard_with_if).parallel(x);");
    wf_buffer *out = wf_buffer_new(WF_I32, 21);
    EXPECT_ERROR(wf_run(pipeline, 5, out), WF_ERROR_REQUIRE, "case.weft:2:", "bad at 55");
    EXPECT_ERROR(wf_run(pipeline, 20, out), WF_ERROR_REQUIRE, "bad at 220");
    ASSERT_OK(wf_run(pipeline, 21, out));
    cr_expect_eq(AT(int32_t, out, 20), 20);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}
