/* Kernels as OpenCL C 1.2. GPUs compute a lane at a time and PoCL vectorizes across threads, so vectors are taken
 * apart, except for dense loads and stores. */
#include "targets/c/printer.h"

enum { WIDEST = 16 };

typedef struct Opencl {
    CPrinter printer;
    bool uses_f64, uses_long_atomics, computes_f32, divides_f32;
    Map written;     /* the Buffers that this kernel may write */
    bool cooperates; /* its threads may read what others wrote to the device's memory */
} Opencl;

static const char *spell_type(CPrinter *p, Type type)
{
    static const char *const integers[] = {"uchar", "ushort", "uint", "ulong"};
    ((Opencl *)p)->uses_f64 |= is_float(type) && type.bits == 64;
    const char *name = !is_float(type)   ? integers[size_rank(type)] + is_signed(type)
                       : type.bits == 32 ? "float"
                                         : "double";
    return type.lanes > 1 ? FORMAT(p, "%s%d", name, type.lanes) : name;
}

static const char *constness(const Opencl *cl, const Node *pointer)
{
    return buffer_of(pointer) && !map_get(&cl->written, buffer_of(pointer)) ? "const " : "";
}

static const char *pointer_type(CPrinter *p, const Node *pointer, Type element)
{
    Memory memory = buffer_of(pointer) ? buffer_of(pointer)->memory : MEMORY_HEAP;
    if (memory == MEMORY_GPU_SHARED)
        return FORMAT(p, "local shared_%s *", type_text(p, element));
    const char *space = memory == MEMORY_STACK || memory == MEMORY_REGISTER ? "" : "global ";
    return FORMAT(p, "%s%s%s *", space, constness((Opencl *)p, pointer), type_text(p, element));
}

static const Node *lane_of(void *state, const Node *vector, const Node *lane)
{
    Ir *ir = state;
    if (vector->type.lanes == 1)
        return vector;
    if (is_const(vector) || vector->op == OP_BROADCAST || vector->op == OP_RAMP)
        return one_lane(ir, vector, lane, lane_of, ir);
    return node_shuffle(ir, &vector, 1, &(int){(int)lane->value}, 1);
}

static const Node *pick(Ir *ir, const Node *vector, int lane)
{
    return lane_of(ir, vector, node_int(ir, TYPE_INT(32), lane));
}

/* Of the piece of a dense access that starts with that many lanes to go. */
static int piece_lanes(int left)
{
    return left >= WIDEST ? WIDEST : left >= 8 ? 8 : left >= 4 ? 4 : left;
}

static const char *loaded_lane(CPrinter *p, const Node *load, int lane)
{
    int first = 0, lanes = piece_lanes(load->type.lanes);
    for (; lane >= first + lanes; lanes = piece_lanes(load->type.lanes - first))
        first += lanes;
    const Node *start = pick(p->ir, load->kids[1], first), *step = load->kids[1]->kids[1];
    const Node *index = node_make(p->ir, OP_RAMP, with_lanes(start->type, lanes), 0, NULL, KIDS(start, step));
    const Node *piece = node_make(p->ir, OP_LOAD, with_lanes(load->type, lanes), 0, NULL, KIDS(load->kids[0], index));
    return lanes == 1 ? print_value(p, piece) : FORMAT(p, "%s.s%x", print_value(p, piece), (unsigned)(lane - first));
}

static const char *print_lane(CPrinter *p, const Node *vector, int lane)
{
    Ir *ir = p->ir;
    if (vector->op == OP_SHUFFLE) {
        lane = shuffle_picks(vector)[lane];
        const Node *from = shuffle_source(vector, &lane);
        return print_value(p, pick(ir, from, lane));
    }
    const Node *simpler = vector->op == OP_REDUCE || vector->op == OP_LOAD ? printable_form(p, vector) : vector;
    if (simpler != vector)
        return print_value(p, pick(ir, simpler, lane));
    if (vector->op == OP_LOAD && is_dense_access(vector))
        return loaded_lane(p, vector, lane);
    return print_value(p, one_lane(ir, vector, node_int(ir, TYPE_INT(32), lane), lane_of, ir));
}

static const char *print_shuffle(CPrinter *p, const Node *node)
{
    const Node *from = node->kids[0];
    bool is_lane = node->count == 1 && from->type.lanes > 1;
    return is_lane ? print_lane(p, from, shuffle_picks(node)[0]) : print_lane(p, node, 0);
}

static const char *print_wide_load(CPrinter *p, const Node *node)
{
    const char *first = print_element(p, node->kids[0], node->type, node->kids[1]->kids[0]);
    return print_temporary(p, node->type, FORMAT(p, "vload%d(0, &%s)", node->type.lanes, first));
}

static const char *own_value(CPrinter *p, const Node *node)
{
    const Node *a = node->count ? node->kids[0] : node;
    switch (node->op) {
    case OP_BLOCK_ID: return print_temporary(p, node->type, FORMAT(p, "(int)get_group_id(%d)", (int)node->value));
    case OP_THREAD_ID: return print_temporary(p, node->type, FORMAT(p, "(int)get_local_id(%d)", (int)node->value));
    case OP_SHARED: return FORMAT(p, "((local char *)shared + %s)", print_value(p, a));
    case OP_ADDRESS: return FORMAT(p, "(&%s)", print_element(p, a, buffer_of(a)->element, node->kids[1]));
    case OP_SHUFFLE: return print_shuffle(p, node);
    case OP_LOAD: return node->type.lanes > 1 ? print_wide_load(p, node) : NULL;
    default: return NULL;
    }
}

/* All lanes of the operands come first, as symbols, since they may read what the statement changes. */
static const Node **print_lanes(CPrinter *p, const Node *vector, int lanes)
{
    const Node **symbols = NEW_ARRAY(p->arena, const Node *, lanes);
    for (int i = 0; i < lanes; i++)
        symbols[i] = text_symbol(p, with_lanes(vector->type, 1), print_value(p, pick(p->ir, vector, i)));
    return symbols;
}

static void print_wide_store(CPrinter *p, const Node *node)
{
    Type type = node->kids[2]->type;
    const Node **values = print_lanes(p, node->kids[2], type.lanes);
    const Node *start = node->kids[1]->kids[0];
    start = text_symbol(p, start->type, print_value(p, start));
    for (int first = 0, lanes = 0; first < type.lanes; first += lanes) {
        lanes = piece_lanes(type.lanes - first);
        Text list = {.arena = p->arena};
        for (int i = 0; i < lanes; i++)
            text_add(&list, "%s%s", i ? ", " : "", print_value(p, values[first + i]));
        const char *element = print_element(p, node->kids[0], type, start);
        if (lanes == 1)
            print_line(p, "(&%s)[%d] = %s;", element, first, list.chars);
        else
            print_line(p, "vstore%d((%s)(%s), 0, &%s + %d);", lanes, type_text(p, with_lanes(type, lanes)), list.chars,
                       element, first);
    }
}

static void print_scatter(CPrinter *p, const Node *node)
{
    int lanes = node->kids[2]->type.lanes;
    const Node **operands[4] = {0}, *kids[4] = {node->kids[0]};
    for (int k = 1; k < node->count; k++)
        operands[k] = print_lanes(p, node->kids[k], lanes);
    for (int i = 0; i < lanes; i++) {
        for (int k = 1; k < node->count; k++)
            kids[k] = operands[k][i];
        print_statement(p, node_with_kids(p->ir, node, kids));
    }
}

static void print_vector_let(CPrinter *p, const Node *symbol, const Node *value)
{
    const Node **lanes = print_lanes(p, value, value->type.lanes);
    for (int i = 0; i < value->type.lanes; i++)
        print_bind(p, pick(p->ir, symbol, i), print_value(p, lanes[i]));
}

/* Lowering makes a loop with a barrier run at least once. Testing at the end shows the driver that none can skip it. */
static void print_barrier_loop(CPrinter *p, const Node *counter, const Node *body)
{
    const char *first = print_value(p, counter->kids[0]), *last = print_value(p, counter->kids[1]);
    const char *name = fresh_name(p, loop_of(counter)->name);
    int scope = print_open(p, FORMAT(p, "for (%s %s = %s;; %s++)", type_text(p, counter->type), name, first, name));
    print_bind(p, counter, name);
    print_statement(p, body);
    print_line(p, "if (%s >= %s) break;", name, last);
    print_close(p, scope);
}

static bool own_statement(CPrinter *p, const Node *node)
{
    static const char *const fences[] = {"0", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE",
                                         "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"};
    if (node->op == OP_BARRIER)
        print_line(p, "barrier(%s);", fences[node->value & (FENCE_SHARED | FENCE_GLOBAL)]);
    else if (node->op == OP_FOR && collect_nodes(p->arena, node, OP_BARRIER).count)
        print_barrier_loop(p, node->kids[0], node->kids[1]);
    else if (node->op == OP_LET && node->kids[1]->type.lanes > 1)
        print_vector_let(p, node->kids[0], node->kids[1]);
    else if (node->op == OP_STORE && node->kids[2]->type.lanes > 1)
        (is_dense_access(node) ? print_wide_store : print_scatter)(p, node);
    else
        return node->op == OP_PREFETCH;
    return true;
}

static const char *atomic(CPrinter *p, Op op, Type type)
{
    static const char *const calls[OP_COUNT] = {
        [OP_ADD] = "add($0, $1)", [OP_SUB] = "sub($0, $1)",     [OP_MIN] = "min($0, $1)",
        [OP_MAX] = "max($0, $1)", [OP_AND] = "and($0, $1)",     [OP_OR] = "or($0, $1)",
        [OP_XOR] = "xor($0, $1)", [OP_LOAD] = "add($0, ($T)0)", [OP_STORE] = "cmpxchg($0, $1, $2)"};
    ((Opencl *)p)->uses_long_atomics |= type.bits == 64;
    return calls[op] ? FORMAT(p, "%s_%s", type.bits == 64 ? "atom" : "atomic", calls[op]) : NULL;
}

static const Dialect dialect = {
    .type = spell_type,
    .pointer_type = pointer_type,
    .patterns = {[OP_ABS] = "fabs($0)",
                 [OP_FMA] = "fma($0, $1, $2)",
                 [OP_FLOOR] = "floor($0)",
                 [OP_CEIL] = "ceil($0)",
                 [OP_ROUND] = "rint($0)",
                 [OP_TRUNC] = "trunc($0)",
                 [OP_SQRT] = "sqrt($0)",
                 [OP_POPCOUNT] = "popcount($0)",
                 [OP_LEADING_ZEROS] = "clz($0)",
                 [OP_REINTERPRET] = "as_$T($0)"},
    .from_f16 = "from_half($0)",
    .to_f16 = "to_half($0)",
    .value = own_value,
    .statement = own_statement,
    .atomic = atomic,
    .least_atomic_bits = 32,
};

/* Arithmetic on f16 is done in f32, where none of its values is subnormal. */
static void survey_floats(Opencl *cl, const Node *node)
{
    if (!op_is(node->op, LANEWISE) || node->op == OP_SELECT || node->op == OP_REINTERPRET)
        return;
    Type operand = node->kids[0]->type;
    bool narrows = node->op == OP_CAST && is_float(node->type) && node->type.bits == 32 && operand.bits == 64;
    bool divides = node->op == OP_DIV || node->op == OP_SQRT || node->op == OP_FAST_INVERSE_SQRT;
    cl->computes_f32 |= is_float(operand) && (operand.bits == 32 || narrows);
    cl->divides_f32 |= is_float(operand) && operand.bits <= 32 && divides;
}

static bool survey(void *state, const Node *node)
{
    Opencl *cl = state;
    bool lends = node->op == OP_LET && node->kids[1]->op == OP_SYMBOL;
    const Node *pointer = node->count ? node->kids[lends] : node;
    if ((lends || node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_ADDRESS) && buffer_of(pointer))
        map_add(cl->printer.arena, &cl->written, buffer_of(pointer));
    cl->cooperates |= node->op == OP_ATOMIC || (node->op == OP_BARRIER && (node->value & FENCE_GLOBAL));
    survey_floats(cl, node);
    return true;
}

/* Compilers move accesses through a restricted pointer past barriers. */
static bool is_restricted(const Opencl *cl, const Kernel *kernel, const Node *pointer)
{
    const Buffer *buffer = buffer_of(pointer);
    int sharers = 0;
    EACH(other, kernel->parameters)
        sharers += buffer_of(*other) == buffer;
    return buffer && (!map_get(&cl->written, buffer) || (sharers == 1 && !cl->cooperates));
}

/* A pointer's argument is its offset. */
static const char *argument_type(CPrinter *p, const Node *symbol)
{
    return symbol->type.kind == KIND_POINTER ? "long" : type_text(p, symbol->type);
}

static const char *kernel_head(Opencl *cl, const Kernel *kernel, bool is_packed)
{
    CPrinter *p = &cl->printer;
    const int *threads = kernel->threads;
    Text head = {.arena = p->arena};
    text_add(&head, "\nkernel ");
    if (threads[0] && threads[1] && threads[2])
        text_add(&head, "__attribute__((reqd_work_group_size(%d, %d, %d))) ", threads[0], threads[1], threads[2]);
    text_add(&head, "void %s(", kernel->name);
    for (int i = 0; i < kernel->parameters.count; i++) {
        const Node *symbol = kernel->parameters.at[i];
        if (symbol->type.kind == KIND_POINTER)
            text_add(&head, "\n    global %schar *%smemory%d,", constness(cl, symbol),
                     is_restricted(cl, kernel, symbol) ? "restrict " : "", i);
        if (!is_packed)
            text_add(&head, "\n    %s a%d,", argument_type(p, symbol), i);
    }
    text_add(&head, "%s\n    local ulong *shared)", is_packed ? "\n    global const long *restrict slots," : "");
    return head.chars;
}

static void print_kernel(Opencl *cl, const Kernel *kernel)
{
    CPrinter *p = &cl->printer;
    cl->written = (Map){0};
    cl->cooperates = false;
    p->names = 0;
    visit_nodes(p->arena, kernel->body, survey, cl);
    bool is_packed = has_packed_arguments(kernel, WF_RT_OPENCL);
    int scope = print_open(p, kernel_head(cl, kernel, is_packed));
    for (int i = 0; i < kernel->parameters.count; i++) {
        const Node *symbol = kernel->parameters.at[i];
        if (is_packed)
            print_line(p, "%s a%d = *(global const %s *)(slots + %d);", argument_type(p, symbol), i,
                       argument_type(p, symbol), i);
        if (symbol->type.kind == KIND_POINTER)
            print_pointer(p, symbol, FORMAT(p, "(memory%d + a%d)", i, i));
        else
            print_bind(p, symbol, FORMAT(p, "a%d", i));
    }
    print_statement(p, kernel->body);
    print_close(p, scope);
}

/* Shared memory holds one type after another, and PoCL's barriers are gone by the time that it reorders accesses. */
static const char prelude[] = "#pragma OPENCL FP_CONTRACT OFF\n"
                              "#define SHARED(T) typedef T __attribute__((may_alias)) shared_##T;\n"
                              "SHARED(char) SHARED(short) SHARED(int) SHARED(long) SHARED(float)\n"
                              "SHARED(uchar) SHARED(ushort) SHARED(uint) SHARED(ulong)\n"
                              "ushort to_half(float a) { ushort h; vstore_half_rte(a, 0, (half *)&h); return h; }\n"
                              "float from_half(ushort h) { return vload_half(0, (const half *)&h); }\n";
static const char f64_prelude[] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                  "SHARED(double)\n";
static const char long_atomics_prelude[] = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                                           "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";

static const char *source(Ir *ir, const Module *module, const Target *target)
{
    Arena *arena = &ir->arena;
    Opencl cl = {.printer = {.ir = ir, .arena = arena, .dialect = &dialect, .text.arena = arena}};
    EACH(kernel, module->kernels)
        print_kernel(&cl, *kernel);
    bool is_strict = target_has(target, FEATURE_STRICT_FLOAT);
    return arena_format(arena, "%s%s%s%s%s%s", is_strict && cl.divides_f32 ? WF_RT_NEEDS_EXACT_DIVISION : "",
                        is_strict && cl.computes_f32 ? WF_RT_NEEDS_SUBNORMALS : "", prelude,
                        cl.uses_f64 ? f64_prelude : "", cl.uses_long_atomics ? long_atomics_prelude : "",
                        text_string(&cl.printer.text));
}

const Backend opencl_backend = {.source = source};
