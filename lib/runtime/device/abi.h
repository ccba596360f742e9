/* What generated code calls to use a GPU. `api` is a wf_rt_api.
 *
 * A device address is a 64-bit number that byte offsets can be added to. Each host thread queues its work on a stream
 * of its own, and that work is finished before the thread signals, advances, forks, starts a parallel loop, or ends a
 * side of a fork or an iteration of such a loop. When a run returns, its work may still be going on. */
#ifndef WEFT_RUNTIME_DEVICE_ABI_H
#define WEFT_RUNTIME_DEVICE_ABI_H

#include "runtime/abi.h"
#include "runtime/buffer.h"

typedef enum wf_rt_api { WF_RT_CUDA = 1, WF_RT_OPENCL } wf_rt_api;

/* The address of a caller's wf_buffer's element at its mins, with the newest data there if `access` has WF_RT_READ.
 * With WF_RT_WRITE that side's data becomes the newest, and with it alone every element of the buffer will be written.
 * An `api` of 0 is the host. A failure stays in the run, for wf_rt_status. */
WF_API void *wf_rt_view(wf_rt_run *run, void *buffer, int64_t api, int64_t access);

/* Pooled memory on the device, or on the host but pinned for quick copies; aligned and padded as wf_rt_allocate's is.
 * Null on a failure. Releasing either is safe while queued work still uses it. */
WF_API void *wf_rt_device_allocate(wf_rt_run *run, int64_t api, int64_t bytes, const char *what);
WF_API int32_t wf_rt_device_release(wf_rt_run *run, int64_t api, void *address);
WF_API void *wf_rt_pinned_allocate(wf_rt_run *run, int64_t api, int64_t bytes, const char *what);
WF_API int32_t wf_rt_pinned_release(wf_rt_run *run, int64_t api, void *memory);

/* Copies a box between the host and the device, after the thread's earlier work, and returns when the host's memory may
 * be used again. The slots are the host address, the device address, the element's size and the rank, and then for each
 * dimension: the box's min and extent, and for the host and then the device an origin, a fold and a stride. Coordinate
 * c lies at (fold ? c mod fold : c - origin) * stride elements. */
WF_API int32_t wf_rt_copy_box(wf_rt_run *run, int64_t api, int64_t to_device, const wf_rt_slot *slots);

/* Queues a kernel of `code`, which is PTX or OpenCL C and is loaded once for each owner and device. `signature` has a
 * letter for each argument: 'p' for a device address, and else the digit of the scalar's size in bytes. The slots are
 * the blocks in x, y and z, the threads in x, y and z, the bytes of shared memory, and then the arguments. An empty
 * grid does nothing. One past the device's limits is an error that names `what` and the figures.
 *
 * A CUDA kernel takes just the arguments. An OpenCL one takes each address as a `global char *` and a `long` byte
 * offset, and last a `local` pointer to its shared memory.
 *
 * Where wf_rt_arguments_fit is false, a kernel gets the arguments' slots in the device's memory. A CUDA kernel takes
 * just their address. An OpenCL one, where an address's slot holds its offset, takes each `global char *`, then the
 * slots, and then its shared memory. */
WF_API int32_t wf_rt_launch(wf_rt_run *run, int64_t api, const char *code, const char *kernel, const char *what,
                            const char *signature, const wf_rt_slot *slots);

/* OpenCL C has these lines if it needs more of f32 than OpenCL promises. A device without it is refused. */
#define WF_RT_NEEDS_EXACT_DIVISION "/* It needs / and sqrt rounded correctly. */\n"
#define WF_RT_NEEDS_SUBNORMALS "/* It needs subnormal floats. */\n"

/* For a kernel's own arguments, CUDA promises 4,096 bytes and OpenCL 1,024. None takes more than a slot. */
enum { WF_RT_CUDA_ARGUMENTS = 4096 / sizeof(wf_rt_slot), WF_RT_OPENCL_ARGUMENTS = 1024 / sizeof(wf_rt_slot) };

/* Whether every device takes so many arguments, of which so many are addresses, as a kernel's own. */
static inline bool wf_rt_arguments_fit(wf_rt_api api, size_t arguments, size_t addresses)
{
    return api == WF_RT_CUDA ? arguments <= WF_RT_CUDA_ARGUMENTS : arguments + addresses + 1 <= WF_RT_OPENCL_ARGUMENTS;
}

/* clang-format off */
#define WF_RT_DEVICE_FUNCTIONS(X)                                                                                  \
    X(view) X(device_allocate) X(device_release) X(pinned_allocate) X(pinned_release) X(copy_box) X(launch)
/* clang-format on */

#endif
