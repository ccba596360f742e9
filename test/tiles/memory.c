/* wf_run_tiled's memory as the allocator hook sees it, and its failures. */
#include "pipelines/rig.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/tiles.h>

enum { WIDTH = 300, HEIGHT = 200 };

static char folder[] = "/tmp/weft-tiles-XXXXXX";
static wf_buffer *picture;
static const wf_file_argument files[] = {{.path = "in.npy"}, {.path = "out.npy"}};

static void set_up(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    picture = wf_buffer_new(WF_U8, WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        ((uint8_t *)wf_buffer_data(picture))[i] = (uint8_t)(i * 7 + i / 311);
    ASSERT_OK(wf_image_save(picture, "in.npy"));
}

static void tear_down(void)
{
    wf_buffer_free(picture);
    unlink("in.npy");
    unlink("out.npy");
    rmdir(folder);
}

static int file_count(void)
{
    struct dirent **entries = NULL;
    int count = scandir(".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count - 2;
}

TestSuite(tiles, .init = set_up, .fini = tear_down);

static atomic_size_t held, most_held;

static void *allocate(void *user, size_t bytes)
{
    (void)user;
    size_t now = atomic_fetch_add(&held, bytes) + bytes;
    for (size_t most = most_held; most < now;)
        atomic_compare_exchange_weak(&most_held, &most, now);
    return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void release(void *user, void *memory, size_t bytes)
{
    (void)user;
    held -= bytes;
    free(memory);
}

typedef struct Progress {
    int64_t calls, count, stop_at;
} Progress;

static wf_status follow(void *user, int64_t done, int64_t count)
{
    Progress *progress = user;
    progress->count = count;
    return done != progress->calls++ ? WF_ERROR_INTERNAL : done == progress->stop_at ? WF_ERROR_LIMIT : WF_OK;
}

/* Its stored Funcs take 16 times the memory of its input. */
static wf_pipeline *build_greedy(const char *schedule)
{
    wf_context *context = wf_context_new();
    wf_parse(context,
             "input src(x, y): u8; func edge = repeat_edge(src); wide(x, y) = i64(edge(x, y)) * x;"
             "wider(x, y) = wide(x - 2, y - 2) + wide(x + 2, y + 2); out(x, y) = u8(wider(x, y + 1)); output out;");
    return build_in(context, "host-unoptimized", schedule);
}

Test(tiles, stay_within_the_limit_and_use_much_of_it)
{
    static const char *const schedules[] = {
        "wide.compute_root(); wider.compute_root();",
        "out.split(y, s, y, 16).parallel(s); wide.compute_at(out, s); wider.compute_at(out, s);",
    };
    ASSERT_OK(wf_set_thread_count(3));
    for (int i = 0; i < 2; i++) {
        wf_pipeline *pipeline = build_greedy(schedules[i]);
        wf_buffer *expected = wf_buffer_new_like(picture);
        ASSERT_OK(wf_run(pipeline, picture, expected));
        for (size_t limit = 20000; limit < 500000; limit *= 4) {
            Progress progress = {.stop_at = -1};
            most_held = 0;
            wf_set_allocator(&(wf_allocator){allocate, release, NULL});
            ASSERT_OK(wf_run_tiled(pipeline, files, 2, &(wf_tiled_options){limit, follow, &progress}));
            wf_set_allocator(NULL);
            cr_expect(most_held <= limit && most_held > limit / (i ? 12 : 4), "%zu of %zu", most_held, limit);
            cr_expect(progress.count > 1 && progress.calls == progress.count + 1);
            wf_buffer *got = wf_image_load("out.npy");
            cr_expect(same_bytes(got, expected));
            wf_buffer_free(got);
        }
        wf_buffer_free(expected);
        wf_pipeline_free(pipeline);
    }
}

Test(tiles, a_stop_or_a_failed_allocation_leaves_nothing)
{
    wf_pipeline *pipeline = build_greedy("wide.compute_root();");
    EXPECT_ERROR(wf_run_tiled(pipeline, files, 2, &(wf_tiled_options){400000, follow, &(Progress){.stop_at = 1}}),
                 WF_ERROR_LIMIT, "stopped after 1 of");
    for (int failing = 1; failing <= 4; failing++) {
        watch_memory(failing);
        EXPECT_ERROR(wf_run_tiled(pipeline, files, 2, &(wf_tiled_options){.memory_bytes = 400000}), WF_ERROR_MEMORY,
                     "memory");
        cr_expect_eq(ledger.live, 0);
    }
    cr_expect_eq(file_count(), 1);
    wf_pipeline_free(pipeline);
}

Test(tiles, wrong_arguments_are_refused)
{
    wf_pipeline *pipeline = build("param n: i32; out(x) = x + n; output out;");
    wf_file_argument number = {.value = wf_argument_int(1)}, out = {"out.npy", .region = &(wf_region){{5}, {3}}};
#define RUN(...) wf_run_tiled(pipeline, (wf_file_argument[]){__VA_ARGS__}, 2, NULL)
    EXPECT_ERROR(wf_run_tiled(NULL, files, 2, NULL), WF_ERROR_ARGUMENT, "null");
    EXPECT_ERROR(wf_run_tiled(pipeline, files, 1, NULL), WF_ERROR_ARGUMENT, "takes 2");
    EXPECT_ERROR(RUN(files[0], out), WF_ERROR_ARGUMENT, "param n");
    EXPECT_ERROR(RUN(number, number), WF_ERROR_ARGUMENT, "path");
    EXPECT_ERROR(RUN(number, files[1]), WF_ERROR_ARGUMENT, "region");
    EXPECT_ERROR(RUN(number, {"out.npy", .region = &(wf_region){{0}, {-1}}}), WF_ERROR_ARGUMENT, "extent -1");
    cr_expect_eq(file_count(), 1);
    ASSERT_OK(RUN(number, out));
    wf_buffer *got = wf_image_load("out.npy");
    cr_expect_arr_eq(wf_buffer_data(got), ((int32_t[]){6, 7, 8}), sizeof(int32_t[3]));
    wf_buffer_free(got);
    wf_pipeline_free(pipeline);
}
