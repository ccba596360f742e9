/* Extern stages: C functions that stand in a pipeline where a Func would. */
#ifndef WEFT_EXTERN_H
#define WEFT_EXTERN_H

#include <weft/buffer.h>

/* A scalar argument. Read the member that is named for its type; f16 comes as its bits. */
typedef union wf_scalar {
    bool boolean;
    uint8_t u8;
    uint16_t u16, f16;
    uint32_t u32;
    uint64_t u64;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} wf_scalar;

/* Writes every element of the outputs, one for each element of a tuple. Each input covers at least what the bounds
 * function asked for. The buffers last only for the call, may have any strides, and are not the function's to free. */
typedef wf_status wf_extern_fill(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                                 wf_buffer *const *outputs);

/* Sets needed[i] to the part of input i that filling `wanted` reads. On entry, needed[i] equals `wanted` in the
 * dimensions that both have, and has min 0 and extent 1 in the others. The same arguments must get the same answer, and
 * a part of `wanted` must need no more than the whole. */
typedef wf_status wf_extern_bounds(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed);

/* Several threads may call either function at once. Any result but WF_OK ends the run with WF_ERROR_REQUIRE. */
typedef struct wf_extern {
    wf_extern_fill *fill;
    wf_extern_bounds *bounds; /* null if what it gets on entry is right */
    void *user;
} wf_extern;

#endif
