/* Each mistake is refused at its place, with its cause. */
#include "lang/likeness.h"
#include "reference/reference.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Mistake {
    const char *text; /* with @ where the error should point */
    const char *cause;
} Mistake;

static void expect_refusals(const char *prelude, wf_status status, const Mistake *mistakes, int count)
{
    for (const Mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        int column = (int)strcspn(mistake->text, "@");
        char text[512], place[64];
        snprintf(text, sizeof text, "%s\n%.*s%s", prelude, column, mistake->text, mistake->text + column + 1);
        snprintf(place, sizeof place, "test.weft:2:%d: ", column + 1);
        cr_assert_null(program_of(text), "%s", mistake->text);
        expect_error(status, place, mistake->cause, status == WF_ERROR_SCHEDULE ? "schedule" : "");
    }
}

Test(mistakes, of_syntax)
{
    static const Mistake mistakes[] = {
        {"f(x) = x + @* 2;", "expected a value"},
        {"f(x) = (x + 1@;", "expected ')'"},
        {"f(x) = x@ g(x) = x;", "expected ';'"},
        {"f(x) = min(x @1);", "expected ',' or ')'"},
        {"f(x) = x > 0 @? 1 : 2;", "select"},
        {"f(x) = @1.2.3;", "no number"},
        {"f(x) = @010;", "octal"},
        {"f(x) = @18446744073709551616;", "too large"},
        {"f(x) = @1e999;", "too large"},
        {"f(x) = x @\xE2\x88\x92 1;", "ASCII"},
        {"f(x) = print(x, @\"a);", "closing quote"},
        {"f(x) = print(x, @\"\\q\");", "escape"},
        {"f(x) = x; @/* a", "closing */"},
        {"input a(x): @float;", "a type"},
        {"@imput a(x): u8;", "starts no statement"},
        {"@n = 3;", "let name"},
        {"var x; @x + 1;", "no effect"},
    };
    expect_refusals("", WF_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

Test(mistakes, of_definition)
{
    static const Mistake mistakes[] = {
        {"f(x) = @scr(x);", "did you mean 'src'"},
        {"f(x) = @clmap(x, 0, 1);", "did you mean 'clamp'"},
        {"f(x) = src(x) @+ 256;", "256 does not fit u8"},
        {"f(x) = src(x) @* -1;", "-1 does not fit u8"},
        {"f(x) = f16(x) @+ 70000;", "does not fit f16"},
        {"@f(x) = 3000000000;", "does not fit i32"},
        {"f(x) = (1 << 63) @* 2;", "no type holds"},
        {"f(x) = @src(x, x);", "takes 1 coordinate, not 2"},
        {"f(x) = @src(u32(x));", "not u32"},
        {"f(x) = @f(x - 1);", "before it is defined"},
        {"f(x) = (x > 0) @+ (x > 1);", "bool"},
        {"f(x) = f32(x) @& 1;", "not f32"},
        {"f(x) = @select(x, 1, 2);", "must be bool"},
        {"f(x) = @select(x > 0, 1, x > 1, 2);", "pairs"},
        {"f(x) = @select(x > 0, {1, 2}, 3);", "2 elements"},
        {"f(x) = @clamp(x, 1);", "expected 3 operands, not 2"},
        {"f(x) = @reinterpret(u8, x);", "width"},
        {"f(x) = @widening_add(i64(x), 1);", "twice as wide"},
        {"f(x) = pair(x) @+ 1;", "f(x)[0]"},
        {"f(x) = @pair(x)[2];", "from 0 to 1"},
        {"f(x) = src @+ 1;", "the Func 'src'"},
        {"f(x) = src.@height();", "dimension of 'src'"},
        {"f(x) = @sum(x);", "no RDom"},
        {"f(x) = @sum(r + s.x);", "sum(r, ...)"},
        {"f(x) = @sum(s);", "r.x"},
        {"f(x) = sum(s.@z);", "only 2 dimensions"},
        {"@f(x) = r;", "cannot use the RDom 'r'"},
        {"@f(x, x) = 0;", "'x' twice"},
        {"@f(x, 0) = 0;", "only plain Vars"},
        {"@f(y) = x;", "uses 'x'"},
        {"@f(x) += r + s.x;", "'r' and 's'"},
        {"@pair(x) = 1;", "2 values"},
        {"@pair(x + 1) = pair(x);", "stand bare"},
        {"@pair(x) = pair(0);", "at that same 'x'"},
        {"@pair(x) += {1.5, 1};", "must be i32, not f32"},
        {"@src(x) = 0;", "is an input"},
        {"f(x) = x; r.where(f(x + 1) > 0); @f(x) += r;", "at that same 'x'"},
        {"f(x) = x; g(x) = f(x); @f(x) += g(x); output f;", "f -> g -> f"},
        {"f(x) = x; g(x) = f(x); f.clone_in(g); @f(x) += 1;", "cloned"},
        {"rdom @t(0, x);", "uses a Var"},
        {"rdom @t(0, src(0));", "calls a Func"},
        {"rdom @t(0, 1, 2);", "a min and an extent"},
        {"func e = @repeat_edge(pair);", "no input"},
        {"func e = @constant_exterior(src, 0.5);", "must be u8"},
        {"param @src: u8;", "taken by the Func 'src'"},
        {"var @u8;", "reserved"},
        {"param p: u8 = @256;", "does not fit"},
        {"output pair, @pair;", "already"},
        {"output @src;", "cannot be an output"},
        {"@g(x) = x; f(x) = g.width(); output f;", "only inputs and outputs"},
    };
    expect_refusals("input src(x): u8; pair(x) = {x, x}; rdom r(0, 2); rdom s(0, 2, 0, 2);", WF_ERROR_DEFINITION,
                    mistakes, COUNT_OF(mistakes));
}

Test(mistakes, the_first_of_two_is_reported)
{
    static const char prelude[] = "input src(x): u8; var y;";
    static const Mistake of_definition[] = {
        {"f(x) = @scr(x) + ;", "did you mean 'src'"},
        {"f(x) = min(src(x) @+ 256, 1 2);", "does not fit"},
        {"@f(x) = y g(x) = x;", "uses 'y'"},
        {"param @src: u8 = ;", "taken"},
        {"var a, @src, 1;", "taken"},
    };
    expect_refusals(prelude, WF_ERROR_DEFINITION, of_definition, COUNT_OF(of_definition));
    static const Mistake of_syntax[] = {
        {"f(x) = clamp(x @1);", "expected ',' or ')'"},
        {"f(x @y) = scr(x);", "expected ',' or ')'"},
        {"f(i32 @x) = 0;", "expected ',' or ')'"},
        {"f(x) = src.width @+ scr(x);", "expected '(' before '+'"},
    };
    expect_refusals(prelude, WF_ERROR_SYNTAX, of_syntax, COUNT_OF(of_syntax));
}

Test(mistakes, of_saturating_what_has_wrapped)
{
    static const Mistake mistakes[] = {
        {"f(x) = @u8_sat(src(x) + 50);", "u8_sat(u16(a) + b), or saturating_add(a, b)"},
        {"f(x) = @u8_sat(src(x) - src(x + 1));", "u8_sat(i16(a) - b), or saturating_sub(a, b)"},
        {"f(x) = @saturating_cast(u8, 2 * src(x));", "u8_sat(u16(a) * b)"},
        {"f(x) = @u8_sat(2 * src(x) - src(x + 1));", "u8_sat(i32(a) * b)"},
        {"f(x) = @u8_sat(src(x) * 3 / 2);", "can wrap in u8"},
        {"f(x) = @u8_sat(select(x > 0, src(x) << 1, 0));", "u8_sat(u16(a) << b)"},
        {"f(x) = @u8_sat(-src(x));", "u8_sat(i16(a) - b)"},
        {"f(x) = @u16_sat(src(x) * src(x));", "u16_sat(u16(a) * b)"},
        {"f(x) = @i16_sat(i16(src(x)) * 200);", "i16_sat(i32(a) * b)"},
        {"f(x) = @i32_sat(x * x);", "i32_sat(i64(a) * b)"},
        {"f(x) = @u64_sat(u64(x) + 1);", "saturating_add"},
        {"f(x) = @u8_sat(sum(src(x + r)) / 3);", "u8_sat(u16(a) + b)"},
        {"f(x) = @u8_sat(product(src(x + r)));", "u8_sat(u32(a) * b)"},
        {"f(x) = @u8_sat(maximum(src(x + r) + 50));", "can wrap in u8"},
        {"f(x) = @u8_sat(lerp(src(x) + 50, src(x), 0.5));", "can wrap in u8"},
        {"f(x) = @u8_sat(saturating_add(src(x) * 2, 1));", "can wrap in u8"},
        {"f(x) = @u8_sat(print(src(x) + 50));", "can wrap in u8"},
        {"f(x) = @u8_sat(select(src(x) > 50, 0, src(x) - 50));", "can wrap in u8"},
        {"f(x) = @u8_sat(select(src(x) > 40, src(x) - 50, 0));", "can wrap in u8"},
        {"f(x) = @u8_sat(src(x) / 4 - src(x));", "can wrap in u8"},
    };
    expect_refusals("input src(x): u8; rdom r(0, 3);", WF_ERROR_DEFINITION, mistakes, COUNT_OF(mistakes));

    static const char *const harmless[] = {"u8_sat(u16(src(x)) + 50)",
                                           "u8_sat(src(x) / 2 + 50)",
                                           "u8_sat((src(x) >> 1) + (src(x) >> 2))",
                                           "u8_sat(255 - src(x))",
                                           "u8_sat(clamp(src(x), 5, 100) * 2)",
                                           "u8_sat((src(x) + 1) & 15)",
                                           "u16_sat(widening_add(src(x), 9) + 1)",
                                           "u8_sat(u8(x + 1))",
                                           "u8_sat(sum(src(x + r) / 4))",
                                           "u16_sat(sum(u16(src(x + r))))",
                                           "u8_sat(maximum(src(x + r)))",
                                           "u8_sat(select(src(x) > 50, src(x) - 50, 0))",
                                           "u8_sat(select(src(x) < src(0), src(0) - src(x), src(x) - src(0)))",
                                           "u8_sat(src(x) - src(x) / 4)",
                                           "u8_sat(max(src(x), src(0)) - min(src(x), src(0)))",
                                           "u8_sat(src(x))"};
    for (int i = 0; i < COUNT_OF(harmless); i++) {
        wf_context *context = wf_context_new();
        cr_expect_eq(wf_parsef(context, "input src(x): u8; rdom r(0, 3); f(x) = %s;", harmless[i]), WF_OK, "%s",
                     wf_last_error());
        wf_context_free(context);
    }
}

Test(mistakes, from_other_languages)
{
    static const char prelude[] = "input src(x): u8; rdom r(0, 2);";
    static const Mistake of_syntax[] = {
        {"@Func f;", "needs no declaration"}, {"func @f(x) = x;", "needs no declaration"},
        {"@RDom s(0, 2);", "rdom r(0, 8)"},   {"func e = BoundaryConditions@::repeat_edge(src);", "no prefix"},
        {"f(x) = x @** 2;", "pow(a, b)"},     {"f(x) = 0; f(src(r))@++;", "+= 1"},
        {"f(x) = 0; f(x) @|= 1;", "in full"}, {"f(x) = @src[x];", "src(...)"},
        {"param p @= 1;", "a type"},
    };
    expect_refusals(prelude, WF_ERROR_SYNTAX, of_syntax, COUNT_OF(of_syntax));
    static const Mistake of_definition[] = {
        {"f(x) = @cast<float>(x);", "cast(u8, e)"},
        {"f(x) = @float(x);", "that type is f32"},
        {"@for (int i = 0; i < 2; i++) f(x) = i;", "an rdom"},
        {"f(x) = @width(src);", "f.width()"},
        {"f(x) = @lanes;", "lanes(...)"},
        {"f(x) = @{1, 2}[x];", "mux"},
        {"f(x) = 0; @f(x) += 0.5;", "first definition"},
        {"output @blurred; blurred(x) = x;", "before it is an output"},
        {"f(x) = x; rdom @s(f);", "or an input"},
    };
    expect_refusals(prelude, WF_ERROR_DEFINITION, of_definition, COUNT_OF(of_definition));
}

Test(mistakes, of_schedule)
{
    static const Mistake mistakes[] = {
        {"f.@vectorise(x, 4);", "did you mean 'vectorize'"},
        {"f.@vectorize(z, 4);", "no loop 'z'; its loops, innermost first, are x, y"},
        {"f.split(x, a, b, 4).@unroll(x);", "are b, a, y"},
        {"f.@split(x, a, b, -1);", "positive"},
        {"f.@split(x, a, b, 1.5);", "not f32"},
        {"f.@split(x, a, b, y);", "uses a Var"},
        {"f.@split(x, a, y, 2);", "'y' already"},
        {"f.@split(x, a, a, 2);", "different names"},
        {"f.@split(x, a, b, 2, heap);", "a tail"},
        {"f.@split(x, a, 2);", "at least 4 operands, not 3"},
        {"f.@tile(x, y, a, 2, 2);", "a factor for each"},
        {"f.@reorder(x, x);", "twice"},
        {"f.@fuse(x, x, a);", "itself"},
        {"f.@update();", "no updates"},
        {"g.@update(1);", "from 0 to 0"},
        {"g.update().@vectorize(x, 4, shift_inwards);", "twice"},
        {"g.update().@unroll(r, 4, round_up);", "add points"},
        {"g.update().@compute_root();", "g.compute_root"},
        {"src.@compute_root();", "src.in()"},
        {"g.@bound(r, 0, 4);", "dimensions (x, y)"},
        {"g.@store_in(3);", "heap"},
        {"g.@compute_at(g, x);", "its own"},
        {"g.@compute_at(f, z);", "no loop 'z'; f has x, y"},
        {"g.@store_at(unused, x);", "do not use 'unused'"},
        {"f.@prefetch(src, z, x);", "no loop 'z'"},
        {"f.@specialize(x > 0);", "uses a Var"},
        {"src.@in(f);", "does not call it"},
        {"g.in(f); g.@clone_in(f);", "already"},
    };
    expect_refusals("input src(x): u8; rdom r(0, 2); g(x, y) += src(r); f(x, y) = g(x, y); unused(x) = x; output f;",
                    WF_ERROR_SCHEDULE, mistakes, COUNT_OF(mistakes));
}

Test(mistakes, past_a_limit)
{
    enum { TIMES = 20000 };
    static const char *const pieces[] = {"(", "-", "abs(", "x + ", "{", "a", "1"};
    for (int i = 0; i < COUNT_OF(pieces); i++) {
        char *text = malloc(TIMES * strlen(pieces[i]) + sizeof "f(x) = "), *end = stpcpy(text, "f(x) = ");
        for (int n = 0; n < TIMES; n++)
            end = stpcpy(end, pieces[i]);
        cr_expect_null(program_of(text));
        expect_error(WF_ERROR_LIMIT, "test.weft:1:", "limit");
        free(text);
    }
    cr_expect_null(program_of("f(a, b, c, d, e, g, h, i, j, k, l, m, n, o, p, q, r) = 0;"));
    expect_error(WF_ERROR_LIMIT, "17", "16");
    static char updates[TIMES * sizeof "f() += 1;"];
    for (char *end = updates; end < updates + sizeof updates / 2;)
        end = stpcpy(end, "f() += 1;");
    cr_expect_null(program_of(updates));
    expect_error(WF_ERROR_LIMIT, "more updates", "2048");
}
