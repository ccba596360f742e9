/* Reads PTX. It takes the text to be well formed, which is for ptxas to check, and refuses what it does not know. */
#include "libcuda/ptx.h"
#include "support/stack.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_THREADS = 1024, USUAL_SHARED = 48 << 10 };

typedef struct Name {
    const char *text;
    int row;
} Name;

typedef struct Parser {
    Arena *arena;
    Ptx *ptx;
    const char *rest;
    char *token;
    int line;
    const char *shared_name;
    Routine *routine;
    void *names; /* a tree of the routine's */
} Parser;

static _Noreturn void refuse(const Parser *p, const char *text)
{
    arena_fail(p->arena, NOWHERE, WF_ERROR_ARGUMENT, "line %d of the PTX has '%s', which is not understood", p->line,
               text);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("_.$%-", c));
}

/* Gives the present token and reads the next, which is empty at the end. */
static char *take(Parser *p)
{
    char *taken = p->token;
    while (isspace((unsigned char)*p->rest) || strncmp(p->rest, "//", 2) == 0) {
        p->line += *p->rest == '\n';
        p->rest += *p->rest == '/' ? strcspn(p->rest, "\n") : 1;
    }
    size_t length = *p->rest != '\0';
    while (is_in_word(p->rest[0]) && is_in_word(p->rest[length]))
        length++;
    p->token = memcpy(arena_alloc(p->arena, length + 1, 1), p->rest, length);
    p->rest += length;
    if (taken && !*taken)
        refuse(p, "an early end");
    return taken;
}

static bool accept(Parser *p, const char *word)
{
    return strcmp(p->token, word) == 0 && take(p);
}

static void expect(Parser *p, const char *word)
{
    if (!accept(p, word))
        refuse(p, p->token);
}

static int take_number(Parser *p)
{
    return (int)strtol(take(p), NULL, 0);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Name *)a)->text, ((const Name *)b)->text);
}

static void set_constant(Parser *p, int row, uint64_t value)
{
    PUSH(p->arena, p->routine->constants, (Constant){row, value});
}

static int row_of(Parser *p, const char *text)
{
    static const char *const special[] = {"%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z"};
    for (int i = 0; strchr(text, '.') && i < COUNT_OF(special); i++)
        if (strcmp(text, special[i]) == 0)
            return i;
    if (strchr(text, '.') || !is_in_word(*text))
        refuse(p, text);
    Name *name = arena_copy(p->arena, &(Name){text, p->routine->rows}, 1, sizeof(Name));
    Name **found = tsearch(name, &p->names, compare_names);
    if (!found)
        abort();
    if (*found != name)
        return (*found)->row;
    if (text[0] == '0' && (text[1] == 'f' || text[1] == 'd'))
        set_constant(p, name->row, strtoull(text + 2, NULL, 16));
    else if (isdigit((unsigned char)*text) || *text == '-')
        set_constant(p, name->row, strtoull(text, NULL, 0));
    return p->routine->rows++;
}

static void keep(void *name)
{
    (void)name;
}

static Type type_named(const char *word)
{
    char *end = NULL;
    long bits = *word ? strtol(word + 1, &end, 10) : 0;
    if (strcmp(word, "pred") == 0)
        return TYPE_UINT(1);
    if (bits < 8 || *end || !strchr("busf", *word))
        return TYPE_VOID;
    return *word == 'f' ? TYPE_FLOAT(bits) : *word == 's' ? TYPE_INT(bits) : TYPE_UINT(bits);
}

static int index_in(const char *word, const char *const *words, int count)
{
    while (count-- > 0 && (!words[count] || strcmp(word, words[count]) != 0))
        continue;
    return count;
}

/* Takes the types and the space, and gives what is left that matters. */
static const char *read_opcode(Parser *p, Instruction *in, char *opcode)
{
    static const char *const spaces[] = {NULL, "param", "shared", "local", "global"};
    static const char *const idle[] = {"rn",  "uni", "nc", "volatile", "relaxed", "sys",   "gpu",
                                       "cta", "to",  "v2", "v4",       "sync",    "approx"};
    char *state = NULL, *name = strtok_r(opcode, ".", &state);
    for (const char *word; (word = strtok_r(NULL, ".", &state));) {
        Type type = type_named(word);
        int space = index_in(word, spaces, COUNT_OF(spaces));
        in->is_ordered |= strcmp(word, "volatile") == 0 || strcmp(word, "relaxed") == 0;
        if (type.kind != KIND_VOID) {
            in->type = in->type.kind == KIND_VOID ? type : in->type;
            in->source = type;
        } else if (space > 0) {
            in->space = (Space)space;
        } else if (index_in(word, idle, COUNT_OF(idle)) < 0) {
            name = arena_format(p->arena, "%s.%s", name, word);
        }
    }
    return name;
}

static void read_operand(Parser *p, Instruction *in, int *rows, int *count)
{
    if (accept(p, "[")) {
        in->base = row_of(p, take(p));
        in->offset = accept(p, "+") ? strtoll(take(p), NULL, 0) : 0;
        expect(p, "]");
        return;
    }
    bool is_list = accept(p, "{");
    do {
        if (*count == MOST_OPERANDS)
            refuse(p, p->token);
        rows[(*count)++] = row_of(p, take(p));
    } while (is_list && accept(p, ","));
    if (is_list)
        expect(p, "}");
}

static void choose_form(Parser *p, Instruction *in, const char *name)
{
    static const char *const forms[] = {[FORM_LOAD] = "ld",     [FORM_STORE] = "st",         [FORM_BRANCH] = "bra",
                                        [FORM_BARRIER] = "bar", [FORM_SHUFFLE] = "shfl.idx", [FORM_RETURN] = "ret"};
    int form = index_in(name, forms, COUNT_OF(forms));
    bool is_atomic = strncmp(name, "atom.", strlen("atom.")) == 0;
    if (form >= 0)
        in->form = (Form)form;
    else if (strcmp(name, "mov") == 0 && in->result_count + in->operand_count > 2)
        in->form = in->result_count > 1 ? FORM_UNPACK : FORM_PACK;
    else if ((in->operation = find_operation(is_atomic ? name + strlen("atom.") : name, in->source)))
        in->form = is_atomic ? FORM_ATOMIC : FORM_COMPUTE;
    else
        refuse(p, name);
    p->routine->has_barrier |= in->form == FORM_BARRIER;
}

static void read_instruction(Parser *p)
{
    Instruction in = {.line = p->line, .operands = {ROW_ZERO, ROW_ZERO, ROW_ZERO, ROW_ZERO}};
    if (accept(p, "@")) {
        in.guard_value = !accept(p, "!");
        in.guard = row_of(p, take(p));
    }
    char *word = take(p);
    if (accept(p, ":")) {
        set_constant(p, row_of(p, word), (uint64_t)p->routine->code.count);
        return;
    }
    const char *name = read_opcode(p, &in, word);
    if (*p->token != ';')
        read_operand(p, &in, in.results, &in.result_count);
    while (accept(p, ","))
        read_operand(p, &in, in.operands, &in.operand_count);
    choose_form(p, &in, name);
    expect(p, ";");
    PUSH(p->arena, p->routine->code, in);
}

/* Gives the name that follows the words, and the size of their type. */
static const char *read_declaration(Parser *p, int *bytes)
{
    while (*p->token == '.' || isdigit((unsigned char)*p->token)) {
        Type type = type_named(take(p) + 1);
        *bytes = type.kind == KIND_VOID ? *bytes : type_bytes(type);
    }
    return take(p);
}

static void skip_statement(Parser *p)
{
    while (*take(p) != ';')
        continue;
}

static void read_local(Parser *p)
{
    int bytes = 1;
    set_constant(p, row_of(p, read_declaration(p, &bytes)), space_start(SPACE_LOCAL));
    expect(p, "[");
    p->routine->local_bytes = bytes * take_number(p);
    skip_statement(p);
}

static void read_body(Parser *p)
{
    expect(p, "{");
    for (int depth = 1; depth > 0;)
        if (*p->token == '{' || *p->token == '}')
            depth += *take(p) == '{' ? 1 : -1;
        else if (accept(p, ".reg") || accept(p, ".pragma"))
            skip_statement(p);
        else if (accept(p, ".local"))
            read_local(p);
        else
            read_instruction(p);
    PUSH(p->arena, p->routine->code, (Instruction){.form = FORM_RETURN});
}

static void read_parameter(Parser *p)
{
    Parameter parameter = {.bytes = 1};
    const char *name = read_declaration(p, &parameter.bytes);
    parameter.offset = (p->routine->parameter_bytes + parameter.bytes - 1) / parameter.bytes * parameter.bytes;
    p->routine->parameter_bytes = parameter.offset + parameter.bytes;
    set_constant(p, row_of(p, name), space_start(SPACE_PARAM) + (uint64_t)parameter.offset);
    PUSH(p->arena, p->routine->parameters, parameter);
    accept(p, ",");
}

static Routine *read_routine(Parser *p)
{
    tdestroy(p->names, keep);
    p->names = NULL;
    Routine *routine = p->routine = NEW(p->arena, Routine);
    *routine = (Routine){take(p), .rows = FIRST_FREE_ROW, .most_threads = USUAL_THREADS, .most_shared = USUAL_SHARED};
    if (p->shared_name)
        set_constant(p, row_of(p, p->shared_name), space_start(SPACE_SHARED));
    expect(p, "(");
    while (!accept(p, ")"))
        read_parameter(p);
    if (accept(p, ".maxntid")) {
        int threads = take_number(p);
        while (accept(p, ","))
            threads *= take_number(p);
        routine->most_threads = threads < USUAL_THREADS ? threads : USUAL_THREADS;
    }
    read_body(p);
    return routine;
}

static void read_module(Parser *p, Ptx *ptx)
{
    for (take(p); *p->token;)
        if (accept(p, ".version") || accept(p, ".address_size")) {
            take(p);
        } else if (accept(p, ".target")) {
            ptx->capability = (int)strtol(strpbrk(arena_format(p->arena, "%s_", take(p)), "_") + 1, NULL, 10);
        } else if (accept(p, ".extern")) {
            expect(p, ".shared");
            p->shared_name = read_declaration(p, &(int){0});
            skip_statement(p);
        } else {
            expect(p, ".visible");
            expect(p, ".entry");
            PUSH(p->arena, ptx->routines, read_routine(p));
        }
}

static void read_ptx(void *state)
{
    Parser *p = state;
    read_module(p, p->ptx);
}

bool parse_ptx(Ptx *ptx, const char *text)
{
    Parser parser = {.arena = &ptx->arena, .ptx = ptx, .rest = text, .line = 1};
    const Error *error = arena_attempt(&ptx->arena, WALK_NOTHING, read_ptx, &parser);
    tdestroy(parser.names, keep);
    return !error;
}
