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

/* For two outputs whose drafts collide. */
wf_status refuse_same_file(const char *path, const char *other);

/* Sets the last error if it is not. */
bool picture_is_within_limits(int64_t width, int64_t height);

/* Codecs work on packed pixels: dense buffers of (c, x, y). */

/* The picture's pixels, packed and scaled to the type; or null if the image is no picture. */
wf_buffer *packed_from_picture(const wf_buffer *image, wf_type type);

/* A picture as its file has it. */
typedef struct Stored {
    wf_buffer *packed;
    int orientation; /* Exif's, from 1 to 8; or 0 */
    wf_image_metadata metadata;
} Stored;

/* As a planar (x, y, c), upright and with its metadata; or null. */
wf_buffer *picture_from_stored(const Stored *stored);

void *packed_row(const wf_buffer *packed, uint32_t y);

#define CENTIMETRES_PER_INCH 2.54

/* Unless it has one with a unit already. With 0 units to the inch, the figures are an aspect ratio. */
void set_resolution(wf_image_metadata *metadata, double x, double y, double units_per_inch);

/* The resolution as two whole numbers of pixels to that unit, if it is known and they are from 1 to `most`. */
bool round_resolution(const wf_image_metadata *metadata, double units_per_inch, double most, uint32_t *counts);

/* Takes the orientation and the resolution from Exif data that starts at its TIFF header. */
void read_exif(Stored *stored, const uint8_t *data, size_t size);

/* A profile that is damaged, or is for other channels, is left out, as viewers ignore it too. */
bool attach_metadata(wf_buffer *picture, wf_image_metadata metadata, bool is_transposed);

static inline bool has_chromaticities(const wf_image_metadata *metadata)
{
    return metadata->chromaticities.white[1] > 0;
}

/* For the gamma and chromaticities, with sRGB's in the place of either; or null. The caller frees it. */
uint8_t *make_profile(const wf_image_metadata *metadata, bool is_grey, size_t *size);

/* A copy with dimension 0 innermost, or null. */
wf_buffer *dense_copy(const wf_buffer *source);

#endif
