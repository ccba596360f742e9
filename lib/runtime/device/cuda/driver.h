/* The part of the CUDA Driver API that the runtime loads from libcuda.so.1, so that building needs no CUDA. */
#ifndef WEFT_RUNTIME_DEVICE_CUDA_DRIVER_H
#define WEFT_RUNTIME_DEVICE_CUDA_DRIVER_H

#include <stddef.h>
#include <stdint.h>

enum { CU_SUCCESS, CU_OUT_OF_MEMORY = 2 };

/* Attributes of a device. Those for y and z follow each one for x. */
enum {
    CU_MAX_THREADS = 1,
    CU_MAX_BLOCK_X = 2,
    CU_MAX_GRID_X = 5,
    CU_CAPABILITY_MAJOR = 75,
    CU_CAPABILITY_MINOR = 76,
    CU_MAX_SHARED_OPT_IN = 97
};

/* Attributes of a function. */
enum { CU_FUNCTION_MAX_THREADS = 0, CU_FUNCTION_MAX_DYNAMIC_SHARED = 8 };

enum { CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING, CU_JIT_ERROR_LOG = 5, CU_JIT_ERROR_LOG_SIZE = 6 };

enum { CU_MEMORY_HOST = 1, CU_MEMORY_DEVICE = 2 };

/* One side of a CUDA_MEMCPY2D. */
typedef struct CuPlane {
    size_t x_bytes, y;
    int memory;
    void *host;
    uint64_t device;
    void *array;
    size_t pitch;
} CuPlane;

typedef struct CuCopy2D {
    CuPlane from, to;
    size_t width_bytes, height;
} CuCopy2D;

/* Each returns a status. The columns are our name, the symbol and its parameters; handles are `void *`. */
/* clang-format off */
#define CUDA_FUNCTIONS(X)                                                                                            \
    X(init, cuInit, unsigned flags)                                                                                  \
    X(error_name, cuGetErrorName, int status, const char **name)                                                     \
    X(device_count, cuDeviceGetCount, int *count)                                                                    \
    X(device_at, cuDeviceGet, int *device, int ordinal)                                                              \
    X(device_name, cuDeviceGetName, char *name, int size, int device)                                                \
    X(device_memory, cuDeviceTotalMem_v2, size_t *bytes, int device)                                                 \
    X(device_attribute, cuDeviceGetAttribute, int *value, int attribute, int device)                                 \
    X(retain_context, cuDevicePrimaryCtxRetain, void **context, int device)                                          \
    X(release_context, cuDevicePrimaryCtxRelease_v2, int device)                                                     \
    X(push_context, cuCtxPushCurrent_v2, void *context)                                                              \
    X(pop_context, cuCtxPopCurrent_v2, void **context)                                                               \
    X(context_device, cuCtxGetDevice, int *device)                                                                   \
    X(create_stream, cuStreamCreate, void **stream, unsigned flags)                                                  \
    X(destroy_stream, cuStreamDestroy_v2, void *stream)                                                              \
    X(finish_stream, cuStreamSynchronize, void *stream)                                                              \
    X(allocate, cuMemAlloc_v2, uint64_t *address, size_t bytes)                                                      \
    X(release, cuMemFree_v2, uint64_t address)                                                                       \
    X(allocate_pinned, cuMemHostAlloc, void **memory, size_t bytes, unsigned flags)                                  \
    X(release_pinned, cuMemFreeHost, void *memory)                                                                   \
    X(upload, cuMemcpyHtoDAsync_v2, uint64_t to, const void *from, size_t bytes, void *stream)                       \
    X(download, cuMemcpyDtoHAsync_v2, void *to, uint64_t from, size_t bytes, void *stream)                           \
    X(copy_rows, cuMemcpy2DAsync_v2, const CuCopy2D *copy, void *stream)                                             \
    X(load_module, cuModuleLoadDataEx, void **module, const void *ptx, unsigned count, int *options, void **values)  \
    X(unload_module, cuModuleUnload, void *module)                                                                   \
    X(find_function, cuModuleGetFunction, void **function, void *module, const char *name)                           \
    X(function_attribute, cuFuncGetAttribute, int *value, int attribute, void *function)                             \
    X(set_function_attribute, cuFuncSetAttribute, void *function, int attribute, int value)                          \
    X(launch, cuLaunchKernel, void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,               \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream,               \
      void **arguments, void **extra)
/* clang-format on */

#endif
