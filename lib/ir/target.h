/* The machine that code is made for. */
#ifndef WEFT_IR_TARGET_H
#define WEFT_IR_TARGET_H

#include "ir/node/type.h"

/* What a processor does in one instruction. */
typedef enum Native {
    NATIVE_VECTORS = 1 << 0,        /* without them, each lane takes a register of 32 bits or more */
    NATIVE_FMA = 1 << 1,            /* which rounds once */
    NATIVE_F16 = 1 << 2,            /* converting to it and from it */
    NATIVE_BYTE_PRODUCTS = 1 << 3,  /* multiplying and shifting lanes of 8 bits */
    NATIVE_PAIRED_PRODUCTS = 1 << 4 /* the 32-bit sum of two products of 16-bit lanes */
} Native;

/* A row of the table in targets/processors.c. */
typedef struct Processor {
    const char *family, *alias; /* as a target's text has them */
    const char *model;          /* as LLVM has it */
    unsigned cpu_features;      /* the wf_rt_cpu_features() that its code needs */

    unsigned natives;
    int vector_bytes, registers;
    int index_bits; /* of the arithmetic that suits addresses, where that is enough */

    /* Of a GPU. A run checks each launch against the limits of the device that it has. */
    int api;          /* a wf_rt_api, which also sets the limit on arguments */
    int warp_size;    /* the threads that can read one another's registers, or 0 */
    int most_threads; /* in a block */
    int shared_bytes; /* that an automatic schedule may use in a block */

    const struct Backend *backend;  /* null for the reference evaluator */
    const struct Backend *portable; /* writes its code for other compilers */
    const struct Isa *isa;          /* the LLVM back end's part that is particular to it */
    const char *llvm_features;      /* besides `cpu_features` */
} Processor;

/* The features that are no matter of hardware. */
typedef enum Feature {
    FEATURE_STRICT_FLOAT = 1 << 0,
    FEATURE_VERIFY = 1 << 1,      /* check the IR after every pass */
    FEATURE_UNOPTIMIZED = 1 << 2, /* by LLVM; lowering is the same */
    FEATURE_PROFILE = 1 << 3,
    FEATURE_TRACE = 1 << 4
} Feature;

typedef struct Target {
    const Processor *cpu, *gpu; /* the second runs the kernels, and may be null */
    bool is_host;               /* tune for this very CPU */
    unsigned features;
} Target;

static inline bool processor_has(const Processor *processor, Native native)
{
    return (processor->natives & native) != 0;
}

static inline bool target_has(const Target *target, Feature feature)
{
    return (target->features & feature) != 0;
}

static inline bool target_is_interpreted(const Target *target)
{
    return !target->cpu->backend;
}

/* The language's lanes(type), which has one value throughout a pipeline. */
static inline int target_lanes(const Target *target, Type type)
{
    const Processor *processor = target->gpu ? target->gpu : target->cpu;
    return processor_has(processor, NATIVE_VECTORS) ? processor->vector_bytes / type_bytes(type) : 1;
}

#endif
