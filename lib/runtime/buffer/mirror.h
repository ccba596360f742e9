/* A buffer's copy on a device. It has the host's layout, and knows which elements each side lacks. */
#ifndef WEFT_RUNTIME_BUFFER_MIRROR_H
#define WEFT_RUNTIME_BUFFER_MIRROR_H

#include "runtime/device.h"

/* Readies a buffer that is not empty for that access on the device, or on the host if the device is null, and gives the
 * address there of its element at the mins. */
bool wf_rt_reach(const wf_buffer *buffer, wf_rt_device *device, int access, char **address);

/* The same for a run. If the memory is the user's and on the other side, the run's end takes the elements back. */
bool wf_rt_lend(wf_rt_run *run, const wf_buffer *buffer, wf_rt_device *device, int access, char **address);
void wf_rt_return_loans(wf_rt_run *run);

/* Makes the user's memory the mirror of a new buffer that is not empty, and the home of its elements. */
bool wf_rt_mirror_borrow(wf_buffer *buffer, wf_rt_device *device, wf_device_pointer data);

/* Frees the storage's mirror, after bringing the user's memory up to date. */
void wf_rt_mirror_free(wf_rt_storage *storage);

#endif
