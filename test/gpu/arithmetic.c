/* A kernel has its device's arithmetic, whatever the host beside it has. */
#include "gpu/texts.h"

#include <math.h>

TestSuite(arithmetic, .fini = close_device);

static const char *beside(const char *cpu)
{
    static char target[64];
    snprintf(target, sizeof target, "%s-%s-verify", cpu, test_target());
    return target;
}

static char *device_code(const char *cpu, const char *text)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, text);
    char *shown = wf_show_array(wf, beside(cpu), WF_LISTING_DEVICE, NULL, 0);
    cr_assert_not_null(shown, "%s", wf_last_error());
    wf_context_free(wf);
    return shown;
}

Test(arithmetic, kernels_are_the_same_beside_every_host)
{
    static const char text[] = "var x; input a(x): u8; input b(x): f32;"
                               "let bytes = i32(a(x)) * 3 + i32(a(x + 1)) * 5 + i32(a(x + 2) >> 2) * i32(a(x + 3));"
                               "out(x) = sin(b(x)) + lerp(b(x + 1), b(x + 2), b(x + 3)) + f32(bytes); output out;"
                               "out.vectorize(x, 4).gpu_tile(x, tx, 8);";
    static const char *const others[] = {"x86_64-linux-avx2", "x86_64-linux-avx512", "aarch64-linux"};
    char *expected = device_code("x86_64-linux", text);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        char *shown = device_code(others[i], text);
        cr_expect(strcmp(shown, expected) == 0, "they differ beside %s", others[i]);
        free(shown);
    }
    free(expected);
}

#ifdef __x86_64__
/* Hoisting gives the host what rests on `p` alone, and this one has no FMA. */
Test(arithmetic, what_the_host_computes_for_a_kernel_keeps_its_digits)
{
    enum { COUNT = 16, FUNCTIONS = 4, RUNS = 32 };
    static const char text[] = "var x, y; param p: f32; let v = p * 4096 + f32(x);"
                               "out(x, y) = mux(y, sin(p * 4096), sin(v), pow(p, 17 * x), pow(v, p)); output out;"
                               "out.bound(y, 0, 4).reorder(y, x).unroll(y).gpu_tile(x, tx, 8);";
    wf_pipeline *pipeline = build_in(wf_context_new(), beside("x86_64-linux"), text);
    wf_buffer *out = wf_buffer_new(WF_F32, COUNT, FUNCTIONS);
    for (int run = 0; run < RUNS; run++) {
        float given = 1.41F - (float)run / 777;
        ASSERT_OK(wf_run(pipeline, given, out));
        const float *got = wf_buffer_const_data(out);
        for (int x = 0; x < COUNT; x++) {
            double p = given, v = p * 4096 + x, right[FUNCTIONS] = {sin(p * 4096), sin(v), pow(p, 17 * x), pow(v, p)};
            for (int y = 0; y < FUNCTIONS; y++)
                cr_assert_leq(fabs(got[y * COUNT + x] / right[y] - 1), 0x1p-22, "function %d of %a and %d", y, p, x);
        }
    }
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
}
#endif
