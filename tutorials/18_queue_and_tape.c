/* The queue sees many launches before it runs any, so it can fuse them. A tape runs them backwards for a gradient. */
#include "check.h"

#include <math.h>

enum { SAMPLES = 1000 };

static wf_kernel *kernel(wf_queue *queue, wf_context *wf, const char *name, const char *text)
{
    wf_parse(wf, text);
    return wf_kernel_new(queue, wf, name);
}

/* Fits a line to points on y = 3 x + 1, and gives the number of tasks that ran. */
static int64_t fit(unsigned without)
{
    wf_queue *queue = wf_queue_new(&(wf_queue_options){.without = without});
    wf_queue_set_profiling(queue, true);
    wf_field *line = wf_field_new_dense(queue, "line", WF_F32, 2), *loss = wf_field_new_scalar(queue, "loss", WF_F32);

    wf_context *wf = wf_context_new();
    wf_var *i = wf_var_new(wf, "i");
    wf_field_func(wf, line, i);
    wf_field_func(wf, wf_field_gradient(line), i);
    wf_field_func(wf, loss);
    wf_field_func(wf, wf_field_new_dense(queue, "miss", WF_F32, SAMPLES), i);
    wf_parsef(wf, "x(i) = f32(i) / %d * 2 - 1; rdom r(0, %d);", SAMPLES, SAMPLES);
    wf_kernel *compare = kernel(queue, wf, "compare", "miss(r) = line(0) * x(r) + line(1) - (3 * x(r) + 1);");
    wf_kernel *score = kernel(queue, wf, "score", "loss() += miss(r) * miss(r);");
    wf_kernel *descend = kernel(queue, wf, "descend", "param rate: f32; line(i) -= rate * line_gradient(i);");
    wf_context_free(wf);

    for (int step = 0; step < 50; step++) {
        /* Opening the tape zeroes the loss and the gradients, and closing it queues the adjoints. */
        CHECK(wf_tape_begin(loss) == WF_OK && wf_launch(compare) == WF_OK && wf_launch(score) == WF_OK);
        CHECK(wf_tape_end(loss) == WF_OK && wf_launch(descend, 0.5 / SAMPLES) == WF_OK);
    }

    /* Nothing has run yet. The report runs it all. */
    CHECK(wf_queue_get_counters(queue).launched_tasks == 0 && wf_queue_print_report(queue, stdout) == WF_OK);
    const float *slope = wf_field_const_element(line, (int32_t[]){0});
    CHECK(slope && fabsf(*slope - 3) < 1e-3F);
    int64_t tasks = wf_queue_get_counters(queue).launched_tasks;
    wf_queue_free(queue);
    return tasks;
}

int main(void)
{
    /* Eager mode is the same queue with its optimizations off. */
    CHECK(fit(0) < fit(WF_ALL_OPTIMIZATIONS));
    return 0;
}
