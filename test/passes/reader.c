#include "passes/reader.h"

#include "ir/simplify.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct Reader {
    Ir *ir;
    Reading reading;
    const char *at;
    Map names; /* interned name -> Symbol, counter or shared node */
    int depth; /* of the loop around */
} Reader;

static _Noreturn void reject(const Reader *reader, const char *wanted)
{
    arena_fail(&reader->ir->arena, NOWHERE, WF_ERROR_DEFINITION, "expected %s at: %.*s", wanted,
               (int)strcspn(reader->at, "\n"), reader->at);
}

static bool sees(const Reader *reader, const char *text)
{
    return strncmp(reader->at, text, strlen(text)) == 0;
}

static bool take(Reader *reader, const char *text)
{
    bool found = sees(reader, text);
    reader->at += found ? strlen(text) : 0;
    return found;
}

static void expect(Reader *reader, const char *text)
{
    if (!take(reader, text))
        reject(reader, arena_format(&reader->ir->arena, "'%s'", text));
}

static const char *interned(const Reader *reader, const char *start, size_t length)
{
    return node_string(reader->ir, arena_format(&reader->ir->arena, "%.*s", (int)length, start))->info;
}

static const char *read_until(Reader *reader, const char *ends)
{
    size_t length = strcspn(reader->at, ends);
    reader->at += length;
    return interned(reader, reader->at - length, length);
}

static const char *read_word(Reader *reader)
{
    return read_until(reader, " \n,;:=()[]{}");
}

static int64_t read_integer(Reader *reader)
{
    char *end = NULL;
    uint64_t bits = strtoull(reader->at, &end, 10);
    if (end == reader->at)
        reject(reader, "a number");
    reader->at = end;
    return (int64_t)bits;
}

static const Node *named(const Reader *reader, const char *name)
{
    const Node *node = map_get(&reader->names, name);
    if (!node)
        reject(reader, arena_format(&reader->ir->arena, "'%s' to be declared", name));
    return node;
}

static bool parse_type(const char *word, Type *type)
{
    for (int i = -1; i <= WF_TYPE_COUNT_; i++) {
        *type = i < 0 ? TYPE_POINTER : i == 0 ? TYPE_INDEX : type_from_public((wf_type)i);
        size_t length = strlen(type_name(*type));
        if (strncmp(word, type_name(*type), length) != 0)
            continue;
        char *end = (char *)word + length;
        if (*end == 'x')
            *type = with_lanes(*type, (int)strtol(end + 1, &end, 10));
        if (!*end)
            return true;
    }
    return false;
}

/* Expressions. A node whose text leaves its type open has no lanes until its user settles it. */

static bool is_open(const Node *node)
{
    return node->type.lanes == 0;
}

static const Node *with_type(const Reader *reader, const Node *node, Type type)
{
    if (!is_open(node))
        return node;
    if (!is_const(node))
        return node_make(reader->ir, node->op, type, node->value, node->info, node->kids, node->count);
    return is_float(node->type) ? node_float(reader->ir, type, node->real) : node_int(reader->ir, type, node->value);
}

static const Node *settled(const Reader *reader, const Node *node)
{
    return with_type(reader, node, with_lanes(node->type, 1));
}

static const Node *build(const Reader *reader, Op op, Type type, int64_t value, const void *info,
                         const Node *const *kids, int count)
{
    Nodes own = {0};
    for (int i = 0; i < count; i++)
        PUSH(&reader->ir->arena, own, settled(reader, kids[i]));
    bool simplifies = reader->reading == READ_SIMPLIFIED && type.lanes;
    return (simplifies ? make_op : node_make)(reader->ir, op, type, value, info, own.at, count);
}

/* Gives the open ones the type of the first that has one, and returns that. */
static Type settle_alike(const Reader *reader, const Node **kids, int count)
{
    Type type = with_lanes(kids[0]->type, 1);
    for (int i = count - 1; i >= 0; i--)
        type = is_open(kids[i]) ? type : kids[i]->type;
    for (int i = 0; i < count; i++)
        kids[i] = with_type(reader, kids[i], type);
    return type;
}

/* a + factor * b, with the terms in the order written. */
static const Node *join_sums(const Reader *reader, const Node *a, int64_t factor, const Node *b)
{
    Ir *ir = reader->ir;
    Nodes terms = {0};
    int64_t constant = 0;
    for (int side = 0; side < 2; side++) {
        const Node *part = side ? b : a;
        int64_t scale = side ? factor : 1;
        bool is_atom = part->op != OP_SUM && !is_const(part);
        constant += is_atom ? 0 : scale * part->value;
        for (int i = 0; i < (is_atom ? 1 : part->count); i += 2) {
            PUSH(&ir->arena, terms, is_atom ? part : part->kids[i]);
            PUSH(&ir->arena, terms, make_index(ir, is_atom ? scale : scale * part->kids[i + 1]->value));
        }
    }
    return node_make(ir, OP_SUM, TYPE_INDEX, constant, NULL, terms.at, terms.count);
}

static const Node *lanewise(const Reader *reader, Op op, const Node **kids, int count)
{
    int first = op == OP_SELECT || op == OP_SLOW_PATH;
    Type type = settle_alike(reader, kids + first, count - first);
    const Node *zero = make_index(reader->ir, 0);
    if (same_type(type, TYPE_INDEX) && op == OP_NEG)
        return reader->reading == READ_VERBATIM ? join_sums(reader, zero, -1, kids[0])
                                                : make_sub(reader->ir, zero, kids[0]);
    if (same_type(type, TYPE_INDEX) && reader->reading == READ_VERBATIM) {
        if (op == OP_ADD || op == OP_SUB)
            return join_sums(reader, kids[0], op == OP_ADD ? 1 : -1, kids[1]);
        if (op == OP_MUL && is_const(kids[0]))
            return join_sums(reader, zero, kids[0]->value, kids[1]);
    }
    if (op_is(op, COMPARISON))
        type = with_kind(type, KIND_BOOL);
    if ((op == OP_ABS || op == OP_ABSD) && type.kind == KIND_INT)
        type = with_kind(type, KIND_UINT);
    return build(reader, op, type, 0, NULL, kids, count);
}

/* Of the operations that outlive the definitions. Any other name is a function of the runtime. */
static Op op_spelled(const char *spelling, int count)
{
    for (Op op = 0; op < OP_COUNT; op++)
        if (strcmp(op_info[op].spelling, spelling) == 0 && !op_is(op, SOURCE) && !op_is(op, STATEMENT) &&
            (op_info[op].operands == count || op_info[op].operands < 0))
            return op;
    return OP_RUNTIME;
}

static const Node *read_expression(Reader *reader);

static Nodes read_list(Reader *reader)
{
    Nodes list = {0};
    for (bool more = !sees(reader, ")"); more; more = take(reader, ", "))
        PUSH(&reader->ir->arena, list, read_expression(reader));
    return list;
}

static const Node *read_shuffle(Reader *reader, Nodes parts)
{
    VEC(int) picks = {0};
    while (take(reader, " "))
        PUSH(&reader->ir->arena, picks, (int)read_integer(reader));
    expect(reader, ")");
    return node_shuffle(reader->ir, parts.at, parts.count, picks.at, picks.count);
}

/* A name may end in the type of the result, as in ramp_i32x8. */
static const Node *read_call(Reader *reader, const char *name)
{
    Type type = TYPE_VOID, scratch;
    const char *suffix = strrchr(name, '_');
    if (suffix && parse_type(suffix + 1, &scratch)) {
        const char *stem = interned(reader, name, (size_t)(suffix - name));
        bool is_op = op_spelled(stem, 1) != OP_RUNTIME || op_spelled(stem, 2) != OP_RUNTIME;
        type = is_op ? scratch : type;
        name = is_op ? stem : name;
    }
    Op combiner = OP_CONST;
    if (strcmp(name, "reduce") == 0) {
        combiner = op_spelled(read_word(reader), 2);
        expect(reader, ", ");
    }
    Nodes kids = read_list(reader);
    if (take(reader, ";"))
        return read_shuffle(reader, kids);
    expect(reader, ")");
    if (kids.count == 1 && parse_type(name, &scratch))
        return is_open(kids.at[0]) ? with_type(reader, kids.at[0], scratch)
                                   : build(reader, OP_CAST, scratch, 0, NULL, kids.at, 1);
    Op op = op_spelled(name, kids.count);
    if (kids.count && type.kind == KIND_VOID && (op_is(op, LANEWISE) || op == OP_SLOW_PATH))
        return lanewise(reader, op, kids.at, kids.count);
    for (int i = 0; op == OP_RAMP && i < kids.count; i++)
        kids.at[i] = with_type(reader, kids.at[i], with_lanes(type, 1));
    if (op == OP_RUNTIME || op == OP_C_CALL)
        type = with_lanes(TYPE_POINTER, 0);
    else if (kids.count && type.kind == KIND_VOID && (op == OP_REDUCE || op == OP_WARP_READ))
        type = with_lanes(kids.at[0]->type, 1);
    else if (type.kind == KIND_VOID)
        type = op == OP_EXTERN_BOUND ? TYPE_INDEX : TYPE_POINTER;
    return build(reader, op, type, op == OP_REDUCE ? combiner : 0, op == OP_RUNTIME ? name : NULL, kids.at, kids.count);
}

static const Node *read_string(Reader *reader)
{
    Text text = {.arena = &reader->ir->arena};
    while (!take(reader, "\"")) {
        if (!*reader->at)
            reject(reader, "the end of a string");
        if (take(reader, "\\n")) {
            text_add(&text, "\n");
        } else if (take(reader, "\\") && is_digit(*reader->at)) {
            text_add(&text, "%c", (char)strtol(interned(reader, reader->at, 3), NULL, 8));
            reader->at += 3;
        } else {
            text_add(&text, "%c", *reader->at++);
        }
    }
    return node_string(reader->ir, text_string(&text));
}

/* Null if the word is none. */
static const Node *constant_of(const Reader *reader, const char *word)
{
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return node_int(reader->ir, with_lanes(TYPE_BOOL, 0), *word == 't');
    char *end = NULL;
    uint64_t bits = strtoull(word, &end, 10);
    if (end != word && !*end && strcmp(word, "-0") != 0)
        return node_int(reader->ir, with_lanes(TYPE_INDEX, 0), (int64_t)bits);
    double real = strtod(word, &end);
    return end != word && (!*end || strcmp(end, "f") == 0) ? node_float(reader->ir, with_lanes(TYPE_FLOAT(64), 0), real)
                                                           : NULL;
}

static const Node *read_index(Reader *reader)
{
    const Node *index = settled(reader, read_expression(reader));
    expect(reader, "]");
    return index;
}

static const Node *read_element(Reader *reader, const char *name)
{
    const Node *index = read_index(reader), *pointer = map_get(&reader->names, name);
    Op op = op_spelled(name, 0);
    if (!pointer && op != OP_RUNTIME)
        return build(reader, op, with_lanes(TYPE_INT(32), op != OP_SLOT), index->value, NULL, NULL, 0);
    Type type = with_lanes(buffer_of(named(reader, name))->element, index->type.lanes);
    return build(reader, OP_LOAD, type, 0, NULL, KIDS(pointer, index));
}

static const Node *read_operand(Reader *reader)
{
    if (take(reader, "\""))
        return read_string(reader);
    if (take(reader, "(")) {
        const Node *inner = read_expression(reader);
        expect(reader, ")");
        return inner;
    }
    const char *start = reader->at, *word = read_word(reader);
    const Node *constant = constant_of(reader, word);
    if (constant)
        return constant;
    if (*word == '-' || *word == '~') {
        reader->at = start + 1;
        return lanewise(reader, *word == '-' ? OP_NEG : OP_NOT, (const Node *[]){read_operand(reader)}, 1);
    }
    return take(reader, "(")   ? read_call(reader, word)
           : take(reader, "[") ? read_element(reader, word)
                               : named(reader, word);
}

/* Operators bind as in C, though the printer relies on that only in sums. */
static const Node *read_operations(Reader *reader, int loosest)
{
    static const struct {
        Op op;
        int level;
    } operators[] = {{OP_OR, 0}, {OP_XOR, 1}, {OP_AND, 2}, {OP_EQ, 3},  {OP_NE, 3},  {OP_LT, 4},
                     {OP_LE, 4}, {OP_ADD, 5}, {OP_SUB, 5}, {OP_MUL, 6}, {OP_DIV, 6}, {OP_MOD, 6}};
    const Node *left = read_operand(reader);
    for (int i = 0; i < COUNT_OF(operators); i++) {
        Op op = operators[i].op;
        if (operators[i].level < loosest ||
            !take(reader, arena_format(&reader->ir->arena, " %s ", op_info[op].spelling)))
            continue;
        left = lanewise(reader, op, (const Node *[]){left, read_operations(reader, operators[i].level + 1)}, 2);
        i = -1;
    }
    return left;
}

static const Node *read_expression(Reader *reader)
{
    return read_operations(reader, 0);
}

/* Properties, which stand in braces. */

static bool has_property(Reader *reader)
{
    return !take(reader, "}") && (take(reader, " {") || take(reader, " "));
}

#define TAKE_FLAG(owner, member) (take(reader, #member) && ((owner)->member = true))

static bool take_number(Reader *reader, const char *name, int *number)
{
    bool found = take(reader, name);
    *number = found ? (int)read_integer(reader) : *number;
    return found;
}

static bool take_range(Reader *reader, const char *name, Range *range)
{
    if (!take(reader, name))
        return false;
    range->min = read_integer(reader);
    expect(reader, "..");
    range->max = read_integer(reader);
    return true;
}

static bool take_buffer_property(Reader *reader, Buffer *buffer)
{
    static const char *const memories[] = {[MEMORY_HEAP] = "heap",
                                           [MEMORY_STACK] = "stack",
                                           [MEMORY_REGISTER] = "register",
                                           [MEMORY_GPU_SHARED] = "gpu_shared"};
    const char *start = reader->at;
    for (Memory memory = MEMORY_HEAP; memory <= MEMORY_GPU_SHARED; memory++)
        buffer->memory = take(reader, memories[memory]) ? memory : buffer->memory;
    if (take(reader, "func="))
        buffer->func = read_word(reader);
    if (take(reader, "streams_when="))
        buffer->streams_when = named(reader, read_word(reader));
    return reader->at != start || TAKE_FLAG(buffer, read_only) || TAKE_FLAG(buffer, small) ||
           TAKE_FLAG(buffer, exact) || TAKE_FLAG(buffer, per_lane) || TAKE_FLAG(buffer, in_warp) ||
           TAKE_FLAG(buffer, padded) || take_number(reader, "alignment=", &buffer->alignment) ||
           take_range(reader, "values=", &buffer->values);
}

static void read_declaration(Reader *reader, SymbolKind kind)
{
    Symbol symbol = {.name = read_word(reader), .kind = kind};
    Type type;
    expect(reader, ": ");
    if (!parse_type(read_word(reader), &type))
        reject(reader, "a type");
    Buffer *buffer = NEW(&reader->ir->arena, Buffer);
    *buffer = (Buffer){.name = symbol.name, .func = symbol.name, .element = type};
    symbol.buffer = take(reader, "[]") ? buffer : NULL;
    while (has_property(reader)) {
        if (take(reader, "into="))
            symbol.buffer = buffer_of(named(reader, read_word(reader)));
        else if (!take_range(reader, "range=", &symbol.range) && !take_buffer_property(reader, buffer))
            reject(reader, "a property of a symbol");
    }
    expect(reader, "\n");
    map_put(&reader->ir->arena, &reader->names, symbol.name,
            node_symbol(reader->ir, symbol.buffer ? TYPE_POINTER : type, symbol));
}

static void read_loop_properties(Reader *reader, Loop *loop)
{
    loop->depth = reader->depth + 1;
    while (has_property(reader)) {
        if (take(reader, "func="))
            loop->func = read_word(reader);
        else if (!TAKE_FLAG(loop, on_device) && !TAKE_FLAG(loop, never_partition) && !TAKE_FLAG(loop, is_reduction) &&
                 !TAKE_FLAG(loop, any_order) && !TAKE_FLAG(loop, lanes_collide) &&
                 !take_number(reader, "most=", &loop->most) && !take_number(reader, "axis=", &loop->axis) &&
                 !take_number(reader, "depth=", &loop->depth))
            reject(reader, "a property of a loop");
    }
}

/* Statements. */

static const Node *read_block(Reader *reader, int indent);

static const Node *statement(const Reader *reader, Op op, int64_t value, const void *info, const Node *const *kids,
                             int count)
{
    return build(reader, op, TYPE_VOID, value, info, kids, count);
}

static const Node *read_body(Reader *reader, int indent)
{
    expect(reader, ":\n");
    return read_block(reader, indent + 2);
}

static const Node *read_second_body(Reader *reader, const char *word, int indent)
{
    return take(reader, arena_format(&reader->ir->arena, "%*s%s:\n", indent, "", word)) ? read_block(reader, indent + 2)
                                                                                        : make_nothing(reader->ir);
}

static const Node *read_loop(Reader *reader, LoopKind kind, int indent)
{
    const char *name = read_word(reader), *dot = strchr(name, '.');
    if (!dot)
        reject(reader, "a loop's name to be FUNC.VAR");
    expect(reader, " in ");
    const Node *bounds[2] = {read_operand(reader)};
    expect(reader, " .. ");
    bounds[1] = read_operand(reader);
    settle_alike(reader, bounds, 2);
    Loop loop = {.func = interned(reader, name, (size_t)(dot - name)), .name = dot + 1, .kind = kind};
    loop.most = is_const(bounds[1]) ? (int)(bounds[1]->value % INT32_MAX) + 1 : 0;
    read_loop_properties(reader, &loop);

    const Node *counter = make_counter(reader->ir, loop, bounds[0], bounds[1]), *hidden = map_get(&reader->names, name);
    int depth = reader->depth;
    reader->depth = loop.depth;
    map_put(&reader->ir->arena, &reader->names, name, counter);
    const Node *body = read_body(reader, indent);
    map_put(&reader->ir->arena, &reader->names, name, hidden);
    reader->depth = depth;
    return statement(reader, OP_FOR, 0, counter->info, KIDS(counter, body));
}

static const Node *read_kernel(Reader *reader, int indent)
{
    Nodes kids = {0};
    PUSH(&reader->ir->arena, kids, NULL);
    while (!sees(reader, " {") && (take(reader, " ") || take(reader, ", ")))
        PUSH(&reader->ir->arena, kids, read_expression(reader));
    Loop *loop = NEW(&reader->ir->arena, Loop);
    read_loop_properties(reader, loop);
    kids.at[0] = read_body(reader, indent);
    return statement(reader, OP_KERNEL, 0, loop, kids.at, kids.count);
}

static const Node *read_branch(Reader *reader, int indent)
{
    Branch odds = take(reader, "usually ") ? BRANCH_USUALLY : take(reader, "rarely ") ? BRANCH_RARELY : BRANCH_EITHER;
    const Node *condition = read_expression(reader), *then = read_body(reader, indent);
    return statement(reader, OP_IF, odds, NULL, KIDS(condition, then, read_second_body(reader, "else", indent)));
}

/* A name that was not declared stands for a node that the next statement shares. */
static const Node *read_let(Reader *reader)
{
    const char *name = read_word(reader);
    const Node *symbol = map_get(&reader->names, name);
    expect(reader, " = ");
    const Node *value = read_expression(reader);
    if (symbol && symbol->op == OP_SYMBOL)
        return statement(reader, OP_LET, 0, NULL, KIDS(symbol, with_type(reader, value, symbol->type)));
    map_put(&reader->ir->arena, &reader->names, name, settled(reader, value));
    return NULL;
}

static const Node *read_access(Reader *reader, Op op, StoreMode mode, int indent)
{
    const Node *pointer = named(reader, read_word(reader)), *old = NULL;
    expect(reader, "[");
    const Node *index = read_index(reader);
    if (op == OP_ALLOCATE)
        return statement(reader, op, 0, NULL, KIDS(pointer, index, read_body(reader, indent)));
    expect(reader, " = ");
    if (op == OP_ATOMIC) {
        old = read_operand(reader);
        expect(reader, ", ");
    }
    Type type = with_lanes(buffer_of(pointer)->element, index->type.lanes);
    const Node *value = with_type(reader, read_expression(reader), type);
    return old ? statement(reader, op, 0, NULL, KIDS(pointer, index, old, value))
               : statement(reader, op, mode, NULL, KIDS(pointer, index, value));
}

/* Null for a line that only names something. */
static const Node *read_line(Reader *reader)
{
    if (take(reader, "let "))
        return read_let(reader);
    if (take(reader, "check "))
        return statement(reader, OP_CHECK, 0, NULL, KIDS(with_type(reader, read_expression(reader), TYPE_INT(32))));
    if (take(reader, "prefetch "))
        return statement(reader, OP_PREFETCH, 0, NULL, KIDS(read_expression(reader)));
    int fences = 0;
    if (take_number(reader, "barrier {fences=", &fences) && take(reader, "}"))
        return statement(reader, OP_BARRIER, fences, NULL, NULL, 0);
    if (take(reader, "atomic "))
        return read_access(reader, OP_ATOMIC, STORE_PLAIN, 0);
    return read_access(reader, OP_STORE, take(reader, "stream ") ? STORE_STREAM : STORE_PLAIN, 0);
}

static const Node *read_statement(Reader *reader, int indent)
{
    static const char *const loops[] = {"for ",    "parallel ", "vectorized ", "unrolled ",
                                        "blocks ", "threads ",  "lanes "};
    for (int kind = 0; kind < COUNT_OF(loops); kind++)
        if (take(reader, loops[kind]))
            return read_loop(reader, (LoopKind)kind, indent);
    if (take(reader, "if "))
        return read_branch(reader, indent);
    if (take(reader, "allocate "))
        return read_access(reader, OP_ALLOCATE, STORE_PLAIN, indent);
    if (sees(reader, "kernel ") && take(reader, "kernel"))
        return read_kernel(reader, indent);
    bool forks = take(reader, "fork ");
    if (forks || take(reader, "task ")) {
        const char *name = read_until(reader, ":");
        const Node *body = read_body(reader, indent);
        return forks ? statement(reader, OP_FORK, 0, name, KIDS(body, read_second_body(reader, "beside", indent)))
                     : statement(reader, OP_TASK, 0, name, KIDS(body));
    }
    const Node *line = read_line(reader);
    expect(reader, "\n");
    return line;
}

static const Node *read_block(Reader *reader, int indent)
{
    Nodes statements = {0};
    while (*reader->at && (int)strspn(reader->at, " ") >= indent) {
        reader->at += indent;
        const Node *next = NULL;
        if (take(reader, "variable "))
            read_declaration(reader, SYMBOL_VARIABLE);
        else if (take(reader, "fixed "))
            read_declaration(reader, SYMBOL_FIXED);
        else if (!take(reader, "\n") && (next = read_statement(reader, indent)))
            PUSH(&reader->ir->arena, statements, next);
    }
    return make_block(reader->ir, statements.at, statements.count);
}

const Node *read_ir(Ir *ir, const char *text, Reading reading)
{
    return read_block(&(Reader){.ir = ir, .reading = reading, .at = text}, 0);
}
