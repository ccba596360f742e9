/* The machine that code is made for. */
#ifndef WEFT_IR_TARGET_H
#define WEFT_IR_TARGET_H

#include "ir/node/type.h"

typedef enum Arch { ARCH_INTERP, ARCH_X86_64, ARCH_AARCH64 } Arch;

typedef enum Feature {
    FEATURE_STRICT_FLOAT = 1 << 0,
    FEATURE_VERIFY = 1 << 1, /* check the IR after every pass */
    FEATURE_SSE41 = 1 << 2,
    FEATURE_AVX2 = 1 << 3,   /* with FMA, F16C and BMI2 */
    FEATURE_AVX512 = 1 << 4, /* F, BW, DQ and VL */
    FEATURE_DOT_PRODUCT = 1 << 5,
    FEATURE_UNOPTIMIZED = 1 << 6, /* by LLVM; lowering is the same */
    FEATURE_PROFILE = 1 << 7,
    FEATURE_TRACE = 1 << 8
} Feature;

typedef enum Gpu { GPU_NONE, GPU_CUDA, GPU_OPENCL } Gpu;

/* A GPU target is a CPU with a device beside it. */
typedef struct Target {
    Arch arch;
    bool is_host; /* tune for this very processor */
    unsigned features;
    Gpu gpu;
    int sm; /* the CUDA compute capability times ten */
} Target;

static inline bool target_has(const Target *target, Feature feature)
{
    return (target->features & feature) != 0;
}

static inline bool target_has_fma(const Target *target)
{
    return target->arch == ARCH_AARCH64 || target_has(target, FEATURE_AVX2);
}

static inline int target_vector_bytes(const Target *target)
{
    return target_has(target, FEATURE_AVX512) ? 64 : target_has(target, FEATURE_AVX2) ? 32 : 16;
}

/* The language's lanes(type). */
static inline int target_lanes(const Target *target, Type type)
{
    return target->arch == ARCH_INTERP || target->gpu ? 1 : target_vector_bytes(target) / type_bytes(type);
}

#endif
