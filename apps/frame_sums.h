/* A pipeline that makes a series of frames on one side, host or GPU, and adds them up on the other. */
#ifndef WEFT_APPS_FRAME_SUMS_H
#define WEFT_APPS_FRAME_SUMS_H

#include <weft/weft.h>

enum { FRAME_COUNT = 16 };

typedef struct FrameSums {
    bool to_device; /* the host makes the frames; or else the GPU does */
    bool is_async;  /* the next frame is made while this one is added */
    int effort;     /* how many terms the costly zero in each pixel has */
} FrameSums;

/* It takes one i32 output of two dimensions. Null on a failure. */
wf_pipeline *compile_frame_sums(FrameSums sums, const char *target);

/* Whether every pixel of a dense output is right. */
bool frame_sums_are_right(const wf_buffer *total);

#endif
