/* The part of OpenCL 1.2 that the runtime loads from libOpenCL.so.1, so that building needs no OpenCL. */
#ifndef WEFT_RUNTIME_DEVICE_OPENCL_DRIVER_H
#define WEFT_RUNTIME_DEVICE_OPENCL_DRIVER_H

#include <stddef.h>
#include <stdint.h>

enum { CL_SUCCESS, CL_NO_DEVICE_MEMORY = -4, CL_NO_HOST_MEMORY = -6, CL_TOO_LARGE = -61 };

/* What the Get...Info functions can be asked. */
enum {
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_GROUP = 0x1004,
    CL_DEVICE_MAX_ITEMS = 0x1005,
    CL_DEVICE_ARGUMENT_BYTES = 0x1017,
    CL_DEVICE_SINGLE_FLAGS = 0x101b,
    CL_DEVICE_GLOBAL_BYTES = 0x101f,
    CL_DEVICE_LOCAL_BYTES = 0x1023,
    CL_DEVICE_NAME = 0x102b,
    CL_DEVICE_EXTENSIONS = 0x1030,
    CL_QUEUE_CONTEXT = 0x1090,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_FLAGS = 0x1093,
    CL_MEM_BYTES = 0x1102,
    CL_MEM_CONTEXT = 0x1106,
    CL_BUILD_LOG = 0x1183,
    CL_KERNEL_MAX_GROUP = 0x11b0
};

/* Flags. */
enum { CL_GPU = 4, CL_OUT_OF_ORDER = 1, CL_SUBNORMALS = 1, CL_EXACT_DIVISION = 128, CL_MAP_BOTH = 3 };
enum { CL_READ_WRITE = 1, CL_READ_ONLY = 4, CL_ON_HOST = 16, CL_COPY_OF_HOST = 32 };
#define CL_ANY_DEVICE 0xffffffffU

#define CL_ANSWER size_t bytes, void *answer, size_t *full_bytes
#define CL_EVENTS uint32_t wait_count, const void *waits, void *event
#define CL_RECTANGLE                                                                                                   \
    void *queue, void *memory, uint32_t blocks, const size_t *origin, const size_t *host_origin, const size_t *region, \
        size_t pitch, size_t slice_pitch, size_t host_pitch, size_t host_slice_pitch, void *host

/* The columns are the result, the symbol without its "cl" and the parameters; handles are `void *`. */
/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                                          \
    X(int, GetPlatformIDs, uint32_t room, void **platforms, uint32_t *count)                                         \
    X(int, GetDeviceIDs, void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count)              \
    X(int, GetDeviceInfo, void *device, uint32_t question, CL_ANSWER)                                                \
    X(void *, CreateContext, const void *flags, uint32_t count, void **devices, void *notify, void *user, int *error) \
    X(int, ReleaseContext, void *context)                                                                            \
    X(void *, CreateCommandQueue, void *context, void *device, uint64_t flags, int *error)                           \
    X(int, GetCommandQueueInfo, void *queue, uint32_t question, CL_ANSWER)                                           \
    X(int, ReleaseCommandQueue, void *queue)                                                                         \
    X(int, Flush, void *queue)                                                                                       \
    X(int, Finish, void *queue)                                                                                      \
    X(void *, CreateBuffer, void *context, uint64_t flags, size_t bytes, void *host, int *error)                     \
    X(int, GetMemObjectInfo, void *memory, uint32_t question, CL_ANSWER)                                             \
    X(int, ReleaseMemObject, void *memory)                                                                           \
    X(void *, EnqueueMapBuffer, void *queue, void *memory, uint32_t blocks, uint64_t flags, size_t offset,           \
      size_t bytes, CL_EVENTS, int *error)                                                                           \
    X(int, EnqueueUnmapMemObject, void *queue, void *memory, void *mapping, CL_EVENTS)                               \
    X(int, EnqueueReadBuffer, void *queue, void *memory, uint32_t blocks, size_t at, size_t bytes, void *host,       \
      CL_EVENTS)                                                                                                     \
    X(int, EnqueueWriteBuffer, void *queue, void *memory, uint32_t blocks, size_t at, size_t bytes, void *host,      \
      CL_EVENTS)                                                                                                     \
    X(int, EnqueueReadBufferRect, CL_RECTANGLE, CL_EVENTS)                                                           \
    X(int, EnqueueWriteBufferRect, CL_RECTANGLE, CL_EVENTS)                                                          \
    X(void *, CreateProgramWithSource, void *context, uint32_t count, const char **texts, const size_t *lengths,     \
      int *error)                                                                                                    \
    X(int, BuildProgram, void *program, uint32_t count, void **devices, const char *options, void *notify,           \
      void *user)                                                                                                    \
    X(int, GetProgramBuildInfo, void *program, void *device, uint32_t question, CL_ANSWER)                           \
    X(int, ReleaseProgram, void *program)                                                                            \
    X(void *, CreateKernel, void *program, const char *name, int *error)                                             \
    X(int, GetKernelWorkGroupInfo, void *kernel, void *device, uint32_t question, CL_ANSWER)                         \
    X(int, SetKernelArg, void *kernel, uint32_t index, size_t bytes, const void *value)                              \
    X(int, ReleaseKernel, void *kernel)                                                                              \
    X(int, EnqueueNDRangeKernel, void *queue, void *kernel, uint32_t rank, const size_t *offsets,                    \
      const size_t *global, const size_t *local, CL_EVENTS)
/* clang-format on */

#endif
