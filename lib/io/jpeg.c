#include "io/codec.h"
#include "runtime/error.h"

#include <errno.h>
#include <jerror.h>
#include <jpeglib.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, PROFILE_MARKER = JPEG_APP0 + 2 };

/* A profile is spread over up to 255 markers. */
enum { LARGEST_PROFILE = 255 * 65519 };

/* JFIF's units of resolution, and how many of each make an inch. */
enum { NO_UNIT, INCHES, CENTIMETRES };
static const double units_per_inch[] = {[NO_UNIT] = 0, [INCHES] = 1, [CENTIMETRES] = CENTIMETRES_PER_INCH};

/* Real progressive files have about ten scans, and each one costs a pass over the whole picture. */
enum { MOST_SCANS = 500 };

typedef struct Jpeg {
    struct jpeg_error_mgr errors; /* first, so that the callbacks find the rest */
    struct jpeg_progress_mgr progress;
    jmp_buf jump;
    Stored stored;
    uint8_t *own_profile;
} Jpeg;

static void on_error(j_common_ptr codec)
{
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    int code = codec->err->msg_code;
    wf_rt_set_error(code == JERR_OUT_OF_MEMORY ? WF_ERROR_MEMORY : WF_ERROR_FILE, "%s",
                    code == JWRN_JPEG_EOF     ? "the JPEG file is truncated"
                    : code == JERR_FILE_WRITE ? strerror(errno)
                                              : message);
    longjmp(((Jpeg *)codec->err)->jump, 1);
}

/* libjpeg only warns of missing or damaged data, and makes up the pixels. */
static void on_message(j_common_ptr codec, int level)
{
    int code = codec->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                       code == JWRN_BOGUS_ICC;
    if (level < 0 && !is_harmless)
        on_error(codec);
}

static void on_progress(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number > MOST_SCANS) {
        wf_rt_set_error(WF_ERROR_LIMIT, "its scans are past the limit of %d", MOST_SCANS);
        longjmp(((Jpeg *)codec->err)->jump, 1);
    }
}

static struct jpeg_error_mgr *error_manager(Jpeg *jpeg)
{
    jpeg_std_error(&jpeg->errors);
    jpeg->errors.error_exit = on_error;
    jpeg->errors.emit_message = on_message;
    return &jpeg->errors;
}

static void read_metadata(Jpeg *jpeg, j_decompress_ptr codec)
{
    static const char tag[] = "Exif\0";
    wf_image_metadata *metadata = &jpeg->stored.metadata;
    unsigned size = 0;
    jpeg_read_icc_profile(codec, &jpeg->own_profile, &size);
    metadata->icc_profile = jpeg->own_profile;
    metadata->icc_profile_size = size;
    if (codec->density_unit <= CENTIMETRES)
        set_resolution(metadata, codec->X_density, codec->Y_density, units_per_inch[codec->density_unit]);
    jpeg_saved_marker_ptr marker = codec->marker_list;
    while (marker && (marker->data_length < sizeof tag || memcmp(marker->data, tag, sizeof tag) != 0))
        marker = marker->next;
    if (marker)
        read_exif(&jpeg->stored, marker->data + sizeof tag, marker->data_length - sizeof tag);
}

static bool decode(Jpeg *jpeg, j_decompress_ptr codec, FILE *file)
{
    if (setjmp(jpeg->jump))
        return false;
    jpeg_create_decompress(codec);
    codec->progress = &jpeg->progress;
    jpeg_stdio_src(codec, file);
    jpeg_save_markers(codec, EXIF_MARKER, UINT16_MAX);
    jpeg_save_markers(codec, PROFILE_MARKER, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space != JCS_GRAYSCALE && codec->out_color_space != JCS_RGB) {
        wf_rt_set_error(WF_ERROR_FILE, "it is in CMYK or another colour space that is neither grey nor RGB");
        return false;
    }
    if (!picture_is_within_limits(codec->image_width, codec->image_height))
        return false;
    read_metadata(jpeg, codec);
    jpeg_start_decompress(codec);
    jpeg->stored.packed =
        wf_buffer_new(WF_U8, codec->output_components, (int32_t)codec->output_width, (int32_t)codec->output_height);
    if (!jpeg->stored.packed)
        return false;
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, &(JSAMPROW){packed_row(jpeg->stored.packed, codec->output_scanline)}, 1);
    jpeg_finish_decompress(codec);
    return true;
}

wf_buffer *read_jpeg(FILE *file)
{
    Jpeg jpeg = {.progress.progress_monitor = on_progress};
    struct jpeg_decompress_struct codec = {.err = error_manager(&jpeg)};
    bool decoded = decode(&jpeg, &codec, file);
    jpeg_destroy_decompress(&codec);
    wf_buffer *picture = decoded ? picture_from_stored(&jpeg.stored) : NULL;
    wf_buffer_free(jpeg.stored.packed);
    free(jpeg.own_profile);
    return picture;
}

/* JPEG has no other way to name a colour space, and without one it is sRGB. */
static bool choose_profile(Jpeg *jpeg)
{
    wf_image_metadata *metadata = &jpeg->stored.metadata;
    if (metadata->icc_profile_size > LARGEST_PROFILE) {
        wf_rt_set_error(WF_ERROR_LIMIT, "its ICC profile is past JPEG's limit of %d bytes", LARGEST_PROFILE);
        return false;
    }
    if (metadata->icc_profile || metadata->is_srgb || (metadata->gamma == 0 && !has_chromaticities(metadata)))
        return true;
    bool is_grey = jpeg->stored.packed->dim[0].extent == 1;
    metadata->icc_profile = jpeg->own_profile = make_profile(metadata, is_grey, &metadata->icc_profile_size);
    return jpeg->own_profile != NULL;
}

/* In inches, unless centimetres come much nearer. */
static void write_resolution(j_compress_ptr codec, const wf_image_metadata *metadata)
{
    double dpi = metadata->x_resolution, dpcm = dpi / CENTIMETRES_PER_INCH;
    bool is_metric = fabs(dpi - rint(dpi)) > fabs(dpcm - rint(dpcm)) * CENTIMETRES_PER_INCH + 0.05;
    UINT8 unit = metadata->is_aspect_ratio ? NO_UNIT : is_metric ? CENTIMETRES : INCHES;
    uint32_t counts[2];
    if (round_resolution(metadata, units_per_inch[unit], UINT16_MAX, counts)) {
        codec->density_unit = unit;
        codec->X_density = (UINT16)counts[0];
        codec->Y_density = (UINT16)counts[1];
    }
}

static bool encode(Jpeg *jpeg, j_compress_ptr codec, FILE *file)
{
    const wf_image_metadata *metadata = &jpeg->stored.metadata;
    const wf_dimension *dim = jpeg->stored.packed->dim;
    if (dim[0].extent != 1 && dim[0].extent != 3) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "JPEG takes 1 or 3 channels, not %d; PNG keeps alpha", dim[0].extent);
        return false;
    }
    if (setjmp(jpeg->jump))
        return false;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, file);
    codec->input_components = dim[0].extent;
    codec->image_width = (JDIMENSION)dim[1].extent;
    codec->image_height = (JDIMENSION)dim[2].extent;
    codec->in_color_space = dim[0].extent == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    /* Colour keeps its full resolution. */
    codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    write_resolution(codec, metadata);
    jpeg_start_compress(codec, TRUE);
    if (metadata->icc_profile)
        jpeg_write_icc_profile(codec, metadata->icc_profile, (unsigned)metadata->icc_profile_size);
    while (codec->next_scanline < codec->image_height)
        jpeg_write_scanlines(codec, &(JSAMPROW){packed_row(jpeg->stored.packed, codec->next_scanline)}, 1);
    jpeg_finish_compress(codec);
    return true;
}

bool write_jpeg(FILE *file, const wf_buffer *image)
{
    Jpeg jpeg = {.stored = {.packed = packed_from_picture(image, WF_U8), .metadata = wf_image_get_metadata(image)}};
    struct jpeg_compress_struct codec = {.err = error_manager(&jpeg)};
    bool encoded = jpeg.stored.packed && choose_profile(&jpeg) && encode(&jpeg, &codec, file);
    jpeg_destroy_compress(&codec);
    wf_buffer_free(jpeg.stored.packed);
    free(jpeg.own_profile);
    return encoded;
}
