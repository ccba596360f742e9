/* wf_tune. Which candidate wins depends on the machine, so nothing here does. */
#include "autoschedule/tune.h"
#include "chosen.h"
#include "text/text.h"

#include <stdlib.h>

enum { WIDTH = 96, HEIGHT = 64 };

typedef struct Watch {
    int most_candidates, calls;
    wf_tune_progress last;
} Watch;

static bool watch_progress(void *user, const wf_tune_progress *progress)
{
    Watch *watch = user;
    cr_expect_eq(progress->candidates, ++watch->calls);
    cr_expect_leq(progress->best_ms, progress->first_ms);
    cr_expect_not_null(progress->best);
    watch->last = *progress;
    return watch->calls < watch->most_candidates;
}

/* Tunes text that has no arguments but one i32 output, which it must leave alone. */
static char *tuned(wf_context *context, const char *text, Watch *watch)
{
    wf_buffer *out = wf_buffer_new(WF_I32, WIDTH, HEIGHT), *zeros = wf_buffer_new_like(out);
    wf_argument argument = wf_argument_buffer(out);
    wf_parse(context, text);
    wf_tune_options options = {&argument, 1, .seconds = 600, .hook = watch_progress, watch};
    char *best = wf_tune_array(context, "host-unoptimized", &options, NULL, 0);
    cr_expect(same_bytes(out, zeros));
    wf_buffer_free(out);
    wf_buffer_free(zeros);
    return best;
}

static const char stencil[] = "f(x, y) = x * y; g(x, y) = f(x - 1, y) + f(x + 1, y + 1); output g;";

Test(tuning, the_hook_ends_the_search_with_a_schedule_that_is_right)
{
    Watch watch = {.most_candidates = 5};
    wf_context *context = rig_context();
    char *best = tuned(context, stencil, &watch), *left = wf_to_text(context, WF_TEXT_SCHEDULE), *whole = NULL;
    cr_assert_not_null(best, "%s", wf_last_error());
    cr_expect_eq(watch.calls, 5);
    cr_expect_eq(watch.last.rejected, 0);
    cr_expect_str_eq(left, "");
    cr_assert_gt(asprintf(&whole, "%s%s", stencil, best), 0);
    observe(whole, 33, 7);
    free(whole);
    free(left);
    free(best);
    wf_context_free(context);
}

static int32_t count_calls(int32_t x)
{
    static atomic_int calls;
    return x + calls++;
}

Test(tuning, a_candidate_with_another_result_is_rejected)
{
    Watch watch = {.most_candidates = 4};
    wf_context *context = wf_context_new();
    wf_function_new(context, "count_calls", count_calls, WF_I32, WF_I32);
    char *best = tuned(context, "g(x, y) = count_calls(x); output g;", &watch);
    cr_assert_not_null(best, "%s", wf_last_error());
    cr_expect_eq(watch.last.rejected, 3);
    cr_expect_eq(watch.last.best_ms, watch.last.first_ms);
    free(best);
    wf_context_free(context);
}

Test(tuning, the_users_directives_stay_but_for_their_factors)
{
    Watch watch = {.most_candidates = 4};
    wf_context *context = rig_context();
    wf_parse(context, stencil);
    char *best = tuned(context, "g.split(y, rows, y, 8).parallel(rows); f.compute_at(g, rows);", &watch);
    cr_assert_not_null(best, "%s", wf_last_error());
    cr_expect_eq(watch.calls, 4);
    EXPECT_HOLDS(best, "g.split(y, rows, y, ");
    EXPECT_HOLDS(best, "f.compute_at(g, rows);");
    free(best);
    wf_context_free(context);
}

/* Whether that many variations of the directives, each of the last, ever give the wanted text. */
static bool varies_to(const char *directives, int times, const char *wanted)
{
    wf_context *context = wf_context_new(), *scratch = wf_context_new();
    ASSERT_OK(wf_parsef(context, "param n: i32; f(x, y) = x; %s", directives));
    Random generator = {0};
    bool found = false;
    for (int i = 0; i < 40; i++) {
        Schedule varied = context->schedule;
        bool has_varied = true;
        for (int turn = 0; turn < times; turn++)
            has_varied &= vary_factors(scratch, &varied, &generator);
        found |= has_varied && strstr(schedule_text(arena_of(scratch), context, varied), wanted);
    }
    EXPECT_HOLDS(schedule_text(arena_of(scratch), context, context->schedule), directives);
    wf_context_free(scratch);
    wf_context_free(context);
    return found;
}

Test(tuning, only_factors_that_leave_the_sizes_alone_vary)
{
    cr_expect(!varies_to("f.split(x, x, xi, 8, round_up).bound(x, 0, 16).fold_storage(y, 4).vectorize(xi);", 1, ""));
    cr_expect(!varies_to("f.parallel(y, n);", 1, ""));
    cr_expect(varies_to("f.tile(x, y, xi, yi, 8, 3);", 1, "f.tile(x, y, xi, yi, 16, 3);"));
    cr_expect(varies_to("f.tile(x, y, xi, yi, 8, 3);", 1, "f.tile(x, y, xi, yi, 8, 2);"));
    const char *lanes = "f.vectorize(x, lanes(u8), guard_with_if);";
    cr_expect(varies_to(lanes, 1, "f.vectorize(x, lanes(u8) / 2, guard_with_if);"));
    cr_expect(varies_to(lanes, 1, "f.vectorize(x, 2 * lanes(u8), guard_with_if);"));
    cr_expect(varies_to(lanes, 2, "f.vectorize(x, 4 * lanes(u8), guard_with_if);"));
}

static wf_status attempt_with(const char *target, const wf_tune_options *options)
{
    wf_context *context = wf_context_new();
    wf_parse(context, stencil);
    cr_expect_null(wf_tune_array(context, target, options, NULL, 0));
    wf_status status = wf_last_status();
    cr_expect_eq(wf_context_status(context), WF_OK);
    wf_context_free(context);
    return status;
}

Test(tuning, mistakes_give_null_and_leave_the_context_usable)
{
    wf_buffer *bytes = wf_buffer_new(WF_U8, WIDTH, HEIGHT);
    wf_argument wrong = wf_argument_buffer(bytes);
    EXPECT_ERROR(attempt_with("host", NULL), WF_ERROR_ARGUMENT, "arguments");
    EXPECT_ERROR(attempt_with("host", &(wf_tune_options){&wrong, 1, .seconds = -1}), WF_ERROR_ARGUMENT, "seconds");
    EXPECT_ERROR(attempt_with("interp", &(wf_tune_options){&wrong, .argument_count = 1}), WF_ERROR_TARGET, "interp");
    EXPECT_ERROR(attempt_with("host-unoptimized", &(wf_tune_options){&wrong, .argument_count = 1}), WF_ERROR_ARGUMENT,
                 "u8");
    wf_buffer_free(bytes);
}
