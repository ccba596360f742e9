/* Kernels' arguments, schedules and refusals. */
#include "fields/rig.h"

TestSuite(kernels, .init = set_up, .fini = tear_down);

static wf_field *blocks(const char *name)
{
    return wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4, 4}}, {WF_DENSE, {8, 8}}}, .min = {-8, 0}), name, WF_I32);
}

static int seed_value(int x, int y)
{
    bool is_active = x >= -8 && x < 16 && y >= 0 && y < 16 && (x < 0 || y < 8);
    return is_active ? (x + 9) * (y + 2) % 23 : 0;
}

static wf_field *seeded(void)
{
    wf_field *u = blocks("u");
    for (int y = 0; y < 16; y++)
        for (int x = -8; x < (y < 8 ? 16 : 0); x++)
            set_int(u, AT(x, y), seed_value(x, y));
    return u;
}

Test(kernels, every_schedule_of_a_gather_agrees)
{
    static const char *const schedules[][2] = {
        {"", ""},
        {"v.update().serial(cell.block);", "v.update().gpu_single_thread();"},
        {"v.update().vectorize(cell.x).unroll(cell.y).parallel(cell.block);",
         "v.update().gpu_blocks(cell.block).gpu_threads(cell.y).vectorize(cell.x, 4);"},
        {"v.update().vectorize(cell.x, 3).parallel(cell.block, 2); u.in().compute_at(v, cell.block).vectorize(i, 4);",
         "v.update().gpu_blocks(cell.block).gpu_threads(cell.x, cell.y); u.in().compute_at(v, "
         "cell.block).gpu_threads(i, j);"},
        {"across.store_at(v, cell.block).compute_at(v, cell.y);",
         "across.compute_at(v, cell.block).gpu_threads(i, j);"},
        {"across.compute_root(); v.update().reorder(cell.block, cell.x, cell.y);", "across.compute_root();"},
    };
    wf_field *u = seeded();
    for (size_t s = 0; s < sizeof schedules / sizeof *schedules; s++) {
        wf_field *v = wf_field_new(wf_field_layout(u), "v", WF_I32);
        wf_context *wf = CONTEXT(u, v);
        wf_parse(wf, "rdom r(-1, 3); across(i, j) = sum(u(i + r, j) * (r + 2));"
                     "v(cell.x, cell.y) = across(cell.x, cell.y - 1) + 5 * across(cell.x, cell.y + 1);");
        OK(wf_launch(made(try_kernel(wf, schedules[s][is_on_gpu()]))));
        for (int y = 0; y < 32; y++)
            for (int x = -8; x < 24; x++) {
                int wanted = 0;
                for (int r = -1; r <= 1 && wf_layout_is_active(wf_field_layout(u), AT(x, y)); r++)
                    wanted += (seed_value(x + r, y - 1) + 5 * seed_value(x + r, y + 1)) * (r + 2);
                cr_assert_eq(int_at(v, AT(x, y)), wanted, "schedule %zu at %d, %d", s, x, y);
            }
    }
}

Test(kernels, a_stored_func_is_computed_for_active_blocks_only)
{
    wf_field *f = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {1 << 16}}, {WF_POINTER, {1 << 10}}, {WF_DENSE, {8}}}),
                               "f", WF_I32);
    set_int(f, AT(800), 1);
    set_int(f, AT(400000000), 1);
    OK(wf_launch(KERNEL("near(i) = require(i > 700 && i < 900 || i > 399999000 && i < 400001000, i % 100);"
                        "f(cell) = near(cell / 2 * 2 + 1); near.compute_root();",
                        f)));
    cr_expect(int_at(f, AT(802)) == 3 && int_at(f, AT(400000007)) == 7);
}

Test(kernels, corners_cancel_at_the_ends_of_i32)
{
    static const int32_t mins[] = {INT32_MIN, -1500000000, INT32_MAX - 63};
    for (int i = 0; i < 3; i++) {
        wf_layout *layout = LAYOUT(.levels = {{WF_POINTER, {8}}, {WF_DENSE, {8}}}, .min = {mins[i]});
        wf_field *u = wf_field_new(layout, "u", WF_I32), *v = wf_field_new(layout, "v", WF_I32);
        set_int(u, AT(mins[i] + 23), 3);
        set_int(u, AT(mins[i] + 24), 4);
        OK(wf_launch(KERNEL("twice(i) = 2 * u(i); v(cell) = twice(cell) + twice(cell + 1) + u(cell - 1);"
                            "twice.compute_at(v, cell.block);",
                            u, v)));
        const int32_t expected[] = {0, 6, 14, 11, 4, 0};
        for (int x = 0; x < 6; x++)
            cr_expect_eq(int_at(v, AT(mins[i] + 21 + x)), expected[x], "from %d, at %d", mins[i], x);
    }
}

Test(kernels, every_schedule_of_a_scatter_agrees)
{
    static const char *const directives[] = {"serial(cell.block)", "atomic()", "reduce_per_block()"};
    wf_field *u = seeded();
    for (int s = 0; s < 3; s++) {
        wf_field *v = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {9, 9}}, {WF_BITMASKED, {4, 4}}}, .min = {-10, -2}),
                                   "v", WF_I32);
        wf_context *wf = CONTEXT(u, v);
        wf_parse(wf, "let c = u(cell.x, cell.y); v(cell.x - 1, cell.y) += c; v(cell.x + 2, cell.y) -= 2 * c;"
                     "cell.where(c > 5); v(cell.x, cell.y - 1) += 3 * c;");
        for (int i = 0; i < 3; i++)
            wf_parsef(wf, "v.update(%d).%s;", i, directives[s]);
        take_counters();
        OK(wf_launch(made(try_kernel(wf, ""))));
        wf_queue_counters counters = take_counters();
        cr_expect_eq(counters.launched_tasks - counters.launched_tasks_serial - counters.launched_tasks_list_gen,
                     s ? 1 : 3);
        for (int y = -2; y < 34; y++)
            for (int x = -10; x < 26; x++) {
                int below = seed_value(x, y + 1);
                cr_assert_eq(int_at(v, AT(x, y)),
                             seed_value(x + 1, y) - 2 * seed_value(x - 2, y) + (below > 5 ? 3 * below : 0),
                             "%s at %d, %d", directives[s], x, y);
            }
    }
}

static wf_kernel *saxpy(void)
{
    wf_context *wf = wf_context_new();
    wf_var *i = wf_var_new(wf, "i");
    wf_param_new(wf, "unused", WF_U8);
    wf_inout_new(wf, "z", WF_F32, i);
    return made(try_kernel(wf, "param a: f32; input x(i): f32; z(i) += a * x(i);"));
}

static wf_buffer *counting(int count)
{
    wf_buffer *buffer = wf_buffer_new(WF_F32, count);
    for (int i = 0; i < count; i++)
        ((float *)wf_buffer_data(buffer))[i] = (float)i;
    return buffer;
}

Test(kernels, the_host_waits_for_queued_work_on_its_buffers)
{
    wf_kernel *kernel = saxpy();
    wf_buffer *x = counting(21), *z = counting(21), *copy = counting(21);
    OK(wf_launch(kernel, z, 2, x) || wf_launch(kernel, x, 1, z));
    cr_expect_eq(wf_queue_get_counters(queue).launched_tasks, 0);
    cr_expect_eq(((float *)wf_buffer_data(x))[20], 80);
    cr_expect_eq(take_counters().launched_tasks, 1);
    OK(wf_launch(kernel, z, 0.5, x));
    wf_buffer_free(x);
    OK(wf_buffer_copy(copy, z));
    cr_expect_eq(((float *)wf_buffer_data(copy))[20], 100);

    float own[3] = {1, 1, 1};
    wf_buffer *wrapped = wf_buffer_wrap(own, WF_F32, 1, &(wf_dimension){0, 3, 1});
    OK(wf_launch(kernel, wrapped, 1, z));
    cr_expect_eq(own[2], 11);
    wf_buffer_free(wrapped);
    wf_buffer_free(z);
    wf_buffer_free(copy);
}

Test(kernels, a_buffer_that_is_too_small_fails_only_its_own_update)
{
    wf_kernel *kernel = saxpy();
    wf_buffer *x = counting(8), *small = counting(7), *z = counting(8);
    OK(wf_launch(kernel, z, 1, x) || wf_launch(kernel, z, 100, small) || wf_launch(kernel, z, 1, x));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    cr_expect_eq(((float *)wf_buffer_data(z))[3], 9);
    cr_expect_eq(wf_launch(kernel, z, 1), WF_ERROR_ARGUMENT);
    SAYS("was given 2 arguments, and takes 3: z, a, x");
    cr_expect_eq(wf_launch(kernel, z, 1, z), WF_ERROR_ARGUMENT);
    SAYS("writes z, which overlaps x");
    cr_expect_eq(wf_launch(kernel, z, x, x), WF_ERROR_ARGUMENT);
    wf_buffer_free(x);
    wf_buffer_free(small);
    wf_buffer_free(z);
}

Test(kernels, a_pipeline_reads_fields_in_its_turn)
{
    wf_field *u = seeded();
    wf_context *wf = CONTEXT(u);
    wf_parse(
        wf, "param by: i32; func edge = repeat_edge(u); picture(i, j) = edge(i - 9, j) * by; picture.vectorize(i, 4);");
    cr_expect_null(wf_compile(wf, "host", wf_func_find(wf, "picture")));
    SAYS("reads the field 'u', so it must run on a queue");
    wf_kernel *draw = made(wf_kernel_new_pipeline(queue, wf, "draw", wf_func_find(wf, "picture")));
    wf_kernel *add = made(try_kernel(wf, "u(cell.x, cell.y) += 100;"));
    wf_buffer *picture = wf_buffer_new(WF_I32, 30, 12);
    OK(wf_launch(add) || wf_launch(draw, 2, picture) || wf_launch(add));
    cr_expect_eq(*(int32_t *)wf_buffer_element(picture, AT(0, 3)), 2 * (100 + seed_value(-8, 3)));
    cr_expect_eq(*(int32_t *)wf_buffer_element(picture, AT(20, 11)), 0);
    wf_buffer_free(picture);
}

Test(kernels, a_scan_keeps_its_order)
{
    wf_field *f = blocks("f");
    OK(wf_launch(KERNEL("rdom r(-8, 32); f(r, j) = f(r - 1, j) + j;", f)));
    cr_expect(int_at(f, AT(23, 5)) == 160 && int_at(f, AT(-8, 31)) == 31);
}

Test(kernels, what_could_change_the_result_is_refused)
{
    static const char *const cases[][2] = {
        {"u(cell.x, cell.y) = u(cell.x - 1, cell.y);", "test.weft:1:1: active cells have no order"},
        {"s() = u(cell.x, cell.y);", "active cells have no order"},
        {"s() += u(cell.x, cell.y);\ns.update().parallel(cell.block);",
         "test.weft:2:12: the schedule runs the iterations of the loop cell.block"},
        {"rdom r(0, 8); u(r, 0) = u(r - 1, 0); u.update().vectorize(r, 4);",
         "one iteration may write an element that another uses"},
        {"g(i) = u(i, 0); g.compute_root(); u(i, 1) = g(i);", "not through a stored Func"},
        {"g(i) = i; g.compute_root(); s() += g(min(cell.x, 3));", "does not stay near the block"},
        {"rdom r(0, 8); u(u(r, 0), 0) = 1;", "cannot be checked and activated first"},
        {"g() = sum(u(cell.x, cell.y));", "can update only a field or an inout"},
        {"s() += cell.block;", "is only a loop"},
        {"s() = inactive(i32);", "cannot be deactivated"},
        {"u(i, j) = select(i > 0, 1, inactive(i32));", "must be the whole value"},
        {"u(i, j) = select(i > 0, 1, undef(i32));", "choose cells with `where`"},
        {"param p: bool; u(i, j) = 1; u.update().specialize(p);", "no update in a kernel takes"},
        {"s() += u(cell.x, cell.y); s.update().reduce_per_block();", "into a field of the same rank"},
        {"g(i) = i;", "has no updates"},
    };
    wf_field *u = blocks("u"), *s = wf_field_new_scalar(queue, "s", WF_I32);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_null(try_kernel(CONTEXT(u, s), cases[i][0]), "%s", cases[i][0]);
        cr_expect_not_null(strstr(wf_last_error(), cases[i][1]), "%s gives: %s", cases[i][0], wf_last_error());
    }
}

Test(kernels, a_gradient_takes_a_field_as_it_is_and_not_as_its_updates)
{
    wf_field *w = wf_field_new_dense(queue, "w", WF_F32, 4), *slope = wf_field_new_scalar(queue, "slope", WF_F32);
    wf_context *wf = CONTEXT(w, slope);
    wf_parse(wf, "param p: f32; w(i) = p * i;");
    OK(wf_launch(made(wf_kernel_new(queue, wf, "fill")), 1));
    OK(wf_launch(made(try_kernel(wf, "rdom r(0, 4); loss() = sum(w(r) * p); func by_p = gradient(loss, p);"
                                     "slope() = by_p(); w(i) -= slope();"))));
    cr_expect_eq(float_at(slope, NULL), 6);
    cr_expect_eq(float_at(w, AT(1)), -5);
}

Test(kernels, an_update_that_is_refused_activates_nothing)
{
    wf_field *f = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4}}, {WF_DENSE, {4}}}), "f", WF_F32);
    wf_kernel *add = KERNEL("input x(i): f32; rdom r(0, 8); f(r) += x(r);", f);
    wf_buffer *x = counting(8), *small = counting(7);
    OK(wf_launch(add, small));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    cr_expect_eq(usage_of(f).active_cells, 0);
    OK(wf_launch(add, small) || wf_launch(add, x) || wf_launch(add, small) || wf_launch(add, x));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    cr_expect_eq(float_at(f, AT(7)), 14);
    wf_buffer_free(x);
    wf_buffer_free(small);
}

Test(kernels, a_store_is_not_dead_if_what_overwrites_it_may_be_refused)
{
    static const char *const refused[] = {"z(i) = 2; z.dim(0).set_extent(4);",
                                          "param n: i32; z(i) = 2; z.update().split(i, a, b, n);"};
    start_queue(WF_FUSE_TASKS);
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        wf_buffer *z = counting(8);
        for (int k = 0; k < 2; k++) {
            wf_context *wf = wf_context_new();
            wf_inout_new(wf, "z", WF_F32, wf_var_new(wf, "i"));
            wf_argument arguments[] = {wf_argument_buffer(z), wf_argument_int(0)};
            OK(wf_launch_array(made(try_kernel(wf, k ? refused[i] : "z(i) = 1;")), arguments, k && i ? 2 : 1));
        }
        cr_expect_neq(wf_queue_sync(queue), WF_OK, "%s", refused[i]);
        cr_expect_eq(((float *)wf_buffer_data(z))[5], 1, "%s", refused[i]);
        wf_buffer_free(z);
    }
}

Test(kernels, a_broken_promise_fails_its_own_update_in_a_fused_task)
{
    wf_context *wf = wf_context_new();
    wf_inout_new(wf, "z", WF_F32, wf_var_new(wf, "i"));
    OK(wf_parse(wf, "z(i) += 1;"));
    wf_kernel *plain = made(wf_kernel_new(queue, wf, "plain"));
    wf_kernel *sized = made(try_kernel(wf, "param n: i32; z.dim(0).set_extent(n); z(i) += 10;"));
    wf_buffer *z = counting(8);
    OK(wf_launch(plain, z) || wf_launch(sized, z, 8));
    cr_expect_eq(take_counters().launched_tasks, 1);
    OK(wf_launch(plain, z) || wf_launch(sized, z, 4));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    OK(wf_launch(sized, z, 8) || wf_launch(sized, z, 4) || wf_launch(plain, z));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    cr_expect_eq(((float *)wf_buffer_data(z))[0], 23);
    wf_kernel *twice = KERNEL("input a(i): f32; input b(i): f32; b.dim(0).set_extent(4); s() = a(0); s() += b(0);",
                              wf_field_new_scalar(queue, "s", WF_F32));
    OK(wf_launch(twice, z, z));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
    wf_buffer_free(z);
}

Test(kernels, a_null_is_named_with_its_own_cause_and_no_other)
{
    wf_field *s = wf_field_new_scalar(queue, "s", WF_I32);
    cr_expect_eq(wf_launch(try_kernel(CONTEXT(s), "s() = nothing;")), WF_ERROR_DEFINITION);
    SAYS("the kernel is null, from a call that failed: test.weft:1:7: unknown name 'nothing'");
    cr_expect_eq(wf_queue_sync(NULL), WF_ERROR_ARGUMENT);
    cr_expect_str_eq(wf_last_error(), "the queue is null");
    cr_expect_null(wf_image_load("missing.png"));
    cr_expect_eq(wf_launch(NULL), WF_ERROR_ARGUMENT);
    cr_expect_str_eq(wf_last_error(), "the kernel is null");
    cr_expect_null(wf_field_element(NULL, NULL));
    cr_expect_str_eq(wf_last_error(), "the field is null");
    cr_expect_eq(wf_layout_deactivate(NULL, NULL), WF_ERROR_ARGUMENT);
    cr_expect_str_eq(wf_last_error(), "the layout is null");

    wf_queue *lost = wf_queue_new(&(wf_queue_options){.target = "abacus"});
    wf_context *wf = wf_context_new();
    wf_field_func(wf, wf_field_new_dense(lost, "f", WF_I32, 4));
    wf_parse(wf, "f(0) = 1;");
    cr_expect_eq(wf_launch(wf_kernel_new(lost, wf, "lost")), WF_ERROR_TARGET);
    SAYS("abacus");
    wf_context_free(wf);
}
