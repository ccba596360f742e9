/* Compiling, caching and calling tasks. */
#include "fields/builder.h"

#include <stdlib.h>
#include <string.h>

bool same_view(const wf_buffer *a, const wf_buffer *b)
{
    return a->storage == b->storage && a->host == b->host && a->type == b->type && a->rank == b->rank &&
           memcmp(a->dim, b->dim, (size_t)a->rank * sizeof *a->dim) == 0;
}

static bool count_node(void *count, const Node *node)
{
    *(int64_t *)count += node->count > 0 && node->op != OP_SLOTS;
    return true;
}

static int64_t count_operations(const Builder *builder)
{
    int64_t count = 0;
    EACH(func, builder->funcs)
        EACH(stage, (*func)->stages)
            visit(builder->arena, definition_expressions(builder->ir, &(*stage)->definition), count_node, &count);
    return count;
}

static void build(void *state)
{
    Builder *builder = state;
    build_task(builder);
    builder->operations = count_operations(builder);
}

/* The queue keeps the context, so that a failure leaks nothing. */
static void start_building(wf_queue *queue, Builder *builder)
{
    wf_context_free(queue->scratch);
    builder->queue = queue;
    builder->context = queue->scratch = wf_context_new();
    check(&queue->ir.arena, wf_context_status(builder->context));
    builder->ir = &builder->context->ir;
    builder->arena = arena_of(builder->context);
    within_context(&queue->ir.arena, builder->context, build, builder);
}

void task_rehearse(Update *update, bool *is_used)
{
    wf_queue *queue = update->kernel->queue;
    Builder builder = {
        .items = &(Item){.update = update}, .count = 1, .purpose = update->deactivates ? TO_MARK : TO_STORE};
    start_building(queue, &builder);
    char *loops =
        wf_show_array(builder.context, queue->target_name, WF_LISTING_LOOPS, builder.outputs.at, builder.outputs.count);
    check(&queue->ir.arena, loops ? WF_OK : wf_last_status());
    free(loops);
    EACH(binding, builder.bindings)
        if (!binding->array && !binding->count && binding->argument < update->program->parameters.count)
            is_used[binding->argument] = true;
}

static Task *compile(wf_queue *queue, const Item *items, int count, Purpose purpose)
{
    Arena *arena = &queue->ir.arena;
    Builder builder = {.items = items, .count = count, .purpose = purpose};
    start_building(queue, &builder);
    Task *task = NEW(arena, Task);
    *task = (Task){.bindings = builder.bindings, .arguments = NEW_ARRAY(arena, wf_argument, builder.bindings.count)};
    UNSHARE(arena, task->bindings);
    PUSH(arena, queue->tasks, task);
    task->pipeline = wf_compile_array(builder.context, queue->target_name, builder.outputs.at, builder.outputs.count);
    check(arena, task->pipeline ? WF_OK : wf_last_status());
    queue->counters.codegen_offloaded_tasks++;
    queue->counters.codegen_statements += builder.operations;
    return task;
}

Binding first_binding(const Item *items, int item, int argument)
{
    const wf_buffer *buffer = items[item].launch ? items[item].launch->values[argument].pointer : NULL;
    for (int i = 0; buffer && i < item; i++)
        EACH(use, items[i].update->uses)
            if (!use->field && same_view(items[i].launch->values[use->argument].pointer, buffer))
                return (Binding){.item = i, .argument = use->argument};
    return (Binding){.item = item, .argument = argument};
}

static Task *find_or_compile(wf_queue *queue, const Item *items, int count, Purpose purpose)
{
    Arena *arena = &queue->ir.arena;
    queue->key.count = 0;
    PUSH(arena, queue->key, purpose);
    for (int i = 0; i < count; i++) {
        PUSH(arena, queue->key, (intptr_t)items[i].update);
        EACH(use, items[i].update->uses) {
            Binding first = use->field ? (Binding){0} : first_binding(items, i, use->argument);
            if (!use->field)
                PUSH(arena, queue->key, (intptr_t)first.argument * MOST_FUSED + first.item);
        }
    }
    const void *key = intern_bytes(&queue->ir, queue->key.at, (size_t)queue->key.count * sizeof *queue->key.at);
    Task *task = map_get(&queue->task_by_key, key);
    if (!task)
        map_put(arena, &queue->task_by_key, key, task = compile(queue, items, count, purpose));
    return task;
}

Task *task_for(const Item *items, int count, Purpose purpose)
{
    wf_queue *queue = items->update->kernel->queue;
    ON_QUEUE(queue)
        return leave_queue(queue, find_or_compile(queue, items, count, purpose));
    return NULL;
}

wf_status task_call(Task *task, const Item *items, wf_status (*call)(wf_pipeline *, const wf_argument *, int))
{
    bool is_on_host = !items->update->kernel->queue->target.gpu;
    wf_argument *argument = task->arguments;
    EACH(binding, task->bindings) {
        *argument = binding->array   ? wf_argument_buffer(*binding->array)
                    : binding->count ? wf_argument_int(*binding->count)
                                     : items[binding->item].launch->arguments[binding->argument];
        /* Code for the host takes its inputs to be unchanged. */
        if (binding->is_written && is_on_host &&
            wf_rt_buffer_to_host(argument->as.buffer, WF_RT_READ | WF_RT_WRITE) != WF_OK)
            return wf_last_status();
        argument++;
    }
    return call(task->pipeline, task->arguments, task->bindings.count);
}
