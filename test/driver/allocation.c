/* Fails each allocation in turn: every one that reaches libc, and of those from an arena one in ALLOCATION_STEP (97 by
 * default). The linker sends the library's calls here, and the sanitized build sees any leak. */
#include "runtime/error.h"
#include "support/arena.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

typedef enum Source { FROM_LIBC, FROM_ARENA, SOURCES } Source;

static atomic_long calls[SOURCES], failing[SOURCES];

static bool fails(Source source)
{
    bool is_chosen = ++calls[source] == failing[source];
    if (is_chosen)
        errno = ENOMEM;
    return is_chosen;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#define WRAP(name, parameters, arguments, refusal) \
    void *__real_##name parameters;                \
    void *__wrap_##name parameters;                \
    void *__wrap_##name parameters                 \
    {                                              \
        refusal;                                   \
        return __real_##name arguments;            \
    }
#define WRAP_LIBC(name, parameters, arguments) WRAP(name, parameters, arguments, if (fails(FROM_LIBC)) return NULL)
#define OUT_OF_MEMORY      \
    if (fails(FROM_ARENA)) \
    arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory")

/* clang-format off */
WRAP_LIBC(malloc, (size_t size), (size))
WRAP_LIBC(calloc, (size_t count, size_t size), (count, size))
WRAP_LIBC(realloc, (void *old, size_t size), (old, size))
WRAP_LIBC(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_LIBC(strdup, (const char *text), (text))
WRAP_LIBC(strndup, (const char *text, size_t size), (text, size))
WRAP(arena_alloc, (Arena *arena, size_t count, size_t size), (arena, count, size), OUT_OF_MEMORY)
WRAP(arena_copy, (Arena *arena, const void *items, size_t count, size_t size), (arena, items, count, size), OUT_OF_MEMORY)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* A scenario says whether all of its calls succeeded, and checks its result if they did. */
static void fail_each(bool (*scenario)(void))
{
    const char *step = getenv("ALLOCATION_STEP");
    wf_cache_set_limit(0);
    cr_assert(scenario(), "%s", wf_last_error());
    long refusals = 0;
    for (Source source = FROM_LIBC; source < SOURCES; source++) {
        for (failing[source] = 1;; failing[source] += source == FROM_LIBC ? 1 : step ? strtol(step, NULL, 10) : 97) {
            calls[source] = 0;
            wf_rt_set_error(WF_ERROR_ARGUMENT, "the failure set no error");
            bool succeeds = scenario();
            if (calls[source] < failing[source]) {
                cr_assert(succeeds, "%s", wf_last_error());
                break;
            }
            cr_assert(succeeds || (wf_last_status() == WF_ERROR_MEMORY && strstr(wf_last_error(), "memory")),
                      "call %ld from source %d: %s: %s", (long)failing[source], source,
                      wf_status_name(wf_last_status()), wf_last_error());
            refusals += !succeeds;
        }
        failing[source] = 0;
    }
    cr_expect_gt(refusals, 2);
}

static wf_context *two_stages(const char *schedule)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "param lift: f32; ramp(x) = x * lift; pair(x) = ramp(x) + ramp(x + 1); output pair;");
    wf_parse(wf, schedule);
    return wf;
}

static bool runs_on(const char *target)
{
    wf_context *wf = two_stages("ramp.compute_root().async(); pair.vectorize(x, 4).parallel(x, 2);");
    wf_pipeline *pipeline = wf_compile_array(wf, target, NULL, 0);
    wf_context_free(wf);
    wf_buffer *out = pipeline ? wf_buffer_new(WF_F32, 20) : NULL;
    bool succeeds = out && wf_run(pipeline, 2, out) == WF_OK;
    cr_assert(!succeeds || ((float *)wf_buffer_data(out))[19] == 78);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return succeeds;
}

static bool compiles_and_runs(void)
{
    return runs_on("host-unoptimized") && runs_on("interp");
}

Test(allocation, compiling_and_running)
{
    fail_each(compiles_and_runs);
}

static bool has(char *text, const char *words)
{
    cr_assert(!text || strstr(text, words), "%s", text);
    bool is_there = text != NULL;
    free(text);
    return is_there;
}

static bool transforms(void)
{
    wf_context *wf = two_stages("rdom r(0, 9); loss() = sum(pair(r)); output gradient(loss, lift);");
    bool succeeds = wf_autoschedule_array(wf, "x86_64-linux", NULL, NULL, 0) == WF_OK &&
                    has(wf_to_text(wf, WF_TEXT_ALL), "output pair") &&
                    has(wf_show_array(wf, "host", WF_LISTING_LOOPS, NULL, 0), "d_loss_d_lift");
    wf_context_free(wf);
    return succeeds;
}

Test(allocation, gradients_automatic_schedules_and_text)
{
    fail_each(transforms);
}

static bool shows_a_page(void)
{
    wf_context *wf = two_stages("ramp.compute_at(pair, x);");
    wf_buffer *out = wf_buffer_new(WF_F32, 20);
    wf_html_options options = {.arguments = (wf_argument[]){wf_argument_int(2), wf_argument_buffer(out)},
                               .argument_count = 2};
    bool succeeds = out && has(wf_show_html_array(wf, "host", &options, NULL, 0), "</html>");
    wf_buffer_free(out);
    wf_context_free(wf);
    return succeeds;
}

Test(allocation, a_web_page)
{
    fail_each(shows_a_page);
}

static char folder[32];

static void make_folder(void)
{
    strcpy(folder, "/tmp/weft-allocation-XXXXXX");
    cr_assert_not_null(mkdtemp(folder));
}

static const char *in_folder(const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* It must hold those files if they were written, and otherwise nothing. The names end in a null. */
static bool remove_folder(bool were_written, const char *const *names)
{
    for (; *names; names++)
        cr_assert_eq(unlink(in_folder(*names)) == 0, were_written, "%s", *names);
    cr_assert_eq(rmdir(folder), 0, "a file was left");
    return were_written;
}

static bool compiles_ahead(const char *schedule, wf_aot_options options, const char *const *names)
{
    make_folder();
    wf_context *wf = two_stages(schedule);
    bool succeeds = wf_compile_aot_array(wf, "pair", folder, &options, NULL, 0) == WF_OK;
    wf_context_free(wf);
    return remove_folder(succeeds, names);
}

static bool writes_sources(void)
{
    return compiles_ahead("pair.gpu_tile(x, thread, 8);", (wf_aot_options){"opencl", .emit = "c"},
                          (const char *[]){"pair.c", NULL});
}

Test(allocation, writing_c_and_opencl)
{
    fail_each(writes_sources);
}

static bool writes_objects(void)
{
    return compiles_ahead("", (wf_aot_options){"x86_64-linux-unoptimized", .emit = "object,library,header,ir"},
                          (const char *[]){"pair.o", "libpair.a", "pair.h", "pair.ir", NULL});
}

Test(allocation, writing_objects)
{
    fail_each(writes_objects);
}

static bool saves_and_loads(void)
{
    static const char *const names[] = {"picture.png", "picture.jpg", "picture.npy"};
    make_folder();
    wf_buffer *picture = wf_buffer_new(WF_F32, 5, 4, 3);
    bool succeeds = picture;
    for (int i = 0; i < COUNT_OF(names) && succeeds; i++) {
        const char *path = in_folder(names[i]);
        wf_buffer *loaded = wf_image_save(picture, path) == WF_OK ? wf_image_load(path) : NULL;
        succeeds = loaded;
        cr_assert(!loaded || wf_buffer_extent(loaded, 1) == 4);
        wf_buffer_free(loaded);
        unlink(path);
    }
    wf_buffer_free(picture);
    return remove_folder(succeeds, (const char *[]){NULL});
}

Test(allocation, files)
{
    fail_each(saves_and_loads);
}

static wf_pipeline *neighbours;
static char tiled_input[64];

static bool runs_in_tiles(void)
{
    make_folder();
    wf_file_argument arguments[] = {{.path = tiled_input}, {.path = in_folder("out.npy")}};
    bool succeeds = wf_run_tiled(neighbours, arguments, 2, &(wf_tiled_options){.memory_bytes = 600}) == WF_OK;
    if (succeeds) {
        FILE *file = fopen(arguments[1].path, "rb");
        float last = 0;
        cr_assert(file && fseek(file, -(long)sizeof last, SEEK_END) == 0 && fread(&last, sizeof last, 1, file) == 1);
        cr_assert(last == 3 && fclose(file) == 0);
    }
    return remove_folder(succeeds, (const char *[]){"out.npy", NULL});
}

Test(allocation, running_in_tiles)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input in(x): f32; func edge = repeat_edge(in); out(x) = edge(x) + edge(x + 1) + 3; output out;");
    neighbours = wf_compile_array(wf, "host-unoptimized", NULL, 0);
    wf_context_free(wf);
    wf_buffer *zeros = wf_buffer_new(WF_F32, 100);
    snprintf(tiled_input, sizeof tiled_input, "/tmp/weft-allocation-%d.npy", getpid());
    cr_assert_eq(wf_image_save(zeros, tiled_input), WF_OK, "%s", wf_last_error());
    wf_buffer_free(zeros);
    fail_each(runs_in_tiles);
    unlink(tiled_input);
    wf_pipeline_free(neighbours);
}

static bool runs_kernels(void)
{
    wf_queue *queue = wf_queue_new(&(wf_queue_options){.target = "host-unoptimized"});
    wf_field *x = wf_field_new(
        wf_layout_new(queue, &(wf_layout_options){.levels = {{WF_POINTER, {4}}, {WF_DENSE, {1}}}}), "x", WF_F32);
    wf_field *loss = x ? wf_field_new_scalar(queue, "loss", WF_F32) : NULL;
    float *cell = loss ? wf_field_element(x, (int32_t[]){2}) : NULL;
    wf_context *wf = wf_context_new();
    if (cell) {
        *cell = 3;
        wf_field_func(wf, x);
        wf_field_func(wf, loss);
        wf_parse(wf, "loss() = x(2) * x(2);");
    }
    wf_kernel *square = cell ? wf_kernel_new(queue, wf, "square") : NULL;
    wf_context_free(wf);
    bool succeeds = square && !wf_tape_begin(loss) && !wf_launch(square) && !wf_tape_end(loss) && !wf_queue_sync(queue);
    cr_assert(!succeeds || *(const float *)wf_field_const_element(wf_field_gradient(x), (int32_t[]){2}) == 6);
    wf_kernel_free(square);
    wf_layout_free(wf_field_layout(x));
    wf_queue_free(queue);
    return succeeds;
}

Test(allocation, fields_and_the_tape)
{
    fail_each(runs_kernels);
}
