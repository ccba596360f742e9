#include "ir/module.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef struct Printer {
    Text text;
    int indent;
    Map names; /* of Symbols, and of the shared nodes of the current statement */
    int numbered;
    bool in_full; /* the rest is only for that */
    Text declarations;
    Map namesakes; /* a name's hash -> how many Symbols have it */
    int depth;     /* of the loop around */
} Printer;

static void print_expression(Printer *printer, const Node *node, bool bare);

static bool is_leaf(const Node *node)
{
    return !node->count || node->op == OP_COUNTER;
}

static void print_type(Text *text, Type type)
{
    text_add(text, "%s", type_name(type));
    if (type.lanes > 1)
        text_add(text, "x%d", type.lanes);
}

#define FLAG(owner, member) ((owner)->member ? " " #member : "")

/* Each of the words starts with a space. */
static void print_properties(Text *text, const Text *words)
{
    if (words->length)
        text_add(text, "%s{%s}", text->chars[text->length - 1] == ' ' ? "" : " ", words->chars + 1);
}

static void add_range(Text *words, const char *name, Range range, Range usual)
{
    if (range.min != usual.min || range.max != usual.max)
        text_add(words, " %s=%lld..%lld", name, (long long)range.min, (long long)range.max);
}

static const char *symbol_name(Printer *printer, const Node *symbol);

static void add_buffer(Printer *printer, Text *words, const Buffer *buffer, const char *pointer)
{
    static const char *const memories[] = {"", " heap", " stack", " register", " gpu_shared"};
    const char *alias = map_get(&printer->names, buffer);
    if (alias) {
        text_add(words, " into=%s", alias);
        return;
    }
    map_put(words->arena, &printer->names, buffer, pointer);
    text_add(words, "%s%s%s%s%s%s%s", memories[buffer->memory], FLAG(buffer, read_only), FLAG(buffer, small),
             FLAG(buffer, exact), FLAG(buffer, per_lane), FLAG(buffer, in_warp), FLAG(buffer, padded));
    if (buffer->alignment)
        text_add(words, " alignment=%d", buffer->alignment);
    if (buffer->func && strcmp(buffer->func, pointer) != 0)
        text_add(words, " func=%s", buffer->func);
    if (buffer->streams_when)
        text_add(words, " streams_when=%s", symbol_name(printer, buffer->streams_when));
    add_range(words, "values", buffer->values, (Range){0, 0});
}

/* Returns its name, which is marked if another Symbol has it already. */
static const char *declare(Printer *printer, const Node *symbol)
{
    Text *text = &printer->declarations, words = {.arena = text->arena};
    const char *name = symbol_of(symbol)->name;
    uint64_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = hash_mix(hash, (uint64_t)*c);
    const void *key = (const void *)(uintptr_t)(hash | 1);
    uintptr_t count = (uintptr_t)map_get(&printer->namesakes, key) + 1;
    map_put(text->arena, &printer->namesakes, key, (const void *)count);
    name = count > 1 ? arena_format(text->arena, "%s'%d", name, (int)count) : name;

    const Buffer *buffer = buffer_of(symbol);
    if (buffer)
        add_buffer(printer, &words, buffer, name);
    add_range(&words, "range", symbol_of(symbol)->range, type_range(symbol->type));
    text_add(text, "%s %s: ", symbol_of(symbol)->kind == SYMBOL_VARIABLE ? "variable" : "fixed", name);
    print_type(text, buffer ? buffer->element : symbol->type);
    text_add(text, "%s", buffer ? "[]" : "");
    print_properties(text, &words);
    text_add(text, "\n");
    return name;
}

static const char *symbol_name(Printer *printer, const Node *symbol)
{
    const char *name = map_get(&printer->names, symbol);
    if (name)
        return name;
    name = printer->in_full ? declare(printer, symbol) : symbol_of(symbol)->name;
    if (!printer->in_full && strlen(name) == 1 && !buffer_of(symbol))
        name = arena_format(printer->text.arena, "%s%d", name, printer->numbered++);
    map_put(printer->text.arena, &printer->names, symbol, name);
    return name;
}

static void print_constant(Printer *printer, const Node *node)
{
    if (is_float(node->type))
        text_add(&printer->text, "%.*g%s", node->type.bits == 64 ? 17 : 9, node->real,
                 node->type.bits == 64 ? "" : "f");
    else if (node->type.kind == KIND_BOOL)
        text_add(&printer->text, node->value ? "true" : "false");
    else
        text_add(&printer->text, node->type.kind == KIND_UINT ? "%llu" : "%lld", (long long)node->value);
}

/* Whether its own text leaves its type open. */
static bool is_untyped(const Node *node)
{
    return node->op == OP_CONST || node->op == OP_SLOT || node->op == OP_RUNTIME || node->op == OP_C_CALL;
}

/* A constant is an index or a bool unless its user, or the first typed operand beside it, says otherwise. */
static bool type_follows(const Node *user, const Node *operand)
{
    if (is_const(operand) && (same_type(operand->type, TYPE_INDEX) || same_type(operand->type, TYPE_BOOL)))
        return true;
    if (user->op == OP_STORE || user->op == OP_ATOMIC || user->op == OP_LET || user->op == OP_CHECK)
        return operand == user->kids[user->count - 1] && (user->op != OP_STORE || operand != user->kids[1]);
    bool are_alike = op_is(user->op, LANEWISE) || user->op == OP_COUNTER;
    for (int i = user->op == OP_SELECT; are_alike && i < user->count; i++)
        if (!is_untyped(user->kids[i]))
            return same_type(user->kids[i]->type, operand->type);
    return user->op == OP_RAMP;
}

static void print_with_type(Printer *printer, const Node *node, bool bare)
{
    bool needs_type = printer->in_full && is_untyped(node) && !map_get(&printer->names, node);
    if (needs_type)
        print_type(&printer->text, node->type);
    text_add(&printer->text, "%s", needs_type ? "(" : "");
    print_expression(printer, node, bare);
    text_add(&printer->text, "%s", needs_type ? ")" : "");
}

static void print_operand(Printer *printer, const Node *user, int i, bool bare)
{
    (type_follows(user, user->kids[i]) ? print_expression : print_with_type)(printer, user->kids[i], bare);
}

static void print_operands(Printer *printer, const Node *node, int first)
{
    for (int i = first; i < node->count; i++) {
        text_add(&printer->text, "%s", i > first ? ", " : "");
        print_operand(printer, node, i, true);
    }
}

static void print_sum(Printer *printer, const Node *sum)
{
    for (int i = 0; i < sum->count; i += 2) {
        long long factor = sum->kids[i + 1]->value;
        text_add(&printer->text, "%s", factor < 0 ? (i ? " - " : "-") : i ? " + " : "");
        if (factor != 1 && factor != -1)
            text_add(&printer->text, "%lld * ", factor < 0 ? -factor : factor);
        print_operand(printer, sum, i, false);
    }
    if (sum->value)
        text_add(&printer->text, " %c %lld", sum->value < 0 ? '-' : '+',
                 (long long)(sum->value < 0 ? -sum->value : sum->value));
}

static void print_call(Printer *printer, const Node *node)
{
    Text *text = &printer->text;
    if (node->op == OP_CAST)
        print_type(text, node->type);
    else
        text_add(text, "%s", node->op == OP_RUNTIME ? (const char *)node->info : op_info[node->op].spelling);
    if (node->op == OP_SATURATE || node->op == OP_REINTERPRET || node->op == OP_RAMP || node->op == OP_BROADCAST ||
        (node->op == OP_REDUCE && node->type.lanes > 1)) {
        text_add(text, "_");
        print_type(text, node->type);
    }
    text_add(text, "(%s",
             node->op == OP_REDUCE ? arena_format(text->arena, "%s, ", op_info[node->value].spelling) : "");
    print_operands(printer, node, 0);
    for (int lane = 0; node->op == OP_SHUFFLE && lane < node->type.lanes; lane++)
        text_add(text, "%s%d", lane ? " " : "; ", shuffle_picks(node)[lane]);
    text_add(text, ")");
}

static void print_access(Printer *printer, const Node *access)
{
    print_expression(printer, access->kids[0], true);
    text_add(&printer->text, "[");
    print_operand(printer, access, 1, true);
    text_add(&printer->text, "]");
}

static void print_operation(Printer *printer, const Node *node, bool bare)
{
    Text *text = &printer->text;
    const char *spelling = op_info[node->op].spelling;
    if (isalpha((unsigned char)*spelling) && node->op != OP_SUM) {
        print_call(printer, node);
        return;
    }
    text_add(text, "%s", bare ? "" : "(");
    if (node->op == OP_SUM) {
        print_sum(printer, node);
    } else {
        if (node->count == 2)
            print_operand(printer, node, 0, false);
        text_add(text, node->count == 2 ? " %s " : "%s", spelling);
        print_operand(printer, node, node->count - 1, false);
    }
    text_add(text, "%s", bare ? "" : ")");
}

static void print_expression(Printer *printer, const Node *node, bool bare)
{
    Text *text = &printer->text;
    const char *name = is_leaf(node) ? NULL : map_get(&printer->names, node);
    switch (name ? OP_COUNT : node->op) {
    case OP_COUNT: text_add(text, "%s", name); break;
    case OP_CONST: print_constant(printer, node); break;
    case OP_STRING: text_add_quoted(text, node->info); break;
    case OP_SYMBOL: text_add(text, "%s", symbol_name(printer, node)); break;
    case OP_COUNTER: text_add(text, "%s.%s", loop_of(node)->func, loop_of(node)->name); break;
    case OP_BLOCK_ID:
    case OP_THREAD_ID:
    case OP_SLOT: text_add(text, "%s[%lld]", op_info[node->op].spelling, (long long)node->value); break;
    case OP_FUNCTION: text_add(text, "%s", ((const Function *)node->info)->name); break;
    case OP_LOAD: print_access(printer, node); break;
    default: print_operation(printer, node, bare);
    }
}

static void start_line(Printer *printer, const char *start)
{
    text_add(&printer->text, "%*s%s", 2 * printer->indent, "", start);
}

static void count_uses(Printer *printer, const Node *node, Map *uses, Nodes *order)
{
    Arena *arena = printer->text.arena;
    if (is_leaf(node))
        return;
    bool again = map_get(uses, node);
    map_put(arena, uses, node, again ? (const void *)uses : node);
    for (int i = 0; !again && i < node->count; i++)
        count_uses(printer, node->kids[i], uses, order);
    if (!again)
        PUSH(arena, *order, node);
}

/* Returns the nodes that it has named. */
static Nodes name_shared(Printer *printer, const Node *const *roots, int count)
{
    Arena *arena = printer->text.arena;
    Map uses = {0};
    Nodes order = {0}, named = {0};
    for (int i = 0; i < count; i++)
        if (roots[i]->type.kind != KIND_VOID)
            count_uses(printer, roots[i], &uses, &order);
    EACH(node, order) {
        if (map_get(&uses, *node) != &uses)
            continue;
        const char *name = arena_format(arena, "_%d", printer->numbered++);
        start_line(printer, arena_format(arena, "let %s = ", name));
        print_with_type(printer, *node, true);
        text_add(&printer->text, "\n");
        map_put(arena, &printer->names, *node, name);
        PUSH(arena, named, *node);
    }
    return named;
}

static void print_heading(Printer *printer, const Node *node)
{
    static const char *const loops[] = {"for ",    "parallel ", "vectorized ", "unrolled ",
                                        "blocks ", "threads ",  "lanes "};
    static const char *const branches[] = {"if ", "if usually ", "if rarely "};
    Text *text = &printer->text;
    if (node->op == OP_FOR) {
        start_line(printer, loops[loop_of(node)->kind]);
        print_expression(printer, node->kids[0], true);
        text_add(text, " in ");
        print_operand(printer, node->kids[0], 0, false);
        text_add(text, " .. ");
        print_operand(printer, node->kids[0], 1, false);
    } else if (node->op == OP_LET) {
        start_line(printer, "let ");
        print_expression(printer, node->kids[0], true);
        text_add(text, " = ");
        print_expression(printer, node->kids[1], true);
    } else if (node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_ALLOCATE) {
        start_line(printer, node->op == OP_ATOMIC     ? "atomic "
                            : node->op == OP_ALLOCATE ? "allocate "
                            : node->value             ? "stream "
                                                      : "");
        print_access(printer, node);
        if (node->op != OP_ALLOCATE) {
            text_add(text, " = ");
            print_operands(printer, node, 2);
        }
    } else {
        start_line(printer, node->op == OP_IF ? branches[node->value]
                                              : arena_format(text->arena, "%s ", op_info[node->op].spelling));
        if (node->op == OP_KERNEL || node->op == OP_BARRIER)
            print_operands(printer, node, 1);
        else if (node->kids[0]->type.kind != KIND_VOID)
            print_expression(printer, node->kids[0], true);
        else
            text_add(text, "%s", (const char *)node->info);
    }
}

/* A loop's depth and length are left out where they are what one would guess. */
static void print_statement_properties(Printer *printer, const Node *node)
{
    Text words = {.arena = printer->text.arena};
    const Loop *loop = node->op == OP_FOR || node->op == OP_KERNEL ? loop_of(node) : NULL;
    if (node->op == OP_BARRIER)
        text_add(&words, " fences=%d", (int)node->value);
    if (node->op == OP_KERNEL)
        text_add(&words, " func=%s", loop->func);
    if (loop) {
        text_add(&words, "%s%s%s%s%s", FLAG(loop, on_device), FLAG(loop, never_partition), FLAG(loop, is_reduction),
                 FLAG(loop, any_order), FLAG(loop, lanes_collide));
        if ((loop->kind == LOOP_VECTORIZED || loop->kind == LOOP_UNROLLED) && node->op == OP_FOR &&
            !is_value(node->kids[0]->kids[1], loop->most - 1))
            text_add(&words, " most=%d", loop->most);
        if (loop->axis)
            text_add(&words, " axis=%d", loop->axis);
        if (loop->depth != printer->depth + 1)
            text_add(&words, " depth=%d", loop->depth);
        printer->depth = node->op == OP_FOR ? loop->depth : printer->depth;
    }
    print_properties(&printer->text, &words);
}

static void print_statement(Printer *printer, const Node *node)
{
    for (int i = 0; node->op == OP_BLOCK && i < node->count; i++)
        print_statement(printer, node->kids[i]);
    if (node->op == OP_BLOCK)
        return;
    const Node *holder = node->op == OP_FOR ? node->kids[0] : node;
    Nodes named = name_shared(printer, holder->kids, holder->count);
    int depth = printer->depth;
    print_heading(printer, node);
    if (printer->in_full)
        print_statement_properties(printer, node);
    EACH(shared, named)
        map_put(printer->text.arena, &printer->names, *shared, NULL);
    int bodies = 0;
    for (int i = 0; i < node->count; i++) {
        const Node *body = node->kids[i];
        if (body->type.kind != KIND_VOID || (bodies && body->op == OP_BLOCK && !body->count))
            continue;
        if (bodies++)
            start_line(printer, node->op == OP_IF ? "else" : "beside");
        text_add(&printer->text, ":\n");
        printer->indent++;
        print_statement(printer, body);
        printer->indent--;
    }
    text_add(&printer->text, "%s", bodies ? "" : "\n");
    printer->depth = depth;
}

const char *print_node(Arena *arena, const Node *node)
{
    Printer printer = {.text.arena = arena};
    if (node->type.kind == KIND_VOID) {
        print_statement(&printer, node);
    } else {
        name_shared(&printer, &node, 1);
        print_expression(&printer, node, true);
    }
    return text_string(&printer.text);
}

const char *print_in_full(Arena *arena, const Node *statement)
{
    Printer printer = {.text.arena = arena, .in_full = true, .declarations.arena = arena};
    print_statement(&printer, statement);
    return arena_format(arena, "%s%s", text_string(&printer.declarations), text_string(&printer.text));
}

const char *print_module(Arena *arena, const Module *module)
{
    Printer printer = {.text.arena = arena, .indent = 1};
    EACH(kernel, module->kernels) {
        text_add(&printer.text, "kernel %s(", (*kernel)->name);
        EACH(parameter, (*kernel)->parameters) {
            text_add(&printer.text, "%s", parameter == (*kernel)->parameters.at ? "" : ", ");
            print_expression(&printer, *parameter, true);
        }
        text_add(&printer.text, "):\n");
        print_statement(&printer, (*kernel)->body);
        text_add(&printer.text, "\n");
    }
    EACH(function, module->functions) {
        text_add(&printer.text, "%sfunction %s:\n", function == module->functions.at ? "" : "\n", (*function)->name);
        print_statement(&printer, (*function)->body);
    }
    return text_string(&printer.text);
}
