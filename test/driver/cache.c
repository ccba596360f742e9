/* The disk cache. A hit leaves an entry's file in place, and a miss writes a new one. */
#include "pipelines/rig.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char home[] = "/tmp/weft-cache-XXXXXX";

static void begin(void)
{
    cr_assert(mkdtemp(home) && chdir(home) == 0);
    setenv("WEFT_CACHE_DIR", "cache", true);
    unsetenv("WEFT_CACHE_MB");
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void end(void)
{
    nftw(home, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cache, .init = begin, .fini = end);

static char first_entry[4096];

static int entries_in(const char *pattern)
{
    glob_t found = {0};
    int count = glob(pattern, 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    snprintf(first_entry, sizeof first_entry, "%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

static int entries(void)
{
    return entries_in("cache/*.weft-code");
}

static struct stat facts_of(const char *path)
{
    struct stat facts;
    cr_assert_eq(stat(path, &facts), 0, "%s", path);
    return facts;
}

/* Of the text's output, at 5. */
static int32_t value_in(wf_context *context, const char *target, const char *text)
{
    wf_pipeline *pipeline = build_in(context, target, text);
    wf_buffer *out = wf_buffer_new(WF_I32, 64);
    ASSERT_OK(wf_run(pipeline, out));
    int32_t value = AT(int32_t, out, 5);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return value;
}

static void expect_multiple(int factor)
{
    char text[64];
    snprintf(text, sizeof text, "f(x) = x * %d; output f;", factor);
    cr_expect_eq(value_in(wf_context_new(), "host", text), 5 * factor);
}

Test(cache, a_second_compilation_is_a_hit)
{
    expect_multiple(3);
    cr_assert_eq(entries(), 1);
    struct stat before = facts_of(first_entry);
    expect_multiple(3);
    cr_expect_eq(entries(), 1);
    cr_expect_eq(facts_of(first_entry).st_ino, before.st_ino);
    cr_expect_eq(wf_cache_size(), (size_t)before.st_size);
    cr_expect_eq((before.st_mode | facts_of("cache").st_mode) & (S_IRWXG | S_IRWXO), 0);
}

Test(cache, whatever_changes_the_code_changes_the_key)
{
    static const char *const texts[] = {
        "g(x) = x; f(x) = g(x) + 1; output f;",
        "g(x) = x; f(x) = g(x) + 2; output f;",
        "g(x) = x; f(x) = g(x) - 1; output f;",
        "h(x) = x; f(x) = h(x) + 1; output f;",
        "\ng(x) = x; f(x) = g(x) + 1; output f;",
        "g(x) = x; f(x) = g(x) + 1; output g;",
        "g(x) = x; f(x) = g(x) + 1; output f; g.compute_root();",
        "g(x) = x; f(x) = g(x) + 1; output f; g.compute_root().align_storage(x, 4);",
        "g(x) = x; f(x) = g(x) + 1; output f; g.compute_root().align_storage(x, 8);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.vectorize(x, 4);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.vectorize(x, 8);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.unroll(x, 8);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.unroll(x, 8, guard_with_if);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.specialize(f.width() > 8).unroll(x, 2);",
        "g(x) = x; f(x) = g(x) + 1; output f; f.specialize(f.width() > 8).unroll(x, 4);",
    };
    for (int i = 0; i < (int)(sizeof texts / sizeof *texts); i++) {
        wf_pipeline_free(build_in(wf_context_new(), "host", texts[i]));
        cr_assert_eq(entries(), i + 1, "%s", texts[i]);
    }
    int before = entries();
    wf_pipeline_free(build_in(wf_context_new(), "host-strict_float", texts[0]));
    cr_expect_eq(entries(), before + 1);
}

static int32_t doubled(int32_t x)
{
    return 2 * x;
}

static int32_t negated(int32_t x)
{
    return -x;
}

static wf_status fill_with_user(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                                wf_buffer *const *outputs)
{
    (void)scalars, (void)inputs;
    for (int32_t x = 0; x < 64; x++)
        AT(int32_t, outputs[0], x) = *(int32_t *)user;
    return WF_OK;
}

static int32_t value_with(int32_t (*function)(int32_t), int32_t *user)
{
    wf_context *context = wf_context_new();
    wf_function_new(context, "function", function, WF_I32, WF_I32);
    wf_extern_new(context, "stage", (&(wf_extern){fill_with_user, NULL, user}), WF_I32);
    return value_in(context, "host", "e(x) = stage(); f(x) = function(x) + e(x); output f; e.compute_root();");
}

Test(cache, a_hit_calls_the_functions_of_its_own_pipeline)
{
    cr_expect_eq(value_with(doubled, &(int32_t){100}), 110);
    cr_expect_eq(value_with(negated, &(int32_t){200}), 195);
    cr_expect_eq(entries(), 1);
}

Test(cache, a_damaged_entry_is_a_miss_and_is_replaced)
{
    expect_multiple(7);
    cr_assert_eq(entries(), 1);
    off_t size = facts_of(first_entry).st_size;
    const off_t places[] = {0, 40, size / 2, size - 8};
    for (int i = 0; i < 8; i++) {
        ino_t before = facts_of(first_entry).st_ino;
        int file = open(first_entry, O_WRONLY);
        cr_assert(i < 4 ? pwrite(file, "damage", 6, places[i]) == 6 : ftruncate(file, places[i - 4]) == 0);
        expect_multiple(7);
        cr_expect_neq(facts_of(first_entry).st_ino, before);
        close(file);
    }
}

Test(cache, an_entry_is_no_good_under_another_name)
{
    expect_multiple(2);
    cr_assert(entries() == 1 && rename(first_entry, "other") == 0);
    expect_multiple(3);
    cr_assert(entries() == 1 && rename("other", first_entry) == 0);
    expect_multiple(3);
}

Test(cache, it_keeps_within_its_limit_and_drops_the_least_used)
{
    expect_multiple(11);
    cr_assert(entries() == 1 && link(first_entry, "favourite") == 0);
    size_t limit = 6 * wf_cache_size();
    wf_cache_set_limit(limit);
    for (int factor = 12; factor < 30; factor++) {
        expect_multiple(factor);
        expect_multiple(11);
        cr_expect_leq(wf_cache_size(), limit);
    }
    cr_expect_geq(entries(), 3);
    cr_expect_eq(facts_of("favourite").st_nlink, 2);
}

Test(cache, clearing_spares_other_files)
{
    expect_multiple(2);
    close(creat("cache/notes", S_IRWXU));
    wf_cache_clear();
    cr_expect_eq(wf_cache_size(), 0);
    cr_expect_eq(entries_in("cache/*"), 1);
}

Test(cache, it_can_be_left_out)
{
    cr_expect_eq(value_in(wf_context_new(), "host-verify", "f(x) = x; output f;"), 5);
    setenv("WEFT_CACHE_MB", "0", true);
    expect_multiple(2);
    cr_expect_neq(access("cache", F_OK), 0);
    wf_cache_set_limit(1 << 20);
    expect_multiple(2);
    wf_cache_set_limit(0);
    expect_multiple(3);
    cr_expect_eq(entries(), 1);
}

Test(cache, a_folder_that_is_shared_or_impossible_goes_unused)
{
    cr_assert(mkdir("cache", S_IRWXU) == 0 && chmod("cache", S_IRWXU | S_IRWXO) == 0);
    expect_multiple(2);
    cr_expect_eq(entries_in("cache/*"), 0);
    close(creat("file", S_IRWXU));
    setenv("WEFT_CACHE_DIR", "file/cache", true);
    expect_multiple(2);
}

Test(cache, its_usual_places_follow_xdg)
{
    unsetenv("WEFT_CACHE_DIR");
    setenv("HOME", home, true);
    setenv("XDG_CACHE_HOME", "relative", true);
    expect_multiple(2);
    cr_expect_eq(entries_in(".cache/weft/*.weft-code"), 1);
    setenv("XDG_CACHE_HOME", home, true);
    expect_multiple(2);
    cr_expect_eq(entries_in("weft/*.weft-code"), 1);
}

Test(cache, processes_share_it)
{
    enum { PROCESSES = 4, FACTORS = 5 };
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() != 0)
            continue;
        bool compiles = true;
        for (int factor = 0; factor < FACTORS; factor++) {
            char text[64];
            snprintf(text, sizeof text, "f(x) = x * %d; output f;", factor);
            compiles &= attempt(wf_context_new(), "host", text) != NULL;
        }
        _exit(!compiles);
    }
    for (int status; wait(&status) > 0;)
        cr_expect_eq(status, 0);
    for (int factor = 0; factor < FACTORS; factor++)
        expect_multiple(factor);
    cr_expect_eq(entries(), FACTORS);
}
