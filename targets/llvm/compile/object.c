/* Modules, data and wrappers in one object, for programs that have no compiler in them. */
#include "targets/llvm/compile.h"

#include <string.h>

enum { WORD = 8 };

typedef struct ObjectUnit {
    Unit unit;
    const Object *object;
} ObjectUnit;

static void set_scope(LLVMValueRef global, bool exported)
{
    LLVMSetLinkage(global, exported ? LLVMExternalLinkage : LLVMInternalLinkage);
}

/* LLVM would quietly give the second holder of a name another one. */
static void claim_name(Emitter *e, const char *symbol)
{
    if (LLVMGetNamedFunction(e->module, symbol) || LLVMGetNamedGlobal(e->module, symbol))
        arena_fail(e->arena, NOWHERE, WF_ERROR_ARGUMENT, "the name %s would stand for two things in one object",
                   symbol);
}

static void name_foreign(Emitter *e, const Object *object, const Node *node)
{
    const CFunction *function = node->op == OP_C_CALL ? node->info : NULL;
    EACH(wrapper, object->wrappers)
        if (function && strcmp(function->name, wrapper->symbol) == 0)
            arena_fail(e->arena, NOWHERE, WF_ERROR_ARGUMENT, "%s names both a pipeline and a C function that it calls",
                       function->name);
    map_put(e->arena, &e->naming.foreign, node->info, function ? function->name : map_get(&object->stages, node->info));
}

/* The runtime checks only a target's named features, so the host's others stay off, and its name serves for tuning. */
static void claim_for_target(Emitter *e, LLVMValueRef function)
{
    ll_describe(e, function, "target-cpu", e->processor->model);
    ll_describe(e, function, "target-features", llvm_features(e->arena, e->processor));
    ll_describe(e, function, "tune-cpu", e->cpu);
}

static void add_entry(Emitter *e, const Object *object, const Entry *entry)
{
    Machine *machine = machine_take(e->arena, entry->target.cpu, &entry->target, true);
    e->cpu = machine->cpu;
    machine_return(machine);
    e->target = &entry->target;
    e->processor = entry->target.cpu;
    e->naming = (Naming){.prefix = entry->symbol};
    LLVMValueRef code = emit_device_code(e, entry->module.device_code);
    if (code)
        set_scope(code, false);
    EACH(function, entry->module.functions) {
        Nodes foreign = {0};
        Part part = survey_function(e->arena, &entry->module, *function, e->target, &foreign);
        EACH(node, foreign)
            name_foreign(e, object, *node);
        emit_function(e, *function, part.streams, !part.optimizes);
        set_scope(e->frame.function, false);
    }
    claim_name(e, entry->symbol);
    LLVMSetValueName2(e->frame.function, entry->symbol, strlen(entry->symbol));
    set_scope(e->frame.function, entry->exported);
    for (LLVMValueRef f = LLVMGetFirstFunction(e->module); f; f = LLVMGetNextFunction(f))
        if (!LLVMIsDeclaration(f) &&
            !LLVMGetStringAttributeAtIndex(f, (unsigned)LLVMAttributeFunctionIndex, "target-cpu", strlen("target-cpu")))
            claim_for_target(e, f);
}

static size_t word_count(const Datum *datum)
{
    return (datum->size + WORD - 1) / WORD;
}

static void declare_datum(Emitter *e, const Datum *datum)
{
    claim_name(e, datum->symbol);
    LLVMValueRef global =
        LLVMAddGlobal(e->module, LLVMArrayType2(ll_type(e, TYPE_UINT(64)), word_count(datum)), datum->symbol);
    LLVMSetGlobalConstant(global, true);
    LLVMSetAlignment(global, WORD);
    set_scope(global, false);
}

static void define_datum(Emitter *e, const Datum *datum)
{
    size_t count = word_count(datum);
    int64_t *numbers = memcpy(NEW_ARRAY(e->arena, int64_t, count), datum->bytes, datum->size);
    LLVMValueRef *words = NEW_ARRAY(e->arena, LLVMValueRef, count);
    LLVMTypeRef word = ll_type(e, TYPE_UINT(64));
    for (size_t i = 0; i < count; i++)
        words[i] = ll_index(e, numbers[i]).ref;
    EACH(link, datum->links)
        words[link->offset / WORD] =
            LLVMConstPtrToInt(link->symbol ? ll_global(e, link->symbol) : ll_text(e, NULL, link->text), word);
    LLVMSetInitializer(ll_global(e, datum->symbol), LLVMConstArray2(word, words, count));
}

static Value forward(Emitter *e, const Thunk *wrapper, Value datum, const Value *parameters)
{
    Value slots = ll_scratch(e, &e->frame.slots, (int64_t)wrapper->parameters.count * WORD);
    for (int i = 0; i < wrapper->parameters.count; i++) {
        Value value = {LLVMGetParam(e->frame.function, (unsigned)i), parameters[i].type};
        Value bits = ll_cast(e, ll_reinterpret(e, value, TYPE_UINT(value.type.bits)), TYPE_UINT(64));
        ll_store(e, bits, ll_offset(e, slots, bits.type, ll_index(e, i)), NULL);
    }
    LLVMValueRef callee = ll_declare(e, wrapper->callee, TYPE_INT(32), VALUES(datum, slots));
    return ll_call_function(e, callee, TYPE_INT(32), VALUES(datum, slots));
}

static void add_wrapper(Emitter *e, const Thunk *wrapper)
{
    int count = wrapper->parameters.count;
    Value *parameters = NEW_ARRAY(e->arena, Value, count);
    for (int i = 0; i < count; i++)
        parameters[i].type = stored_type(wrapper->parameters.at[i]);
    claim_name(e, wrapper->symbol);
    Type result = wrapper->callee ? TYPE_INT(32) : TYPE_POINTER;
    e->frame = (Frame){.function = ll_declare(e, wrapper->symbol, result, parameters, count)};
    LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->context, e->frame.function, ""));
    Value datum = {ll_global(e, wrapper->datum), TYPE_POINTER};
    LLVMBuildRet(e->builder, (wrapper->callee ? forward(e, wrapper, datum, parameters) : datum).ref);
}

static void build_object(Emitter *e, const Unit *unit)
{
    const Object *object = ((const ObjectUnit *)unit)->object;
    EACH(datum, object->data)
        declare_datum(e, datum);
    EACH(entry, object->entries)
        add_entry(e, object, entry);
    e->target = &object->target;
    e->processor = object->target.cpu;
    EACH(wrapper, object->wrappers)
        add_wrapper(e, wrapper);
    EACH(datum, object->data)
        define_datum(e, datum);
}

Bytes compile_object(Arena *arena, const Object *object, Output output)
{
    ObjectUnit whole = {{.name = object->name,
                         .processor = object->target.cpu,
                         .target = &object->target,
                         .output = output,
                         .optimizes = true,
                         .build = build_object},
                        object};
    return compile_unit_into(arena, &whole.unit);
}
