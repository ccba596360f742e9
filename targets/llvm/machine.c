/* LLVM's state that lasts as long as the process. */
#include "targets/llvm/compile.h"

#include <stdio.h>
#include <stdlib.h>

enum { ISA_COUNT = 3 };

static Machine *idle;

const Isa *isa_for(Arena *arena, const Target *target)
{
    if (target->arch != ARCH_X86_64 && target->arch != ARCH_AARCH64)
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this target has no machine code");
    return target->arch == ARCH_X86_64 ? &x86_isa : &arm_isa;
}

void isa_prepare(const Isa *isa)
{
    static const Isa *ready[ISA_COUNT];
    process_lock();
    const Isa **place = ready;
    while (*place && *place != isa)
        place++;
    if (!*place)
        isa->initialize();
    *place = isa;
    process_unlock();
}

void check_llvm(Arena *arena, LLVMErrorRef error)
{
    if (!error)
        return;
    char text[MESSAGE_SIZE], *message = LLVMGetErrorMessage(error);
    snprintf(text, sizeof text, "%s", message);
    LLVMDisposeErrorMessage(message);
    arena_fail(arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM failed: %s", text);
}

static LLVMTargetMachineRef create(const Isa *isa, const Target *target, bool optimizes)
{
    LLVMTargetRef family = NULL;
    if (LLVMGetTargetFromTriple(isa->triple, &family, NULL))
        return NULL;
    bool is_host = target->is_host && target_runs_here(target);
    char *cpu = is_host ? LLVMGetHostCPUName() : LLVMCreateMessage(isa->cpu(target));
    char *features = is_host ? LLVMGetHostCPUFeatures() : LLVMCreateMessage(isa->features(target));
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(family, isa->triple, cpu, features,
                                                           optimizes ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                                                           LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    if (machine)
        LLVMSetTargetMachineGlobalISel(machine, false);
    return machine;
}

static bool serves(const Machine *machine, const Isa *isa, const Target *target, bool optimizes)
{
    return machine->optimizes == optimizes && machine->isa == isa && machine->target.sm == target->sm &&
           machine->target.is_host == target->is_host && machine->target.features == target->features;
}

Machine *machine_take(Arena *arena, const Isa *isa, const Target *target, bool optimizes)
{
    isa_prepare(isa);
    Target hardware = *target;
    hardware.features &= ~(unsigned)(FEATURE_STRICT_FLOAT | FEATURE_VERIFY);

    process_lock();
    Machine **link = &idle;
    while (*link && !serves(*link, isa, &hardware, optimizes))
        link = &(*link)->next;
    Machine *machine = *link;
    if (machine)
        *link = machine->next;
    process_unlock();
    if (machine)
        return machine;

    machine = malloc(sizeof *machine);
    if (!machine)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot start LLVM");
    *machine = (Machine){.target = hardware, .optimizes = optimizes, .isa = isa, .ref = create(isa, target, optimizes)};
    if (!machine->ref) {
        free(machine);
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this LLVM cannot make code for %s", isa->triple);
    }
    machine->cpu = LLVMGetTargetMachineCPU(machine->ref);
    machine->features = LLVMGetTargetMachineFeatureString(machine->ref);
    return machine;
}

void machine_return(Machine *machine)
{
    process_lock();
    machine->next = idle;
    idle = machine;
    process_unlock();
}
