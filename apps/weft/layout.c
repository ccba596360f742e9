/* --layout: whether an array of pixels has the shape (height, width, channels) or (channels, height, width). */
#include "tool.h"

#include <string.h>

/* A picture has no more channels than the first, and an array of planes rarely has more than the second. */
enum { MOST_CHANNELS = 4, MOST_PLANES = 16 };

bool has_channels_at(const wf_pipeline *pipeline, int index, int dimension)
{
    return wf_pipeline_parameter(pipeline, index)->rank == 3 &&
           strcmp(wf_pipeline_var_name(pipeline, index, dimension), "c") == 0;
}

bool is_packed(const Options *options, const wf_pipeline *pipeline, int index)
{
    const wf_parameter *parameter = wf_pipeline_parameter(pipeline, index);
    if (options->layout != LAYOUT_PACKED || parameter->rank != 3)
        return false;
    return parameter->kind == WF_PARAMETER_INPUT
               ? has_channels_at(pipeline, index, 2)
               : !has_channels_at(pipeline, index, 0) && !has_channels_at(pipeline, index, 1);
}

static bool takes_a_layout(const wf_pipeline *pipeline)
{
    bool takes = false;
    for (int i = 0; wf_pipeline_parameter(pipeline, i)->kind != WF_PARAMETER_OUTPUT; i++)
        takes |= has_channels_at(pipeline, i, 2);
    return takes;
}

Outcome lay_out_array(const Options *options, const wf_pipeline *pipeline, int index, const char *path, int32_t *extent)
{
    const char *name = wf_pipeline_parameter(pipeline, index)->name;
    int32_t last = extent[0], middle = extent[1], first = extent[2];
    if (options->layout == LAYOUT_UNSAID && has_channels_at(pipeline, index, 2) && last <= MOST_CHANNELS &&
        first > MOST_PLANES)
        return complain(REFUSAL,
                        "input %s: %s has the shape (%d, %d, %d); give --layout packed if that is (height, width, "
                        "channels), or --layout planar if it is (channels, height, width)",
                        name, path, first, middle, last);
    Layout as_declared = has_channels_at(pipeline, index, 0) ? LAYOUT_PACKED : LAYOUT_PLANAR;
    if (options->layout != LAYOUT_UNSAID && options->layout != as_declared && !takes_a_layout(pipeline))
        return complain(REFUSAL, "--layout is for an input whose three Vars end in c, and those of %s end in %s", name,
                        wf_pipeline_var_name(pipeline, index, 2));
    if (is_packed(options, pipeline, index))
        memcpy(extent, (int32_t[]){middle, first, last}, 3 * sizeof *extent);
    return SUCCESS;
}

static wf_buffer *transpose_twice(const wf_buffer *buffer, int first, int second)
{
    wf_buffer *between = wf_buffer_transpose(buffer, 1, first),
              *view = between ? wf_buffer_transpose(between, 1, second) : NULL;
    wf_buffer_free(between);
    return view;
}

wf_buffer *view_channels_last(const wf_buffer *pixels)
{
    return transpose_twice(pixels, 0, 2);
}

wf_buffer *view_channels_first(const wf_buffer *picture)
{
    return transpose_twice(picture, 2, 0);
}
