#include "lang/builtins.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef __int128 Whole;

static Whole whole_of(Value literal)
{
    return literal.kind_ == VALUE_UINT ? (Whole)(uint64_t)literal.as_.integer_ : (Whole)literal.as_.integer_;
}

static double real_of(Value literal)
{
    return literal.kind_ == VALUE_REAL ? literal.as_.real_ : (double)whole_of(literal);
}

static Whole euclidean_remainder(Whole a, Whole b)
{
    Whole remainder = b ? a % b : 0;
    return remainder < 0 ? remainder + (b < 0 ? -b : b) : remainder;
}

static bool shift_left(Whole a, Whole count, Whole *result)
{
    enum { WIDTH = 64 };
    if (count >= 0)
        return !__builtin_mul_overflow(a, (Whole)1 << (count < WIDTH ? count : WIDTH), result);
    *result = a >> (-count < WIDTH ? -count : WIDTH);
    return true;
}

static bool fold_whole(Op op, Whole a, Whole b, Whole *result)
{
    switch (op) {
    case OP_ADD: *result = a + b; break;
    case OP_SUB: *result = a - b; break;
    case OP_DIV: *result = b ? (a - euclidean_remainder(a, b)) / b : 0; break;
    case OP_MOD: *result = euclidean_remainder(a, b); break;
    case OP_NEG: *result = -a; break;
    case OP_AND: *result = a & b; break;
    case OP_OR: *result = a | b; break;
    case OP_XOR: *result = a ^ b; break;
    case OP_NOT: *result = ~a; break;
    case OP_MUL: return !__builtin_mul_overflow(a, b, result);
    case OP_SHIFT_LEFT: return shift_left(a, b, result);
    case OP_SHIFT_RIGHT: return shift_left(a, -b, result);
    default: return false;
    }
    return true;
}

static bool fold_real(Op op, double a, double b, double *result)
{
    switch (op) {
    case OP_ADD: *result = a + b; break;
    case OP_SUB: *result = a - b; break;
    case OP_MUL: *result = a * b; break;
    case OP_DIV: *result = a / b; break;
    case OP_MOD: *result = a - b * floor(a / b); break;
    case OP_NEG: *result = -a; break;
    default: return false;
    }
    return true;
}

static bool fold_comparison(Op op, bool less, bool equal, bool greater, Value *result)
{
    switch (op) {
    case OP_EQ: *result = wf_expr_bool(equal); break;
    case OP_NE: *result = wf_expr_bool(!equal); break;
    case OP_LT: *result = wf_expr_bool(less); break;
    case OP_LE: *result = wf_expr_bool(less || equal); break;
    case OP_GT: *result = wf_expr_bool(greater); break;
    case OP_GE: *result = wf_expr_bool(greater || equal); break;
    default: return false;
    }
    return true;
}

bool literal_fold(Op op, Value a, Value b, Value *result)
{
    if (a.kind_ == VALUE_REAL || b.kind_ == VALUE_REAL) {
        double x = real_of(a), y = real_of(b), real = 0;
        if (!fold_real(op, x, y, &real))
            return fold_comparison(op, x < y, x == y, y < x, result);
        *result = wf_expr_float(real);
        return true;
    }
    Whole x = whole_of(a), y = whole_of(b), whole = 0;
    if (!fold_whole(op, x, y, &whole) || whole < INT64_MIN || whole > UINT64_MAX)
        return fold_comparison(op, x < y, x == y, y < x, result);
    *result = whole < 0 ? wf_expr_int((int64_t)whole) : wf_expr_uint((uint64_t)whole);
    return true;
}

static Whole least_of(Type type)
{
    return is_signed(type) ? -((Whole)1 << (type.bits - 1)) : 0;
}

static Whole greatest_of(Type type)
{
    return least_of(type) + ((Whole)1 << type.bits) - 1;
}

bool literal_fits(Value literal, Type type)
{
    if (is_float(type))
        return !isfinite(real_of(literal)) || isfinite(round_to_type(type, real_of(literal)));
    return literal.kind_ != VALUE_REAL && whole_of(literal) >= least_of(type) && whole_of(literal) <= greatest_of(type);
}

const Node *literal_convert(Ir *ir, Value literal, Type type)
{
    double real = real_of(literal);
    if (type.kind == KIND_BOOL)
        return node_bool(ir, real != 0);
    if (literal.kind_ != VALUE_REAL && same_type(type, TYPE_FLOAT(32)))
        return node_float(ir, type, (float)whole_of(literal)); /* a double between would round twice */
    if (is_float(type))
        return node_float(ir, type, isnan(real) ? NAN : real);
    if (literal.kind_ != VALUE_REAL)
        return node_int(ir, type, literal.as_.integer_);
    Whole whole = isnan(real)                         ? 0
                  : real <= (double)least_of(type)    ? least_of(type)
                  : real >= (double)greatest_of(type) ? greatest_of(type)
                                                      : (Whole)real;
    return node_int(ir, type, (int64_t)whole);
}

const char *literal_text(Arena *arena, Value literal)
{
    if (literal.kind_ == VALUE_INT)
        return arena_format(arena, "%" PRId64, literal.as_.integer_);
    if (literal.kind_ == VALUE_UINT)
        return arena_format(arena, "%" PRIu64, (uint64_t)literal.as_.integer_);
    double real = literal.as_.real_;
    return isfinite(real) ? real_text(arena, real, TYPE_FLOAT(64)) : arena_format(arena, "%f", real);
}

/* Returns the locale to go back to. Nothing may fail until then. */
static locale_t enter_c_locale(Arena *arena)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        arena_fail(arena, NOWHERE, WF_ERROR_MEMORY, "out of memory: cannot make a locale");
    return uselocale(plain);
}

const char *real_text(Arena *arena, double value, Type type)
{
    char text[DBL_DECIMAL_DIG + sizeof "-0.0000e+308"];
    int whole_digits = fabs(value) >= 1 && fabs(value) < 1e9 ? (int)log10(fabs(value)) + 1 : 1;
    locale_t users = enter_c_locale(arena);
    for (int digits = whole_digits; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (round_to_type(type, strtod(text, NULL)) == value)
            break;
    }
    freelocale(uselocale(users));
    return arena_format(arena, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

double real_parse(Arena *arena, const char *text)
{
    locale_t users = enter_c_locale(arena);
    double value = strtod(text, NULL);
    freelocale(uselocale(users));
    return value;
}
