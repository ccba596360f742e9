/* What the cost model knows of a target. */
#ifndef WEFT_AUTOSCHEDULE_HARDWARE_H
#define WEFT_AUTOSCHEDULE_HARDWARE_H

#include "ir/target.h"

#include <weft/autoschedule.h>

enum { CACHE_LEVELS = 3, LINE_BYTES = 64 };

/* Every OpenCL device in use allows as many. */
enum { MOST_BLOCK_THREADS = 256 };

typedef struct Hardware {
    bool is_gpu, keeps_float_order;
    bool shares_memory; /* within a block. PoCL miscompiles some kernels with barriers, so OpenCL goes without. */
    int threads, vector_bytes, registers;
    double cache_bytes[CACHE_LEVELS];
} Hardware;

Hardware hardware_of(const Target *target, const wf_autoschedule_options *options);

#endif
