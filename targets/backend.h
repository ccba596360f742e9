/* A back end is one struct of hooks. They report errors by failing the Ir's arena, after freeing what they took. */
#ifndef WEFT_TARGETS_BACKEND_H
#define WEFT_TARGETS_BACKEND_H

#include "ir/module.h"
#include "ir/target.h"
#include "runtime/abi.h"

/* Machine code in this process. It needs nothing of the Ir that it came from. */
typedef struct Code {
    wf_rt_function *entry;
    void *handle;
} Code;

typedef struct Backend {
    void (*warm_up)(Arena *arena);
    Code (*load)(Ir *ir, const Module *module, const Target *target);
    void (*unload)(Code code);
    const char *(*source)(Ir *ir, const Module *module, const Target *target);
    const char *(*assembly)(Ir *ir, const Module *module, const Target *target);
} Backend;

extern const Backend llvm_backend;

/* A back end for a Module's kernels. */
typedef struct DeviceBackend {
    const char *(*source)(Ir *ir, const Module *module, const Target *target);
} DeviceBackend;

extern const DeviceBackend ptx_backend, opencl_backend;

/* Reads "host", "interp" or "ARCH-OS", each with optional "-FEATURE" parts. Null means "host". */
Target target_parse(Arena *arena, const char *text);

/* Whether this machine can run the target's code. */
bool target_runs_here(const Target *target);

#endif
