/* Loads objects into this process. Each Code has a linker of its own, so none shares a name, a lock or any memory. */
#include "targets/llvm/compile.h"

#include "runtime/device/abi.h"
#include "support/address_space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Object.h>
#include <llvm-c/OrcEE.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINKER_BYTES = 8 << 20 };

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

typedef struct Loading {
    Arena *arena;
    const Pieces *objects;
    Code code;
} Loading;

static void link_objects(void *state)
{
    Loading *loading = state;
    Arena *arena = loading->arena;
    LLVMOrcLLJITRef jit = loading->code.handle;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), drop_error, NULL);
    define_callees(arena, jit, loading->objects);
    EACH(object, loading->objects->pieces) {
        LLVMMemoryBufferRef copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(object->start, object->size, "weft");
        check_llvm(arena, LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), copy));
    }
    LLVMOrcExecutorAddress entry = 0;
    check_llvm(arena, LLVMOrcLLJITLookup(jit, &entry, loading->objects->entry));
    memcpy(&loading->code.entry, &entry, sizeof loading->code.entry);
}

/* Whether gdb and perf are to be told the names of the code. */
static bool symbols_are_wanted(void)
{
    const char *setting = secure_getenv("WEFT_SYMBOLS");
    return setting && *setting && strcmp(setting, "0") != 0;
}

/* LLVM's usual linker can tell gdb only if the process exports LLVM's symbols. */
static LLVMOrcObjectLayerRef watched_linker(void *state, LLVMOrcExecutionSessionRef session, const char *triple)
{
    (void)state, (void)triple;
    LLVMOrcObjectLayerRef linker = LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(linker, LLVMCreateGDBRegistrationListener());
    return linker;
}

static LLVMOrcLLJITBuilderRef builder_for_debuggers(void)
{
    if (!symbols_are_wanted())
        return NULL;
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, watched_linker, NULL);
    return builder;
}

static void list_symbols(int map, LLVMOrcLLJITRef jit, LLVMBinaryRef object)
{
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(object);
    for (; !LLVMObjectFileIsSymbolIteratorAtEnd(object, symbol); LLVMMoveToNextSymbol(symbol)) {
        const char *name = LLVMGetSymbolName(symbol);
        uint64_t size = LLVMGetSymbolSize(symbol);
        LLVMOrcExecutorAddress address = 0;
        if (size)
            LLVMConsumeError(LLVMOrcLLJITLookup(jit, &address, name));
        if (address)
            dprintf(map, "%" PRIx64 " %" PRIx64 " %s\n", address, size, name);
    }
    LLVMDisposeSymbolIterator(symbol);
}

/* perf fixes the path, in a folder where anyone may have put a file first. */
static int open_map(void)
{
    char path[sizeof "/tmp/perf-2147483647.map"];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int map = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat facts;
    if (map < 0 || (fstat(map, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == geteuid()))
        return map;
    close(map);
    return -1;
}

static void announce_to_perf(LLVMOrcLLJITRef jit, const Pieces *objects)
{
    int map = symbols_are_wanted() ? open_map() : -1;
    if (map < 0)
        return;
    EACH(piece, objects->pieces) {
        char *message = NULL;
        LLVMMemoryBufferRef bytes = LLVMCreateMemoryBufferWithMemoryRangeCopy(piece->start, piece->size, "weft");
        LLVMBinaryRef object = LLVMCreateBinary(bytes, NULL, &message);
        if (object) {
            list_symbols(map, jit, object);
            LLVMDisposeBinary(object);
        }
        LLVMDisposeMessage(message);
        LLVMDisposeMemoryBuffer(bytes);
    }
    close(map);
}

static void load(void *state)
{
    static atomic_bool has_linked;
    Loading *loading = state;
    Arena *arena = loading->arena;
    address_space_require(arena, LINKER_BYTES);
    isa_prepare(host_target().cpu->isa);
    LLVMOrcLLJITRef jit = NULL;
    check_llvm(arena, LLVMOrcCreateLLJIT(&jit, builder_for_debuggers()));
    loading->code.handle = jit;
    const Error *error = arena_attempt(arena, WALK_NOTHING, link_objects, loading);
    if (error) {
        jit_unload(loading->code);
        arena_raise(arena, error);
    }
    announce_to_perf(jit, loading->objects);
    process_note_statics(&has_linked);
}

Code jit_load(Arena *arena, const Pieces *objects)
{
    Loading loading = {.arena = arena, .objects = objects};
    process_protect(arena, load, &loading);
    return loading.code;
}

static void dispose(void *jit)
{
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit));
}

/* perf's map cannot say that an address has changed hands. */
void jit_unload(Code code)
{
    if (code.handle && !symbols_are_wanted())
        process_tidy(dispose, code.handle);
}
