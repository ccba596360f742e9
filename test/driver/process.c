/* Weft as a guest: in a process that forks, exits, runs for long or has little address space. Each case is a process.
 */
#include "tap.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

enum { PATIENCE_SECONDS = 120, SIDE = 8 };

static atomic_bool stops;
static atomic_int rounds;
static wf_pipeline *_Atomic shared;
static pthread_t worker;

static bool passes_in_child(bool (*test)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        exit(!test());
    }
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static wf_pipeline *compile(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, x, y), wf_mul(x, y));
    wf_parallel(wf_vectorize(f, x, wf_lanes(WF_I32)), y);
    wf_pipeline *pipeline = wf_compile(wf, "host", f);
    wf_context_free(wf);
    return pipeline;
}

/* Transposed, it needs another variant. */
static bool runs_right(wf_pipeline *pipeline)
{
    int32_t values[SIDE][SIDE] = {0};
    wf_buffer *out = wf_buffer_wrap(values, WF_I32, 2, (wf_dimension[]){{0, SIDE, SIDE}, {0, SIDE, 1}});
    bool is_right = wf_run(pipeline, out) == WF_OK && values[7][6] == 42;
    wf_buffer_free(out);
    return is_right;
}

static bool compiles_and_runs(void)
{
    wf_pipeline *pipeline = compile();
    bool is_right = runs_right(pipeline);
    wf_pipeline_free(pipeline);
    return is_right;
}

static void *keep_compiling(void *unused)
{
    for (; !stops; rounds++) {
        wf_pipeline *pipeline = compile(), *older = atomic_exchange(&shared, pipeline);
        wf_pipeline_free(older);
        runs_right(pipeline);
    }
    return unused;
}

static bool uses_what_the_parent_was_compiling(void)
{
    return (!shared || runs_right(shared)) && compiles_and_runs();
}

static void stop_worker(void)
{
    stops = true;
    pthread_join(worker, NULL);
}

static bool forks_while_compiling(void)
{
    pthread_create(&worker, NULL, keep_compiling, NULL);
    bool passed = true;
    for (int i = 0; passed && i < 12; i++)
        passed = passes_in_child(uses_what_the_parent_was_compiling);
    stop_worker();
    return passed;
}

static void linger(void)
{
    usleep(50000);
}

static useconds_t delay;

static bool leaves_a_worker_compiling(void)
{
    atexit(linger);
    pthread_create(&worker, NULL, keep_compiling, NULL);
    usleep(delay);
    return true;
}

/* The early ones come during the first compilation, while LLVM is making its static objects. */
static bool exits_while_compiling(void)
{
    bool passed = true;
    for (delay = 1000; passed && delay < 150000; delay += delay / 2)
        passed = passes_in_child(leaves_a_worker_compiling);
    return passed;
}

static void linger_and_join(void)
{
    linger();
    stop_worker();
}

static bool a_handler_of_exit_joins_a_compiling_thread(void)
{
    atexit(linger_and_join);
    pthread_create(&worker, NULL, keep_compiling, NULL);
    while (rounds < 2)
        usleep(1000);
    return true;
}

static bool limit_address_space(size_t megabytes_more)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    bool is_read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    rlim_t limit = strtoul(text, NULL, 10) * (size_t)getpagesize() + (megabytes_more << 20);
    return is_read && setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0;
}

static bool compiles_in_little_address_space(void)
{
    return limit_address_space(150) && wf_set_thread_count(64) == WF_OK && compiles_and_runs() && compiles_and_runs();
}

static bool is_refused_in_too_little(void)
{
    return limit_address_space(40) && !compile() && wf_last_status() == WF_ERROR_MEMORY;
}

static bool a_deep_pipeline_is_refused_in_little(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "s0(x) = x;");
    for (int i = 1; i <= 300; i++) {
        wf_var *x = wf_var_find(wf, "x");
        wf_expr value = wf_at(wf_func_find(wf, i == 1 ? "s0" : "last"), x);
        for (int k = 0; k < 1000; k++)
            value = wf_bit_xor(value, x);
        wf_func *next = wf_func_newf(wf, "s%d", i);
        wf_define(wf_at(next, x), value);
        wf_parsef(wf, "let last = s%d;", i);
    }
    return limit_address_space(270) && !wf_compile(wf, "host", wf_func_find(wf, "last")) &&
           strstr(wf_last_error(), "nests too deep");
}

static bool define_with_numbers(int times)
{
    static double sigma = 1;
    bool works = true;
    for (int i = 0; works && i < times; i++) {
        sigma += 0.001;
        wf_context *wf = wf_context_new();
        wf_var *x = wf_var_new(wf, "x");
        wf_define(wf_at(wf_func_new(wf, "f"), x),
                  wf_tuple(wf_mul(wf_lanes(WF_F32), wf_sqrt(sigma)), wf_element(wf_tuple(sigma, 2 * sigma), 1)));
        works = wf_context_status(wf) == WF_OK;
        wf_context_free(wf);
    }
    return works;
}

static bool numbers_do_not_pile_up(void)
{
    bool works = define_with_numbers(3000);
    size_t before = mallinfo2().uordblks;
    return works && define_with_numbers(10000) && mallinfo2().uordblks < before + 100000;
}

#define CHECK_IN_CHILD(test) tap_report(passes_in_child(test), #test, 2)

int main(void)
{
    wf_cache_set_limit(0);
    wf_set_thread_count(2);
    CHECK_IN_CHILD(forks_while_compiling);
    CHECK_IN_CHILD(exits_while_compiling);
    CHECK_IN_CHILD(a_handler_of_exit_joins_a_compiling_thread);
    CHECK_IN_CHILD(compiles_in_little_address_space);
    CHECK_IN_CHILD(is_refused_in_too_little);
    CHECK_IN_CHILD(a_deep_pipeline_is_refused_in_little);
    CHECK_IN_CHILD(numbers_do_not_pile_up);
    tap_finish();
    return 0;
}
