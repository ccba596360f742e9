/* An open GPU, and what its driver must do. Whatever returns false or null here has set the thread's last error. */
#ifndef WEFT_RUNTIME_DEVICE_H
#define WEFT_RUNTIME_DEVICE_H

#include "runtime/buffer.h"
#include "runtime/run.h"

#include <weft/device.h>

#define WF_RT_FAIL(...) (wf_rt_set_error(__VA_ARGS__), false)

typedef struct wf_rt_driver wf_rt_driver;

typedef struct wf_rt_limits {
    wf_device_info info;
    int64_t threads[3], blocks[3];
    int64_t addresses;                    /* among a kernel's arguments */
    bool divides_exactly, has_subnormals; /* in f32, on OpenCL */
} wf_rt_limits;

/* All work that outlasts a call into Weft is on the main stream, `handles.stream`, which keeps it in order. */
typedef struct wf_rt_device {
    const wf_rt_driver *driver;
    atomic_int references;
    int index;  /* -1 if the handles are the user's */
    void *unit; /* the driver's name for the hardware */
    wf_device_handles handles;
    wf_rt_limits limits;
    struct wf_rt_lane *idle_lanes; /* each with a stream of its own */
} wf_rt_device;

/* One thread's part in a run. The run's first lane has the main stream, and the others finish theirs before it ends. */
typedef struct wf_rt_lane {
    struct wf_rt_lane *next;
    pthread_t thread;
    wf_rt_device *device;
    void *stream;
    bool is_busy; /* it has launched a kernel since it last waited */
} wf_rt_lane;

typedef struct wf_rt_device_block {
    struct wf_rt_device_block *next; /* for whoever holds it */
    wf_rt_device *device;
    bool is_pinned, is_busy; /* if it is busy, work on `stream` may still use it */
    void *stream;
    char *address; /* on the host if it is pinned; aligned to 64 bytes */
    size_t bytes;
    void *handle, *mapping; /* the driver's */
} wf_rt_device_block;

/* Rows of `width` bytes. Both pitches are from the width to INT32_MAX, unless there is one row. */
typedef struct wf_rt_rows {
    char *host, *device;
    size_t host_pitch, device_pitch, width, count;
} wf_rt_rows;

typedef struct wf_rt_kernel {
    void *handle;
    int64_t threads; /* the most in a block, which its registers may hold below the device's limit */
} wf_rt_kernel;

/* The slots of wf_rt_launch. */
enum { WF_RT_BLOCKS = 0, WF_RT_THREADS = 3, WF_RT_SHARED_BYTES = 6, WF_RT_ARGUMENTS = 7 };

static inline size_t wf_rt_count_addresses(const char *signature)
{
    size_t count = 0;
    for (; *signature; signature++)
        count += *signature == 'p';
    return count;
}

struct wf_rt_driver {
    const char *name, *variable;
    /* Loads the library if it has not yet, and counts the devices. The caller holds WF_RT_DEVICES_MUTEX. */
    int (*load)(void);
    bool (*describe)(int index, wf_rt_limits *limits);
    /* Fills in the rest from `index` or `handles`. A failure leaves nothing to close. */
    bool (*open)(wf_rt_device *device);
    void (*close)(wf_rt_device *device);

    bool (*create_stream)(wf_rt_device *device, void **stream);
    void (*destroy_stream)(wf_rt_device *device, void *stream);
    bool (*finish)(wf_rt_device *device, void *stream);

    bool (*allocate)(wf_rt_device_block *block);
    void (*release)(wf_rt_device_block *block);
    /* Gives an address to the user's memory, which reaches `before` bytes back from `data` and `bytes` in all. */
    bool (*borrow)(wf_rt_device_block *block, wf_device_pointer data, size_t before);
    void (*give_back)(wf_rt_device_block *block);
    wf_device_pointer (*locate)(const char *address);
    bool (*copy)(wf_rt_device *device, void *stream, bool to_device, const wf_rt_rows *rows);

    bool (*load_module)(wf_rt_device *device, const char *code, void **module);
    void (*unload_module)(wf_rt_device *device, void *module);
    bool (*find_kernel)(wf_rt_device *device, void *module, const char *name, wf_rt_kernel *kernel);
    void (*drop_kernel)(wf_rt_device *device, void *kernel);
    bool (*launch)(wf_rt_device *device, void *stream, void *kernel, const char *signature, const wf_rt_slot *slots);
};

extern const wf_rt_driver wf_rt_cuda, wf_rt_opencl;

/* Opens the library and fills `functions` with its symbols, whose names are each ended by a 0 and all by another. */
bool wf_rt_load_library(const char *file, const char *names, void *functions, const char *advice);

/* The current device, with a reference for the caller. */
wf_rt_device *wf_rt_device_current(wf_device_api api);
void wf_rt_device_drop(wf_rt_device *device);

/* The calling thread's lane. */
wf_rt_lane *wf_rt_lane_of(wf_rt_run *run, wf_device_api api);

/* Waits for what the calling thread has queued beside the main stream. */
bool wf_rt_finish_own_stream(wf_rt_run *run);

static inline bool wf_rt_lane_is_main(const wf_rt_lane *lane)
{
    return lane->stream == lane->device->handles.stream;
}

/* Makes the thread's last error the run's, after `what` if that is not null. Returns the run's status. */
int32_t wf_rt_blame(wf_rt_run *run, const char *what);

/* Zeroed memory from calloc. */
void *wf_rt_device_record(size_t bytes);

/* A block of at least that size that work on `stream` may use. It has 128 more readable bytes. */
wf_rt_device_block *wf_rt_device_take(wf_rt_device *device, void *stream, bool is_pinned, int64_t bytes);
void wf_rt_device_give(wf_rt_device_block *block);
void wf_rt_device_empty_pool(const wf_rt_device *device);

bool wf_rt_find_kernel(wf_rt_device *device, const void *owner, const char *code, const char *name,
                       wf_rt_kernel *kernel);

/* Unloads the device's modules, or if it is null the owner's. */
void wf_rt_unload_modules(const wf_rt_device *device, const void *owner);

/* The same box of elements on both sides. Strides count bytes. */
typedef struct wf_rt_transfer {
    char *host, *device;
    int64_t element_bytes;
    int rank;
    struct wf_rt_transfer_axis {
        int64_t extent, host_stride, device_stride;
    } axes[WF_MAX_RANK];
} wf_rt_transfer;

/* Copies a box that is not empty after the stream's earlier work, and waits for it. */
bool wf_rt_transfer_box(wf_rt_device *device, void *stream, bool to_device, wf_rt_transfer box);

#define WF_RT_COUNT(field, amount) __atomic_fetch_add(&wf_rt_counts.field, amount, __ATOMIC_RELAXED)
extern wf_device_counters wf_rt_counts;

#endif
