/* Types, constants, calls and blocks. */
#include "targets/llvm/values.h"

#include <string.h>

enum { HEAVY_BRANCH = 2000 };

static LLVMTypeRef lane_type(Emitter *e, Type type)
{
    if (type.kind == KIND_VOID)
        return LLVMVoidTypeInContext(e->context);
    if (type.kind == KIND_POINTER)
        return LLVMPointerTypeInContext(e->context, 0);
    if (is_float(type) && type.bits > 16)
        return type.bits == 32 ? LLVMFloatTypeInContext(e->context) : LLVMDoubleTypeInContext(e->context);
    return LLVMIntTypeInContext(e->context, type.bits);
}

LLVMTypeRef ll_type(Emitter *e, Type type)
{
    return type.lanes == 1 ? lane_type(e, type) : LLVMVectorType(lane_type(e, type), type.lanes);
}

static Value from_bits(Emitter *e, Type type, int64_t bits)
{
    uint64_t kept = type.bits < 64 ? (uint64_t)bits & (((uint64_t)1 << type.bits) - 1) : (uint64_t)bits;
    Value lane = {LLVMConstInt(lane_type(e, TYPE_UINT(type.bits)), kept, type.bits > 64), TYPE_UINT(type.bits)};
    return ll_broadcast(e, ll_reinterpret(e, lane, with_lanes(type, 1)), type.lanes);
}

Value ll_int(Emitter *e, Type type, int64_t value)
{
    return is_float(type) ? ll_real(e, type, (double)value) : from_bits(e, type, value);
}

Value ll_real(Emitter *e, Type type, double value)
{
    return from_bits(e, type, (int64_t)float_to_bits(type, value));
}

Value ll_index(Emitter *e, int64_t value)
{
    return ll_int(e, TYPE_INT(64), value);
}

Value ll_reinterpret(Emitter *e, Value a, Type type)
{
    bool was_pointer = a.type.kind == KIND_POINTER, is_pointer = type.kind == KIND_POINTER;
    LLVMOpcode opcode = was_pointer == is_pointer ? LLVMBitCast : is_pointer ? LLVMIntToPtr : LLVMPtrToInt;
    return (Value){LLVMBuildCast(e->builder, opcode, a.ref, ll_type(e, type), ""), type};
}

/* The intrinsic is a hint for branches. It gives its first operand, and lasts until instructions are selected. */
Value ll_opaque(Emitter *e, Value a)
{
    return ll_call(e, "llvm.expect", OVERLOAD_RESULT, a.type, VALUES(a, ll_int(e, a.type, 0)));
}

Value ll_select(Emitter *e, Value condition, Value then, Value otherwise)
{
    if (e->frame.cold && e->isa->blends_load_vectors && is_float(then.type) && then.type.lanes == 1) {
        Type bits = with_kind(then.type, KIND_UINT);
        Value chosen = ll_select(e, condition, ll_reinterpret(e, then, bits), ll_reinterpret(e, otherwise, bits));
        return ll_reinterpret(e, chosen, then.type);
    }
    Value chosen = {LLVMBuildSelect(e->builder, condition.ref, then.ref, otherwise.ref, ""), then.type};
    /* Or LLVM makes branches of a chain of clamps, and its passes take the square of the time on so many blocks. */
    if (then.type.lanes == 1 && LLVMIsASelectInst(chosen.ref))
        ll_annotate(e, chosen.ref, "unpredictable", NULL, 0);
    return chosen;
}

Value ll_call_function(Emitter *e, LLVMValueRef function, Type result, const Value *args, int count)
{
    LLVMValueRef *refs = NEW_ARRAY(e->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        refs[i] = args[i].ref;
    LLVMTypeRef signature = LLVMGlobalGetValueType(function);
    return (Value){LLVMBuildCall2(e->builder, signature, function, refs, (unsigned)count, ""), result};
}

LLVMValueRef ll_intrinsic(Emitter *e, const char *name, LLVMTypeRef *types, int type_count, const Value *args,
                          int count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id)
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM %d has no intrinsic %s", LLVM_VERSION_MAJOR, name);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(e->module, id, types, (size_t)type_count);
    return ll_call_function(e, function, TYPE_VOID, args, count).ref;
}

Value ll_call(Emitter *e, const char *name, Overload overload, Type result, const Value *args, int count)
{
    LLVMTypeRef types[] = {ll_type(e, result), count ? LLVMTypeOf(args[count - 1].ref) : NULL};
    int first = !(overload & OVERLOAD_RESULT), end = overload & OVERLOAD_LAST ? 2 : 1;
    return (Value){ll_intrinsic(e, name, types + first, end - first, args, count), result};
}

LLVMValueRef ll_declare(Emitter *e, const char *name, Type result, const Value *args, int count)
{
    LLVMValueRef function = LLVMGetNamedFunction(e->module, name);
    if (function)
        return function;
    LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++)
        types[i] = ll_type(e, args[i].type);
    function = LLVMAddFunction(e->module, name, LLVMFunctionType(ll_type(e, result), types, (unsigned)count, false));
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, ll_attribute(e, "nounwind", 0));
    return function;
}

LLVMValueRef ll_global(Emitter *e, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(e->module, name), data = LLVMGetNamedGlobal(e->module, name);
    return function ? function : data ? data : LLVMAddGlobal(e->module, ll_type(e, TYPE_UINT(8)), name);
}

LLVMValueRef ll_text(Emitter *e, const char *name, const char *text)
{
    LLVMValueRef bytes = LLVMConstStringInContext2(e->context, text, strlen(text), false);
    LLVMValueRef global = LLVMAddGlobal(e->module, LLVMTypeOf(bytes), name ? name : "text.");
    LLVMSetInitializer(global, bytes);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, name ? LLVMExternalLinkage : LLVMPrivateLinkage);
    LLVMSetAlignment(global, 1);
    return global;
}

void ll_describe(Emitter *e, LLVMValueRef function, const char *attribute, const char *value)
{
    LLVMAddAttributeAtIndex(
        function, (unsigned)LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(e->context, attribute, (unsigned)strlen(attribute), value, (unsigned)strlen(value)));
}

LLVMAttributeRef ll_attribute(Emitter *e, const char *name, uint64_t value)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (!kind)
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "LLVM %d has no attribute %s", LLVM_VERSION_MAJOR, name);
    return LLVMCreateEnumAttribute(e->context, kind, value);
}

void ll_annotate(Emitter *e, LLVMValueRef instruction, const char *kind, LLVMMetadataRef *items, int count)
{
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(e->context, kind, (unsigned)strlen(kind)),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, items, (size_t)count)));
}

LLVMBasicBlockRef ll_block(Emitter *e)
{
    return LLVMAppendBasicBlockInContext(e->context, LLVMGetBasicBlockParent(LLVMGetInsertBlock(e->builder)), "");
}

void ll_enter(Emitter *e, LLVMBasicBlockRef block)
{
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, block);
}

void ll_branch(Emitter *e, Value condition, Branch odds, LLVMBasicBlockRef then, LLVMBasicBlockRef otherwise)
{
    LLVMValueRef branch = LLVMBuildCondBr(e->builder, condition.ref, then, otherwise);
    if (odds == BRANCH_EITHER)
        return;
    static const char label[] = "branch_weights";
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(e->context, label, sizeof label - 1),
        LLVMValueAsMetadata(ll_int(e, TYPE_INT(32), odds == BRANCH_USUALLY ? HEAVY_BRANCH : 1).ref),
        LLVMValueAsMetadata(ll_int(e, TYPE_INT(32), odds == BRANCH_USUALLY ? 1 : HEAVY_BRANCH).ref)};
    ll_annotate(e, branch, "prof", weights, COUNT_OF(weights));
}

void ll_arrive(Emitter *e, LLVMValueRef phi, LLVMValueRef value)
{
    LLVMBasicBlockRef from = LLVMGetInsertBlock(e->builder);
    LLVMAddIncoming(phi, &value, &from, 1);
}

Value ll_loop(Emitter *e, Value first)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder), top = ll_block(e);
    LLVMBuildBr(e->builder, top);
    ll_enter(e, top);
    LLVMValueRef phi = LLVMBuildPhi(e->builder, ll_type(e, first.type), "");
    LLVMAddIncoming(phi, &first.ref, &before, 1);
    return (Value){phi, first.type};
}

void ll_repeat_while(Emitter *e, Value phi, Value next, Value condition)
{
    LLVMBasicBlockRef after = ll_block(e);
    ll_arrive(e, phi.ref, next.ref);
    ll_branch(e, condition, BRANCH_EITHER, LLVMGetInstructionParent(phi.ref), after);
    ll_enter(e, after);
}

/* In the first block, so that it has a fixed place in the frame. */
static Value add_alloca(Emitter *e, LLVMTypeRef type, int64_t count)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder), first = LLVMGetEntryBasicBlock(e->frame.function);
    LLVMPositionBuilder(e->builder, first, LLVMGetFirstInstruction(first));
    LLVMValueRef memory = LLVMBuildArrayAlloca(e->builder, type, ll_index(e, count).ref, "");
    LLVMPositionBuilderAtEnd(e->builder, here);
    return (Value){memory, TYPE_POINTER};
}

Value ll_stack(Emitter *e, int64_t bytes)
{
    Value memory = add_alloca(e, LLVMArrayType2(ll_type(e, TYPE_UINT(8)), (uint64_t)bytes), 1);
    LLVMSetAlignment(memory.ref, BUFFER_ALIGNMENT);
    return memory;
}

Value ll_scratch(Emitter *e, Scratch *scratch, int64_t bytes)
{
    if (!scratch->memory)
        scratch->memory = add_alloca(e, ll_type(e, TYPE_UINT(64)), 1).ref;
    if (bytes > scratch->bytes) {
        scratch->bytes = bytes;
        LLVMSetOperand(scratch->memory, 0, ll_index(e, (bytes + 7) / 8).ref);
    }
    return (Value){scratch->memory, TYPE_POINTER};
}
