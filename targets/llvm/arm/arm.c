/* Instructions of AArch64's NEON that LLVM does not find by itself. */
#include "runtime/call/features.h"
#include "targets/llvm/emit.h"

#include <llvm-c/Target.h>

enum { HALF_REGISTER = 64, WHOLE_REGISTER = 128 };

static const char *neon(Emitter *e, const char *prefix, const char *name)
{
    return arena_format(e->arena, "llvm.aarch64.neon.%s%s", prefix, name);
}

static const char *by_sign(Emitter *e, Type type, const char *name)
{
    return neon(e, is_signed(type) ? "s" : "u", name);
}

static Value apply(Emitter *e, const char *name, Overload overload, Type result, const Value *args, int count)
{
    bool is_short = result.lanes * result.bits <= HALF_REGISTER && result.bits < HALF_REGISTER;
    Type piece = with_lanes(result, (is_short ? HALF_REGISTER : WHOLE_REGISTER) / result.bits);
    return ll_piecewise(e, name, overload, piece, result.lanes, args, count);
}

static Value on_integers(Emitter *e, const char *name, const Node *node)
{
    if (node->type.lanes == 1 || !is_integer(node->type) || node->type.bits > 32)
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]), b = emit_value(e, node->kids[1]);
    return apply(e, by_sign(e, a.type, name), OVERLOAD_RESULT, a.type, VALUES(a, b));
}

static Value narrow(Emitter *e, Value a, Range range, Type to)
{
    if (range_fits(range, to) || a.type.bits > 64)
        return NO_VALUE;
    if (!is_signed(a.type) && is_signed(to))
        return ll_cast(e, ll_with(e, OP_MIN, a, type_range(to).max), to);
    while (a.type.bits > to.bits) {
        Type piece = with_lanes(with_bits(to, a.type.bits / 2), WHOLE_REGISTER / a.type.bits);
        const char *name = is_signed(a.type) == is_signed(to) ? by_sign(e, to, "qxtn") : neon(e, "s", "qxtun");
        a = ll_piecewise(e, name, OVERLOAD_RESULT, piece, to.lanes, &a, 1);
    }
    return a;
}

static Value dot_product(Emitter *e, const Node *terms, Type byte)
{
    bool is_plain = is_widened(terms, byte);
    if (!is_plain && !(terms->op == OP_MUL && is_widened(terms->kids[0], byte) && is_widened(terms->kids[1], byte)))
        return NO_VALUE;
    Value a = emit_unwidened(e, is_plain ? terms : terms->kids[0], byte);
    Value b = is_plain ? ll_int(e, a.type, 1) : emit_unwidened(e, terms->kids[1], byte);
    Value zero = ll_int(e, with_lanes(terms->type, terms->type.lanes / 4), 0);
    return apply(e, by_sign(e, byte, "dot"), OVERLOAD_BOTH, zero.type, VALUES(zero, a, b));
}

static Value sum_pairs(Emitter *e, const Node *terms, Type half)
{
    if (!is_widened(terms, half))
        return NO_VALUE;
    Value a = emit_unwidened(e, terms, half);
    return apply(e, by_sign(e, half, "addlp"), OVERLOAD_BOTH, with_lanes(terms->type, a.type.lanes / 2), &a, 1);
}

static Value partial_sums(Emitter *e, const Node *terms, int run)
{
    Value sums = NO_VALUE;
    int bits = terms->type.bits;
    for (Kind kind = KIND_UINT; kind <= KIND_INT && !sums.ref; kind++)
        if (run % 4 == 0 && bits == 32 && (e->processor->cpu_features & WF_RT_DOT_PRODUCT))
            sums = dot_product(e, terms, with_kind(TYPE_INT(8), kind));
    for (Kind kind = KIND_UINT; kind <= KIND_INT && !sums.ref; kind++)
        if (run % 2 == 0 && bits > 8)
            sums = sum_pairs(e, terms, with_kind(TYPE_INT(bits / 2), kind));
    return sums;
}

/* The estimate has 8 bits, and one step of Newton's method doubles them. */
static Value inverse_sqrt(Emitter *e, Value a)
{
    Value estimate = apply(e, neon(e, "f", "rsqrte"), OVERLOAD_RESULT, a.type, &a, 1);
    Value square = ll_binary(e, OP_MUL, estimate, estimate);
    return ll_binary(e, OP_MUL, estimate, apply(e, neon(e, "f", "rsqrts"), OVERLOAD_RESULT, a.type, VALUES(square, a)));
}

static Value doubling_product(Emitter *e, const Node *node)
{
    Type type = node->type;
    if (type.kind != KIND_INT || (type.bits != 16 && type.bits != 32) || !is_value(node->kids[2], type.bits - 1))
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]), b = emit_value(e, node->kids[1]);
    return apply(e, neon(e, node->op == OP_MUL_SHIFT_RIGHT ? "sq" : "sqr", "dmulh"), OVERLOAD_RESULT, type,
                 VALUES(a, b));
}

static Value rounding_shift(Emitter *e, const Node *node)
{
    const Node *by = node->kids[1];
    if (!is_const(by) || by->value < 1 || by->value >= node->type.bits)
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]);
    return apply(e, by_sign(e, a.type, "rshl"), OVERLOAD_RESULT, a.type, VALUES(a, ll_int(e, a.type, -by->value)));
}

/* Conversions from floats saturate as the language does. */
static Value saturate_float(Emitter *e, const Node *node)
{
    Type from = node->kids[0]->type, whole = with_bits(node->type, from.bits);
    if (!is_float(from) || from.bits < 32 || node->type.bits > from.bits)
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]);
    if (whole.bits > node->type.bits)
        return emit_value(e, make_saturate(e->ir, node->type, make_saturate(e->ir, whole, node->kids[0])));
    return ll_call(e, is_signed(whole) ? "llvm.fptosi.sat" : "llvm.fptoui.sat", OVERLOAD_BOTH, whole, &a, 1);
}

static Value match(Emitter *e, const Node *node)
{
    bool is_vector = node->type.lanes > 1;
    switch (node->op) {
    case OP_FAST_INVERSE_SQRT: return node->type.bits == 32 ? inverse_sqrt(e, emit_value(e, node->kids[0])) : NO_VALUE;
    case OP_HALVING_ADD: return on_integers(e, "hadd", node);
    case OP_ROUNDING_HALVING_ADD: return on_integers(e, "rhadd", node);
    case OP_ABSD: return on_integers(e, "abd", node);
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT: return is_vector ? doubling_product(e, node) : NO_VALUE;
    case OP_ROUNDING_SHIFT_RIGHT: return is_vector ? rounding_shift(e, node) : NO_VALUE;
    case OP_SATURATE: return saturate_float(e, node);
    default: return NO_VALUE;
    }
}

/* Loads and stores interleave up to four ways. */
static bool needs_network(const Processor *processor, Type type, int ways)
{
    (void)processor, (void)type;
    return ways > 4;
}

static void initialize(void)
{
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

const Isa arm_isa = {
    .triple = "aarch64-unknown-linux-gnu",
    .initialize = initialize,
    .is_initialized = &(bool){false},
    .match = match,
    .narrow = narrow,
    .partial_sums = partial_sums,
    .needs_network = needs_network,
    .stream_alignment = 1,
};
