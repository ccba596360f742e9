/* Making, showing and freeing pipelines, and compiling their variants. */
#include "driver/cache.h"
#include "driver/pipeline.h"
#include "ir/node.h"
#include "runtime/run.h"
#include "support/stack.h"

#include <stdlib.h>
#include <string.h>
#include <weft/profile.h>

typedef struct Job {
    wf_pipeline *pipeline;
    const Variant *variant;
    wf_listing listing;
    const char *pass; /* after which to list the IR, or null */
    Ir ir;
    Code code;
    char *text;
} Job;

Module lower_for(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    Module module = lower_program(ir, program, target, variant);
    if (module.kernels.count)
        module.device_code = target->gpu->backend->source(ir, &module, target);
    return module;
}

static const char *list(Job *job)
{
    const Program *program = job->pipeline->program;
    const Target *target = &job->pipeline->target;
    if (job->listing == WF_LISTING_LOOPS)
        return describe_loops(&job->ir, program, target, job->variant);
    if (job->pass)
        return describe_ir(&job->ir, program, target, job->variant, job->pass);
    Module module = lower_for(&job->ir, program, target, job->variant);
    if (job->listing == WF_LISTING_IR)
        return print_module(&job->ir.arena, &module);
    if (job->listing == WF_LISTING_DEVICE && !target->gpu)
        arena_fail(&job->ir.arena, NOWHERE, WF_ERROR_TARGET, "only a target with a GPU has device code to show");
    if (job->listing == WF_LISTING_DEVICE)
        return module.device_code ? module.device_code : "";
    const Backend *backend = target->cpu->backend;
    return (job->listing == WF_LISTING_LLVM ? backend->source : backend->assembly)(&job->ir, &module, target);
}

static void make_listing(void *state)
{
    Job *job = state;
    if (!(job->text = strdup(list(job))))
        arena_fail(&job->ir.arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a listing");
}

static void load_code(void *state)
{
    Job *job = state;
    job->code = cache_load(&job->ir, job->pipeline->program, &job->pipeline->target, job->variant);
}

static const Error *run_job(Job *job, Work *work)
{
    const Error *error = arena_attempt(&job->ir.arena, WALK_PIPELINE, work, job);
    arena_free(&job->ir.arena);
    return error;
}

bool same_variant(const Variant *a, const Variant *b)
{
    bool same = a->mode == b->mode && a->known.count == b->known.count && a->overlaps.count == b->overlaps.count;
    for (int i = 0; same && i < a->known.count; i++)
        same = a->known.at[i].slot == b->known.at[i].slot && a->known.at[i].value == b->known.at[i].value;
    for (int i = 0; same && i < a->overlaps.count; i++) {
        Overlap x = a->overlaps.at[i], y = b->overlaps.at[i];
        same = x.input == y.input && x.output == y.output && x.identical == y.identical;
    }
    return same;
}

static const Compiled *find_variant(wf_pipeline *pipeline, const Variant *variant)
{
    const Compiled *compiled = pipeline->compiled;
    while (compiled && !same_variant(&compiled->variant, variant))
        compiled = compiled->next;
    return compiled;
}

static int32_t turn_down(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)
{
    (void)run, (void)slots, (void)index;
    return WF_RT_UNSUITED;
}

static void list_variant(void *state)
{
    const Job *job = state;
    Arena *arena = &job->pipeline->arena;
    Compiled *compiled = NEW(arena, Compiled);
    *compiled = (Compiled){job->pipeline->compiled, *job->variant, job->code};
    UNSHARE(arena, compiled->variant.known);
    UNSHARE(arena, compiled->variant.overlaps);
    job->pipeline->compiled = compiled;
}

static const Error *add_variant(Job *job)
{
    wf_pipeline *pipeline = job->pipeline;
    const Error *error = run_job(job, load_code);
    /* A schedule that has been accepted stays so for other layouts, which the general variant can always take. */
    if (error && error->status == WF_ERROR_SCHEDULE && job->variant->mode == MODE_FAST && pipeline->compiled)
        job->code.entry = turn_down;
    else if (error)
        return error;
    process_lock();
    error = arena_attempt(&pipeline->arena, WALK_NOTHING, list_variant, job);
    process_unlock();
    if (error)
        pipeline->target.cpu->backend->unload(job->code);
    return error;
}

const Compiled *pipeline_variant(wf_pipeline *pipeline, const Variant *variant)
{
    const Compiled *compiled = find_variant(pipeline, variant);
    if (compiled)
        return compiled;
    turn_take(&pipeline->compiling);
    if (!find_variant(pipeline, variant))
        error_report(add_variant(&(Job){.pipeline = pipeline, .variant = variant}));
    turn_end(&pipeline->compiling);
    return find_variant(pipeline, variant);
}

static void refuse_state(Arena *arena, const Program *program)
{
    EACH(func, program->funcs)
        if ((*func)->is_state)
            arena_fail(arena, (*func)->site, WF_ERROR_DEFINITION,
                       "the pipeline reads the %s '%s', so it must run on a queue; make it with wf_kernel_new_pipeline",
                       (*func)->field ? "field" : "inout", (*func)->name);
}

static void describe(wf_pipeline *pipeline)
{
    Arena *arena = &pipeline->arena;
    refuse_state(arena, pipeline->program);
    describe_arguments(pipeline);
    make_runnable(pipeline);
    pipeline->usual =
        (Variant){.mode = MODE_FAST, .known.at = NEW_ARRAY(arena, KnownSlot, pipeline->runtime.slot_count)};
    for (int i = 0; i < pipeline->runtime.count; i++)
        note_layout(&pipeline->usual, pipeline, i, NULL);
}

/* A pipeline in the making. It is of the context's outputs, or else of parts of a whole one. */
typedef struct Order {
    Arena *arena;
    wf_context *context;
    wf_func *const *outputs;
    int count;
    const wf_pipeline *whole;
    const wf_argument *arguments;
    const char *target;
    Intent intent;
    wf_pipeline *pipeline;
} Order;

static void prepare(void *state)
{
    const Order *order = state;
    wf_pipeline *pipeline = order->pipeline;
    Arena *arena = &pipeline->arena;
    pipeline->target = order->whole ? order->whole->target : target_parse(arena, order->target);
    describe(pipeline);
    bool has_code = !target_is_interpreted(&pipeline->target);
    if (order->intent == INTENT_SHOW && !has_code)
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET,
                   "the target interp ignores the schedule and makes no code, so it has nothing to show");
    if (order->intent != INTENT_RUN || !has_code)
        return;
    if (!target_runs_here(&pipeline->target))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this machine cannot run code for the target %s", order->target);
    arena_raise(arena, add_variant(&(Job){.pipeline = pipeline, .variant = &pipeline->usual}));
}

static wf_pipeline *pipeline_of(Program *program, Order order)
{
    order.pipeline = calloc(1, sizeof *order.pipeline);
    if (!order.pipeline) {
        program_free(program);
        arena_fail(order.arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a pipeline");
    }
    order.pipeline->program = program;
    const Error *error = arena_attempt(&order.pipeline->arena, WALK_NOTHING, prepare, &order);
    if (!error)
        return order.pipeline;
    Error kept = *error;
    wf_pipeline_free(order.pipeline);
    arena_raise(order.arena, &kept);
    return NULL;
}

wf_pipeline *pipeline_new(Arena *arena, Program *program, const char *target, Intent intent)
{
    return pipeline_of(program, (Order){arena, .target = target, .intent = intent});
}

static void fill_order(void *state)
{
    Order *order = state;
    Program *program = order->whole ? program_for_parts(order->arena, order->whole->program, order->arguments)
                                    : program_new(order->arena, order->context, order->outputs, order->count);
    order->pipeline = pipeline_of(program, *order);
}

static wf_pipeline *fill_or_report(Order order)
{
    order.arena = &(Arena){0};
    error_report(arena_attempt(order.arena, WALK_NOTHING, fill_order, &order));
    arena_free(order.arena);
    return order.pipeline;
}

wf_pipeline *pipeline_for_user(wf_context *context, wf_func *const *outputs, int count, const char *target,
                               Intent intent)
{
    return fill_or_report((Order){NULL, context, outputs, count, .target = target, .intent = intent});
}

wf_pipeline *pipeline_for_parts(const wf_pipeline *whole, const wf_argument *arguments)
{
    return fill_or_report((Order){.whole = whole, .arguments = arguments});
}

wf_pipeline *wf_compile_array(wf_context *context, const char *target, wf_func *const *outputs, int count)
{
    return pipeline_for_user(context, outputs, count, target, INTENT_RUN);
}

static char *show(wf_context *context, const char *target, wf_listing listing, const char *pass,
                  wf_func *const *outputs, int count)
{
    wf_pipeline *pipeline = pipeline_for_user(context, outputs, count, target, INTENT_SHOW);
    if (!pipeline)
        return NULL;
    Job job = {.pipeline = pipeline, .variant = &pipeline->usual, .listing = listing, .pass = pass};
    if ((unsigned)listing > WF_LISTING_DEVICE)
        wf_rt_set_error(WF_ERROR_ARGUMENT, "%d is no wf_listing", (int)listing);
    else
        error_report(run_job(&job, make_listing));
    wf_pipeline_free(pipeline);
    return job.text;
}

char *wf_show_array(wf_context *context, const char *target, wf_listing listing, wf_func *const *outputs, int count)
{
    return show(context, target, listing, NULL, outputs, count);
}

char *wf_show_ir_array(wf_context *context, const char *target, const char *pass, wf_func *const *outputs, int count)
{
    return show(context, target, WF_LISTING_IR, pass, outputs, count);
}

void pipeline_rehearse(Arena *arena, Program *program, const char *target)
{
    wf_pipeline *pipeline = pipeline_new(arena, program, target, INTENT_SHOW);
    Job job = {.pipeline = pipeline, .variant = &pipeline->usual, .listing = WF_LISTING_LOOPS};
    const Error *error = run_job(&job, make_listing);
    free(job.text);
    wf_pipeline_free(pipeline);
    arena_raise(arena, error);
}

void wf_pipeline_free(wf_pipeline *pipeline)
{
    if (!pipeline || pipeline->runtime.builds)
        return;
    for (const Compiled *compiled = pipeline->compiled; compiled; compiled = compiled->next)
        pipeline->target.cpu->backend->unload(compiled->code);
    wf_rt_forget(pipeline);
    wf_profile_clear(pipeline);
    program_free(pipeline->program);
    arena_free(&pipeline->arena);
    free(pipeline);
}

static void warm_up(void *arena)
{
    host_target().cpu->backend->warm_up(arena);
}

wf_status wf_warm_up(void)
{
    Arena arena = {0};
    const Error *error = arena_attempt(&arena, WALK_PIPELINE, warm_up, &arena);
    arena_free(&arena);
    return error_report(error);
}
