/* Where a buffer's newest data is. No kernel runs here: copies of boxes play that part. */
#include "gpu/device.h"
#include "runtime/device/abi.h"
#include "runtime/run.h"

#include <unistd.h>

TestSuite(buffers, .fini = close_device);

enum { WIDTH = 12, HEIGHT = 9, DEPTH = 3, ELEMENTS = WIDTH * HEIGHT * DEPTH, BYTES = ELEMENTS * 4 };

/* Copies between a buffer as the device has it and a host buffer that covers it. */
static void use_on_device(wf_buffer *buffer, wf_buffer *values, int access)
{
    wf_rt_run run;
    wf_rt_run_begin(&run, NULL);
    wf_rt_slot slots[4 + 8 * 3] = {{.pointer = wf_buffer_data(values)},
                                   {.pointer = wf_rt_view(&run, buffer, test_api(), access)},
                                   {4},
                                   {buffer->rank}};
    for (int d = 0; d < buffer->rank; d++) {
        wf_dimension own = buffer->dim[d], other = values->dim[d];
        int64_t figures[] = {own.min, own.extent, other.min, 0, other.stride, own.min, 0, own.stride};
        memcpy(&slots[4 + 8 * d], figures, sizeof figures);
    }
    int32_t status = wf_rt_status(&run);
    ASSERT_OK(wf_rt_run_end(&run, status ? status : wf_rt_copy_box(&run, test_api(), access != WF_RT_READ, slots)));
}

static wf_buffer *counting_from(int32_t first)
{
    wf_buffer *buffer = wf_buffer_new(WF_I32, WIDTH, HEIGHT, DEPTH);
    int32_t *data = wf_buffer_data(buffer);
    for (int i = 0; i < ELEMENTS; i++)
        data[i] = first + i;
    return buffer;
}

static void mark_on_device(wf_buffer *buffer)
{
    ASSERT_OK(wf_buffer_device_data(buffer, test_api(), &(wf_device_pointer){0}));
}

Test(buffers, nothing_is_copied_twice)
{
    wf_buffer *buffer = counting_from(0), *rows = wf_buffer_crop(buffer, 1, 2, 3);
    ASSERT_OK(wf_buffer_to_device(rows, test_api()));
    EXPECT_COPIES(1, BYTES / 3, 0, 0);
    ASSERT_OK(wf_buffer_to_device(buffer, test_api()));
    EXPECT_COPIES(2, BYTES / 3 * 2, 0, 0);
    cr_expect_not_null(wf_buffer_const_data(buffer));
    mark_on_device(buffer);
    EXPECT_COPIES(0, 0, 0, 0);
    cr_expect_eq(AT(int32_t, rows, 1, 2, 0), 2 * WIDTH + 1);
    cr_expect_eq(AT(int32_t, rows, 2, 2, 0), 2 * WIDTH + 2);
    EXPECT_COPIES(0, 0, 1, BYTES / 3);
    mark_on_device(buffer);
    EXPECT_COPIES(1, BYTES / 3, 0, 0);

    wf_buffer *other = counting_from(5);
    ASSERT_OK(wf_buffer_copy(buffer, other));
    wf_buffer_free(buffer);
    wf_buffer_free(rows);
    wf_buffer_free(other);
    EXPECT_COPIES(0, 0, 0, 0);
}

Test(buffers, tiles_come_back_as_one_copy)
{
    wf_buffer *buffer = counting_from(0);
    for (int tile = 0; tile < 9; tile++) {
        wf_buffer *band = wf_buffer_crop(buffer, 1, tile / 3 * 3, 3), *part = wf_buffer_crop(band, 0, tile % 3 * 4, 4);
        mark_on_device(part);
        wf_buffer_free(band);
        wf_buffer_free(part);
    }
    ASSERT_OK(wf_buffer_to_host(buffer));
    EXPECT_COPIES(9, BYTES, 1, BYTES);
    wf_buffer_free(buffer);
}

static int any_below(int limit)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)limit);
}

static wf_buffer *any_crop(const wf_buffer *whole)
{
    wf_buffer *view = wf_buffer_translate(whole, 0, 0);
    for (int d = 0; d < 3; d++) {
        int extent = wf_buffer_extent(whole, d), min = any_below(extent);
        wf_buffer *part = any_below(3) ? wf_buffer_crop(view, d, min, 1 + any_below(extent - min)) : NULL;
        if (part) {
            wf_buffer_free(view);
            view = part;
        }
    }
    return view;
}

/* Writes or reads a crop on one side, and does the same to a model that never leaves the host. */
static void take_step(wf_buffer *whole, wf_buffer *model, int step)
{
    wf_buffer *view = any_crop(whole), *values = counting_from(step * 1000), *got = wf_rt_buffer_new_dense(view);
    bool on_device = any_below(2), writes = any_below(2);
    if (on_device)
        use_on_device(view, writes ? values : got, writes ? WF_RT_WRITE : WF_RT_READ);
    else
        ASSERT_OK(writes ? wf_buffer_copy(view, values) : wf_buffer_copy(got, view));
    int32_t at[WF_MAX_RANK] = {0};
    do {
        for (int x = view->dim[0].min, y = view->dim[1].min + at[1], z = view->dim[2].min + at[2];
             x <= wf_rt_last(view->dim[0]); x++) {
            if (writes)
                AT(int32_t, model, x, y, z) = AT(int32_t, values, x, y, z);
            else if (AT(int32_t, got, x, y, z) != AT(int32_t, model, x, y, z))
                cr_assert_fail("step %d reads a wrong value at (%d, %d, %d)", step, x, y, z);
        }
    } while (wf_rt_next_row(view, at));
    wf_buffer_free(view);
    wf_buffer_free(values);
    wf_buffer_free(got);
}

Test(buffers, any_layout_survives_any_order_of_uses)
{
    /* Dense, packed with a gap, padded and flipped, mirrored with gaps, and with strides that interleave. */
    static const int64_t strides[][3] = {{1, 12, 108}, {4, 48, 1}, {1, -15, 140}, {-2, 81, -27}, {3, 40, 2}};
    enum { ROOM = 2000 };
    for (int turn = 0; turn < 10; turn++) {
        int32_t memory[ROOM] = {0};
        const int64_t *stride = strides[turn / 2];
        wf_dimension dims[] = {{0, WIDTH, stride[0]}, {0, HEIGHT, stride[1]}, {0, DEPTH, stride[2]}};
        wf_buffer *whole = wf_buffer_wrap(memory + ROOM / 2, WF_I32, 3, dims), *model = wf_rt_buffer_new_dense(whole);
        if (turn % 2)
            ASSERT_OK(wf_buffer_to_device(whole, test_api()));
        for (int step = 1; step < 60; step++)
            take_step(whole, model, step);
        wf_buffer_free(whole);

        whole = wf_buffer_wrap(memory + ROOM / 2, WF_I32, 3, dims);
        wf_buffer *left = wf_rt_buffer_new_dense(whole);
        ASSERT_OK(wf_buffer_copy(left, whole));
        cr_expect(same_bytes(left, model), "turn %d", turn);
        wf_buffer_free(whole);
        wf_buffer_free(model);
        wf_buffer_free(left);
    }
}

Test(buffers, wrapped_memory_stays_the_callers)
{
    int32_t pixels[4][2] = {{0, 1}, {0, 2}, {0, 3}, {0, 4}};
    wf_buffer *channel = wf_buffer_wrap(pixels, WF_I32, 1, &(wf_dimension){0, 4, 2}),
              *values = wf_buffer_new(WF_I32, 4);
    for (int frame = 1; frame < 3; frame++) {
        pixels[3][0] = frame;
        use_on_device(channel, values, WF_RT_READ);
        cr_expect_eq(AT(int32_t, values, 3), frame);
    }
    AT(int32_t, values, 1) = 7;
    use_on_device(channel, values, WF_RT_WRITE);
    cr_expect_arr_eq(pixels, ((int32_t[]){0, 1, 7, 2, 0, 3, 2, 4}), sizeof pixels);
    wf_buffer_free(channel);
    wf_buffer_free(values);
}

Test(buffers, device_memory_can_be_wrapped)
{
    wf_buffer *owner = counting_from(0), *values = counting_from(500), *row = wf_buffer_crop(owner, 1, 2, 1);
    wf_device_pointer data;
    ASSERT_OK(wf_buffer_to_device(owner, test_api()));
    ASSERT_OK(wf_buffer_device_data(row, test_api(), &data));
    wf_dimension backwards = {0, 5, -2};
    wf_buffer *wrapped = wf_buffer_wrap_device(test_api(), data, WF_I32, 1, &backwards);
    cr_assert_not_null(wrapped, "%s", wf_last_error());
    cr_expect_eq(((const int32_t *)wf_buffer_const_data(wrapped))[-8], 2 * WIDTH - 8);
    use_on_device(owner, values, WF_RT_WRITE);
    cr_expect_eq(((const int32_t *)wf_buffer_const_data(wrapped))[-8], 500 + 2 * WIDTH - 8);
    AT(int32_t, wrapped, 1) = -1;
    wf_buffer_free(wrapped);
    cr_expect_eq(AT(int32_t, owner, WIDTH - 2, 1, 0), -1);

    data.address++;
    cr_expect_null(wf_buffer_wrap_device(test_api(), data, WF_I32, 1, &backwards));
    EXPECT_ERROR(wf_last_status(), WF_ERROR_ARGUMENT, "aligned");
    cr_expect_null(wf_buffer_wrap_device(test_api(), (wf_device_pointer){0}, WF_I32, 1, &backwards));
    wf_buffer_free(owner);
    wf_buffer_free(values);
    wf_buffer_free(row);
}

Test(buffers, files_and_conversions_see_the_newest_data)
{
    char path[] = "/tmp/weft-XXXXXX.npy";
    close(mkstemps(path, 4));
    wf_buffer *buffer = counting_from(0), *values = counting_from(1 << 30);
    use_on_device(buffer, values, WF_RT_WRITE);
    wf_buffer *converted = wf_image_convert(buffer, WF_U8);
    cr_expect_eq(AT(uint8_t, converted, 1, 1, 1), 128);
    AT(int32_t, values, 0, 0, 0) = 9;
    use_on_device(buffer, values, WF_RT_WRITE);
    ASSERT_OK(wf_image_save(buffer, path));
    wf_buffer *loaded = wf_image_load(path);
    unlink(path);
    cr_expect(same_bytes(loaded, values));
    wf_buffer_free(buffer);
    wf_buffer_free(values);
    wf_buffer_free(converted);
    wf_buffer_free(loaded);
}

Test(buffers, a_buffer_follows_the_current_device)
{
    wf_buffer *buffer = counting_from(0), *values = counting_from(77), *got = counting_from(0);
    use_on_device(buffer, values, WF_RT_WRITE);
    wf_device_clear_counters();
    ASSERT_OK(wf_device_choose(test_api(), 0));
    ASSERT_OK(wf_buffer_to_device(buffer, test_api()));
    EXPECT_COPIES(0, 0, 0, 0);
    close_device();
    ASSERT_OK(wf_buffer_to_device(buffer, test_api()));
    EXPECT_COPIES(1, BYTES, 1, BYTES);
    cr_expect_eq(wf_device_pool_size(), 0);
    use_on_device(buffer, got, WF_RT_READ);
    cr_expect(same_bytes(got, values));
    wf_buffer_free(buffer);
    wf_buffer_free(values);
    wf_buffer_free(got);
}

Test(buffers, a_box_is_copied_across_folds)
{
    wf_rt_run run;
    wf_rt_run_begin(&run, NULL);
    int32_t *ring = wf_rt_pinned_allocate(&run, test_api(), 16, "ring"), line[4] = {0};
    void *folded = wf_rt_device_allocate(&run, test_api(), 20, "folded");
    cr_assert(ring && folded && (uintptr_t)ring % 64 == 0);
    memcpy(ring, (int32_t[]){0, 1, -2, -1}, 16);
    wf_rt_slot up[] = {{.pointer = ring}, {.pointer = folded}, {4}, {1}, {-2}, {4}, {0}, {4}, {1}, {0}, {5}, {1}};
    wf_rt_slot down[] = {
        {.pointer = line + 3}, {.pointer = folded}, {4}, {1}, {-2}, {4}, {-2}, {0}, {-1}, {0}, {5}, {1}};
    wf_rt_copy_box(&run, test_api(), true, up);
    ASSERT_OK(wf_rt_run_end(&run, wf_rt_copy_box(&run, test_api(), false, down)));
    cr_expect_arr_eq(line, ((int32_t[]){1, 0, -1, -2}), sizeof line);
}
