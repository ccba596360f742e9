/* Statements and whole Functions. */
#include "targets/llvm/emit.h"

#include <string.h>

enum { MANY_ACCESSES = 16, MANY_CHOICES = 32 };

static void forget_reads(Emitter *e)
{
    e->frame.reads = (Map){0};
    e->frame.slots_used = 0;
}

static void end_scope(Emitter *e, int start)
{
    for (; e->frame.shadowed.count > start; e->frame.shadowed.count--)
        map_put(e->arena, &e->frame.values, LAST(e->frame.shadowed).key, LAST(e->frame.shadowed).value);
}

/* Emits the body with the key, if there is one, bound to the value. */
static void emit_scope(Emitter *e, const Node *body, const void *key, Value value)
{
    int start = e->frame.shadowed.count;
    if (key)
        emit_bind(e, key, value);
    emit_statement(e, body);
    end_scope(e, start);
}

static void emit_let(Emitter *e, const Node *node)
{
    emit_bind(e, node->kids[0], emit_value(e, node->kids[1]));
    map_put(e->arena, &e->frame.depths, node->kids[0], arena_copy(e->arena, &e->frame.depth, 1, sizeof(int)));
}

static void jump_and_enter(Emitter *e, LLVMBasicBlockRef target, LLVMBasicBlockRef next)
{
    LLVMBuildBr(e->builder, target);
    ll_enter(e, next);
}

typedef struct Body {
    uint64_t counter;
    int accesses, choices;
    bool has_loop;
} Body;

/* To LLVM's scalar evolution, the ands and ors of conditions are minima and maxima too. */
static bool is_scalar_choice(const Node *node)
{
    bool joins = node->type.kind == KIND_BOOL && (node->op == OP_AND || node->op == OP_OR);
    return node->type.lanes == 1 && !(node->flags & (HAS_READ | HAS_FLOAT)) &&
           (joins || node->op == OP_MIN || node->op == OP_MAX || node->op == OP_SELECT);
}

static bool survey_body(void *state, const Node *node)
{
    Body *body = state;
    body->accesses += node->op == OP_LOAD || node->op == OP_STORE;
    body->choices += (node->loops & body->counter) && is_scalar_choice(node);
    body->has_loop |= node->op == OP_FOR;
    return !body->has_loop;
}

/* Strength reduction saves a few scalar instructions a round. It takes long for each address that it looks at, and
 * twice as long for each level of choices that share operands. */
static bool gains_from_strength_reduction(Emitter *e, const Node *loop)
{
    Body body = {.counter = loop_bit(loop->kids[0])};
    visit_nodes(e->arena, loop->kids[1], survey_body, &body);
    if (e->isa->is_virtual || body.choices >= MANY_CHOICES)
        return body.choices < MANY_CHOICES;
    return !e->frame.cold && !body.has_loop && (body.accesses < MANY_ACCESSES || !e->isa->has_rich_addresses);
}

static void emit_for(Emitter *e, const Node *node)
{
    const Node *counter = node->kids[0];
    Value first = emit_value(e, counter->kids[0]), last = emit_value(e, counter->kids[1]);
    LLVMBasicBlockRef after = NULL;
    if (counter->kids[0]->range.max > counter->kids[1]->range.min) {
        LLVMBasicBlockRef before = ll_block(e);
        after = ll_block(e);
        ll_branch(e, ll_binary(e, OP_LE, first, last), BRANCH_EITHER, before, after);
        ll_enter(e, before);
    }
    Value end = ll_with(e, OP_ADD, last, 1), at = ll_loop(e, first);
    e->frame.depth++;
    emit_scope(e, node->kids[1], loop_of(node), gains_from_strength_reduction(e, node) ? at : ll_opaque(e, at));
    e->frame.depth--;
    Value next = {LLVMBuildNSWAdd(e->builder, at.ref, ll_int(e, at.type, 1).ref, ""), at.type};
    ll_repeat_while(e, at, next, ll_binary(e, OP_NE, next, end));
    if (after)
        jump_and_enter(e, after, after);
}

static void emit_arm(Emitter *e, const Node *body, bool is_rare, LLVMBasicBlockRef block, LLVMBasicBlockRef after)
{
    if (block == after)
        return;
    bool was_cold = e->frame.cold;
    e->frame.cold |= is_rare;
    ll_enter(e, block);
    emit_scope(e, body, NULL, NO_VALUE);
    LLVMBuildBr(e->builder, after);
    e->frame.cold = was_cold;
}

static void emit_if(Emitter *e, const Node *node)
{
    Value condition = emit_value(e, node->kids[0]);
    const Node *otherwise = node->kids[2];
    LLVMBasicBlockRef after = ll_block(e), yes = ll_block(e);
    LLVMBasicBlockRef no = otherwise->op == OP_BLOCK && otherwise->count == 0 ? after : ll_block(e);
    ll_branch(e, condition, (Branch)node->value, yes, no);
    emit_arm(e, node->kids[1], node->value == BRANCH_RARELY, yes, after);
    emit_arm(e, otherwise, node->value == BRANCH_USUALLY, no, after);
    ll_enter(e, after);
}

static void mark_lifetime(Emitter *e, const char *intrinsic, Value memory, int64_t bytes)
{
    const Value args[] = {ll_index(e, bytes), memory};
    int skipped = LLVM_VERSION_MAJOR >= 22;
    ll_intrinsic(e, intrinsic, (LLVMTypeRef[]){LLVMTypeOf(memory.ref)}, 1, args + skipped, 2 - skipped);
}

/* Memory that becomes registers is zeroed, at no cost, since LLVM gives an unset register no one value. */
static void emit_allocate(Emitter *e, const Node *node)
{
    const Buffer *buffer = buffer_of(node->kids[0]);
    int64_t bytes =
        max64(node->kids[1]->value, 1) * type_bytes(buffer->element) + (buffer->padded ? BUFFER_PADDING : 0);
    Value memory = ll_stack(e, bytes);
    e->frame.storage += map_add(e->arena, &e->frame.stored, buffer) ? bytes : 0;
    mark_lifetime(e, "llvm.lifetime.start", memory, bytes);
    LLVMValueRef zero = ll_int(e, TYPE_UINT(8), 0).ref, size = ll_index(e, bytes).ref;
    map_put(e->arena, &e->frame.clearings, memory.ref,
            LLVMBuildMemSet(e->builder, memory.ref, zero, size, BUFFER_ALIGNMENT));
    e->promotable++;
    emit_scope(e, node->kids[2], node->kids[0], memory);
    mark_lifetime(e, "llvm.lifetime.end", memory, bytes);
}

/* Whether one instruction can apply the operation to memory, and which. */
static bool atomic_operation(const Node *update, LLVMAtomicRMWBinOp *operation)
{
    bool sign = is_signed(update->type);
    switch (update->op) {
    case OP_ADD: *operation = is_float(update->type) ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd; break;
    case OP_SUB: *operation = LLVMAtomicRMWBinOpSub; break;
    case OP_AND: *operation = LLVMAtomicRMWBinOpAnd; break;
    case OP_OR: *operation = LLVMAtomicRMWBinOpOr; break;
    case OP_XOR: *operation = LLVMAtomicRMWBinOpXor; break;
    case OP_MIN: *operation = sign ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin; break;
    case OP_MAX: *operation = sign ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax; break;
    default: return false;
    }
    return is_integer(update->type) || (*operation == LLVMAtomicRMWBinOpFAdd && update->type.bits > 16);
}

/* A GPU is quicker if it knows that only its own threads take part. */
static LLVMValueRef confine(Emitter *e, LLVMValueRef atomic)
{
#if LLVM_VERSION_MAJOR >= 22
    const char *scope = e->isa->atomic_scope;
    if (scope)
        LLVMSetAtomicSyncScopeID(atomic, LLVMGetSyncScopeID(e->context, scope, strlen(scope)));
#else
    (void)e;
#endif
    return atomic;
}

static void emit_swap_loop(Emitter *e, Value address, const Node *old, const Node *update)
{
    Type stored = stored_type(old->type), bits = TYPE_UINT(stored.bits);
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    Value first = ll_load(e, bits, address, NULL);
    LLVMSetOrdering(first.ref, relaxed);
    Value seen = ll_loop(e, first);
    int start = e->frame.shadowed.count;
    forget_reads(e);
    emit_bind(e, old, ll_cast(e, ll_reinterpret(e, seen, stored), old->type));
    Value wanted = ll_reinterpret(e, ll_cast(e, emit_value(e, update), stored), bits);
    end_scope(e, start);
    LLVMValueRef outcome =
        confine(e, LLVMBuildAtomicCmpXchg(e->builder, address.ref, seen.ref, wanted.ref, relaxed, relaxed, false));
    Value found = {LLVMBuildExtractValue(e->builder, outcome, 0, ""), bits};
    Value swapped = {LLVMBuildExtractValue(e->builder, outcome, 1, ""), TYPE_BOOL};
    ll_repeat_while(e, seen, found, ll_unary(e, OP_NOT, swapped));
}

static void emit_atomic(Emitter *e, const Node *node)
{
    const Node *old = node->kids[2], *update = node->kids[3], *operand = NULL;
    ll_pin(e, emit_value(e, node->kids[0]));
    Value address = emit_address(e, node->kids[0], old->type, node->kids[1]);
    LLVMAtomicRMWBinOp operation = LLVMAtomicRMWBinOpAdd;
    bool inexact = e->isa->flushes_atomic_sums && same_type(old->type, TYPE_FLOAT(32)) &&
                   target_has(e->target, FEATURE_STRICT_FLOAT);
    if (!inexact && atomic_operation(update, &operation))
        operand = update->kids[0] == old                           ? update->kids[1]
                  : update->kids[1] == old && update->op != OP_SUB ? update->kids[0]
                                                                   : NULL;
    if (operand && !node_contains(e->arena, operand, old))
        confine(e, LLVMBuildAtomicRMW(e->builder, operation, address.ref, emit_value(e, operand).ref,
                                      LLVMAtomicOrderingMonotonic, false));
    else
        emit_swap_loop(e, address, old, update);
}

static void emit_prefetch(Emitter *e, const Node *node)
{
    if (e->isa->is_virtual)
        return;
    Value address = emit_value(e, node->kids[0]);
    Value to_read = ll_int(e, TYPE_INT(32), 0), nearest = ll_int(e, TYPE_INT(32), 3), data = ll_int(e, TYPE_INT(32), 1);
    ll_intrinsic(e, "llvm.prefetch", (LLVMTypeRef[]){LLVMTypeOf(address.ref)}, 1,
                 VALUES(address, to_read, nearest, data));
}

static void emit_check(Emitter *e, const Node *node)
{
    Value status = emit_value(e, node->kids[0]), passed = ll_with(e, OP_EQ, status, 0);
    LLVMBasicBlockRef after = ll_block(e);
    ll_arrive(e, e->frame.status, status.ref);
    ll_branch(e, passed, BRANCH_USUALLY, after, LLVMGetInstructionParent(e->frame.status));
    ll_enter(e, after);
}

void emit_statement(Emitter *e, const Node *node)
{
    forget_reads(e);
    switch (node->op) {
    case OP_BLOCK:
        for (int i = 0; i < node->count; i++)
            emit_statement(e, node->kids[i]);
        break;
    case OP_LET: emit_let(e, node); break;
    case OP_FOR: emit_for(e, node); break;
    case OP_IF: emit_if(e, node); break;
    case OP_STORE: emit_store(e, node); break;
    case OP_ATOMIC: emit_atomic(e, node); break;
    case OP_ALLOCATE: emit_allocate(e, node); break;
    case OP_PREFETCH: emit_prefetch(e, node); break;
    case OP_BARRIER: e->isa->barrier(e); break;
    case OP_CHECK: emit_check(e, node); break;
    default:
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' is no statement to the LLVM back end",
                   op_info[node->op].spelling);
    }
}

void emit_function(Emitter *e, const Function *function, bool streams, bool cold)
{
    e->frame = (Frame){.function = emit_declaration(e, function), .streams = streams, .cold = cold};
    LLVMBasicBlockRef start = LLVMAppendBasicBlockInContext(e->context, e->frame.function, "");
    LLVMBasicBlockRef finish = LLVMAppendBasicBlockInContext(e->context, e->frame.function, "");
    LLVMPositionBuilderAtEnd(e->builder, finish);
    e->frame.status = LLVMBuildPhi(e->builder, ll_type(e, TYPE_INT(32)), "");
    emit_stream_fence(e);
    LLVMBuildRet(e->builder, e->frame.status);

    LLVMPositionBuilderAtEnd(e->builder, start);
    emit_scope(e, function->body, function->index,
               (Value){LLVMGetParam(e->frame.function, INDEX_PARAMETER), TYPE_INT(64)});
    ll_arrive(e, e->frame.status, ll_int(e, TYPE_INT(32), 0).ref);
    jump_and_enter(e, finish, finish);
    frame_watch(e);
}
