#include "lang/context.h"

#include "lang/builtins.h"

#include <string.h>

/* Each word has a space on both sides. */
static const struct {
    const char *words, *advice;
} habits[] = {
    {" Func ", "a Func needs no declaration, so just define it, as in f(x, y) = ..."},
    {" Var RVar ", "a definition or a directive declares its Vars, and so does 'var x, y;'"},
    {" Expr auto const ", "name an expression as in 'let a = ...;'"},
    {" RDom ", "declare a domain as in 'rdom r(0, 8);'"},
    {" Param ", "declare a Param as in 'param gain: f32;'"},
    {" ImageParam Input Buffer ", "declare an input as in 'input src(x, y): u8;'"},
    {" Output return ", "name what is computed as in 'output f;'"},
    {" Tuple ", "write a tuple as {a, b}"},
    {" UInt Int Float char short long unsigned ", "the types are bool, u8 to u64, i8 to i64, f16, f32 and f64"},
    {" uint8 uint8_t uchar byte ", "that type is u8"},
    {" uint16 uint16_t ", "that type is u16"},
    {" uint uint32 uint32_t ", "that type is u32"},
    {" uint64 uint64_t ", "that type is u64"},
    {" int8 int8_t ", "that type is i8"},
    {" int16 int16_t ", "that type is i16"},
    {" int int32 int32_t ", "that type is i32"},
    {" int64 int64_t ", "that type is i64"},
    {" half float16 float16_t ", "that type is f16"},
    {" float float32 ", "that type is f32"},
    {" double float64 ", "that type is f64"},
    {" cast saturating_cast ", "convert as in u8(e), u8_sat(e) or cast(u8, e)"},
    {" if ", "write select(condition, a, b)"},
    {" for while ", "a definition covers all of its Vars, and an rdom runs over a range"},
    {" pi PI M_PI ", "write 'let pi = 3.14159265358979;'"},
    {" log2 log10 ", "divide one log by another"},
    {" clip ", "write clamp(a, low, high)"},
    {" natural_vector_size ", "write lanes(type)"},
    {" GuardWithIf RoundUp ShiftInwards ", "the tails are guard_with_if, round_up and shift_inwards"},
    {" set_estimate set_estimates ", "estimates are options of wf_autoschedule, or the sizes that the tool is given"},
    {" realize compile_jit ", "name it as in 'output f;', and run it with the tool or wf_run"},
    {" print_loop_nest ", "use 'weft show --loops' or wf_show"},
};

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* The insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][MAX_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= b_length; j++) {
            row[j] = !i || !j ? i + j : least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_consider(Spelling *spelling, const char *word)
{
    int length = (int)strnlen(spelling->wrong, MAX_NAME);
    int distance = edit_distance(spelling->wrong, length, word, (int)strnlen(word, MAX_NAME));
    if (distance < length && distance <= (length + 2) / 3 && (!spelling->best || distance < spelling->distance))
        *spelling = (Spelling){spelling->wrong, word, distance};
}

const char *spelling_advice(Arena *arena, const Spelling *spelling)
{
    return spelling->best ? arena_format(arena, "; did you mean '%s'?", spelling->best) : "";
}

const char *habit_advice(Arena *arena, const char *word)
{
    const char *spaced = arena_format(arena, " %s ", word);
    for (int i = 0; i < COUNT_OF(habits); i++)
        if (strstr(habits[i].words, spaced))
            return arena_format(arena, "; %s", habits[i].advice);
    return "";
}

/* For a builtin's name that stands in the wrong kind of place. */
static const char *usage_advice(Arena *arena, const Builtin *builtin, const char *name)
{
    if (builtin && builtin->usage == USAGE_FUNCTION)
        return arena_format(arena, "; it is a function, so call it as %s(...)", name);
    /* One letter is far likelier a Var than a dimension of an RDom. */
    if (builtin && (builtin->usage == USAGE_METHOD || builtin->usage == USAGE_DIRECTIVE) && name[1])
        return arena_format(arena, "; it follows what it applies to, as in f.%s(%s)", name,
                            builtin_arity(builtin).most > 1 ? "..." : "");
    return "";
}

const char *name_advice(wf_context *context, const char *name)
{
    Arena *arena = arena_of(context);
    const char *advice = habit_advice(arena, name);
    advice = *advice ? advice : usage_advice(arena, builtin_find(context->vocabulary, name), name);
    if (*advice)
        return advice;
    Spelling spelling = {.wrong = name};
    EACH(known, context->named)
        if ((*known)->binding != NAME_FREE)
            spelling_consider(&spelling, (*known)->text);
    EACH_BUILTIN(builtin, context->vocabulary)
        if (builtin->usage == USAGE_FUNCTION)
            spelling_consider(&spelling, builtin->name);
    for (int i = WORD_NONE + 1; i < WORD_COUNT; i++)
        spelling_consider(&spelling, word_names[i]);
    return spelling_advice(arena, &spelling);
}
