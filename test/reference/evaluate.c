#include "reference/evaluator.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

Test(evaluate, operations)
{
    static const struct {
        const char *expression;
        int64_t value;
    } cases[] = {
        {"i32(-7) / (x + 2)", -4},
        {"i32(-7) / (x - 2)", 4},
        {"i32(-7) % (x - 2)", 1},
        {"7 / x + 7 % x", 0},
        {"i8(x - 128) / i8(-1)", -128},
        {"(x + 2147483647) + 1", INT32_MIN},
        {"div_round_to_zero(x - 7, 2) * 10 + mod_round_to_zero(x - 7, 2)", -31},
        {"u64(x - 1) / 2", INT64_MAX},
        {"u64(x - 1) > u64(5)", 1},
        {"u8(x + 200) << i8(-3)", 25},
        {"i8(x - 100) >> 2", -25},
        {"abs(i8(x - 128))", 128},
        {"absd(i8(x - 128), i8(127))", 255},
        {"count_leading_zeros(i16(x + 1))", 15},
        {"count_trailing_zeros(u8(x))", 8},
        {"popcount(i8(x - 1))", 8},
        {"saturating_add(i64(x) + 9223372036854775807, i64(1))", INT64_MAX},
        {"saturating_sub(u16(x + 3), u16(4))", 0},
        {"halving_add(i8(x - 3), i8(0)) * 10 + rounding_halving_add(i8(x - 3), i8(0))", -21},
        {"widening_sub(u8(x), u8(255))", -255},
        {"rounding_shift_right(i8(x + 127), u8(1))", 64},
        {"mul_shift_right(u64(x - 1), u64(x - 1), u8(65))", INT64_MAX},
        {"rounding_mul_shift_right(i16(x - 32768), i16(-32768), u8(15))", 32767},
        {"lerp(u8(x), u8(255), u8(128))", 128},
        {"lerp(i8(x - 100), i8(100), 0.25)", -51},
        {"lerp(f32(x), 510.0, u8(51))", 102},
        {"mux(x - 1, 1, 2, 3) * 10 + mux(x + 1, 1, 2, 3)", 32},
        {"clamp(x + 5, x + 9, x + 2)", 9},
        {"pow(u8(x + 3), 7)", 139},
        {"u8_sat(f32(x) / f32(x)) + u8_sat(f32(x) + 300)", 255},
        {"is_nan(min(1.0, f32(x) / f32(x))) && !is_nan(min(f32(x) / f32(x), 1.0))", 1},
        {"round(f32(x) + 2.5) * 10 + round(f32(x) + 3.5)", 24},
        {"(f32(x) - 7) % 4.0", 1},
        {"f16(x + 2048) + f16(1) + f16(1)", 2048},
        {"f32(i64(x) + 0x1000001000000001)", 0x1000002000000000},
        {"reinterpret(u32, reinterpret(f32, x + 0x7f800001))", 0x7f800001},
        {"lanes(u8) + x", 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "f(x) = i64(%s); output f;", cases[i].expression);
        expect_values(text, cases[i].value);
    }
}

Test(evaluate, updates_apply_in_order)
{
    expect_values("rdom r(1, 4); f(x) = i64(x); f(r) += f(r - 1); f(0) = f(9); f(x) *= 2; output f;", 18, 2, 6, 12, 20,
                  10);
    expect_values("rdom r(0, 10); r.where(r != 4); f(x) = i64(0); f(r % 3) += 1; output f;", 4, 2, 3, 0);
    expect_values("rdom r(0, 2, 0, 2); f(x) = i64(x); f(x) = f(x) * 10 + r.x + 2 * r.y; output f;", 123, 10123);
    expect_values("rdom r(0, 0); f(x) = i64(7); f(r) = 1; output f;", 7);
    expect_values("rdom r(0, 4); f(x) = i64(0); r.where(f(0) < 2); f(0) += 1 + 0 * r; output f;", 2);
}

Test(evaluate, a_tuple_update_reads_old_values)
{
    expect_values("rdom r(0, 10); g() = {0, 1}; g() = {g()[1], g()[0] + g()[1] + 0 * r}; f(x) = i64(g()[0]); output f;",
                  55);
}

Test(evaluate, undef_leaves_the_element_alone)
{
    int64_t values[] = {5, 6, 7};
    Program *program = program_of("f(x) = undef(i64); f(x) = select(x == 1, undef(i64), f(x) * 2); output f;");
    cr_assert_eq(run_reference(program, NULL, values, 3), WF_OK);
    cr_expect_arr_eq(values, ((int64_t[]){10, 6, 14}), sizeof values);
    program_free(program);
}

static void *run_long_chain(void *program)
{
    int64_t value = 0;
    return run_reference(program, NULL, &value, 1) == WF_OK && value == 1000 ? program : NULL;
}

Test(evaluate, a_long_chain_of_stencils_runs_on_small_stacks_at_once)
{
    wf_context *context = wf_context_new();
    wf_parse(context, "g0(x) = i64(0);");
    for (int i = 0; i < 1000; i++)
        wf_parsef(context, "g%d(x) = max(g%d(x), g%d(x + 1)) + 1;", i + 1, i, i);
    Program *program = program_in(context, "output g1000;");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        cr_assert_eq(pthread_create(&threads[i], &attributes, run_long_chain, program), 0);
    for (int i = 0; i < 2; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_expect_eq(result, program);
    }
    program_free(program);
}

Test(evaluate, shared_expressions_are_computed_once)
{
    wf_context *context = wf_context_new();
    wf_parse(context, "var x; let e0 = i64(x);");
    for (int i = 0; i < 60; i++)
        wf_parsef(context, "let e%d = e%d + e%d;", i + 1, i, i);
    expect_program_values(program_in(context, "f(x) = e60; output f;"), "doubling", (int64_t[]){0, 1LL << 60}, 2);
}

static void expect_failure(const char *text, wf_status status)
{
    wf_buffer *input = wf_buffer_new(WF_U8, 4);
    int64_t values[4] = {0};
    Program *program = program_of(text);
    cr_expect_eq(run_reference(program, input, values, 4), status);
    cr_expect_eq(values[0], 0, "a failed run wrote its output");
    program_free(program);
    wf_buffer_free(input);
}

Test(evaluate, failures_name_their_cause)
{
    expect_failure("input photo(x): u8; f(x) = i64(photo(x + 2)) + 1; output f;", WF_ERROR_BOUNDS);
    expect_error(WF_ERROR_BOUNDS, "photo", "2 to 5", "0 to 3");
    expect_failure("input photo(x): u8; photo.dim(0).set_extent(8); f(x) = i64(photo(x)); output f;", WF_ERROR_BOUNDS);
    expect_error(WF_ERROR_BOUNDS, "test.weft:1:", "photo", "extent 4", "8");
    expect_failure("f(x) = require(x < 3, i64(1), \"100% of\", x); output f;", WF_ERROR_REQUIRE);
    expect_error(WF_ERROR_REQUIRE, "test.weft:1:", "a requirement failed in f: 100% of 3");
}

static void keep_text(void *kept, const char *text)
{
    size_t length = strlen(kept);
    snprintf((char *)kept + length, 64 - length, "%s", text);
}

Test(evaluate, print)
{
    char printed[64] = "";
    wf_set_print(keep_text, printed);
    expect_values("f(x) = print(i64(x) - 1, \"at\", u8(x)); output f;", -1, 0);
    cr_expect_str_eq(printed, "-1 at 0\n0 at 1\n");
}

static int16_t blend(int8_t a, float b, double c, uint64_t d)
{
    return (int16_t)(a * 100 + b * 10 + c + (double)d);
}

Test(evaluate, c_functions)
{
    wf_context *context = wf_context_new();
    wf_function_new(context, "blend", blend, WF_I16, WF_I8, WF_F32, WF_F64, WF_U64);
    Program *program = program_in(context, "f(x) = i64(blend(i8(x - 1), f32(0.5), f64(2), u64(x))); output f;");
    expect_program_values(program, "blend", (int64_t[]){-93, 8}, 2);
}

static wf_status reach_ahead(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed)
{
    (void)user;
    needed[0].extent[0] = wanted->extent[0] + scalars[0].i32;
    return WF_OK;
}

static wf_status add_ahead(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                           wf_buffer *const *outputs)
{
    (void)user;
    const int32_t *in = wf_buffer_const_data(inputs[0]);
    int32_t *out = wf_buffer_data(outputs[0]);
    for (int i = 0; i < wf_buffer_extent(outputs[0], 0); i++)
        out[i] = in[i] + in[i + scalars[0].i32];
    return scalars[0].i32 ? WF_OK : WF_ERROR_ARGUMENT;
}

static Program *extern_program(int reach)
{
    wf_context *context = wf_context_new();
    wf_extern_new(context, "ahead", &((wf_extern){.fill = add_ahead, .bounds = reach_ahead}), WF_I32);
    wf_parsef(context, "g(x) = x * x; pairs(x) = ahead(g, %d);", reach);
    return program_in(context, "f(x) = i64(pairs(x + 1)); output f;");
}

Test(evaluate, extern_stages)
{
    expect_program_values(extern_program(2), "extern", (int64_t[]){10, 20, 34}, 3);
    Program *failing = extern_program(0);
    cr_expect_eq(run_reference(failing, NULL, (int64_t[1]){0}, 1), WF_ERROR_REQUIRE);
    expect_error(WF_ERROR_REQUIRE, "pairs");
    program_free(failing);
}

Test(evaluate, fma_rounds_once)
{
    /* The product lies halfway between two f32s, and the addend is too small for an f64 to show. */
    Type type = type_from_public(WF_F32);
    Ir ir = {0};
    const Node *any = node_make(&ir, OP_UNDEF, type, 0, NULL, NULL, 0);
    const Node *fma = node_make(&ir, OP_FMA, type, 0, NULL, KIDS(any, any, any));
    Scalar side = (Scalar)float_to_bits(type, 4097), tiny = (Scalar)float_to_bits(type, 0x1p-60);
    Scalar result = evaluate_op(&ir.arena, fma, (Scalar[]){side, side, tiny});
    cr_expect_eq(float_from_bits(type, (uint64_t)result), 4097 * 4097 + 1);
    arena_free(&ir.arena);
}
