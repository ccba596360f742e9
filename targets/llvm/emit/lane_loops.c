/* Work that goes lane by lane. Each kind is a call to a loop that the module shares, with vectors in scratch memory,
 * which is far less for LLVM to compile than scalar code for each lane. */
#include "targets/llvm/emit.h"

enum { ONLY_ARGUMENT_MEMORY = 3 }; /* memory(argmem: readwrite) */

/* The kind of a loop, which its name spells out. */
typedef struct Shape {
    Type element, index; /* the second is void where lanes are a step apart */
    bool stores;
    const Formula *formula;
} Shape;

typedef void Definer(Emitter *e, const Shape *shape, const Value *parameters);

/* The loops keep all registers, so that the code around a call need not save its vectors. One that computes floats
 * cannot: LLVM would end it with a vzeroupper, after restoring them. */
static Value call_shared(Emitter *e, const char *name, Definer *define, const Shape *shape, Type result,
                         const Value *args, int count)
{
    LLVMValueRef function = ll_declare(e, name, result, args, count);
    LLVMCallConv convention = shape->formula ? LLVMPreserveMostCallConv : LLVMPreserveAllCallConv;
    if (LLVMIsDeclaration(function)) {
        LLVMSetLinkage(function, LLVMInternalLinkage);
        LLVMSetFunctionCallConv(function, convention);
        LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                ll_attribute(e, "memory", ONLY_ARGUMENT_MEMORY));
        Value *parameters = NEW_ARRAY(e->arena, Value, count);
        for (int i = 0; i < count; i++)
            parameters[i] = (Value){LLVMGetParam(function, (unsigned)i), args[i].type};
        LLVMBasicBlockRef caller = LLVMGetInsertBlock(e->builder);
        LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->context, function, ""));
        define(e, shape, parameters);
        LLVMPositionBuilderAtEnd(e->builder, caller);
    }
    Value call = ll_call_function(e, function, result, args, count);
    LLVMSetInstructionCallConv(call.ref, convention);
    return call;
}

static Value load_at(Emitter *e, Type type, Value pointer, Value index)
{
    return ll_load(e, type, ll_offset(e, pointer, type, index), NULL);
}

static void end_loop(Emitter *e, Value lane, Value count)
{
    Value next = ll_with(e, OP_ADD, lane, 1);
    ll_repeat_while(e, lane, next, ll_binary(e, OP_NE, next, count));
}

static void define_move(Emitter *e, const Shape *shape, const Value *parameters)
{
    Value base = parameters[0], vector = parameters[1], where = parameters[2];
    Value lane = ll_loop(e, ll_index(e, 0));
    Value index = is_integer(shape->index) ? load_at(e, shape->index, where, lane) : ll_binary(e, OP_MUL, lane, where);
    Value in_buffer = ll_offset(e, base, shape->element, index), in_vector = ll_offset(e, vector, shape->element, lane);
    ll_store(e, ll_load(e, shape->element, shape->stores ? in_vector : in_buffer, NULL),
             shape->stores ? in_buffer : in_vector, NULL);
    end_loop(e, lane, parameters[3]);
    LLVMBuildRetVoid(e->builder);
}

/* The scratch memory holds the vector and its indices, with room for 64-bit lanes in each. */
static Value scratch_part(Emitter *e, int part, int lanes, Value contents)
{
    Value scratch = ll_scratch(e, &e->frame.lanes, (int64_t)(part + 1) * lanes * 8);
    Value address = ll_offset(e, scratch, TYPE_UINT(64), ll_index(e, (int64_t)part * lanes));
    if (contents.ref)
        ll_store(e, ll_cast(e, contents, stored_type(contents.type)), address, NULL);
    return address;
}

/* Gives the address of the vector. */
static Value move_lanes(Emitter *e, Type type, Value stored, const Lanes *lanes)
{
    Shape shape = {.element = TYPE_UINT(type.bits),
                   .index = lanes->indices.ref ? with_lanes(lanes->indices.type, 1) : TYPE_VOID,
                   .stores = stored.ref != NULL};
    const char *name = arena_format(e->arena, "lanes.%s.%d.%s", shape.stores ? "store" : "load", type.bits,
                                    lanes->indices.ref ? type_name(shape.index) : "step");
    Value vector = scratch_part(e, 0, type.lanes, stored);
    Value where = lanes->indices.ref ? scratch_part(e, 1, type.lanes, lanes->indices) : lanes->step;
    call_shared(e, name, define_move, &shape, TYPE_VOID, VALUES(lanes->base, vector, where, ll_index(e, type.lanes)));
    return vector;
}

Value ll_load_in_loop(Emitter *e, Type type, const Lanes *lanes)
{
    return ll_load(e, type, move_lanes(e, type, NO_VALUE, lanes), NULL);
}

void ll_store_in_loop(Emitter *e, Value value, const Lanes *lanes)
{
    move_lanes(e, value.type, value, lanes);
}

static void define_formula(Emitter *e, const Shape *shape, const Value *parameters)
{
    Value lane = ll_loop(e, ll_index(e, 0)), address = ll_offset(e, parameters[0], shape->element, lane);
    ll_store(e, emit_formula(e, shape->formula, ll_load(e, shape->element, address, NULL)), address, NULL);
    end_loop(e, lane, parameters[1]);
    LLVMBuildRetVoid(e->builder);
}

Value ll_formula_in_loop(Emitter *e, const Formula *formula, Value arguments)
{
    Shape shape = {.element = formula->parameter->type, .formula = formula};
    Value vector = scratch_part(e, 0, arguments.type.lanes, arguments);
    call_shared(e, arena_format(e->arena, "lanes.%s", formula->name), define_formula, &shape, TYPE_VOID,
                VALUES(vector, ll_index(e, arguments.type.lanes)));
    return ll_load(e, arguments.type, vector, NULL);
}

static void define_window(Emitter *e, const Shape *shape, const Value *parameters)
{
    Value base = parameters[0], first = parameters[1], low = parameters[2], high = parameters[3];
    Value count = parameters[4], copy = parameters[5];
    Value starts_inside = ll_binary(e, OP_LE, low, first);
    Value ends_inside = ll_binary(e, OP_LE, ll_binary(e, OP_ADD, first, ll_with(e, OP_SUB, count, 1)), high);
    LLVMBasicBlockRef inside = ll_block(e), outside = ll_block(e);
    ll_branch(e, ll_binary(e, OP_AND, starts_inside, ends_inside), BRANCH_EITHER, inside, outside);
    ll_enter(e, inside);
    LLVMBuildRet(e->builder, ll_offset(e, base, shape->element, first).ref);

    ll_enter(e, outside);
    Value lane = ll_loop(e, ll_index(e, 0));
    Value index = ll_binary(e, OP_MAX, ll_binary(e, OP_MIN, ll_binary(e, OP_ADD, first, lane), high), low);
    Value element = load_at(e, shape->element, base, index);
    ll_store(e, element, ll_offset(e, copy, shape->element, lane), NULL);
    end_loop(e, lane, count);
    LLVMBuildRet(e->builder, copy.ref);
}

Value ll_window(Emitter *e, Type element, const Window *window)
{
    Shape shape = {.element = TYPE_UINT(element.bits)};
    Value copy = scratch_part(e, 0, window->count, NO_VALUE), count = ll_index(e, window->count);
    return call_shared(e, arena_format(e->arena, "lanes.window.%d", element.bits), define_window, &shape, TYPE_POINTER,
                       VALUES(window->base, window->first, window->low, window->high, count, copy));
}
