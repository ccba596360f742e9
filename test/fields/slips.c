/* Kernels that look as if they meant one thing, and must either do that or be refused. */
#include "fields/rig.h"

#include <math.h>

TestSuite(slips, .init = set_up, .fini = tear_down);

static wf_field *row(const char *name)
{
    return wf_field_new_dense(queue, name, WF_I32, 8);
}

Test(slips, a_where_that_no_update_uses_is_refused)
{
    static const char *const texts[] = {
        "cell.where(a(cell) > 3); n() += 1;",
        "cell.where(a(cell) > 3); a(i) = 1;",
        "n() += a(cell); cell.where(a(cell) > 3);",
        "cell.where(cell > 1); n() += cell; cell.where(cell > 3); n() += 1;",
        "rdom r(0, 8); r.where(r > 3); rdom r(0, 8); n() += r;",
        "rdom r(0, 8); let total = sum(a(r)); r.where(r > 3); n() = total;",
    };
    wf_field *a = row("a"), *n = wf_field_new_scalar(queue, "n", WF_I32);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_expect_null(try_kernel(CONTEXT(a, n), texts[i]), "%s", texts[i]);
        SAYS("no update of the kernel uses this `where`");
    }
}

Test(slips, a_where_lasts_into_later_kernels_and_serves_reductions)
{
    wf_field *a = row("a"), *n = wf_field_new_scalar(queue, "n", WF_I32);
    wf_context *wf = CONTEXT(a, n);
    OK(wf_parse(wf, "cell.where(cell > 5); a(cell) = cell;") || wf_launch(wf_kernel_new(queue, wf, "first")));
    OK(wf_parse(wf, "n() += 100;") || wf_launch(wf_kernel_new(queue, wf, "second")));
    OK(wf_launch(
        try_kernel(wf, "n() += cell; rdom r(0, 8); rdom s(0, 8); r.where(r < s); n() += sum(r, a(r) + s * 0);")));
    cr_expect_eq(int_at(n, NULL), 100 + 13 + 6);
}

Test(slips, a_read_from_before_an_update_is_refused_after_it)
{
    static const char *const texts[] = {
        "let old = a(i); a(i) = b(i); b(i) = old;",
        "let old = 2 * max(a(i), 1); a(i) = 0; b(i) = a(i) + old;",
        "let old = {b(i), a(i)}; a(i) = 0; b(i) = old[1];",
        "let old = a(0); a(i) = 0; b(old) = 1;",
        "let old = a(0); a(0) += 1; a(1) = old;",
        "rdom r(0, 8); let old = sum(a(r)); a(i) = 0; b(i) = old;",
        "rdom r(0, 8); let old = a(r); a(i) = 0; b(i) = sum(old);",
        "cell.where(a(cell) > 3); a(cell) = 3; b(cell) = 1;",
        "old(i) = a(i); a(i) = b(i); b(i) = old(i);",
        "old(i) = a(i); old.compute_root(); a(i) = b(i); outer(i) = old(i); b(i) = outer(i);",
        "func edge = repeat_edge(a); let old = edge(i - 1); a(i) = 0; b(i) = old;",
        "let old = a(i); b(cell) = inactive(i32); b(i) = old;",
    };
    wf_field *a = wf_field_new(LAYOUT(.levels = {{WF_BITMASKED, {8}}}), "a", WF_I32);
    wf_field *b = wf_field_new(wf_field_layout(a), "b", WF_I32);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_expect_null(try_kernel(CONTEXT(a, b), texts[i]), "%s", texts[i]);
        SAYS("this reads 'a', which");
    }
}

Test(slips, a_read_that_has_one_meaning_is_accepted)
{
    static const char *const texts[] = {
        "let old = a(i); a(i) = old + 7; b(i) = a(i);",
        "let v = a(i); b(i) = v; a(i) = v + 7; let v = a(i); b(i) = v;",
        "let both = {a(i), 7}; a(i) = both[0]; b(i) = both[1];",
        "let first = a(1); a(0) = 3; b(i) = first + 7;",
        "a(i) = 7; now(i) = a(i); b(i) = now(i);",
        "h(i) = 3; a(i) = 4; h(i) += a(i); b(i) = h(i);",
        "func edge = repeat_edge(a); a(i) = 7; b(i) = edge(i + 9);",
        "rdom r(0, 7); a(i) = 1; b(i) = sum(a(r));",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        wf_field *b = row("b");
        OK(wf_launch(KERNEL(texts[i], row("a"), b)));
        cr_expect_eq(int_at(b, AT(2)), 7, "%s", texts[i]);
    }
}

Test(slips, only_a_kernels_own_updates_make_a_read_stale)
{
    wf_field *a = row("a"), *b = row("b");
    wf_context *wf = CONTEXT(a, b);
    OK(wf_parse(wf, "let named = a(i); twice(i) = 2 * a(i); rdom r(0, 8); let total = sum(a(r)); a(i) = i;"));
    OK(wf_launch(wf_kernel_new(queue, wf, "fill")));
    OK(wf_parse(wf, "b(i) = named; a(i) += 1; b(i) += twice(i);") || wf_launch(wf_kernel_new(queue, wf, "use")));
    cr_expect_eq(int_at(b, AT(3)), 3 + 8);
    static const char *const stale[] = {"named", "total", "called"};
    for (int i = 0; i < 3; i++) {
        OK(wf_parsef(wf, "let called = twice(i); a(i) = 0; b(i) = %s;", stale[i]));
        cr_expect_null(wf_kernel_new(queue, wf, "stale"), "%s", stale[i]);
        SAYS("this reads 'a', which");
    }
    wf_context_free(wf);
}

Test(slips, a_local_in_c_stays_a_place_but_not_a_value)
{
    wf_field *a = row("a");
    wf_context *wf = CONTEXT(a);
    wf_var *i = wf_var_new(wf, "i");
    wf_expr here = wf_at(wf_func_find(wf, "a"), i);
    wf_define(here, wf_add(here, 2));
    wf_define_mul(here, 3);
    OK(wf_launch(wf_kernel_new(queue, wf, "place")));
    cr_expect_eq(int_at(a, AT(1)), 6);

    wf_expr kept = wf_at(wf_inout_new(wf, "z", WF_I32, i), i);
    wf_define(kept, 0);
    wf_define(here, kept);
    cr_expect_null(try_kernel(wf, ""));
    SAYS("this reads 'z', which z.update(0) changes before a.update(2) uses the read");
}

enum { WALKERS = 1024, STEPS = 20 };

/* Gives the sum of the squares of where the walkers end. */
static int walk(const char *text, unsigned without, uint64_t seed)
{
    start_seeded_queue(without, seed);
    wf_field *place = wf_field_new_dense(queue, "place", WF_I32, WALKERS);
    wf_kernel *step = KERNEL(text, place);
    for (int i = 0; i < STEPS; i++)
        OK(wf_launch(step));
    cr_expect_leq(take_counters().codegen_offloaded_tasks, 2);
    int squares = 0;
    for (int i = 0; i < WALKERS; i++)
        squares += int_at(place, AT(i)) * int_at(place, AT(i));
    return squares;
}

Test(slips, random_numbers_are_new_at_each_launch_and_follow_the_seed)
{
    const char *direct = "place(i) += random_int() % 2 * 2 - 1;";
    int squares = walk(direct, 0, 0);
    cr_expect_lt(abs(squares - WALKERS * STEPS), WALKERS * STEPS / 5);
    cr_expect_eq(walk("coin(i) = random_int() % 2; place(cell) += coin(cell) * 2 - 1;", WF_ALL_OPTIMIZATIONS, 0),
                 squares);
    cr_expect_neq(walk(direct, 0, (uint64_t)1 << 40), squares);
    cr_expect_eq(walk("place(i) += random_int(0) % 2 * 2 - 1;", 0, 1), WALKERS * STEPS * STEPS);
}

Test(slips, random_cells_are_activated_at_each_launch)
{
    wf_field *hits = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4096}}}), "hits", WF_I32);
    wf_field *n = wf_field_new_scalar(queue, "n", WF_I32);
    wf_kernel *hit = KERNEL("hits(random_int() % 4096) += 1;", hits);
    for (int i = 0; i < 10; i++)
        OK(wf_launch(hit));
    OK(wf_launch(KERNEL("n() += hits(cell);", hits, n)));
    cr_expect(int_at(n, NULL) == 10 && usage_of(hits).active_cells >= 9);
}

Test(slips, a_queued_pipeline_draws_anew_and_a_compiled_one_does_not)
{
    wf_context *wf = wf_context_new();
    OK(wf_parse(wf, "noise() = random_uint(); output noise;"));
    wf_kernel *kernel = made(wf_kernel_new_pipeline_array(queue, wf, "noise", NULL, 0));
    wf_pipeline *pipeline = wf_compile_array(wf, "interp", NULL, 0);
    wf_buffer *out = wf_buffer_new_array(WF_U32, 0, NULL);
    uint32_t drawn[4];
    for (int i = 0; i < 4; i++) {
        OK(i < 2 ? wf_launch(kernel, out) : wf_run(pipeline, out));
        drawn[i] = *(const uint32_t *)wf_buffer_const_data(out);
    }
    cr_expect(drawn[0] != drawn[1] && drawn[2] == drawn[3]);
    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
}

Test(slips, an_adjoint_sees_its_launchs_random_numbers)
{
    wf_field *x = wf_field_new_scalar(queue, "x", WF_F32), *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    set_float(x, NULL, 1);
    wf_kernel *kernel = KERNEL("rdom r(0, 4); loss() += x() * random_float() * r;", x, loss);
    OK(wf_tape_begin(loss) || wf_launch(kernel) || wf_launch(kernel) || wf_tape_end(loss));
    cr_expect(fabsf(float_at(wf_field_gradient(x), NULL) - float_at(loss, NULL)) < 1e-5 && float_at(loss, NULL) > 0);
}

static void count_and_run(void *loops, wf_task *task, void *closure, int64_t count)
{
    ++*(int *)loops;
    for (int64_t i = 0; i < count; i++)
        task(closure, i);
}

Test(slips, a_schedule_needs_no_site)
{
    if (is_on_gpu())
        cr_skip_test("it counts the host's parallel loops");
    static const char *const directives[] = {"serial", "reorder", NULL};
    int loops = 0;
    wf_set_parallel_for(count_and_run, &loops);
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 1 << 17);
    for (int i = 0; i < 3; i++) {
        wf_context *wf = CONTEXT(a);
        OK(wf_parse(wf, "a(i) = i;"));
        wf_expr operands[] = {wf_expr_stage(wf_update(wf_func_find(wf, "a"))), wf_find(wf, "i")};
        if (directives[i])
            wf_apply((wf_site){0}, directives[i], operands, 2);
        OK(wf_launch(try_kernel(wf, "")) || wf_queue_sync(queue));
        cr_expect_eq(loops, !directives[i]);
    }
}
