/* Reading and writing text. */
#include "lang/likeness.h"
#include "program.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static glob_t files_like(const char *pattern)
{
    char path[1024];
    snprintf(path, sizeof path, "%.*s%s", (int)(strrchr(__FILE__, '/') + 1 - __FILE__), __FILE__, pattern);
    glob_t found = {0};
    cr_assert_eq(glob(path, GLOB_BRACE, NULL, &found), 0, "nothing matches %s", path);
    return found;
}

Test(text, conformance_cases_survive_printing)
{
    glob_t files = files_like("../conformance/{core,reductions,storage,pitfalls}/*.weft");
    int accepted = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        wf_context *context = wf_context_new();
        cr_assert_eq(wf_parse_file(context, files.gl_pathv[i]), WF_OK, "%s", wf_last_error());
        Program *program = program_or_null(context, NULL);
        accepted += program != NULL;
        if (program)
            expect_round_trip(context, files.gl_pathv[i]);
        else
            wf_context_free(context);
        program_free(program);
    }
    cr_expect_geq(accepted, 100);
    globfree(&files);
}

Test(text, printed_schedules_load_onto_the_original_algorithm)
{
    glob_t files = files_like("../../apps/pipelines/*.?pu.weft");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char algorithm[1024];
        const char *path = files.gl_pathv[i];
        snprintf(algorithm, sizeof algorithm, "%.*s.weft", (int)(strlen(path) - strlen(".cpu.weft")), path);
        wf_context *context = wf_context_new(), *again = wf_context_new();
        wf_parse_file(context, algorithm);
        wf_parse_file(again, algorithm);
        uint64_t unscheduled = fingerprint(context);
        cr_assert_eq(wf_parse_file(context, path), WF_OK, "%s", wf_last_error());
        char *schedule = wf_to_text(context, WF_TEXT_SCHEDULE);
        wf_parse(again, schedule);
        cr_expect_eq(fingerprint(again), fingerprint(context), "%s", path);
        cr_expect_neq(unscheduled, fingerprint(context), "%s", path);
        free(schedule);
        wf_context_free(again);
        expect_round_trip(context, path);
    }
    globfree(&files);
}

Test(text, awkward_pipelines_survive_printing)
{
    static const char *const texts[] = {
        "f(x) = {0.1, f64(0.1), f16(0.1), -0.0, 1e-45, f64(5e-324), 3.4028235e38, 1.0 / 0, -1.0 / 0, f64(0.0 / 0)};",
        "f(x) = {i64(-9223372036854775808), u64(18446744073709551615), -2147483648, x - -1, - -f32(x), 16777217.0};",
        "f(x) = {i32(1) + i32(2), u8(i32(300)), u8_sat(300), u8(1) << x, x >> u8(1), pow(2, 10), pow(2.0, 0.5)};",
        "f(x) = {x - (x - 1), (x + 1) * 2, x / (x * 2), (x & 1) == 0, !(x < 1 || x > 2) && x != 3, ~(x | 1) ^ x};",
        "f(x) = {widening_mul(u8(x), i8(3)), lerp(u8(x), 4, 0.5), lerp(f64(x), 4, 0.1), mul_shift_right(x, 3, 4)};",
        "f(x) = {select(x > 0, 1, 2), select(x > 0, u8(1), 2), mux(x, 1.5, 2), reinterpret(f32, 1), floor(f16(x))};",
        "f(x) = print(require(x >= 0, x, \"a \\\"b\\\" \\\\ %s\\n\\1\", 1.5), \"größe\", \"\", x > 0);",
        "min(x) = x; stack(x) = wf_min(min(x), 3); f(x) = stack(x); stack.compute_root().store_in(wf_stack);",
        "f(x) = x; var round_up; f.split(x, round_up, e1, 4, wf_round_up).unroll(e1).parallel(round_up);",
        "input input(x): u8; output(x) = input(x); let(x) = output(x); f(x) = let(x); let.compute_root();",
        "rdom r(0, 2); g(x) = sum(r * x); rdom r(0, 3); sum_1(x) = sum(g(r)); f(x) = sum_1(x); f(x) += r;",
        "rdom r(0, 4); rdom s(0, 4); r.where(r < s); f(x) = sum(sum(r, r * s + x)) + sum(s, x);",
        "rdom r(0, 1, 0, 1, 0, 1, 0, 1, 0, 2); f(x) += r[4] + r.w; f.update().unroll(r[4]);",
        "f(x, y) = 0; f(x, x) = 1; g(x) = 0; rdom r(0, 3); f(r, 2) *= 2;",
        "let n = random_float(); rdom r(0, 9); r.where(n < 0.5); f(x) = n + n + random_int(x); f(x) += n * r;",
        "param p: i32 = -1; f(x) = x; f.specialize(p > 0).specialize(p > 9); f.specialize(p > 0).unroll(x, p);",
        "g(x) = x; h(x) = g(x); f(x) = h(x) + g(x); g.in(h).compute_at(h, outermost); g.in().in().compute_root();",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) {
        wf_context *context = context_of_text(texts[i]);
        wf_parse(context, "output f;");
        expect_round_trip(context, texts[i]);
    }
}

Test(text, deep_and_shared_expressions_print_in_linear_size)
{
    wf_context *context = wf_context_new();
    wf_var *x = wf_var_new(context, "x");
    wf_expr shared = wf_u32(x), deep = wf_u32(x);
    for (int i = 0; i < 1000; i++) {
        shared = wf_mul(shared, shared);
        deep = wf_sub(i, wf_bit_not(deep));
    }
    wf_output(wf_define(wf_at(wf_func_new(context, "f"), x), wf_add(shared, deep)));
    char *text = wf_to_text(context, WF_TEXT_ALL);
    cr_expect_lt(strlen(text), 40000);
    free(text);
    expect_round_trip(context, "deep");
}

Test(text, a_schedule_reaches_funcs_that_have_automatic_names)
{
    wf_context *contexts[2];
    for (int i = 0; i < 2; i++) {
        wf_context *context = contexts[i] = context_of_text("input src(x): u8;");
        wf_func *edge = wf_repeat_edge(wf_func_find(context, "src"));
        wf_var *x = wf_func_var(edge, 0);
        wf_output(wf_define(wf_at(wf_func_new(context, NULL), x), wf_at(edge, x)));
        if (i == 0)
            wf_vectorize(wf_compute_root(wf_in(wf_compute_root(edge))), x, 8);
    }
    char *schedule = wf_to_text(contexts[0], WF_TEXT_SCHEDULE);
    wf_parse(contexts[1], schedule);
    cr_expect_eq(fingerprint(contexts[0]), fingerprint(contexts[1]), "%s", schedule);
    free(schedule);
    wf_context_free(contexts[0]);
    wf_context_free(contexts[1]);
}

Test(text, files_read_the_same_however_they_were_saved)
{
    expect_values("\xEF\xBB\xBF// größe 日本語\r\nf(x) =\t/* ✓\r\n */ i64(x) + 1;\r\noutput f;\r\n", 1, 2);
    expect_values("// an old Mac's lines\rf(x) = i64(x);\routput f; // no line break", 0, 1);
    cr_expect_null(program_of("\xEF\xBB\xBF// é\r\n\r\n/* é */ f(x) = y;\r\n"));
    expect_error(WF_ERROR_DEFINITION, "test.weft:3:16: unknown name 'y'",
                 "\n    /* é */ f(x) = y;\n                   ^");
    wf_context *context = wf_context_new();
    cr_expect_eq(wf_parse_named(context, "wide.weft",
                                "\xFF\xFE"
                                "f\0(\0",
                                6),
                 WF_ERROR_SYNTAX);
    expect_error(WF_ERROR_SYNTAX, "wide.weft:1:1:", "UTF-16");
    wf_context_free(context);
}

Test(text, a_file_that_cannot_be_read_is_named)
{
    static const char *const paths[] = {"no such file.weft", "."};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        wf_context *context = wf_context_new();
        cr_expect_eq(wf_parse_file(context, paths[i]), WF_ERROR_FILE);
        expect_error(WF_ERROR_FILE, paths[i]);
        wf_context_free(context);
    }
}

Test(text, every_prefix_of_a_text_is_read_or_refused_with_a_place)
{
    static const char text[] =
        "input a(x): u8; param p: f32 = 1.5e-1f; rdom r(0, 0x4); /* c */ let v = {a(r), -p};\n"
        "f(x) += u8(print(v[0], \"\\\"\\101\") >= 2 && true); f.update(0).unroll(r.x); a.dim(0).set_min(0);";
    for (size_t length = 0; length < sizeof text; length++) {
        char *exact = malloc(length + !length);
        memcpy(exact, text, length);
        wf_context *context = wf_context_new();
        if (wf_parse_named(context, "cut", exact, length) != WF_OK)
            cr_expect_eq(strncmp(wf_last_error(), "cut:", 4), 0, "%s", wf_last_error());
        wf_context_free(context);
        free(exact);
    }
}
