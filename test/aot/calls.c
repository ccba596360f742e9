/* Generated code as its callers meet it. This program links only the runtime. */
#include "foreign.h"
#include "invert.h"
#include "scalars.h"
#include "stencil.h"

#include <criterion/criterion.h>
#include <string.h>

#define AT(type, buffer, ...) (*(type *)wf_buffer_element(buffer, (const int32_t[]){__VA_ARGS__}))

enum { MOST_BUFFERS = 64 };

static wf_buffer *made[MOST_BUFFERS];
static int made_count;

static void free_buffers(void)
{
    while (made_count > 0)
        wf_buffer_free(made[--made_count]);
}

TestSuite(aot, .fini = free_buffers);

static wf_buffer *keep(wf_buffer *buffer)
{
    cr_assert(buffer && made_count < MOST_BUFFERS, "%s", wf_last_error());
    return made[made_count++] = buffer;
}

static void expect_refusal(wf_status got, wf_status wanted, const char *words)
{
    cr_expect(got == wanted && strstr(wf_last_error(), words), "status %d: %s", got, wf_last_error());
}

static int sample(int x, int y, int c)
{
    return (uint8_t)(7 * x + 31 * y + 90 * c);
}

static wf_buffer *fill(wf_buffer *picture)
{
    for (int c = 0; c < wf_buffer_extent(picture, 2); c++)
        for (int y = 0; y < wf_buffer_extent(picture, 1); y++)
            for (int x = 0; x < wf_buffer_extent(picture, 0); x++)
                AT(uint8_t, picture, x, y, c) = (uint8_t)sample(x, y, c);
    return picture;
}

Test(aot, scalars_of_every_type_arrive)
{
    wf_buffer *out = keep(wf_buffer_new(WF_F64, 12));
    cr_assert_eq(scalars(true, 255, -128, 65535, -32768, UINT32_MAX, INT32_MIN, 1ULL << 63, -(1LL << 40), 0xc100, 0.75F,
                         1e300, out),
                 WF_OK);
    const double given[] = {1, 255, -128, 65535, -32768, UINT32_MAX, INT32_MIN, 0x1p63, -0x1p40, -2.5, 0.75, 1e300};
    cr_expect_arr_eq(wf_buffer_data(out), given, sizeof given);

    wf_argument arguments[13] = {[3] = wf_argument_float(77), [12] = wf_argument_buffer(out)};
    cr_assert_eq(wf_run_array(scalars_pipeline(), arguments, 13), WF_OK);
    const double defaults[] = {1, 200, -3, 77, -5, 6, -7, 8, -9, 0.5, 1.25, -2.5};
    cr_expect_arr_eq(wf_buffer_data(out), defaults, sizeof defaults);

    arguments[2] = wf_argument_int(-129);
    expect_refusal(wf_run_array(scalars_pipeline(), arguments, 13), WF_ERROR_ARGUMENT, "param c is i8");
    expect_refusal(wf_run_array(scalars_pipeline(), arguments, 12), WF_ERROR_ARGUMENT, "13 arguments");
}

static wf_buffer *plane(wf_type type, int width, int height, bool is_transposed)
{
    return is_transposed ? keep(wf_buffer_transpose(keep(wf_buffer_new(type, height, width)), 0, 1))
                         : keep(wf_buffer_new(type, width, height));
}

Test(aot, any_size_and_layout_works)
{
    const int sizes[][2] = {{37, 9}, {3, 2}, {0, 4}};
    for (int turn = 0; turn < 12; turn++) {
        int width = sizes[turn / 4][0], height = sizes[turn / 4][1];
        wf_buffer *src = keep(wf_buffer_translate(fill(plane(WF_U8, width + 3, height + 1, turn & 1)), 0, -1));
        wf_buffer *sums = plane(WF_I32, width, height, turn & 2), *same = plane(WF_U8, width, height, false);
        cr_assert_eq(stencil(src, 5, sums, same), WF_OK, "%s", wf_last_error());
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                int wanted = sample(x, y, 0) + sample(x + 3, y, 0) + sample(x, y + 1, 0) + sample(x + 3, y + 1, 0) + 5;
                cr_assert(AT(int32_t, sums, x, y) == wanted && AT(uint8_t, same, x, y) == sample(x + 1, y, 0));
            }
        }
        free_buffers();
    }
}

Test(aot, wrong_arguments_are_named)
{
    wf_buffer *src = plane(WF_U8, 20, 8, false), *sums = plane(WF_I32, 20, 8, false);
    wf_buffer *same = plane(WF_U8, 20, 8, false), *line = keep(wf_buffer_new(WF_U8, 20));
    expect_refusal(stencil(NULL, 0, sums, same), WF_ERROR_ARGUMENT, "input src was not given");
    expect_refusal(stencil(sums, 0, sums, same), WF_ERROR_ARGUMENT, "input src is u8, but its buffer is i32");
    expect_refusal(stencil(src, 0, sums, line), WF_ERROR_ARGUMENT, "output pair has 2 dimensions");
    expect_refusal(stencil(src, 0, sums, plane(WF_U8, 20, 7, false)), WF_ERROR_ARGUMENT, "output pair have different");
    expect_refusal(stencil(src, 0, sums, same), WF_ERROR_BOUNDS, "src");
    expect_refusal(stencil(src, 0, sums, src), WF_ERROR_ARGUMENT, "output pair overlaps input src");
}

Test(aot, the_query_and_the_metadata_describe_the_arguments)
{
    wf_region regions[4];
    cr_assert_eq(stencil_bounds(regions, NULL, 0, plane(WF_I32, 20, 8, false), plane(WF_U8, 20, 8, false)), WF_OK);
    cr_expect(regions[0].min[0] == -1 && regions[0].extent[0] == 23 && regions[0].extent[1] == 9);

    const wf_parameter wanted[] = {{"src", WF_PARAMETER_INPUT, WF_U8, 2, false},
                                   {"lift", WF_PARAMETER_SCALAR, WF_I32, 0, false},
                                   {"pair", WF_PARAMETER_OUTPUT, WF_I32, 2, false},
                                   {"pair", WF_PARAMETER_OUTPUT, WF_U8, 2, false}};
    cr_assert_eq(wf_pipeline_parameter_count(stencil_pipeline()), 4);
    for (int i = 0; i < 4; i++) {
        const wf_parameter *got = wf_pipeline_parameter(stencil_pipeline(), i);
        cr_expect_str_eq(got->name, wanted[i].name);
        cr_expect(got->kind == wanted[i].kind && got->type == wanted[i].type && got->rank == wanted[i].rank &&
                  !got->has_default);
    }
    cr_expect_null(wf_pipeline_parameter(stencil_pipeline(), 4));
}

static wf_buffer *picture(int width, int channels, bool is_packed)
{
    if (!is_packed)
        return keep(wf_buffer_new(WF_U8, width, 5, channels));
    wf_buffer *pixels = keep(wf_buffer_new(WF_U8, channels, width, 5));
    return keep(wf_buffer_transpose(keep(wf_buffer_transpose(pixels, 0, 1)), 1, 2));
}

Test(aot, packed_pixels_and_calls_in_place_work)
{
    enum { PACKED_SOURCE = 1, PACKED_OUTPUT = 2, IN_PLACE = 4, NARROW = 8, ALL = 16 };
    for (int channels = 2; channels <= 4; channels++) {
        for (int way = 0; way < ALL; way++) {
            int width = way & NARROW ? 7 : 41;
            wf_buffer *src = fill(picture(width, channels, way & PACKED_SOURCE));
            wf_buffer *out = way & IN_PLACE ? src : picture(width, channels, way & PACKED_OUTPUT);
            cr_assert_eq(invert(src, out), WF_OK, "%s", wf_last_error());
            for (int i = 0; i < width * 5 * channels; i++) {
                int x = i % width, y = i / width % 5, c = i / width / 5;
                cr_assert_eq(AT(uint8_t, out, x, y, c), (uint8_t)(c - sample(x, y, c)), "way %d", way);
            }
            free_buffers();
        }
    }
}

Test(aot, a_shifted_overlap_is_refused_even_in_place)
{
    wf_buffer *src = picture(40, 3, false);
    wf_buffer *out = keep(wf_buffer_translate(keep(wf_buffer_crop(src, 0, 1, 39)), 0, -1));
    expect_refusal(invert(src, out), WF_ERROR_ARGUMENT, "output out overlaps input src");
}

wf_extern_fill shift;
wf_extern_bounds shift_bounds;

wf_status shift(void *user, const wf_scalar *by, const wf_buffer *const *in, wf_buffer *const *out)
{
    wf_buffer *moved = wf_buffer_translate(in[0], 0, -by->i32);
    wf_status status = user ? WF_ERROR_ARGUMENT : wf_buffer_copy(out[0], moved);
    wf_buffer_free(moved);
    return status;
}

wf_status shift_bounds(void *user, const wf_scalar *by, const wf_region *wanted, wf_region *needed)
{
    needed->min[0] = wanted->min[0] + by->i32;
    return user ? WF_ERROR_ARGUMENT : WF_OK;
}

Test(aot, c_functions_and_extern_stages_are_linked_by_name)
{
    float cubes[] = {1, 8, 64, 512};
    wf_buffer *src = keep(wf_buffer_wrap(cubes, WF_F32, 1, &(wf_dimension){0, 4, 1}));
    wf_buffer *out = keep(wf_buffer_new(WF_F32, 2));
    cr_assert_eq(foreign(src, 2, out), WF_OK, "%s", wf_last_error());
    cr_expect(AT(float, out, 0) == 104 && AT(float, out, 1) == 108);
    expect_refusal(foreign(src, 3, out), WF_ERROR_BOUNDS, "src");
}
