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

typedef struct wf_npy_info {
    wf_type type;
    int rank;
    wf_region region;
} wf_npy_info;

/* What wf_image_load would give for an .npy file, from its header alone. */
WF_API wf_status wf_npy_describe(const char *path, wf_npy_info *info);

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
