/* Compiling, caching and calling tasks. */
#include "fields/queue.h"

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
        EACH(stage, (*func)->stages) {
            visit_nodes(builder->arena, definition_expressions(builder->ir, &(*stage)->definition), count_node, &count);
            count += (*stage)->definition.writes.count;
        }
    return count;
}

static void build(void *state)
{
    Builder *builder = state;
    build_task(builder);
    builder->operations = count_operations(builder);
}

/* The queue keeps the context, so that a failure leaks nothing. */
static Program *build_program(Arena *arena, Builder *builder)
{
    wf_queue *queue = builder->items->update->kernel->queue;
    wf_context_free(queue->scratch);
    builder->queue = queue;
    queue->scratch = NULL;
    builder->context = queue->scratch = context_for(arena, builder->items->update);
    builder->ir = &builder->context->ir;
    builder->arena = arena_of(builder->context);
    arena_raise(arena, context_attempt(builder->context, WALK_EXPRESSIONS, build, builder));
    return program_new(arena, builder->context, builder->outputs.at, builder->outputs.count);
}

void task_rehearse(Update *update, bool *is_used)
{
    const wf_queue *queue = update->kernel->queue;
    Arena *arena = &update->kernel->arena;
    Builder builder = {
        .items = &(Item){.update = update}, .count = 1, .purpose = update->deactivates ? TO_MARK : TO_STORE};
    pipeline_rehearse(arena, build_program(arena, &builder), queue->target_name);
    EACH(source, builder.sources)
        if (!source->array && !source->count && source->argument < update->program->parameters.count)
            is_used[source->argument] = true;
}

Source first_source(const Item *items, int item, int argument)
{
    const wf_buffer *buffer = items[item].launch ? items[item].launch->values[argument].pointer : NULL;
    for (int i = 0; buffer && i < item; i++)
        EACH(use, items[i].update->uses)
            if (!use->field && same_view(items[i].launch->values[use->argument].pointer, buffer))
                return (Source){.item = i, .argument = use->argument};
    return (Source){.item = item, .argument = argument};
}

typedef struct Compilation {
    Task *task;
    const Item *items;
} Compilation;

static void compile(void *state)
{
    Task *task = ((Compilation *)state)->task;
    const Item *items = ((Compilation *)state)->items;
    wf_queue *queue = items->update->kernel->queue;
    Arena *arena = &task->arena;
    for (int i = 0; i < task->count; i++) {
        task->updates[i] = items[i].update;
        EACH(use, items[i].update->uses)
            if (!use->field)
                PUSH(arena, task->sharing, first_source(items, i, use->argument));
    }
    Builder builder = {.items = items, .count = task->count, .purpose = task->purpose};
    task->pipeline = pipeline_new(arena, build_program(arena, &builder), queue->target_name, INTENT_RUN);
    task->sources = builder.sources;
    UNSHARE(arena, task->sources);
    task->arguments = NEW_ARRAY(arena, wf_argument, builder.sources.count);
    queue->counters.codegen_offloaded_tasks++;
    queue->counters.codegen_statements += builder.operations;
}

static bool suits(const Task *task, const Item *items, int count, Purpose purpose)
{
    bool does = task->purpose == purpose && task->count == count;
    const Source *source = task->sharing.at;
    for (int i = 0; does && i < count; i++) {
        if (task->updates[i] != items[i].update)
            return false;
        EACH(use, items[i].update->uses) {
            if (use->field)
                continue;
            Source first = first_source(items, i, use->argument);
            does &= first.item == source->item && first.argument == source->argument;
            source++;
        }
    }
    return does;
}

Task *task_find(const Item *items, int count, Purpose purpose)
{
    Task *task = items->update->tasks;
    while (task && !suits(task, items, count, purpose))
        task = task->next;
    return task;
}

uint64_t task_hash(const Item *items, int count)
{
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        hash = hash_mix(hash, (uintptr_t)items[i].update);
        EACH(use, items[i].update->uses) {
            Source first = use->field ? (Source){0} : first_source(items, i, use->argument);
            hash = hash_mix(hash, (uint64_t)first.argument * MOST_FUSED + (uint64_t)first.item);
        }
    }
    return hash;
}

Task *task_for(const Item *items, int count, Purpose purpose)
{
    Task *task = task_find(items, count, purpose), **tasks = &items->update->tasks;
    if (task || !(task = new_part(sizeof *task, "a task")))
        return task;
    *task = (Task){*tasks, purpose, .count = count};
    *tasks = task;
    if (error_report(arena_attempt(&task->arena, WALK_NOTHING, compile, &(Compilation){task, items})) == WF_OK)
        return task;
    task_remove(tasks);
    return NULL;
}

void task_remove(Task **link)
{
    Task *task = *link;
    *link = task->next;
    if (task->last_run)
        task->updates[0]->kernel->queue->fusion.tasks--;
    wf_pipeline_free(task->pipeline);
    arena_free(&task->arena);
    free(task);
}

wf_status task_call(Task *task, const Item *items, wf_status (*call)(wf_pipeline *, const wf_argument *, int))
{
    bool is_on_host = !items->update->kernel->queue->target.gpu;
    wf_argument *argument = task->arguments;
    EACH(source, task->sources) {
        *argument = source->array   ? wf_argument_buffer(*source->array)
                    : source->count ? wf_argument_int(*source->count)
                                    : items[source->item].launch->arguments[source->argument];
        /* Code for the host takes its inputs to be unchanged. */
        if (source->is_written && is_on_host &&
            wf_rt_buffer_to_host(argument->as.buffer, WF_RT_READ | WF_RT_WRITE) != WF_OK)
            return wf_last_status();
        argument++;
    }
    return call(task->pipeline, task->arguments, task->sources.count);
}
