/* A strict stand-in for NVIDIA's libcuda.so.1, which runs PTX on the CPU. Tests find it through LD_LIBRARY_PATH.
 *
 * It has two devices: the first of capability 9.0, and the second of 7.5. Their memory is out of the host's reach.
 * A block has up to 1,024 threads, or as many as WEFT_STANDIN_THREADS in the environment says.
 * A stream's work waits until something needs it done. These mistakes are printed, counted and returned as errors: an
 * access that is out of bounds or misaligned, a race on shared memory, a barrier that not all threads reach, a handle
 * that is dead or of another context, and a context that ends with something still in it. */
#ifndef WEFT_TEST_LIBCUDA_STANDIN_H
#define WEFT_TEST_LIBCUDA_STANDIN_H

#include "runtime/device/cuda/driver.h"

#pragma GCC visibility push(default)

#define X(name, symbol, ...) int symbol(__VA_ARGS__);
CUDA_FUNCTIONS(X)
#undef X

/* For tests that play a user with a context and memory of their own. */
int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuCtxDestroy_v2(void *context);
int cuCtxSynchronize(void);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes);

typedef struct StandinCounts {
    long calls, mistakes;
    long uploads, downloads, launches;
    long pageable_copies; /* which could not overlap other work on a real device */
    long live;            /* allocations, streams and modules */
} StandinCounts;

StandinCounts standin_counts(void);

/* Makes the nth call from now fail, where 1 is the next and 0 is none. Calls that only give something back, such as
 * cuMemFree, are not counted. WEFT_STANDIN_FAIL in the environment gives the first n. */
void standin_fail_call(long n);

#pragma GCC visibility pop

#endif
