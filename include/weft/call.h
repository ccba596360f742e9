/* Calling a pipeline with an array of arguments, and asking what it takes. This needs only libweft-runtime. */
#ifndef WEFT_CALL_H
#define WEFT_CALL_H

#include <weft/buffer.h>

/* Compiled code, from wf_compile or from the NAME_pipeline() of a generated header. It outlives its context, and any
 * number of threads may run it at once. */
typedef struct wf_pipeline wf_pipeline;

typedef enum wf_argument_kind {
    WF_ARGUMENT_DEFAULT,
    WF_ARGUMENT_BUFFER,
    WF_ARGUMENT_INT,
    WF_ARGUMENT_UINT,
    WF_ARGUMENT_FLOAT
} wf_argument_kind;

/* One argument of a run. A number is converted to its Param's type, and refused if it does not fit. */
typedef struct wf_argument {
    wf_argument_kind kind;
    union {
        wf_buffer *buffer;
        int64_t i;
        uint64_t u;
        double f;
    } as;
} wf_argument;

/* An argument of each kind. The first leaves a Param at its default. */
WF_API wf_argument wf_argument_default(void);
WF_API wf_argument wf_argument_buffer(const wf_buffer *buffer);
WF_API wf_argument wf_argument_int(int64_t value);
WF_API wf_argument wf_argument_uint(uint64_t value);
WF_API wf_argument wf_argument_float(double value);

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

typedef enum wf_parameter_kind { WF_PARAMETER_INPUT, WF_PARAMETER_SCALAR, WF_PARAMETER_OUTPUT } wf_parameter_kind;

typedef struct wf_parameter {
    const char *name;
    wf_parameter_kind kind;
    wf_type type;
    int rank;
    bool has_default;
} wf_parameter;

/* What the pipeline takes, in order. The description lasts as long as the pipeline; it is null past the end. */
WF_API int wf_pipeline_parameter_count(const wf_pipeline *pipeline);
WF_API const wf_parameter *wf_pipeline_parameter(const wf_pipeline *pipeline, int index);

/* The name of one dimension's Var, in an input or an output; or null. */
WF_API const char *wf_pipeline_var_name(const wf_pipeline *pipeline, int index, int dimension);

/* Gives output `index` the first input's region, from an array with a region for each input and Param. It fails, and
 * says why, where that would be a guess: each dimension of the output must run along one of an input that has that
 * extent, as the rows of a blur do and the bins of a histogram do not. */
WF_API wf_status wf_pipeline_default_region(const wf_pipeline *pipeline, int index, const wf_region *inputs,
                                            wf_region *region);

#endif
