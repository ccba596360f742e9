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
    const wf_pipeline *pipeline;
    const Variant *variant;
    const wf_listing *listing; /* null to load code */
    Ir ir;
    Code code;
    char *text;
} Job;

Module lower_for(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    Module module = lower_program(ir, program, target, variant);
    if (module.kernels.count)
        module.device_code = (target->gpu == GPU_CUDA ? ptx_backend : opencl_backend).source(ir, &module, target);
    return module;
}

static const char *list(Job *job)
{
    const Program *program = job->pipeline->program;
    const Target *target = &job->pipeline->target;
    if (*job->listing == WF_LISTING_LOOPS)
        return describe_loops(&job->ir, program, target, job->variant);
    Module module = lower_for(&job->ir, program, target, job->variant);
    if (*job->listing == WF_LISTING_IR)
        return print_module(&job->ir.arena, &module);
    if (*job->listing == WF_LISTING_DEVICE && !target->gpu)
        arena_fail(&job->ir.arena, NOWHERE, WF_ERROR_TARGET, "only a target with a GPU has device code to show");
    if (*job->listing == WF_LISTING_DEVICE)
        return module.device_code ? module.device_code : "";
    return (*job->listing == WF_LISTING_LLVM ? llvm_backend.source : llvm_backend.assembly)(&job->ir, &module, target);
}

static void *do_job(void *state)
{
    Job *job = state;
    Arena *arena = &job->ir.arena;
    Trap trap;
    TRY(arena, &trap) {
        if (job->listing && !(job->text = strdup(list(job))))
            arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a listing");
        if (!job->listing)
            job->code = cache_load(&job->ir, job->pipeline->program, &job->pipeline->target, job->variant);
        trap_leave(arena);
    }
    arena_free(arena);
    return NULL;
}

wf_status report_failure(Arena *arena)
{
    wf_status status = arena->status;
    arena->status = WF_OK;
    return status == WF_OK ? WF_OK : wf_rt_set_error(status, "%s", arena->message);
}

typedef struct Errand {
    void *(*work)(void *state);
    void *state;
} Errand;

static void do_errand(void *state)
{
    const Errand *errand = state;
    errand->work(errand->state);
}

static void try_errand(Arena *arena, Errand *errand)
{
    Trap trap;
    TRY(arena, &trap) {
        stack_call(arena, WALK_PIPELINE, do_errand, errand);
        trap_leave(arena);
    }
}

wf_status on_compiler_stack(void *(*work)(void *state), void *state)
{
    Arena arena = {0};
    try_errand(&arena, &(Errand){work, state});
    return report_failure(&arena);
}

static wf_status run_job(Job *job)
{
    wf_status status = on_compiler_stack(do_job, job);
    return status == WF_OK ? report_failure(&job->ir.arena) : status;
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

static void list_variant(wf_pipeline *pipeline, const Variant *variant, Code code)
{
    Arena *arena = &pipeline->arena;
    Trap trap;
    TRY(arena, &trap) {
        Compiled *compiled = NEW(arena, Compiled);
        *compiled = (Compiled){pipeline->compiled, *variant, code};
        UNSHARE(arena, compiled->variant.known);
        UNSHARE(arena, compiled->variant.overlaps);
        trap_leave(arena);
        pipeline->compiled = compiled;
    }
}

static const Compiled *add_variant(wf_pipeline *pipeline, const Variant *variant)
{
    Job job = {.pipeline = pipeline, .variant = variant};
    wf_status status = run_job(&job);
    /* A schedule that has been accepted stays so for other layouts, which the general variant can always take. */
    if (status == WF_ERROR_SCHEDULE && variant->mode == MODE_FAST && pipeline->compiled)
        job.code.entry = turn_down;
    else if (status != WF_OK)
        return NULL;
    process_lock();
    list_variant(pipeline, variant, job.code);
    status = report_failure(&pipeline->arena);
    process_unlock();
    if (status == WF_OK)
        return pipeline->compiled;
    llvm_backend.unload(job.code);
    return NULL;
}

const Compiled *pipeline_variant(wf_pipeline *pipeline, const Variant *variant)
{
    const Compiled *compiled = find_variant(pipeline, variant);
    if (compiled)
        return compiled;
    turn_take(&pipeline->compiling);
    compiled = find_variant(pipeline, variant);
    compiled = compiled ? compiled : add_variant(pipeline, variant);
    turn_end(&pipeline->compiling);
    return compiled;
}

static void refuse_state(Arena *arena, const Program *program)
{
    EACH(func, program->funcs)
        if ((*func)->is_state)
            arena_fail(arena, (*func)->site, WF_ERROR_DEFINITION,
                       "the pipeline reads the %s '%s', so it must run on a queue; make it with wf_kernel_new_pipeline",
                       (*func)->field ? "field" : "inout", (*func)->name);
}

/* The target is that of `like`, unless that is null. Also gives the variant for dense rows of ordinary size. */
static void describe(wf_pipeline *pipeline, const char *target, const wf_pipeline *like, Variant *usual)
{
    Arena *arena = &pipeline->arena;
    pipeline->target = like ? like->target : target_parse(arena, target);
    refuse_state(arena, pipeline->program);
    describe_arguments(pipeline);
    make_runnable(pipeline);
    *usual = (Variant){.mode = MODE_FAST, .known.at = NEW_ARRAY(arena, KnownSlot, pipeline->runtime.slot_count)};
    for (int i = 0; i < pipeline->runtime.count; i++)
        note_layout(usual, pipeline, i, NULL);
}

static wf_status try_describe(wf_pipeline *pipeline, const char *target, const wf_pipeline *like, Variant *usual)
{
    Trap trap;
    TRY(&pipeline->arena, &trap) {
        describe(pipeline, target, like, usual);
        trap_leave(&pipeline->arena);
    }
    return report_failure(&pipeline->arena);
}

/* It takes the program, which may be null after an error. */
static wf_pipeline *pipeline_of(Program *program, const char *target, const wf_pipeline *like, Variant *usual)
{
    wf_pipeline *pipeline = program ? calloc(1, sizeof *pipeline) : NULL;
    if (program && !pipeline) {
        program_free(program);
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a pipeline");
    }
    if (!pipeline)
        return NULL;
    pipeline->program = program;
    if (try_describe(pipeline, target, like, usual) == WF_OK)
        return pipeline;
    wf_pipeline_free(pipeline);
    return NULL;
}

wf_pipeline *pipeline_new(wf_context *context, const char *target, wf_func *const *outputs, int count, Variant *usual)
{
    return pipeline_of(program_new(context, outputs, count), target, NULL, usual);
}

wf_pipeline *pipeline_for_parts(const wf_pipeline *whole, const wf_argument *arguments)
{
    return pipeline_of(program_for_parts(whole->program, arguments), NULL, whole, &(Variant){0});
}

wf_pipeline *wf_compile_array(wf_context *context, const char *target, wf_func *const *outputs, int count)
{
    Variant usual;
    wf_pipeline *pipeline = pipeline_new(context, target, outputs, count, &usual);
    if (!pipeline || pipeline->target.arch == ARCH_INTERP)
        return pipeline;
    if (!target_runs_here(&pipeline->target))
        wf_rt_set_error(WF_ERROR_TARGET, "this machine cannot run code for the target %s", target);
    else if (pipeline_variant(pipeline, &usual))
        return pipeline;
    wf_pipeline_free(pipeline);
    return NULL;
}

wf_pipeline *pipeline_to_show(wf_context *context, const char *target, wf_func *const *outputs, int count,
                              Variant *usual)
{
    wf_pipeline *pipeline = pipeline_new(context, target, outputs, count, usual);
    if (!pipeline || pipeline->target.arch != ARCH_INTERP)
        return pipeline;
    wf_pipeline_free(pipeline);
    wf_rt_set_error(WF_ERROR_TARGET,
                    "the target interp ignores the schedule and makes no code, so it has nothing to show");
    return NULL;
}

char *wf_show_array(wf_context *context, const char *target, wf_listing listing, wf_func *const *outputs, int count)
{
    Variant usual;
    Job job = {.variant = &usual, .listing = &listing};
    wf_pipeline *pipeline = pipeline_to_show(context, target, outputs, count, &usual);
    job.pipeline = pipeline;
    if (pipeline && (unsigned)listing > WF_LISTING_DEVICE)
        wf_rt_set_error(WF_ERROR_ARGUMENT, "%d is no wf_listing", (int)listing);
    else if (pipeline)
        run_job(&job);
    wf_pipeline_free(pipeline);
    return job.text;
}

void wf_pipeline_free(wf_pipeline *pipeline)
{
    if (!pipeline || pipeline->runtime.builds)
        return;
    for (const Compiled *compiled = pipeline->compiled; compiled; compiled = compiled->next)
        llvm_backend.unload(compiled->code);
    wf_rt_forget(pipeline);
    wf_profile_clear(pipeline);
    program_free(pipeline->program);
    arena_free(&pipeline->arena);
    free(pipeline);
}

static void *warm_up(void *arena)
{
    Trap trap;
    TRY(arena, &trap) {
        llvm_backend.warm_up(arena);
        trap_leave(arena);
    }
    return NULL;
}

wf_status wf_warm_up(void)
{
    Arena arena = {0};
    wf_status status = on_compiler_stack(warm_up, &arena);
    arena_free(&arena);
    return status == WF_OK ? report_failure(&arena) : status;
}
