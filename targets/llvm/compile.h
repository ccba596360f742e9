/* From a Module to objects, and from objects to code in this process. */
#ifndef WEFT_TARGETS_LLVM_COMPILE_H
#define WEFT_TARGETS_LLVM_COMPILE_H

#include "targets/backend.h"
#include "targets/llvm/emitter.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* machine.c. A Machine serves one thread at a time, and is kept for the next because making one is slow. */

typedef struct Machine {
    struct Machine *next;
    Target target;
    bool optimizes;
    const Isa *isa;
    LLVMTargetMachineRef ref;
    char *cpu;
} Machine;

Machine *machine_take(Arena *arena, const Target *target, bool optimizes);
void machine_return(Machine *machine);

/* Makes LLVM ready for the target, once in a process. */
const Isa *isa_for(Arena *arena, const Target *target);

/* Consumes the error, if there is one, and fails with its message. */
void check_llvm(Arena *arena, LLVMErrorRef error);

/* unit.c */

typedef enum Output { OUTPUT_OBJECT, OUTPUT_ASSEMBLY, OUTPUT_SOURCE } Output;

/* Followed by a zero byte. */
typedef struct Bytes {
    const char *start;
    size_t size;
} Bytes;

/* A Function, with what a survey of its nodes has found. */
typedef struct Part {
    const Function *function;
    int64_t weight; /* a guess at the time that it takes to compile */
    bool streams, optimizes;
} Part;

/* Parts that become one LLVM module. All or none of them are optimized. */
typedef struct Unit {
    const Part *parts;
    int count;
    Arena arena; /* has the result or the failure */
    Bytes result;
} Unit;

void compile_unit(Unit *unit, const Target *target, const Imports *imports, Output output);

/* compile.c */

/* Relocatable ELF objects, or texts. They depend on no address in this process. */
typedef struct Pieces {
    VEC(Bytes) pieces;
    Imports imports;
    const char *entry; /* the symbol */
} Pieces;

Pieces compile_module(Arena *arena, const Module *module, const Target *target, Output output);

/* jit.c */

Code jit_load(Arena *arena, const Pieces *objects);
void jit_unload(Code code);

#endif
