/* Between a user's picture and the form that a pipeline wants. */
#include "app.h"

#include <stdarg.h>
#include <stdio.h>

int width_of(const wf_buffer *buffer)
{
    return wf_buffer_extent(buffer, 0);
}

int height_of(const wf_buffer *buffer)
{
    return wf_buffer_extent(buffer, 1);
}

static int colour_count(const wf_buffer *picture)
{
    return wf_buffer_extent(picture, 2) < 3 ? 1 : 3;
}

static wf_buffer *plane(const wf_buffer *picture, int channel)
{
    return keep(wf_buffer_slice(picture, 2, channel));
}

static void copy(wf_buffer *destination, const wf_buffer *source)
{
    if (wf_buffer_copy(destination, source) != WF_OK)
        fail("%s", wf_last_error());
}

wf_buffer *channels_of(const wf_buffer *picture, wf_type type)
{
    int rank = wf_buffer_rank(picture), channels = wf_buffer_extent(picture, 2);
    if (rank < 2 || rank > 3 || channels < 1 || channels > 4 || width_of(picture) == 0 || height_of(picture) == 0)
        fail("an array that is a picture must have the shape (height, width) or (1 to 4, height, width)");
    wf_buffer *converted = keep(wf_image_convert(picture, type));
    if (rank == 3)
        return converted;
    wf_buffer *grey = keep(wf_buffer_new(type, width_of(picture), height_of(picture), 1));
    copy(plane(grey, 0), converted);
    return grey;
}

wf_buffer *rgb_of(const wf_buffer *picture, wf_type type)
{
    wf_buffer *channels = channels_of(picture, type);
    if (colour_count(picture) == 3)
        return keep(wf_buffer_crop(channels, 2, 0, 3));
    wf_buffer *rgb = keep(wf_buffer_new(type, width_of(picture), height_of(picture), 3));
    for (int c = 0; c < 3; c++)
        copy(plane(rgb, c), plane(channels, 0));
    return rgb;
}

static wf_buffer *with_colours(const wf_buffer *picture, const wf_buffer *colours)
{
    wf_type type = wf_buffer_type(colours) == WF_U8 ? WF_U8 : wf_buffer_type(picture);
    wf_buffer *result = channels_of(picture, type);
    copy(keep(wf_buffer_crop(result, 2, 0, colour_count(picture))), keep(wf_image_convert(colours, type)));
    return result;
}

wf_buffer *filter_rgb(const wf_buffer *picture, wf_type type)
{
    wf_buffer *rgb = rgb_of(picture, type);
    return with_colours(picture, run(keep(wf_buffer_new_like(rgb)), rgb));
}

wf_buffer *filter_planes(const wf_buffer *picture, wf_type type, int margin)
{
    wf_buffer *in = channels_of(picture, type), *out = keep(wf_buffer_new_like(in));
    if (margin > 0) {
        in = keep(wf_buffer_translate(with_margin(in, margin), 0, margin));
        in = keep(wf_buffer_translate(in, 1, margin));
    }
    for (int c = 0; c < colour_count(picture); c++)
        run(plane(out, c), plane(in, c));
    return with_colours(picture, out);
}

wf_buffer *with_margin(const wf_buffer *picture, int margin)
{
    wf_buffer *wider = keep(wf_buffer_new(wf_buffer_type(picture), width_of(picture) + 2 * margin,
                                          height_of(picture) + 2 * margin, wf_buffer_extent(picture, 2)));
    for (int dimension = 0; dimension < 2; dimension++)
        wider = keep(wf_buffer_translate(wider, dimension, -margin));
    return derive(wider, picture, "func edge = repeat_edge(src); out(x, y, c) = edge(x, y, c);");
}

wf_buffer *derive(wf_buffer *out, const wf_buffer *src, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    wf_context *wf = wf_context_new();
    wf_parsef(wf, "input src(x, y, c): %s; %s out.parallel(y, 16);", wf_type_name(wf_buffer_type(src)), text);
    wf_pipeline *pipeline = wf_compile(wf, "host", wf_func_find(wf, "out"));
    wf_status status = pipeline ? wf_run(pipeline, src, out) : wf_last_status();
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    if (status != WF_OK)
        fail("%s", wf_last_error());
    return out;
}
