#include "expression.h"

/* Limits on a Func with all its producers inlined, which keep a case quick. */
enum { MAX_SIZE = 48, MAX_WORK = 1500 };

enum { BOOLS = 1, NARROW = 2, WIDE = 4, FLOATS = 8, INTEGERS = NARROW | WIDE, NUMBERS = INTEGERS | FLOATS };

static const struct {
    const char *pattern;
    int types;
} operations[] = {
    {"($e + $e)", NUMBERS},
    {"($e - $e)", NUMBERS},
    {"($e * $e)", NUMBERS},
    {"($e * $n)", NUMBERS},
    {"($e + $n)", NUMBERS},
    {"($e / $n)", NUMBERS},
    {"($e / $e)", NUMBERS},
    {"($e % $n)", INTEGERS},
    {"($e % $e)", INTEGERS},
    {"($e / $T($k))", INTEGERS},
    {"(-$e)", NUMBERS},
    {"min($e, $e)", NUMBERS},
    {"max($e, $e)", NUMBERS},
    {"clamp($e, $n, 100)", NUMBERS},
    {"$T(abs($e))", NUMBERS},
    {"$T(absd($e, $e))", INTEGERS},
    {"pow($e, $n)", NUMBERS},
    {"select($b, $e, $e)", NUMBERS | BOOLS},
    {"select(flag, $e, $e)", NUMBERS | BOOLS},
    {"select(offset > $k, $e, $e)", NUMBERS},
    {"select($v < $n, $e, $e)", NUMBERS},
    {"select($v > $n, likely($e), $e)", NUMBERS},
    {"mux($v % 3, $e, $e, $e)", NUMBERS},
    {"$T($i)", NUMBERS | BOOLS},
    {"$T($a)", FLOATS},
    {"$T_sat($A)", INTEGERS},
    {"($e & $e)", INTEGERS},
    {"($e | $e)", INTEGERS},
    {"($e ^ $e)", INTEGERS},
    {"(~$e)", INTEGERS},
    {"($e >> $n)", INTEGERS},
    {"($e << $n)", INTEGERS},
    {"($e >> ($u & 7))", INTEGERS},
    {"($e << (i8($u & 7) - 4))", INTEGERS},
    {"popcount($e)", INTEGERS},
    {"count_leading_zeros($e)", INTEGERS},
    {"count_trailing_zeros($e)", INTEGERS},
    {"saturating_add($e, $e)", INTEGERS},
    {"saturating_sub($e, $e)", INTEGERS},
    {"halving_add($e, $e)", INTEGERS},
    {"rounding_halving_add($e, $e)", INTEGERS},
    {"rounding_shift_right($e, u8($n))", INTEGERS},
    {"div_round_to_zero($e, $T($n))", INTEGERS},
    {"mod_round_to_zero($e, $T($n))", INTEGERS},
    {"mul_shift_right($e, $e, u8($n))", NARROW},
    {"rounding_mul_shift_right($e, $e, u8($n))", NARROW},
    {"$T(widening_mul($e, $e) >> $n)", NARROW},
    {"$T((widening_add($e, $e) + 1) / 2)", NARROW},
    {"$T_sat(widening_sub($e, $e))", NARROW},
    {"$T(i32(i16($e)) * $u + i32($u) * $k - i32(i16($u) * i8($e)))", NARROW},
    {"lerp($e, $e, $u)", NARROW},
    {"floor($e)", FLOATS},
    {"ceil($e)", FLOATS},
    {"round($e)", FLOATS},
    {"trunc($e)", FLOATS},
    {"sqrt(abs($e))", FLOATS},
    {"($e * 0.3)", FLOATS},
    {"($e && $e)", BOOLS},
    {"($e || $e)", BOOLS},
    {"(!$e)", BOOLS},
    {"($v + $v < $n)", BOOLS},
    {"($v % $n == 0)", BOOLS},
};

wf_type any_type(Sketch *sketch)
{
    static const wf_type integers[] = {WF_U8,  WF_U8,  WF_U16, WF_U16, WF_U32, WF_U64, WF_I8,
                                       WF_I16, WF_I16, WF_I32, WF_I32, WF_I32, WF_I32, WF_I64};
    static const wf_type floats[] = {WF_F32, WF_F32, WF_F32, WF_F32, WF_F64, WF_F64, WF_F16};
    if (sketch->has_floats && chance(sketch, 50))
        return ANY_OF(sketch, floats);
    return chance(sketch, 4) ? WF_BOOL : ANY_OF(sketch, integers);
}

static int class_of(wf_type type)
{
    return type == WF_BOOL ? BOOLS : is_float(type) ? FLOATS : wf_type_size(type) < 8 ? NARROW : WIDE;
}

/* How one coordinate follows the caller's. In a form, @ is the Var and # is the number. */
typedef struct Coordinate {
    const char *form, *var;
    int number;
} Coordinate;

static Coordinate choose_coordinate(Scope *scope, int dim)
{
    static const char *const gentle[] = {"@ / 2",
                                         "(@ + #) / 2",
                                         "@ / 3",
                                         "# - @",
                                         "-@",
                                         "@ + offset",
                                         "clamp(@, -2, # + 6)",
                                         "max(@, #)",
                                         "min(@, # + 4)",
                                         "@ / 4 * 4",
                                         "#",
                                         "select(flag, @, @ + #)",
                                         "i32(floor(@ * 0.75))",
                                         "clamp(i32(@ * 1.25 - offset), -1, 9)"};
    static const char *const resampling[] = {"2 * @", "2 * @", "@ * 3", "# - 2 * @", "3 * @ / 2"};
    static const char *const wild[] = {
        "$v",          "$v", "@ + $v", "@ - $v", "@ % 5", "@ & 3", "i32(abs(@ - #))", ANY_COORDINATE, "@ + i32($u & 1)",
        "i32($u / 64)"};
    Sketch *sketch = scope->sketch;
    Coordinate coordinate = {"@", scope->vars[dim % scope->var_count], between(sketch, 0, 4)};
    if (scope->domain_rank && chance(sketch, 55))
        coordinate.form = chance(sketch, 80) ? "@ + $r" : chance(sketch, 50) ? "@ - $r" : "$r";
    else if (chance(sketch, 18))
        coordinate.form = ANY_OF(sketch, gentle);
    else if (chance(sketch, 7) && sketch->resamplings-- > 0)
        coordinate.form = ANY_OF(sketch, resampling);
    else if (chance(sketch, 9) && sketch->wild_reads-- > 0)
        coordinate.form = ANY_OF(sketch, wild);
    else if (dim >= scope->var_count)
        coordinate.form = "#";
    return coordinate;
}

static void write_coordinate(Scope *scope, Coordinate coordinate, int offset)
{
    for (const char *at = coordinate.form; *at; at++) {
        if (*at == '@')
            say(scope->sketch, "%s", coordinate.var);
        else if (*at == '#')
            say(scope->sketch, "%d", coordinate.number);
        else if (*at == '$')
            write_pattern(scope, (char[]){'$', *++at, '\0'}, WF_I32, 0);
        else
            say(scope->sketch, "%c", *at);
    }
    if (offset)
        say(scope->sketch, " %c %d", offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
}

static bool can_afford(const Scope *scope, const Func *callee)
{
    return scope->func->size + callee->size <= MAX_SIZE &&
           scope->func->work + callee->work * scope->repeats <= MAX_WORK;
}

static void write_call(Scope *scope, wf_type type, Func *callee, const Coordinate *coordinates)
{
    Sketch *sketch = scope->sketch;
    scope->stage->calls |= only(sketch, callee);
    scope->func->size += callee->size;
    scope->func->work += callee->work * scope->repeats;

    int element = between(sketch, 0, callee->elements - 1);
    wf_type own = callee->types[element];
    if (own != type)
        say(sketch, "%s%s(", wf_type_name(type), is_float(own) && (class_of(type) & INTEGERS) ? "_sat" : "");
    say(sketch, "%s(", callee->name.text);
    for (int dim = 0; dim < callee->rank; dim++) {
        bool clamps = callee->defined_rows && dim == callee->rank - 1;
        say(sketch, "%s%s", dim ? ", " : "", clamps ? "clamp(" : "");
        write_coordinate(scope, coordinates[dim], chance(sketch, 60) ? between(sketch, -2, 2) : 0);
        if (clamps)
            say(sketch, ", 0, %d)", callee->defined_rows);
    }
    say(sketch, ")");
    if (callee->elements > 1)
        say(sketch, "[%d]", element);
    say(sketch, "%s", own != type ? ")" : "");
}

static void write_taps(Scope *scope, wf_type type, Func *callee, int taps)
{
    static const char *const joints[] = {" + ", " + ", " - ", " * 3 + "};
    Coordinate coordinates[MAX_DIMS];
    for (int dim = 0; dim < callee->rank; dim++)
        coordinates[dim] = choose_coordinate(scope, dim);
    for (int tap = 0; tap < taps && (tap == 0 || can_afford(scope, callee)); tap++) {
        if (tap)
            say(scope->sketch, "%s", type == WF_BOOL ? " != " : ANY_OF(scope->sketch, joints));
        write_call(scope, type, callee, coordinates);
    }
}

void write_stencil(Scope *scope, wf_type type, Func *callee)
{
    say(scope->sketch, "(");
    write_taps(scope, type, callee, between(scope->sketch, 1, scope->domain_rank ? 2 : 3));
    say(scope->sketch, ")");
}

static void write_leaf(Scope *scope, wf_type type)
{
    static const char *const leaves[] = {"$T($v)", "$T($v * 37 + $v * 11)", "$T($v * $v - $k)", "$T($v * 101)",
                                         "$T($n)", "$T($k * 50)",           "$T(gain)",         "$T(offset)"};
    static const char *const randoms[] = {"$T(random_int())", "$T(random_uint($n))", "$T(random_float() * 64)"};
    Sketch *sketch = scope->sketch;
    Func *callee = &sketch->funcs[between(sketch, 0, sketch->func_count - 1)];
    if ((scope->callable & only(sketch, callee)) && can_afford(scope, callee))
        write_taps(scope, type, callee, 1);
    else if (chance(sketch, 3))
        write_pattern(scope, randoms[between(sketch, 0, sketch->has_floats ? 2 : 1)], type, 0);
    else
        write_pattern(scope, scope->domain_rank && chance(sketch, 50) ? "$T($r * 29 + $v)" : ANY_OF(sketch, leaves),
                      type, 0);
}

static void write_comparison(Scope *scope, int depth)
{
    static const char *const comparisons[] = {"($e < $e)",  "($e <= $e)", "($e > $n)",
                                              "($e >= $e)", "($e == $e)", "($e != $n)"};
    wf_type type = any_type(scope->sketch);
    const char *pattern = ANY_OF(scope->sketch, comparisons);
    write_pattern(scope, is_float(type) && chance(scope->sketch, 20) ? "is_nan($e)" : pattern,
                  type == WF_BOOL ? WF_I32 : type, depth);
}

void write_expression(Scope *scope, wf_type type, int depth)
{
    Sketch *sketch = scope->sketch;
    if (type == WF_BOOL && (depth <= 0 || chance(sketch, 50))) {
        write_comparison(scope, depth - 1);
    } else if (depth <= 0 || chance(sketch, 15)) {
        write_leaf(scope, type);
    } else {
        int choice = 0;
        do
            choice = between(sketch, 0, COUNT_OF(operations) - 1);
        while (!(operations[choice].types & class_of(type)));
        /* Some operations on f16 give f32. */
        say(sketch, "%s", type == WF_F16 ? "f16(" : "");
        write_pattern(scope, operations[choice].pattern, type, depth - 1);
        say(sketch, "%s", type == WF_F16 ? ")" : "");
    }
}

/* A sum that can wrap cannot be saturated as it stands, so this hides it behind an operation that changes nothing. */
static void write_saturable(Scope *scope, wf_type type, int depth)
{
    write_pattern(scope, class_of(type) & INTEGERS ? "($e | 0)" : "$e", type, depth);
}

void write_pattern(Scope *scope, const char *pattern, wf_type type, int depth)
{
    Sketch *sketch = scope->sketch;
    for (; *pattern; pattern++) {
        if (*pattern != '$') {
            say(sketch, "%c", *pattern);
            continue;
        }
        switch (*++pattern) {
        case 'T': say(sketch, "%s", wf_type_name(type)); break;
        case 'e': write_expression(scope, type, depth); break;
        case 'b': write_expression(scope, WF_BOOL, depth); break;
        case 'u': write_expression(scope, WF_U8, depth); break;
        case 'i': write_expression(scope, (wf_type)between(sketch, WF_U8, WF_I64), depth); break;
        case 'a': write_expression(scope, any_type(sketch), depth); break;
        case 'A': write_saturable(scope, any_type(sketch), depth); break;
        case 'v': say(sketch, "%s", scope->vars[between(sketch, 0, scope->var_count - 1)]); break;
        case 'r':
            say(sketch, "%s", scope->domain[between(sketch, 0, scope->domain_rank - 1)]);
            scope->uses_domain = true;
            break;
        case 'n': say(sketch, "%d", between(sketch, 1, 7)); break;
        default: say(sketch, "%d", between(sketch, -3, 3)); break;
        }
    }
}
