/* Who owns what, and for how long. */
#include "pipelines/rig.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

Test(lifetimes, a_pipeline_outlives_its_context_and_ignores_later_changes)
{
    wf_context *context = wf_context_new();
    wf_parse(context, "input src(x): i32; param lift: i32; f(x) = src(x) + lift; g(x) = f(x) * 2; output g;");
    wf_pipeline *before = wf_compile_array(context, "host", NULL, 0);
    wf_pipeline *evaluated = wf_compile_array(context, "interp", NULL, 0);
    wf_parse(context, "g(x) += 1; f.compute_root().vectorize(x, 4);");
    wf_pipeline *after = wf_compile_array(context, "host", NULL, 0);
    wf_context_free(context);

    /* These strides get their code only now. */
    int32_t values[] = {1, 0, 2, 0, 3};
    wf_buffer *in = wf_buffer_wrap(values + 4, WF_I32, 1, &(wf_dimension){0, 3, -2});
    wf_buffer *out = wf_buffer_new(WF_I32, 3), *wide = wf_buffer_new(WF_I32, 4);
    wf_pipeline *const pipelines[] = {before, evaluated, after};
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(wf_run(pipelines[i], in, 10 * i, out));
        cr_expect_eq(AT(int32_t, out, 0), (3 + 10 * i) * 2 + (pipelines[i] == after));
        cr_expect_str_eq(wf_pipeline_parameter(pipelines[i], 1)->name, "lift");
        EXPECT_ERROR(wf_run(pipelines[i], in, 0, wide), WF_ERROR_BOUNDS, "src");
        wf_pipeline_free(pipelines[i]);
    }
    wf_buffer_free(wide);
    wf_buffer_free(out);
    wf_buffer_free(in);
}

Test(lifetimes, any_allocation_may_fail)
{
    wf_pipeline *pipeline = build("table(x) = x * x; a(x, y) = table(x) + y; b(x, y) = {a(x, y), a(x, y + 1)};"
                                  "c(x, y) = b(x, y)[0] + b(x, y + 1)[1]; g(x, y) = c(x, y) + c(x + 1, y); output g;"
                                  "g.split(y, strip, y, 4).parallel(strip); table.compute_root().memoize();"
                                  "a.compute_root().store_in(heap).async(); c.compute_at(g, y).store_in(heap);"
                                  "b.store_at(g, strip).compute_at(g, y).store_in(heap).async();");
    wf_buffer *out = wf_buffer_new(WF_I32, 50, 12);
    int failing = 1;
    for (;; failing++) {
        watch_memory(failing);
        wf_status status = wf_run(pipeline, out);
        wf_memo_clear();
        cr_assert_eq(ledger.live, 0, "after allocation %d failed", failing);
        if (ledger.calls < failing) {
            ASSERT_OK(status);
            break;
        }
        EXPECT_ERROR(status, WF_ERROR_MEMORY, "bytes");
    }
    cr_expect_gt(failing, 4);
    cr_expect_eq(AT(int32_t, out, 2, 3), 2 * (4 + 9) + 4 * 3 + 4);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}

/* The bytes of the process's executable mappings, and how many mappings it has of any kind. */
static size_t mapped_code(int *mappings)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert_not_null(maps);
    size_t bytes = 0;
    *mappings = 0;
    for (char line[8192]; fgets(line, sizeof line, maps); ++*mappings) {
        char *rest;
        size_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        bytes += rest[3] == 'x' ? end - start : 0;
    }
    fclose(maps);
    return bytes;
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void compile_run_and_free(int first, int count)
{
    for (int round = first; round < first + count; round++) {
        wf_context *context = wf_context_new();
        wf_parsef(context, "f() = %d; g() = f() + 1; output g; f.compute_root().store_in(heap);", round);
        wf_pipeline *pipeline = build_in(context, "host", "");
        wf_buffer *out = wf_buffer_new_array(WF_I32, 0, NULL);
        if (wf_run(pipeline, out) != WF_OK || *(int32_t *)wf_buffer_data(out) != round + 1)
            cr_assert_fail("round %d: %s", round, wf_last_error());
        wf_buffer_free(out);
        wf_pipeline_free(pipeline);
    }
}

Test(lifetimes, memory_is_flat_over_a_thousand_rounds)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer replaces malloc, and finds leaks by itself");
#endif
    enum { WARM_UP = 100, ROUNDS = 1000, BYTES_A_ROUND = 32 };
    int mappings_before, mappings_after;
    wf_cache_set_limit(0); /* so that every round compiles, and none leaves a file */
    compile_run_and_free(0, WARM_UP);
    size_t code = mapped_code(&mappings_before), heap = heap_in_use();
    compile_run_and_free(WARM_UP, ROUNDS);
    cr_expect_leq(heap_in_use(), heap + ROUNDS * BYTES_A_ROUND, "from %zu bytes to %zu", heap, heap_in_use());
    cr_expect_leq(mapped_code(&mappings_after), code);
    cr_expect_leq(mappings_after, mappings_before + 16);
}
