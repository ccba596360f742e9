/* Sharing arrays in the host's memory with NumPy, PyTorch and others through DLPack, without copying. A tensor's last
 * axis is a buffer's dimension 0. This needs only libweft-runtime, and DLPack's own header only to look into a tensor.
 */
#ifndef WEFT_DLPACK_H
#define WEFT_DLPACK_H

#include <weft/buffer.h>

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* A buffer over the tensor's elements, with mins of 0. It takes the tensor, even on failure, and calls its deleter when
 * the buffer and its views are freed. A tensor that is marked read-only must not be used as an output. */
WF_API wf_buffer *wf_buffer_from_dlpack(struct DLManagedTensorVersioned *tensor);

/* A tensor over the buffer's elements, as wf_buffer_data gives them; or null. It counts as a view until its deleter is
 * called. It has no place for the mins. */
WF_API struct DLManagedTensorVersioned *wf_buffer_to_dlpack(wf_buffer *buffer);

/* The same two for the tensors of DLPack before version 1. */
WF_API wf_buffer *wf_buffer_from_legacy_dlpack(struct DLManagedTensor *tensor);
WF_API struct DLManagedTensor *wf_buffer_to_legacy_dlpack(wf_buffer *buffer);

#endif
