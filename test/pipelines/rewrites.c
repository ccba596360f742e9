/* Loops that the passes reshape most, against the reference evaluator. */
#include "pipelines/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOISE "noise(x, y) = u8(random_int()); noise.compute_root();"

/* At a size with tails, and at one that is narrower than a vector. */
static void expect_right(const char *text)
{
    observe(text, 77, 21);
    observe(text, 3, 2);
}

/* For what takes several passes, or the back end. test/passes has each pass by itself. */
static void expect_rewritten(const char *text, wf_listing kind, const char *words)
{
    wf_context *context = rig_context();
    ASSERT_OK(wf_parse(context, text));
    char *listing = wf_show_array(context, "x86_64-linux-avx2", kind, NULL, 0);
    cr_assert_not_null(listing, "%s", wf_last_error());
    cr_expect_not_null(strstr(listing, words), "no '%s' for: %s", words, text);
    free(listing);
    wf_context_free(context);
    expect_right(text);
}

Test(scans, carry_their_last_value)
{
    static const char *const schedules[] = {"", "f.update().reorder(y, r).vectorize(y, 8);",
                                            "f.update().split(y, yo, y, 8).vectorize(y, 4).unroll(y).reorder(y, r);"};
    for (int i = 0; i < 3; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 NOISE "rdom r(1, 60); f(x, y) = i32(noise(x, y)); f(r, y) = f(r - 1, y) / 2 + f(r, y);"
                       "g(x, y) = f(x, y); output g; %s",
                 schedules[i]);
        expect_right(text);
    }
}

Test(scans, run_backwards_and_in_tuples)
{
    expect_right(NOISE "rdom r(1, 20); f(x, y) = {i32(noise(x, y)), 1};"
                       "f(x, 20 - r) = {f(x, 21 - r)[1] + f(x, 20 - r)[0], f(x, 21 - r)[0] % 7};"
                       "g(x, y) = f(x, y)[0] * 9 + f(x, y)[1]; output g; f.update().vectorize(x, 8).reorder(r, x);");
}

Test(sums, of_a_stencil_narrow_to_their_range)
{
    expect_rewritten(NOISE "rdom r(-1, 3, -1, 3); g(x, y) = sum(i32(noise(x + r.x, y + r.y))) / 9; output g;"
                           "g.vectorize(x, 16);",
                     WF_LISTING_ASM, "vpmulhuw");
}

Test(sums, take_their_products_in_pairs)
{
    static const char *const terms[] = {"i32(noise(x + r, y)) * i8(noise(r, 0))",
                                        "i32(i16(noise(2 * x + r, y)) * i8(noise(r, 0)))",
                                        "i32(i16(noise(x, y + r)) * -128 - 128) * (i16(noise(x + r, y)) * -128 - 128)"};
    for (int i = 0; i < 3; i++) {
        for (int taps = 3; taps <= 21; taps += 18) {
            char text[512];
            snprintf(text, sizeof text, NOISE "rdom r(0, %d); g(x, y) = sum(%s); output g; g.vectorize(x, %d);", taps,
                     terms[i], 8 << i);
            expect_rewritten(text, WF_LISTING_ASM, "vpmaddwd");
        }
    }
}

Test(stencils, keep_their_shape_and_their_edges)
{
    observe(NOISE "func edge = mirror_image(noise, 0, 70, 0, 20); rdom r(-5, 11, -5, 11);"
                  "r.where(r.x * r.x + r.y * r.y <= 25); g(x, y) = sum(i32(edge(x + r.x, y + r.y)) * (r.x + 7));"
                  "output g; g.vectorize(x, 8);",
            77, 21);
}

Test(columns, of_bytes_are_transposed)
{
    expect_rewritten(NOISE "g(x, y) = i32(noise(y, x)); output g; g.tile(x, y, xi, yi, 16, 20).vectorize(xi);",
                     WF_LISTING_ASM, "vpunpck");
}

/* Whatever integer a NaN becomes, the boundary condition must still hold it to the picture. */
Test(coordinates, from_any_float_stay_in_bounds)
{
    static const char *const coordinates[] = {"i32(x * scale)", "i32(floor(sqrt(x - 50.0) * scale))",
                                              "i32_sat(x * scale) + 1", "i32(log(x - 20.0) + scale)"};
    const float scales[] = {0.5f, NAN, INFINITY, -INFINITY, 1e30f, 0};
    wf_buffer *in = wf_buffer_new(WF_U8, 100, 4), *out = wf_buffer_new_like(in);
    memset(wf_buffer_data(in), 7, 400);
    for (int i = 0; i < 4; i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "input src(x, y): u8; param scale: f32; func edge = repeat_edge(src); g(x, y) = edge(%s, y);"
                 "output g; g.vectorize(x, 8);",
                 coordinates[i]);
        wf_pipeline *pipeline = build(text);
        for (int k = 0; k < 6; k++) {
            ASSERT_OK(wf_run(pipeline, in, scales[k], out));
            cr_expect(same_bytes(in, out), "%s with %g", coordinates[i], scales[k]);
        }
        wf_pipeline_free(pipeline);
    }
    wf_buffer_free(in);
    wf_buffer_free(out);
}

Test(coordinates, may_pass_through_infinity)
{
    observe("f(x, y) = 3 * x + y; g(x, y) = f(clamp(i32_sat(x * exp(x * 9.0)), -3, 40), y); output g;"
            "g.tile(x, y, xi, yi, 16, 4).vectorize(xi, 8); f.compute_at(g, x);",
            40, 9);
}

Test(mirrors, are_read_densely_away_from_the_edges)
{
    expect_rewritten(NOISE
                     "func edge = mirror_image(noise, 0, 70, 0, 20); g(x, y) = i32(edge(x - 1, y)) + edge(x + 1, y);"
                     "output g; g.vectorize(x, 8);",
                     WF_LISTING_IR, "noise[ramp_i64x8(");
}

Test(mirrors, need_only_the_neighbourhood_of_a_part)
{
    wf_pipeline *pipeline = build("input src(x): u8; func edge = mirror_interior(src);"
                                  "g(x) = edge(x - 3) + edge(x + 3); output g;");
    wf_buffer *in = wf_buffer_new(WF_U8, 100);
    for (int first = 0; first <= 90; first += 45) {
        wf_buffer *part = wf_buffer_crop(in, 0, first, 10);
        wf_region regions[2];
        ASSERT_OK(wf_query_bounds(pipeline, regions, in, part));
        cr_expect_eq(regions[0].min[0], first ? first - 3 : 0);
        cr_expect_eq(regions[0].extent[0], first == 45 ? 16 : 13);
        wf_buffer_free(part);
    }
    wf_buffer_free(in);
    wf_pipeline_free(pipeline);
}

Test(blocks, are_read_densely_where_vectors_are_aligned)
{
    for (int offset = 0; offset <= 3; offset += 3) {
        char text[256];
        snprintf(text, sizeof text,
                 NOISE "g(x, y) = i32(noise((x + %d) %% 16, (x + %d) / 16 + y)) + noise((x + 1) %% 16, y); output g;"
                       "g.vectorize(x, 8);",
                 offset, offset);
        expect_right(text);
    }
}

Test(short_loops, stay_loops_when_their_arithmetic_is_long_though_it_reads_nothing)
{
    expect_right("wave(x, y, k) = select(x > y, sin(f32(x * k)), cos(f32(x + y + k)));"
                 "g(x, y) = i32(wave(x, y, 0) > wave(x, y, 15)); output g;"
                 "g.vectorize(x, 8); wave.compute_at(g, x).vectorize(x, 8);");
    expect_rewritten("var x, y, k; let a = u16(x + y + k); let b = (a * a ^ a >> 3) * 7 + (a | 5) * 11;"
                     "let c = (b * b ^ b >> 5) * 13 + (b | 9) * a; let d = (c * c ^ c >> 7) * 17 + (c | 3) * b;"
                     "mix(x, y, k) = i32(d); g(x, y) = mix(x, y, 0) + mix(x, y, 15); output g;"
                     "g.vectorize(x, 8); mix.compute_at(g, x).vectorize(x, 8);",
                     WF_LISTING_IR, "for mix.k in 0 .. 15");
}

Test(folds, get_vectors_however_they_are_spelt)
{
    static const char *const updates[] = {
        "max(f(y), a(r, y))",
        "select(a(r, y) > f(y), a(r, y), f(y))",
        "select(f(y) <= a(r, y), f(y), a(r, y))",
        "select(a(r, y) > 9, f(y) + a(r, y), f(y))",
        "a(r, y) - (r - f(y))",
        "select(r % 3 == 0, f(y), min(a(r, y), min(f(y), 77)))",
        "(f(y) ^ a(r, y)) ^ r",
    };
    for (size_t i = 0; i < sizeof updates / sizeof *updates; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "a(x, y) = random_int() %% 1000; a.compute_root(); rdom r(0, 70); f(y) = 500; f(y) = %s;"
                 "g(x, y) = f(y); output g; f.compute_root().update().atomic().vectorize(r, 16);",
                 updates[i]);
        expect_rewritten(text, WF_LISTING_IR, "reduce(");
    }
}

Test(folds, that_race_go_on_ignoring_a_nan)
{
    static const char *const updates[] = {"select(a(r) > f(r % 2), a(r), f(r % 2))", "max(a(r), f(r % 2))",
                                          "max(a(r + 1), max(a(r), f(r % 2)))"};
    for (size_t i = 0; i < sizeof updates / sizeof *updates; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "a(x) = sqrt(f32(x * 7 %% 11 - 3)); rdom r(0, 45); f(x) = 0.0; f(r %% 2) = %s;"
                 "g(x, y) = reinterpret(i32, f(x)); output g; f.compute_root().update().atomic().parallel(r);",
                 updates[i]);
        observe(text, 2, 1);
    }
}
