/* Sharing arrays in the host's memory with NumPy, PyTorch and others through DLPack, without copying. A tensor's last
 * axis is a buffer's dimension 0. This needs only libweft-runtime, and DLPack's own header only to look into a tensor.
 */
#ifndef WEFT_DLPACK_H
#define WEFT_DLPACK_H

#include <weft/buffer.h>

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* A buffer over the tensor's elements, with mins of 0. It takes the tensor, even on failure, and calls its deleter when
 * the buffer and its views are freed. If the tensor is marked read-only, so are they: whatever would write them fails,
 * as wf_buffer_data does, and the `const` accessors read them. */
WF_API wf_buffer *wf_buffer_from_dlpack(struct DLManagedTensorVersioned *tensor);

/* A tensor over the buffer's elements, read-only if they are; or null, as for a buffer from wf_buffer_wrap_device. It
 * has no place for the mins. Until its deleter is called it counts as a view, and the memory is like wf_buffer_wrap's:
 * each run sees what was written through the tensor, and leaves its results there before it returns. */
WF_API struct DLManagedTensorVersioned *wf_buffer_to_dlpack(wf_buffer *buffer);

/* The same two for the tensors of DLPack before version 1, which cannot be of a read-only buffer. */
WF_API wf_buffer *wf_buffer_from_legacy_dlpack(struct DLManagedTensor *tensor);
WF_API struct DLManagedTensor *wf_buffer_to_legacy_dlpack(wf_buffer *buffer);

#endif
