/* Freeing kernels and layouts before their queue. The sanitized build sees any use of what is gone. */
#include "fields/rig.h"

#include <malloc.h>

TestSuite(lifetimes, .init = set_up, .fini = tear_down);

static wf_field *cells(const char *name)
{
    wf_field *field = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4}}, {WF_DENSE, {4}}}), name, WF_F32);
    set_float(field, AT(5), 3);
    return field;
}

Test(lifetimes, a_freed_kernel_still_runs_and_takes_only_its_own_tasks_with_it)
{
    wf_field *f = cells("f");
    wf_kernel *twice = KERNEL("f(cell) *= 2;", f);
    OK(wf_launch(twice));
    take_counters();
    for (int i = 1; i <= 3; i++) {
        char text[32];
        snprintf(text, sizeof text, "f(cell) += %d;", i);
        wf_kernel *add = KERNEL(text, f);
        OK(wf_launch(twice) || wf_launch(add));
        wf_kernel_free(add);
        cr_expect_eq(take_counters().num_fused_tasks, 1);
    }
    OK(wf_launch(twice));
    cr_expect_eq(take_counters().codegen_offloaded_tasks, 0);
    cr_expect_eq(float_at(f, AT(5)), 118);
    wf_kernel_free(twice);
    wf_kernel_free(NULL);
    wf_layout_free(NULL);
}

Test(lifetimes, a_kernel_that_uses_a_freed_layout_is_refused)
{
    static const char *const texts[] = {"s() += f(5);", "s() += 1 + 0 * cell;", "f(0) = s();"};
    wf_field *f = cells("f"), *s = wf_field_new_scalar(queue, "s", WF_F32);
    wf_kernel *users[3], *bystander = KERNEL("s() += 100;", f, s);
    for (int i = 0; i < 3; i++)
        OK(wf_launch(users[i] = KERNEL(texts[i], f, s)));
    OK(wf_launch(bystander));
    wf_layout_free(wf_field_layout(f));
    wf_layout_free(wf_field_layout(cells("in_its_place")));
    for (int i = 0; i < 3; i++) {
        cr_expect_eq(wf_launch(users[i]), WF_ERROR_ARGUMENT);
        SAYS("the kernel tested uses a layout that has been freed");
    }
    wf_kernel_free(users[0]);
    OK(wf_launch(bystander));
    cr_expect_eq(float_at(s, NULL), 207);
}

Test(lifetimes, a_context_may_outlast_its_fields)
{
    static const char *const texts[] = {"s() = f(5);", "s() += cell;", "s() += late;", "f(0) = 1;"};
    wf_field *f = cells("f"), *s = wf_field_new_scalar(queue, "s", WF_F32);
    wf_context *wf = CONTEXT(f, s);
    wf_layout_free(wf_field_layout(f));
    cells("in_its_place");
    wf_active(wf_func_find(wf, "f"), "late");
    for (int i = 0; i < 4; i++) {
        OK(wf_parse(wf, texts[i]));
        cr_expect_null(wf_kernel_new(queue, wf, "stale"));
        SAYS("the field 'f' has been freed");
    }
    OK(wf_parse(wf, "picture(i) = f(i); output picture;"));
    cr_expect_null(wf_kernel_new_pipeline_array(queue, wf, "stale", NULL, 0));
    SAYS("the field 'f' has been freed");
    OK(wf_parse(wf, "s() = 4;") || wf_launch(wf_kernel_new(queue, wf, "fresh")));
    cr_expect_eq(float_at(s, NULL), 4);
    start_queue(0);
    cr_expect_null(try_kernel(wf, "s() = 5;"));
    SAYS("the field 's' has been freed, or belongs to another queue");
}

Test(lifetimes, freeing_a_layout_loses_no_error)
{
    wf_field *f = cells("f");
    OK(wf_launch(KERNEL("f(16) = 1;", f)));
    wf_layout_free(wf_field_layout(f));
    wf_layout_free(wf_field_layout(wf_field_new_scalar(queue, "other", WF_I32)));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    SAYS("is written at 16");
    OK(wf_queue_sync(queue));
}

Test(lifetimes, a_tape_keeps_what_its_adjoints_need)
{
    wf_field *x = cells("x"), *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    for (int round = 0; round < 2; round++) {
        wf_field *square = wf_field_new_scalar(queue, "square", WF_F32);
        wf_kernel *kernel = KERNEL("square() = x(5) * x(5); loss() += square() * square();", x, square, loss);
        OK(wf_tape_begin(loss) || wf_launch(kernel));
        wf_kernel_free(kernel);
        wf_layout_free(wf_field_layout(square));
        OK(wf_queue_sync(queue) || wf_tape_end(loss));
    }
    cr_expect_eq(float_at(wf_field_gradient(x), AT(5)), 108);
}

Test(lifetimes, freeing_the_loss_abandons_its_tape)
{
    wf_field *x = cells("x"), *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    OK(wf_tape_begin(loss) || wf_launch(KERNEL("loss() += x(cell);", x, loss)));
    wf_layout_free(wf_field_layout(loss));
    cr_expect_eq(float_at(wf_field_gradient(x), AT(5)), 0);
    OK(wf_tape_begin(wf_field_new_scalar(queue, "loss", WF_F32)));
}

static size_t heap_after(int rounds, wf_field *loss)
{
    for (int i = 0; i < rounds; i++) {
        wf_field *x = cells("x");
        wf_kernel *kernel = KERNEL("loss() += x(5);", x, loss);
        cr_assert_null(try_kernel(CONTEXT(x), "x(cell) = x(cell - 1);"));
        OK(wf_tape_begin(loss) || wf_launch(kernel) || wf_tape_end(loss));
        wf_kernel_free(kernel);
        wf_layout_free(wf_field_layout(x));
    }
    return mallinfo2().uordblks;
}

Test(lifetimes, a_program_that_frees_what_it_makes_does_not_grow)
{
    enum { ROUNDS = 20, SMALLEST_ARENA = 16 << 10 };
    if (is_on_gpu())
        cr_skip_test("a driver's memory is its own");
    wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    size_t before = heap_after(4, loss), after = heap_after(ROUNDS, loss);
    cr_expect_leq(after, before + ROUNDS * SMALLEST_ARENA / 2, "from %zu to %zu bytes", before, after);
}
