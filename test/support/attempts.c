/* Errors as values: where failures stop, and what they carry. */
#include "driver/pipeline.h"
#include "lang/context.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/text.h>

static Arena outer, inner;

static void succeed(void *count)
{
    ++*(int *)count;
}

static void fail_inner(void *message)
{
    arena_fail(&inner, (wf_site){"a.weft", 3, 7}, WF_ERROR_SYNTAX, "%s", (const char *)message);
}

static void fail_outer(void *message)
{
    arena_fail(&outer, NOWHERE, WF_ERROR_LIMIT, "%s", (const char *)message);
}

static void pass_on(void *message)
{
    Error error = *arena_attempt(&inner, WALK_PIPELINE, fail_inner, message);
    error_note(&error, (wf_site){"b.weft", 9, 0}, "called from %s", "here");
    arena_raise(&outer, &error);
}

static void fail_past_inner(void *message)
{
    stack_call(&inner, WALK_PIPELINE, fail_outer, message);
}

Test(attempts, an_error_keeps_its_site_and_notes_from_arena_to_arena)
{
    for (Walk walk = WALK_NOTHING; walk <= WALK_PIPELINE; walk++) {
        const Error *error = arena_attempt(&outer, walk, pass_on, "wrong");
        cr_assert(error && error->status == WF_ERROR_SYNTAX);
        cr_expect_str_eq(error->message, "a.weft:3:7: wrong\nb.weft:9: called from here");
        cr_expect(error->site.file_length == 6 && error->site.line == 3 && error->site.column == 7);
    }
    cr_expect_eq(wf_last_status(), WF_OK);
}

Test(attempts, a_note_that_does_not_fit_is_left_out)
{
    char message[MESSAGE_SIZE - 20] = "";
    memset(message, 'x', sizeof message - 1);
    cr_expect_null(strchr(arena_attempt(&outer, WALK_NOTHING, pass_on, message)->message, '\n'));
}

Test(attempts, a_failure_on_another_thread_reaches_its_own_arenas_attempt)
{
    cr_expect_str_eq(arena_attempt(&outer, WALK_NOTHING, fail_past_inner, "far")->message, "far");
}

Test(attempts, only_a_sticky_arena_keeps_its_first_failure)
{
    int count = 0;
    arena_attempt(&outer, WALK_NOTHING, fail_outer, "first");
    cr_expect_null(arena_attempt(&outer, WALK_NOTHING, succeed, &count));
    cr_expect_str_eq(arena_attempt(&outer, WALK_NOTHING, fail_outer, "second")->message, "second");
    inner.is_sticky = true;
    const Error first = *arena_attempt(&inner, WALK_NOTHING, fail_inner, "first");
    cr_expect_str_eq(arena_attempt(&inner, WALK_NOTHING, succeed, &count)->message, first.message);
    cr_expect_eq(count, 1);
}

static void compile(void *context)
{
    wf_pipeline_free(pipeline_new(&outer, program_new(&outer, context, NULL, 0), "host", INTENT_RUN));
}

Test(attempts, compiling_for_another_layer_leaves_the_last_error_alone)
{
    static const char *const refused[] = {"f(x) = x;", "f(x) = x; f.gpu_blocks(x); output f;"};
    for (int i = 0; i < COUNT_OF(refused); i++) {
        wf_context *context = wf_context_new();
        cr_assert_eq(wf_parse(context, refused[i]), WF_OK, "%s", wf_last_error());
        cr_expect_not_null(arena_attempt(&outer, WALK_NOTHING, compile, context), "%s", refused[i]);
        cr_expect_null(context_error(context));
        wf_context_free(context);
    }
    cr_expect_eq(wf_last_status(), WF_OK);
}
