/* A Module's kernels as PTX. */
#include "targets/llvm/compile.h"

#include <string.h>

enum { SHARED_ALIGNMENT = 16 };

static void initialize(void)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

static Value special_register(Emitter *e, const char *name, const Node *node)
{
    const char *intrinsic = arena_format(e->arena, "llvm.nvvm.read.ptx.sreg.%s.%c", name, "xyz"[node->value]);
    return ll_call(e, intrinsic, OVERLOAD_NONE, TYPE_INT(32), NULL, 0);
}

/* The emitter knows one kind of pointer, and a pass finds each one's address space again from these casts. */
static Value generic(Emitter *e, LLVMValueRef pointer)
{
    return (Value){LLVMBuildAddrSpaceCast(e->builder, pointer, ll_type(e, TYPE_POINTER), ""), TYPE_POINTER};
}

static Value shared_memory(Emitter *e, const Node *offset)
{
    static const char name[] = "weft$shared";
    LLVMValueRef memory = LLVMGetNamedGlobal(e->module, name);
    if (!memory) {
        memory =
            LLVMAddGlobalInAddressSpace(e->module, LLVMArrayType2(ll_type(e, TYPE_UINT(8)), 0), name, SHARED_SPACE);
        LLVMSetAlignment(memory, SHARED_ALIGNMENT);
    }
    return ll_offset(e, generic(e, memory), TYPE_UINT(8), emit_value(e, offset));
}

static Value read_word(Emitter *e, Value bits, Value lane)
{
    Type word = TYPE_UINT(32);
    Value read = ll_call(
        e, "llvm.nvvm.shfl.sync.idx.i32", OVERLOAD_NONE, word,
        VALUES(ll_int(e, word, -1), ll_cast(e, bits, word), lane, ll_int(e, word, e->processor->warp_size - 1)));
    return ll_cast(e, read, bits.type);
}

static Value warp_read(Emitter *e, const Node *node)
{
    Type stored = stored_type(node->type);
    Value bits = ll_reinterpret(e, ll_cast(e, emit_value(e, node->kids[0]), stored), TYPE_UINT(stored.bits));
    Value lane = emit_value(e, node->kids[1]), read = read_word(e, bits, lane);
    if (stored.bits == 64) {
        Value high = read_word(e, ll_with(e, OP_SHR, bits, 32), lane);
        read = ll_binary(e, OP_OR, read, ll_with(e, OP_SHL, high, 32));
    }
    return ll_cast(e, ll_reinterpret(e, read, stored), node->type);
}

static Value inverse_sqrt(Emitter *e, const Node *node)
{
    if (node->type.bits != 32 || target_has(e->target, FEATURE_STRICT_FLOAT))
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]);
    return ll_piecewise(e, "llvm.nvvm.rsqrt.approx.f", OVERLOAD_NONE, TYPE_FLOAT(32), a.type.lanes, &a, 1);
}

static Value match(Emitter *e, const Node *node)
{
    switch (node->op) {
    case OP_BLOCK_ID: return special_register(e, "ctaid", node);
    case OP_THREAD_ID: return special_register(e, "tid", node);
    case OP_SHARED: return shared_memory(e, node->kids[0]);
    case OP_WARP_READ: return warp_read(e, node);
    case OP_FAST_INVERSE_SQRT: return inverse_sqrt(e, node);
    default: return NO_VALUE;
    }
}

/* It orders a block's accesses to both memories. */
static void barrier(Emitter *e)
{
    if (LLVM_VERSION_MAJOR >= 22)
        ll_intrinsic(e, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, 0, VALUES(ll_int(e, TYPE_INT(32), 0)));
    else
        ll_intrinsic(e, "llvm.nvvm.barrier0", NULL, 0, NULL, 0);
}

/* Lanes become scalars early, so that neighbours share their work. The driver unrolls and schedules. */
const Isa ptx_isa = {
    .triple = "nvptx64-nvidia-cuda",
    .initialize = initialize,
    .is_initialized = &(bool){false},
    .passes = "function(sroa,infer-address-spaces,scalarizer,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
              "simplifycfg,loop-mssa(licm),gvn,dse,adce,infer-alignment)",
    .match = match,
    .access_lanes = ll_thread_access,
    .barrier = barrier,
    .atomic_scope = "device",
    .flushes_atomic_sums = true,
    .is_virtual = true,
};

/* With a bound the driver gives a thread no more registers than a whole block can have. */
static void bound_threads(Emitter *e, const int *threads)
{
    if (!threads[0] || !threads[1] || !threads[2])
        return;
    if (LLVM_VERSION_MAJOR >= 22) {
        ll_describe(e, e->frame.function, "nvvm.maxntid",
                    arena_format(e->arena, "%d,%d,%d", threads[0], threads[1], threads[2]));
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        const char *name = arena_format(e->arena, "maxntid%c", "xyz"[axis]);
        LLVMMetadataRef parts[] = {LLVMValueAsMetadata(e->frame.function),
                                   LLVMMDStringInContext2(e->context, name, strlen(name)),
                                   LLVMValueAsMetadata(ll_int(e, TYPE_INT(32), threads[axis]).ref)};
        LLVMAddNamedMetadataOperand(e->module, "nvvm.annotations",
                                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, parts, 3)));
    }
}

static LLVMTypeRef argument_type(Emitter *e, Type type)
{
    return type.kind == KIND_POINTER ? LLVMPointerTypeInContext(e->context, GLOBAL_SPACE)
                                     : ll_type(e, stored_type(type));
}

static LLVMValueRef declare_kernel(Emitter *e, const Kernel *kernel, bool is_packed)
{
    int count = is_packed ? 1 : kernel->parameters.count;
    LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = argument_type(e, is_packed ? TYPE_POINTER : kernel->parameters.at[i]->type);
    LLVMTypeRef signature = LLVMFunctionType(ll_type(e, TYPE_VOID), types, (unsigned)count, false);
    LLVMValueRef function = LLVMAddFunction(e->module, kernel->name, signature);
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, ll_attribute(e, "convergent", 0));
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, ll_attribute(e, "nounwind", 0));
    return function;
}

static LLVMValueRef load_argument(Emitter *e, Type type, unsigned number)
{
    Value slots = generic(e, LLVMGetParam(e->frame.function, 0));
    LLVMValueRef address = ll_offset(e, slots, TYPE_INT(64), ll_index(e, number)).ref;
    LLVMValueRef load = LLVMBuildLoad2(e->builder, argument_type(e, type), address, "");
    ll_annotate(e, load, "invariant.load", NULL, 0);
    return load;
}

static void bind_parameter(Emitter *e, const Node *symbol, unsigned number, bool is_packed)
{
    Value value = {is_packed ? load_argument(e, symbol->type, number) : LLVMGetParam(e->frame.function, number),
                   stored_type(symbol->type)};
    const Buffer *buffer = symbol->type.kind == KIND_POINTER ? buffer_of(symbol) : NULL;
    if (buffer)
        map_add(e->arena, &e->frame.unchanged, buffer);
    if (buffer && buffer->alignment > 1 && !is_packed)
        LLVMAddAttributeAtIndex(e->frame.function, number + 1, ll_attribute(e, "align", (uint64_t)buffer->alignment));
    emit_bind(e, symbol, symbol->type.kind == KIND_POINTER ? generic(e, value.ref) : ll_cast(e, value, symbol->type));
}

static bool note_writes(void *state, const Node *node)
{
    Emitter *e = state;
    if (node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_ADDRESS)
        map_put(e->arena, &e->frame.unchanged, buffer_of(node->kids[0]), NULL);
    return true;
}

static void emit_kernel(Emitter *e, const Kernel *kernel)
{
    bool is_packed = has_packed_arguments(kernel, WF_RT_CUDA);
    e->frame = (Frame){.function = declare_kernel(e, kernel, is_packed)};
    ll_describe(e, e->frame.function, "no-jump-tables", "true");
    bound_threads(e, kernel->threads);
    LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->context, e->frame.function, ""));
    for (int i = 0; i < kernel->parameters.count; i++)
        bind_parameter(e, kernel->parameters.at[i], (unsigned)i, is_packed);
    visit_nodes(e->arena, kernel->body, note_writes, e);
    emit_statement(e, kernel->body);
    LLVMBuildRetVoid(e->builder);
}

typedef struct Kernels {
    Unit unit;
    const Module *module;
} Kernels;

static void build_kernels(Emitter *e, const Unit *unit)
{
    EACH(kernel, ((const Kernels *)unit)->module->kernels)
        emit_kernel(e, *kernel);
}

static const char *source(Ir *ir, const Module *module, const Target *target)
{
    Kernels kernels = {{.name = "kernels",
                        .processor = target->gpu,
                        .target = target,
                        .output = OUTPUT_ASSEMBLY,
                        .optimizes = true,
                        .build = build_kernels},
                       module};
    return compile_unit_into(&ir->arena, &kernels.unit).start;
}

const Backend ptx_backend = {.source = source};
