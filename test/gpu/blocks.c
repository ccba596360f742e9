/* Chains of stages in one kernel, which share a block's memory. */
#include "gpu/device.h"

TestSuite(blocks, .fini = close_device);

typedef struct Chain {
    wf_context *wf;
    wf_var *x, *y, *outer, *inner, *tx, *ty;
    wf_func *stages[10];
    int last;
} Chain;

/* Defines and schedules the stages, all but where they are computed and stored. Returns the loop for that. */
typedef wf_var *Builder(Chain *chain);

static wf_expr place(Chain *chain, int stage)
{
    chain->last = stage;
    chain->stages[stage] = wf_func_newf(chain->wf, "s%d", stage);
    return wf_at(chain->stages[stage], chain->x, chain->y);
}

static wf_pipeline *compile_chain(Builder *builder, bool is_shared, const char *target)
{
    wf_context *wf = wf_context_new();
    Chain chain = {.wf = wf,
                   .x = wf_var_new(wf, "x"),
                   .y = wf_var_new(wf, "y"),
                   .outer = wf_var_new(wf, "outer"),
                   .inner = wf_var_new(wf, "inner"),
                   .tx = wf_var_new(wf, "tx"),
                   .ty = wf_var_new(wf, "ty")};
    wf_var *block = builder(&chain);
    for (int i = 0; i < chain.last; i++)
        wf_store_in(wf_compute_at(chain.stages[i], chain.stages[chain.last], block),
                    is_shared ? WF_GPU_SHARED : WF_HEAP);
    wf_pipeline *pipeline = wf_compile(wf, target, chain.stages[chain.last]);
    wf_context_free(wf);
    cr_assert_not_null(pipeline, "%s", wf_last_error());
    return pipeline;
}

static void check_in_both_memories(Builder *builder, int width, int height, int32_t (*expected)(int x, int y))
{
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        wf_pipeline *pipeline = compile_chain(builder, is_shared, test_target());
        wf_type type = wf_pipeline_parameter(pipeline, 0)->type;
        wf_buffer *out = wf_buffer_new(type, width, height);
        ASSERT_OK(wf_run(pipeline, out));
        int wrong = 0;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                wrong += (type == WF_U8 ? AT(uint8_t, out, x, y) : AT(int32_t, out, x, y)) != expected(x, y);
        cr_expect_eq(wrong, 0, "%d are wrong in %s", wrong, is_shared ? "shared memory" : "the heap");
        cr_expect_eq(wf_device_get_counters().launches, 1);
        EXPECT_COPIES(0, 0, 1, width * height * (int)wf_type_size(type));
        wf_buffer_free(out);
        wf_pipeline_free(pipeline);
    }
}

static wf_var *mixed_types(Chain *chain)
{
    static const wf_type types[] = {WF_U8, WF_U32, WF_U16, WF_U16, WF_U32, WF_U8};
    wf_var *x = chain->x, *y = chain->y;
    wf_define(place(chain, 0), wf_u8(wf_add(wf_mul(x, 7), wf_mul(y, y))));
    for (int i = 1; i < 6; i++) {
        wf_func *before = chain->stages[i - 1];
        wf_gpu_threads(before, x, y);
        wf_expr sum = wf_add(wf_at(before, wf_add(x, 1), y), wf_at(before, x, wf_add(y, 1)));
        wf_define(place(chain, i), wf_cast(types[i], sum));
    }
    wf_gpu_tile(chain->stages[5], x, y, chain->tx, chain->ty, 1, 1);
    return x;
}

static int32_t mixed_types_at(int x, int y)
{
    static const int binomials[] = {1, 5, 10, 10, 5, 1};
    int sum = 0;
    for (int down = 0; down < 6; down++)
        sum += binomials[down] * ((x + 5 - down) * 7 + (y + down) * (y + down));
    return sum % 256;
}

Test(blocks, mixed_types)
{
    check_in_both_memories(mixed_types, 11, 7, mixed_types_at);
}

static wf_var *pyramid(Chain *chain)
{
    wf_var *x = chain->x, *y = chain->y;
    wf_define(place(chain, 0), wf_add(wf_mod(x, 1000), y));
    for (int i = 1; i < 10; i++) {
        wf_func *before = chain->stages[i - 1];
        wf_define(place(chain, i), wf_at(before, wf_mul(x, 2), y));
        wf_gpu_threads(wf_split(before, x, chain->outer, chain->inner, 1024 >> i), chain->outer, y);
    }
    wf_gpu_tile(chain->stages[9], x, y, chain->tx, chain->ty, 3, 4);
    return x;
}

static int32_t pyramid_at(int x, int y)
{
    return x * 512 % 1000 + y;
}

Test(blocks, pyramid)
{
    check_in_both_memories(pyramid, 7, 6, pyramid_at);
}

static wf_var *inverted_pyramid(Chain *chain)
{
    wf_var *x = chain->x, *y = chain->y, *tx = chain->tx, *ty = chain->ty;
    wf_define(place(chain, 0), wf_add(x, wf_mul(wf_mod(y, 8), 16)));
    for (int i = 1; i < 6; i++) {
        wf_func *before = chain->stages[i - 1];
        wf_define(place(chain, i), wf_at(before, wf_div(x, 2), y));
        wf_gpu_threads(wf_tile(before, x, y, tx, ty, 4, 4), tx, ty);
    }
    wf_bound(wf_bound(chain->stages[5], x, 0, 128), y, 0, 64);
    wf_gpu_blocks(wf_tile(chain->stages[5], x, y, tx, ty, 64, 64), x, y);
    wf_gpu_threads(wf_tile(chain->stages[5], tx, ty, chain->outer, chain->inner, 16, 16), tx, ty);
    return x;
}

static int32_t inverted_pyramid_at(int x, int y)
{
    return x / 32 + 16 * (y % 8);
}

Test(blocks, inverted_pyramid)
{
    check_in_both_memories(inverted_pyramid, 128, 64, inverted_pyramid_at);
}

static wf_var *growing_allocation(Chain *chain)
{
    wf_var *x = chain->x, *y = chain->y;
    wf_define(place(chain, 0), x);
    for (int i = 1; i < 4; i++) {
        wf_func *before = chain->stages[i - 1];
        wf_define(place(chain, i), wf_add(wf_at(before, x, y), wf_at(before, wf_mul(x, 2), y)));
        wf_gpu_threads(wf_split(before, x, chain->outer, chain->inner, 16), chain->inner);
    }
    wf_gpu_tile(wf_split(chain->stages[3], x, chain->outer, chain->inner, 16), chain->outer, chain->tx, 16);
    return chain->outer;
}

static int32_t growing_allocation_at(int x, int y)
{
    (void)y;
    return 27 * x;
}

Test(blocks, growing_allocation)
{
    check_in_both_memories(growing_allocation, 500, 1, growing_allocation_at);
}

static wf_status run_text(const char *text, int width, int height)
{
    wf_pipeline *pipeline = attempt(wf_context_new(), test_target(), text);
    wf_buffer *out = wf_buffer_new(WF_I32, width, height);
    wf_status status = pipeline ? wf_run(pipeline, out) : wf_last_status();
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return status;
}

Test(blocks, limits_name_the_func_and_the_figures)
{
    EXPECT_ERROR(run_text("wide(x, y) = x; wide.gpu_blocks(y).gpu_threads(x); output wide;", 50000, 1), WF_ERROR_LIMIT,
                 "wide", "50000 threads");
    EXPECT_ERROR(run_text("row(x, y) = x; big(x, y) = row(x, y) + row(x * 2, y); output big;"
                          "big.gpu_blocks(y); row.compute_at(big, y).store_in(gpu_shared);",
                          4000000, 1),
                 WF_ERROR_LIMIT, "big", "bytes of shared memory");
    if (test_api() == WF_CUDA)
        EXPECT_ERROR(run_text("tall(x, y) = x; tall.gpu_blocks(x, y); output tall;", 1, 70000), WF_ERROR_LIMIT, "tall",
                     "70000 blocks along y", "65535");
}
