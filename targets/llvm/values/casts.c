/* Conversions between types. */
#include "targets/llvm/values.h"

static Value convert(Emitter *e, LLVMOpcode opcode, Value a, Type to)
{
    to = with_lanes(to, a.type.lanes);
    return (Value){LLVMBuildCast(e->builder, opcode, a.ref, ll_type(e, to), ""), to};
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

Value ll_pack(Emitter *e, Value a, Range range, Type to)
{
    bool narrows = is_integer(a.type) && to.bits < a.type.bits && a.type.lanes > 1;
    return narrows && e->isa->narrow ? e->isa->narrow(e, a, range, with_lanes(to, a.type.lanes)) : NO_VALUE;
}

static Value integer_to_integer(Emitter *e, Value a, Range range, Type to)
{
    Value packed = range_fits(range, to) ? ll_pack(e, a, range, to) : NO_VALUE;
    return packed.ref ? packed : resize(e, a, to);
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
    if (is_f16(to))
        return ll_reinterpret(e, (Value){LLVMBuildFPTrunc(e->builder, a.ref, half_type(e, to.lanes), ""), to}, to);
    if (is_f16(a.type))
        a.ref = LLVMBuildBitCast(e->builder, a.ref, half_type(e, to.lanes), "");
    if (!is_float(a.type))
        return is_float(to) ? integer_to_float(e, a, range, to) : integer_to_integer(e, a, range, to);
    return is_float(to) ? convert(e, to.bits > a.type.bits ? LLVMFPExt : LLVMFPTrunc, a, to)
                        : float_to_integer(e, a, to);
}

Value ll_cast(Emitter *e, Value a, Type to)
{
    return ll_cast_within(e, a, a.type.bits < 64 ? type_range(a.type) : UNBOUNDED, to);
}
