/* Scaling samples from one type to another. */
#include "io/codec.h"
#include "runtime/half.h"

#include <math.h>

enum { CHUNK = 512 };

/* clang-format off */
#define INTEGER_TYPES(X)                                                                                 \
    X(WF_BOOL, uint8_t, 1) X(WF_U8, uint8_t, UINT8_MAX) X(WF_U16, uint16_t, UINT16_MAX)                  \
    X(WF_U32, uint32_t, UINT32_MAX) X(WF_U64, uint64_t, UINT64_MAX) X(WF_I8, int8_t, INT8_MAX)           \
    X(WF_I16, int16_t, INT16_MAX) X(WF_I32, int32_t, INT32_MAX) X(WF_I64, int64_t, INT64_MAX)

/* A level runs from 0 for black to 1 for white. */
static void to_levels(double *levels, const void *samples, int64_t stride, int count, wf_type type)
{
#define LOAD(T, level) for (int i = 0; i < count; i++) { T sample = ((const T *)samples)[i * stride]; levels[i] = level; }
#define LOAD_INTEGER(name, T, white) case name: LOAD(T, (double)sample / (double)white) break;
    switch (type) {
    INTEGER_TYPES(LOAD_INTEGER)
    case WF_F16: LOAD(uint16_t, wf_rt_half_value(sample)) break;
    case WF_F32: LOAD(float, sample) break;
    case WF_F64: LOAD(double, sample) break;
    }
}

static void from_levels(void *samples, const double *levels, int count, wf_type type)
{
#define STORE(T, sample) for (int i = 0; i < count; i++) { double level = levels[i]; ((T *)samples)[i] = (T)(sample); }
#define STORE_INTEGER(name, T, white) \
    case name: STORE(T, level >= 1 ? white : level > 0 ? (T)rint(level * (double)white) : 0) break;
    switch (type) {
    INTEGER_TYPES(STORE_INTEGER)
    case WF_F16: STORE(uint16_t, wf_rt_half_bits(level)) break;
    case WF_F32: STORE(float, level) break;
    case WF_F64: STORE(double, level) break;
    }
}
/* clang-format on */

static void convert_row(const wf_buffer *result, const wf_buffer *image, const int32_t *at)
{
    char *to = wf_rt_row(result, at);
    const char *from = wf_rt_row(image, at);
    int64_t width = wf_buffer_extent(image, 0), stride = wf_buffer_stride(image, 0);
    int64_t to_size = (int64_t)wf_type_size(result->type), from_size = (int64_t)wf_type_size(image->type);
    double levels[CHUNK];
    for (int64_t x = 0; x < width; x += CHUNK) {
        int count = width - x < CHUNK ? (int)(width - x) : CHUNK;
        to_levels(levels, from + x * stride * from_size, stride, count, image->type);
        from_levels(to + x * to_size, levels, count, result->type);
    }
}

wf_buffer *wf_image_convert(const wf_buffer *image, wf_type type)
{
    if (!image) {
        wf_rt_refuse_null("wf_image_convert: the image is null");
        return NULL;
    }
    if (!wf_type_name(type)) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_image_convert: the type is no wf_type");
        return NULL;
    }
    if (type == image->type)
        return dense_copy(image);
    if (wf_rt_buffer_to_host(image, WF_RT_READ) != WF_OK)
        return NULL;
    wf_buffer shape = *image;
    shape.type = type;
    wf_buffer *result = wf_rt_buffer_new_dense(&shape);
    int32_t at[WF_MAX_RANK] = {0};
    for (bool more = result && !wf_rt_buffer_is_empty(image); more; more = wf_rt_next_row(image, at))
        convert_row(result, image, at);
    if (result)
        wf_rt_pass_metadata(result, image);
    return result;
}
