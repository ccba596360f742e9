/* Instructions of x86-64, from SSE2 to AVX-512, that LLVM does not find by itself. */
#include "runtime/call/features.h"
#include "targets/llvm/emit.h"

#include <llvm-c/Target.h>
#include <string.h>

enum { BLOCK_BYTES = 16, CURRENT_ROUNDING = 4 };

/* An intrinsic for registers of 16, 32 and 64 bytes. */
typedef const char *const Instruction[3];

#define FAMILY(sse, name)                                                               \
    {                                                                                   \
        "llvm.x86." sse "." name, "llvm.x86.avx2." name, "llvm.x86.avx512." name ".512" \
    }

static Instruction pavgb = FAMILY("sse2", "pavg.b"), pavgw = FAMILY("sse2", "pavg.w");
static Instruction pmulhw = FAMILY("sse2", "pmulh.w"), pmulhuw = FAMILY("sse2", "pmulhu.w");
static Instruction psadbw = FAMILY("sse2", "psad.bw"), packusdw = FAMILY("sse41", "packusdw");
static Instruction packssdw = {"llvm.x86.sse2.packssdw.128", "llvm.x86.avx2.packssdw", "llvm.x86.avx512.packssdw.512"};
static Instruction packsswb = {"llvm.x86.sse2.packsswb.128", "llvm.x86.avx2.packsswb", "llvm.x86.avx512.packsswb.512"};
static Instruction packuswb = {"llvm.x86.sse2.packuswb.128", "llvm.x86.avx2.packuswb", "llvm.x86.avx512.packuswb.512"};
static Instruction minps = {"llvm.x86.sse.min.ps", "llvm.x86.avx.min.ps.256", "llvm.x86.avx512.min.ps.512"};
static Instruction maxps = {"llvm.x86.sse.max.ps", "llvm.x86.avx.max.ps.256", "llvm.x86.avx512.max.ps.512"};
static Instruction pmaddwd = {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd", "llvm.x86.avx512.pmaddw.d.512"};
static Instruction pmaddubsw = {"llvm.x86.ssse3.pmadd.ub.sw.128", "llvm.x86.avx2.pmadd.ub.sw",
                                "llvm.x86.avx512.pmaddubs.w.512"};
static Instruction pmulhrsw = {"llvm.x86.ssse3.pmul.hr.sw.128", "llvm.x86.avx2.pmul.hr.sw",
                               "llvm.x86.avx512.pmul.hr.sw.512"};

static bool has(const Emitter *e, unsigned feature)
{
    return (e->processor->cpu_features & feature) != 0;
}

/* The smallest register that holds the vector, or else the largest. */
static int register_bytes(Emitter *e, Type type)
{
    int bytes = BLOCK_BYTES;
    while (bytes < e->processor->vector_bytes && bytes < type.lanes * type_bytes(type))
        bytes *= 2;
    return bytes;
}

static Value apply(Emitter *e, Instruction instruction, Type result, Value a, Value b)
{
    int bytes = register_bytes(e, result);
    return ll_piecewise(e, instruction[bytes / 32], OVERLOAD_NONE, with_lanes(result, bytes / type_bytes(result)),
                        result.lanes, VALUES(a, b));
}

static Value apply_to_operands(Emitter *e, Instruction instruction, const Node *node)
{
    Value a = emit_value(e, node->kids[0]);
    return apply(e, instruction, node->type, a, emit_value(e, node->kids[1]));
}

/* LLVM finds these by itself, except against zero. */
static Value extreme(Emitter *e, Op op, Value a, Value b)
{
    if (a.type.bits != 32)
        return NO_VALUE;
    int bytes = register_bytes(e, a.type);
    const Value args[] = {a, b, ll_int(e, TYPE_INT(32), CURRENT_ROUNDING)};
    return ll_piecewise(e, (op == OP_MIN ? minps : maxps)[bytes / 32], OVERLOAD_NONE, with_lanes(a.type, bytes / 4),
                        a.type.lanes, args, bytes == 64 ? 3 : 2);
}

/* Packs the registers that hold lanes `first` onwards into one register of the type. */
static Value pack(Emitter *e, Value a, int first, Type to)
{
    if (to.bits == a.type.bits)
        return ll_slice(e, a, first, to.lanes);
    Type wider = with_lanes(TYPE_INT(to.bits * 2), to.lanes / 2);
    Value low = pack(e, a, first, wider);
    Value high = first + wider.lanes < a.type.lanes ? pack(e, a, first + wider.lanes, wider) : low;
    Instruction *instruction = to.bits == 8    ? is_signed(to) ? &packsswb : &packuswb
                               : is_signed(to) ? &packssdw
                                               : &packusdw;
    return ll_call(e, (*instruction)[to.lanes * type_bytes(to) / 32], OVERLOAD_NONE, to, VALUES(low, high));
}

/* Packing works within blocks of 16 bytes, so each block ends up with a part of each register. */
static Value order_packed(Emitter *e, Value packed, int registers)
{
    int blocks = packed.type.lanes * type_bytes(packed.type) / BLOCK_BYTES, parts = blocks * registers;
    int picks[16];
    for (int i = 0; i < parts; i++)
        picks[i] = i % blocks * registers + i / blocks;
    Value whole = ll_reinterpret(e, packed, with_lanes(TYPE_UINT(8 * BLOCK_BYTES / registers), parts));
    return ll_reinterpret(e, ll_pick(e, whole, NO_VALUE, picks, parts), packed.type);
}

static Value narrow(Emitter *e, Value a, Range range, Type to)
{
    if (a.type.bits > 32 || (to.kind == KIND_UINT && to.bits == 16 && !has(e, WF_RT_SSE41)))
        return NO_VALUE;
    if (!range_fits(range, TYPE_INT(a.type.bits)))
        a = ll_with(e, OP_MIN, a, type_range(to).max);
    Type piece = with_lanes(to, register_bytes(e, to) / type_bytes(to));
    int count = (to.lanes + piece.lanes - 1) / piece.lanes;
    Value *pieces = NEW_ARRAY(e->arena, Value, count);
    for (int i = 0; i < count; i++)
        pieces[i] = order_packed(e, pack(e, a, i * piece.lanes, piece), a.type.bits / to.bits);
    return ll_slice(e, ll_concatenate(e, pieces, count), 0, to.lanes);
}

static bool is_product_of(const Node *node, Type first, Type second)
{
    return node && is_widened(node->kids[0], first) && is_widened(node->kids[1], second);
}

/* Adds up adjacent pairs of terms that are a product of the two narrow types, or are of the first. */
static Value sum_pairs(Emitter *e, Instruction instruction, const Node *terms, Type first, Type second)
{
    Type result = with_lanes(terms->type, terms->type.lanes / 2);
    const Node *product = exact_product(terms);
    bool swapped = is_product_of(product, second, first);
    if (swapped || is_product_of(product, first, second)) {
        Value a = emit_unwidened(e, product->kids[swapped], first);
        return apply(e, instruction, result, a, emit_unwidened(e, product->kids[!swapped], second));
    }
    if (!is_widened(terms, first))
        return NO_VALUE;
    return apply(e, instruction, result, emit_unwidened(e, terms, first),
                 ll_int(e, with_lanes(second, terms->type.lanes), 1));
}

static Value sum_bytes(Emitter *e, const Node *terms)
{
    const Node *bytes = terms;
    while (bytes->op == OP_CAST && bytes->type.bits > 8)
        bytes = bytes->kids[0];
    bool is_distance = bytes->op == OP_ABSD && same_type(with_lanes(bytes->kids[0]->type, 1), TYPE_UINT(8));
    Value a = is_distance ? emit_value(e, bytes->kids[0]) : emit_unwidened(e, terms, TYPE_UINT(8));
    Value b = is_distance ? emit_value(e, bytes->kids[1]) : ll_int(e, a.type, 0);
    return ll_cast(e, apply(e, psadbw, with_lanes(TYPE_UINT(64), a.type.lanes / 8), a, b), terms->type);
}

static Value partial_sums(Emitter *e, const Node *terms, int run)
{
    if (run % 8 == 0 && is_widened(terms, TYPE_UINT(8)))
        return sum_bytes(e, terms);
    if (run % 2 == 0 && terms->type.bits == 32)
        return sum_pairs(e, pmaddwd, terms, TYPE_INT(16), TYPE_INT(16));
    bool cannot_saturate = range_fits(range_add(terms->range, terms->range), TYPE_INT(16));
    if (run % 2 == 0 && terms->type.bits == 16 && cannot_saturate && has(e, WF_RT_SSE41))
        return sum_pairs(e, pmaddubsw, terms, TYPE_UINT(8), TYPE_INT(8));
    return NO_VALUE;
}

static Value multiply_pairs(Emitter *e, Value a, Value b)
{
    return apply(e, pmaddwd, with_lanes(TYPE_INT(32), a.type.lanes / 2), a, b);
}

static bool has_pmulhrsw(Emitter *e, Type type)
{
    return type.kind == KIND_INT && type.bits == 16 && type.lanes > 1 && has(e, WF_RT_SSE41);
}

/* The instruction wraps in the one case that should saturate. */
static Value rounding_product(Emitter *e, const Node *node)
{
    Value product = apply_to_operands(e, pmulhrsw, node);
    if (node->kids[0]->range.min > INT16_MIN || node->kids[1]->range.min > INT16_MIN)
        return product;
    Value wrapped = ll_with(e, OP_EQ, product, INT16_MIN);
    wrapped.ref = LLVMBuildSExt(e->builder, wrapped.ref, LLVMTypeOf(product.ref), "");
    return ll_binary(e, OP_XOR, product, wrapped);
}

static Value inverse_sqrt(Emitter *e, Value a)
{
    bool wide = register_bytes(e, a.type) > BLOCK_BYTES;
    return ll_piecewise(e, wide ? "llvm.x86.avx.rsqrt.ps.256" : "llvm.x86.sse.rsqrt.ps", OVERLOAD_NONE,
                        with_lanes(a.type, wide ? 8 : 4), a.type.lanes, &a, 1);
}

/* Before AVX-512 only signed vectors compare in one step. */
static Value compare_signed(Emitter *e, const Node *node)
{
    Type type = with_kind(node->kids[0]->type, KIND_INT);
    if (!range_fits(node->kids[0]->range, type) || !range_fits(node->kids[1]->range, type))
        return NO_VALUE;
    Value a = {emit_value(e, node->kids[0]).ref, type}, b = {emit_value(e, node->kids[1]).ref, type};
    return ll_binary(e, node->op, a, b);
}

/* LLVM would spend long on turning this one quick instruction into shifts and additions. */
static Value scale_words(Emitter *e, const Node *node)
{
    const Node *factor = node->kids[1];
    if (!is_const(factor) || __builtin_popcountll((uint16_t)factor->value) < 2)
        return NO_VALUE;
    Value a = emit_value(e, node->kids[0]);
    return ll_binary(e, OP_MUL, a, ll_opaque(e, emit_value(e, factor)));
}

static Value match(Emitter *e, const Node *node)
{
    Type type = node->type;
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
        return is_integer(type) && type.bits == 32 && type.lanes >= 4 ? emit_paired_products(e, node, multiply_pairs)
                                                                      : NO_VALUE;
    case OP_MUL: return is_integer(type) && type.bits == 16 && type.lanes > 1 ? scale_words(e, node) : NO_VALUE;
    case OP_LT:
    case OP_LE: return type.lanes > 1 && node->kids[0]->type.kind == KIND_UINT ? compare_signed(e, node) : NO_VALUE;
    case OP_FAST_INVERSE_SQRT: return type.bits == 32 ? inverse_sqrt(e, emit_value(e, node->kids[0])) : NO_VALUE;
    case OP_ROUNDING_HALVING_ADD:
        if (type.lanes == 1 || is_signed(type) || type.bits > 16)
            return NO_VALUE;
        return apply_to_operands(e, type.bits == 8 ? pavgb : pavgw, node);
    case OP_MUL_SHIFT_RIGHT:
        if (type.lanes == 1 || type.bits != 16 || !is_mul_high(node))
            return NO_VALUE;
        return apply_to_operands(e, is_signed(type) ? pmulhw : pmulhuw, node);
    case OP_ROUNDING_MUL_SHIFT_RIGHT:
        return has_pmulhrsw(e, type) && is_value(node->kids[2], 15) ? rounding_product(e, node) : NO_VALUE;
    case OP_ROUNDING_SHIFT_RIGHT: {
        int64_t count = is_const(node->kids[1]) ? node->kids[1]->value : 0;
        if (!has_pmulhrsw(e, type) || count < 1 || count > 15)
            return NO_VALUE;
        return apply(e, pmulhrsw, type, emit_value(e, node->kids[0]), ll_int(e, type, 1 << (15 - count)));
    }
    default: return NO_VALUE;
    }
}

/* AVX-512 permutes across two whole registers, but not bytes. */
static bool needs_network(const Processor *processor, Type type, int ways)
{
    return !(processor->cpu_features & WF_RT_AVX512) || type.bits == 8 || ways > 4;
}

/* Elsewhere, scalar loads beat the instruction, by far where microcode guards against Gather Data Sampling. */
static bool gathers_quickly(const char *cpu)
{
    static const char *const quick[] = {"alderlake", "raptorlake",     "meteorlake",    "arrowlake",    "arrowlake-s",
                                        "lunarlake", "sapphirerapids", "emeraldrapids", "graniterapids"};
    for (int i = 0; i < COUNT_OF(quick); i++)
        if (strcmp(cpu, quick[i]) == 0)
            return true;
    return false;
}

/* Lanes past the end would have no index, so the lanes must fill whole registers. */
static Value gather(Emitter *e, Type type, Value base, Value indices)
{
    if (!has(e, WF_RT_AVX2) || type.bits != 32 || indices.type.bits > 32 || type.lanes % 8 != 0 ||
        !(e->frame.cold || gathers_quickly(e->cpu)))
        return NO_VALUE;
    Type bits = with_kind(type, KIND_INT);
    Value args[] = {ll_int(e, bits, 0), base, ll_cast(e, indices, bits), ll_int(e, bits, -1),
                    ll_int(e, TYPE_INT(8), 4)};
    Value gathered = ll_piecewise(e, "llvm.x86.avx2.gather.d.d.256", OVERLOAD_NONE, with_lanes(bits, 8), type.lanes,
                                  args, COUNT_OF(args));
    return ll_reinterpret(e, gathered, type);
}

static void initialize(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

const Isa x86_isa = {
    .triple = "x86_64-unknown-linux-gnu",
    .initialize = initialize,
    .is_initialized = &(bool){false},
    .match = match,
    .extreme = extreme,
    .narrow = narrow,
    .partial_sums = partial_sums,
    .gather = gather,
    .needs_network = needs_network,
    .blends_load_vectors = true,
    .extracts_words = true,
    .has_rich_addresses = true,
    .stream_alignment = BLOCK_BYTES,
    .stream_fence = "llvm.x86.sse.sfence",
};
