/* Kernels: updates of fields and buffers in place, written and scheduled as the updates of any Func are.
 *
 *     wf_func *heat = wf_field_func(wf, heat_field);
 *     wf_active(heat, "cell");
 *     wf_parse(wf, "heat(cell.x, cell.y) *= 0.99;");
 *     wf_kernel *cool = wf_kernel_new(queue, wf, "cool");
 *     wf_launch(cool); */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#include <weft/field.h>
#include <weft/pipeline.h>
#include <weft/schedule.h>

typedef struct wf_kernel wf_kernel;

/* wf_field_func(context, field, vars...): the Func that stands for the field in this context, under the field's name.
 * Each definition of it is an update. The Vars name its dimensions; with none, it gets new ones. */
#define wf_field_func(context, ...) WF_FIELD_FUNC_(context, __VA_ARGS__, NULL)
#define WF_FIELD_FUNC_(context, field, ...) \
    wf_field_func_array(WF_HERE, context, field, WF_ARRAY_(wf_var *, __VA_ARGS__), WF_COUNT_(__VA_ARGS__) - 1)
WF_API wf_func *wf_field_func_array(wf_site site, wf_context *context, wf_field *field, wf_var *const *vars, int count);

/* wf_inout_new(context, name, type, vars...): an input that kernels may also update. */
#define wf_inout_new(context, name, ...) WF_INOUT_NEW_(context, name, __VA_ARGS__, NULL)
#define WF_INOUT_NEW_(context, name, type, ...) \
    wf_inout_new_array(WF_HERE, context, name, type, WF_ARRAY_(wf_var *, __VA_ARGS__), WF_COUNT_(__VA_ARGS__) - 1)
WF_API wf_func *wf_inout_new_array(wf_site site, wf_context *context, const char *name, wf_type type,
                                   wf_var *const *vars, int count);

/* An RDom over the cells of a field's Func that are active when an update starts, in no order. As values, its
 * dimensions are a cell's coordinates. As loops they run over one block, inside the loop wf_block(rdom). */
#define wf_active(func, name) wf_active_at(WF_HERE, func, name)
WF_API wf_rdom *wf_active_at(wf_site site, wf_func *func, const char *name);

/* A kernel of the updates that the context has been given since its last kernel, with their schedules so far. One with
 * no schedule gets one that suits the queue's target. The kernel outlives the context. It refuses a `where` that
 * nothing uses, and a read that was built before an update of its field and is used after it. */
WF_API wf_kernel *wf_kernel_new(wf_queue *queue, wf_context *context, const char *name);

/* wf_kernel_new_pipeline(queue, context, name, outputs...): a kernel that runs an ordinary pipeline, which may read
 * fields. With no outputs in the array, it takes those of `output` statements. */
#define wf_kernel_new_pipeline(queue, context, name, ...) \
    wf_kernel_new_pipeline_array(queue, context, name, WF_OUTPUTS_(__VA_ARGS__))
WF_API wf_kernel *wf_kernel_new_pipeline_array(wf_queue *queue, wf_context *context, const char *name,
                                               wf_func *const *outputs, int count);

/* Frees it and the code that was compiled for it. Launches that are queued or on a tape still run. */
WF_API void wf_kernel_free(wf_kernel *kernel);

/* wf_launch(kernel, arguments...) queues it. The arguments are the inputs, inouts and Params that it uses, in the order
 * of their declaration, and then a pipeline's outputs. Their values are kept, and a buffer may be freed at once. A
 * launch with memory that the caller wrapped runs before it returns. */
#define wf_launch(...) WF_LAUNCH_(__VA_ARGS__, 0)
#define WF_LAUNCH_(kernel, ...) wf_launch_array(kernel, WF_ARGUMENTS_(__VA_ARGS__) - 1)
WF_API wf_status wf_launch_array(wf_kernel *kernel, const wf_argument *arguments, int count);

/* Its time while the queue was profiling. Kernels that were fused share their task's time evenly. */
WF_API double wf_kernel_seconds(const wf_kernel *kernel);

#endif
