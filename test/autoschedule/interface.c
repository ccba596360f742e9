/* What wf_autoschedule promises its caller. */
#include "chosen.h"

#include <stdio.h>
#include <stdlib.h>

static const char *chosen_after(const char *directives)
{
    char text[1024];
    snprintf(text, sizeof text, "%s%s", blur_text, directives);
    return chosen(text, DESKTOP, NULL);
}

Test(interface, the_choice_is_always_the_same)
{
    char *first = strdup(chosen(blur_text, "host", NULL));
    cr_expect_str_eq(chosen(blur_text, "host", NULL), first);
    free(first);
}

Test(interface, the_text_loads_onto_the_algorithm_and_is_then_complete)
{
    char *first = strdup(chosen_after(""));
    cr_expect_str_eq(chosen_after(first), first);
    free(first);
}

Test(interface, a_place_is_kept_and_its_loops_are_chosen)
{
    const char *text = chosen_after("across.compute_root();");
    EXPECT_LACKS(text, "across.compute_at");
    EXPECT_LACKS(text, "across.store_at");
    EXPECT_HOLDS(text, "\nacross.split(");
}

Test(interface, loops_are_kept)
{
    const char *text = chosen_after("blur.unroll(x, 2);");
    EXPECT_HOLDS(text, "blur.unroll(x, 2);\n");
    EXPECT_LACKS(text, "\nblur.");
}

Test(interface, explicit_inlining_is_kept)
{
    const char *text = chosen_after("across.compute_inline();");
    EXPECT_LACKS(text, "\nacross.");
}

Test(interface, what_reads_a_placed_func_stays_inside_its_loop)
{
    const char *text = chosen_after("edge.compute_at(blur, y);");
    EXPECT_LACKS(text, "across");
    EXPECT_LACKS(text, "blur.");
}

Test(interface, new_loops_take_no_name_that_is_in_use)
{
    const char *text = chosen_after("let xi = 1; param yo: u8; rdom task(0, 1);");
    EXPECT_HOLDS(text, "xi2");
    EXPECT_HOLDS(text, "yo2");
}

Test(interface, arguments_and_estimates_say_the_same)
{
    wf_buffer *image = wf_buffer_new(WF_F32, 20, 300);
    wf_argument arguments[] = {wf_argument_buffer(NULL), wf_argument_buffer(image)};
    char *by_arguments =
        strdup(chosen(blur_text, DESKTOP, &(wf_autoschedule_options){.arguments = arguments, .argument_count = 2}));
    cr_expect_str_eq(chosen(blur_text, DESKTOP, ESTIMATES({"blur", .extent = {20, 300}})), by_arguments);
    cr_expect_str_neq(chosen(blur_text, DESKTOP, NULL), by_arguments);
    free(by_arguments);
    wf_buffer_free(image);
}

Test(interface, the_evaluator_needs_no_schedule)
{
    cr_expect_str_eq(chosen(blur_text, "interp", NULL), "");
}

static wf_status negate(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs, wf_buffer *const *outputs)
{
    (void)user, (void)scalars;
    for (int32_t i = 0; i < wf_buffer_extent(outputs[0], 0); i++) {
        int32_t x = wf_buffer_min(outputs[0], 0) + i;
        AT(int32_t, outputs[0], x) = -*(const int32_t *)wf_buffer_const_element(inputs[0], &x);
    }
    return WF_OK;
}

Test(interface, an_extern_stage_gets_a_stored_input)
{
    wf_context *context = wf_context_new();
    wf_extern_new(context, "negate", &(wf_extern){.fill = negate}, WF_I32);
    wf_parse(context, "square(x) = x * x; negated(x) = negate(square); out(x) = negated(x) + negated(x + 1);");
    wf_func *out = wf_func_find(context, "out");
    ASSERT_OK(wf_autoschedule(context, "host", NULL, out));
    wf_pipeline *pipeline = wf_compile(context, "host-unoptimized", out);
    wf_buffer *result = wf_buffer_new(WF_I32, 5);
    ASSERT_OK(wf_run(pipeline, result));
    cr_expect_eq(AT(int32_t, result, 4), -41);
    wf_buffer_free(result);
    wf_pipeline_free(pipeline);
    wf_context_free(context);
}

static wf_status attempt_with(const char *text, const char *target, const wf_autoschedule_options *options)
{
    wf_context *context = wf_context_new();
    wf_parse(context, text);
    wf_status status = wf_autoschedule_array(context, target, options, NULL, 0);
    cr_expect_eq(wf_context_status(context), status);
    wf_context_free(context);
    return status;
}

Test(interface, mistakes_become_the_contexts_error)
{
    wf_argument one = wf_argument_int(1);
    EXPECT_ERROR(attempt_with(blur_text, "host", ESTIMATES({"scr", .extent = {8}})), WF_ERROR_ARGUMENT, "scr", "'src'");
    EXPECT_ERROR(attempt_with(blur_text, "host", ESTIMATES({.extent = {-8}})), WF_ERROR_ARGUMENT, "negative");
    EXPECT_ERROR(attempt_with(blur_text, "host", &(wf_autoschedule_options){.arguments = &one, .argument_count = 1}),
                 WF_ERROR_ARGUMENT, "takes 2 arguments, not 1");
    EXPECT_ERROR(attempt_with(blur_text, "host", &(wf_autoschedule_options){.estimate_count = 1}), WF_ERROR_ARGUMENT,
                 "estimates");
    EXPECT_ERROR(attempt_with(blur_text, "host", &(wf_autoschedule_options){.threads = -1}), WF_ERROR_ARGUMENT,
                 "threads");
    EXPECT_ERROR(attempt_with(blur_text, "abacus", NULL), WF_ERROR_TARGET, "abacus");
    EXPECT_ERROR(attempt_with("f(x) = x;", "host", NULL), WF_ERROR_DEFINITION, "no output");
    EXPECT_ERROR(attempt_with("f(x) = ", "host", NULL), WF_ERROR_SYNTAX, "expected");
    cr_expect_neq(wf_autoschedule_array(NULL, "host", NULL, NULL, 0), WF_OK);
}
