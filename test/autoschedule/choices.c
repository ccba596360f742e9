/* That the schedules have the shapes which an expert's would. The fuzzer checks their results. */
#include "chosen.h"

#include <stdio.h>
#include <stdlib.h>

Test(choices, a_stencil_is_fused_into_parallel_vectorized_strips)
{
    const char *text = chosen(blur_text, DESKTOP, ESTIMATES({.extent = {4000, 3000}}));
    EXPECT_HOLDS(text, ".compute_at(blur, ");
    EXPECT_HOLDS(text, ".vectorize(");
    EXPECT_HOLDS(text, ".parallel(");
    EXPECT_LACKS(text, "compute_root");
}

Test(choices, a_table_is_computed_once)
{
    const char *text = chosen("input src(x, y): u8; param gamma: f32; curve(i) = u8(255 * pow(i / 255.0, gamma));"
                              "out(x, y) = curve(src(x, y)); output out;",
                              DESKTOP, NULL);
    EXPECT_HOLDS(text, "curve.compute_root()");
}

Test(choices, a_product_of_matrices_sums_in_registers)
{
    const char *text = chosen("input a(k, y): f32; input b(x, k): f32; rdom r(0, a.width());"
                              "dot(x, y) += a(r, y) * b(x, r); out(x, y) = dot(x, y); output out;",
                              DESKTOP, ESTIMATES({"a", .extent = {600, 600}}, {.extent = {600, 600}}));
    EXPECT_HOLDS(text, "dot.compute_at(");
    EXPECT_HOLDS(text, "yi, r, ");
    EXPECT_HOLDS(text, ".unroll(yi)");
}

Test(choices, a_random_number_needs_no_seed)
{
    EXPECT_HOLDS(chosen("g(x, y) = random_float() + x; output g;", DESKTOP, NULL), ".parallel(");
}

static const char dot_text[] = "input a(x): f32; rdom r(0, a.width()); out() = sum(a(r) * a(r)); output out;";

Test(choices, a_large_reduction_is_factored_for_threads_and_lanes)
{
    EXPECT_HOLDS(chosen(dot_text, DESKTOP, NULL), ".rfactor(lane, lane, part, part)");
    EXPECT_HOLDS(chosen(dot_text, DESKTOP, NULL), ".parallel(");
    EXPECT_LACKS(chosen(dot_text, DESKTOP, ESTIMATES({"a", .extent = {20}})), "rfactor");
}

Test(choices, strict_floats_are_summed_in_order)
{
    EXPECT_LACKS(chosen(dot_text, DESKTOP "-strict_float", NULL), "rfactor");
}

Test(choices, a_scan_runs_across_its_other_dimension)
{
    const char *text = chosen("input src(x, y): i32; rdom r(1, src.height() - 1);"
                              "out(x, y) = src(x, y); out(x, r) += out(x, r - 1); output out;",
                              DESKTOP, NULL);
    const char *update = strstr(text, "out.update(0)");
    cr_assert_not_null(update, "%s", text);
    EXPECT_HOLDS(update, ".vectorize(xi)");
    EXPECT_LACKS(update, "split(r");
}

Test(choices, packed_pixels_are_unrolled_under_a_condition)
{
    const char *text = chosen(
        "input src(x, y, c): u8; out(x, y, c) = src(x, y, 2 - c); output out;", DESKTOP,
        ESTIMATES({"src", {1920, 1080, 3}, .stride = {3, 5760, 1}}, {"out", {1920, 1080, 3}, .stride = {3, 5760, 1}}));
    EXPECT_HOLDS(text, "out.dim(0).stride() == 3");
    EXPECT_HOLDS(text, ".vectorize(xi).unroll(ci)");
    EXPECT_LACKS(text, "bound");
    EXPECT_LACKS(text, "set_");
}

Test(choices, vectors_suit_the_target)
{
    static const char copy[] = "input src(x, y): f32; out(x, y) = exp(src(x, y)); output out;";
    EXPECT_HOLDS(chosen(copy, DESKTOP, NULL), "split(x, x, xi, 8)");
    EXPECT_HOLDS(chosen(copy, "x86_64-linux-avx512,x86_64-linux", NULL), "split(x, x, xi, 16)");
    EXPECT_HOLDS(chosen(copy, "aarch64-linux", NULL), "split(x, x, xi, 4)");
}

Test(choices, a_gpu_gets_blocks_and_threads)
{
    const char *text = chosen(blur_text, "cuda", NULL);
    EXPECT_HOLDS(text, ".gpu_threads(");
    EXPECT_HOLDS(text, ".gpu_blocks(");
    EXPECT_LACKS(text, "parallel");
}

Test(choices, what_calls_c_stays_on_the_host)
{
    const char *text = chosen("input src(x, y): i32; heavy(x, y) = src(x, y) * src(x + 1, y);"
                              "out(x, y) = visit(0, x, y) + heavy(x, y) + heavy(x, y + 1); output out;",
                              "cuda", NULL);
    EXPECT_LACKS(text, "out.");
}

Test(choices, a_gradient_is_scheduled_like_any_pipeline)
{
    const char *text =
        chosen("input src(x, y): f32; input k(x, y): f32; rdom r(0, 3, 0, 3); rdom all(0, 900, 0, 700);"
               "soft(x, y) = sum(k(r.x, r.y) * src(x + r.x, y + r.y));"
               "loss() = sum(pow(soft(all.x, all.y), 2)); output gradient(loss, k);",
               DESKTOP, ESTIMATES({"src", .extent = {902, 702}}, {"k", .extent = {3, 3}}, {.extent = {3, 3}}));
    EXPECT_HOLDS(text, "d_loss_d_k.update(0).rfactor(");
    EXPECT_HOLDS(text, ".parallel(");
}

/* Inlined whole, it would make 2^40 calls. */
Test(choices, a_deep_chain_does_not_explode)
{
    wf_context *context = wf_context_new();
    wf_parse(context, "input src(x): i32; func g0 = repeat_edge(src);");
    for (int i = 1; i <= 40; i++)
        wf_parsef(context, "g%d(x) = g%d(x * 3 %% 101) + g%d(x * 5 %% 103);", i, i - 1, i - 1);
    wf_func *last = wf_func_find(context, "g40");
    ASSERT_OK(wf_autoschedule(context, "host", ESTIMATES({.extent = {1}}), last));
    char *listing = wf_show(context, "host", WF_LISTING_IR, last);
    cr_assert_not_null(listing, "%s", wf_last_error());
    cr_expect_lt(strlen(listing), 200000);
    free(listing);
    wf_context_free(context);
}

/* Runs a pipeline with one i32 output of that size, and returns how often it visited. */
static int visits_at(const char *text, const wf_autoschedule_options *options, int width, int height)
{
    wf_context *context = completed(text, "host", options);
    wf_pipeline *pipeline = wf_compile_array(context, "host-unoptimized", NULL, 0);
    wf_buffer *out = wf_buffer_new(WF_I32, width, height);
    forget_visits();
    ASSERT_OK(wf_run(pipeline, out));
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(context);
    return visits.total;
}

Test(choices, tiny_estimates_do_not_repeat_a_reduction_for_each_tile)
{
    static const char text[] = "out(x, y) = 0; rdom r(0, out.width(), 0, out.height());"
                               "total() = sum(visit(0, r.x, r.y)); out(x, y) = x + total(); output out;";
    cr_expect_eq(visits_at(text, ESTIMATES({.extent = {2, 2}}), 120, 100), 120 * 100);
}

Test(choices, a_diagonal_read_is_not_stored)
{
    const char *text = chosen("input src(x): f32; both(x, y) = exp(src(x) * src(y));"
                              "out(x) = both(x, x) + both(x + 1, x) + both(x, x + 1) + both(x + 1, x + 1); output out;",
                              DESKTOP, ESTIMATES({.extent = {4}}));
    EXPECT_LACKS(text, "both.compute_root");
}

Test(choices, a_read_and_its_transposition_share_no_tile)
{
    const char *text = chosen("input src(x, y): f32; out(x, y) = src(y, x) + src(x, y); output out;", DESKTOP,
                              ESTIMATES({.extent = {2048, 2048}}));
    EXPECT_LACKS(text, "compute_at");
}

Test(choices, a_func_without_bounds_stays_inline)
{
    const char *text = chosen("input src(x): i32; costly(i) = exp(sin(f32(i)));"
                              "out(x) = costly(src(x)) + costly(src(x + 1)); output out;",
                              DESKTOP, NULL);
    EXPECT_LACKS(text, "costly");
}

/* The box around both places is more than the input has. */
Test(choices, the_given_input_stays_large_enough)
{
    const char *text = chosen("input src(x): f32; costly(x, y) = exp(sin(src(x + y)));"
                              "out(x, y) = costly(x + 9, y) + costly(x, y + 9) + costly(x + 8, y) + costly(x, y + 8);"
                              "output out;",
                              DESKTOP, ESTIMATES({"src", .extent = {2008}}, {.extent = {1000, 1000}}));
    EXPECT_LACKS(text, "costly");
}

static void expect_little_staged(const char *read, double value)
{
    wf_context *context = wf_context_new();
    wf_parsef(context,
              "param k: i32 = 1; param s: f32 = 1; h(x, y) = exp(sqrt(f32(x * y & 15))); var x, y; rdom r(0, 3);"
              "f(x, y) = %s; output f;",
              read);
    ASSERT_OK(wf_autoschedule_array(context, "host", ESTIMATES({.extent = {512, 512}}), NULL, 0));
    wf_pipeline *pipeline = wf_compile_array(context, "host", NULL, 0);
    wf_buffer *result = wf_buffer_new(WF_F32, 512, 512);
    watch_memory(0);
    ASSERT_OK(wf_run(pipeline, (int)value, (float)value, result));
    cr_expect_leq(ledger.largest, (size_t)8 * 512 * 512 * sizeof(float), "%s takes %zu bytes", read, ledger.largest);
    wf_buffer_free(result);
    wf_pipeline_free(pipeline);
    wf_context_free(context);
}

Test(choices, no_param_blows_up_what_is_staged)
{
    static const char *const reads[] = {
        "h(x * k, y * k) + h(x * k + 1, y * k) + h(x * k, y * k + 1) + h(x * k + 1, y * k + 1)",
        "h(i32(x * s), i32(y * s)) + h(i32(x * s) + 1, i32(y * s)) + h(i32(x * s), i32(y * s) + 1)",
        "h(x, y) + h(x + k, y) + h(x, y + k) + h(x + k, y + k)",
        "sum(h(x + r * k, y) + h(x, y + r * k))",
        "sum(h(clamp(x + y * (k - 1) + r, 0, 9999), clamp(y + x * (k - 1), 0, 9999)))",
    };
    for (int i = 0; i < (int)(sizeof reads / sizeof *reads); i++)
        expect_little_staged(reads[i], 3000);
}

Test(choices, no_pole_or_sign_of_a_param_blows_up_what_is_staged)
{
    expect_little_staged("sum(h(i32(x / (2 - s)) + r, i32(y / (2 - s))) + h(i32(x / (2 - s)), i32(y / (2 - s)) + r))",
                         1.9);
    expect_little_staged("sum(h(i32(x * tan(s * 0.785)) + r, i32(y * tan(s * 0.785)) + r))", 1.9);
    expect_little_staged("sum(h(i32(x * exp(-s)) + r, i32(y * exp(-s)) + r))", -2);
}

Test(choices, a_footprint_that_grows_with_its_reads_is_still_staged)
{
    const char *text = chosen("input src(x, y): f32; param n: i32 = 9; func e = repeat_edge(src); rdom r(0, n);"
                              "across(x, y) = sum(e(x + r, y)); f(x, y) = sum(across(x, y + r)); output f;",
                              DESKTOP, NULL);
    cr_expect(strstr(text, "across.") || strstr(text, "sum_1.store"), "%s", text);
}

Test(choices, the_stage_beside_a_specialization_keeps_to_256_threads)
{
    wf_context *context = completed("input src(x, y, c): u8; func e = repeat_edge(src);"
                                    "f(x, y, c) = select(x % 2 == y % 2, e(x / 4, y / 4, c), e(x / 4 + 1, y / 4, c));"
                                    "output f;",
                                    "host-cuda", NULL);
    char *ptx = wf_show_array(context, "host-cuda", WF_LISTING_DEVICE, NULL, 0);
    cr_assert_not_null(ptx, "%s", wf_last_error());
    int kernels = 0;
    for (char *at = ptx; (at = strstr(at, "ntid ")); kernels++) {
        long threads = strtol(at + strlen("ntid "), &at, 10);
        while (*at == ',')
            threads *= strtol(at + 1, &at, 10);
        cr_expect_leq(threads, 256);
    }
    cr_expect_eq(kernels, 2);
    free(ptx);
    wf_context_free(context);
}
