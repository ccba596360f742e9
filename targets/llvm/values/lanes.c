/* Moving lanes about. */
#include "targets/llvm/values.h"

enum { MOST_OPERANDS = 5 };

static LLVMValueRef lane_number(Emitter *e, int lane)
{
    LLVMTypeRef type = LLVMInt32TypeInContext(e->context);
    return lane < 0 ? LLVMGetPoison(type) : LLVMConstInt(type, (unsigned)lane, false);
}

static LLVMValueRef as_vector(Emitter *e, Value a)
{
    if (a.type.lanes > 1)
        return a.ref;
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(a.ref), 1));
    return LLVMBuildInsertElement(e->builder, empty, a.ref, lane_number(e, 0), "");
}

Value ll_broadcast(Emitter *e, Value a, int lanes)
{
    if (a.type.lanes == lanes)
        return a;
    Type type = with_lanes(a.type, lanes);
    LLVMValueRef empty = LLVMGetPoison(ll_type(e, type));
    LLVMValueRef first = LLVMBuildInsertElement(e->builder, empty, a.ref, lane_number(e, 0), "");
    LLVMValueRef zeros = LLVMConstNull(ll_type(e, with_lanes(TYPE_INT(32), lanes)));
    return (Value){LLVMBuildShuffleVector(e->builder, first, empty, zeros, ""), type};
}

Value ll_lane(Emitter *e, Value a, int lane)
{
    if (a.type.lanes == 1)
        return a;
    return (Value){LLVMBuildExtractElement(e->builder, a.ref, lane_number(e, lane), ""), with_lanes(a.type, 1)};
}

Value ll_from_lanes(Emitter *e, const Value *scalars, int count)
{
    if (count == 1)
        return scalars[0];
    Type type = with_lanes(scalars[0].type, count);
    LLVMValueRef vector = LLVMGetPoison(ll_type(e, type));
    for (int i = 0; i < count; i++)
        vector = LLVMBuildInsertElement(e->builder, vector, scalars[i].ref, lane_number(e, i), "");
    return (Value){vector, type};
}

static bool is_identity(Value a, const int *picks, int lanes)
{
    for (int i = 0; i < lanes; i++)
        if (picks[i] != i)
            return false;
    return lanes == a.type.lanes;
}

Value ll_pick(Emitter *e, Value a, Value b, const int *picks, int lanes)
{
    if (is_identity(a, picks, lanes))
        return a;
    if (lanes == 1)
        return picks[0] < a.type.lanes ? ll_lane(e, a, picks[0]) : ll_lane(e, b, picks[0] - a.type.lanes);
    LLVMValueRef *numbers = NEW_ARRAY(e->arena, LLVMValueRef, lanes);
    for (int i = 0; i < lanes; i++)
        numbers[i] = lane_number(e, picks[i]);
    LLVMValueRef first = as_vector(e, a), second = b.ref ? as_vector(e, b) : LLVMGetPoison(LLVMTypeOf(first));
    return (Value){LLVMBuildShuffleVector(e->builder, first, second, LLVMConstVector(numbers, (unsigned)lanes), ""),
                   with_lanes(a.type, lanes)};
}

Value ll_slice(Emitter *e, Value a, int first, int lanes)
{
    int *picks = NEW_ARRAY(e->arena, int, lanes);
    for (int i = 0; i < lanes; i++)
        picks[i] = first + i < a.type.lanes ? first + i : -1;
    return ll_pick(e, a, NO_VALUE, picks, lanes);
}

Value ll_concatenate(Emitter *e, const Value *parts, int count)
{
    int lanes = 0, half = 1;
    for (int i = 0; i < count; i++)
        lanes += parts[i].type.lanes;
    if (count == 1)
        return parts[0];
    if (lanes == count)
        return ll_from_lanes(e, parts, count);
    while (half * 2 < count)
        half *= 2;
    Value a = ll_concatenate(e, parts, half), b = ll_concatenate(e, parts + half, count - half);
    int widest = a.type.lanes > b.type.lanes ? a.type.lanes : b.type.lanes;
    int *picks = NEW_ARRAY(e->arena, int, lanes);
    for (int i = 0; i < lanes; i++)
        picks[i] = i < a.type.lanes ? i : i - a.type.lanes + widest;
    a = ll_slice(e, a, 0, widest);
    return ll_pick(e, a, ll_slice(e, b, 0, widest), picks, lanes);
}

Value ll_piecewise(Emitter *e, const char *name, Overload overload, Type piece, int lanes, const Value *args, int count)
{
    int pieces = (lanes + piece.lanes - 1) / piece.lanes;
    Value *results = NEW_ARRAY(e->arena, Value, pieces);
    for (int i = 0; i < pieces; i++) {
        Value operands[MOST_OPERANDS];
        for (int j = 0; j < count; j++) {
            int taken = args[j].type.lanes / lanes * piece.lanes;
            operands[j] = taken ? ll_slice(e, args[j], i * taken, taken) : args[j];
        }
        results[i] = ll_call(e, name, overload, piece, operands, count);
    }
    return ll_slice(e, ll_concatenate(e, results, pieces), 0, lanes);
}
