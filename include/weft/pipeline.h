/* Compiling Funcs into a pipeline, and running it. */
#ifndef WEFT_PIPELINE_H
#define WEFT_PIPELINE_H

#include <weft/buffer.h>
#include <weft/func.h>

/* Compiled code. It outlives its context, and any number of threads may run it at once. */
typedef struct wf_pipeline wf_pipeline;

/* Compiles the output Funcs for a target: "host" or "interp", each with optional "-FEATURE" parts.
 * Returns null if the context holds an error or the pipeline is refused; see wf_last_error(). */
#define wf_compile(context, target, ...)                               \
    wf_compile_array(context, target, (wf_func *const[]){__VA_ARGS__}, \
                     (int)(sizeof((wf_func *const[]){__VA_ARGS__}) / sizeof(wf_func *)))

/* With no outputs, compiles those that the context's `output` statements named. */
WF_API wf_pipeline *wf_compile_array(wf_context *context, const char *target, wf_func *const *outputs, int count);

WF_API void wf_pipeline_free(wf_pipeline *pipeline);

/* One argument of a run. A number is converted to its Param's type, and refused if it does not fit. */
typedef struct wf_argument {
    enum { WF_ARGUMENT_DEFAULT, WF_ARGUMENT_BUFFER, WF_ARGUMENT_INT, WF_ARGUMENT_UINT, WF_ARGUMENT_FLOAT } kind;
    union {
        wf_buffer *buffer;
        int64_t i;
        uint64_t u;
        double f;
    } as;
} wf_argument;

WF_API wf_argument wf_argument_default(void);
WF_API wf_argument wf_argument_buffer(const wf_buffer *buffer);
WF_API wf_argument wf_argument_int(int64_t value);
WF_API wf_argument wf_argument_uint(uint64_t value);
WF_API wf_argument wf_argument_float(double value);

/* The three functions below with up to 32 arguments in a row: buffers, C numbers and wf_arguments. */
#define wf_run(pipeline, ...) wf_run_array(pipeline, WF_ARGUMENTS_(__VA_ARGS__))
#define wf_prepare(pipeline, ...) wf_prepare_array(pipeline, WF_ARGUMENTS_(__VA_ARGS__))
#define wf_query_bounds(pipeline, regions, ...) wf_query_bounds_array(pipeline, regions, WF_ARGUMENTS_(__VA_ARGS__))

/* The arguments are the context's inputs and Params in the order of their declaration, then a buffer for each output
 * and for each element of a tuple. The outputs' own bounds say what is computed. */
WF_API wf_status wf_run_array(wf_pipeline *pipeline, const wf_argument *arguments, int count);

/* Checks the arguments and compiles whatever a run with them needs, without running. wf_compile prepares for dense
 * rows of ordinary size; other layouts and sizes get code of their own at their first run, or here. */
WF_API wf_status wf_prepare_array(wf_pipeline *pipeline, const wf_argument *arguments, int count);

/* The bounds query: fills regions[i] with what a run would need of buffer argument i, which is empty if it is not
 * touched. It reads only the buffers' shapes, and an input may be null unless the pipeline asks for its size, as a
 * boundary condition does. */
WF_API wf_status wf_query_bounds_array(wf_pipeline *pipeline, wf_region *regions, const wf_argument *arguments,
                                       int count);

typedef struct wf_parameter {
    const char *name;
    enum { WF_PARAMETER_INPUT, WF_PARAMETER_SCALAR, WF_PARAMETER_OUTPUT } kind;
    wf_type type;
    int rank;
    bool has_default;
} wf_parameter;

/* What the pipeline takes, in order. The description lasts as long as the pipeline; it is null past the end. */
WF_API int wf_pipeline_parameter_count(const wf_pipeline *pipeline);
WF_API const wf_parameter *wf_pipeline_parameter(const wf_pipeline *pipeline, int index);

typedef enum wf_listing {
    WF_LISTING_LOOPS, /* the loop nest that the schedule describes */
    WF_LISTING_IR,    /* the loop IR after lowering */
    WF_LISTING_LLVM,  /* LLVM IR after optimization */
    WF_LISTING_ASM
} wf_listing;

/* Text that shows what wf_compile_array would make, for any target. The caller frees it with free(). */
WF_API char *wf_show_array(wf_context *context, const char *target, wf_listing listing, wf_func *const *outputs,
                           int count);

/* Starts LLVM now, so that the first compilation does not pay for it. Calling this is optional. */
WF_API wf_status wf_warm_up(void);

/* The rest is private. */

static inline wf_argument wf_argument_same_(wf_argument argument)
{
    return argument;
}

/* clang-format off */
#define WF_ARGUMENTS_(...) WF_COUNTED_(wf_argument, WF_ARGUMENT_, WF_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define WF_ARGUMENT_(value)                                                                                       \
    _Generic((value),                                                                                             \
        wf_argument: wf_argument_same_, wf_buffer *: wf_argument_buffer, const wf_buffer *: wf_argument_buffer,   \
        void *: wf_argument_buffer, float: wf_argument_float, double: wf_argument_float, bool: wf_argument_int,   \
        char: wf_argument_int, signed char: wf_argument_int, short: wf_argument_int, int: wf_argument_int,        \
        long: wf_argument_int, long long: wf_argument_int, unsigned char: wf_argument_uint,                       \
        unsigned short: wf_argument_uint, unsigned: wf_argument_uint, unsigned long: wf_argument_uint,            \
        unsigned long long: wf_argument_uint)(value)
/* clang-format on */

#endif
