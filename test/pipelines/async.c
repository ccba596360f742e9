/* An async producer runs ahead on another thread, as far as its storage lets it and no further. */
#include "pipelines/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { PLANES = 4, ROWS = 24, SLOTS = 4, PATIENCE_SECONDS = 30 };

#define STAGES "f(x, y, c) = make(x, y, c); g(x, y, c) = take(f(x, y, c), y, c); output g; f.compute_at(g, y).async();"
#define FOLD "f.store_at(g, c).fold_storage(y, 4);"
#define RING "f.hoist_storage(g, c).ring_buffer(4);"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int made[PLANES], taken[PLANES]; /* rows */
    pthread_t producer[PLANES];
    bool gave_up, overran, shared_a_thread;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static int32_t make(int32_t x, int32_t y, int32_t c)
{
    pthread_mutex_lock(&state.lock);
    state.overran |= y >= state.taken[c] + SLOTS;
    state.made[c] = y + 1;
    state.producer[c] = pthread_self();
    pthread_cond_broadcast(&state.changed);
    pthread_mutex_unlock(&state.lock);
    return x + 100 * c + y;
}

/* Goes on only once the producer has filled every slot, which it can do only if it runs meanwhile. */
static int32_t take(int32_t value, int32_t y, int32_t c)
{
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    pthread_mutex_lock(&state.lock);
    while (!state.gave_up && state.made[c] < y + SLOTS && state.made[c] < ROWS)
        state.gave_up |= pthread_cond_timedwait(&state.changed, &state.lock, &deadline) != 0;
    state.shared_a_thread |= pthread_equal(state.producer[c], pthread_self()) != 0;
    state.taken[c] = y + 1;
    pthread_mutex_unlock(&state.lock);
    return value;
}

static void expect_handshakes(const char *text)
{
    wf_context *context = wf_context_new();
    wf_function_new(context, "make", make, WF_I32, WF_I32, WF_I32, WF_I32);
    wf_function_new(context, "take", take, WF_I32, WF_I32, WF_I32, WF_I32);
    wf_pipeline *pipeline = build_in(context, "host-verify", text);
    for (int threads = 1; threads <= 3; threads += 2) {
        wf_set_thread_count(threads);
        memset(state.made, 0, sizeof state.made);
        memset(state.taken, 0, sizeof state.taken);
        wf_buffer *out = wf_buffer_new(WF_I32, 1, ROWS, PLANES);
        ASSERT_OK(wf_run(pipeline, out));
        cr_assert_not(state.gave_up, "the producer did not run ahead with %d threads", threads);
        cr_expect_not(state.overran);
        cr_expect_not(state.shared_a_thread);
        for (int i = 0; i < ROWS * PLANES; i++)
            cr_assert_eq(AT(int32_t, out, 0, i % ROWS, i / ROWS), 100 * (i / ROWS) + i % ROWS);
        wf_buffer_free(out);
    }
    wf_pipeline_free(pipeline);
}

Test(async, runs_ahead_through_a_fold)
{
    expect_handshakes(STAGES FOLD);
}

Test(async, runs_ahead_through_a_ring_buffer)
{
    expect_handshakes(STAGES RING);
}

Test(async, runs_ahead_inside_a_parallel_loop)
{
    expect_handshakes(STAGES FOLD "g.parallel(c);");
    expect_handshakes(STAGES RING "g.parallel(c);");
}

Test(async, a_window_still_computes_each_value_once)
{
    observe("f(x, y) = visit(0, x, y); a(x, y) = f(x, y - 1) + f(x, y + 1) + visit(1, x, y);"
            "g(x, y) = a(x, y - 1) + 2 * a(x, y + 1); output g;"
            "f.store_root().compute_at(g, y).fold_storage(y, 5).async();"
            "a.store_root().compute_at(g, y).fold_storage(y, 3).async();",
            9, 40);
    cr_expect(visits.total == 9 * (44 + 42) && visits.repeats == 0, "%d visits", visits.total);
}

static void expect_errors_to_stop_both(const char *schedule)
{
    enum { TALL = 10000, NEVER = -1, BAD_ROW = 9 };
    char text[512];
    snprintf(text, sizeof text,
             "param bad_f: i32; param bad_g: i32; f(x, y, c) = require(y != bad_f, visit(0, x, y), \"producer\");"
             "g(x, y, c) = require(y != bad_g, f(x, y, c) + visit(1, x, y), \"consumer\"); output g;"
             "f.compute_at(g, y).store_in(heap).async(); %s",
             schedule);
    wf_pipeline *pipeline = build(text);
    wf_buffer *out = wf_buffer_new(WF_I32, 1, TALL, PLANES);
    watch_memory(0);
    for (int threads = 1; threads <= 3; threads += 2) {
        wf_set_thread_count(threads);
        forget_visits();
        EXPECT_ERROR(wf_run(pipeline, BAD_ROW, NEVER, out), WF_ERROR_REQUIRE, "producer");
        EXPECT_ERROR(wf_run(pipeline, NEVER, BAD_ROW, out), WF_ERROR_REQUIRE, "consumer");
        cr_expect_leq(visits.total, 4 * PLANES * (BAD_ROW + SLOTS + 1));
        ASSERT_OK(wf_run(pipeline, NEVER, NEVER, out));
        cr_expect(ledger.calls > 0 && ledger.live == 0);
    }
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(async, an_error_on_either_side_stops_both_and_frees_everything)
{
    expect_errors_to_stop_both(FOLD);
    expect_errors_to_stop_both(RING);
    expect_errors_to_stop_both(FOLD "g.parallel(c);");
}
