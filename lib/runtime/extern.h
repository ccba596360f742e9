/* An extern stage as wf_rt_extern_bound and wf_rt_extern_fill know it. */
#ifndef WEFT_RUNTIME_EXTERN_H
#define WEFT_RUNTIME_EXTERN_H

#include <weft/extern.h>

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
