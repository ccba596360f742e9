/* A picture's colour space and resolution, while it is in a buffer. */
#include "io/codec.h"
#include "runtime/sized.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROFILE_HEADER = 132, PROFILE_SPACE_AT = 16, PROFILE_MAGIC_AT = 36, LAST_INTENT = 3 };

typedef struct Kept {
    wf_rt_metadata shared;
    wf_image_metadata metadata;
    uint8_t profile[];
} Kept;

/* What its header says, or 0 if it is not all there. */
static size_t profile_size(const wf_image_metadata *metadata)
{
    const uint8_t *bytes = metadata->icc_profile;
    if (!bytes || metadata->icc_profile_size < PROFILE_HEADER || memcmp(bytes + PROFILE_MAGIC_AT, "acsp", 4) != 0)
        return 0;
    size_t size = (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
    return size >= PROFILE_HEADER && size <= metadata->icc_profile_size ? size : 0;
}

static bool profile_suits(const wf_image_metadata *metadata, const wf_buffer *image)
{
    const char *space = wf_buffer_extent(image, 2) > 2 ? "RGB " : "GRAY";
    return profile_size(metadata) && memcmp((const char *)metadata->icc_profile + PROFILE_SPACE_AT, space, 4) == 0;
}

static bool keep(const wf_buffer *image, const wf_image_metadata *metadata, bool is_given)
{
    size_t size = profile_size(metadata);
    Kept *kept = malloc(sizeof *kept + size);
    if (!kept) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a picture's metadata");
        return false;
    }
    *kept = (Kept){.metadata = *metadata};
    kept->metadata.icc_profile = size ? memcpy(kept->profile, metadata->icc_profile, size) : NULL;
    kept->metadata.icc_profile_size = size;
    wf_rt_attach_metadata(image, &kept->shared, is_given);
    return true;
}

void set_resolution(wf_image_metadata *metadata, double x, double y, double units_per_inch)
{
    bool has_unit = metadata->x_resolution > 0 && !metadata->is_aspect_ratio;
    if (has_unit || x <= 0 || y <= 0 || (units_per_inch == 0 && x == y))
        return;
    metadata->is_aspect_ratio = units_per_inch == 0;
    metadata->x_resolution = metadata->is_aspect_ratio ? x : x * units_per_inch;
    metadata->y_resolution = metadata->is_aspect_ratio ? y : y * units_per_inch;
}

bool round_resolution(const wf_image_metadata *metadata, double units_per_inch, double most, uint32_t *counts)
{
    double x = metadata->x_resolution, y = metadata->y_resolution, scale;
    if (x <= 0)
        return false;
    if (metadata->is_aspect_ratio)
        scale = x == rint(x) && y == rint(y) && fmax(x, y) <= most ? 1 : most / fmax(x, y);
    else
        scale = 1 / units_per_inch;
    x = rint(x * scale);
    y = rint(y * scale);
    if (fmin(x, y) < 1 || fmax(x, y) > most)
        return false;
    counts[0] = (uint32_t)x;
    counts[1] = (uint32_t)y;
    return true;
}

static void swap_axes(wf_image_metadata *metadata)
{
    double across = metadata->x_resolution;
    metadata->x_resolution = metadata->y_resolution;
    metadata->y_resolution = across;
}

bool attach_metadata(wf_buffer *picture, wf_image_metadata metadata, bool is_transposed)
{
    if (is_transposed)
        swap_axes(&metadata);
    if (!profile_suits(&metadata, picture))
        metadata.icc_profile = NULL;
    return keep(picture, &metadata, false);
}

void wf_image_get_metadata_sized(const wf_buffer *image, wf_image_metadata *result, size_t size)
{
    bool is_transposed;
    const Kept *kept = (const Kept *)wf_rt_find_metadata(image, &is_transposed);
    wf_image_metadata metadata = kept ? kept->metadata : (wf_image_metadata){0};
    if (is_transposed)
        swap_axes(&metadata);
    if (!profile_suits(&metadata, image)) {
        metadata.icc_profile = NULL;
        metadata.icc_profile_size = 0;
    }
    if (wf_buffer_extent(image, 2) <= 2)
        metadata.chromaticities = (wf_chromaticities){0};
    copy_sized(result, size, &metadata, sizeof metadata);
}

static bool are_plausible(const wf_chromaticities *colours)
{
    const double *points[] = {colours->white, colours->red, colours->green, colours->blue};
    bool plausible = true;
    for (int i = 0; i < 4; i++)
        plausible &= points[i][0] >= 0 && points[i][1] >= 0 && points[i][0] + points[i][1] <= 1.00001;
    return plausible;
}

static const char *find_fault(const wf_image_metadata *metadata, const wf_buffer *image)
{
    double x = metadata->x_resolution, y = metadata->y_resolution;
    if (!image->storage)
        return "the buffer is an extern stage's";
    if (metadata->icc_profile_size && !profile_size(metadata))
        return "the ICC profile is damaged";
    if (metadata->icc_profile_size && !profile_suits(metadata, image))
        return "the ICC profile must be a grey one for 1 or 2 channels, and an RGB one for more";
    if (metadata->gamma != 0 && !(metadata->gamma >= 0.01 && metadata->gamma <= 100))
        return "the gamma must be from 0.01 to 100, or 0";
    if (!are_plausible(&metadata->chromaticities))
        return "each chromaticity must have x >= 0, y >= 0 and x + y <= 1";
    if (metadata->rendering_intent < 0 || metadata->rendering_intent > LAST_INTENT)
        return "the rendering intent must be from 0 to 3";
    if ((x != 0 || y != 0) && !(x > 0 && y > 0 && isfinite(x) && isfinite(y)))
        return "the resolutions must both be positive, or both 0";
    return NULL;
}

wf_status wf_image_set_metadata_sized(wf_buffer *image, const wf_image_metadata *metadata, size_t size)
{
    if (!image)
        return wf_rt_refuse_null("wf_image_set_metadata: the image is null");
    wf_image_metadata given;
    if (READ_SIZED(wf_image_metadata, &given, metadata, size) != WF_OK)
        return wf_last_status();
    const char *fault = find_fault(&given, image);
    if (fault)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_image_set_metadata: %s", fault);
    return keep(image, &given, true) ? WF_OK : wf_last_status();
}
