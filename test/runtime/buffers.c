#include "runtime/buffer.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/runtime.h>

#define AT(buffer, ...) (*(int32_t *)wf_buffer_element(buffer, (const int32_t[]){__VA_ARGS__}))

/* Each element holds its coordinates as digits. */
static wf_buffer *numbered(void)
{
    wf_buffer *buffer = wf_buffer_new(WF_I32, 9, 5, 3);
    for (int i = 0; i < 9 * 5 * 3; i++)
        AT(buffer, i % 9, i / 9 % 5, i / 45) = i % 9 * 100 + i / 9 % 5 * 10 + i / 45;
    return buffer;
}

static void expect_refusal(const wf_buffer *buffer, wf_status status, const char *words)
{
    cr_expect_null(buffer);
    cr_expect_eq(wf_last_status(), status, "%s", wf_last_error());
    cr_expect_not_null(strstr(wf_last_error(), words), "%s", wf_last_error());
}

Test(buffers, are_dense_aligned_and_zero)
{
    for (int32_t width = 1; width < 5000000; width *= 13) {
        wf_buffer *buffer = wf_buffer_new(WF_U16, width, 3);
        const uint16_t *data = wf_buffer_const_data(buffer);
        cr_assert_eq((uintptr_t)data % 64, 0);
        cr_assert_eq(wf_buffer_stride(buffer, 1), width);
        cr_assert_eq(data[0] | data[3 * width - 1], 0);
        wf_buffer_free(buffer);
    }
}

Test(buffers, may_be_scalar_or_empty)
{
    wf_buffer *scalar = wf_buffer_new_array(WF_F64, 0, NULL), *empty = wf_buffer_new(WF_U8, INT32_MAX, INT32_MAX, 0);
    cr_expect_eq(wf_buffer_element(scalar, NULL), wf_buffer_data(scalar));
    cr_expect_eq(wf_buffer_extent(scalar, 0), 1);
    cr_assert_not_null(empty);
    cr_expect_null(wf_buffer_element(empty, (const int32_t[]){0, 0, 0}));
    wf_buffer_free(scalar);
    wf_buffer_free(empty);
}

Test(buffers, views_outlive_their_source)
{
    wf_buffer *whole = numbered(), *cropped = wf_buffer_crop(whole, 0, 2, 4);
    wf_buffer_free(whole);
    wf_buffer *sliced = wf_buffer_slice(cropped, 1, 3), *turned = wf_buffer_transpose(sliced, 0, 1);
    wf_buffer *moved = wf_buffer_translate(turned, 1, -10);
    cr_expect_eq(AT(cropped, 5, 4, 2), 542);
    cr_expect_null(wf_buffer_element(cropped, (const int32_t[]){6, 0, 0}));
    cr_expect_eq(AT(sliced, 2, 1), 231);
    wf_buffer_free(cropped);
    wf_buffer_free(sliced);
    wf_buffer_free(turned);
    cr_expect_eq(wf_buffer_min(moved, 1), -8);
    cr_expect_eq(AT(moved, 2, -6), 432);
    wf_buffer_free(moved);
}

Test(buffers, new_like_keeps_packed_pixels_and_mins)
{
    uint8_t pixels[4][16];
    wf_buffer *packed = wf_buffer_wrap(pixels[3], WF_U8, 3, (wf_dimension[]){{7, 5, 3}, {0, 4, -16}, {0, 3, 1}});
    wf_buffer *like = wf_buffer_new_like(packed);
    wf_dimension expected[] = {{7, 5, 3}, {0, 4, 15}, {0, 3, 1}};
    cr_expect_arr_eq(like->dim, expected, sizeof expected);
    wf_buffer_free(like);
    wf_buffer_free(packed);
}

Test(buffers, new_region_has_the_regions_coordinates)
{
    wf_buffer *buffer = wf_buffer_new_region(WF_I32, 2, &(wf_region){.min = {-1, 4, 9}, .extent = {5, 3, -1}});
    wf_dimension expected[] = {{-1, 5, 1}, {4, 3, 5}};
    cr_assert_eq(wf_buffer_rank(buffer), 2);
    cr_expect_arr_eq(buffer->dim, expected, sizeof expected);
    cr_expect_eq(AT(buffer, 3, 6), 0);
    wf_buffer_free(buffer);
    expect_refusal(wf_buffer_new_region(WF_U8, 1, NULL), WF_ERROR_ARGUMENT, "null");
    expect_refusal(wf_buffer_new_region(WF_U8, 1, &(wf_region){{INT32_MAX}, {2}}), WF_ERROR_ARGUMENT, "i32");
}

Test(buffers, const_element_reads_a_const_buffer)
{
    wf_buffer *buffer = numbered();
    const wf_buffer *input = buffer;
    cr_expect_eq(*(const int32_t *)wf_buffer_const_element(input, (const int32_t[]){8, 3, 2}), 832);
    cr_expect_null(wf_buffer_const_element(input, (const int32_t[]){9, 0, 0}));
    wf_buffer_free(buffer);
}

Test(buffers, bad_shapes_are_refused)
{
    int32_t data[2];
    expect_refusal(wf_buffer_new(0, 1), WF_ERROR_ARGUMENT, "no wf_type");
    expect_refusal(wf_buffer_new(WF_U8, 4, -1), WF_ERROR_ARGUMENT, "negative extent -1");
    expect_refusal(wf_buffer_new_array(WF_U8, 17, data), WF_ERROR_ARGUMENT, "not 17");
    expect_refusal(wf_buffer_new(WF_F64, INT32_MAX, INT32_MAX, 4), WF_ERROR_MEMORY, "addressed");
    expect_refusal(wf_buffer_new(WF_U8, 1 << 25, 1 << 25), WF_ERROR_MEMORY, "1125899906842624 bytes");
    expect_refusal(wf_buffer_new_like(NULL), WF_ERROR_ARGUMENT, "null");
    expect_refusal(wf_buffer_wrap(NULL, WF_U8, 0, NULL), WF_ERROR_ARGUMENT, "null");
    expect_refusal(wf_buffer_wrap((char *)data + 1, WF_I32, 0, NULL), WF_ERROR_ARGUMENT, "aligned");
    expect_refusal(wf_buffer_wrap(data, WF_U8, 1, &(wf_dimension){INT32_MAX, 2, 1}), WF_ERROR_ARGUMENT, "i32");
    expect_refusal(wf_buffer_wrap(data, WF_U8, 1, &(wf_dimension){0, 2, INT64_MIN}), WF_ERROR_ARGUMENT, "spans");
}

Test(buffers, bad_views_are_refused)
{
    wf_buffer *buffer = numbered();
    expect_refusal(wf_buffer_crop(buffer, 0, 5, 5), WF_ERROR_BOUNDS, "lacks 5 to 9");
    expect_refusal(wf_buffer_slice(buffer, 2, -1), WF_ERROR_BOUNDS, "runs from 0 to 2");
    expect_refusal(wf_buffer_transpose(buffer, 0, 3), WF_ERROR_ARGUMENT, "no dimension 3");
    expect_refusal(wf_buffer_translate(buffer, 0, INT32_MAX), WF_ERROR_ARGUMENT, "i32");
    wf_buffer_free(buffer);
}

Test(buffers, copy_goes_by_coordinates)
{
    int32_t packed[2][4][3];
    wf_buffer *source = numbered();
    wf_buffer *part = wf_buffer_wrap(packed, WF_I32, 3, (wf_dimension[]){{5, 4, 3}, {1, 2, 12}, {0, 3, 1}});
    cr_assert_eq(wf_buffer_copy(part, source), WF_OK);
    for (int i = 0; i < 24; i++)
        cr_expect_eq(packed[i / 12][i / 3 % 4][i % 3], (5 + i / 3 % 4) * 100 + (1 + i / 12) * 10 + i % 3);
    cr_expect_eq(wf_buffer_copy(source, part), WF_ERROR_BOUNDS);
    wf_buffer_free(part);
    wf_buffer_free(source);
}

Test(buffers, copy_may_overlap)
{
    int32_t data[] = {1, 2, 3, 4, 5};
    wf_buffer *forwards = wf_buffer_wrap(data, WF_I32, 1, &(wf_dimension){0, 5, 1});
    wf_buffer *backwards = wf_buffer_wrap(data + 4, WF_I32, 1, &(wf_dimension){0, 5, -1});
    cr_assert_eq(wf_buffer_copy(forwards, backwards), WF_OK);
    cr_expect_arr_eq(data, ((int32_t[]){5, 4, 3, 2, 1}), sizeof data);
    wf_buffer_free(forwards);
    wf_buffer_free(backwards);
}

enum { ARENA_BYTES = 2048 };

static int pick(unsigned *seed, int count)
{
    return rand_r(seed) % count;
}

static wf_buffer random_view(unsigned *seed, uint8_t *arena)
{
    wf_buffer view = {.type = (wf_type[]){WF_U8, WF_U16, WF_U32}[pick(seed, 3)], .rank = pick(seed, 4)};
    view.host = arena + ARENA_BYTES / 2 + pick(seed, 16) * (int)wf_type_size(view.type);
    for (int d = 0; d < view.rank; d++)
        view.dim[d] = (wf_dimension){0, 1 + pick(seed, 4), pick(seed, 41) - 20};
    return view;
}

/* Sets the flag in each of the view's bytes, and returns the flags that it found there. */
static int mark(const wf_buffer *view, int flag)
{
    int found = 0, size = (int)wf_type_size(view->type);
    int32_t at[WF_MAX_RANK] = {0};
    do {
        for (int i = 0; i < wf_buffer_extent(view, 0) * size; i++) {
            uint8_t *byte = (uint8_t *)wf_rt_row(view, at) + i / size * wf_buffer_stride(view, 0) * size + i % size;
            found |= *byte;
            *byte |= (uint8_t)flag;
        }
    } while (wf_rt_next_row(view, at));
    return found;
}

Test(buffers, overlap_agrees_with_marking_bytes)
{
    for (unsigned round = 0, seed = 1; round < 50000; round++) {
        uint8_t arena[ARENA_BYTES] = {0};
        wf_buffer a = random_view(&seed, arena), b = random_view(&seed, arena);
        bool repeats = mark(&a, 1), shares = mark(&b, 2) & 1;
        if (shares != wf_rt_buffers_overlap(&a, &b) || (repeats && !wf_rt_buffer_overlaps_itself(&a)))
            cr_assert_fail("round %u", round);
    }
}

Test(buffers, parts_of_a_large_picture_do_not_overlap)
{
    enum { W = 20000, H = 10000 };
    wf_buffer *pixels = wf_buffer_new(WF_U16, 3, W, H);
    wf_buffer *parts[] = {wf_buffer_slice(pixels, 0, 0), wf_buffer_slice(pixels, 0, 1),
                          wf_buffer_crop(pixels, 1, 0, W / 2), wf_buffer_crop(pixels, 1, W / 2, W / 2)};
    for (int i = 0; i < 16; i++)
        cr_expect_eq(wf_rt_buffers_overlap(parts[i / 4], parts[i % 4]), (i / 4 ^ i % 4) != 1, "pair %d", i);
    for (int i = 0; i < 4; i++) {
        cr_expect_not(wf_rt_buffer_overlaps_itself(parts[i]));
        wf_buffer_free(parts[i]);
    }
    wf_buffer_free(pixels);
}
