/* An Object as one translation unit of C11, with the vector extensions of GCC and Clang. It compiles on any
 * little-endian 64-bit machine, and may call libm. */
#include "support/stack.h"
#include "targets/c/unit.h"

#include <inttypes.h>
#include <string.h>

/* The warnings are of values that a schedule leaves unused, and of paths that its checks rule out. */
static const char prelude[] = "#include <stdint.h>\n"
                              "\n"
                              "#ifdef __clang__\n"
                              "#pragma STDC FP_CONTRACT OFF\n"
                              "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n"
                              "#else\n"
                              "#pragma GCC optimize(\"fp-contract=off\", \"no-trapping-math\", \"tree-vectorize\")\n"
                              "#pragma GCC diagnostic ignored \"-Wmaybe-uninitialized\"\n"
                              "#pragma GCC diagnostic ignored \"-Wstringop-overflow\"\n"
                              "#pragma GCC diagnostic ignored \"-Wtautological-compare\"\n"
                              "#endif\n"
                              "#pragma GCC diagnostic ignored \"-Warray-bounds\"\n"
                              "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
                              "#pragma GCC diagnostic ignored \"-Wtype-limits\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
                              "\n"
                              "#ifdef __x86_64__\n"
                              "#define WFC_X86(features) __attribute__((target(features)))\n"
                              "#else\n"
                              "#define WFC_X86(features)\n"
                              "#endif\n"
                              "#define WFC_QUOTE(prefix) #prefix\n"
                              "#define WFC_LABEL(prefix, name) __asm__(WFC_QUOTE(prefix) name)\n"
                              "#define WFC_SYMBOL(name) WFC_LABEL(__USER_LABEL_PREFIX__, name)\n"
                              "#define WFC_BITS(From, To, value) ((union { From from; To to; }){value}.to)\n"
                              "\n"
                              "typedef struct wf_rt_run wf_rt_run;\n"
                              "typedef union wf_rt_slot { int64_t i; void *pointer; } wf_rt_slot;\n"
                              "_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,\n"
                              "               \"Weft needs a little-endian 64-bit machine\");\n"
                              "\n";

static bool defines(const Object *object, const char *symbol)
{
    EACH(entry, object->entries)
        if (strcmp(entry->symbol, symbol) == 0)
            return true;
    EACH(datum, object->data)
        if (strcmp(datum->symbol, symbol) == 0)
            return true;
    return false;
}

static const char *link_text(CUnit *unit, const Link *link)
{
    if (!link->symbol)
        return string_literal(&unit->printer, link->text);
    return defines(unit->object, link->symbol) ? link->symbol : linked_function(unit, link->symbol, "void", "void");
}

static void print_datum(CUnit *unit, const Datum *datum)
{
    CPrinter *p = &unit->printer;
    size_t count = datum->size / sizeof(uint64_t) + 1;
    uint64_t *words = memcpy(NEW_ARRAY(p->arena, uint64_t, count), datum->bytes, datum->size);
    const char *head = FORMAT(p, "static const wf_rt_slot %s[%zu]", datum->symbol, count);
    text_add(&unit->declarations, "%s;\n", head);
    print_line(p, "\n__extension__ %s = {", head);
    EACH(link, datum->links) {
        print_line(p, "  [%zu].pointer = (void *)%s,", link->offset / sizeof *words, link_text(unit, link));
        words[link->offset / sizeof *words] = 0;
    }
    for (size_t i = 0; i < count; i++)
        if (words[i] || i == count - 1)
            print_line(p, "  [%zu].i = (int64_t)0x%" PRIx64 ",", i, words[i]);
    print_line(p, "};");
}

static void print_thunk(CUnit *unit, const Thunk *thunk)
{
    CPrinter *p = &unit->printer;
    int count = thunk->parameters.count;
    const Node **values = NEW_ARRAY(p->arena, const Node *, count);
    Text parameters = {.arena = p->arena};
    for (int i = 0; i < count; i++) {
        values[i] = text_symbol(p, thunk->parameters.at[i], FORMAT(p, "a%d", i));
        text_add(&parameters, "%s%s a%d", i ? ", " : "", passed_type(p, values[i]->type), i);
    }
    const char *result = thunk->callee ? "int32_t" : "const void *", *list = count ? parameters.chars : "void";
    int scope =
        print_open(p, FORMAT(p, "\n%s %s(%s)", result, linked_function(unit, thunk->symbol, result, list), list));
    if (thunk->callee) {
        const char *slots = print_slots(p, values, count);
        const char *callee = linked_function(unit, thunk->callee, result, "const void *, const wf_rt_slot *");
        print_line(p, "return %s(%s, %s);", callee, thunk->datum, slots);
    } else {
        print_line(p, "return %s;", thunk->datum);
    }
    print_close(p, scope);
}

static const char *print_object(Ir *ir, const Object *object)
{
    Arena *arena = &ir->arena;
    CUnit unit = {.printer = {.ir = ir, .arena = arena, .dialect = &unit.dialect, .text.arena = arena},
                  .dialect = c_dialect,
                  .object = object,
                  .declarations.arena = arena};
    EACH(entry, object->entries)
        print_entry(&unit, entry);
    EACH(datum, object->data)
        print_datum(&unit, datum);
    EACH(thunk, object->wrappers)
        print_thunk(&unit, thunk);
    return arena_format(arena, "%s%s%s", prelude, text_string(&unit.declarations), text_string(&unit.printer.text));
}

typedef struct Printing {
    Ir scratch;
    const Object *object;
    char *text;
} Printing;

static void print_to_heap(void *state)
{
    Printing *printing = state;
    if (!(printing->text = strdup(print_object(&printing->scratch, printing->object))))
        arena_fail(&printing->scratch.arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for C source");
}

static Bytes write_object(Arena *arena, const Object *object, Output output)
{
    (void)output;
    Printing printing = {.object = object};
    const Error *error = arena_attempt(&printing.scratch.arena, WALK_NOTHING, print_to_heap, &printing);
    arena_free(&printing.scratch.arena);
    arena_raise(arena, error);
    size_t length = strlen(printing.text);
    return (Bytes){arena_take(arena, printing.text, length + 1), length};
}

const Backend c_backend = {.object = write_object};
