/* Modules as C11 with the vector extensions of GCC and Clang. */
#ifndef WEFT_TARGETS_C_C_H
#define WEFT_TARGETS_C_C_H

#include "ir/module.h"
#include "ir/target.h"

typedef struct CModule {
    const Module *module;
    const char *entry; /* the name for its entry, which becomes a static wf_rt_function */
} CModule;

/* One translation unit, which may call libm. It includes <stdint.h>, defines wf_rt_run, wf_rt_slot and wf_rt_function
 * as runtime/abi.h does, and exports nothing. It declares what it calls under names of its own, so text that is added
 * after it may declare any function. Those names start with "wfc_". */
const char *c_source(Ir *ir, const CModule *modules, int count, const Target *target);

#endif
