#include "differences.h"

#include "lang/context.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARGUMENTS = 3, DIRECTIONS = 2, MOST_ELEMENTS = 30 };

static const char letters[ARGUMENTS + 1] = "abp";
static const int ranks[ARGUMENTS] = {2, 1, 0}, sizes[ARGUMENTS] = {30, 7, 1};
static const int32_t extents[ARGUMENTS][2] = {{6, 5}, {7}, {0}};

typedef struct Bench {
    Trial trial;
    Verdict verdict;
    wf_pipeline *loss, *gradients[2];
    wf_buffer *arguments[ARGUMENTS], *results[2][ARGUMENTS], *total;
} Bench;

uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = hash_mix(hash_mix(*state + 1, 0), 0);
    return (uint32_t)(*state >> 32) % limit;
}

static double random_unit(uint64_t *state)
{
    return random_below(state, 1U << 30) * 0x1p-30;
}

static bool succeeds(Bench *bench, bool success)
{
    if (!success && !bench->verdict.failure[0])
        snprintf(bench->verdict.failure, sizeof bench->verdict.failure, "%s", wf_last_error());
    return success;
}

/* Stores each Func but the simplest, and runs the pure stages of the gradients in vectors and on threads. */
static void schedule(wf_context *context)
{
    for (int i = 0; i < context->named.count; i++) {
        wf_func *func = wf_expr_as_func(context->named.at[i]->value);
        bool is_gradient = func && strncmp(func->name, "d_", 2) == 0;
        if (!func || func->kind == FUNC_INPUT || func->origin || (!is_gradient && func->definitions.count == 1))
            continue;
        wf_compute_root(func);
        if (is_gradient && func->vars.count == 2 && func->stages.at[0]->splits.count == 0)
            wf_parallel(wf_vectorize(func, func->vars.at[0], 2), func->vars.at[1]);
    }
}

static bool compile(Bench *bench)
{
    wf_context *context = wf_context_new(), *reread = wf_context_new();
    wf_parsef(context, PRELUDE "%s", bench->trial.text);
    bench->loss = wf_compile(context, "interp", wf_func_find(context, "loss"));
    for (const char *letter = bench->trial.by; *letter; letter++)
        wf_parsef(context, "output gradient(loss, %c);", *letter);
    char *text = wf_to_text(context, WF_TEXT_ALL);
    if (succeeds(bench, bench->loss && text)) {
        wf_parse(reread, text);
        bench->gradients[0] = wf_compile_array(reread, "interp", NULL, 0);
    }
    if (succeeds(bench, bench->gradients[0])) {
        schedule(context);
        bench->gradients[1] = wf_compile_array(context, bench->trial.target, NULL, 0);
    }
    free(text);
    wf_context_free(reread);
    wf_context_free(context);
    return succeeds(bench, bench->gradients[1]);
}

static double *values_of(wf_buffer *buffer)
{
    return wf_buffer_data(buffer);
}

static bool run(Bench *bench, wf_pipeline *pipeline, wf_buffer *const *outputs, int count)
{
    wf_argument arguments[2 * ARGUMENTS] = {wf_argument_buffer(bench->arguments[0]),
                                            wf_argument_buffer(bench->arguments[1]),
                                            wf_argument_float(*values_of(bench->arguments[2]))};
    for (int i = 0; i < count; i++)
        arguments[ARGUMENTS + i] = wf_argument_buffer(outputs[i]);
    return succeeds(bench, wf_run_array(pipeline, arguments, ARGUMENTS + count) == WF_OK);
}

static double loss_at(Bench *bench, int argument, const double *direction, double distance)
{
    double *values = values_of(bench->arguments[argument]), kept[MOST_ELEMENTS];
    memcpy(kept, values, (size_t)sizes[argument] * sizeof *values);
    for (int i = 0; i < sizes[argument]; i++)
        values[i] += distance * direction[i];
    run(bench, bench->loss, &bench->total, 1);
    memcpy(values, kept, (size_t)sizes[argument] * sizeof *values);
    return *values_of(bench->total);
}

static void compare_along(Bench *bench, int argument, int output, const double *direction)
{
    const double step = 1e-6, here = loss_at(bench, argument, direction, 0);
    double ahead = (loss_at(bench, argument, direction, step) - here) / step;
    double behind = (here - loss_at(bench, argument, direction, -step)) / step;
    double slope = (ahead + behind) / 2, noise = 1e-8 * (1 + fabs(here)), bend = fabs(ahead - behind);
    if (bend > 1e-3 * fabs(slope) + 1e3 * noise) {
        bench->verdict.corners++;
        return;
    }
    bench->verdict.slopes++;
    bench->verdict.nonzero += fabs(slope) > 1e3 * noise;
    for (int version = 0; version < 2; version++) {
        double claimed = 0;
        for (int i = 0; i < sizes[argument]; i++)
            claimed += direction[i] * values_of(bench->results[version][output])[i];
        if (!(fabs(claimed - slope) <= 1e-6 * fabs(slope) + noise + bend) && !bench->verdict.failure[0])
            snprintf(bench->verdict.failure, sizeof bench->verdict.failure,
                     "by %c on %s, the slope is %.9g and not %.9g", letters[argument],
                     version ? bench->trial.target : "interp, from its text", slope, claimed);
    }
}

static void compare(Bench *bench, uint64_t *state)
{
    int count = (int)strlen(bench->trial.by);
    for (int version = 0; version < 2; version++) {
        for (int i = 0; i < count; i++) {
            int argument = (int)(strchr(letters, bench->trial.by[i]) - letters);
            bench->results[version][i] = wf_buffer_new_like(bench->arguments[argument]);
        }
        if (!run(bench, bench->gradients[version], bench->results[version], count))
            return;
    }
    for (int i = 0; i < count * DIRECTIONS; i++) {
        double direction[MOST_ELEMENTS];
        for (int j = 0; j < MOST_ELEMENTS; j++)
            direction[j] = 2 * random_unit(state) - 1;
        compare_along(bench, (int)(strchr(letters, bench->trial.by[i % count]) - letters), i % count, direction);
    }
}

Verdict judge(Trial trial)
{
    Bench bench = {.trial = trial, .total = wf_buffer_new_array(WF_F64, 0, NULL)};
    uint64_t state = trial.seed;
    for (int i = 0; i < ARGUMENTS; i++) {
        bench.arguments[i] = wf_buffer_new_array(WF_F64, ranks[i], extents[i]);
        for (int j = 0; j < sizes[i]; j++)
            values_of(bench.arguments[i])[j] = 0.25 + random_unit(&state);
    }
    if (compile(&bench))
        compare(&bench, &state);
    for (int i = 0; i < ARGUMENTS; i++) {
        wf_buffer_free(bench.arguments[i]);
        wf_buffer_free(bench.results[0][i]);
        wf_buffer_free(bench.results[1][i]);
    }
    wf_buffer_free(bench.total);
    wf_pipeline_free(bench.loss);
    wf_pipeline_free(bench.gradients[0]);
    wf_pipeline_free(bench.gradients[1]);
    return bench.verdict;
}
