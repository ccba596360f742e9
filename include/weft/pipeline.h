/* Compiling Funcs into a pipeline in this process. <weft/call.h> runs it. */
#ifndef WEFT_PIPELINE_H
#define WEFT_PIPELINE_H

#include <weft/call.h>
#include <weft/func.h>
#include <weft/profile.h>

/* Compiles the output Funcs for a target: "host", "cuda", "opencl" or "interp", each with optional "-FEATURE" parts.
 * Returns null if the context holds an error or the pipeline is refused; see wf_last_error(). */
#define wf_compile(context, target, ...) wf_compile_array(context, target, WF_OUTPUTS_(__VA_ARGS__))

/* With no outputs, compiles those that the context's `output` statements named. */
WF_API wf_pipeline *wf_compile_array(wf_context *context, const char *target, wf_func *const *outputs, int count);

/* Null is allowed, and so is a pipeline that was compiled ahead of time, which stays as it is. */
WF_API void wf_pipeline_free(wf_pipeline *pipeline);

/* The three functions of <weft/call.h> with up to 32 arguments in a row: buffers, C numbers and wf_arguments. */
#define wf_run(pipeline, ...) wf_run_array(pipeline, WF_ARGUMENTS_(__VA_ARGS__))
#define wf_prepare(pipeline, ...) wf_prepare_array(pipeline, WF_ARGUMENTS_(__VA_ARGS__))
#define wf_query_bounds(pipeline, regions, ...) wf_query_bounds_array(pipeline, regions, WF_ARGUMENTS_(__VA_ARGS__))

typedef enum wf_listing {
    WF_LISTING_LOOPS, /* the loop nest that the schedule describes */
    WF_LISTING_IR,    /* the loop IR after lowering */
    WF_LISTING_LLVM,  /* LLVM IR after optimization */
    WF_LISTING_ASM,
    WF_LISTING_DEVICE /* the kernels as PTX or OpenCL C */
} wf_listing;

/* wf_show(context, target, listing, outputs...): text that shows what wf_compile would make, for any target. The caller
 * frees it with wf_free; it is null after an error. */
#define wf_show(context, target, listing, ...) wf_show_array(context, target, listing, WF_OUTPUTS_(__VA_ARGS__))
WF_API char *wf_show_array(wf_context *context, const char *target, wf_listing listing, wf_func *const *outputs,
                           int count);

/* wf_show_ir(context, target, pass, outputs...): the loop IR as the pass of that name leaves it, such as "vectorize".
 * A null name gives WF_LISTING_IR, and the error for an unknown one lists them all. */
#define wf_show_ir(context, target, pass, ...) wf_show_ir_array(context, target, pass, WF_OUTPUTS_(__VA_ARGS__))
WF_API char *wf_show_ir_array(wf_context *context, const char *target, const char *pass, wf_func *const *outputs,
                              int count);

typedef struct wf_html_options {
    const char *title; /* by default, the first output's name */

    /* As wf_run_array takes them, though only their shapes are read. With them, bounds and sizes are numbers, and
     * without them formulas. */
    const wf_argument *arguments;
    int argument_count;

    const wf_profile *profile; /* to show too */
} wf_html_options;

/* wf_show_html(context, target, options, outputs...): the same as one self-contained web page, with the stages, the
 * loop nest, the inferred bounds and the allocations. The options may be null. */
#define wf_show_html(context, target, ...) \
    WF_WITH_OPTIONS_(wf_show_html_array, (context, target), wf_html_options, __VA_ARGS__)
WF_API char *wf_show_html_sized(wf_context *context, const char *target, const wf_html_options *options, size_t size,
                                wf_func *const *outputs, int count);
static inline char *wf_show_html_array(wf_context *context, const char *target, const wf_html_options *options,
                                       wf_func *const *outputs, int count)
{
    return wf_show_html_sized(context, target, options, sizeof *options, outputs, count);
}

/* Whether wf_last_error() starts with a place in that .weft file. If so, it gains that line with a caret under the
 * column, which errors from parsing have already and those from compiling and running do not. */
WF_API bool wf_quote_last_error(const char *path);

/* Starts LLVM now, so that the first compilation does not pay for it. Calling this is optional. */
WF_API wf_status wf_warm_up(void);

/* The rest is private. */

static inline wf_argument wf_argument_same_(wf_argument argument)
{
    return argument;
}

/* clang-format off */
#define WF_ARGUMENTS_(...) WF_COUNTED_(wf_argument, WF_ARGUMENT_, WF_COUNT_(__VA_ARGS__), __VA_ARGS__)
#ifdef __cplusplus
#define WF_ARGUMENT_(value) wf_argument_of_(value)
extern "C++" {
inline wf_argument wf_argument_of_(wf_argument argument) { return argument; }
inline wf_argument wf_argument_of_(const wf_buffer *buffer) { return wf_argument_buffer(buffer); }
inline wf_argument wf_argument_of_(double value) { return wf_argument_float(value); }
inline wf_argument wf_argument_of_(int value) { return wf_argument_int(value); }
inline wf_argument wf_argument_of_(long value) { return wf_argument_int(value); }
inline wf_argument wf_argument_of_(long long value) { return wf_argument_int(value); }
inline wf_argument wf_argument_of_(unsigned value) { return wf_argument_uint(value); }
inline wf_argument wf_argument_of_(unsigned long value) { return wf_argument_uint(value); }
inline wf_argument wf_argument_of_(unsigned long long value) { return wf_argument_uint(value); }
}
#else
#define WF_ARGUMENT_(value)                                                                                       \
    _Generic((value),                                                                                             \
        wf_argument: wf_argument_same_, wf_buffer *: wf_argument_buffer, const wf_buffer *: wf_argument_buffer,   \
        void *: wf_argument_buffer, float: wf_argument_float, double: wf_argument_float, bool: wf_argument_int,   \
        char: wf_argument_int, signed char: wf_argument_int, short: wf_argument_int, int: wf_argument_int,        \
        long: wf_argument_int, long long: wf_argument_int, unsigned char: wf_argument_uint,                       \
        unsigned short: wf_argument_uint, unsigned: wf_argument_uint, unsigned long: wf_argument_uint,            \
        unsigned long long: wf_argument_uint)(value)
#endif
/* clang-format on */

#endif
