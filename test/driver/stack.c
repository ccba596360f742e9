/* The public functions, and the code that they make, on the least stack that the manual names. */
#include "lang/context.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

enum { LEAST_STACK = 256 << 10, TERMS = MAX_EXPRESSION_HEIGHT - 20 };

typedef struct Errand {
    void (*work)(void);
} Errand;

static void *do_errand(void *errand)
{
    ((Errand *)errand)->work();
    return NULL;
}

static void on_small_stack(void *(*body)(void *), void *state)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LEAST_STACK);
    cr_assert(pthread_create(&thread, &attributes, body, state) == 0 && pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

#define SMALL_TEST(name)                            \
    static void name(void);                         \
    Test(stack, name)                               \
    {                                               \
        on_small_stack(do_errand, &(Errand){name}); \
    }                                               \
    static void name(void)

/* At (1, 1) of 16 by 2. */
static float result_of(wf_context *wf, const char *target, wf_func *output)
{
    wf_pipeline *pipeline = wf_compile(wf, target, output);
    wf_buffer *out = wf_buffer_new(WF_F32, 16, 2);
    cr_assert(pipeline && wf_run(pipeline, out) == WF_OK, "%s", wf_last_error());
    float result = ((float *)wf_buffer_data(out))[17];
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    return result;
}

static wf_expr long_sum(wf_expr term, int count)
{
    wf_expr sum = term;
    for (int i = 1; i < count; i++)
        sum = wf_add(sum, term);
    return sum;
}

SMALL_TEST(a_deep_expression_is_built_printed_parsed_scheduled_and_run)
{
    wf_context *wf = wf_context_new(), *again = wf_context_new();
    wf_parse(wf, "g(x, y) = f32(x * y); g.compute_root();");
    wf_var *x = wf_var_find(wf, "x"), *y = wf_var_find(wf, "y");
    wf_rdom *r = wf_rdom_new(wf, "r", 0, 2);
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, x, y), wf_sum(wf_add(long_sum(wf_at(wf_func_find(wf, "g"), x, y), TERMS), r)));
    cr_expect_eq(result_of(wf, "interp", f), 2 * TERMS + 1);
    char *text = wf_to_text(wf, WF_TEXT_ALL), *page = wf_show_html(wf, "host", NULL, f);
    cr_assert(text && page && wf_parse(again, text) == WF_OK, "%s", wf_last_error());
    cr_assert(wf_autoschedule(again, "host", NULL, wf_func_find(again, "f")) == WF_OK, "%s", wf_last_error());
    cr_expect_eq(result_of(wf, "host-unoptimized", f), 2 * TERMS + 1);
    free(text);
    free(page);
    wf_context_free(wf);
    wf_context_free(again);
}

SMALL_TEST(a_deep_expression_has_a_gradient)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "g(x, y) = f32(x * y);");
    wf_func *g = wf_func_find(wf, "g"), *loss = wf_func_new(wf, "loss");
    wf_define(wf_at(loss), long_sum(wf_at(g, 1, 1), 2000));
    cr_expect_eq(result_of(wf, "interp", wf_gradient(loss, g)), 2000);
    wf_context_free(wf);
}

SMALL_TEST(deep_text_and_deep_lanes_are_read)
{
    enum { BRACKETS = 250 };
    char opening[4 * BRACKETS + 1] = "", closing[BRACKETS + 1] = "";
    for (size_t i = 0; i < BRACKETS; i++) {
        memcpy(opening + 4 * i, "abs(", sizeof "abs(");
        closing[i] = ')';
    }
    wf_context *wf = wf_context_new();
    wf_parsef(wf, "g(x, y) = %sf32(-x - y)%s;", opening, closing);
    wf_var *x = wf_var_find(wf, "x"), *y = wf_var_find(wf, "y");
    wf_func *f = wf_func_new(wf, "f");
    wf_define(wf_at(f, x, y), wf_add(wf_at(wf_func_find(wf, "g"), x, y), long_sum(wf_lanes(WF_U8), 990)));
    cr_expect_eq(result_of(wf, "interp", f), 992);
    wf_context_free(wf);
}

SMALL_TEST(a_failure_comes_back_from_the_larger_stack)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "g(x) = f32(x); h(x) = f32(x); func d = gradient(g, h);");
    cr_expect(wf_context_status(wf) == WF_ERROR_DEFINITION && strstr(wf_last_error(), "<text>:1:"), "%s",
              wf_last_error());
    wf_context_free(wf);
}

static wf_status copy_element(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                              wf_buffer *const *outputs)
{
    (void)user, (void)scalars;
    return wf_buffer_copy(outputs[0], inputs[0]);
}

SMALL_TEST(a_long_chain_of_extern_stages_is_evaluated)
{
    wf_context *wf = wf_context_new();
    wf_extern_new(wf, "pass", &(wf_extern){.fill = copy_element}, WF_F32);
    wf_parse(wf, "s0(x, y) = f32(x + y);");
    for (int i = 1; i <= 1000; i++)
        wf_parsef(wf, "s%d(x, y) = pass(s%d);", i, i - 1);
    cr_expect_eq(result_of(wf, "interp", wf_func_find(wf, "s1000")), 2);
    wf_context_free(wf);
}

SMALL_TEST(a_deep_kernel_and_its_adjoint_run)
{
    wf_queue *queue = wf_queue_new(&(wf_queue_options){.target = "host-unoptimized"});
    wf_field *a = wf_field_new_scalar(queue, "a", WF_F32), *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    const wf_field *slope = wf_field_gradient(a);
    wf_context *wf = wf_context_new();
    wf_define_add(wf_at(wf_field_func(wf, loss)), long_sum(wf_at(wf_field_func(wf, a)), 2400));
    wf_kernel *kernel = wf_kernel_new(queue, wf, "score");
    bool ran = kernel && wf_tape_begin(loss) == WF_OK && wf_launch(kernel) == WF_OK && wf_tape_end(loss) == WF_OK &&
               wf_queue_sync(queue) == WF_OK;
    cr_assert(ran, "%s", wf_last_error());
    cr_expect_eq(*(const float *)wf_field_const_element(slope, NULL), 2400);
    wf_context_free(wf);
    wf_queue_free(queue);
}

static void on_one_small_thread(void *user, wf_task *task, void *state, int64_t count)
{
    (void)user;
    for (int64_t i = 0; i < count; i++)
        task(state, i);
}

/* Each stage has 16 KB for a tile. Returns how many are on the stack. */
static int run_tiled_chain(int stages, int stages_per_root, const char *memory)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "s0(x, y) = f32(x + y);");
    for (int i = 1; i <= stages; i++)
        wf_parsef(wf, "s%d(x, y) = s%d(x, y) + 1;", i, i - 1);
    for (int i = stages, root = 0; i > 0; i--) {
        root = i % stages_per_root ? root : i;
        if (i == root)
            wf_parsef(wf, "s%d.compute_root().tile(x, y, xo, yo, x, y, 32, 128, guard_with_if).parallel(yo);", i);
        else
            wf_parsef(wf, "s%d.compute_at(s%d, xo)%s;", i, root, memory);
    }
    wf_parsef(wf, "let last = s%d;", stages);
    wf_func *last = wf_func_find(wf, "last");
    cr_expect_eq(result_of(wf, "host-unoptimized", last), (float)stages + 2);
    char *loops = wf_show(wf, "host", WF_LISTING_LOOPS, last);
    int count = 0;
    for (const char *at = loops; (at = strstr(at, "on the stack")); at++)
        count++;
    free(loops);
    wf_context_free(wf);
    return count;
}

SMALL_TEST(storage_takes_half_of_it_at_a_time)
{
    wf_set_parallel_for(on_one_small_thread, NULL);
    cr_expect_eq(run_tiled_chain(20, 20, ""), 8);
    cr_expect_eq(run_tiled_chain(20, 20, ".store_in(stack)"), 8);
    cr_expect_eq(run_tiled_chain(20, 5, ""), 16);
}

/* Without optimization, LLVM gives each unrolled copy of the storage a place of its own. */
SMALL_TEST(a_frame_that_llvm_makes_too_large_runs_elsewhere)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "g(x, y) = f32(x * y); f(x, y) = g(x, y) + g(x + 7000, y);"
                 "g.compute_at(f, xi); f.split(x, xo, xi, 16).unroll(xi).parallel(y);");
    wf_set_parallel_for(on_one_small_thread, NULL);
    cr_expect_eq(result_of(wf, "host-unoptimized", wf_func_find(wf, "f")), 7002);
    wf_context_free(wf);
}
