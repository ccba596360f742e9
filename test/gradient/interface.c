/* What a user sees of gradients: their names, shapes, exact values and refusals. */
#include "pipelines/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/gradient.h>

static wf_context *parsed(const char *text)
{
    wf_context *wf = wf_context_new();
    ASSERT_OK(wf_parse(wf, text));
    return wf;
}

/* Runs text with an f32 input of one dimension, and one such output of the same size. */
static void expect_values(const char *text, const float *given, const float *wanted, int count)
{
    static const char *const targets[] = {"interp", "host-verify-unoptimized"};
    for (int t = 0; t < 2; t++) {
        wf_pipeline *pipeline = build_in(parsed("input v(x): f32; rdom r(0, v.width());"), targets[t], text);
        wf_buffer *in = wf_buffer_new(WF_F32, count), *out = wf_buffer_new_like(in);
        memcpy(wf_buffer_data(in), given, (size_t)count * sizeof *given);
        cr_assert_eq(wf_run(pipeline, in, out), WF_OK, "%s\n%s", wf_last_error(), text);
        for (int i = 0; i < count; i++)
            cr_expect_eq(AT(float, out, i), wanted[i], "%g at %d on %s for %s", AT(float, out, i), i, targets[t], text);
        wf_buffer_free(out);
        wf_buffer_free(in);
        wf_pipeline_free(pipeline);
    }
}

#define FLOATS(...) ((const float[]){__VA_ARGS__})
#define BY_V "output gradient(loss, v);"

Test(values, are_exact_where_finite_differences_cannot_tell)
{
    expect_values("loss() = product(v(r));" BY_V, FLOATS(2, 0, 3, 4), FLOATS(0, 24, 0, 0), 4);
    expect_values("loss() = maximum(v(r));" BY_V, FLOATS(5, 1, 5, 2), FLOATS(0, 0, 1, 0), 4);
    expect_values("loss() = argmax(v(r))[1];" BY_V, FLOATS(5, 1, 5, 2), FLOATS(1, 0, 0, 0), 4);
    expect_values("loss() = sum(abs(v(r)) + 4 * max(v(r), 0));" BY_V, FLOATS(-1, 0, 1), FLOATS(-1, 0, 5), 3);
    expect_values("loss() = sum(floor(v(r)) + i32(v(r)) + f32(v(r) > 1));" BY_V, FLOATS(0.5F, 2.5F), FLOATS(0, 0), 2);
    expect_values("loss() = f32(sum(pow(f64(v(r)), 2) + f16(v(r)) * 3));" BY_V, FLOATS(1, 2), FLOATS(5, 7), 2);
    expect_values("sq(x) = v(x) * v(x); loss() = sum(select(is_nan(v(r)), 0, sq(r)));" BY_V, FLOATS(3, NAN),
                  FLOATS(6, 0), 2);
}

Test(values, of_a_second_derivative_survive_where_the_first_is_0)
{
    expect_values("e(x) = v(x) * v(x) - 4; first() = sum(select(r > 0, pow(e(r), 2), 0)); loss() = sum(gradient(first, "
                  "v)(r));" BY_V,
                  FLOATS(2, 2), FLOATS(0, 32), 2);
}

Test(values, come_from_empty_domains_too)
{
    static const char *const texts[] = {
        "rdom s(1, v.width() - 2); loss() = v(0) + sum(pow(v(s) - v(s - 1), 2));" BY_V,
        "rdom s(1, v.width() - 2); f(x) = v(x); f(s) = f(s - 1) * v(s); loss() = f(0);" BY_V,
        "rdom s(1, v.width() - 2, 0, 2); loss() = v(0); loss() *= v(s.x) + s.y;" BY_V,
        "rdom s(0, 9); s.where(s >= 4 && s < v.width()); loss() = v(0) + sum(pow(v(s), 2));" BY_V,
    };
    for (int i = 0; i < 4; i++)
        expect_values(texts[i], FLOATS(3, 5), FLOATS(1, 0), 2);
}

Test(values, of_a_stage_are_0_outside_what_the_loss_reads)
{
    expect_values("f(x) = v(x) * 2; rdom s(1, 2); loss() = sum(f(s) * f(s)); output gradient(loss, f);",
                  FLOATS(1, 2, 3, 4), FLOATS(0, 8, 12, 0), 4);
}

Test(interface, takes_an_input_as_the_adjoint)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    wf_func *src = wf_input_new(wf, "src", WF_F32, x), *given = wf_input_new(wf, "given", WF_F32, x);
    wf_param *gain = wf_param_new(wf, "gain", WF_F32);
    wf_func *out = wf_func_new(wf, "out");
    wf_define(wf_at(out, x), wf_mul(gain, wf_sub(wf_at(src, wf_add(x, 1)), wf_at(src, x))));
    wf_func *by_src = wf_gradient(out, src, given), *by_gain = wf_gradient(out, gain, given);
    cr_expect_str_eq(wf_func_name(by_src), "d_out_d_src");
    cr_expect_str_eq(wf_func_name(by_gain), "d_out_d_gain");
    cr_expect_eq(wf_gradient(out, src, given), by_src);
    wf_func *from_one_point = wf_gradient(out, src, given, 0, 1);
    cr_expect_str_eq(wf_func_name(from_one_point), "d_out_d_src_2");
    wf_pipeline *pipeline = wf_compile(wf, "host-verify-unoptimized", by_src, by_gain);
    wf_context_free(wf);

    wf_buffer *values = wf_buffer_new(WF_F32, 3), *weights = wf_buffer_new(WF_F32, 2);
    wf_buffer *d_src = wf_buffer_new_like(values), *d_gain = wf_buffer_new_array(WF_F32, 0, NULL);
    memcpy(wf_buffer_data(values), FLOATS(1, 3, 8), 3 * sizeof(float));
    memcpy(wf_buffer_data(weights), FLOATS(10, 100), 2 * sizeof(float));
    ASSERT_OK(wf_run(pipeline, values, weights, 2, d_src, d_gain));
    cr_expect(AT(float, d_src, 0) == -20 && AT(float, d_src, 1) == -180 && AT(float, d_src, 2) == 200);
    cr_expect_eq(AT(float, d_gain, 0), 520);
    wf_buffer *buffers[] = {values, weights, d_src, d_gain};
    for (int i = 0; i < 4; i++)
        wf_buffer_free(buffers[i]);
    wf_pipeline_free(pipeline);
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* The algorithm's text, once the gradient of a sum of f by src has been taken. */
static char *gradient_text(const char *definition, const char *schedule)
{
    wf_context *wf = parsed("input src(x, y): f32; input w(x): f32; rdom k(0, 4); rdom all(0, 64, 0, 64);");
    wf_parsef(wf, "%s; loss() = sum(pow(f(all.x, all.y), 2)); output gradient(loss, src); %s", definition, schedule);
    char *loops = wf_show_array(wf, "host", WF_LISTING_LOOPS, NULL, 0), *text = wf_to_text(wf, WF_TEXT_ALGORITHM);
    cr_assert(loops && text, "%s\n%s", wf_last_error(), definition);
    free(loops);
    wf_context_free(wf);
    return text;
}

Test(shapes, are_gathers_where_the_coordinates_invert)
{
    static const struct {
        const char *definition, *rdom; /* of the one update, if there is any */
    } cases[] = {
        {"f(x, y) = src(x - 1, y) * src(y, 3 - x)", NULL},
        {"f(x, y) = src(2 * x + 1, 3 * y)", NULL},
        {"f(x, y) = maximum(src(4 * x + k, y))", NULL},
        {"func e = constant_exterior(src, 0); f(x, y) = e(x - 1, y + 1)", NULL},
        {"f(x, y) = sum(src(x + k, y) * w(k))", "rdom d_loss_d_src_r0(0, 4);"},
        {"f(x, y) = sum(src(2 * x + k, y) * w(k))", "rdom d_loss_d_src_r0(0, 2);"},
        {"f(x, y) = src(x / 2, y / 3)", "rdom d_loss_d_src_r0(0, 2, 0, 3);"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *text = gradient_text(cases[i].definition,
                                   cases[i].rdom ? "d_loss_d_src.update().vectorize(x, 8).parallel(y);" : "");
        cr_expect_eq(occurrences(text, "rdom d_loss_d_src"), cases[i].rdom != NULL, "%s", text);
        cr_expect(!cases[i].rdom || strstr(text, cases[i].rdom), "%s", text);
        free(text);
    }
}

Test(shapes, scatter_only_the_margins_of_a_boundary_condition)
{
    char *text = gradient_text("func e = mirror_image(src, 0, 64, 0, 64); f(x, y) = e(x - 2, y) + e(x, y + 3)",
                               "d_loss_d_src.vectorize(x, 8).parallel(y); d_loss_d_src.update(1).vectorize(x, 8);");
    cr_expect_eq(occurrences(text, "rdom d_loss_d_src"), 2, "%s", text);
    cr_expect(strstr(text, "rdom d_loss_d_src_r0(-2, 2, 0, 67);") && strstr(text, "rdom d_loss_d_src_r1(64, 3);"), "%s",
              text);
    free(text);
}

Test(shapes, do_not_read_the_values_of_a_sum)
{
    wf_context *wf =
        parsed("input v(x): f32; rdom r(0, 8); f(x) = v(x) + v(x + 1); loss() = sum(f(r) - f(r + 2));" BY_V);
    wf_pipeline *pipeline = wf_compile_array(wf, "interp", NULL, 0);
    wf_buffer *nothing = wf_buffer_new(WF_F32, 0), *out = wf_buffer_new(WF_F32, 11);
    ASSERT_OK(wf_run(pipeline, nothing, out));
    cr_expect(AT(float, out, 1) == 2 && AT(float, out, 5) == 0 && AT(float, out, 10) == -1);
    wf_buffer_free(out);
    wf_buffer_free(nothing);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
}

Test(shapes, grow_in_step_with_the_pipeline)
{
    enum { DEPTH = 300 };
    wf_context *wf = parsed("input v(x): f32; let e = v(x);");
    for (int i = 0; i < DEPTH; i++)
        wf_parse(wf, "let e = select(e > 0, sin(e) * e, e);");
    wf_parse(wf, "g0(x) = e;");
    for (int i = 0; i < DEPTH; i++)
        wf_parsef(wf, "g%d(x) = g%d(x - 1) * g%d(x + 1);", i + 1, i, i);
    ASSERT_OK(wf_parsef(wf, "loss() = g%d(0);" BY_V, DEPTH));
    char *text = wf_to_text(wf, WF_TEXT_ALL);
    cr_expect_lt(strlen(text), (size_t)DEPTH * 1500);
    wf_context_free(parsed(text));
    free(text);
    wf_context_free(wf);
}

static wf_status never_filled(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                              wf_buffer *const *outputs)
{
    (void)user, (void)scalars, (void)inputs, (void)outputs;
    return WF_ERROR_REQUIRE;
}

/* The mistake is on the second line, and the gradient is taken on the third. */
static wf_status differentiate(const char *mistake, const char *operands)
{
    wf_context *wf = wf_context_new();
    wf_function_new(wf, "cube_root", cbrtf, WF_F32, WF_F32);
    wf_extern_new(wf, "sorted", &(wf_extern){.fill = never_filled}, WF_F32);
    char text[512];
    snprintf(text, sizeof text,
             "input v(x): f32; input n(x): i32; param p: f32; param k: i32; rdom r(0, 8);\n%s\n"
             "loss() = sum(f(r)); output gradient(%s);",
             mistake, operands);
    wf_status status = wf_parse_named(wf, "t.weft", text, strlen(text));
    wf_context_free(wf);
    return status;
}

#define EXPECT_REFUSAL(mistake, operands, ...) \
    EXPECT_ERROR(differentiate(mistake, operands), WF_ERROR_DEFINITION, __VA_ARGS__)

Test(refusals, name_what_has_no_derivative)
{
    EXPECT_REFUSAL("f(x) = cube_root(v(x));", "loss, v", "t.weft:2:1", "differentiate f:", "cube_root");
    EXPECT_REFUSAL("g(x) = sorted(v); f(x) = g(x);", "loss, v", "t.weft:2:1",
                   "differentiate g:", "extern stage 'sorted'");
    EXPECT_REFUSAL("g(x) = sorted(v, p); f(x) = g(x) * p;", "loss, p", "t.weft:2:1", "extern stage");
    EXPECT_REFUSAL("f(x) = reinterpret(f32, reinterpret(i32, v(x)) & 0x7fffffff);", "loss, v", "t.weft:2:1",
                   "reinterpret");
    EXPECT_REFUSAL("g(x) = reinterpret(u32, v(x)); h(x) = g(x) >> 1; f(x) = f32(h(x));", "loss, v",
                   "differentiate f:", "reinterpret");
    EXPECT_REFUSAL("f(x) = v(x); f(x) = select(x > 2, p * v(x), undef(f32));", "loss, v", "f.update(0)", "undef");
    EXPECT_REFUSAL("g(x) = p * x; f(x) = g(n(x));", "loss, p", "t.weft:2:1", "differentiate g:", "clamp");
}

Test(refusals, name_what_is_overwritten)
{
    EXPECT_REFUSAL("f(x) = 1.0; f(n(r) % 8) *= v(r);", "loss, v", "t.weft:2:13", "f.update(0)", "overwrite");
    EXPECT_REFUSAL("rdom s(0, 8, 0, 3); f(x) = v(x); f(s.x) = f(s.x - 1) * f(s.x + 1);", "loss, v", "f.update(0)",
                   "overwrite");
    EXPECT_REFUSAL("f(x) = v(x); f(i32(f(r)) % 8) += p;", "loss, p", "f.update(0)", "overwrite");
    EXPECT_REFUSAL("f(x) = v(x); g(x) = f(x); f(x) += g(x);", "loss, v", "reads itself");
}

Test(refusals, spare_what_is_off_the_path)
{
    ASSERT_OK(differentiate("f(x) = cube_root(v(x)) * p;", "loss, p"));
    ASSERT_OK(differentiate("g(x) = sorted(v); f(x) = g(x) * p;", "loss, p"));
    ASSERT_OK(differentiate("g(x) = sorted(v); f(x) = g(x) * p;", "loss, g"));
    ASSERT_OK(differentiate("f(x) = select(cube_root(v(x)) > 1, v(x), 0);", "loss, v"));
    ASSERT_OK(differentiate("f(x) = 1.0; f(n(r) % 8) *= v(r); f(x) *= p;", "loss, p"));
}

Test(refusals, name_a_wrong_operand)
{
    const char *plain = "f(x) = v(x) * n(x) * k; g(x) = f64(x);";
    EXPECT_REFUSAL(plain, "loss, p", "t.weft:3:28", "'loss' does not use 'p'");
    EXPECT_REFUSAL(plain, "loss, n", "'n' holds no floats");
    EXPECT_REFUSAL(plain, "loss, k", "'k' is no float");
    EXPECT_REFUSAL(plain, "loss, v(0)", "an input, a Param or a Func");
    EXPECT_REFUSAL(plain, "f, v", "needs an adjoint");
    EXPECT_REFUSAL(plain, "f, v, g, 0, 8", "the dimensions and the types of 'f'");
    EXPECT_REFUSAL(plain, "f, v, f", "a min and an extent");
    EXPECT_REFUSAL(plain, "f, v, f, 0, x", "uses a Var");
    EXPECT_REFUSAL(plain, "loss, v); f(x) += 1; output (f", "'f' has been differentiated");
}

Test(refusals, are_sticky_and_have_the_callers_line)
{
    wf_context *wf = parsed("input v(x): f32; f(x) = v(x);");
    cr_expect_null(wf_gradient(wf_func_find(wf, "f"), wf_func_find(wf, "v")));
    cr_expect_null(wf_gradient(wf_func_find(wf, "f"), wf_func_find(wf, "v"), wf_func_find(wf, "v")));
    EXPECT_ERROR(wf_context_status(wf), WF_ERROR_DEFINITION, "interface.c:", "needs an adjoint");
    cr_expect_null(wf_gradient((wf_func *)NULL, (wf_func *)NULL));
    wf_context_free(wf);
}
