/* Statements, calls and the loading of code, in the LLVM back end. */
#include "targets/lab.h"

#include <string.h>

static const Node *out;
static int64_t results[16];
static const wf_rt_slot slots[] = {{.pointer = results}};

static void begin(void)
{
    lab_begin("host");
    out = lab_pointer((Buffer){.name = "out", .element = I64});
}

TestSuite(statements, .init = begin, .fini = lab_end);

static const Node *variable(Type type)
{
    return node_symbol(&lab.ir, type, (Symbol){.name = "v", .kind = SYMBOL_VARIABLE});
}

static const Node *put(int at, const Node *value)
{
    return STATEMENT(STORE, out, lab_int(at), lab_cast(I64, value));
}

static const Node *get(int at)
{
    return NODE(LOAD, I64, out, lab_int(at));
}

static const Node *add_to(int at, const Node *value)
{
    return put(at, lab_op(OP_ADD, get(at), value));
}

static int32_t run(const Node *body)
{
    return lab_run(STATEMENT(BLOCK, lab_slot(out, 0), body), NULL, slots);
}

#define EXPECT_RESULTS(...) cr_expect_arr_eq(results, ((int64_t[]){__VA_ARGS__}), sizeof((int64_t[]){__VA_ARGS__}))

Test(statements, loops_include_their_last_and_may_be_empty)
{
    const Node *i = lab_counter(0, lab_int(-2), lab_int(4)), *j = lab_counter(1, lab_int(1), i);
    const Node *square = lab_op(OP_MUL, i, i);
    run(STATEMENT(BLOCK, lab_for(i, STATEMENT(BLOCK, add_to(0, square), lab_for(j, add_to(1, j)))),
                  lab_for(i, add_to(2, square))));
    EXPECT_RESULTS(35, 20, 35);
}

Test(statements, values_do_not_outlive_a_binding_or_a_store)
{
    const Node *v = variable(I64), *twice = lab_with(OP_MUL, v, 2), *yes = lab_with(OP_EQ, get(9), 0);
    run(STATEMENT(BLOCK, STATEMENT(LET, v, lab_int(1)), put(0, twice), STATEMENT(LET, v, get(0)), put(1, twice),
                  lab_if(yes, BRANCH_EITHER, STATEMENT(BLOCK, STATEMENT(LET, v, lab_int(7)), put(2, twice))),
                  put(3, twice), add_to(4, v), add_to(4, v)));
    EXPECT_RESULTS(2, 4, 14, 4, 4);
}

Test(statements, a_check_returns_its_status)
{
    const Node *values = NODE(SLOTS, TYPE_POINTER, lab_cast(I8, lab_int(-3)), node_bool(&lab.ir, true));
    const Node *failure = node_make(&lab.ir, OP_RUNTIME, I32, 0, "fail",
                                    KIDS(lab_int(WF_ERROR_REQUIRE), node_string(&lab.ir, "%g and %b"), values));
    const Node *pass = STATEMENT(CHECK, lab_cast(I32, get(9)));
    cr_expect_eq(run(STATEMENT(BLOCK, pass, put(0, lab_int(1)), STATEMENT(CHECK, failure), put(1, lab_int(1)))),
                 WF_ERROR_REQUIRE);
    cr_expect_str_eq(wf_last_error(), "-3 and true");
    EXPECT_RESULTS(1, 0);
}

static const Node *atomic(int at, Op op, const Node *operand, bool old_first)
{
    const Node *old = variable(I64);
    return STATEMENT(ATOMIC, out, lab_int(at), old, old_first ? lab_op(op, old, operand) : lab_op(op, operand, old));
}

Test(statements, atomics_in_a_parallel_loop)
{
    enum { COUNT = 100000 };
    const Node *i = variable(I64), *step = variable(I16), *real = variable(TYPE_FLOAT(64));
    const Node *updates = STATEMENT(
        BLOCK, lab_slot(out, 0), lab_slot(step, 1), atomic(0, OP_ADD, i, false), atomic(1, OP_MAX, i, true),
        atomic(2, OP_SUB, lab_cast(I64, step), true), atomic(3, OP_SATURATING_ADD, lab_int(2), true),
        atomic(4, OP_SUB, lab_int(5), false), STATEMENT(ATOMIC, out, lab_int(5), real, lab_with(OP_ADD, real, 1)));
    const Function body = {.name = "body", .index = i, .body = updates};
    const Node *captured = NODE(SLOTS, TYPE_POINTER, out, node_int(&lab.ir, I16, -3));
    const Node *function = node_make(&lab.ir, OP_FUNCTION, TYPE_POINTER, 0, &body, NULL, 0);
    const Node *loop = node_make(&lab.ir, OP_RUNTIME, I32, 0, "parallel_for", KIDS(function, captured, lab_int(COUNT)));
    cr_expect_eq(lab_run(STATEMENT(BLOCK, lab_slot(out, 0), STATEMENT(CHECK, loop)), &body, slots), 0);
    EXPECT_RESULTS((int64_t)COUNT * (COUNT - 1) / 2, COUNT - 1, 3 * COUNT, 2 * COUNT, 0,
                   (int64_t)float_to_bits(real->type, COUNT));
}

/* Sums the counter's multiples in a tile on the stack, whose first element is at `first`. */
static const Node *accumulate(const Node *tile, const Node *first)
{
    const Node *i = lab_counter(0, lab_int(1), lab_with(OP_ADD, get(9), 10)), *lanes = lab_ramp(first, 1, 4);
    const Node *sums = NODE(LOAD, lanes->type, tile, lanes);
    const Node *step = STATEMENT(STORE, tile, lanes, lab_op(OP_ADD, sums, NODE(RAMP, lanes->type, i, i)));
    const Node *body = STATEMENT(BLOCK, STATEMENT(STORE, tile, lanes, node_int(&lab.ir, lanes->type, 1)),
                                 lab_for(i, step), STATEMENT(STORE, out, lab_ramp(first, 1, 4), sums));
    return STATEMENT(ALLOCATE, tile, lab_int(8), body);
}

Test(statements, stack_memory_with_constant_indices_becomes_registers)
{
    const Node *tile = lab_pointer((Buffer){.name = "tile", .element = I64, .padded = true});
    const Node *constant = accumulate(tile, lab_int(0)), *varying = accumulate(tile, lab_with(OP_ADD, get(9), 4));
    run(STATEMENT(BLOCK, constant, varying));
    EXPECT_RESULTS(56, 111, 166, 221, 56, 111, 166, 221);

    const Function entry = {.name = "entry", .body = STATEMENT(BLOCK, lab_slot(out, 0), constant)}, *only = &entry;
    const char *source = llvm_backend.source(&lab.ir, &(Module){.functions = {.at = &only, .count = 1}}, &lab.target);
    cr_expect(strstr(source, "phi <4 x i64>") && !strstr(source, "load <4 x i64>") &&
                  !strstr(source, "call void @llvm.memset"),
              "%s", source);
}

Test(statements, addresses_and_prefetches)
{
    const Node *third = NODE(ADDRESS, TYPE_POINTER, out, lab_int(3));
    const Node *far = NODE(ADDRESS, TYPE_POINTER, out, lab_int((int64_t)1 << 40));
    run(STATEMENT(BLOCK, STATEMENT(PREFETCH, far), put(0, third)));
    EXPECT_RESULTS((int64_t)(intptr_t)&results[3]);
}

static int16_t mix(int8_t a, bool negate, float b)
{
    return (int16_t)((negate ? -a : a) + (int)b);
}

static int16_t seven(void)
{
    return 7;
}

Test(statements, c_functions_are_called_for_each_lane_even_if_they_share_a_name)
{
    const CFunction first = {"same", (void (*)(void))mix}, second = {"same", (void (*)(void))seven};
    const Node *lanes = lab_ramp(lab_int(0), 1, 3), *a = lab_cast(I8, lab_ramp(lab_int(254), 3, 3));
    const Node *mixed = node_make(&lab.ir, OP_C_CALL, with_lanes(I16, 3), 0, &first,
                                  KIDS(a, lab_with(OP_EQ, lanes, 2), node_float(&lab.ir, with_lanes(F32, 3), 100)));
    run(STATEMENT(BLOCK, STATEMENT(STORE, out, lanes, lab_cast(I64, mixed)),
                  put(3, node_make(&lab.ir, OP_C_CALL, I16, 0, &second, NULL, 0))));
    EXPECT_RESULTS(98, 101, 96, 7);
}

Test(statements, a_faulty_module_is_an_error)
{
    const Function entry = {.name = "entry", .body = put(0, lab_int(1))}, *only = &entry;
    const Error *error = lab_link(&(Module){.functions = {.at = &only, .count = 1}}, &(Code){0});
    cr_assert_not_null(error);
    cr_expect_eq(error->status, WF_ERROR_INTERNAL);
    cr_expect_str_eq(error->message, "'out' is used where it has no value");
}

Test(statements, warming_up_leaves_the_back_end_usable)
{
    llvm_backend.warm_up(&lab.ir.arena);
    run(put(0, lab_int(5)));
    EXPECT_RESULTS(5);
}
