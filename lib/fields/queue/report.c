/* A queue's counters and its report. */
#include "fields/queue.h"
#include "runtime/sized.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void wf_queue_set_profiling(wf_queue *queue, bool is_on)
{
    if (queue)
        queue->profile = is_on;
}

void wf_queue_get_counters_sized(const wf_queue *queue, wf_queue_counters *counters, size_t size)
{
    copy_sized(counters, size, queue ? &queue->counters : NULL, sizeof *counters);
}

void wf_queue_clear_counters(wf_queue *queue)
{
    if (!queue)
        return;
    queue->counters = (wf_queue_counters){0};
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        kernel->seconds = 0;
}

static void print_mode(const wf_queue *queue, FILE *file)
{
    static const char *const names[] = {"skipping lists", "dropping activation", "fusion", "dead-store removal"};
    bool is_eager = queue->without == WF_ALL_OPTIMIZATIONS;
    fprintf(file, "mode                %s on %s", is_eager ? "eager" : "queued", queue->target_name);
    for (int i = 0; i < COUNT_OF(names) && !is_eager; i++)
        if (queue->without >> i & 1)
            fprintf(file, ", without %s", names[i]);
    fputc('\n', file);
}

static void print_times(const wf_queue *queue, FILE *file)
{
    if (queue->counters.kernel_seconds == 0) {
        fputs("kernel time         not measured\n", file);
        return;
    }
    fprintf(file, "kernel time         %.3f ms\n", queue->counters.kernel_seconds * 1e3);
    for (wf_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        if (kernel->seconds > 0)
            fprintf(file, "  %-17s %.3f ms\n", kernel->name, kernel->seconds * 1e3);
}

wf_status wf_queue_print_report(wf_queue *queue, FILE *file)
{
    if (wf_queue_sync(queue) != WF_OK)
        return wf_last_status();
    if (!file)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "the file for a queue's report is null");
    const wf_queue_counters *counters = &queue->counters;
    print_mode(queue, file);
    print_times(queue, file);
    fprintf(file,
            "tasks launched      %" PRId64 " (%" PRId64 " serial, %" PRId64 " list generations)\n"
            "statements emitted  %" PRId64 "\n"
            "tasks compiled      %" PRId64 "\n"
            "tasks fused         %" PRId64 "\n"
            "dead stores removed %" PRId64 "\n",
            counters->launched_tasks, counters->launched_tasks_serial, counters->launched_tasks_list_gen,
            counters->codegen_statements, counters->codegen_offloaded_tasks, counters->num_fused_tasks,
            counters->sfg_dse_tasks);
    return fflush(file) == 0 && !ferror(file)
               ? WF_OK
               : wf_rt_set_error(WF_ERROR_FILE, "cannot write a queue's report: %s", strerror(errno));
}
