#ifndef WEFT_APPS_DEBLUR_DESCENT_H
#define WEFT_APPS_DEBLUR_DESCENT_H

#include <weft/buffer.h>

/* Each takes a picture of f32 (x, y, c) with mins of 0, and gives a new one of the same size, or null. */

/* A Gaussian blur. */
wf_buffer *blur(const wf_buffer *picture, double sigma);

/* The picture that such a blur would have turned into this one, as far as that many steps find it. */
wf_buffer *deblur(const wf_buffer *blurred, double sigma, int steps);

#endif
