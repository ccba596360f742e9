/* From a Module to objects, and from objects to code in this process. */
#ifndef WEFT_TARGETS_LLVM_COMPILE_H
#define WEFT_TARGETS_LLVM_COMPILE_H

#include "support/process.h"
#include "targets/llvm/emit.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* machine.c. A Machine serves one thread at a time, and is kept for the next because making one is slow. Like every
 * use of LLVM, these need process_protect. */

typedef struct Machine {
    struct Machine *next;
    const Processor *processor;
    bool is_host, optimizes;
    LLVMTargetMachineRef ref;
    char *cpu, *features;
} Machine;

/* For one of the target's processors. */
Machine *machine_take(Arena *arena, const Processor *processor, const Target *target, bool optimizes);
void machine_return(Machine *machine);

/* All of the processor's, as LLVM lists them. */
const char *llvm_features(Arena *arena, const Processor *processor);

/* Makes LLVM ready for it, once in a process. */
void isa_prepare(const Isa *isa);

/* Consumes the error, if there is one, and fails with its message. */
void check_llvm(Arena *arena, LLVMErrorRef error);

/* unit.c */

/* One LLVM module. Its maker embeds this as the first member of its own state. */
typedef struct Unit Unit;
struct Unit {
    const char *name;
    const Processor *processor;
    const Target *target;
    Output output;
    bool optimizes;
    void (*build)(Emitter *e, const Unit *unit);
    Ir ir;
    Bytes result;
    const Error *error;
};

/* Any thread may compile a unit. Handing over frees its arena, after moving the result to the other one; it is
 * asking for the result that unwinds. */
void compile_unit(Unit *unit);
void unit_hand_over(Arena *arena, Unit *unit);
Bytes unit_result(Arena *arena, const Unit *unit);

/* All three. */
Bytes compile_unit_into(Arena *arena, Unit *unit);

/* batches.c */

/* A Function, with what a survey of its nodes has found. */
typedef struct Part {
    const Function *function;
    int64_t weight; /* a guess at the time that it takes to compile */
    bool streams, optimizes;
} Part;

/* Adds its C_CALL and EXTERN_STAGE nodes to `foreign`. */
Part survey_function(Arena *arena, const Module *module, const Function *function, const Target *target,
                     Nodes *foreign);

Pieces compile_module(Arena *arena, const Module *module, const Target *target, Output output);

/* object.c */

Bytes compile_object(Arena *arena, const Object *object, Output output);

/* jit.c */

Code jit_load(Arena *arena, const Pieces *objects);
void jit_unload(Code code);

#endif
