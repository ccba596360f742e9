/* The copies that pipelines make. */
#include "apps/frame_sums.h"
#include "gpu/device.h"

#include <pthread.h>

TestSuite(copies, .fini = close_device);

enum { SIDE = 32, BYTES = SIDE * SIDE * 4 };

static void check_frames(bool to_device, bool is_async)
{
    wf_pipeline *pipeline = compile_frame_sums((FrameSums){to_device, is_async, 2}, test_target());
    cr_assert_not_null(pipeline, "%s", wf_last_error());
    wf_buffer *total = wf_buffer_new(WF_I32, SIDE, SIDE);
    ASSERT_OK(wf_run(pipeline, total));
    cr_expect(frame_sums_are_right(total));
    if (to_device)
        EXPECT_COPIES(FRAME_COUNT, FRAME_COUNT * BYTES, 1, BYTES);
    else
        EXPECT_COPIES(0, 0, FRAME_COUNT, FRAME_COUNT * BYTES);
    ASSERT_OK(wf_run(pipeline, total));
    cr_expect_eq(wf_device_get_counters().allocations, 0);
    cr_expect(frame_sums_are_right(total));
    wf_buffer_free(total);
    wf_pipeline_free(pipeline);
}

Test(copies, frames_to_device)
{
    check_frames(true, false);
}

Test(copies, frames_to_device_async)
{
    check_frames(true, true);
}

Test(copies, frames_to_host)
{
    check_frames(false, false);
}

Test(copies, frames_to_host_async)
{
    check_frames(false, true);
}

#define ADD_ONE "input src(x, y): i32; next(x, y) = src(x, y) + 1; output next;"

static wf_pipeline *add_one_on_device(void)
{
    return build_in(wf_context_new(), test_target(), ADD_ONE "next.gpu_tile(x, y, tx, ty, 8, 8);");
}

Test(copies, data_stays_where_it_is_until_it_is_needed)
{
    wf_pipeline *gpu = add_one_on_device(), *cpu = build(ADD_ONE);
    wf_pipeline *evaluator = build_in(wf_context_new(), "interp", ADD_ONE);
    wf_buffer *a = wf_buffer_new(WF_I32, SIDE, SIDE), *b = wf_buffer_new_like(a), *c = wf_buffer_new_like(a);
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(wf_run(gpu, a, b));
        ASSERT_OK(wf_run(gpu, b, c));
    }
    ASSERT_OK(wf_run(gpu, c, c));
    ASSERT_OK(wf_device_sync());
    EXPECT_COPIES(1, BYTES, 0, 0);
    ASSERT_OK(wf_run(cpu, c, a));
    EXPECT_COPIES(0, 0, 1, BYTES);
    ASSERT_OK(wf_run(gpu, a, b));
    ASSERT_OK(wf_run(evaluator, b, c));
    cr_expect_eq(AT(int32_t, c, 3, 4), 6);
    EXPECT_COPIES(1, BYTES, 1, BYTES);

    wf_buffer *band = wf_buffer_crop(c, 1, 8, 8);
    ASSERT_OK(wf_run(gpu, a, band));
    cr_expect(AT(int32_t, c, 0, 7) == 6 && AT(int32_t, c, 0, 8) == 5 && AT(int32_t, c, 0, 16) == 6);
    EXPECT_COPIES(0, 0, 1, BYTES / 4);
    wf_buffer_free(a);
    wf_buffer_free(b);
    wf_buffer_free(c);
    wf_buffer_free(band);
    wf_pipeline_free(gpu);
    wf_pipeline_free(cpu);
    wf_pipeline_free(evaluator);
}

Test(copies, the_host_fetches_an_output_only_if_it_may_keep_some)
{
    wf_pipeline *gpu = add_one_on_device(), *cpu = build(ADD_ONE);
    wf_pipeline *dot = build("dot(x, y) = undef(i32); dot(1, 1) = 9; output dot;");
    wf_buffer *in = wf_buffer_new(WF_I32, SIDE, SIDE), *out = wf_buffer_new_like(in);
    ASSERT_OK(wf_run(gpu, in, out));
    ASSERT_OK(wf_run(cpu, in, out));
    EXPECT_COPIES(1, BYTES, 0, 0);
    ASSERT_OK(wf_run(gpu, out, in));
    ASSERT_OK(wf_run(dot, in));
    cr_expect(AT(int32_t, in, 0, 0) == 2 && AT(int32_t, in, 1, 1) == 9);
    ASSERT_OK(wf_run(gpu, in, out));
    ASSERT_OK(wf_run(cpu, out, out));
    cr_expect_eq(AT(int32_t, out, 0, 0), 4);
    wf_buffer_free(in);
    wf_buffer_free(out);
    wf_pipeline_free(gpu);
    wf_pipeline_free(cpu);
    wf_pipeline_free(dot);
}

Test(copies, an_output_in_place_is_read_first)
{
    wf_pipeline *gpu = add_one_on_device();
    int32_t pixels[SIDE][SIDE] = {{0}};
    wf_buffer *frame = wf_buffer_wrap(pixels, WF_I32, 2, (wf_dimension[]){{0, SIDE, 1}, {0, SIDE, SIDE}});
    for (int run = 0; run < 2; run++) {
        pixels[5][6] += 10;
        ASSERT_OK(wf_run(gpu, frame, frame));
        EXPECT_COPIES(1, BYTES, 1, BYTES);
    }
    cr_expect(pixels[5][6] == 22 && pixels[0][0] == 2);
    wf_buffer_free(frame);
    wf_pipeline_free(gpu);
}

typedef struct Band {
    wf_pipeline *pipeline;
    wf_buffer *rows;
    pthread_t thread;
} Band;

static void *add_ten(void *argument)
{
    Band *band = argument;
    for (int run = 0; run < 10; run++)
        wf_run(band->pipeline, band->rows, band->rows);
    return NULL;
}

Test(copies, threads_share_a_buffer_between_host_and_device)
{
    wf_pipeline *gpu = add_one_on_device(), *cpu = build(ADD_ONE);
    wf_buffer *whole = wf_buffer_new(WF_I32, SIDE, SIDE);
    Band bands[4];
    for (int i = 0; i < 4; i++) {
        bands[i] = (Band){.pipeline = i == 2 ? cpu : gpu, .rows = wf_buffer_crop(whole, 1, i * 8, 8)};
        pthread_create(&bands[i].thread, NULL, add_ten, &bands[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(bands[i].thread, NULL);
        wf_buffer_free(bands[i].rows);
    }
    for (int y = 0; y < SIDE; y++)
        cr_expect_eq(AT(int32_t, whole, y, y), 10);
    EXPECT_COPIES(3, BYTES / 4 * 3, 2, BYTES / 4 * 3);
    wf_buffer_free(whole);
    wf_pipeline_free(gpu);
    wf_pipeline_free(cpu);
}
