/* Whole pipelines on many threads at once. */
#include "tap.h"

#include <pthread.h>
#include <weft/weft.h>

enum { CALLERS = 8, RUNS = 10, WIDTH = 53, HEIGHT = 41 };

static const char *const schedules[] = {
    "out.parallel(y).vectorize(x, 8); rows.compute_at(out, y).store_in(heap);",
    "out.split(y, strip, y, 8).parallel(strip).parallel(y); rows.compute_at(out, strip).parallel(y);",
    "out.split(y, strip, y, 8).parallel(strip); rows.store_at(out, strip).compute_at(out, y).async();",
    "rows.compute_root().memoize().parallel(y);",
};

enum { SCHEDULE_COUNT = sizeof schedules / sizeof *schedules };

typedef struct Caller {
    pthread_t thread;
    wf_pipeline *pipeline; /* null if it compiles its own */
    int number;
    bool passed;
} Caller;

static wf_pipeline *compile(const char *schedule)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "param step: i32; rows(x, y) = x + step * y; out(x, y) = rows(x, y - 1) + rows(x, y + 1);");
    wf_parse(wf, schedule);
    wf_pipeline *pipeline = wf_compile(wf, "host", wf_func_find(wf, "out"));
    wf_context_free(wf);
    return pipeline;
}

/* A transposed output makes callers race to compile code for a new layout. */
static bool runs_right(wf_pipeline *pipeline, int step, bool is_transposed)
{
    int32_t values[WIDTH * HEIGHT] = {0};
    wf_dimension across = {0, WIDTH, is_transposed ? HEIGHT : 1}, down = {0, HEIGHT, is_transposed ? 1 : WIDTH};
    wf_buffer *out = wf_buffer_wrap(values, WF_I32, 2, (wf_dimension[]){across, down});
    bool passed = pipeline && wf_run(pipeline, step, out) == WF_OK;
    if (!passed)
        fprintf(stderr, "%s\n", wf_last_error());
    wf_buffer_free(out);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            passed &= values[x * across.stride + y * down.stride] == 2 * (x + step * y);
    return passed;
}

static void *call(void *argument)
{
    Caller *caller = argument;
    wf_pipeline *own = caller->pipeline ? NULL : compile(schedules[caller->number % SCHEDULE_COUNT]);
    caller->passed = true;
    for (int run = 0; run < RUNS && caller->passed; run++)
        caller->passed = runs_right(own ? own : caller->pipeline, caller->number + run % 2, run >= RUNS / 2);
    wf_pipeline_free(own);
    return NULL;
}

static bool all_callers_pass(wf_pipeline *shared)
{
    Caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (Caller){.pipeline = shared, .number = i};
        pthread_create(&callers[i].thread, NULL, call, &callers[i]);
    }
    bool passed = true;
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
        passed &= callers[i].passed;
    }
    return passed;
}

static bool eight_threads_compile_their_own(void)
{
    return all_callers_pass(NULL);
}

static bool eight_threads_run_one_pipeline(void)
{
    bool passed = true;
    for (int i = 0; i < SCHEDULE_COUNT; i++) {
        wf_pipeline *pipeline = compile(schedules[i]);
        passed &= pipeline && all_callers_pass(pipeline);
        wf_pipeline_free(pipeline);
    }
    return passed;
}

int main(void)
{
    for (int threads = 1; threads <= 3; threads += 2) {
        wf_set_thread_count(threads);
        TAP_CHECK(eight_threads_compile_their_own, threads);
        TAP_CHECK(eight_threads_run_one_pipeline, threads);
    }
    tap_finish();
    return 0;
}
