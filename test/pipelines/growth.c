/* Programs that a compiler which took shared expressions for trees would never finish. */
#include "pipelines/rig.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { LEVELS = 40 };

/* Each level makes its own A and B from those of the one before. */
typedef struct Ladder {
    const char *first_a, *first_b, *a, *b;
} Ladder;

static void climb(Ladder ladder, const char *use)
{
    Arena arena = {0};
    Text text = {.arena = &arena};
    text_add(&text, "var x, y; rdom r(0, 9); s(x, y) = x * y; let A = %s; let B = %s;", ladder.first_a, ladder.first_b);
    for (int i = 1; i <= LEVELS; i++)
        text_add(&text, "let k = %d; let next = %s; let B = %s; let A = next;", i, ladder.a, ladder.b);
    text_add(&text, "%s output f;", use);
    observe(text_string(&text), 35, 3);
    arena_free(&arena);
}

Test(growth, conditions_that_share_their_terms)
{
    static const Ladder ladders[] = {
        {"x < 30", "r < 5", "(A && x + r < 20 + k) || (B && x - r > k)", "(A || 2 * x + r < k) && (B || x - r > k)"},
        {"x < 30", "r < 5", "A && x + r < 90 + k && B", "A && 2 * x + r > -k && B"},
    };
    for (int i = 0; i < COUNT_OF(ladders); i++) {
        climb(ladders[i], "r.where(B); f(x, y) = 0; f(x, y) += s(x + r, y);");
        climb(ladders[i], "r.where(B); f(x, y) = 0; f(x, y) += s(x + r, y); f.update().vectorize(x, 16);");
    }
}

Test(growth, minima_and_maxima_that_share_their_operands)
{
    Ladder ladder = {"x", "y", "min(A + 1, B + k)", "max(A - k, B - 1)"};
    climb(ladder, "f(x, y) = select(A < 5, B, A);");
    climb(ladder, "f(x, y) = select(A < 5, B, A); f.vectorize(x, 16);");
    climb(ladder, "f(x, y) = s(clamp(B, 0, 99), y); s.compute_root(); f.vectorize(x, 16);");
}

Test(growth, a_mask_that_is_opened_and_closed_with_no_schedule)
{
    Arena arena = {0};
    Text text = {.arena = &arena};
    text_add(&text, "m0(x, y) = x + y > 20 && x - y < 30;");
    for (int i = 0; i < LEVELS; i++)
        text_add(&text, "m%d(x, y) = m%d(x - 1, y) %s m%d(x, y + 1);", i + 1, i, i % 2 ? "&&" : "||", i);
    text_add(&text, "f(x, y) = select(m%d(x, y), x * y, 0); output f;", LEVELS);
    observe(text_string(&text), 80, 9);
    arena_free(&arena);
}

/* Thousands of clamps must not become thousands of blocks. */
Test(growth, nested_clamps_take_no_branches)
{
    wf_context *context = rig_context();
    wf_parse(context, "param w: i32 = 64; s0(x, y) = u8(x * y); s0.compute_root();");
    for (int i = 0; i < 6; i++)
        wf_parsef(context, "func e%d = repeat_edge(s%d, 0, w); s%d(x, y) = halving_add(e%d(x - 1, y), e%d(x + 1, y));",
                  i, i, i + 1, i, i);
    wf_parse(context, "output s6;");
    char *listing = wf_show_array(context, "x86_64-linux-avx2", WF_LISTING_ASM, NULL, 0);
    cr_assert_not_null(listing, "%s", wf_last_error());
    int labels = 0;
    for (const char *at = listing; (at = strstr(at + 1, "\n.LBB"));)
        labels++;
    cr_expect_lt(labels, 50);
    free(listing);
    wf_context_free(context);
}
