/* Traces against what the pipeline's text says that it must load and store. */
#include "pipelines/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char lines[2048];

static void keep_line(void *user, const char *text)
{
    (void)user;
    strncat(lines, text, sizeof lines - strlen(lines) - 1);
}

static void expect_lines(const char *target, const char *text, int width, int height, const char *expected)
{
    wf_pipeline *pipeline = build_in(rig_context(), target, text);
    wf_buffer *out = wf_buffer_new(WF_I32, width, height);
    lines[0] = '\0';
    wf_set_print(keep_line, NULL);
    ASSERT_OK(wf_set_thread_count(1));
    ASSERT_OK(wf_run(pipeline, out));
    cr_expect_str_eq(lines, expected, "%s gives\n%s", text, lines);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

Test(trace, the_feature_reports_everything_in_order)
{
    expect_lines("host-verify-trace",
                 "f(x, y) = {y * 0.5, y > 0}; g(x, y) = i32(f(x, y + 1)[0] * 2); output g;"
                 "g.parallel(y); f.compute_at(g, y);",
                 1, 2,
                 "realize g(0..0, 0..1)\n"
                 "produce g(0..0, 0..1)\n"
                 "realize f(0..0, 1..1) task 0\n"
                 "produce f(0..0, 1..1) task 0\n"
                 "store f(0, 1)[0] = 0.5 task 0\n"
                 "store f(0, 1)[1] = true task 0\n"
                 "load f(0, 1)[0] = 0.5 task 0\n"
                 "store g(0, 0) = 1 task 0\n"
                 "release f(0..0, 1..1) task 0\n"
                 "realize f(0..0, 2..2) task 1\n"
                 "produce f(0..0, 2..2) task 1\n"
                 "store f(0, 2)[0] = 1 task 1\n"
                 "store f(0, 2)[1] = true task 1\n"
                 "load f(0, 2)[0] = 1 task 1\n"
                 "store g(0, 1) = 2 task 1\n"
                 "release f(0..0, 2..2) task 1\n"
                 "join g()\n"
                 "release g(0..0, 0..1)\n");
}

Test(trace, directives_choose_events)
{
#define WINDOW \
    "f(x, y) = y; g(x, y) = f(x, y) + f(x, y + 1); output g; f.store_root().compute_at(g, y).fold_storage(y, 2);"
    expect_lines("host-verify", WINDOW, 1, 2, "");
    expect_lines("host-verify", WINDOW "g.vectorize(x, 2).trace_stores();", 2, 1,
                 "store g(0, 0) = 1\nstore g(1, 0) = 1 lane 1\n");
    expect_lines("host-verify", WINDOW "f.trace_loads();", 1, 1, "load f(0, 0) = 0\nload f(0, 1) = 1\n");
    expect_lines("host-verify", WINDOW "f.trace_realizations();", 1, 2,
                 "realize f(0..0, 0..2 fold 2)\nproduce f(0..0, 0..1)\nproduce f(0..0, 2..2)\n"
                 "release f(0..0, 0..2)\n");
}

Test(trace, a_store_is_reported_where_it_went_though_it_changed_its_own_address)
{
    expect_lines("host-verify", "f(x, y) = 0; f(clamp(f(0, y), 0, 1), y) = 1; output f; f.trace_stores();", 2, 1,
                 "store f(0, 0) = 0\nstore f(1, 0) = 0\nstore f(0, 0) = 1\n");
}

enum { WIDTH = 19, HEIGHT = 11, HALO = 1 };

/* Memory as the events alone tell it. Loads of the input are compared with the input itself. */
typedef struct Replay {
    pthread_mutex_t lock;
    const wf_buffer *input;
    int32_t values[2][HEIGHT + 2 * HALO][WIDTH];
    int loads, wrong_loads, realizations;
} Replay;

static void replay(void *user, const wf_trace_event *event)
{
    Replay *state = user;
    pthread_mutex_lock(&state->lock);
    state->realizations += (event->kind == WF_TRACE_REALIZE) - (event->kind == WF_TRACE_RELEASE);
    if (event->kind <= WF_TRACE_STORE) {
        const int32_t *at = event->region.min;
        int32_t *cell = &state->values[strcmp(event->func, "g") == 0][at[1] + HALO][at[0]];
        bool is_input = strcmp(event->func, "src") == 0;
        if (event->kind == WF_TRACE_STORE)
            *cell = event->value.i32;
        else
            state->loads++;
        state->wrong_loads += is_input
                                  ? event->type != WF_U8 ||
                                        event->value.u64 != *(const uint8_t *)wf_buffer_const_element(state->input, at)
                                  : event->value.i32 != *cell;
    }
    pthread_mutex_unlock(&state->lock);
}

Test(trace, replaying_the_stores_gives_the_output_under_any_schedule)
{
    static const char *const schedules[] = {
        "f.compute_root().vectorize(x, 8); g.parallel(y).update().vectorize(x, 4);",
        "g.update().split(y, s, y, 4).parallel(s).vectorize(x, 8); f.store_at(g, s).compute_at(g, y);",
        "f.store_root().compute_at(g, y).fold_storage(y, 8).async();",
        "g.update().split(x, x, xi, 4).vectorize(xi); f.compute_at(g, xi);",
    };
    wf_buffer *in = wf_buffer_new(WF_U8, WIDTH, HEIGHT), *out = wf_buffer_new(WF_I32, WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        ((uint8_t *)wf_buffer_data(in))[i] = (uint8_t)(i * 37);
    for (size_t i = 0; i < sizeof schedules / sizeof *schedules; i++) {
        wf_context *context = wf_context_new();
        wf_parse(context, "input src(x, y): u8; func edge = repeat_edge(src); f(x, y) = i32(edge(x, y)) * 3;"
                          "rdom r(-1, 3); g(x, y) = x; g(x, y) += f(x, y + r); output g;");
        wf_pipeline *pipeline = build_in(context, "host-verify-unoptimized-trace", schedules[i]);
        Replay state = {PTHREAD_MUTEX_INITIALIZER, in, {{{0}}}, 0, 0, 0};
        wf_set_trace(replay, &state);
        ASSERT_OK(wf_run(pipeline, in, out));
        cr_expect(state.loads > 6 * WIDTH * HEIGHT && !state.wrong_loads && !state.realizations, "%s", schedules[i]);
        cr_expect_arr_eq(state.values[1][HALO], wf_buffer_data(out), sizeof(int32_t[HEIGHT][WIDTH]));
        cr_expect_eq(AT(int32_t, out, 1, 0), 1 + 3 * (37 + 37 + (uint8_t)(20 * 37)));
        wf_pipeline_free(pipeline);
    }
    wf_buffer_free(in);
    wf_buffer_free(out);
}

Test(trace, what_has_no_events_is_refused)
{
#define PAIR "input src(x): i32; f(x) = src(x); g(x) = f(x); output g;"
    cr_expect_null(attempt(rig_context(), "host", PAIR "f.trace_stores();"));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_SCHEDULE, "case.weft:1:", "traces f", "inlined");
    cr_expect_null(attempt(rig_context(), "host", PAIR "src.trace_stores();"));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_SCHEDULE, "an input");
    cr_expect_null(attempt(rig_context(), "cuda", PAIR "src.trace_loads(); g.gpu_tile(x, xi, 8);"));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_SCHEDULE, "src", "GPU");
}

Test(trace, directives_survive_as_text)
{
    wf_context *context = wf_context_new();
    wf_parse(context, PAIR);
    wf_trace_loads(wf_func_find(context, "src"));
    wf_trace_realizations(wf_trace_stores(wf_func_find(context, "g")));
    char *text = wf_to_text(context, WF_TEXT_SCHEDULE);
    cr_expect_str_eq(text, "src.trace_loads();\ng.trace_stores().trace_realizations();\n");
    free(text);
    wf_context_free(context);
}
