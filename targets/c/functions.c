/* Functions, their slots and what they call. */
#include "runtime/call/features.h"
#include "targets/c/unit.h"

#include <string.h>

static bool is_new(CUnit *unit, const char *name)
{
    return map_add(unit->printer.arena, &unit->declared, node_string(unit->printer.ir, name));
}

static const char *spell_type(CPrinter *p, Type type)
{
    static const char *const integers[] = {"uint8_t", "uint16_t", "uint32_t", "uint64_t"};
    if (type.kind == KIND_POINTER)
        return "void *";
    const char *lane = integers[size_rank(type)] + is_signed(type);
    if (is_float(type))
        lane = type.bits == 32 ? "float" : "double";
    if (type.lanes == 1)
        return lane;
    const char *name = FORMAT(p, "wfc_%sx%d", type_name(type), padded_lanes(type));
    if (is_new((CUnit *)p, name))
        text_add(&((CUnit *)p)->declarations, "typedef %s %s __attribute__((vector_size(%d)));\n", lane, name,
                 padded_lanes(type) * type_bytes(type));
    return name;
}

static const char *pointer_type(CPrinter *p, const Node *pointer, Type element)
{
    (void)pointer;
    return FORMAT(p, "%s *", type_text(p, element));
}

/* Every byte that is not plain is in octal, as is '?', which could start a trigraph. */
const char *string_literal(CPrinter *p, const char *string)
{
    Text text = {.arena = p->arena};
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c == '\n')
            text_add(&text, "\\n%s", c[1] ? "\"\n\"" : "");
        else if (*c < ' ' || *c > '~' || strchr("\"\\?", *c))
            text_add(&text, "\\%03o", *c);
        else
            text_add(&text, "%c", *c);
    }
    return FORMAT(p, "\"%s\"", text_string(&text));
}

const char *linked_function(CUnit *unit, const char *symbol, const char *result, const char *parameters)
{
    CPrinter *p = &unit->printer;
    const Node *key = node_string(p->ir, FORMAT(p, "%s %s(%s)", result, symbol, parameters));
    const char *name = map_get(&unit->declared, key);
    if (name)
        return name;
    name = FORMAT(p, "wfc_%s", fresh_name(p, symbol));
    map_put(p->arena, &unit->declared, key, name);
    text_add(&unit->declarations, "extern %s %s(%s) WFC_SYMBOL(%s);\n", result, name, parameters,
             string_literal(p, symbol));
    return name;
}

const char *passed_type(CPrinter *p, Type type)
{
    return type.kind == KIND_BOOL ? "_Bool" : type_text(p, type);
}

static const char *print_call(CUnit *unit, const Node *node)
{
    CPrinter *p = &unit->printer;
    bool own = node->op == OP_RUNTIME;
    Text parameters = {.arena = p->arena}, arguments = {.arena = p->arena};
    text_add(&parameters, "%s", own ? "wf_rt_run *" : node->count ? "" : "void");
    text_add(&arguments, "%s", own ? "run" : "");
    for (int i = 0; i < node->count; i++) {
        text_add(&parameters, "%s%s", own || i ? ", " : "", passed_type(p, node->kids[i]->type));
        text_add(&arguments, "%s%s", own || i ? ", " : "", print_value(p, node->kids[i]));
    }
    const char *symbol = own ? FORMAT(p, "wf_rt_%s", (const char *)node->info) : ((const CFunction *)node->info)->name;
    EACH(thunk, unit->object->wrappers)
        if (strcmp(thunk->symbol, symbol) == 0)
            arena_fail(p->arena, NOWHERE, WF_ERROR_ARGUMENT, "%s names both a pipeline and a C function that it calls",
                       symbol);
    const char *name = linked_function(unit, symbol, passed_type(p, node->type), parameters.chars);
    return print_temporary(p, node->type, FORMAT(p, "%s(%s)", name, text_string(&arguments)));
}

static const char *print_slot(CPrinter *p, const Node *node)
{
    Type type = node->type, bits = TYPE_UINT(8 * type_bytes(type));
    if (type.kind == KIND_POINTER)
        return print_temporary(p, type, FORMAT(p, "slots[%d].pointer", (int)node->value));
    const Node *low = text_symbol(
        p, bits, print_temporary(p, bits, FORMAT(p, "(%s)slots[%d].i", type_text(p, bits), (int)node->value)));
    return print_value(p, is_float(type) ? make_reinterpret(p->ir, type, low) : make_cast(p->ir, type, low));
}

const char *print_slots(CPrinter *p, const Node *const *values, int count)
{
    Text list = {.arena = p->arena};
    for (int i = 0; i < count; i++) {
        const Node *value = values[i];
        if (is_float(value->type))
            value = node_make(p->ir, OP_REINTERPRET, TYPE_UINT(value->type.bits), 0, NULL, &value, 1);
        text_add(&list, "{.%s%s}, ", value->type.kind == KIND_POINTER ? "pointer = " : "i = (int64_t)",
                 print_value(p, value));
    }
    const char *name = fresh_name(p, "");
    print_line(p, "wf_rt_slot %s[] = {%s};", name, count ? list.chars : "{0}");
    return name;
}

/* The address may be out of bounds. */
static const char *print_address(CPrinter *p, const Node *node)
{
    const char *base = print_value(p, node->kids[0]), *index = print_value(p, node->kids[1]);
    int size = type_bytes(buffer_of(node->kids[0])->element);
    return print_temporary(p, node->type, FORMAT(p, "(void *)((uintptr_t)%s + (uintptr_t)%s * %d)", base, index, size));
}

static const char *device_code(CUnit *unit)
{
    const char *name = FORMAT(&unit->printer, "%s_device_code", unit->entry->symbol);
    if (is_new(unit, name))
        text_add(&unit->declarations, "static const char %s[] = %s;\n", name,
                 string_literal(&unit->printer, unit->entry->module.device_code));
    return name;
}

static const char *function_name(CUnit *unit, const Function *function)
{
    const Entry *entry = unit->entry;
    return function == LAST(entry->module.functions) ? entry->symbol
                                                     : FORMAT(&unit->printer, "%s_%s", entry->symbol, function->name);
}

static const char *own_value(CPrinter *p, const Node *node)
{
    CUnit *unit = (CUnit *)p;
    if (node->type.lanes > 1 || node->op == OP_SHUFFLE)
        return print_vector(p, node);
    switch (node->op) {
    case OP_STRING: return FORMAT(p, "((void *)%s)", string_literal(p, node->info));
    case OP_DEVICE_CODE: return FORMAT(p, "((void *)%s)", device_code(unit));
    case OP_EXTERN_STAGE: return FORMAT(p, "((void *)%s)", (const char *)map_get(&unit->object->stages, node->info));
    case OP_FUNCTION: return FORMAT(p, "((void *)(uintptr_t)%s)", function_name(unit, node->info));
    case OP_SLOT: return print_slot(p, node);
    case OP_SLOTS: return print_slots(p, node->kids, node->count);
    case OP_ADDRESS: return print_address(p, node);
    case OP_RUNTIME:
    case OP_C_CALL: return print_call(unit, node);
    default: return NULL;
    }
}

static void print_check(CPrinter *p, const Node *status)
{
    int scope = print_open(p, "");
    const char *text = print_value(p, status);
    print_line(p, "if (__builtin_expect(%s != 0, 0)) return %s;", text, text);
    print_close(p, scope);
}

static bool own_statement(CPrinter *p, const Node *node)
{
    if (node->op == OP_CHECK)
        print_check(p, node->kids[0]);
    else if (node->op == OP_PREFETCH)
        print_line(p, "__builtin_prefetch(%s);", print_value(p, node->kids[0]));
    else if (node->op == OP_STORE && node->kids[2]->type.lanes > 1)
        print_vector_store(p, node);
    else
        return false;
    return true;
}

static const char *atomic(CPrinter *p, Op op, Type type)
{
    static const char *const fetches[OP_COUNT] = {
        [OP_ADD] = "add", [OP_SUB] = "sub", [OP_AND] = "and", [OP_OR] = "or", [OP_XOR] = "xor"};
    (void)type;
    if (op == OP_LOAD || op == OP_STORE)
        return op == OP_LOAD ? "__atomic_load_n($0, __ATOMIC_RELAXED)" : "__sync_val_compare_and_swap($0, $1, $2)";
    return fetches[op] ? FORMAT(p, "__atomic_fetch_%s($0, $1, __ATOMIC_RELAXED)", fetches[op]) : NULL;
}

const Dialect c_dialect = {
    .type = spell_type,
    .pointer_type = pointer_type,
    .patterns = {[OP_ABS] = "__builtin_fabs$f($0)",
                 [OP_FMA] = "__builtin_fma$f($0, $1, $2)",
                 [OP_FLOOR] = "__builtin_floor$f($0)",
                 [OP_CEIL] = "__builtin_ceil$f($0)",
                 [OP_ROUND] = "__builtin_rint$f($0)",
                 [OP_TRUNC] = "__builtin_trunc$f($0)",
                 [OP_SQRT] = "__builtin_sqrt$f($0)",
                 [OP_POPCOUNT] = "($T)__builtin_popcountll(($U)$0)",
                 [OP_LEADING_ZEROS] = "($T)($0 ? __builtin_clzll(($U)$0) - 64 + $B : $B)",
                 [OP_REINTERPRET] = "WFC_BITS($A, $T, $0)"},
    .value = own_value,
    .statement = own_statement,
    .atomic = atomic,
    .least_atomic_bits = 8,
};

static const char *x86_features(CPrinter *p, const Processor *cpu)
{
    Text sets = {.arena = p->arena};
#define AFTER_COMMA(set) "," set
#define ADD_SETS(name, bit, word, names, test) text_add(&sets, "%s", cpu->cpu_features &WF_RT_##name ? (names) : "");
    WF_RT_X86_FEATURES(ADD_SETS, AFTER_COMMA)
    return sets.length ? FORMAT(p, "WFC_X86(\"%s\") ", sets.chars + 1) : "";
}

static void print_function(CUnit *unit, const Function *function)
{
    CPrinter *p = &unit->printer;
    const char *name = function_name(unit, function);
    bool exported = name == unit->entry->symbol && unit->entry->exported;
    const char *head = FORMAT(p, "%s%sint32_t %s(wf_rt_run *run, const wf_rt_slot *slots, int64_t index)",
                              x86_features(p, unit->entry->target.cpu), exported ? "" : "static ", name);
    text_add(&unit->declarations, "%s;\n", head);
    int scope = print_open(p, FORMAT(p, "\n%s", head));
    if (function->index)
        print_bind(p, function->index, "index");
    print_statement(p, function->body);
    print_line(p, "return 0;");
    print_close(p, scope);
}

void print_entry(CUnit *unit, const Entry *entry)
{
    unit->entry = entry;
    unit->dialect.patterns[OP_FMA] =
        processor_has(entry->target.cpu, NATIVE_FMA) ? c_dialect.patterns[OP_FMA] : "$0 * $1 + $2";
    EACH(function, entry->module.functions)
        print_function(unit, *function);
}
