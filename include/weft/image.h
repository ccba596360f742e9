/* Pictures and arrays in files. */
#ifndef WEFT_IMAGE_H
#define WEFT_IMAGE_H

#include <weft/buffer.h>

/* The most pixels that a PNG or JPEG file may have, in all and on a side. JPEG itself allows 65,500 on a side. */
#define WF_MAX_PICTURE_PIXELS (1 << 30)
#define WF_MAX_PICTURE_SIDE 1000000

typedef enum wf_image_format { WF_IMAGE_UNKNOWN, WF_IMAGE_PNG, WF_IMAGE_JPEG, WF_IMAGE_NPY } wf_image_format;

/* The format that a path's ending names: .png, .jpg, .jpeg or .npy, in any case. */
WF_API wf_image_format wf_image_format_of(const char *path);

/* Reads a file into a dense buffer, or returns null. PNG and JPEG are told apart by their contents.
 *
 * A picture is (x, y, c), upright, with a plane for each channel: grey, grey and alpha, RGB or RGBA. Its type is u16 if
 * the file has 16 bits a sample, and otherwise u8. An array keeps its type, and its last axis is dimension 0. */
WF_API wf_buffer *wf_image_load(const char *path);

/* CIE x and y of each. */
typedef struct wf_chromaticities {
    double white[2], red[2], green[2], blue[2];
} wf_chromaticities;

/* What a picture's samples mean, and how large its pixels are. Zero stands for whatever is not known. For the colours,
 * a profile counts first, then is_srgb, and then the gamma and chromaticities. */
typedef struct wf_image_metadata {
    const void *icc_profile;
    size_t icc_profile_size;
    bool is_srgb;
    int rendering_intent; /* with is_srgb; from 0 to 3, as in ICC profiles */
    double gamma;         /* as in PNG: a sample is the light to this power, such as 1 / 2.2 */
    wf_chromaticities chromaticities;

    double x_resolution, y_resolution; /* in pixels to the inch */
    bool is_aspect_ratio;              /* they have no unit, and only their ratio is known */
} wf_image_metadata;

/* What wf_image_save would write with the picture. A loaded picture has its file's. Views share it, and it passes to
 * the outputs of a run and through wf_buffer_new_like, wf_buffer_copy and wf_image_convert. A profile is left out
 * unless it suits the channels. It lasts until the buffer is written, given other metadata or freed. */
WF_API void wf_image_get_metadata_sized(const wf_buffer *image, wf_image_metadata *metadata, size_t size);
static inline wf_image_metadata wf_image_get_metadata(const wf_buffer *image)
{
    wf_image_metadata metadata;
    wf_image_get_metadata_sized(image, &metadata, sizeof metadata);
    return metadata;
}

/* Gives the picture and its views a copy of the metadata, or with null none. Runs and copies then leave it as it is. */
WF_API wf_status wf_image_set_metadata_sized(wf_buffer *image, const wf_image_metadata *metadata, size_t size);
static inline wf_status wf_image_set_metadata(wf_buffer *image, const wf_image_metadata *metadata)
{
    return wf_image_set_metadata_sized(image, metadata, sizeof *metadata);
}

typedef struct wf_npy_info {
    wf_type type;
    int rank;
    wf_region region;
} wf_npy_info;

/* What wf_image_load would give for an .npy file, from its header alone. */
WF_API wf_status wf_npy_describe_sized(const char *path, wf_npy_info *info, size_t size);
static inline wf_status wf_npy_describe(const char *path, wf_npy_info *info)
{
    return wf_npy_describe_sized(path, info, sizeof *info);
}

/* Writes a whole file, or on a failure or a signal leaves the path as it was.
 *
 * A picture is (x, y), or (x, y, c) with 1 to 4 channels for PNG and 1 or 3 for JPEG. A PNG file has 8 bits a sample
 * for u8 and 16 for other types, and a JPEG file has 8. Samples are scaled as by wf_image_convert. */
WF_API wf_status wf_image_save(const wf_buffer *image, const char *path);

/* Writes each image to its path. If one cannot be written, none is. */
WF_API wf_status wf_image_save_all(const wf_buffer *const *images, const char *const *paths, int count);

/* Writes any bytes as a file, which like an image's is whole or leaves the path as it was. */
WF_API wf_status wf_file_save(const void *bytes, size_t size, const char *path);

/* A dense copy with its samples scaled to another type, rounded to the nearest; or null. Black is 0 in every type, and
 * white is an integer type's largest value, 1.0, or true. What lies outside that range is clamped, unless both types
 * are floats or they are the same. */
WF_API wf_buffer *wf_image_convert(const wf_buffer *image, wf_type type);

#endif
