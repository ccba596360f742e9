/* What lowering hands to a back end. */
#ifndef WEFT_IR_MODULE_H
#define WEFT_IR_MODULE_H

#include "ir/node.h"

/* Each has the signature wf_rt_function of runtime/abi.h, and returns 0 at the end of its body. */
typedef struct Function {
    const char *name;  /* a C identifier, unique in the module */
    const Node *index; /* the i64 SYMBOL for its last parameter, or null */
    const Node *body;
} Function;

/* What each thread of a GPU runs. It calls nothing and has no CHECK or SLOT. A pointer is into shared memory if its
 * Buffer says MEMORY_GPU_SHARED, into the thread's own if MEMORY_STACK, and else into the device's. Its counters and
 * indices may be i32. */
typedef struct Kernel {
    const char *name;
    Nodes parameters; /* SYMBOLs, as wf_rt_launch passes them */
    int threads[3];   /* in a block, along each axis; 0 where only the run knows */
    const Node *body;
} Kernel;

/* It has no SOURCE or EXPANDED operation and no index type; counters are i64 and loops are serial. Invariant and shared
 * arithmetic is already in LETs at the right loop level, but loads are not: equal LOAD nodes in two statements may
 * read different values. A bool takes a byte in memory, where anything but 0 is true. */
typedef struct Module {
    VEC(const Function *) functions; /* the entry comes last */
    VEC(const Kernel *) kernels;
    const char *device_code; /* the kernels as text, which the driver gets from their back end */
} Module;

/* As text, for people. */
const char *print_module(Arena *arena, const Module *module);

#endif
