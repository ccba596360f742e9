/* What a CPU may have beyond its family's baseline. */
#ifndef WEFT_RUNTIME_CALL_FEATURES_H
#define WEFT_RUNTIME_CALL_FEATURES_H

#include "runtime/abi.h"

/* X(NAME, bit, word in a target's text, instruction sets as GCC and LLVM name them, a further test for it).
 *
 * The tests must cover all that LLVM may use for a model with the feature. Objects hold the bits, and of an object's
 * builds the one with the highest is preferred. */
/* clang-format off */
#define WF_RT_X86_FEATURES(X, SET)                                                                                 \
    X(SSE41, 0, "sse41", SET("sse4.1"), true)                                                                      \
    X(AVX2, 1, "avx2", SET("avx2") SET("fma") SET("bmi") SET("bmi2") SET("popcnt"), has_f16c_movbe_and_lzcnt())    \
    X(AVX512, 2, "avx512", SET("avx512f") SET("avx512bw") SET("avx512dq") SET("avx512vl") SET("avx512cd"), true)
#define WF_RT_ARM_FEATURES(X, SET)                                                                                 \
    X(DOT_PRODUCT, 3, "dot_product", SET("dotprod"), getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
/* clang-format on */
#define WF_RT_CPU_FEATURES(X, SET) WF_RT_X86_FEATURES(X, SET) WF_RT_ARM_FEATURES(X, SET)

#define X(name, bit, ...) WF_RT_##name = 1 << (bit),
enum { WF_RT_CPU_FEATURES(X, ) };
#undef X

/* Those of this machine. */
WF_API unsigned wf_rt_cpu_features(void);

#endif
