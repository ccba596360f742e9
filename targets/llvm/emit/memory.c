/* Loads and stores, by the shape of their indices. */
#include "targets/llvm/emit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_SHUFFLED_STEP = 8, MOST_UNROLLED_LANES = 64, MOST_COLD_UNROLLED_LANES = 2, MOST_INDEX_TERMS = 8 };

/* A vector index, as scalar terms plus what differs between lanes. */
typedef struct Access {
    const Node *pointer;
    const Buffer *buffer;
    Type type; /* as stored */
    const Node *terms[MOST_INDEX_TERMS], *varying;
    int term_count;
} Access;

Type stored_type(Type type)
{
    return type.kind == KIND_BOOL ? with_lanes(TYPE_UINT(8), type.lanes) : type;
}

void ll_pin(Emitter *e, Value pointer)
{
    LLVMValueRef clearing = map_get(&e->frame.clearings, pointer.ref);
    if (!clearing)
        return;
    LLVMInstructionEraseFromParent(clearing);
    map_put(e->arena, &e->frame.clearings, pointer.ref, NULL);
    e->promotable--;
}

Value ll_offset(Emitter *e, Value pointer, Type element, Value index)
{
    if (LLVMIsConstant(index.ref) && LLVMIsNull(index.ref))
        return pointer;
    if (!LLVMIsConstant(index.ref))
        ll_pin(e, pointer);
    LLVMValueRef offset = ll_cast(e, index, TYPE_INT(64)).ref;
    LLVMTypeRef unit = ll_type(e, TYPE_UINT(8 * type_bytes(element)));
    return (Value){LLVMBuildGEP2(e->builder, unit, pointer.ref, &offset, 1, ""), TYPE_POINTER};
}

/* Each Buffer passes for a C type of its own, which takes less metadata than alias scopes and answers faster. */
static void describe(Emitter *e, LLVMValueRef access, Type type, const Buffer *buffer)
{
    LLVMSetAlignment(access, (unsigned)type_bytes(type));
    if (!buffer)
        return;
    LLVMMetadataRef zero = LLVMValueAsMetadata(ll_index(e, 0).ref), tag = map_get(&e->alias_tags, buffer);
    if (!tag) {
        const char *name = arena_format(e->arena, "%s.%u", buffer->name, e->alias_tags.count);
        LLVMMetadataRef family = LLVMMDStringInContext2(e->context, "buffers", strlen("buffers"));
        LLVMMetadataRef parts[] = {LLVMMDStringInContext2(e->context, name, strlen(name)),
                                   LLVMMDNodeInContext2(e->context, &family, 1), zero};
        tag = LLVMMDNodeInContext2(e->context, parts, COUNT_OF(parts));
        map_put(e->arena, &e->alias_tags, buffer, tag);
    }
    ll_annotate(e, access, "tbaa", (LLVMMetadataRef[]){tag, tag, zero}, 3);
}

static bool is_unchanged(Emitter *e, const Buffer *buffer)
{
    return buffer && (buffer->read_only || map_get(&e->frame.unchanged, buffer));
}

Value ll_load(Emitter *e, Type type, Value address, const Buffer *buffer)
{
    LLVMValueRef load = LLVMBuildLoad2(e->builder, ll_type(e, type), address.ref, "");
    describe(e, load, type, buffer);
    if (is_unchanged(e, buffer))
        ll_annotate(e, load, "invariant.load", NULL, 0);
    return (Value){load, type};
}

LLVMValueRef ll_store(Emitter *e, Value value, Value address, const Buffer *buffer)
{
    /* For AArch64, LLVM stores the wrong bytes if three of them were narrowed from 64 bits. */
    if (value.type.lanes == 3 && value.type.bits == 8) {
        ll_store(e, ll_lane(e, value, 2), ll_offset(e, address, value.type, ll_index(e, 2)), buffer);
        value = ll_slice(e, value, 0, 2);
    }
    LLVMValueRef store = LLVMBuildStore(e->builder, value.ref, address.ref);
    describe(e, store, value.type, buffer);
    return store;
}

static Value base_pointer(Emitter *e, const Node *pointer)
{
    Value base = emit_bound(e, pointer, TYPE_POINTER);
    return base.ref ? base : emit_value(e, pointer);
}

/* Lowering has put in LETs whatever changes less often than the innermost loop. */
static int term_order(Emitter *e, const Node *term)
{
    const int *depth = map_get(&e->frame.depths, term);
    return is_const(term) ? INT_MAX : depth ? *depth : term->op == OP_SYMBOL ? 0 : e->frame.depth;
}

/* Gathers the terms of a 64-bit sum, those of outer loops first and constants last. */
static void add_term(Nodes *terms, Emitter *e, const Node *term, int depth)
{
    if (term->op == OP_ADD && term->type.bits == 64 && depth < MOST_INDEX_TERMS && terms->count < MOST_INDEX_TERMS) {
        add_term(terms, e, term->kids[0], depth + 1);
        add_term(terms, e, term->kids[1], depth + 1);
        return;
    }
    PUSH(e->arena, *terms, term);
    const Node **at = &LAST(*terms);
    for (; at > terms->at && term_order(e, at[-1]) > term_order(e, term); at--)
        at[0] = at[-1];
    *at = term;
}

/* Adding the terms one by one leaves row pointers that loops can hoist, and constants that addresses absorb. */
static Value address_of_terms(Emitter *e, const Node *pointer, Type element, const Node *const *scalars, int count)
{
    Nodes terms = {0};
    for (int i = 0; i < count; i++)
        add_term(&terms, e, scalars[i], 0);
    Value base = base_pointer(e, pointer), address = base;
    EACH(term, terms) {
        Value index = is_uniform(*term) ? emit_uniform(e, *term) : emit_value(e, *term);
        if (!LLVMIsConstant(index.ref))
            ll_pin(e, base);
        address = ll_offset(e, address, element, index);
    }
    return address;
}

Value emit_address(Emitter *e, const Node *pointer, Type element, const Node *index)
{
    return address_of_terms(e, pointer, element, &index, 1);
}

/* The operand that is the same in all lanes if the node is that operation and has one, with the other in `rest`. */
static const Node *uniform_operand(const Node *node, Op op, const Node **rest)
{
    for (int i = 1; node->op == op && i >= 0; i--)
        if (is_uniform(node->kids[i])) {
            *rest = node->kids[1 - i];
            return node->kids[i];
        }
    return NULL;
}

static void add_scalar(Access *access, const Node *uniform)
{
    access->terms[access->term_count++] = uniform->op == OP_BROADCAST ? uniform->kids[0] : uniform;
}

/* Narrower sums stay whole, since they may wrap on the way to an index that is in bounds. */
static Access analyze(const Node *node, Type type)
{
    Access access = {.pointer = node->kids[0],
                     .buffer = buffer_of(node->kids[0]),
                     .type = stored_type(type),
                     .varying = node->kids[1]};
    for (const Node *term; access.varying->type.bits == 64 && access.term_count < MOST_INDEX_TERMS - 1 &&
                           (term = uniform_operand(access.varying, OP_ADD, &access.varying));)
        add_scalar(&access, term);
    if (access.varying->op == OP_CAST && same_type(with_lanes(access.varying->kids[0]->type, 1), TYPE_INT(32)))
        access.varying = access.varying->kids[0];
    if (access.varying->op == OP_RAMP) {
        add_scalar(&access, access.varying->kids[0]);
    } else if (access.varying->type.lanes == 1 || is_uniform(access.varying)) {
        add_scalar(&access, access.varying);
        access.varying = NULL;
    }
    return access;
}

static Value first_address(Emitter *e, const Access *access)
{
    return address_of_terms(e, access->pointer, access->type, access->terms, access->term_count);
}

/* Of a ramp, or 0 if it is not a small constant. */
static int small_step(const Node *index)
{
    const Node *step = index && index->op == OP_RAMP ? index->kids[1] : NULL;
    return step && is_const(step) && step->value >= -LARGEST_SHUFFLED_STEP && step->value <= LARGEST_SHUFFLED_STEP
               ? (int)step->value
               : 0;
}

static Value offset_by(Emitter *e, Value address, Type element, int64_t elements)
{
    return ll_offset(e, address, element, ll_index(e, elements));
}

/* Dense loads that cover the lanes, from the lowest address; without padding the last one steps back to end in time. */
static Value load_strided(Emitter *e, Type type, Value lowest, int step, const Buffer *buffer)
{
    int lanes = type.lanes, stride = abs(step), span = (lanes - 1) * stride + 1;
    int count = (span + lanes - 1) / lanes, last_start = span - lanes;
    Value all;
    if (stride == 1 || (buffer && buffer->padded)) {
        last_start = (count - 1) * lanes;
        all = ll_load(e, with_lanes(type, count * lanes), lowest, buffer);
    } else {
        Value parts[LARGEST_SHUFFLED_STEP];
        for (int i = 0; i < count; i++)
            parts[i] = ll_load(e, type, offset_by(e, lowest, type, i < count - 1 ? i * lanes : last_start), buffer);
        all = ll_concatenate(e, parts, count);
    }
    int *picks = NEW_ARRAY(e->arena, int, lanes);
    for (int i = 0; i < lanes; i++) {
        int at = (step > 0 ? i : lanes - 1 - i) * stride;
        picks[i] = at < (count - 1) * lanes ? at : at - last_start + (count - 1) * lanes;
    }
    return ll_shuffle(e, all, picks, lanes);
}

/* Wide elements that lie far apart are quicker to load one by one. */
static bool suits_dense_loads(Type type, int step)
{
    return step != 0 && (abs(step) <= 4 || type.bits <= 16);
}

static int lowest_lane_offset(Type type, int step)
{
    return step < 0 ? step * (type.lanes - 1) : 0;
}

/* An index of the form [shift +] max(min(ramp, high), low), where one bound may be missing. */
typedef struct Clamped {
    const Node *shift, *ramp, *low, *high;
} Clamped;

static bool find_clamped(const Node *index, Clamped *found)
{
    found->shift = uniform_operand(index, OP_ADD, &index);
    found->low = uniform_operand(index, OP_MAX, &index);
    found->high = uniform_operand(index, OP_MIN, &index);
    found->ramp = index;
    return index->op == OP_RAMP && (found->low || found->high);
}

static Value emit_limit(Emitter *e, const Node *limit, int64_t otherwise)
{
    return limit ? ll_cast(e, emit_uniform(e, limit), TYPE_INT(64)) : ll_index(e, otherwise);
}

/* A narrow shift may wrap, so the base follows from the sum that the first lane really has. */
static Value shift_base(Emitter *e, Type element, const Window *window, Value first, const Node *shift)
{
    Value clamped = ll_binary(e, OP_MAX, ll_binary(e, OP_MIN, first, window->high), window->low);
    Value amount = emit_uniform(e, shift);
    Value sum = ll_binary(e, OP_ADD, ll_cast(e, clamped, amount.type), amount);
    return ll_offset(e, window->base, element, ll_binary(e, OP_SUB, ll_cast(e, sum, TYPE_INT(64)), clamped));
}

static Value load_clamped(Emitter *e, const Access *access, const Clamped *clamped)
{
    int step = small_step(clamped->ramp);
    Value first = ll_cast(e, emit_value(e, clamped->ramp->kids[0]), TYPE_INT(64));
    Window window = {.count = (access->type.lanes - 1) * abs(step) + 1};
    window.base = first_address(e, access);
    window.first = ll_with(e, OP_ADD, first, lowest_lane_offset(access->type, step));
    window.low = emit_limit(e, clamped->low, INT64_MIN);
    window.high = emit_limit(e, clamped->high, INT64_MAX);
    if (clamped->shift)
        window.base = shift_base(e, access->type, &window, first, clamped->shift);
    return load_strided(e, access->type, ll_window(e, access->type, &window), step, NULL);
}

static Value emit_indices(Emitter *e, const Node *indices)
{
    for (int bits = 8; bits < indices->type.bits; bits *= 2) {
        Type narrow = indices->range.min < 0 || bits == 32 ? TYPE_INT(bits) : TYPE_UINT(bits);
        if (is_widened(indices, narrow))
            return emit_unwidened(e, indices, narrow);
    }
    Value value = emit_value(e, indices);
    return indices->range.min >= 0 ? (Value){value.ref, with_kind(value.type, KIND_UINT)} : value;
}

/* An empty piece of assembly. A freeze would be lighter, but LLVM 22 lets wrong known bits through one. */
static LLVMValueRef through_register(Emitter *e, LLVMValueRef word)
{
    LLVMTypeRef type = LLVMTypeOf(word), signature = LLVMFunctionType(type, &type, 1, false);
    LLVMValueRef code = LLVMGetInlineAsm(signature, "", 0, "=r,0", 4, false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(e->builder, signature, code, &word, 1, "");
    static const char *const promises[] = {"memory", "nounwind", "willreturn"};
    for (int i = 0; i < COUNT_OF(promises); i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(promises[i], strlen(promises[i]));
        LLVMAddCallSiteAttribute(call, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                 LLVMCreateEnumAttribute(LLVMGetTypeContext(type), kind, 0));
    }
    return call;
}

/* LLVM has to be kept from taking a word's lanes one by one after all. */
static Value index_of_lane(Emitter *e, Value indices, int lane)
{
    int bits = indices.type.bits, in_word = 64 / bits;
    if (indices.type.lanes % in_word != 0 || in_word == 1 || !e->isa->extracts_words)
        return ll_lane(e, indices, lane);
    Value words = ll_reinterpret(e, indices, with_lanes(TYPE_UINT(64), indices.type.lanes / in_word));
    Value word = ll_lane(e, words, lane / in_word);
    word.ref = LLVMIsConstant(word.ref) ? word.ref : through_register(e, word.ref);
    return ll_cast(e, ll_with(e, OP_SHR, word, lane % in_word * bits), indices.type);
}

static Lanes emit_lanes(Emitter *e, const Access *access)
{
    Lanes lanes = {.base = first_address(e, access)};
    if (!access->varying)
        lanes.step = ll_index(e, 0);
    else if (access->varying->op == OP_RAMP)
        lanes.step = ll_cast(e, emit_value(e, access->varying->kids[1]), TYPE_INT(64));
    else
        lanes.indices = emit_indices(e, access->varying);
    return lanes;
}

static Value lane_address(Emitter *e, const Access *access, const Lanes *lanes, int lane)
{
    Value index = lanes->indices.ref ? index_of_lane(e, lanes->indices, lane) : ll_with(e, OP_MUL, lanes->step, lane);
    if (!LLVMIsConstant(index.ref))
        ll_pin(e, base_pointer(e, access->pointer));
    return ll_offset(e, lanes->base, access->type, index);
}

static bool needs_loop(Emitter *e, const Access *access)
{
    bool needed = access->type.lanes > (e->frame.cold ? MOST_COLD_UNROLLED_LANES : MOST_UNROLLED_LANES);
    if (needed)
        ll_pin(e, base_pointer(e, access->pointer));
    return needed;
}

static Value load_lanes(Emitter *e, const Access *access)
{
    Lanes lanes = emit_lanes(e, access);
    if (lanes.indices.ref && e->isa->gather) {
        ll_pin(e, base_pointer(e, access->pointer));
        Value gathered = e->isa->gather(e, access->type, lanes.base, lanes.indices);
        if (gathered.ref)
            return gathered;
    }
    if (needs_loop(e, access))
        return ll_load_in_loop(e, access->type, &lanes);
    Value *scalars = NEW_ARRAY(e->arena, Value, access->type.lanes);
    for (int i = 0; i < access->type.lanes; i++)
        scalars[i] = ll_load(e, with_lanes(access->type, 1), lane_address(e, access, &lanes, i), access->buffer);
    return ll_from_lanes(e, scalars, access->type.lanes);
}

static Row dense_row(Emitter *e, const Access *access)
{
    if (small_step(access->varying) != 1)
        return (Row){0};
    const Node *first = access->varying->kids[0];
    bool has_constant = first->op == OP_ADD && is_const(first->kids[1]);
    Row row = {.is_dense = true, .first = is_const(first) ? first->value : has_constant ? first->kids[1]->value : 0};
    if (access->term_count == 1 && !is_const(first) && is_unchanged(e, access->buffer))
        row.origin = emit_value(e, has_constant ? first->kids[0] : first).ref;
    row.pointer = access->pointer;
    return row;
}

static Value access_in_thread(Emitter *e, const Access *access, Value stored)
{
    Lanes lanes = emit_lanes(e, access);
    if (!LLVMIsConstant(lanes.indices.ref ? lanes.indices.ref : lanes.step.ref))
        ll_pin(e, base_pointer(e, access->pointer));
    return e->isa->access_lanes(e, access->type, stored, &lanes, access->buffer, dense_row(e, access));
}

static Value load(Emitter *e, const Access *access)
{
    Type type = access->type;
    if (!processor_has(e->processor, NATIVE_VECTORS))
        return access_in_thread(e, access, NO_VALUE);
    if (!access->varying)
        return ll_broadcast(e, ll_load(e, with_lanes(type, 1), first_address(e, access), access->buffer), type.lanes);
    int step = small_step(access->varying);
    if (suits_dense_loads(type, step)) {
        Value lowest = offset_by(e, first_address(e, access), type, lowest_lane_offset(type, step));
        return load_strided(e, type, lowest, step, access->buffer);
    }
    Clamped clamped;
    if (find_clamped(access->varying, &clamped) && suits_dense_loads(type, small_step(clamped.ramp))) {
        ll_pin(e, base_pointer(e, access->pointer));
        return load_clamped(e, access, &clamped);
    }
    return load_lanes(e, access);
}

Value emit_load(Emitter *e, const Node *node)
{
    Access access = analyze(node, node->type);
    return ll_cast(e, load(e, &access), node->type);
}

/* A register at a time and in order, since a line that is not filled promptly is written out in slow pieces. */
static void store_past_cache(Emitter *e, Value value, Value address, const Buffer *buffer, int piece_bytes)
{
    int lanes = piece_bytes / type_bytes(value.type);
    for (int first = 0; first < value.type.lanes; first += lanes) {
        LLVMValueRef store =
            ll_store(e, ll_slice(e, value, first, lanes), offset_by(e, address, value.type, first), buffer);
        LLVMSetAlignment(store, e->isa->stream_alignment == 1 ? 1 : (unsigned)piece_bytes);
        LLVMSetVolatile(store, true);
        ll_annotate(e, store, "nontemporal", (LLVMMetadataRef[]){LLVMValueAsMetadata(ll_int(e, TYPE_INT(32), 1).ref)},
                    1);
    }
}

static void store_streaming(Emitter *e, Value value, Value address, const Buffer *buffer)
{
    int bytes = value.type.lanes * type_bytes(value.type), widest = e->processor->vector_bytes;
    if (e->isa->stream_alignment == 1) {
        store_past_cache(e, value, address, buffer, bytes);
        return;
    }
    int piece_bytes = bytes % widest ? e->isa->stream_alignment : widest;
    Value excess = ll_with(e, OP_AND, ll_cast(e, address, TYPE_UINT(64)), piece_bytes - 1);
    LLVMBasicBlockRef aligned = ll_block(e), unaligned = ll_block(e), after = ll_block(e);
    ll_branch(e, ll_with(e, OP_EQ, excess, 0), BRANCH_USUALLY, aligned, unaligned);
    ll_enter(e, aligned);
    store_past_cache(e, value, address, buffer, piece_bytes);
    LLVMBuildBr(e->builder, after);
    ll_enter(e, unaligned);
    ll_store(e, value, address, buffer);
    LLVMBuildBr(e->builder, after);
    ll_enter(e, after);
}

static void store_dense(Emitter *e, const Access *access, Value value, StoreMode mode)
{
    int step = small_step(access->varying), lanes = value.type.lanes;
    Value lowest = offset_by(e, first_address(e, access), value.type, lowest_lane_offset(value.type, step));
    if (step < 0) {
        int *picks = NEW_ARRAY(e->arena, int, lanes);
        for (int i = 0; i < lanes; i++)
            picks[i] = lanes - 1 - i;
        value = ll_shuffle(e, value, picks, lanes);
    }
    if (mode == STORE_STREAM && lanes * type_bytes(value.type) % e->isa->stream_alignment == 0)
        store_streaming(e, value, lowest, access->buffer);
    else
        ll_store(e, value, lowest, access->buffer);
}

static void store_lanes(Emitter *e, const Access *access, Value value)
{
    Lanes lanes = emit_lanes(e, access);
    if (needs_loop(e, access)) {
        ll_store_in_loop(e, value, &lanes);
        return;
    }
    for (int i = 0; i < value.type.lanes; i++) {
        Value address = lane_address(e, access, &lanes, i);
        ll_store(e, ll_lane(e, value, i), address, access->buffer);
    }
}

void emit_store(Emitter *e, const Node *node)
{
    Access access = analyze(node, node->kids[2]->type);
    emit_network(e, node->kids[2]);
    Value value = ll_cast(e, emit_value(e, node->kids[2]), access.type);
    if (!processor_has(e->processor, NATIVE_VECTORS))
        access_in_thread(e, &access, value);
    else if (abs(small_step(access.varying)) == 1)
        store_dense(e, &access, value, (StoreMode)node->value);
    else
        store_lanes(e, &access, value);
}
