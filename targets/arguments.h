/* How a kernel gets its arguments, as runtime/device/abi.h describes. */
#ifndef WEFT_TARGETS_ARGUMENTS_H
#define WEFT_TARGETS_ARGUMENTS_H

#include "ir/module.h"
#include "runtime/device/abi.h"

/* Whether they come as slots in the device's memory. */
static inline bool has_packed_arguments(const Kernel *kernel, wf_rt_api api)
{
    size_t addresses = 0;
    EACH(parameter, kernel->parameters)
        addresses += (*parameter)->type.kind == KIND_POINTER;
    return !wf_rt_arguments_fit(api, (size_t)kernel->parameters.count, addresses);
}

#endif
