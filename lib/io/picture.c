/* Between planar pictures and the packed pixels of files. */
#include "io/codec.h"

enum { MOST_CHANNELS = 4 };

wf_buffer *dense_copy(const wf_buffer *source)
{
    wf_buffer *copy = wf_rt_buffer_new_dense(source);
    if (copy && wf_buffer_copy(copy, source) == WF_OK)
        return copy;
    wf_buffer_free(copy);
    return NULL;
}

bool picture_is_within_limits(int64_t width, int64_t height)
{
    if (width <= WF_MAX_PICTURE_SIDE && height <= WF_MAX_PICTURE_SIDE && width * height <= WF_MAX_PICTURE_PIXELS)
        return true;
    wf_rt_set_error(WF_ERROR_LIMIT, "%lld x %lld pixels are past the limit of %d on a side and %d in all",
                    (long long)width, (long long)height, WF_MAX_PICTURE_SIDE, WF_MAX_PICTURE_PIXELS);
    return false;
}

void *packed_row(const wf_buffer *packed, uint32_t y)
{
    return wf_rt_row(packed, (const int32_t[]){0, 0, (int32_t)y});
}

static bool is_picture(const wf_buffer *image)
{
    int channels = wf_buffer_extent(image, 2);
    if (image->rank != 2 && image->rank != 3)
        wf_rt_set_error(WF_ERROR_ARGUMENT, "a picture has 2 or 3 dimensions, not %d; .npy takes any", image->rank);
    else if (wf_rt_buffer_is_empty(image))
        wf_rt_set_error(WF_ERROR_ARGUMENT, "a picture cannot be empty");
    else if (channels > MOST_CHANNELS)
        wf_rt_set_error(WF_ERROR_ARGUMENT, "a picture is (x, y, c) with at most 4 channels, not %d", channels);
    else
        return picture_is_within_limits(image->dim[0].extent, image->dim[1].extent);
    return false;
}

wf_buffer *packed_from_picture(const wf_buffer *image, wf_type type)
{
    if (!is_picture(image))
        return NULL;
    wf_buffer *converted = NULL;
    if (image->type != type) {
        image = converted = wf_image_convert(image, type);
        if (!converted)
            return NULL;
    }
    wf_buffer view = *image;
    view.rank = 3;
    view.dim[2] = (wf_dimension){0, wf_buffer_extent(image, 2), wf_buffer_stride(image, 2)};
    view = wf_rt_permuted(&view, (const int[]){2, 0, 1});
    wf_buffer *packed = dense_copy(&view);
    wf_buffer_free(converted);
    return packed;
}

static void flip(wf_buffer *view, int d)
{
    wf_dimension *dimension = &view->dim[d];
    view->host = (char *)view->host + (dimension->extent - 1) * dimension->stride * (int64_t)wf_type_size(view->type);
    dimension->stride = -dimension->stride;
}

wf_buffer *picture_from_stored(const Stored *stored)
{
    /* Orientations 5 to 8 are 1 to 4 with x and y swapped first. */
    bool is_transposed = stored->orientation > 4;
    int turn = (stored->orientation - 1) % 4;
    wf_buffer view = wf_rt_permuted(stored->packed, (const int[]){is_transposed ? 2 : 1, is_transposed ? 1 : 2, 0});
    if (turn == 1 || turn == 2)
        flip(&view, 0);
    if (turn == 2 || turn == 3)
        flip(&view, 1);
    wf_buffer *picture = dense_copy(&view);
    if (picture && attach_metadata(picture, stored->metadata, is_transposed))
        return picture;
    wf_buffer_free(picture);
    return NULL;
}
