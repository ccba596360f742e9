/* Putting a kernel together from its updates. */
#include "fields/queue.h"

#include "support/stack.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct Filling {
    wf_kernel *kernel;
    const char *name, *suffix;
    Filler *fill;
    const void *state;
} Filling;

static void fill_kernel(void *state)
{
    const Filling *filling = state;
    wf_kernel *kernel = filling->kernel;
    if (!filling->name)
        arena_fail(&kernel->arena, NOWHERE, WF_ERROR_ARGUMENT, "a kernel needs a name");
    kernel->name = arena_format(&kernel->arena, "%s%s", filling->name, filling->suffix);
    filling->fill(kernel, filling->state);
}

wf_kernel *kernel_new(wf_queue *queue, const char *name, const char *suffix, Filler *fill, const void *state,
                      Error *error)
{
    wf_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        *error = (Error){WF_ERROR_MEMORY, .message = "out of memory for a kernel"};
        return NULL;
    }
    kernel->queue = queue;
    if (arena_attempt(&kernel->arena, WALK_PIPELINE, fill_kernel, &(Filling){kernel, name, suffix, fill, state})) {
        *error = kernel->arena.error;
        kernel_destroy(kernel);
        return NULL;
    }
    wf_kernel **end = &queue->kernels;
    while (*end)
        end = &(*end)->next;
    return *end = kernel;
}

wf_context *context_for(Arena *arena, const Update *update)
{
    wf_context *context = context_new(update->program->context->vocabulary);
    arena_raise(arena, context ? NULL : &no_memory_for_context);
    return context;
}

void kernel_destroy(wf_kernel *kernel)
{
    EACH(program, kernel->programs)
        program_free(*program);
    kernel->queue->fusion.updates -= kernel->updates.count;
    arena_free(&kernel->arena);
    free(kernel);
}

static void study(void *state)
{
    Update *update = state;
    if (update->stage) {
        inline_calls(update, false);
        update_classify(update);
    }
    find_uses(update);
    if (update->stage)
        find_loops(update);
}

static bool same_leaves(Leaves a, Leaves b)
{
    return a.count == b.count && (!a.count || memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0);
}

static bool can_follow(const Update *earlier, const Update *later)
{
    if (earlier->is_solitary || later->is_solitary || earlier->loops.kind != later->loops.kind ||
        !same_leaves(earlier->loops.leaves, later->loops.leaves))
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
    Arena *arena = &kernel->arena;
    Update *kept = arena_copy(arena, &update, 1, sizeof update);
    kept->kernel = kernel;
    arena_raise(arena, context_attempt(kept->program->context, WALK_EXPRESSIONS, study, kept));
    kept->joins_previous = joins_previous(kernel, kept);
    PUSH(arena, kernel->updates, kept);
    Update **first = &LAST(kernel->updates);
    while ((*first)->joins_previous)
        first--;
    (*first)->task_length++;
    kernel->queue->fusion.updates++;
}

static void describe_signature(wf_kernel *kernel, const bool *is_used)
{
    Arena *arena = &kernel->arena;
    const Update *first = kernel->updates.at[0];
    VEC(wf_rt_parameter) parameters = {0};
    VEC(int) places = {0};
    for (int i = 0; i < first->program->parameters.count; i++)
        if (is_used[i] && i != kernel->key) {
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
    Text names = {.arena = arena};
    EACH(parameter, parameters) {
        kernel->signature.slot_count += 1 + parameter->about.rank * SLOTS_PER_DIMENSION;
        text_add(&names, "%s%s", parameter == parameters.at ? ": " : ", ", parameter->about.name);
    }
    kernel->argument_names = text_string(&names);
    kernel->places = places.at;
}

void kernel_finish(wf_kernel *kernel)
{
    Arena *arena = &kernel->arena;
    bool *is_used = NEW_ARRAY(arena, bool, kernel->updates.at[0]->program->parameters.count);
    EACH(update, kernel->updates)
        task_rehearse(*update, is_used);
    if (kernel->key >= 0 && !is_used[kernel->key])
        kernel->key = -1;
    describe_signature(kernel, is_used);
    kernel->reading = launch_blank(arena, kernel);
    kernel->slots = NEW_ARRAY(arena, wf_rt_slot, kernel->signature.count + kernel->signature.slot_count);
}

double wf_kernel_seconds(const wf_kernel *kernel)
{
    return kernel ? kernel->seconds : 0;
}
