/* async runs a producer beside its consumer, and memoize keeps one from run to run. */
#include "check.h"

static int entries_computed;

static int32_t costly_entry(int32_t i, int32_t gain)
{
    entries_computed++;
    return i * gain;
}

static wf_pipeline *compile_pipeline(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_param *gain = wf_param_new(wf, "gain", WF_I32), *lift = wf_param_new(wf, "lift", WF_I32);
    wf_function *entry = wf_function_new(wf, "costly_entry", costly_entry, WF_I32, WF_I32, WF_I32);

    wf_func *table = wf_func_new(wf, "table"), *rows = wf_func_new(wf, "rows"), *result = wf_func_new(wf, "result");
    wf_define(wf_at(table, x), wf_call(entry, x, gain));
    wf_define(wf_at(rows, x, y), wf_add(wf_at(table, x), y));
    wf_define(wf_at(result, x, y), wf_add(wf_at(rows, x, y), wf_at(rows, x, wf_add(y, 1)), lift));

    /* The table is kept under its bounds and the Params that it uses: gain, but not lift. */
    wf_memoize(wf_compute_root(table));

    /* A sliding window on a thread of its own. The fold is the queue between the two, so the producer can get six rows
     * ahead of the two in use. For tiles that share no values, wf_hoist_storage with wf_ring_buffer does that job. */
    wf_store_root(wf_compute_at(rows, result, y));
    wf_async(wf_fold_storage(rows, y, 8));

    wf_pipeline *pipeline = wf_compile(wf, "host", result);
    wf_context_free(wf);
    return pipeline;
}

/* How many entries of the table one run computes. */
static int work_of(wf_pipeline *pipeline, int gain, int lift)
{
    wf_buffer *out = wf_buffer_new(WF_I32, 16, 40);
    entries_computed = 0;
    CHECK(wf_run(pipeline, gain, lift, out) == WF_OK);
    for (int y = 0; y < 40; y++)
        CHECK(AT(int32_t, out, 5, y) == 2 * (5 * gain + y) + 1 + lift);
    wf_buffer_free(out);
    return entries_computed;
}

int main(void)
{
    wf_pipeline *pipeline = compile_pipeline();
    CHECK(pipeline);
    CHECK(work_of(pipeline, 3, 0) == 16);
    CHECK(work_of(pipeline, 3, 100) == 0);
    CHECK(work_of(pipeline, 4, 100) == 16);

    /* The cache is bounded by wf_memo_set_limit, and can be emptied. */
    wf_memo_clear();
    CHECK(work_of(pipeline, 3, 0) == 16);
    wf_pipeline_free(pipeline);
    return 0;
}
