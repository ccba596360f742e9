/* A run's arguments: layouts, overlap, the bounds query and mistakes. */
#include "pipelines/rig.h"

#include <sys/mman.h>

enum { WIDTH = 37, HEIGHT = 5, CHANNELS = 3, COUNT = WIDTH * HEIGHT * CHANNELS };

#define MIX                                                                                                     \
    "input src(x, y, c): u8; func edge = repeat_edge(src); f(x, y, c) = edge(x - 1, y, c) + edge(x, y + 1, 0);" \
    "g(x, y, c) = f(x, y, c) * 3 + u8(c); output g;"                                                            \
    "g.vectorize(x, 16).parallel(y); f.compute_at(g, y).vectorize(x, 16);"

/* A picture with those strides, in the middle of memory that is reserved but mostly never touched. */
#define RESERVED ((size_t)32 << 30)

static wf_buffer *laid_out(uint8_t *memory, const int64_t *strides)
{
    wf_dimension shape[] = {{0, WIDTH, strides[0]}, {0, HEIGHT, strides[1]}, {0, CHANNELS, strides[2]}};
    return wf_buffer_wrap(memory + RESERVED / 2, WF_U8, 3, shape);
}

static uint8_t *reserve(void)
{
    void *memory = mmap(NULL, RESERVED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    return memory;
}

static wf_buffer *pattern(void)
{
    wf_buffer *picture = wf_buffer_new(WF_U8, WIDTH, HEIGHT, CHANNELS);
    for (int i = 0; i < COUNT; i++)
        ((uint8_t *)wf_buffer_data(picture))[i] = (uint8_t)(i * i / 7);
    return picture;
}

Test(layouts, all_give_the_same_result)
{
    static const int64_t layouts[][3] = {
        {1, WIDTH, WIDTH * HEIGHT},        /* planar */
        {3, 3 * WIDTH, 1},                 /* packed */
        {4, 4 * WIDTH + 12, -1},           /* packed backwards, with gaps */
        {HEIGHT, 1, WIDTH * HEIGHT},       /* transposed */
        {-1, -WIDTH, -WIDTH * HEIGHT},     /* negative */
        {1, (int64_t)3 << 30, 64},         /* rows past 2 GB */
        {1 << 27, 1, -((int64_t)5 << 30)}, /* a vector that spans 2 GB, and planes past 4 GB */
    };
    enum { LAYOUTS = sizeof layouts / sizeof *layouts };
    wf_pipeline *reference = build_in(rig_context(), "interp", MIX), *pipeline = build(MIX);
    wf_buffer *picture = pattern(), *want = wf_buffer_new_like(picture), *got = wf_buffer_new_like(picture);
    ASSERT_OK(wf_run(reference, picture, want));
    for (int i = 0; i < 2 * LAYOUTS; i++) {
        int from = i % LAYOUTS, to = (i + i / LAYOUTS) % LAYOUTS;
        uint8_t *input_memory = reserve(), *output_memory = reserve();
        wf_buffer *in = laid_out(input_memory, layouts[from]), *out = laid_out(output_memory, layouts[to]);
        ASSERT_OK(wf_buffer_copy(in, picture));
        ASSERT_OK(wf_run(pipeline, in, out));
        ASSERT_OK(wf_buffer_copy(got, out));
        cr_expect(same_bytes(got, want), "from layout %d to %d", from, to);
        wf_buffer_free(out);
        wf_buffer_free(in);
        munmap(output_memory, RESERVED);
        munmap(input_memory, RESERVED);
    }
    wf_buffer_free(got);
    wf_buffer_free(want);
    wf_buffer_free(picture);
    wf_pipeline_free(pipeline);
    wf_pipeline_free(reference);
}

/* Runs text that should add 1 to each element, from a row of memory to the same row `shift` further on. */
static wf_status run_in_place(const char *text, int shift)
{
    int32_t row[2 * WIDTH];
    for (int x = 0; x < 2 * WIDTH; x++)
        row[x] = 10 * x;
    wf_pipeline *pipeline = build(text);
    wf_buffer *in = wf_buffer_wrap(row, WF_I32, 1, &(wf_dimension){0, WIDTH, 1});
    wf_buffer *out = wf_buffer_wrap(row + shift, WF_I32, 1, &(wf_dimension){0, WIDTH, 1});
    wf_status status = wf_run(pipeline, in, out);
    for (int x = 0; x < WIDTH; x++)
        cr_assert_eq(row[x + shift], status == WF_OK ? 10 * x + 1 : 10 * (x + shift), "at %d: %s", x, text);
    wf_buffer_free(out);
    wf_buffer_free(in);
    wf_pipeline_free(pipeline);
    return status;
}

#define ADD_ONE "input src(x): i32; g(x) = src(x) + 1; output g;"

Test(overlap, is_accepted_where_it_is_safe)
{
    ASSERT_OK(run_in_place(ADD_ONE, 0));
    ASSERT_OK(run_in_place(ADD_ONE "g.vectorize(x, 8, guard_with_if).parallel(x);", 0));
    ASSERT_OK(run_in_place(ADD_ONE, WIDTH));
}

Test(overlap, never_lets_a_tail_update_a_point_twice)
{
    ASSERT_OK(run_in_place(ADD_ONE "g.vectorize(x, 8);", 0));
    ASSERT_OK(run_in_place(ADD_ONE "g.vectorize(x, 8, shift_inwards);", 0));
}

Test(overlap, is_refused_where_it_is_not)
{
    EXPECT_ERROR(run_in_place(ADD_ONE, 1), WF_ERROR_ARGUMENT, "overlap", "src", " g ");
    EXPECT_ERROR(run_in_place("input src(x): i32; g(x) = src(36 - x); output g;", 0), WF_ERROR_ARGUMENT, "overlap");
    EXPECT_ERROR(run_in_place("input src(x): i32; g(x) = 1; g(x) += src(x); output g;", 0), WF_ERROR_ARGUMENT,
                 "overlap");
}

Test(query, follows_params_and_data_and_is_the_least_that_runs)
{
    wf_pipeline *pipeline = build("input src(x): u8; input table(x): i32; input idle(x): u8; param step: i32;"
                                  "g(x) = table(src(step * x - 1) / 2); output g; g.vectorize(x, 8);");
    wf_buffer *out = wf_buffer_new(WF_I32, 10), *none = wf_buffer_new(WF_I32, 0);
    wf_region needs[5];
    ASSERT_OK(wf_query_bounds(pipeline, needs, NULL, NULL, NULL, -3, out));
    cr_expect(needs[0].min[0] == -28 && needs[0].extent[0] == 28);
    cr_expect(needs[1].min[0] == 0 && needs[1].extent[0] == 128);
    cr_expect(needs[2].extent[0] == 0 && needs[4].extent[0] == 10);

    uint8_t bytes[28] = {0};
    wf_buffer *src = wf_buffer_wrap(bytes, WF_U8, 1, &(wf_dimension){-28, 28, 1});
    wf_buffer *table = wf_buffer_new(WF_I32, 128), *less = wf_buffer_crop(src, 0, -27, 27);
    ASSERT_OK(wf_run(pipeline, src, table, less, -3, out));
    EXPECT_ERROR(wf_run(pipeline, less, table, less, -3, out), WF_ERROR_BOUNDS, "src", "-28", "-27");

    ASSERT_OK(wf_query_bounds(pipeline, needs, NULL, NULL, NULL, -3, none));
    cr_expect(needs[0].extent[0] == 0 && needs[1].extent[0] == 0);
    wf_buffer *const all[] = {less, table, src, none, out};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        wf_buffer_free(all[i]);
    wf_pipeline_free(pipeline);
}

Test(query, needs_an_input_whose_size_is_used)
{
    wf_pipeline *pipeline = build(MIX);
    wf_buffer *out = pattern();
    wf_region needs[2];
    EXPECT_ERROR(wf_query_bounds(pipeline, needs, NULL, out), WF_ERROR_ARGUMENT, "src");
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(arguments, that_are_wrong_are_named)
{
    wf_pipeline *pipeline = build("input src(x): u8; param lift: u8; param gain: f32 = 2;"
                                  "g(x) = (src(x) + lift) * gain; output g;");
    wf_buffer *in = wf_buffer_new(WF_U8, 4), *out = wf_buffer_new(WF_F32, 4), *plane = wf_buffer_new(WF_U8, 4, 4);
    float one;
    wf_buffer *squashed = wf_buffer_wrap(&one, WF_F32, 1, &(wf_dimension){0, 4, 0});
    ASSERT_OK(wf_run(pipeline, in, 3, wf_argument_default(), out));
    cr_expect_eq(AT(float, out, 0), 6);
    EXPECT_ERROR(wf_run(pipeline, in, 3, out), WF_ERROR_ARGUMENT, "4", "3");
    EXPECT_ERROR(wf_run(pipeline, NULL, 3, 1, out), WF_ERROR_ARGUMENT, "src");
    EXPECT_ERROR(wf_run(pipeline, 3, in, 1, out), WF_ERROR_ARGUMENT, "src");
    EXPECT_ERROR(wf_run(pipeline, plane, 3, 1, out), WF_ERROR_ARGUMENT, "src", "2", "1");
    EXPECT_ERROR(wf_run(pipeline, in, 3, 1, in), WF_ERROR_ARGUMENT, " g ", "u8", "f32");
    EXPECT_ERROR(wf_run(pipeline, in, in, 1, out), WF_ERROR_ARGUMENT, "lift");
    EXPECT_ERROR(wf_run(pipeline, in, 256, 1, out), WF_ERROR_ARGUMENT, "lift", "256", "u8");
    EXPECT_ERROR(wf_run(pipeline, in, -1, 1, out), WF_ERROR_ARGUMENT, "lift", "-1");
    EXPECT_ERROR(wf_run(pipeline, in, 1.5, 1, out), WF_ERROR_ARGUMENT, "lift", "1.5");
    EXPECT_ERROR(wf_run(pipeline, in, wf_argument_default(), 1, out), WF_ERROR_ARGUMENT, "lift");
    EXPECT_ERROR(wf_run(pipeline, in, 3, 1, squashed), WF_ERROR_ARGUMENT, " g ");
    cr_expect_neq(wf_run(NULL, in), WF_OK);
    wf_buffer_free(squashed);
    wf_buffer_free(plane);
    wf_buffer_free(out);
    wf_buffer_free(in);
    wf_pipeline_free(pipeline);
}
