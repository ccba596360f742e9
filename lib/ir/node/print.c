#include "ir/module.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef struct Printer {
    Text text;
    int indent;
    Map names; /* of Symbols, and of the shared nodes of the current statement */
    int numbered;
} Printer;

static void print_expression(Printer *printer, const Node *node, bool bare);

static bool is_leaf(const Node *node)
{
    return !node->count || node->op == OP_COUNTER;
}

static void print_symbol(Printer *printer, const Node *symbol)
{
    const char *name = map_get(&printer->names, symbol);
    if (!name) {
        name = symbol_of(symbol)->name;
        if (strlen(name) == 1 && !buffer_of(symbol))
            name = arena_format(printer->text.arena, "%s%d", name, printer->numbered++);
        map_put(printer->text.arena, &printer->names, symbol, name);
    }
    text_add(&printer->text, "%s", name);
}

static void print_type(Printer *printer, Type type)
{
    text_add(&printer->text, "%s", type_name(type));
    if (type.lanes > 1)
        text_add(&printer->text, "x%d", type.lanes);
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

static void print_operands(Printer *printer, const Node *node, int first)
{
    for (int i = first; i < node->count; i++) {
        text_add(&printer->text, "%s", i > first ? ", " : "");
        print_expression(printer, node->kids[i], true);
    }
}

static void print_sum(Printer *printer, const Node *sum)
{
    for (int i = 0; i < sum->count; i += 2) {
        long long factor = sum->kids[i + 1]->value;
        text_add(&printer->text, "%s", factor < 0 ? (i ? " - " : "-") : i ? " + " : "");
        if (factor != 1 && factor != -1)
            text_add(&printer->text, "%lld * ", factor < 0 ? -factor : factor);
        print_expression(printer, sum->kids[i], false);
    }
    if (sum->value)
        text_add(&printer->text, " %c %lld", sum->value < 0 ? '-' : '+',
                 (long long)(sum->value < 0 ? -sum->value : sum->value));
}

static void print_call(Printer *printer, const Node *node)
{
    Text *text = &printer->text;
    if (node->op == OP_CAST)
        print_type(printer, node->type);
    else
        text_add(text, "%s", node->op == OP_RUNTIME ? (const char *)node->info : op_info[node->op].spelling);
    if (node->op == OP_SATURATE || node->op == OP_REINTERPRET || node->op == OP_RAMP || node->op == OP_BROADCAST) {
        text_add(text, "_");
        print_type(printer, node->type);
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
    print_expression(printer, access->kids[1], true);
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
            print_expression(printer, node->kids[0], false);
        text_add(text, node->count == 2 ? " %s " : "%s", spelling);
        print_expression(printer, node->kids[node->count - 1], false);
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
    case OP_SYMBOL: print_symbol(printer, node); break;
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
        print_expression(printer, *node, true);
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
        print_expression(printer, node->kids[0]->kids[0], false);
        text_add(text, " .. ");
        print_expression(printer, node->kids[0]->kids[1], false);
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

static void print_statement(Printer *printer, const Node *node)
{
    for (int i = 0; node->op == OP_BLOCK && i < node->count; i++)
        print_statement(printer, node->kids[i]);
    if (node->op == OP_BLOCK)
        return;
    const Node *holder = node->op == OP_FOR ? node->kids[0] : node;
    Nodes named = name_shared(printer, holder->kids, holder->count);
    print_heading(printer, node);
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

const char *print_module(Arena *arena, const Module *module)
{
    Printer printer = {.text.arena = arena, .indent = 1};
    EACH(kernel, module->kernels) {
        text_add(&printer.text, "kernel %s(", (*kernel)->name);
        EACH(parameter, (*kernel)->parameters) {
            text_add(&printer.text, "%s", parameter == (*kernel)->parameters.at ? "" : ", ");
            print_symbol(&printer, *parameter);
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
