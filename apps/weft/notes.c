/* Notes on standard error, about defaults that are easy to overlook. */
#include "tool.h"

#include <string.h>

/* In units of white. A float picture may overshoot, but not this far. */
static const float FAR_TOO_BRIGHT = 16, DARKEST_GREY = 1.0f / 255;

void note_default_size(const Call *call)
{
    bool has_size = wf_buffer_rank(call->buffers[call->first_output]) > 0;
    if (wf_last_status() != WF_ERROR_BOUNDS || !has_size || call->options->size.count > 0)
        return;
    bool is_input = strstr(wf_last_error(), "input ") && strstr(wf_last_error(), " is needed from ");
    complain(SUCCESS, "note: without --size, outputs are as large as the first input%s",
             is_input ? "; repeat_edge(INPUT) can be read past its edges" : "");
}

/* 0 if there is no memory to find out. */
static float brightest_of(const wf_buffer *image)
{
    wf_buffer *scaled = wf_image_convert(image, WF_F32);
    const float *values = scaled ? wf_buffer_const_data(scaled) : NULL;
    int64_t count = values != NULL;
    for (int d = 0; d < wf_buffer_rank(scaled); d++)
        count *= wf_buffer_extent(scaled, d);
    float brightest = 0;
    for (int64_t i = 0; i < count; i++)
        brightest = values[i] > brightest ? values[i] : brightest;
    wf_buffer_free(scaled);
    return brightest;
}

void note_lost_picture(const wf_buffer *image, const char *path)
{
    wf_type type = wf_buffer_type(image);
    if (wf_image_format_of(path) == WF_IMAGE_NPY || wf_type_size(type) == 1)
        return;
    float brightest = brightest_of(image);
    bool is_float = type == WF_F16 || type == WF_F32 || type == WF_F64;
    if (is_float && brightest > FAR_TOO_BRIGHT)
        complain(SUCCESS, "note: white is 1.0 in %s, and the values for %s reach %g; u8_sat(...) makes it 255",
                 wf_type_name(type), path, (double)brightest);
    else if (!is_float && brightest > 0 && brightest < DARKEST_GREY)
        complain(SUCCESS, "note: %s is black, since white is the largest %s; u8_sat(...) makes it 255", path,
                 wf_type_name(type));
}
