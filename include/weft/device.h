/* GPUs: choosing one, sharing it with other code, and seeing what is copied. A pipeline needs none of this to run on
 * the default device. The settings are for the whole process. */
#ifndef WEFT_DEVICE_H
#define WEFT_DEVICE_H

#include <weft/buffer.h>

/* Each one's driver is loaded on first use. A missing one gives WF_ERROR_TARGET, and says what to install. */
typedef enum wf_device_api { WF_CUDA = 1, WF_OPENCL } wf_device_api;

typedef struct wf_device_info {
    char name[256];
    bool is_gpu;
    int compute_capability; /* CUDA's, times ten; 0 for OpenCL */
    int64_t memory_bytes;
    int64_t block_threads, block_shared_bytes; /* the most that a block can have */
} wf_device_info;

/* How many devices there are. If there are none, wf_last_error() says why. GPUs come before other devices. */
WF_API int wf_device_count(wf_device_api api);

/* Describes the device with that index. */
WF_API wf_status wf_device_describe_sized(wf_device_api api, int index, wf_device_info *info, size_t size);
static inline wf_status wf_device_describe(wf_device_api api, int index, wf_device_info *info)
{
    return wf_device_describe_sized(api, index, info, sizeof *info);
}

/* Describes the device that pipelines run on. Until one is chosen, it is the one whose index is in WEFT_CUDA_DEVICE or
 * WEFT_OPENCL_DEVICE, or else the first. */
WF_API wf_status wf_device_describe_current_sized(wf_device_api api, wf_device_info *info, size_t size);
static inline wf_status wf_device_describe_current(wf_device_api api, wf_device_info *info)
{
    return wf_device_describe_current_sized(api, info, sizeof *info);
}

/* Makes later runs use the device with that index. A buffer on another device moves over when it is needed. */
WF_API wf_status wf_device_choose(wf_device_api api, int index);

typedef struct wf_device_handles {
    void *context; /* a CUcontext or a cl_context */
    void *stream;  /* a CUstream, which may be null, or a cl_command_queue that runs in order */
} wf_device_handles;

/* Makes later runs use the caller's context and stream. A run's work comes after what is already on the stream, and
 * before what is put there once it has returned. Both must last until wf_device_close or another choice, and until
 * the buffers that were used with them are freed. */
WF_API wf_status wf_device_adopt(wf_device_api api, wf_device_handles handles);

/* The context and stream that pipelines use, for the caller's own kernels. They last while the device is current. */
WF_API wf_status wf_device_get_handles(wf_device_api api, wf_device_handles *handles);

/* Forgets the choice of device, and gives back all that Weft holds on it as soon as no buffer lies there. */
WF_API void wf_device_close(wf_device_api api);

/* Waits for the work that runs have left on the current devices. Only timing needs it: reading a buffer waits too. */
WF_API wf_status wf_device_sync(void);

/* A place in a device's memory. */
typedef struct wf_device_pointer {
    void *memory;     /* a cl_mem; null for CUDA */
    uint64_t address; /* a CUdeviceptr, or the bytes from the start of the cl_mem */
} wf_device_pointer;

/* Describes the caller's memory on the current device, which must outlive the buffer and its views. `data` is the
 * element at the mins. A GPU pipeline leaves its results there, and each read on the host fetches the elements anew.
 * What the host writes arrives with the next GPU run, wf_buffer_to_device, or the last wf_buffer_free.
 *
 * Weft uses the memory in the order of its stream, which on CUDA keeps its order with the legacy default stream too.
 * If you use the memory on any other stream or queue, give that to wf_device_adopt, or else wait for it before Weft
 * uses the buffer and call wf_device_sync afterwards. */
WF_API wf_buffer *wf_buffer_wrap_device(wf_device_api api, wf_device_pointer data, wf_type type, int rank,
                                        const wf_dimension *dimensions);

/* Finds the element at the mins on the current device, for writing and reading in the order of its stream. The strides
 * are the buffer's. Ask again after the host has used the buffer. */
WF_API wf_status wf_buffer_device_data(wf_buffer *buffer, wf_device_api api, wf_device_pointer *data);

/* The same for reading alone. */
WF_API wf_status wf_buffer_const_device_data(const wf_buffer *buffer, wf_device_api api, wf_device_pointer *data);

/* Copies to the current device now whatever it lacks of the buffer.
 *
 * For a buffer from wf_buffer_wrap and its views, this is also a promise to reach the memory only through pointers
 * fresh from the buffer's accessors. Runs then stop copying it there and back each time. */
WF_API wf_status wf_buffer_to_device(const wf_buffer *buffer, wf_device_api api);

/* Copies to the host now whatever it lacks of the buffer. */
WF_API wf_status wf_buffer_to_host(const wf_buffer *buffer);

/* The device pool keeps memory on devices, and pinned memory on the host, for later runs and buffers. */
#define WF_DEFAULT_DEVICE_POOL_LIMIT ((size_t)1 << 30)

/* Sets the most bytes that the pool keeps while they are unused. 0 turns it off. */
WF_API void wf_device_pool_set_limit(size_t bytes);

/* The bytes that the pool is keeping now. */
WF_API size_t wf_device_pool_size(void);

/* Gives them back to the drivers. */
WF_API void wf_device_pool_clear(void);

/* A copy is one box of elements, however many calls to the driver it takes. */
typedef struct wf_device_counters {
    int64_t copies_to_device, bytes_to_device;
    int64_t copies_to_host, bytes_to_host;
    int64_t launches;
    int64_t allocations; /* that the pool could not serve */
} wf_device_counters;

/* What all threads have done on all devices, since the start or the last reset. */
WF_API void wf_device_get_counters_sized(wf_device_counters *counters, size_t size);
static inline wf_device_counters wf_device_get_counters(void)
{
    wf_device_counters counters;
    wf_device_get_counters_sized(&counters, sizeof counters);
    return counters;
}
WF_API void wf_device_clear_counters(void);

#endif
