#include "text/text.h"

#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "lang/context.h"

#include <math.h>

/* A shared expression of fewer nodes reads better written out, and the parser's nesting has a limit. */
enum { SMALLEST_SHARED = 8, DEEPEST_UNNAMED = 48 };

typedef struct Printed {
    int uses;
    int size, depth; /* as written out; 0 until its lets are */
    const char *name;
} Printed;

static void write_node(Line *line, const Node *node, Bareness bareness, int precedence);

static Printed *printed(Printer *printer, const Node *node)
{
    Printed *known = map_get(&printer->nodes, node);
    if (!known) {
        known = NEW(printer->text.arena, Printed);
        map_put(printer->text.arena, &printer->nodes, node, known);
    }
    return known;
}

void printer_count_uses(Printer *printer, const Node *node)
{
    if (node->count && printed(printer, node)->uses++ == 0)
        for (int i = 0; i < node->count; i++)
            printer_count_uses(printer, node->kids[i]);
}

Line line_new(Printer *printer)
{
    return (Line){.printer = printer, .text.arena = printer->text.arena};
}

void line_finish(Line *line)
{
    Printer *printer = line->printer;
    int added = 0;
    EACH(var, line->used)
        if (map_add(printer->text.arena, &printer->declared, *var))
            text_add(&printer->text, "%s%s", added++ ? ", " : "var ", (*var)->name);
    text_add(&printer->text, "%s%s%s", added ? ";\n" : "", text_string(&line->text), line->text.length ? ";\n" : "");
    *line = line_new(printer);
}

/* The algorithm's text leaves the user's lets behind, but the schedule's may be loaded among them. */
static bool is_in_use(const Printer *printer, const char *text)
{
    const Name *name = name_find(printer->context, text);
    return name && (printer->in_schedule || name->binding != NAME_LET);
}

void line_add_builtin(Line *line, const char *name)
{
    text_add(&line->text, "%s%s", is_in_use(line->printer, name) ? BUILTIN_PREFIX : "", name);
}

static void write_constant(Line *line, const Node *node, Bareness bareness)
{
    Arena *arena = line->text.arena;
    Type type = node->type;
    if (type.kind == KIND_BOOL) {
        text_add(&line->text, "%s", node->value ? "true" : "false");
    } else if (is_float(type) && !isfinite(node->real)) {
        text_add(&line->text, "%s(%d.0 / 0)", type_name(type), (node->real > 0) - (node->real < 0));
    } else {
        Value whole = is_signed(type) ? wf_expr_int(node->value) : wf_expr_uint((uint64_t)node->value);
        const char *digits = is_float(type) ? real_text(arena, node->real, type) : literal_text(arena, whole);
        if (bareness == BARE_ALWAYS || (bareness == BARE_ALONE && type.bits == 32 && type.kind != KIND_UINT))
            text_add(&line->text, "%s", digits);
        else
            text_add(&line->text, "%s(%s)", type_name(type), digits);
    }
}

static void write_var(Line *line, wf_var *var)
{
    int dimension = 0;
    while (var->rdom && var->rdom->spans.at[dimension].var != var)
        dimension++;
    text_add(&line->text, "%s", var->rdom ? rdom_var_name(line->text.arena, var->rdom, dimension) : var->name);
    if (!var->rdom && !map_get(&line->printer->declared, var))
        PUSH(line->text.arena, line->used, var);
}

/* The operands from `first` up to `end` are those among which a literal takes the others' type. */
typedef struct Peers {
    int first, end;
    Bareness among, outside;
} Peers;

static Peers peers_of(const Node *node, bool is_operator)
{
    Peers peers = {0, node->count, is_operator ? BARE_NEVER : BARE_ALONE, BARE_ALONE};
    switch (node->op) {
    case OP_CAST:
    case OP_SATURATE:
    case OP_REINTERPRET: return (Peers){.outside = BARE_NEVER};
    case OP_C_CALL: return (Peers){.outside = node->info == &random_draw ? BARE_NEVER : BARE_ALWAYS};
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return (Peers){0, 1, BARE_NEVER, BARE_ALONE};
    case OP_ROUNDING_SHIFT_RIGHT:
    case OP_CALL:
    case OP_PRINT:
    case OP_REQUIRE: return (Peers){.outside = BARE_ALONE};
    case OP_LERP:
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT: peers = (Peers){0, 2, BARE_ALONE, BARE_NEVER}; break;
    case OP_SELECT:
    case OP_MUX: peers.first = 1; break;
    default: break;
    }
    for (int i = peers.first; i < peers.end; i++) {
        if (!same_type(node->kids[i]->type, node->kids[peers.first]->type))
            return (Peers){.outside = BARE_NEVER};
        peers.among = is_const(node->kids[i]) ? peers.among : BARE_ALWAYS;
    }
    return peers;
}

static Bareness bareness_of(Peers peers, int operand)
{
    return operand >= peers.first && operand < peers.end ? peers.among : peers.outside;
}

static const Builtin *operator_of(const Node *node)
{
    bool is_logic = node->type.kind == KIND_BOOL && (node->op == OP_AND || node->op == OP_OR || node->op == OP_NOT);
    for (const Builtin *builtin = function_table; builtin->usage == USAGE_OPERATOR; builtin++)
        if (builtin->detail == (int)node->op && (builtin->handler == handle_logic) == is_logic)
            return builtin;
    return NULL;
}

static void write_operator(Line *line, const Node *node, const Builtin *builtin, int precedence)
{
    Peers peers = peers_of(node, true);
    bool is_wrapped = builtin->precedence < precedence;
    text_add(&line->text, "%s%s", is_wrapped ? "(" : "", node->count == 1 ? builtin->symbol : "");
    write_node(line, node->kids[0], bareness_of(peers, 0), builtin->precedence);
    if (node->count == 2) {
        text_add(&line->text, " %s ", builtin->symbol);
        write_node(line, node->kids[1], bareness_of(peers, 1), builtin->precedence + 1);
    }
    text_add(&line->text, "%s", is_wrapped ? ")" : "");
}

static void write_callee(Line *line, const Node *node)
{
    if (node->op == OP_CALL)
        text_add(&line->text, "%s", algorithm_func(func_of(node))->name);
    else if (node->op == OP_C_CALL && node->info != &random_draw)
        text_add(&line->text, "%s", ((const CFunction *)node->info)->name);
    else if (node->op == OP_C_CALL)
        line_add_builtin(line, random_draw.name);
    else if (node->op == OP_CAST)
        text_add(&line->text, "%s", type_name(node->type));
    else if (node->op == OP_SATURATE)
        line_add_builtin(line, arena_format(line->text.arena, "%s_sat", type_name(node->type)));
    else
        line_add_builtin(line, op_info[node->op].spelling);
}

static void write_call(Line *line, const Node *node)
{
    Text *text = &line->text;
    write_callee(line, node);
    text_add(text, "(");
    if (node->op == OP_LANES || node->op == OP_UNDEF || node->op == OP_INACTIVE || node->op == OP_REINTERPRET)
        text_add(text, "%s%s", node->op == OP_LANES ? wf_type_name((wf_type)node->value) : type_name(node->type),
                 node->count ? ", " : "");
    Peers peers = peers_of(node, false);
    for (int i = 0; i < node->count; i++) {
        text_add(text, "%s", i ? ", " : "");
        write_node(line, node->kids[i], bareness_of(peers, i), 0);
    }
    if (node->op == OP_POWI)
        text_add(text, ", %lld", (long long)node->value);
    text_add(text, ")");
    if (node->op == OP_CALL && func_of(node)->types.count > 1)
        text_add(text, "[%d]", (int)node->value);
}

static void write_node(Line *line, const Node *node, Bareness bareness, int precedence)
{
    const char *name = printed(line->printer, node)->name;
    const Builtin *builtin = operator_of(node);
    if (name)
        text_add(&line->text, "%s", name);
    else if (builtin)
        write_operator(line, node, builtin, precedence);
    else if (node->op == OP_CONST)
        write_constant(line, node, bareness);
    else if (node->op == OP_STRING)
        text_add_quoted(&line->text, node->info);
    else if (node->op == OP_VAR)
        write_var(line, var_of(node));
    else if (node->op == OP_PARAM)
        text_add(&line->text, "%s", is_launch_key(node) ? "u32(0)" : ((const wf_param *)node->info)->name);
    else if (node->op == OP_DIM_MIN || node->op == OP_DIM_EXTENT || node->op == OP_DIM_STRIDE)
        text_add(&line->text, "%s.dim(%d).%s()", func_of(node)->name, (int)node->value, op_info[node->op].spelling);
    else
        write_call(line, node);
}

__attribute__((noinline)) static const char *write_let(Printer *printer, const Node *node)
{
    const char *name = NULL;
    while (!name || is_in_use(printer, name))
        name = arena_format(printer->text.arena, "%s%d", printer->in_schedule ? "s" : "e", ++printer->lets);
    Line line = line_new(printer);
    text_add(&line.text, "let %s = ", name);
    write_node(&line, node, BARE_NEVER, 0);
    line_finish(&line);
    return name;
}

/* A random draw always has a name, since writing it twice would make two. */
static const Printed *write_lets(Printer *printer, const Node *node)
{
    Printed *own = printed(printer, node);
    if (own->size)
        return own;
    own->size = own->depth = 1;
    for (int i = 0; i < node->count; i++) {
        const Printed *kid = write_lets(printer, node->kids[i]);
        own->size = own->size + kid->size < SMALLEST_SHARED ? own->size + kid->size : SMALLEST_SHARED;
        own->depth = kid->depth < own->depth ? own->depth : kid->depth + 1;
    }
    if (node->info == &random_draw || own->depth > DEEPEST_UNNAMED || (own->uses > 1 && own->size == SMALLEST_SHARED))
        *own = (Printed){own->uses, 1, 1, write_let(printer, node)};
    return own;
}

void line_add_node(Line *line, const Node *node, Bareness bareness)
{
    write_lets(line->printer, node);
    write_node(line, node, bareness, 0);
}

void line_add_nodes(Line *line, const Node *const *nodes, int count, Bareness bareness)
{
    for (int i = 0; i < count; i++) {
        text_add(&line->text, "%s", i ? ", " : "");
        line_add_node(line, nodes[i], bareness);
    }
}
