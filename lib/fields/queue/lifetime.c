/* Freeing. A kernel or a layout is only marked at first, and is destroyed once no launch or tape can refer to it. */
#include "fields/tape.h"

#include <stdlib.h>

static bool can_run_again(const Task *task)
{
    bool can = true;
    for (int i = 0; i < task->count; i++)
        can &= !task->updates[i]->kernel->is_freed && !task->updates[i]->kernel->has_lost_field;
    return can;
}

static void sweep_tasks(Task **link)
{
    while (*link)
        if (can_run_again(*link))
            link = &(*link)->next;
        else
            task_remove(link);
}

static void sweep_kernels(wf_kernel **link)
{
    for (wf_kernel *kernel; (kernel = *link);) {
        if (!kernel->is_freed) {
            link = &kernel->next;
        } else {
            *link = kernel->next;
            kernel_destroy(kernel);
        }
    }
}

static void sweep_layouts(wf_layout **link)
{
    for (wf_layout *layout; (layout = *link);) {
        if (!layout->is_freed) {
            link = &layout->next;
        } else {
            *link = layout->next;
            layout_destroy(layout);
        }
    }
}

void queue_sweep(wf_queue *queue)
{
    if (!queue->has_freed || queue->launches.count || queue->tape)
        return;
    queue->has_freed = false;
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        EACH(update, kernel->updates)
            sweep_tasks(&(*update)->tasks);
    sweep_kernels(&queue->kernels);
    sweep_layouts(&queue->layouts);
}

static void mark_freed(wf_kernel *kernel)
{
    for (; kernel; kernel = kernel->adjoint)
        kernel->is_freed = kernel->queue->has_freed = true;
}

void wf_kernel_free(wf_kernel *kernel)
{
    mark_freed(kernel);
    if (kernel)
        queue_sweep(kernel->queue);
}

static bool uses_layout(const wf_kernel *kernel, const wf_layout *layout)
{
    bool uses = false;
    EACH(update, kernel->updates) {
        uses |= (*update)->active == layout;
        EACH(use, (*update)->uses)
            uses |= use->field && use->field->layout == layout;
    }
    return uses;
}

/* It runs the queue, or a loop that makes a layout, launches and frees it would hold the memory of thousands. */
void wf_layout_free(wf_layout *layout)
{
    if (!layout)
        return;
    wf_queue *queue = layout->queue;
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        kernel->has_lost_field = kernel->has_lost_field || uses_layout(kernel, layout);
    EACH(field, layout->fields)
        mark_freed((*field)->setter);
    layout->is_freed = queue->has_freed = true;
    if (queue->tape && tape_loss(queue->tape)->layout == layout)
        tape_discard(queue);
    queue->unreported.status = queue_run(queue);
    snprintf(queue->unreported.message, sizeof queue->unreported.message, "%s", wf_last_error());
}

void wf_queue_free(wf_queue *queue)
{
    if (!queue)
        return;
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        mark_freed(kernel);
    for (wf_layout *layout = queue->layouts; layout; layout = layout->next)
        layout->is_freed = queue->has_freed = true;
    tape_discard(queue);
    queue_run(queue);
    wf_context_free(queue->scratch);
    arena_free(&queue->batch);
    arena_free(&queue->arena);
    free(queue);
}
