/* The hooks of the LLVM back end. */
#include "support/build_id.h"
#include "support/stack.h"
#include "support/text.h"
#include "targets/llvm/compile.h"

#include <stdatomic.h>

enum { WARM_UP_LANES = 16 };

static Pieces compile(Arena *arena, const Module *module, const Target *target)
{
    if (!target_runs_here(target))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this machine cannot run code for that target");
    return compile_module(arena, module, target, OUTPUT_OBJECT);
}

static const char *listing(Ir *ir, const Module *module, const Target *target, Output output)
{
    Pieces texts = compile_module(&ir->arena, module, target, output);
    Text all = {.arena = &ir->arena};
    EACH(text, texts.pieces)
        text_add(&all, "%s%s", all.length ? "\n" : "", text->start);
    return text_string(&all);
}

static const char *source(Ir *ir, const Module *module, const Target *target)
{
    return listing(ir, module, target, OUTPUT_SOURCE);
}

static const char *assembly(Ir *ir, const Module *module, const Target *target)
{
    return listing(ir, module, target, OUTPUT_ASSEMBLY);
}

typedef struct Inquiry {
    Arena *arena;
    Machine answer;
} Inquiry;

static void describe_host(void *state)
{
    Inquiry *inquiry = state;
    Target host = host_target();
    Machine *machine = machine_take(inquiry->arena, host.cpu, &host, true);
    inquiry->answer = *machine;
    machine_return(machine);
}

static const char *identity(Arena *arena)
{
    const char *library = build_id(arena, (uintptr_t)LLVMContextCreate);
    Inquiry inquiry = {.arena = arena};
    process_protect(arena, describe_host, &inquiry);
    return library ? arena_format(arena, "%s %s %s", library, inquiry.answer.cpu, inquiry.answer.features) : NULL;
}

/* A loop that squares vectors in place. */
static const Node *sample_loop(Ir *ir)
{
    static const Buffer buffer = {.name = "sample", .element = {KIND_FLOAT, 32, 1}};
    static const Loop loop = {.func = "sample", .name = "x"};
    Type index = TYPE_INT(64), vector = with_lanes(buffer.element, WARM_UP_LANES);
    const Node *pointer = node_symbol(ir, TYPE_POINTER, (Symbol){.name = "sample", .buffer = &buffer});
    const Node *bind = node_make(ir, OP_LET, TYPE_VOID, 0, NULL,
                                 KIDS(pointer, node_make(ir, OP_SLOT, TYPE_POINTER, 0, NULL, NULL, 0)));
    const Node *one = node_int(ir, index, 1), *last = node_make(ir, OP_SLOT, index, 1, NULL, NULL, 0);
    const Node *x = node_make(ir, OP_COUNTER, index, 0, &loop, KIDS(one, last));
    const Node *ramp = node_make(ir, OP_RAMP, with_lanes(index, WARM_UP_LANES), 0, NULL, KIDS(x, one));
    const Node *old = node_make(ir, OP_LOAD, vector, 0, NULL, KIDS(pointer, ramp));
    const Node *square = node_make(ir, OP_MUL, vector, 0, NULL, KIDS(old, old));
    const Node *store = node_make(ir, OP_STORE, TYPE_VOID, STORE_PLAIN, NULL, KIDS(pointer, ramp, square));
    return node_make(ir, OP_BLOCK, TYPE_VOID, 0, NULL,
                     KIDS(bind, node_make(ir, OP_FOR, TYPE_VOID, 0, &loop, KIDS(x, store))));
}

static void load_sample(void *state)
{
    Ir *ir = state;
    const Node *loop = sample_loop(ir), *nothing = node_make(ir, OP_BLOCK, TYPE_VOID, 0, NULL, NULL, 0);
    const Function stage = {.name = "stage", .body = loop}, entry = {.name = "entry", .body = nothing};
    const Function *functions[] = {&stage, &entry};
    Target host = host_target();
    Pieces objects =
        compile(&ir->arena, &(Module){.functions = {.at = functions, .count = COUNT_OF(functions)}}, &host);
    jit_unload(jit_load(&ir->arena, &objects));
}

static void warm_up(Arena *arena)
{
    static atomic_bool warm;
    if (warm)
        return;
    Ir ir = {0};
    const Error *error = arena_attempt(&ir.arena, WALK_NOTHING, load_sample, &ir);
    arena_free(&ir.arena);
    arena_raise(arena, error);
    warm = true;
}

const Backend llvm_backend = {.warm_up = warm_up,
                              .compile = compile,
                              .link = jit_load,
                              .unload = jit_unload,
                              .identity = identity,
                              .source = source,
                              .assembly = assembly,
                              .object = compile_object};
