/* One call of a pipeline: checking its arguments, filling its slots and choosing a variant. Constant data describes the
 * pipeline, so code that was compiled ahead of time and code from this process share all of it. */
#ifndef WEFT_RUNTIME_CALL_H
#define WEFT_RUNTIME_CALL_H

#include "runtime/call/abi.h"

#include <weft/call.h>
#include <weft/extern.h>

/* Objects hold the structs below, so this changes whenever they or runtime/abi.h do. */
enum { WF_RT_ABI_VERSION = 2 };

/* One dimension of an input, which is numbered as an argument; or -1 for none. */
typedef struct wf_rt_axis {
    int16_t input, dimension;
} wf_rt_axis;

typedef struct wf_rt_parameter {
    wf_parameter about;
    int64_t fallback; /* the default's bits */
    int first_slot;
    bool is_measured;     /* the pipeline asks for this input's size */
    bool continues_tuple; /* it is a further element of the output before it */
    bool is_overwritten;  /* a run writes every element of this output */
    const char *vars[WF_MAX_RANK];
    wf_rt_axis axes[WF_MAX_RANK]; /* that an output's dimensions run along */
} wf_rt_parameter;

/* A variant that was compiled ahead of time, and the calls that it serves. */
typedef struct wf_rt_variant {
    wf_rt_function *entry;
    Mode mode;
    int known_count;
    const KnownSlot *known;
    int overlap_count; /* 0 or 1 */
    Overlap overlap;
} wf_rt_variant;

/* The variants for one kind of processor. The first that serves a call is taken. */
typedef struct wf_rt_build {
    const char *target;
    unsigned cpu_features;
    int count;
    const wf_rt_variant *variants;
} wf_rt_build;

typedef struct wf_rt_request wf_rt_request;

/* What every wf_pipeline starts with. */
typedef struct wf_rt_pipeline {
    int abi_version;
    int count, first_output, slot_count;
    const wf_rt_parameter *parameters;
    bool uses_device; /* a buffer's first slot then holds the wf_buffer, and not its elements */

    /* It has one of these three. The builds are in order of preference. The functions set wf_last_error(). */
    int build_count;
    const wf_rt_build *builds;
    wf_rt_function *(*compile)(const wf_rt_request *request, Mode mode);
    wf_status (*interpret)(const wf_rt_request *request);
} wf_rt_pipeline;

struct wf_rt_request {
    const wf_rt_pipeline *pipeline;
    const wf_rt_slot *values; /* for each argument, its wf_buffer or its bits */
    wf_rt_slot *slots;        /* as the entry takes them */
    Overlap *overlaps;
    int overlap_count;
};

/* What a generated NAME and NAME_bounds call. The values of the second start with the regions. */
WF_API wf_status wf_rt_run_values(const wf_rt_pipeline *pipeline, const wf_rt_slot *values);
WF_API wf_status wf_rt_query_values(const wf_rt_pipeline *pipeline, const wf_rt_slot *values);

/* wf_query_bounds_array, which also gives about the most bytes that the run would allocate. */
WF_API wf_status wf_rt_query_memory(wf_pipeline *pipeline, wf_region *regions, const wf_argument *arguments, int count,
                                    double *bytes);

/* arguments.c */

/* Gives each argument its value, and refuses numbers that do not fit. */
WF_API wf_status wf_rt_read_arguments(const wf_rt_pipeline *pipeline, const wf_argument *arguments, int count,
                                      wf_rt_slot *values);

/* Checks the buffers and fills the slots. A query may leave inputs out. */
WF_API wf_status wf_rt_fill_slots(wf_rt_request *request, bool is_query);

/* Lists the inputs that share memory with outputs, and refuses outputs that share it with one another or are
 * read-only. There must be room for an overlap for each argument. */
wf_status wf_rt_find_overlaps(wf_rt_request *request);

/* variants.c */

/* The entry that serves the request in that mode. It is null with WF_OK only if there is no fast one. */
wf_status wf_rt_choose(const wf_rt_request *request, Mode mode, wf_rt_function **entry);

/* extern.c: an extern stage as wf_rt_extern_bound and wf_rt_extern_fill know it. */

/* The most inputs, outputs or scalars that a stage can have, of each. */
enum { WF_RT_EXTERN_LIMIT = 32 };

typedef struct wf_rt_extern_input {
    wf_type type;
    int rank;
} wf_rt_extern_input;

/* Only the name lies outside the struct, so a copy of both outlives the context. */
typedef struct wf_rt_extern {
    const char *name;
    wf_extern callbacks;
    int scalar_count, input_count, output_count;
    int rank; /* of every output */
    wf_rt_extern_input inputs[WF_RT_EXTERN_LIMIT];
    wf_type output_types[WF_RT_EXTERN_LIMIT];
} wf_rt_extern;

#endif
