/* The C spelling says what the text does, and reports mistakes at the caller's line. */
#include "lang/likeness.h"
#include "program.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_same_as(wf_context *context, const char *text)
{
    wf_context *parsed = context_of_text(text);
    cr_expect_eq(fingerprint(context), fingerprint(parsed), "%s", text);
    wf_context_free(parsed);
    expect_round_trip(context, text);
}

Test(c_api, builds_what_text_does)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *xi = wf_var_new(wf, "xi"), *yi = wf_var_new(wf, "yi");
    wf_func *src = wf_input_new(wf, "src", WF_U8, x, y);
    wf_param *gain = wf_param_new(wf, "gain", WF_F32);
    wf_param_set_default(gain, 1.5F);
    wf_func *edge = wf_constant_exterior(src, 7), *box = wf_func_new(wf, "box"), *out = wf_func_new(wf, "out");
    wf_let(wf, "edge", edge);
    wf_rdom *r = wf_rdom_new(wf, "r", -1, 3, 0, wf_height(src));
    wf_where(r, wf_and(wf_ne(wf_x(r), 0), true));
    wf_define_add(wf_at(box, x, y), wf_u16(wf_at(edge, wf_add(x, wf_x(r)), wf_element(r, 1))));
    wf_expr scaled = wf_mul(wf_at(box, x, y), gain, wf_random_float(wf, 3));
    wf_define(wf_at(out, x, y), wf_select(wf_lt(x, y), wf_tuple(wf_u8_sat(scaled), 0), wf_tuple(255, wf_i8(-1))));
    wf_dim_set_stride(src, 0, 1);
    wf_output(out);
    wf_vectorize(wf_tile(out, x, y, xi, yi, wf_mul(2, wf_lanes(WF_U8)), 4, WF_GUARD_WITH_IF), xi);
    wf_parallel(wf_specialize(out, wf_gt(gain, 1)), y);
    wf_store_in(wf_compute_at(box, out, x), WF_STACK);
    wf_unroll(wf_update(box), wf_x(r));
    wf_compute_at(wf_in(src), out, WF_OUTERMOST);
    expect_same_as(
        wf, "input src(x, y): u8; param gain: f32 = 1.5; func edge = constant_exterior(src, 7);"
            "rdom r(-1, 3, 0, src.height()); r.where(r.x != 0 && true); box(x, y) += u16(edge(x + r.x, r.y));"
            "out(x, y) = select(x < y, {u8_sat(box(x, y) * gain * random_float(3)), 0}, {255, i8(-1)});"
            "src.dim(0).set_stride(1); output out;"
            "out.tile(x, y, xi, yi, 2 * lanes(u8), 4, guard_with_if).vectorize(xi).specialize(gain > 1).parallel(y);"
            "box.compute_at(out, x).store_in(stack).update().unroll(r.x); src.in().compute_at(out, outermost);");
}

static wf_func *doubled(wf_func *source)
{
    wf_func *result = wf_func_new(wf_context_of(source), "twice");
    wf_expr all = wf_func_vars(source);
    wf_define(wf_at(result, all), wf_mul(wf_at(source, all), 2));
    return result;
}

Test(c_api, helpers_may_reuse_names_and_take_any_rank)
{
    wf_context *wf = context_of_text("input src(x, y, c): f64;");
    wf_output(doubled(doubled(wf_func_find(wf, "src"))));
    cr_expect(wf_context_has_name(wf, "twice_2") && !wf_context_has_name(wf, "twice_3"));
    cr_expect_eq(wf_func_type(wf_func_find(wf, "twice"), 0), WF_F64);
    cr_expect_eq(wf_var_new(wf, "x"), wf_var_find(wf, "x"));
    cr_expect_str_eq(wf_func_name(wf_func_newf(wf, "level%d", 3)), "level3");
    expect_same_as(wf, "input src(x, y, c): f64; twice(x, y, c) = src(x, y, c) * 2;"
                       "twice_2(x, y, c) = twice(x, y, c) * 2; output twice_2;");
}

Test(c_api, at_along_changes_one_coordinate)
{
    wf_context *wf = context_of_text("input src(x, y, c): u8;");
    wf_func *src = wf_func_find(wf, "src"), *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, wf_func_vars(src)), wf_at_along(src, 1, wf_add(wf_func_var(src, 1), 1)));
    wf_define(wf_at_along(f, 2, 0), 7);
    wf_output(f);
    expect_same_as(wf, "input src(x, y, c): u8; f(x, y, c) = src(x, y + 1, c); f(x, y, 0) = 7; output f;");
}

Test(c_api, vars_must_be_there)
{
    wf_context *wf = context_of_text("input src(x, y): u8;");
    wf_at_along(wf_func_find(wf, "src"), 2, 0);
    cr_expect_eq(wf_context_status(wf), WF_ERROR_DEFINITION);
    expect_error(WF_ERROR_DEFINITION, "c_api.c:", "from 0 to 1, not 2");
    wf_context_free(wf);
    wf = wf_context_new();
    wf_func_vars(wf_func_new(wf, "later"));
    cr_expect_eq(wf_context_status(wf), WF_ERROR_DEFINITION);
    expect_error(WF_ERROR_DEFINITION, "c_api.c:", "'later' has no Vars until it is defined");
    wf_context_free(wf);
}

Test(c_api, directives_give_their_first_operand_back_and_evaluate_it_once)
{
    wf_context *wf = context_of_text("rdom r(0, 9); f(x) += r; output f;");
    wf_func *funcs[] = {wf_func_find(wf, "f"), NULL}, **next = funcs;
    wf_func *f = wf_vectorize(wf_compute_root(*next++), wf_var_find(wf, "x"), 4);
    cr_expect(f == funcs[0] && next == funcs + 1);
    wf_stage *update = wf_unroll(wf_atomic(wf_update(f)), wf_rdom_find(wf, "r"));
    cr_expect_eq(update, wf_update(f));
    expect_same_as(wf,
                   "rdom r(0, 9); f(x) += r; output f; f.compute_root().vectorize(x, 4).update().atomic().unroll(r);");
}

Test(c_api, expressions_without_a_context_serve_in_any)
{
    wf_expr terms[] = {wf_expr_int(1), wf_u8(2), wf_expr_float(0.5)};
    wf_expr constant = wf_add(wf_spread(terms, 3)), doubling = wf_u64(3);
    terms[0] = wf_expr_int(100);
    for (int i = 0; i < 60; i++)
        doubling = wf_max(doubling, doubling);
    cr_expect_eq(wf_type_of(constant), WF_F32);
    for (int round = 0; round < 2; round++) {
        wf_context *wf = wf_context_new();
        wf_var *x = wf_var_new(wf, "x");
        wf_define(wf_at(wf_func_new(wf, "f"), x),
                  wf_mux(x, wf_i64(wf_mul(constant, 2)), wf_i64(doubling), wf_div(-7, 2), wf_i64(wf_u8(wf_neg(1))),
                         wf_i64(wf_shift_right(wf_u64(UINT64_MAX), 60)), wf_lanes(WF_U8)));
        expect_program_values(program_in(wf, "output f;"), "constants", (int64_t[]){7, 3, -4, 255, 15, 1}, 6);
    }
}

static void expect_error_at(int line, wf_status status, const char *cause)
{
    char place[256];
    snprintf(place, sizeof place, "%s:%d: ", __FILE__, line);
    expect_error(status, place, cause);
}

Test(c_api, the_first_error_sticks)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x");
    wf_func *f = wf_func_new(wf, "f");
    int line = __LINE__ + 1;
    wf_expr wrong = wf_add(wf_u8(x), 300);
    wf_define(wf_at(f, x), wf_sqrt(wrong));
    wf_func *later = wf_repeat_edge(wf_input_new(wf, "later", WF_U8, x));
    cr_expect_null(later);
    wf_vectorize(wf_update(later), wf_var_new(wf, "y"), 8);
    cr_expect_eq(wf_parse(wf, "nonsense"), WF_ERROR_DEFINITION);
    cr_expect(!wf_to_text(wf, WF_TEXT_ALL) && !program_or_null(wf, f));
    expect_error_at(line, WF_ERROR_DEFINITION, "300 does not fit u8");
    wf_context_free(wf);
}

#define EXPECT_MISTAKE(statement, status, cause)                       \
    do {                                                               \
        wf_context *wf = context_of_text("var x; blur(x) = x;");       \
        (void)(statement);                                             \
        cr_expect_eq(wf_context_status(wf), status, "%s", #statement); \
        expect_error_at(__LINE__, status, cause);                      \
        wf_context_free(wf);                                           \
    } while (0)

Test(c_api, mistakes_have_the_callers_line)
{
    wf_context *other = wf_context_new();
    wf_var *foreign = wf_var_new(other, "x"), *none = NULL;
    EXPECT_MISTAKE(wf_func_find(wf, "bulr"), WF_ERROR_DEFINITION, "did you mean 'blur'");
    EXPECT_MISTAKE(wf_param_find(wf, "x"), WF_ERROR_DEFINITION, "not a Param");
    EXPECT_MISTAKE(wf_func_new(wf, "two words"), WF_ERROR_DEFINITION, "cannot be a name");
    EXPECT_MISTAKE(wf_param_new(wf, "p", (wf_type)99), WF_ERROR_ARGUMENT, "no wf_type");
    EXPECT_MISTAKE(wf_add(wf_find(wf, "x"), foreign), WF_ERROR_ARGUMENT, "another context");
    EXPECT_MISTAKE(wf_add(wf_find(wf, "x"), wf_abs(none)), WF_ERROR_ARGUMENT, "null");
    EXPECT_MISTAKE(wf_add(wf_find(wf, "x"), wf_add(wf_u8(1), 300)), WF_ERROR_DEFINITION, "300");
    EXPECT_MISTAKE(wf_unroll(wf_find(wf, "blur"), wf_find(wf, "x"), WF_ROUND_UP), WF_ERROR_SCHEDULE, "a factor");
    EXPECT_MISTAKE(wf_parsef(wf, "\nf(x) = %s;", "y"), WF_ERROR_DEFINITION, "<text>:2:8: unknown name 'y'");
    wf_context_free(other);
}

static int64_t weigh(uint8_t count, float each)
{
    return (int64_t)((float)count * each);
}

static wf_status add_scalar(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                            wf_buffer *const *outputs)
{
    (void)user;
    const int64_t *from = wf_buffer_const_data(inputs[0]);
    int64_t *to = wf_buffer_data(outputs[0]), skipped = wf_buffer_min(outputs[0], 0) - wf_buffer_min(inputs[0], 0);
    for (int64_t i = 0; i < wf_buffer_extent(outputs[0], 0); i++)
        to[i * wf_buffer_stride(outputs[0], 0)] = from[(i + skipped) * wf_buffer_stride(inputs[0], 0)] + scalars[0].i32;
    return WF_OK;
}

static wf_context *context_with_c_functions(void)
{
    wf_context *wf = wf_context_new();
    wf_function_new(wf, "weigh", weigh, WF_I64, WF_U8, WF_F32);
    wf_extern_new(wf, "add_scalar", &(wf_extern){.fill = add_scalar, .bounds = NULL}, WF_I64);
    return wf;
}

Test(c_api, options_may_be_a_compound_literal)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "f(x) = x; g(x) = -x;");
    wf_func *f = wf_func_find(wf, "f"), *g = wf_func_find(wf, "g");
    cr_assert_eq(wf_autoschedule(wf, "host", &(wf_autoschedule_options){.threads = 2, .cache_bytes = {1, 2, 3}}, f, g),
                 WF_OK);
    char *schedule = wf_to_text(wf, WF_TEXT_SCHEDULE);
    cr_assert(strstr(schedule, "f.") && strstr(schedule, "g."), "%s", schedule);
    free(schedule);
    wf_context_free(wf);
}

Test(c_api, a_null_that_is_passed_on_keeps_its_cause)
{
    wf_buffer *crop = wf_buffer_crop(wf_image_load("absent.png"), 0, 0, 1);
    cr_assert_eq(wf_image_save(crop, "crop.png"), WF_ERROR_ARGUMENT);
    cr_assert(strstr(wf_last_error(), "before that: cannot read absent.png"), "%s", wf_last_error());
    cr_assert_null(strstr(wf_last_error(), "wf_buffer_crop"));
}

Test(c_api, a_field_says_where_its_vars_come_from)
{
    wf_queue *queue = wf_queue_new(NULL);
    wf_context *wf = wf_context_new();
    wf_field_func(wf, wf_field_new_dense(queue, "heat", WF_F32, 8));
    cr_assert_eq(wf_parse(wf, "heat(i) = 1;"), WF_ERROR_DEFINITION);
    cr_assert(strstr(wf_last_error(), "give it to wf_field_func"), "%s", wf_last_error());
    wf_context_free(wf);
    wf_queue_free(queue);
}

Test(c_api, c_functions_are_called_by_name)
{
    wf_context *wf = context_with_c_functions();
    wf_var *x = wf_var_new(wf, "x");
    wf_define(wf_at(wf_func_new(wf, "g"), x), wf_call(wf_find(wf, "weigh"), wf_u8(x), 2.5));
    wf_parse(wf, "h(x) = add_scalar(g, 100); f(x) = h(x + 1); output f; h.compute_root(); g.compute_root();");
    char *text = wf_to_text(wf, WF_TEXT_ALL);
    expect_program_values(program_in(wf, ""), "built", (int64_t[]){102, 105, 107}, 3);
    expect_program_values(program_in(context_with_c_functions(), text), text, (int64_t[]){102, 105, 107}, 3);
    free(text);
    cr_expect_null(program_in(context_with_c_functions(), "f(x) = weigh(x, 1);"));
    expect_error(WF_ERROR_DEFINITION, "argument 1 of 'weigh' must be u8");
    cr_expect_null(program_in(context_with_c_functions(), "g(x) = x; f(x) = add_scalar(g, 1) + 1;"));
    expect_error(WF_ERROR_DEFINITION, "all of a Func's definition");
}
