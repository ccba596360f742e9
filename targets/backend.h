/* A back end is one struct of hooks. They report errors by failing the Ir's arena, after freeing what they took. */
#ifndef WEFT_TARGETS_BACKEND_H
#define WEFT_TARGETS_BACKEND_H

#include "ir/module.h"
#include "ir/target.h"
#include "runtime/device/abi.h"

/* Machine code in this process. It needs nothing of the Ir that it came from. */
typedef struct Code {
    wf_rt_function *entry;
    void *handle;
} Code;

/* Followed by a zero byte. */
typedef struct Bytes {
    const char *start;
    size_t size;
} Bytes;

typedef enum Output { OUTPUT_OBJECT, OUTPUT_ASSEMBLY, OUTPUT_SOURCE } Output;

/* An address that only the loading process knows. `source` is the CFunction or the wf_rt_extern that has it. */
typedef struct Import {
    const char *symbol;
    const void *source;
    uintptr_t address;
} Import;

/* Relocatable objects, or texts. They depend on no address in this process. */
typedef struct Pieces {
    VEC(Bytes) pieces;
    VEC(Import) imports;
    const char *entry; /* the symbol */
} Pieces;

/* A Module whose entry is the wf_rt_function of that name. */
typedef struct Entry {
    const char *symbol;
    bool exported;
    Module module;
    Target target; /* the Object's, perhaps with an abler CPU */
} Entry;

/* The eight bytes at that offset point at a symbol, or else at a copy of the text. */
typedef struct Link {
    size_t offset;
    const char *symbol, *text;
} Link;

/* Constant data, aligned to eight bytes. Every target lays out a struct as the host does. */
typedef struct Datum {
    const char *symbol;
    const void *bytes;
    size_t size;
    VEC(Link) links; /* in any order */
} Datum;

/* An exported C function. With no callee it returns &datum, and else it is
 *
 *     int32_t symbol(a, b, ...) { return callee(&datum, (wf_rt_slot[]){a, b, ...}); } */
typedef struct Thunk {
    const char *symbol, *callee, *datum;
    VEC(Type) parameters; /* pointers and scalars; an f16 comes as its bits */
} Thunk;

/* One relocatable, position-independent object, the same on every run. Only what is exported is not local to it. It
 * leaves to the linker the symbols that it does not define, among them each CFunction by its name. */
typedef struct Object {
    const char *name;
    Target target;
    VEC(Entry) entries;
    VEC(Datum) data;
    VEC(Thunk) wrappers;
    Map stages; /* the wf_rt_extern of each EXTERN_STAGE -> the symbol of a Datum that stands for it */
} Object;

/* One that only writes files has `object`, and one for a GPU has `source`, which gives the Module's kernels. */
typedef struct Backend {
    void (*warm_up)(Arena *arena);
    Pieces (*compile)(Arena *arena, const Module *module, const Target *target);
    Code (*link)(Arena *arena, const Pieces *objects);
    void (*unload)(Code code);
    const char *(*identity)(Arena *arena); /* of its build and of this processor; null if that is unknown */
    const char *(*source)(Ir *ir, const Module *module, const Target *target);
    const char *(*assembly)(Ir *ir, const Module *module, const Target *target);
    Bytes (*object)(Arena *arena, const Object *object, Output output);
} Backend;

extern const Backend llvm_backend, c_backend, ptx_backend, opencl_backend;

/* Ends with a row that has no family. */
extern const Processor processors[];

/* The family's first row, which for a CPU needs no features. */
const Processor *usual_processor(const char *family);

Target host_target(void);

/* Reads "host", "interp", "cuda", "opencl" or "ARCH-OS", each with optional "-FEATURE" parts. Null means "host". */
Target target_parse(Arena *arena, const char *text);

/* Whether this machine can run the target's code. */
bool target_runs_here(const Target *target);

/* The node in simpler operations, or itself if every back end must have it. A back end turns to this for what it has no
 * instruction for. The Ir may be another than the node's. */
const Node *expand_node(Ir *ir, const Node *node, bool converts_f16);

static inline bool is_mul_high(const Node *node)
{
    return node->op == OP_MUL_SHIFT_RIGHT && is_value(node->kids[2], node->type.bits);
}

/* Whether the kernel gets its arguments as slots in the device's memory, as runtime/device/abi.h describes. */
static inline bool has_packed_arguments(const Kernel *kernel, wf_rt_api api)
{
    size_t addresses = 0;
    EACH(parameter, kernel->parameters)
        addresses += (*parameter)->type.kind == KIND_POINTER;
    return !wf_rt_arguments_fit(api, (size_t)kernel->parameters.count, addresses);
}

#endif
