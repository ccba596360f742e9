/* Loads objects into this process. Each Code has a linker of its own, so none shares a name, a lock or any memory. */
#include "targets/llvm/compile.h"

#include "runtime/device_abi.h"

#include <llvm-c/LLJIT.h>
#include <string.h>

typedef void (*Address)(void);

static const struct {
    const char *name;
    Address address;
} runtime_functions[] = {
#define X(name) {"wf_rt_" #name, (Address)wf_rt_##name},
    WF_RT_FUNCTIONS(X) WF_RT_DEVICE_FUNCTIONS(X)
#undef X
};

static LLVMOrcCSymbolMapPair symbol(LLVMOrcLLJITRef jit, const char *name, uintptr_t address)
{
    LLVMJITSymbolFlags flags = {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};
    return (LLVMOrcCSymbolMapPair){LLVMOrcLLJITMangleAndIntern(jit, name), {address, flags}};
}

static void define(Arena *arena, LLVMOrcLLJITRef jit, LLVMOrcCSymbolMapPair *symbols, int count)
{
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(symbols, (size_t)count);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit);
    if (error)
        LLVMOrcDisposeMaterializationUnit(unit);
    check_llvm(arena, error);
}

static void define_callees(Arena *arena, LLVMOrcLLJITRef jit, const Pieces *objects)
{
    LLVMOrcCSymbolMapPair symbols[COUNT_OF(runtime_functions)];
    for (int i = 0; i < COUNT_OF(runtime_functions); i++)
        symbols[i] = symbol(jit, runtime_functions[i].name, (uintptr_t)runtime_functions[i].address);
    define(arena, jit, symbols, COUNT_OF(symbols));
    EACH(import, objects->imports) {
        symbols[0] = symbol(jit, import->symbol, import->address);
        define(arena, jit, symbols, 1);
    }
}

/* The lookup that meets such an error fails too. Left to itself, LLVM would print it. */
static void drop_error(void *state, LLVMErrorRef error)
{
    (void)state;
    LLVMConsumeError(error);
}

static void link_objects(Arena *arena, const Pieces *objects, Code *code)
{
    LLVMOrcLLJITRef jit = code->handle;
    Trap trap;
    TRY(arena, &trap) {
        LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), drop_error, NULL);
        define_callees(arena, jit, objects);
        EACH(object, objects->pieces) {
            LLVMMemoryBufferRef copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(object->start, object->size, "weft");
            check_llvm(arena, LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), copy));
        }
        LLVMOrcExecutorAddress entry = 0;
        check_llvm(arena, LLVMOrcLLJITLookup(jit, &entry, objects->entry));
        memcpy(&code->entry, &entry, sizeof code->entry);
        trap_leave(arena);
    }
}

Code jit_load(Arena *arena, const Pieces *objects)
{
    Target host = target_parse(arena, NULL);
    isa_prepare(isa_for(arena, &host));
    LLVMOrcLLJITRef jit = NULL;
    check_llvm(arena, LLVMOrcCreateLLJIT(&jit, NULL));
    Code code = {.handle = jit};
    link_objects(arena, objects, &code);
    if (!code.entry) {
        jit_unload(code);
        fail(arena, NOWHERE, WF_ERROR_INTERNAL, "the pipeline did not link");
    }
    return code;
}

void jit_unload(Code code)
{
    if (code.handle)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(code.handle));
}
