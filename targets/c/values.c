/* Scalar expressions, each printed once for as long as its value holds, and none with undefined behaviour. */
#include "targets/c/printer.h"

#include <inttypes.h>
#include <math.h>

enum { F64_DIGITS = 53 };

const char *type_text(CPrinter *p, Type type)
{
    if (type.kind == KIND_BOOL || is_f16(type))
        type = with_lanes(TYPE_UINT(8 * type_bytes(type)), type.lanes);
    return p->dialect->type(p, type);
}

static const char *placeholder(CPrinter *p, char letter, Type result, Type operand)
{
    switch (letter) {
    case 'T': return type_text(p, result);
    case 'A': return type_text(p, operand);
    case 'U': return type_text(p, with_kind(operand, KIND_UINT));
    case 'W': return type_text(p, TYPE_UINT(operand.bits > 32 ? 64 : 32));
    case 'B': return FORMAT(p, "%d", operand.bits);
    default: return operand.bits == 32 ? "f" : "";
    }
}

const char *fill_pattern(CPrinter *p, const char *pattern, Type result, Type operand, const char *const *operands)
{
    Text text = {.arena = p->arena};
    for (const char *rest = pattern; *rest;) {
        const char *start = rest;
        while (*rest && *rest != '$')
            rest++;
        text_add(&text, "%.*s", (int)(rest - start), start);
        if (!*rest)
            break;
        text_add(&text, "%s", rest[1] <= '9' ? operands[rest[1] - '0'] : placeholder(p, rest[1], result, operand));
        rest += 2;
    }
    return text_string(&text);
}

static void remember(CPrinter *p, const Node *node, const char *text, int statement)
{
    Known *known = NEW(p->arena, Known);
    *known = (Known){node, text, statement, map_get(&p->known, node)};
    map_put(p->arena, &p->known, node, known);
    PUSH(p->arena, p->scoped, known);
}

void print_bind(CPrinter *p, const Node *node, const char *text)
{
    remember(p, node, text, 0);
}

const Node *text_symbol(CPrinter *p, Type type, const char *text)
{
    const Node *symbol = node_symbol(p->ir, type, (Symbol){.name = text, .kind = SYMBOL_VARIABLE});
    print_bind(p, symbol, text);
    return symbol;
}

const char *print_temporary(CPrinter *p, Type type, const char *value)
{
    const char *name = fresh_name(p, "");
    print_line(p, "%s %s = %s;", type_text(p, type), name, value);
    return name;
}

const char *print_element(CPrinter *p, const Node *pointer, Type type, const Node *index)
{
    const char *base = print_value(p, pointer), *at = print_value(p, index);
    Type element = with_lanes(type, 1);
    if (!buffer_of(pointer) || !same_type(buffer_of(pointer)->element, element))
        base = FORMAT(p, "((%s)%s)", p->dialect->pointer_type(p, pointer, element), base);
    return FORMAT(p, "%s[%s]", base, at);
}

static const char *integer_text(CPrinter *p, Type type, int64_t value)
{
    if (value < 0 && is_signed(type) && value == type_range(type).min)
        return FORMAT(p, "((%s)(%" PRId64 " - 1))", type_text(p, type), value + 1);
    if (is_signed(type) && type.bits == 32)
        return FORMAT(p, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
    return FORMAT(p, is_signed(type) ? "((%s)%" PRId64 ")" : "((%s)%" PRIu64 "u)", type_text(p, type), value);
}

/* printf's own forms of a float follow the locale. */
static const char *real_text(CPrinter *p, Type type, double value)
{
    Type bits = TYPE_UINT(type.bits);
    if (is_f16(type) || !isfinite(value)) {
        const char *text = integer_text(p, bits, (int64_t)float_to_bits(type, value));
        return is_f16(type) ? text : fill_pattern(p, p->dialect->patterns[OP_REINTERPRET], type, bits, &text);
    }
    int exponent = 0;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), F64_DIGITS);
    for (exponent -= F64_DIGITS; exponent < 0 && digits % 2 == 0; exponent++)
        digits /= 2;
    const char *sign = signbit(value) ? "-" : "", *suffix = type.bits == 32 ? "f" : "";
    type_text(p, type); /* which may enable the type */
    return exponent ? FORMAT(p, "(%s0x%" PRIx64 "p%d%s)", sign, digits, exponent, suffix)
                    : FORMAT(p, "(%s%" PRIu64 ".0%s)", sign, digits, suffix);
}

static const char *cast_pattern(CPrinter *p, Type from, Type to)
{
    if (to.kind == KIND_BOOL)
        return "$0 != 0";
    if (is_f16(from) || is_f16(to))
        return is_f16(from) ? p->dialect->from_f16 : p->dialect->to_f16;
    if (!is_float(from) || is_float(to))
        return from.kind == KIND_POINTER || to.kind == KIND_POINTER ? "($T)(uintptr_t)$0" : "($T)$0";
    if (!is_signed(to) && to.bits >= 32)
        return "($T)($0 > -1 && $0 < ($A)($T)-1 + 1 ? $0 : 0)";
    int bits = to.bits > 32 ? 64 : 32;
    return FORMAT(p, "($T)(%s)(%s < 0x1p%d$f ? $0 : -0x1p%d$f)", type_text(p, TYPE_INT(bits)),
                  p->dialect->patterns[OP_ABS], bits - 1, bits - 1);
}

/* Compilers make better addresses from signed arithmetic, since they know that it does not wrap. */
static bool cannot_overflow(const Node *node)
{
    Range a = node->kids[0]->range, b = node->kids[1]->range;
    if (is_float(node->type) || (!is_signed(node->type) && node->type.bits >= 32))
        return true;
    Range exact =
        node->op == OP_MUL ? range_mul(a, b) : range_add(a, node->op == OP_SUB ? range_mul(b, (Range){-1, -1}) : b);
    return range_is_finite(exact) && range_fits(exact, TYPE_INT(node->type.bits > 32 ? 64 : 32));
}

static const char *pattern_of(CPrinter *p, const Node *node)
{
    Type from = node->count ? node->kids[0]->type : node->type;
    const char *sign = op_info[node->op].spelling;
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: return FORMAT(p, cannot_overflow(node) ? "$0 %s $1" : "($T)(($W)$0 %s ($W)$1)", sign);
    case OP_DIV:
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE:
    case OP_AND:
    case OP_OR:
    case OP_XOR: return FORMAT(p, "$0 %s $1", sign);
    case OP_QUOTIENT: return "$0 / $1";
    case OP_NEG: return is_float(from) ? "-$0" : "($T)-($W)$0";
    case OP_NOT: return from.kind == KIND_BOOL ? "!$0" : "($T)~$0";
    case OP_MIN: return "$0 < $1 ? $0 : $1";
    case OP_MAX: return "$0 > $1 ? $0 : $1";
    case OP_SHL: return "($T)(($W)$0 << ($1 & ($B - 1)))";
    case OP_SHR: return "$0 >> ($1 & ($B - 1))";
    case OP_SELECT: return "$0 ? $1 : $2";
    case OP_CAST: return cast_pattern(p, from, node->type);
    case OP_ABS: return is_float(from) ? p->dialect->patterns[OP_ABS] : "($T)($0 < 0 ? -($W)$0 : ($W)$0)";
    default: return p->dialect->patterns[node->op];
    }
}

static const char *print_slow_path(CPrinter *p, const Node *node)
{
    const Formula *formula = node->info;
    const char *argument = print_value(p, node->kids[1]);
    const char *result = print_temporary(p, node->type, print_value(p, node->kids[2]));
    int scope = print_open(p, FORMAT(p, "if (%s)", print_value(p, node->kids[0])));
    print_bind(p, formula->parameter, argument);
    print_line(p, "%s = %s;", result, print_value(p, formula->value));
    print_close(p, scope);
    return result;
}

const Node *printable_form(CPrinter *p, const Node *node)
{
    Ir *ir = p->ir;
    if (node->op == OP_LOAD && node->type.kind == KIND_BOOL) {
        Type bytes = with_lanes(TYPE_UINT(8), node->type.lanes);
        return make_cast(ir, TYPE_BOOL, node_make(ir, OP_LOAD, bytes, 0, NULL, node->kids, node->count));
    }
    if ((node->op == OP_BROADCAST || node->op == OP_RAMP) && node->type.lanes == 1)
        return node->kids[0];
    return expand_node(ir, node, p->dialect->to_f16 != NULL);
}

const Node *one_lane(Ir *ir, const Node *node, const Node *lane, LaneOf *operand, void *state)
{
    Type type = with_lanes(node->type, 1);
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = operand(state, node->kids[i], lane);
    if (node->op == OP_RAMP)
        return make_add(ir, kids[0], make_mul(ir, make_cast(ir, type, lane), kids[1]));
    return node->op == OP_BROADCAST ? kids[0]
                                    : node_make(ir, node->op, type, node->value, node->info, kids, node->count);
}

static const char *compute(CPrinter *p, const Node *node)
{
    if (node->op == OP_SYMBOL || node->op == OP_COUNTER)
        arena_fail(p->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' is used where it has no value",
                   node->op == OP_COUNTER ? loop_of(node)->name : symbol_of(node)->name);
    const Node *simpler = printable_form(p, node);
    const char *text = simpler != node ? print_value(p, simpler) : p->dialect->value(p, node);
    if (text)
        return text;
    if (is_const(node))
        return is_float(node->type) ? real_text(p, node->type, node->real) : integer_text(p, node->type, node->value);
    if (node->op == OP_LOAD)
        return print_temporary(p, node->type, print_element(p, node->kids[0], node->type, node->kids[1]));
    if (node->op == OP_SLOW_PATH)
        return print_slow_path(p, node);
    const char *pattern = pattern_of(p, node), *operands[MOST_OPERANDS] = {0};
    if (!pattern)
        arena_fail(p->arena, NOWHERE, WF_ERROR_INTERNAL, "'%s' cannot be printed as C", op_info[node->op].spelling);
    for (int i = 0; i < node->count; i++)
        operands[i] = print_value(p, node->kids[i]);
    return print_temporary(p, node->type, fill_pattern(p, pattern, node->type, node->kids[0]->type, operands));
}

const char *print_value(CPrinter *p, const Node *node)
{
    const Known *known = map_get(&p->known, node);
    if (known && (!known->statement || known->statement == p->statement))
        return known->text;
    const char *text = compute(p, node);
    remember(p, node, text, node->flags & HAS_READ ? p->statement : 0);
    return text;
}
