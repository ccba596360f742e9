/* Operations on values of any type and lanes. */
#include "targets/llvm/values.h"

static Value instruction(Emitter *e, LLVMOpcode opcode, Value a, Value b)
{
    return (Value){LLVMBuildBinOp(e->builder, opcode, a.ref, b.ref, ""), a.type};
}

static Value intrinsic(Emitter *e, const char *name, const Value *args, int count)
{
    return ll_call(e, name, OVERLOAD_RESULT, args[0].type, args, count);
}

static _Noreturn void refuse(Emitter *e, Op op, Type type)
{
    arena_fail(e->arena, NOWHERE, WF_ERROR_INTERNAL, "the LLVM back end has no '%s' for %s", op_info[op].spelling,
               type_name(type));
}

static Value float_unary(Emitter *e, Op op, Value a)
{
    switch (op) {
    case OP_NEG: return (Value){LLVMBuildFNeg(e->builder, a.ref, ""), a.type};
    case OP_ABS: return intrinsic(e, "llvm.fabs", &a, 1);
    case OP_FLOOR: return intrinsic(e, "llvm.floor", &a, 1);
    case OP_CEIL: return intrinsic(e, "llvm.ceil", &a, 1);
    case OP_ROUND: return intrinsic(e, "llvm.roundeven", &a, 1);
    case OP_TRUNC: return intrinsic(e, "llvm.trunc", &a, 1);
    case OP_SQRT: return intrinsic(e, "llvm.sqrt", &a, 1);
    default: refuse(e, op, a.type);
    }
}

Value ll_unary(Emitter *e, Op op, Value a)
{
    if (is_float(a.type))
        return float_unary(e, op, a);
    Value no_poison = ll_int(e, TYPE_BOOL, false);
    switch (op) {
    case OP_NEG: return instruction(e, LLVMSub, ll_int(e, a.type, 0), a);
    case OP_NOT: return ll_with(e, OP_XOR, a, -1);
    case OP_ABS: return intrinsic(e, "llvm.abs", VALUES(a, no_poison));
    case OP_POPCOUNT: return intrinsic(e, "llvm.ctpop", &a, 1);
    case OP_LEADING_ZEROS: return intrinsic(e, "llvm.ctlz", VALUES(a, no_poison));
    case OP_TRAILING_ZEROS: return intrinsic(e, "llvm.cttz", VALUES(a, no_poison));
    default: refuse(e, op, a.type);
    }
}

static Value compare_floats(Emitter *e, LLVMRealPredicate predicate, Value a, Value b)
{
    return (Value){LLVMBuildFCmp(e->builder, predicate, a.ref, b.ref, ""), with_kind(a.type, KIND_BOOL)};
}

static Value compare_integers(Emitter *e, LLVMIntPredicate predicate, Value a, Value b)
{
    return (Value){LLVMBuildICmp(e->builder, predicate, a.ref, b.ref, ""), with_kind(a.type, KIND_BOOL)};
}

static Value float_binary(Emitter *e, Op op, Value a, Value b)
{
    switch (op) {
    case OP_ADD: return instruction(e, LLVMFAdd, a, b);
    case OP_SUB: return instruction(e, LLVMFSub, a, b);
    case OP_MUL: return instruction(e, LLVMFMul, a, b);
    case OP_DIV: return instruction(e, LLVMFDiv, a, b);
    case OP_MIN: return ll_select(e, compare_floats(e, LLVMRealOLT, a, b), a, b);
    case OP_MAX: return ll_select(e, compare_floats(e, LLVMRealOGT, a, b), a, b);
    case OP_EQ: return compare_floats(e, LLVMRealOEQ, a, b);
    case OP_NE: return compare_floats(e, LLVMRealUNE, a, b);
    case OP_LT: return compare_floats(e, LLVMRealOLT, a, b);
    case OP_LE: return compare_floats(e, LLVMRealOLE, a, b);
    default: refuse(e, op, a.type);
    }
}

static Value integer_binary(Emitter *e, Op op, Value a, Value b)
{
    bool sign = is_signed(a.type);
    switch (op) {
    case OP_ADD: return instruction(e, LLVMAdd, a, b);
    case OP_SUB: return instruction(e, LLVMSub, a, b);
    case OP_MUL: return instruction(e, LLVMMul, a, b);
    case OP_AND: return instruction(e, LLVMAnd, a, b);
    case OP_OR: return instruction(e, LLVMOr, a, b);
    case OP_XOR: return instruction(e, LLVMXor, a, b);
    case OP_SHL: return instruction(e, LLVMShl, a, b);
    case OP_SHR: return instruction(e, sign ? LLVMAShr : LLVMLShr, a, b);
    case OP_EQ: return compare_integers(e, LLVMIntEQ, a, b);
    case OP_NE: return compare_integers(e, LLVMIntNE, a, b);
    case OP_LT: return compare_integers(e, sign ? LLVMIntSLT : LLVMIntULT, a, b);
    case OP_LE: return compare_integers(e, sign ? LLVMIntSLE : LLVMIntULE, a, b);
    case OP_MIN: return intrinsic(e, sign ? "llvm.smin" : "llvm.umin", VALUES(a, b));
    case OP_MAX: return intrinsic(e, sign ? "llvm.smax" : "llvm.umax", VALUES(a, b));
    case OP_SATURATING_ADD: return intrinsic(e, sign ? "llvm.sadd.sat" : "llvm.uadd.sat", VALUES(a, b));
    case OP_SATURATING_SUB: return intrinsic(e, sign ? "llvm.ssub.sat" : "llvm.usub.sat", VALUES(a, b));
    case OP_QUOTIENT: return instruction(e, sign ? LLVMSDiv : LLVMUDiv, a, b);
    default: refuse(e, op, a.type);
    }
}

Value ll_binary(Emitter *e, Op op, Value a, Value b)
{
    if (is_float(a.type)) {
        bool is_extreme = (op == OP_MIN || op == OP_MAX) && a.type.lanes > 1 && e->isa->extreme;
        Value special = is_extreme ? e->isa->extreme(e, op, a, b) : NO_VALUE;
        return special.ref ? special : float_binary(e, op, a, b);
    }
    /* LLVM folds constants through instructions, but not through these intrinsics, and fast selection lacks them. */
    if ((op == OP_MIN || op == OP_MAX) && a.type.lanes == 1)
        return ll_select(e, op == OP_MIN ? integer_binary(e, OP_LT, a, b) : integer_binary(e, OP_LT, b, a), a, b);
    return integer_binary(e, op, a, b);
}

Value ll_with(Emitter *e, Op op, Value a, int64_t constant)
{
    if (constant == 0 && !is_float(a.type) && (op == OP_ADD || op == OP_SHL || op == OP_SHR))
        return a;
    return ll_binary(e, op, a, ll_int(e, a.type, constant));
}

Value ll_mul_high(Emitter *e, Value a, Value b)
{
    Type wide = with_bits(a.type, a.type.bits * 2);
    Value first = ll_cast(e, a, wide), product = ll_binary(e, OP_MUL, first, ll_cast(e, b, wide));
    return ll_cast(e, ll_with(e, OP_SHR, product, a.type.bits), a.type);
}

Value ll_fma(Emitter *e, Value a, Value b, Value c)
{
    if (!processor_has(e->processor, NATIVE_FMA))
        return ll_binary(e, OP_ADD, ll_binary(e, OP_MUL, a, b), c);
    return intrinsic(e, "llvm.fma", VALUES(a, b, c));
}

Value ll_ramp(Emitter *e, Value first, Value step, int lanes)
{
    LLVMValueRef *numbers = NEW_ARRAY(e->arena, LLVMValueRef, lanes);
    for (int i = 0; i < lanes; i++)
        numbers[i] = ll_int(e, first.type, i).ref;
    Value counting = {lanes == 1 ? numbers[0] : LLVMConstVector(numbers, (unsigned)lanes),
                      with_lanes(first.type, lanes)};
    Value offsets = ll_binary(e, OP_MUL, ll_broadcast(e, step, lanes), counting);
    return ll_binary(e, OP_ADD, ll_broadcast(e, first, lanes), offsets);
}
