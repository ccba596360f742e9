#include "io/codec.h"
#include "runtime/error.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* zlib's default of 6 takes several times as long, for files that are a few percent smaller. */
enum { COMPRESSION_LEVEL = 3 };

#define METRES_PER_INCH (CENTIMETRES_PER_INCH / 100)

typedef struct Png {
    png_structp codec;
    png_infop info;
    Stored stored;
    uint8_t *own_profile;
} Png;

static void on_error(png_structp codec, png_const_charp message)
{
    wf_rt_set_error(WF_ERROR_FILE, "%s", message);
    png_longjmp(codec, 1);
}

static void on_warning(png_structp codec, png_const_charp message)
{
    (void)codec;
    (void)message;
}

static void read_bytes(png_structp codec, png_bytep bytes, size_t count)
{
    FILE *file = png_get_io_ptr(codec);
    if (fread(bytes, 1, count, file) != count)
        png_error(codec, ferror(file) ? strerror(errno) : "the PNG file is truncated");
}

static void write_bytes(png_structp codec, png_bytep bytes, size_t count)
{
    if (fwrite(bytes, 1, count, png_get_io_ptr(codec)) != count)
        png_error(codec, strerror(errno));
}

static bool prepare(Png *png, png_structp codec)
{
    png->codec = codec;
    png->info = png_create_info_struct(codec);
    if (!png->info) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory");
        return false;
    }
    png_set_user_limits(codec, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* libpng would swap some sRGB profiles for chunks of its own choice, and refuse others that are in wide use. */
    png_set_option(codec, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    return true;
}

static void read_metadata(Png *png)
{
    png_structp codec = png->codec;
    wf_image_metadata *metadata = &png->stored.metadata;
    wf_chromaticities *colours = &metadata->chromaticities;
    png_bytep profile = NULL, exif = NULL;
    png_uint_32 size = 0, x = 0, y = 0;
    int unit = PNG_RESOLUTION_UNKNOWN;
    png_get_iCCP(codec, png->info, &(png_charp){NULL}, &(int){0}, &profile, &size);
    metadata->icc_profile = profile;
    metadata->icc_profile_size = size;
    metadata->is_srgb = png_get_sRGB(codec, png->info, &metadata->rendering_intent);
    png_get_gAMA(codec, png->info, &metadata->gamma);
    png_get_cHRM(codec, png->info, &colours->white[0], &colours->white[1], &colours->red[0], &colours->red[1],
                 &colours->green[0], &colours->green[1], &colours->blue[0], &colours->blue[1]);
    png_get_pHYs(codec, png->info, &x, &y, &unit);
    set_resolution(metadata, x, y, unit == PNG_RESOLUTION_METER ? METRES_PER_INCH : 0);
    if (png_get_eXIf_1(codec, png->info, &size, &exif))
        read_exif(&png->stored, exif, size);
}

static bool decode(Png *png, FILE *file)
{
    png_structp codec = png->codec;
    if (setjmp(png_jmpbuf(codec)))
        return false;
    png_set_read_fn(codec, file, read_bytes);
    png_read_info(codec, png->info);
    uint32_t width = png_get_image_width(codec, png->info), height = png_get_image_height(codec, png->info);
    if (!picture_is_within_limits(width, height))
        return false;
    png_set_expand(codec);
    png_set_swap(codec);
    int passes = png_set_interlace_handling(codec);
    png_read_update_info(codec, png->info);
    wf_type type = png_get_bit_depth(codec, png->info) == 16 ? WF_U16 : WF_U8;
    png->stored.packed = wf_buffer_new(type, png_get_channels(codec, png->info), (int32_t)width, (int32_t)height);
    if (!png->stored.packed)
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < height; y++)
            png_read_row(codec, packed_row(png->stored.packed, y), NULL);
    png_read_end(codec, png->info);
    read_metadata(png);
    return true;
}

wf_buffer *read_png(FILE *file)
{
    Png png = {0};
    bool decoded =
        prepare(&png, png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning)) && decode(&png, file);
    wf_buffer *picture = decoded ? picture_from_stored(&png.stored) : NULL;
    png_destroy_read_struct(&png.codec, &png.info, NULL);
    wf_buffer_free(png.stored.packed);
    return picture;
}

/* libpng takes a profile of version 4 only with the padding that the standard asks for, which some lack. */
static void write_profile(Png *png)
{
    enum { VERSION_AT = 8 };
    const uint8_t *profile = png->stored.metadata.icc_profile;
    size_t size = png->stored.metadata.icc_profile_size, padded = profile[VERSION_AT] > 3 ? (size + 3) / 4 * 4 : size;
    if (padded > size) {
        png->own_profile = calloc(padded, 1);
        if (!png->own_profile)
            png_error(png->codec, "out of memory");
        profile = memcpy(png->own_profile, profile, size);
        png_save_uint_32(png->own_profile, (png_uint_32)padded);
    }
    png_set_iCCP(png->codec, png->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile, (png_uint_32)padded);
}

static void write_metadata(Png *png)
{
    png_structp codec = png->codec;
    const wf_image_metadata *metadata = &png->stored.metadata;
    const wf_chromaticities *colours = &metadata->chromaticities;
    /* A profile that libpng finds damaged is left out, as it is in reading. */
    png_set_benign_errors(codec, true);
    if (metadata->icc_profile)
        write_profile(png);
    if (metadata->is_srgb && !metadata->icc_profile)
        png_set_sRGB_gAMA_and_cHRM(codec, png->info, metadata->rendering_intent);
    if (metadata->gamma > 0 && !metadata->is_srgb)
        png_set_gAMA(codec, png->info, metadata->gamma);
    if (has_chromaticities(metadata) && !metadata->is_srgb)
        png_set_cHRM(codec, png->info, colours->white[0], colours->white[1], colours->red[0], colours->red[1],
                     colours->green[0], colours->green[1], colours->blue[0], colours->blue[1]);
    uint32_t counts[2];
    if (round_resolution(metadata, METRES_PER_INCH, PNG_UINT_31_MAX, counts))
        png_set_pHYs(codec, png->info, counts[0], counts[1],
                     metadata->is_aspect_ratio ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER);
}

static bool encode(Png *png, FILE *file)
{
    static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp codec = png->codec;
    if (setjmp(png_jmpbuf(codec)))
        return false;
    const wf_dimension *dim = png->stored.packed->dim;
    png_set_write_fn(codec, file, write_bytes, NULL);
    png_set_compression_level(codec, COMPRESSION_LEVEL);
    png_set_IHDR(codec, png->info, (uint32_t)dim[1].extent, (uint32_t)dim[2].extent,
                 png->stored.packed->type == WF_U8 ? 8 : 16, color_types[dim[0].extent - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    write_metadata(png);
    png_write_info(codec, png->info);
    png_set_swap(codec);
    for (uint32_t y = 0; y < (uint32_t)dim[2].extent; y++)
        png_write_row(codec, packed_row(png->stored.packed, y));
    png_write_end(codec, NULL);
    return true;
}

bool write_png(FILE *file, const wf_buffer *image)
{
    Png png = {.stored = {.packed = packed_from_picture(image, image->type == WF_U8 ? WF_U8 : WF_U16),
                          .metadata = wf_image_get_metadata(image)}};
    bool encoded = png.stored.packed &&
                   prepare(&png, png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning)) &&
                   encode(&png, file);
    png_destroy_write_struct(&png.codec, &png.info);
    free(png.own_profile);
    wf_buffer_free(png.stored.packed);
    return encoded;
}
