/* Expressions, each emitted once for as long as its value holds. */
#include "targets/llvm/emit.h"

#include "support/address_space.h"

enum { LANES_PER_CHECK = 8192, BYTES_PER_LANE = 2048 };

void emit_bind(Emitter *e, const void *key, Value value)
{
    PUSH(e->arena, e->frame.shadowed, (Shadowed){key, map_get(&e->frame.values, key)});
    map_put(e->arena, &e->frame.values, key, value.ref);
}

Value emit_bound(Emitter *e, const void *key, Type type)
{
    return (Value){map_get(&e->frame.values, key), type};
}

static Value constant(Emitter *e, const Node *node, int lanes)
{
    Type type = with_lanes(node->type, lanes);
    return is_float(type) ? ll_real(e, type, node->real) : ll_int(e, type, node->value);
}

Value emit_uniform(Emitter *e, const Node *node)
{
    return is_const(node) ? constant(e, node, 1) : emit_value(e, node->kids[0]);
}

static bool is_widening(const Node *node)
{
    return node->op == OP_CAST && is_integer(node->kids[0]->type) && node->kids[0]->type.bits <= node->type.bits &&
           range_fits(node->kids[0]->range, node->type);
}

bool is_widened(const Node *node, Type narrow)
{
    if (!is_integer(node->type) || !range_fits(node->range, narrow))
        return false;
    return node->type.bits <= narrow.bits || is_uniform(node) ||
           (is_widening(node) && is_widened(node->kids[0], narrow));
}

Value emit_unwidened(Emitter *e, const Node *node, Type narrow)
{
    if (is_uniform(node))
        return ll_broadcast(e, ll_cast(e, emit_uniform(e, node), narrow), node->type.lanes);
    return node->type.bits <= narrow.bits ? ll_cast(e, emit_value(e, node), narrow)
                                          : emit_unwidened(e, node->kids[0], narrow);
}

static Value variable(Emitter *e, const Node *node)
{
    bool counts = node->op == OP_COUNTER;
    Value value = emit_bound(e, counts ? node->info : node, node->type);
    if (!value.ref)
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' is used where it has no value",
                   counts ? loop_of(node)->name : symbol_of(node)->name);
    if (node->type.kind == KIND_POINTER)
        ll_pin(e, value);
    return value;
}

static Value shift(Emitter *e, const Node *node)
{
    const Node *by = node->kids[1];
    Value a = emit_value(e, node->kids[0]), count = is_uniform(by) ? emit_uniform(e, by) : emit_value(e, by);
    if (by->range.min < 0 || by->range.max >= a.type.bits)
        count = ll_with(e, OP_AND, count, a.type.bits - 1);
    return ll_binary(e, node->op, a, ll_broadcast(e, count, a.type.lanes));
}

Value emit_joined(Emitter *e, const Node *shuffle)
{
    Value *parts = NEW_ARRAY(e->arena, Value, shuffle->count);
    int lanes = 0;
    for (int i = 0; i < shuffle->count; i++) {
        parts[i] = emit_value(e, shuffle->kids[i]);
        lanes += parts[i].type.lanes;
    }
    if (lanes > UINT16_MAX)
        arena_fail(e->arena, NOWHERE, WF_ERROR_LIMIT, "a shuffle of %d lanes passes the limit of %d", lanes,
                   UINT16_MAX);
    return ll_concatenate(e, parts, shuffle->count);
}

/* The operands come first, so that a chain of expansions needs no deeper a stack than the chain itself. */
static Value emit_expansion(Emitter *e, const Node *node, const Node *expansion)
{
    for (int i = 0; i < node->count; i++)
        emit_value(e, node->kids[i]);
    return emit_value(e, expansion);
}

static Value reduce(Emitter *e, const Node *node)
{
    const Node *terms = node->kids[0];
    Value partial = NO_VALUE;
    if (node->value == OP_ADD && is_integer(node->type) && e->isa->partial_sums)
        partial = e->isa->partial_sums(e, terms, terms->type.lanes / node->type.lanes);
    if (partial.ref) {
        terms = make_variable(e->ir, partial.type, "sums");
        emit_bind(e, terms, partial);
        node = node_with_kids(e->ir, node, &terms);
    }
    return emit_expansion(e, node, expand_node(e->ir, node, false));
}

static Value unary(Emitter *e, const Node *node)
{
    Value a = emit_value(e, node->kids[0]);
    switch (node->op) {
    case OP_CAST: return ll_cast_within(e, a, node->kids[0]->range, node->type);
    case OP_BROADCAST: return ll_broadcast(e, a, node->type.lanes);
    case OP_REINTERPRET:
        return a.type.kind == KIND_BOOL || node->type.kind == KIND_BOOL ? ll_cast(e, a, node->type)
                                                                        : ll_reinterpret(e, a, node->type);
    default: return ll_unary(e, node->op, a);
    }
}

static Value binary(Emitter *e, const Node *node)
{
    Value a = emit_value(e, node->kids[0]), b = emit_value(e, node->kids[1]);
    if (is_mul_high(node))
        return ll_mul_high(e, a, b);
    return node->op == OP_RAMP ? ll_ramp(e, a, b, node->type.lanes) : ll_binary(e, node->op, a, b);
}

static Value ternary(Emitter *e, const Node *node)
{
    const Node *first = node->kids[0];
    Value a = node->op == OP_SELECT && is_uniform(first) ? emit_uniform(e, first) : emit_value(e, first);
    Value b = emit_value(e, node->kids[1]), c = emit_value(e, node->kids[2]);
    return node->op == OP_SELECT ? ll_select(e, a, b, c) : ll_fma(e, a, b, c);
}

Value emit_formula(Emitter *e, const Formula *formula, Value argument)
{
    Frame outer = e->frame;
    e->frame = (Frame){.function = outer.function, .cold = true};
    emit_bind(e, formula->parameter, argument);
    Value result = emit_value(e, formula->value);
    e->frame = outer;
    return result;
}

static Value formula_in_line(Emitter *e, const Formula *formula, Value arguments)
{
    Value *results = NEW_ARRAY(e->arena, Value, arguments.type.lanes);
    for (int lane = 0; lane < arguments.type.lanes; lane++)
        results[lane] = emit_formula(e, formula, ll_lane(e, arguments, lane));
    return ll_from_lanes(e, results, arguments.type.lanes);
}

static Value any_lane(Emitter *e, Value truths)
{
    return truths.type.lanes == 1 ? truths
                                  : ll_call(e, "llvm.vector.reduce.or", OVERLOAD_LAST, TYPE_BOOL, VALUES(truths));
}

static Value slow_path(Emitter *e, const Node *node)
{
    Value needed = emit_value(e, node->kids[0]), arguments = emit_value(e, node->kids[1]),
          usual = emit_value(e, node->kids[2]);
    LLVMBasicBlockRef slow = ll_block(e), after = ll_block(e), before = LLVMGetInsertBlock(e->builder);
    ll_branch(e, any_lane(e, needed), BRANCH_RARELY, slow, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    Value result = {LLVMBuildPhi(e->builder, ll_type(e, node->type), ""), node->type};
    LLVMAddIncoming(result.ref, &usual.ref, &before, 1);

    LLVMPositionBuilderAtEnd(e->builder, slow);
    Value exact = (e->isa->is_virtual ? formula_in_line : ll_formula_in_loop)(e, node->info, arguments);
    ll_arrive(e, result.ref, ll_select(e, needed, exact, usual).ref);
    LLVMBuildBr(e->builder, after);
    LLVMMoveBasicBlockAfter(after, before);
    LLVMPositionBuilderAtEnd(e->builder, after);
    return result;
}

static Value address(Emitter *e, const Node *node)
{
    const Node *pointer = node->kids[0];
    emit_value(e, pointer);
    return emit_address(e, pointer, buffer_of(pointer)->element, node->kids[1]);
}

/* What LLVM does better by itself than from an expansion, or else NO_VALUE. */
static Value unexpanded(Emitter *e, const Node *node)
{
    switch (node->op) {
    case OP_SATURATING_ADD:
    case OP_SATURATING_SUB: return binary(e, node);
    case OP_TRAILING_ZEROS: return unary(e, node);
    case OP_SATURATE: return ll_pack(e, emit_value(e, node->kids[0]), node->kids[0]->range, node->type);
    case OP_MUL_SHIFT_RIGHT: return is_mul_high(node) ? binary(e, node) : NO_VALUE;
    case OP_REDUCE: return reduce(e, node);
    default: return NO_VALUE;
    }
}

static Value compute(Emitter *e, const Node *node)
{
    if (op_info[node->op].properties & (SOURCE | EXPANDED | STATEMENT))
        arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' reached the LLVM back end", op_info[node->op].spelling);
    Value special = e->isa->match(e, node);
    special = special.ref ? special : unexpanded(e, node);
    if (special.ref)
        return special;
    const Node *expansion = expand_node(e->ir, node, processor_has(e->processor, NATIVE_F16));
    if (expansion != node)
        return emit_expansion(e, node, expansion);
    switch (node->op) {
    case OP_CONST: return constant(e, node, node->type.lanes);
    case OP_STRING: return (Value){ll_text(e, NULL, node->info), TYPE_POINTER};
    case OP_EXTERN_STAGE:
    case OP_DEVICE_CODE: return emit_global(e, node);
    case OP_FUNCTION: return (Value){emit_declaration(e, node->info), TYPE_POINTER};
    case OP_SLOT: return emit_slot(e, node);
    case OP_SLOTS: return emit_slots(e, node);
    case OP_RUNTIME: return emit_runtime_call(e, node);
    case OP_C_CALL: return emit_c_call(e, node);
    case OP_SLOW_PATH: return slow_path(e, node);
    case OP_LOAD: return emit_load(e, node);
    case OP_ADDRESS: return address(e, node);
    case OP_SHUFFLE: return ll_shuffle(e, emit_joined(e, node), shuffle_picks(node), node->type.lanes);
    case OP_SHL:
    case OP_SHR: return shift(e, node);
    default: return node->count == 1 ? unary(e, node) : node->count == 2 ? binary(e, node) : ternary(e, node);
    }
}

/* LLVM aborts when it runs out of memory. */
static void check_memory(Emitter *e, const Node *node)
{
    e->unchecked_lanes += node->type.lanes;
    if (e->unchecked_lanes >= LANES_PER_CHECK) {
        address_space_require(e->arena, (size_t)e->unchecked_lanes * BYTES_PER_LANE);
        e->unchecked_lanes = 0;
    }
}

Value emit_value(Emitter *e, const Node *node)
{
    if (node->op == OP_SYMBOL || node->op == OP_COUNTER)
        return variable(e, node);
    bool reads = node->flags & HAS_READ;
    Value value = {map_get(reads ? &e->frame.reads : &e->frame.values, node), node->type};
    if (value.ref)
        return value;
    check_memory(e, node);
    value.ref = compute(e, node).ref;
    if (reads)
        map_put(e->arena, &e->frame.reads, node, value.ref);
    else
        emit_bind(e, node, value);
    return value;
}
