#include "autoschedule/search.h"

#include "driver/pipeline.h"
#include "lang/schedule.h"

#include <string.h>
#include <weft/runtime.h>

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

static void take_arguments(Scheduler *scheduler, const wf_autoschedule_options *options, const char *const *names,
                           int count)
{
    if (options->argument_count && (options->argument_count != count || !options->arguments))
        arena_fail(scheduler->arena, NOWHERE, WF_ERROR_ARGUMENT, "the pipeline takes %d arguments, not %d", count,
                   options->arguments ? options->argument_count : 0);
    for (int i = 0; i < options->argument_count; i++) {
        wf_argument argument = options->arguments[i];
        if (argument.kind != WF_ARGUMENT_DEFAULT && (argument.kind != WF_ARGUMENT_BUFFER || argument.as.buffer))
            PUSH(scheduler->arena, scheduler->estimates, estimate_from(names[i], argument));
    }
}

static void take_estimate(Scheduler *scheduler, const wf_estimate *estimate, const char *const *names, int count)
{
    Spelling spelling = {.wrong = estimate->name};
    bool is_known = !estimate->name;
    for (int i = 0; !is_known && i < count; i++) {
        is_known = strcmp(names[i], estimate->name) == 0;
        spelling_consider(&spelling, names[i]);
    }
    if (!is_known)
        arena_fail(scheduler->arena, NOWHERE, WF_ERROR_ARGUMENT,
                   "the pipeline has no input, output or Param named %.127s%s", estimate->name,
                   spelling_advice(scheduler->arena, &spelling));
    for (int d = 0; d < WF_MAX_RANK; d++)
        if (estimate->extent[d] < 0)
            arena_fail(scheduler->arena, NOWHERE, WF_ERROR_ARGUMENT, "the estimate of %s has the negative extent %d",
                       estimate->name ? estimate->name : "the outputs", estimate->extent[d]);
    PUSH(scheduler->arena, scheduler->estimates, *estimate);
}

static void take_sizes(Scheduler *scheduler, const wf_autoschedule_options *options)
{
    Arena *arena = scheduler->arena;
    VEC(const char *) names = {0};
    EACH(parameter, scheduler->users->parameters)
        PUSH(arena, names, parameter->input ? parameter->input->name : parameter->param->name);
    EACH(output, scheduler->outputs)
        for (int element = 0; element < (*output)->types.count; element++)
            PUSH(arena, names, (*output)->name);
    take_arguments(scheduler, options, names.at, names.count);
    if (options->estimate_count < 0 || (options->estimate_count && !options->estimates))
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "there are no %d estimates", options->estimate_count);
    for (int i = 0; i < options->estimate_count; i++)
        take_estimate(scheduler, &options->estimates[i], names.at, names.count);
}

void scheduler_open(Scheduler *scheduler, const wf_autoschedule_options *options)
{
    Arena *arena = scheduler->arena = arena_of(&scheduler->own);
    Program *program = program_new(arena, scheduler->users, scheduler->outputs.at, scheduler->outputs.count);
    wf_pipeline_free(pipeline_new(arena, program, "interp", INTENT_DESCRIBE));
    scheduler->own.vocabulary = scheduler->users->vocabulary;
    if (options->threads < 0 || options->threads > WF_MAX_THREADS)
        arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "the number of threads must be from 0 to %d, not %d",
                   WF_MAX_THREADS, options->threads);
    const char *target = scheduler->target_name;
    scheduler->target_name = target ? arena_format(arena, "%.*s", (int)strcspn(target, ","), target) : "host";
    scheduler->target = target_parse(arena, scheduler->target_name);
    scheduler->hardware = hardware_of(&scheduler->target, options);
    scheduler->outputs = scheduler->outputs.count ? scheduler->outputs : scheduler->users->outputs;
    take_sizes(scheduler, options);
}

void scheduler_close(Scheduler *scheduler)
{
    EACH(clone, scheduler->clones)
        wf_context_free(*clone);
    wf_context_free(scheduler->trial);
    arena_free(arena_of(&scheduler->own));
}

static wf_context *empty_context(const Scheduler *scheduler)
{
    wf_context *context = context_new(scheduler->users->vocabulary);
    arena_raise(scheduler->arena, context ? NULL : &no_memory_for_context);
    return context;
}

/* A clone in the making. */
typedef struct Cloning {
    Scheduler *scheduler;
    Schedule schedule;
    Clone clone;
} Cloning;

static bool needs_spare(const Vertex *vertex, const Map *movable, const Map *extern_inputs)
{
    const wf_func *func = vertex->func;
    return (func->kind == FUNC_INPUT || func->stages.count > 1) && func->vars.count && !vertex->is_output &&
           !func->wrappers.count && (!func->schedule.compute.is_set || map_get(movable, func)) &&
           !map_get(extern_inputs, func);
}

/* A wrapper lets an input be staged, and a reduction be summed in registers before it is stored. */
static void add_spares(Scheduler *scheduler, Clone *clone)
{
    wf_context *context = clone->problem.context;
    Arena *arena = arena_of(context);
    Graph graph = graph_new(arena, context->outputs.at, context->outputs.count);
    Map movable = placed_by_default(arena, context->schedule), extern_inputs = {0};
    EACH(vertex, graph.order)
        for (int i = 0; (*vertex)->func->kind == FUNC_EXTERN && i < (*vertex)->edges.count; i++)
            map_add(arena, &extern_inputs, (*vertex)->edges.at[i].called);
    EACH(vertex, graph.order) {
        if (!needs_spare(*vertex, &movable, &extern_inputs))
            continue;
        const wf_func *wrapped = (*vertex)->func;
        const char *name = unused_name(scheduler, clone, arena_format(arena, "%.90s_in", wrapped->name));
        Value spare = builtin_apply(context, NOWHERE, builtin_named("in"), (Value[]){wf_expr_func(wrapped)}, 1);
        name_func(context, NOWHERE, name, wf_expr_as_func(spare));
        map_add(arena, &clone->problem.spares, wf_expr_as_func(spare));
    }
}

static void clone_for_model(void *state)
{
    Cloning *cloning = state;
    Scheduler *scheduler = cloning->scheduler;
    const wf_context *users = scheduler->users;
    Copier *copier = clone_context(cloning->clone.problem.context, users, scheduler->outputs, users->schedule);
    cloning->clone.originals = map_inverse(copier->arena, &copier->copies);
    schedule_replay(copier, cloning->schedule);
    add_spares(scheduler, &cloning->clone);
}

Clone scheduler_clone(Scheduler *scheduler, Schedule added)
{
    PUSH(scheduler->arena, scheduler->clones, NULL);
    wf_context *context = LAST(scheduler->clones) = empty_context(scheduler);
    Problem problem = {context, .estimates = scheduler->estimates, .hardware = &scheduler->hardware};
    Cloning cloning = {scheduler, added, {.problem = problem}};
    arena_raise(scheduler->arena, context_attempt(context, WALK_NOTHING, clone_for_model, &cloning));
    return cloning.clone;
}

/* A whole schedule on its way through the compiler. */
typedef struct Trial {
    Scheduler *scheduler;
    Schedule schedule;
    Intent intent;
    wf_pipeline *pipeline;
    Ir ir;
    int threads; /* in the largest block of any kernel */
} Trial;

static void clone_for_trial(void *state)
{
    const Trial *trial = state;
    clone_context(trial->scheduler->trial, trial->scheduler->users, trial->scheduler->outputs, trial->schedule);
}

static void make_pipeline(void *state)
{
    Trial *trial = state;
    Scheduler *scheduler = trial->scheduler;
    Arena *arena = scheduler->arena;
    wf_context_free(scheduler->trial);
    scheduler->trial = NULL;
    scheduler->trial = empty_context(scheduler);
    arena_raise(arena, context_attempt(scheduler->trial, WALK_NOTHING, clone_for_trial, trial));
    Program *program = program_new(arena, scheduler->trial, NULL, 0);
    trial->pipeline = pipeline_new(arena, program, scheduler->target_name, trial->intent);
}

static void find_largest_block(void *state)
{
    Trial *trial = state;
    const wf_pipeline *pipeline = trial->pipeline;
    /* Only kernels and the user's own directives can be refused after the loops are planned. */
    Module module = {0};
    if (trial->scheduler->users->schedule.count || trial->scheduler->hardware.is_gpu)
        module = lower_program(&trial->ir, pipeline->program, &pipeline->target, &pipeline->usual);
    else
        make_plan(&trial->ir, pipeline->program, &pipeline->target, &pipeline->usual);
    EACH(kernel, module.kernels) {
        const int *threads = (*kernel)->threads;
        trial->threads = (int)greater(trial->threads, (double)threads[0] * threads[1] * threads[2]);
    }
}

/* Its threads, or -1 if the compiler refuses the schedule. */
static int largest_block(Scheduler *scheduler, Schedule schedule)
{
    Trial trial = {scheduler, schedule, .intent = INTENT_SHOW};
    const Error *error = arena_attempt(scheduler->arena, WALK_NOTHING, make_pipeline, &trial);
    error = error ? error : arena_attempt(&trial.ir.arena, WALK_NOTHING, find_largest_block, &trial);
    arena_free(&trial.ir.arena);
    wf_pipeline_free(trial.pipeline);
    arena_raise(scheduler->arena, error && error->status == WF_ERROR_MEMORY ? error : NULL);
    return error ? -1 : trial.threads;
}

bool scheduler_accepts(Scheduler *scheduler, Schedule added)
{
    Schedule given = scheduler->users->schedule;
    int threads = largest_block(scheduler, schedule_join(scheduler->arena, given, added));
    if (threads <= MOST_BLOCK_THREADS)
        return threads >= 0;
    /* The user's own blocks may be larger. */
    return given.count && threads <= largest_block(scheduler, given);
}

const Error *scheduler_compile(Scheduler *scheduler, Schedule schedule, wf_pipeline **pipeline)
{
    Trial trial = {scheduler, schedule, .intent = INTENT_RUN};
    const Error *error = arena_attempt(scheduler->arena, WALK_NOTHING, make_pipeline, &trial);
    *pipeline = trial.pipeline;
    return error;
}
