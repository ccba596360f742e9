/* Activation, deactivation and memory, from the host and from kernels. */
#include "fields/rig.h"

TestSuite(layouts, .init = set_up, .fini = tear_down);

static wf_field *nested(const char *name, int64_t max_blocks)
{
    return wf_field_new(
        LAYOUT(.levels = {{WF_POINTER, {2, 2}}, {WF_BITMASKED, {2, 0}}, {WF_POINTER, {2, 4}}, {WF_DENSE, {4, 2}}},
               .min = {-16, -3}, .max_blocks = max_blocks),
        name, WF_I32);
}

Test(layouts, reading_activates_nothing_and_writing_one_block)
{
    wf_field *f = nested("f", 0), *g = wf_field_new(wf_field_layout(f), "g", WF_F32);
    wf_field *total = wf_field_new_scalar(queue, "total", WF_I32);
    OK(wf_launch(KERNEL("rdom r(-20, 50, -9, 30); total() += f(r.x, r.y) + 1;", total, f)));
    cr_expect(int_at(total, NULL) == 1500 && int_at(f, AT(-1, 0)) == 0 && usage_of(f).active_cells == 0);
    set_float(g, AT(-1, 0), 2.5F);
    cr_expect(usage_of(f).active_cells == 8 && usage_of(f).blocks == 1);
    cr_expect(wf_layout_is_active(wf_field_layout(f), AT(-4, -1)) &&
              !wf_layout_is_active(wf_field_layout(f), AT(0, 0)));
    OK(wf_launch(KERNEL("f(cell.x, cell.y) = cell.x * 10 + cell.y + i32(g(cell.x, cell.y) * 2);", f, g)));
    cr_expect(int_at(f, AT(-1, 0)) == -5 && int_at(f, AT(-4, -1)) == -41 && int_at(f, AT(-5, -1)) == 0);
}

Test(layouts, many_threads_activate_each_block_once)
{
    wf_field *f =
        wf_field_new(LAYOUT(.levels = {{WF_POINTER, {16}}, {WF_POINTER, {16}}, {WF_BITMASKED, {4}}}), "f", WF_I32);
    OK(wf_launch(KERNEL("rdom r(0, 3000); f(r * 37 % 500 * 2) += 1; f.update().atomic();", f)));
    cr_expect(usage_of(f).active_cells == 500 && usage_of(f).blocks == 250);
    for (int i = 0; i < 1024; i++)
        cr_expect_eq(int_at(f, AT(i)), i % 2 == 0 && i < 1000 ? 6 : 0);
}

Test(layouts, deactivated_blocks_read_zero_and_are_reused)
{
    wf_field *f = nested("f", 0);
    wf_kernel *fill = KERNEL("param x: i32; rdom r(x, 8, 1, 4); f(r.x, r.y) += r.x;", f);
    OK(wf_launch(fill, -16) || wf_launch(fill, 8));
    wf_layout_usage before = usage_of(f);
    OK(wf_launch(KERNEL("cell.where(f(cell.x, cell.y) < -12); f(cell.x, cell.y) = inactive(i32);", f)));
    OK(wf_layout_deactivate(wf_field_layout(f), &(wf_region){{-9, 1}, {1, 4}}));
    cr_expect(before.blocks == 8 && usage_of(f).blocks == 4 && int_at(f, AT(-16, 1)) == 0 && int_at(f, AT(9, 2)) == 9);
    before = usage_of(f);
    OK(wf_launch(fill, -8));
    cr_expect(usage_of(f).blocks == 8 && usage_of(f).bytes == before.bytes && int_at(f, AT(-8, 1)) == -8);
    OK(wf_layout_deactivate(wf_field_layout(f), NULL));
    cr_expect(usage_of(f).active_cells == 0 && int_at(f, AT(9, 2)) == 0);
}

Test(layouts, a_full_pool_is_an_error_that_loses_nothing)
{
    wf_field *f = nested("f", 3);
    wf_kernel *fill = KERNEL("param width: i32; rdom r(-8, width); f(r, 0) += 1;", f);
    OK(wf_launch(fill, 4) || wf_launch(fill, 16) || wf_launch(fill, 16) || wf_launch(fill, 8));
    cr_expect_eq(wf_queue_sync(queue), WF_ERROR_MEMORY);
    SAYS("in the kernel tested: the pool is full: 4 blocks are needed, and the layout allows 3");
    cr_expect(usage_of(f).blocks == 2 && int_at(f, AT(-8, 0)) == 2 && int_at(f, AT(-1, 0)) == 1 &&
              int_at(f, AT(0, 0)) == 0);
    set_int(f, AT(15, 12), 4);
    cr_expect_null(wf_field_element(f, AT(-16, 12)));
}

Test(layouts, a_write_outside_is_an_error_that_loses_nothing)
{
    wf_field *fields[] = {nested("f", 0),
                          wf_field_new(LAYOUT(.levels = {{WF_DENSE, {32, 16}}}, .min = {-16, -3}), "f", WF_I32)};
    for (int i = 0; i < 2; i++) {
        wf_field *f = fields[i], *where = wf_field_new_scalar(queue, "where", WF_I32);
        set_int(f, AT(14, 0), 5);
        set_int(where, NULL, 13);
        int64_t active = usage_of(f).active_cells;
        OK(wf_launch(KERNEL("rdom r(0, 9); f(where() + r - 4, 0) = 1;", f, where)));
        cr_expect_null(wf_field_const_element(f, AT(14, 0)));
        SAYS("test.weft:1: the field f runs from -16 to 15 along axis 0, but is written at 17");
        OK(wf_launch(KERNEL("param y: i32; f(i, y) = 1;", f), -4));
        cr_expect_eq(wf_queue_sync(queue), WF_ERROR_BOUNDS);
        cr_expect(int_at(f, AT(14, 0)) == 5 && int_at(f, AT(10, 0)) == 0 && usage_of(f).active_cells == active);
        cr_expect_null(wf_field_element(f, AT(16, 0)));
    }
}

Test(layouts, fields_convert_to_and_from_buffers)
{
    wf_field *fields[] = {
        nested("f", 0), wf_field_new(LAYOUT(.levels = {{WF_DENSE, {32, 16}}}, .min = {-16, -3}), "f", WF_I32),
        wf_field_new(LAYOUT(.levels = {{WF_DENSE, {8, 2}}, {WF_BITMASKED, {4, 8}}}, .min = {-16, -3}), "f", WF_I32)};
    const int64_t active[] = {16, 512, 2};
    wf_buffer *rows = wf_buffer_new_region(WF_I32, 2, &(wf_region){{-2, -9}, {11, 20}}),
              *part = wf_buffer_transpose(rows, 0, 1);
    wf_buffer *all = wf_buffer_new_region(WF_I32, 2, &(wf_region){{-16, -3}, {32, 16}});
    *(int32_t *)wf_buffer_element(part, AT(-9, 8)) = 1;
    *(int32_t *)wf_buffer_element(part, AT(10, -2)) = 2;
    for (int i = 0; i < 3; i++) {
        OK(wf_field_from_buffer(fields[i], part) || wf_field_to_buffer(fields[i], all));
        cr_expect_eq(usage_of(fields[i]).active_cells, active[i]);
        for (int y = -3; y < 13; y++)
            for (int x = -16; x < 16; x++)
                cr_expect_eq(*(int32_t *)wf_buffer_element(all, AT(x, y)),
                             (x == -9 && y == 8) + 2 * (x == 10 && y == -2));
        cr_expect_eq(wf_field_from_buffer(fields[i], rows), WF_ERROR_BOUNDS);
    }
    wf_buffer_free(rows);
    wf_buffer_free(part);
    wf_buffer_free(all);
}

Test(layouts, masks_need_not_fill_their_words)
{
    wf_field *f =
        wf_field_new(LAYOUT(.levels = {{WF_POINTER, {8, 3}}, {WF_BITMASKED, {4, 3}}}, .min = {-4, -3}), "f", WF_I32);
    wf_kernel *spread = KERNEL("f(cell.x - 1, cell.y + 1) += 1;", f);
    set_int(f, AT(20, -3), 0);
    for (int i = 0; i < 8; i++)
        OK(wf_launch(spread));
    cr_expect(usage_of(f).active_cells == 9 && int_at(f, AT(19, -2)) == 8 && int_at(f, AT(12, 5)) == 1);
}

Test(layouts, memory_follows_the_active_blocks)
{
    wf_field *f = wf_field_new(
        LAYOUT(.levels = {{WF_POINTER, {64, 64}}, {WF_POINTER, {128, 128}}, {WF_DENSE, {16, 16}}}), "f", WF_F32);
    OK(wf_launch(KERNEL("rdom r(0, 10); f(r * 13001, 131071 - r * 9000) = 1;", f)));
    cr_expect(usage_of(f).blocks == 10 && usage_of(f).bytes < 1 << 20 && float_at(f, AT(117009, 50071)) == 1);
}

Test(layouts, impossible_ones_are_refused)
{
    cr_expect_null(LAYOUT(.levels = {{WF_DENSE, {65536}}, {WF_DENSE, {65536}}}));
    SAYS("beyond i32");
    cr_expect_null(LAYOUT(.levels = {{WF_POINTER, {65536, 65536}}}));
    cr_expect_eq(wf_last_status(), WF_ERROR_LIMIT);
    cr_expect_null(LAYOUT(.levels = {{WF_DENSE, {4}}, [2] = {WF_DENSE, {4}}}));
    cr_expect_null(LAYOUT(.levels = {{WF_DENSE, {4}}}, .max_blocks = 3));
    cr_expect_null(wf_field_new(LAYOUT(.levels = {{WF_DENSE, {-4}}}), "f", WF_F32));
    SAYS("negative extent -4");
    cr_expect_eq(wf_layout_deactivate(LAYOUT(.levels = {{WF_DENSE, {4}}}), NULL), WF_ERROR_ARGUMENT);
    cr_expect_null(wf_queue_new(&(wf_queue_options){.target = "interp"}));
}
