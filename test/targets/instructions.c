/* The instructions that the LLVM back end chooses, for processors that need not be here. */
#include "targets/lab.h"

#include <string.h>

static void expect(const Node *value, const char *instruction)
{
    lab_case(value);
    const char *assembly = lab_listing(llvm_backend.assembly);
    cr_expect_not_null(strstr(assembly, instruction), "no %s in:\n%s", instruction, assembly);
}

static const Node *whole(Type type, int which)
{
    return lab_input(type, target_lanes(&lab.target, type), which);
}

static const Node *pair(Op op, Type type)
{
    return lab_op(op, whole(type, 0), whole(type, 1));
}

static const Node *shifted_product(Op op, Type type, int count)
{
    const Node *a = whole(type, 0), *by = node_int(&lab.ir, with_kind(a->type, KIND_UINT), count);
    return node_make(&lab.ir, op, a->type, 0, NULL, KIDS(a, whole(type, 1), by));
}

static const Node *saturated(Type from, Type to)
{
    int lanes = target_lanes(&lab.target, to);
    return NODE(SATURATE, with_lanes(to, lanes), lab_input(from, lanes, 0));
}

static const Node *product(Type first, Type second, Type wide)
{
    return lab_op(OP_MUL, lab_cast(wide, whole(first, 0)), lab_cast(wide, whole(second, 1)));
}

static const Node *sums(const Node *terms, int run)
{
    return node_make(&lab.ir, OP_REDUCE, with_lanes(terms->type, terms->type.lanes / run), OP_ADD, NULL, &terms, 1);
}

static const Node *interleaved(Type type, int ways)
{
    const Node *parts[8];
    int picks[512], lanes = target_lanes(&lab.target, type);
    for (int i = 0; i < ways * lanes; i++) {
        parts[i % ways] = whole(type, i % ways);
        picks[i] = i % ways * lanes + i / ways;
    }
    return node_shuffle(&lab.ir, parts, ways, picks, ways * lanes);
}

static void expect_x86(const char *target)
{
    lab_begin(target);
    expect(pair(OP_SATURATING_ADD, U8), "paddusb");
    expect(pair(OP_SATURATING_SUB, I16), "psubsw");
    expect(pair(OP_ROUNDING_HALVING_ADD, U16), "pavgw");
    expect(lab_with(OP_MAX, whole(F32, 0), 0), "maxps");
    expect(pair(OP_FAST_INVERSE_SQRT, F32), "rsqrtps");
    expect(shifted_product(OP_MUL_SHIFT_RIGHT, U16, 18), "pmulhuw");
    expect(shifted_product(OP_ROUNDING_MUL_SHIFT_RIGHT, I16, 15), "pmulhrsw");
    expect(saturated(I32, U16), "packusdw");
    expect(saturated(F32, U8), "packuswb");
    expect(lab_op(OP_ADD, product(I16, I16, I32), lab_with(OP_MUL, lab_cast(I32, whole(I16, 2)), 77)), "pmaddwd");
    expect(sums(lab_with(OP_MUL, lab_cast(I16, whole(U8, 0)), -9), 2), "pmaddubsw");
    expect(sums(lab_cast(U32, pair(OP_ABSD, U8)), 8), "psadbw");
    expect(interleaved(U8, 4), "punpckhbw");
    lab_store(lab_ramp(lab.round, 1, 16), lab_input(F32, 16, 0), STORE_STREAM);
    const char *streaming = lab_listing(llvm_backend.assembly);
    cr_expect(strstr(streaming, "movnt") && strstr(streaming, "sfence"), "%s", streaming);
    lab_end();
}

Test(instructions, sse41)
{
    expect_x86("x86_64-linux-sse41");
}

Test(instructions, avx2)
{
    expect_x86("x86_64-linux-avx2");
}

Test(instructions, avx512)
{
    expect_x86("x86_64-linux-avx512");
    lab_begin("x86_64-linux-avx512");
    expect(pair(OP_ADD, U8), "zmm");
    lab_end();
}

Test(instructions, neon)
{
    lab_begin("aarch64-linux-dot_product");
    expect(pair(OP_SATURATING_ADD, U8), "uqadd");
    expect(pair(OP_ROUNDING_HALVING_ADD, U16), "urhadd");
    expect(pair(OP_HALVING_ADD, I32), "shadd");
    expect(pair(OP_ABSD, U8), "uabd");
    expect(pair(OP_FAST_INVERSE_SQRT, F32), "frsqrte");
    expect(lab_with(OP_ROUNDING_SHIFT_RIGHT, whole(U16, 0), 3), "urshr");
    expect(shifted_product(OP_ROUNDING_MUL_SHIFT_RIGHT, I32, 31), "sqrdmulh");
    expect(saturated(I32, U8), "sqxtun");
    expect(sums(product(U8, U8, U32), 4), "udot");
    expect(sums(lab_cast(I32, whole(I16, 0)), 2), "saddlp");
    expect(interleaved(U8, 3), "st3");
    expect(interleaved(U16, 8), "zip2");
    lab_end();
}

Test(instructions, neon_stores_three_narrowed_bytes_as_two_and_one)
{
    lab_begin("aarch64-linux");
    lab_case(lab_cast(U8, lab_input(I64, 3, 0)));
    const char *source = lab_listing(llvm_backend.source);
    cr_expect(strstr(source, "store <2 x i8>") && strstr(source, "store i8"), "%s", source);
    lab_end();
}
