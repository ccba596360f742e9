/* What no schedule may change: strict floats, random numbers, and which sizes work. */
#include "pipelines/rig.h"

#include <stdio.h>

/* Each is for a producer f and an output g. */
static const char *const schedules[] = {
    "",
    "f.compute_root().vectorize(x, 8); g.vectorize(x, 16).parallel(y, 4);",
    "g.tile(x, y, xi, yi, 8, 4).vectorize(xi).unroll(yi); f.compute_at(g, x).reorder(y, x).vectorize(y, 3);",
    "g.split(y, strip, y, 5).parallel(strip); f.store_at(g, strip).compute_at(g, y).vectorize(x, 4);",
    "g.fuse(x, y, xy).vectorize(xy, 4); f.clone_in(g).compute_root().unroll(x, 2);",
};
enum { SCHEDULES = sizeof schedules / sizeof *schedules };

static wf_pipeline *build_scheduled(const char *target, const char *algorithm, int schedule)
{
    char text[1024];
    snprintf(text, sizeof text, "%s output g; %s", algorithm, schedules[schedule]);
    return build_in(rig_context(), target, text);
}

static void expect_everywhere(const char *target, const char *algorithm, const wf_buffer *want)
{
    for (int i = 0; i < SCHEDULES; i++) {
        wf_pipeline *pipeline = build_scheduled(target, algorithm, i);
        wf_buffer *got = wf_buffer_new_like(want);
        ASSERT_OK(wf_run(pipeline, got));
        cr_expect(same_bytes(got, want), "%s", schedules[i]);
        wf_buffer_free(got);
        wf_pipeline_free(pipeline);
    }
}

/* Rounds each step, whatever the C compiler would like to contract. */
static float rounded(float value)
{
    volatile float kept = value;
    return kept;
}

static float producer(int x, int y)
{
    return rounded(rounded(rounded((float)x * 0.1f) + rounded((float)y / 7)) + 1000) - 1000;
}

Test(strict_float, is_what_c_computes_under_every_schedule)
{
    wf_buffer *want = wf_buffer_new(WF_F32, 37, 13);
    for (int y = 0; y < 13; y++)
        for (int x = 0; x < 37; x++)
            AT(float, want, x, y) =
                rounded(rounded(producer(x, y) * producer(x, y + 1)) + rounded(producer(x, y) * 0.3f)) / 3;
    expect_everywhere(
        "host-strict_float",
        "f(x, y) = x * 0.1 + y / 7.0 + 1000 - 1000; g(x, y) = (f(x, y) * f(x, y + 1) + f(x, y) * 0.3) / 3;", want);
    wf_buffer_free(want);
}

Test(random_numbers, are_the_same_under_every_schedule)
{
    const char *algorithm = "f(x, y) = random_uint() ^ u32(random_int(7));"
                            "g(x, y) = f(x, y) + 3 * f(x + 1, y + 1) + reinterpret(u32, random_float());";
    wf_pipeline *reference = build_scheduled("interp", algorithm, 0);
    wf_buffer *want = wf_buffer_new(WF_U32, 37, 13);
    ASSERT_OK(wf_run(reference, want));
    cr_expect_neq(AT(uint32_t, want, 0, 0), AT(uint32_t, want, 1, 0));
    expect_everywhere("host", algorithm, want);
    wf_buffer_free(want);
    wf_pipeline_free(reference);
}

/* Computes the box at (left, top) in the middle of a frame, which must stay as it is. */
static void expect_box(wf_pipeline *pipeline, int32_t left, int32_t top, int width, int height)
{
    enum { SIDE = 24 };
    int64_t frame[SIDE][SIDE] = {0};
    wf_buffer *box = wf_buffer_wrap(&frame[1][1], WF_I64, 2, (wf_dimension[]){{left, width, 1}, {top, height, SIDE}});
    ASSERT_OK(wf_run(pipeline, box));
    for (int64_t y = -1; y < SIDE - 1; y++)
        for (int64_t x = -1; x < SIDE - 1; x++) {
            bool inside = x >= 0 && x < width && y >= 0 && y < height;
            cr_assert_eq(frame[y + 1][x + 1], inside ? 2 * (left + x) + 6 * (top + y) + 4 : 0, "%dx%d at %d, %d", width,
                         height, left, top);
        }
    wf_buffer_free(box);
}

#define PLANE "f(x, y) = i64(x) + 3 * i64(y); g(x, y) = f(x, y) + f(x + 1, y + 1);"

Test(sizes, empty_and_tiny_outputs_work_under_every_schedule)
{
    static const int extents[] = {0, 1, 2, 3, 17};
    for (int i = 0; i < SCHEDULES; i++) {
        wf_pipeline *pipeline = build_scheduled("host-verify", PLANE, i);
        for (int pair = 0; pair < 25; pair++)
            expect_box(pipeline, -2, 5, extents[pair % 5], extents[pair / 5]);
        wf_pipeline_free(pipeline);
    }
}

Test(sizes, the_ends_of_i32_work_under_every_schedule)
{
    for (int i = 0; i < SCHEDULES; i++) {
        wf_pipeline *pipeline = build_scheduled("host-verify", PLANE, i);
        expect_box(pipeline, INT32_MIN, INT32_MIN, 19, 7);
        expect_box(pipeline, INT32_MAX - 19, INT32_MAX - 7, 19, 7);
        expect_box(pipeline, INT32_MAX - 1, INT32_MIN, 1, 1);
        wf_pipeline_free(pipeline);
    }
}
