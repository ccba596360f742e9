/* LLVM's state that lasts as long as the process. */
#include "runtime/call/features.h"
#include "support/text.h"
#include "targets/llvm/compile.h"

#include <stdio.h>
#include <stdlib.h>

static Machine *idle;

const char *llvm_features(Arena *arena, const Processor *processor)
{
    Text all = {.arena = arena};
    if (processor->llvm_features)
        text_add(&all, ",%s", processor->llvm_features);
#define ENABLED(set) ",+" set
#define ADD_SETS(name, bit, word, sets, test) text_add(&all, "%s", processor->cpu_features &WF_RT_##name ? (sets) : "");
    WF_RT_CPU_FEATURES(ADD_SETS, ENABLED)
    return all.length ? all.chars + 1 : "";
}

void isa_prepare(const Isa *isa)
{
    process_lock();
    if (!*isa->is_initialized)
        isa->initialize();
    *isa->is_initialized = true;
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

static LLVMTargetMachineRef create(const Machine *wanted, const char *listed_features)
{
    const char *triple = wanted->processor->isa->triple;
    LLVMTargetRef family = NULL;
    if (LLVMGetTargetFromTriple(triple, &family, NULL))
        return NULL;
    char *cpu = wanted->is_host ? LLVMGetHostCPUName() : LLVMCreateMessage(wanted->processor->model);
    char *features = wanted->is_host ? LLVMGetHostCPUFeatures() : LLVMCreateMessage(listed_features);
    LLVMCodeGenOptLevel level = wanted->optimizes ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone;
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(family, triple, cpu, features, level, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    if (machine)
        LLVMSetTargetMachineGlobalISel(machine, false);
    return machine;
}

static bool is_alike(const Machine *a, const Machine *b)
{
    return a->processor == b->processor && a->is_host == b->is_host && a->optimizes == b->optimizes;
}

Machine *machine_take(Arena *arena, const Processor *processor, const Target *target, bool optimizes)
{
    isa_prepare(processor->isa);
    Machine wanted = {.processor = processor,
                      .is_host = processor == target->cpu && target->is_host && target_runs_here(target),
                      .optimizes = optimizes};

    process_lock();
    Machine **link = &idle;
    while (*link && !is_alike(*link, &wanted))
        link = &(*link)->next;
    Machine *machine = *link;
    if (machine)
        *link = machine->next;
    process_unlock();
    if (machine)
        return machine;

    const char *features = llvm_features(arena, processor);
    machine = malloc(sizeof *machine);
    if (!machine)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot start LLVM");
    *machine = wanted;
    machine->ref = create(&wanted, features);
    if (!machine->ref) {
        free(machine);
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this LLVM cannot make code for %s", processor->isa->triple);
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
