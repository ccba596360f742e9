/* Taking a kernel's updates, or its pipeline, out of the caller's context. */
#include "fields/queue.h"
#include "lang/context.h"

/* The Func's pointer is followed only after this, since a context may outlast its fields. */
static void check_field(wf_kernel *kernel, const wf_func *func)
{
    for (const wf_layout *layout = kernel->queue->layouts; layout; layout = layout->next)
        EACH(field, layout->fields)
            if ((*field)->serial == func->field_serial && !layout->is_freed)
                return;
    arena_fail(&kernel->arena, func->site, WF_ERROR_ARGUMENT,
               "the field '%s' has been freed, or belongs to another queue", func->name);
}

static Program *add_copy(wf_kernel *kernel, wf_context *context, wf_func *const *outputs, int count)
{
    PUSH(&kernel->arena, kernel->programs, NULL);
    Program *program = LAST(kernel->programs) = program_for_kernel(&kernel->arena, context, outputs, count);
    EACH(func, program->funcs)
        if ((*func)->field)
            check_field(kernel, *func);
    kernel->key = context->launch_key ? program->parameters.count - 1 : -1;
    return program;
}

/* An update leaves its caller's context as a task of one write, which a Program can be made of. */
typedef struct Carrier {
    const wf_stage *stage;
    wf_func *task;
} Carrier;

static void pack(void *state)
{
    Carrier *carrier = state;
    wf_func *target = carrier->stage->func;
    Ir *ir = &target->context->ir;
    wf_stage *stage = stage_copy(carrier->stage, target);
    stage->specializations = carrier->stage->specializations;
    Definition *definition = &stage->definition;
    PUSH(&ir->arena, definition->writes,
         (Write){func_call(target, 0, definition->coordinates.at), definition->values.at[0],
                 .condition = node_bool(ir, true)});
    carrier->task = task_func(stage);
    /* As with the partial results of rfactor, its calls go to the target's wrappers. */
    carrier->task->making = MADE_BY_RFACTOR;
    carrier->task->origin = target;
}

static wf_stage *unpack(const Program *program)
{
    wf_stage *stage = program->outputs.at[0]->stages.at[0];
    Write write = stage->definition.writes.at[--stage->definition.writes.count];
    stage->func = func_of(write.place);
    stage->definition = definition_storing(arena_of(program->context), stage->definition, write.place, write.value);
    return stage;
}

static wf_layout *active_layout(wf_kernel *kernel, const Definition *definition)
{
    const wf_rdom *rdom = definition->domain.count ? LAST(definition->domain).var->rdom : NULL;
    if (!rdom || !rdom->active)
        return NULL;
    check_field(kernel, rdom->active);
    return rdom->active->field->layout;
}

static void add_stage(wf_kernel *kernel, const wf_stage *stage)
{
    wf_context *context = stage->func->context;
    Carrier carrier = {.stage = stage};
    arena_raise(&kernel->arena, context_attempt(context, WALK_EXPRESSIONS, pack, &carrier));
    wf_layout *active = active_layout(kernel, &stage->definition);
    Program *program = add_copy(kernel, context, &carrier.task, 1);
    kernel_add_update(kernel, (Update){.program = program, .stage = unpack(program), .active = active});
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

/* An update that does not mention the RDom runs whatever its `where` says. */
static void refuse_unused_where(Arena *arena, const wf_context *context, int since)
{
    for (int i = since; i < context->history.count; i++) {
        const Event *event = &context->history.at[i];
        const wf_rdom *rdom = event->kind == EVENT_METHOD ? value_as(event->subject, VALUE_RDOM) : NULL;
        if (rdom && rdom->unused_where.is_set)
            arena_fail(
                arena, rdom->unused_where.site, WF_ERROR_DEFINITION,
                "no update of the kernel uses this `where`, which restricts only those that follow it and mention "
                "'%s'; put it just "
                "before such an update, or use select, as in 'n() += select(condition, 1, 0)'",
                rdom->name);
    }
}

typedef struct Outputs {
    wf_context *context;
    wf_func *const *outputs;
    int count;
} Outputs;

static void adopt_updates(wf_kernel *kernel, const void *source)
{
    wf_context *context = ((const Outputs *)source)->context;
    arena_raise(&kernel->arena, context_error(context));
    int first = context->kernel_history;
    context->kernel_history = context->history.count;
    Changes changes = {0};
    for (int i = first; i < context->history.count; i++)
        if (context->history.at[i].kind == EVENT_DEFINITION &&
            wf_expr_as_func(context->history.at[i].subject)->is_state)
            PUSH(&kernel->arena, changes, (Change){stage_of_event(context, i), i});
    if (!changes.count)
        arena_fail(&kernel->arena, NOWHERE, WF_ERROR_DEFINITION,
                   "the kernel %s has no updates; define some of a field or an inout since the context's last kernel",
                   kernel->name);
    refuse_unused_where(&kernel->arena, context, first);
    EACH(change, changes)
        add_stage(kernel, change->stage);
    refuse_stale_reads(&kernel->arena, context, first, changes);
    kernel_finish(kernel);
}

static void adopt_pipeline(wf_kernel *kernel, const void *state)
{
    const Outputs *source = state;
    kernel_add_update(kernel, (Update){.program = add_copy(kernel, source->context, source->outputs, source->count)});
    kernel_finish(kernel);
}

static wf_kernel *adopt(wf_queue *queue, const char *name, Filler *fill, Outputs source)
{
    if (!queue) {
        refuse_null(HANDLE_QUEUE);
        return hand_over(HANDLE_KERNEL, NULL);
    }
    Error error;
    wf_kernel *kernel = kernel_new(queue, name, "", fill, &source, &error);
    error_report(kernel ? NULL : &error);
    return hand_over(HANDLE_KERNEL, kernel);
}

wf_kernel *wf_kernel_new(wf_queue *queue, wf_context *context, const char *name)
{
    return adopt(queue, name, adopt_updates, (Outputs){.context = context});
}

wf_kernel *wf_kernel_new_pipeline_array(wf_queue *queue, wf_context *context, const char *name, wf_func *const *outputs,
                                        int count)
{
    return adopt(queue, name, adopt_pipeline, (Outputs){context, outputs, count});
}
