/* Conversions between types. */
#include "targets/llvm/values.h"

#include <math.h>

enum {
    F16_SIGN = 0x8000,
    F16_INFINITY = 0x7C00,
    F16_NAN = 0x7E00,
    F32_INFINITY = 0x7F800000,
    F32_HALF = 0x3F000000,
    F32_FRACTION_BITS = 23,
    DROPPED_BITS = 13, /* of the fraction, from f32 to f16 */
    BIAS_DIFFERENCE = 112
};

static Value convert(Emitter *e, LLVMOpcode opcode, Value a, Type to)
{
    to = with_lanes(to, a.type.lanes);
    return (Value){LLVMBuildCast(e->builder, opcode, a.ref, ll_type(e, to), ""), to};
}

static Value bits_as(Emitter *e, Value a, Type to)
{
    return convert(e, LLVMBitCast, a, to);
}

static Value resize(Emitter *e, Value a, Type to)
{
    return convert(e, to.bits < a.type.bits ? LLVMTrunc : is_signed(a.type) ? LLVMSExt : LLVMZExt, a, to);
}

static LLVMTypeRef half_type(Emitter *e, int lanes)
{
    LLVMTypeRef half = LLVMHalfTypeInContext(e->context);
    return lanes == 1 ? half : LLVMVectorType(half, (unsigned)lanes);
}

static Value f16_to_f32(Emitter *e, Value a)
{
    if (processor_has(e->processor, NATIVE_F16)) {
        a.ref = LLVMBuildBitCast(e->builder, a.ref, half_type(e, a.type.lanes), "");
        return convert(e, LLVMFPExt, a, TYPE_FLOAT(32));
    }
    Value bits = convert(e, LLVMZExt, a, TYPE_INT(32));
    Value sign = ll_with(e, OP_SHL, ll_with(e, OP_AND, bits, F16_SIGN), 16);
    Value magnitude = ll_with(e, OP_SHL, ll_with(e, OP_AND, bits, F16_SIGN - 1), DROPPED_BITS);
    Value unscaled = bits_as(e, magnitude, TYPE_FLOAT(32));
    Value scaled = ll_binary(e, OP_MUL, unscaled, ll_real(e, unscaled.type, ldexp(1, BIAS_DIFFERENCE)));
    Value is_finite = ll_with(e, OP_LT, magnitude, F16_INFINITY << DROPPED_BITS);
    Value finite = bits_as(e, scaled, bits.type), special = ll_with(e, OP_OR, magnitude, F32_INFINITY);
    return bits_as(e, ll_binary(e, OP_OR, ll_select(e, is_finite, finite, special), sign), TYPE_FLOAT(32));
}

static Value f32_to_f16(Emitter *e, Value a)
{
    if (processor_has(e->processor, NATIVE_F16)) {
        a.ref = LLVMBuildFPTrunc(e->builder, a.ref, half_type(e, a.type.lanes), "");
        return bits_as(e, a, TYPE_FLOAT(16));
    }
    Value bits = bits_as(e, a, TYPE_INT(32)), magnitude = ll_with(e, OP_AND, bits, INT32_MAX);
    Value odd = ll_with(e, OP_AND, ll_with(e, OP_SHR, magnitude, DROPPED_BITS), 1);
    Value rounded = ll_with(e, OP_ADD, ll_binary(e, OP_ADD, magnitude, odd),
                            (1 << (DROPPED_BITS - 1)) - 1 - (BIAS_DIFFERENCE << F32_FRACTION_BITS));
    Value result = ll_with(e, OP_MIN, ll_with(e, OP_SHR, rounded, DROPPED_BITS), F16_INFINITY);

    /* Adding a half leaves the last place of an f32 where that of a subnormal f16 is. */
    Value aligned = ll_binary(e, OP_ADD, bits_as(e, magnitude, a.type), ll_real(e, a.type, 0.5));
    Value subnormal = ll_with(e, OP_SUB, bits_as(e, aligned, bits.type), F32_HALF);
    result = ll_select(e, ll_with(e, OP_LT, magnitude, (BIAS_DIFFERENCE + 1) << F32_FRACTION_BITS), subnormal, result);
    result = ll_select(e, ll_with(e, OP_LE, magnitude, F32_INFINITY), result, ll_int(e, bits.type, F16_NAN));
    Value sign = ll_with(e, OP_AND, ll_with(e, OP_SHR, bits, 16), F16_SIGN);
    return convert(e, LLVMTrunc, ll_binary(e, OP_OR, result, sign), TYPE_FLOAT(16));
}

/* Rounding to odd makes a second rounding, to f16, come out as a single one would. */
static Value f64_to_odd_f32(Emitter *e, Value a)
{
    Value nearest = convert(e, LLVMFPTrunc, a, TYPE_FLOAT(32));
    Value exact = ll_unary(e, OP_ABS, a), got = ll_unary(e, OP_ABS, convert(e, LLVMFPExt, nearest, a.type));
    Value above = resize(e, ll_binary(e, OP_LT, exact, got), TYPE_INT(32));
    Value inexact = resize(e, ll_binary(e, OP_NE, exact, got), TYPE_INT(32));
    Value toward_zero = ll_binary(e, OP_SUB, bits_as(e, nearest, TYPE_INT(32)), above);
    return bits_as(e, ll_binary(e, OP_OR, toward_zero, inexact), TYPE_FLOAT(32));
}

static Value integer_to_integer(Emitter *e, Value a, Range range, Type to)
{
    if (to.bits < a.type.bits && a.type.lanes > 1 && e->isa->narrow && range_fits(range, to)) {
        Value packed = e->isa->narrow(e, a, range, to);
        if (packed.ref)
            return packed;
    }
    return resize(e, a, to);
}

/* Processors are best at converting i32. */
static Value integer_to_float(Emitter *e, Value a, Range range, Type to)
{
    if (range_fits(range, TYPE_INT(32)))
        a = resize(e, a, TYPE_INT(32));
    return convert(e, is_signed(a.type) ? LLVMSIToFP : LLVMUIToFP, a, to);
}

static Value float_to_integer(Emitter *e, Value a, Type to)
{
    Type wide = to.bits < 32 ? TYPE_INT(32) : to;
    Value whole = convert(e, is_signed(wide) ? LLVMFPToSI : LLVMFPToUI, a, wide);
    whole.ref = LLVMBuildFreeze(e->builder, whole.ref, "");
    return integer_to_integer(e, whole, type_range(to), to);
}

Value ll_cast_within(Emitter *e, Value a, Range range, Type to)
{
    to = with_lanes(to, a.type.lanes);
    if (same_type(a.type, to))
        return a;
    if (to.kind == KIND_BOOL)
        return ll_with(e, OP_NE, a, 0);
    if (to.kind == KIND_POINTER || a.type.kind == KIND_POINTER)
        return ll_reinterpret(e, a, to);
    if (is_f16(a.type))
        return ll_cast(e, f16_to_f32(e, a), to);
    if (is_f16(to)) {
        bool is_f64 = is_float(a.type) && a.type.bits == 64;
        return f32_to_f16(e, is_f64 ? f64_to_odd_f32(e, a) : ll_cast_within(e, a, range, TYPE_FLOAT(32)));
    }
    if (!is_float(a.type))
        return is_float(to) ? integer_to_float(e, a, range, to) : integer_to_integer(e, a, range, to);
    return is_float(to) ? convert(e, to.bits > a.type.bits ? LLVMFPExt : LLVMFPTrunc, a, to)
                        : float_to_integer(e, a, to);
}

Value ll_cast(Emitter *e, Value a, Type to)
{
    return ll_cast_within(e, a, a.type.bits < 64 ? type_range(a.type) : UNBOUNDED, to);
}

/* As the bits of an integer of that type. */
static int64_t largest(Type type)
{
    return (int64_t)(UINT64_MAX >> (64 - type.bits + is_signed(type)));
}

static Value saturate_float(Emitter *e, Value a, Type to)
{
    if (a.type.bits == 16)
        a = f16_to_f32(e, a);
    double limit = ldexp(1, to.bits - is_signed(to));
    if (is_signed(to))
        a = ll_select(e, ll_binary(e, OP_EQ, a, a), a, ll_int(e, a.type, 0));
    Value raised = ll_binary(e, OP_MAX, a, ll_real(e, a.type, is_signed(to) ? -limit : 0));
    if (to.bits < 32)
        return float_to_integer(e, ll_with(e, OP_MIN, raised, largest(to)), to);
    Value fits = ll_binary(e, OP_LT, raised, ll_real(e, a.type, limit));
    return ll_select(e, fits, float_to_integer(e, raised, to), ll_int(e, to, largest(to)));
}

Value ll_saturate(Emitter *e, Value a, Range range, Type to)
{
    to = with_lanes(to, a.type.lanes);
    if (is_float(a.type))
        return saturate_float(e, a, to);
    if (range_fits(range, to))
        return ll_cast_within(e, a, range, to);
    Value packed = to.bits < a.type.bits && to.lanes > 1 && e->isa->narrow ? e->isa->narrow(e, a, range, to) : NO_VALUE;
    if (packed.ref)
        return packed;
    if (is_signed(a.type) && range.min < 0 && (!is_signed(to) || to.bits < a.type.bits))
        a = ll_with(e, OP_MAX, a, is_signed(to) ? ~largest(to) : 0);
    if (to.bits - is_signed(to) < a.type.bits - is_signed(a.type)) {
        Value high = resize(e, ll_int(e, to, largest(to)), a.type);
        a = ll_binary(e, OP_MIN, a, high);
    }
    return resize(e, a, to);
}
