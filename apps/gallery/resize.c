/* Resampling by a three-lobe Lanczos filter, compiled for its scale. */
#include "app.h"

#include <math.h>

/* The scale is a whole number of thousandths, so that each pixel's place in the source is exact. */
enum { UNIT = 1000, LOBES = 3 };

static void define_resize(wf_context *wf, int scale)
{
    /* To shrink, the filter is stretched until it covers every source pixel. */
    int narrowing = scale < UNIT ? scale : UNIT, reach = (LOBES * UNIT + narrowing - 1) / narrowing;
    wf_parsef(wf, "let unit = %d; let scale = %d; let narrowing = %d; let reach = %d;", UNIT, scale, narrowing, reach);
    wf_parse(wf, "input src(x, y, c): u8; func edge = repeat_edge(src); rdom r(0, 2 * reach); var k;"
                 "let centre = (2 * x + 1) * unit - scale;"
                 "first(x) = centre / (2 * scale) - reach + 1;"
                 "let offset = k - reach + 1 - f32(centre % (2 * scale)) / (2 * scale);"
                 "let t = max(abs(offset * narrowing / unit), 0.0001) * 3.14159265;"
                 "lobe(x, k) = select(t < 3 * 3.14159265, sin(t) * sin(t / 3) / (t * t), 0);"
                 "tap(x, k) = lobe(x, k) / sum(lobe(x, r));"
                 "short(x, y, c) = sum(tap(y, r) * edge(x, first(y) + r, c));"
                 "small(x, y, c) = u8_sat(sum(tap(x, r) * short(first(x) + r, y, c)) + 0.5);"
                 "output small;");
}

static int scaled(int extent, int scale)
{
    int64_t result = ((int64_t)extent * scale + UNIT / 2) / UNIT;
    if (result > WF_MAX_PICTURE_SIDE)
        fail("the result would be more than %d pixels on a side", WF_MAX_PICTURE_SIDE);
    return result > 0 ? (int)result : 1;
}

static wf_buffer *apply(wf_buffer *const *inputs)
{
    int scale = (int)lround(setting("scale", 0.375, 0.01, 16) * UNIT);
    wf_context *wf = wf_context_new();
    define_resize(wf, scale);
    read_schedule(wf);
    compile(wf);

    wf_buffer *in = channels_of(inputs[0], WF_U8);
    int width = scaled(width_of(in), scale), height = scaled(height_of(in), scale);
    return run(keep(wf_buffer_new(WF_U8, width, height, wf_buffer_extent(in, 2))), in);
}

const App app = {"resize",
                 {"PICTURE"},
                 "Shrinks or enlarges with a Lanczos filter.\n"
                 "  scale=0.375  from 0.01 to 16, in thousandths",
                 apply};
