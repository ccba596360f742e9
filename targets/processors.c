/* Each processor is one row. A family's rows stand together, the usual one first and then from least to most able. */
#include "runtime/call/features.h"
#include "targets/backend.h"

extern const struct Isa x86_isa, arm_isa, ptx_isa;

/* clang-format off */
#define CPU .index_bits = 64, .backend = &llvm_backend, .portable = &c_backend

#define X86(name, more_natives)                                                                                      \
    .family = "x86_64-linux", .alias = "x86-64-linux", .model = (name), CPU, .isa = &x86_isa,                        \
    .natives = NATIVE_VECTORS | NATIVE_PAIRED_PRODUCTS | (more_natives)

#define ARM                                                                                                          \
    .family = "aarch64-linux", .alias = "arm-64-linux", .model = "generic", CPU, .isa = &arm_isa,                    \
    .natives = NATIVE_VECTORS | NATIVE_FMA | NATIVE_F16 | NATIVE_BYTE_PRODUCTS, .vector_bytes = 16, .registers = 32, \
    .llvm_features = "+neon"

#define GPU .natives = NATIVE_FMA | NATIVE_F16, .most_threads = 1024

#define CUDA(name)                                                                                                   \
    .family = "cuda", .model = (name), GPU, .backend = &ptx_backend, .isa = &ptx_isa, .api = WF_RT_CUDA,             \
    .index_bits = 32, .warp_size = 32, .shared_bytes = 16 << 10

const Processor processors[] = {
    {.family = "interp"},

    {X86("x86-64", 0), .vector_bytes = 16, .registers = 16},
    {X86("x86-64", 0), .vector_bytes = 16, .registers = 16, .cpu_features = WF_RT_SSE41},
    {X86("x86-64-v3", NATIVE_FMA | NATIVE_F16), .vector_bytes = 32, .registers = 16,
     .cpu_features = WF_RT_SSE41 | WF_RT_AVX2},
    {X86("x86-64-v4", NATIVE_FMA | NATIVE_F16), .vector_bytes = 64, .registers = 32,
     .cpu_features = WF_RT_SSE41 | WF_RT_AVX2 | WF_RT_AVX512},

    {ARM},
    {ARM, .cpu_features = WF_RT_DOT_PRODUCT},

    /* A driver compiles PTX for any later device too. Warp reads need version 6.0 of it. */
    {CUDA("sm_75")},
    {CUDA("sm_60"), .llvm_features = "+ptx60"},
    {CUDA("sm_61"), .llvm_features = "+ptx60"},
    {CUDA("sm_70")},
    {CUDA("sm_80")},
    {CUDA("sm_86")},
    {CUDA("sm_87")},
    {CUDA("sm_89")},
    {CUDA("sm_90")},

    /* PoCL miscompiles some kernels with barriers, so an automatic schedule gets no shared memory. */
    {.family = "opencl", GPU, .backend = &opencl_backend, .api = WF_RT_OPENCL, .index_bits = 64},

    {0},
};
/* clang-format on */
