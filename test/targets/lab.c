#include "targets/lab.h"

#include "ir/scalar.h"
#include "runtime/run.h"
#include "support/stack.h"
#include "targets/printed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 1 << 16, CASES_IN_FUNCTION = 16, UNTOUCHED = 0x5A };

Lab lab;

const Node *lab_op(Op op, const Node *a, const Node *b)
{
    bool compares = op == OP_EQ || op == OP_NE || op == OP_LT || op == OP_LE;
    bool drops_sign = (op == OP_ABS || op == OP_ABSD) && is_integer(a->type);
    Type type = compares ? with_kind(a->type, KIND_BOOL) : drops_sign ? with_kind(a->type, KIND_UINT) : a->type;
    return node_make(&lab.ir, op, type, 0, NULL, (const Node *[]){a, b}, op_info[op].operands);
}

const Node *lab_with(Op op, const Node *a, int64_t constant)
{
    return lab_op(op, a, node_int(&lab.ir, a->type, constant));
}

const Node *lab_cast(Type type, const Node *a)
{
    return NODE(CAST, with_lanes(type, a->type.lanes), a);
}

const Node *lab_int(int64_t value)
{
    return node_int(&lab.ir, I64, value);
}

const Node *lab_ramp(const Node *first, int64_t step, int lanes)
{
    return lanes == 1 ? first : NODE(RAMP, with_lanes(first->type, lanes), first, node_int(&lab.ir, first->type, step));
}

const Node *lab_spread(const Node *scalar, int lanes)
{
    return lanes == 1 ? scalar : NODE(BROADCAST, with_lanes(scalar->type, lanes), scalar);
}

const Node *lab_pointer(Buffer buffer)
{
    const Buffer *kept = arena_copy(&lab.ir.arena, &buffer, 1, sizeof buffer);
    return node_symbol(&lab.ir, TYPE_POINTER, (Symbol){.name = buffer.name, .kind = SYMBOL_VARIABLE, .buffer = kept});
}

const Node *lab_slot(const Node *symbol, int number)
{
    return STATEMENT(LET, symbol, node_make(&lab.ir, OP_SLOT, symbol->type, number, NULL, NULL, 0));
}

const Node *lab_counter(int depth, const Node *first, const Node *last)
{
    const Loop *loop = arena_copy(&lab.ir.arena, &(Loop){.func = "lab", .name = "i", .depth = depth}, 1, sizeof(Loop));
    return node_make(&lab.ir, OP_COUNTER, I64, 0, loop, KIDS(first, last));
}

const Node *lab_for(const Node *counter, const Node *body)
{
    return node_make(&lab.ir, OP_FOR, TYPE_VOID, 0, counter->info, KIDS(counter, body));
}

static const Node *block(Nodes statements)
{
    return node_make(&lab.ir, OP_BLOCK, TYPE_VOID, 0, NULL, statements.at, statements.count);
}

const Node *lab_if(const Node *condition, Branch odds, const Node *then)
{
    return node_make(&lab.ir, OP_IF, TYPE_VOID, odds, NULL, KIDS(condition, then, block((Nodes){0})));
}

const Node *lab_load(Type type, const Node *index)
{
    return node_make(&lab.ir, OP_LOAD, with_lanes(type, index->type.lanes), 0, NULL,
                     KIDS(lab.inputs[type_to_public(type)], index));
}

const Node *lab_input(Type type, int lanes, int which)
{
    const Node *first = lab_with(OP_ADD, lab_with(OP_MUL, lab.round, 2 * which + 1), 3 * which);
    return lab_load(type, lab_ramp(first, 1, lanes));
}

void lab_store(const Node *index, const Node *value, StoreMode mode)
{
    const Node *kids[] = {lab_pointer((Buffer){.name = "out", .element = with_lanes(value->type, 1)}), index, value};
    PUSH(&lab.ir.arena, lab.stores, node_make(&lab.ir, OP_STORE, TYPE_VOID, mode, NULL, kids, COUNT_OF(kids)));
}

void lab_case(const Node *value)
{
    int lanes = value->type.lanes;
    lab_store(lab_ramp(lab_with(OP_MUL, lab.round, lanes), 1, lanes), value, STORE_PLAIN);
}

/* Mostly values at or next to the places where operations change their behaviour. */
static Scalar awkward_value(Type type, uint64_t seed)
{
    static const double reals[] = {
        0,      -0.0,    0.5,    -1.5,   2.5,    255.5,    65504,     65520, 1 + 0x1p-11 + 0x1p-40, 3e-8, 0x1p-14,
        0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, INFINITY, -INFINITY, NAN};
    uint64_t bits = hash_mix(hash_mix(1, seed), seed), choice = hash_mix(bits, 1);
    if (is_float(type) && choice % 4 == 0)
        return (Scalar)bits;
    if (is_float(type))
        return (Scalar)float_to_bits(type, choice % 4 == 1 ? reals[bits % COUNT_OF(reals)]
                                                           : ldexp((int32_t)bits, -(int)(choice / 4 % 32)));
    uint64_t top = (uint64_t)1 << (type_bytes(type) * 8 - 1), near = bits % 3 - 1;
    const uint64_t integers[] = {
        bits, bits, near, top + near, bits % 70, ((uint64_t)1 << bits / 4 % 64) + near, -(bits % 300), 0};
    return (Scalar)integers[choice % COUNT_OF(integers)];
}

static size_t input_bytes(Type type)
{
    return (size_t)LAB_ELEMENTS * (size_t)type_bytes(type);
}

static void expect_none(const Error *error)
{
    cr_assert_null(error, "%s", lab.ir.arena.error.message);
}

static void parse_target(void *name)
{
    lab.target = target_parse(&lab.ir.arena, name);
}

void lab_begin(const char *target)
{
    expect_none(arena_attempt(&lab.ir.arena, WALK_NOTHING, parse_target, (void *)target));
    lab.target.features |= FEATURE_VERIFY;
    lab.round = lab_counter(0, lab_int(0), lab_int(LAB_ROUNDS - 1));
    EACH_TYPE(type) {
        char *pages = mmap(NULL, input_bytes(type) + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        char *data = lab.data[type_to_public(type)] = pages + GUARD_BYTES;
        cr_assert_eq(mprotect(data, input_bytes(type), PROT_READ | PROT_WRITE), 0);
        for (int i = 0; i < LAB_ELEMENTS; i++)
            memcpy(data + i * type_bytes(type), &(Scalar){awkward_value(type, (uint64_t)i)}, (size_t)type_bytes(type));
        lab.inputs[type_to_public(type)] = lab_pointer((Buffer){.name = "in", .element = type, .read_only = true});
    }
}

void lab_end(void)
{
    EACH_TYPE(type)
        munmap((char *)lab.data[type_to_public(type)] - GUARD_BYTES, input_bytes(type) + 2 * GUARD_BYTES);
    arena_free(&lab.ir.arena);
    lab = (Lab){0};
}

static const Function *function(const char *name, const Node *body)
{
    return arena_copy(&lab.ir.arena, &(Function){.name = name, .body = body}, 1, sizeof(Function));
}

/* The slots are the inputs, and then the output of each case. */
static const Node *loop_of_cases(int first, int count)
{
    Nodes lets = {0};
    EACH_TYPE(type)
        PUSH(&lab.ir.arena, lets, lab_slot(lab.inputs[type_to_public(type)], (int)type_to_public(type)));
    for (int i = first; i < first + count; i++)
        PUSH(&lab.ir.arena, lets, lab_slot(lab.stores.at[i]->kids[0], LAB_TYPES + i));
    const Node *stores = block((Nodes){.at = lab.stores.at + first, .count = count});
    if (lab.cold)
        stores = lab_if(lab_with(OP_NE, lab.round, -1), BRANCH_RARELY, stores);
    return STATEMENT(BLOCK, block(lets), lab_for(lab.round, stores));
}

typedef struct Request {
    const Module *module;
    Code *code;
    LabPrinter *hook;
    const char *text;
} Request;

static void load(void *state)
{
    const Request *request = state;
    Pieces objects = llvm_backend.compile(&lab.ir.arena, request->module, &lab.target);
    *request->code = llvm_backend.link(&lab.ir.arena, &objects);
}

const Error *lab_link(const Module *module, Code *code)
{
    return arena_attempt(&lab.ir.arena, WALK_NOTHING, load, &(Request){module, .code = code});
}

static int32_t run_module(const Module *module, const wf_rt_slot *slots)
{
    static wf_rt_run run;
    Code code = {0};
    expect_none(lab_link(module, &code));
    wf_rt_run_begin(&run, &run);
    int32_t status = code.entry(&run, slots, 0);
    wf_rt_run_end(&run, status);
    llvm_backend.unload(code);
    return status;
}

int32_t lab_run(const Node *body, const Function *other, const wf_rt_slot *slots)
{
    const Function *functions[] = {other, function("entry", body)};
    return run_module(&(Module){.functions = {.at = functions + !other, .count = other ? 2 : 1}}, slots);
}

static void print(void *state)
{
    Request *request = state;
    request->text = request->hook(&lab.ir, request->module, &lab.target);
}

const char *lab_print(LabPrinter *hook, const Module *module)
{
    Request request = {module, .hook = hook};
    expect_none(arena_attempt(&lab.ir.arena, WALK_NOTHING, print, &request));
    return request.text;
}

const char *lab_listing(LabPrinter *hook)
{
    const Function *entry = function("entry", loop_of_cases(0, lab.stores.count));
    lab.stores.count = 0;
    return lab_print(hook, &(Module){.functions = {.at = &entry, .count = 1}});
}

static Scalar expected(const Node *node, int64_t round, int lane);

static Scalar apply(Op op, Type type, Scalar a, Scalar b)
{
    const Node *zero = node_int(&lab.ir, with_lanes(type, 1), 0);
    return evaluate_op(&lab.ir.arena, lab_op(op, zero, zero), (Scalar[MAX_OPERANDS]){a, b});
}

static Scalar expected_shuffle(const Node *node, int64_t round, int lane)
{
    int pick = shuffle_picks(node)[lane], kid = 0;
    for (; pick >= node->kids[kid]->type.lanes; kid++)
        pick -= node->kids[kid]->type.lanes;
    return expected(node->kids[kid], round, pick);
}

static Scalar expected_reduction(const Node *node, int64_t round, int lane)
{
    int run = node->kids[0]->type.lanes / node->type.lanes;
    Scalar total = expected(node->kids[0], round, lane * run);
    for (int i = 1; i < run; i++)
        total = apply((Op)node->value, node->type, total, expected(node->kids[0], round, lane * run + i));
    return total;
}

static Scalar expected(const Node *node, int64_t round, int lane)
{
    Type type = node->type;
    switch (node->op) {
    case OP_CONST: return is_float(type) ? (Scalar)float_to_bits(type, node->real) : node->value;
    case OP_COUNTER: return round;
    case OP_SHUFFLE: return expected_shuffle(node, round, lane);
    case OP_REDUCE: return expected_reduction(node, round, lane);
    case OP_SELECT: return expected(node->kids[expected(node->kids[0], round, lane) ? 1 : 2], round, lane);
    default: break;
    }
    Scalar operands[MAX_OPERANDS] = {0};
    for (int i = node->op == OP_LOAD; i < node->count; i++)
        operands[i] = expected(node->kids[i], round, node->kids[i]->type.lanes == 1 ? 0 : lane);
    switch (node->op) {
    case OP_BROADCAST: return operands[0];
    case OP_RAMP: return wrap_to_type(type, (uint64_t)operands[0] + (uint64_t)operands[1] * (uint64_t)lane);
    case OP_LOAD: return scalar_load(type, (char *)lab.data[type_to_public(type)] + operands[1] * type_bytes(type));
    default: return evaluate_op(&lab.ir.arena, node, operands);
    }
}

static bool agree(Type type, Scalar a, Scalar b)
{
    return a == b ||
           (is_float(type) && isnan(float_from_bits(type, (uint64_t)a)) && isnan(float_from_bits(type, (uint64_t)b)));
}

static int output_elements(const Node *store)
{
    return (int)store->kids[1]->range.max + 2;
}

static size_t output_bytes(const Node *store)
{
    return (size_t)output_elements(store) * (size_t)type_bytes(store->kids[2]->type);
}

static char *new_output(const Node *store)
{
    size_t bytes = output_bytes(store);
    return memset(arena_alloc(&lab.ir.arena, bytes, 1), UNTOUCHED, bytes);
}

static void compare(const Node *store, int number, const char *got)
{
    const Node *value = store->kids[2];
    Type type = value->type, from = value->count ? value->kids[0]->type : type;
    char *wanted = new_output(store);
    for (int round = 0; round < LAB_ROUNDS; round++)
        for (int lane = 0; lane < type.lanes; lane++)
            scalar_store(type, wanted + expected(store->kids[1], round, lane) * type_bytes(type),
                         expected(value, round, lane));
    Type stored = type.kind == KIND_BOOL ? U8 : type;
    for (int i = 0; i < output_elements(store); i++) {
        Scalar a = scalar_load(stored, got + i * type_bytes(type)),
               b = scalar_load(stored, wanted + i * type_bytes(type));
        if (agree(stored, a, b))
            continue;
        cr_expect_fail("case %d, '%s' from %s to %s x %d, features %#x: element %d is %#llx, not %#llx", number,
                       op_info[value->op].spelling, type_name(from), type_name(type), type.lanes,
                       lab.target.cpu->cpu_features, i, (long long)a, (long long)b);
        return;
    }
}

void lab_check(void)
{
    int count = lab.stores.count;
    wf_rt_slot *slots = NEW_ARRAY(&lab.ir.arena, wf_rt_slot, LAB_TYPES + count);
    Bytes *memory = NEW_ARRAY(&lab.ir.arena, Bytes, LAB_TYPES + count);
    for (int i = 0; i < LAB_TYPES + count; i++) {
        const Node *store = i < LAB_TYPES ? NULL : lab.stores.at[i - LAB_TYPES];
        slots[i].pointer = store ? new_output(store) : lab.data[i];
        memory[i].start = slots[i].pointer;
        memory[i].size = store           ? output_bytes(store)
                         : lab.inputs[i] ? input_bytes(buffer_of(lab.inputs[i])->element)
                                         : 0;
    }
    for (int first = 0; first < count; first += CASES_IN_FUNCTION) {
        const Node *body = loop_of_cases(first, (int)min64(CASES_IN_FUNCTION, count - first));
        if (lab.runner)
            lab.runner(body, memory, LAB_TYPES + count);
        else
            cr_assert_eq(lab_run(body, NULL, slots), 0);
    }
    for (int i = 0; i < count; i++)
        compare(lab.stores.at[i], i, slots[LAB_TYPES + i].pointer);
    cr_assert_gt(count, 0);
    lab.stores.count = 0;
}

static void compile_only(void)
{
    for (Nodes all = lab.stores; all.count > 0; all.count -= CASES_IN_FUNCTION) {
        int count = (int)min64(CASES_IN_FUNCTION, all.count);
        lab.stores = (Nodes){.at = all.at + all.count - count, .count = count};
        cr_expect_not_null(strstr(lab_listing(llvm_backend.assembly), "weft.entry:"));
    }
}

static void check_printed(void (*add_cases)(void))
{
    LabRunner *const runners[] = {run_with_gcc, run_with_clang, run_on_device, run_on_device};
    for (int i = 0; i < COUNT_OF(runners); i++) {
        lab_begin((const char *[]){"host", "host", "opencl", "cuda"}[i]);
        lab.runner = runners[i];
        add_cases();
        int count = lab.stores.count;
        if (count > CASES_IN_FUNCTION && !getenv("LAB_ALL_CASES")) {
            lab.stores.count = CASES_IN_FUNCTION;
            for (int k = 0; k < CASES_IN_FUNCTION; k++)
                lab.stores.at[k] =
                    lab.stores.at[(k * COUNT_OF(runners) + i) * count / (COUNT_OF(runners) * CASES_IN_FUNCTION)];
        }
        lab_check();
        lab_end();
    }
}

void lab_check_everywhere(void (*add_cases)(void))
{
    static const char *const targets[] = {"host",
                                          "x86_64-linux",
                                          "x86_64-linux-sse41",
                                          "x86_64-linux-avx2",
                                          "x86_64-linux-avx512",
                                          "aarch64-linux-dot_product"};
    Target host = {0};
    for (int i = 0; i < COUNT_OF(targets); i++) {
        lab_begin(targets[i]);
        if (lab.target.cpu != host.cpu) {
            add_cases();
            if (target_runs_here(&lab.target))
                lab_check();
            else
                compile_only();
        }
        host = i == 0 ? lab.target : host;
        lab_end();
    }
    check_printed(add_cases);
}
