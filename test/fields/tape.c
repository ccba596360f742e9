/* The tape's gradients against differences of the loss, and what it refuses. */
#include "fields/rig.h"

#include <math.h>

TestSuite(tape, .init = set_up, .fini = tear_down);

typedef struct Program {
    wf_field *x, *loss;
    void (*launch)(const struct Program *program);
    wf_kernel *kernels[3];
} Program;

static double loss_of(const Program *program)
{
    OK(wf_tape_begin(program->loss));
    program->launch(program);
    OK(wf_tape_end(program->loss));
    return *(const double *)wf_field_const_element(program->loss, NULL);
}

static void expect_gradient(const Program *program, const int32_t *cell)
{
    const double step = 1e-5, value = *(double *)wf_field_element(program->x, cell);
    double losses[2];
    for (int side = 0; side < 2; side++) {
        *(double *)wf_field_element(program->x, cell) = value + (side ? step : -step);
        losses[side] = loss_of(program);
    }
    *(double *)wf_field_element(program->x, cell) = value;
    loss_of(program);
    double wanted = (losses[1] - losses[0]) / (2 * step);
    double found = *(const double *)wf_field_const_element(wf_field_gradient(program->x), cell);
    cr_expect(fabs(found - wanted) < 1e-6 * (1 + fabs(wanted)) && wanted != 0, "at %d: %g, not %g", cell[0], found,
              wanted);
}

static void launch_once(const Program *program)
{
    OK(wf_launch(program->kernels[0]));
}

Test(tape, follows_stencils_scatters_and_lookups_over_active_cells)
{
    wf_field *x = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4}}, {WF_DENSE, {4}}}, .min = {-4}), "x", WF_F64);
    wf_field *y = wf_field_new(wf_field_layout(x), "y", WF_F64), *bins = wf_field_new_dense(queue, "bins", WF_F64, 3);
    wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F64);
    const int32_t cells[] = {-4, -3, -2, -1, 0, 1, 2, 3, 8, 9, 10, 11};
    for (int i = 0; i < 12; i++)
        *(double *)wf_field_element(x, &cells[i]) = 0.3 + 0.17 * i;
    wf_kernel *kernel =
        KERNEL("near(i) = x(i - 1) * x(i + 1); y(cell) = sin(x(cell)) + near(cell); y(cell) *= 1.5;"
               "bins(i) = 0; cell.where(y(cell) > 0.6); bins(cell % 3) += y(cell) * x(i32(y(cell)) % 4);"
               "rdom b(0, 3); loss() += bins(b) * bins(b) * (b + 1);"
               "near.compute_at(y, cell.block);",
               x, y, bins, loss);
    Program program = {x, loss, launch_once, {kernel}};
    for (int i = 0; i < 12; i += 2)
        expect_gradient(&program, &cells[i]);
    cr_expect_eq(usage_of(x).active_cells, 12);
}

static void launch_steps(const Program *program)
{
    wf_buffer *goal = wf_buffer_new(WF_F64, 6);
    for (int t = 0; t < 3; t++)
        OK(wf_launch(program->kernels[0], t));
    ((double *)wf_buffer_data(goal))[2] = 1;
    OK(wf_launch(program->kernels[1], goal));
    ((double *)wf_buffer_data(goal))[2] = 50;
    wf_buffer_free(goal);
}

Test(tape, follows_steps_through_the_rows_of_one_field)
{
    wf_field *x = wf_field_new_dense(queue, "x", WF_F64, 6, 4), *loss = wf_field_new_scalar(queue, "loss", WF_F64);
    OK(wf_launch(KERNEL("x(i, 0) = f64(i + 1) / 7;", x)));
    Program program = {
        x,
        loss,
        launch_steps,
        {KERNEL("param t: i32; rdom r(0, 6); x(r, t + 1) = tanh(x(r - 1, t) + x(r, t) * x(r / 2, t));", x),
         KERNEL("input goal(i): f64; rdom r(0, 6); loss() += pow(x(r, 3) - goal(r), 2);", x, loss)}};
    for (int i = 0; i < 6; i += 2)
        expect_gradient(&program, AT(i, 0));
}

static float cube(float value)
{
    return value * value * value;
}

Test(tape, refuses_what_would_give_a_wrong_gradient)
{
    static const char *const cases[][2] = {
        {"x(cell) = x(cell) * x(cell);", "overwrites x, but the adjoint of tested needs the old values"},
        {"loss() += x(cell) * x(cell); x(cell) = 0;", "overwrites x"},
        {"loss() += x(cell); x(9) = 1;", "may activate cells of x"},
        {"loss() = max(loss(), x(cell));", "other than to add to it"},
        {"rdom r(1, 7); x(r) = x(r - 1) * 2;", "other than to add to it"},
        {"rdom r(0, 2); loss() += sum(x(r));", "which has updates"},
        {"loss() += cube(x(1));", "cannot differentiate"},
        {"x(cell) = inactive(f32);", "deactivates"},
        {"loss() += x(cell) * x_gradient(cell);", "reads the gradient x_gradient"},
        {"n(i) = reinterpret(i32, x(i)); loss() += reinterpret(f32, n(1));", "that reinterpret or C code made"},
        {"n(i) = reinterpret(i32, x(i)); n(0) = n(1) & ~7; loss() += f32(n(0));", "that reinterpret or C code made"},
        {"rdom r(0, 4); loss() += reinterpret(f32, maximum(reinterpret(i32, x(r))));", "that reinterpret"},
        {"rdom r(0, 4); n(i) = argmax(reinterpret(i32, x(r)))[1]; loss() += sum(f32(n(r)));", "that reinterpret"},
        {"rdom r(0, 2); far(i) = sum(n(i + r)); x(i) *= f32(far(i + 20)); n(30) = 1;", "overwrites n"},
    };
    wf_field *x = wf_field_new(LAYOUT(.levels = {{WF_POINTER, {4}}, {WF_DENSE, {4}}}), "x", WF_F32);
    wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    wf_field *n = wf_field_new_dense(queue, "n", WF_I32, 40);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        wf_context *wf = CONTEXT(x, loss, n, wf_field_gradient(x));
        wf_function_new(wf, "cube", cube, WF_F32, WF_F32);
        wf_kernel *kernel = try_kernel(wf, cases[i][0]);
        if (!kernel && is_on_gpu() && strstr(cases[i][0], "cube"))
            continue;
        OK(wf_tape_begin(loss));
        cr_expect_eq(wf_launch(made(kernel)), WF_ERROR_DEFINITION, "%s", cases[i][0]);
        cr_expect_eq(wf_tape_end(loss), WF_ERROR_DEFINITION);
        cr_expect_not_null(strstr(wf_last_error(), cases[i][1]), "%s gives: %s", cases[i][0], wf_last_error());
    }
    OK(wf_tape_begin(loss));
    cr_expect_null(wf_field_element(x, AT(0)));
    cr_expect_eq(wf_tape_begin(loss), WF_ERROR_ARGUMENT);
    OK(wf_tape_end(loss));
    cr_expect_eq(wf_tape_end(loss), WF_ERROR_ARGUMENT);
    cr_expect_eq(wf_tape_begin(x), WF_ERROR_ARGUMENT);
    cr_expect_null(wf_field_gradient(wf_field_new_scalar(queue, "n", WF_I32)));
}

static void launch_at_one_cell(const Program *program)
{
    OK(wf_launch(program->kernels[0], 1, 1) || wf_launch(program->kernels[0], 2, 1) || wf_launch(program->kernels[1]));
}

Test(tape, follows_a_read_that_turns_out_to_be_of_the_written_cell)
{
    wf_field *x = wf_field_new_dense(queue, "x", WF_F64, 3), *y = wf_field_new_dense(queue, "y", WF_F64, 3);
    wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F64);
    for (int i = 0; i < 3; i++)
        *(double *)wf_field_element(x, AT(i)) = i + 1;
    Program program = {x,
                       loss,
                       launch_at_one_cell,
                       {KERNEL("param to: i32; param from: i32; y(to) = x(to); y(to) = 3 * y(from) + x(0);", x, y),
                        KERNEL("loss() += y(1) + y(2) * y(2);", y, loss)}};
    expect_gradient(&program, AT(0));
    expect_gradient(&program, AT(1));
}

Test(tape, follows_a_floats_bits_from_launch_to_launch)
{
    wf_field *x = wf_field_new_dense(queue, "x", WF_F32, 4), *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    wf_field *key = wf_field_new(wf_field_layout(x), "key", WF_I32),
             *copy = wf_field_new(wf_field_layout(x), "copy", WF_I32);
    OK(wf_launch(KERNEL("x(i) = i + 0.5;", x)));
    wf_kernel *pack = KERNEL("key(i) = reinterpret(i32, x(i));", x, key),
              *pass = KERNEL("copy(i) = key(i);", key, copy);
    wf_kernel *round = KERNEL("copy(i) = i32(x(i));", x, copy);
    wf_kernel *score = KERNEL("loss() += select(key(cell) > key(1), x(cell) * copy(cell), 0);", x, key, copy, loss);

    OK(wf_tape_begin(loss) || wf_launch(pack) || wf_launch(pass));
    cr_expect_eq(wf_launch(score), WF_ERROR_DEFINITION);
    cr_expect_eq(wf_tape_end(loss), WF_ERROR_DEFINITION);

    OK(wf_tape_begin(loss) || wf_launch(pack) || wf_launch(pass) || wf_launch(round) || wf_launch(score));
    OK(wf_tape_end(loss));
    cr_expect(float_at(wf_field_gradient(x), AT(1)) == 0 && float_at(wf_field_gradient(x), AT(3)) == 3);

    wf_context *wf = CONTEXT(x);
    wf_inout_new(wf, "out", WF_I32, wf_var_new(wf, "i"));
    wf_kernel *export = made(try_kernel(wf, "out(i) = reinterpret(i32, x(i));"));
    wf_buffer *out = wf_buffer_new(WF_I32, 4);
    OK(wf_tape_begin(loss));
    cr_expect_eq(wf_launch(export, out), WF_ERROR_DEFINITION);
    SAYS("it makes a buffer's values from an integer");
    wf_buffer_free(out);
}

Test(tape, knows_just_the_cells_that_adjoints_need_in_any_order)
{
    enum { SIDE = 8, CELLS = SIDE * SIDE, READS = 40, STRIDE = 27 };
    start_queue(WF_FUSE_TASKS);
    wf_field *x = wf_field_new(LAYOUT(.levels = {{WF_DENSE, {SIDE, SIDE}}}, .min = {-3, -4}), "x", WF_F32);
    wf_field *loss = wf_field_new_scalar(queue, "loss", WF_F32);
    wf_kernel *read = KERNEL("param a: i32; param b: i32; loss() += x(a, b) * x(a, b);", x, loss);
    wf_kernel *write = KERNEL("param a: i32; param b: i32; x(a, b) = 1;", x);
    for (int written = 0; written < CELLS; written++) {
        OK(wf_tape_begin(loss));
        for (int i = 0; i < READS; i++)
            OK(wf_launch(read, i * STRIDE % SIDE - 3, i * STRIDE % CELLS / SIDE - 4));
        wf_launch(write, written * STRIDE % SIDE - 3, written * STRIDE % CELLS / SIDE - 4);
        cr_expect_eq(wf_tape_end(loss), written < READS ? WF_ERROR_DEFINITION : WF_OK, "%d", written);
    }
}
