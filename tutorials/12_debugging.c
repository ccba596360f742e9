/* Debugging: errors, print, require, tracing, listings and the reference evaluator. */
#include "check.h"

#include <string.h>

/* A context keeps its first error, with your file and line, and ignores the calls after it. */
static void make_a_mistake(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, x), wf_add(wf_u8(x), 300)); /* 300 is no u8 */
    wf_vectorize(f, x, 8);
    CHECK(!wf_compile(wf, "host", f) && wf_last_status() == WF_ERROR_DEFINITION);
    CHECK(strstr(wf_last_error(), "12_debugging.c:"));
    puts(wf_last_error());
    wf_context_free(wf);
}

/* What pipelines print goes to standard error, or to a hook like this. */
static void count_lines(void *lines, const char *text)
{
    ++*(int *)lines;
    fputs(text, stdout);
}

static void run_on(const char *target, wf_func *func)
{
    wf_pipeline *pipeline = wf_compile(wf_context_of(func), target, func);
    wf_buffer *out = wf_buffer_new(WF_I32, 4);
    int lines = 0;
    wf_set_print(count_lines, &lines);
    CHECK(pipeline && wf_run(pipeline, 5, out) == WF_OK);
    CHECK(AT(int32_t, out, 3) == 14 && lines == 4);

    CHECK(wf_run(pipeline, -5, out) == WF_ERROR_REQUIRE && strstr(wf_last_error(), "-5"));
    puts(wf_last_error());
    wf_set_print(NULL, NULL);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

/* Traced events go to standard error too, or to a hook like this. */
static void add_stores(void *sum, const wf_trace_event *event)
{
    if (event->kind == WF_TRACE_STORE)
        *(int *)sum += event->value.i32;
}

/* The directives trace one Func. The target "host-trace" traces them all. */
static void watch_stores(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "square(x) = x * x; step(x) = square(x + 1) - square(x); output step;");
    wf_trace_stores(wf_compute_root(wf_func_find(wf, "square")));
    wf_pipeline *pipeline = wf_compile_array(wf, "host", NULL, 0);
    wf_buffer *out = wf_buffer_new(WF_I32, 3);
    int sum = 0;
    wf_set_trace(add_stores, &sum);
    CHECK(wf_run(pipeline, out) == WF_OK && sum == 0 + 1 + 4 + 9);
    wf_set_trace(NULL, NULL);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
}

int main(void)
{
    make_a_mistake();
    watch_stores();

    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    wf_param *lift = wf_param_new(wf, "lift", WF_I32);

    /* Both of these give a value, and so fit anywhere in an expression. One prints it; the other can end the run. */
    wf_expr square = wf_print(wf_mul(x, x), "is the square of", x);
    wf_expr checked = wf_require(wf_ge(lift, 0), lift, "lift must not be negative, and is", lift);
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, x), wf_add(square, checked));
    run_on("host", f);

    /* The reference evaluator ignores the schedule and compiles nothing. It is slow, and a second opinion. */
    run_on("interp", f);

    /* Listings show each step down to WF_LISTING_ASM, as `weft show` does for files. */
    char *listing = wf_show(wf, "host", WF_LISTING_IR, f);
    CHECK(listing);
    puts(listing);
    free(listing);
    wf_context_free(wf);
    return 0;
}
