/* An ICC profile that says what PNG's gamma and chromaticities do, for formats that have only profiles. */
#include "io/codec.h"
#include "io/config.h"

#ifdef WEFT_HAS_LCMS
#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

static const wf_chromaticities srgb_colours = {{0.3127, 0.329}, {0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}};

static cmsToneCurve *new_curve(double gamma)
{
    enum { SRGB_CURVE = 4 };
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return gamma > 0 ? cmsBuildGamma(NULL, 1 / gamma) : cmsBuildParametricToneCurve(NULL, SRGB_CURVE, srgb);
}

static cmsCIExyY point(const double *xy)
{
    return (cmsCIExyY){xy[0], xy[1], 1};
}

static cmsHPROFILE new_profile(const wf_image_metadata *metadata, bool is_grey, cmsToneCurve *curve)
{
    if (is_grey)
        return cmsCreateGrayProfile(cmsD50_xyY(), curve);
    const wf_chromaticities *colours = has_chromaticities(metadata) ? &metadata->chromaticities : &srgb_colours;
    cmsCIExyY white = point(colours->white);
    cmsCIExyYTRIPLE primaries = {point(colours->red), point(colours->green), point(colours->blue)};
    return cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
}

/* A fixed date of creation, so that the same picture always gives the same file. */
static void set_date(uint8_t *profile)
{
    enum { DATE_AT = 24, YEAR = 2000 };
    static const uint8_t date[12] = {YEAR >> 8, YEAR & 255, 0, 1, 0, 1};
    memcpy(profile + DATE_AT, date, sizeof date);
}

uint8_t *make_profile(const wf_image_metadata *metadata, bool is_grey, size_t *size)
{
    cmsToneCurve *curve = new_curve(metadata->gamma);
    cmsHPROFILE profile = curve ? new_profile(metadata, is_grey, curve) : NULL;
    cmsUInt32Number count = 0;
    uint8_t *bytes = profile && cmsSaveProfileToMem(profile, NULL, &count) ? malloc(count) : NULL;
    if (bytes && cmsSaveProfileToMem(profile, bytes, &count)) {
        set_date(bytes);
    } else {
        if (curve && !profile)
            wf_rt_set_error(WF_ERROR_ARGUMENT, "its chromaticities describe no colour space");
        else
            wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for an ICC profile");
        free(bytes);
        bytes = NULL;
    }
    if (profile)
        cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    *size = count;
    return bytes;
}

#else

uint8_t *make_profile(const wf_image_metadata *metadata, bool is_grey, size_t *size)
{
    (void)metadata, (void)is_grey;
    *size = 0;
    wf_rt_set_error(WF_ERROR_FILE, "keeping its gamma and chromaticities takes Little CMS (liblcms2-dev), which Weft "
                                   "was built without; PNG keeps them as they are");
    return NULL;
}

#endif
