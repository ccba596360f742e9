/* A GPU thread's loads and stores: lane by lane, or up to 16 bytes at once where the address allows. */
#include "targets/llvm/emit.h"

enum { WIDEST_ACCESS = 16 };

/* A load if it has no value to store. */
typedef struct Move {
    Type type;
    Value stored;
    const Lanes *lanes;
    const Buffer *buffer;
    Row row;
} Move;

/* The key under which a loaded lane is bound, so that the overlapping vectors of a stencil share it. */
typedef struct Element {
    const struct Element *next;
    const Node *pointer;
    int64_t offset;
} Element;

static const Element *element_at(Emitter *e, const Row *row, int lane)
{
    const Element *all = map_get(&e->frame.elements, row->origin), *found = all;
    while (found && (found->pointer != row->pointer || found->offset != row->first + lane))
        found = found->next;
    if (!found) {
        found = arena_copy(e->arena, &(Element){all, row->pointer, row->first + lane}, 1, sizeof *found);
        map_put(e->arena, &e->frame.elements, row->origin, found);
    }
    return found;
}

/* One of the two sides of a branch, which may have loaded a value. */
static void end_side(Emitter *e, Value phi, Value loaded, LLVMBasicBlockRef after)
{
    if (phi.ref)
        ll_arrive(e, phi.ref, loaded.ref);
    LLVMBuildBr(e->builder, after);
}

static Value add_phi(Emitter *e, const Move *move, Type type, LLVMBasicBlockRef after)
{
    if (move->stored.ref)
        return NO_VALUE;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, after);
    Value phi = {LLVMBuildPhi(e->builder, ll_type(e, type), ""), type};
    LLVMPositionBuilderAtEnd(e->builder, here);
    return phi;
}

static Value move_lane(Emitter *e, const Move *move, int lane)
{
    const Lanes *lanes = move->lanes;
    Value known =
        move->row.origin ? emit_bound(e, element_at(e, &move->row, lane), with_lanes(move->type, 1)) : NO_VALUE;
    if (known.ref)
        return known;
    Value index = lanes->indices.ref ? ll_lane(e, lanes->indices, lane) : ll_with(e, OP_MUL, lanes->step, lane);
    Value address = ll_offset(e, lanes->base, move->type, index);
    if (!move->stored.ref)
        return ll_load(e, with_lanes(move->type, 1), address, move->buffer);
    ll_store(e, ll_lane(e, move->stored, lane), address, move->buffer);
    return NO_VALUE;
}

static Value move_each_lane(Emitter *e, const Move *move)
{
    Value *scalars = NEW_ARRAY(e->arena, Value, move->type.lanes);
    for (int lane = 0; lane < move->type.lanes; lane++)
        scalars[lane] = move_lane(e, move, lane);
    return move->stored.ref ? NO_VALUE : ll_from_lanes(e, scalars, move->type.lanes);
}

/* PTX has no vector of more than four, so narrow lanes travel packed in words. */
static Value move_wide(Emitter *e, const Move *move, int bytes)
{
    Type word = move->type.bits >= 32 ? move->type : TYPE_UINT(bytes < 4 ? 16 : 32);
    Type piece = with_lanes(word, bytes / type_bytes(word));
    Type part = with_lanes(move->type, bytes / type_bytes(move->type));
    int count = move->type.lanes * type_bytes(move->type) / bytes;
    Value *parts = NEW_ARRAY(e->arena, Value, count);
    for (int i = 0; i < count; i++) {
        Value address = ll_offset(e, move->lanes->base, part, ll_index(e, (int64_t)i * part.lanes));
        if (move->stored.ref) {
            Value packed = ll_reinterpret(e, ll_slice(e, move->stored, i * part.lanes, part.lanes), piece);
            LLVMSetAlignment(ll_store(e, packed, address, move->buffer), (unsigned)bytes);
        } else {
            Value packed = ll_load(e, piece, address, move->buffer);
            LLVMSetAlignment(packed.ref, (unsigned)bytes);
            parts[i] = ll_reinterpret(e, packed, part);
        }
    }
    return move->stored.ref ? NO_VALUE : ll_concatenate(e, parts, count);
}

/* LLVM drops the test where it can tell the address's low bits. */
static Value move_wide_if_aligned(Emitter *e, const Move *move, int bytes)
{
    LLVMTypeRef global = LLVMPointerTypeInContext(e->context, GLOBAL_SPACE);
    Value address = {LLVMBuildAddrSpaceCast(e->builder, move->lanes->base.ref, global, ""), TYPE_POINTER};
    Value excess = ll_with(e, OP_AND, ll_cast(e, address, TYPE_UINT(64)), bytes - 1);
    LLVMBasicBlockRef aligned = ll_block(e), unaligned = ll_block(e), after = ll_block(e);
    Value phi = add_phi(e, move, move->type, after);
    ll_branch(e, ll_with(e, OP_EQ, excess, 0), BRANCH_USUALLY, aligned, unaligned);
    ll_enter(e, aligned);
    end_side(e, phi, move_wide(e, move, bytes), after);
    ll_enter(e, unaligned);
    end_side(e, phi, move_each_lane(e, move), after);
    ll_enter(e, after);
    return phi;
}

/* The bytes to try to move at once. Rows tend to start aligned, so it is a constant in the index that says otherwise.
 * In the nearer memories a test would cost what it saves, and LLVM itself joins accesses that it knows are aligned. */
static int likely_width(const Move *move)
{
    int bytes = move->type.lanes * type_bytes(move->type), width = (int)min64(bytes & -bytes, WIDEST_ACCESS);
    if (width <= type_bytes(move->type))
        return 0;
    bool is_far = move->buffer->memory == MEMORY_AUTO || move->buffer->memory == MEMORY_HEAP;
    return is_far && move->row.is_dense && move->row.first % (width / type_bytes(move->type)) == 0 ? width : 0;
}

Value ll_thread_access(Emitter *e, Type type, Value stored, const Lanes *lanes, const Buffer *buffer, Row row)
{
    Move move = {type, stored, lanes, buffer, row};
    int width = likely_width(&move);
    Value loaded = width ? move_wide_if_aligned(e, &move, width) : move_each_lane(e, &move);
    for (int lane = 0; row.origin && lane < type.lanes; lane++)
        emit_bind(e, element_at(e, &row, lane), ll_lane(e, loaded, lane));
    return loaded;
}
