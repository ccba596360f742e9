/* What the queue's optimizations save, by its counters, and that they change no value. */
#include "fields/rig.h"

TestSuite(optimizations, .init = set_up, .fini = tear_down);

static wf_field *single_cells(const char *name)
{
    return wf_field_new(LAYOUT(.levels = {{WF_POINTER, {32}}, {WF_DENSE, {1}}}), name, WF_I32);
}

static wf_queue_counters add_to_two_fields(void)
{
    wf_field *x = single_cells("x"), *y = single_cells("y"), *scalar = wf_field_new_scalar(queue, "s", WF_I32);
    OK(wf_launch(KERNEL("rdom odd(0, 32); odd.where(odd % 2 == 1); x(odd) = odd;"
                        "rdom even(0, 32); even.where(even % 2 == 0); y(even) = even;",
                        x, y)));
    take_counters();
    wf_kernel *add_x = KERNEL("x(cell) += 1;", x), *add_y = KERNEL("y(cell) += 1;", y);
    wf_kernel *kernels[] = {add_x, add_y, KERNEL("s() = 40; s() += 2;", scalar), add_x, add_y};
    for (int i = 0; i < 5; i++)
        OK(wf_launch(kernels[i]));
    wf_queue_counters counters = take_counters();
    for (int i = 0; i < 32; i++) {
        cr_expect_eq(int_at(x, AT(i)), i % 2 ? i + 2 : 0);
        cr_expect_eq(int_at(y, AT(i)), i % 2 ? 0 : i + 2);
    }
    cr_expect_eq(int_at(scalar, NULL), 42);
    return counters;
}

Test(optimizations, twenty_one_tasks_become_seven)
{
    wf_queue_counters queued = add_to_two_fields();
    cr_expect_eq(queued.launched_tasks_list_gen, 4);
    cr_expect_eq(queued.launched_tasks_serial, 1);
    cr_expect_eq(queued.launched_tasks, 7);
    cr_expect_eq(queued.num_fused_tasks, 6);
    cr_expect_eq(queued.activation_passes, 0);
    cr_expect_eq(queued.codegen_offloaded_tasks, 3);
    cr_expect_gt(queued.codegen_statements, 0);
    cr_expect_gt(queued.kernel_seconds, 0);

    start_queue(WF_ALL_OPTIMIZATIONS);
    wf_queue_counters eager = add_to_two_fields();
    cr_expect_eq(eager.launched_tasks, 21);
    cr_expect_eq(eager.launched_tasks_list_gen, 8);
    cr_expect_eq(eager.launched_tasks_serial, 9);
    cr_expect_eq(eager.num_fused_tasks, 0);
    cr_expect_eq(eager.activation_passes, 4);
}

Test(optimizations, each_can_be_switched_off)
{
    start_queue(WF_FUSE_TASKS);
    wf_queue_counters counters = add_to_two_fields();
    cr_expect(counters.launched_tasks == 13 && counters.num_fused_tasks == 0 && counters.launched_tasks_list_gen == 4);
    start_queue(WF_SKIP_LIST_GENERATION);
    counters = add_to_two_fields();
    cr_expect(counters.launched_tasks_list_gen == 8 && counters.activation_passes == 0);
    start_queue(WF_DROP_ACTIVATION);
    cr_expect_eq(add_to_two_fields().activation_passes, 4);
}

Test(optimizations, ten_loops_share_their_lists)
{
    for (int is_empty = 1; is_empty >= 0; is_empty--) {
        wf_field *x = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4}}, {WF_DENSE, {4}}}, .min = {-8}), "x", WF_I32);
        if (!is_empty) {
            set_int(x, AT(-7), 100);
            set_int(x, AT(2), 200);
        }
        wf_kernel *add = KERNEL("x(cell) += 1;", x);
        for (int i = 0; i < 10; i++)
            OK(wf_launch(add));
        cr_expect_leq(take_counters().launched_tasks_list_gen, 2);
        for (int i = -8; i < 8; i++) {
            int first = i == -7 ? 100 : i == 2 ? 200 : 0;
            cr_expect_eq(int_at(x, AT(i)), !is_empty && (i < -4 || (i >= 0 && i < 4)) ? first + 10 : 0, "at %d", i);
        }
    }
}

Test(optimizations, a_tape_leaves_dead_stores)
{
    for (unsigned without = 0; without <= WF_REMOVE_DEAD_STORES; without += WF_REMOVE_DEAD_STORES) {
        start_queue(without);
        wf_field *x = wf_field_new_dense(queue, "x", WF_F32, 32);
        wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F32),
                 *total = wf_field_new_scalar(queue, "total", WF_F32);
        OK(wf_launch(KERNEL("x(i) = f32(i);", x)));
        wf_kernel *squares = KERNEL("loss() += x(cell) * x(cell);", x, loss),
                  *sum = KERNEL("total() += x(cell);", x, total);
        for (int i = 0; i < 5; i++) {
            OK(wf_tape_begin(loss));
            OK(wf_launch(squares));
            OK(wf_tape_end(loss));
            OK(wf_launch(sum));
        }
        cr_expect_eq(take_counters().sfg_dse_tasks > 0, !without);
        for (int i = 0; i < 32; i++)
            cr_expect_eq(float_at(wf_field_gradient(x), AT(i)), 2 * (float)i);
        cr_expect_eq(float_at(loss, NULL), 31 * 32 * 63 / 6.0F);
        cr_expect_eq(float_at(total, NULL), 5 * 31 * 16);
    }
}

Test(optimizations, a_repeated_loop_activates_once)
{
    wf_field *from = single_cells("from"), *to = single_cells("to");
    set_int(from, AT(3), 7);
    wf_kernel *shift = KERNEL("param by: i32; to(cell + by) += from(cell);", from, to);
    for (int i = 0; i < 4; i++)
        OK(wf_launch(shift, 1));
    cr_expect_eq(take_counters().activation_passes, 1);
    OK(wf_launch(shift, 2));
    OK(wf_launch(shift, 2));
    cr_expect_eq(take_counters().activation_passes, 1);
    OK(wf_layout_deactivate(wf_field_layout(to), &(wf_region){{5}, {1}}));
    OK(wf_launch(shift, 2));
    cr_expect_eq(take_counters().activation_passes, 1);
    cr_expect(int_at(to, AT(4)) == 28 && int_at(to, AT(5)) == 7 && usage_of(to).active_cells == 2);
}

Test(optimizations, a_dead_store_still_activates)
{
    wf_field *x = single_cells("x");
    OK(wf_launch(KERNEL("rdom r(4, 3); x(r) = 5;", x)));
    OK(wf_launch(KERNEL("x(cell) = cell;", x)));
    cr_expect_eq(take_counters().sfg_dse_tasks, 1);
    cr_expect(usage_of(x).active_cells == 3 && int_at(x, AT(6)) == 6);
}

Test(optimizations, loops_fuse_across_others_but_not_across_neighbours)
{
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 40), *b = wf_field_new_dense(queue, "b", WF_I32, 40);
    wf_field *other = wf_field_new_dense(queue, "other", WF_I32, 7);
    wf_kernel *count = KERNEL("a(i) += i;", a), *between = KERNEL("other(i) += 1;", other);
    wf_kernel *copy = KERNEL("b(i) += a(i);", a, b), *shift = KERNEL("b(i) += a(i + 1);", a, b);
    OK(wf_launch(count) || wf_launch(between) || wf_launch(copy));
    cr_expect_eq(take_counters().launched_tasks, 2);
    OK(wf_launch(count) || wf_launch(shift));
    cr_expect_eq(take_counters().launched_tasks, 2);
    cr_expect(int_at(b, AT(9)) == 9 + 20 && int_at(b, AT(39)) == 39);
}

Test(optimizations, loops_fuse_if_they_differ_only_in_names)
{
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 40), *b = wf_field_new_dense(queue, "b", WF_I32, 40);
    wf_kernel *sum = KERNEL("param m: i32; param n: i32; rdom r(0, m + n); a(r) += 1;", a);
    wf_kernel *alike = KERNEL("param p: i32; param q: i32; rdom s(0, p + q); b(s) += 1;", b);
    wf_kernel *twice = KERNEL("param m: i32; rdom r(0, m + m); b(r) += 1;", b);
    wf_kernel *product = KERNEL("param m: i32; param n: i32; rdom r(0, m * n); b(r) += 1;", b);
    OK(wf_launch(sum, 3, 4) || wf_launch(alike, 3, 4));
    cr_expect_eq(take_counters().launched_tasks, 1);
    OK(wf_launch(sum, 3, 4) || wf_launch(alike, 3, 5) || wf_launch(twice, 3) || wf_launch(product, 3, 4));
    cr_expect_eq(take_counters().launched_tasks, 4);
    const int32_t expected[] = {4, 4, 4, 4, 4, 4, 3, 2, 1, 1, 1, 1, 0};
    for (int i = 0; i < 13; i++)
        cr_expect_eq(int_at(b, AT(i)), expected[i], "at %d", i);
}

Test(optimizations, fused_tasks_are_compiled_once_and_have_a_length)
{
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 8);
    wf_kernel *add = KERNEL("param by: i32; a(i) += by;", a);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 160; i++)
            OK(wf_launch(add, i));
        wf_queue_counters counters = take_counters();
        cr_expect(counters.launched_tasks == 10 && counters.codegen_offloaded_tasks == !round);
    }
    cr_expect_eq(int_at(a, AT(7)), 159 * 160);
}

Test(optimizations, a_long_queue_runs_by_itself_in_whole_rounds)
{
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 8), *b = wf_field_new_dense(queue, "b", WF_I32, 8);
    wf_kernel *round[] = {KERNEL("b(i) += a(i + 1);", a, b), KERNEL("a(i) += 1;", a), KERNEL("a(i) += i;", a)};
    int rounds = is_on_gpu() ? 700 : 3000;
    for (int i = 0; i < 3 * rounds; i++)
        OK(wf_launch(round[i % 3]));
    cr_expect_gt(wf_queue_get_counters(queue).launched_tasks, 0);
    cr_expect_eq(take_counters().codegen_offloaded_tasks, 2);
    cr_expect_eq(int_at(b, AT(0)), rounds * (rounds - 1));
}

Test(optimizations, the_report_has_the_mode_and_the_counters)
{
    wf_field *a = wf_field_new_dense(queue, "a", WF_I32, 8);
    wf_kernel *add = KERNEL("a(i) += 1;", a);
    OK(wf_launch(add) || wf_launch(add));
    char text[1024] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    OK(wf_queue_print_report(queue, file));
    fclose(file);
    const char *lines[] = {"mode                queued on", "\n  tested ", "tasks launched      1 ",
                           "tasks compiled      1\n", "tasks fused         1\n"};
    for (int i = 0; i < 5; i++)
        cr_expect_not_null(strstr(text, lines[i]), "%s", text);
    cr_expect_eq(wf_kernel_seconds(add), wf_queue_get_counters(queue).kernel_seconds);
}

typedef struct Events {
    wf_field *state;
    wf_kernel *kernels[2];
    int expected;
} Events;

enum { EVENTS = 10, ROOM = 32 + 2 * 2 };

static Events new_events(void)
{
    if (is_on_gpu())
        cr_skip_test("the choice of what to compile is the same on any target");
    wf_queue_free(queue);
    queue = wf_queue_new(&(wf_queue_options){.target = "host-unoptimized"});
    wf_field *s = wf_field_new_scalar(queue, "s", WF_I32);
    return (Events){s, {KERNEL("s() = (s() * 3) & 65535;", s), KERNEL("s() = (s() * 5 + 1) & 65535;", s)}, 0};
}

/* Each frame launches the kernels in the order of a number's bits. */
static wf_queue_counters run_frames(Events *events, int first, int end)
{
    for (int order = first; order < end; order++) {
        for (int bit = 0; bit < EVENTS; bit++) {
            int which = order >> bit & 1;
            OK(wf_launch(events->kernels[which]));
            events->expected = (events->expected * (3 + 2 * which) + which) & 65535;
        }
        cr_assert_eq(int_at(events->state, NULL), events->expected);
    }
    return take_counters();
}

Test(optimizations, new_orders_stop_compiling_and_a_steady_one_is_fused_again)
{
    Events events = new_events();
    cr_expect_eq(run_frames(&events, 0, 100).codegen_offloaded_tasks, ROOM + 2);
    wf_queue_counters apart = run_frames(&events, 100, 1000);
    cr_expect(apart.codegen_offloaded_tasks == 0 && apart.num_fused_tasks == 0 && apart.launched_tasks == 900 * EVENTS);
    for (int frame = 0; frame < 16; frame++)
        run_frames(&events, 1000, 1001);
    cr_expect_eq(run_frames(&events, 1000, 1001).launched_tasks, 1);
    cr_expect_eq(run_frames(&events, 0, 1).launched_tasks, EVENTS, "the idlest task has made way");
    cr_expect_eq(run_frames(&events, 1, ROOM).launched_tasks, ROOM - 1);
}

Test(optimizations, a_steady_program_gets_all_the_room_that_it_needs)
{
    Events events = new_events();
    for (int round = 0; round < 16; round++)
        run_frames(&events, 0, ROOM + 5);
    wf_queue_counters counters = run_frames(&events, 0, ROOM + 5);
    cr_expect(counters.launched_tasks == ROOM + 5 && counters.codegen_offloaded_tasks == 0);
}
