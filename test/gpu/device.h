/* The device that test/gpu/on has put in sight. */
#ifndef WEFT_TEST_GPU_DEVICE_H
#define WEFT_TEST_GPU_DEVICE_H

#include "pipelines/rig.h"

#include <stdlib.h>
#include <string.h>

static inline const char *test_target(void)
{
    const char *target = getenv("WEFT_TEST_TARGET");
    return target ? target : "opencl";
}

static inline wf_device_api test_api(void)
{
    return strcmp(test_target(), "cuda") == 0 ? WF_CUDA : WF_OPENCL;
}

static inline void close_device(void)
{
    wf_device_close(test_api());
}

/* The copies and their bytes each way, since the last such check. */
#define EXPECT_COPIES(up, up_bytes, down, down_bytes)                                                               \
    do {                                                                                                            \
        wf_device_counters n_ = wf_device_get_counters();                                                           \
        cr_expect(n_.copies_to_device == (up) && n_.bytes_to_device == (up_bytes) && n_.copies_to_host == (down) && \
                      n_.bytes_to_host == (down_bytes),                                                             \
                  "%ld copies of %ld bytes to the device, and %ld of %ld to the host", n_.copies_to_device,         \
                  n_.bytes_to_device, n_.copies_to_host, n_.bytes_to_host);                                         \
        wf_device_clear_counters();                                                                                 \
    } while (0)

#endif
