#include "autoschedule/workshop.h"

#include "autoschedule/outline.h"
#include "driver/pipeline.h"
#include "lang/builtins.h"
#include "lang/context.h"
#include "runtime/call.h"

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

wf_status workshop_run(Workshop *workshop, void (*work)(void *state), void *state)
{
    return error_report(arena_attempt(&workshop->arena, WALK_PIPELINE, work, state));
}

_Noreturn void workshop_fail(Workshop *workshop)
{
    arena_fail(&workshop->arena, NOWHERE, wf_last_status(), "%s", wf_last_error());
}

/* Moves text from malloc's memory into the arena. */
static const char *adopt(Workshop *workshop, char *text)
{
    if (!text)
        workshop_fail(workshop);
    Arena *arena = &workshop->arena;
    Trap trap;
    TRY(arena, &trap) {
        const char *copy = arena_copy(arena, text, strlen(text) + 1, 1);
        trap_leave(arena);
        free(text);
        return copy;
    }
    free(text);
    arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a pipeline's text");
}

static wf_estimate estimate_from(const char *name, wf_argument argument)
{
    wf_estimate estimate = {.name = name};
    const wf_buffer *buffer = argument.kind == WF_ARGUMENT_BUFFER ? argument.as.buffer : NULL;
    for (int d = 0; d < wf_buffer_rank(buffer); d++) {
        estimate.min[d] = wf_buffer_min(buffer, d);
        estimate.extent[d] = wf_buffer_extent(buffer, d);
        estimate.stride[d] = wf_buffer_stride(buffer, d);
    }
    if (argument.kind == WF_ARGUMENT_INT || argument.kind == WF_ARGUMENT_UINT)
        estimate.value = argument.kind == WF_ARGUMENT_INT ? (double)argument.as.i : (double)argument.as.u;
    else if (argument.kind == WF_ARGUMENT_FLOAT)
        estimate.value = argument.as.f;
    return estimate;
}

static void take_arguments(Workshop *workshop, const wf_autoschedule_options *options, const char *const *names,
                           int count)
{
    if (options->argument_count && (options->argument_count != count || !options->arguments))
        arena_fail(&workshop->arena, NOWHERE, WF_ERROR_ARGUMENT, "the pipeline takes %d arguments, not %d", count,
                   options->arguments ? options->argument_count : 0);
    for (int i = 0; i < options->argument_count; i++) {
        wf_argument argument = options->arguments[i];
        if (argument.kind != WF_ARGUMENT_DEFAULT && (argument.kind != WF_ARGUMENT_BUFFER || argument.as.buffer))
            PUSH(&workshop->arena, workshop->estimates, estimate_from(names[i], argument));
    }
}

static void take_estimate(Workshop *workshop, const wf_estimate *estimate, const char *const *names, int count)
{
    Spelling spelling = {.wrong = estimate->name};
    bool is_known = !estimate->name;
    for (int i = 0; !is_known && i < count; i++) {
        is_known = strcmp(names[i], estimate->name) == 0;
        spelling_consider(&spelling, names[i]);
    }
    if (!is_known)
        arena_fail(&workshop->arena, NOWHERE, WF_ERROR_ARGUMENT,
                   "the pipeline has no input, output or Param named %.127s%s", estimate->name,
                   spelling_advice(&workshop->arena, &spelling));
    for (int d = 0; d < WF_MAX_RANK; d++)
        if (estimate->extent[d] < 0)
            arena_fail(&workshop->arena, NOWHERE, WF_ERROR_ARGUMENT, "the estimate of %s has the negative extent %d",
                       estimate->name ? estimate->name : "the outputs", estimate->extent[d]);
    PUSH(&workshop->arena, workshop->estimates, *estimate);
}

static void take_sizes(Workshop *workshop, const wf_autoschedule_options *options, Funcs outputs)
{
    Arena *arena = &workshop->arena;
    VEC(const char *) names = {0};
    EACH(parameter, workshop->users->parameters)
        PUSH(arena, names, parameter->input ? parameter->input->name : parameter->param->name);
    EACH(output, outputs)
        for (int element = 0; element < (*output)->types.count; element++)
            PUSH(arena, names, (*output)->name);
    take_arguments(workshop, options, names.at, names.count);
    if (options->estimate_count < 0 || (options->estimate_count && !options->estimates))
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "there are no %d estimates", options->estimate_count);
    for (int i = 0; i < options->estimate_count; i++)
        take_estimate(workshop, &options->estimates[i], names.at, names.count);
}

static void find_movable(Workshop *workshop)
{
    Map placed = {0};
    for (int i = workshop->users->history.count - 1; i >= 0; i--) {
        const Event *event = &workshop->users->history.at[i];
        const wf_func *func = event->kind == EVENT_METHOD ? value_as(event->subject, VALUE_FUNC) : NULL;
        if (func && strncmp(event->builtin->name, "compute_", strlen("compute_")) == 0 &&
            map_add(&workshop->arena, &placed, func) && event->is_default)
            PUSH(&workshop->arena, workshop->movable, func->name);
    }
}

static void check_pipeline(Workshop *workshop, wf_func *const *outputs, int count)
{
    wf_pipeline *pipeline = wf_compile_array(workshop->users, "interp", outputs, count);
    if (!pipeline)
        workshop_fail(workshop);
    wf_pipeline_free(pipeline);
}

void workshop_open(Workshop *workshop, const char *target, const wf_autoschedule_options *options,
                   wf_func *const *outputs, int count)
{
    Arena *arena = &workshop->arena;
    check_pipeline(workshop, outputs, count);
    if (options->threads < 0 || options->threads > WF_MAX_THREADS)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "the number of threads must be from 0 to %d, not %d",
                   WF_MAX_THREADS, options->threads);
    workshop->target_name = target ? arena_format(arena, "%.*s", (int)strcspn(target, ","), target) : "host";
    workshop->target = target_parse(arena, workshop->target_name);
    workshop->hardware = hardware_of(&workshop->target, options);

    Funcs named = count ? (Funcs){(wf_func **)outputs, count, count} : workshop->users->outputs;
    EACH(output, named)
        PUSH(arena, workshop->outputs, (*output)->name);
    take_sizes(workshop, options, named);
    find_movable(workshop);
    workshop->algorithm = adopt(workshop, wf_to_text(workshop->users, WF_TEXT_ALGORITHM));
    workshop->given = adopt(workshop, wf_to_text(workshop->users, WF_TEXT_SCHEDULE));
}

void workshop_close(Workshop *workshop)
{
    EACH(twin, workshop->twins)
        wf_context_free(*twin);
    arena_free(&workshop->arena);
}

static void declare_functions(wf_context *twin, const wf_context *users)
{
    EACH(name, users->named) {
        const wf_function *function = value_as((*name)->value, VALUE_FUNCTION);
        if (!function || (*name)->text != function->scalar.name)
            continue;
        wf_type types[WF_RT_EXTERN_LIMIT];
        for (int i = 0; i < function->types.count; i++)
            types[i] = type_to_public(function->types.at[i]);
        if (function->callbacks.fill)
            wf_extern_new_array(NOWHERE, twin, (*name)->text, &function->callbacks, types, function->types.count);
        else
            wf_function_new_array(NOWHERE, twin, (*name)->text, function->scalar.address, types, function->types.count);
    }
}

/* Its errors are its own. The outputs must have room. */
static wf_context *new_twin(const Workshop *workshop, const char *schedule, wf_func **outputs)
{
    wf_context *twin = wf_context_new();
    declare_functions(twin, workshop->users);
    wf_parse_named(twin, "the algorithm", workshop->algorithm, strlen(workshop->algorithm));
    wf_parse_named(twin, "the automatic schedule", schedule, strlen(schedule));
    for (int i = 0; i < workshop->outputs.count; i++)
        outputs[i] = wf_func_find(twin, workshop->outputs.at[i]);
    return twin;
}

Problem workshop_problem(Workshop *workshop, const char *schedule)
{
    int count = workshop->outputs.count;
    Funcs outputs = {NEW_ARRAY(&workshop->arena, wf_func *, count), count, count};
    PUSH(&workshop->arena, workshop->twins, NULL);
    LAST(workshop->twins) = new_twin(workshop, schedule, outputs.at);
    Problem problem = {LAST(workshop->twins), outputs, .estimates = workshop->estimates,
                       .hardware = &workshop->hardware};
    EACH(name, workshop->movable)
        if (wf_func_find(problem.context, *name))
            map_add(&workshop->arena, &problem.movable, wf_func_find(problem.context, *name));
    if (wf_context_status(problem.context) != WF_OK)
        workshop_fail(workshop);
    return problem;
}

/* The threads in the largest block of any kernel, or -1 if the compiler refuses the pipeline. */
static int largest_block(const Workshop *workshop, Ir *ir, const wf_pipeline *pipeline, const Variant *variant)
{
    Trap trap;
    TRY(&ir->arena, &trap) {
        /* Only kernels and the user's own directives can be refused after the loops are planned. */
        Module module = {0};
        if (*workshop->given || workshop->target.gpu)
            module = lower_program(ir, pipeline->program, &pipeline->target, variant);
        else
            make_plan(ir, pipeline->program, &pipeline->target, variant);
        int largest = 0;
        EACH(kernel, module.kernels) {
            const int *threads = (*kernel)->threads;
            largest = (int)greater(largest, (double)threads[0] * threads[1] * threads[2]);
        }
        trap_leave(&ir->arena);
        return largest;
    }
    report_failure(&ir->arena);
    return -1;
}

static int largest_block_with(Workshop *workshop, const char *schedule)
{
    wf_func **outputs = NEW_ARRAY(&workshop->arena, wf_func *, workshop->outputs.count);
    wf_context *twin = new_twin(workshop, schedule, outputs);
    wf_pipeline *pipeline =
        pipeline_for_user(twin, outputs, workshop->outputs.count, workshop->target_name, INTENT_SHOW);
    Ir ir = {0};
    int threads = pipeline ? largest_block(workshop, &ir, pipeline, &pipeline->usual) : -1;
    arena_free(&ir.arena);
    wf_pipeline_free(pipeline);
    wf_context_free(twin);
    if (threads < 0 && wf_last_status() == WF_ERROR_MEMORY)
        workshop_fail(workshop);
    return threads;
}

bool workshop_accepts(Workshop *workshop, const char *schedule)
{
    int threads = largest_block_with(workshop, schedule);
    if (threads <= MOST_BLOCK_THREADS)
        return threads >= 0;
    /* The user's own blocks may be larger. */
    return *workshop->given && threads <= greater(largest_block_with(workshop, workshop->given), MOST_BLOCK_THREADS);
}

wf_pipeline *workshop_compile(Workshop *workshop, const char *schedule)
{
    wf_func **outputs = NEW_ARRAY(&workshop->arena, wf_func *, workshop->outputs.count);
    wf_context *twin = new_twin(workshop, schedule, outputs);
    wf_pipeline *pipeline = wf_compile_array(twin, workshop->target_name, outputs, workshop->outputs.count);
    wf_context_free(twin);
    return pipeline;
}
