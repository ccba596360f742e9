/* Making kernels from the updates that a context has been given. */
#include "fields/kernel.h"

#include "fields/task.h"
#include "lang/copy.h"
#include "lang/history.h"

#include <string.h>

wf_kernel *kernel_begin(wf_queue *queue, const char *name)
{
    Arena *arena = &queue->ir.arena;
    if (!name)
        fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "a kernel needs a name");
    wf_kernel *kernel = NEW(arena, wf_kernel);
    *kernel = (wf_kernel){queue, .name = arena_format(arena, "%s", name)};
    PUSH(arena, queue->kernels, kernel);
    return kernel;
}

static Program *add_copy(wf_kernel *kernel, wf_context *context, wf_func *const *outputs, int count)
{
    Arena *arena = &kernel->queue->ir.arena;
    PUSH(arena, kernel->programs, NULL);
    LAST(kernel->programs) = program_new(context, outputs, count);
    check(arena, LAST(kernel->programs) ? WF_OK : wf_last_status());
    return LAST(kernel->programs);
}

Program *kernel_add_program(wf_kernel *kernel)
{
    Arena *arena = &kernel->queue->ir.arena;
    PUSH(arena, kernel->programs, NEW(arena, Program));
    LAST(kernel->programs)->context = wf_context_new();
    check(arena, wf_context_status(LAST(kernel->programs)->context));
    return LAST(kernel->programs);
}

void kernel_free(wf_kernel *kernel)
{
    EACH(program, kernel->programs)
        program_free(*program);
}

static void study(void *state)
{
    Update *update = state;
    if (update->stage) {
        inline_calls(update, false);
        classify(update);
    }
    find_uses(update);
}

static bool same_leaves(Leaves a, Leaves b)
{
    return a.count == b.count && (!a.count || memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0);
}

static bool can_follow(const Update *earlier, const Update *later)
{
    if (earlier->is_solitary || later->is_solitary || earlier->loops != later->loops ||
        !same_leaves(earlier->shape, later->shape))
        return false;
    if (earlier->needs_marks && listed_layout(later) == target_layout(earlier))
        return false;
    if (later->stage->reduce_per_block && later->uses.at[0].field != earlier->uses.at[0].field)
        return false;
    EACH(first, earlier->uses)
        EACH(second, later->uses)
            if (first->field == second->field && first->argument == second->argument &&
                !may_share(earlier, first, later, second))
                return false;
    return true;
}

/* Neighbouring updates that can share a loop always do, as the statements of a loop's body would. */
static bool joins_previous(const wf_kernel *kernel, const Update *update)
{
    for (int i = kernel->updates.count - 1; i >= 0 && i > kernel->updates.count - MOST_FUSED; i--) {
        const Update *earlier = kernel->updates.at[i];
        if (!can_follow(earlier, update) || !earlier->joins_previous)
            return can_follow(earlier, update);
    }
    return false;
}

void kernel_add_update(wf_kernel *kernel, Update update)
{
    Arena *arena = &kernel->queue->ir.arena;
    Update *kept = arena_copy(arena, &update, 1, sizeof update);
    kept->kernel = kernel;
    within_context(arena, kept->program->context, study, kept);
    kept->joins_previous = joins_previous(kernel, kept);
    PUSH(arena, kernel->updates, kept);
}

static void describe_signature(wf_kernel *kernel, const bool *is_used)
{
    Arena *arena = &kernel->queue->ir.arena;
    const Update *first = kernel->updates.at[0];
    VEC(wf_rt_parameter) parameters = {0};
    VEC(int) places = {0};
    for (int i = 0; i < first->program->parameters.count; i++)
        if (is_used[i]) {
            PUSH(arena, parameters, describe_parameter(first->program->parameters.at[i], 0));
            PUSH(arena, places, i);
        }
    kernel->argument_count = first->program->parameters.count;
    for (int i = 0; !first->stage && i < first->program->outputs.count; i++)
        for (int element = 0; element < first->program->outputs.at[i]->types.count; element++) {
            PUSH(arena, parameters, describe_parameter((Parameter){.input = first->program->outputs.at[i]}, element));
            PUSH(arena, places, kernel->argument_count++);
        }
    kernel->signature = (wf_rt_pipeline){.count = parameters.count, .parameters = parameters.at};
    EACH(parameter, parameters)
        kernel->signature.slot_count += 1 + parameter->about.rank * SLOTS_PER_DIMENSION;
    kernel->places = places.at;
}

static void finish(wf_kernel *kernel)
{
    Arena *arena = &kernel->queue->ir.arena;
    bool *is_used = NEW_ARRAY(arena, bool, kernel->updates.at[0]->program->parameters.count);
    EACH(update, kernel->updates)
        task_rehearse(*update, is_used);
    describe_signature(kernel, is_used);
}

/* An update on its way out of the user's context, as the one stage of a Func that a Program can be made of. */
typedef struct Carrier {
    const wf_stage *stage;
    wf_func *func;
    Update update;
} Carrier;

static void pack(void *state)
{
    Carrier *carrier = state;
    wf_func *target = carrier->stage->func, *func = carrier->func = func_unnamed(target->context, target->site);
    Arena *arena = arena_of(target->context);
    /* As with the partial results of rfactor, its calls go to the target's wrappers. */
    *func = (wf_func){target->context,           target->name,    func->site, .types = target->types,
                      .making = MADE_BY_RFACTOR, .origin = target};
    wf_stage *stage = stage_copy(carrier->stage, func);
    stage->specializations = carrier->stage->specializations;
    stage->is_task = true;
    UNSHARE(arena, stage->definition.values);
    PUSH(arena, stage->definition.values, func_call(target, 0, stage->definition.coordinates.at));
    PUSH(arena, func->definitions, stage->definition);
    PUSH(arena, func->stages, stage);
    EACH(span, stage->definition.domain)
        carrier->update.active = span->var->rdom ? span->var->rdom->active : NULL;
}

static void unpack(Update *update)
{
    wf_stage *stage = update->stage = update->program->outputs.at[0]->stages.at[0];
    stage->func = func_of(LAST(stage->definition.values));
    stage->definition.values.count--;
    stage->is_task = false;
}

static void add_stage(wf_kernel *kernel, const wf_stage *stage)
{
    Arena *arena = &kernel->queue->ir.arena;
    wf_context *context = stage->func->context;
    Carrier carrier = {.stage = stage};
    within_context(arena, context, pack, &carrier);
    if (carrier.update.active && carrier.update.active->queue != kernel->queue)
        fail(arena, stage->definition.site, WF_ERROR_ARGUMENT,
             "an update runs over the cells of another queue's field");
    carrier.update.program = add_copy(kernel, context, &carrier.func, 1);
    unpack(&carrier.update);
    kernel_add_update(kernel, carrier.update);
}

/* Counts back from the last stage of the Func that the event defined. */
static const wf_stage *stage_of_event(const wf_context *context, int event)
{
    const wf_func *func = wf_expr_as_func(context->history.at[event].subject);
    int index = func->stages.count;
    for (int i = event; i < context->history.count; i++)
        index -=
            context->history.at[i].kind == EVENT_DEFINITION && wf_expr_as_func(context->history.at[i].subject) == func;
    return func->stages.at[index];
}

static wf_kernel *new_kernel(wf_queue *queue, wf_context *context, const char *name)
{
    Arena *arena = &queue->ir.arena;
    check(arena, wf_context_status(context));
    wf_kernel *kernel = kernel_begin(queue, name);
    int first = context->kernel_history;
    context->kernel_history = context->history.count;
    for (int i = first; i < context->history.count; i++)
        if (context->history.at[i].kind == EVENT_DEFINITION &&
            wf_expr_as_func(context->history.at[i].subject)->is_state)
            add_stage(kernel, stage_of_event(context, i));
    if (!kernel->updates.count)
        fail(arena, NOWHERE, WF_ERROR_DEFINITION,
             "the kernel %s has no updates; define some of a field or an inout since the context's last kernel", name);
    finish(kernel);
    return kernel;
}

wf_kernel *wf_kernel_new(wf_queue *queue, wf_context *context, const char *name)
{
    ON_QUEUE(queue)
        return leave_queue(queue, new_kernel(queue, context, name));
    return NULL;
}

static wf_kernel *new_pipeline(wf_queue *queue, wf_context *context, const char *name, wf_func *const *outputs,
                               int count)
{
    wf_kernel *kernel = kernel_begin(queue, name);
    kernel_add_update(kernel, (Update){.program = add_copy(kernel, context, outputs, count)});
    finish(kernel);
    return kernel;
}

wf_kernel *wf_kernel_new_pipeline_array(wf_queue *queue, wf_context *context, const char *name, wf_func *const *outputs,
                                        int count)
{
    ON_QUEUE(queue)
        return leave_queue(queue, new_pipeline(queue, context, name, outputs, count));
    return NULL;
}

double wf_kernel_seconds(const wf_kernel *kernel)
{
    return kernel ? kernel->seconds : 0;
}
