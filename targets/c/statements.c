/* Lines, scopes and statements. */
#include "targets/c/printer.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_HINT = 24, MOST_CLEARED_ELEMENTS = 128 };

void print_line(CPrinter *p, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *line = arena_vformat(p->arena, format, values);
    va_end(values);
    text_add(&p->text, "%*s%s\n", 2 * p->depth, "", line);
}

int print_open(CPrinter *p, const char *head)
{
    print_line(p, "%s%s{", head, *head ? " " : "");
    p->depth++;
    return p->scoped.count;
}

void print_close(CPrinter *p, int scope)
{
    for (; p->scoped.count > scope; p->scoped.count--)
        map_put(p->arena, &p->known, LAST(p->scoped)->node, LAST(p->scoped)->shadowed);
    p->depth--;
    print_line(p, "}");
}

const char *fresh_name(CPrinter *p, const char *hint)
{
    size_t length = hint ? strspn(hint, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") : 0;
    if (!length)
        return FORMAT(p, "t%d", p->names++);
    return FORMAT(p, "t%d_%.*s", p->names++, length < LONGEST_HINT ? (int)length : LONGEST_HINT, hint);
}

void print_pointer(CPrinter *p, const Node *symbol, const char *address)
{
    const Buffer *buffer = buffer_of(symbol);
    const char *type = p->dialect->pointer_type(p, symbol, buffer ? buffer->element : TYPE_UINT(8));
    const char *name = fresh_name(p, symbol_of(symbol)->name);
    print_line(p, "%s%s = (%s)%s;", type, name, type, address);
    print_bind(p, symbol, name);
}

static void print_let(CPrinter *p, const Node *symbol, const Node *value)
{
    const char *text = print_value(p, value);
    if (symbol->type.kind == KIND_POINTER)
        print_pointer(p, symbol, text);
    else
        print_bind(p, symbol, text);
}

static void print_scope(CPrinter *p, const char *head, const Node *body)
{
    int scope = print_open(p, head);
    print_statement(p, body);
    print_close(p, scope);
}

/* A counter that may end at its type's largest value must not step past it. */
static void print_for(CPrinter *p, const Node *counter, const Node *body)
{
    const char *first = print_value(p, counter->kids[0]), *last = print_value(p, counter->kids[1]);
    const char *type = type_text(p, counter->type), *name = fresh_name(p, loop_of(counter)->name);
    bool may_overflow = counter->type.bits < 64 && counter->kids[1]->range.max >= type_range(counter->type).max;
    const char *from = may_overflow ? "0" : first;
    if (may_overflow)
        last = print_temporary(p, counter->type, FORMAT(p, "%s <= %s ? %s - %s : -1", first, last, last, first));
    int scope = print_open(p, FORMAT(p, "for (%s %s = %s; %s <= %s; %s++)", type, name, from, name, last, name));
    print_bind(p, counter, may_overflow ? print_temporary(p, counter->type, FORMAT(p, "%s + %s", first, name)) : name);
    print_statement(p, body);
    print_close(p, scope);
}

static void print_if(CPrinter *p, const Node *node)
{
    print_scope(p, FORMAT(p, "if (%s)", print_value(p, node->kids[0])), node->kids[1]);
    if (!is_nothing(node->kids[2]))
        print_scope(p, "else", node->kids[2]);
}

void print_store(CPrinter *p, const Node *node)
{
    const char *value = print_value(p, node->kids[2]);
    const char *element = print_element(p, node->kids[0], node->kids[2]->type, node->kids[1]);
    print_line(p, "%s = %s;", element, value);
}

/* Small arrays may become registers, and compilers give an unset register no one value. */
static void print_allocate(CPrinter *p, const Node *node)
{
    const Buffer *buffer = buffer_of(node->kids[0]);
    int64_t count = max64(node->kids[1]->value, 1);
    int64_t padding = buffer->padded ? BUFFER_PADDING / type_bytes(buffer->element) : 0;
    int scope = print_open(p, "");
    const char *name = fresh_name(p, buffer->name);
    print_line(p, "%s %s[%" PRId64 "] __attribute__((aligned(%d)))%s;", type_text(p, buffer->element), name,
               count + padding, (int)max64(buffer->alignment, type_bytes(buffer->element)),
               count <= MOST_CLEARED_ELEMENTS ? " = {0}" : "");
    print_bind(p, node->kids[0], name);
    print_statement(p, node->kids[2]);
    print_close(p, scope);
}

static const char *atomic_call(CPrinter *p, Op op, Type type, const char *const *operands)
{
    return fill_pattern(p, p->dialect->atomic(p, op, type), type, type, operands);
}

/* An element that is too narrow to swap is swapped within the little-endian word around it. */
static void print_swap_loop(CPrinter *p, const Node *node, const char *address)
{
    Ir *ir = p->ir;
    const Node *pointer = node->kids[0], *old = node->kids[2];
    Type bits = TYPE_UINT(8 * type_bytes(old->type)), word = TYPE_UINT(max64(bits.bits, p->dialect->least_atomic_bits));
    const Node *shift = node_int(ir, word, 0);
    if (word.bits > bits.bits) {
        const char *excess = print_temporary(p, word, FORMAT(p, "(uintptr_t)%s %% %d", address, type_bytes(word)));
        address = FORMAT(p, "((%s)%s - %s)", p->dialect->pointer_type(p, pointer, TYPE_UINT(8)), address, excess);
        shift = make_with(ir, OP_MUL, text_symbol(p, word, excess), 8);
    }
    address = FORMAT(p, "(%s)%s", p->dialect->pointer_type(p, pointer, word), address);
    const char *seen = print_temporary(p, word, atomic_call(p, OP_LOAD, word, &address));
    int scope = print_open(p, "for (;;)");
    p->statement++;
    const Node *whole = text_symbol(p, word, seen),
               *before = make_cast(ir, bits, make_binary(ir, OP_SHR, whole, shift));
    bool real = is_float(old->type);
    print_let(p, old, real ? make_reinterpret(ir, old->type, before) : make_cast(ir, old->type, before));
    const Node *after = real ? make_reinterpret(ir, bits, node->kids[3]) : make_cast(ir, bits, node->kids[3]);
    const Node *change = make_binary(ir, OP_SHL, make_cast(ir, word, make_binary(ir, OP_XOR, before, after)), shift);
    const char *operands[] = {address, seen, print_value(p, make_binary(ir, OP_XOR, whole, change))};
    const char *found = print_temporary(p, word, atomic_call(p, OP_STORE, word, operands));
    print_line(p, "if (%s == %s) break;", found, seen);
    print_line(p, "%s = %s;", seen, found);
    print_close(p, scope);
}

/* What one call can combine with the old value, or null. */
static const Node *atomic_operand(CPrinter *p, const Node *old, const Node *update)
{
    if (update->count != 2 || !is_integer(old->type) || old->type.bits < p->dialect->least_atomic_bits)
        return NULL;
    bool swapped = update->kids[1] == old && op_is(update->op, COMMUTES);
    const Node *operand = update->kids[!swapped];
    bool fits = update->kids[swapped] == old && !node_contains(p->arena, operand, old);
    return fits && update->op != OP_LOAD && p->dialect->atomic(p, update->op, old->type) ? operand : NULL;
}

static void print_atomic(CPrinter *p, const Node *node)
{
    const Node *old = node->kids[2], *update = node->kids[3], *operand = atomic_operand(p, old, update);
    const char *address = FORMAT(p, "&%s", print_element(p, node->kids[0], old->type, node->kids[1]));
    if (operand)
        print_line(p, "%s;", atomic_call(p, update->op, old->type, (const char *[]){address, print_value(p, operand)}));
    else
        print_swap_loop(p, node, address);
}

void print_statement(CPrinter *p, const Node *node)
{
    p->statement++;
    if (p->dialect->statement(p, node))
        return;
    switch (node->op) {
    case OP_BLOCK:
        for (int i = 0; i < node->count; i++)
            print_statement(p, node->kids[i]);
        break;
    case OP_LET: print_let(p, node->kids[0], node->kids[1]); break;
    case OP_FOR: print_for(p, node->kids[0], node->kids[1]); break;
    case OP_IF: print_if(p, node); break;
    case OP_STORE: print_store(p, node); break;
    case OP_ATOMIC: print_atomic(p, node); break;
    case OP_ALLOCATE: print_allocate(p, node); break;
    default:
        arena_fail(p->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' cannot be printed as C", op_info[node->op].spelling);
    }
}
