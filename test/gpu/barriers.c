/* Barriers inside what only some blocks, or some iterations of a block's loop, run. */
#include "gpu/texts.h"
#include "lowering/kernels.h"

TestSuite(barriers, .fini = close_device);

static bool starts(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) == 0;
}

/* Returns how many barriers there are. */
static int check(const char *text)
{
    char *shown = lowered(text);
    cr_assert_not_null(shown, "%s", wf_last_error());
    int barriers = 0;
    size_t branch = SIZE_MAX; /* the indent of the outermost one that is open */
    for (const char *line = shown; *line; line = strchr(line, '\n') + 1) {
        size_t indent = strspn(line, " ");
        if (indent <= branch)
            branch = starts(line + indent, "if ") || starts(line + indent, "else") ? indent : SIZE_MAX;
        if (starts(line + indent, "barrier")) {
            barriers++;
            cr_assert_eq(branch, SIZE_MAX, "barrier %d is under a branch:\n%s", barriers, shown);
        }
    }
    free(shown);
    check_values(text);
    return barriers;
}

#define CHAIN                                                                     \
    "param yes: bool = true; param no: bool = false; param turns: i32 = 3;"       \
    "a(x, y) = clamp(x, 2, 30) * 5 + y * y; b(x, y) = a(x - 1, y) * a(x + 1, y);" \
    "c(x, y) = b(x, y - 1) - b(x, y + 1);"
#define TILED "output out; out.gpu_tile(x, y, tx, ty, 8, 4);"
#define STAGE(func, place) #func ".compute_at(" place ").gpu_threads(x, y);"

Test(barriers, a_skipped_producer_has_one_in_the_middle)
{
    cr_expect_eq(check(CHAIN "out(x, y) = select(yes, c(x, y) + c(x + 1, y), x);" TILED STAGE(c, "out, x")
                           STAGE(b, "c, outermost") STAGE(a, "c, outermost")),
                 3);
}

Test(barriers, two_arms_share_theirs)
{
    Ir whole = {0}, *ir = &whole;
    const Node *condition = node_symbol(ir, TYPE_BOOL, (Symbol){.name = "condition"}), *steps[5], *barriers[4];
    const Node *pointer = make_pointer(ir, &(Buffer){.name = "p", .element = TYPE_BOOL});
    for (int i = 0; i < 5; i++)
        steps[i] = make_store(ir, pointer, make_index(ir, i), condition);
    for (int fences = 0; fences < 4; fences++)
        barriers[fences] = node_make(ir, OP_BARRIER, TYPE_VOID, fences, NULL, NULL, 0);
    const Node *shared = barriers[FENCE_SHARED], *global = barriers[FENCE_GLOBAL];
    const Node *branch = make_branch(ir, BRANCH_EITHER, condition, make_block(ir, KIDS(steps[0], shared, steps[1])),
                                     make_block(ir, KIDS(steps[2], global, steps[3], global, steps[4])));
    const Node *split = make_block(ir, KIDS(make_branch(ir, BRANCH_EITHER, condition, steps[0], steps[2]),
                                            barriers[FENCE_SHARED | FENCE_GLOBAL],
                                            make_branch(ir, BRANCH_EITHER, condition, steps[1], steps[3]), global,
                                            make_branch(ir, BRANCH_EITHER, condition, make_nothing(ir), steps[4])));
    cr_expect_eq(split_branches(ir, branch), split);
    arena_free(&ir->arena);
}

Test(barriers, a_loop_in_a_branch_runs_only_if_that_is_taken)
{
#define SUMS(condition, count)                                                                                 \
    CHAIN "rdom r(0, " count "); s(x, y) += c(x + r, y); out(x, y) = select(" condition ", s(x, y), x);" TILED \
          "s.compute_at(out, x).store_in(register).gpu_threads(x, y);"                                         \
          "s.update().reorder(x, y, r).gpu_threads(x, y);" STAGE(c, "s, r") STAGE(b, "s, r")
    cr_expect_geq(check(SUMS("yes", "turns")), 2);
    cr_expect_geq(check(SUMS("no", "turns")), 2);
    cr_expect_geq(check(SUMS("yes", "turns - 3")), 2);
}

Test(barriers, branches_nest_in_a_loop_with_a_guard)
{
    cr_expect_geq(check(CHAIN "rdom r(0, 7); r.where(r % turns != 1); out(x, y) += select(yes, c(x + r, y), y);" TILED
                              "out.update().tile(x, y, tx, ty, 8, 4).reorder(tx, ty, r).gpu_threads(tx, ty)"
                              ".gpu_blocks(x, y);" STAGE(c, "out, r") "c.specialize(no);" STAGE(b, "c, outermost")),
                  2);
}

/* Each unrolled copy has storage of a size that only the run knows. PoCL takes minutes over dozens of barriers. */
Test(barriers, threads_that_share_nothing_never_wait)
{
    cr_expect_eq(check("rdom r(0, 3); g(x, y) = x * y; out(x, y) += g(x + r, y) + g(r, y); output out;"
                       "out.update().split(y, y, yi, 2).reorder(yi, r, x).unroll(yi).unroll(r)"
                       ".gpu_tile(x, y, tx, ty, 8, 2); g.compute_at(out, yi);"),
                 0);
}

Test(barriers, a_stage_with_no_threads_is_one_step)
{
    cr_expect_eq(check("rdom r(1, 7); g(i, y) = i + y; g(r, y) += g(r - 1, y); out(x, y) = g(x % 8, y);" TILED
                       "g.compute_at(out, x).bound(i, 0, 8).update().reorder(y, r).unroll(r);"),
                 1);
}

/* Each loop that a block may skip would double PoCL's work. */
Test(barriers, no_loop_with_one_can_be_skipped)
{
    enum { UPDATES = 12 };
    char text[4096];
    int length = snprintf(text, sizeof text, "%s",
                          "param turns: i32 = 1; rdom none(0, turns - 1); rdom few(0, turns + 1);"
                          "a(x, y) = x * 5 + y * y; s(x, y) = x;");
    for (int i = 0; i < UPDATES; i++)
        length += snprintf(text + length, sizeof text - (size_t)length, "s(x, y) += s(x, y) + a(x, y) * %s;",
                           i % 3 ? "few" : "none");
    length += snprintf(text + length, sizeof text - (size_t)length, "%s",
                       "out(x, y) = s(x, y);" TILED STAGE(s, "out, x") STAGE(a, "out, x"));
    for (int i = 0; i < UPDATES; i++)
        length += snprintf(text + length, sizeof text - (size_t)length, "s.update(%d).reorder(%s, %s).gpu_threads(%s);",
                           i, i % 2 ? "x, y" : "y, x", i % 3 ? "few" : "none", i % 2 ? "x, y" : "y, x");
    cr_expect_geq(check(text), UPDATES);
    wf_context *wf = wf_context_new();
    wf_parse(wf, text);
    char *source = wf_show_array(wf, "opencl", WF_LISTING_DEVICE, NULL, 0);
    cr_assert_not_null(source, "%s", wf_last_error());
    for (const char *loop = source; (loop = strstr(loop + 1, "for ("));)
        cr_expect_eq(strchr(loop, ';')[1], ';', "%.80s", loop);
    free(source);
    wf_context_free(wf);
}
