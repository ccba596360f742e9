#include "pipelines/rig.h"

#include <stdlib.h>
#include <string.h>

Visits visits;
Ledger ledger;

const char *lacking(const char *const *strings)
{
    while (*strings && strstr(wf_last_error(), *strings))
        strings++;
    return *strings;
}

void forget_visits(void)
{
    memset(&visits, 0, sizeof visits);
}

static int32_t visit(int32_t stage, int32_t x, int32_t y)
{
    int turn = visits.total++;
    if (turn < VISIT_LOG)
        visits.order[turn] = (char)('0' + stage);
    visits.of_stage[stage]++;
    visits.repeats += atomic_exchange(&visits.seen[stage][(uint32_t)y % VISIT_SPAN][(uint32_t)x % VISIT_SPAN], true);
    return (int32_t)(((uint32_t)x * 7919 + (uint32_t)y * 104729 + (uint32_t)stage) % 1009);
}

static void *allocate(void *user, size_t bytes)
{
    (void)user;
    if (++ledger.calls == ledger.failing)
        return NULL;
    for (size_t largest = ledger.largest; largest < bytes;)
        atomic_compare_exchange_weak(&ledger.largest, &largest, bytes);
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
    ledger.live++;
    return memset(memory, 0xA5, bytes);
}

static void release(void *user, void *memory, size_t bytes)
{
    (void)user, (void)bytes;
    ledger.live--;
    free(memory);
}

void watch_memory(int failing)
{
    ledger = (Ledger){.failing = failing};
    wf_set_allocator(&(wf_allocator){.allocate = allocate, .release = release});
}

wf_context *rig_context(void)
{
    wf_context *context = wf_context_new();
    wf_function_new(context, "visit", visit, WF_I32, WF_I32, WF_I32, WF_I32);
    return context;
}

wf_pipeline *attempt(wf_context *context, const char *target, const char *text)
{
    wf_parse_named(context, "case.weft", text, strlen(text));
    wf_pipeline *pipeline = wf_compile_array(context, target, NULL, 0);
    wf_context_free(context);
    return pipeline;
}

wf_pipeline *build_in(wf_context *context, const char *target, const char *text)
{
    wf_pipeline *pipeline = attempt(context, target, text);
    cr_assert_not_null(pipeline, "%s\n%s", wf_last_error(), text);
    return pipeline;
}

wf_pipeline *build(const char *text)
{
    return build_in(rig_context(), "host-verify", text);
}

bool same_bytes(const wf_buffer *a, const wf_buffer *b)
{
    size_t bytes = wf_type_size(wf_buffer_type(a));
    for (int d = 0; d < wf_buffer_rank(a); d++)
        bytes *= (size_t)wf_buffer_extent(a, d);
    return bytes == 0 || memcmp(wf_buffer_const_data(a), wf_buffer_const_data(b), bytes) == 0;
}

void observe(const char *text, int width, int height)
{
    wf_pipeline *reference = build_in(rig_context(), "interp", text), *compiled = build(text);
    wf_buffer *want = wf_buffer_new(WF_I32, width, height), *got = wf_buffer_new_like(want);
    ASSERT_OK(wf_run(reference, want));
    forget_visits();
    watch_memory(0);
    ASSERT_OK(wf_run(compiled, got));
    wf_set_allocator(NULL);
    cr_expect(same_bytes(got, want), "wrong at %dx%d: %s", width, height, text);
    cr_expect_eq(ledger.live, 0);
    wf_buffer_free(got);
    wf_buffer_free(want);
    wf_pipeline_free(compiled);
    wf_pipeline_free(reference);
}
