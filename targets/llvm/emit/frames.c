/* Functions whose frames turn out too large for a small stack. Lowering bounds the storage in a frame, but only LLVM
 * knows what it spills. */
#include "targets/llvm/emit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SPILL_ALLOWANCE = 16 << 10 };

static const char watch[] = "warn-stack-size";

void frame_watch(Emitter *e)
{
    ll_describe(e, e->frame.function, watch, arena_format(e->arena, "%" PRId64, e->frame.storage + SPILL_ALLOWANCE));
}

int64_t frame_size_in(const char *warning)
{
    static const char lead[] = "stack frame size (";
    const char *found = strstr(warning, lead);
    return found ? strtoll(found + strlen(lead), NULL, 10) : 0;
}

static void wrap(Emitter *e, LLVMValueRef body, int64_t bytes)
{
    size_t length = 0;
    const char *name = arena_format(e->arena, "%s", LLVMGetValueName2(body, &length));
    const char *inner = arena_format(e->arena, "%s.body", name);
    LLVMSetValueName2(body, inner, strlen(inner));
    LLVMValueRef wrapper = LLVMAddFunction(e->module, name, LLVMGlobalGetValueType(body));
    LLVMSetLinkage(wrapper, LLVMGetLinkage(body));
    LLVMSetVisibility(wrapper, LLVMGetVisibility(body));
    LLVMReplaceAllUsesWith(body, wrapper);

    LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->context, wrapper, ""));
    const Value arguments[] = {{LLVMGetParam(wrapper, RUN_PARAMETER), TYPE_POINTER},
                               {body, TYPE_POINTER},
                               {LLVMGetParam(wrapper, SLOTS_PARAMETER), TYPE_POINTER},
                               {LLVMGetParam(wrapper, INDEX_PARAMETER), TYPE_INT(64)},
                               ll_index(e, bytes)};
    LLVMValueRef callee = ll_declare(e, "wf_rt_call_with_room", TYPE_INT(32), arguments, COUNT_OF(arguments));
    LLVMBuildRet(e->builder, ll_call_function(e, callee, TYPE_INT(32), arguments, COUNT_OF(arguments)).ref);
}

void frames_give_room(Emitter *e, int64_t bytes)
{
    for (LLVMValueRef f = LLVMGetFirstFunction(e->module); f; f = LLVMGetNextFunction(f))
        if (LLVMGetStringAttributeAtIndex(f, (unsigned)LLVMAttributeFunctionIndex, watch, strlen(watch)))
            wrap(e, f, bytes);
}
