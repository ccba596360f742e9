/* What the readers and writers of each format share. */
#ifndef WEFT_IO_CODEC_H
#define WEFT_IO_CODEC_H

#include "runtime/buffer.h"
#include "runtime/error.h"

#include <stdio.h>
#include <weft/image.h>

/* A reader returns null and a writer false after setting the last error, to which the caller adds the path. */
wf_buffer *read_png(FILE *file);
wf_buffer *read_jpeg(FILE *file);
wf_buffer *read_npy(FILE *file);
bool write_png(FILE *file, const wf_buffer *image);
bool write_jpeg(FILE *file, const wf_buffer *image);
bool write_npy(FILE *file, const wf_buffer *image);

/* Passes on the result of a call that reports through errno, which becomes the last error. */
bool check_errno(bool succeeded);

/* Puts "cannot ACTION PATH: " before the last error. */
wf_status blame_file(const char *action, const char *path);

/* Sets the last error if it is not. */
bool picture_is_within_limits(int64_t width, int64_t height);

/* Codecs work on packed pixels: dense buffers of (c, x, y). */

/* The picture's pixels, packed and scaled to the type; or null if the image is no picture. */
wf_buffer *packed_from_picture(const wf_buffer *image, wf_type type);

/* The pixels as a planar (x, y, c), turned upright from an Exif orientation. */
wf_buffer *picture_from_packed(const wf_buffer *packed, int orientation);

void *packed_row(const wf_buffer *packed, uint32_t y);

/* The orientation, from 1 to 8, in Exif data that starts at its TIFF header. It is 1, upright, if there is none. */
int exif_orientation(const uint8_t *data, size_t size);

/* A copy with dimension 0 innermost, or null. */
wf_buffer *dense_copy(const wf_buffer *source);

#endif
