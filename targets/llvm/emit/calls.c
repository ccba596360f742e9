/* Calls to the runtime and to C, and the slots that carry values between Functions. */
#include "targets/llvm/emit.h"

#include "runtime/abi.h"

#include <string.h>

static const char device_code[] = "device.code";

/* The dot keeps these names apart from all of C's. */
const char *module_symbol(Arena *arena, const Naming *naming, const char *name)
{
    return arena_format(arena, "%s.%s", naming->prefix, name);
}

static const char *foreign_symbol(Emitter *e, const Node *node)
{
    const char *symbol = map_get(&e->naming.foreign, node->info);
    if (!symbol)
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' has no symbol", op_info[node->op].spelling);
    return symbol;
}

Value emit_global(Emitter *e, const Node *node)
{
    bool is_code = node->op == OP_DEVICE_CODE;
    return (Value){ll_global(e, is_code ? module_symbol(e->arena, &e->naming, device_code) : foreign_symbol(e, node)),
                   TYPE_POINTER};
}

LLVMValueRef emit_device_code(Emitter *e, const char *code)
{
    return code ? ll_text(e, module_symbol(e->arena, &e->naming, device_code), code) : NULL;
}

LLVMValueRef emit_declaration(Emitter *e, const Function *function)
{
    return ll_declare(e, module_symbol(e->arena, &e->naming, function->name), TYPE_INT(32),
                      VALUES({.type = TYPE_POINTER}, {.type = TYPE_POINTER}, {.type = TYPE_INT(64)}));
}

static Value parameter(Emitter *e, unsigned number)
{
    return (Value){LLVMGetParam(e->frame.function, number), TYPE_POINTER};
}

void emit_stream_fence(Emitter *e)
{
    if (e->frame.streams && e->isa->stream_fence)
        ll_intrinsic(e, e->isa->stream_fence, NULL, 0, NULL, 0);
}

Value emit_runtime_call(Emitter *e, const Node *node)
{
    int count = node->count + 1;
    Value *args = NEW_ARRAY(e->arena, Value, count);
    args[0] = parameter(e, RUN_PARAMETER);
    for (int i = 1; i < count; i++)
        args[i] = emit_value(e, node->kids[i - 1]);
    if (strncmp(node->info, "profile_", strlen("profile_")) != 0) /* the profiler hands no pixels to anyone */
        emit_stream_fence(e);
    const char *name = arena_format(e->arena, "wf_rt_%s", (const char *)node->info);
    return ll_call_function(e, ll_declare(e, name, node->type, args, count), node->type, args, count);
}

/* C passes nothing narrower than an int, and returns a bool in a byte. */
static Value call_for_lane(Emitter *e, const Node *node, const char *name, int lane)
{
    Value *args = NEW_ARRAY(e->arena, Value, node->count);
    for (int i = 0; i < node->count; i++) {
        args[i] = ll_lane(e, emit_value(e, node->kids[i]), lane);
        if (args[i].type.bits < 32)
            args[i] = ll_cast(e, args[i], TYPE_INT(32));
    }
    Type type = with_lanes(node->type, 1), returned = stored_type(type);
    LLVMValueRef function = ll_declare(e, name, returned, args, node->count);
    return ll_cast(e, ll_call_function(e, function, returned, args, node->count), type);
}

Value emit_c_call(Emitter *e, const Node *node)
{
    const char *name = foreign_symbol(e, node);
    Value *results = NEW_ARRAY(e->arena, Value, node->type.lanes);
    for (int lane = 0; lane < node->type.lanes; lane++)
        results[lane] = call_for_lane(e, node, name, lane);
    return ll_from_lanes(e, results, node->type.lanes);
}

static Value slot_address(Emitter *e, Value slots, int64_t number)
{
    return ll_offset(e, slots, TYPE_UINT(8 * sizeof(wf_rt_slot)), ll_index(e, number));
}

Value emit_slot(Emitter *e, const Node *node)
{
    Value address = slot_address(e, parameter(e, SLOTS_PARAMETER), node->value);
    return ll_cast(e, ll_load(e, stored_type(node->type), address, NULL), node->type);
}

Value emit_slots(Emitter *e, const Node *node)
{
    int64_t first = e->frame.slots_used;
    e->frame.slots_used += node->count;
    Value slots = ll_scratch(e, &e->frame.slots, e->frame.slots_used * (int64_t)sizeof(wf_rt_slot));
    for (int i = 0; i < node->count; i++) {
        Value value = emit_value(e, node->kids[i]);
        value = ll_cast(e, value, stored_type(value.type));
        ll_store(e, value, slot_address(e, slots, first + i), NULL);
    }
    return slot_address(e, slots, first);
}
