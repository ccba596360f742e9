#include "io/codec.h"
#include "runtime/error.h"

#include <errno.h>
#include <png.h>
#include <string.h>

/* zlib's default of 6 takes several times as long, for files that are a few percent smaller. */
enum { COMPRESSION_LEVEL = 3 };

typedef struct Png {
    png_structp codec;
    png_infop info;
    wf_buffer *packed;
    int orientation;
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
    if (png->info)
        png_set_user_limits(codec, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    else
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory");
    return png->info != NULL;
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
    png->packed = wf_buffer_new(type, png_get_channels(codec, png->info), (int32_t)width, (int32_t)height);
    if (!png->packed)
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < height; y++)
            png_read_row(codec, packed_row(png->packed, y), NULL);
    png_read_end(codec, png->info);

    png_bytep exif = NULL;
    png_uint_32 exif_size = 0;
    png_get_eXIf_1(codec, png->info, &exif_size, &exif);
    png->orientation = exif_orientation(exif, exif_size);
    return true;
}

wf_buffer *read_png(FILE *file)
{
    Png png = {0};
    bool decoded =
        prepare(&png, png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning)) && decode(&png, file);
    png_destroy_read_struct(&png.codec, &png.info, NULL);
    wf_buffer *picture = decoded ? picture_from_packed(png.packed, png.orientation) : NULL;
    wf_buffer_free(png.packed);
    return picture;
}

static bool encode(Png *png, FILE *file)
{
    static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp codec = png->codec;
    if (setjmp(png_jmpbuf(codec)))
        return false;
    const wf_dimension *dim = png->packed->dim;
    png_set_write_fn(codec, file, write_bytes, NULL);
    png_set_compression_level(codec, COMPRESSION_LEVEL);
    png_set_IHDR(codec, png->info, (uint32_t)dim[1].extent, (uint32_t)dim[2].extent,
                 png->packed->type == WF_U8 ? 8 : 16, color_types[dim[0].extent - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec, png->info);
    png_set_swap(codec);
    for (uint32_t y = 0; y < (uint32_t)dim[2].extent; y++)
        png_write_row(codec, packed_row(png->packed, y));
    png_write_end(codec, NULL);
    return true;
}

bool write_png(FILE *file, const wf_buffer *image)
{
    Png png = {.packed = packed_from_picture(image, image->type == WF_U8 ? WF_U8 : WF_U16)};
    bool encoded = png.packed &&
                   prepare(&png, png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning)) &&
                   encode(&png, file);
    png_destroy_write_struct(&png.codec, &png.info);
    wf_buffer_free(png.packed);
    return encoded;
}
